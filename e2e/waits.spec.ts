import { example, manyShaders } from "./support/native";
import { expect, test } from "./support/playground";

test("a wait on another counter names what it waits for and what needs it", async ({ app }) => {
  await app.open(example("sample-and-load"), ["gfx900", "gfx1200"]);
  await expect(app.line(app.pane("gfx900"), "vmcnt(1)")).toContainText("another counter");
  await app.hover(app.pane("gfx900"), "vmcnt(1)");
  await expect(app.card.locator("section").first().locator("pre")).toHaveText([/^image_sample_lz/, /^v_mul_f32/]);
  await expect(app.card).toContainText(/gfx1200\s*samplecnt\(0\)/);
});

test("equal waits are no difference", async ({ app, page }) => {
  await app.open(example("sample-and-load"), ["gfx1030", "gfx1100"]);
  await expect(app.pane("gfx1030").locator(".symbol.wait-same")).toHaveCount(2);
  await expect(page.locator(".summary")).toContainText("No wait differences");
});

test("a wait that also covers a store has another count, or is only here", async ({ app }) => {
  const source = `define float @swap(ptr addrspace(1) %from, ptr addrspace(1) %to, float %new) {
  %old = load float, ptr addrspace(1) %from
  store float %new, ptr addrspace(1) %to
  %twice = fadd float %old, %old
  ret float %twice
}`;
  await app.open(source, ["gfx803", "gfx1030"]);
  await expect(app.line(app.pane("gfx803"), "another count")).toContainText("vmcnt(1)");
  await expect(app.line(app.pane("gfx803"), "only here")).toContainText("vmcnt(0)");
});

test("the summary counts differences and jumps between them", async ({ app, page }) => {
  await app.open(manyShaders(40) + example("sample-and-load"), ["gfx900", "gfx1200"]);
  await expect(page.locator(".summary")).toContainText("2 wait differences");
  await expect(app.line(app.panes, "s_wait")).toHaveCount(0);
  const selected = app.pane("gfx1200").locator(".selected-wait");
  await app.button("Next wait difference").click();
  expect(await app.top(selected)).toBe(await app.top(app.line(app.panes, "s_wait_samplecnt")));
  await page.keyboard.press("F8");
  await expect(page.locator(".summary")).toContainText("2 of 2");
  await expect.poll(() => app.top(selected)).toBe(await app.top(app.line(app.panes, "s_wait_loadcnt")));
});
