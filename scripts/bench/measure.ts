// Times programs and prints figures.

import { spawnSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";

export const WAVEBOLT = process.env.WAVEBOLT ?? "target/release/wavebolt";
export const LLC = ["llc-22", "-o", "-"];
export const OURS = [WAVEBOLT, "llc"];

const SCRATCH = "target/bench";
const TIME_LIMIT_MS = 30_000;

/** Writes an input, and gives its path. */
export function scratchFile(name: string, text: string): string {
  mkdirSync(SCRATCH, { recursive: true });
  writeFileSync(join(SCRATCH, name), text);
  return join(SCRATCH, name);
}

export const EMPTY = scratchFile("empty.ll", "");

/** Keeps this process, and all that it starts, on one core. */
export function pinToOneCore() {
  const allowed = spawnSync("taskset", ["-cp", `${process.pid}`], { encoding: "utf8" }).stdout?.match(/(\d+)\s*$/);
  if (allowed) spawnSync("taskset", ["-acp", allowed[1], `${process.pid}`]);
  else console.log("There is no taskset, so programs may use several cores.");
}

function elapsed([program, ...args]: string[]): number {
  const start = performance.now();
  const run = spawnSync(program, args, { stdio: "ignore", timeout: TIME_LIMIT_MS });
  const time = performance.now() - start;
  if (run.error?.message.includes("ETIMEDOUT")) return Number.POSITIVE_INFINITY;
  if (run.status !== 0) throw new Error(`${program} ${args.join(" ")} failed (${run.error ?? run.signal ?? run.status})`);
  return time;
}

/** The least time of `runs`, in milliseconds. A slow program gets fewer runs. */
export function bestTime(command: string[], runs: number): number {
  const times: number[] = [];
  while (times.length < runs && sum(times) < 1500) times.push(elapsed(command));
  return Math.min(...times);
}

const startUps = new Map<string, number>();

/** The time that `command` takes on `file`, beyond what it takes on an empty module. */
export function netTime(command: string[], file: string, runs: number): number {
  const key = command.join(" ");
  const startUp = Math.min(startUps.get(key) ?? Infinity, bestTime([...command, EMPTY], startUps.has(key) ? runs / 5 : runs + 3));
  startUps.set(key, startUp);
  return bestTime([...command, file], runs) - startUp;
}

/** The peak resident memory in MB, from GNU time. */
export function peakMemory(command: string[]): number {
  const run = spawnSync("time", ["-f", "%M", ...command], { stdio: ["ignore", "ignore", "pipe"], encoding: "utf8" });
  if (run.status !== 0) throw new Error(`GNU time could not run ${command.join(" ")}: ${run.error ?? run.stderr}`);
  return Number(run.stderr.trim().split("\n").at(-1)) / 1000;
}

export const sum = (values: number[]) => values.reduce((a, b) => a + b, 0);
export const geometricMean = (values: number[]) => Math.exp(sum(values.map(Math.log)) / values.length);
export const median = (values: number[]) => values.toSorted((a, b) => a - b)[values.length >> 1];
export const ms = (time: number) => `${time.toFixed(time < 10 ? 2 : time < 100 ? 1 : 0)} ms`;

type Goal = { atLeast: number } | { atMost: number };

export function report(measure: string, figure: number, unit: string, goal?: Goal, detail = "") {
  const [isMet, bound] = !goal ? [] : "atLeast" in goal ? [figure >= goal.atLeast, `≥ ${goal.atLeast}`] : [figure <= goal.atMost, `≤ ${goal.atMost}`];
  const verdict = goal ? `${isMet ? "meets " : "MISSES"} ${bound}` : "";
  const shown = figure.toFixed(figure < 3 ? 2 : 1).padStart(8);
  console.log(`${measure.padEnd(46)}${shown} ${unit.padEnd(3)} ${verdict.padEnd(14)} ${detail}`.trimEnd());
}
