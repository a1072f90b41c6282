//! Finds the instruction that needs a wait.
//!
//! A compiler puts a wait just before what needs it, so the next real instruction is asked first. Waits
//! hoisted out of loops, or written by hand, are explained by the nearest use of a retired register.

use std::collections::VecDeque;

use wavebolt_isa::{Flags, Opcode};
use wavebolt_report::Purpose;

use super::flow;
use super::pending::{Pending, Retirement};
use crate::assembly::Function;
use crate::instruction::Instruction;
use crate::registers::{Registers, overlap};

/// How many instructions the search for a use looks at.
const SEARCH_LIMIT: usize = 128;

/// The wait's purpose, and the latest retired operation that serves it.
pub fn find(function: &Function<'_>, retirement: &Retirement) -> (Purpose, Option<usize>) {
    let instructions = &function.instructions;
    let mut retired: Vec<(Pending, Registers)> = Vec::new();
    for &pending in &retirement.retired {
        let (written, read) = instructions[pending.operation].registers();
        retired.push((pending, if pending.guards_sources { read } else { written }));
    }
    retired.sort_by_key(|(pending, _)| pending.age);
    let latest = retired.first().map(|(pending, _)| pending.operation);

    let Some(next) = (retirement.wait..instructions.len()).find(|&index| !instructions[index].is_filler()) else {
        return (Purpose::Exit(None), latest);
    };
    let following = &instructions[next];
    let by_kind = || Some((boundary(following)?, latest));
    let by_search = || nearest_conflict(function, next, &retired);
    let accesses_memory = following.is(Flags::LOAD | Flags::STORE);
    let otherwise = if accesses_memory { Purpose::Ordering(following.line) } else { Purpose::Unexplained };
    conflict(following, &retired).or_else(by_kind).or_else(by_search).unwrap_or((otherwise, latest))
}

/// The purpose of a wait before an instruction that needs everything earlier to be complete.
fn boundary(instruction: &Instruction<'_>) -> Option<Purpose> {
    use Opcode::*;
    if instruction.is(Flags::CALL | Flags::INDIRECT) {
        return Some(Purpose::Exit(Some(instruction.line)));
    }
    let is_barrier =
        matches!(instruction.opcode?, S_BARRIER | S_BARRIER_SIGNAL | S_BARRIER_SIGNAL_ISFIRST | S_BARRIER_WAIT);
    (is_barrier || instruction.is(Flags::CACHE_CONTROL)).then_some(Purpose::Ordering(instruction.line))
}

fn conflict(instruction: &Instruction<'_>, retired: &[(Pending, Registers)]) -> Option<(Purpose, Option<usize>)> {
    let (written, read) = instruction.registers();
    retired.iter().find_map(|(pending, guarded)| {
        let purpose = if !pending.guards_sources && overlap(guarded, &read) {
            Purpose::Read(instruction.line)
        } else {
            overlap(guarded, &written).then_some(Purpose::Overwrite(instruction.line))?
        };
        Some((purpose, Some(pending.operation)))
    })
}

/// Searches breadth first from `start`.
fn nearest_conflict(
    function: &Function<'_>,
    start: usize,
    retired: &[(Pending, Registers)],
) -> Option<(Purpose, Option<usize>)> {
    if retired.iter().all(|(_, guarded)| guarded.is_empty()) {
        return None;
    }
    let (mut seen, mut queue) = (Vec::new(), VecDeque::from([start]));
    while let Some(index) = queue.pop_front().filter(|_| seen.len() < SEARCH_LIMIT) {
        let Some(instruction) = function.instructions.get(index).filter(|_| !seen.contains(&index)) else { continue };
        if let Some(found) = conflict(instruction, retired) {
            return Some(found);
        }
        seen.push(index);
        queue.extend(flow::successors(function, index));
    }
    None
}
