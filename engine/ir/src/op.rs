//! What an instruction does: its operation, with the predicates, orderings and callees that are part of it.

use crate::{FuncId, Intrinsic, Symbol, TypeId};

/// An operation. Each comment lists the operands, in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// The value, if any.
    Ret,
    /// None. Blocks: the destination.
    Br,
    /// The condition. Blocks: if true, if false.
    CondBr,
    /// The value, then each case's constant. Blocks: the default, then each case's destination.
    Switch,
    Unreachable,
    FNeg,
    Binary(BinaryOp),
    Cast(CastOp),
    ICmp(IntPredicate),
    FCmp(FloatPredicate),
    /// Condition, if true, if false.
    Select,
    /// The incoming values. Blocks: where each comes from.
    Phi,
    Freeze,
    /// Vector, index.
    ExtractElement,
    /// Vector, element, index.
    InsertElement,
    /// Two vectors and the constant mask; see [`Function::shuffle_mask`](crate::Function::shuffle_mask).
    ShuffleVector,
    /// The aggregate, then the indices as `i32` constants.
    ExtractValue,
    /// The aggregate, the member, then the indices as `i32` constants.
    InsertValue,
    /// The number of elements.
    Alloca {
        allocated: TypeId,
        align: u64,
    },
    /// Pointer.
    Load(MemoryAccess),
    /// Value, pointer.
    Store(MemoryAccess),
    /// Pointer, value.
    AtomicRmw(RmwOp, MemoryAccess),
    /// Pointer, expected value, new value.
    CmpXchg {
        access: MemoryAccess,
        failure: AtomicOrdering,
        weak: bool,
    },
    Fence(AtomicOrdering, SyncScope),
    /// The pointer, then the indices, the first of which steps over whole `source`s.
    GetElementPtr {
        source: TypeId,
    },
    /// The arguments, then the called pointer if the call is indirect.
    Call(Callee),
    /// The argument list's address.
    VaArg,
}

keywords!(BinaryOp {
    Add = "add", Sub = "sub", Mul = "mul", UDiv = "udiv", SDiv = "sdiv", URem = "urem", SRem = "srem",
    Shl = "shl", LShr = "lshr", AShr = "ashr", And = "and", Or = "or", Xor = "xor",
    FAdd = "fadd", FSub = "fsub", FMul = "fmul", FDiv = "fdiv", FRem = "frem",
});

keywords!(CastOp {
    Trunc = "trunc", ZExt = "zext", SExt = "sext", FpTrunc = "fptrunc", FpExt = "fpext",
    FpToUi = "fptoui", FpToSi = "fptosi", UiToFp = "uitofp", SiToFp = "sitofp",
    PtrToInt = "ptrtoint", PtrToAddr = "ptrtoaddr", IntToPtr = "inttoptr",
    BitCast = "bitcast", AddrSpaceCast = "addrspacecast",
});

keywords!(IntPredicate {
    Eq = "eq", Ne = "ne", Ugt = "ugt", Uge = "uge", Ult = "ult", Ule = "ule",
    Sgt = "sgt", Sge = "sge", Slt = "slt", Sle = "sle",
});

keywords!(
    /// As a number, its bits say which outcomes make it true: 1 equal, 2 greater, 4 less, 8 unordered.
    FloatPredicate {
        False = "false", Oeq = "oeq", Ogt = "ogt", Oge = "oge", Olt = "olt", Ole = "ole", One = "one", Ord = "ord",
        Uno = "uno", Ueq = "ueq", Ugt = "ugt", Uge = "uge", Ult = "ult", Ule = "ule", Une = "une", True = "true",
    }
);

keywords!(RmwOp {
    Xchg = "xchg", Add = "add", Sub = "sub", And = "and", Nand = "nand", Or = "or", Xor = "xor",
    Max = "max", Min = "min", UMax = "umax", UMin = "umin",
    FAdd = "fadd", FSub = "fsub", FMax = "fmax", FMin = "fmin", FMaximum = "fmaximum", FMinimum = "fminimum",
    UIncWrap = "uinc_wrap", UDecWrap = "udec_wrap", USubCond = "usub_cond", USubSat = "usub_sat",
});

keywords!(#[derive(Default)] AtomicOrdering {
    #[default] NotAtomic = "", Unordered = "unordered", Monotonic = "monotonic", Acquire = "acquire",
    Release = "release", AcqRel = "acq_rel", SeqCst = "seq_cst",
});

keywords!(#[derive(Default)] SyncScope {
    SingleThread = "singlethread", Wavefront = "wavefront", Workgroup = "workgroup", Cluster = "cluster",
    Agent = "agent", #[default] System = "",
    SingleThreadOneAs = "singlethread-one-as", WavefrontOneAs = "wavefront-one-as",
    WorkgroupOneAs = "workgroup-one-as", ClusterOneAs = "cluster-one-as", AgentOneAs = "agent-one-as",
    SystemOneAs = "one-as",
});

keywords!(#[derive(Default)] TailKind { #[default] None = "", Tail = "tail", MustTail = "musttail", NoTail = "notail" });

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MemoryAccess {
    /// In bytes.
    pub align: u64,
    pub volatile: bool,
    pub ordering: AtomicOrdering,
    pub scope: SyncScope,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Callee {
    Intrinsic(Intrinsic),
    Function(FuncId),
    Indirect,
    Asm(InlineAsm),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct InlineAsm {
    pub text: Symbol,
    pub constraints: Symbol,
    pub has_side_effects: bool,
    pub aligns_stack: bool,
}

impl Op {
    pub fn keyword(self) -> &'static str {
        match self {
            Op::Ret => "ret",
            Op::Br | Op::CondBr => "br",
            Op::Switch => "switch",
            Op::Unreachable => "unreachable",
            Op::FNeg => "fneg",
            Op::Binary(op) => op.keyword(),
            Op::Cast(op) => op.keyword(),
            Op::ICmp(_) => "icmp",
            Op::FCmp(_) => "fcmp",
            Op::Select => "select",
            Op::Phi => "phi",
            Op::Freeze => "freeze",
            Op::ExtractElement => "extractelement",
            Op::InsertElement => "insertelement",
            Op::ShuffleVector => "shufflevector",
            Op::ExtractValue => "extractvalue",
            Op::InsertValue => "insertvalue",
            Op::Alloca { .. } => "alloca",
            Op::Load(_) => "load",
            Op::Store(_) => "store",
            Op::AtomicRmw(..) => "atomicrmw",
            Op::CmpXchg { .. } => "cmpxchg",
            Op::Fence(..) => "fence",
            Op::GetElementPtr { .. } => "getelementptr",
            Op::Call(_) => "call",
            Op::VaArg => "va_arg",
        }
    }
}

impl BinaryOp {
    pub fn is_float(self) -> bool {
        self >= BinaryOp::FAdd
    }

    pub fn is_commutative(self) -> bool {
        use BinaryOp::*;
        matches!(self, Add | Mul | And | Or | Xor | FAdd | FMul)
    }
}

impl IntPredicate {
    /// The predicate that is true exactly when this one is false.
    pub fn inverse(self) -> IntPredicate {
        use IntPredicate::*;
        [Ne, Eq, Ule, Ult, Uge, Ugt, Sle, Slt, Sge, Sgt][self as usize]
    }

    /// The predicate for the same test with the operands exchanged.
    pub fn swapped(self) -> IntPredicate {
        use IntPredicate::*;
        [Eq, Ne, Ult, Ule, Ugt, Uge, Slt, Sle, Sgt, Sge][self as usize]
    }

    pub fn is_signed(self) -> bool {
        self >= IntPredicate::Sgt
    }
}

impl FloatPredicate {
    pub fn from_bits(bits: u8) -> FloatPredicate {
        use FloatPredicate::*;
        [False, Oeq, Ogt, Oge, Olt, Ole, One, Ord, Uno, Ueq, Ugt, Uge, Ult, Ule, Une, True][usize::from(bits & 15)]
    }

    /// The predicate that is true exactly when this one is false.
    pub fn inverse(self) -> FloatPredicate {
        FloatPredicate::from_bits(!(self as u8))
    }

    /// The predicate for the same test with the operands exchanged.
    pub fn swapped(self) -> FloatPredicate {
        let bits = self as u8;
        FloatPredicate::from_bits(bits & 9 | (bits & 2) << 1 | (bits & 4) >> 1)
    }
}

impl RmwOp {
    pub fn is_float(self) -> bool {
        (RmwOp::FAdd..=RmwOp::FMinimum).contains(&self)
    }
}

impl SyncScope {
    /// Whether it orders only the address space of the access itself.
    pub fn is_one_address_space(self) -> bool {
        self > SyncScope::System
    }

    /// The same set of threads, without the `one-as` restriction.
    pub fn level(self) -> SyncScope {
        use SyncScope::*;
        [SingleThread, Wavefront, Workgroup, Cluster, Agent, System][self as usize % 6]
    }
}

impl MemoryAccess {
    /// An access that is neither volatile nor atomic.
    pub fn plain(align: u64) -> MemoryAccess {
        MemoryAccess { align, volatile: false, ordering: AtomicOrdering::NotAtomic, scope: SyncScope::System }
    }

    pub fn is_atomic(self) -> bool {
        self.ordering != AtomicOrdering::NotAtomic
    }

    pub fn is_simple(self) -> bool {
        !self.volatile && !self.is_atomic()
    }

    pub fn is_unordered(self) -> bool {
        !self.volatile && self.ordering <= AtomicOrdering::Unordered
    }
}
