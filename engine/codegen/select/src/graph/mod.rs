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
mod vt;

use std::cell::{Cell, RefCell};
use std::fmt;
use std::hash::{Hash, Hasher};
use std::{iter, ptr};

use bumpalo::Bump;
use bumpalo::collections::Vec as ArenaVec;
use rustc_hash::FxHasher;
use smallvec::{SmallVec, smallvec};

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
    nodes: RefCell<ArenaVec<'g, &'g Node<'g>>>,
    /// The nodes up to some id, as they were last sorted. Passes visit nodes in this order, and later ones after them.
    sorted: RefCell<(ArenaVec<'g, Value<'g>>, usize)>,
    buckets: Cell<&'g [Cell<Option<&'g Node<'g>>>]>,
    root: Cell<Option<Value<'g>>>,
    site: Cell<Site>,
    float_flags: Cell<Flags>,
    stage: Cell<Stage>,
    revisits: RefCell<ArenaVec<'g, Value<'g>>>,
}

const FIRST_BUCKET_COUNT: usize = 256;

fn hash_of<'g>(op: Op, vt: Vt, attr: Attr<'g>, operands: impl Iterator<Item = Value<'g>>) -> u32 {
    let mut hasher = FxHasher::default();
    (op, vt, attr).hash(&mut hasher);
    operands.for_each(|operand| operand.hash(&mut hasher));
    hasher.finish() as u32
}

impl<'g> Graph<'g> {
    pub fn new(arena: &'g Bump, env: &'g Env<'g>) -> &'g Graph<'g> {
        let graph: &Graph = arena.alloc(Graph {
            env,
            arena,
            nodes: RefCell::new(ArenaVec::with_capacity_in(FIRST_BUCKET_COUNT, arena)),
            sorted: RefCell::new((ArenaVec::new_in(arena), 0)),
            buckets: Cell::new(arena.alloc_slice_fill_default(FIRST_BUCKET_COUNT)),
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
        self.nodes.borrow()[id].result(0)
    }

    /// The live nodes: those of the last [`Graph::sort`] in its order, and then the rest, oldest first.
    pub fn nodes(&self) -> Vec<Value<'g>> {
        let (all, sorted) = (self.nodes.borrow(), self.sorted.borrow());
        sorted
            .0
            .iter()
            .copied()
            .chain(all[sorted.1..].iter().map(|node| node.result(0)))
            .filter(|node| !node.is_dead())
            .collect()
    }

    /// Puts each node after its operands.
    pub fn sort(&self) {
        let order = self.topological_order();
        *self.sorted.borrow_mut() = (ArenaVec::from_iter_in(order, self.arena), self.node_count());
    }

    /// The live nodes, each after its operands.
    pub fn topological_order(&self) -> Vec<Value<'g>> {
        let nodes = self.nodes();
        let mut missing = vec![0; self.node_count()];
        nodes.iter().for_each(|node| missing[node.id()] = node.operands().len());
        let mut order: Vec<Value> = Vec::with_capacity(nodes.len());
        order.extend(nodes.iter().filter(|node| missing[node.id()] == 0));
        let mut next = 0;
        while let Some(&node) = order.get(next) {
            for user in node.all_users() {
                missing[user.id()] -= 1;
                if missing[user.id()] == 0 {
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
        let hash = hash_of(op, types[0], attr, operands.iter().copied());
        if let Some(node) = self.look_up(hash, op, types.iter().copied(), operands.iter().copied(), attr) {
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
            hash: Cell::new(hash),
            next_in_bucket: Cell::new(None),
        });
        let output = |(index, &vt)| Output { node, vt, index: index as u16, first_use: Cell::new(None) };
        node.outputs.set(self.arena.alloc_slice_fill_iter(types.iter().enumerate().map(output)));
        let operand = |&value| Use { value: Cell::new(value), user: node, previous: None.into(), next: None.into() };
        node.operands.set(self.arena.alloc_slice_fill_iter(operands.iter().map(operand)));
        node.operands.get().iter().for_each(Use::link);
        node.divergent.set(node.compute_divergence());
        if self.node_count() >= 2 * self.buckets.get().len() {
            self.grow_table();
        }
        self.nodes.borrow_mut().push(node);
        self.enter(node);
        node.result(0)
    }

    /// The node with these parts, if it exists already.
    pub fn existing(&self, op: Op, vt: Vt, operands: &[Value<'g>], attr: Attr<'g>) -> Option<Value<'g>> {
        let hash = hash_of(op, vt, attr, operands.iter().copied());
        self.look_up(hash, op, iter::once(vt), operands.iter().copied(), attr).map(|node| node.result(0))
    }

    fn bucket(&self, hash: u32) -> &'g Cell<Option<&'g Node<'g>>> {
        let buckets = self.buckets.get();
        &buckets[hash as usize & (buckets.len() - 1)]
    }

    fn bucket_nodes(&self, hash: u32) -> impl Iterator<Item = &'g Node<'g>> + use<'g> {
        iter::successors(self.bucket(hash).get(), |node| node.next_in_bucket.get())
    }

    fn look_up(
        &self,
        hash: u32,
        op: Op,
        types: impl Iterator<Item = Vt> + Clone,
        operands: impl Iterator<Item = Value<'g>> + Clone,
        attr: Attr<'g>,
    ) -> Option<&'g Node<'g>> {
        self.bucket_nodes(hash).find(|node| {
            node.hash.get() == hash
                && node.op == op
                && node.attr == attr
                && node.operands().eq(operands.clone())
                && node.results().map(Value::vt).eq(types.clone())
        })
    }

    fn enter(&self, node: &'g Node<'g>) {
        node.next_in_bucket.set(self.bucket(node.hash.get()).replace(Some(node)));
    }

    fn leave(&self, node: &'g Node<'g>) {
        let mut link = self.bucket(node.hash.get());
        while let Some(other) = link.get() {
            if ptr::eq(other, node) {
                return link.set(node.next_in_bucket.take());
            }
            link = &other.next_in_bucket;
        }
    }

    fn grow_table(&self) {
        let old = self.buckets.replace(self.arena.alloc_slice_fill_default(4 * self.buckets.get().len()));
        for bucket in old {
            let mut next = bucket.get();
            while let Some(node) = next {
                next = node.next_in_bucket.get();
                self.enter(node);
            }
        }
    }

    /// Makes every user of `old` use `new` instead, except `new` itself.
    pub fn replace(&self, old: Value<'g>, new: Value<'g>) {
        debug_assert!(old.vt() == new.vt() || self.stage() == Stage::Selecting, "{:?} by {:?}", old.op(), new.op());
        if old == new {
            return;
        }
        if self.root() == old {
            self.set_root(new);
        }
        let users: SmallVec<[&Node; 8]> = old.uses().map(|it| it.user).collect();
        let mut duplicates: SmallVec<[(&Node, &Node); 2]> = SmallVec::new();
        for user in users {
            if !ptr::eq(user, new.0.node) && user.operands().any(|operand| operand == old) {
                let twin = self.edit(user, |_, operand| if operand == old { new } else { operand });
                duplicates.extend(twin.map(|twin| (user, twin)));
            }
        }
        duplicates.into_iter().for_each(|(user, twin)| self.merge(user, twin));
    }

    /// Changes one operand in place. Returns the node, or the one that it has merged into.
    pub fn set_operand(&self, node: Value<'g>, index: usize, value: Value<'g>) -> Value<'g> {
        let node = node.0.node;
        let twin = self.edit(node, |position, operand| if position == index { value } else { operand });
        twin.inspect(|twin| self.merge(node, twin)).unwrap_or(node).result(0)
    }

    /// Rewrites a node's operands, and returns the existing node that it now equals, if any.
    fn edit(&self, node: &'g Node<'g>, change: impl Fn(usize, Value<'g>) -> Value<'g>) -> Option<&'g Node<'g>> {
        self.leave(node);
        for (index, operand) in node.operands.get().iter().enumerate() {
            let value = change(index, operand.value.get());
            if value != operand.value.get() {
                operand.unlink();
                operand.value.set(value);
                operand.link();
            }
        }
        node.update_divergence();
        let hash = hash_of(node.op, node.result(0).vt(), node.attr, node.operands());
        node.hash.set(hash);
        let types = node.outputs.get().iter().map(|output| output.vt);
        let twin = self.look_up(hash, node.op, types, node.operands(), node.attr);
        if twin.is_none() {
            self.enter(node);
        }
        twin
    }

    /// Moves the users of a duplicate to its twin. That can make more duplicates, to any depth.
    fn merge(&self, duplicate: &'g Node<'g>, twin: &'g Node<'g>) {
        let mut pending: SmallVec<[_; 4]> = smallvec![(duplicate, twin)];
        while let Some((duplicate, twin)) = pending.pop() {
            if duplicate.is_dead() || twin.is_dead() {
                continue;
            }
            twin.absorb(duplicate.flags(), duplicate.site());
            for (old, new) in duplicate.results().zip(twin.results()) {
                if self.root() == old {
                    self.set_root(new);
                }
                while let Some(user) = old.uses().next().map(|it| it.user) {
                    let next = self.edit(user, |_, operand| if operand == old { new } else { operand });
                    pending.extend(next.map(|next| (user, next)));
                }
            }
            self.delete(duplicate.result(0));
        }
    }

    /// Makes the node the newest user of its operands, as if it had just been made.
    pub fn renew(&self, node: Value<'g>) {
        node.operands.get().iter().for_each(|operand| {
            operand.unlink();
            operand.link();
        });
    }

    /// Whether nothing needs the node.
    pub fn is_garbage(&self, node: Value<'g>) -> bool {
        node.is_unused() && !node.is(Op::Entry) && !node.same_node(self.root())
    }

    /// Removes one unused node. Its operands stay readable.
    pub fn delete(&self, node: Value<'g>) {
        if !node.dead.replace(true) {
            self.leave(node.0.node);
            node.operands.get().iter().for_each(Use::unlink);
        }
    }

    /// Removes the node if it is garbage, and then whatever only it used. `survivor` sees the operands that stay.
    pub fn collect(&self, node: Value<'g>, mut survivor: impl FnMut(Value<'g>)) {
        let mut pending: Values = smallvec![node];
        while let Some(next) = pending.pop() {
            if next.is_dead() {
                continue;
            }
            if self.is_garbage(next) {
                self.delete(next);
                pending.extend(next.operands());
            } else if !next.same_node(node) {
                survivor(next);
            }
        }
    }

    pub fn collect_all(&self) {
        for id in (0..self.node_count()).rev() {
            let node = self.node_at(id);
            if !node.is_dead() && node.is_unused() {
                self.collect(node, |_| {});
            }
        }
    }
}

impl<'g> Node<'g> {
    /// Takes on the role of a second, equal node: only shared promises hold, and an instruction moves to the earlier position.
    fn absorb(&self, flags: Flags, site: Site) {
        self.flags.set(self.flags.get() & flags);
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
        let mut pending: SmallVec<[&Node; 4]> = smallvec![self];
        while let Some(node) = pending.pop() {
            let divergent = node.compute_divergence();
            if node.divergent.replace(divergent) != divergent {
                pending.extend(node.all_users().map(|user| user.0.node));
            }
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
                Attr::Bits(bits) => write!(f, " {bits:#x}")?,
                Attr::Machine(machine) => write!(f, " {:?}", machine.opcode)?,
                Attr::Memory(access) => write!(f, " {} {:?}", access.vt, access.extension)?,
                other => write!(f, " {other:?}")?,
            }
            writeln!(f, " ; order {}{}", node.site().order, if node.is_divergent() { ", divergent" } else { "" })?;
        }
        Ok(())
    }
}
