import { expect, test } from "./support/playground";

test("a gate and a wait difference show without scrolling", async ({ app, page }) => {
  await app.visit();
  await expect(app.pane("gfx1200").locator(".mnemonic.gate-lacking", { hasText: "v_minimum_f32" })).toBeInViewport();
  await expect(page.locator(".tag.wait-counter").first()).toBeInViewport();
  await expect(page.locator(".legend")).toBeInViewport();
  await expect(page.getByText("An independent AMDGPU code generator, measured against llc 22")).toBeVisible();
});

test("everything loads from the site's own path, and compiling asks for nothing", async ({ app, context, baseURL }) => {
  const requests: string[] = [];
  context.on("request", (request) => requests.push(request.url()));
  await app.visit();
  await context.setOffline(true);
  await app.openExample("Whole quad mode");
  await expect(app.line(app.pane("gfx900"), "s_wqm_b64")).toBeVisible();
  expect(requests.filter((url) => !url.startsWith(String(baseURL)))).toEqual([]);
});
