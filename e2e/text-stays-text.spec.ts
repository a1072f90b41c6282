import { link, shader } from "./support/native";
import { expect, test } from "./support/playground";

const MARKUP = "<img src=x id=injected>[a](b)**c**";

test("markup in names, comments and flags is shown as typed", async ({ app, page }) => {
  await app.open(`; ${MARKUP}\n${shader(`"${MARKUP}"`)}`, ["gfx900", "gfx1200"]);
  await app
    .pane("gfx1200")
    .getByLabel("Flags")
    .fill(`-${MARKUP.replaceAll(" ", "/")}`);
  await expect(app.pane("gfx1200").locator(".problems")).toContainText("<img/src=x");
  await expect(app.line(app.pane("gfx900"), MARKUP)).toBeVisible();
  await expect(page.getByLabel("Function")).toContainText(MARKUP);
  await app.button("Examples").click();
  await expect(page.getByRole("list", { name: "Drafts" })).toContainText("<img");
  await expect(page.locator("#injected")).toHaveCount(0);
});

test("markup in assembly stays text in the graph, the card and the errors", async ({ app, page }) => {
  await app.open(`.text\n"${MARKUP}":\n\ts_nop ${MARKUP}\n\t${MARKUP}\n"<i id=injected>":\n\ts_endpgm`, ["gfx900"]);
  await app.inspect("Graph");
  await expect(app.view.locator(".block").last()).toContainText("<i id=injected>");
  await expect(app.view.locator(".subject")).toContainText(MARKUP);
  await app.hover(app.panes, "s_nop");
  await expect(app.card).toContainText("s_nop");
  await expect(app.panes.locator(".problems")).toContainText("'<img' is not an instruction");
  await expect(page.locator("#injected")).toHaveCount(0);
});

test("markup in inline assembly stays text in the pane and in every view", async ({ app, page }) => {
  await app.open(`define void @"${MARKUP}"() {\n  call void asm sideeffect "s_nop ${MARKUP}", ""()\n  ret void\n}`, [
    "gfx900",
  ]);
  await app.inspectLine(app.panes, `s_nop ${MARKUP}`);
  for (const view of ["Line", "Waits", "Graph", "Registers", "Run", "Passes", "All targets"]) {
    await app.inspect(view);
    await expect(app.view).toHaveAttribute("aria-busy", "false");
    await app.view.locator("details").evaluateAll((folds) => {
      for (const fold of folds) fold.setAttribute("open", "");
    });
    await expect(app.view, view).toContainText(MARKUP);
    await expect(page.locator("#injected")).toHaveCount(0);
  }
});

test("an error's hover is not read as Markdown", async ({ app, page }) => {
  await page.goto(`./${link(`define float @f() {\n  ret float %"${MARKUP}"\n}`, ["gfx900"])}`);
  await app.expectStatus("invalid");
  await app.source.locator(".squiggly-error").hover({ force: true });
  await expect(page.locator(".monaco-hover .marker")).toContainText(MARKUP);
  await expect(page.locator("#injected")).toHaveCount(0);
});

test.describe(() => {
  test.use({ allowedErrors: /Content Security Policy/ });

  test("the content security policy stops inline scripts", async ({ app, page }) => {
    await app.visit();
    const hasRun = await page.evaluate(() => {
      document.body.append(Object.assign(document.createElement("script"), { text: "window.hasRun = true" }));
      return "hasRun" in window;
    });
    expect(hasRun).toBe(false);
  });

  test("the content security policy allows no other origin", async ({ app, page }) => {
    await app.visit();
    const blocked = await page.evaluate(async () => {
      // The tests' own server, under another name.
      const other = new URL("favicon.svg", location.href.replace("127.0.0.1", "localhost")).href;
      const directives: string[] = [];
      const all = new Promise((resolve) =>
        document.addEventListener(
          "securitypolicyviolation",
          (event) => directives.push(event.effectiveDirective) === 5 && resolve(null),
        ),
      );
      fetch(other).catch(() => {});
      for (const tag of ["img", "script", "iframe", "link"]) {
        document.body.append(
          Object.assign(document.createElement(tag), { src: other, href: other, rel: "stylesheet" }),
        );
      }
      await all;
      return directives.sort();
    });
    expect(blocked).toEqual(["connect-src", "frame-src", "img-src", "script-src-elem", "style-src-elem"]);
  });
});
