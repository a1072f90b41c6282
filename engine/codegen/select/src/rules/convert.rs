//! Conversions to, from and between floats.

use super::*;

pub const RULES: &[Rule] = rules! {
    mask_to_f32_signed: any [F32] (SintToFp [I1 a]) => (V_CNDMASK_B32 0 0xbf800000 a);
    mask_to_f32: any [F32] (UintToFp [I1 a]) => (V_CNDMASK_B32 0 0x3f800000 a);
    mask_to_f16_signed: any [F16] (SintToFp [I1 a]) => (V_CVT_F16_F32 (V_CNDMASK_B32 0 0xbf800000 a));
    mask_to_f16: any [F16] (UintToFp [I1 a]) => (V_CVT_F16_F32 (V_CNDMASK_B32 0 0x3f800000 a));
    mask_to_f64_signed: any [F64] (SintToFp [I1 a]) => (V_CVT_F64_I32 (V_CNDMASK_B32 0 (-1) a));
    mask_to_f64: any [F64] (UintToFp [I1 a]) => (V_CVT_F64_U32 (V_CNDMASK_B32 0 1 a));
    i16_to_f16: any [F16] (SintToFp [I16 a]) => (V_CVT_F16_I16 a);
    u16_to_f16: any [F16] (UintToFp [I16 a]) => (V_CVT_F16_U16 a);
    i32_to_f32_scalar: uniform [F32] (SintToFp a) => (S_CVT_F32_I32 a);
    u32_to_f32_scalar: uniform [F32] (UintToFp a) => (S_CVT_F32_U32 a);
    i32_to_f16_scalar: uniform [F16] (SintToFp a) => (S_CVT_F16_F32 (S_CVT_F32_I32 a));
    u32_to_f16_scalar: uniform [F16] (UintToFp a) => (S_CVT_F16_F32 (S_CVT_F32_U32 a));
    i32_to_f32: any [F32] (SintToFp a) => (V_CVT_F32_I32 a);
    u32_to_f32: any [F32] (UintToFp a) => (V_CVT_F32_U32 a);
    i32_to_f16: any [F16] (SintToFp a) => (V_CVT_F16_F32 {short (V_CVT_F32_I32 a)});
    u32_to_f16: any [F16] (UintToFp a) => (V_CVT_F16_F32 {short (V_CVT_F32_U32 a)});
    i32_to_f64: any [F64] (SintToFp a) => (V_CVT_F64_I32 a);
    u32_to_f64: any [F64] (UintToFp a) => (V_CVT_F64_U32 a);
    byte_to_f32: any [F32] (CvtF32UByte a) => {convert_byte root};

    f16_to_mask_signed: any [I1] (FpToSint [F16 a]) => (V_CMP_EQ_F16 0xbc00 a);
    f16_to_mask: any [I1] (FpToUint [F16 a]) => (V_CMP_EQ_F16 0x3c00 a);
    f32_to_mask_signed: any [I1] (FpToSint [F32 a]) => (V_CMP_EQ_F32 0xbf800000 a);
    f32_to_mask: any [I1] (FpToUint [F32 a]) => (V_CMP_EQ_F32 0x3f800000 a);
    f64_to_mask_signed: any [I1] (FpToSint [F64 a]) => (V_CMP_EQ_F64 (-0x4010000000000000) a);
    f64_to_mask: any [I1] (FpToUint [F64 a]) => (V_CMP_EQ_F64 0x3ff0000000000000 a);
    nearest_to_i32: any [I32] (FpToSint (FFloor (FAdd [F32 a] 0x3f000000))) when is_never_nan => (V_CVT_RPI_I32_F32 a);
    floor_to_i32: any [I32] (FpToSint (FFloor [F32 a])) when is_never_nan => (V_CVT_FLR_I32_F32 a);
    f32_to_i32_scalar: uniform [I32] (FpToSint [F32 a]) => (S_CVT_I32_F32 a);
    f32_to_u32_scalar: uniform [I32] (FpToUint [F32 a]) => (S_CVT_U32_F32 a);
    f16_to_i32_scalar: uniform [I32] (FpToSint [F16 a]) => (S_CVT_I32_F32 (S_CVT_F32_F16 a));
    f16_to_u32_scalar: uniform [I32] (FpToUint [F16 a]) => (S_CVT_U32_F32 (S_CVT_F32_F16 a));
    f32_to_i32: any [I32] (FpToSint [F32 a]) => (V_CVT_I32_F32 a);
    f32_to_u32: any [I32] (FpToUint [F32 a]) => (V_CVT_U32_F32 a);
    f64_to_i32: any [I32] (FpToSint [F64 a]) => (V_CVT_I32_F64 a);
    f64_to_u32: any [I32] (FpToUint [F64 a]) => (V_CVT_U32_F64 a);
    f16_to_i32: any [I32] (FpToSint [F16 a]) => {short (V_CVT_I32_F32 (V_CVT_F32_F16 a))};
    f16_to_u32: any [I32] (FpToUint [F16 a]) => {short (V_CVT_U32_F32 (V_CVT_F32_F16 a))};
    f16_to_i16: any [I16] (FpToSint [F16 a]) => (V_CVT_I16_F16 a);
    f16_to_u16: any [I16] (FpToUint [F16 a]) => (V_CVT_U16_F16 a);

    extend_high_f16_scalar: uniform [F32] (FpExtend [F16 {high_half a}]) => (S_CVT_HI_F32_F16 a);
    extend_f16_scalar: uniform [F32] (FpExtend [F16 a]) => (S_CVT_F32_F16 a);
    extend_f16: any [F32] (FpExtend [F16 a]) => (V_CVT_F32_F16 a);
    extend_f32: any [F64] (FpExtend [F32 a]) => (V_CVT_F64_F32 a);
    fma_mix_true16: any [F16] (FpRound (Fma [F32 a] b c)) => (V_FMA_MIX_F16 a b c);
    fma_mix_low: any [F16] (FpRound (Fma [F32 a] b c)) => (V_FMA_MIXLO_F16 a b c {undef a});
    mad_mix_low: any [F16] (FpRound (Fmad [F32 a] b c)) => (V_MAD_MIXLO_F16 a b c {undef a});
    mul_mix_true16: any [F16] (FpRound (FMul [F32 a] b)) when is_vector_work => (V_FMA_MIX_F16 a b {zero_addend root});
    mul_mix_low: any [F16] (FpRound (FMul [F32 a] b)) when is_vector_work => (V_FMA_MIXLO_F16 a b {zero_addend root} {undef a});
    round_to_f16_scalar: uniform [F16] (FpRound a) => (S_CVT_F16_F32 a);
    round_to_f16: any [F16] (FpRound a) => (V_CVT_F16_F32 a);
    round_to_f32: any [F32] (FpRound a) => (V_CVT_F32_F64 a);
    round_to_bf16: any [BF16] (FpRound a) => (V_CVT_PK_BF16_F32 a {undef a});
    round_pair_to_f16: any [V2F16] (FpRound a) => (V_CVT_PK_F16_F32 {low a} {high a});
    round_pair_to_bf16: any [V2BF16] (FpRound a) => (V_CVT_PK_BF16_F32 {low a} {high a});
    pack_toward_zero_scalar: uniform [] (CvtPkRtz a b) => (S_CVT_PK_RTZ_F16_F32 a b);
    pack_toward_zero: any [] (CvtPkRtz a b) => (V_CVT_PKRTZ_F16_F32 a b);

    bits_to_f32_negative_abs: any [F32] (Fp16ToFp {sole (Or a 0x8000)}) => {from_half_bits a 3};
    bits_to_f32_abs: any [F32] (Fp16ToFp {sole (And a 0x7fff)}) => {from_half_bits a 2};
    bits_to_f32_negated: any [F32] (Fp16ToFp {sole (Xor a 0x8000)}) => {from_half_bits a 1};
    bits_to_f32: any [F32] (Fp16ToFp a) => (V_CVT_F32_F16 a);
    f32_to_bits: any [I32] (FpToFp16 a) => (V_CVT_F16_F32 a);
};

fn high_half(value: Value) -> Option<Value> {
    crate::matcher::high_half_of(value)
}

fn is_never_nan(node: Value, _: &[Value]) -> bool {
    node.arg(0).is_never_nan()
}

fn is_vector_work(node: Value, _: &[Value]) -> bool {
    node.is_divergent() || !node.target_has(Feature::SaluFloat)
}

fn convert_byte<'g>(args: &[Value<'g>], vt: Vt) -> Option<Value<'g>> {
    use Opcode::*;
    let opcode = [V_CVT_F32_UBYTE0, V_CVT_F32_UBYTE1, V_CVT_F32_UBYTE2, V_CVT_F32_UBYTE3][args[0].index() as usize];
    Some(args[0].graph().instr(opcode).arg(args[0].arg(0)).value(vt))
}

/// The conversion of a half's bits, with the source modifiers whose bits are given.
fn from_half_bits<'g>(args: &[Value<'g>], vt: Vt) -> Option<Value<'g>> {
    let wavebolt_mir::OperandKind::Imm(mods) = args[1].immediate()? else { return None };
    Some(
        args[0]
            .graph()
            .instr(Opcode::V_CVT_F32_F16)
            .modified(args[0], wavebolt_mir::Mods::from_bits(mods as u8)?)
            .value(vt),
    )
}
