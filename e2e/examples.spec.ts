import { spawnSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { inflateSync } from "node:zlib";
import { wavebolt } from "./support/native";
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
    for (const pane of [MATRIX, ASSEMBLY].includes(title) ? [] : await app.panes.all()) {
      await expect(pane.locator("dd").first(), title).toHaveText(/\d/);
    }
  }
});

/** Instructions and block labels. */
const code = (assembly: string) =>
  assembly
    .replace(/;.*/g, "")
    .split("\n")
    .map((line) => line.trimEnd().replace(/ +/g, " "))
    .filter((line) => /^(\t[a-z]|\.LBB)/.test(line));

test("every example is llc's code on the panes that it opens with", async ({ app, page }) => {
  test.skip(!!spawnSync("llc-22", ["--version"]).error && !process.env.CI, "llc-22 is not installed");
  test.slow();
  await app.visit();
  await app.button("Examples").click();
  const titles = await page.getByRole("list", { name: "Examples" }).locator("span").allTextContents();
  await page.keyboard.press("Escape");
  for (const title of titles.filter((title) => title !== ASSEMBLY)) {
    await app.openExample(title);
    const { source, panes } = JSON.parse(inflateSync(Buffer.from(page.url().split("#v1.")[1], "base64url")).toString());
    for (const { processor, flags } of panes as { processor: string; flags: string }[]) {
      const triple = source.includes("target triple") ? [] : ["-mtriple=amdgcn"];
      const options = [...triple, `-mcpu=${processor}`, ...flags.split(" ").filter(Boolean)];
      const reference = spawnSync("llc-22", options, { input: source, encoding: "utf8" });
      // llc gives up on the whole module where Wavebolt refuses one function.
      if ([REFUSED, MATRIX].includes(title) && reference.status !== 0) continue;
      expect
        .soft(code(wavebolt(["llc", ...options], source)), `${title} on ${processor} ${flags}`)
        .toEqual(code(reference.stdout));
    }
  }
});
