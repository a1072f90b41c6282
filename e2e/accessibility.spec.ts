import { AxeBuilder } from "@axe-core/playwright";
import { example } from "./support/native";
import { expect, test } from "./support/playground";

for (const colorScheme of ["light", "dark"] as const) {
  test(`the page and each view meet WCAG 2.1 AA in the ${colorScheme} theme`, async ({ app, page }) => {
    test.slow();
    const violations = async (within: string) => {
      const results = await new AxeBuilder({ page })
        .include(within)
        .withTags(["wcag2a", "wcag2aa", "wcag21a", "wcag21aa"])
        .analyze();
      return results.violations.flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html.slice(0, 120)}`));
    };
    await page.emulateMedia({ colorScheme });
    await app.open(example("sample-and-load"), ["gfx900", "gfx1200"]);
    await app.show("Outstanding operations");
    expect(await violations("html")).toEqual([]);
    await app.inspectLine(app.pane("gfx1200"), "v_minimum_f32");
    for (const view of await page.getByRole("tab").allTextContents()) {
      await app.inspect(view);
      if (view === "Instructions") await page.getByLabel("Search instructions").fill("v_minimum_f32");
      await expect(app.view).toHaveAttribute("aria-busy", "false", { timeout: 60_000 });
      expect(await violations(".inspector"), view).toEqual([]);
    }
  });
}
