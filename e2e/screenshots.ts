// `make screenshots`: the manual's pictures, and others to look at in target/screenshots.

import { expect, test } from "./support/playground";

const shot = (name: string) => ({ path: `target/screenshots/${name}.png`, animations: "disabled" as const });

test.describe(() => {
  test.use({ deviceScaleFactor: 1.5 });

  test("the manual's pictures", async ({ app, page }) => {
    await app.visit();
    await expect(app.line(app.panes, "v_minimum_f32")).toBeVisible();
    await app.hover(app.pane("gfx900"), "vmcnt(1)");
    await expect(app.card).toBeVisible();
    await page.screenshot({ path: "docs/screenshot.png" });
    await app.inspectLine(app.pane("gfx1200"), "v_minimum_f32");
    await expect(app.view.locator(".lost")).toBeVisible();
    await page.mouse.move(0, 0);
    await page.screenshot({ path: "docs/inspector.png" });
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
  await app.openExample("A waterfall loop for a divergent sampler");
  await page.keyboard.press("F8");
  await page.screenshot(shot("wide"));
});

test("phone", async ({ app, page }) => {
  await page.setViewportSize({ width: 390, height: 844 });
  await app.visit();
  await page.screenshot({ ...shot("phone"), fullPage: true });
});

for (const colorScheme of ["light", "dark"] as const) {
  test(`${colorScheme} views`, async ({ app, page }) => {
    test.slow();
    await page.emulateMedia({ colorScheme });
    await app.visit();
    const take = async (name: string) => {
      await expect(page.locator("[aria-busy=true]")).toHaveCount(0, { timeout: 90_000 });
      await page.screenshot(shot(`${colorScheme}-${name}`));
    };
    await app.inspectLine(app.pane("gfx1200"), "v_minimum_f32");
    await take("line");
    for (const view of ["Waits", "All targets", "Instructions"]) {
      await app.inspect(view);
      await take(view);
    }
    await app.openExample("A divergent branch");
    await app.show("Outstanding operations");
    await app.show("Divergent values");
    for (const view of ["Graph", "Registers", "Passes"]) {
      await app.inspect(view);
      if (view === "Passes") await app.view.getByText("si-fold-operands").first().click();
      await take(view);
    }
    for (const [name, changes] of [
      ["Run: helper", 1],
      ["Run: a waterfall", 3],
    ] as const) {
      await app.openExample(name);
      await take("run");
      for (let count = 0; count < changes; count++) await app.button("Run until the exec mask changes").click();
      for (let count = 0; count < 2; count++) await app.button("Step forward").click();
      await take(name.replace(": ", " "));
    }
    await app.openExample("Assembly with a missing wait");
    await app.hover(app.pane("gfx942"), "v_add_f32");
    await expect(app.card).toBeVisible();
    await take("assembly");
    await page.setViewportSize({ width: 800, height: 480 });
    await app.visit("./?embed");
    await take("embed");
  });
}
