//! Finds the operations that each wait retires, across branches and loops.
//!
//! A forward data-flow analysis. For each counter it keeps the operations that may be outstanding, each
//! with its age: the fewest later operations on that counter along any path. A wait for `n` is sure to
//! retire those of age `n` or more, except that one that completes out of order needs a wait for zero.

use std::collections::BTreeSet;
use std::ops::Range;

use wavebolt_isa::{Counter, Flags, Target};

use super::flow;
use crate::assembly::Function;

/// No counter holds this many, so an operation of this age is complete.
const MAX_AGE: u32 = 64;
/// Bounds the work on functions with very many paths. The operations latest in the text are kept.
const MAX_PENDING: usize = 128;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Pending {
    /// The index of its instruction.
    pub operation: usize,
    pub age: u32,
    pub guards_sources: bool,
    is_in_order: bool,
}

/// What a wait does to one counter.
pub struct Retirement {
    /// The index of the wait instruction.
    pub wait: usize,
    pub counter: Counter,
    pub count: u32,
    pub retired: Vec<Pending>,
}

/// Each list is in the order of the text.
#[derive(Clone, Default)]
struct State([Vec<Pending>; Counter::ALL.len()]);

pub fn retirements(function: &Function<'_>, target: &Target) -> Vec<Retirement> {
    let blocks = flow::blocks(function);
    let mut entries = vec![State::default(); blocks.len()];
    let mut found: Vec<Vec<Retirement>> = blocks.iter().map(|_| Vec::new()).collect();
    let mut work: BTreeSet<usize> = (0..blocks.len()).collect();
    // Sweeping down the text before going back up settles all loops together.
    let mut position = 0;
    while let Some(&block) = work.range(position..).next().or(work.first()) {
        work.remove(&block);
        position = block + 1;
        let mut state = entries[block].clone();
        found[block] = state.run(function, blocks[block].clone(), target);
        for successor in flow::successors(function, blocks[block].end - 1) {
            if let Ok(next) = blocks.binary_search_by_key(&successor, |block| block.start)
                && entries[next].join(&state)
            {
                work.insert(next);
            }
        }
    }
    found.into_iter().flatten().collect()
}

impl State {
    fn run(&mut self, function: &Function<'_>, block: Range<usize>, target: &Target) -> Vec<Retirement> {
        let mut retirements = Vec::new();
        for (index, instruction) in block.clone().zip(&function.instructions[block]) {
            for (counter, count) in instruction.wait(target).iter() {
                let is_retired = |it: &mut Pending| count == 0 || (it.is_in_order && it.age >= count);
                let retired = self.0[counter as usize].extract_if(.., is_retired).collect();
                retirements.push(Retirement { wait: index, counter, count, retired });
            }
            for event in instruction.events(target) {
                let list = &mut self.0[event.counter as usize];
                // One that may overtake the others says nothing of how far they have come.
                list.iter_mut().filter(|it| event.is_in_order || !it.is_in_order).for_each(|it| it.age += 1);
                list.retain(|it| it.age < MAX_AGE && it.operation != index);
                let (guards_sources, is_in_order) = (event.guards_sources, event.is_in_order);
                let new = Pending { operation: index, age: 0, guards_sources, is_in_order };
                list.insert(list.partition_point(|it| it.operation < index), new);
            }
            if instruction.is(Flags::CALL) {
                // The callee waits for everything but stores.
                Counter::ALL.iter().filter(|&&it| it != Counter::Store).for_each(|&it| self.0[it as usize].clear());
            }
        }
        retirements
    }

    /// Adds what another path leaves outstanding, and says whether that changed anything.
    fn join(&mut self, other: &State) -> bool {
        let mut has_changed = false;
        for (list, more) in self.0.iter_mut().zip(&other.0).filter(|(_, more)| !more.is_empty()) {
            let mut joined = [&list[..], more].concat();
            joined.sort_by_key(|it| (it.operation, it.age));
            joined.dedup_by_key(|it| it.operation);
            joined.drain(..joined.len().saturating_sub(MAX_PENDING));
            has_changed |= joined != *list;
            *list = joined;
        }
        has_changed
    }
}
