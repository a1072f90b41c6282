//! Integer division by a variable: a float estimate of the reciprocal, refined and then corrected.

use wavebolt_isa::Feature;

use crate::graph::*;

/// The quotient and the remainder.
pub(super) fn lower(node: Value<'_>) -> [Value<'_>; 2] {
    let ([a, b], signed) = (node.args(), node.is(Op::SDivRem));
    let needed = if signed { a.signed_bits().max(b.signed_bits()) } else { a.active_bits().max(b.active_bits()) };
    match node.vt() {
        I32 if needed <= 24 - u32::from(!signed) => in_floats(a, b, signed, needed),
        I64 if needed <= 32 => {
            let extension = if signed { Op::SignExtend } else { Op::ZeroExtend };
            node.graph().node2(node.op(), [I32; 2], &[a.trunc(I32), b.trunc(I32)]).map(|it| it.convert(extension, I64))
        }
        _ if signed => by_magnitudes(a, b),
        I32 => unsigned_32(a, b),
        _ => unsigned_64(a, b),
    }
}

/// The fastest multiply-add; whether it flushes denormals does not matter here.
fn multiply_add<'g>(a: Value<'g>, b: Value<'g>, c: Value<'g>) -> Value<'g> {
    let op = match a.target_has(Feature::MadMacF32Insts) {
        false => Op::Fma,
        true if a.graph().env.flushes_denormals(F32) => Op::Fmad,
        true => Op::FmadFtz,
    };
    a.with2(op, b, c)
}

/// Operands of up to 24 bits are exact as floats, so the float quotient is at most one short.
fn in_floats<'g>(a: Value<'g>, b: Value<'g>, signed: bool, bits: u32) -> [Value<'g>; 2] {
    let (to_float, to_integer) = if signed { (Op::SintToFp, Op::FpToSint) } else { (Op::UintToFp, Op::FpToUint) };
    let step = if signed { (a ^ b).sra(30) | 1 } else { a.like(1) };
    let [dividend, divisor] = [a, b].map(|it| it.convert(to_float, F32));
    let estimate = (dividend * divisor.apply(Op::Rcp)).apply(Op::FTrunc);
    let left_over = multiply_add(-estimate, divisor, dividend).apply(Op::FAbs);
    let is_short = left_over.compare(Cond::OGE, divisor.apply(Op::FAbs));
    let quotient = estimate.convert(to_integer, I32) + is_short.select(step, 0);
    // The most negative number over -1 needs one more bit.
    [quotient, a - quotient * b].map(|it| if signed { it.sext_in_reg(bits + 1) } else { it.zext_in_reg(bits) })
}

fn by_magnitudes<'g>(a: Value<'g>, b: Value<'g>) -> [Value<'g>; 2] {
    let [a_sign, b_sign] = [a, b].map(|it| it.sra(a.bits() - 1));
    let magnitudes = [(a + a_sign) ^ a_sign, (b + b_sign) ^ b_sign];
    let [quotient, remainder] = a.graph().node2(Op::UDivRem, [a.vt(); 2], &magnitudes);
    [(quotient, a_sign ^ b_sign), (remainder, a_sign)].map(|(value, sign)| (value ^ sign) - sign)
}

fn unsigned_32<'g>(a: Value<'g>, b: Value<'g>) -> [Value<'g>; 2] {
    let estimate = b.apply(Op::URecip);
    let inverse = estimate + estimate.with(Op::MulHiU, -b * estimate);
    let quotient = a.with(Op::MulHiU, inverse);
    (0..2).fold([quotient, a - quotient * b], |[quotient, remainder], _| {
        let is_short = remainder.compare(Cond::UGE, b);
        [is_short.select(quotient + 1, quotient), is_short.select(remainder - b, remainder)]
    })
}

fn unsigned_64<'g>(a: Value<'g>, b: Value<'g>) -> [Value<'g>; 2] {
    let graph = a.graph();
    let float = |bits| graph.constant(F32, bits);
    let chained = |op, x: Value<'g>, y: Value<'g>, carry: Value<'g>| graph.node2(op, [I32, I1], &[x, y, carry]);
    let (no_carry, zero) = (graph.constant(I1, 0), graph.i32(0));
    let [b_low, b_high] = b.halves_here();

    let divisor = multiply_add(b_high.convert(Op::UintToFp, F32), float(0x4f80_0000), b_low.convert(Op::UintToFp, F32));
    let scaled = divisor.apply(Op::Rcp) * float(0x5f7f_fffc);
    let upper = (scaled * float(0x2f80_0000)).apply(Op::FTrunc);
    let estimate = [multiply_add(upper, float(0xcf80_0000), scaled), upper].map(|it| it.convert(Op::FpToUint, I32));
    let [low, high] = (0..2).fold(estimate, |[low, high], _| {
        let inverse = low.join(high);
        let [more_low, more_high] = inverse.with(Op::MulHiU, -b * inverse).halves_here();
        let [low, carry] = chained(Op::UAddCarry, low, more_low, no_carry);
        [low, chained(Op::UAddCarry, high, more_high, carry)[0]]
    });

    // The quotient is at most two short. Each remainder's borrow is taken when the next one is computed.
    let quotient = a.with(Op::MulHiU, low.join(high));
    let ([a_low, a_high], [taken_low, taken_high]) = (a.halves_here(), (b * quotient).halves_here());
    let [low, borrow] = chained(Op::USubCarry, a_low, taken_low, no_carry);
    let mut remainders = vec![[low, chained(Op::USubCarry, a_high, taken_high, borrow)[0]]];
    let (mut low, mut middle, mut borrow) = (low, a_high - taken_high, borrow);
    for _ in 0..2 {
        middle = chained(Op::USubCarry, middle, b_high, borrow)[0];
        [low, borrow] = chained(Op::USubCarry, low, b_low, no_carry);
        remainders.push([low, chained(Op::USubCarry, middle, zero, borrow)[0]]);
    }
    let at_least = |x: Value<'g>, y| x.compare(Cond::UGE, y).select(graph.i32(u32::MAX), 0);
    let is_short = |[low, high]: [Value<'g>; 2]| {
        high.compare(Cond::EQ, b_high).select(at_least(low, b_low), at_least(high, b_high)).compare(Cond::NE, 0)
    };
    let pick = |[none, one, two]: [Value<'g>; 3]| {
        is_short(remainders[0]).select(is_short(remainders[1]).select(two, one), none)
    };
    [pick([quotient, quotient + 1, quotient + 2]), pick([0, 1, 2].map(|n| remainders[n][0].join(remainders[n][1])))]
}
