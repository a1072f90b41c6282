//! How many of a value's top bits are copies of its sign.

use super::MAX_DEPTH;
use crate::graph::{Extension, Op, Value};

impl Value<'_> {
    pub fn sign_bits(self) -> u32 {
        self.sign_bits_at(0)
    }

    /// The most bits that the value needs as a signed number.
    pub fn signed_bits(self) -> u32 {
        self.vt().element_bits() - self.sign_bits() + 1
    }

    pub fn sign_bits_at(self, depth: u32) -> u32 {
        let derived = (depth < MAX_DEPTH && self.result_index() == 0).then(|| self.derive_sign_bits(depth + 1));
        match derived.flatten() {
            Some(count) if count > 1 && !self.op().is_logic() => count,
            count => count.unwrap_or(1).max(self.known_at(depth).sign_bits()),
        }
    }

    fn derive_sign_bits(self, depth: u32) -> Option<u32> {
        use Op::*;
        let width = self.vt().element_bits();
        let of = |index| self.arg(index).sign_bits_at(depth);
        let least = |first, second| Some(of(first)).filter(|&count| count > 1).map(|count| count.min(of(second)));
        let extended_from = |bits: u32| width - bits + 1;
        Some(match self.op() {
            AssertSext => extended_from(self.inner_type().element_bits()),
            SignExtendInReg => extended_from(self.inner_type().element_bits()).max(of(0)),
            SignExtend => width - self.arg(0).vt().element_bits() + of(0),
            Truncate => of(0).checked_sub(self.arg(0).vt().element_bits() - width)?,
            Sra => (of(0) + self.shift_by(Sra).map_or(0, |(_, amount)| amount)).min(width),
            Shl => of(0).checked_sub(self.shift_by(Shl)?.1)?,
            And | Or | Xor | SMin | SMax | UMin | UMax => least(0, 1)?,
            SMin3 | SMax3 | SMed3 | UMin3 | UMax3 | UMed3 => least(0, 1)?.min(of(2)),
            Select => least(1, 2)?,
            Add | Sub => least(1, 0)? - 1,
            Mul => (width + 1).checked_sub(extended_from(of(0)) + extended_from(of(1)))?,
            SRem | Freeze => of(0),
            BfeI32 => extended_from((self.arg(2).constant()? as u32 & 31).max(1)),
            BuildVector => self.operands().map(|lane| lane.sign_bits_at(depth)).min()?,
            ExtractElement => of(0),
            Load if self.access().extension == Extension::Sign => {
                extended_from(self.access().signed_bits.map_or(self.access().vt.bits(), u32::from))
            }
            Load if self.access().extension == Extension::None => extended_from(self.access().signed_bits?.into()),
            MulI24 => (width + 1)
                .checked_sub(extended_from(of(0)).min(24) + extended_from(of(1)).min(24))
                .filter(|&count| count > 0)?,
            _ => return None,
        })
    }
}
