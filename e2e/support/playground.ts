// Drives the page as a person would.

import { test as base, expect, type Locator, type Page, type Worker } from "@playwright/test";
import { link } from "./native";

export { expect };

export class Playground {
  readonly source: Locator;
  readonly panes: Locator;
  readonly card: Locator;
  readonly notice: Locator;
  readonly view: Locator;

  constructor(readonly page: Page) {
    this.source = page.locator(".source");
    this.panes = page.locator(".pane");
    this.card = page.locator(".card");
    this.notice = page.locator(".notice");
    this.view = page.getByRole("tabpanel");
  }

  async visit(address = "./") {
    await this.page.goto(address);
    await this.expectStatus("current");
  }

  async open(source: string, processors: string[]) {
    await this.visit(`./${link(source, processors)}`);
  }

  async openExample(title: string) {
    await this.button("Examples").click();
    await this.page.getByRole("list", { name: "Examples" }).getByText(title).click();
    await this.expectStatus("current");
  }

  async expectStatus(status: "current" | "compiling" | "invalid" | "failed", timeout?: number) {
    await expect(this.page.locator("main")).toHaveAttribute("data-status", status, { timeout });
  }

  async expectProcessors(processors: string[]) {
    await expect(this.page.locator(".target strong")).toHaveText(processors);
  }

  button(name: string, within: Locator | Page = this.page) {
    return within.getByRole("button", { name });
  }

  pane(processor: string) {
    return this.page.getByRole("region", { name: processor, exact: true });
  }

  /** The lines in view that contain `text`. */
  line(editor: Locator, text: string) {
    return editor.locator(".view-line", { hasText: text });
  }

  async hover(editor: Locator, text: string) {
    await this.line(editor, text)
      .first()
      .hover({ position: { x: 40, y: 9 } });
  }

  /** Monaco redraws lines as it colours them, so an element may be gone by the time it is measured. */
  async box(element: Locator) {
    for (;;) {
      await expect(element).toBeVisible();
      const box = await element.boundingBox();
      if (box) return box;
    }
  }

  async top(element: Locator) {
    return (await this.box(element)).y;
  }

  /** Turns on an entry of the Show menu. */
  async show(label: string) {
    await this.page.getByRole("button", { name: "Show", exact: true }).click();
    await this.page.getByLabel(label).check();
    await this.page.keyboard.press("Escape");
  }

  async inspect(view: string) {
    if (!(await this.view.isVisible())) await this.button("Inspect").click();
    await this.page.getByRole("tab", { name: view }).click();
  }

  /** Clicks the margin beside a line. */
  async inspectLine(pane: Locator, text: string) {
    const { x, y } = await this.box(this.line(pane, text).first());
    await this.page.mouse.click(x - 25, y + 9);
  }

  /** Replaces the source by pasting, which Monaco does not indent again. */
  async setSource(text: string) {
    await this.source.locator(".view-lines").click({ position: { x: 5, y: 12 } });
    await this.page.evaluate((text) => navigator.clipboard.writeText(text), text);
    await this.page.keyboard.press("ControlOrMeta+a");
    await this.page.keyboard.press("ControlOrMeta+v");
  }

  async pasteListing(assembly: string) {
    await this.button("Add a pasted listing").click();
    await this.page.getByRole("textbox", { name: "Assembly", exact: true }).fill(assembly);
    await this.page.getByRole("button", { name: "Add", exact: true }).click();
  }

  async pick(query: string) {
    await this.page.getByRole("combobox", { name: "Search processors" }).fill(query);
    await this.page.keyboard.press("Enter");
  }

  async copyWith(button: Locator) {
    await this.page.evaluate(() => navigator.clipboard.writeText("nothing yet"));
    await button.click();
    await expect.poll(() => this.clipboard()).not.toBe("nothing yet");
    return this.clipboard();
  }

  clipboard() {
    return this.page.evaluate(() => navigator.clipboard.readText());
  }

  engineWorker(): Worker {
    const worker = this.page.workers().findLast((worker) => worker.url().includes("wavebolt-worker"));
    if (!worker) throw new Error("the engine's worker is not running");
    return worker;
  }
}

/** Every test also fails if the page throws, logs an error or breaks its content security policy. */
export const test = base.extend<{ app: Playground; allowedErrors: RegExp | undefined }>({
  allowedErrors: [undefined, { option: true }],
  app: async ({ page, allowedErrors }, use) => {
    const errors: string[] = [];
    page.on("pageerror", (error) => errors.push(error.message));
    page.on(
      "console",
      (message) => message.type() === "error" && errors.push(`${message.text()} (${message.location().url})`),
    );
    await use(new Playground(page));
    expect(errors.filter((error) => !allowedErrors?.test(error))).toEqual([]);
  },
});
