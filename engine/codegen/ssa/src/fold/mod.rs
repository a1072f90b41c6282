//! `si-fold-operands`: makes the users of a copy or move read its source directly, wherever that is legal.
//!
//! `uses.rs` finds the operands that could take a source, and `operands.rs` makes room for it there. Constants that
//! meet are then evaluated (`constants.rs`), and clamps and doublings become output modifiers (`outputs.rs`).

mod agprs;
mod constants;
mod operands;
mod outputs;
mod uses;

use wavebolt_mir::*;

use crate::query::{def_of, depth_first, is_foldable_copy};
use operands::three_address_form;

pub fn run(f: &mut MachineFunction) -> Result<()> {
    for block in depth_first(f) {
        let mut in_m0: Option<Operand> = None;
        for id in f.inst_list(block) {
            if f.is_erased(id) {
                continue;
            }
            constants::simplify_select(f, id);
            if constants::drop_zero_extension(f, id) {
                continue;
            }
            if !is_foldable_copy(&f[id]) {
                in_m0 = in_m0.filter(|_| !f.modifies(&f[id], PhysReg::M0));
                if f[id].opcode == Opcode::REG_SEQUENCE {
                    agprs::read_in_place(f, id);
                } else if f[id].may_load() && f.target.has(Feature::Gfx90aInsts) {
                    agprs::load_in_place(f, id);
                } else {
                    outputs::fold(f, id);
                }
            } else if f[id].ops[0].phys() != Some(PhysReg::M0) {
                fold_copy(f, id);
            } else if in_m0.is_some_and(|known| known.same_value(&f[id].ops[1])) {
                f.erase(id);
            } else {
                in_m0 = Some(f[id].ops[1]).filter(|value| value.phys().is_none());
            }
        }
    }
    Ok(())
}

fn fold_copy(f: &mut MachineFunction, id: InstId) {
    let (Some(result), source) = (f[id].ops[0].vreg(), crate::build::plain(f[id].ops[1])) else { return };
    if source.phys().is_some_and(|reg| !reg.is_constant()) || agprs::build_in_place(f, id) {
        return;
    }
    if source.imm().is_some() {
        f.users(result).to_vec().into_iter().for_each(|user| constants::evaluate(f, user));
    }
    let mut folder = uses::Folder { f, copy: id, folds: Vec::new() };
    for (user, index) in folder.f.uses(result) {
        folder.visit(source, user, index);
    }
    let mut touched = Vec::new();
    for fold in folder.folds {
        if fold.apply(f, id) && fold.value.imm().is_some() {
            touched.push(fold.user);
        }
    }
    touched.into_iter().for_each(|user| constants::evaluate(f, user));
    erase_unused_chain(f, id);
}

fn erase_unused_chain(f: &mut MachineFunction, first: InstId) {
    let mut cursor = Some(first);
    while let Some(id) = cursor.filter(|&id| f[id].ops[0].vreg().is_some_and(|reg| f.users(reg).is_empty())) {
        cursor = def_of(f, &f[id].ops[1]).filter(|_| is_foldable_copy(&f[id]));
        cursor = cursor.filter(|&def| is_foldable_copy(&f[def]) || f[def].opcode == Opcode::REG_SEQUENCE);
        f.erase(id);
    }
}
