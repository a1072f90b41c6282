//! Bits known to be zero or one, and arithmetic on that knowledge.

use wavebolt_ir::{active_bits, low_bits, sign_extend};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Known {
    pub zero: u128,
    pub one: u128,
    /// Nothing is ever known about a value wider than 128 bits.
    pub width: u32,
}

#[expect(clippy::should_implement_trait, reason = "each is named after the operation whose result it describes")]
impl Known {
    pub fn unknown(width: u32) -> Known {
        Known { zero: 0, one: 0, width }
    }

    pub fn new(zero: u128, one: u128, width: u32) -> Known {
        let mask = if width > 128 { 0 } else { low_bits(width) };
        Known { zero: zero & mask, one: one & mask, width }
    }

    pub fn exactly(bits: u128, width: u32) -> Known {
        Known::new(!bits, bits, width)
    }

    /// A value that fits in `bits` bits.
    pub fn below(bits: u32, width: u32) -> Known {
        Known::new(!low_bits(bits), 0, width)
    }

    pub fn at_most(max: u128, width: u32) -> Known {
        Known::below(active_bits(max), width)
    }

    pub fn min(self) -> u128 {
        self.one
    }

    pub fn is_negative(self) -> bool {
        self.not().is_non_negative()
    }

    pub fn constant(self) -> Option<u128> {
        (self.zero | self.one == low_bits(self.width)).then_some(self.one)
    }

    pub fn max(self) -> u128 {
        !self.zero & low_bits(self.width)
    }

    /// The most bits that the value can need.
    pub fn active_bits(self) -> u32 {
        if self.width > 128 { self.width } else { active_bits(self.max()) }
    }

    pub fn leading_zeros(self) -> u32 {
        self.width - self.active_bits()
    }

    pub fn trailing_zeros(self) -> u32 {
        self.zero.trailing_ones()
    }

    pub fn is_non_negative(self) -> bool {
        self.leading_zeros() > 0
    }

    pub fn sign_bits(self) -> u32 {
        self.leading_zeros().max(self.not().leading_zeros()).max(1)
    }

    pub fn not(self) -> Known {
        Known { zero: self.one, one: self.zero, ..self }
    }

    /// What holds for both.
    pub fn meet(self, other: Known) -> Known {
        Known { zero: self.zero & other.zero, one: self.one & other.one, ..self }
    }

    pub fn with_zeros(self, zero: u128) -> Known {
        Known::new(self.zero | zero, self.one & !zero, self.width)
    }

    pub fn and(self, other: Known) -> Known {
        Known { zero: self.zero | other.zero, one: self.one & other.one, ..self }
    }

    pub fn or(self, other: Known) -> Known {
        self.not().and(other.not()).not()
    }

    pub fn xor(self, other: Known) -> Known {
        self.and(other.not()).or(self.not().and(other))
    }

    /// Truncates, or extends with unknown bits.
    pub fn resize(self, width: u32) -> Known {
        Known::new(self.zero, self.one, width)
    }

    pub fn zext(self, width: u32) -> Known {
        Known::new(self.zero | !low_bits(self.width), self.one, width)
    }

    pub fn sext(self, width: u32) -> Known {
        Known::new(sign_extend(self.zero, self.width) as u128, sign_extend(self.one, self.width) as u128, width)
    }

    pub fn shl(self, amount: u32) -> Known {
        let shift = |bits: u128| bits.checked_shl(amount).unwrap_or(0);
        Known::new(shift(self.zero) | low_bits(amount), shift(self.one), self.width)
    }

    pub fn field(self, offset: u32, width: u32) -> Known {
        let shift = |bits: u128| bits.checked_shr(offset).unwrap_or(0);
        Known::new(shift(self.zero), shift(self.one), width)
    }

    pub fn srl(self, amount: u32) -> Known {
        self.field(amount, self.width - amount).zext(self.width)
    }

    pub fn sra(self, amount: u32) -> Known {
        self.field(amount, self.width - amount).sext(self.width)
    }

    /// This below `high`.
    pub fn concat(self, high: Known) -> Known {
        let width = self.width + high.width;
        self.zext(width).or(high.resize(width).shl(self.width))
    }

    /// A bit of the sum is known where both addends and the carry into it are.
    pub fn add_with_carry(self, other: Known, carry: Known) -> Known {
        let largest = self.max().wrapping_add(other.max()).wrapping_add(carry.max() & 1);
        let smallest = self.one.wrapping_add(other.one).wrapping_add(carry.one & 1);
        let carry_known = !(largest ^ self.zero ^ other.zero) | (smallest ^ self.one ^ other.one);
        let known = (self.zero | self.one) & (other.zero | other.one) & carry_known;
        Known::new(!largest & known, smallest & known, self.width)
    }

    pub fn add(self, other: Known) -> Known {
        self.add_with_carry(other, Known::exactly(0, 1))
    }

    pub fn sub(self, other: Known) -> Known {
        self.add_with_carry(other.not(), Known::exactly(1, 1))
    }

    pub fn mul(self, other: Known) -> Known {
        let high = self.max().checked_mul(other.max()).map_or(0, |product| !low_bits(active_bits(product)));
        let known_above_zeros = |it: Known| (it.zero | it.one).trailing_ones() - it.trailing_zeros();
        let zeros = self.trailing_zeros() + other.trailing_zeros();
        let low = low_bits(zeros + known_above_zeros(self).min(known_above_zeros(other)));
        let product = self.one.wrapping_mul(other.one);
        Known::new(high | !product & low, product & low, self.width)
    }
}

#[cfg(test)]
mod tests {
    use super::Known;

    /// Every state of knowledge about three bits, with the values that it allows.
    fn states() -> Vec<(Known, Vec<u128>)> {
        let pairs = (0..8).flat_map(|zero| (0..8).map(move |one| (zero, one))).filter(|(zero, one)| zero & one == 0);
        let allowed = |zero, one| (0..8).filter(|value| value & zero == 0 && value & one == one).collect();
        pairs.map(|(zero, one)| (Known::new(zero, one, 3), allowed(zero, one))).collect()
    }

    #[test]
    fn arithmetic_claims_only_what_holds_for_every_value() {
        type Case = (fn(Known, Known) -> Known, fn(u128, u128) -> u128);
        let cases: [Case; 4] = [
            (Known::add, u128::wrapping_add),
            (Known::sub, u128::wrapping_sub),
            (Known::mul, u128::wrapping_mul),
            (Known::xor, |a, b| a ^ b),
        ];
        for (abstract_op, concrete_op) in cases {
            for (left, left_values) in states() {
                for (right, right_values) in states() {
                    let claim = abstract_op(left, right);
                    for value in left_values.iter().flat_map(|&a| right_values.iter().map(move |&b| concrete_op(a, b)))
                    {
                        assert_eq!((value & claim.zero, !value & claim.one), (0, 0), "{left:?} {right:?}");
                    }
                }
            }
        }
    }
}
