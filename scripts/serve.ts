// Serves dist/ on this machine as a plain static host would: under one path, and with 404 for anything else.
// Usage: serve.ts PORT [PATH]

import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { extname, join } from "node:path";

const [port = "8080", base = "/"] = process.argv.slice(2);
const TYPES: Record<string, string> = {
  ".css": "text/css",
  ".html": "text/html; charset=utf-8",
  ".js": "text/javascript",
  ".png": "image/png",
  ".svg": "image/svg+xml",
  ".ttf": "font/ttf",
  ".wasm": "application/wasm",
};

const server = createServer(async (request, response) => {
  try {
    // Parsing resolves any "..", and the path is never decoded, so it cannot lead out of dist/.
    const path = new URL(request.url ?? "/", "http://localhost").pathname;
    if (!path.startsWith(base)) throw new Error("outside the site");
    const file = join("dist", path.slice(base.length) || "index.html");
    const content = await readFile(file);
    response.writeHead(200, { "content-type": TYPES[extname(file)] ?? "application/octet-stream" }).end(content);
  } catch {
    response.writeHead(404).end("Not found\n");
  }
});
server.on("error", (error) => {
  console.error(`Cannot serve on port ${port} (${error.message}). Choose another with PORT=.`);
  process.exit(1);
});
server.listen(Number(port), "127.0.0.1", () => console.log(`Wavebolt is at http://127.0.0.1:${port}${base}`));
