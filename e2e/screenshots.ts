// `make screenshots`: the README's picture, and others to look at in target/screenshots.

import { expect, test } from "./support/playground";

const shot = (name: string) => ({ path: `target/screenshots/${name}.png`, animations: "disabled" as const });

test.describe(() => {
  test.use({ deviceScaleFactor: 1.5 });

  test("the README's picture", async ({ app, page }) => {
    await app.visit();
    await expect(app.line(app.panes, "v_minimum_f32")).toBeVisible();
    await page.screenshot({ path: "docs/screenshot.png" });
  });
});

for (const colorScheme of ["light", "dark"] as const) {
  test(colorScheme, async ({ app, page }) => {
    await page.emulateMedia({ colorScheme });
    await app.visit();
    await app.hover(app.pane("gfx1200"), "s_wait_samplecnt");
    await expect(app.card).toBeVisible();
    await page.screenshot(shot(`${colorScheme}-hover`));
    await app.openExample("Waits that only some targets have");
    await page.screenshot(shot(`${colorScheme}-errors`));
    await app.button("Add pane").click();
    await page.screenshot(shot(`${colorScheme}-picker`));
  });
}

test("wide", async ({ app, page }) => {
  await page.setViewportSize({ width: 1920, height: 1000 });
  await app.visit();
  await app.openExample("A waterfall loop");
  await page.keyboard.press("F8");
  await page.screenshot(shot("wide"));
});

test("phone", async ({ app, page }) => {
  await page.setViewportSize({ width: 390, height: 844 });
  await app.visit();
  await page.screenshot({ ...shot("phone"), fullPage: true });
});
