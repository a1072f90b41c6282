import type { Worker } from "@playwright/test";
import { shader } from "./support/native";
import { expect, test } from "./support/playground";

test.use({ allowedErrors: /sabotage|Failed to fetch|ERR_FAILED/ });

/**
 * Makes the worker fail just after its nth message from now. For each job it announces the parsing,
 * then each pane, then the comparison.
 */
async function sabotage(worker: Worker, nth: number, how: "crash" | "hang") {
  await worker.evaluate(
    ({ nth, how }) => {
      const post = self.postMessage.bind(self);
      let count = 0;
      self.postMessage = (message: unknown) => {
        post(message);
        if (++count < nth) return;
        while (how === "hang") {}
        throw new Error("sabotage");
      };
    },
    { nth, how },
  );
}

test("a crash costs one pane, and the next edit brings it back", async ({ app }) => {
  await app.open(shader("f"), ["gfx900", "gfx1200"]);
  await sabotage(app.engineWorker(), 2, "crash");
  await app.setSource(shader("f", "fmul"));
  await expect(app.pane("gfx900").locator(".problems")).toContainText("restarted because it crashed");
  await expect(app.line(app.pane("gfx900"), "v_")).toHaveCount(0);
  await expect(app.line(app.pane("gfx1200"), "v_mul_f32")).toBeVisible();
  await app.setSource(shader("f", "fsub"));
  await expect(app.line(app.panes, "v_sub_f32")).toHaveCount(2);
});

test("a hung worker is replaced, and old output does not pass for current meanwhile", async ({ app }) => {
  await app.open(shader("f"), ["gfx900"]);
  await sabotage(app.engineWorker(), 1, "hang");
  await app.setSource(shader("f", "fmul"));
  await expect(app.panes.getByText("Compiling…")).toBeVisible();
  await expect(app.panes.locator(".listing")).toHaveCSS("opacity", "0.4");
  await app.expectStatus("failed", 20_000);
  await expect(app.panes.locator(".staleness")).toContainText(/Out of date.*no answer in 10 seconds/);
  await app.button("Try again").click();
  await expect(app.line(app.panes, "v_mul_f32")).toBeVisible();
});

test("long work shows its progress, and can be stopped", async ({ app }) => {
  await app.open(shader("f"), ["gfx900", "gfx1200"]);
  await sabotage(app.engineWorker(), 3, "hang");
  await app.setSource(shader("f", "fmul"));
  await expect(app.panes.getByRole("progressbar").first()).toHaveAttribute("value", "1");
  await app.button("Stop").first().click();
  await expect(app.panes.locator(".staleness").first()).toContainText("Out of date. Compiling was stopped.");
  await app.button("Try again").first().click();
  await expect(app.line(app.panes, "v_mul_f32")).toHaveCount(2);
});

test("a new edit does not wait for a hung worker", async ({ app }) => {
  await app.open(shader("f"), ["gfx900"]);
  await sabotage(app.engineWorker(), 1, "hang");
  await app.setSource(shader("f", "fmul"));
  await app.setSource(shader("f", "fsub"));
  await expect(app.line(app.panes, "v_sub_f32")).toBeVisible({ timeout: 8000 });
});

test("a worker that cannot be loaded is reported, and can be tried again", async ({ app, page, context }) => {
  await context.route("**/wavebolt-worker_bg.wasm", (route) => route.abort());
  await page.goto("./");
  await expect(app.panes.first()).toContainText("The engine could not be loaded");
  await context.unrouteAll();
  await app.button("Try again").first().click();
  await app.expectStatus("current");
});
