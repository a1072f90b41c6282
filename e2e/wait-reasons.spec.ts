import { example } from "./support/native";
import { expect, test } from "./support/playground";

test("arrows run from a wait to what it retires and to what needs it", async ({ app }) => {
  await app.open(example("sample-and-load"), ["gfx900"]);
  await expect(app.panes.locator(".arrows path")).toHaveCount(0);
  await app.hover(app.panes, "vmcnt(1)");
  for (const [arrow, other] of [
    [".awaits", "image_sample_lz"],
    [".serves", "v_mul_f32"],
  ]) {
    const [box, wait, end] = await Promise.all([
      app.box(app.panes.locator(`.arrows ${arrow}`)),
      app.top(app.line(app.panes, "vmcnt(1)")),
      app.top(app.line(app.panes, other)),
    ]);
    expect(Math.abs(box.y - Math.min(wait, end))).toBeLessThan(19);
    expect(Math.abs(box.height - Math.abs(wait - end))).toBeLessThan(12);
  }
  await expect(app.card).toContainText("The count is 1 because one later operation");
});

test("the gutter counts outstanding operations against each limit", async ({ app }) => {
  await app.open(example("sample-and-load"), ["gfx900", "gfx1200"]);
  await expect(app.panes.locator(".counter")).toHaveCount(0);
  await app.show("Outstanding operations");
  await expect(app.pane("gfx900").locator(".counter header")).toHaveText(["vm/63"]);
  await expect(app.pane("gfx1200").locator(".counter header")).toHaveText(["load/63", "sample/63"]);
  const both = app.pane("gfx900").getByTitle("vmcnt: 2 of 63").first();
  expect(await app.top(both)).toBe(await app.top(app.line(app.pane("gfx900"), "global_load")));
});

test("the table of waits has a sentence for each difference", async ({ app }) => {
  await app.open(example("sample-and-load"), ["gfx900", "gfx1200"]);
  await app.inspect("Waits");
  const row = app.view.locator("tbody", { hasText: "image_sample_lz" });
  await expect(row.locator("button code")).toHaveText(["vmcnt(1)", "samplecnt(0)"]);
  await expect(row).toContainText("gfx1200 counts samples apart from loads");
  await row.getByRole("button", { name: "samplecnt" }).click();
  const selected = app.pane("gfx1200").locator(".selected-line");
  expect(await app.top(selected)).toBe(await app.top(app.line(app.panes, "s_wait_samplecnt")));
});
