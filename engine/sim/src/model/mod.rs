//! What the hardware computes, apart from any way of asking for it. The simulator reaches this through
//! instructions, and the interpreter through the intrinsics that are defined as those instructions.

pub mod atomic;
pub mod division;
pub mod float;
pub mod float_alu;
pub mod integer_alu;
pub mod lanes;
pub mod lines;
pub mod matrix;
pub mod memory;
pub mod notes;
pub mod resource;
pub mod seed;

use float::{Format, Mode};

/// An ALU operation on one lane's sources. The flag says that the result did not fit, or is a comparison's answer.
pub type Operation = Box<dyn Fn([u64; 3]) -> (u64, bool)>;

/// What changes an operation's result besides its sources.
#[derive(Clone, Copy)]
pub struct Modifiers {
    pub mode: Mode,
    pub clamp: bool,
    /// The output modifier, as a factor.
    pub scale: f64,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Int { bits: u32, signed: bool },
    Float(Format),
}

impl Kind {
    /// Reads a part of a name such as `U24` or `BF16`.
    pub fn parse(word: &str) -> Option<Kind> {
        let integer = |digits: &str, signed| digits.parse().ok().map(|bits| Kind::Int { bits, signed });
        match word.split_at_checked(1)? {
            ("B", "F16") => Some(Kind::Float(Format::BFloat)),
            ("F", digits) => Format::of_width(digits.parse().ok()?).map(Kind::Float),
            ("B" | "U", digits) => integer(digits, false),
            ("I", digits) => integer(digits, true),
            _ => None,
        }
    }

    pub fn bits(self) -> u32 {
        match self {
            Kind::Int { bits, .. } => bits,
            Kind::Float(format) => format.bits(),
        }
    }

    /// The low bits of `raw`, extended.
    #[inline]
    pub fn integer(self, raw: u64) -> i128 {
        let unused = 64 - self.bits().clamp(1, 64);
        match self {
            Kind::Int { signed: true, .. } => ((raw << unused) as i64 >> unused).into(),
            _ => (raw << unused >> unused).into(),
        }
    }

    /// The nearest integer that the type holds.
    pub fn saturate(self, value: i128) -> i128 {
        let least = if matches!(self, Kind::Int { signed: true, .. }) { -1 << (self.bits() - 1) } else { 0 };
        value.clamp(least, least + i128::from(ones(self.bits())))
    }
}

#[inline]
pub fn ones(count: u32) -> u64 {
    u64::MAX.checked_shr(64 - count.min(64)).unwrap_or(0)
}

/// A name such as `MAD_U64_U32` as its verb, its result's type and its sources' type.
pub fn split_name(name: &str) -> Option<(&str, Kind, Kind)> {
    let last = |name| str::rsplit_once(name, '_').and_then(|(rest, word)| Some((rest, Kind::parse(word)?)));
    let (rest, source) = last(name)?;
    Some(last(rest).map_or((rest, source, source), |(verb, result)| (verb, result, source)))
}

/// The operation that an instruction names, without its unit's prefix.
pub fn operation(name: &str, modifiers: Modifiers) -> Option<Operation> {
    float_alu::operation(name, modifiers).or_else(|| integer_alu::operation(name, modifiers.clamp))
}
