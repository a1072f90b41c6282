//! Memory operations in flight. Each takes effect when it is issued, but its results may not be touched until the
//! counters guarantee that it has finished, which is as late as the hardware may be.

use smallvec::SmallVec;
use wavebolt_isa::asm::{Access, Operation, Register};
use wavebolt_isa::{Counter, Flags, Generation, Target, Unit, Wait};

/// More than all the counters can count together.
const MOST_SHOWN: usize = 256;

/// Operations of one stream finish in the order of their issue.
#[derive(Clone, Copy, PartialEq)]
enum Stream {
    Vector,
    Lds,
    Gds,
    Parameter,
    Unordered,
}

#[derive(Clone)]
struct InFlight {
    /// Its index in the program.
    instruction: usize,
    /// How many instructions the wave had run before it.
    step: u32,
    unit: Unit,
    is_sample: bool,
    written: SmallVec<[Register; 3]>,
    /// The counters that it still holds, each with its stream and how many of that stream have come after it.
    counters: SmallVec<[(Counter, Stream, u32); 2]>,
}

#[derive(Clone, Default)]
pub struct Counters {
    in_flight: Vec<InFlight>,
    steps: u32,
    /// Whether to follow the operations that write no register too. Only a person watching needs them.
    pub keeps_all: bool,
    /// Whether the last flat access went to LDS in any lane. If not, it is a vector access like any other.
    pub flat_reached_lds: bool,
}

fn stream_of(operation: &Operation, unit: Unit, counter: Counter, target: &Target) -> Stream {
    match (unit, counter) {
        (Unit::Flat, _) if target.generation() <= Generation::Gfx9 => Stream::Unordered,
        (Unit::Smem | Unit::Salu | Unit::Export, _) => Stream::Unordered,
        (Unit::LdsDirect, _) => Stream::Parameter,
        (_, Counter::Ds) if operation.has_modifier("gds") => Stream::Gds,
        (_, Counter::Ds) => Stream::Lds,
        _ => Stream::Vector,
    }
}

impl Counters {
    pub fn issue(&mut self, instruction: usize, operation: &Operation, access: &Access, target: &Target) {
        self.steps += 1;
        let Some(opcode) = operation.opcode.filter(|it| it.unit() != Unit::Valu) else { return };
        let unit = if opcode.unit() == Unit::Flat && !self.flat_reached_lds { Unit::Global } else { opcode.unit() };
        let counters = opcode.counters(target, operation.result_count() > 0);
        let counters: SmallVec<_> = counters
            .into_iter()
            .filter(|&counter| unit != Unit::Global || counter != Counter::Ds)
            .map(|counter| (counter, stream_of(operation, unit, counter, target), 0))
            .collect();
        for &(counter, stream, _) in &counters {
            // A flat access joins the vector stream's count even where its own place in it is unknown.
            let follows = |held: Stream| {
                held != Stream::Unordered && (held == stream || opcode.unit() == Unit::Flat && held == Stream::Vector)
            };
            let held = self
                .in_flight
                .iter_mut()
                .flat_map(|it| &mut it.counters)
                .filter(|held| held.0 == counter && follows(held.1));
            held.for_each(|held| held.2 += 1);
            // Issue stalls before a counter would overflow.
            if !self.in_flight.is_empty() {
                self.retire(counter, counter.limit(target).max(1));
            }
        }
        if !counters.is_empty() && (self.keeps_all && self.in_flight.len() < MOST_SHOWN || !access.written.is_empty()) {
            self.in_flight.push(InFlight {
                instruction,
                step: self.steps - 1,
                unit,
                is_sample: opcode.is(Flags::SAMPLER | Flags::MSAA),
                written: access.written.clone(),
                counters,
            });
        }
    }

    /// Counts a step that is no instruction.
    pub fn pass(&mut self) {
        self.steps += 1;
    }

    /// Each counter that an operation holds, with the step that issued it.
    pub fn outstanding(&self) -> impl Iterator<Item = (Counter, u32)> {
        self.in_flight.iter().flat_map(|it| it.counters.iter().map(|held| (held.0, it.step)))
    }

    pub fn wait(&mut self, wait: Wait) {
        wait.iter().for_each(|(counter, count)| self.retire(counter, count));
    }

    fn retire(&mut self, counter: Counter, count: u32) {
        self.in_flight.retain_mut(|operation| {
            operation.counters.retain(|held| held.0 != counter || held.2 < count);
            !operation.counters.is_empty()
        });
    }

    /// An operation in flight that writes `register`.
    pub fn writer_of(&self, register: Register) -> Option<usize> {
        self.find(register, |_| true)
    }

    fn find(&self, register: Register, counts: impl Fn(&InFlight) -> bool) -> Option<usize> {
        self.in_flight
            .iter()
            .find(|it| it.written.iter().any(|written| written.overlaps(register)) && counts(it))
            .map(|it| it.instruction)
    }

    /// A register that `operation` may not touch yet, and the instruction that it would have to wait for.
    pub fn conflict(&self, operation: &Operation, access: &Access) -> Option<(Register, usize)> {
        if self.in_flight.is_empty() {
            return None;
        }
        // A result cannot overtake an earlier one of its own kind, so it may go to the same register.
        let is_vector_load =
            |unit| matches!(unit, Unit::Global | Unit::Scratch | Unit::Mubuf | Unit::Mtbuf | Unit::Image);
        let stays_behind = |earlier: &InFlight| {
            operation.opcode.is_some_and(|it| {
                (is_vector_load(it.unit()) || it.unit() == Unit::Flat)
                    && is_vector_load(earlier.unit)
                    && it.is(Flags::SAMPLER | Flags::MSAA) == earlier.is_sample
                    || it.unit() == Unit::LdsDirect && earlier.unit == it.unit()
            })
        };
        let read = access.read.iter().find_map(|&register| {
            Some((
                register,
                self.find(register, |it| {
                    !stays_behind(it) || !access.written.contains(&register) || !operation.is(Flags::D16)
                })?,
            ))
        });
        read.or_else(|| {
            access.written.iter().find_map(|&register| Some((register, self.find(register, |it| !stays_behind(it))?)))
        })
    }
}
