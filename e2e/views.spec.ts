import { example, manyShaders } from "./support/native";
import { expect, Playground, test } from "./support/playground";

test("a closed inspector starts no second worker", async ({ app, page }) => {
  await app.visit();
  const engines = () => page.workers().filter((worker) => worker.url().includes("wavebolt-worker"));
  expect(engines()).toHaveLength(1);
  await app.inspect("Graph");
  await expect(app.view.locator(".block")).toHaveCount(1);
  expect(engines()).toHaveLength(2);
});

test("the graph marks the divergent branch, and leads to its code", async ({ app }) => {
  await app.open(example("divergent-loop"), ["gfx900"]);
  await app.inspect("Graph");
  await expect(app.view.locator(".block.divergent")).toHaveText([/s_cbranch_execz/]);
  await expect(app.view.locator(".edge.divergent")).toHaveCount(2);
  await app.view.locator(".block", { hasText: "s_endpgm" }).click();
  await expect(app.line(app.panes, "global_store")).toBeInViewport();
  await expect(app.view.locator(".block.chosen")).toContainText("s_endpgm");
});

test("the register plot shows the peak and the occupancy steps", async ({ app }) => {
  await app.open(example("sample-and-load"), ["gfx900"]);
  await app.inspect("Registers");
  await expect(app.view.locator("figcaption")).toHaveText([
    /VGPRs\s*Peak of 4\s*up to 24 allow 10 waves/,
    /SGPRs\s*Peak of 12/,
  ]);
  await expect(app.view.locator("svg").first()).toContainText("≤24: 10 waves");
  await app.button("Peak of 12").click();
  expect(await app.top(app.panes.locator(".selected-line"))).toBe(await app.top(app.line(app.panes, "image_sample")));
});

test("the pass view shows each change as a diff, and folds the rest", async ({ app }) => {
  await app.open(example("sample-and-load"), ["gfx900"]);
  await app.inspect("Passes");
  await expect(app.view.getByText(/\d+ unchanged/).first()).toBeVisible();
  await expect(app.view.locator(".diff")).toHaveCount(0);
  await app.view.getByText("si-insert-waitcnts").click();
  await expect(app.view.locator(".added")).toHaveText([/S_WAITCNT/, /S_WAITCNT/]);
});

test("all targets are grouped by their code", async ({ app }) => {
  test.slow();
  await app.open(example("sample-and-load"), ["gfx900"]);
  await app.inspect("All targets");
  const group = (processor: string) => app.view.locator("li", { hasText: processor });
  await expect(group("gfx1200").locator(".chip")).toHaveText(["gfx1200", "gfx1201", "gfx12-generic"], {
    timeout: 60_000,
  });
  await expect(group("gfx942")).toContainText("lacks HasImageInsts");
  await group("gfx1200").locator("summary").click();
  await expect(group("gfx1200")).toContainText("v_minimum_f32");
  await app.button("gfx1201", app.view).click();
  await app.expectProcessors(["gfx900", "gfx1201"]);
});

test("the instruction table is searched, and a link points into it", async ({ app, page, context }) => {
  await app.visit();
  await app.inspect("Instructions");
  await page.getByLabel("Search instructions").fill("s_wait_ HasImageInsts");
  await expect(app.view.locator(".entry code")).toHaveText(["s_wait_bvhcnt", "s_wait_samplecnt"]);
  await app.button("s_wait_bvhcnt").click();
  const other = new Playground(await context.newPage());
  await other.visit(await app.copyWith(app.button("Copy link")));
  await expect(other.view.locator(".entry")).toContainText("Waits for ray intersections");
  await expect(other.view.locator(".entry i.has")).toHaveCount(3);
});

test("a link keeps the selected line and the open view, and neither is an edit", async ({ app, page, context }) => {
  await app.open(manyShaders(40) + example("sample-and-load"), ["gfx900", "gfx1200"]);
  const [opened, entries] = [page.url(), await page.evaluate(() => history.length)];
  await page.getByLabel("Function").selectOption("shade");
  await app.inspectLine(app.pane("gfx1200"), "s_wait_samplecnt");
  await expect.poll(() => page.url()).not.toBe(opened);
  expect(await page.evaluate(() => [history.length, localStorage.length])).toEqual([entries, 0]);

  const other = new Playground(await context.newPage());
  await other.visit(await app.copyWith(app.button("Copy link")));
  await expect(other.view.locator(".selected")).toHaveText("s_wait_samplecnt 0x0");
  await expect(other.pane("gfx1200").locator(".selected-line")).toBeInViewport();
});
