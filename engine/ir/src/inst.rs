//! Instructions: what each does ([`Op`]), its operands and its flags.

use std::sync::Arc;

use smallvec::SmallVec;

use crate::{Attachments, Attributes, BlockId, CallingConv, FuncId, Intrinsic, Loc, Symbol, TypeId, Value};

/// One instruction. Operands and blocks change only through [`Function`](crate::Function), which tracks uses.
#[derive(Clone, Debug)]
pub struct Inst {
    pub op: Op,
    /// The result's type; void if there is none.
    pub ty: TypeId,
    pub flags: Flags,
    pub(crate) operands: SmallVec<[Value; 3]>,
    pub(crate) blocks: SmallVec<[BlockId; 2]>,
    /// What a call states beyond its callee and arguments. A call made by a pass may have none.
    pub call: Option<Arc<CallSite>>,
    pub name: Option<Symbol>,
    pub metadata: Attachments,
    pub loc: Loc,
}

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

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct CallSite {
    pub conv: CallingConv,
    pub tail: TailKind,
    /// Function attributes: the call's own, and those of a callee that is not an intrinsic.
    pub attrs: Attributes,
    pub ret_attrs: Attributes,
    /// May be shorter than the argument list.
    pub arg_attrs: Vec<Attributes>,
    /// How many arguments are fixed, if the callee is variadic.
    pub fixed_args: Option<u32>,
}

bitflags::bitflags! {
    /// Wrap, exactness and fast-math flags. Each is named after its keyword.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Flags: u16 {
        const INBOUNDS = 1;
        const NUSW = 1 << 1;
        const NUW = 1 << 2;
        const NSW = 1 << 3;
        const EXACT = 1 << 4;
        const DISJOINT = 1 << 5;
        const NNEG = 1 << 6;
        const SAMESIGN = 1 << 7;
        const REASSOC = 1 << 8;
        const NNAN = 1 << 9;
        const NINF = 1 << 10;
        const NSZ = 1 << 11;
        const ARCP = 1 << 12;
        const CONTRACT = 1 << 13;
        const AFN = 1 << 14;
        const FAST = 0x7f00;
    }
}

impl Inst {
    pub fn new(op: Op, ty: TypeId, operands: &[Value]) -> Inst {
        Inst {
            op,
            ty,
            flags: Flags::empty(),
            operands: SmallVec::from_slice(operands),
            blocks: SmallVec::new(),
            call: None,
            name: None,
            metadata: Attachments::default(),
            loc: Loc::default(),
        }
    }

    pub fn with_blocks(self, blocks: &[BlockId]) -> Inst {
        Inst { blocks: SmallVec::from_slice(blocks), ..self }
    }

    pub fn with_operands(self, operands: &[Value]) -> Inst {
        Inst { operands: SmallVec::from_slice(operands), ..self }
    }

    pub fn with_flags(self, flags: Flags) -> Inst {
        Inst { flags, ..self }
    }

    #[inline]
    pub fn operands(&self) -> &[Value] {
        &self.operands
    }

    #[inline]
    pub fn operand(&self, index: usize) -> Value {
        self.operands[index]
    }

    /// A terminator's successors, or a phi's incoming blocks.
    #[inline]
    pub fn blocks(&self) -> &[BlockId] {
        &self.blocks
    }

    /// A phi's values with the blocks that they come from.
    pub fn incoming(&self) -> impl Iterator<Item = (Value, BlockId)> + '_ {
        self.operands.iter().copied().zip(self.blocks.iter().copied())
    }

    pub fn incoming_from(&self, block: BlockId) -> Option<Value> {
        self.incoming().find(|entry| entry.1 == block).map(|entry| entry.0)
    }

    /// A call's arguments.
    pub fn args(&self) -> &[Value] {
        &self.operands[..self.operands.len() - usize::from(matches!(self.op, Op::Call(Callee::Indirect)))]
    }

    pub fn arg_attrs(&self, index: usize) -> &Attributes {
        self.call.as_ref().and_then(|call| call.arg_attrs.get(index)).unwrap_or(Attributes::EMPTY)
    }

    pub fn ret_attrs(&self) -> &Attributes {
        self.call.as_ref().map_or(Attributes::EMPTY, |call| &call.ret_attrs)
    }

    pub fn call_attrs(&self) -> &Attributes {
        self.call.as_ref().map_or(Attributes::EMPTY, |call| &call.attrs)
    }

    pub fn intrinsic(&self) -> Option<Intrinsic> {
        if let Op::Call(Callee::Intrinsic(intrinsic)) = self.op { Some(intrinsic) } else { None }
    }

    /// The called intrinsic's name without `llvm.` and the type suffixes, such as `amdgcn.readfirstlane`.
    pub fn intrinsic_name(&self) -> Option<&'static str> {
        self.intrinsic().map(Intrinsic::name)
    }

    pub fn is_terminator(&self) -> bool {
        matches!(self.op, Op::Ret | Op::Br | Op::CondBr | Op::Switch | Op::Unreachable)
    }

    pub fn is_phi(&self) -> bool {
        matches!(self.op, Op::Phi)
    }

    /// How a load, store or atomic operation reaches memory.
    pub fn access(&self) -> Option<MemoryAccess> {
        match self.op {
            Op::Load(access) | Op::Store(access) | Op::AtomicRmw(_, access) | Op::CmpXchg { access, .. } => {
                Some(access)
            }
            _ => None,
        }
    }

    /// The address of a load, store or atomic operation.
    pub fn pointer(&self) -> Option<Value> {
        self.access().map(|_| self.operands[usize::from(matches!(self.op, Op::Store(_)))])
    }

    pub fn memory_effects(&self) -> crate::MemoryEffects {
        use crate::{Access, MemoryEffects};
        match self.op {
            Op::Load(access) if access.is_unordered() => MemoryEffects::all(Access::Read),
            Op::Store(access) if access.is_unordered() => MemoryEffects::all(Access::Write),
            Op::Load(_) | Op::Store(_) | Op::AtomicRmw(..) | Op::CmpXchg { .. } | Op::Fence(..) | Op::VaArg => {
                MemoryEffects::ANY
            }
            Op::Call(Callee::Intrinsic(intrinsic)) if intrinsic.memory() == MemoryEffects::NONE => MemoryEffects::NONE,
            Op::Call(Callee::Intrinsic(intrinsic)) => intrinsic.memory().intersect(self.call_attrs().memory()),
            Op::Call(_) => self.call_attrs().memory(),
            _ => MemoryEffects::NONE,
        }
    }

    pub fn may_read_memory(&self) -> bool {
        self.memory_effects().reads()
    }

    pub fn may_write_memory(&self) -> bool {
        self.memory_effects().writes()
    }

    /// Whether it must stay even if its result is unused.
    pub fn has_side_effects(&self) -> bool {
        let returns = match self.op {
            Op::Call(Callee::Intrinsic(intrinsic)) => intrinsic.will_return(),
            Op::Call(_) => self.call_attrs().has("willreturn") && self.call_attrs().has("nounwind"),
            _ => !self.is_terminator(),
        };
        !returns || self.may_write_memory()
    }

    /// Whether the set of lanes that execute it together must not change.
    pub fn is_convergent(&self) -> bool {
        self.intrinsic().is_some_and(Intrinsic::is_convergent) || self.call_attrs().has("convergent")
    }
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
