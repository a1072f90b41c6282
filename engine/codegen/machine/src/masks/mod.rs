//! Shortening the sequences that work on EXEC and on lane masks.

pub mod after_allocation;
pub mod before_allocation;

use wavebolt_mir::*;

/// Whether `inst` does something, or something wrong, when no lane is active.
pub fn is_unsafe_without_lanes(inst: &Inst) -> bool {
    use Opcode::*;
    (inst.unit() == Unit::Smem && inst.may_store())
        || inst.is(Flags::RETURN | Flags::CALL | Flags::GWS)
        || inst.unit() == Unit::Export
        || inst.row().sched == SchedClass::Barrier
        || inst.writes(PhysReg::MODE)
        || matches!(
            inst.opcode,
            S_SENDMSG | S_SENDMSGHALT | DS_ORDERED_COUNT | S_TRAP | S_WAIT_EVENT | S_SETHALT | INLINEASM
        )
        || matches!(
            inst.opcode,
            V_READFIRSTLANE_B32 | V_READLANE_B32 | V_WRITELANE_B32 | SI_RESTORE_S32_FROM_VGPR | SI_SPILL_S32_TO_VGPR
        )
}
