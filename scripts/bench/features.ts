// Everything else that a person waits for, on a small input and on large ones.

import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import type { Page } from "@playwright/test";
import type * as Monaco from "monaco-editor";
import { linkTo, whenCurrent, withPage } from "./browser";
import { FLAGS, manyBlocks, manyFunctions } from "./generated";
import { bestTime, median, report, scratchFile, WAVEBOLT } from "./measure";

declare const monaco: typeof Monaco;

const INPUTS = [
  ["small", readFileSync("public/examples/reduction.ll", "utf8")],
  ["200 blocks", manyBlocks(66)],
];
const VIEWS = ["Graph", "Registers", "Run", "Passes", "All targets"];
const EIGHT = ["gfx803", "gfx900", "gfx90a", "gfx942", "gfx1010", "gfx1030", "gfx1100", "gfx1200"];
/** Each pane gets about 50,000 lines from this. */
const LONG = manyFunctions(450);

async function timed(measure: string, act: () => Promise<unknown>) {
  const start = performance.now();
  await act();
  report(measure, performance.now() - start, "ms");
}

function commands() {
  for (const [size, source] of [...INPUTS, ["450 functions", LONG]]) {
    const [file, assembly] = [scratchFile("features.ll", source), scratchFile("features.s", "")];
    execFileSync(WAVEBOLT, ["llc", ...FLAGS, file, "-o", assembly]);
    report(`check, ${size}`, bestTime([WAVEBOLT, "check", assembly], 3), "ms");
    report(`run, ${size}`, bestTime([WAVEBOLT, "run", ...FLAGS, file], 3), "ms");
  }
}

async function open(page: Page, name: string, source: string, processors: string[]) {
  const link = linkTo(source, processors);
  await page.goto("about:blank");
  await timed(`Open a link, ${name}`, () => page.goto(link).then(() => whenCurrent(page)));
}

/** In the page: how long each of 40 frames takes, when each scrolls all panes by a screen or types a character. */
async function frames(isTyping: boolean): Promise<number[]> {
  const [source, pane] = monaco.editor.getEditors();
  const times = [];
  source.setPosition({ lineNumber: 2, column: 100 });
  for (let frame = 0; frame < 40; frame++) {
    const start = performance.now();
    if (isTyping) source.trigger("keyboard", "type", { text: ";" });
    else pane.setScrollTop(pane.getScrollTop() + 900);
    await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
    times.push(performance.now() - start);
    if (isTyping) await new Promise((resolve) => setTimeout(resolve, 100));
  }
  return times;
}

export async function features() {
  commands();
  await withPage(async (page) => {
    for (const [size, source] of INPUTS) {
      await open(page, size, source, EIGHT.slice(-3));
      await page.getByRole("button", { name: "Inspect" }).click();
      for (const view of VIEWS) {
        await page.locator('[aria-busy="false"]').waitFor();
        const tab = page.getByRole("tab", { name: view });
        await timed(`${view}, ${size}`, async () => {
          await tab.dispatchEvent("click");
          await page.waitForFunction(() => document.querySelector('.view[aria-busy="false"]'));
        });
      }
    }
    await open(page, "8 panes of 50,000 lines", LONG, EIGHT);
    for (const isTyping of [false, true]) {
      const times = await page.evaluate(frames, isTyping);
      report(`  a frame of ${isTyping ? "typing" : "scrolling"}`, median(times), "ms", undefined, `at worst ${Math.max(...times).toFixed(0)} ms`);
    }
    await whenCurrent(page);
    await timed("  an edit, until the panes have it", async () => {
      await page.evaluate(() => monaco.editor.getEditors()[0].trigger("keyboard", "type", { text: "\n" }));
      await whenCurrent(page);
    });
  });
}
