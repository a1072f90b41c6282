//! Minimum and maximum: three-way forms, medians and clamps.

use wavebolt_isa::Feature;

use crate::constants::is_inline;
use crate::graph::*;

pub fn fold_special_bound(node: Value) -> Option<Value> {
    let [value, bound] = node.args();
    if !node.op().is_float_min_max() || matches!(node.op(), Op::FMinNumIeee | Op::FMaxNumIeee) {
        return None;
    }
    let propagates_nan = matches!(node.op(), Op::FMinimum | Op::FMaximum);
    let is_min = matches!(node.op(), Op::FMinNum | Op::FMinimum | Op::FMinimumNum);
    let no_nans = node.has(Flags::NO_NANS);
    if bound.is(Op::Undef) {
        return Some(value);
    }
    match bound.float()? {
        number if number.is_nan() => {
            Some(if propagates_nan { bound.like(bound.splat()? | bound.vt().quiet_bit()) } else { value })
        }
        number if number.is_finite() => None,
        number if is_min == (number < 0.0) => (!propagates_nan || no_nans).then_some(bound),
        _ => (propagates_nan || no_nans).then_some(value),
    }
}

fn three_way(node: Value) -> Option<Op> {
    use Op::*;
    let has = |feature| node.target_has(feature);
    let ordinary = node.vt().element_bits() == 32 || node.vt().element_bits() == 16 && has(Feature::Gfx9Insts);
    let packed = node.vt() == V2F16;
    let (op, available) = match node.op() {
        SMin => (SMin3, ordinary),
        SMax => (SMax3, ordinary),
        UMin => (UMin3, ordinary),
        UMax => (UMax3, ordinary),
        FMinNum | FMinNumIeee | FMinimumNum => (FMin3, ordinary),
        FMaxNum | FMaxNumIeee | FMaximumNum => (FMax3, ordinary),
        FMinimum | FMaximum => {
            let feature = match node.vt() {
                F32 => Feature::Minimum3Maximum3F32,
                F16 => Feature::Minimum3Maximum3F16,
                V2F16 => Feature::Minimum3Maximum3Pkf16,
                _ => return None,
            };
            return has(feature).then_some(if node.is(FMinimum) { FMinimum3 } else { FMaximum3 });
        }
        _ => return None,
    };
    (available && !packed && !node.vt().is_vector() && node.vt() != BF16).then_some(op)
}

pub fn form_three_way(node: Value) -> Option<Value> {
    let op = three_way(node)?;
    let [left, right] = node.args();
    let nested = |value| Value::sole(value).and_then(|value| value.binary(node.op()));
    nested(left).map(|[a, b]| a.with2(op, b, right)).or_else(|| nested(right).map(|[a, b]| left.with2(op, a, b)))
}

pub fn form_integer_median(node: Value) -> Option<Value> {
    let (inner, outer_bound) = node.with_constant(node.op())?;
    let (value, inner_bound) = inner.sole()?.with_constant(node.op().opposite()?)?;
    let signed = matches!(node.op(), Op::SMin | Op::SMax);
    let (low, high) =
        if matches!(node.op(), Op::SMin | Op::UMin) { (inner_bound, outer_bound) } else { (outer_bound, inner_bound) };
    let in_order = node.like(low).compare(if signed { Cond::LT } else { Cond::ULT }, high).is_one();
    let available = node.vt() == I32 || node.vt() == I16 && node.target_has(Feature::Gfx9Insts);
    (in_order && available).then(|| value.with2(if signed { Op::SMed3 } else { Op::UMed3 }, low, high))
}

pub fn form_float_median(node: Value) -> Option<Value> {
    let is_min = matches!(node.op(), Op::FMinNum | Op::FMinNumIeee | Op::FMinimumNum | Op::FMinLegacy);
    let [inner, high] = node.args();
    let [value, low] = inner.sole().filter(|_| is_min)?.binary(node.op().opposite()?)?;
    let has = |feature| node.target_has(feature);
    let supported = match node.vt() {
        F32 | F64 => true,
        F16 => has(Feature::Insts16Bit),
        V2F16 => has(Feature::Vop3p),
        _ => false,
    };
    if !supported || low.float()?.partial_cmp(&high.float()?)?.is_gt() {
        return None;
    }
    if node.graph().env.mode.dx10_clamp && low.is_float(0.0) && high.is_float(1.0) {
        return Some(value.apply(Op::Clamp));
    }
    // Two literals would not fit the longer encoding, and a signaling NaN would come out differently.
    let is_cheap = |bound: Value| !bound.has_one_use() || is_inline(bound);
    let has_median = node.vt() == F32 || node.vt() == F16 && has(Feature::Gfx9Insts);
    (has_median && value.is_never_signaling() && is_cheap(low) && is_cheap(high))
        .then(|| value.with2(Op::FMed3, low, high))
}

pub fn median_to_clamp(node: Value) -> Option<Value> {
    let is_unit_range = |a: Value, b: Value| a.is_float(0.0) && b.is_float(1.0) || a.is_float(1.0) && b.is_float(0.0);
    let [a, b, c] = node.args();
    if is_unit_range(a, b) {
        return Some(c.apply(Op::Clamp));
    }
    // Only when NaN clamps to zero does the order of the operands not matter.
    let orders = [(a, b, c), (b, a, c)].into_iter().filter(|_| node.graph().env.mode.dx10_clamp);
    orders.into_iter().find(|&(_, low, high)| is_unit_range(low, high)).map(|(value, ..)| value.apply(Op::Clamp))
}

/// Without NaNs the two-operand `minnum` will do, where `minimum` has only a three-operand form.
pub fn ignore_nans(node: Value) -> Option<Value> {
    let op = match node.op() {
        Op::FMinimum => Op::FMinNumIeee,
        Op::FMaximum => Op::FMaxNumIeee,
        _ => return None,
    };
    let has_own = node.target_has(Feature::IeeeMinimumMaximumInsts);
    (node.has(Flags::NO_NANS) && !has_own && node.graph().has_operation(op, node.vt()))
        .then(|| node.arg(0).with(op, node.arg(1)))
}

/// A signed lower bound followed by an unsigned upper one is a signed range.
pub fn match_signedness(node: Value) -> Option<Value> {
    let [inner, bound] = node.binary(Op::UMin)?;
    (inner.is(Op::SMax) && inner.is_non_negative() && bound.is_non_negative()).then(|| inner.with(Op::SMin, bound))
}
