//! Comparisons and selections.

use super::*;

pub const RULES: &[Rule] = rules! {
    compare_scalar: uniform [I32 I64 F32 F16] (SetCc a b) => {compare_in_scc root};
    compare: any [] (SetCc a b) => {compare_lanes root};
    compare_wave: any [] (WaveSetCc a b) => {compare_lanes root};
    fixed_class_f32: any [F32] (FpClass a {fixed b}) => (V_CMP_CLASS_F32 a {short (V_MOV_B32 b)});
    fixed_class_f64: any [F64] (FpClass a {fixed b}) => (V_CMP_CLASS_F64 a {short (V_MOV_B32 b)});
    fixed_class_true16: any [F16] (FpClass a {fixed b}) if UseRealTrue16Insts => (V_CMP_CLASS_F16 a {low16 {short (V_MOV_B32 b)}});
    fixed_class_f16: any [F16] (FpClass a {fixed b}) => (V_CMP_CLASS_F16 a {short (V_MOV_B32 b)});
    class_f32: any [F32] (FpClass a b) => (V_CMP_CLASS_F32 a b);
    class_f64: any [F64] (FpClass a b) => (V_CMP_CLASS_F64 a b);
    class_true16: any [F16] (FpClass a b) if UseRealTrue16Insts => (V_CMP_CLASS_F16 a {low16 b});
    class_f16: any [F16] (FpClass a b) => (V_CMP_CLASS_F16 a b);

    select_scalar: uniform [I32] (Select a b c) => (S_CSELECT_B32 b c a);
    select_true16: any [I16 F16] (Select a b c) if UseRealTrue16Insts => (V_CNDMASK_B16 c b a);
    select: any [I32 F32 I16 F16] (Select a b c) => (V_CNDMASK_B32 c b a);
};

/// The condition and the type, as they are spelled in the name of a comparison.
fn spelling(node: Value, is_scalar: bool) -> [&'static str; 3] {
    use Cond as C;
    const FLOAT: [(Cond, &str); 14] = [
        (C::OEQ, "EQ"),
        (C::OGT, "GT"),
        (C::OGE, "GE"),
        (C::OLT, "LT"),
        (C::OLE, "LE"),
        (C::ONE, "LG"),
        (C::ORD, "O"),
        (C::UNO, "U"),
        (C::UEQ, "NLG"),
        (C::UGT, "NLE"),
        (C::UGE, "NLT"),
        (C::ULT, "NGE"),
        (C::ULE, "NGT"),
        (C::UNE, "NEQ"),
    ];
    let (vt, cond) = (node.arg(0).vt(), node.cond());
    let named = |cond| FLOAT.iter().find(|row| row.0 == cond).map_or("", |row| row.1);
    let width = ["16", "32", "64"][(vt.bits() / 32) as usize];
    match cond {
        _ if vt.is_float() => [named(cond.with_nan()), "_F", width],
        C::NE => [if is_scalar { "LG" } else { "NE" }, "_U", width],
        _ => [named(cond.without_nan().with_nan()), if cond.is_signed() { "_I" } else { "_U" }, width],
    }
}

/// The scalar instruction for a comparison, if the target has one.
pub fn scalar_comparison(node: Value) -> Option<Opcode> {
    let [cond, kind, width] = spelling(node, true);
    opcode_named(&["S_CMP_", cond, kind, width]).filter(|opcode| opcode.exists_on(node.target()))
}

fn compare_in_scc<'g>(args: &[Value<'g>], _: Vt) -> Option<Value<'g>> {
    Some(instruction(args[0].graph(), scalar_comparison(args[0])?, &args[0].args::<2>(), None))
}

fn compare_lanes<'g>(args: &[Value<'g>], _: Vt) -> Option<Value<'g>> {
    let [cond, kind, width] = spelling(args[0], false);
    let compare = instruction(
        args[0].graph(),
        opcode_named(&["V_CMP_", cond, kind, width])?,
        &args[0].args::<2>(),
        Some(args[0]),
    );
    Some(if args[0].is(Op::WaveSetCc) {
        compare.rebuild()?.divergent(false).marked(wavebolt_mir::InstFlags::CONVERGENT).value(args[0].vt())
    } else {
        compare
    })
}

/// The mask of `llvm.is.fpclass`, which is part of the operation and not a value.
fn fixed(mask: Value) -> Option<Value> {
    mask.immediate().map(|_| mask)
}
