// Playwright drives only its own build of Firefox, so Puppeteer drives the stock one.

import { spawnSync } from "node:child_process";
import { expect, test } from "@playwright/test";
import puppeteer from "puppeteer-core";
import { link, shader } from "./support/native";

const found = spawnSync("sh", ["-c", "command -v firefox-esr || command -v firefox"], { encoding: "utf8" });
const executablePath = found.stdout.trim();

test("a link opens in Firefox, and edits recompile", async ({ baseURL }) => {
  test.skip(!executablePath && !process.env.CI, "Firefox is not installed");
  test.slow();
  const browser = await puppeteer.launch({
    browser: "firefox",
    executablePath,
    defaultViewport: { width: 1280, height: 720 },
  });
  try {
    const page = await browser.newPage();
    const count = (selector: string, text: string) =>
      expect.poll(
        () => page.$$eval(selector, (all, text) => all.filter((it) => it.textContent?.includes(text)).length, text),
        { timeout: 40_000 },
      );
    await page.goto(`${baseURL}${link(shader("f"), ["gfx900", "gfx1200"])}`);
    await count(".pane .view-line", "v_add_f32").toBe(2);
    await page.click(".source .view-lines");
    await page.keyboard.down("Control");
    await page.keyboard.press("a");
    await page.keyboard.up("Control");
    await page.keyboard.type(shader("f", "fmul").replaceAll("\n", " "));
    await count(".pane .view-line", "v_mul_f32").toBe(2);
    await page.screenshot({ path: "target/e2e/firefox.png" });
  } finally {
    await browser.close();
  }
});
