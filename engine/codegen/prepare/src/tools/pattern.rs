//! Short questions about a value's shape.

use cranelift_entity::SecondaryMap;
use wavebolt_ir::{Md, MdNode};

use crate::prelude::*;

pub trait Pattern {
    /// A scalar or splat integer constant of up to 128 bits, zero-extended.
    fn int(&self, value: Value) -> Option<u128>;
    /// The same, sign-extended.
    fn signed(&self, value: Value) -> Option<i128>;
    /// A scalar or splat floating-point constant.
    fn float(&self, value: Value) -> Option<f64>;
    fn constant(&self, value: Value) -> Option<&Constant>;
    /// Undef or poison.
    fn is_undef(&self, value: Value) -> bool;
    fn is_poison(&self, value: Value) -> bool;
    fn is_zero(&self, value: Value) -> bool;
    fn is_ones(&self, value: Value) -> bool;
    /// The width of a scalar, or of a vector's element.
    fn bits(&self, value: Value) -> u32;
    fn space(&self, value: Value) -> Option<u32>;
    fn binary(&self, value: Value, op: BinaryOp) -> Option<(Value, Value)>;
    fn cast(&self, value: Value, op: CastOp) -> Option<Value>;
    /// The arguments of a call to this intrinsic.
    fn call(&self, value: Value, name: &str) -> Option<&[Value]>;
    /// `x`, for `xor x, -1`.
    fn negated(&self, value: Value) -> Option<Value>;
    fn flags(&self, value: Value) -> Flags;
    /// The instruction that ends a finished block.
    fn end(&self, block: BlockId) -> InstId;
    /// The predecessor of a block with one incoming edge.
    fn single_predecessor(&self, block: BlockId) -> Option<BlockId>;
    /// Just after a block's phis.
    fn top(&self, block: BlockId) -> Position;
    /// The type that a load, store or atomic operation moves.
    fn accessed_type(&self, inst: InstId) -> TypeId;
    fn has_metadata(&self, inst: InstId, kind: &str) -> bool;
    /// Attaches an empty metadata node.
    fn mark(&mut self, inst: InstId, kind: &str);
    /// Attaches a node of integers.
    fn mark_with(&mut self, inst: InstId, kind: &str, ty: TypeId, values: &[u128]);
    fn bool(&mut self, value: bool) -> Value;
    fn poison(&mut self, ty: TypeId) -> Value;
    /// The instructions as they now stand, for a loop that changes them.
    fn snapshot(&self) -> Vec<InstId>;
    /// Numbers that grow along each block.
    fn positions(&self) -> SecondaryMap<InstId, u32>;
}

impl Pattern for Function {
    fn int(&self, value: Value) -> Option<u128> {
        if let Constant::Int(bits) = self.cx[self.cx.splat_value(value.as_const()?)?] { Some(bits) } else { None }
    }

    fn signed(&self, value: Value) -> Option<i128> {
        self.int(value).map(|bits| sign_extend(bits, self.bits(value)))
    }

    fn float(&self, value: Value) -> Option<f64> {
        let element = self.cx.splat_value(value.as_const()?)?;
        let Constant::Float(bits) = self.cx[element] else { return None };
        Some(self.cx.constant_type(element))
            .filter(|&ty| ty != TypeId::FP128)
            .map(|ty| wavebolt_ir::float_to_f64(bits, ty))
    }

    fn constant(&self, value: Value) -> Option<&Constant> {
        value.as_const().map(|constant| &self.cx[constant])
    }

    fn is_undef(&self, value: Value) -> bool {
        matches!(self.constant(value), Some(Constant::Undef | Constant::Poison))
    }

    fn is_poison(&self, value: Value) -> bool {
        matches!(self.constant(value), Some(Constant::Poison))
    }

    fn is_zero(&self, value: Value) -> bool {
        value.as_const().is_some_and(|constant| self.cx.is_zero(constant))
    }

    fn is_ones(&self, value: Value) -> bool {
        self.signed(value) == Some(-1)
    }

    fn bits(&self, value: Value) -> u32 {
        self.cx.scalar_bits(self.type_of(value))
    }

    fn space(&self, value: Value) -> Option<u32> {
        self.cx.address_space(self.type_of(value))
    }

    fn binary(&self, value: Value, op: BinaryOp) -> Option<(Value, Value)> {
        self.def(value)
            .filter(|inst| matches!(inst.op, Op::Binary(own) if own == op))
            .map(|inst| (inst.operand(0), inst.operand(1)))
    }

    fn cast(&self, value: Value, op: CastOp) -> Option<Value> {
        self.def(value).filter(|inst| matches!(inst.op, Op::Cast(own) if own == op)).map(|inst| inst.operand(0))
    }

    fn call(&self, value: Value, name: &str) -> Option<&[Value]> {
        self.def(value).filter(|inst| inst.intrinsic_name() == Some(name)).map(Inst::args)
    }

    fn negated(&self, value: Value) -> Option<Value> {
        let (left, right) = self.binary(value, Xor)?;
        if self.is_ones(right) { Some(left) } else { self.is_ones(left).then_some(right) }
    }

    fn flags(&self, value: Value) -> Flags {
        self.def(value).map_or(Flags::empty(), |inst| inst.flags)
    }

    fn end(&self, block: BlockId) -> InstId {
        self.terminator(block).expect("the block is finished")
    }

    fn single_predecessor(&self, block: BlockId) -> Option<BlockId> {
        let mut predecessors = self.predecessors(block);
        predecessors.next().filter(|_| predecessors.len() == 0)
    }

    fn top(&self, block: BlockId) -> Position {
        self.first_non_phi(block).map_or(Position::End(block), Position::Before)
    }

    fn accessed_type(&self, inst: InstId) -> TypeId {
        match self[inst].op {
            Op::Store(_) => self.type_of(self[inst].operand(0)),
            Op::CmpXchg { .. } => self.type_of(self[inst].operand(1)),
            _ => self[inst].ty,
        }
    }

    fn has_metadata(&self, inst: InstId, kind: &str) -> bool {
        self.inst_metadata(inst, kind).is_some()
    }

    fn mark(&mut self, inst: InstId, kind: &str) {
        self.mark_with(inst, kind, TypeId::I32, &[]);
    }

    fn mark_with(&mut self, inst: InstId, kind: &str, ty: TypeId, values: &[u128]) {
        let operands = values.iter().map(|&value| Md::Const(self.cx.const_int(ty, value as i128))).collect();
        let node = self.cx.add_node(MdNode::Tuple(operands));
        self.set_inst_metadata(inst, kind, node);
    }

    fn bool(&mut self, value: bool) -> Value {
        self.cx.const_int(TypeId::I1, value.into()).into()
    }

    fn poison(&mut self, ty: TypeId) -> Value {
        self.cx.poison(ty).into()
    }

    fn snapshot(&self) -> Vec<InstId> {
        let mut insts = Vec::with_capacity(self.inst_capacity());
        self.all_insts().for_each(|inst| insts.push(inst));
        insts
    }

    fn positions(&self) -> SecondaryMap<InstId, u32> {
        let mut positions = SecondaryMap::new();
        positions.resize(self.inst_capacity());
        self.all_insts().zip(1..).for_each(|(inst, position)| positions[inst] = position);
        positions
    }
}

/// The largest power of two that divides both.
pub fn common_align(align: u64, offset: u64) -> u64 {
    1 << (align | offset).trailing_zeros().min(63)
}

/// Keeps on `inst` only the metadata that `other` has too.
pub fn intersect_metadata(f: &mut Function, inst: InstId, other: InstId) {
    let is_shared = |&(kind, node): &_| {
        f[other].metadata.iter().any(|theirs| {
            theirs.0 == kind && (theirs.1 == node || f.cx[theirs.1] == f.cx[node] && f.cx.md_operands(node).is_empty())
        })
    };
    let shared: SmallVec<[_; 4]> = f[inst].metadata.iter().filter(is_shared).map(|entry| entry.0).collect();
    f[inst].metadata.retain(|kind| shared.contains(&kind));
}

/// Gives `to` the metadata of `from` that still holds for a wider or narrower access.
pub fn copy_access_metadata(f: &mut Function, to: InstId, from: InstId) {
    let (cx, mut metadata) = (&f.cx, f[from].metadata.clone());
    const VALUE_FACTS: &[&str] =
        &["range", "nonnull", "noundef", "align", "dereferenceable", "dereferenceable_or_null", "nofpclass"];
    metadata.retain(|kind| !VALUE_FACTS.contains(&cx.text(kind)));
    f[to].metadata = metadata;
}
