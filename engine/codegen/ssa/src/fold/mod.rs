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
    if source.phys().is_some_and(|reg| !reg.is_constant())
        || agprs::build_in_place(f, id)
        || frame_arithmetic_in_vector(f, id).is_some()
    {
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

/// Scalar arithmetic on a frame index, whose result is only copied to a VGPR, is done there instead.
fn frame_arithmetic_in_vector(f: &mut MachineFunction, copy: InstId) -> Option<()> {
    let (result, source) = (f[copy].ops[0], f[copy].ops[1].vreg()?);
    let def = f.def(source).filter(|_| f[copy].is_copy() && f.is_vgpr(&result) && f.has_one_use(source))?;
    let opcode = match f[def].opcode {
        Opcode::S_ADD_I32 if f.target.has(Feature::AddNoCarryInsts) => Opcode::V_ADD_U32,
        Opcode::S_ADD_I32 => Opcode::V_ADD_CO_U32,
        Opcode::S_OR_B32 => Opcode::V_OR_B32,
        Opcode::S_AND_B32 => Opcode::V_AND_B32,
        _ => return None,
    };
    let (a, b) = (f[def].ops[1], f[def].ops[2]);
    let (other, index) = [(b, a), (a, b)]
        .into_iter()
        .find(|pair| pair.1.frame_index().is_some())
        .filter(|_| f[def].def_is_dead(PhysReg::SCC))?;
    let is_short = other.imm().is_some_and(|value| !ValueType::I32.is_inline(value, &f.target));
    let carry = match opcode {
        Opcode::V_ADD_CO_U32 if is_short => {
            Some(Reg::from(Some(f.target.vcc()).filter(|&vcc| crate::query::is_dead_before(f, vcc, def, 16))?))
        }
        Opcode::V_ADD_CO_U32 => Some(f.new_vreg(f.target.bool_class()).into()),
        _ => None,
    };
    carry.and_then(Reg::virt).into_iter().for_each(|carry| f.set_hint(carry, f.target.vcc()));
    let operands =
        [result].into_iter().chain(carry.map(|carry| Operand::from(carry).with(OpFlags::DEAD))).chain([other, index]);
    f.erase(copy);
    f.replace(def, f.make(opcode, operands).encoded(if is_short { Encoding::E32 } else { Encoding::E64 }));
    Some(())
}
