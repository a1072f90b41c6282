import { randomBytes } from "node:crypto";
import { readFileSync } from "node:fs";
import { link, shader, wavebolt } from "./support/native";
import { expect, test } from "./support/playground";

const file = (buffer: Buffer) => ({ name: "input.ll", mimeType: "text/plain", buffer });

test("a file opens over the work without losing it, in UTF-16 too", async ({ app, page }) => {
  await app.open(shader("before"), ["gfx900"]);
  const text = `\ufeff${shader("opened", "fmul").replaceAll("\n", "\r\n")}`;
  await page.locator("input[type=file]").setInputFiles(file(Buffer.from(text, "utf16le")));
  await expect(app.line(app.panes, "v_mul_f32")).toBeVisible();
  await page.goBack();
  await expect(app.source).toContainText("@before");
});

test("a file that is not text, or is too large, is refused", async ({ app, page }) => {
  await app.open(shader("f"), ["gfx900"]);
  await page.locator("input[type=file]").setInputFiles(file(Buffer.from("BC\xc0\xde\0\0", "latin1")));
  await expect(app.notice).toContainText("llvm-dis");
  await page.locator("input[type=file]").setInputFiles(file(Buffer.alloc(17 << 20, " ")));
  await expect(app.notice).toContainText("16 MiB");
  await expect(app.source).toContainText("@f");
});

test("a dropped file opens", async ({ app, page }) => {
  await app.open(shader("f"), ["gfx900"]);
  const dataTransfer = await page.evaluateHandle((text) => {
    const transfer = new DataTransfer();
    transfer.items.add(new File([text], "dropped.ll"));
    return transfer;
  }, shader("dropped"));
  await app.source.locator(".view-lines").dispatchEvent("drop", { dataTransfer });
  await expect(app.line(app.panes, "dropped:")).toBeVisible();
});

test("a pane downloads as the command line would print it", async ({ app, page }) => {
  await app.open(shader("f"), ["gfx900"]);
  const [download] = await Promise.all([page.waitForEvent("download"), app.button("Download the assembly").click()]);
  expect(download.suggestedFilename()).toBe("gfx900.s");
  expect(readFileSync(await download.path(), "utf8")).toBe(wavebolt(["llc", "-mcpu=gfx900"], shader("f")));
});

test("a test's RUN lines are offered as panes", async ({ app, page }) => {
  const runs = `; RUN: llc -mtriple=amdgcn -mcpu=fiji < %s | FileCheck %s
; RUN: llc -mtriple=amdgcn -mcpu=gfx1100 \\
; RUN:   -mattr=+wavefrontsize64 -o - %s | FileCheck -check-prefix=W64 %s
`;
  await app.open(runs + shader("f"), ["gfx900"]);
  await app.button("Open all").click();
  await app.expectProcessors(["fiji", "gfx1100"]);
  await expect(app.pane("gfx1100").getByLabel("Flags")).toHaveValue("-mtriple=amdgcn -mattr=+wavefrontsize64");
  await expect(app.line(app.panes, "v_add_f32")).toHaveCount(2);
  await expect(page.locator(".offers")).toHaveCount(0);
});

test("the embed code gives a compact page that keeps nothing", async ({ app, page, baseURL }) => {
  await app.open(shader("f"), ["gfx900", "gfx1200"]);
  const code = await app.copyWith(app.button("Copy code to embed this"));
  await page.route(`${baseURL}blog`, (route) =>
    route.fulfill({ contentType: "text/html", body: `<link rel="icon" href="data:,">${code}` }),
  );
  await page.goto("./blog");
  const frame = page.frameLocator("iframe");
  await expect(frame.locator(".pane .view-line", { hasText: "v_add_f32" })).toHaveCount(2);
  await expect(frame.locator(".top")).toHaveCount(0);
  const whole = frame.getByRole("link", { name: "Open in Wavebolt" });
  await whole.hover();
  await expect(whole).toHaveAttribute("href", `${baseURL}${link(shader("f"), ["gfx900", "gfx1200"])}`);
  await frame.locator(".source").getByText("fadd").dblclick();
  await page.keyboard.type("fmul");
  await expect(frame.locator(".pane .view-line", { hasText: "v_mul_f32" })).toHaveCount(2);
  expect(await page.evaluate(() => localStorage.length)).toBe(0);
});

test("a link too long for chat says so, and its file opens", async ({ app, page }) => {
  await app.open(`; ${randomBytes(4000).toString("hex")}\n${shader("long")}`, ["gfx900", "gfx1200"]);
  await app.button("Copy link").click();
  await expect(app.notice).toContainText("too long for some chat tools");
  const [download] = await Promise.all([page.waitForEvent("download"), app.button("Save it as a file").click()]);
  await app.open(shader("f"), ["gfx600"]);
  await page.locator("input[type=file]").setInputFiles(await download.path());
  await expect(app.line(app.panes, "long:")).toHaveCount(2);
});
