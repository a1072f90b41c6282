//! `frem` as long division: each round takes as many bits off the difference of the exponents as one fused
//! multiply-add can remove exactly.

use crate::prelude::*;
use crate::tools::cfg::reopen;

pub fn expand(f: &mut Function, inst: InstId) -> Value {
    let (Inst { ty, flags, .. }, x, y) = (f[inst].clone(), f[inst].operand(0), f[inst].operand(1));
    let mut b = Build::before(f, inst);
    if flags.contains(Flags::AFN) {
        let ratio = b.binary(FDiv, x, y);
        let whole = b.apply("trunc", &[ratio]);
        let negated = b.fneg(whole);
        return b.apply("fma", &[negated, y, x]);
    }
    b.fast_math = flags - Flags::ARCP - Flags::CONTRACT - Flags::AFN;
    let (work_type, fast_math) = (if ty == TypeId::DOUBLE { ty } else { TypeId::FLOAT }, b.fast_math);
    let [above, below] = [x, y].map(|value| b.apply("fabs", &[value])).map(|value| b.cast(FpExt, value, work_type));
    let is_larger = b.fcmp(FloatPredicate::Ogt, above, below);
    let head = f.block_of(inst);
    let join = f.split_block(inst, "");
    let [compute, small] = ["frem.compute", "frem.else"].map(|name| f.add_block(name, None));
    let mut b = reopen(f, head);
    b.fast_math = fast_math;
    b.cond_br(is_larger, compute, small);
    b.enter(small);
    let zero = b.number(ty, 0.0);
    let (signed_zero, is_equal) = (b.apply("copysign", &[zero, x]), b.fcmp(FloatPredicate::Oeq, above, below));
    let unchanged = b.select(is_equal, signed_zero, x);
    b.br(join);
    let bits =
        [(TypeId::DOUBLE, 26), (TypeId::HALF, 11)].into_iter().find(|entry| entry.0 == ty).map_or(12, |entry| entry.1);
    let magnitude = reduce(&mut b, compute, above, below, bits);
    let narrow = b.cast(FpTrunc, magnitude, ty);
    let (reduced, last) = (b.apply("copysign", &[narrow, x]), b.br(join));
    b.position = Position::Before(inst);
    let result = b.phi(ty, &[(reduced, b.f.block_of(last)), (unchanged, small)]).into();
    if flags.contains(Flags::NNAN) {
        return result;
    }
    let has_no_divisor = b.fcmp(FloatPredicate::Ueq, y, 0.0);
    let result = b.choose(ty, has_no_divisor, f64::NAN, result);
    let is_converted =
        b.f.cast(x, UiToFp).or(b.f.cast(x, SiToFp)).is_some_and(|source| b.f.bits(source) <= 64 && ty != TypeId::HALF);
    if flags.contains(Flags::NINF) || is_converted || b.f.float(x).is_some_and(f64::is_finite) {
        return result;
    }
    let size = b.apply("fabs", &[x]);
    let is_finite = b.fcmp(FloatPredicate::Ult, size, f64::INFINITY);
    b.select(is_finite, result, f64::NAN)
}

/// `value` scaled to have `bits` bits before the point, and its exponent.
fn normalize(b: &mut Build<'_>, value: Value, bits: i128) -> (Value, Value) {
    let (ty, bits) = (b.f.cx.struct_type(&[b.ty(value), TypeId::I32]), b.i32(bits));
    let pair = b.call("frexp", ty, &[value]);
    let (mantissa, exponent) = (b.member(pair, 0), b.member(pair, 1));
    let exponent = b.sub(exponent, 1);
    (b.apply("ldexp", &[mantissa, bits]), exponent)
}

fn reduce(b: &mut Build<'_>, head: BlockId, above: Value, below: Value, bits: i128) -> Value {
    b.enter(head);
    let [body, exit] = ["frem.loop_body", "frem.loop_exit"].map(|name| b.f.add_block(name, None));
    let ((start, high), (divisor, low), ty) = (normalize(b, above, bits), normalize(b, below, 1), b.ty(above));
    let (gap, one, step) = (b.sub(high, low), b.number(ty, 1.0), b.i32(bits));
    let inverse = b.binary(FDiv, one, divisor);
    let subtract_multiple = |b: &mut Build<'_>, value| {
        let ratio = b.fmul(value, inverse);
        let whole = b.apply("rint", &[ratio]);
        let negated = b.fneg(whole);
        let rest = b.apply("fma", &[negated, divisor, value]);
        let (overshot, restored) = (b.fcmp(FloatPredicate::Olt, rest, 0.0), b.fadd(rest, divisor));
        b.select(overshot, restored, rest)
    };
    let is_far = b.icmp(Sgt, gap, step);
    b.cond_br(is_far, body, exit);
    b.enter(body);
    let (left, value) = (b.phi(TypeId::I32, &[(gap, head)]), b.phi(ty, &[(start, head)]));
    let rest = subtract_multiple(b, value.into());
    let (next, next_left, is_far) =
        (b.apply("ldexp", &[rest, step]), b.sub(left.into(), step), b.icmp(Sgt, left.into(), step));
    b.cond_br(is_far, body, exit);
    [(left, next_left), (value, next)].into_iter().for_each(|(phi, next)| b.f.add_incoming(phi, next, body));
    b.enter(exit);
    let (value, left) =
        (b.phi(ty, &[(start, head), (value.into(), body)]), b.phi(TypeId::I32, &[(left.into(), body), (gap, head)]));
    let short = b.sub(left.into(), step);
    let shift = b.add(short, 1);
    let last = b.apply("ldexp", &[value.into(), shift]);
    let rest = subtract_multiple(b, last);
    b.apply("ldexp", &[rest, low])
}
