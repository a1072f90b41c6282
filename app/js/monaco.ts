// Bundles the parts of Monaco that the page uses, and hands them to `app/src/monaco`.

import * as monaco from "monaco-editor/editor";
import "monaco-editor/features/bracketMatching/register";
import "monaco-editor/features/clipboard/register";
import "monaco-editor/features/codicon/register";
import "monaco-editor/features/comment/register";
import "monaco-editor/features/contextmenu/register";
import "monaco-editor/features/find/register";
import "monaco-editor/features/hover/register";
import "monaco-editor/features/linesOperations/register";
import "monaco-editor/features/multicursor/register";
import "monaco-editor/features/placeholderText/register";
import "monaco-editor/features/wordHighlighter/register";
import "monaco-editor/features/wordOperations/register";
import { grammars, themes } from "./syntax";

for (const [id, grammar] of Object.entries(grammars)) {
  monaco.languages.register({ id });
  monaco.languages.setMonarchTokensProvider(id, grammar);
  monaco.languages.setLanguageConfiguration(id, {
    comments: { lineComment: ";" },
    brackets: [
      ["{", "}"],
      ["[", "]"],
      ["(", ")"],
    ],
    colorizedBracketPairs: [],
    wordPattern: /[%@!#]?[\w.$]+/,
  });
}
for (const [name, theme] of Object.entries(themes)) {
  monaco.editor.defineTheme(name, theme);
}

Object.assign(globalThis, { monaco });
