//! A function: its signature, its blocks and instructions, and queries on them. `edit.rs` changes them.

use std::ops::{Deref, DerefMut, Index, IndexMut};

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{PrimaryMap, entity_impl};
use smallvec::SmallVec;

use crate::cache::Cache;
use crate::{
    Attachments, Attributes, CallingConv, ConstId, Constant, Context, Flags, Inst, Loc, MdId, Op, Symbol,
    SymbolProperties, TypeId,
};

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct InstId(u32);
entity_impl!(InstId, "inst");

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct BlockId(u32);
entity_impl!(BlockId, "block");

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Value {
    Inst(InstId),
    /// A parameter, by position.
    Arg(u32),
    Const(ConstId),
}

#[derive(Clone, Debug)]
pub struct Param {
    pub ty: TypeId,
    pub name: Option<Symbol>,
    pub attrs: Attributes,
    pub(crate) users: Users,
}

/// A definition or, without blocks, a declaration.
#[derive(Clone, Debug)]
pub struct Function {
    /// The module's types and constants, and those added for this function.
    pub cx: Context,
    pub name: String,
    pub loc: Loc,
    pub properties: SymbolProperties,
    pub conv: CallingConv,
    pub ret: TypeId,
    pub params: Vec<Param>,
    pub variadic: bool,
    pub attrs: Attributes,
    pub ret_attrs: Attributes,
    pub metadata: Attachments,
    /// Its body had an error, which was reported, and has been dropped.
    pub is_broken: bool,
    pub(crate) insts: InstTable,
    pub(crate) block_data: PrimaryMap<BlockId, Block>,
    pub(crate) layout: Vec<BlockId>,
    pub(crate) flow_cache: Cache,
    pub(crate) body_cache: Cache,
}

/// A function is cloned to be edited, so a clone of this has room to grow.
#[derive(Debug, Default)]
pub(crate) struct InstTable(PrimaryMap<InstId, InstNode>);

impl Clone for InstTable {
    fn clone(&self) -> InstTable {
        let mut nodes = Vec::with_capacity(2 * self.len());
        nodes.extend_from_slice(self.values().as_slice());
        InstTable(nodes.into())
    }
}

impl Deref for InstTable {
    type Target = PrimaryMap<InstId, InstNode>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl DerefMut for InstTable {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.0
    }
}

/// One entry per use, oldest first.
pub(crate) type Users = SmallVec<[InstId; 4]>;

#[derive(Clone, Debug)]
pub(crate) struct InstNode {
    pub inst: Inst,
    pub block: PackedOption<BlockId>,
    pub prev: PackedOption<InstId>,
    pub next: PackedOption<InstId>,
    pub users: Users,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Block {
    pub name: Option<Symbol>,
    pub first: PackedOption<InstId>,
    pub last: PackedOption<InstId>,
    pub len: u32,
    /// The terminators that lead here.
    pub users: Users,
}

/// The instructions of a block.
pub struct Insts<'a> {
    nodes: &'a PrimaryMap<InstId, InstNode>,
    first: PackedOption<InstId>,
    last: PackedOption<InstId>,
    len: u32,
}

impl Iterator for Insts<'_> {
    type Item = InstId;

    #[inline]
    fn next(&mut self) -> Option<InstId> {
        self.len = self.len.checked_sub(1)?;
        self.first.expand().inspect(|&inst| self.first = self.nodes[inst].next)
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.len as usize, Some(self.len as usize))
    }
}

impl DoubleEndedIterator for Insts<'_> {
    #[inline]
    fn next_back(&mut self) -> Option<InstId> {
        self.len = self.len.checked_sub(1)?;
        self.last.expand().inspect(|&inst| self.last = self.nodes[inst].prev)
    }
}

impl ExactSizeIterator for Insts<'_> {}

impl Value {
    pub fn as_inst(self) -> Option<InstId> {
        if let Value::Inst(inst) = self { Some(inst) } else { None }
    }

    pub fn as_const(self) -> Option<ConstId> {
        if let Value::Const(constant) = self { Some(constant) } else { None }
    }
}

impl From<InstId> for Value {
    fn from(inst: InstId) -> Value {
        Value::Inst(inst)
    }
}

impl From<ConstId> for Value {
    fn from(constant: ConstId) -> Value {
        Value::Const(constant)
    }
}

impl Param {
    pub fn new(ty: TypeId, name: Option<Symbol>, attrs: Attributes) -> Param {
        Param { ty, name, attrs, users: Users::new() }
    }
}

impl Index<InstId> for Function {
    type Output = Inst;

    #[inline]
    fn index(&self, inst: InstId) -> &Inst {
        &self.insts[inst].inst
    }
}

impl IndexMut<InstId> for Function {
    fn index_mut(&mut self, inst: InstId) -> &mut Inst {
        self.body_cache.clear();
        &mut self.insts[inst].inst
    }
}

impl Function {
    /// A declaration of `void name()`.
    pub fn new(cx: Context, name: String) -> Function {
        Function {
            cx,
            name,
            loc: Loc::default(),
            properties: SymbolProperties::default(),
            conv: CallingConv::C,
            ret: TypeId::VOID,
            params: Vec::new(),
            variadic: false,
            attrs: Attributes::default(),
            ret_attrs: Attributes::default(),
            metadata: Attachments::default(),
            is_broken: false,
            insts: InstTable::default(),
            block_data: PrimaryMap::new(),
            layout: Vec::new(),
            flow_cache: Cache::default(),
            body_cache: Cache::default(),
        }
    }

    pub fn has_body(&self) -> bool {
        !self.layout.is_empty()
    }

    /// The blocks in layout order, the entry first.
    pub fn blocks(&self) -> &[BlockId] {
        &self.layout
    }

    pub fn entry(&self) -> BlockId {
        self.layout[0]
    }

    /// One more than the largest instruction id, for sizing side tables.
    pub fn inst_capacity(&self) -> usize {
        self.insts.len()
    }

    /// One more than the largest block id, for sizing side tables.
    pub fn block_capacity(&self) -> usize {
        self.block_data.len()
    }

    pub fn block_name(&self, block: BlockId) -> Option<&str> {
        self.block_data[block].name.map(|name| self.cx.text(name))
    }

    pub fn insts(&self, block: BlockId) -> Insts<'_> {
        let Block { first, last, len, .. } = self.block_data[block];
        Insts { nodes: &self.insts, first, last, len }
    }

    pub fn all_insts(&self) -> impl Iterator<Item = InstId> + '_ {
        let (mut blocks, mut next) = (self.layout.iter(), None);
        std::iter::from_fn(move || {
            let inst = next.or_else(|| blocks.find_map(|&block| self.first_inst(block)))?;
            next = self.next_inst(inst);
            Some(inst)
        })
    }

    pub fn phis(&self, block: BlockId) -> impl Iterator<Item = InstId> + '_ {
        self.insts(block).take_while(|&inst| self[inst].is_phi())
    }

    pub fn first_inst(&self, block: BlockId) -> Option<InstId> {
        self.block_data[block].first.expand()
    }

    pub fn first_non_phi(&self, block: BlockId) -> Option<InstId> {
        self.insts(block).find(|&inst| !self[inst].is_phi())
    }

    pub fn next_inst(&self, inst: InstId) -> Option<InstId> {
        self.insts[inst].next.expand()
    }

    pub fn prev_inst(&self, inst: InstId) -> Option<InstId> {
        self.insts[inst].prev.expand()
    }

    /// `None` only while a pass is rebuilding the block.
    pub fn terminator(&self, block: BlockId) -> Option<InstId> {
        self.block_data[block].last.expand().filter(|&inst| self[inst].is_terminator())
    }

    /// The block of an instruction that has not been erased.
    #[inline]
    pub fn block_of(&self, inst: InstId) -> BlockId {
        self.insts[inst].block.expect("the instruction was erased")
    }

    pub fn is_erased(&self, inst: InstId) -> bool {
        self.insts[inst].block.is_none()
    }

    /// One entry per edge, in the terminator's order.
    pub fn successors(&self, block: BlockId) -> &[BlockId] {
        self.terminator(block).map_or(&[], |inst| self[inst].blocks())
    }

    /// One entry per edge, the newest first, which is LLVM's order.
    pub fn predecessors(&self, block: BlockId) -> impl DoubleEndedIterator<Item = BlockId> + ExactSizeIterator + '_ {
        self.block_data[block].users.iter().rev().map(|&inst| self.block_of(inst))
    }

    /// One entry per use, the newest first, which is LLVM's order. Uses of constants are not tracked.
    pub fn users(&self, value: impl Into<Value>) -> impl DoubleEndedIterator<Item = InstId> + ExactSizeIterator + '_ {
        let users: &[InstId] = match value.into() {
            Value::Inst(inst) => &self.insts[inst].users,
            Value::Arg(index) => &self.params[index as usize].users,
            Value::Const(_) => &[],
        };
        users.iter().rev().copied()
    }

    pub fn is_unused(&self, value: impl Into<Value>) -> bool {
        self.users(value).len() == 0
    }

    pub fn has_one_use(&self, value: impl Into<Value>) -> bool {
        self.users(value).len() == 1
    }

    #[inline]
    pub fn type_of(&self, value: Value) -> TypeId {
        match value {
            Value::Inst(inst) => self[inst].ty,
            Value::Arg(index) => self.params[index as usize].ty,
            Value::Const(constant) => self.cx.constant_type(constant),
        }
    }

    /// The instruction that computes `value`.
    pub fn def(&self, value: Value) -> Option<&Inst> {
        value.as_inst().map(|inst| &self[inst])
    }

    /// A constant scalar integer, zero-extended.
    pub fn as_u64(&self, value: Value) -> Option<u64> {
        self.cx.as_u64(value.as_const()?)
    }

    /// A constant scalar integer, sign-extended.
    pub fn as_i64(&self, value: Value) -> Option<i64> {
        self.cx.as_i64(value.as_const()?)
    }

    pub fn inst_metadata(&self, inst: InstId, kind: &str) -> Option<MdId> {
        self[inst].metadata.get(&self.cx, kind)
    }

    /// The half-open range that metadata or an attribute gives a result. It may wrap.
    pub fn stated_range(&self, inst: InstId) -> Option<(u128, u128)> {
        let from_metadata = || match *self.cx.md_operands(self.inst_metadata(inst, "range")?) {
            [low, high] => Some((self.cx.md_int(low)?.into(), self.cx.md_int(high)?.into())),
            _ => None,
        };
        self[inst].ret_attrs().range().or_else(from_metadata)
    }

    /// The operation of an instruction or a constant expression, with its flags and operands.
    pub fn operation(&self, value: Value) -> Option<(Op, Flags, SmallVec<[Value; 4]>)> {
        match value.as_const().map(|constant| &self.cx[constant]) {
            Some(Constant::Expr { op, flags, operands }) => {
                Some((*op, *flags, operands.iter().map(|&it| it.into()).collect()))
            }
            _ => self.def(value).map(|inst| (inst.op, inst.flags, SmallVec::from_slice(inst.operands()))),
        }
    }

    /// The lane that a `shufflevector` picks for one of its own; `None` for a poison lane.
    pub fn shuffled_lane(&self, inst: InstId, lane: u64) -> Option<u32> {
        let Constant::Aggregate(lanes) = &self.cx[self[inst].operand(2).as_const()?] else { return None };
        Some(self.cx.as_u64(*lanes.get(lane as usize)?)? as u32)
    }

    /// The same for every lane.
    pub fn shuffle_mask(&self, inst: InstId) -> Vec<Option<u32>> {
        (0..self.cx.member_count(self[inst].ty).unwrap_or(0)).map(|lane| self.shuffled_lane(inst, lane)).collect()
    }

    /// The indices of an `extractvalue` or `insertvalue`.
    pub fn aggregate_indices(&self, inst: InstId) -> impl Iterator<Item = u64> + '_ {
        let first = 1 + usize::from(self[inst].op == Op::InsertValue);
        self[inst].operands()[first..].iter().filter_map(|&index| self.as_u64(index))
    }
}
