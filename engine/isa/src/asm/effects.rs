//! What an instruction reads, writes and waits for, from its text and its row.

use smallvec::SmallVec;

use super::operand::integer;
use super::{Operation, Register, Setting, Statement, Suffix, Value};
use crate::{Counter, Flags, Generation, Opcode, PhysReg, Target, Unit, Wait};

/// The registers that an instruction touches, implicit ones included.
#[derive(Clone, Debug, Default)]
pub struct Access {
    pub written: SmallVec<[Register; 3]>,
    pub read: SmallVec<[Register; 6]>,
}

impl Statement<'_> {
    pub fn access(&self, target: &Target) -> Access {
        let mut access = Access::default();
        self.operations().for_each(|operation| operation.add_access(&mut access, target));
        access.written.retain(|register| !register.name.is_constant());
        access.read.retain(|register| !register.name.is_constant());
        access
    }
}

impl Operation<'_> {
    pub fn is(&self, flags: Flags) -> bool {
        self.opcode.is_some_and(|opcode| opcode.is(flags))
    }

    /// Whether it loads into LDS instead of registers.
    pub fn is_lds_dma(&self) -> bool {
        self.is(Flags::LDS_DMA) || (self.has_modifier("lds") && !self.is(Flags::STORE))
    }

    /// How many operands, from the first, are written.
    pub fn result_count(&self) -> usize {
        let Some(row) = self.opcode.map(Opcode::row) else { return 0 };
        let count = match row.unit {
            Unit::Ds => row.defs,
            _ if self.is_lds_dma() => 0,
            _ if self.is(Flags::ATOMIC) => usize::from(self.returns_old_value()),
            Unit::Valu if self.hides_mask() => 0,
            _ => row.defs,
        };
        count.min(self.operands.len())
    }

    fn returns_old_value(&self) -> bool {
        let hinted = matches!(self.modifier("th"), Some(Setting::Text(hint)) if hint.ends_with("RETURN"));
        hinted || self.has_modifier("glc") || self.has_modifier("sc0")
    }

    /// A comparison with only its sources written puts its result in EXEC or VCC.
    fn hides_mask(&self) -> bool {
        self.operands.len() == 2 && self.opcode.is_some_and(|opcode| opcode.name().starts_with("V_CMP"))
    }

    /// Whether what its results held before matters too.
    fn reads_results(&self) -> bool {
        let Some(row) = self.opcode.map(Opcode::row) else { return false };
        let is_half =
            self.operands.first().is_some_and(|first| first.registers().iter().any(|it| it.name.halves() == 1));
        let preserves =
            self.suffix == Suffix::Sdwa && self.modifier("dst_unused") == Some(&Setting::Text("UNUSED_PRESERVE"));
        let is_hidden_source = self.is(Flags::HIDE_TIED) && !(self.is(Flags::D16) && is_half);
        preserves || is_hidden_source || (self.is(Flags::ATOMIC) && row.operands.first().is_some_and(|it| it.tied))
    }

    fn add_access(&self, access: &mut Access, target: &Target) {
        let (results, sources) = self.operands.split_at(self.result_count());
        access.written.extend(results.iter().flat_map(|operand| operand.registers()).copied());
        let read = if self.reads_results() { &self.operands[..] } else { sources };
        access.read.extend(read.iter().flat_map(|operand| operand.registers()).copied());
        let Some(row) = self.opcode.map(Opcode::row) else { return };
        let sized = |&name: &PhysReg| match name {
            PhysReg::VCC => target.vcc().into(),
            PhysReg::EXEC => target.exec().into(),
            _ => Register::from(name),
        };
        access.written.extend(row.implicit_defs.iter().map(sized));
        access.read.extend(row.implicit_uses.iter().map(sized));
        if self.hides_mask() && !row.implicit_defs.contains(&PhysReg::EXEC) {
            access.written.push(target.vcc().into());
        }
        if self.has_modifier("gds") || self.is_lds_dma() || (self.is(Flags::LDS_M0) && target.lds_requires_m0_init()) {
            access.read.push(PhysReg::M0.into());
        }
    }

    /// The counts that it waits for, on the counters that `target` has.
    pub fn wait(&self, target: &Target) -> Wait {
        let mut wait = Wait::NONE;
        // A count at its counter's limit is how an encoding says "no wait".
        for (counter, count) in self.written_wait(target).iter().map(|(counter, count)| (counter.on(target), count)) {
            if count < counter.limit(target) {
                wait.require(counter, count);
            }
        }
        wait
    }

    fn written_wait(&self, target: &Target) -> Wait {
        let mut wait = Wait::NONE;
        match self.opcode {
            // From gfx12 the old instruction ignores its operand.
            Some(opcode @ (Opcode::S_WAITCNT | Opcode::S_WAIT_IDLE))
                if opcode == Opcode::S_WAIT_IDLE || target.generation() >= Generation::Gfx12 =>
            {
                Counter::ALL.into_iter().for_each(|counter| wait.require(counter, 0));
            }
            Some(opcode) if opcode.unit() == Unit::Vinterp => {
                wait.require(Counter::Exp, self.field("wait_exp").unwrap_or(0) as u32);
            }
            Some(opcode) if opcode.is(Flags::WAIT) => {
                if let Some(encoded) = self.operands.last().and_then(|last| last.integer()) {
                    return Wait::decode(opcode, encoded, target).unwrap_or(wait);
                }
                for operand in &self.operands {
                    if let Value::Call { name, arguments } = operand.value
                        && let Some(counter) = Counter::from_name(name.trim_end_matches("_sat"))
                        && let Some(count) = integer(arguments.trim()).and_then(|count| u32::try_from(count).ok())
                    {
                        wait.require(counter, count);
                    }
                }
            }
            _ => {}
        }
        wait
    }
}
