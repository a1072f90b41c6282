//! Sine, cosine, logarithms and exponentials, from the hardware's base-2 and per-turn functions.

use std::f64::consts::{LN_2, LOG2_E, LOG10_2, TAU};

use wavebolt_isa::Feature;

use crate::graph::*;

/// A factor too precise for one single, split two ways: for use with `fma`, and into parts with short mantissas.
struct SplitFactor {
    for_fma: [u32; 2],
    short: [u32; 2],
}

struct Logarithm {
    of_two: f64,
    split: SplitFactor,
    /// The logarithm of the 2^32 by which a denormal is scaled.
    of_scale: u32,
}

const NATURAL_LOG: Logarithm = Logarithm {
    of_two: LN_2,
    split: SplitFactor { for_fma: [0x3f31_7217, 0x3377_d1cf], short: [0x3f31_7000, 0x3805_fdf4] },
    of_scale: 0x41b1_7218,
};

const DECIMAL_LOG: Logarithm = Logarithm {
    of_two: LOG10_2,
    split: SplitFactor { for_fma: [0x3e9a_209a, 0x3284_fbcf], short: [0x3e9a_2000, 0x369a_84fb] },
    of_scale: 0x411a_209b,
};

struct Exponential {
    /// The base's binary logarithm.
    split: SplitFactor,
    /// The inputs past which the result is zero and infinite.
    limits: [u32; 2],
    /// The input below which the result is denormal, what to add to it then, and what undoes that.
    rescue: (u32, f64, u32),
}

const NATURAL_EXP: Exponential = Exponential {
    split: SplitFactor { for_fma: [0x3fb8_aa3b, 0x32a5_705f], short: [0x3fb8_a000, 0x39a3_b295] },
    limits: [0xc2ce_8ed0, 0x42b1_7218],
    rescue: (0xc2ae_ac50, 64.0, 0x114b_4ea4),
};

const DECIMAL_EXP: Exponential = Exponential {
    split: SplitFactor { for_fma: [0x4054_9a78, 0x3397_9a37], short: [0x4054_9000, 0x3a27_84bc] },
    limits: [0xc233_69f4, 0x421a_209b],
    rescue: (0xc217_b818, 32.0, 0x0a4f_b11f),
};

pub(super) fn may_be_denormal(x: Value) -> bool {
    let is_from_half = x.is(Op::Fp16ToFp) || x.unary(Op::FpExtend).is_some_and(|it| it.vt() == F16);
    x.vt() == F32 && !is_from_half && !x.is(Op::FrexpMant) && x.graph().env.mode.f32.input
}

pub(super) fn lower(node: Value) -> Value {
    let x = node.arg(0);
    let approximate = node.has(Flags::APPROXIMATE);
    match node.op() {
        Op::FSin | Op::FCos => {
            let turns = x * (1.0 / TAU);
            let reduced = if node.target_has(Feature::TrigReducedRange) { turns.apply(Op::Fract) } else { turns };
            reduced.apply(if node.is(Op::FSin) { Op::HwSin } else { Op::HwCos })
        }
        Op::FLog2 => match scaled_log2(x) {
            (log, Some(was_scaled)) => log - was_scaled.select(x.like(32.0), 0.0),
            (log, None) => log,
        },
        Op::FLog | Op::FLog10 => {
            let base = if node.is(Op::FLog) { &NATURAL_LOG } else { &DECIMAL_LOG };
            if approximate || x.vt() == F16 { rough_log(x, base) } else { precise_log(node, base) }
        }
        Op::FExp2 if may_be_denormal(x) => {
            let is_tiny = x.compare(Cond::OLT, -126.0);
            (x + is_tiny.select(x.like(64.0), 0.0)).apply(Op::HwExp) * is_tiny.select(x.like(2f64.powi(-64)), 1.0)
        }
        Op::FExp2 => x.apply(Op::HwExp),
        op if approximate => rough_exp(x, op),
        op if x.vt() == F16 => rough_exp(x.resize_float(F32), op).resize_float(F16),
        op => precise_exp(node, if op == Op::FExp { &NATURAL_EXP } else { &DECIMAL_EXP }),
    }
}

/// `v_log_f32` flushes its input, so a denormal is first scaled by 2^32. Also gives whether it was.
fn scaled_log2(x: Value) -> (Value, Option<Value>) {
    let is_tiny = may_be_denormal(x).then(|| x.compare(Cond::OLT, f64::from(f32::MIN_POSITIVE)));
    let input = is_tiny.map_or(x, |is_tiny| x * is_tiny.select(x.like(2f64.powi(32)), 1.0));
    (input.apply(if x.vt() == F16 { Op::FLog2 } else { Op::HwLog }), is_tiny)
}

fn rough_log<'g>(x: Value<'g>, base: &Logarithm) -> Value<'g> {
    let (log, Some(was_scaled)) = scaled_log2(x) else { return scaled_log2(x).0 * base.of_two };
    let offset = was_scaled.select(x.like(-32.0 * base.of_two), 0.0);
    if x.target_has(Feature::FastFmaf) { log.with2(Op::Fma, base.of_two, offset) } else { log * base.of_two + offset }
}

/// A value's top twelve mantissa bits and the rest, each of which multiplies exactly with a short factor.
fn short_parts(x: Value) -> (Value, Value) {
    let high = (x.to_bits() & 0xffff_f000_u32).bitcast(F32);
    (high, x - high)
}

fn precise_log<'g>(node: Value<'g>, base: &Logarithm) -> Value<'g> {
    let (log, was_scaled) = scaled_log2(node.arg(0));
    // Fusing these steps would change the error that they are meant to capture.
    node.graph().set_float_flags(node.flags() - Flags::CONTRACT);
    let mut result = if node.target_has(Feature::FastFmaf) {
        let [factor, rest] = base.split.for_fma;
        log * factor + log.with2(Op::Fma, rest, log.with2(Op::Fma, factor, -(log * factor)))
    } else {
        let ([factor, rest], (high, low)) = (base.split.short, short_parts(log));
        high * factor + (low * factor + (high * rest + low * rest))
    };
    if !node.has(Flags::NO_NANS | Flags::NO_INFS) {
        result = log.apply(Op::FAbs).compare(Cond::OLT, f64::INFINITY).select(result, log);
    }
    was_scaled.map_or(result, |was_scaled| result - was_scaled.select(log.like(base.of_scale), 0.0))
}

fn rough_exp<'g>(x: Value<'g>, op: Op) -> Value<'g> {
    let exp2 = |value: Value<'g>| value.apply(if x.vt() == F16 { Op::FExp2 } else { Op::HwExp });
    let factors = DECIMAL_EXP.split.short.map(|bits| f64::from(f32::from_bits(bits)));
    let power =
        |x: Value<'g>| if op == Op::FExp { exp2(x * LOG2_E) } else { exp2(x * factors[0]) * exp2(x * factors[1]) };
    if !may_be_denormal(x) {
        return power(x);
    }
    let (threshold, offset, undo) = if op == Op::FExp { NATURAL_EXP.rescue } else { DECIMAL_EXP.rescue };
    let is_tiny = x.compare(Cond::OLT, threshold);
    let result = power(is_tiny.select(x + offset, x));
    is_tiny.select(result * undo, result)
}

/// Splits `x * log2(base)` into a whole number, which becomes the exponent, and a precise remainder.
fn precise_exp<'g>(node: Value<'g>, base: &Exponential) -> Value<'g> {
    let x = node.arg(0);
    let (product, error) = if node.target_has(Feature::FastFmaf) {
        let [factor, rest] = base.split.for_fma;
        (x * factor, x.with2(Op::Fma, rest, x.with2(Op::Fma, factor, -(x * factor))))
    } else {
        let ([factor, rest], (high, low)) = (base.split.short, short_parts(x));
        (high * factor, high * rest + (low * factor + low * rest))
    };
    let whole = product.apply(Op::FRoundEven);
    let fraction = product - whole;
    fraction.drop_flags(Flags::CONTRACT);
    let result = (fraction + error).apply(Op::HwExp).with(Op::FLdexp, whole.convert(Op::FpToSint, I32));
    let result = x.compare(Cond::OLT, base.limits[0]).select(x.like(0.0), result);
    if node.has(Flags::NO_INFS) {
        result
    } else {
        x.compare(Cond::OGT, base.limits[1]).select(x.like(f64::INFINITY), result)
    }
}

/// A logarithm or exponential of a single that came from a half, with no correction of the hardware's result.
pub fn roughly(op: Op, x: Value<'_>) -> Value<'_> {
    match op {
        Op::FLog2 => x.apply(Op::HwLog),
        Op::FExp2 => x.apply(Op::HwExp),
        Op::FLog | Op::FLog10 => rough_log(x, if op == Op::FLog { &NATURAL_LOG } else { &DECIMAL_LOG }),
        _ => rough_exp(x, op),
    }
}
