//! Value types: what a node produces. Pointers are integers here, and aggregates are several values.

use std::fmt;
use std::hash::{Hash, Hasher};

pub use wavebolt_ir::{active_bits, low_bits, sign_extend};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Int,
    Float,
    BFloat,
    /// Orders side effects and holds no data.
    Chain,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Vt {
    kind: Kind,
    element_bits: u16,
    /// Zero for a scalar, which is not the same as a vector of one.
    lanes: u16,
}

pub const CHAIN: Vt = Vt { kind: Kind::Chain, element_bits: 0, lanes: 0 };
pub const I1: Vt = Vt::int(1);
pub const I8: Vt = Vt::int(8);
pub const I16: Vt = Vt::int(16);
pub const I32: Vt = Vt::int(32);
pub const I64: Vt = Vt::int(64);
pub const F16: Vt = Vt::float(16);
pub const F32: Vt = Vt::float(32);
pub const F64: Vt = Vt::float(64);
pub const BF16: Vt = Vt { kind: Kind::BFloat, element_bits: 16, lanes: 0 };
pub const V2I16: Vt = I16.vector(2);
pub const V2F16: Vt = F16.vector(2);
pub const V2BF16: Vt = BF16.vector(2);
pub const V2I32: Vt = I32.vector(2);
pub const V2F32: Vt = F32.vector(2);
pub const V4I32: Vt = I32.vector(4);

impl Vt {
    pub const fn int(bits: u32) -> Vt {
        Vt { kind: Kind::Int, element_bits: bits as u16, lanes: 0 }
    }

    pub const fn float(bits: u32) -> Vt {
        Vt { kind: Kind::Float, element_bits: bits as u16, lanes: 0 }
    }

    /// `i32` or a vector of them.
    pub const fn dwords(count: u32) -> Vt {
        I32.times(count)
    }

    pub const fn vector(self, lanes: u32) -> Vt {
        Vt { lanes: lanes as u16, ..self }
    }

    /// This element type `count` times: a scalar for one.
    pub const fn times(self, count: u32) -> Vt {
        self.vector(if count == 1 { 0 } else { count })
    }

    pub const fn element(self) -> Vt {
        self.vector(0)
    }

    /// The same shape with another element type.
    pub const fn with_element(self, element: Vt) -> Vt {
        Vt { lanes: self.lanes, ..element }
    }

    /// The same shape with integer elements.
    pub const fn as_int(self) -> Vt {
        Vt { kind: Kind::Int, ..self }
    }

    /// One integer as wide as the whole type.
    pub const fn as_wide_int(self) -> Vt {
        Vt::int(self.bits())
    }

    pub const fn lanes(self) -> u32 {
        if self.lanes == 0 { 1 } else { self.lanes as u32 }
    }

    pub const fn element_bits(self) -> u32 {
        self.element_bits as u32
    }

    pub const fn bits(self) -> u32 {
        self.element_bits() * self.lanes()
    }

    pub const fn bytes(self) -> u32 {
        self.bits().div_ceil(8)
    }

    pub const fn is_vector(self) -> bool {
        self.lanes != 0
    }

    pub fn is_int(self) -> bool {
        self.kind == Kind::Int
    }

    pub fn is_scalar_int(self) -> bool {
        self.is_int() && !self.is_vector()
    }

    pub fn is_float(self) -> bool {
        matches!(self.kind, Kind::Float | Kind::BFloat)
    }

    /// How far back a run of insertions into a vector is followed.
    pub const fn most_insertions(self) -> u32 {
        64 + 4 * self.lanes()
    }

    /// All the bits of one element.
    pub const fn mask(self) -> u128 {
        low_bits(self.element_bits())
    }

    /// The sign bit of one element.
    pub const fn sign_bit(self) -> u128 {
        self.mask() ^ (self.mask() >> 1)
    }
}

/// The length of `value` if it is a run of ones from bit 0.
pub fn mask_length(value: u128) -> Option<u32> {
    (value != 0 && value & value.wrapping_add(1) == 0).then(|| value.count_ones())
}

impl Hash for Vt {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u32((u32::from(self.lanes) << 16 | u32::from(self.element_bits)) ^ self.kind as u32);
    }
}

impl fmt::Display for Vt {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if self.is_vector() {
            write!(f, "v{}", self.lanes)?;
        }
        match self.kind {
            Kind::Int => write!(f, "i{}", self.element_bits),
            Kind::Float => write!(f, "f{}", self.element_bits),
            Kind::BFloat => write!(f, "bf16"),
            Kind::Chain => write!(f, "ch"),
        }
    }
}

impl fmt::Debug for Vt {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
