//! Which bits of a value are known, from the nodes that compute it.

use std::convert::Infallible;

use wavebolt_mir::Opcode;

use super::{Known, MAX_DEPTH, Question};
use crate::graph::{Attr, Extension, Flags, Op, Value, active_bits, low_bits};

impl<'g> Value<'g> {
    /// The bits known in a scalar, or in every lane of a vector.
    pub fn known(self) -> Known {
        self.known_at(0)
    }

    pub fn bits_are_zero(self, mask: u128) -> bool {
        self.bits() <= 128 && mask & self.vt().mask() & !self.known().zero == 0
    }

    pub fn is_non_negative(self) -> bool {
        self.known().is_non_negative()
    }

    pub fn active_bits(self) -> u32 {
        self.known().active_bits()
    }

    pub fn shares_no_bits_with(self, other: Value<'g>) -> bool {
        let masked_by = |value: Value<'g>, mask: Value<'g>| value.is(Op::And) && value.operands().any(|it| it == mask);
        let complementary = |a: Value<'g>, b: Value<'g>| {
            a.is(Op::And) && a.operands().filter_map(Value::not_operand).any(|mask| b == mask || masked_by(b, mask))
        };
        complementary(self, other)
            || complementary(other, self)
            || self.bits() <= 128 && self.known().max() & other.known().max() == 0
    }

    /// Whether this is an addition, or an `or` or `xor` that acts as one.
    pub fn is_add_like(self) -> bool {
        match self.op() {
            Op::Add | Op::PtrAdd => true,
            Op::Or => self.has(Flags::DISJOINT) || self.arg(0).shares_no_bits_with(self.arg(1)),
            Op::Xor => self.arg(1).constant() == Some(self.vt().sign_bit()),
            _ => false,
        }
    }

    /// A base and the constant that is added to it.
    pub fn base_and_offset(self) -> Option<(Value<'g>, i64)> {
        let sum = matches!(self.op(), Op::Add | Op::PtrAdd | Op::Or | Op::Xor);
        let offset = sum.then(|| self.arg(1).signed_constant())??;
        self.is_add_like().then(|| (self.arg(0), offset as i64))
    }

    pub fn is_never_zero(self) -> bool {
        self.known().one != 0
    }

    pub fn is_power_of_two(self) -> bool {
        match self.op() {
            Op::Shl => self.arg(0).is_one(),
            Op::Srl => self.arg(0).splat() == Some(self.vt().sign_bit()),
            Op::ZeroExtend => self.arg(0).is_power_of_two(),
            _ => self.splat().is_some_and(u128::is_power_of_two),
        }
    }

    pub fn known_at(self, depth: u32) -> Known {
        let width = self.vt().element_bits();
        match self.constant() {
            Some(bits) => Known::exactly(bits, width),
            None if depth >= MAX_DEPTH || width > 128 => Known::unknown(width),
            None => {
                let derive = || Ok::<_, Infallible>(self.derive_known(depth + 1).unwrap_or(Known::unknown(width)));
                let Ok(known) = self.remembered(Question::KnownBits, depth, derive);
                known
            }
        }
    }

    fn derive_known(self, depth: u32) -> Option<Known> {
        use Op::*;
        let width = self.vt().element_bits();
        let of = |index| self.arg(index).known_at(depth);
        let informative = |index| Some(of(index)).filter(|known| known.zero | known.one != 0);
        let below = |bits| Known::below(bits, width);
        if self.result_index() > 0 {
            return None;
        }
        Some(match self.op() {
            And => of(1).and(of(0)),
            Or => of(1).or(of(0)),
            Xor => informative(1)?.xor(of(0)),
            Add | PtrAdd | UAddO | SAddO => self.keep_sign(informative(1)?, of(0)),
            Sub | USubO | SSubO => informative(1)?.not().add_with_carry(of(0), Known::exactly(1, 1)),
            UAddCarry => of(0).add_with_carry(of(1), Known::unknown(1)),
            Mul | UMulLoHi | SMulLoHi => of(0).mul(of(1)),
            MulU24 => of(0).resize(24).zext(32).mul(of(1).resize(24).zext(32)),
            MulI24 => of(0).resize(24).sext(32).mul(of(1).resize(24).sext(32)),
            MulHiU if width <= 64 => below((of(0).active_bits() + of(1).active_bits()).saturating_sub(width)),
            MulHiU24 => below(16),
            UDiv => below(active_bits(of(0).max() / of(1).one.max(1))),
            URem => below(of(0).active_bits().min(of(1).active_bits())),
            USubSat => below(of(0).active_bits()),
            Shl | Srl | Sra => self.known_shift(of(0), of(1)),
            Select => informative(2)?.meet(of(1)),
            UMin => {
                let (left, right) = (of(0), of(1));
                left.meet(right).with_zeros(!low_bits(left.active_bits().min(right.active_bits())))
            }
            SMax if self.arg(1).signed_constant().is_some_and(|floor| floor >= 0) => {
                of(0).meet(of(1)).with_zeros(self.vt().sign_bit())
            }
            UMax | SMin | SMax => informative(1)?.meet(of(0)),
            SMin3 | SMax3 | SMed3 | UMin3 | UMax3 | UMed3 => informative(2)?.meet(of(1)).meet(of(0)),
            Ctlz | CtlzZeroUndef | Cttz | CttzZeroUndef => below(active_bits(width.into())),
            Ctpop => below(active_bits(of(0).max().count_ones().into())),
            ZeroExtend => of(0).zext(width),
            SignExtend => of(0).sext(width),
            AnyExtend | Truncate | Freeze => of(0).resize(width),
            SignExtendInReg => of(0).resize(self.inner_type().element_bits()).sext(width),
            AssertZext => of(0).with_zeros(!self.inner_type().mask()),
            Late if self.attr() != Attr::None => below(self.inner_type().bits()),
            Half => of(0).field(self.index() * width, width),
            BuildPair => of(0).concat(of(1)),
            FpToFp16 => below(16),
            FAbs => of(0).with_zeros(self.vt().sign_bit()),
            UintToFp => below(width - 1),
            BfeU32 => below(self.arg(2).constant()? as u32 & 31),
            Perm => self.known_permutation(depth)?,
            Bitcast if self.arg(0).vt().element_bits() == width => of(0),
            Bitcast if !self.vt().is_vector() => self.arg(0).known_field(0, width, depth),
            BuildVector | Concat => self.operands().map(|lane| lane.known_at(depth)).reduce(Known::meet)?,
            ExtractElement => match self.extracted_lane() {
                Some((vector, lane)) => vector.known_field(lane * width, width, depth),
                None => of(0),
            },
            Load if !self.vt().is_vector() => {
                let access = self.access();
                let loaded = if access.extension == Extension::Zero { access.vt.bits() } else { width };
                // The range is that of the value in memory, and says nothing of how it is extended.
                let in_range =
                    access.active_bits.filter(|_| matches!(access.extension, Extension::None | Extension::Zero));
                below(in_range.map_or(loaded, |bits| loaded.min(bits.into())))
            }
            FrameIndex => {
                let align = self.graph().env.frame_alignment(self.index());
                below(self.graph().env.frame_address_bits()).with_zeros((align - 1).into())
            }
            AssertAlign => of(0).with_zeros((self.index() - 1).into()),
            Machine if matches!(self.opcode()?, Opcode::V_MBCNT_LO_U32_B32 | Opcode::V_MBCNT_HI_U32_B32) => {
                let counts_32 = self.opcode()? == Opcode::V_MBCNT_LO_U32_B32 && !self.target().is_wave32();
                below(5 + u32::from(counts_32)).add(of(1))
            }
            _ => return None,
        })
    }

    /// A sum that cannot overflow has the sign that both addends have.
    fn keep_sign(self, left: Known, right: Known) -> Known {
        let positive = self.has(Flags::NSW) && left.is_non_negative() && right.is_non_negative();
        left.add(right).with_zeros(if positive { self.vt().sign_bit() } else { 0 })
    }

    fn known_shift(self, value: Known, amount: Known) -> Known {
        let shift = match self.op() {
            Op::Shl => Known::shl,
            Op::Srl => Known::srl,
            _ => Known::sra,
        };
        if amount.constant().is_some_and(|amount| amount < value.width.into()) {
            return shift(value, amount.one as u32);
        }
        let highest = amount.max().min(u128::from(value.width) - 1);
        let mut result = None;
        for candidate in (amount.one..=highest).filter(|it| it & amount.zero == 0 && it & amount.one == amount.one) {
            let shifted = shift(value, candidate as u32);
            let so_far = *result.insert(result.map_or(shifted, |known| shifted.meet(known)));
            if so_far.zero | so_far.one == 0 {
                break;
            }
        }
        result.unwrap_or(Known::unknown(value.width))
    }

    fn known_permutation(self, depth: u32) -> Option<Known> {
        let selectors = (self.arg(2).constant()? as u32).to_le_bytes();
        let bytes = self.arg(1).known_at(depth).concat(self.arg(0).known_at(depth));
        let byte = |selector: u8| match selector {
            0..8 => bytes.field(8 * u32::from(selector), 8),
            8..12 => Known::unknown(8),
            12 => Known::exactly(0, 8),
            _ => Known::exactly(0xff, 8),
        };
        selectors.into_iter().map(byte).reduce(Known::concat)
    }

    /// What is known of `width` bits at `offset`, seeing a vector as one long integer.
    fn known_field(self, offset: u32, width: u32, depth: u32) -> Known {
        let element = self.vt().element_bits();
        if !self.vt().is_vector() {
            return self.known_at(depth).field(offset, width);
        }
        match self.op() {
            _ if depth >= MAX_DEPTH => Known::unknown(width),
            Op::Bitcast => self.arg(0).known_field(offset, width, depth + 1),
            _ => {
                let lane = |lane: u32| match self.op() {
                    Op::BuildVector => self.arg(lane as usize).known_at(depth + 1),
                    _ => self.known_at(depth),
                };
                let lanes = (offset / element..(offset + width).div_ceil(element)).map(lane);
                lanes.reduce(Known::concat).map_or(Known::unknown(width), |all| all.field(offset % element, width))
            }
        }
    }
}
