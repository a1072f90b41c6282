//! An instruction: its [`Op`], its operands and its flags, and what it does to memory.

use std::sync::Arc;

use smallvec::SmallVec;

use crate::{
    Attachments, Attributes, BlockId, Callee, CallingConv, Intrinsic, Loc, MemoryAccess, Op, Symbol, TailKind, TypeId,
    Value,
};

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
