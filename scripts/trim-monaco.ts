// Leaves out of Monaco what its entry point imports and the page never uses.

import { readFileSync } from "node:fs";
import type { Plugin } from "esbuild";
import subsetFont from "subset-font";

/** Modules whose exports are replaced by empty functions, by the feature that they belong to. */
const UNUSED = {
  "diff editors": ["diffEditorWidget", "multiDiffEditorWidget"],
  "GPU rendering": ["viewGpuContext", "viewLinesGpu", "rulersGpu", "gpuMarkOverlay"],
  "the worker, which finds links, completions and diffs": ["editorWebWorker"],
  "the command palette": ["standaloneQuickInputService"],
  "hovers other than an error's": ["inlayHintsHover", "hoverColorPickerParticipant", "goToDefinitionAtPosition"],
  "quick fixes": ["codeActionController", "actionWidget"],
  "lists and trees": ["listService"],
  "inline completions": ["inlineCompletionsHintsWidget"],
  "Tree-sitter": ["treeSitterSyntaxTokenBackend"],
};

/** The icons of the find widget, menus and hovers. */
const ICONS =
  `arrow-down arrow-up case-sensitive check chevron-down chevron-right chevron-up chevron-left close copy error info
  loading preserve-case regex replace replace-all selection warning whole-word`.split(/\s+/);

const LIBRARY = "node_modules/monaco-editor/esm/vs/base/common/codiconsLibrary.js";

function glyph(library: string, name: string): string {
  const code = library.match(new RegExp(`register\\('${name}', (0x\\w+)\\)`));
  if (!code) throw new Error(`Monaco has no icon ${name}`);
  return String.fromCodePoint(Number(code[1]));
}

export const trimMonaco: Plugin = {
  name: "trim-monaco",
  setup(build) {
    build.onLoad({ filter: new RegExp(`[\\\\/](${Object.values(UNUSED).flat().join("|")})\\.js$`) }, ({ path }) => {
      const names = readFileSync(path, "utf8")
        .match(/^export \{ (.*) \};$/m)?.[1]
        .split(", ");
      if (!names) throw new Error(`${path} has no list of exports`);
      return { contents: names.map((name) => `export function ${name}() {}`).join("\n") };
    });
    build.onLoad({ filter: /codicon\.ttf$/ }, async ({ path }) => {
      const library = readFileSync(LIBRARY, "utf8");
      const glyphs = ICONS.map((name) => glyph(library, name)).join("");
      return { contents: await subsetFont(readFileSync(path), glyphs, { targetFormat: "sfnt" }), loader: "file" };
    });
  },
};
