//! Negation, absolute value and sign copying that no user has absorbed, as logic on the sign bit.

use super::*;

pub const RULES: &[Rule] = rules! {
    negative_abs: any [] (FNeg (FAbs a)) => {set_sign a};
    negate: any [] (FNeg a) => {flip_sign a};
    abs_float: any [] (FAbs a) => {clear_sign a};
    copy_sign: any [] (FCopySign a b) => {copy_sign a b};
};

/// Applies `mask` to the dword or dwords that hold the signs of `value`.
fn on_sign_bits<'g>(
    value: Value<'g>,
    vt: Vt,
    [scalar, vector, true16]: [Opcode; 3],
    inverted: bool,
) -> Option<Value<'g>> {
    let graph = value.graph();
    let signs: i64 = match vt.bits() {
        16 => 0x8000,
        32 if vt.is_vector() => 0x8000_8000,
        _ => 0x8000_0000,
    };
    let mask = if inverted { signs ^ low_bits(vt.bits().min(32)) as i64 } else { signs };
    let apply = |dword: Value<'g>, vt| match value.is_divergent() {
        false => graph.instr(scalar).args([dword, graph.scalar_constant(mask)]).value(vt),
        true if dword.bits() == 16 && value.target().uses_real_true16() => {
            graph.instr(true16).imm(mask as i16 as i64).arg(dword).value(vt)
        }
        true => graph.instr(vector).args([graph.scalar_constant(mask), dword]).value(vt),
    };
    if vt.bits() <= 32 {
        return Some(apply(value, vt));
    }
    let (lower, upper) = (low(&[value], I32)?, apply(high(&[value], I32)?, I32));
    let halves = [if vt.is_vector() { apply(lower, I32) } else { lower }, upper];
    if value.is_divergent() { vector_pair(&halves, vt) } else { pair(&halves, vt) }
}

fn set_sign<'g>(args: &[Value<'g>], vt: Vt) -> Option<Value<'g>> {
    on_sign_bits(args[0], vt, [Opcode::S_OR_B32, Opcode::V_OR_B32, Opcode::V_OR_B16], false)
}

fn flip_sign<'g>(args: &[Value<'g>], vt: Vt) -> Option<Value<'g>> {
    on_sign_bits(args[0], vt, [Opcode::S_XOR_B32, Opcode::V_XOR_B32, Opcode::V_XOR_B16], false)
}

fn clear_sign<'g>(args: &[Value<'g>], vt: Vt) -> Option<Value<'g>> {
    on_sign_bits(args[0], vt, [Opcode::S_AND_B32, Opcode::V_AND_B32, Opcode::V_AND_B16], true)
}

/// A bit-field insert, after lining up the two sign bits.
fn copy_sign<'g>(args: &[Value<'g>], vt: Vt) -> Option<Value<'g>> {
    let graph = args[0].graph();
    let is_half = |value: Value| value.bits() == 16 && value.target().uses_real_true16();
    let top_dword = |value: Value<'g>| match value.bits() {
        64 => high(&[value], I32),
        _ if is_half(value) => halves(&[value, graph.undef(I16)], I32),
        _ => Some(value),
    };
    let (magnitude, mut sign) = (top_dword(args[0])?, top_dword(args[1])?);
    if (args[0].vt().element_bits() == 16) != (args[1].vt().element_bits() == 16) {
        let shift = if vt.element_bits() == 16 { Opcode::V_LSHRREV_B32 } else { Opcode::V_LSHLREV_B32 };
        sign = graph.instr(shift).imm(16).arg(sign).value(I32);
    }
    let mask = match vt.element_bits() {
        16 if vt.is_vector() => 0x7fff_7fff,
        16 => 0x7fff,
        _ => 0x7fff_ffff,
    };
    let merged = graph
        .instr(Opcode::V_BFI_B32)
        .args([graph.scalar_constant(mask), magnitude, sign])
        .value(if vt.bits() == 32 { vt } else { I32 });
    match vt.bits() {
        64 => pair(&[low(args, I32)?, merged], vt),
        _ if is_half(args[0]) => low16(&[merged], vt),
        _ => Some(merged),
    }
}
