// The benchmark of docs/speed.md. Usage: main.ts CORPUS [PART...]

import { readCorpus } from "./corpus";
import { pinToOneCore } from "./measure";
import { memory, native, scaling } from "./native";

import { edit } from "./edit";
import { wasm } from "./wasm";
import { features } from "./features";
import { size } from "./size";

const [folder, ...chosen] = process.argv.slice(2);
let inputs: ReturnType<typeof readCorpus> | undefined;
const corpus = () => (inputs ??= readCorpus(folder));

const PARTS: Record<string, () => void | Promise<void>> = {
  native: () => native(corpus()),
  wasm: () => wasm(corpus()),
edit: () => edit(process.env.EDITED ?? "../shared/corpus/core/image-sample.ll"),
scaling, memory: () => memory(corpus()),
  size, features };

try {
  const unknown = chosen.find((name) => !(name in PARTS));
  if (unknown) throw new Error(`there is no part "${unknown}"; choose from ${Object.keys(PARTS).join(", ")}`);
  pinToOneCore();
  for (const name of chosen.length > 0 ? chosen : Object.keys(PARTS)) await PARTS[name]();
} catch (error) {
  console.error(`bench: ${error instanceof Error ? error.message : error}`);
  process.exitCode = 1;
}
