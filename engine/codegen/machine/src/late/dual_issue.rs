//! `gcn-create-vopd`: joins two neighbouring, independent VALU operations into one dual-issue instruction, where
//! their registers lie in different banks.

use smallvec::SmallVec;
use wavebolt_mir::{Opcode::*, *};

/// The operations that can be either half.
#[rustfmt::skip]
const EITHER: [Opcode; 13] = [
    V_FMAC_F32, V_FMAAK_F32, V_FMAMK_F32, V_MUL_F32, V_ADD_F32, V_SUB_F32, V_SUBREV_F32, V_MUL_LEGACY_F32, V_MOV_B32,
    V_CNDMASK_B32, V_MAX_F32, V_MIN_F32, V_DOT2C_F32_F16,
];

pub fn is_enabled(f: &MachineFunction) -> bool {
    f.info.options.vopd && f.target.has(Feature::Vopd) && f.target.is_wave32()
}

fn can_be_first(inst: &Inst) -> bool {
    EITHER.contains(&inst.opcode)
}

pub fn is_candidate(f: &MachineFunction, inst: &Inst) -> bool {
    let second_only: &[Opcode] = match f.target.has(Feature::Gfx1250Insts) {
        true => &[V_ADD_U32, V_LSHLREV_B32, V_SUB_U32, V_LSHRREV_B32, V_ASHRREV_I32, V_MAX_I32, V_MIN_I32],
        false => &[V_ADD_U32, V_LSHLREV_B32, V_AND_B32],
    };
    inst.encoding == Encoding::E32 && (can_be_first(inst) || second_only.contains(&inst.opcode))
}

/// Whether two candidates, in program order, can issue together.
pub fn can_pair(f: &MachineFunction, a: &Inst, b: &Inst) -> bool {
    let is_dependent = b.ops[1..].iter().filter_map(Operand::phys).any(|reg| a.writes(reg));
    if is_dependent || !(can_be_first(a) || can_be_first(b)) {
        return false;
    }
    let (mut scalars, mut literals) = (SmallVec::<[OperandKind; 4]>::new(), 0);
    for (inst, (index, op)) in
        [a, b].into_iter().flat_map(|inst| inst.explicit().iter().enumerate().map(move |entry| (inst, entry)))
    {
        let is_literal = inst.needs_literal(index, op, &f.target);
        if (is_literal || f.is_sgpr(op)) && !scalars.contains(&op.kind) {
            scalars.push(op.kind);
            literals += usize::from(is_literal);
        }
    }
    let are_moves = f.target.generation() >= Generation::Gfx12 && a.opcode == V_MOV_B32 && b.opcode == V_MOV_B32;
    let shares_bank = |(index, banks): (usize, u32)| {
        let vgpr = |inst: &Inst| inst.explicit().get(index)?.phys().filter(|reg| reg.is_vgpr());
        let may_be_same = index != 0 && f.target.has(Feature::Gfx1250Insts);
        vgpr(a).zip(vgpr(b)).is_some_and(|(x, y)| x.index() % banks == y.index() % banks && !(may_be_same && x == y))
    };
    literals <= 1
        && scalars.len() <= 2
        && ![2, 4, 4, 2].into_iter().enumerate().take(if are_moves { 1 } else { 4 }).any(shares_bank)
}

pub fn run(f: &mut MachineFunction) -> Result<()> {
    for first in f.find_all(|inst| is_enabled(f) && is_candidate(f, inst)) {
        let Some(second) = f
            .next(first)
            .filter(|&next| !f.is_erased(first) && is_candidate(f, &f[next]) && can_pair(f, &f[first], &f[next]))
        else {
            continue;
        };
        let (x, y) = if can_be_first(&f[first]) { (&f[first], &f[second]) } else { (&f[second], &f[first]) };
        let explicit = [x.ops[0], y.ops[0]]
            .into_iter()
            .chain([x, y].into_iter().flat_map(|half| half.explicit()[1..].iter().copied()));
        let mut dual = f
            .make(V_DUAL, explicit.map(|op| op.without(OpFlags::TIED)))
            .with_fields(Fields { dual: Some((x.opcode, y.opcode)), ..Fields::default() });
        dual.ops.extend(x.ops.iter().chain(&y.ops).filter(|op| op.is_implicit()).copied());
        f.replace(first, dual);
        f.erase(second);
    }
    Ok(())
}
