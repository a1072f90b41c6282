import { readFileSync } from "node:fs";
import { shader } from "./support/native";
import { expect, Playground, test } from "./support/playground";

test("a copied link opens the whole state in a fresh browser context", async ({ app, browser }) => {
  await app.open(shader("f"), ["gfx900", "gfx1100"]);
  await app.setSource(`; naïve 波\n${shader("shared", "fmul")}`);
  await app.pane("gfx1100").getByLabel("Flags").fill("-mattr=+wavefrontsize64");
  await app.show("Comments");
  const address = await app.copyWith(app.button("Copy link"));

  const context = await browser.newContext();
  const other = new Playground(await context.newPage());
  await other.visit(address);
  await other.expectProcessors(["gfx900", "gfx1100"]);
  await expect(other.source).toContainText("naïve 波");
  await expect(other.pane("gfx1100").getByLabel("Flags")).toHaveValue("-mattr=+wavefrontsize64");
  await expect(other.page.getByLabel("Comments")).toBeChecked();
  await expect(other.line(other.panes, "v_mul_f32")).toHaveCount(2);
  await context.close();
});

test("a stored link of format version 1 opens", async ({ app }) => {
  await app.visit(`./${readFileSync("engine/link/tests/version-1.txt", "utf8").trim()}`);
  await app.expectProcessors(["gfx900", "gfx1100"]);
  await expect(app.source).toContainText("ret void ; é");
});

test("Reload, Back and Forward keep edits", async ({ app, page }) => {
  await app.open(shader("opened"), ["gfx900"]);
  await app.setSource(shader("edited"));
  await page.keyboard.type("; just typed");
  await page.reload();
  await expect(app.source).toContainText("just typed");
  await app.openExample("Whole quad mode");
  await page.goBack();
  await expect(app.source).toContainText("just typed");
  await page.goBack();
  await expect(app.source).toContainText("@opened");
  await page.goForward();
  await expect(app.line(app.panes, "edited:")).toBeVisible();
});
