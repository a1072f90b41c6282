// Leaves out of Monaco what its entry point imports and the page never uses.

import { readFileSync } from "node:fs";
import type { Plugin } from "esbuild";
import subsetFont from "subset-font";

/** The diff editors and the GPU renderer. Each is the one class of a file of the same name. */
const UNUSED_CLASSES = [
  "DiffEditorWidget",
  "MultiDiffEditorWidget",
  "ViewGpuContext",
  "ViewLinesGpu",
  "RulersGpu",
  "GpuMarkOverlay",
];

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
    for (const name of UNUSED_CLASSES) {
      const filter = new RegExp(`[\\\\/]${name[0].toLowerCase()}${name.slice(1)}\\.js$`);
      build.onLoad({ filter }, () => ({ contents: `export class ${name} {}` }));
    }
    build.onLoad({ filter: /codicon\.ttf$/ }, async ({ path }) => {
      const library = readFileSync(LIBRARY, "utf8");
      const glyphs = ICONS.map((name) => glyph(library, name)).join("");
      return { contents: await subsetFont(readFileSync(path), glyphs, { targetFormat: "sfnt" }), loader: "file" };
    });
  },
};
