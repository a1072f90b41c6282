// Inputs of any size, each of which grows in one way.

const lines = (count: number, line: (n: number) => string) => Array.from({ length: count }, (_, n) => line(n)).join("");

const kernel = (name: string, body: string) => `define amdgpu_kernel void @${name}(ptr addrspace(1) %in, ptr addrspace(1) %out, float %k) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr float, ptr addrspace(1) %in, i32 %id
  %to = getelementptr float, ptr addrspace(1) %out, i32 %id
  %x0 = load float, ptr addrspace(1) %from
${body}  ret void
}
`;

const load = (n: number) => `  %p${n} = getelementptr float, ptr addrspace(1) %from, i32 ${64 * (n + 1)}
  %v${n} = load float, ptr addrspace(1) %p${n}
`;

const store = (n: number, value: string) => `  %q${n} = getelementptr float, ptr addrspace(1) %to, i32 ${64 * n}
  store float ${value}, ptr addrspace(1) %q${n}
`;

/** Takes `%x{n}` to `%{result}` in 8 instructions, with a load and a store. */
const step = (n: number, result = `x${n + 1}`) => `${load(n)}  %m${n} = fmul float %v${n}, %k
  %s${n} = fadd float %m${n}, %x${n}
  %c${n} = fcmp olt float %s${n}, ${n + 1}.0
  %${result} = select i1 %c${n}, float %s${n}, float %v${n}
${store(n, `%${result}`)}`;

/** A step that only some lanes take, or at every other `n` only some waves. */
const branch = (n: number) => `  br label %test${n}
test${n}:
  %t${n} = fcmp ogt float ${n % 2 ? "%k" : `%x${n}`}, ${n}.5
  br i1 %t${n}, label %then${n}, label %join${n}
then${n}:
${step(n, `y${n}`)}  br label %join${n}
join${n}:
  %x${n + 1} = phi float [ %x${n}, %test${n} ], [ %y${n}, %then${n} ]
`;

export const longBlock = (steps: number) => kernel("f", lines(steps, (n) => step(n)));

export const manyBlocks = (branches: number) => kernel("f", lines(branches, branch));

export const manyFunctions = (count: number) => lines(count, (n) => kernel(`f${n}`, step(0) + branch(1)));

/** Every value is loaded and summed, and then stored times the sum, so that all are live at once. */
export function highPressure(values: number) {
  const gather = (n: number) => `${load(n)}  %x${n + 1} = fadd float %x${n}, %v${n}\n`;
  const scatter = (n: number) => `  %r${n} = fmul float %v${n}, %x${values}\n${store(n, `%r${n}`)}`;
  return kernel("f", lines(values, gather) + lines(values, scatter));
}

/** Each with its smaller size. */
export const SHAPES: [string, (size: number) => string, number][] = [
  ["one long block", longBlock, 200],
  ["many blocks", manyBlocks, 100],
  ["many functions", manyFunctions, 100],
  ["high register pressure", highPressure, 300],
];

export const FLAGS = ["-mtriple=amdgcn-amd-amdhsa", "-mcpu=gfx1100"];
