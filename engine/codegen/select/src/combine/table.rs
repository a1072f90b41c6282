//! Which rewrites each operation is offered to, in order.

use super::demanded::simplify_demanded_bits;
use super::uniform::widen_uniform;
use super::*;

/// Before the semicolon are the rewrites that always run, and after it those that `optnone` leaves out.
macro_rules! rewrites {
    ($($always:path),* $(; $($optional:path),*)?) => { (&[$($always,)* $($($optional),*)?], <[&str]>::len(&[$(stringify!($always)),*])) };
}

/// The rewrites, and how many of them always run.
pub fn rewrites_for(node: Value<'_>) -> (&'static [Rewrite], usize) {
    use Op::*;
    use {arithmetic as arith, reassociate::*, select::fold_into_select};
    match node.op() {
        TokenFactor => rewrites![chains::flatten_token_factor],
        Load => rewrites![
            loads::drop_unused; loads::forward_stored_value, chains::relax_chain, loads::split_misaligned,
            loads::load_as_dwords, loads::widen_scalar_load
        ],
        Store => rewrites![
            stores::store_before_bitcast, stores::drop_useless, stores::store_float_as_integer,
            stores::simplify_truncated_value, stores::absorb_truncation, stores::drop_overwritten;
            chains::relax_chain, stores::split_misaligned, stores::store_as_dwords, shifts::expose_offset_in_address
        ],
        Atomic => rewrites![; shifts::expose_offset_in_address],
        Add => rewrites![
            refold, arith::fold_added_constant, fold_into_select, reassociate, arith::cancel_in_sum,
            simplify_demanded_bits, arith::sum_to_difference, arith::add_to_or, widen_uniform;
            multiply::wide_multiply_add, gather_uniform_operands, arith::add_high_half_only, dot::form_byte_product,
            arith::add_with_carry
        ],
        PtrAdd => rewrites![
            refold, arith::offset_symbol, arith::merge_pointer_offsets, arith::add_to_or,
            arith::hoist_pointer_constant; multiply::wide_multiply_add, arith::add_high_half_only,
            arith::add_uniform_offset_first
        ],
        Sub => rewrites![
            refold, fold_into_select, arith::simplify_difference, widen_uniform; arith::add_high_half_only,
            arith::subtract_with_borrow
        ],
        UAddO | USubO | SAddO | SSubO => rewrites![refold, arith::drop_unused_overflow],
        AddChain | SubChain => rewrites![arith::break_carry_chain],
        UAddCarry | USubCarry => rewrites![; arith::absorb_into_carry],
        UAddSat | USubSat | SAddSat | SSubSat => rewrites![refold],
        Mul => rewrites![
            refold, fold_into_select, multiply::by_constant, reassociate, simplify_demanded_bits, widen_uniform;
            multiply::distribute_increment, multiply::narrow_to_24_bits
        ],
        MulHiU | MulHiS => rewrites![refold, multiply::high_by_constant; multiply::narrow_high_to_24_bits],
        UMulLoHi | SMulLoHi => rewrites![refold, multiply::drop_unused_half; multiply::narrow_both_to_24_bits],
        MulU24 | MulI24 | MulHiU24 | MulHiI24 => rewrites![refold; multiply::simplify_24_bit_operands],
        UDiv | SDiv | URem | SRem => {
            rewrites![refold, fold_into_select, divide::by_constant, divide::share_with_remainder]
        }
        And => rewrites![
            refold, logic::same_operands, fold_into_select, logic::known_result, reassociate, logic::absorb_mask,
            loads::narrow, loads::mask_to_zero_extension, compare::merge_comparisons, logic::hoist_common_operation,
            logic::factor_shifts, simplify_demanded_bits, widen_uniform; logic::split_wide_constant,
            logic::extract_aligned_field, compare::merge_class_tests, logic::mask_to_select, permute::merge_byte_masks
        ],
        Or => rewrites![
            refold, logic::same_operands, fold_into_select, logic::known_result, compare::merge_comparisons,
            logic::merge_masks, reassociate, logic::absorb_in_or, logic::hoist_common_operation, logic::factor_shifts,
            shifts::form_rotate, simplify_demanded_bits, logic::merge_by_mask, widen_uniform;
            compare::merge_class_tests, permute::merge_byte_masks, permute::gather_bytes, logic::or_into_low_half,
            logic::split_wide_constant
        ],
        Xor => rewrites![
            refold, logic::same_operands, fold_into_select, reassociate, logic::xor_to_or, logic::push_not_inwards,
            arith::form_abs, logic::hoist_common_operation, logic::factor_shifts, simplify_demanded_bits,
            widen_uniform; logic::split_wide_constant, float_sign::xor_as_negation, gather_uniform_operands
        ],
        Shl => rewrites![
            refold, fold_into_select, logic::known_result, shifts::narrow_masked_amount, shifts::simplify_left,
            simplify_demanded_bits, widen_uniform; shifts::narrow_left
        ],
        Srl => rewrites![
            refold, fold_into_select, logic::known_result, shifts::simplify_logical_right,
            shifts::narrow_masked_amount, simplify_demanded_bits, shifts::commute_with_logic, loads::narrow,
            multiply::form_high_product, widen_uniform; shifts::narrow_logical_right
        ],
        Sra => rewrites![
            refold, fold_into_select, shifts::simplify_arithmetic_right, shifts::narrow_masked_amount,
            simplify_demanded_bits, shifts::commute_with_logic, multiply::form_high_product, loads::narrow,
            widen_uniform; shifts::narrow_arithmetic_right
        ],
        Rotl | Rotr | Fshl | Fshr => rewrites![refold, shifts::simplify_funnel, simplify_demanded_bits],
        SMin | SMax | UMin | UMax => rewrites![
            refold, logic::same_operands, reassociate, min_max::match_signedness, simplify_demanded_bits,
            widen_uniform; min_max::form_three_way, min_max::form_integer_median
        ],
        Abs | Ctpop | Bswap | BitReverse | CtlzZeroUndef | CttzZeroUndef | Freeze => {
            rewrites![refold, arith::simplify_unary]
        }
        Ctlz | Cttz => rewrites![refold, arith::simplify_unary],
        BfeU32 | BfeI32 => rewrites![; shifts::simplify_field_extract],
        ZeroExtend => rewrites![refold, casts::zero_extend, loads::extend, casts::extend_select],
        SignExtend => rewrites![refold, casts::sign_extend, loads::extend, casts::extend_select],
        AnyExtend => rewrites![refold, casts::any_extend, loads::extend, casts::extend_select],
        SignExtendInReg => rewrites![
            refold,
            casts::sign_extend_in_register,
            simplify_demanded_bits,
            loads::narrow,
            loads::sign_extend_in_place
        ],
        AssertZext | AssertSext => rewrites![refold, casts::merge_assertions],
        Truncate => rewrites![
            refold, casts::truncate_early, simplify_demanded_bits, loads::narrow, casts::narrow_operation;
            vectors::truncate_to_lane, casts::narrow_wide_shift
        ],
        Bitcast => rewrites![refold, vectors::bitcast_constants, loads::load_as_cast_type, vectors::bitcast_lanes],
        BuildPair => rewrites![refold, loads::join_adjacent],
        SetCc => rewrites![
            refold, compare::simplify, widen_uniform; compare::compare_mask, compare::form_class_test
        ],
        Select if node.arg(0).vt().is_vector() => {
            rewrites![refold, select::simplify, select::form_min_max, select::from_signs]
        }
        Select => rewrites![
            refold, select::simplify, select::merge_nested, select::form_min_max, select::from_bit,
            select::form_defined_count, select::hoist_common_operation, widen_uniform;
            float_sign::pull_sign_out_of_select, select::constant_to_false_side, select::form_legacy_min_max,
            select::form_bit_scan, select::reuse_compared_value
        ],
        BranchIf => rewrites![select::branch_on_frozen, select::branch_on_comparison],
        FAdd => rewrites![
            refold, fold_into_select, float::simplify_sum, fuse::fuse_sum; fuse::fuse_doubling
        ],
        FSub => rewrites![
            refold, fold_into_select, float::simplify_difference, fuse::fuse_difference; fuse::fuse_doubling
        ],
        FMul => rewrites![
            refold, fold_into_select, float::simplify_product, float::form_abs, fuse::distribute;
            float::scale_by_selection
        ],
        FDiv => rewrites![refold, fold_into_select, float::simplify_quotient],
        Fma => rewrites![refold, float::simplify_fused; dot::form_half_product],
        Fmad => rewrites![refold, float::simplify_fused],
        FNeg => rewrites![refold, float_sign::negate_operands; float_sign::push_negation_down],
        FAbs => rewrites![refold, float_sign::simplify_abs],
        FCopySign => rewrites![float_sign::simplify_copy_sign],
        FCanonicalize => rewrites![; float::simplify_canonicalize],
        FMinNum | FMaxNum | FMinNumIeee | FMaxNumIeee | FMinimum | FMaximum | FMinimumNum | FMaximumNum
        | FMinLegacy | FMaxLegacy => rewrites![
            refold, min_max::fold_special_bound; min_max::form_three_way, min_max::form_float_median,
            min_max::ignore_nans
        ],
        FMed3 => rewrites![; min_max::median_to_clamp],
        Clamp | Rcp | FFloor | FCeil | FTrunc | FRoundEven => rewrites![refold, float::simplify_unary],
        FpExtend | FpRound | Fp16ToFp | FpToFp16 => rewrites![refold, float::simplify_resize],
        FpToSint | FpToUint | SintToFp | UintToFp => rewrites![refold, float::simplify_conversion],
        CvtF32UByte => rewrites![refold; float::choose_byte],
        FrexpExp => rewrites![; float_sign::ignore_sign],
        FpClass => rewrites![; compare::trivial_class_test],
        ExtractElement => rewrites![
            refold, vectors::extract_from_cast, vectors::scalarize_operation, vectors::drop_unread_lanes,
            loads::load_one_lane; vectors::extract_by_selection, vectors::extract_from_dword
        ],
        InsertElement => rewrites![refold, vectors::insertions_to_build; vectors::insert_by_selection],
        BuildVector | Concat => rewrites![vectors::rebuild],
        ExtractSubvector => rewrites![refold, vectors::slice_of_build, loads::load_one_lane],
        _ => rewrites![],
    }
}
