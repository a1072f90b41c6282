import { example } from "./support/native";
import { expect, test } from "./support/playground";

test("an instruction that another target lacks names the term and its stand-in", async ({ app }) => {
  await app.open(example("sample-and-load"), ["gfx900", "gfx1200"]);
  await expect(app.line(app.pane("gfx1200"), "v_minimum_f32").locator(".gate-lacking")).toBeVisible();
  await app.hover(app.pane("gfx1200"), "v_minimum_f32");
  await expect(app.card).toContainText(/gfx900\s*missing: HasIEEEMinimumMaximumInsts fails/);
  await expect(app.card.locator("pre")).toContainText("v_cmp_o_f32");
});

test("each target fails its own term", async ({ app }) => {
  await app.open(example("wait-counters"), ["gfx1200", "gfx1100", "gfx1250"]);
  await app.hover(app.pane("gfx1200"), "s_wait_samplecnt");
  await expect(app.card).toContainText("isGFX12Plus & HasImageInsts");
  await expect(app.card).toContainText(/gfx1100\s*missing: isGFX12Plus fails/);
  await expect(app.card).toContainText(/gfx1250\s*missing: HasImageInsts fails/);
});

test("the mark turns light once every open target has the instruction", async ({ app }) => {
  await app.open(example("sample-and-load"), ["gfx900", "gfx1200"]);
  await app.button("Remove pane", app.pane("gfx900")).click();
  await expect(app.line(app.pane("gfx1200"), "v_minimum_f32").locator(".gate-gated")).toBeVisible();
  await expect(app.panes.locator(".gate-lacking")).toHaveCount(0);
});

test("a renaming is shown as a renaming", async ({ app }) => {
  await app.open(example("sample-and-load"), ["gfx900", "gfx1100"]);
  await expect(app.line(app.pane("gfx900"), "global_load_dword").locator(".gate-renamed")).toBeVisible();
  await app.hover(app.pane("gfx900"), "global_load_dword");
  await expect(app.card).toContainText("spelled global_load_b32");
});
