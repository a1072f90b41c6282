//! The operations of the graph. Generic ones mean what LLVM's `ISD` nodes of the same name mean.

use bitflags::bitflags;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Op {
    // Leaves and ordering.
    Entry,
    TokenFactor,
    Undef,
    /// An integer or float, by its bits.
    Const,
    /// A number, symbol, frame object or block that goes into an instruction as it stands.
    Immediate,
    FrameIndex,
    CopyFromReg,
    CopyToReg,
    AssertZext,
    AssertSext,
    /// Says that its operand is a multiple of its index.
    AssertAlign,
    /// Its operand, which the combiner cannot see until operations are legal. LLVM lowers many intrinsics that late.
    /// It may carry a type that the value is known to fit.
    Late,
    /// The half of an integer that its index names, likewise hidden until it is legalized.
    Half,
    Freeze,

    // Integers.
    Add,
    PtrAdd,
    Sub,
    Mul,
    SDiv,
    UDiv,
    SRem,
    URem,
    SDivRem,
    UDivRem,
    MulHiS,
    MulHiU,
    SMulLoHi,
    UMulLoHi,
    And,
    Or,
    Xor,
    Shl,
    Srl,
    Sra,
    Rotl,
    Rotr,
    Fshl,
    Fshr,
    SMin,
    SMax,
    UMin,
    UMax,
    Abs,
    UAddO,
    USubO,
    SAddO,
    SSubO,
    UMulO,
    SMulO,
    UAddCarry,
    USubCarry,
    UAddSat,
    USubSat,
    SAddSat,
    SSubSat,
    Ctlz,
    CtlzZeroUndef,
    Cttz,
    CttzZeroUndef,
    Ctpop,
    Bswap,
    BitReverse,

    // Conversions.
    ZeroExtend,
    SignExtend,
    AnyExtend,
    Truncate,
    SignExtendInReg,
    Bitcast,
    BuildPair,
    FpExtend,
    FpRound,
    FpToSint,
    FpToUint,
    SintToFp,
    UintToFp,
    /// From the bits of a half, where half is not a legal type.
    Fp16ToFp,
    FpToFp16,

    SetCc,
    Select,

    // Floats.
    FAdd,
    FSub,
    FMul,
    FDiv,
    FRem,
    Fma,
    Fmad,
    FNeg,
    FAbs,
    FCopySign,
    FCanonicalize,
    FMinNum,
    FMaxNum,
    FMinNumIeee,
    FMaxNumIeee,
    FMinimum,
    FMaximum,
    FMinimumNum,
    FMaximumNum,
    FSqrt,
    FSin,
    FCos,
    FPow,
    FExp,
    FExp2,
    FExp10,
    FLog,
    FLog2,
    FLog10,
    FFloor,
    FCeil,
    FTrunc,
    FRoundEven,
    FRound,
    FLdexp,
    FFrexp,

    // Vectors.
    BuildVector,
    ExtractElement,
    InsertElement,
    ExtractSubvector,
    Concat,
    /// A vector with undefined lanes added at its end.
    Pad,

    // Memory: the chain comes first, then the address.
    Load,
    Store,
    Atomic,

    /// A conditional branch: chain, condition and target.
    BranchIf,

    // What only this hardware has.
    Rcp,
    RcpIflag,
    RcpLegacy,
    Rsq,
    HwSqrt,
    HwLog,
    HwExp,
    HwSin,
    HwCos,
    Fract,
    FrexpMant,
    FrexpExp,
    Clamp,
    FMulLegacy,
    FmadFtz,
    FMinLegacy,
    FMaxLegacy,
    FMin3,
    FMax3,
    FMinimum3,
    FMaximum3,
    FMed3,
    SMin3,
    SMax3,
    SMed3,
    UMin3,
    UMax3,
    UMed3,
    FpClass,
    DivScale,
    DivFmas,
    DivFixup,
    CvtPkRtz,
    /// Converts the byte that its index names.
    CvtF32UByte,
    MulU24,
    MulI24,
    MulHiU24,
    MulHiI24,
    MadU64U32,
    MadI64I32,
    UDot4,
    SDot4,
    FDot2,
    BfeU32,
    BfeI32,
    Perm,
    FfbhU32,
    FfbhI32,
    FfblB32,
    /// An estimate from below of 2^32 over its operand.
    URecip,
    /// Sums of pairs of operands, lowest first, each taking the carry of the one before. It has a result for each.
    AddChain,
    SubChain,
    /// A comparison whose result is the whole wave's lane mask.
    WaveSetCc,

    /// A selected instruction.
    Machine,
}

impl Op {
    pub const COUNT: usize = Op::Machine as usize + 1;

    #[inline]
    pub fn is_commutative(self) -> bool {
        use Op::*;
        matches!(self, Add | Mul | MulHiS | MulHiU | SMulLoHi | UMulLoHi | And | Or | Xor | SMin | SMax | UMin | UMax)
            || matches!(self, UAddO | SAddO | UAddSat | SAddSat | FAdd | FMul)
            || self.is_float_min_max()
    }

    pub fn is_float_min_max(self) -> bool {
        (Op::FMinNum..=Op::FMaximumNum).contains(&self)
    }

    pub fn is_logic(self) -> bool {
        matches!(self, Op::And | Op::Or | Op::Xor)
    }

    pub fn is_shift(self) -> bool {
        matches!(self, Op::Shl | Op::Srl | Op::Sra)
    }

    pub fn is_extension(self) -> bool {
        matches!(self, Op::ZeroExtend | Op::SignExtend | Op::AnyExtend)
    }

    /// Whether a vector of it works on each lane alone.
    pub fn is_lanewise(self) -> bool {
        (Op::Freeze..=Op::FFrexp).contains(&self) && !matches!(self, Op::Bitcast | Op::BuildPair) || self == Op::FpClass
    }

    /// Whether fast-math flags mean something on it.
    pub fn takes_float_flags(self) -> bool {
        (Op::SetCc..=Op::FFrexp).contains(&self)
            || (Op::Rcp..=Op::FMed3).contains(&self)
            || matches!(self, Op::FpExtend | Op::FpRound | Op::DivFmas | Op::DivFixup)
    }

    /// Max for min, and the reverse.
    pub fn opposite(self) -> Option<Op> {
        use Op::*;
        const PAIRS: [(Op, Op); 7] = [
            (SMin, SMax),
            (UMin, UMax),
            (FMinNum, FMaxNum),
            (FMinNumIeee, FMaxNumIeee),
            (FMinimum, FMaximum),
            (FMinimumNum, FMaximumNum),
            (FMinLegacy, FMaxLegacy),
        ];
        PAIRS.iter().find_map(|&(min, max)| (self == min).then_some(max).or((self == max).then_some(min)))
    }
}

bitflags! {
    /// What the IR promised about an operation.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Flags: u16 {
        const NUW = 1;
        const NSW = 1 << 1;
        const EXACT = 1 << 2;
        const DISJOINT = 1 << 3;
        const NON_NEGATIVE = 1 << 4;
        const IN_BOUNDS = 1 << 5;
        const NO_NANS = 1 << 6;
        const NO_INFS = 1 << 7;
        const NO_SIGNED_ZEROS = 1 << 8;
        const RECIPROCAL = 1 << 9;
        const CONTRACT = 1 << 10;
        const APPROXIMATE = 1 << 11;
        const REASSOCIATE = 1 << 12;
        /// A copy that belongs with its neighbours on the chain.
        const GLUED = 1 << 13;
        /// A selection that stands for indexing, and is not to be turned into arithmetic.
        const INDEXING = 1 << 14;
        const FAST_MATH = 0x7f << 6;
    }
}
