//! What the analyses keep of one instruction.

use smallvec::SmallVec;
use wavebolt_isa::asm::{Access, Statement, Value};
use wavebolt_isa::{Flags, Opcode, PhysReg, Target, Unit, Wait};

use crate::waits::Event;

pub struct Instruction<'a> {
    pub line: u32,
    /// The IR line that it came from, or 0.
    pub origin: u32,
    /// Without its encoding suffix.
    pub mnemonic: &'a str,
    /// `None` if the table has no such mnemonic.
    pub opcode: Option<Opcode>,
    pub access: Access,
    pub events: SmallVec<[Event; 3]>,
    pub wait: Wait,
    /// Its last operand, if that is a number.
    pub constant: Option<i32>,
    /// The instruction that it branches to.
    pub destination: Option<usize>,
}

impl<'a> Instruction<'a> {
    pub fn new(line: u32, origin: u32, statement: &Statement<'a>, target: &Target) -> Self {
        let operation = &statement.first;
        Self {
            line,
            origin,
            mnemonic: operation.mnemonic,
            opcode: operation.opcode,
            access: statement.access(target),
            events: Event::all(operation, target),
            wait: operation.wait(target),
            constant: match operation.operands.last().map(|last| &last.value) {
                Some(&Value::Integer(number)) => number.try_into().ok(),
                _ => None,
            },
            destination: None,
        }
    }

    pub fn is(&self, flags: Flags) -> bool {
        self.opcode.is_some_and(|opcode| opcode.is(flags))
    }

    pub fn unit(&self) -> Unit {
        self.opcode.map_or(Unit::Generic, Opcode::unit)
    }

    /// Whether it only spends time or gives the hardware a hint.
    pub fn is_filler(&self) -> bool {
        use Opcode::*;
        self.is(Flags::WAIT)
            || matches!(
                self.opcode,
                Some(S_NOP | V_NOP | S_DELAY_ALU | S_CLAUSE | S_WAITCNT_DEPCTR | S_WAIT_IDLE | S_SET_VGPR_MSB)
            )
    }

    /// A jump to the address that a call leaves.
    pub fn is_return(&self) -> bool {
        self.opcode == Some(Opcode::S_SETPC_B64) && self.access.read[..] == [PhysReg::sgprs(30, 2).into()]
    }

    pub fn writes(&self, name: PhysReg) -> bool {
        self.access.written.iter().any(|register| register.overlaps(name.into()))
    }

    pub fn is_workgroup_barrier(&self) -> bool {
        use Opcode::*;
        matches!(self.opcode, Some(S_BARRIER | S_BARRIER_SIGNAL | S_BARRIER_SIGNAL_ISFIRST | S_BARRIER_WAIT))
    }
}
