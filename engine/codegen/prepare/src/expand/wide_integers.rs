//! Division and floating-point conversion of integers wider than 64 bits.

use crate::amdgpu::division::Division;
use crate::prelude::*;
use crate::tools::cfg::reopen;

pub fn divide(f: &mut Function, inst: InstId, Division { is_signed, wants_quotient }: Division) -> Value {
    let (mut operands, top) = ([f[inst].operand(0), f[inst].operand(1)], i128::from(f.bits(inst.into()) - 1));
    let (mut b, mut sign) = (Build::before(f, inst), None);
    if is_signed {
        operands = operands.map(|operand| b.freeze(operand));
        let signs = operands.map(|operand| b.ashr(operand, top));
        let flipped = [0, 1].map(|side| {
            if wants_quotient { b.xor(signs[side], operands[side]) } else { b.xor(operands[side], signs[side]) }
        });
        operands = [0, 1].map(|side| b.sub(flipped[side], signs[side]));
        sign = Some(if wants_quotient { b.xor(signs[1], signs[0]) } else { signs[0] });
    }
    if !wants_quotient {
        operands = operands.map(|operand| b.freeze(operand));
    }
    let mut result = quotient(f, inst, operands);
    let mut b = Build::before(f, inst);
    if !wants_quotient {
        let product = b.mul(operands[1], result);
        result = b.sub(operands[0], product);
    }
    sign.map_or(result, |sign| {
        let flipped = b.xor(result, sign);
        b.sub(flipped, sign)
    })
}

/// Shift and subtract, for as many bits as the dividend has more than the divisor.
fn quotient(f: &mut Function, inst: InstId, [dividend, divisor]: [Value; 2]) -> Value {
    let (head, ty, top) = (f.block_of(inst), f[inst].ty, i128::from(f.bits(inst.into()) - 1));
    let end = f.split_block(inst, "udiv-end");
    let [exit, body, preheader, start] =
        ["udiv-loop-exit", "udiv-do-while", "udiv-preheader", "udiv-start"].map(|name| f.add_block(name, Some(end)));
    let (yes, mut b) = (f.bool(true), reopen(f, head));
    let (zero, [divisor, dividend]) = (b.number(ty, 0), [divisor, dividend].map(|operand| b.freeze(operand)));
    let zeros = [divisor, dividend].map(|operand| b.icmp(Eq, operand, 0));
    let either_zero = b.or(zeros[0], zeros[1]);
    let leading = [divisor, dividend].map(|operand| b.apply("ctlz", &[operand, yes]));
    let gap = b.sub(leading[0], leading[1]);
    let is_smaller = b.icmp(Ugt, gap, top);
    let (is_zero, is_by_one) = (b.select(either_zero, yes, is_smaller), b.icmp(Eq, gap, top));
    let (early, is_early) = (b.select(is_zero, zero, dividend), b.select(is_zero, yes, is_by_one));
    b.cond_br(is_early, end, start);

    b.enter(start);
    let (rounds, unused) = (b.add(gap, 1), b.sub_from(top, gap));
    let (first_low, is_empty) = (b.shl(dividend, unused), b.icmp(Eq, rounds, 0));
    b.cond_br(is_empty, exit, preheader);
    b.enter(preheader);
    let (first_high, almost) = (b.lshr(dividend, rounds), b.add(divisor, -1));
    b.br(body);

    b.enter(body);
    let phis = [zero, rounds, first_high, first_low].map(|value| b.phi(ty, &[(value, preheader)]));
    let [carry, left, high, low] = phis.map(Value::from);
    let (raised, moved) = (b.shl(high, 1), b.lshr(low, top));
    let (partial, shifted) = (b.or(raised, moved), b.shl(low, 1));
    let (low, excess) = (b.or(carry, shifted), b.sub(almost, partial));
    let fits = b.ashr(excess, top);
    let (carry, taken) = (b.and(fits, 1), b.and(fits, divisor));
    let (high, left) = (b.sub(partial, taken), b.add(left, -1));
    let is_done = b.icmp(Eq, left, 0);
    b.cond_br(is_done, exit, body);
    phis.into_iter().zip([carry, left, high, low]).for_each(|(phi, next)| b.f.add_incoming(phi, next, body));

    b.enter(exit);
    let [carry, low] =
        [(zero, carry), (first_low, low)].map(|(first, last)| Value::from(b.phi(ty, &[(first, start), (last, body)])));
    let shifted = b.shl(low, 1);
    let whole = b.or(carry, shifted);
    b.br(end);
    Build::before(f, inst).phi(ty, &[(whole, exit), (early, head)]).into()
}

/// Shifts the mantissa into place. A number out of range gives poison, so it needs no care.
pub fn from_float(f: &mut Function, inst: InstId) -> Value {
    let (ty, source) = (f[inst].ty, f[inst].operand(0));
    let is_double = f.type_of(source) == TypeId::DOUBLE;
    let (float, word, fraction_bits, bias) =
        if is_double { (TypeId::DOUBLE, TypeId::I64, 52, 1023) } else { (TypeId::FLOAT, TypeId::I32, 23, 127) };
    let mut b = Build::before(f, inst);
    let source = b.cast(FpExt, source, float);
    let bits = b.cast(BitCast, source, word);
    let (field, fraction) = (b.lshr(bits, fraction_bits), b.and(bits, (1i128 << fraction_bits) - 1));
    let (exponent, mantissa) = (b.and(field, 2 * bias + 1), b.or(fraction, 1i128 << fraction_bits));
    let (down, up) = (b.sub_from(bias + fraction_bits, exponent), b.sub(exponent, bias + fraction_bits));
    let (whole, is_fraction) = (b.lshr(mantissa, down), b.icmp(Ult, exponent, bias));
    let whole = b.choose(word, is_fraction, 0, whole);
    let [small, mantissa, up] = [whole, mantissa, up].map(|value| b.cast(ZExt, value, ty));
    let (large, is_small) = (b.shl(mantissa, up), b.icmp(Ult, exponent, bias + fraction_bits));
    let magnitude = b.select(is_small, small, large);
    let (negated, is_negative) = (b.sub_from(0, magnitude), b.icmp(Slt, bits, 0));
    b.select(is_negative, negated, magnitude)
}

/// Converts the leading 64 bits, with any that are dropped noted in the last, and scales the result.
pub fn to_float(f: &mut Function, inst: InstId, is_signed: bool) -> Value {
    let (ty, source, no) = (f[inst].ty, f[inst].operand(0), f.bool(false));
    let (wide, bits, mut b) = (f.type_of(source), i128::from(f.bits(source)), Build::before(f, inst));
    let magnitude = if is_signed { b.apply("abs", &[source, no]) } else { source };
    let (leading, spare) = (b.apply("ctlz", &[magnitude, no]), b.i32(bits - 64));
    let leading = b.cast(Trunc, leading, TypeId::I32);
    let dropped = b.apply("usub.sat", &[spare, leading]);
    let amount = b.cast(ZExt, dropped, wide);
    let kept = b.lshr(magnitude, amount);
    let restored = b.shl(kept, amount);
    let is_inexact = b.icmp(Ne, restored, magnitude);
    let (kept, sticky) = (b.cast(Trunc, kept, TypeId::I64), b.cast(ZExt, is_inexact, TypeId::I64));
    let rounded = b.or(kept, sticky);
    let converted = b.cast(UiToFp, rounded, ty);
    let result = b.apply("ldexp", &[converted, dropped]);
    if !is_signed {
        return result;
    }
    let (negated, is_negative) = (b.fneg(result), b.icmp(Slt, source, 0));
    b.select(is_negative, negated, result)
}
