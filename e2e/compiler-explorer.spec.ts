import { shader } from "./support/native";
import { expect, test } from "./support/playground";

test("the link carries the source and the targets, and holds nothing until it is clicked", async ({ app, page }) => {
  const source = `; é\n${shader("f")}`;
  await app.open(source, ["gfx900", "gfx1200"]);
  await app.pane("gfx1200").getByLabel("Flags").fill("-mtriple=amdgcn--amdpal");
  const anchor = page.getByRole("link", { name: "Open in Compiler Explorer" });
  await expect(anchor).toHaveAttribute("href", "#");

  // The test reads the link, and keeps the browser from following it.
  await page.evaluate(() => document.addEventListener("click", (event) => event.preventDefault(), true));
  await anchor.click();
  const [site, encoded] = String(await anchor.getAttribute("href")).split("/clientstate/");
  expect(site).toBe("https://godbolt.org");
  expect(JSON.parse(Buffer.from(encoded, "base64").toString()).sessions).toMatchObject([
    {
      language: "llvm",
      source,
      compilers: [{ options: "-mtriple=amdgcn -mcpu=gfx900" }, { options: "-mcpu=gfx1200 -mtriple=amdgcn--amdpal" }],
    },
  ]);
});
