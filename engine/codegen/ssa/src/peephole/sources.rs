//! Makes copies and tuple builders read the nearest earlier register that holds the same value in the same bank.

use wavebolt_mir::*;

use crate::query::{def_of, is_foldable_copy};

use crate::query::input_indices;

/// Part of a virtual register.
type Place = (VReg, SubReg);

pub fn rewrite(f: &mut MachineFunction, id: InstId) -> bool {
    let inputs = match f[id].opcode {
        Opcode::COPY => (1..2).step_by(1),
        Opcode::REG_SEQUENCE => input_indices(&f[id]),
        Opcode::INSERT_SUBREG => (2..3).step_by(1),
        _ => return false,
    };
    let Some(result) = f[id].ops[0].vreg() else { return false };
    let mut changed = false;
    for index in inputs {
        let (op, part) = (f[id].ops[index], f[id].ops.get(index + 1).and_then(Operand::sub_index).unwrap_or_default());
        let earlier = std::iter::successors(op.vreg().map(|reg| (reg, op.sub)), |&place| previous(f, place));
        if let Some(source) = earlier.skip(1).find(|&source| share_bank(f, (result, part), source)) {
            f.set_operand(id, index, source);
            f.clear_kill_flags(source.0);
            changed = true;
        }
    }
    changed
}

fn share_bank(f: &MachineFunction, a: Place, b: Place) -> bool {
    let (first, second) = (f.class(a.0), f.class(b.0));
    match (a.1.is_none(), b.1.is_none()) {
        (true, _) => second.with_sub_in(b.1, first, &f.target).is_some(),
        (_, true) => first.with_sub_in(a.1, second, &f.target).is_some(),
        _ => {
            let alignment = 2 * first.alignment(&f.target).min(second.alignment(&f.target));
            first.bank.common(second.bank).is_some() && a.1.offset().abs_diff(b.1.offset()).is_multiple_of(alignment)
        }
    }
}

/// Where the instruction that defines a place took its value from.
fn previous(f: &MachineFunction, (reg, sub): Place) -> Option<Place> {
    let def = &f[f.def(reg)?];
    let inside = |op: &Operand, part: SubReg| {
        let place = (op.vreg().filter(|_| !op.is_undef())?, op.sub.compose(part));
        let class = f.class(place.0);
        class.with_sub_in(place.1, class.sub_class(place.1), &f.target).map(|_| place)
    };
    match def.opcode {
        Opcode::COPY => inside(&def.ops[1], sub),
        Opcode::PHI if def.ops.len() == 3 && sub.is_none() && !keeps_lanes_apart(f, def) => inside(&def.ops[1], sub),
        Opcode::REG_SEQUENCE if sub.is_some() => input_indices(def).find_map(|index| {
            let part = def.ops[index + 1].sub_index().filter(|part| part.lanes() & sub.lanes() == sub.lanes())?;
            inside(
                &def.ops[index],
                if part == sub { SubReg::NONE } else { SubReg::halves_at(sub.offset() - part.offset(), sub.halves()) },
            )
        }),
        Opcode::INSERT_SUBREG => match def.ops[3].sub_index()? {
            part if part == sub => inside(&def.ops[2], SubReg::NONE),
            part if part.lanes() & sub.lanes() == 0 && f.operand_class(&def.ops[1]) == Some(f.class(reg)) => {
                inside(&def.ops[1], sub)
            }
            _ => None,
        },
        _ => None,
    }
}

/// Whether a phi takes a copy of a scalar out of a divergent loop. Each lane then keeps the value of its own last
/// turn, and only the phi stops later passes from reading the scalar itself, which holds that of the wave's last turn.
fn keeps_lanes_apart(f: &MachineFunction, phi: &Inst) -> bool {
    let may_be_scalar =
        |def: InstId| is_foldable_copy(&f[def]) && f[def].ops[1].is_reg() || f[def].opcode == Opcode::REG_SEQUENCE;
    let follows_loop = phi.ops[2].block().is_some_and(|from| f.insts(from).any(|id| f[id].opcode == Opcode::SI_LOOP));
    follows_loop && def_of(f, &phi.ops[1]).is_some_and(may_be_scalar)
}
