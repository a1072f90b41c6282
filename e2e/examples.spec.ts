import { readdirSync } from "node:fs";
import { expect, test } from "./support/playground";

/** The one example that is about an error. */
const REFUSED = "Waits that only some targets have";

test("every example compiles in every one of its panes", async ({ app, page }) => {
  test.slow();
  await app.visit();
  await app.button("Examples").click();
  const entries = page.getByRole("list", { name: "Examples" }).locator("span");
  await expect(entries).toHaveCount(readdirSync("public/examples").length);
  const titles = await entries.allTextContents();
  await page.keyboard.press("Escape");
  for (const title of titles) {
    await app.openExample(title);
    await expect(page.locator(".problems"), title).toHaveCount(title === REFUSED ? 2 : 0);
    for (const pane of await app.panes.all()) {
      await expect(pane.locator("dd").first(), title).toHaveText(/\d/);
    }
  }
});
