// The wasm engine has less stack than a native program, and no way to grow it.

import { link } from "./support/native";
import { expect, test } from "./support/playground";

const repeated = (count: number, line: (n: number) => string) =>
  Array.from({ length: count }, (_, n) => `${line(n)}\n`).join("");
const nested = (depth: number, open: string, core: string, close: string) =>
  open.repeat(depth) + core + close.repeat(depth);
const inFunction = (body: string) => `define void @f(ptr addrspace(1) %p, i32 %x0) {\n${body}\nret void\n}\n`;
const chain = (length: number, step: (value: string) => string) =>
  inFunction(`${repeated(length, (n) => `%x${n + 1} = ${step(`%x${n}`)}`)}store i32 %x${length}, ptr addrspace(1) %p`);

const DEEP = {
  "types and constants nested to the limit": `@g = addrspace(1) global ${nested(60, "{", "i8", "}")} zeroinitializer
    ${inFunction(`store i8 1, ptr addrspace(1) ${nested(30, "getelementptr (i8, ptr addrspace(1) ", "@g", ", i64 1)")}`)}`,
  "a chain of 20,000 additions": chain(20_000, (value) => `add i32 ${value}, 1`),
  "a chain of 3,000 products": chain(3000, (value) => `mul i32 ${value}, ${value}`),
  "a chain of 20,000 blocks": inFunction(repeated(20_000, (n) => `br label %b${n}\nb${n}:`)),
  "branches nested 150 deep": inFunction(
    repeated(150, (n) => `%c${n} = icmp ugt i32 %x0, ${n}\nbr i1 %c${n}, label %in${n}, label %out${n}\nin${n}:`) +
      repeated(150, (n) => `store volatile i32 ${n}, ptr addrspace(1) %p\nbr label %out${149 - n}\nout${149 - n}:`),
  ),
  "a chain of 1,000 calls": `declare void @f0()\n${repeated(1000, (n) => `define void @f${n + 1}() {\ncall void @f${n}()\nret void\n}`)}`,
};

for (const [name, source] of Object.entries(DEEP)) {
  test(`the stack holds ${name}`, async ({ app, page }) => {
    await page.goto(`./${link(source, ["gfx1100"])}`);
    await app.expectStatus("current", 30_000);
    await expect(app.line(app.panes, "s_waitcnt").first()).toBeVisible();
    await expect(page.locator(".problems")).toHaveCount(0);
  });
}

test("nesting past the limit is refused", async ({ app, page }) => {
  await page.goto(`./${link(`@g = external global ${nested(50_000, "{", "i8", "}")}`, ["gfx1100"])}`);
  await expect(app.source.locator(".problems")).toContainText("limit of 64 levels");
});

test("a run that recurses for ever stops at the limit", async ({ app }) => {
  await app.open("define void @f() {\n  call void @f()\n  ret void\n}\n", ["gfx1100"]);
  await app.inspect("Run");
  await expect(app.view.locator(".verdict")).toContainText("step limit");
});
