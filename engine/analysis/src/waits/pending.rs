//! Follows each memory operation until it is sure to be complete, across branches and loops.
//!
//! A forward data-flow analysis. It keeps the operations that may be outstanding, each with its age: the fewest
//! later operations of its stream along any path. A wait for `n` retires those of age `n` or more. An instruction
//! that touches the registers of one that is still outstanding lacks a wait.
//!
//! A retired operation lives on as a ghost, until a later wait would have retired it too. An instruction that
//! touches a ghost's registers is one that needs the ghost's wait, and the ghost's age there is the count it needs.

use std::ops::Range;

use wavebolt_isa::asm::Register;
use wavebolt_isa::{Bank, Counter, Feature, Flags, Opcode, PhysReg, Target, Unit};

use super::events::{Event, Guards, Stream};
use crate::assembly::Function;
use crate::instruction::Instruction;

/// No wait can name this count.
const MAX_AGE: u8 = 64;
/// These bound the work on code that never waits: at one point, and over all of a function's blocks.
/// The operations latest in the text are kept.
const PENDING_RANGE: (usize, usize) = (16, 512);
const MAX_PENDING_IN_ALL: usize = 1 << 20;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Pending {
    /// The index of its instruction; `None` for whatever the caller left outstanding.
    pub operation: Option<u32>,
    pub event: Event,
    pub age: Age,
    /// For a ghost, the wait that retired it and its age there.
    pub retired: Option<(u32, Age)>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Age {
    pub least: u8,
    /// Whether some path makes it older.
    pub varies: bool,
}

/// An instruction that depends on an operation.
#[derive(Clone, Copy)]
pub struct Conflict {
    pub at: usize,
    pub with: Pending,
    pub kind: Touch,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Touch {
    Reads(Register),
    Overwrites(Register),
    /// It hands the registers to other code. At the function's end, `at` is the instruction count.
    Leaves,
}

/// What a wait does to one counter.
pub struct Retirement {
    /// The index of the wait instruction.
    pub wait: usize,
    pub counter: Counter,
    pub count: u32,
    pub retired: Vec<Pending>,
    /// The kinds of work that stay outstanding on the counter, as a bit for each.
    pub left: u8,
}

#[derive(Default)]
pub struct Course {
    /// In the order of the text, as are the conflicts.
    pub retirements: Vec<Retirement>,
    pub conflicts: Vec<Conflict>,
}

#[derive(Clone, Default)]
struct State(Vec<Pending>);

pub fn follow(function: &Function<'_>, target: &Target) -> Course {
    let capacity = (MAX_PENDING_IN_ALL / function.flow.blocks.len().max(1)).clamp(PENDING_RANGE.0, PENDING_RANGE.1);
    let walker = Walker { instructions: &function.instructions, target, capacity };
    let has_caller = function.is_declared && function.instructions.iter().any(Instruction::is_return);
    let left_by_caller = |counter| {
        let event = Event { counter, work: counter, stream: Stream::Unordered, guards: Guards::Results };
        Pending { operation: None, event, age: Age::default(), retired: None }
    };
    let counters =
        Counter::ALL.into_iter().filter(|it| it.exists_on(target) && !matches!(it, Counter::Store | Counter::X));
    let entry = State(counters.filter(|_| has_caller).map(left_by_caller).collect());

    let states = function.flow.forward(
        entry,
        |state, block| walker.run(state, block, None),
        |ours, theirs| ours.join(theirs, capacity),
    );
    let mut course = Course::default();
    for (block, mut state) in function.flow.blocks.iter().zip(states) {
        walker.run(&mut state, block.clone(), Some(&mut course));
        if function.has_epilog
            && block.end == function.instructions.len()
            && !function.instructions[block.end - 1].is(Flags::BARRIER)
        {
            let loads = state.0.iter().filter(|it| walker.has_results(it));
            course.conflicts.extend(loads.map(|&with| Conflict { at: block.end, with, kind: Touch::Leaves }));
        }
    }
    course
}

struct Walker<'a> {
    instructions: &'a [Instruction<'a>],
    target: &'a Target,
    /// The most operations that are followed at once.
    capacity: usize,
}

impl Walker<'_> {
    fn run(&self, state: &mut State, block: Range<usize>, mut course: Option<&mut Course>) {
        for (index, instruction) in block.clone().zip(&self.instructions[block]) {
            for (counter, count) in instruction.wait.iter() {
                let (retired, left) = self.wait(state, index, counter, count);
                if let Some(course) = course.as_deref_mut().filter(|_| instruction.is(Flags::WAIT)) {
                    course.retirements.push(Retirement { wait: index, counter, count, retired, left });
                }
            }
            self.settle_translations(state, instruction);
            let mut blames_caller = false;
            state.0.retain(|pending| {
                let Some(kind) = self.touch(instruction, pending) else { return true };
                // One error says that the wait for the caller is missing.
                let is_repeat = pending.operation.is_none() && std::mem::replace(&mut blames_caller, true);
                if pending.event.guards == Guards::PerhapsResults && pending.retired.is_none() {
                    return false;
                }
                if let Some(course) = course.as_deref_mut().filter(|_| !is_repeat) {
                    course.conflicts.push(Conflict { at: index, with: *pending, kind });
                }
                pending.retired.is_none() && pending.operation.is_some() && matches!(kind, Touch::Reads(_))
            });
            instruction.events.iter().for_each(|&event| self.start(state, index, event));
            if instruction.is(Flags::CALL) {
                // The callee waits for everything but stores.
                state.0.retain(|it| it.event.counter == Counter::Store);
            }
        }
    }

    /// What the wait retires, and the kinds of work that it leaves.
    fn wait(&self, state: &mut State, index: usize, counter: Counter, count: u32) -> (Vec<Pending>, u8) {
        let is_over = |it: &Pending| it.event.counter == counter && u32::from(it.age.least) >= count;
        let mut retired: Vec<_> = state.0.extract_if(.., |it| is_over(it)).collect();
        // An operation that is complete has had its address translated, and so have those before it.
        if self.target.has(Feature::WaitXcnt) && counter != Counter::X {
            let is_translation = |it: &Pending| it.event.counter == Counter::X && it.retired.is_none();
            let is_complete =
                |it: &&Pending| retired.iter().any(|done| done.operation == it.operation && done.retired.is_none());
            let least = state.0.iter().filter(|it| is_translation(it)).filter(is_complete).map(|it| it.age.least).min();
            let is_implied = |it: &mut Pending| is_translation(it) && least.is_some_and(|least| it.age.least >= least);
            let implied: Vec<_> = state.0.extract_if(.., is_implied).collect();
            state.0.extend(implied.into_iter().map(|it| Pending { retired: Some((index as u32, it.age)), ..it }));
        }
        retired.retain(|it| it.retired.is_none());
        let ghosts = retired.iter().filter(|it| it.operation.is_some() && self.guarded(it).next().is_some());
        state.0.extend(ghosts.map(|&it| Pending { retired: Some((index as u32, it.age)), ..it }));
        let left = state.0.iter().filter(|it| it.event.counter == counter && it.retired.is_none());
        (retired, left.fold(0, |kinds, it| kinds | 1 << it.event.work as u8))
    }

    fn start(&self, state: &mut State, index: usize, event: Event) {
        let is_ordered = event.stream != Stream::Unordered;
        // The export counter stalls the wave when it is full, so what is older than it holds is over.
        let is_over = |it: &Pending| {
            it.event.counter == Counter::Exp && u32::from(it.age.least) >= Counter::Exp.limit(self.target)
        };
        state.0.retain_mut(|it| {
            if is_ordered && it.event.counter == event.counter && it.event.stream == event.stream {
                it.age.least = (it.age.least + 1).min(MAX_AGE);
            }
            let is_earlier_trip = it.operation == Some(index as u32) && it.event == event && it.retired.is_none();
            let is_idle = it.age.least == MAX_AGE && self.guarded(it).next().is_none();
            !(is_earlier_trip || is_idle || is_over(it))
        });
        if state.0.len() >= self.capacity {
            state.0.remove(0);
        }
        state.0.push(Pending { operation: Some(index as u32), event, age: Age::default(), retired: None });
    }

    /// The hardware waits for translations when it switches between scalar and vector accesses.
    fn settle_translations(&self, state: &mut State, instruction: &Instruction<'_>) {
        if !self.target.has(Feature::WaitXcnt) {
            return;
        }
        let own = instruction.events.iter().find(|event| event.counter == Counter::X).map(|event| event.stream);
        // A vector access that overwrites an earlier one's register does so after that one's translation.
        let is_overwritten =
            |it: &&Pending| self.guarded(it).any(|busy| instruction.access.written.iter().any(|it| it.overlaps(busy)));
        let translations = state
            .0
            .iter()
            .filter(|it| own.is_some() && it.event.counter == Counter::X && it.event.stream == Stream::Main);
        let done = translations.filter(is_overwritten).map(|it| it.age.least).min().unwrap_or(u8::MAX);
        let is_over = |it: &Pending| own.is_some_and(|own| own != it.event.stream) || it.age.least >= done;
        state.0.retain(|it| it.event.counter != Counter::X || !is_over(it));
    }

    fn has_results(&self, pending: &Pending) -> bool {
        pending.event.guards == Guards::Results
            && (pending.operation.is_none() || self.guarded(pending).next().is_some())
    }

    fn guarded(&self, pending: &Pending) -> impl Iterator<Item = Register> {
        let (guards, instruction) = (pending.event.guards, pending.operation.map(|it| &self.instructions[it as usize]));
        let registers: &[Register] = match (guards, instruction) {
            (_, None) => &[],
            (Guards::Results | Guards::PerhapsResults, Some(instruction)) => &instruction.access.written,
            (Guards::Data, Some(instruction)) => instruction.access.read.get(..1).unwrap_or_default(),
            (Guards::Sources | Guards::Lanes, Some(instruction)) => &instruction.access.read,
        };
        let is_lanes = |name: PhysReg| name.bank() != Bank::Sgpr || name.overlaps(PhysReg::EXEC);
        registers.iter().copied().filter(move |register| guards != Guards::Lanes || is_lanes(register.name))
    }

    fn touch(&self, instruction: &Instruction<'_>, pending: &Pending) -> Option<Touch> {
        let access = &instruction.access;
        if instruction.is_return() && self.has_results(pending) {
            return Some(Touch::Leaves);
        }
        let Some(operation) = pending.operation.map(|operation| &self.instructions[operation as usize]) else {
            let is_numbered = |it: &&Register| it.name.is_numbered_sgpr() || it.name.bank() != Bank::Sgpr;
            let read = access.read.iter().find(is_numbered).map(|&register| Touch::Reads(register));
            return read
                .or_else(|| access.written.iter().find(is_numbered).map(|&register| Touch::Overwrites(register)));
        };
        // On some targets an ALU instruction and a load cannot share a VGPR by halves.
        let is_whole = self.target.has(Feature::D16WriteVgpr32) && instruction.unit() == Unit::Valu;
        let size = |it: Register| if is_whole { Register { name: it.name.widened(), ..it } } else { it };
        let find = |list: &[Register]| {
            self.guarded(pending).find_map(|busy| list.iter().copied().find(|it| it.overlaps(size(busy))))
        };
        // A load into half of a register keeps the other half as it arrives, so that counts only as a write.
        let sources =
            &access.read[usize::from(instruction.is(Flags::D16) && access.read.first() == access.written.first())
                .min(access.read.len())..];
        if matches!(pending.event.guards, Guards::Results | Guards::PerhapsResults)
            && let Some(register) = find(sources)
        {
            return Some(Touch::Reads(register));
        }
        find(&access.written)
            .filter(|_| !self.writes_in_order(operation, instruction, pending.event))
            .map(Touch::Overwrites)
    }

    /// Whether the hardware keeps `second`'s write behind `first`'s `event`.
    fn writes_in_order(&self, first: &Instruction<'_>, second: &Instruction<'_>, event: Event) -> bool {
        let is_vmem = |it: &Instruction<'_>| it.opcode.is_some_and(Opcode::is_vmem);
        let work = |it: &Instruction<'_>| it.events.first().map(|event| event.work);
        match event.counter {
            Counter::Load | Counter::Sample | Counter::Bvh => {
                let never_lds = second.unit() != Unit::Flat;
                self.target.has(Feature::VmemWriteVgprInOrder)
                    && is_vmem(second)
                    && never_lds
                    && work(first) == work(second)
            }
            _ => false,
        }
    }
}

impl State {
    /// Adds what another path leaves outstanding, and says whether that changed anything.
    fn join(&mut self, other: &State, capacity: usize) -> bool {
        if other.0.is_empty() {
            return false;
        }
        let key = |it: &Pending| (it.operation, it.event.counter, it.retired.map(|(wait, _)| wait));
        let mut joined = [&self.0[..], &other.0].concat();
        joined.sort_by_key(key);
        joined.dedup_by(|next, kept| {
            let is_same = key(next) == key(kept);
            if is_same {
                kept.age = kept.age.or(next.age);
                kept.retired = kept.retired.zip(next.retired).map(|((wait, a), (_, b))| (wait, a.or(b)));
            }
            is_same
        });
        joined.drain(..joined.len().saturating_sub(capacity));
        joined.shrink_to_fit();
        std::mem::replace(&mut self.0, joined) != self.0
    }
}

impl Age {
    fn or(self, other: Age) -> Age {
        Age { least: self.least.min(other.least), varies: self.varies || other.varies || self.least != other.least }
    }
}
