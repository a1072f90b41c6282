//! Global wave sync operations.

use wavebolt_mir::Opcode::*;
use wavebolt_mir::*;

use crate::build::{Build, forget_kills_in};

/// The `MEM_VIOL` bit of `TRAPSTS`, as a hardware-register operand.
const MEMORY_VIOLATION: i32 = 3 | 8 << 6;

pub fn expand(f: &mut MachineFunction, id: InstId) {
    if f.target.generation() < Generation::Gfx9 {
        retry_until_it_succeeds(f, id);
    }
}

/// Before gfx9 the hardware does not replay an operation that was interrupted, but reports it.
fn retry_until_it_succeeds(f: &mut MachineFunction, id: InstId) {
    forget_kills_in(f, id);
    let body = f.split_block(Pos::Before(id));
    let rest = f.split_block(Pos::After(id));
    f.remove_edge(body, rest);
    [body, rest].into_iter().for_each(|to| f.add_edge(body, to, Probability::HALF));
    f.build(Pos::Before(id), S_SETREG_IMM32_B32, ops![MEMORY_VIOLATION, 0]);
    let failed = f.emit(Pos::End(body), RegClass::SREG_32_XM0, S_GETREG_B32, ops![MEMORY_VIOLATION]);
    f.build(Pos::End(body), S_CMP_LG_U32, ops![failed, 0]);
    f.build(Pos::End(body), S_CBRANCH_SCC1, ops![body]);
}
