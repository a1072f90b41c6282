//! Logic on values and on lane masks, bit fields and bit scans.

use super::integer::{amount, constant_field};
use super::*;

const V4I16: Vt = I16.vector(4);

pub const RULES: &[Rule] = rules! {
    not_low_bit: divergent [I1] (Xor {sole (Truncate [I32 a])} 1) => (V_CMP_NE_U32 (V_AND_B32 1 a) 1);
    and_mask_32: any [I1] (And a b) if isWave32 => (S_AND_B32 a b);
    and_mask_64: any [I1] (And a b) => (S_AND_B64 a b);
    or_mask_32: any [I1] (Or a b) if isWave32 => (S_OR_B32 a b);
    or_mask_64: any [I1] (Or a b) => (S_OR_B64 a b);
    xor_mask_32: any [I1] (Xor a b) if isWave32 => (S_XOR_B32 a b);
    xor_mask_64: any [I1] (Xor a b) => (S_XOR_B64 a b);


    field_by_mask: any [I32] (And a b) => {constant_field root};
    variable_field: divergent [I32] (And {sole (Srl a b)} {sole (Add {sole (Shl 1 c)} (-1))}) => (V_BFE_U32 a b c);
    variable_offset: divergent [I32] (And {sole (Srl a b)} {mask_width c}) => (V_BFE_U32 a b c);
    low_bits: divergent [I32] (And a {sole (Add {sole (Shl 1 b)} (-1))}) => (V_BFE_U32 a 0 b);
    low_bits_by_not: divergent [I32] (And a {sole (Xor {sole (Shl (-1) b)} (-1))}) => (V_BFE_U32 a 0 b);
    and_not_scalar: uniform [I32 V2I16] (And a {sole {not b}}) => (S_ANDN2_B32 a b);
    and_not_64_scalar: uniform [I64 V4I16] (And a {sole {not b}}) => (S_ANDN2_B64 a b);
    and_not: divergent [I32] (And a {sole {not b}}) => (V_BFI_B32 b 0 a);
    and_not_64: divergent [I64] (And a {sole {not b}}) => {vector_pair (V_BFI_B32 {low b} 0 {low a}) (V_BFI_B32 {high b} 0 {high a})};
    and_scalar: uniform [I16 I32 V2I16] (And a b) => (S_AND_B32 a b);
    and_64_scalar: uniform [I64 V2I32] (And a b) => (S_AND_B64 a b);
    and_true16: any [I16] (And a b) if UseRealTrue16Insts => (V_AND_B16 a b);
    and: any [I16 I32 V2I16] (And a b) => (V_AND_B32 a b);
    and_64: any [I64 V2I32] (And a b) => {vector_pair (V_AND_B32 {low a} {low b}) (V_AND_B32 {high a} {high b})};

    insert_field: divergent [I32] (Or (And b a) (And c {not a})) => (V_BFI_B32 a b c);
    insert_field_64: divergent [I64] (Or (And b a) (And c {not a}))
        => {vector_pair (V_BFI_B32 {low a} {low b} {low c}) (V_BFI_B32 {high a} {high b} {high c})};
    majority: divergent [I32] (Or (And a c) (And b (Or a c))) => (V_BFI_B32 (V_XOR_B32 a b) c b);
    lshl_or_in_order: divergent [I32] (Or {sole (Shl a {amount b})} c) when fits_in_order => (V_LSHL_OR_B32 a b c);
    and_or_in_order: divergent [I32] (Or {sole (And a b)} c) when fits_in_order => (V_AND_OR_B32 a b c);
    or3_in_order: divergent [I32] (Or {sole (Or a b)} c) when fits_in_order => (V_OR3_B32 a b c);
    lshl_or: divergent [I32] (Or {sole (Shl a {amount b})} c) when fits_constant_bus => (V_LSHL_OR_B32 a b c);
    and_or: divergent [I32] (Or {sole (And a b)} c) when fits_constant_bus => (V_AND_OR_B32 a b c);
    or3: divergent [I32] (Or {sole (Or a b)} c) when fits_constant_bus => (V_OR3_B32 a b c);
    or3_64: divergent [I64] (Or {sole (Or a b)} c) when fits_constant_bus
        => {vector_pair (V_OR3_B32 {low a} {low b} {low c}) (V_OR3_B32 {high a} {high b} {high c})};
    or_not_scalar: uniform [I32 V2I16] (Or a {sole {not b}}) => (S_ORN2_B32 a b);
    or_not_64_scalar: uniform [I64 V4I16] (Or a {sole {not b}}) => (S_ORN2_B64 a b);
    or_not: divergent [I32] (Or a {sole {not b}}) => (V_BFI_B32 b a (-1));
    or_scalar: uniform [I16 I32 V2I16] (Or a b) => (S_OR_B32 a b);
    or_64_scalar: uniform [I64 V2I32] (Or a b) => (S_OR_B64 a b);
    or_true16: any [I16] (Or a b) if UseRealTrue16Insts => (V_OR_B16 a b);
    or: any [I16 I32 V2I16] (Or a b) => (V_OR_B32 a b);
    or_64: any [I64 V2I32] (Or a b) => {vector_pair (V_OR_B32 {low a} {low b}) (V_OR_B32 {high a} {high b})};

    choose_bits: divergent [I32] (Xor c (And a (Xor b c))) => (V_BFI_B32 a b c);
    choose_bits_64: divergent [I64] (Xor c (And a (Xor b c)))
        => {vector_pair (V_BFI_B32 {low a} {low b} {low c}) (V_BFI_B32 {high a} {high b} {high c})};
    xnor_scalar: uniform [I32] (Xor {sole (Xor a b)} (-1)) => (S_XNOR_B32 a b);
    xnor_64_scalar: uniform [I64] (Xor {sole (Xor a b)} (-1)) => (S_XNOR_B64 a b);
    nand_scalar: uniform [I32] (Xor {sole (And a b)} (-1)) => (S_NAND_B32 a b);
    nand_64_scalar: uniform [I64] (Xor {sole (And a b)} (-1)) => (S_NAND_B64 a b);
    nor_scalar: uniform [I32] (Xor {sole (Or a b)} (-1)) => (S_NOR_B32 a b);
    nor_64_scalar: uniform [I64] (Xor {sole (Or a b)} (-1)) => (S_NOR_B64 a b);
    xnor: divergent [I32] (Xor {sole (Xor a b)} (-1)) => (V_XNOR_B32 a b);
    xnor_64: divergent [I64] (Xor {sole (Xor a b)} (-1)) => {vector_pair (V_XNOR_B32 {low a} {low b}) (V_XNOR_B32 {high a} {high b})};
    xor3: divergent [I32] (Xor {sole (Xor a b)} c) when fits_constant_bus => (V_XOR3_B32 a b c);
    not_scalar: uniform [I32] (Xor a (-1)) => (S_NOT_B32 a);
    not_64_scalar: uniform [I64] (Xor a (-1)) => (S_NOT_B64 a);
    not: any [I32] (Xor a (-1)) => {short (V_NOT_B32 a)};
    not_64: any [I64] (Xor a (-1)) => {vector_pair {short (V_NOT_B32 {low a})} {short (V_NOT_B32 {high a})}};
    xor_scalar: uniform [I16 I32 V2I16] (Xor a b) => (S_XOR_B32 a b);
    xor_64_scalar: uniform [I64 V2I32] (Xor a b) => (S_XOR_B64 a b);
    xor_true16: any [I16] (Xor a b) if UseRealTrue16Insts => (V_XOR_B16 a b);
    xor: any [I16 I32 V2I16] (Xor a b) => (V_XOR_B32 a b);
    xor_64: any [I64 V2I32] (Xor a b) => {vector_pair (V_XOR_B32 {low a} {low b}) (V_XOR_B32 {high a} {high b})};

    constant_field: any [I32] (BfeU32 a b c) => {constant_field root};
    constant_signed_field: any [I32] (BfeI32 a b c) => {constant_field root};
    field: any [I32] (BfeU32 a b c) => (V_BFE_U32 a b c);
    signed_field: any [I32] (BfeI32 a b c) => (V_BFE_I32 a b c);
    permute: any [I32] (Perm a b c) => (V_PERM_B32 a b c);

    count_bits_scalar: uniform [I32] (Ctpop a) => (S_BCNT1_I32_B32 a);
    count_bits: any [I32] (Ctpop a) => (V_BCNT_U32_B32 a 0);
    count_bits_64_scalar: uniform [I64] (Ctpop a) => {pair (S_BCNT1_I32_B64 a) (S_MOV_B32 0)};
    count_bits_64: any [I64] (Ctpop a) => {vector_pair (V_BCNT_U32_B32 {high a} (V_BCNT_U32_B32 {low a} 0)) {short (V_MOV_B32 0)}};
    leading_zeros_64_scalar: any [I32] (FfbhU32 [I64 a]) => (S_FLBIT_I32_B64 a);
    trailing_zeros_64_scalar: any [I32] (FfblB32 [I64 a]) => (S_FF1_I32_B64 a);
    leading_zeros_scalar: uniform [I32] (FfbhU32 a) => (S_FLBIT_I32_B32 a);
    trailing_zeros_scalar: uniform [I32] (FfblB32 a) => (S_FF1_I32_B32 a);
    leading_signs_scalar: uniform [I32] (FfbhI32 a) => (S_FLBIT_I32 a);
    leading_zeros: any [I32] (FfbhU32 a) => (V_FFBH_U32 a);
    trailing_zeros: any [I32] (FfblB32 a) => (V_FFBL_B32 a);
    leading_signs: any [I32] (FfbhI32 a) => (V_FFBH_I32 a);
    reverse_scalar: uniform [I32] (BitReverse a) => (S_BREV_B32 a);
    reverse_64_scalar: uniform [I64] (BitReverse a) => (S_BREV_B64 a);
    reverse: any [I32] (BitReverse a) => (V_BFREV_B32 a);
    reverse_64: any [I64] (BitReverse a) => {vector_pair (V_BFREV_B32 {high a}) (V_BFREV_B32 {low a})};

    swap_bytes_true16: any [I16] (Bswap a) if UseRealTrue16Insts => {low16 (V_PERM_B32 0 {halves a {undef a}} (S_MOV_B32 0x0c0c0001))};
    swap_bytes_16: any [I16] (Bswap a) => (V_PERM_B32 0 a (S_MOV_B32 0x0c0c0001));
    swap_bytes_packed: any [V2I16] (Bswap a) => (V_PERM_B32 0 a (S_MOV_B32 0x02030001));
    swap_bytes: any [I32] (Bswap a) => (V_PERM_B32 0 a (S_MOV_B32 0x00010203));
    swap_bytes_64: any [I64] (Bswap a)
        => {vector_pair (V_PERM_B32 0 {high a} (S_MOV_B32 0x00010203)) (V_PERM_B32 0 {low a} (S_MOV_B32 0x00010203))};
    swap_bytes_gfx6: any [I32] (Bswap a) => {swap_by_rotation a};
    swap_bytes_64_gfx6: any [I64] (Bswap a) => {vector_pair {swap_by_rotation {high a}} {swap_by_rotation {low a}}};
};

fn swap_by_rotation<'g>(args: &[Value<'g>], _: Vt) -> Option<Value<'g>> {
    let graph = args[0].graph();
    let [odd, even] =
        [24, 8].map(|amount| graph.instr(Opcode::V_ALIGNBIT_B32).args([args[0]; 2]).imm(amount).value(I32));
    Some(graph.instr(Opcode::V_BFI_B32).args([graph.scalar_constant(0x00ff_00ff), odd, even]).value(I32))
}

fn mask_width(value: Value) -> Option<Value> {
    mask_length(value.constant()?).map(|width| value.graph().immediate(width))
}
