// These tests serve a copy of the site themselves, so that they can stop the server and deploy a new release.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, readdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import type { Page } from "@playwright/test";
import { expect, test } from "./support/playground";

test.use({ serviceWorkers: "allow", allowedErrors: /ERR_CONNECTION_REFUSED|ERR_FAILED/ });

const PORT = String(Number(process.env.TEST_PORT ?? "8137") + 1);
const SITE = `http://127.0.0.1:${PORT}/site/`;

/** Serves `folder`/dist while `visit` runs. */
async function online(folder: string, visit: () => Promise<void>) {
  const server = spawn("node", ["--import", "tsx", resolve("scripts/serve.ts"), PORT, "/site/"], { cwd: folder });
  await once(server.stdout, "data");
  try {
    await visit();
  } finally {
    server.kill();
    await once(server, "exit");
  }
}

/** Gives the assets another name, as a new release would. */
function redeploy(site: string) {
  const old = String(readdirSync(site).find((name) => name.startsWith("assets-")));
  renameSync(join(site, old), join(site, "assets-next"));
  for (const file of ["index.html", "offline.js"].map((name) => join(site, name))) {
    writeFileSync(file, readFileSync(file, "utf8").replaceAll(old, "assets-next"));
  }
}

const isControlled = (page: Page) => page.evaluate(() => navigator.serviceWorker.controller !== null);
const cacheNames = (page: Page) => page.evaluate(() => caches.keys());

test("after one visit the page works offline, and a new release replaces it", async ({ app, page }, info) => {
  test.slow();
  const folder = info.outputPath();
  cpSync("dist", join(folder, "dist"), { recursive: true });
  await online(folder, async () => {
    await app.visit(SITE);
    await expect.poll(() => isControlled(page)).toBe(true);
  });
  await page.reload();
  await app.openExample("Whole quad mode");
  await app.inspect("Graph");
  await expect(app.view.locator(".block").first()).toBeVisible();

  redeploy(join(folder, "dist"));
  await online(folder, async () => {
    await page.reload();
    await app.expectStatus("current");
    expect(app.engineWorker().url()).toContain("assets-next");
    await expect.poll(() => page.evaluate(async () => !!(await navigator.serviceWorker.ready).waiting)).toBe(true);
  });
  // The old release goes once no tab uses it.
  await expect(async () => {
    await page.goto("about:blank");
    await page.waitForTimeout(500);
    await app.visit(SITE);
    expect(await cacheNames(page)).toEqual([expect.stringContaining("assets-next")]);
  }).toPass();
  expect(app.engineWorker().url()).toContain("assets-next");
});
