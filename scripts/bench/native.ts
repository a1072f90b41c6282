// The measures of the command line.

import { basename } from "node:path";
import { type Input, reportSpeed, timeOn } from "./corpus";
import { FLAGS, SHAPES } from "./generated";
import { EMPTY, LLC, ms, netTime, OURS, peakMemory, report, scratchFile } from "./measure";

export function native(corpus: Input[]) {
  reportSpeed("Native", corpus, corpus.map((input) => timeOn(OURS, input, 10)), 20, 8);
}

const netMemory = (command: string[], file: string) => peakMemory([...command, file]) - peakMemory([...command, EMPTY]);
const mb = (size: number) => `${size.toFixed(1)} MB`;

export function scaling() {
  const command = [...OURS, ...FLAGS];
  for (const [name, generate, size] of SHAPES) {
    const files = [size, 10 * size].map((size) => scratchFile(`${name.replaceAll(" ", "-")}-${size}.ll`, generate(size)));
    const [small, large] = files.map((file) => netTime(command, file, 7));
    report(`Tenfold, ${name}: time`, large / small, "×", { atMost: 13 }, `${ms(small)} to ${ms(large)}`);
    if (!Number.isFinite(large)) continue;
    const [less, more] = files.map((file) => netMemory(command, file));
    report(`Tenfold, ${name}: memory`, more / less, "×", { atMost: 13 }, `${mb(less)} to ${mb(more)}`);
  }
}

export function memory(corpus: Input[]) {
  const { path, configurations } = corpus.reduce((a, b) => (b.text.length > a.text.length ? b : a));
  const commands = [OURS, LLC].map((command) => [...command, ...configurations[0]]);
  const compare = (measure: string, [ours, theirs]: number[]) =>
    report(measure, ours / theirs, "×", { atMost: 0.25 }, `${basename(path)}: ${mb(ours)} against ${mb(theirs)}`);
  compare("Peak memory, whole process", commands.map((command) => peakMemory([...command, path])));
  compare("Peak memory, less start-up", commands.map((command) => netMemory(command, path)));
}
