import { example } from "./support/native";
import { expect, test } from "./support/playground";

const minimum = (attribute: string) => `define amdgpu_ps float @f(float ${attribute} %a, float inreg %b) {
  %least = call float @llvm.minimum.f32(float %a, float %b)
  ret float %least
}`;

test("a line shows its predicate term by term, and every processor", async ({ app, page }) => {
  await app.open(example("wait-counters"), ["gfx1200", "gfx1250"]);
  await app
    .line(app.pane("gfx1200"), "s_wait_samplecnt")
    .first()
    .click({ position: { x: 40, y: 9 } });
  await page.keyboard.press("Enter");
  await expect(app.view.locator(".terms tbody tr")).toHaveText([
    /isGFX12Plus.*holds.*holds/,
    /HasImageInsts.*holds.*fails/,
  ]);
  await expect(app.view.locator(".strip .chip:not(.lacks)")).toHaveText(["1200", "1201", "12-generic"]);
  await app.view.getByTitle("gfx1100: fails isGFX12Plus").click();
  await app.expectProcessors(["gfx1200", "gfx1250", "gfx1100"]);
});

test("a better rule loses to a divergent operand", async ({ app }) => {
  await app.open(minimum(""), ["gfx1200"]);
  await app.inspectLine(app.panes, "v_minimum_f32");
  await expect(app.view.locator(".choices")).toContainText(/selected by rule \w+ \(v_minimum_f32\)/);
  await expect(app.view.locator(".lost")).toContainText("(s_minimum_f32) lost to a divergent operand");
  await expect(app.view.locator(".chain li")).toHaveText([/%least has a divergent operand/, /%a is an argument/]);
});

test("a rule loses to a predicate, and one click opens a target that has it", async ({ app }) => {
  await app.open(minimum("inreg"), ["gfx1100"]);
  await app.inspectLine(app.panes, "v_min_f32");
  const lost = app.view.locator(".lost", { hasText: "s_minimum_f32" });
  await expect(lost).toContainText("gfx1100 fails isGFX12Plus");
  await app.button("Open gfx1200", lost).click();
  await expect(app.line(app.pane("gfx1200"), "s_minimum_f32")).toHaveCount(1);
});

test("divergent values are marked, with the chain to their source", async ({ app }) => {
  await app.open(example("divergent-loop"), ["gfx900"]);
  await app.show("Divergent values");
  await expect(app.line(app.source, "%start =").locator(".divergent")).toHaveText("%start");
  await expect(app.line(app.source, "%column =").locator(".divergent")).toHaveCount(0);
  await app.hover(app.source, "%start =");
  await expect(app.card.locator("li")).toHaveText([/%start has a divergent operand/, /%lane differs between lanes/]);
});

test("a waterfall loop and whole quad mode say what caused them", async ({ app }) => {
  await app.open(example("waterfall"), ["gfx900"]);
  await app.hover(app.panes, "v_readfirstlane_b32");
  await expect(app.card).toContainText(/Waterfall loop.*image_sample_lz.*%sampler is an argument passed in VGPRs/);
  await app.openExample("Whole quad mode");
  await app.hover(app.pane("gfx900"), "s_wqm_b64");
  await expect(app.card).toContainText(/helper lanes.*image_sample/);
});
