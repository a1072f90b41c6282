import { readFileSync } from "node:fs";
import { example, shader, wavebolt } from "./support/native";
import { expect, test } from "./support/playground";

const ASSEMBLY = readFileSync("public/examples/missing-wait.s", "utf8");

test("pasted assembly brings its target, and each pane reads it as its own would", async ({ app }) => {
  await app.open(shader("f"), ["gfx1100"]);
  await app.setSource(ASSEMBLY);
  await app.expectProcessors(["gfx942", "gfx1100"]);
  await expect(app.pane("gfx942").locator(".problems li")).toHaveText([/Line 13.*v2 is read.*vmcnt\(0\)/]);
  await expect(app.line(app.pane("gfx942"), "v_add_f32")).toContainText("missing wait");
  await expect(app.pane("gfx1100").locator(".problems")).toContainText("needs HasPackedFP32Ops");
  await expect(app.line(app.pane("gfx1100"), "s_load_dwordx4")).toContainText("now s_load_b128");
  await app.hover(app.pane("gfx942"), "v_add_f32");
  await expect(app.card.locator("pre").first()).toContainText("global_load_dwordx2 v[2:3]");
});

test("a pasted listing sits beside the compiled code, and links keep it", async ({ app, page }) => {
  const source = example("sample-and-load");
  const listing = wavebolt(["llc", "-mtriple=amdgcn-amd-amdpal", "-mcpu=gfx900"], source);
  await app.open(source, ["gfx900"]);
  await app.pasteListing(listing.replace("vmcnt(1)", "vmcnt(2)"));
  await app.visit(await app.copyWith(app.button("Copy link")));
  await page.reload();
  const pasted = app.pane("gfx900 (pasted)");
  await expect(pasted.locator(".problems")).toContainText("needs a wait for vmcnt(1)");
  expect(await app.top(app.line(pasted, "global_load"))).toBe(
    await app.top(app.line(app.pane("gfx900"), "global_load")),
  );
});

test("an instruction has hover help, and a register lights its uses, in tuples too", async ({ app }) => {
  await app.open(ASSEMBLY, ["gfx942"]);
  await app.hover(app.panes, "v_lshlrev_b32");
  await expect(app.card).toContainText("Shifts the second source left");
  const { x, y, width } = await app.box(app.line(app.panes, "v_add_f32").getByText("v2"));
  await app.page.mouse.move(x + width - 6, y + 9);
  await expect(app.panes.locator(".register-use")).toHaveCount(2);
  expect(await app.top(app.panes.locator(".register-use").first())).toBe(await app.top(app.line(app.panes, "v[2:3]")));
});
