import { example } from "./support/native";
import { expect, test } from "./support/playground";

test("the theme follows the system until one is chosen", async ({ app, page }) => {
  const editor = app.source.locator(".monaco-editor");
  await page.emulateMedia({ colorScheme: "dark" });
  await app.visit();
  await expect(editor).toHaveCSS("background-color", "rgb(21, 23, 30)");
  await app.button("Dark theme").click();
  await page.reload();
  await expect(editor).toHaveCSS("background-color", "rgb(255, 255, 255)");
});

test("every mark has a symbol of its own", async ({ app, page }) => {
  await app.visit();
  const symbols = await page
    .locator(".legend .symbol")
    .evaluateAll((marks) => marks.map((mark) => getComputedStyle(mark, "::before").content));
  expect(new Set(symbols).size).toBe(7);
});

test("the keyboard alone reaches a pane and explains a line", async ({ app, page }) => {
  await app.open(example("sample-and-load"), ["gfx900", "gfx1200"]);
  const focused = app.pane("gfx1200").locator(".monaco-editor:focus-within");
  for (let presses = 0; presses < 40 && (await focused.count()) === 0; presses++) {
    await page.keyboard.press("Tab");
  }
  await page.keyboard.press("ArrowDown");
  await expect(app.card).toContainText("image_sample_lz");
  await page.keyboard.press("Escape");
  await expect(app.card).toHaveCount(0);
});

test("a phone shows every pane at full width, and a tap explains a line", async ({ app, page }) => {
  await page.setViewportSize({ width: 390, height: 844 });
  await app.visit();
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(390);
  for (const pane of await app.panes.all()) {
    expect((await pane.boundingBox())?.width).toBe(390);
  }
  await app.line(app.pane("gfx1200"), "s_wait_samplecnt").click({ position: { x: 40, y: 9 } });
  await expect(app.card).toBeInViewport({ ratio: 1 });
});
