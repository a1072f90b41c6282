//! Conversions between integers and floats, and between float formats.

use wavebolt_isa::Feature;

use crate::graph::*;

/// Conversions that are legal for their result's type, but not from or to bfloat.
pub(super) fn fix_legal_conversion(node: Value) -> Option<Value> {
    match node.op() {
        Op::SintToFp | Op::UintToFp if node.vt() == BF16 => {
            Some(node.remake_as(F32, &[node.arg(0)]).convert(Op::FpRound, BF16))
        }
        Op::FpToSint | Op::FpToUint if node.arg(0).vt() == BF16 => {
            Some(node.remake(&[node.arg(0).convert(Op::FpExtend, F32)]))
        }
        _ => None,
    }
}

pub(super) fn integer_to_float(node: Value) -> Option<Value> {
    let (source, signed) = (node.arg(0), node.is(Op::SintToFp));
    match (source.vt(), node.vt()) {
        (I16, F16) => None,
        (I16, _) => Some(node.remake(&[if signed { source.sext(I32) } else { source.zext(I32) }])),
        (_, F64) => {
            let [low, high] = source.halves();
            Some(high.convert(node.op(), F64).with(Op::FLdexp, node.graph().i32(32)) + low.convert(Op::UintToFp, F64))
        }
        (_, F32) => Some(wide_integer_to_single(source, signed)),
        (_, vt) => Some(node.remake_as(F32, &[source]).convert(Op::FpRound, vt)),
    }
}

/// Normalizes, converts the high dword with the low one as a sticky bit, and scales back.
fn wide_integer_to_single(source: Value<'_>, signed: bool) -> Value<'_> {
    let [low, high] = source.halves();
    let amount = match signed {
        // The sign must survive, so if the low dword's top bit differs from it, shift one less.
        true => (high.apply(Op::FfbhI32) - 1).with(Op::UMin, (low ^ high).sra(31) + 32),
        false => high.apply(Op::Ctlz),
    };
    let [low, high] = source.shl(amount).halves();
    let rounded = (high | low.with(Op::UMin, 1)).convert(if signed { Op::SintToFp } else { Op::UintToFp }, F32);
    rounded.with(Op::FLdexp, amount.like(32) - amount)
}

pub(super) fn float_to_integer(node: Value) -> Option<Value> {
    let (source, signed) = (node.arg(0), node.is(Op::FpToSint));
    let through_i32 =
        || node.remake_as(I32, &[source]).resize(if signed { Op::SignExtend } else { Op::ZeroExtend }, node.vt());
    match (source.vt(), node.vt()) {
        (F16, I16) => None,
        (BF16, _) => fix_legal_conversion(node),

        (F16, _) | (_, I16) => Some(through_i32()),
        _ if source.is(Op::Fp16ToFp) => Some(through_i32()),
        (vt, _) => {
            // A single has too few bits to hold the low dword of a negative number, so take its magnitude.
            let (whole, by_magnitude) = (source.apply(Op::FTrunc), signed && vt == F32);
            let value = if by_magnitude { whole.apply(Op::FAbs) } else { whole };
            let high = floor_of_scaled(value * 2f64.powi(-32));
            let low = high.with2(Op::Fma, -(2f64.powi(32)), value).convert(Op::FpToUint, I32);
            let result = low.join(high.convert(if by_magnitude { Op::FpToUint } else { node.op() }, I32));
            let sign = by_magnitude.then(|| whole.to_bits().sra(31)).map(|sign| sign.join(sign));
            Some(sign.map_or(result, |sign| (result ^ sign) - sign))
        }
    }
}

pub(super) fn resize_float(node: Value) -> Option<Value> {
    let (source, vt) = (node.arg(0), node.vt());
    let to_half = |value| {
        if node.is(Op::FpToFp16) { Value::convert(value, Op::FpToFp16, vt) } else { value.convert(Op::FpRound, vt) }
    };
    match (source.vt().element(), vt.element()) {
        (F64, _) if vt.is_vector() => Some(super::vector::unroll(node)[0]),
        (BF16, _) => Some(source.to_bits().anyext(I32).shl(16).bitcast(F32).convert(Op::FpExtend, vt)),
        (F16, F64) => Some(source.convert(Op::FpExtend, F32).convert(Op::FpExtend, F64)),
        (F32, BF16) if node.target_has(Feature::Bf16CvtInsts) => None,
        (F64, BF16) if node.target_has(Feature::Bf16CvtInsts) => Some(round_to_odd(source).convert(Op::FpRound, BF16)),
        (_, BF16) => Some(round_to_bfloat(source).trunc(I16).bitcast(BF16)),
        (F64, F32) | (F32 | F16, _) => None,
        _ if node.has(Flags::APPROXIMATE) => Some(to_half(source.convert(Op::FpRound, F32))),
        _ => Some(double_to_half(source).trunc(vt.as_int()).bitcast(vt)),
    }
}

/// A double as the single whose last bit is set if anything was lost, which can be rounded again without error.
fn round_to_odd(wide: Value) -> Value {
    let narrow = wide.convert(Op::FpRound, F32);
    let (bits, widened) = (narrow.to_bits(), narrow.convert(Op::FpExtend, F64));
    let keep = wide.compare(Cond::UEQ, widened) | (bits & 1).compare(Cond::NE, 0);
    let rounded_down = wide.apply(Op::FAbs).compare(Cond::OGT, widened.apply(Op::FAbs));
    keep.select(bits, bits + rounded_down.select(bits.like(1), -1)).bitcast(F32)
}

/// The bits of the nearest bfloat, in the low half of an `i32`.
pub fn round_to_bfloat(source: Value) -> Value {
    let bits = if source.vt() == F64 { round_to_odd(source) } else { source }.to_bits();
    let rounded = bits + ((bits.srl(16) & 1) + 0x7fff);
    source.compare(Cond::UNO, source).select(bits | F32.quiet_bit(), rounded).srl(16)
}

/// Rounds a double to a half in one step, since two steps could round twice.
fn double_to_half(source: Value) -> Value {
    const INFINITY: u32 = 0x7c00;
    let [low, high] = source.halves();
    let flag = |condition| Value::select(condition, low.like(1), 0);
    let exponent = (high.srl(20) & 0x7ff) + (15 - 1023);
    // Ten bits of mantissa, a round bit and a sticky bit.
    let mantissa = high.srl(8) & 0xffe | (high & 0x1ff | low).compare(Cond::EQ, 0).select(low.like(0), 1);
    let not_finite = mantissa.compare(Cond::NE, 0).select(low.like(0x200), 0) | INFINITY;
    let (significand, shift) = (mantissa | 0x1000, (low.like(1) - exponent).with(Op::SMax, 0).with(Op::SMin, 13));
    let denormal = significand.srl(shift) | flag(significand.srl(shift).shl(shift).compare(Cond::NE, significand));
    let unrounded = exponent.compare(Cond::LT, 1).select(denormal, mantissa | exponent.shl(12));
    let last_bits = unrounded & 7;
    let rounded = unrounded.srl(2) + (flag(last_bits.compare(Cond::EQ, 3)) | flag(last_bits.compare(Cond::GT, 5)));
    let finite = exponent.compare(Cond::GT, 30).select(low.like(INFINITY), rounded);
    high.srl(16) & 0x8000 | exponent.compare(Cond::EQ, 0x7ff + 15 - 1023).select(not_finite, finite)
}

/// The floor of a whole number times 2^-32. Its fraction is exact, so on gfx6 that can be subtracted.
fn floor_of_scaled(x: Value) -> Value {
    if x.vt() != F64 || x.target_has(wavebolt_mir::Feature::CiInsts) {
        return x.apply(Op::FFloor);
    }
    // `v_fract_f64` can give 1 and mishandles NaN there.
    let fraction = x.apply(Op::Fract).with(Op::FMinNumIeee, x.like(0x3fef_ffff_ffff_ffff_u128));
    x + -x.graph().node(Op::FpClass, I1, &[x, x.graph().i32(3)]).select(x, fraction)
}
