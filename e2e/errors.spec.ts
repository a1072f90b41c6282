import { example, shader } from "./support/native";
import { expect, test } from "./support/playground";

test("a syntax error is underlined, and the old output is marked out of date", async ({ app }) => {
  await app.open(shader("f"), ["gfx900"]);
  await app.setSource(shader("f", "fadddd"));
  await app.expectStatus("invalid");
  expect(await app.top(app.source.locator(".squiggly-error"))).toBe(await app.top(app.line(app.source, "fadddd")));
  await expect(app.source.locator(".problems")).toContainText("Line 2");
  await expect(app.panes.locator(".staleness")).toContainText("Out of date");
  await expect(app.button("Copy the whole assembly")).toBeDisabled();

  await app.setSource(shader("f", "fmul"));
  await expect(app.line(app.panes, "v_mul_f32")).toBeVisible();
  await expect(app.source.locator(".squiggly-error")).toHaveCount(0);
  await expect(app.panes.locator(".staleness")).toHaveCount(0);
});

test("what a target cannot do names the predicate and costs one function", async ({ app }) => {
  await app.open(example("wait-gates"), ["gfx1200", "gfx1250"]);
  await expect(app.pane("gfx1250").locator(".problems")).toContainText(/Line 10.*HasImageInsts/);
  await expect(app.line(app.pane("gfx1250"), "v_mul_f32")).toBeVisible();
  await expect(app.pane("gfx1200").locator(".problems")).toHaveCount(0);
  await app.button("Line 10").click();
  await expect(app.source.locator(".squiggly-error")).toBeVisible();
});

test("an unknown flag costs one pane", async ({ app }) => {
  await app.open(shader("f"), ["gfx900", "gfx1200"]);
  await app.pane("gfx900").getByLabel("Flags").fill("-go-faster");
  await expect(app.pane("gfx900").locator(".problems")).toContainText("unknown flag '-go-faster'");
  await expect(app.line(app.pane("gfx900"), "v_add_f32")).toHaveCount(0);
  await expect(app.line(app.pane("gfx1200"), "v_add_f32")).toBeVisible();
});
