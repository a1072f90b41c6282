// Trunk's last step. Bundles the scripts and styles, then gathers them with the wasm in one folder
// named after their content, so that a cached file can never meet another release's.

import { createHash } from "node:crypto";
import { readdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { renderManual } from "./manual";
import { trimMonaco } from "./trim-monaco";

const site = process.env.TRUNK_STAGING_DIR;
if (!site) throw new Error("Trunk runs this script; use `make site`.");
const assets = join(site, "assets");

await build({
  entryPoints: {
    boot: "app/js/boot.ts",
    monaco: "app/js/monaco.ts",

    page: "app/styles/page.css",
  },
  outdir: assets,
  bundle: true,
  minify: true,
  format: "esm",
  plugins: [trimMonaco],
});

for (const name of readdirSync(site).filter((name) => /\.(js|wasm)$/.test(name))) {
  renameSync(join(site, name), join(assets, name));
}
const hash = createHash("sha256");
for (const name of readdirSync(assets).sort()) {
  hash.update(name).update(readFileSync(join(assets, name)));
}
const folder = `assets-${hash.digest("hex").slice(0, 12)}`;
renameSync(assets, join(site, folder));

const page = join(site, "index.html");
// Browsers fetch a linked icon again whenever the address changes, which here is at every edit.
const icon = `data:image/svg+xml;base64,${readFileSync(join(site, "favicon.svg"), "base64")}`;
const html = readFileSync(page, "utf8")
  // With no script to put in its place, Trunk leaves its own directive behind.
  .replace(/<link data-trunk[^>]*>/, "")
  .replace('"favicon.svg"', `"${icon}"`)
  .replaceAll('"assets/', `"${folder}/`);
writeFileSync(page, html);
renderManual(site, folder);

// A service worker's address must stay the same from one release to the next.
const files = ["favicon.svg", ...readdirSync(join(site, folder)).map((name) => `${folder}/${name}`)];
await build({
  entryPoints: ["app/js/offline.ts"],
  outdir: site,
  bundle: true,
  minify: true,
  define: { RELEASE: JSON.stringify(folder), FILES: JSON.stringify(files) },
});
