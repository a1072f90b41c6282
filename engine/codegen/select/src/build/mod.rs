//! Builds the graph of one block from its IR instructions.

mod assembly;
mod choice;
mod constant;
mod control;
mod memory;
mod operations;
mod pointer;

use rustc_hash::FxHashMap;
use wavebolt_ir::{self as ir, BlockId, Callee, Function, InstId};
use wavebolt_mir::{Error, Feature, Reg, Result, Target, VReg};

pub use self::assembly::mark_assembly_operands;
use crate::function::{Parts, Registers, Selection};
use crate::graph::*;

pub struct Builder<'s, 'a, 'g> {
    pub function: &'s mut Selection<'a>,
    pub ir: &'a Function,
    pub graph: &'g Graph<'g>,
    pub target: &'g Target,
    pub block: BlockId,
    /// The leaves of each IR value that has been computed or read here.
    values: FxHashMap<ir::Value, &'g [Value<'g>]>,
    /// Loads that the next store or side effect must wait for, but that need not wait for each other.
    pending_loads: Values<'g>,
    /// Copies to other blocks' registers, which only the end of the block waits for.
    pending_exports: Values<'g>,
    /// A tail call has ended the block.
    pub has_left: bool,
}

pub fn build_block<'g>(function: &mut Selection, graph: &'g Graph<'g>, block: BlockId) -> Result<()> {
    let (ir, target) = (function.ir, graph.env.target);
    let values = FxHashMap::with_capacity_and_hasher(2 * ir.insts(block).len(), Default::default());
    let (pending_loads, pending_exports) = Default::default();
    let mut builder =
        Builder { function, ir, graph, target, block, values, pending_loads, pending_exports, has_left: false };
    if block == ir.entry() {
        builder.move_to(ir.loc);
        builder.receive_arguments()?;
    }
    builder.note_phi_facts();
    for id in ir.insts(block) {
        builder.function.order += 1;
        if builder.has_left || ir[id].is_phi() || builder.is_saved_mask(id) {
            continue;
        }
        builder.move_to(ir[id].loc);
        graph.set_float_flags(operations::flags_of(ir[id].flags) | graph.env.float_flags);
        let leaves = builder.instruction(id)?;
        builder.define(id.into(), &leaves)?;
        graph.env.check()?;
    }
    graph.set_root(builder.control_root());
    Ok(())
}

impl<'g> Builder<'_, '_, 'g> {
    fn move_to(&self, loc: ir::Loc) {
        self.graph.set_site(Site { order: self.function.order, line: loc.line, column: loc.column });
    }

    pub fn has(&self, feature: Feature) -> bool {
        self.target.has(feature)
    }

    pub fn not_built(&self, what: impl Into<String>) -> Error {
        Error::not_built(self.graph.origin(), what)
    }

    pub fn invalid(&self, message: impl Into<String>) -> Error {
        Error::invalid(self.graph.origin(), message)
    }

    /// Refuses `what` unless the target satisfies `predicate`.
    pub fn require(&self, what: impl std::fmt::Display, predicate: wavebolt_mir::Predicate) -> Result<()> {
        if predicate.holds(self.target) {
            Ok(())
        } else {
            Err(Error::lacks(self.graph.origin(), what.to_string(), predicate, self.target))
        }
    }

    pub fn vt(&self, ty: ir::TypeId) -> Result<Vt> {
        self.function.vt(ty).ok_or_else(|| self.not_built("values of this type or size"))
    }

    fn instruction(&mut self, id: InstId) -> Result<Values<'g>> {
        use ir::Op::*;
        let only = Value::alone;
        match self.ir[id].op {
            Ret | Br | CondBr | Switch | Unreachable => self.terminator(id).map(|()| Values::new()),
            Load(access) => self.load(id, access),
            Store(access) => self.store(id, access).map(|()| Values::new()),
            AtomicRmw(..) | CmpXchg { .. } => self.atomic(id),
            Fence(ordering, scope) => self.fence(id, ordering, scope).map(|()| Values::new()),
            Alloca { .. } => self.alloca(id).map(only),
            Call(Callee::Intrinsic(intrinsic)) => self.intrinsic(id, intrinsic.name()),
            Call(Callee::Asm(assembly)) => self.inline_assembly(id, assembly),
            Call(callee) => self.call(id, callee),
            VaArg => Err(self.not_built("va_arg")),
            op => self.operation(op, self.ir[id].flags, self.ir[id].ty, self.ir[id].operands()),
        }
    }

    /// Records an IR value's leaves, and passes them on if another block needs them.
    pub fn define(&mut self, value: ir::Value, leaves: &[Value<'g>]) -> Result<()> {
        self.values.insert(value, self.graph.arena.alloc_slice_copy(leaves));
        if let Some(registers) = self.function.registers.get(&value).filter(|_| !self.has_left) {
            self.export(leaves, &Registers::from_slice(registers), self.preferred_extension(value));
        }
        Ok(())
    }

    /// A narrow value that is mostly compared as signed is exported sign-extended.
    fn preferred_extension(&self, value: ir::Value) -> Op {
        let vote = |user| match self.ir[user].op {
            ir::Op::ICmp(ir::IntPredicate::Eq | ir::IntPredicate::Ne) => 0,
            ir::Op::ICmp(predicate) => {
                if predicate.is_signed() {
                    1
                } else {
                    -1
                }
            }
            _ => 0,
        };
        if self.ir.users(value).map(vote).sum::<i32>() > 0 { Op::SignExtend } else { Op::AnyExtend }
    }

    fn export(&mut self, leaves: &[Value<'g>], registers: &[VReg], extension: Op) {
        let mut registers = registers.iter();
        for &leaf in leaves {
            for (&part, &reg) in
                Parts::between_blocks(self.target, leaf.vt()).split(leaf, extension).iter().zip(&mut registers)
            {
                let divergent = !self.function.machine.class(reg).is_sgpr();
                let attr = Attr::Register { reg: reg.into(), divergent };
                self.pending_exports.push(self.graph.intern(
                    Op::CopyToReg,
                    &[CHAIN],
                    &[self.graph.entry(), part],
                    attr,
                    Flags::empty(),
                ));
            }
        }
    }

    pub fn read_register(&self, reg: impl Into<Reg>, vt: Vt, divergent: bool) -> Value<'g> {
        self.graph.intern(Op::CopyFromReg, &[vt], &[], Attr::Register { reg: reg.into(), divergent }, Flags::empty())
    }

    /// A part that another block computed, with what that block knew of it.
    fn import(&self, reg: VReg, vt: Vt, divergent: bool) -> Value<'g> {
        let value = self.read_register(reg, vt, divergent);
        match self.function.top_bits.get(&reg).filter(|_| vt.is_scalar_int()) {
            Some(top) if top.zeros == vt.bits() => value.like(0),
            Some(top) if top.zeros > 0 => value.inner(Op::AssertZext, vt.bits() - top.zeros),
            Some(top) if top.signs > 1 => value.inner(Op::AssertSext, vt.bits() - top.signs + 1),
            _ => value,
        }
    }

    /// The leaves of any IR value.
    pub fn leaves(&mut self, value: ir::Value) -> Result<&'g [Value<'g>]> {
        if let Some(&known) = self.values.get(&value) {
            return Ok(known);
        }
        let leaves = match value {
            ir::Value::Const(constant) => self.constant(constant)?,
            ir::Value::Inst(id) if self.function.frame_slots.contains_key(&id) => {
                Values::from_elem(self.alloca(id)?, 1)
            }
            _ => {
                let registers = self
                    .function
                    .registers
                    .get(&value)
                    .ok_or_else(|| Error::internal(self.graph.origin(), "a value has no register"))?;
                let (mut registers, divergent) = (registers.iter(), self.function.uniformity.is_divergent(value));
                let mut leaves = Values::new();
                for leaf in &self.function.leaves(self.ir.type_of(value), value)? {
                    let (parts, mut values) = (Parts::between_blocks(self.target, leaf.vt), Values::new());
                    for &reg in registers.by_ref().take(parts.count as usize) {
                        values.push(self.import(reg, parts.vt, divergent));
                    }
                    leaves.push(parts.join(&values, leaf.vt));
                }
                leaves
            }
        };
        let leaves = self.graph.arena.alloc_slice_copy(&leaves);
        self.values.insert(value, leaves);
        Ok(leaves)
    }

    /// A scalar or vector IR value.
    pub fn value(&mut self, value: ir::Value) -> Result<Value<'g>> {
        self.leaves(value)?.first().copied().ok_or_else(|| self.not_built("an operand of this type"))
    }

    fn joined_with_root(&self, mut chains: Values<'g>) -> Value<'g> {
        let root = self.graph.root();
        if !root.is(Op::Entry) && !chains.iter().any(|chain| chain.operands().next() == Some(root)) {
            chains.push(root);
        }
        self.graph.set_root(self.graph.token_factor(&chains));
        self.graph.root()
    }

    /// The chain that a store or side effect must follow.
    pub fn root(&mut self) -> Value<'g> {
        let loads = std::mem::take(&mut self.pending_loads);
        self.joined_with_root(loads)
    }

    /// The chain that the end of the block must follow.
    pub fn control_root(&mut self) -> Value<'g> {
        let exports = std::mem::take(&mut self.pending_exports);
        self.joined_with_root(exports)
    }

    /// Makes a node that reads memory, which may pass other reads.
    pub fn reading(&mut self, make: impl FnOnce(Value<'g>) -> Value<'g>) -> Value<'g> {
        let node = make(self.graph.root());
        self.pending_loads.push(node.chain());
        node
    }

    /// Makes a node that keeps its place among all side effects.
    pub fn ordered(&mut self, make: impl FnOnce(Value<'g>) -> Value<'g>) -> Value<'g> {
        let node = make(self.root());
        self.graph.set_root(node.chain());
        node
    }
}
