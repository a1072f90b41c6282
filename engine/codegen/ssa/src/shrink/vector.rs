//! Vector and image instructions that have a shorter encoding.

use wavebolt_mir::Opcode::*;
use wavebolt_mir::*;

use crate::peephole::literal_forms;
use crate::query::{def_of, has_any_modifiers, moved_constant};

pub fn move_constant(f: &mut MachineFunction, id: InstId) {
    let is_inline = |value| ValueType::I32.is_inline(value, &f.target);
    let Some(value) = f[id].ops[1].imm().filter(|&value| !is_inline(value)) else { return };
    let (opcode, value) = match super::reversed_inline(value, &f.target) {
        _ if is_inline((!(value as i32)).into()) => (V_NOT_B32, (!(value as i32)).into()),
        Some(reversed) => (V_BFREV_B32, reversed),
        None => return,
    };
    f.change_opcode(id, opcode);
    f.set_operand(id, 1, value);
}

fn fits_short_encoding(f: &MachineFunction, inst: &Inst) -> bool {
    let is_vgpr = |role| {
        inst.index_of(role).is_none_or(|index| {
            f.is_vgpr(&inst.ops[index]) || inst.info(index).is_some_and(|info| info.ty.width == Width::Wave)
        })
    };
    inst.opcode.has_e32(&f.target) && !has_any_modifiers(inst) && is_vgpr(Role::Src1) && is_vgpr(Role::Src2)
}

/// From gfx11, the short 16-bit encodings spend a bit of each register number on the half.
fn has_reachable_registers(f: &MachineFunction, inst: &Inst) -> bool {
    let is_restricted = inst.is(Flags::T16) && f.target.has(Feature::True16);
    !is_restricted || inst.explicit().iter().filter_map(Operand::phys).all(|reg| !reg.is_vgpr() || reg.index() < 128)
}

pub fn shorten(f: &mut MachineFunction, id: InstId, is_allocated: bool) {
    let can_shorten = f[id].opcode.has_e32(&f.target)
        && (fits_short_encoding(f, &f[id]) || (f.commute(id) && fits_short_encoding(f, &f[id])));
    discard_unused_carry(f, id);
    if !can_shorten {
        return;
    }
    let (vcc, mut masks_are_vcc) = (f.target.vcc(), true);
    // llc takes the first operand of a comparison for its result, which for an integer `v_cmpx` is a source.
    let is_bare = !f[id].is(Flags::T16) && f[id].info(1).is_some_and(|info| !info.ty.float_modifiers);
    if f[id].is_vector_compare() && f[id].ops[0].is_off() && f[id].ops[1].is_reg() && is_bare {
        return;
    }
    for index in 0..f[id].explicit_count() {
        let op = f[id].ops[index];
        if f[id].info(index).is_some_and(|info| info.ty.width == Width::Wave) && !op.is_off() && op.phys() != Some(vcc)
        {
            op.vreg().into_iter().for_each(|reg| f.set_hint(reg, vcc));
            masks_are_vcc = false;
        }
    }
    // Shortening early only serves to make room for a literal, which later VOP3 has anyway.
    let gains_literal =
        !f.target.has(Feature::Vop3Literal) || (f.target.has(Feature::Literals64Bit) && !f[id].is(Flags::T16));
    if masks_are_vcc && (is_allocated || gains_literal) && has_reachable_registers(f, &f[id]) {
        f.edit(id, |inst| inst.encoding = Encoding::E32);
        if !is_allocated && !fold_literal(f, id) && f.commute(id) && !fold_literal(f, id) {
            f.commute(id);
        }
    }
}

fn discard_unused_carry(f: &mut MachineFunction, id: InstId) {
    let Some(index) = f[id].index_of(Role::Sdst).filter(|_| f.target.has(Feature::Gfx103Insts)) else { return };
    if f[id].ops[index].vreg().is_some_and(|reg| f.users(reg).is_empty()) {
        let null = if f.target.is_wave32() { PhysReg::NULL } else { PhysReg::NULL64 };
        f.set_reg(id, index, null);
    }
}

fn fold_literal(f: &mut MachineFunction, id: InstId) -> bool {
    let Some(index) = f[id].index_of(Role::Src0) else { return false };
    let op = f[id].ops[index];
    let Some((reg, def)) = op.vreg().zip(def_of(f, &op)).filter(|_| op.sub.is_none()) else { return false };
    let Some(value) = moved_constant(&f[def]).filter(|value| f.is_operand_legal(&f[id], index, value)) else {
        return false;
    };
    f.set_operand(id, index, value);
    if f.users(reg).is_empty() {
        f.erase(def);
    }
    true
}

pub fn multiply_add(f: &mut MachineFunction, id: InstId) {
    let inst = &f[id];
    let Some([multiply, add]) = literal_forms(inst.opcode).filter(|forms| forms[0].exists_on(&f.target)) else {
        return;
    };
    if inst.encoding != Encoding::E64 || has_any_modifiers(inst) || !has_reachable_registers(f, inst) {
        return;
    }
    let is_literal =
        |index: usize| inst.ops[index].imm().is_some() && inst.needs_literal(index, &inst.ops[index], &f.target);
    let is_vgpr = |index: usize| f.is_vgpr(&inst.ops[index]);
    let (opcode, swaps) = match () {
        _ if is_literal(3) && (is_vgpr(2) || is_vgpr(1)) => (add, !is_vgpr(2)),
        _ if is_vgpr(3) && (is_literal(2) || is_literal(1)) => (multiply, !is_literal(2)),
        _ => return,
    };
    f.edit(id, |inst| {
        inst.ops.swap(1, if swaps { 2 } else { 1 });
        inst.encoding = Encoding::E32;
    });
    f.change_opcode(id, opcode);
}

/// An image's separate addresses that have landed in consecutive registers become one tuple.
pub fn join_addresses(f: &mut MachineFunction, id: InstId) {
    let (inst, indices) = (&f[id], f[id].address_indices());
    let parts = &inst.ops[indices.clone()];
    let Some(regs) = parts.iter().map(Operand::phys).collect::<Option<Vec<_>>>().filter(|regs| regs.len() > 1) else {
        return;
    };
    let dwords: u32 = regs.iter().map(|reg| reg.dwords()).sum();
    let padded = if dwords > 12 { 16 } else { dwords };
    let are_consecutive = regs.windows(2).all(|pair| pair[0].index() + pair[0].dwords() == pair[1].index());
    if f.target.generation() >= Generation::Gfx12 || !are_consecutive || regs[0].index() + padded > 256 {
        return;
    }
    let tuple = Operand::from(PhysReg::vgprs(regs[0].index(), padded))
        .with_if(OpFlags::UNDEF, parts.iter().all(Operand::is_undef))
        .with_if(OpFlags::KILL, padded == dwords && parts.iter().all(Operand::is_kill));
    f.edit(id, |inst| {
        inst.ops.drain(indices.start + 1..indices.end);
        inst.ops[indices.start] = tuple;
    });
}

/// `t = x; x = y; y = t` becomes a swap of `x` and `y`, one for each dword.
pub fn match_swap(f: &mut MachineFunction, first: InstId) {
    const REACH: usize = 16;
    let is_move = |inst: &Inst| {
        inst.is_copy() || (inst.opcode == V_MOV_B32 && inst.encoding == Encoding::E32 && inst.ops.len() == 3)
    };
    let (Some(t), Some(x)) = (f[first].ops[0].phys(), f[first].ops[1].phys()) else { return };
    if !V_SWAP_B32.exists_on(&f.target) || !is_move(&f[first]) || !x.is_vgpr() || !t.is_vgpr() || x.bits() < 32 {
        return;
    }
    let moves = |id: InstId| f[id].ops[0].phys().zip(f[id].ops[1].phys());
    let find_middle = |last: InstId| {
        let y = is_move(&f[last]).then(|| moves(last)).flatten().filter(|&(y, from)| from == t && y.is_vgpr())?.0;
        let mut middle = None;
        for id in f.insts_after(first).take_while(|&id| id != last) {
            let inst = &f[id];
            let clobbers = [y, t, PhysReg::EXEC].iter().any(|&reg| f.modifies(inst, reg));
            if inst.reads(y) && middle.is_none() && is_move(inst) && moves(id) == Some((x, y)) {
                middle = Some(id);
            } else if clobbers
                || inst.reads(x)
                || inst.reads(y)
                || (middle.is_some() || inst.writes(x)) && f.modifies(inst, x)
            {
                return None;
            }
        }
        middle.map(|middle| (middle, last, y))
    };
    let Some((middle, last, y)) = f.insts_after(first).take(REACH).find_map(find_middle) else { return };
    for index in 0..x.dwords() {
        let (x, y) = (x.dword(index), y.dword(index));
        f.build(Pos::Before(middle), V_SWAP_B32, ops![x, y, y, x]);
    }
    let is_read_between = f.insts_after(first).take_while(|&id| id != last).any(|id| f[id].reads(t));
    if f[last].ops[1].is_kill() && !is_read_between {
        f.erase(first);
    }
    f.erase(middle);
    f.erase(last);
}
