// The built site in Chromium.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { chromium, type Page } from "@playwright/test";
import config from "../../playwright.config";
import { WAVEBOLT } from "./measure";

const PORT = process.env.TEST_PORT ?? "8137";
export const SITE = `http://127.0.0.1:${PORT}/`;

export async function withPage(use: (page: Page) => Promise<void>) {
  const server = spawn(process.execPath, ["--import", "tsx", "scripts/serve.ts", PORT], { stdio: ["ignore", "pipe", "inherit"] });
  try {
    const [first] = await Promise.race([once(server.stdout, "data"), once(server, "exit")]);
    if (!Buffer.isBuffer(first)) throw new Error("the site could not be served; set TEST_PORT");
    const executablePath = execFileSync("scripts/find-chromium", { encoding: "utf8" }).trim() || undefined;
    const browser = await chromium.launch({ ...config.use?.launchOptions, executablePath });
    try {
      const page = await browser.newPage({ viewport: { width: 1920, height: 1080 }, serviceWorkers: "block" });
      page.setDefaultTimeout(120_000);
      // tsx wraps named functions in a helper, which the functions that we send to the page then call.
      await page.addInitScript("globalThis.__name = (it) => it");
      await use(page);
    } finally {
      await browser.close();
    }
  } finally {
    server.kill();
  }
}

export function linkTo(source: string, processors: string[]) {
  const args = ["link", `-mcpu=${processors.join(",")}`, "--base", SITE];
  return execFileSync(WAVEBOLT, args, { input: source, encoding: "utf8" }).trim();
}

export const whenCurrent = (page: Page) => page.locator('main[data-status="current"]').waitFor();
