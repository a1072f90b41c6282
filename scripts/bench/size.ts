// What the page loads, its offline copy included.

import { readdirSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { brotliCompressSync, constants } from "node:zlib";
import { report, sum } from "./measure";

export function size() {
  const names = readdirSync("dist", { recursive: true, encoding: "utf8" });
  const options = { params: { [constants.BROTLI_PARAM_LGWIN]: constants.BROTLI_MAX_WINDOW_BITS } };
  const files = names
    .filter((name) => name.includes(".") && !name.startsWith("docs"))
    .map((name) => ({ name: basename(name), size: brotliCompressSync(readFileSync(join("dist", name)), options).length / 1e6 }))
    .sort((a, b) => b.size - a.size);
  report("All that the page loads, in brotli", sum(files.map((file) => file.size)), "MB", { atMost: 2.5 });
  for (const file of files.filter((file) => file.size >= 0.01)) report(`  ${file.name}`, file.size, "MB");
}
