//! What one line of assembly does on its target, from its text and its row of the instruction table.

use smallvec::SmallVec;
use wavebolt_isa::{Counter, Feature, Flags, Generation, Opcode, Target, Unit, Wait};

use crate::registers::{self, Registers};

#[derive(Clone, Copy)]
pub struct Instruction<'a> {
    pub line: u32,
    pub origin: u32,
    /// Without its encoding suffix.
    pub mnemonic: &'a str,
    pub operands: &'a str,
    /// `None` if the table has no such mnemonic, as may happen in inline assembly.
    pub opcode: Option<Opcode>,
}

/// A count that an instruction adds to one counter.
#[derive(Clone, Copy)]
pub struct Event {
    pub counter: Counter,
    /// If not, only a wait for zero is sure to retire it.
    pub is_in_order: bool,
    /// Whether it ends when the sources have been read, rather than when the operation is complete.
    pub guards_sources: bool,
}

impl<'a> Instruction<'a> {
    pub fn new(line: u32, origin: u32, word: &'a str, operands: &'a str, target: &Target) -> Self {
        let suffixes = ["_dpp", "_sdwa", "_e32", "_e64"];
        let mnemonic = suffixes.iter().fold(word, |word, suffix| word.strip_suffix(suffix).unwrap_or(word));
        let opcode =
            if word.starts_with("v_dual_") { Some(Opcode::V_DUAL) } else { Opcode::by_mnemonic(mnemonic, target) };
        Self { line, origin, mnemonic, operands, opcode }
    }

    pub fn is(&self, flags: Flags) -> bool {
        self.opcode.is_some_and(|opcode| opcode.is(flags))
    }

    /// Whether it only spends time or gives the hardware a hint.
    pub fn is_filler(&self) -> bool {
        use Opcode::*;
        self.is(Flags::WAIT) || matches!(self.opcode, Some(S_NOP | V_NOP | S_DELAY_ALU | S_CLAUSE | S_WAITCNT_DEPCTR))
    }

    /// The registers that it writes, and those that it reads.
    pub fn registers(&self) -> (Registers, Registers) {
        let (mut written, mut read) = (Registers::new(), Registers::new());
        let is_result_read =
            self.is(Flags::MAC) || self.opcode.is_some_and(|op| op.is_buffer_or_image() && op.is(Flags::ATOMIC));
        // A dual instruction has two halves, each with its own result.
        for half in self.operands.split("::") {
            let (result, sources) =
                if self.has_result() { half.split_once(',').unwrap_or((half, "")) } else { ("", half) };
            written.extend(registers::find(result));
            read.extend(registers::find(if is_result_read { half } else { sources }));
        }
        (written, read)
    }

    fn has_result(&self) -> bool {
        let Some(opcode) = self.opcode else { return true };
        if opcode.is(Flags::ATOMIC) && opcode.unit() != Unit::Ds {
            return self.has_modifier("glc") || self.has_modifier("sc0") || self.operands.contains("_RETURN");
        }
        opcode.row().defs > 0 && !self.has_modifier("lds")
    }

    fn has_modifier(&self, name: &str) -> bool {
        self.operands.split(' ').any(|word| word == name)
    }

    pub fn events(&self, target: &Target) -> SmallVec<[Event; 3]> {
        let Some(opcode) = self.opcode.filter(|opcode| !opcode.is_valu()) else { return SmallVec::new() };
        let unit = opcode.unit();
        // Before gfx10 a flat access keeps its order only if it stays out of LDS, which the text does not show.
        // Whoever waits for it with a count above zero knows that it does.
        let may_be_lds = unit == Unit::Flat && target.generation() < Generation::Gfx10;
        let event = |counter, guards_sources| Event {
            counter,
            is_in_order: unit != Unit::Smem && !(may_be_lds && counter == Counter::Ds),
            guards_sources,
        };
        let completions = opcode.counters(target, self.has_result()).into_iter();
        let mut events: SmallVec<_> = completions.map(|counter| event(counter, unit == Unit::Export)).collect();
        let reads_data_late = (opcode.is_vmem() && opcode.is(Flags::STORE) && target.generation() == Generation::Gfx6)
            || (unit == Unit::Ds && self.has_modifier("gds"));
        let may_replay = target.has(Feature::WaitXcnt) && (opcode.is_vmem() || unit == Unit::Smem);
        for (counter, applies) in [(Counter::Exp, reads_data_late), (Counter::X, may_replay)] {
            if applies {
                events.push(event(counter, true));
            }
        }
        events
    }

    /// The counts that it waits for; none if it is not a wait.
    pub fn wait(&self, target: &Target) -> Wait {
        let Some(opcode) = self.opcode.filter(|opcode| opcode.is(Flags::WAIT)) else { return Wait::NONE };
        let written = match self.operands.rsplit([' ', ',']).next().and_then(integer) {
            Some(value) => Wait::decode(opcode, value.into(), target).unwrap_or(Wait::NONE),
            None => named_counts(self.operands),
        };
        // A count at its counter's limit is how an encoding says "no wait".
        let mut wait = Wait::NONE;
        for (counter, count) in written.iter().filter(|&(counter, count)| count < counter.limit(target)) {
            wait.require(counter, count);
        }
        wait
    }
}

/// Reads `vmcnt(1) lgkmcnt(0)`.
fn named_counts(operands: &str) -> Wait {
    let mut wait = Wait::NONE;
    for (name, count) in operands.split([')', ' ', '&', ',']).filter_map(|field| field.split_once('(')) {
        if let Some((counter, count)) = Counter::from_name(name).zip(integer(count)) {
            wait.require(counter, count);
        }
    }
    wait
}

fn integer(text: &str) -> Option<u32> {
    text.strip_prefix("0x").map_or_else(|| text.parse(), |digits| u32::from_str_radix(digits, 16)).ok()
}
