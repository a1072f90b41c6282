//! Float constants: between bits and numbers.

use rustc_apfloat::ieee::{BFloat, Double, Half, Single};
use rustc_apfloat::{Float, FloatConvert};

use super::{BF16, F16, F32, Value, Vt};

fn convert<From: FloatConvert<To>, To: Float>(bits: u128) -> u128 {
    From::from_bits(bits).convert(&mut false).value.to_bits()
}

/// The number that a float constant of type `vt` stands for. Every format fits a double.
pub fn float_value(vt: Vt, bits: u128) -> f64 {
    f64::from_bits(match vt.element() {
        F16 => convert::<Half, Double>(bits),
        BF16 => convert::<BFloat, Double>(bits),
        F32 => convert::<Single, Double>(bits),
        _ => bits,
    } as u64)
}

/// The bits of `value`, rounded to nearest in the format of `vt`.
pub fn float_bits(vt: Vt, value: f64) -> u128 {
    let bits = value.to_bits().into();
    match vt.element() {
        F16 => convert::<Double, Half>(bits),
        BF16 => convert::<Double, BFloat>(bits),
        F32 => convert::<Double, Single>(bits),
        _ => bits,
    }
}

impl Vt {
    /// The stored bits of the significand.
    pub fn mantissa_bits(self) -> u32 {
        match self.element() {
            F16 => 10,
            BF16 => 7,
            F32 => 23,
            _ => 52,
        }
    }

    pub fn infinity(self) -> u128 {
        (self.mask() >> 1) & !super::low_bits(self.mantissa_bits())
    }

    pub fn quiet_bit(self) -> u128 {
        1 << (self.mantissa_bits() - 1)
    }

    pub fn quiet_nan(self) -> u128 {
        self.infinity() | self.quiet_bit()
    }

    pub fn is_denormal(self, bits: u128) -> bool {
        bits & self.infinity() == 0 && bits & !self.sign_bit() != 0
    }

    pub fn is_signaling(self, bits: u128) -> bool {
        bits & !self.sign_bit() > self.infinity() && bits & self.quiet_bit() == 0
    }
}

impl Value<'_> {
    /// The number, if this is a float constant or a splat of one.
    pub fn float(self) -> Option<f64> {
        self.splat().filter(|_| self.vt().is_float()).map(|bits| float_value(self.vt(), bits))
    }

    /// The exponent of a constant that is plus or minus a power of two.
    pub fn exact_log2(self) -> Option<i32> {
        let bits = self.float().filter(|number| number.is_normal())?.abs().to_bits();
        (bits << 12 == 0).then_some((bits >> 52) as i32 - 1023)
    }

    /// Whether this is exactly `value`; the two zeros differ.
    pub fn is_float(self, value: f64) -> bool {
        self.float().is_some_and(|own| own.to_bits() == value.to_bits())
    }
}
