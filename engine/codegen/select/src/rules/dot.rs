//! Dot products.

use super::*;

pub const RULES: &[Rule] = rules! {
    dot2_unsigned: any [I32] (Add {sole (Add {sole (MulU24 (Srl a 16) (Srl b 16))} c)} {sole (MulU24 (And a 0xffff) (And b 0xffff))}) => (V_DOT2_U32_U16 a b c);
    dot2_signed: any [I32] (Add {sole (Add {sole (MulI24 (Sra a 16) (Sra b 16))} c)} {sole (MulI24 {low_word a} {low_word b})}) => (V_DOT2_I32_I16 a b c);
    dot8_unsigned: any [I32] (Add a b) if HasDot7Insts => {nibble_product root 0};
    dot8_signed: any [I32] (Add a b) if HasDot1Insts => {nibble_product root 1};
    dot4_unsigned: any [I32] (UDot4 a b c) => (V_DOT4_U32_U8 a b c);
    dot4_signed_in_place: any [I32] (SDot4 a b c) => (V_DOT4C_I32_I8 a b c);
    dot4_signed: any [I32] (SDot4 a b c) => (V_DOT4_I32_I8 a b c);
    dot4_mixed: any [I32] (SDot4 a b c) => {both_signed (V_DOT4_I32_IU8 a b c)};
    dot2_in_place: any [F32] (FDot2 a b c) => (V_DOT2C_F32_F16 a b c);
    dot2: any [F32] (FDot2 a b c) => (V_DOT2_F32_F16 a b c);
};

fn low_word(value: Value) -> Option<Value> {
    value.unary(Op::SignExtendInReg).filter(|_| value.inner_type() == I16)
}

/// The negation bits of the two factors say that they are signed.
fn both_signed<'g>(args: &[Value<'g>], vt: Vt) -> Option<Value<'g>> {
    let mut instr = args[0].rebuild()?;
    instr.machine.mods[..2].iter_mut().for_each(|mods| *mods |= wavebolt_mir::Mods::NEG);
    Some(instr.value(vt))
}

/// The dword of which `value` is four bits, extended, and which four.
fn nibble(value: Value<'_>, signed: bool) -> Option<(Value<'_>, u32)> {
    let shifted = |value: Value<'_>, op| value.shift_by(op).map(|it| it.1);
    let (source, offset) = match value.op() {
        Op::Srl | Op::Sra if shifted(value, if signed { Op::Sra } else { Op::Srl }) == Some(28) => {
            value.arg(0).shift_by(Op::Shl).map_or((value.arg(0), 28), |(source, up)| (source, 28u32.wrapping_sub(up)))
        }
        Op::And if !signed && value.arg(1).constant() == Some(15) => {
            value.arg(0).shift_by(Op::Srl).unwrap_or((value.arg(0), 0))
        }
        Op::SignExtendInReg if signed && value.inner_type().bits() == 4 => {
            value.arg(0).shift_by(Op::Srl).unwrap_or((value.arg(0), 0))
        }
        _ => return None,
    };
    (offset % 4 == 0 && offset < 32).then_some((source, offset / 4))
}

/// A run of sums of the eight products of two dwords' nibbles.
fn nibble_product<'g>(args: &[Value<'g>], vt: Vt) -> Option<Value<'g>> {
    let signed = args[1].immediate() != Some(wavebolt_mir::OperandKind::Imm(0));
    let (mut rest, mut seen, mut dwords) = (args[0], 0u8, None);
    while seen != u8::MAX {
        rest.binary(Op::Add)?;
        let (product, other) = rest.commuted().into_iter().find_map(|[product, other]| {
            Some((product.sole()?.binary(if signed { Op::MulI24 } else { Op::MulU24 })?, other))
        })?;
        let ((a, lane), (b, same)) = (nibble(product[0], signed)?, nibble(product[1], signed)?);
        let pair = *dwords.get_or_insert([a, b]);
        if lane != same || seen & 1 << lane != 0 || pair != [a, b] && pair != [b, a] {
            return None;
        }
        (rest, seen) = (other, seen | 1 << lane);
    }
    let [a, b] = dwords?;
    let opcode = if signed { Opcode::V_DOT8_I32_I4 } else { Opcode::V_DOT8_U32_U4 };
    Some(instruction(rest.graph(), opcode, &[a, b, rest], None)).filter(|_| vt == I32)
}
