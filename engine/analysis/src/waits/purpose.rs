//! Says why a wait is where it is, and why it has its count.
//!
//! A compiler puts a wait just before what needs it, so the next real instruction is asked first. A wait that was
//! hoisted out of a loop, or written by hand, is explained by a later use of a register that it protects.

use wavebolt_isa::asm::Register;
use wavebolt_isa::{Flags, Generation, Reason, Unit};
use wavebolt_report::{Basis, Purpose};

use super::events::Stream;
use super::pending::{Age, Conflict, Pending, Retirement, Touch};
use crate::assembly::{Assembly, Function};
use crate::instruction::Instruction;

pub struct Explanation {
    pub purpose: Purpose,
    pub basis: Basis,
    pub register: Option<Register>,
    /// The retired operation that settles the count.
    pub subject: Option<Pending>,
}

/// The fillers around a wait lie between these two instructions.
#[derive(Clone, Copy)]
pub struct Neighbours {
    pub before: Option<usize>,
    pub after: Option<usize>,
}

/// `needs` are the conflicts that this wait alone prevents, in the order of the text.
pub fn explain(
    assembly: &Assembly<'_>,
    function: &Function<'_>,
    retirement: &Retirement,
    needs: &[Conflict],
    neighbours: Neighbours,
) -> Explanation {
    let instructions = &function.instructions;
    let latest = retirement
        .retired
        .iter()
        .filter(|it| it.operation.is_some())
        .min_by_key(|it| (it.age.least, !it.operation.unwrap_or(0)));
    let whole = |purpose| Explanation { purpose, basis: Basis::Everything, register: None, subject: latest.copied() };
    let following = neighbours.after.map(|after| &instructions[after]);
    let recorded = assembly.provenance(instructions[retirement.wait].line);

    let is_entry = neighbours.before.is_none() && !function.ends_wave;
    if recorded.reason == Some(Reason::FunctionEntry) || (is_entry && latest.is_none()) {
        return Explanation { subject: None, ..whole(Purpose::Entry) };
    }
    let age = |need: &Conflict| need.with.retired.map_or(Age::default(), |(_, age)| age);
    let is_next = |need: &Conflict| Some(need.at) == neighbours.after;
    let need = needs.iter().min_by_key(|need| (age(need).least, !is_next(need), need.at < retirement.wait));
    let by_register = need.and_then(|need| {
        let (purpose, register) = match need.kind {
            Touch::Reads(register) => (Purpose::Read(instructions[need.at].line), register),
            Touch::Overwrites(register) => (Purpose::Overwrite(instructions[need.at].line), register),
            Touch::Leaves => return None,
        };
        let basis = basis(assembly, instructions, retirement, need.with, age(need));
        Some(Explanation { purpose, basis, register: Some(register), subject: Some(need.with) })
    });
    let is_exact = by_register.as_ref().is_some_and(|it| !matches!(it.basis, Basis::Stricter(_)));
    let ordered = following.filter(|it| it.is(Flags::LOAD | Flags::STORE | Flags::CACHE_CONTROL)).map(|it| it.line);
    let stated = match following {
        _ if recorded.pass == "amdgpu-isel" => Some(Purpose::Explicit),
        _ if is_exact && need.is_some_and(is_next) => None,
        Some(next) if next.is_workgroup_barrier() => Some(Purpose::Barrier(next.line)),
        _ if recorded.reason == Some(Reason::MemoryOrdering) => Some(Purpose::Ordering(ordered)),
        Some(next) if next.is(Flags::CALL) || (next.is(Flags::INDIRECT) && next.destination.is_none()) => {
            Some(Purpose::Exit(Some(next.line)))
        }
        None => Some(Purpose::Exit(None)),
        Some(next) if next.is(Flags::CACHE_CONTROL) => Some(Purpose::Ordering(ordered)),
        _ if is_exact || latest.is_none() => None,
        _ if need.is_some_and(|need| need.kind == Touch::Leaves && u32::from(age(need).least) == retirement.count) => {
            Some(Purpose::Exit(need.and_then(|need| instructions.get(need.at)).map(|it| it.line)))
        }
        _ if need.is_some_and(is_next) || retirement.count > 0 => None,
        _ if ordered.is_some() => Some(Purpose::Ordering(ordered)),
        _ => neighbours
            .before
            .filter(|&it| instructions[it].is(Flags::STORE | Flags::CACHE_CONTROL))
            .map(|_| Purpose::Ordering(None)),
    };
    stated.map(whole).or(by_register).unwrap_or_else(|| whole(Purpose::Unexplained))
}

fn basis(
    assembly: &Assembly<'_>,
    instructions: &[Instruction<'_>],
    retirement: &Retirement,
    subject: Pending,
    age: Age,
) -> Basis {
    let (enough, most) = (u32::from(age.least), retirement.counter.limit(&assembly.target).saturating_sub(1));
    let others = || retirement.retired.iter().filter(|it| it.operation != subject.operation);
    let instruction = |pending: &Pending| pending.operation.map(|operation| &instructions[operation as usize]);
    let may_overtake = |it: &&Pending| {
        let is_flat = instruction(it).is_some_and(|it| it.unit() == Unit::Flat);
        it.event.stream != subject.event.stream || (is_flat && assembly.target.generation() < Generation::Gfx10)
    };
    // Had every later operation kept its order, the count could have been higher.
    let is_later = |it: &&Pending| it.operation > subject.operation;
    let is_unordered = subject.event.stream == Stream::Unordered;
    let culprit = match retirement.count {
        0 if is_unordered => others().find(is_later).map(|_| &subject),
        0 if enough > 0 => others().find(may_overtake),
        0 => others().filter(is_later).find(may_overtake),
        _ => None,
    };
    match culprit.and_then(instruction) {
        Some(culprit) => Basis::OutOfOrder(culprit.line),
        None if enough > most && retirement.count == most => Basis::Limit,
        None if enough > retirement.count => Basis::Stricter(enough.min(most)),
        None if age.varies => Basis::Join,
        None => Basis::Later,
    }
}
