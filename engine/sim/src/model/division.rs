//! The three steps of the hardware's float division, as the ISA manuals define them.

use super::float::{Format, exponent, ldexp};

fn scale_step(format: Format) -> i32 {
    if format == Format::Double { 128 } else { 64 }
}

/// Scales `value`, which is one of the other two, so that the steps between neither overflow nor underflow.
/// The flag says that the quotient will need scaling back.
pub fn scale(format: Format, value: f64, divisor: f64, dividend: f64) -> (f64, bool) {
    let (step, tiny) = (scale_step(format), format.smallest_normal());
    let only = |which: f64, by| (if value == which { ldexp(value, by) } else { value }, true);
    let (has_tiny_reciprocal, has_tiny_quotient) = (divisor.abs() > 1.0 / tiny, (dividend / divisor).abs() < tiny);
    match () {
        () if divisor == 0.0 || dividend == 0.0 => (f64::NAN, false),
        () if exponent(dividend) - exponent(divisor) >= if format == Format::Double { 768 } else { 96 } => {
            only(divisor, step)
        }
        () if format.is_denormal(divisor) => (ldexp(value, step), false),
        () if has_tiny_reciprocal && has_tiny_quotient => only(divisor, -step),
        () if has_tiny_reciprocal => (ldexp(value, -step), false),
        () if has_tiny_quotient => only(dividend, step),
        () if dividend.abs() < ldexp(tiny, format.mantissa_bits() as i32 + 1) => (ldexp(value, step), false),
        () => (value, false),
    }
}

/// The last multiply-add, undoing the scaling if there was any.
pub fn finish(format: Format, [a, b, estimate]: [f64; 3], was_scaled: bool) -> f64 {
    let step = if estimate.abs() >= 2.0 { scale_step(format) } else { -scale_step(format) };
    if !was_scaled {
        return format.fma(a, b, estimate);
    }
    // The hardware rounds once. Scaling into the denormals would round again, wrongly if the first rounding made a tie.
    let sum = a.mul_add(b, estimate);
    let (scaled, lost) = (ldexp(sum, step), a.mul_add(b, estimate - sum));
    let is_tie = step < 0 && 2.0 * (sum - ldexp(scaled, -step)).abs() == ldexp(f64::from_bits(1), -step);
    if is_tie && lost != 0.0 { ldexp(if lost > 0.0 { sum.next_up() } else { sum.next_down() }, step) } else { scaled }
}

/// Gives the quotient its sign, and deals with zeros, infinities, NaNs and results far out of range.
pub fn fix_up(format: Format, [quotient, divisor, dividend]: [f64; 3]) -> f64 {
    let exact = format.round(dividend / divisor);
    if exact == 0.0 || !exact.is_finite() { exact } else { quotient.copysign(exact) }
}
