//! Integer division by way of the floating-point reciprocal, for which the hardware has no instruction.
//!
//! Operands of up to 24 bits are exact as floats, and the quotient needs one correction. For 32 bits, the reciprocal
//! gets a Newton step in integers and the quotient two corrections. Wider division is left to selection.

use crate::analysis::known_bits::{known_bits, sign_bits};
use crate::prelude::*;

#[derive(Clone, Copy)]
pub struct Division {
    pub is_signed: bool,
    pub wants_quotient: bool,
}

impl Division {
    pub fn of(op: Op) -> Option<Division> {
        let Op::Binary(op @ (UDiv | SDiv | URem | SRem)) = op else { return None };
        Some(Division { is_signed: matches!(op, SDiv | SRem), wants_quotient: matches!(op, UDiv | SDiv) })
    }
}

pub fn expand(f: &mut Function, target: &Target, inst: InstId) -> Option<Value> {
    let Inst { op, ty, flags, .. } = f[inst];
    let division = Division::of(op).filter(|_| f.cx.scalar_bits(ty) <= 64)?;
    let (left, right) = (f[inst].operand(0), f[inst].operand(1));
    let mut b = Build::before(f, inst);
    let Some(len) = b.f.cx.vector_len(ty) else { return division.scalar(&mut b, target, left, right) };
    let mut result = b.f.poison(ty);
    for lane in 0..len {
        let (x, y) = (b.extract(left, lane), b.extract(right, lane));
        let element = division.scalar(&mut b, target, x, y).unwrap_or_else(|| b.op_with(op, flags, b.ty(x), &[x, y]));
        if let Some(last) = element.as_inst().filter(|&last| b.f[last].op == Op::Binary(AShr)) {
            b.f[last].flags |= flags;
        }
        result = b.insert_lane(result, element, lane);
    }
    Some(result)
}

/// Whether selection has something better: a shift, or a multiplication by a constant.
fn has_shortcut(f: &Function, divisor: Value) -> bool {
    let is_power = |value| f.int(value).is_some_and(u128::is_power_of_two);
    (divisor.as_const().is_some() && f.bits(divisor) <= 32)
        || is_power(divisor)
        || f.binary(divisor, Shl).is_some_and(|pair| is_power(pair.0))
}

impl Division {
    fn scalar(self, b: &mut Build<'_>, target: &Target, mut x: Value, mut y: Value) -> Option<Value> {
        let ty = b.ty(x);
        if has_shortcut(b.f, y) {
            return None;
        }

        if b.f.bits(x) < 32 {
            [x, y] = [x, y].map(|value| b.resize(value, TypeId::I32, self.is_signed));
        }
        let needed = |value| {
            if self.is_signed {
                b.f.bits(value) + 1 - sign_bits(b.f, value)
            } else {
                known_bits(b.f, value).active_bits()
            }
        };
        let bits = Some(needed(x).max(needed(y))).filter(|&bits| bits <= 32)?;
        [x, y] = [x, y].map(|value| b.cast(Trunc, value, TypeId::I32));
        b.fast_math = if bits <= 24 && b.f.cx.scalar_bits(ty) > 32 { Flags::empty() } else { Flags::FAST };
        let result = if bits <= 24 { self.short(b, target, x, y, bits) } else { self.full(b, x, y) };
        Some(b.resize(result, ty, self.is_signed))
    }

    fn short(self, b: &mut Build<'_>, target: &Target, x: Value, y: Value, bits: u32) -> Value {
        let (to_float, to_integer) = if self.is_signed { (SiToFp, FpToSi) } else { (UiToFp, FpToUi) };
        let mut step = b.i32(1);
        if self.is_signed {
            let signs = b.xor(x, y);
            let sign = b.ashr(signs, 30);
            step = b.or(sign, 1);
        }
        let [dividend, divisor] = [x, y].map(|value| b.cast(to_float, value, TypeId::FLOAT));
        let reciprocal = b.apply("amdgcn.rcp", &[divisor]);
        let ratio = b.fmul(dividend, reciprocal);
        let whole = b.apply("trunc", &[ratio]);
        let negated = b.fneg(whole);
        let rest = b.apply(
            if target.has(Feature::MadMacF32Insts) { "amdgcn.fmad.ftz" } else { "fma" },
            &[negated, divisor, dividend],
        );
        let estimate = b.cast(to_integer, whole, TypeId::I32);
        let [rest, divisor] = [rest, divisor].map(|value| b.apply("fabs", &[value]));
        let is_short = b.fcmp(FloatPredicate::Oge, rest, divisor);
        let correction = b.select(is_short, step, 0);
        let mut result = b.add(estimate, correction);
        if !self.wants_quotient {
            let product = b.mul(result, y);
            result = b.sub(x, product);
        }
        match bits {
            0 => result,
            _ if self.is_signed => {
                let raised = b.shl(result, i128::from(32 - bits));
                b.ashr(raised, i128::from(32 - bits))
            }
            _ => b.and(result, (1i128 << bits) - 1),
        }
    }

    fn full(self, b: &mut Build<'_>, x: Value, y: Value) -> Value {
        if !self.is_signed {
            return self.unsigned(b, x, y);
        }
        let signs = [x, y].map(|value| match known_bits(b.f, value) {
            known if known.is_negative() => b.i32(-1),
            known if known.is_non_negative() => b.i32(0),
            _ => b.ashr(value, 31),
        });
        let sign = if self.wants_quotient { b.xor(signs[0], signs[1]) } else { signs[0] };
        let sums = [b.add(x, signs[0]), b.add(y, signs[1])];
        let [x, y] = [0, 1].map(|side| b.xor(sums[side], signs[side]));
        let magnitude = self.unsigned(b, x, y);
        let flipped = b.xor(magnitude, sign);
        b.sub(flipped, sign)
    }

    fn unsigned(self, b: &mut Build<'_>, x: Value, y: Value) -> Value {
        // Just under 2^32, so that the estimate of 2^32 / y is never too large.
        const SCALE: f64 = 4_294_966_784.0;
        let divisor = b.cast(UiToFp, y, TypeId::FLOAT);
        let reciprocal = b.apply("amdgcn.rcp", &[divisor]);
        let scaled = b.fmul(reciprocal, SCALE);
        let rough = b.cast(FpToUi, scaled, TypeId::I32);
        let negated = b.sub_from(0, y);
        let error = b.mul(negated, rough);
        let correction = high_product(b, rough, error);
        let inverse = b.add(rough, correction);
        let mut quotient = high_product(b, x, inverse);
        let product = b.mul(quotient, y);
        let mut rest = b.sub(x, product);
        for is_last in [false, true] {
            let is_short = b.icmp(Uge, rest, y);
            if self.wants_quotient {
                let more = b.add(quotient, 1);
                quotient = b.select(is_short, more, quotient);
            }
            if !(is_last && self.wants_quotient) {
                let less = b.sub(rest, y);
                rest = b.select(is_short, less, rest);
            }
        }
        if self.wants_quotient { quotient } else { rest }
    }
}

fn high_product(b: &mut Build<'_>, x: Value, y: Value) -> Value {
    let [x, y] = [x, y].map(|value| b.cast(ZExt, value, TypeId::I64));
    let product = b.mul(x, y);
    b.cast(Trunc, product, TypeId::I32);
    let high = b.lshr(product, 32);
    b.cast(Trunc, high, TypeId::I32)
}
