// The worker's own code, called directly in a blank page so that no message's delivery is timed.

import { readdirSync } from "node:fs";
import { SITE, withPage } from "./browser";
import { type Input, reportSpeed } from "./corpus";
import { sum } from "./measure";

const RUNS = 3;
/** With these, the page's clock counts microseconds. */
const ISOLATED = { "cross-origin-opener-policy": "same-origin", "cross-origin-embedder-policy": "require-corp" };

/** A `Job` with one pane, in postcard. */
function job(source: string, flags: string[]): string {
  const length = (n: number): number[] => (n < 128 ? [n] : [128 | (n & 127), ...length(n >> 7)]);
  const text = (text: string) => Buffer.concat([Buffer.from(length(Buffer.byteLength(text))), Buffer.from(text)]);
  const processor = flags.find((flag) => flag.startsWith("-mcpu=")) ?? "";
  const pane = [text(processor.slice("-mcpu=".length)), text(flags.filter((flag) => flag !== processor).join(" "))];
  return Buffer.concat([text(source), Buffer.of(1), ...pane, Buffer.of(0, 0, 0)]).toString("base64");
}

/** In the page: the time from the start of parsing to the end of compiling, which the worker's replies mark. */
function compile([base64, clearing]: string[]): number {
  const replies: { time: number; bytes: Uint8Array }[] = [];
  for (const job of [clearing, base64]) {
    replies.length = 0;
    window.postMessage = (bytes: Uint8Array) => void replies.push({ time: performance.now(), bytes });
    window.onmessage?.(new MessageEvent("message", { data: Uint8Array.from(atob(job), (it) => it.charCodeAt(0)) }));
  }
  if (!new TextDecoder().decode(replies[3]?.bytes).includes(".Lfunc_end")) throw new Error("the worker gave no code");
  return replies[2].time - replies[0].time;
}

export const wasm = (corpus: Input[]) =>
  withPage(async (page) => {
    await page.route(`${SITE}blank`, (route) => route.fulfill({ contentType: "text/html", headers: ISOLATED }));
    await page.goto(`${SITE}blank`);
    const assets = readdirSync("dist").find((name) => name.startsWith("assets-"));
    await page.evaluate(`window.postMessage = () => {}; import("./${assets}/wavebolt-worker.js").then((it) => it.default()).then(() => {})`);
    // An empty source between two runs leaves the session nothing to reuse.
    const clearing = job("", ["-mcpu=gfx900"]);
    const best = corpus.map((input) => input.configurations.map(() => Number.POSITIVE_INFINITY));
    for (let run = 0; run < RUNS; run++) {
      for (const [file, { text, configurations }] of corpus.entries()) {
        for (const [index, flags] of configurations.entries()) {
          best[file][index] = Math.min(best[file][index], await page.evaluate(compile, [job(text, flags), clearing]));
        }
      }
    }
    reportSpeed("Wasm in Chromium", corpus, best.map(sum), 10);
  });
