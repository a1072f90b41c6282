// The native command line, which makes the tests' links and is the reference for the wasm engine.

import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";

const WAVEBOLT = process.env.WAVEBOLT ?? "target/release/wavebolt";

export function wavebolt(args: string[], input: string): string {
  const run = spawnSync(WAVEBOLT, args, { input, encoding: "utf8", maxBuffer: 1 << 28 });
  if (run.error) throw run.error;
  return run.stdout;
}

export const link = (source: string, processors: string[]) =>
  wavebolt(["link", `-mcpu=${processors.join(",")}`], source).trim();

export const example = (name: string) => readFileSync(`public/examples/${name}.ll`, "utf8");

/** A shader that applies one floating-point operation. */
export const shader = (name: string, operation = "fadd") => `define amdgpu_ps float @${name}(float %a, float %b) {
  %result = ${operation} float %a, %b
  ret float %result
}
`;

export const manyShaders = (count: number) => Array.from({ length: count }, (_, n) => shader(`f${n}`)).join("");
