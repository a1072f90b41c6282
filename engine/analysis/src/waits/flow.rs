//! Control flow between a function's instructions.

use std::ops::Range;

use wavebolt_isa::Flags;

use crate::assembly::Function;

/// The instructions that can run next. The instruction count stands for running off the end.
pub fn successors(function: &Function<'_>, index: usize) -> impl Iterator<Item = usize> + use<> {
    let instruction = &function.instructions[index];
    let next = (!instruction.is(Flags::BARRIER)).then_some(index + 1);
    let target = if instruction.is(Flags::BRANCH) { function.labels.get(instruction.operands).copied() } else { None };
    next.into_iter().chain(target)
}

/// The runs of instructions that are entered only at the top and left only at the bottom, in order.
pub fn blocks(function: &Function<'_>) -> Vec<Range<usize>> {
    let ends = (1..).zip(&function.instructions).filter(|(_, it)| it.is(Flags::BRANCH | Flags::BARRIER));
    let mut cuts: Vec<_> = ends.map(|(after, _)| after).chain(function.labels.values().copied()).collect();
    cuts.extend([0, function.instructions.len()]);
    cuts.sort_unstable();
    cuts.dedup();
    cuts.windows(2).map(|pair| pair[0]..pair[1]).collect()
}
