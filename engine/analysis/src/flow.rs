//! Control flow between a function's instructions, and data flow along it.

use std::collections::BTreeSet;
use std::ops::Range;

use smallvec::SmallVec;
use wavebolt_isa::Flags;

use crate::instruction::Instruction;

#[derive(Default)]
pub struct Flow {
    /// The runs of instructions that are entered only at the top and left only at the bottom, in order.
    pub blocks: Vec<Range<usize>>,
    /// For each block, those that can run next.
    pub successors: Vec<SmallVec<[usize; 2]>>,
}

impl Flow {
    /// `named` are further instructions that start a block.
    pub fn new(instructions: &[Instruction<'_>], named: impl Iterator<Item = usize>) -> Self {
        let ends =
            (1..).zip(instructions).filter(|(_, it)| it.is(Flags::BRANCH | Flags::BARRIER)).map(|(after, _)| after);
        let destinations = instructions.iter().filter_map(|it| it.destination);
        let mut cuts: Vec<_> = ends.chain(destinations).chain(named).chain([0, instructions.len()]).collect();
        cuts.sort_unstable();
        cuts.dedup();
        let blocks: Vec<_> = cuts.windows(2).map(|pair| pair[0]..pair[1]).collect();
        let successors_of = |block: &Range<usize>| {
            let last = &instructions[block.end - 1];
            let next = (!last.is(Flags::BARRIER)).then_some(block.end);
            let starts = next.into_iter().chain(last.destination.filter(|&start| Some(start) != next));
            starts.filter_map(|start| blocks.binary_search_by_key(&start, |block| block.start).ok()).collect()
        };
        Self { successors: blocks.iter().map(successors_of).collect(), blocks }
    }

    /// The state on entry to each block, once nothing changes any more. `run` carries a state through a block's
    /// instructions; `join` adds a second state to the first, and says whether that changed it.
    pub fn forward<S: Clone + Default>(
        &self,
        entry: S,
        mut run: impl FnMut(&mut S, Range<usize>),
        join: impl Fn(&mut S, &S) -> bool,
    ) -> Vec<S> {
        let mut states = vec![S::default(); self.blocks.len()];
        states.first_mut().into_iter().for_each(|first| *first = entry.clone());
        let mut work: BTreeSet<usize> = (0..self.blocks.len()).collect();
        // Sweeping down the text before going back up settles all loops together.
        let mut position = 0;
        while let Some(&block) = work.range(position..).next().or(work.first()) {
            work.remove(&block);
            position = block + 1;
            if !self.successors[block].is_empty() {
                let mut state = states[block].clone();
                run(&mut state, self.blocks[block].clone());
                work.extend(self.successors[block].iter().filter(|&&next| join(&mut states[next], &state)));
            }
        }
        states
    }
}
