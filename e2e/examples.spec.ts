import { readdirSync } from "node:fs";
import { expect, test } from "./support/playground";

/** The examples that are about an error, each of which shows in two panes. */
const REFUSED = "Waits that only some targets have";
const MATRIX = "MFMA against WMMA";
const ASSEMBLY = "Assembly with a missing wait";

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
    await expect(page.locator(".problems"), title).toHaveCount([REFUSED, MATRIX, ASSEMBLY].includes(title) ? 2 : 0);
    for (const pane of title === ASSEMBLY ? [] : await app.panes.all()) {
      await expect(pane.locator("dd").first(), title).toHaveText(/\d/);
    }
  }
});
