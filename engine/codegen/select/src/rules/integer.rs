//! Integer sums, products and shifts.

use super::*;

pub const RULES: &[Rule] = rules! {
    // These take any operands; if one is divergent, the pass that fixes copies moves them to the vector unit.
    lshl1_add_scalar: any [I32] (Add {sole (Shl a 1)} b) => (S_LSHL1_ADD_U32 a b);
    lshl2_add_scalar: any [I32] (Add {sole (Shl a 2)} b) => (S_LSHL2_ADD_U32 a b);
    lshl3_add_scalar: any [I32] (Add {sole (Shl a 3)} b) => (S_LSHL3_ADD_U32 a b);
    lshl4_add_scalar: any [I32] (Add {sole (Shl a 4)} b) => (S_LSHL4_ADD_U32 a b);
    absolute_difference: any [I32] (Add {sole (Sub (UMax a b) (UMin a b))} c) => (V_SAD_U32 a b c);
    absolute_difference_by_choice: any [I32] (Add {sole (Select {is_above (SetCc a b)} (Sub a b) (Sub b a))} c) => (V_SAD_U32 a b c);
    lshl_add_in_order: divergent [I32] (Add {sole (Shl a {amount b})} c) when fits_in_order => (V_LSHL_ADD_U32 a b c);
    add3_in_order: divergent [I32] (Add {sole (Add a b)} c) when fits_in_order => (V_ADD3_U32 a b c);
    lshl_add: divergent [I32] (Add {sole (Shl a {amount b})} c) when fits_constant_bus => (V_LSHL_ADD_U32 a b c);
    add3: divergent [I32] (Add {sole (Add a b)} c) when fits_constant_bus => (V_ADD3_U32 a b c);
    xor_add: divergent [I32] (Add {sole (Xor a b)} c) when fits_constant_bus => (V_XAD_U32 a b c);
    mad_u24: any [I32] (Add {sole (MulU24 a b)} c) => (V_MAD_U32_U24 a b c);
    mad_i24: any [I32] (Add {sole (MulI24 a b)} c) => (V_MAD_I32_I24 a b c);
    mad_u32: divergent [I32] (Add {sole (Mul a b)} c) when fits_constant_bus => (V_MAD_U32 a b c);
    mad_low: divergent [I32] (Add {sole (Mul a b)} c) if isGFX9Plus when fits_constant_bus => {multiply_add_low a b c};
    bit_count_add: divergent [I32] (Add (Ctpop a) b) => (V_BCNT_U32_B32 a b);
    mask_scalar: uniform [I32] (Add (Shl 1 a) (-1)) => (S_BFM_B32 a 0);
    mask: divergent [I32] (Add (Shl 1 a) (-1)) => (V_BFM_B32 a 0);
    add_negative_scalar: uniform [I32] (Add a {negated_inline b}) => (S_SUB_I32 a b);
    add_negative: divergent [I32] (Add a {negated_inline b}) => (V_SUB_U32 a b);
    add_negative_carrying: divergent [I32] (Add a {negated_inline b}) => (V_SUB_CO_U32 a b);
    add_scalar: uniform [I32] (Add a b) => (S_ADD_I32 a b);
    add: any [I32] (Add a b) => (V_ADD_U32 a b);
    add_carrying: any [I32] (Add a b) => (V_ADD_CO_U32 a b);
    sub_scalar: uniform [I32] (Sub a b) => (S_SUB_I32 a b);
    sub: any [I32] (Sub a b) => (V_SUB_U32 a b);
    sub_carrying: any [I32] (Sub a b) => (V_SUB_CO_U32 a b);

    lshl_add_64: divergent [I64] (Add {sole (Shl a {small_shift b})} c) when fits_constant_bus => (V_LSHL_ADD_U64 a b c);
    lshl_add_pointer: divergent [I64] (PtrAdd c {sole (Shl a {small_shift b})}) when fits_constant_bus => (V_LSHL_ADD_U64 a b c);
    add_64_scalar: uniform [I64] (Add a b) => (S_ADD_U64_PSEUDO a b);
    add_64: any [I64] (Add a b) => (V_ADD_U64_PSEUDO a b);
    add_pointer_scalar: uniform [I64] (PtrAdd a b) => (S_ADD_U64_PSEUDO a b);
    add_pointer: any [I64] (PtrAdd a b) => (V_ADD_U64_PSEUDO a b);
    sub_64_scalar: uniform [I64] (Sub a b) => (S_SUB_U64_PSEUDO a b);
    sub_64: any [I64] (Sub a b) => (V_SUB_U64_PSEUDO a b);

    add_overflow_scalar: uniform [I32] (UAddO a b) when carry_stays_scalar => (S_UADDO_PSEUDO a b);
    add_overflow: any [I32] (UAddO a b) => (V_ADD_CO_U32 a b);
    sub_overflow_scalar: uniform [I32] (USubO a b) when carry_stays_scalar => (S_USUBO_PSEUDO a b);
    sub_overflow: any [I32] (USubO a b) => (V_SUB_CO_U32 a b);
    add_carry_scalar: uniform [I32] (UAddCarry a b c) => (S_ADD_CO_PSEUDO a b c);
    add_carry: any [I32] (UAddCarry a b c) => (V_ADDC_U32 a b c);
    sub_borrow_scalar: uniform [I32] (USubCarry a b c) => (S_SUB_CO_PSEUDO a b c);
    sub_borrow: any [I32] (USubCarry a b c) => (V_SUBB_U32 a b c);

    mad_16_gfx9: divergent [I16] (Add {sole (Mul a b)} c) if isGFX10Plus => (V_MAD_U16_gfx9 a b c);
    mad_16: divergent [I16] (Add {sole (Mul a b)} c) => (V_MAD_U16 a b c);
    add_negative_16: any [I16] (Add a {negated_inline b}) if isGFX8GFX9 => (V_SUB_U16 a b);
    add_16: any [I16] (Add a b) => (V_ADD_U16 a b);
    sub_16: any [I16] (Sub a b) => (V_SUB_U16 a b);
    mul_16: any [I16] (Mul a b) => (V_MUL_LO_U16 a b);
    mad_packed: any [V2I16] (Add (Mul a b) c) => (V_PK_MAD_U16 a b c);
    add_packed: any [V2I16] (Add a b) => (V_PK_ADD_U16 a b);
    sub_packed: any [V2I16] (Sub a b) => (V_PK_SUB_I16 a b);
    mul_packed: any [V2I16] (Mul a b) => (V_PK_MUL_LO_U16 a b);

    add_saturate: any [I32] (UAddSat a b) => {clamped (V_ADD_U32 a b)};
    add_saturate_carrying: any [I32] (UAddSat a b) => {clamped (V_ADD_CO_U32 a b)};
    sub_saturate: any [I32] (USubSat a b) => {clamped (V_SUB_U32 a b)};
    sub_saturate_carrying: any [I32] (USubSat a b) => {clamped (V_SUB_CO_U32 a b)};
    add_saturate_signed: any [I32] (SAddSat a b) => {clamped (V_ADD_I32 a b)};
    sub_saturate_signed: any [I32] (SSubSat a b) => {clamped (V_SUB_I32 a b)};
    add_saturate_16: any [I16] (UAddSat a b) => {clamped (V_ADD_U16 a b)};
    sub_saturate_16: any [I16] (USubSat a b) => {clamped (V_SUB_U16 a b)};
    add_saturate_signed_16: any [I16] (SAddSat a b) => {clamped (V_ADD_I16 a b)};
    sub_saturate_signed_16: any [I16] (SSubSat a b) => {clamped (V_SUB_I16 a b)};
    add_saturate_packed: any [V2I16] (UAddSat a b) => {clamped (V_PK_ADD_U16 a b)};
    sub_saturate_packed: any [V2I16] (USubSat a b) => {clamped (V_PK_SUB_U16 a b)};
    add_saturate_signed_packed: any [V2I16] (SAddSat a b) => {clamped (V_PK_ADD_I16 a b)};
    sub_saturate_signed_packed: any [V2I16] (SSubSat a b) => {clamped (V_PK_SUB_I16 a b)};

    abs_difference_scalar: uniform [I32] (Abs {sole (Sub a b)}) => (S_ABSDIFF_I32 a b);
    abs_scalar: uniform [I32] (Abs a) => (S_ABS_I32 a);
    abs: any [I32] (Abs a) => (V_MAX_I32 (V_SUB_U32 0 a) a);
    abs_carrying: any [I32] (Abs a) => (V_MAX_I32 (V_SUB_CO_U32 0 a) a);

    // The factor is just under 2^32.
    reciprocal: any [I32] (URecip a) => {short (V_CVT_U32_F32 {short (V_MUL_F32 0x4f7ffffe {short (V_RCP_IFLAG_F32 {short (V_CVT_F32_U32 a)})})})};
    mul_scalar: uniform [I32] (Mul a b) => (S_MUL_I32 a b);
    mul_by_shift_and_add: divergent [I32] (Mul a {one_past_power b}) => (V_LSHL_ADD_U32 a b a);
    mul: any [I32] (Mul a b) => (V_MUL_LO_U32 a b);
    mul_64_scalar: uniform [I64] (Mul a b) => (S_MUL_U64 a b);
    mul_64: any [I64] (Mul a b) => (V_MUL_U64 a b);
    mul_high_scalar: uniform [I32] (MulHiU a b) => (S_MUL_HI_U32 a b);
    mul_high: any [I32] (MulHiU a b) => (V_MUL_HI_U32 a b);
    mul_high_signed_scalar: uniform [I32] (MulHiS a b) => (S_MUL_HI_I32 a b);
    mul_high_signed: any [I32] (MulHiS a b) => (V_MUL_HI_I32 a b);
    mul_u24: any [I32] (MulU24 a b) => (V_MUL_U32_U24 a b);
    mul_i24: any [I32] (MulI24 a b) => (V_MUL_I32_I24 a b);
    mul_high_u24: any [I32] (MulHiU24 a b) => (V_MUL_HI_U32_U24 a b);
    mul_high_i24: any [I32] (MulHiI24 a b) => (V_MUL_HI_I32_I24 a b);
    mul_wide: any [I32] (UMulLoHi a b) => {both_halves root};
    mul_wide_signed: any [I32] (SMulLoHi a b) => {both_halves root};
    mad_u64_no_carry: any [I64] (MadU64U32 a b c) => {first_result root (V_MAD_NC_U64_U32 a b c)};
    mad_i64_no_carry: any [I64] (MadI64I32 a b c) => {first_result root (V_MAD_NC_I64_I32 a b c)};
    mad_u64_early_clobber: any [I64] (MadU64U32 a b c) => (V_MAD_U64_U32_gfx11 a b c);
    mad_i64_early_clobber: any [I64] (MadI64I32 a b c) => (V_MAD_I64_I32_gfx11 a b c);
    mad_u64: any [I64] (MadU64U32 a b c) => (V_MAD_U64_U32 a b c);
    mad_i64: any [I64] (MadI64I32 a b c) => (V_MAD_I64_I32 a b c);

    add_lshl: divergent [I32] (Shl {sole (Add a b)} {amount c}) when fits_constant_bus => (V_ADD_LSHL_U32 a b c);
    shifted_mask_scalar: uniform [I32] (Shl (Add (Shl 1 a) (-1)) b) => (S_BFM_B32 a b);
    shifted_mask: divergent [I32] (Shl (Add (Shl 1 a) (-1)) b) => (V_BFM_B32 a b);
    low_bits_by_shifts: divergent [I32] (Srl {sole (Shl a (Sub 32 b))} (Sub 32 b)) when is_narrow_field => (V_BFE_U32 a 0 b);
    signed_low_bits_by_shifts: divergent [I32] (Sra {sole (Shl a (Sub 32 b))} (Sub 32 b)) when is_narrow_field => (V_BFE_I32 a 0 b);
    field_by_shifts: any [I32] (Srl a b) => {constant_field root};
    signed_field_by_shifts: any [I32] (Sra a b) => {constant_field root};
    high_half_true16: divergent [I32] (Srl a 16) if UseRealTrue16Insts => {halves {high16 a} (V_MOV_B16 0)};
    shl_scalar: uniform [I32] (Shl a {amount b}) => (S_LSHL_B32 a b);
    srl_scalar: uniform [I32] (Srl a {amount b}) => (S_LSHR_B32 a b);
    sra_scalar: uniform [I32] (Sra a {amount b}) => (S_ASHR_I32 a b);
    shl: any [I32] (Shl a {amount b}) => (V_LSHLREV_B32 b a);
    srl: any [I32] (Srl a {amount b}) => (V_LSHRREV_B32 b a);
    sra: any [I32] (Sra a {amount b}) => (V_ASHRREV_I32 b a);
    shl_64_scalar: uniform [I64] (Shl a {amount_64 b}) => (S_LSHL_B64 a b);
    srl_64_scalar: uniform [I64] (Srl a {amount_64 b}) => (S_LSHR_B64 a b);
    sra_64_scalar: uniform [I64] (Sra a {amount_64 b}) => (S_ASHR_I64 a b);
    shl_64_gfx6: any [I64] (Shl a {amount_64 b}) => (V_LSHL_B64 a b);
    srl_64_gfx6: any [I64] (Srl a {amount_64 b}) => (V_LSHR_B64 a b);
    sra_64_gfx6: any [I64] (Sra a {amount_64 b}) => (V_ASHR_I64 a b);
    shl_64: any [I64] (Shl a {amount_64 b}) => (V_LSHLREV_B64 b a);
    srl_64: any [I64] (Srl a {amount_64 b}) => (V_LSHRREV_B64 b a);
    sra_64: any [I64] (Sra a {amount_64 b}) => (V_ASHRREV_I64 b a);
    shl_16: any [I16] (Shl a {amount b}) => (V_LSHLREV_B16 b a);
    srl_16: any [I16] (Srl a {amount b}) => (V_LSHRREV_B16 b a);
    sra_16: any [I16] (Sra a {amount b}) => (V_ASHRREV_I16 b a);
    shl_packed: any [V2I16] (Shl a {amount b}) => (V_PK_LSHLREV_B16 b a);
    srl_packed: any [V2I16] (Srl a {amount b}) => (V_PK_LSHRREV_B16 b a);
    sra_packed: any [V2I16] (Sra a {amount b}) => (V_PK_ASHRREV_I16 b a);
    funnel_scalar: uniform [I32] (Fshr a b {imm c}) => {low (S_LSHR_B64 {pair b a} c)};
    funnel_scalar_variable: uniform [I32] (Fshr a b c) => {low (S_LSHR_B64 {pair b a} (S_AND_B32 c 31))};
    funnel_true16: any [I32] (Fshr a b c) if UseRealTrue16Insts => (V_ALIGNBIT_B32 a b {low16 c});
    funnel: any [I32] (Fshr a b c) => (V_ALIGNBIT_B32 a b c);
    rotate_scalar: uniform [I32] (Rotr a {imm b}) => {low (S_LSHR_B64 {pair a a} b)};
    rotate_scalar_variable: uniform [I32] (Rotr a b) => {low (S_LSHR_B64 {pair a a} (S_AND_B32 b 31))};
    rotate_true16: any [I32] (Rotr a b) if UseRealTrue16Insts => (V_ALIGNBIT_B32 a a {low16 b});
    rotate: any [I32] (Rotr a b) => (V_ALIGNBIT_B32 a a b);
};

/// A shift amount without a mask that the hardware applies anyway.
fn unmasked(amount: Value<'_>, used: u128) -> Option<Value<'_>> {
    let redundant = amount.with_constant(Op::And).filter(|&(value, mask)| (mask | value.known().zero) & used == used);
    Some(redundant.map_or(amount, |it| it.0))
}

pub(super) fn amount(value: Value) -> Option<Value> {
    unmasked(value, (value.vt().element_bits() - 1).into())
}

fn amount_64(value: Value) -> Option<Value> {
    unmasked(value, 63)
}

fn small_shift(value: Value) -> Option<Value> {
    value.constant().filter(|&amount| amount <= 4).map(|_| value)
}

/// Subtracting 17 to 64 needs no literal, and adding its negative does.
fn negated_inline(value: Value) -> Option<Value> {
    value
        .signed_constant()
        .filter(|number| (-64..-16).contains(number))
        .map(|number| value.graph().immediate(-number as i64))
}

fn carry_stays_scalar(node: Value, _: &[Value]) -> bool {
    let takes_carry = |user: Value| {
        let opcode = user.machine().map(|machine| machine.opcode);
        matches!(user.op(), Op::UAddCarry | Op::USubCarry)
            || matches!(opcode, Some(Opcode::S_ADD_CO_PSEUDO | Opcode::S_SUB_CO_PSEUDO))
    };
    node.result(1).users().all(takes_carry)
}

/// Stands for a node with a second result, if nothing reads that.
fn first_result<'g>(args: &[Value<'g>], _: Vt) -> Option<Value<'g>> {
    (!args[0].result(1).is_used()).then_some(args[1])
}

/// A product's two halves, from a multiply-add of zero.
fn both_halves<'g>(args: &[Value<'g>], vt: Vt) -> Option<Value<'g>> {
    let (node, graph) = (args[0], args[0].graph());
    let op = if node.is(Op::UMulLoHi) { Op::MadU64U32 } else { Op::MadI64I32 };
    let product =
        crate::matcher::by_rules(graph.node2(op, [I64, I1], &[node.arg(0), node.arg(1), graph.immediate(0)])[0]);
    graph.replace(node.result(1), high(&[product], vt)?);
    low(&[product], vt)
}

/// A 32-bit multiply-add as the low half of a 64-bit one.
fn multiply_add_low<'g>(args: &[Value<'g>], vt: Vt) -> Option<Value<'g>> {
    let graph = args[0].graph();
    let opcode =
        if graph.env.has(Feature::MadIntraFwdBug) { Opcode::V_MAD_U64_U32_gfx11 } else { Opcode::V_MAD_U64_U32 };
    let addend = imm(args[2]).filter(|_| is_inline(args[2])).or_else(|| pair(&[args[2], graph.undef(I32)], I64))?;
    low(&[graph.instr(opcode).args([args[0], args[1], addend]).values(&[I64, I1])], vt)
}

/// The source, offset and width of a field that shifts and masks by constants extract, and whether it is signed.
fn field_of(node: Value<'_>) -> Option<(Value<'_>, u32, u32, bool)> {
    let inner = node.arg(0);
    match (node.op(), inner.op()) {
        (Op::And, Op::Srl) => inner
            .shift_by(Op::Srl)
            .zip(mask_length(node.arg(1).constant()?))
            .map(|(it, width)| (it.0, it.1, width, false)),
        (Op::Srl, Op::And) => {
            let offset = node.shift_by(Op::Srl)?.1;
            Some((inner.arg(0), offset, mask_length(inner.arg(1).constant()? >> offset)?, false))
        }
        (Op::Srl | Op::Sra, Op::Shl) => {
            let (up, down) = (inner.shift_by(Op::Shl)?.1, node.shift_by(node.op())?.1);
            (0 < up && up <= down).then(|| (inner.arg(0), down - up, 32 - down, node.is(Op::Sra)))
        }
        (Op::SignExtendInReg, Op::Srl) => {
            inner.shift_by(Op::Srl).map(|it| (it.0, it.1, node.inner_type().bits(), true))
        }
        (Op::BfeU32 | Op::BfeI32, _) => {
            Some((inner, node.arg(1).constant()? as u32 & 31, node.arg(2).constant()? as u32 & 31, node.is(Op::BfeI32)))
        }
        _ => None,
    }
}

pub(super) fn constant_field<'g>(args: &[Value<'g>], vt: Vt) -> Option<Value<'g>> {
    let (source, offset, width, signed) = field_of(args[0]).filter(|field| field.2 < 32)?;
    let graph = source.graph();
    Some(if source.is_divergent() {
        graph
            .instr(if signed { Opcode::V_BFE_I32 } else { Opcode::V_BFE_U32 })
            .arg(source)
            .imm(offset)
            .imm(width)
            .value(vt)
    } else {
        graph
            .instr(if signed { Opcode::S_BFE_I32 } else { Opcode::S_BFE_U32 })
            .arg(source)
            .imm(offset | width << 16)
            .value(vt)
    })
}

/// The hardware takes a width of 32 for 0.
fn is_narrow_field(_: Value, sources: &[Value]) -> bool {
    sources[1].active_bits() <= 5
}

fn is_above(test: Value) -> Option<Value> {
    (test.is(Op::SetCc) && test.cond() == Cond::UGT).then_some(test)
}

/// The `n` of a constant that is `2^n + 1`.
fn one_past_power(value: Value) -> Option<Value> {
    value
        .constant()?
        .checked_sub(1)
        .filter(|it| it.is_power_of_two())
        .map(|power| value.graph().immediate(power.ilog2()))
}
