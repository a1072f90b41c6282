import { link, shader } from "./support/native";
import { expect, Playground, test } from "./support/playground";

test("work survives a closed tab", async ({ app, page, context }) => {
  await app.visit();
  await app.setSource(shader("mine"));
  await page.keyboard.type("; the last words");
  await Promise.all([page.waitForEvent("close"), page.close({ runBeforeUnload: true })]);
  const later = new Playground(await context.newPage());
  await later.visit();
  await expect(later.source).toContainText("the last words");
});

test("opening and editing a link in another tab leaves a draft alone", async ({ app, context }) => {
  await app.visit();
  await app.setSource(shader("mine"));
  const other = new Playground(await context.newPage());
  await other.open(shader("theirs"), ["gfx900"]);
  await other.setSource(shader("theirs_edited"));
  await other.button("Examples").click();
  await expect(other.button("@theirs_edited")).toBeVisible();
  await other.button("@mine").click();
  await expect(other.source).toContainText("@mine");
});

test("two tabs that edit the same draft each keep their own work", async ({ app, page, context }) => {
  await app.visit();
  await app.setSource(shader("shared"));
  const other = new Playground(await context.newPage());
  await other.visit();
  await expect(other.source).toContainText("@shared");
  await other.setSource(shader("second"));
  await page.bringToFront();
  await app.setSource(shader("first"));
  for (const [tab, name] of [
    [app, "@first"],
    [other, "@second"],
  ] as const) {
    await tab.page.reload();
    await expect(tab.source).toContainText(name);
  }
  await app.button("Examples").click();
  await expect(app.button("@second")).toBeVisible();
});

test("a damaged link says so and overwrites nothing", async ({ app, page, context }) => {
  const damaged = `./${link(shader("theirs"), ["gfx900"]).slice(0, -9)}`;
  await app.visit();
  await app.setSource(shader("mine"));
  await expect(app.source).toContainText("@mine");
  await page.goto(damaged);
  const other = new Playground(await context.newPage());
  await other.visit(damaged);
  for (const tab of [app, other]) {
    await expect(tab.notice).toContainText("the link is damaged");
    await expect(tab.source).toContainText("@mine");
  }
});

const BROKEN_STORAGE = {
  full: () => {
    Storage.prototype.setItem = () => {
      throw new DOMException("full", "QuotaExceededError");
    };
  },
  disabled: () => {
    Object.defineProperty(window, "localStorage", {
      get() {
        throw new DOMException("disabled", "SecurityError");
      },
    });
  },
};

for (const [condition, script] of Object.entries(BROKEN_STORAGE)) {
  test(`with ${condition} storage the page warns, and the address keeps the work`, async ({ app, page }) => {
    await page.addInitScript(script);
    await app.visit();
    await app.setSource(shader("mine"));
    await expect(app.notice).toContainText("could not be saved");
    const warning = page.waitForEvent("dialog").then((dialog) => dialog.accept().then(() => dialog.type()));
    await page.reload();
    expect(await warning).toBe("beforeunload");
    await expect(app.source).toContainText("@mine");
  });
}
