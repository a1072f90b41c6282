import { readdirSync } from "node:fs";
import { example, wavebolt } from "./support/native";
import { expect, test } from "./support/playground";

const PROCESSORS = ["gfx803", "gfx900", "gfx1100", "gfx1200"];
const WITH_MATRIX_UNITS = ["gfx942", "gfx1100"];

test("the wasm and native engines print the same text for every example", async ({ app }) => {
  test.slow();
  for (const file of readdirSync("public/examples").filter((name) => name.endsWith(".ll"))) {
    const source = example(file.replace(".ll", ""));
    const processors = file === "mfma-and-wmma.ll" ? WITH_MATRIX_UNITS : PROCESSORS;
    await app.open(source, processors);
    for (const processor of processors) {
      const native = wavebolt(["llc", `-mcpu=${processor}`], source);
      expect(native, `${file} on ${processor}`).toContain(file.startsWith("mfma") ? ".amd" : ",@function");
      expect(await app.copyWith(app.button("Copy the whole assembly", app.pane(processor)))).toBe(native);
    }
  }
});
