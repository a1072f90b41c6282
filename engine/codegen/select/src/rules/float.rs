//! Float arithmetic.

use wavebolt_mir::Mods;

use super::*;
use crate::matcher::mix_source;

pub const RULES: &[Rule] = rules! {
    add_f32_scalar: uniform [F32] (FAdd a b) => (S_ADD_F32 a b);
    sub_f32_scalar: uniform [F32] (FSub a b) => (S_SUB_F32 a b);
    mul_f32_scalar: uniform [F32] (FMul a b) => (S_MUL_F32 a b);
    add_f16_scalar: uniform [F16] (FAdd a b) => (S_ADD_F16 a b);
    sub_f16_scalar: uniform [F16] (FSub a b) => (S_SUB_F16 a b);
    mul_f16_scalar: uniform [F16] (FMul a b) => (S_MUL_F16 a b);
    mad_legacy: any [F32] (FAdd (FMulLegacy a b) c) when flushes => (V_MAD_LEGACY_F32 a b c);
    add_f32: any [F32] (FAdd a b) => (V_ADD_F32 a b);
    sub_f32: any [F32] (FSub a b) => (V_SUB_F32 a b);
    mul_f32: any [F32] (FMul a b) => (V_MUL_F32 a b);
    add_f16: any [F16] (FAdd a b) => (V_ADD_F16 a b);
    sub_f16: any [F16] (FSub a b) => (V_SUB_F16 a b);
    mul_f16: any [F16] (FMul a b) => (V_MUL_F16 a b);
    add_f64: any [F64] (FAdd a b) => (V_ADD_F64 a b);
    scale_f64_negated: any [F64] (FMul a {negative_power b}) => (V_LDEXP_F64 {negated a} b);
    scale_f64: any [F64] (FMul a {power b}) => (V_LDEXP_F64 a b);
    mul_f64: any [F64] (FMul a b) => (V_MUL_F64 a b);
    add_packed_f16: any [V2F16] (FAdd a b) => (V_PK_ADD_F16 a b);
    mul_packed_f16: any [V2F16] (FMul a b) => (V_PK_MUL_F16 a b);
    add_packed_f32: any [V2F32] (FAdd a b) => (V_PK_ADD_F32 a b);
    mul_packed_f32: any [V2F32] (FMul a b) => (V_PK_MUL_F32 a b);
    mul_legacy: any [F32] (FMulLegacy a b) => (V_MUL_LEGACY_F32 a b);

    fma_mix: any [F32] (Fma a b c) when has_half_source => (V_FMA_MIX_F32 a b c);
    fmac_f32_scalar: uniform [F32] (Fma a b c) => (S_FMAC_F32 a b c);
    fmac_f16_scalar: uniform [F16] (Fma a b c) => (S_FMAC_F16 a b c);
    fmac_f32: any [F32] (Fma a b c) when has_no_modifiers => (V_FMAC_F32 a b c);
    fmac_f16: any [F16] (Fma a b c) when has_no_modifiers => (V_FMAC_F16 a b c);
    fmac_f64: any [F64] (Fma a b c) when has_no_modifiers => (V_FMAC_F64 a b c);
    fma_f32: any [F32] (Fma a b c) => (V_FMA_F32 a b c);
    fma_f64: any [F64] (Fma a b c) => (V_FMA_F64 a b c);
    fma_f16_gfx8: any [F16] (Fma a b c) => (V_FMA_F16 a b c);
    fma_f16: any [F16] (Fma a b c) => (V_FMA_F16_gfx9 a b c);
    fma_packed_f16: any [V2F16] (Fma a b c) => (V_PK_FMA_F16 a b c);
    fma_packed_f32: any [V2F32] (Fma a b c) => (V_PK_FMA_F32 a b c);
    mad_mix: any [F32] (Fmad a b c) when has_half_source_and_flushes => (V_MAD_MIX_F32 a b c);
    mac_f32: any [F32] (Fmad a b c) when has_no_modifiers => (V_MAC_F32 a b c);
    mac_f16: any [F16] (Fmad a b c) when has_no_modifiers => (V_MAC_F16 a b c);
    mad_f32: any [F32] (Fmad a b c) => (V_MAD_F32 a b c);
    mad_f16: any [F16] (Fmad a b c) => (V_MAD_F16 a b c);
    mac_flushing_f32: any [F32] (FmadFtz a b c) when has_no_modifiers => (V_MAC_F32 a b c);
    mac_flushing_f16: any [F16] (FmadFtz a b c) when has_no_modifiers => (V_MAC_F16 a b c);
    mad_flushing_f32: any [F32] (FmadFtz a b c) => (V_MAD_F32 a b c);
    mad_flushing_f16: any [F16] (FmadFtz a b c) => (V_MAD_F16 a b c);

    div_scale_f32: any [F32] (DivScale a b c) => (V_DIV_SCALE_F32 a b c);
    div_scale_f64: any [F64] (DivScale a b c) => (V_DIV_SCALE_F64 a b c);
    div_fmas_f32: any [F32] (DivFmas a b c d) => (V_DIV_FMAS_F32 a b c d);
    div_fmas_f64: any [F64] (DivFmas a b c d) => (V_DIV_FMAS_F64 a b c d);
    div_fixup_f32: any [F32] (DivFixup a b c) => (V_DIV_FIXUP_F32 a b c);
    div_fixup_f64: any [F64] (DivFixup a b c) => (V_DIV_FIXUP_F64 a b c);
    div_fixup_f16_gfx8: any [F16] (DivFixup a b c) => (V_DIV_FIXUP_F16 a b c);
    div_fixup_f16: any [F16] (DivFixup a b c) => (V_DIV_FIXUP_F16_gfx9 a b c);

    rcp_f32_scalar: uniform [F32] (Rcp a) => (V_S_RCP_F32 a);
    rsq_f32_scalar: uniform [F32] (Rsq a) => (V_S_RSQ_F32 a);
    sqrt_f32_scalar: uniform [F32] (HwSqrt a) => (V_S_SQRT_F32 a);
    log_f32_scalar: uniform [F32] (HwLog a) => (V_S_LOG_F32 a);
    exp_f32_scalar: uniform [F32] (HwExp a) => (V_S_EXP_F32 a);
    rcp_f16_scalar: uniform [F16] (Rcp a) => (V_S_RCP_F16 a);
    rsq_f16_scalar: uniform [F16] (Rsq a) => (V_S_RSQ_F16 a);
    sqrt_f16_scalar: uniform [F16] (FSqrt a) => (V_S_SQRT_F16 a);
    log_f16_scalar: uniform [F16] (FLog2 a) => (V_S_LOG_F16 a);
    exp_f16_scalar: uniform [F16] (FExp2 a) => (V_S_EXP_F16 a);
    rcp_f32: any [F32] (Rcp a) => (V_RCP_F32 a);
    rcp_f16: any [F16] (Rcp a) => (V_RCP_F16 a);
    rcp_f64: any [F64] (Rcp a) => (V_RCP_F64 a);
    rcp_for_integers: any [F32] (RcpIflag a) => (V_RCP_IFLAG_F32 a);
    rcp_legacy: any [F32] (RcpLegacy a) => (V_RCP_LEGACY_F32 a);
    rsq_f32: any [F32] (Rsq a) => (V_RSQ_F32 a);
    rsq_f16: any [F16] (Rsq a) => (V_RSQ_F16 a);
    rsq_f64: any [F64] (Rsq a) => (V_RSQ_F64 a);
    sqrt_f32: any [F32] (HwSqrt a) => (V_SQRT_F32 a);
    sqrt_f64: any [F64] (HwSqrt a) => (V_SQRT_F64 a);
    sqrt_f16: any [F16] (FSqrt a) => (V_SQRT_F16 a);
    log_f32: any [F32] (HwLog a) => (V_LOG_F32 a);
    log_f16: any [F16] (FLog2 a) => (V_LOG_F16 a);
    exp_f32: any [F32] (HwExp a) => (V_EXP_F32 a);
    exp_f16: any [F16] (FExp2 a) => (V_EXP_F16 a);
    sin_f32: any [F32] (HwSin a) => (V_SIN_F32 a);
    sin_f16: any [F16] (HwSin a) => (V_SIN_F16 a);
    cos_f32: any [F32] (HwCos a) => (V_COS_F32 a);
    cos_f16: any [F16] (HwCos a) => (V_COS_F16 a);

    floor_f32_scalar: uniform [F32] (FFloor a) => (S_FLOOR_F32 a);
    ceil_f32_scalar: uniform [F32] (FCeil a) => (S_CEIL_F32 a);
    trunc_f32_scalar: uniform [F32] (FTrunc a) => (S_TRUNC_F32 a);
    round_f32_scalar: uniform [F32] (FRoundEven a) => (S_RNDNE_F32 a);
    floor_f16_scalar: uniform [F16] (FFloor a) => (S_FLOOR_F16 a);
    ceil_f16_scalar: uniform [F16] (FCeil a) => (S_CEIL_F16 a);
    trunc_f16_scalar: uniform [F16] (FTrunc a) => (S_TRUNC_F16 a);
    round_f16_scalar: uniform [F16] (FRoundEven a) => (S_RNDNE_F16 a);
    floor_f32: any [F32] (FFloor a) => (V_FLOOR_F32 a);
    floor_f16: any [F16] (FFloor a) => (V_FLOOR_F16 a);
    floor_f64: any [F64] (FFloor a) => (V_FLOOR_F64 a);
    ceil_f32: any [F32] (FCeil a) => (V_CEIL_F32 a);
    ceil_f16: any [F16] (FCeil a) => (V_CEIL_F16 a);
    ceil_f64: any [F64] (FCeil a) => (V_CEIL_F64 a);
    trunc_f32: any [F32] (FTrunc a) => (V_TRUNC_F32 a);
    trunc_f16: any [F16] (FTrunc a) => (V_TRUNC_F16 a);
    trunc_f64: any [F64] (FTrunc a) => (V_TRUNC_F64 a);
    round_f32: any [F32] (FRoundEven a) => (V_RNDNE_F32 a);
    round_f16: any [F16] (FRoundEven a) => (V_RNDNE_F16 a);
    round_f64: any [F64] (FRoundEven a) => (V_RNDNE_F64 a);
    fract_f32: any [F32] (Fract a) => (V_FRACT_F32 a);
    fract_f16: any [F16] (Fract a) => (V_FRACT_F16 a);
    fract_f64: any [F64] (Fract a) => (V_FRACT_F64 a);
    mantissa_f32: any [F32] (FrexpMant a) => (V_FREXP_MANT_F32 a);
    mantissa_f16: any [F16] (FrexpMant a) => (V_FREXP_MANT_F16 a);
    mantissa_f64: any [F64] (FrexpMant a) => (V_FREXP_MANT_F64 a);
    exponent_f32: any [I32] (FrexpExp [F32 a]) => (V_FREXP_EXP_I32_F32 a);
    exponent_f16: any [I16] (FrexpExp [F16 a]) => (V_FREXP_EXP_I16_F16 a);
    exponent_f64: any [I32] (FrexpExp [F64 a]) => (V_FREXP_EXP_I32_F64 a);
    ldexp_f32: any [F32] (FLdexp a b) => (V_LDEXP_F32 a b);
    ldexp_f16: any [F16] (FLdexp a b) => (V_LDEXP_F16 a b);
    ldexp_f64: any [F64] (FLdexp a b) => (V_LDEXP_F64 a b);

    clamp_f32: any [F32] (Clamp a) => {clamped (V_MAX_F32 a a)};
    clamp_f16: any [F16] (Clamp a) => {clamped (V_MAX_F16 a a)};
    clamp_f64: any [F64] (Clamp a) => {clamped (V_MAX_F64 a a)};
    clamp_packed: any [V2F16] (Clamp a) => {clamped (V_PK_MAX_F16 a a)};

    already_canonical: any [] (FCanonicalize {canonical a}) => {copy a};
    // Before gfx9 `v_max` passes a denormal through even where the mode flushes.
    canonicalize_f32: any [F32] (FCanonicalize a) if isGFX9Plus => (V_MAX_F32 a a);
    canonicalize_f16: any [F16] (FCanonicalize a) when max_flushes => (V_MAX_F16 a a);
    canonicalize_f64: any [F64] (FCanonicalize a) when max_flushes => (V_MAX_F64 a a);
    canonicalize_packed: any [V2F16] (FCanonicalize a) => (V_PK_MAX_F16 a a);
    canonicalize_negated_f32: any [F32] (FCanonicalize (FNeg a)) => (V_MUL_F32 0xbf800000 a);
    canonicalize_f32_by_product: any [F32] (FCanonicalize a) => (V_MUL_F32 0x3f800000 a);
    canonicalize_negated_f16: any [F16] (FCanonicalize (FNeg a)) => (V_MUL_F16 0xbc00 a);
    canonicalize_f16_by_product: any [F16] (FCanonicalize a) => (V_MUL_F16 0x3c00 a);
    canonicalize_f64_by_product: any [F64] (FCanonicalize a) => (V_MUL_F64 0x3ff0000000000000 a);
};

fn canonical(value: Value) -> Option<Value> {
    value.is_canonical().then_some(value)
}

fn flushes(node: Value, _: &[Value]) -> bool {
    node.graph().env.flushes_denormals(node.vt())
}

fn max_flushes(node: Value, _: &[Value]) -> bool {
    node.target_has(Feature::Gfx9Insts) || node.graph().env.keeps_denormals(node.vt())
}

/// The accumulating forms cannot modify their addend, and are only worth having in the short encoding.
fn has_no_modifiers(_: Value, sources: &[Value]) -> bool {
    !sources.iter().any(|source| matches!(source.op(), Op::FNeg | Op::FAbs))
}

fn has_half_source(_: Value, sources: &[Value]) -> bool {
    sources.iter().any(|&source| mix_source(source).1.contains(Mods::OP_SEL_HI))
}

fn has_half_source_and_flushes(node: Value, sources: &[Value]) -> bool {
    flushes(node, sources) && has_half_source(node, sources)
}

/// The exponent of a power of two that is no inline constant.
fn power(value: Value) -> Option<Value> {
    let exponent = value.exact_log2().filter(|exponent| !(-1..=2).contains(exponent))?;
    Some(value.graph().scalar_constant(exponent.into()))
}

fn negative_power(value: Value) -> Option<Value> {
    power(value).filter(|_| value.float() < Some(0.0))
}

fn negated<'g>(args: &[Value<'g>], _: Vt) -> Option<Value<'g>> {
    Some(-args[0])
}
