//! Minimum, maximum and median.

use super::*;

pub const RULES: &[Rule] = rules! {
    median_of_signed: any [I32] (SMax (SMin a b) (SMin (SMax a b) c)) => (V_MED3_I32 a b c);
    median_of_signed_by_min: any [I32] (SMin (SMax a b) (SMax (SMin a b) c)) => (V_MED3_I32 a b c);
    median_of_unsigned: any [I32] (UMax (UMin a b) (UMin (UMax a b) c)) => (V_MED3_U32 a b c);
    median_of_unsigned_by_min: any [I32] (UMin (UMax a b) (UMax (UMin a b) c)) => (V_MED3_U32 a b c);
    median_of_signed_16: any [I16] (SMax (SMin a b) (SMin (SMax a b) c)) => (V_MED3_I16 a b c);
    median_of_signed_by_min_16: any [I16] (SMin (SMax a b) (SMax (SMin a b) c)) => (V_MED3_I16 a b c);
    median_of_unsigned_16: any [I16] (UMax (UMin a b) (UMin (UMax a b) c)) => (V_MED3_U16 a b c);
    median_of_unsigned_by_min_16: any [I16] (UMin (UMax a b) (UMax (UMin a b) c)) => (V_MED3_U16 a b c);
    smin_smax: divergent [I32] (SMax {sole (SMin a b)} c) => (V_MINMAX_I32 a b c);
    smax_smin: divergent [I32] (SMin {sole (SMax a b)} c) => (V_MAXMIN_I32 a b c);
    umin_umax: divergent [I32] (UMax {sole (UMin a b)} c) => (V_MINMAX_U32 a b c);
    umax_umin: divergent [I32] (UMin {sole (UMax a b)} c) => (V_MAXMIN_U32 a b c);
    abs_by_max: uniform [I32] (SMax a (Sub 0 a)) => (S_ABS_I32 a);
    smin_scalar: uniform [I32] (SMin a b) => (S_MIN_I32 a b);
    smax_scalar: uniform [I32] (SMax a b) => (S_MAX_I32 a b);
    umin_scalar: uniform [I32] (UMin a b) => (S_MIN_U32 a b);
    umax_scalar: uniform [I32] (UMax a b) => (S_MAX_U32 a b);
    smin: any [I32] (SMin a b) => (V_MIN_I32 a b);
    smax: any [I32] (SMax a b) => (V_MAX_I32 a b);
    umin: any [I32] (UMin a b) => (V_MIN_U32 a b);
    umax: any [I32] (UMax a b) => (V_MAX_U32 a b);
    smin_16: any [I16] (SMin a b) => (V_MIN_I16 a b);
    smax_16: any [I16] (SMax a b) => (V_MAX_I16 a b);
    umin_16: any [I16] (UMin a b) => (V_MIN_U16 a b);
    umax_16: any [I16] (UMax a b) => (V_MAX_U16 a b);
    smin_64: any [I64] (SMin a b) => (V_MIN_I64 a b);
    smax_64: any [I64] (SMax a b) => (V_MAX_I64 a b);
    umin_64: any [I64] (UMin a b) => (V_MIN_U64 a b);
    umax_64: any [I64] (UMax a b) => (V_MAX_U64 a b);
    smin_packed: any [V2I16] (SMin a b) => (V_PK_MIN_I16 a b);
    smax_packed: any [V2I16] (SMax a b) => (V_PK_MAX_I16 a b);
    umin_packed: any [V2I16] (UMin a b) => (V_PK_MIN_U16 a b);
    umax_packed: any [V2I16] (UMax a b) => (V_PK_MAX_U16 a b);
    smin3: any [I32] (SMin3 a b c) => (V_MIN3_I32 a b c);
    smax3: any [I32] (SMax3 a b c) => (V_MAX3_I32 a b c);
    smed3: any [I32] (SMed3 a b c) => (V_MED3_I32 a b c);
    umin3: any [I32] (UMin3 a b c) => (V_MIN3_U32 a b c);
    umax3: any [I32] (UMax3 a b c) => (V_MAX3_U32 a b c);
    umed3: any [I32] (UMed3 a b c) => (V_MED3_U32 a b c);
    smin3_16: any [I16] (SMin3 a b c) => (V_MIN3_I16 a b c);
    smax3_16: any [I16] (SMax3 a b c) => (V_MAX3_I16 a b c);
    smed3_16: any [I16] (SMed3 a b c) => (V_MED3_I16 a b c);
    umin3_16: any [I16] (UMin3 a b c) => (V_MIN3_U16 a b c);
    umax3_16: any [I16] (UMax3 a b c) => (V_MAX3_U16 a b c);
    umed3_16: any [I16] (UMed3 a b c) => (V_MED3_U16 a b c);

    median_of_floats: any [F32] (FMaxNumIeee {sole (FMinNumIeee a b)} {sole (FMinNumIeee {sole (FMaxNumIeee a b)} c)})
        when has_no_nans => (V_MED3_F32 a b c);
    median_of_halves: any [F16] (FMaxNumIeee {sole (FMinNumIeee a b)} {sole (FMinNumIeee {sole (FMaxNumIeee a b)} c)}) when has_no_nans => (V_MED3_F16 a b c);
    min_max_f32: any [F32] (FMaxNumIeee {sole (FMinNumIeee a b)} c) when is_vector_work => (V_MINMAX_F32 a b c);
    max_min_f32: any [F32] (FMinNumIeee {sole (FMaxNumIeee a b)} c) when is_vector_work => (V_MAXMIN_F32 a b c);
    min_max_f16: any [F16] (FMaxNumIeee {sole (FMinNumIeee a b)} c) when is_vector_work => (V_MINMAX_F16 a b c);
    max_min_f16: any [F16] (FMinNumIeee {sole (FMaxNumIeee a b)} c) when is_vector_work => (V_MAXMIN_F16 a b c);
    min_f32_scalar: uniform [F32] (FMinNumIeee a b) => (S_MIN_F32 a b);
    max_f32_scalar: uniform [F32] (FMaxNumIeee a b) => (S_MAX_F32 a b);
    min_f16_scalar: uniform [F16] (FMinNumIeee a b) => (S_MIN_F16 a b);
    max_f16_scalar: uniform [F16] (FMaxNumIeee a b) => (S_MAX_F16 a b);
    min_f32: any [F32] (FMinNumIeee a b) => (V_MIN_F32 a b);
    max_f32: any [F32] (FMaxNumIeee a b) => (V_MAX_F32 a b);
    min_f16: any [F16] (FMinNumIeee a b) => (V_MIN_F16 a b);
    max_f16: any [F16] (FMaxNumIeee a b) => (V_MAX_F16 a b);
    min_f64: any [F64] (FMinNumIeee a b) => (V_MIN_F64 a b);
    max_f64: any [F64] (FMaxNumIeee a b) => (V_MAX_F64 a b);
    min_packed: any [V2F16] (FMinNumIeee a b) => (V_PK_MIN_F16 a b);
    max_packed: any [V2F16] (FMaxNumIeee a b) => (V_PK_MAX_F16 a b);
    min_legacy: any [F32] (FMinLegacy a b) => (V_MIN_LEGACY_F32 a b);
    max_legacy: any [F32] (FMaxLegacy a b) => (V_MAX_LEGACY_F32 a b);
    min3_f32: any [F32] (FMin3 a b c) => (V_MIN3_F32 a b c);
    max3_f32: any [F32] (FMax3 a b c) => (V_MAX3_F32 a b c);
    med3_f32: any [F32] (FMed3 a b c) => (V_MED3_F32 a b c);
    min3_f16: any [F16] (FMin3 a b c) => (V_MIN3_F16 a b c);
    max3_f16: any [F16] (FMax3 a b c) => (V_MAX3_F16 a b c);
    med3_f16: any [F16] (FMed3 a b c) => (V_MED3_F16 a b c);

    minimum_maximum_f32: divergent [F32] (FMaximum {sole (FMinimum a b)} c) => (V_MINIMUMMAXIMUM_F32 a b c);
    maximum_minimum_f32: divergent [F32] (FMinimum {sole (FMaximum a b)} c) => (V_MAXIMUMMINIMUM_F32 a b c);
    minimum_maximum_f16: divergent [F16] (FMaximum {sole (FMinimum a b)} c) => (V_MINIMUMMAXIMUM_F16 a b c);
    maximum_minimum_f16: divergent [F16] (FMinimum {sole (FMaximum a b)} c) => (V_MAXIMUMMINIMUM_F16 a b c);
    minimum_f32_scalar: uniform [F32] (FMinimum a b) => (S_MINIMUM_F32 a b);
    maximum_f32_scalar: uniform [F32] (FMaximum a b) => (S_MAXIMUM_F32 a b);
    minimum_f16_scalar: uniform [F16] (FMinimum a b) => (S_MINIMUM_F16 a b);
    maximum_f16_scalar: uniform [F16] (FMaximum a b) => (S_MAXIMUM_F16 a b);
    minimum_f32: any [F32] (FMinimum a b) => (V_MINIMUM_F32 a b);
    maximum_f32: any [F32] (FMaximum a b) => (V_MAXIMUM_F32 a b);
    minimum_f16: any [F16] (FMinimum a b) => (V_MINIMUM_F16 a b);
    maximum_f16: any [F16] (FMaximum a b) => (V_MAXIMUM_F16 a b);
    minimum_f64: any [F64] (FMinimum a b) => (V_MINIMUM_F64 a b);
    maximum_f64: any [F64] (FMaximum a b) => (V_MAXIMUM_F64 a b);
    minimum_packed: any [V2F16] (FMinimum a b) => (V_PK_MINIMUM_F16 a b);
    maximum_packed: any [V2F16] (FMaximum a b) => (V_PK_MAXIMUM_F16 a b);
    minimum_f32_of_three: any [F32] (FMinimum a b) => (V_MINIMUM3_F32 a b b);
    maximum_f32_of_three: any [F32] (FMaximum a b) => (V_MAXIMUM3_F32 a b b);
    minimum_packed_of_three: any [V2F16] (FMinimum a b) => (V_PK_MINIMUM3_F16 a b b);
    maximum_packed_of_three: any [V2F16] (FMaximum a b) => (V_PK_MAXIMUM3_F16 a b b);
    minimum3_f32: any [F32] (FMinimum3 a b c) => (V_MINIMUM3_F32 a b c);
    maximum3_f32: any [F32] (FMaximum3 a b c) => (V_MAXIMUM3_F32 a b c);
    minimum3_f16: any [F16] (FMinimum3 a b c) => (V_MINIMUM3_F16 a b c);
    maximum3_f16: any [F16] (FMaximum3 a b c) => (V_MAXIMUM3_F16 a b c);
    minimum3_packed: any [V2F16] (FMinimum3 a b c) => (V_PK_MINIMUM3_F16 a b c);
    maximum3_packed: any [V2F16] (FMaximum3 a b c) => (V_PK_MAXIMUM3_F16 a b c);
};

fn has_no_nans(_: Value, sources: &[Value]) -> bool {
    sources.iter().all(|source| source.is_never_nan())
}

fn is_vector_work(node: Value, _: &[Value]) -> bool {
    node.is_divergent() || !node.target_has(Feature::SaluFloat)
}
