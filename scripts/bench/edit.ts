// From a change in the editor until six panes show its result.

import { readFileSync } from "node:fs";
import type * as Monaco from "monaco-editor";
import { linkTo, whenCurrent, withPage } from "./browser";
import { LLC, median, ms, netTime, report } from "./measure";

declare const monaco: typeof Monaco;

const PROCESSORS = ["gfx600", "gfx900", "gfx1010", "gfx1030", "gfx1100", "gfx1200"];
const EDITS = 21;

/** In the page: changes the first sample's dmask, and gives the times until the answer and until its frame. */
async function change(dmask: number): Promise<number[]> {
  const [source, ...panes] = monaco.editor.getEditors();
  const found = source.getModel()?.findNextMatch("(?<=call .*image.*\\(i32 )\\d+", { lineNumber: 1, column: 1 }, true, true, null, false);
  const isShown = (pane: Monaco.editor.ICodeEditor) => pane.getDomNode()?.textContent?.includes(`dmask:0x${dmask.toString(16)}`);
  const main = document.querySelector("main");
  if (!found || !main || panes.some(isShown)) throw new Error("the source does not start with a sample to change");
  const answered = new Promise((resolve) => {
    const observer = new MutationObserver(() => main.dataset.status === "current" && resolve(observer.disconnect()));
    observer.observe(main, { attributeFilter: ["data-status"] });
  });
  const start = performance.now();
  source.executeEdits("bench", [{ range: found.range, text: `${dmask}` }]);
  await answered;
  const answer = performance.now() - start;
  do await new Promise(requestAnimationFrame);
  while (!panes.every(isShown));
  // A task that is queued during a frame runs once that frame has been painted.
  await new Promise((resolve) => {
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = resolve;
    port2.postMessage(0);
  });
  return [answer, performance.now() - start];
}

export const edit = (file: string) =>
  withPage(async (page) => {
    const llc = median(PROCESSORS.map((name) => netTime([...LLC, "-mtriple=amdgcn", `-mcpu=${name}`], file, 3)));
    await page.goto(linkTo(readFileSync(file, "utf8"), PROCESSORS));
    await whenCurrent(page);
    // At this width, all six are in the window.
    await page.setViewportSize({ width: 2560, height: 1080 });
    await page.waitForTimeout(2000);
    const times: number[][] = [];
    for (let count = 0; count < EDITS; count++) {
      times.push(await page.evaluate(change, 11 + (count % 4)));
      await page.waitForTimeout(200);
    }
    const [answer, painted] = [0, 1].map((which) => median(times.map((pair) => pair[which])));
    report("Edit with six panes, against one llc run", painted / llc, "×", { atMost: 0.5 }, `${ms(painted)} (answer in ${ms(answer)}) against ${ms(llc)}`);
  });
