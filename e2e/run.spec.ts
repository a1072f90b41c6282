import { example, shader, wavebolt } from "./support/native";
import { expect, Playground, test } from "./support/playground";

const lanes = (app: Playground, status: string) => app.view.locator(`.lane.${status}`);
const ran = (app: Playground) => app.view.locator(".steps dd").first();
const NEXT_MASK = "Run until the exec mask changes";

test("a waterfall loop peels off its lanes", async ({ app }) => {
  await app.visit();
  await app.openExample("Run: a waterfall loop");
  await expect(app.view.locator(".verdict")).toHaveText("The result matches the IR.");
  const live = await lanes(app, "on").allTextContents();
  const turns: string[][] = [];
  while ((await app.button(NEXT_MASK).getAttribute("aria-disabled")) === "false") {
    await app.button(NEXT_MASK).click();
    if ((await ran(app).textContent())?.includes("saveexec")) turns.push(await lanes(app, "on").allTextContents());
  }
  // The last turn leaves the mask as it finds it, so it is the lanes that remain.
  expect(turns).toHaveLength(2);
  const served = turns.flat();
  expect(new Set(served).size).toBe(served.length);
  expect(live).toEqual(expect.arrayContaining(served));
  expect(served.length).toBeLessThan(live.length);
  await expect(lanes(app, "on")).toHaveText(live);
});

test("whole quad mode switches helpers on for the coordinates, and off again", async ({ app }) => {
  await app.visit();
  await app.openExample("Run: helper lanes");
  await expect(lanes(app, "on").first()).toBeVisible();
  await expect(lanes(app, "helper")).toHaveCount(0);
  await app.button(NEXT_MASK).click();
  await expect(ran(app)).toContainText("s_wqm");
  await expect(app.view.locator(".exec")).toContainText("as helpers");
  const on = (await app.view.locator(".lane.on, .lane.helper").allTextContents()).map(Number);
  expect(on.every((lane) => on.includes(lane ^ 1) && on.includes(lane ^ 2))).toBe(true);
  await app.button(NEXT_MASK).click();
  await expect(lanes(app, "helper")).toHaveCount(0);
  await app.button("Step back").click();
  await expect(lanes(app, "helper").first()).toBeVisible();
});

test("a step shows its registers, its counters and its line", async ({ app }) => {
  await app.open(example("step-waterfall"), ["gfx900"]);
  await app.inspect("Run");
  const stepTo = async (mnemonic: string) => {
    for (let step = 0; step < 30 && !(await ran(app).textContent())?.includes(mnemonic); step++) {
      await app.button("Step forward").click();
    }
  };
  await app.view.getByLabel("Show values as").selectOption("Integer");
  const offset = Number(await app.view.locator(".register", { hasText: "v4" }).locator("code").textContent());
  await stepTo("v_and_b32");
  await expect(app.view.locator(".register.written code")).toHaveText(`${offset & 252}`);
  await expect(app.view.locator(".values code")).toHaveCount(64);
  await expect(app.view.locator(".outstanding .busy")).toHaveCount(0);
  await stepTo("buffer_load");
  await expect(app.view.locator(".outstanding .busy")).toHaveText(/vmcnt 1\s*buffer_load_dword/);
  await app.button("Step back").click();
  await expect(app.view.locator(".outstanding .busy")).toHaveCount(0);
  await expect
    .poll(() => app.top(app.panes.locator(".running")))
    .toBe(await app.top(app.line(app.panes, "buffer_load")));
});

test("a link keeps the view, the inputs and the step", async ({ app, browser }) => {
  await app.open(example("step-waterfall"), ["gfx900"]);
  await app.inspect("Run");
  await app.view.getByLabel("Inputs").selectOption({ index: 2 });
  await expect(app.view).toHaveAttribute("aria-busy", "false");
  await app.button(NEXT_MASK).click();
  const shown = await app.view.locator(".run").innerText();
  const other = new Playground(await browser.newPage());
  await other.visit(await app.copyWith(app.button("Copy link")));
  await expect(other.view.getByLabel("Inputs")).toHaveValue("2");
  await expect.poll(() => other.view.locator(".run").innerText()).toBe(shown);
  await other.page.close();
});

test("the view stays with a function while it is in a callee", async ({ app }) => {
  const source = `define i32 @inner(i32 %x) {\n  %y = mul i32 %x, 77\n  ret i32 %y\n}
define i32 @outer(i32 %x) {\n  %y = call i32 @inner(i32 %x)\n  %z = add i32 %y, 1\n  ret i32 %z\n}\n`;
  await app.open(source, ["gfx900"]);
  await app.line(app.panes, "outer:").click();
  await app.inspect("Run");
  for (let step = 0; step < 30 && !(await ran(app).textContent())?.includes("v_mul"); step++) {
    await app.button("Step forward").click();
  }
  await expect(ran(app)).toContainText("v_mul");
  await expect(app.view.locator(".subject code")).toHaveText("@outer");
});

test("a pasted listing that computes something else is said to differ", async ({ app, page }) => {
  await app.open(shader("f"), ["gfx900"]);
  await app.pasteListing(wavebolt(["llc", "-mtriple=amdgcn", "-mcpu=gfx900"], shader("f", "fsub")));
  await app.inspect("Run");
  await page.getByLabel("Pane to inspect").selectOption({ index: 1 });
  await expect(app.view.locator(".verdict")).toContainText(/differs from the IR: .*lane \d+/);
});
