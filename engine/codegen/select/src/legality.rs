//! Which types have registers, and what happens to each operation on them.

use wavebolt_isa::{Feature, Target};

use crate::graph::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    /// A selection rule takes it.
    Legal,
    /// It has a lowering of its own, which may leave it as it is. Rewrites are free to make one.
    Custom,
    /// It is computed in a wider type.
    Promote,
    /// It is rewritten as other operations; a vector, lane by lane.
    Expand,
}

pub trait Legality {
    fn is_legal_type(&self, vt: Vt) -> bool;
    fn action(&self, op: Op, vt: Vt) -> Action;

    fn is_legal(&self, op: Op, vt: Vt) -> bool {
        self.is_legal_type(vt) && self.action(op, vt) == Action::Legal
    }

    fn is_legal_or_custom(&self, op: Op, vt: Vt) -> bool {
        self.is_legal_type(vt) && matches!(self.action(op, vt), Action::Legal | Action::Custom)
    }
}

impl Legality for Target {
    fn is_legal_type(&self, vt: Vt) -> bool {
        let lanes = if vt.is_vector() { vt.lanes() } else { 0 };
        match vt.element_bits() {
            0 | 1 => lanes == 0,
            16 => self.has(Feature::Insts16Bit) && matches!(lanes, 0 | 2 | 4 | 8 | 16 | 32),
            32 => matches!(lanes, 0 | 2..=12 | 16 | 32),
            64 => matches!(lanes, 0 | 2..=4 | 8 | 16),
            _ => false,
        }
    }

    /// `vt` is the result's type; for comparisons and conversions from integers, the operand's.
    fn action(&self, op: Op, vt: Vt) -> Action {
        match op {
            Op::Load | Op::Store | Op::Atomic | Op::Late | Op::Half | Op::Pad => Action::Custom,
            Op::BuildVector | Op::ExtractElement | Op::InsertElement | Op::ExtractSubvector | Op::Concat => {
                Action::Custom
            }
            Op::BuildPair | Op::Freeze => Action::Legal,
            _ if !op.is_lanewise() => Action::Legal,
            _ if vt.is_vector() => vector_action(self, op, vt),
            _ if vt.is_float() => float_action(self, op, vt),
            _ => integer_action(self, op, vt),
        }
    }
}

fn legal_if(condition: bool, otherwise: Action) -> Action {
    if condition { Action::Legal } else { otherwise }
}

fn integer_action(target: &Target, op: Op, vt: Vt) -> Action {
    use {Action::*, Op::*};
    let has = |feature| target.has(feature);
    match (op, vt.bits()) {
        (ZeroExtend | SignExtend | AnyExtend | Truncate | SignExtendInReg | And | Or | Xor | Add | Sub | PtrAdd, _) => {
            Legal
        }
        (Select | SetCc, 1) => Promote,
        (SintToFp | UintToFp | FpToSint | FpToUint, 1) => Legal,

        (Select, 64) | (FpToFp16, _) => Custom,
        (Select | SetCc | Shl | Srl | Sra, _) => Legal,
        (FpToSint | FpToUint | SintToFp | UintToFp, bits) => legal_if(bits == 32, Custom),
        (Mul, 64) if has(Feature::Gfx12Insts) => Custom,
        (Mul | SMin | SMax | UMin | UMax, 16 | 32) => Legal,
        (SMin | SMax | UMin | UMax, 64) => legal_if(has(Feature::Gfx1250Insts), Expand),
        (MulHiS | MulHiU | UAddO | USubO | UAddCarry | USubCarry | Fshr | Rotr | Abs, 32) => Legal,
        (Ctpop | BitReverse, 32 | 64) | (Bswap, 16 | 32 | 64) => Legal,
        (SMulLoHi | UMulLoHi, 32) if has(Feature::CiInsts) => Custom,
        (UAddSat | USubSat, 16 | 32) => legal_if(has(Feature::IntClampInsts), Expand),
        (SAddSat | SSubSat, 16 | 32) => legal_if(has(Feature::AddNoCarryInsts), Expand),
        (SDivRem | UDivRem | Ctlz | CtlzZeroUndef | Cttz | CttzZeroUndef, 32 | 64)
        | (UMulO | SMulO | UAddO | USubO | UAddCarry | USubCarry, 64) => Custom,
        (SDiv | UDiv | SRem | URem | BitReverse | Ctlz | CtlzZeroUndef | Cttz | CttzZeroUndef | Ctpop, 16) => Promote,
        _ => Expand,
    }
}

fn float_action(target: &Target, op: Op, vt: Vt) -> Action {
    use {Action::*, Op::*};
    let has = |feature| target.has(feature);
    match (op, vt) {
        (FNeg | FAbs | FCopySign | Fp16ToFp, _) => Legal,
        (FpExtend | FpRound, _) => Custom,
        (Select, F32 | F16) => Legal,
        (FMinimumNum | FMaximumNum, BF16) => Expand,
        (Select, _) | (_, BF16) => Promote,
        (FSub, F64) | (FRem | FPow, _) => Expand,
        (FAdd | FSub | FMul | Fma | SetCc | FCanonicalize | FMinNumIeee | FMaxNumIeee | FpClass, _) => Legal,
        (Fmad, F32) => legal_if(has(Feature::MadMacF32Insts), Expand),
        (Fmad, F16) => legal_if(!has(Feature::Gfx10Insts), Expand),
        (FFloor | FCeil | FTrunc | FRoundEven, _) => legal_if(vt != F64 || has(Feature::CiInsts), Custom),
        (FMinimum | FMaximum, F16) if has(Feature::Minimum3Maximum3Pkf16) && !has(Feature::IeeeMinimumMaximumInsts) => {
            Custom
        }
        (FMinimum | FMaximum, _) => {
            legal_if(has(Feature::IeeeMinimumMaximumInsts) || vt == F32 && has(Feature::Minimum3Maximum3F32), Expand)
        }
        (FLdexp, _) => legal_if(vt != F16, Custom),
        (FLog2 | FExp2 | FSqrt, F16) => Legal,
        (Fmad, _) | (FSin | FCos | FExp | FExp2 | FExp10 | FLog | FLog2 | FLog10, F64) => Expand,
        _ => Custom,
    }
}

fn vector_action(target: &Target, op: Op, vt: Vt) -> Action {
    use {Action::*, Op::*};
    let has = |feature| target.has(feature);
    let (is_16_bit, is_pair) = (vt.element_bits() == 16, vt.lanes() == 2);
    // A longer vector is cut into pairs where a pair has an instruction.
    let packed = |available: bool| if available { legal_if(is_pair, Custom) } else { Expand };
    match op {
        Select if is_16_bit || vt.bits() == 64 || vt.element() == F32 => Promote,
        And | Or | Xor if vt == V2I16 => Promote,
        FNeg | FAbs | FCopySign | And | Or | Xor if is_16_bit => packed(true),
        Bswap if vt == V2I16 => Legal,
        And | Or | Xor if vt == V2I32 => Legal,
        FNeg if vt == V2F32 => packed(has(Feature::PackedFp32Ops)),
        FAdd | FMul | Fma if vt.element() == F32 => packed(has(Feature::PackedFp32Ops) && vt.lanes().is_power_of_two()),
        FpRound
            if vt.element() == F16 && vt.lanes() <= 8 && has(Feature::CvtPkF16F32Inst)
                || vt == V2BF16 && has(Feature::Bf16CvtInsts) =>
        {
            Custom
        }
        _ if !is_16_bit || !has(Feature::Vop3p) || vt.element() == BF16 => Expand,
        Add | Sub | Mul | Shl | Srl | Sra | SMin | SMax | UMin | UMax | UAddSat | USubSat | SAddSat | SSubSat
        | FAdd | FMul | Fma | FMinNumIeee | FMaxNumIeee | FCanonicalize => packed(true),
        FMinimum | FMaximum => packed(has(Feature::IeeeMinimumMaximumInsts) || has(Feature::Minimum3Maximum3Pkf16)),
        FMinNum | FMaxNum | FMinimumNum | FMaximumNum | Abs => Custom,
        FSub => Custom,
        _ => Expand,
    }
}

impl<'g> Graph<'g> {
    /// Whether a rewrite may make values of this type now.
    pub fn allows_type(&self, vt: Vt) -> bool {
        self.stage() < Stage::TypesLegal || self.env.target.is_legal_type(vt)
    }

    /// Whether a rewrite may make this operation now.
    pub fn allows(&self, op: Op, vt: Vt) -> bool {
        self.allows_type(vt) && (self.stage() < Stage::VectorsLegal || self.env.target.is_legal(op, vt))
    }

    /// Whether the target can do this operation, so that making one is a gain.
    pub fn has_operation(&self, op: Op, vt: Vt) -> bool {
        let target = self.env.target;
        if self.stage() < Stage::VectorsLegal { target.is_legal_or_custom(op, vt) } else { target.is_legal(op, vt) }
    }
}
