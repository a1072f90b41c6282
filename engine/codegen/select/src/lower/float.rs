//! Minimum and maximum, rounding, and taking floats apart.

use wavebolt_isa::Feature;

use crate::graph::*;
use crate::legality::Legality;

pub(super) fn lower(node: Value) -> Option<Value> {
    use Op::*;
    let x = node.arg(0);
    Some(match node.op() {
        FMinNum | FMaxNum | FMinimumNum | FMaximumNum => return min_max_number(node),
        // Only the packed instruction exists.
        FMinimum | FMaximum => {
            let pairs = node.args::<2>().map(|half| node.graph().build_vector(&[half, node.graph().undef(F16)]));
            node.remake_as(V2F16, &pairs).lane(0)
        }
        FRound => {
            let whole = x.apply(FTrunc);
            whole + (x - whole).apply(FAbs).compare(Cond::OGE, 0.5).select(x.like(1.0), 0.0).with(FCopySign, x)
        }
        FLdexp if node.arg(1).vt() == I16 => return None,
        FLdexp => node.remake(&[x, node.arg(1).with(SMax, -0x8000).with(SMin, 0x7fff).trunc(I16)]),
        // The rest are for doubles on gfx6, which cannot round them.
        FTrunc => truncate_double(x),
        // llc adds zero here, which loses the sign of a zero, and subtracts a fraction that may have been rounded.
        FCeil => step_from_whole(x, Cond::OGT, 1.0),
        FFloor => step_from_whole(x, Cond::OLT, -1.0),
        // The difference loses the sign of a zero.
        FRoundEven => {
            let large = x.like(2f64.powi(52)).with(FCopySign, x);
            x.apply(FAbs).compare(Cond::OGT, 2f64.powi(52) - 0.5).select(x, (x + large - large).with(FCopySign, x))
        }
        _ => node.graph().not_built(node, node.vt()),
    })
}

pub(super) fn expand(node: Value) -> Option<Value> {
    let [a, b] = (node.operands().len() > 1).then(|| node.args())?;
    Some(match node.op() {
        Op::FSub => a + -b,
        Op::Fmad => a * b + node.arg(2),
        Op::FMinimum | Op::FMaximum => {
            let ignoring_nan = a.with(if node.is(Op::FMinimum) { Op::FMinNumIeee } else { Op::FMaxNumIeee }, b);
            let no_nans = node.has(Flags::NO_NANS) || a.is_never_nan() && b.is_never_nan();
            if no_nans {
                ignoring_nan
            } else {
                a.compare(Cond::UNO, b).select(a.like(a.vt().quiet_nan()), ignoring_nan)
            }
        }
        Op::FMinimumNum | Op::FMaximumNum => choose_number(node),
        Op::FPow if node.vt() == F32 => b.with(Op::FMulLegacy, a.apply(Op::HwLog)).apply(Op::HwExp),
        Op::FPow if node.vt() == F16 => a.resize_float(F32).with(Op::FPow, b.resize_float(F32)).resize_float(F16),
        _ => return None,
    })
}

/// In IEEE mode the instructions pass on a signaling NaN, so the operands are quieted first.
fn min_max_number(node: Value) -> Option<Value> {
    let is_min = matches!(node.op(), Op::FMinNum | Op::FMinimumNum);
    let ieee = if is_min { Op::FMinNumIeee } else { Op::FMaxNumIeee };
    if !node.target().is_legal(ieee, node.vt()) {
        return Some(super::vector::unroll(node)[0]);
    }
    let is_quiet = |operand: Value| node.has(Flags::NO_NANS) || operand.is_never_signaling();
    let [a, b] = node
        .graph()
        .env
        .mode
        .ieee
        .then(|| node.args().map(|it| if is_quiet(it) { it } else { it.apply(Op::FCanonicalize) }))?;
    Some(a.with(ieee, b))
}

/// Clears the mantissa bits that lie below the binary point.
fn truncate_double(x: Value) -> Value {
    let (bits, high) = (x.to_bits(), x.halves()[1]);
    let exponent = high.with2(Op::BfeU32, 20, 11) - 1023;
    let whole = bits & !bits.like(low_bits(52)).sra(exponent);
    let signed_zero = high.like(0).join(high & I32.sign_bit());
    exponent.compare(Cond::GT, 51).select(bits, exponent.compare(Cond::LT, 0).select(signed_zero, whole)).bitcast(F64)
}

pub(super) fn split_exponent(node: Value<'_>) -> [Value<'_>; 2] {
    let x = node.arg(0);
    let mut parts = [x.apply(Op::FrexpMant), x.convert(Op::FrexpExp, if x.vt() == F16 { I16 } else { I32 })];
    if !node.target_has(Feature::CiInsts) {
        let is_finite = x.apply(Op::FAbs).compare(Cond::OLT, f64::INFINITY);
        parts = [is_finite.select(parts[0], x), is_finite.select(parts[1], 0)];
    }
    [parts[0], parts[1].resize(Op::SignExtend, node.result(1).vt())]
}

/// `minimumnum` or `maximumnum` by comparisons, for a type that has no instruction for it.
fn choose_number(node: Value) -> Value {
    let ([mut a, mut b], is_max) = (node.args(), node.is(Op::FMaximumNum));
    let may_be_nan = |value: Value| !node.has(Flags::NO_NANS) && !value.is_never_nan();
    if may_be_nan(a) {
        a = a.compare(Cond::UNO, a).select(b, a);
    }
    if may_be_nan(node.arg(1)) {
        b = b.compare(Cond::UNO, b).select(a, b);
    }
    let chosen = a.compare(if is_max { Cond::GT } else { Cond::LT }, b).select(a, b);
    if node.has(Flags::NO_SIGNED_ZEROS) || node.operands().any(|it| it.float().is_some_and(|number| number != 0.0)) {
        return chosen;
    }
    let is_better_zero = a.to_bits().compare(Cond::EQ, if is_max { 0 } else { a.vt().sign_bit() });
    chosen.compare(Cond::EQ, 0.0).select(is_better_zero.select(a, chosen), chosen)
}

/// `x` truncated, and then moved by `step` if it lies on that side.
fn step_from_whole(x: Value, side: Cond, step: f64) -> Value {
    let whole = x.apply(Op::FTrunc);
    x.compare(side, whole).select(whole + x.like(step), whole)
}
