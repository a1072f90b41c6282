//! The forms of accumulating instructions whose result need not be their accumulator.

use wavebolt_mir::{Opcode::*, *};

/// An accumulating opcode, its three-address form, and the forms that add and multiply by a literal.
#[rustfmt::skip]
const FORMS: [(Opcode, Opcode, Option<[Opcode; 2]>); 7] = [
    (V_MAC_F32, V_MAD_F32, Some([V_MADAK_F32, V_MADMK_F32])),
    (V_MAC_F16, V_MAD_F16, Some([V_MADAK_F16, V_MADMK_F16])),
    (V_FMAC_F32, V_FMA_F32, Some([V_FMAAK_F32, V_FMAMK_F32])),
    (V_FMAC_F16, V_FMA_F16_gfx9, Some([V_FMAAK_F16, V_FMAMK_F16])),
    (V_MAC_LEGACY_F32, V_MAD_LEGACY_F32, None),
    (V_FMAC_LEGACY_F32, V_FMA_LEGACY_F32, None),
    (V_FMAC_F64, V_FMA_F64, Some([V_FMAAK_F64, V_FMAMK_F64])),
];

/// Unties instruction `id` if it has a form that allows that.
pub(super) fn convert(f: &mut MachineFunction, id: InstId) -> bool {
    if f[id].is(Flags::MFMA | Flags::WMMA) && f[id].index_of(Role::Old).is_none() {
        f.edit(id, Inst::untie_accumulator);
        return true;
    }
    let inst = f[id].clone();
    let form =
        FORMS.iter().find(|form| form.0 == inst.opcode && matches!(inst.encoding, Encoding::E32 | Encoding::E64));
    let Some(&(_, general, with_literal)) = form else { return false };
    let has_literal = inst.needs_literal(1, &inst.ops[1], &f.target);
    if let Some((converted, folded)) = with_literal.and_then(|forms| fold_literal(f, &inst, forms, has_literal)) {
        f.replace(id, converted.with_flags(inst.flags));
        if let Some((reg, def)) =
            folded.vreg().and_then(|reg| Some((reg, f.def(reg)?))).filter(|&(reg, _)| f.users(reg).is_empty())
        {
            f.replace(def, f.make(IMPLICIT_DEF, ops![Operand::from(reg).with(OpFlags::DEAD)]));
        }
        return true;
    }
    let untied = f.make(general, inst.explicit().iter().copied()).with_fields(inst.fields).with_flags(inst.flags);
    let is_possible = general.exists_on(&f.target) && (!has_literal || f.is_constant_legal(&untied, 1, &untied.ops[1]));
    if is_possible {
        f.replace(id, untied);
    }
    is_possible
}

/// The form with a literal for one source that is a constant, and that source.
fn fold_literal(
    f: &MachineFunction,
    inst: &Inst,
    [add, multiply]: [Opcode; 2],
    has_literal: bool,
) -> Option<(Inst, Operand)> {
    let &[result, a, b, c] = inst.explicit() else { return None };
    let bus_is_full = f.constant_bus_limit(inst.opcode) == 1 && f.is_sgpr(&a);
    if inst.encoding != Encoding::E32 || bus_is_full || !add.exists_on(&f.target) {
        return None;
    }
    let constant = |op: Operand| {
        let def = &f[f.def(op.vreg()?)?];
        def.ops
            .get(1)?
            .imm()
            .filter(|_| def.is(Flags::MOVE_IMM) || def.opcode == V_MOV_B16)
            .map(|value| value >> (op.sub.offset() * 16))
    };
    Some(match (constant(a), constant(b), constant(c)) {
        _ if has_literal => (f.make(multiply, ops![result, b, a.imm()?, c]), a),
        (_, _, Some(value)) => (f.make(add, ops![result, a, b, value]), c),
        (_, Some(value), _) => (f.make(multiply, ops![result, a, value, c]), b),
        (value, ..) => (f.make(multiply, ops![result, b, value?, c]), a),
    })
}
