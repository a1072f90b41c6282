import { example, shader } from "./support/native";
import { expect, test } from "./support/playground";

test("typing recompiles every pane", async ({ app, page }) => {
  await app.open(shader("f"), ["gfx900", "gfx1200"]);
  await expect(app.line(app.panes, "v_add_f32")).toHaveCount(2);
  await app.source.getByText("fadd").dblclick();
  await page.keyboard.type("fmul");
  await expect(app.line(app.panes, "v_mul_f32")).toHaveCount(2);
  await expect(app.line(app.panes, "v_add_f32")).toHaveCount(0);
  await app.expectStatus("current");
});

test("search, the context menu and the way to the next error work in the trimmed editor", async ({ app, page }) => {
  await app.open(shader("f"), ["gfx900"]);
  await app.line(app.source, "fadd").click({ button: "right" });
  await expect(page.getByRole("menuitem", { name: "Copy" })).toBeVisible();
  await page.keyboard.press("Escape");
  await page.keyboard.press("ControlOrMeta+h");
  await app.source.getByRole("textbox", { name: "Find" }).fill("fadd");
  await app.source.getByRole("textbox", { name: "Replace" }).fill("nonsense");
  await app.button("Replace All", app.source).click();
  await app.expectStatus("invalid");
  await app.source.locator(".squiggly-error").hover({ force: true });
  await page.getByText("View Problem").click();
  await expect(page.locator(".marker-widget")).toContainText("nonsense");
});

test("pasted text with CRLF line endings compiles", async ({ app }) => {
  await app.open(shader("f"), ["gfx900"]);
  await app.setSource(shader("pasted", "fsub").replaceAll("\n", "\r\n"));
  await expect(app.line(app.panes, "v_sub_f32")).toBeVisible();
});

test("hovering over IR lights its instructions in every pane, and the reverse", async ({ app }) => {
  await app.open(example("sample-and-load"), ["gfx900", "gfx1200"]);
  await app.hover(app.source, "%limit =");
  for (const pane of await app.panes.all()) {
    expect(await app.top(pane.locator(".lit").first())).toBe(await app.top(app.line(pane, "global_load")));
  }
  await app.hover(app.pane("gfx1200"), "v_minimum_f32");
  await expect.poll(() => app.top(app.source.locator(".lit"))).toBe(await app.top(app.line(app.source, "%clamped =")));
});
