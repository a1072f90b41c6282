//! How many operations each counter may have outstanding at each instruction, on the worst path.

use std::ops::Range;

use wavebolt_isa::{Counter, Flags};

use crate::assembly::Assembly;

type Counts = [u8; Counter::ALL.len()];

pub fn count(assembly: &mut Assembly<'_>) {
    let limits = Counter::ALL.map(|counter| counter.limit(&assembly.target) as u8);
    for function in &assembly.functions {
        let step = |counts: &mut Counts, index: usize| {
            let instruction = &function.instructions[index];
            for (counter, count) in instruction.wait.iter() {
                counts[counter as usize] = counts[counter as usize].min(count as u8);
            }
            for slot in instruction.events.iter().map(|event| event.counter as usize) {
                counts[slot] = limits[slot].min(counts[slot] + 1);
            }
            if instruction.is(Flags::CALL) {
                *counts = Counter::ALL.map(|it| if it == Counter::Store { counts[it as usize] } else { 0 });
            }
        };
        let run = |counts: &mut Counts, block: Range<usize>| block.for_each(|index| step(counts, index));
        let join = |ours: &mut Counts, theirs: &Counts| {
            let joined = std::array::from_fn(|slot| ours[slot].max(theirs[slot]));
            std::mem::replace(ours, joined) != joined
        };
        for (block, mut counts) in function.flow.blocks.iter().zip(function.flow.forward(Counts::default(), run, join))
        {
            for index in block.clone() {
                step(&mut counts, index);
                assembly.lines[function.instructions[index].line as usize].outstanding = counts;
            }
        }
    }
}
