//! Floating-point operations on scalar constants, rounded as their own format rounds.

use std::cmp::Ordering;

use rustc_apfloat::ieee::{BFloat, Double, Half, Single};
use rustc_apfloat::{Float, Round, Status};
use wavebolt_ir::{Context, convert_float};

use super::fold::int_of;
use crate::prelude::*;

/// Calls a function that is generic over the format of `$ty`.
macro_rules! in_format {
    ($ty:expr, $function:ident($($arg:expr),*)) => {
        match $ty {
            TypeId::HALF => $function::<Half>($($arg),*),
            TypeId::BFLOAT => $function::<BFloat>($($arg),*),
            TypeId::FLOAT => $function::<Single>($($arg),*),
            TypeId::DOUBLE => $function::<Double>($($arg),*),
            _ => None,
        }
    };
}

fn float_of<F: Float>(cx: &Context, constant: ConstId) -> Option<F> {
    if let Constant::Float(bits) = cx[constant] { Some(F::from_bits(bits)) } else { None }
}

pub fn operation(cx: &mut Context, op: Op, _: Flags, ty: TypeId, operands: &[ConstId]) -> Option<ConstId> {
    if operands.iter().all(|&operand| cx[operand] == Constant::Undef) && !matches!(op, Op::FCmp(_)) {
        return Some(operands[0]);
    }
    in_format!(cx.constant_type(operands[0]), arithmetic(cx, op, ty, operands))
}

fn arithmetic<F: Float>(cx: &mut Context, op: Op, ty: TypeId, operands: &[ConstId]) -> Option<ConstId> {
    let (a, b) = (float_of::<F>(cx, operands[0])?, float_of::<F>(cx, *operands.last()?)?);
    let result = match op {
        Op::FNeg => -a,
        Op::FCmp(predicate) => {
            let outcome = match a.partial_cmp(&b) {
                Some(Ordering::Equal) => 1,
                Some(Ordering::Greater) => 2,
                Some(Ordering::Less) => 4,
                None => 8,
            };
            return Some(cx.const_int(ty, (predicate as u8 & outcome != 0).into()));
        }
        Op::Binary(FAdd) => (a + b).value,
        Op::Binary(FSub) => (a - b).value,
        Op::Binary(FMul) => (a * b).value,
        Op::Binary(FDiv) => (a / b).value,
        _ => a.c_fmod(b).value,
    };
    // What a denormal means depends on the function's mode.
    let is_exact = op == Op::FNeg || ![a, b, result].iter().any(|number| number.is_denormal());
    is_exact.then(|| cx.const_float_bits(ty, result.to_bits()))
}

pub fn convert(cx: &mut Context, op: CastOp, value: ConstId, ty: TypeId) -> Option<ConstId> {
    let from = cx.constant_type(value);
    match (op, &cx[value]) {
        (FpExt | FpTrunc, &Constant::Float(bits)) => Some(cx.const_float_bits(ty, convert_float(bits, from, ty))),
        (UiToFp | SiToFp, _) => in_format!(ty, from_integer(cx, op, value, ty)),
        (FpToUi | FpToSi, _) => in_format!(from, to_integer(cx, op, value, ty)),
        _ => None,
    }
}

fn from_integer<F: Float>(cx: &mut Context, op: CastOp, value: ConstId, ty: TypeId) -> Option<ConstId> {
    let (number, bits) = (int_of(cx, value)?, cx.scalar_bits(cx.constant_type(value)));
    let result = if op == UiToFp { F::from_u128(number) } else { F::from_i128(sign_extend(number, bits)) };
    Some(cx.const_float_bits(ty, result.value.to_bits()))
}

fn to_integer<F: Float>(cx: &mut Context, op: CastOp, value: ConstId, ty: TypeId) -> Option<ConstId> {
    let (number, bits) = (float_of::<F>(cx, value)?, cx.int_bits(ty).filter(|&bits| bits <= 128)? as usize);
    let result = if op == FpToSi { number.to_i128(bits) } else { number.to_u128(bits).map(|value| value as i128) };
    Some(if result.status.contains(Status::INVALID_OP) { cx.poison(ty) } else { cx.const_int(ty, result.value) })
}

pub fn call(cx: &mut Context, name: &str, ty: TypeId, args: &[ConstId]) -> Option<ConstId> {
    if name == "canonicalize" && cx[args[0]] == Constant::Undef {
        return Some(cx.const_zero(ty));
    }
    in_format!(ty, function(cx, name, ty, args))
}

fn function<F: Float>(cx: &mut Context, name: &str, ty: TypeId, args: &[ConstId]) -> Option<ConstId> {
    let arg = |index: usize| float_of::<F>(cx, *args.get(index)?);
    let a = arg(0)?;
    let rounded = |mode| a.round_to_integral(mode).value;
    // The lesser comes first, with -0 below +0.
    let ordered = || arg(1).map(|b| if a < b || (a == b && a.is_negative()) { (a, b) } else { (b, a) });
    let has_nan = a.is_nan() || arg(1).is_some_and(|b| b.is_nan());
    let result = match name {
        "fabs" => a.abs(),
        "copysign" => a.copy_sign(arg(1)?),
        _ if a.is_signaling() || arg(1).is_some_and(|b| b.is_signaling()) => return None,
        "floor" => rounded(Round::TowardNegative),
        "ceil" => rounded(Round::TowardPositive),
        "trunc" => rounded(Round::TowardZero),
        "round" => rounded(Round::NearestTiesToAway),
        "rint" | "nearbyint" | "roundeven" => rounded(Round::NearestTiesToEven),
        "canonicalize" if !a.is_nan() && !a.is_denormal() => a,
        "minnum" | "minimumnum" | "maxnum" | "maximumnum" if has_nan => {
            if a.is_nan() {
                arg(1)?
            } else {
                a
            }
        }
        "minimum" | "maximum" if has_nan => {
            if a.is_nan() {
                a
            } else {
                arg(1)?
            }
        }
        "minnum" | "minimum" | "minimumnum" => ordered()?.0,
        "maxnum" | "maximum" | "maximumnum" => ordered()?.1,
        "exp" | "exp2" | "exp10" if a.is_zero() => F::from_u128(1).value,
        "log" | "log2" | "log10" if a.is_zero() => -F::INFINITY,
        "fma" | "fmuladd" => a.mul_add(arg(1)?, arg(2)?).value,
        "ldexp" => a.scalbn(cx.as_i64(args[1])?.clamp(-9999, 9999) as i32),
        "amdgcn.fract" if a.is_finite() => {
            (a - rounded(Round::TowardNegative)).value.min(F::from_u128(1).value.next_down().value)
        }
        "sqrt" if !a.is_negative() && a.is_finite() => {
            let root = wavebolt_ir::float_to_f64(a.to_bits(), ty).sqrt();
            F::from_bits(convert_float(root.to_bits().into(), TypeId::DOUBLE, ty))
        }
        _ => return None,
    };
    Some(cx.const_float_bits(ty, result.to_bits()))
}

/// The fraction and the exponent of a normal number.
pub fn frexp(cx: &mut Context, ty: TypeId, value: ConstId) -> Option<ConstId> {
    in_format!(cx.constant_type(value), take_apart(cx, ty, value))
}

fn take_apart<F: Float>(cx: &mut Context, ty: TypeId, value: ConstId) -> Option<ConstId> {
    let mut exponent = 0;
    let fraction = float_of::<F>(cx, value).filter(|number| number.is_normal())?.frexp(&mut exponent);
    let (float, integer) = (cx.member_type(ty, 0)?, cx.member_type(ty, 1)?);
    let parts = [cx.const_float_bits(float, fraction.to_bits()), cx.const_int(integer, exponent.into())];
    Some(cx.const_aggregate(ty, &parts))
}
