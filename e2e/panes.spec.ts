import { example, link, manyShaders, shader } from "./support/native";
import { expect, test } from "./support/playground";

test("panes are added by product name, moved and removed", async ({ app }) => {
  await app.open(shader("f"), ["gfx900"]);
  await expect(app.button("Remove pane")).toBeDisabled();
  for (const product of ["mi300", "RX 7900"]) {
    await app.button("Add pane").click();
    await app.pick(product);
  }
  await app.expectProcessors(["gfx900", "gfx942", "gfx1100"]);
  await app.button("Move pane earlier", app.pane("gfx1100")).click();
  await app.button("Remove pane", app.pane("gfx900")).click();
  await app.expectProcessors(["gfx1100", "gfx942"]);
  await expect(app.line(app.panes, "v_add_f32")).toHaveCount(2);
});

test("there are at most eight panes", async ({ app }) => {
  await app.open(shader("f"), ["gfx600", "gfx700", "gfx803", "gfx900", "gfx942", "gfx1030", "gfx1100"]);
  await app.button("Add pane").click();
  await app.pick("gfx1200");
  await expect(app.panes).toHaveCount(8);
  await expect(app.pane("gfx1200")).toBeInViewport();
  await expect(app.button("Add pane")).toBeDisabled();
});

test("a pane's processor and flags change its code", async ({ app }) => {
  await app.open(example("whole-quad-mode"), ["gfx900"]);
  await app.button("gfx900").click();
  await app.pick("gfx1100");
  await expect(app.line(app.pane("gfx1100"), "s_wqm_b32")).toBeVisible();
  await app.pane("gfx1100").getByLabel("Flags").fill("-mattr=+wavefrontsize64");
  await expect(app.line(app.pane("gfx1100"), "s_wqm_b64")).toBeVisible();
});

test("rows line up by IR origin", async ({ app }) => {
  await app.open(example("sample-and-load"), ["gfx900", "gfx1200"]);
  for (const text of ["image_sample", "global_load", "v_mul_f32"]) {
    const [left, right] = ["gfx900", "gfx1200"].map((processor) => app.line(app.pane(processor), text));
    expect(await app.top(left)).toBe(await app.top(right));
  }
});

test("long listings scroll together and draw only what is in view", async ({ app, page }) => {
  await page.goto(`./${link(manyShaders(1000), ["gfx900", "gfx1200"])}`);
  await app.expectStatus("current", 40_000);
  await page.getByLabel("Function").selectOption("f700");
  const [left, right] = ["gfx900", "gfx1200"].map((processor) => app.line(app.pane(processor), "f702:"));
  const before = await app.top(left);
  await app.hover(app.pane("gfx1200"), "f702:");
  await page.mouse.wheel(0, -120);
  await expect.poll(() => app.top(left)).not.toBe(before);
  await expect.poll(async () => (await app.top(left)) === (await app.top(right))).toBe(true);
  expect(await app.panes.locator(".view-line").count()).toBeLessThan(100);
});

test("a pane shows the function's figures", async ({ app }) => {
  await app.open(shader("f"), ["gfx900"]);
  await expect(app.panes.locator("dt")).toHaveText(["VGPRs", "SGPRs", "Scratch", "Code", "Occupancy"]);
  await expect(app.panes.locator("dd")).toHaveText(["2", "4", "0 B", "4 B", "10"]);
});

test("filters show directives and comments", async ({ app, page }) => {
  await page.setViewportSize({ width: 1280, height: 1400 });
  await app.open(shader("f"), ["gfx900"]);
  for (const [filter, text] of [
    ["Directives", ".globl"],
    ["Comments", "%bb.0"],
  ]) {
    await expect(app.line(app.panes, text)).toHaveCount(0);
    await app.show(filter);
    await expect(app.line(app.panes, text)).toHaveCount(1);
  }
});

test("a filter keeps the place in a long listing", async ({ app, page }) => {
  await app.open(manyShaders(200), ["gfx900"]);
  await page.getByLabel("Function").selectOption("f150");
  const top = await app.top(app.line(app.panes, "f150:"));
  await app.show("Comments");
  await expect(app.line(app.panes, "%bb.0").first()).toBeVisible();
  await expect.poll(() => app.top(app.line(app.panes, "f150:"))).toBe(top);
});

test("a pane's text can be selected, copied and searched", async ({ app, page }) => {
  await app.open(shader("f"), ["gfx900"]);
  await app.line(app.panes, "v_add_f32").click();
  await page.keyboard.press("ControlOrMeta+a");
  await page.keyboard.press("ControlOrMeta+c");
  await expect.poll(() => app.clipboard()).toBe("f:\n\tv_add_f32_e32 v0, v0, v1");
  await page.keyboard.press("ControlOrMeta+f");
  await app.panes.getByRole("textbox", { name: "Find" }).fill("v0");
  await expect(app.panes.locator(".matchesCount")).toContainText("of 2");
});
