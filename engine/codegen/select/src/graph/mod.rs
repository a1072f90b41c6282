//! The selection graph of one block.
//!
//! Nodes live in an arena and are unique: asking for a node that exists returns it, and a node that an edit makes
//! equal to another is merged into it. A [`Value`] knows its graph, so passes are plain functions of values and
//! build with ordinary operators. New nodes take their source position and fast-math flags from the node in hand
//! ([`Graph::work_on`]).

mod access;
mod cond;
mod edit;
mod evaluate;
mod float;
mod fold;
mod machine;
mod make;
mod node;
mod op;
mod rewire;
mod unique;
mod vt;

use std::cell::{Cell, RefCell, RefMut};
use std::fmt;

use bumpalo::Bump;
use bumpalo::collections::Vec as ArenaVec;
use smallvec::SmallVec;

pub use self::access::{Access, Extension};
pub use self::cond::Cond;
pub use self::float::{float_bits, float_value};
pub use self::fold::padded_lanes;
pub use self::machine::{Destination, Instr, Machine, Pending, opcode_named};
pub use self::node::{Attr, Site, Value};
use self::node::{Node, Output, Use};
pub use self::op::{Flags, Op};
pub use self::vt::*;
use crate::env::Env;

pub type Values<'g> = SmallVec<[Value<'g>; 8]>;

/// How far legalization has come, which limits the nodes that a rewrite may make.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    Built,
    TypesLegal,
    VectorsLegal,
    Legal,
    Selecting,
}

pub struct Graph<'g> {
    pub env: &'g Env<'g>,
    pub arena: &'g Bump,
    /// By id.
    nodes: RefCell<ArenaVec<'g, Value<'g>>>,
    /// The nodes in the order that passes visit them: as they were last sorted, and then by age. Some may be dead.
    listed: RefCell<ArenaVec<'g, Value<'g>>>,
    buckets: Cell<&'g [Cell<Option<&'g Node<'g>>>]>,
    root: Cell<Option<Value<'g>>>,
    site: Cell<Site>,
    float_flags: Cell<Flags>,
    stage: Cell<Stage>,
    revisits: RefCell<ArenaVec<'g, Value<'g>>>,
}

impl<'g> Graph<'g> {
    /// An empty graph, with room for about `size` nodes.
    pub fn new(arena: &'g Bump, env: &'g Env<'g>, size: usize) -> &'g Graph<'g> {
        env.memo.forget();
        let graph: &Graph = arena.alloc(Graph {
            env,
            arena,
            nodes: RefCell::new(ArenaVec::with_capacity_in(size, arena)),
            listed: RefCell::new(ArenaVec::with_capacity_in(size, arena)),
            buckets: Cell::new(arena.alloc_slice_fill_default(size.next_power_of_two())),
            root: Cell::new(None),
            site: Cell::default(),
            float_flags: Cell::default(),
            stage: Cell::new(Stage::Built),
            revisits: RefCell::new(ArenaVec::new_in(arena)),
        });
        graph.set_root(graph.intern(Op::Entry, &[CHAIN], &[], Attr::None, Flags::empty()));
        graph
    }

    pub fn entry(&self) -> Value<'g> {
        self.node_at(0)
    }

    /// The chain that ends the block.
    pub fn root(&self) -> Value<'g> {
        self.root.get().unwrap_or_else(|| self.entry())
    }

    pub fn set_root(&self, root: Value<'g>) {
        self.root.set(Some(root));
    }

    pub fn stage(&self) -> Stage {
        self.stage.get()
    }

    pub fn reach(&self, stage: Stage) {
        self.stage.set(stage);
        self.env.memo.forget();
    }

    pub fn site(&self) -> Site {
        self.site.get()
    }

    pub fn set_site(&self, site: Site) {
        self.site.set(site);
    }

    pub fn float_flags(&self) -> Flags {
        self.float_flags.get()
    }

    /// Sets the fast-math flags that new float nodes get.
    pub fn set_float_flags(&self, flags: Flags) {
        self.float_flags.set(flags & Flags::FAST_MATH);
    }

    /// Makes new nodes inherit the position and fast-math flags of `node`.
    pub fn work_on(&self, node: Value<'g>) {
        self.set_site(node.site());
        self.set_float_flags(node.flags());
    }

    /// Builds something at the position of `node`, and comes back.
    pub fn at<T>(&self, node: Value<'g>, build: impl FnOnce() -> T) -> T {
        self.placed(node.site(), build)
    }

    /// Builds something that has no place in the order of the IR, and so goes just before its first use.
    pub fn anywhere<T>(&self, build: impl FnOnce() -> T) -> T {
        self.placed(Site { order: 0, ..self.site() }, build)
    }

    fn placed<T>(&self, site: Site, build: impl FnOnce() -> T) -> T {
        let site = self.site.replace(site);
        let built = build();
        self.site.set(site);
        built
    }

    /// One more than the highest id.
    pub fn node_count(&self) -> usize {
        self.nodes.borrow().len()
    }

    pub fn node_at(&self, id: usize) -> Value<'g> {
        self.nodes.borrow()[id]
    }

    /// The live nodes: those of the last [`Graph::sort`] in its order, and then the rest, oldest first.
    pub fn nodes(&self) -> Vec<Value<'g>> {
        self.live().to_vec()
    }

    /// Those of [`Graph::nodes`] that pass `test`, which must not make any.
    pub fn nodes_where(&self, test: impl Fn(Value<'g>) -> bool) -> Vec<Value<'g>> {
        self.listed.borrow().iter().copied().filter(|&node| !node.is_dead() && test(node)).collect()
    }

    pub fn any_node(&self, test: impl Fn(Value<'g>) -> bool) -> bool {
        self.listed.borrow().iter().any(|&node| !node.is_dead() && test(node))
    }

    fn live(&self) -> RefMut<'_, ArenaVec<'g, Value<'g>>> {
        let (mut listed, mut kept) = (self.listed.borrow_mut(), 0);
        for index in 0..listed.len() {
            listed[kept] = listed[index];
            kept += usize::from(!listed[kept].is_dead());
        }
        listed.truncate(kept);
        listed
    }

    /// Puts each node after its operands, and returns them.
    pub fn sort(&self) -> Vec<Value<'g>> {
        let order = self.topological_order();
        let mut listed = self.listed.borrow_mut();
        listed.clear();
        listed.extend_from_slice_copy(&order);
        order
    }

    /// The live nodes, each after its operands.
    pub fn topological_order(&self) -> Vec<Value<'g>> {
        let nodes = self.live();
        let mut order: Vec<Value> = Vec::with_capacity(nodes.len());
        // A node's mark counts the operands that are still to come.
        for &node in nodes.iter() {
            node.mark.set(node.operands().len() as u32);
            if node.mark.get() == 0 {
                order.push(node);
            }
        }
        let mut next = 0;
        while let Some(&node) = order.get(next) {
            for user in node.all_users() {
                user.mark.update(|missing| missing - 1);
                if user.mark.get() == 0 {
                    order.push(user);
                }
            }
            next += 1;
        }
        order
    }

    /// The node with exactly these parts, made if need be, with no simplification.
    pub fn intern(&'g self, op: Op, types: &[Vt], operands: &[Value<'g>], attr: Attr<'g>, flags: Flags) -> Value<'g> {
        let flags = if op.takes_float_flags() { flags | self.float_flags.get() } else { flags };
        let mut site = self.site.get();
        if matches!(op, Op::Const | Op::Undef | Op::FrameIndex) {
            site.order = 0;
        }
        let hash = unique::node_hash(op, types[0], operands, attr);
        if let Some(node) = self.look_up(hash, op, types, operands, attr) {
            node.absorb(flags, site);
            return node.result(0);
        }
        let node: &Node = self.arena.alloc(Node {
            graph: self,
            op,
            attr,
            operands: Cell::new(&[]),
            outputs: Cell::new(&[]),
            flags: Cell::new(flags),
            site: Cell::new(site),
            divergent: Cell::new(false),
            dead: Cell::new(false),
            id: self.node_count() as u32,
            mark: Cell::new(0),
            hash: Cell::new(hash),
            next_in_bucket: Cell::new(None),
        });
        let output = |(index, &vt)| Output { node, vt, index: index as u16, first_use: Cell::new(None) };
        node.outputs.set(self.arena.alloc_slice_fill_iter(types.iter().enumerate().map(output)));
        let operand = |&value| Use { value: Cell::new(value), user: node, previous: None.into(), next: None.into() };
        node.operands.set(self.arena.alloc_slice_fill_iter(operands.iter().map(operand)));
        node.operands.get().iter().for_each(Use::link);
        self.env.memo.forget();
        node.divergent.set(node.compute_divergence());
        if self.node_count() >= 2 * self.buckets.get().len() {
            self.grow_table();
        }
        [&self.nodes, &self.listed].into_iter().for_each(|list| list.borrow_mut().push(node.result(0)));
        self.enter(node);
        node.result(0)
    }
}

impl<'g> Node<'g> {
    /// Takes on the role of a second, equal node: only shared promises hold, and an instruction moves to the earlier position.
    fn absorb(&self, flags: Flags, site: Site) {
        self.drop_flags(!flags);
        if self.op == Op::Machine && site.order != 0 && site.order < self.site().order {
            self.site.set(site);
        }
    }

    fn compute_divergence(&self) -> bool {
        let declared = match self.attr {
            Attr::Register { divergent, .. } if self.op == Op::CopyFromReg => Some(divergent),
            Attr::Memory(access) if self.op == Op::Atomic || self.op == Op::Load && access.is_per_lane() => Some(true),
            Attr::Machine(machine) => machine.divergent,
            _ => (self.op == Op::WaveSetCc).then_some(false),
        };
        declared.unwrap_or_else(|| self.operands().any(|operand| operand.is_divergent() && operand.vt() != CHAIN))
    }

    fn update_divergence(&'g self) {
        let mut pending = Vec::new();
        let mut next = Some(self);
        while let Some(node) = next {
            let divergent = node.compute_divergence();
            if node.divergent.replace(divergent) != divergent {
                pending.extend(node.all_users().map(|user| user.0.node));
            }
            next = pending.pop();
        }
    }
}

impl fmt::Display for Graph<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for node in self.topological_order() {
            let types: Vec<_> = node.results().map(Value::vt).collect();
            let operands: Vec<_> = node.operands().collect();
            write!(f, "{node:?}: {types:?} = {:?} {operands:?}", node.op())?;
            match node.attr() {
                Attr::None => {}
                Attr::Bits(low, 0) => write!(f, " {low:#x}")?,
                Attr::Machine(machine) => write!(f, " {:?}", machine.opcode)?,
                Attr::Memory(access) => write!(f, " {} {:?}", access.vt, access.extension)?,
                other => write!(f, " {other:?}")?,
            }
            writeln!(f, " ; order {}{}", node.site().order, if node.is_divergent() { ", divergent" } else { "" })?;
        }
        Ok(())
    }
}
