// Renders the manual in docs/ as pages of the site, so that the playground can link to it on any host.

import { copyFileSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Marked } from "marked";

const markdown = new Marked({
  renderer: {
    heading({ tokens, depth, text }) {
      const id = text
        .toLowerCase()
        .replace(/[^\w -]/g, "")
        .replaceAll(" ", "-");
      return `<h${depth} id="${id}">${this.parser.parseInline(tokens)}</h${depth}>\n`;
    },
    link({ href, tokens }) {
      const label = this.parser.parseInline(tokens);
      // The rest of the repository is not part of the site.
      return href.startsWith("../") ? label : `<a href="${href.replace(/^([\w-]+)\.md/, "$1.html")}">${label}</a>`;
    },
  },
});

/** `assets` is the name of the folder that holds the style sheet. */
export function renderManual(site: string, assets: string) {
  const folder = join(site, "docs");
  mkdirSync(folder, { recursive: true });
  for (const name of readdirSync("docs")) {
    if (name.endsWith(".png")) copyFileSync(join("docs", name), join(folder, name));
    if (!name.endsWith(".md")) continue;
    const text = readFileSync(join("docs", name), "utf8");
    const page = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'self'; img-src 'self'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${text.match(/^# (.*)/)?.[1]} · Wavebolt</title>
<link rel="icon" href="../favicon.svg">
<link rel="stylesheet" href="../${assets}/page.css">
<article class="manual"><a href="../">Wavebolt</a>
${markdown.parse(text)}</article>
</html>
`;
    writeFileSync(join(folder, name.replace(/md$/, "html")), page);
  }
}
