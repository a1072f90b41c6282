//! With TFE or LWE, a load that faults writes only its status, so its result registers are cleared first.

use wavebolt_mir::{Feature, Flags, MachineFunction, Opcode, Pos, RegClass, SubReg, ops};

pub(super) fn clear_before_loads(f: &mut MachineFunction) {
    for load in f.find_all(|inst| {
        (inst.fields.tfe || inst.fields.lwe) && inst.opcode.is_buffer_or_image() && !inst.is(Flags::STORE)
    }) {
        let Some(class) = f[load].ops[0].vreg().map(|result| f.class(result)) else { continue };
        let (before, mut cleared) = (Pos::Before(load), f.new_vreg(class));
        f.build(before, Opcode::IMPLICIT_DEF, ops![cleared]);
        // Without strict null, the data of a missing page may be anything.
        let first = if f.target.has(Feature::EnablePrtStrictNull) { 0 } else { class.dwords() - 1 };
        for dword in first..class.dwords() {
            let (next, zero) = (f.new_vreg(class), f.new_vreg(RegClass::VGPR_32));
            f.insert(before, f.make(Opcode::V_MOV_B32, ops![zero, 0]).e32());
            f.build(before, Opcode::INSERT_SUBREG, ops![next, cleared, zero, SubReg::dwords(dword, 1)]);
            cleared = next;
        }
        f.replace(load, f[load].clone().with_tied_input(cleared));
    }
}
