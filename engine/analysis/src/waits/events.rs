//! What an instruction adds to the counters.

use smallvec::SmallVec;
use wavebolt_isa::asm::{Operation, Value};
use wavebolt_isa::{Counter, Feature, Flags, Generation, Opcode, Target, Unit};

/// One count on one counter.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Event {
    pub counter: Counter,
    /// The counter that a target with every counter would use.
    pub work: Counter,
    pub stream: Stream,
    pub guards: Guards,
}

/// The events of one stream end in the order in which they began.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stream {
    /// Each of these may overtake any other, so only a wait for zero is sure to retire it.
    Unordered,
    Main,
    Gds,
    Message,
    Position,
    Parameter,
    /// Reads of parameters from LDS, and of a store's data on gfx6.
    Fetch,
}

/// The registers that are busy until an event ends.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Guards {
    Results,
    /// Its results if it goes to LDS. That explains a wait, and its absence is no error.
    PerhapsResults,
    Sources,
    /// The VGPRs that it reads, and EXEC.
    Lanes,
    /// The data of a store.
    Data,
}

impl Event {
    pub fn all(operation: &Operation<'_>, target: &Target) -> SmallVec<[Event; 3]> {
        let Some(opcode) = operation.opcode.filter(|opcode| !opcode.is_valu()) else { return SmallVec::new() };
        let (unit, returns) = (opcode.unit(), operation.result_count() > 0);
        let is_gds = unit == Unit::Ds && (operation.has_modifier("gds") || opcode.is(Flags::ALWAYS_GDS));
        let completion = |work: Counter| {
            let (stream, guards) = match unit {
                Unit::Smem => (Stream::Unordered, Guards::Results),
                Unit::Salu => (Stream::Message, Guards::Results),
                Unit::Export => (export_stream(operation), Guards::Lanes),
                Unit::LdsDirect => (Stream::Fetch, Guards::Results),
                Unit::Flat => flat(work, target),
                _ => (if is_gds { Stream::Gds } else { Stream::Main }, Guards::Results),
            };
            Event { counter: work.on(target), work, stream, guards }
        };
        let mut events: SmallVec<_> = opcode.completions(returns).iter().copied().map(completion).collect();
        let mut hold = |counter, stream, guards| events.push(Event { counter, work: counter, stream, guards });
        if is_gds {
            hold(Counter::Exp, Stream::Gds, Guards::Lanes);
        } else if opcode.is_vmem() && opcode.is(Flags::STORE) && target.generation() == Generation::Gfx6 {
            hold(Counter::Exp, Stream::Fetch, Guards::Data);
        } else if target.has(Feature::WaitXcnt) && unit == Unit::Smem {
            hold(Counter::X, Stream::Unordered, Guards::Sources);
        } else if target.has(Feature::WaitXcnt) && opcode.is_vmem() && is_translated(opcode) {
            hold(Counter::X, Stream::Main, Guards::Sources);
        }
        events
    }
}

fn is_translated(opcode: Opcode) -> bool {
    opcode.is(Flags::LOAD | Flags::STORE) && !opcode.name().starts_with("TENSOR")
}

/// A flat access may go to memory or to LDS, and is counted for both.
fn flat(work: Counter, target: &Target) -> (Stream, Guards) {
    // Where there are no `global_*` instructions, flat ones serve for global memory, which the text does not show.
    let may_be_global = !target.has(Feature::FlatGlobalInsts) || target.has(Feature::TgSplit);
    match (work, may_be_global) {
        (Counter::Ds, true) => (Stream::Unordered, Guards::PerhapsResults),
        (_, false) if target.generation() < Generation::Gfx10 => (Stream::Unordered, Guards::Results),
        _ => (Stream::Main, Guards::Results),
    }
}

fn export_stream(operation: &Operation<'_>) -> Stream {
    match operation.operands.first().map(|first| &first.value) {
        Some(Value::Symbol(name)) if name.starts_with("pos") => Stream::Position,
        Some(Value::Symbol(name)) if name.starts_with("param") => Stream::Parameter,
        _ => Stream::Main,
    }
}
