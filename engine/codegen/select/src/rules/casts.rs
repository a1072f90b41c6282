//! Integer extension and truncation.

use super::integer::constant_field;
use super::*;

pub const RULES: &[Rule] = rules! {
    zext_mask_true16: any [I16] (ZeroExtend [I1 a]) if UseRealTrue16Insts => (V_CNDMASK_B16 0 1 a);
    zext_mask: any [I16 I32] (ZeroExtend [I1 a]) => (V_CNDMASK_B32 0 1 a);
    zext_mask_64: any [I64] (ZeroExtend [I1 a]) => {vector_pair (V_CNDMASK_B32 0 1 a) (S_MOV_B32 0)};
    zext_cleared_half: any [I32] (ZeroExtend {clearing_float a}) => {copy a};
    zext_cleared_16: any [I32] (ZeroExtend {clears_high_half a}) => a;
    zext_16_scalar: uniform [I32] (ZeroExtend a) => (S_AND_B32 (S_MOV_B32 0xffff) a);
    zext_true16: any [I32] (ZeroExtend a) if UseRealTrue16Insts => {halves a (V_MOV_B16 0)};
    zext_16: any [I32] (ZeroExtend a) => (V_AND_B32 (S_MOV_B32 0xffff) a);
    zext_cleared_16_to_64: any [I64] (ZeroExtend {clears_high_half a}) => {vector_pair a {short (V_MOV_B32 0)}};
    zext_16_to_64_scalar: uniform [I64] (ZeroExtend [I16 a]) => {pair (S_AND_B32 (S_MOV_B32 0xffff) a) (S_MOV_B32 0)};
    zext_true16_to_64: any [I64] (ZeroExtend [I16 a]) if UseRealTrue16Insts => {vector_pair {halves a (V_MOV_B16 0)} (S_MOV_B32 0)};
    zext_16_to_64: any [I64] (ZeroExtend [I16 a]) => {vector_pair (V_AND_B32 (S_MOV_B32 0xffff) a) (S_MOV_B32 0)};
    zext_32_scalar: uniform [I64] (ZeroExtend a) => {pair a (S_MOV_B32 0)};
    zext_32: any [I64] (ZeroExtend a) => {vector_pair a {short (V_MOV_B32 0)}};

    anyext_mask_true16: any [I16] (AnyExtend [I1 a]) if UseRealTrue16Insts => (V_CNDMASK_B16 0 1 a);
    anyext_mask: any [I16 I32] (AnyExtend [I1 a]) => (V_CNDMASK_B32 0 1 a);
    anyext_mask_64: any [I64] (AnyExtend [I1 a]) => {vector_pair (V_CNDMASK_B32 0 1 a) (S_MOV_B32 0)};
    anyext_true16: divergent [I32] (AnyExtend a) if UseRealTrue16Insts => {halves a {undef a}};
    anyext_16: any [I32] (AnyExtend a) => {copy a};
    anyext_true16_to_64: divergent [I64] (AnyExtend [I16 a]) if UseRealTrue16Insts => {vector_pair {halves a {undef a}} {undef root}};
    anyext_16_to_64: any [I64] (AnyExtend [I16 a]) => {vector_pair {copy a} {short (V_MOV_B32 0)}};
    anyext_32: any [I64] (AnyExtend a) => {pair a {undef a}};

    sext_mask_true16: any [I16] (SignExtend [I1 a]) if UseRealTrue16Insts => (V_CNDMASK_B16 0 (-1) a);
    sext_mask: any [I16 I32] (SignExtend [I1 a]) => (V_CNDMASK_B32 0 (-1) a);
    sext_mask_64: any [I64] (SignExtend [I1 a]) => {vector_pair (V_CNDMASK_B32 0 (-1) a) (V_CNDMASK_B32 0 (-1) a)};
    sext_16_scalar: uniform [I32] (SignExtend a) => (S_SEXT_I32_I16 a);
    sext_16: any [I32] (SignExtend a) => (V_BFE_I32 {dword a} 0 16);
    sext_16_to_64_scalar: uniform [I64] (SignExtend [I16 a]) => {with_sign (S_SEXT_I32_I16 a)};
    sext_16_to_64: any [I64] (SignExtend [I16 a]) => {with_sign (V_BFE_I32 {dword a} 0 16)};
    sext_32: any [I64] (SignExtend a) => {with_sign a};

    sext_field: any [I32] (SignExtendInReg a) => {constant_field root};
    sext_byte_scalar: uniform [I16 I32] (SignExtendInReg a) when is_from_byte => (S_SEXT_I32_I8 a);
    sext_word_scalar: uniform [I32] (SignExtendInReg a) when is_from_word => (S_SEXT_I32_I16 a);
    sext_bits_scalar: uniform [I16 I32] (SignExtendInReg a) => (S_BFE_I32 a {packed_width root});
    sext_bits_true16: any [I16] (SignExtendInReg a) if UseRealTrue16Insts => {low16 (V_BFE_I32 {dword a} 0 {width root})};
    sext_bits: any [I16 I32] (SignExtendInReg a) => (V_BFE_I32 a 0 {width root});
    sext_high_bits_64: divergent [I64] (SignExtendInReg a) when is_from_high_half => {vector_pair {low a} (V_BFE_I32 {high a} 0 {high_width root})};
    sext_bits_64_scalar: uniform [I64] (SignExtendInReg a) => (S_BFE_I64 a {packed_width root});
    sext_dword_64: any [I64] (SignExtendInReg a) when is_from_dword => {with_sign {low a}};
    sext_bits_64: any [I64] (SignExtendInReg a) => {with_sign (V_BFE_I32 {low a} 0 {width root})};

    trunc_shifted_to_mask: divergent [I1] (Truncate (Srl [I32 a] {bit b})) => (V_CMP_NE_U32 (V_AND_B32 b a) 0);
    trunc_shifted_to_mask_scalar: uniform [I1] (Truncate (Srl [I32 a] {bit b})) => (S_CMP_LG_U32 (S_AND_B32 b a) 0);
    trunc_64_to_mask_scalar: uniform [I1] (Truncate [I64 a]) => (S_CMP_EQ_U32 (S_AND_B32 1 {low a}) 1);
    trunc_to_mask_scalar: uniform [I1] (Truncate a) => (S_CMP_EQ_U32 (S_AND_B32 1 a) 1);
    trunc_64_to_mask: any [I1] (Truncate [I64 a]) => (V_CMP_EQ_U32 (V_AND_B32 1 {low a}) 1);
    trunc_true16_to_mask: any [I1] (Truncate [I16 a]) if UseRealTrue16Insts => (V_CMP_EQ_U16 (V_AND_B16 1 a) 1);
    trunc_to_mask: any [I1] (Truncate a) => (V_CMP_EQ_U32 (V_AND_B32 1 a) 1);
    trunc_shifted_pair: divergent [I32] (Truncate (Srl [I64 a] {small_amount b})) => (V_ALIGNBIT_B32 {high a} {low a} b);
    trunc_masked_shift: divergent [I32] (Truncate (Srl [I64 a] (And b 31))) => (V_ALIGNBIT_B32 {high a} {low a} b);

    trunc_true16: divergent [I16] (Truncate a) if UseRealTrue16Insts => {low16 a};
    trunc_64: any [I16 I32] (Truncate [I64 a]) => {low a};
    trunc_32: any [I16] (Truncate a) => {copy a};

    freeze: any [] (Freeze a) => {copy a};
    frame_address: any [] (FrameIndex) => {frame_address root};
};

/// On gfx8 and gfx9, 16-bit arithmetic writes zeros to the high half.
fn clears_high_half(value: Value) -> Option<Value> {
    use Op::*;
    let is_arithmetic = matches!(value.op(), Add | Sub | Mul | SMin | SMax | UMin | UMax | Shl | Srl | Sra);
    let fuses =
        value.is(Add) && value.operands().any(|operand| operand.is(Mul)) && value.target_has(Feature::Gfx9Insts);
    (value.vt() == I16 && is_arithmetic && !fuses && value.is_divergent() && !value.target_has(Feature::Gfx10Insts))
        .then_some(value)
}

/// So do most operations on halves.
fn clearing_float(value: Value) -> Option<Value> {
    use Op::*;
    let float = value.unary(Bitcast).filter(|it| it.vt() == F16)?;
    let always = matches!(
        float.op(),
        FAdd | FSub
            | FMul
            | FCanonicalize
            | UintToFp
            | SintToFp
            | FAbs
            | FSqrt
            | FLog2
            | FExp2
            | FCeil
            | FTrunc
            | FRoundEven
            | FFloor
    ) || matches!(
        float.op(),
        FMinNum | FMaxNum | FLdexp | Fract | Clamp | HwCos | HwSin | FMin3 | FMax3 | FMed3 | FmadFtz | Rcp | Rsq
    );
    let on_gfx8 = matches!(float.op(), FpRound | Fma | Fmad | DivFixup) && !value.target_has(Feature::Gfx9Insts);
    (always && !value.target_has(Feature::Gfx10Insts) || on_gfx8).then_some(float)
}

/// A 16-bit value in a whole register.
fn dword<'g>(args: &[Value<'g>], _: Vt) -> Option<Value<'g>> {
    if args[0].target().uses_real_true16() { halves(&[args[0], undef(args, I16)?], I32) } else { Some(args[0]) }
}

/// A dword, and above it a dword of its sign.
fn with_sign<'g>(args: &[Value<'g>], vt: Vt) -> Option<Value<'g>> {
    let (graph, low) = (args[0].graph(), args[0]);
    let copied = |sign: Instr<'g>, class| {
        graph.instr(Opcode::COPY).arg(sign.value(I32)).result(Destination::Class(class)).value(I32)
    };
    if low.is_divergent() {
        vector_pair(&[low, copied(graph.instr(Opcode::V_ASHRREV_I32).imm(31).arg(low), RegClass::VGPR_32)], vt)
    } else {
        pair(&[low, copied(graph.instr(Opcode::S_ASHR_I32).arg(low).imm(31), RegClass::SREG_32_XM0)], vt)
    }
}

fn is_from_byte(node: Value, _: &[Value]) -> bool {
    node.inner_type() == I8
}

fn is_from_word(node: Value, _: &[Value]) -> bool {
    node.inner_type() == I16
}

fn is_from_dword(node: Value, _: &[Value]) -> bool {
    node.inner_type() == I32
}

fn width<'g>(args: &[Value<'g>], _: Vt) -> Option<Value<'g>> {
    Some(args[0].graph().immediate(args[0].inner_type().bits()))
}

fn is_from_high_half(node: Value, _: &[Value]) -> bool {
    node.inner_type().bits() > 32
}

fn high_width<'g>(args: &[Value<'g>], _: Vt) -> Option<Value<'g>> {
    Some(args[0].graph().immediate(args[0].inner_type().bits() - 32))
}

fn packed_width<'g>(args: &[Value<'g>], _: Vt) -> Option<Value<'g>> {
    Some(args[0].graph().immediate(args[0].inner_type().bits() << 16))
}

fn small_amount(value: Value) -> Option<Value> {
    value.constant().filter(|&amount| amount < 32).and_then(|_| imm(value))
}

/// The mask of the bit that a constant numbers.
fn bit(value: Value) -> Option<Value> {
    value.constant().filter(|&index| index < 32).map(|index| value.graph().immediate(1i32 << index))
}

fn frame_address<'g>(args: &[Value<'g>], vt: Vt) -> Option<Value<'g>> {
    let index: wavebolt_mir::FrameIndex = wavebolt_mir::EntityRef::new(args[0].index() as usize);
    Some(args[0].graph().instr(Opcode::S_MOV_B32).imm(index).value(vt))
}
