// A folder of .ll files that name their configurations in `; LLC: flags` lines, and llc's time on each.

import { readdirSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { geometricMean, LLC, ms, netTime, report, sum } from "./measure";

export interface Input {
  path: string;
  text: string;
  configurations: string[][];
}

export function readInput(path: string): Input {
  const text = readFileSync(path, "utf8");
  const configurations = [...text.matchAll(/^; LLC: (.*)/gm)].map((match) => match[1].trim().split(/\s+/));
  return { path, text, configurations };
}

export function readCorpus(folder: string): Input[] {
  const names = readdirSync(folder, { recursive: true, encoding: "utf8" }).filter((name) => name.endsWith(".ll"));
  const inputs = names.sort().map((name) => readInput(join(folder, name))).filter((input) => input.configurations.length > 0);
  if (inputs.length === 0) throw new Error(`${folder} has no .ll file with a "; LLC:" line`);
  return inputs;
}

/** Over all of its configurations. */
export const timeOn = (command: string[], input: Input, runs: number) =>
  sum(input.configurations.map((flags) => netTime([...command, ...flags], input.path, runs)));

const llcTimes = new Map<Input, number>();

export function llcTime(input: Input): number {
  const time = llcTimes.get(input) ?? timeOn(LLC, input, 2);
  llcTimes.set(input, time);
  return time;
}

/** Prints how many times faster than llc `times` are, file by file if `$VERBOSE` is set. */
export function reportSpeed(name: string, corpus: Input[], times: number[], mean: number, least?: number) {
  const files = corpus.map((input, index) => {
    const [theirs, ours] = [llcTime(input), times[index]];
    if (ours <= 0 || theirs <= 0) throw new Error(`${input.path} took less than start-up; the machine is too busy`);
    return { ratio: theirs / ours, detail: `${basename(input.path)}: ${ms(ours)} against ${ms(theirs)}` };
  });
  files.sort((a, b) => a.ratio - b.ratio);
  const totals = `${corpus.length} files: ${ms(sum(times))} against ${ms(sum(corpus.map(llcTime)))}`;
  report(`${name}, geometric mean`, geometricMean(files.map((file) => file.ratio)), "×", { atLeast: mean }, totals);
  report(`${name}, slowest file`, files[0].ratio, "×", least ? { atLeast: least } : undefined, files[0].detail);
  if (process.env.VERBOSE) for (const file of files.slice(1)) report("", file.ratio, "×", undefined, file.detail);
}
