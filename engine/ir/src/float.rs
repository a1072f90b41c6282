//! Conversions between the floating-point formats, on their bits.

use rustc_apfloat::ieee::{BFloat, Double, Half, Quad, Single};
use rustc_apfloat::{Float, FloatConvert};

use crate::TypeId;

/// Evaluates `$body` with `$format` naming the `rustc_apfloat` type of `$ty`.
macro_rules! with_format {
    ($ty:expr, $format:ident => $body:expr) => {
        with_format!($ty, $format => $body; HALF Half, BFLOAT BFloat, FLOAT Single, DOUBLE Double)
    };
    ($ty:expr, $format:ident => $body:expr; $($id:ident $type:ident),*) => {
        match $ty {
            $(TypeId::$id => { type $format = $type; $body })*
            _ => { type $format = Quad; $body }
        }
    };
}

/// The widths of a format's exponent and fraction.
pub(crate) fn field_widths(ty: TypeId) -> (u32, u32) {
    with_format!(ty, F => ((F::BITS - F::PRECISION) as u32, F::PRECISION as u32 - 1))
}

/// Rounds to the nearest value of another scalar type. A NaN keeps its sign, its leading bits and its being signalling.
pub fn convert_float(bits: u128, from: TypeId, to: TypeId) -> u128 {
    with_format!(from, Source => with_format!(to, Target => {
        let source = Source::from_bits(bits);
        let result: Target = source.convert(&mut false).value;
        let quiet_bit = 1 << (Target::PRECISION - 2);
        let keeps_payload = result.to_bits() & (quiet_bit - 1) != 0;
        if source.is_signaling() && keeps_payload { result.to_bits() & !quiet_bit } else { result.to_bits() }
    }))
}

pub fn float_to_f64(bits: u128, ty: TypeId) -> f64 {
    f64::from_bits(convert_float(bits, ty, TypeId::DOUBLE) as u64)
}

/// The value of type `ty` nearest to a decimal or hexadecimal literal.
pub(crate) fn parse_float(text: &str, ty: TypeId) -> Option<u128> {
    with_format!(ty, F => text.parse::<F>().ok().map(Float::to_bits))
}
