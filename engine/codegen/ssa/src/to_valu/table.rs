//! The vector instruction that does the work of each scalar one.

use wavebolt_mir::Opcode::*;
use wavebolt_mir::{Opcode, Target};

/// Scalar instructions whose vector twin takes the same sources in the same order.
#[rustfmt::skip]
const TWINS: &[(Opcode, Opcode)] = &[
    (S_MOV_B32, V_MOV_B32), (S_MOV_B64, V_MOV_B64_PSEUDO),
    (S_ADD_U64_PSEUDO, V_ADD_U64_PSEUDO), (S_SUB_U64_PSEUDO, V_SUB_U64_PSEUDO),
    (S_ADD_U64, V_ADD_U64_PSEUDO), (S_SUB_U64, V_SUB_U64_PSEUDO), (S_MUL_U64, V_MUL_U64),
    (S_ADD_I32, V_ADD_U32), (S_SUB_I32, V_SUB_U32),
    (S_MUL_I32, V_MUL_LO_U32), (S_MUL_HI_U32, V_MUL_HI_U32), (S_MUL_HI_I32, V_MUL_HI_I32),
    (S_AND_B32, V_AND_B32), (S_OR_B32, V_OR_B32), (S_XOR_B32, V_XOR_B32), (S_XNOR_B32, V_XNOR_B32),
    (S_NOT_B32, V_NOT_B32), (S_BREV_B32, V_BFREV_B32), (S_BFM_B32, V_BFM_B32),
    (S_MIN_I32, V_MIN_I32), (S_MIN_U32, V_MIN_U32), (S_MAX_I32, V_MAX_I32), (S_MAX_U32, V_MAX_U32),
    (S_LSHL_B32, V_LSHL_B32), (S_LSHR_B32, V_LSHR_B32), (S_ASHR_I32, V_ASHR_I32),
    (S_LSHL_B64, V_LSHL_B64), (S_LSHR_B64, V_LSHR_B64), (S_ASHR_I64, V_ASHR_I64),
    (S_FF1_I32_B32, V_FFBL_B32), (S_FLBIT_I32_B32, V_FFBH_U32), (S_FLBIT_I32, V_FFBH_I32),
    (S_CVT_F32_I32, V_CVT_F32_I32), (S_CVT_F32_U32, V_CVT_F32_U32), (S_CVT_I32_F32, V_CVT_I32_F32),
    (S_CVT_U32_F32, V_CVT_U32_F32), (S_CVT_F32_F16, V_CVT_F32_F16), (S_CVT_F16_F32, V_CVT_F16_F32),
    (S_CVT_PK_RTZ_F16_F32, V_CVT_PKRTZ_F16_F32),
    (S_CEIL_F32, V_CEIL_F32), (S_FLOOR_F32, V_FLOOR_F32), (S_TRUNC_F32, V_TRUNC_F32), (S_RNDNE_F32, V_RNDNE_F32),
    (S_CEIL_F16, V_CEIL_F16), (S_FLOOR_F16, V_FLOOR_F16), (S_TRUNC_F16, V_TRUNC_F16), (S_RNDNE_F16, V_RNDNE_F16),
    (S_ADD_F32, V_ADD_F32), (S_SUB_F32, V_SUB_F32), (S_MUL_F32, V_MUL_F32), (S_FMAC_F32, V_FMAC_F32),
    (S_ADD_F16, V_ADD_F16), (S_SUB_F16, V_SUB_F16), (S_MUL_F16, V_MUL_F16), (S_FMAC_F16, V_FMAC_F16),
    (S_MIN_F32, V_MIN_F32), (S_MAX_F32, V_MAX_F32), (S_MINIMUM_F32, V_MINIMUM_F32), (S_MAXIMUM_F32, V_MAXIMUM_F32),
    (S_MIN_F16, V_MIN_F16), (S_MAX_F16, V_MAX_F16), (S_MINIMUM_F16, V_MINIMUM_F16), (S_MAXIMUM_F16, V_MAXIMUM_F16),
    (S_FMAAK_F32, V_FMAAK_F32), (S_FMAMK_F32, V_FMAMK_F32),
    (V_S_EXP_F32, V_EXP_F32), (V_S_LOG_F32, V_LOG_F32), (V_S_RCP_F32, V_RCP_F32), (V_S_RSQ_F32, V_RSQ_F32),
    (V_S_SQRT_F32, V_SQRT_F32), (V_S_EXP_F16, V_EXP_F16), (V_S_LOG_F16, V_LOG_F16), (V_S_RCP_F16, V_RCP_F16),
    (V_S_RSQ_F16, V_RSQ_F16), (V_S_SQRT_F16, V_SQRT_F16),
];

/// Shifts whose vector form takes the amount first, which is all that later targets have.
#[rustfmt::skip]
const REVERSED: &[(Opcode, Opcode)] = &[
    (S_LSHL_B32, V_LSHLREV_B32), (S_LSHR_B32, V_LSHRREV_B32), (S_ASHR_I32, V_ASHRREV_I32),
    (S_LSHL_B64, V_LSHLREV_B64), (S_LSHR_B64, V_LSHRREV_B64), (S_ASHR_I64, V_ASHRREV_I64),
];

/// 64-bit operations that work on each half alone.
#[rustfmt::skip]
const HALVES: &[(Opcode, Opcode)] = &[
    (S_AND_B64, S_AND_B32), (S_OR_B64, S_OR_B32), (S_XOR_B64, S_XOR_B32), (S_NAND_B64, S_NAND_B32),
    (S_NOR_B64, S_NOR_B32), (S_XNOR_B64, S_XNOR_B32), (S_ANDN2_B64, S_ANDN2_B32), (S_ORN2_B64, S_ORN2_B32),
    (S_NOT_B64, S_NOT_B32), (S_BREV_B64, S_BREV_B32),
];

fn find(table: &[(Opcode, Opcode)], opcode: Opcode) -> Option<Opcode> {
    table.iter().find(|entry| entry.0 == opcode).map(|entry| entry.1)
}

pub fn twin(opcode: Opcode, target: &Target) -> Option<Opcode> {
    find(TWINS, opcode).filter(|twin| twin.exists_on(target))
}

/// Whether LLVM gives a moved instruction the 32-bit encoding at once, which settles how its operands are legalized.
pub fn starts_short(opcode: Opcode) -> bool {
    matches!(opcode, V_LSHL_B32 | V_LSHR_B32 | V_ASHR_I32 | V_NOT_B32 | V_BFREV_B32 | V_FFBL_B32 | V_FFBH_U32)
}

pub fn reversed(opcode: Opcode) -> Option<Opcode> {
    find(REVERSED, opcode)
}

pub fn half(opcode: Opcode) -> Option<Opcode> {
    find(HALVES, opcode)
}

pub fn compare(opcode: Opcode) -> Option<Opcode> {
    let (test, ty) = opcode.name().strip_prefix("S_CMP_")?.split_once('_')?;
    let test = if test == "LG" && !ty.starts_with('F') { "NE" } else { test };
    Opcode::by_name(&format!("V_CMP_{test}_{ty}"))
}
