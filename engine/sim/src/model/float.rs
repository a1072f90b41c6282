//! Float formats. Every value of each fits a double, so arithmetic is done there and rounded once.

use wavebolt_ir::TypeId;

use super::ones;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Format {
    Half,
    BFloat,
    Single,
    Double,
}

/// The parts of the MODE register that arithmetic reads.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Mode {
    /// Two bits for singles, then two for doubles and halves: whether inputs, and outputs, keep denormals.
    pub denormals: u32,
    pub ieee: bool,
    /// Whether clamping turns a NaN into zero.
    pub dx10_clamp: bool,
}

impl Mode {
    /// Whether denormal inputs, and outputs, become zero.
    pub fn flushes(self, format: Format) -> [bool; 2] {
        let kept = if matches!(format, Format::Single | Format::BFloat) { self.denormals } else { self.denormals >> 2 };
        [kept & 1 == 0, kept & 2 == 0]
    }
}

impl Format {
    pub fn of_width(bits: u32) -> Option<Format> {
        [Format::Half, Format::Single, Format::Double].into_iter().find(|it| it.bits() == bits)
    }

    pub fn of_type(ty: TypeId) -> Option<Format> {
        [Format::Half, Format::BFloat, Format::Single, Format::Double].into_iter().find(|it| it.ir_type() == ty)
    }

    fn ir_type(self) -> TypeId {
        [TypeId::HALF, TypeId::BFLOAT, TypeId::FLOAT, TypeId::DOUBLE][self as usize]
    }

    pub fn bits(self) -> u32 {
        [16, 16, 32, 64][self as usize]
    }

    pub fn mantissa_bits(self) -> u32 {
        [10, 7, 23, 52][self as usize]
    }

    pub fn sign_bit(self) -> u64 {
        1 << (self.bits() - 1)
    }

    pub fn smallest_normal(self) -> f64 {
        power(1 - self.bias())
    }

    pub fn largest(self) -> f64 {
        self.decode(self.infinity() - 1)
    }

    fn bias(self) -> i32 {
        [15, 127, 127, 1023][self as usize]
    }

    fn infinity(self) -> u64 {
        self.sign_bit() - (1 << self.mantissa_bits())
    }

    pub fn decode(self, bits: u64) -> f64 {
        match self {
            Format::Double => f64::from_bits(bits),
            Format::Single => f32::from_bits(bits as u32).into(),
            Format::BFloat => f32::from_bits((bits as u32) << 16).into(),
            Format::Half => {
                let magnitude = match bits & 0x7fff {
                    0x7c00 => f64::INFINITY,
                    0x7c01.. => f64::NAN,
                    finite => f64::from(f32::from_bits((finite as u32) << 13)) * power(127 - 15),
                };
                if bits & 0x8000 == 0 { magnitude } else { -magnitude }
            }
        }
    }

    /// Rounds to nearest. Every NaN becomes the same quiet one, since hosts differ in what they make.
    pub fn encode(self, value: f64) -> u64 {
        match self {
            _ if value.is_nan() => ones(self.bits() - self.mantissa_bits()) << (self.mantissa_bits() - 1),
            Format::Double => value.to_bits(),
            Format::Single => (value as f32).to_bits().into(),
            _ => {
                let (least, fraction) = (1 - self.bias(), self.mantissa_bits() as i32);
                let binade = ((value.abs().to_bits() >> 52) as i32 - 1023).clamp(least, self.bias() + 1);
                let units = (value.abs() * power(fraction - binade)).round_ties_even().min(power(fraction + 1)) as u64;
                let magnitude = (((binade - least) as u64) << fraction) + units;
                magnitude.min(self.infinity()) | if value.is_sign_negative() { self.sign_bit() } else { 0 }
            }
        }
    }

    /// A NaN in another format, as a conversion leaves it: quiet, with its sign and the top of its payload.
    pub fn convert_nan(self, bits: u64, to: Format) -> u64 {
        let payload = bits << (64 - self.mantissa_bits()) >> (64 - to.mantissa_bits());
        to.encode(f64::NAN) | payload | if bits & self.sign_bit() != 0 { to.sign_bit() } else { 0 }
    }

    pub fn encode_toward_zero(self, value: f64) -> u64 {
        self.encode(value) - u64::from(self.round(value).abs() > value.abs())
    }

    pub fn round(self, value: f64) -> f64 {
        self.decode(self.encode(value))
    }

    /// An integer as a double that rounds to this format as the integer itself would.
    pub fn approach(self, value: i128) -> f64 {
        if self == Format::Single { (value as f32).into() } else { value as f64 }
    }

    pub fn fma(self, a: f64, b: f64, c: f64) -> f64 {
        if self == Format::Single { (a as f32).mul_add(b as f32, c as f32).into() } else { a.mul_add(b, c) }
    }

    /// The distance between neighbouring values around `value`.
    pub fn ulp(self, value: f64) -> f64 {
        ldexp(1.0, exponent(value.abs().max(self.smallest_normal())) - 1 - self.mantissa_bits() as i32)
    }

    pub fn is_normal(self, value: f64) -> bool {
        value.is_finite() && value.abs() >= self.smallest_normal()
    }

    pub fn is_denormal(self, value: f64) -> bool {
        value != 0.0 && value.abs() < self.smallest_normal()
    }

    pub fn flush(self, value: f64) -> f64 {
        if self.is_denormal(value) { 0f64.copysign(value) } else { value }
    }

    pub fn is_signaling(self, bits: u64) -> bool {
        self.decode(bits).is_nan() && bits >> (self.mantissa_bits() - 1) & 1 == 0
    }

    /// The value's bit in the mask of a class test.
    pub fn class(self, bits: u64) -> u64 {
        let value = self.decode(bits);
        let size = [value != 0.0, value.abs() >= self.smallest_normal(), value.is_infinite()]
            .into_iter()
            .filter(|&it| it)
            .count();
        match () {
            () if value.is_nan() => 2 - u64::from(self.is_signaling(bits)),
            () if value.is_sign_negative() => 0x20 >> size,
            () => 0x40 << size,
        }
    }
}

/// The `e` of `m * 2^e` with `m` from a half up to one; 0 if there is none.
pub fn exponent(value: f64) -> i32 {
    match value.abs() {
        magnitude if magnitude.is_subnormal() => exponent(magnitude * 2f64.powi(64)) - 64,
        magnitude if magnitude.is_normal() => (magnitude.to_bits() >> 52) as i32 - 1022,
        _ => 0,
    }
}

pub fn mantissa(value: f64) -> f64 {
    ldexp(value, -exponent(value))
}

fn power(exponent: i32) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}

/// `value * 2^by`, rounded once.
pub fn ldexp(value: f64, by: i32) -> f64 {
    if (-1022..=1023).contains(&by) {
        return value * power(by);
    }
    // Only the last step can round.
    let last = by.signum() * 1022;
    ldexp(value, by.clamp(-2200, 2200) - last) * power(last)
}

/// The smaller or the larger, with -0 below +0. A NaN loses.
pub fn extreme(a: f64, b: f64, is_max: bool) -> f64 {
    if b.is_nan() || !a.is_nan() && a.total_cmp(&b).is_gt() == is_max { a } else { b }
}

/// The same, but a NaN wins.
pub fn extreme_or_nan(a: f64, b: f64, is_max: bool) -> f64 {
    if a.is_nan() || b.is_nan() { f64::NAN } else { extreme(a, b, is_max) }
}

/// The outcome of a comparison as one bit: 1 equal, 2 greater, 4 less, 8 unordered.
pub fn outcome<T: PartialOrd>(a: T, b: T) -> u8 {
    a.partial_cmp(&b).map_or(8, |order| [4, 1, 2][(order as i8 + 1) as usize])
}
