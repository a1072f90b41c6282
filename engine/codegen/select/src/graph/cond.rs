//! Comparison conditions, as the set of outcomes for which they hold.

use std::cmp::Ordering;

const EQUAL: u8 = 1;
const GREATER: u8 = 2;
const LESS: u8 = 4;
/// For floats, "or unordered"; for integers, "unsigned".
const UNORDERED: u8 = 8;
/// For floats, "NaN cannot occur"; for integers, "signed".
const PLAIN: u8 = 16;
const OUTCOMES: u8 = EQUAL | GREATER | LESS;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Cond(u8);

impl Cond {
    pub const FALSE: Cond = Cond(0);
    pub const OEQ: Cond = Cond(EQUAL);
    pub const OGT: Cond = Cond(GREATER);
    pub const OGE: Cond = Cond(GREATER | EQUAL);
    pub const OLT: Cond = Cond(LESS);
    pub const OLE: Cond = Cond(LESS | EQUAL);
    pub const ONE: Cond = Cond(LESS | GREATER);
    pub const ORD: Cond = Cond(OUTCOMES);
    pub const UNO: Cond = Cond(UNORDERED);
    pub const UEQ: Cond = Cond(UNORDERED | EQUAL);
    pub const UGT: Cond = Cond(UNORDERED | GREATER);
    pub const UGE: Cond = Cond(UNORDERED | GREATER | EQUAL);
    pub const ULT: Cond = Cond(UNORDERED | LESS);
    pub const ULE: Cond = Cond(UNORDERED | LESS | EQUAL);
    pub const UNE: Cond = Cond(UNORDERED | LESS | GREATER);
    pub const TRUE: Cond = Cond(UNORDERED | OUTCOMES);
    pub const EQ: Cond = Cond(PLAIN | EQUAL);
    pub const GT: Cond = Cond(PLAIN | GREATER);
    pub const GE: Cond = Cond(PLAIN | GREATER | EQUAL);
    pub const LT: Cond = Cond(PLAIN | LESS);
    pub const LE: Cond = Cond(PLAIN | LESS | EQUAL);
    pub const NE: Cond = Cond(PLAIN | LESS | GREATER);

    /// From the number that IR gives a predicate: 0 to 15 for `fcmp`, 32 to 41 for `icmp`.
    pub fn from_ir_number(number: u32) -> Option<Cond> {
        use Cond as C;
        const INTEGER: [Cond; 10] = [C::EQ, C::NE, C::UGT, C::UGE, C::ULT, C::ULE, C::GT, C::GE, C::LT, C::LE];
        if number < 16 { Some(Cond(number as u8)) } else { INTEGER.get(number.checked_sub(32)? as usize).copied() }
    }

    /// The number that LLVM's selection graph gives it.
    pub fn number(self) -> u32 {
        self.0.into()
    }

    /// The condition that holds with the operands exchanged.
    pub fn swapped(self) -> Cond {
        Cond(self.0 & !(LESS | GREATER) | (self.0 & LESS) >> 1 | (self.0 & GREATER) << 1)
    }

    pub fn inverse(self, is_float: bool) -> Cond {
        Cond(self.0 ^ if is_float && self.0 & PLAIN == 0 { OUTCOMES | UNORDERED } else { OUTCOMES })
    }

    /// The float condition to use when neither operand can be NaN.
    pub fn without_nan(self) -> Cond {
        if matches!(self.0 & OUTCOMES, 0 | OUTCOMES) { self } else { Cond(self.0 & OUTCOMES | PLAIN) }
    }

    /// The ordered or unordered float condition that the hardware tests for this one.
    pub fn with_nan(self) -> Cond {
        match self {
            Cond::NE => Cond::UNE,
            _ => Cond(self.0 & !PLAIN),
        }
    }

    pub fn is_equality(self) -> bool {
        matches!(self, Cond::EQ | Cond::NE)
    }

    pub fn is_signed(self) -> bool {
        self.0 & PLAIN != 0 && !self.is_equality()
    }

    /// Unsigned for integers, true on NaN for floats.
    pub fn is_unsigned(self) -> bool {
        self.0 & UNORDERED != 0
    }

    pub fn ignores_nan(self) -> bool {
        self.0 & PLAIN != 0
    }

    pub fn unsigned(self) -> Cond {
        if self.is_signed() { Cond(self.0 & OUTCOMES | UNORDERED) } else { self }
    }

    pub fn is_less(self) -> bool {
        self.0 & (LESS | GREATER) == LESS
    }

    pub fn is_greater(self) -> bool {
        self.0 & (LESS | GREATER) == GREATER
    }

    pub fn holds_when_equal(self) -> bool {
        self.0 & EQUAL != 0
    }

    /// Turns `<=` into `<` and the reverse.
    pub fn toggle_equal(self) -> Cond {
        Cond(self.0 ^ EQUAL)
    }

    /// Whether it holds for an outcome; `None` is unordered.
    pub fn holds(self, outcome: Option<Ordering>) -> bool {
        let bit = match outcome {
            Some(Ordering::Less) => LESS,
            Some(Ordering::Equal) => EQUAL,
            Some(Ordering::Greater) => GREATER,
            None => UNORDERED,
        };
        self.0 & bit != 0
    }

    /// One condition for `self && other` (or `||`) on the same operands.
    pub fn merge(self, other: Cond, is_and: bool, is_float: bool) -> Option<Cond> {
        let join = |a: u8, b: u8| if is_and { a & b } else { a | b };
        if is_float {
            return Some(Cond(join(self.with_nan().0, other.with_nan().0)));
        }
        let unsigned = self.is_unsigned() || other.is_unsigned();
        if unsigned && (self.is_signed() || other.is_signed()) {
            return None;
        }
        Some(match join(self.0, other.0) & OUTCOMES {
            0 => Cond::FALSE,
            OUTCOMES => Cond::TRUE,
            outcomes if unsigned && !Cond(outcomes | PLAIN).is_equality() => Cond(outcomes | UNORDERED),
            outcomes => Cond(outcomes | PLAIN),
        })
    }
}
