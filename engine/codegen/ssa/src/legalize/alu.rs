//! The operands of VALU instructions: the constant bus, literals, and what must be a VGPR.

use smallvec::SmallVec;
use wavebolt_mir::*;

use super::{needs_scalar, read_first_lanes, widen_half};
use crate::build::Build;

/// Puts operand `index` in a new VGPR just before its instruction.
pub fn move_to_vgpr(f: &mut MachineFunction, id: InstId, index: usize) {
    let (inst, op) = (&f[id], f[id].ops[index]);
    let bits = inst.info(index).and_then(|info| info.ty.bits(&f.target, inst.uses_true16(&f.target)));
    let bits = bits.or(f.operand_class(&op).map(RegClass::bits)).unwrap_or(32);
    let opcode = match bits {
        _ if op.is_reg() => Opcode::COPY,
        16 => Opcode::V_MOV_B16,
        64 => Opcode::V_MOV_B64_PSEUDO,
        _ => Opcode::V_MOV_B32,
    };
    let reg = f.emit(Pos::Before(id), RegClass::vgpr(bits), opcode, [op.as_source()]);
    f.set_operand(id, index, reg);
}

/// Moves sources of a VOP3 instruction to VGPRs until the rest fit the constant bus and the one literal.
pub fn legalize_vop3(f: &mut MachineFunction, id: InstId) {
    if !f[id].encoding.is_vop3() {
        return;
    }
    if f[id].source_indices().any(|index| needs_scalar(f, &f[id], index)) {
        read_first_lanes(f, id);
    }
    let mut on_bus: SmallVec<[Operand; 3]> = preferred_sgpr(f, &f[id]).into_iter().collect();
    let mut room = f.constant_bus_limit(f[id].opcode) as i32 - on_bus.len() as i32;
    let mut literals = i32::from(f.target.has(Feature::Vop3Literal));
    for index in f[id].source_indices() {
        let (inst, op) = (&f[id], f[id].ops[index]);
        let accepts = inst.info(index).map_or(Accepts::all(), |info| info.ty.accepts);
        let stays = if inst.needs_literal(index, &op, &f.target) {
            (room, literals) = (room - 1, literals - 1);
            let fits = op.imm().zip(inst.info(index)).is_none_or(|(value, info)| info.ty.value.fits_literal32(value));
            room >= 0 && literals >= 0 && fits
        } else if f.reads_scalar_pair_as_splat(inst, index, &op) {
            false
        } else if f.is_vector(&op) {
            f.is_vgpr(&op) || f.is_register_legal(inst, index, &op)
        } else if !op.is_reg() || !accepts.contains(Accepts::VGPR) || on_bus.iter().any(|used| used.same_value(&op)) {
            accepts.intersects(if op.is_reg() { Accepts::SGPR } else { Accepts::INLINE }) || op.is_off()
        } else if room > 0 && accepts.contains(Accepts::SGPR) {
            room -= 1;
            on_bus.push(op);
            true
        } else {
            false
        };
        if !stays {
            move_to_vgpr(f, id, index);
        }
    }
}

/// The SGPR with the best claim to the constant bus: one that cannot be a VGPR, or one that is read twice.
fn preferred_sgpr(f: &MachineFunction, inst: &Inst) -> Option<Operand> {
    let mut implicit = inst.ops.iter().enumerate().filter(|(_, op)| op.is_implicit() && op.phys().is_some());
    if let Some((_, op)) = implicit.find(|&(index, op)| f.uses_constant_bus(inst, index, op)) {
        return Some(*op);
    }
    let sgprs: SmallVec<[usize; 3]> = inst.source_indices().filter(|&index| f.is_sgpr(&inst.ops[index])).collect();
    let is_required = |index: &&usize| inst.info(**index).is_some_and(|info| !info.ty.accepts.contains(Accepts::VGPR));
    let is_repeated =
        |index: &&usize| sgprs.iter().any(|other| other > *index && inst.ops[*other].same_value(&inst.ops[**index]));
    sgprs.iter().find(is_required).or(sgprs.iter().find(is_repeated)).map(|&index| inst.ops[index])
}

/// The 32-bit encodings, whose second source must be a VGPR.
pub fn legalize_short(f: &mut MachineFunction, id: InstId) {
    if matches!(f[id].opcode, Opcode::V_WRITELANE_B32 | Opcode::V_READLANE_B32) {
        return read_first_lanes(f, id);
    }
    let Some(first) = f[id].index_of(Role::Src0) else { return };
    let reads_vcc = (0..f[id].ops.len()).any(|index| f[id].is_implied_vcc(index) && f[id].ops[index].is_use());
    if reads_vcc && f.constant_bus_limit(f[id].opcode) <= 1 && f.is_sgpr(&f[id].ops[first]) {
        move_to_vgpr(f, id, first);
    }
    for index in f[id].source_indices() {
        let (inst, op) = (&f[id], f[id].ops[index]);
        let wants_vgpr = f.operand_type(inst, index).is_some_and(|ty| ty.accepts == Accepts::VGPR);
        let is_agpr = f.bank(&op) == Some(Bank::Agpr);
        let is_cured_by_swap = index == first + 1 && !reads_vcc && !is_agpr && f.is_vgpr(&inst.ops[first]);
        if (is_agpr || (wants_vgpr && !f.is_vector(&op))) && !(is_cured_by_swap && f.commute(id)) {
            move_to_vgpr(f, id, index);
        }
    }
}

/// On true16 targets, gives operand `index` the half or the whole of a VGPR, whichever its instruction reads.
pub fn fit_true16(f: &mut MachineFunction, id: InstId, index: usize) {
    let (inst, op) = (&f[id], f[id].ops[index]);
    if !f.target.uses_real_true16() || !op.is_use() || !f.is_vgpr(&op) || op.vreg().is_none() {
        return;
    }
    let is_true16 = !inst.opcode.is_valu() || inst.uses_true16(&f.target);
    let wanted = inst.info(index).and_then(|info| info.ty.bits(&f.target, is_true16));
    match (f.operand_class(&op).map(RegClass::bits), wanted) {
        (Some(32), Some(16)) if inst.opcode.is_valu() => f.edit(id, |inst| inst.ops[index] = op.part(SubReg::LO16)),
        (Some(16), Some(32)) => {
            let whole = widen_half(f, Pos::Before(id), op);
            f.set_operand(id, index, whole);
        }
        _ => {}
    }
}
