//! Which registers a function uses, and moving those that were set aside at the top of a file down to unused ones.

use wavebolt_mir::*;

/// The physical registers that the code names, and with `calls` those that calls overwrite.
pub fn named_registers(f: &MachineFunction, calls: bool) -> RegSet {
    let mut named = RegSet::default();
    f.all_insts().for_each(|id| f[id].ops.iter().filter_map(Operand::phys).for_each(|reg| named.insert(reg)));
    if calls {
        named.union_with(&clobbered_by_calls(f, true));
    }
    named
}

/// The registers that are not kept by some call, `with_tail_calls` or without.
pub fn clobbered_by_calls(f: &MachineFunction, with_tail_calls: bool) -> RegSet {
    let mut clobbered = RegSet::default();
    let calls = f.find_flagged(Flags::CALL).into_iter().map(|id| &f[id]);
    for preserved in
        calls.filter(|call| with_tail_calls || !call.is(Flags::RETURN)).filter_map(|call| f.preserved_by(call))
    {
        clobbered.union_with(&preserved.complement());
    }
    clobbered
}

/// The registers that the code or its calls write.
pub fn modified_registers(f: &MachineFunction) -> RegSet {
    let mut written: RegSet = f.all_insts().flat_map(|id| f[id].defs().filter_map(Operand::phys)).collect();
    written.union_with(&clobbered_by_calls(f, true));
    written
}

/// What the function uses or must leave alone.
pub fn unavailable(f: &MachineFunction) -> RegSet {
    let mut taken = named_registers(f, true);
    taken.union_with(&f.reserved_regs());
    taken
}

/// The registers of `class`, in order, up to VCC for scalars.
pub fn members(class: RegClass, target: &Target) -> impl DoubleEndedIterator<Item = PhysReg> + use<> {
    let (first, count) = match class.bank {
        Bank::Sgpr => (PhysReg::sgpr(0), PhysReg::VCC_HI.index() + 1),
        Bank::Agpr => (PhysReg::agprs(0, 1), 256),
        _ => (PhysReg::vgpr(0), 256),
    };
    let indices = (0..count + 1 - class.dwords()).step_by(class.alignment(target) as usize);
    indices.map(move |index| PhysReg::from_units(first.units().start + 2 * index as usize, class.halves()))
}

/// The first register of `class` with no part in `taken`.
pub fn first_free(class: RegClass, taken: &RegSet, target: &Target) -> Option<PhysReg> {
    members(class, target).find(|&reg| !taken.overlaps(reg))
}

/// Puts `new` for `old`, and each part of `new` for that part of `old`.
pub(super) fn rename(f: &mut MachineFunction, old: PhysReg, new: PhysReg) {
    f.find_all(|inst| inst.reads(old) || inst.writes(old)).into_iter().for_each(|id| rename_in(f, id, old, new));
}

pub fn rename_in(f: &mut MachineFunction, id: InstId, old: PhysReg, new: PhysReg) {
    let renamed = |reg: PhysReg| old.sub_index_of(reg).map(|sub| new.sub(sub));
    f.edit(id, |inst| {
        inst.ops.iter_mut().for_each(|op| op.phys().and_then(renamed).into_iter().for_each(|reg| op.set_reg(reg)))
    });
}

pub(super) fn move_whole_wave_registers_down(f: &mut MachineFunction) {
    let mut regs: Vec<PhysReg> = f.info.whole_wave_vgprs.clone();
    regs.sort_unstable_by(|a, b| b.cmp(a));
    let is_in_tuple = |f: &MachineFunction, reg: PhysReg| {
        f.all_insts()
            .flat_map(|id| &f[id].ops)
            .filter_map(Operand::phys)
            .any(|named| named.overlaps(reg) && !reg.contains(named))
    };
    for old in regs {
        let Some(new) = first_free(RegClass::VGPR_32, &unavailable(f), &f.target).filter(|&new| new < old) else {
            break;
        };
        if !is_in_tuple(f, old) {
            rename(f, old, new);
            f.info.whole_wave_vgprs.retain(|&reg| reg != old);
            f.info.whole_wave_vgprs.push(new);
            f.info.spill_vgprs.iter_mut().filter(|reg| **reg == old).for_each(|reg| *reg = new);
        }
    }
}

/// Moves the registers that later passes may need for AGPR copies and long branches.
pub(super) fn move_helpers_down(f: &mut MachineFunction) {
    let lowest = |f: &MachineFunction, class, old: PhysReg| {
        let mut taken = unavailable(f);
        taken.union_with(&f.info.convention.callee_saved(&f.target));
        first_free(class, &taken, &f.target).map_or(old, |new| new.min(old))
    };
    f.info.agpr_copy_vgpr = f.agpr_copy_vgpr().map(|old| lowest(f, RegClass::VGPR_32, old));
    f.info.long_branch_sgprs = f.info.long_branch_sgprs.map(|old| lowest(f, RegClass::SGPR_64, old));
}

/// `RegUsageInfoCollector`: the registers that a call to the finished function `f` leaves as they were.
pub fn preserved_registers(f: &MachineFunction) -> RegSet {
    let mut clobbered = modified_registers(f);
    f.info.saved_vector_regs.iter().for_each(|&reg| clobbered.remove(reg));
    clobbered.complement()
}

/// `reg-usage-propagation`: a call to a function that is already compiled, and cannot be replaced at link time,
/// clobbers only what that function writes. `known` gives [`preserved_registers`] of such a callee.
pub fn propagate_register_usage(f: &mut MachineFunction, known: impl Fn(&str) -> Option<RegSet>) {
    for id in f.find_flagged(Flags::CALL) {
        let callee = f[id].ops.iter().find_map(|op| match op.kind {
            OperandKind::Symbol { symbol, .. } => known(&f.symbols[symbol]),
            _ => None,
        });
        if let Some((preserved, index)) = callee.zip(f[id].ops.iter().position(|op| op.reg_mask().is_some())) {
            let mask = f.reg_masks.push(preserved);
            f.set_operand(id, index, mask);
        }
    }
}
