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

test("the claim and the help lead to the manual, which the site holds", async ({ app, page }) => {
  await app.visit();
  await app.button("Help and keys").click();
  const links = await page
    .locator("a[href^='docs/']")
    .evaluateAll((all) => all.map((it) => String(it.getAttribute("href"))));
  expect(links).toEqual(["docs/fidelity.html", "docs/questions.html"]);
  for (const address of links) {
    await page.goto(address);
    await expect(page.locator(".manual table").first()).toBeVisible();
  }
  await page.getByRole("link", { name: "pasted assembly" }).click();
  await expect(page.getByRole("heading", { name: "Assembly as input" })).toBeInViewport();
});
