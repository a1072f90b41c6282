//! Whether a float can be NaN, and whether it is already in canonical form.

use super::MAX_DEPTH;
use crate::graph::{Flags, Op, Value, float_value};

#[derive(Clone, Copy, PartialEq)]
enum Nan {
    Any,
    Signaling,
}

/// Operations that the float unit computes: their results are quiet, and flushed if the mode says so.
fn is_arithmetic(op: Op) -> bool {
    use Op::*;
    matches!(op, FAdd | FSub | FMul | FDiv | FRem | Fma | Fmad | FSqrt | FCanonicalize | FpRound | FpExtend | FLdexp)
        || matches!(op, FCeil | FFloor | Fp16ToFp | FpToFp16 | FMulLegacy | FmadFtz | CvtPkRtz | CvtF32UByte)
        || matches!(op, Rcp | Rsq | RcpLegacy | RcpIflag | HwSqrt | HwLog | HwExp | HwSin | HwCos | Fract | FrexpMant)
        || matches!(op, DivScale | DivFmas | DivFixup | FSin | FCos)
}

impl Value<'_> {
    pub fn is_never_nan(self) -> bool {
        self.excludes(Nan::Any, 0)
    }

    pub fn is_never_signaling(self) -> bool {
        self.excludes(Nan::Signaling, 0)
    }

    fn excludes(self, nan: Nan, depth: u32) -> bool {
        use Op::*;
        if self.has(Flags::NO_NANS) || self.graph().env.float_flags.contains(Flags::NO_NANS) {
            return true;
        }
        if depth >= MAX_DEPTH {
            return false;
        }
        let of = |index| self.arg(index).excludes(nan, depth + 1);
        let quiet_is_enough = nan == Nan::Signaling;
        match self.op() {
            Const => self.constant().is_some_and(|bits| {
                !float_value(self.vt(), bits).is_nan() || quiet_is_enough && !self.vt().is_signaling(bits)
            }),
            SintToFp | UintToFp | CvtF32UByte => true,
            FAbs | FNeg | FCopySign | ExtractElement | ExtractSubvector => of(0),
            Select => of(1) && of(2),
            FMinNum | FMaxNum | FMinimumNum | FMaximumNum => of(0) || of(1),
            FMinimum | FMaximum => of(0) && of(1),
            BuildVector => (0..self.operands().len()).all(of),
            FCanonicalize | FExp | FExp2 | FExp10 | FTrunc | FFloor | FCeil | FRound | FRoundEven | FLdexp
            | FpExtend | FpRound => quiet_is_enough || of(0),
            FMinNumIeee | FMaxNumIeee => {
                let not_signaling = |index| self.arg(index).excludes(Nan::Signaling, depth + 1);
                quiet_is_enough || of(0) && not_signaling(1) || of(1) && not_signaling(0)
            }
            FMulLegacy | CvtPkRtz | FMed3 | FMin3 | FMax3 | FMinimum3 | FMaximum3 => {
                quiet_is_enough || (0..self.operands().len()).all(of)
            }
            Clamp => self.graph().env.mode.dx10_clamp || of(0),
            FMinLegacy | FMaxLegacy | FLog | FLog2 | FLog10 | FPow => quiet_is_enough,
            op => quiet_is_enough && is_arithmetic(op),
        }
    }

    /// Whether `llvm.canonicalize` would leave it as it is.
    pub fn is_canonical(self) -> bool {
        self.is_canonical_within(5)
    }

    fn is_canonical_within(self, depth: u32) -> bool {
        use Op::*;
        let keeps_denormals = self.graph().env.keeps_denormals(self.vt());
        if let Some(bits) = self.constant().filter(|_| self.vt().is_float()) {
            return !self.vt().is_signaling(bits) && (keeps_denormals || !self.vt().is_denormal(bits));
        }
        if self.is(FCanonicalize) || depth == 0 {
            return self.is(FCanonicalize);
        }
        let of = |index| self.arg(index).is_canonical_within(depth - 1);
        let all = || (0..self.operands().len()).all(of);
        match self.op() {
            FSin | FCos => self.vt().element_bits() != 16,
            op if is_arithmetic(op) => true,
            FNeg | FAbs | FCopySign | ExtractElement | ExtractSubvector => of(0),
            // Before gfx9, min and max pass denormals through whatever the mode.
            op if op.is_float_min_max() || matches!(op, Clamp | FMed3 | FMin3 | FMax3 | FMinimum3 | FMaximum3) => {
                keeps_denormals || self.target_has(wavebolt_isa::Feature::Gfx9Insts) || all()
            }
            Select => of(1) && of(2),
            BuildVector => all(),
            InsertElement => of(0) && of(1),
            Undef => false,
            Bitcast => self.arg(0).vt().element_bits() == self.vt().element_bits() && of(0),
            _ => self.vt().is_float() && keeps_denormals && self.is_never_signaling(),
        }
    }
}
