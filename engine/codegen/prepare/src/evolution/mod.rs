//! Scalar evolution: integers and addresses as sums, products and recurrences of loops, each in one form.
//!
//! Expressions are interned, so two values are equal if their ids are. [`read`] makes them from instructions,
//! [`arithmetic`] and [`casts`] keep them in their one form, and [`expand`] turns them back into instructions.

mod arithmetic;
mod casts;
pub mod expand;
mod fingerprint;
mod order;
mod range;
mod read;

use std::cell::Cell;
use std::hash::BuildHasher;

use bumpalo::Bump;
use cranelift_entity::{EntitySet, SecondaryMap};
use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

use self::fingerprint::Fingerprint;
use crate::analysis::{CycleId, Cycles};
use crate::prelude::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Expr(pub u32);

pub type Exprs = SmallVec<[Expr; 4]>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Form<'a> {
    /// Sign-extended.
    Number(i64),
    Cast(CastOp, Expr),
    /// In a fixed order, any number first. At most one term is an address.
    Sum(&'a [Expr]),
    Product(&'a [Expr]),
    Quotient(Expr, Expr),
    /// A start, and a step that each turn of the loop adds.
    Recurrence(Expr, Expr, CycleId),
    Opaque(Value),
}

/// What an expression's values are: integers, or addresses in a space.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Kind {
    pub bits: u32,
    pub pointer: Option<TypeId>,
}

pub const NO_WRAP: Flags = Flags::NUW.union(Flags::NSW);
/// Larger expressions are not simplified further, which bounds the work on long chains of arithmetic.
const MOST_NODES: u32 = 200;

/// An instruction with a larger expression is not looked into, which bounds the depth of every walk.
const MOST_NODES_READ: u32 = 1000;

struct Node<'a> {
    form: Form<'a>,
    kind: Kind,
    operands: &'a [Expr],
    hash: u64,
    fingerprint: Fingerprint,
    /// The ways in which it is known not to wrap, wherever it is computed.
    flags: Flags,
    size: u32,
    /// Its unsigned and its signed bounds, once they have been asked for.
    ranges: [Option<&'a Cell<range::Range>>; 2],
    /// The instructions known to compute it.
    values: SmallVec<[InstId; 1]>,
}

pub struct Evolution<'a> {
    pub f: &'a mut Function,
    pub cycles: &'a Cycles,
    pub tree: &'a DomTree,
    arena: &'a Bump,
    nodes: Vec<Node<'a>>,
    index: HashTable<Expr>,
    known: SecondaryMap<InstId, Option<Expr>>,
    /// The instructions in `known`, oldest first, so that guesses made while a phi is read can be taken back.
    history: Vec<InstId>,
    /// The fingerprints of the expressions that some value has.
    held: FxHashSet<i64>,
    turns: FxHashMap<CycleId, Option<u64>>,
    /// The blocks that have been looked at, and the instructions that always run when those are entered.
    sure_to_run: (EntitySet<BlockId>, EntitySet<InstId>),
    /// The instructions from this id on were made after the analysis began.
    first_new: usize,
    depth: u32,
}

impl Kind {
    pub fn int(bits: u32) -> Kind {
        Kind { bits, pointer: None }
    }

    /// `None` for a type that has no expressions.
    pub fn of(f: &Function, ty: TypeId) -> Option<Kind> {
        match f.cx[ty] {
            Type::Int(bits @ ..=64) => Some(Kind::int(bits)),
            Type::Ptr(space) => Some(Kind { bits: wavebolt_ir::index_bits(space), pointer: Some(ty) }),
            _ => None,
        }
    }
}

impl<'a> std::ops::Index<Expr> for Evolution<'a> {
    type Output = Form<'a>;

    fn index(&self, expr: Expr) -> &Form<'a> {
        &self.node(expr).form
    }
}

impl<'a> Evolution<'a> {
    /// Runs `work` with a new analysis of `f`, whose control flow must stay as it is.
    pub fn with<T>(f: &mut Function, work: impl FnOnce(Evolution<'_>) -> T) -> T {
        let (cycles, tree, arena) = (&Cycles::of(f), &DomTree::of(f), &Bump::with_capacity(4000));
        let (mut known, turns, sure_to_run, first_new) =
            (SecondaryMap::new(), Default::default(), Default::default(), f.inst_capacity());
        known.resize(first_new);
        let (history, held) = (Vec::with_capacity(64), FxHashSet::with_capacity_and_hasher(56, FxBuildHasher));
        let (nodes, index) = (Vec::with_capacity(64), HashTable::with_capacity(112));
        work(Evolution {
            f,
            cycles,
            tree,
            arena,
            nodes,
            index,
            known,
            history,
            held,
            turns,
            sure_to_run,
            first_new,
            depth: 0,
        })
    }

    fn node(&self, expr: Expr) -> &Node<'a> {
        &self.nodes[expr.0 as usize]
    }

    fn node_mut(&mut self, expr: Expr) -> &mut Node<'a> {
        &mut self.nodes[expr.0 as usize]
    }

    fn intern(&mut self, form: Form<'_>, kind: Kind, flags: Flags) -> Expr {
        let hash = FxBuildHasher.hash_one((form, kind.bits));
        let known = self.index.find(hash, |&expr| self[expr] == form && self.kind(expr) == kind).copied();
        let expr = known.unwrap_or_else(|| self.add(form, kind, hash));
        self.node_mut(expr).flags |= flags;
        expr
    }

    fn add(&mut self, form: Form<'_>, kind: Kind, hash: u64) -> Expr {
        let keep = |parts: &[Expr]| &*self.arena.alloc_slice_copy(parts);
        let (form, operands): (Form<'a>, &[Expr]) = match form {
            Form::Number(number) => (Form::Number(number), &[]),
            Form::Opaque(value) => (Form::Opaque(value), &[]),
            Form::Cast(op, source) => (Form::Cast(op, source), keep(&[source])),
            Form::Quotient(first, second) => (Form::Quotient(first, second), keep(&[first, second])),
            Form::Recurrence(start, step, id) => (Form::Recurrence(start, step, id), keep(&[start, step])),
            Form::Sum(parts) | Form::Product(parts) => {
                let parts = keep(parts);
                (if let Form::Sum(_) = form { Form::Sum(parts) } else { Form::Product(parts) }, parts)
            }
        };
        let size = operands.iter().fold(1u32, |size, &part| size.saturating_add(self.node(part).size));
        let expr = Expr(self.nodes.len() as u32);
        let (fingerprint, (flags, ranges, values)) = (self.fingerprint(form, expr), Default::default());
        self.nodes.push(Node { form, kind, operands, hash, fingerprint, flags, size, ranges, values });
        self.index.insert_unique(hash, expr, |expr| self.nodes[expr.0 as usize].hash);
        if let Form::Opaque(_) = form {
            self.note_held(expr);
        }
        expr
    }

    /// Records that `inst` computes `expr`.
    fn assign(&mut self, inst: InstId, expr: Expr) {
        self.known[inst] = Some(expr);
        self.node_mut(expr).values.push(inst);
        self.note_held(expr);
    }

    pub fn operands(&self, expr: Expr) -> &'a [Expr] {
        self.node(expr).operands
    }

    pub fn kind(&self, expr: Expr) -> Kind {
        self.node(expr).kind
    }

    pub fn bits(&self, expr: Expr) -> u32 {
        self.kind(expr).bits
    }

    pub fn is_pointer(&self, expr: Expr) -> bool {
        self.kind(expr).pointer.is_some()
    }

    pub fn ty(&mut self, expr: Expr) -> TypeId {
        let kind = self.kind(expr);
        kind.pointer.unwrap_or_else(|| self.f.cx.int_type(kind.bits))
    }

    pub fn flags(&self, expr: Expr) -> Flags {
        self.node(expr).flags
    }

    fn is_huge(&self, parts: &[Expr]) -> bool {
        parts.iter().map(|&part| u64::from(self.node(part).size)).sum::<u64>() > MOST_NODES.into()
    }

    /// The instructions, still present, that have been found to compute `expr`.
    pub fn values(&self, expr: Expr) -> impl DoubleEndedIterator<Item = InstId> + '_ {
        self.node(expr).values.iter().copied().filter(|&inst| !self.f.is_erased(inst))
    }

    pub fn number(&mut self, bits: u32, value: i64) -> Expr {
        self.intern(Form::Number(wrapped(value, bits)), Kind::int(bits), Flags::empty())
    }

    pub fn as_number(&self, expr: Expr) -> Option<i64> {
        if let Form::Number(value) = self[expr] { Some(value) } else { None }
    }

    pub fn is_zero(&self, expr: Expr) -> bool {
        self.as_number(expr) == Some(0)
    }

    /// A value, which is not looked into.
    pub fn opaque(&mut self, value: Value) -> Expr {
        let kind = Kind::of(self.f, self.f.type_of(value)).unwrap_or(Kind::int(64));
        self.intern(Form::Opaque(value), kind, Flags::empty())
    }

    /// The loop of a recurrence.
    pub fn loop_of(&self, expr: Expr) -> Option<CycleId> {
        if let Form::Recurrence(.., id) = self[expr] { Some(id) } else { None }
    }

    /// Whether `expr` or any part of it passes `test`.
    pub fn any(&self, expr: Expr, test: &dyn Fn(&Form) -> bool) -> bool {
        test(&self[expr]) || self.operands(expr).iter().copied().any(|part| self.any(part, test))
    }

    pub fn encloses(&self, outer: CycleId, inner: CycleId) -> bool {
        self.cycles.contains(outer, self.cycles[inner].header())
    }

    fn home(&self, value: Value) -> Option<BlockId> {
        value.as_inst().filter(|&inst| !self.f.is_erased(inst)).map(|inst| self.f.block_of(inst))
    }

    pub fn is_invariant(&self, expr: Expr, id: CycleId) -> bool {
        !self.any(expr, &|form| match *form {
            Form::Recurrence(.., own) => self.tree.dominates(self.cycles[id].header(), self.cycles[own].header()),
            Form::Opaque(value) => self.home(value).is_some_and(|block| self.cycles.contains(id, block)),
            _ => false,
        })
    }

    /// Whether it changes in the loop, and only through the loop's own recurrences.
    pub fn evolves_in(&self, expr: Expr, id: CycleId) -> bool {
        match &self[expr] {
            Form::Recurrence(.., own) => *own == id,
            _ => {
                let mut varying =
                    self.operands(expr).iter().copied().filter(|&part| !self.is_invariant(part, id)).peekable();
                varying.peek().is_some() && varying.all(|part| self.evolves_in(part, id))
            }
        }
    }

    /// Whether all that it needs is there at the top of `block`.
    pub fn is_available_at(&self, expr: Expr, block: BlockId) -> bool {
        !self.any(expr, &|form| match *form {
            Form::Recurrence(.., own) => !self.tree.dominates(self.cycles[own].header(), block),
            Form::Opaque(value) => self.home(value).is_some_and(|home| !self.tree.strictly_dominates(home, block)),
            _ => false,
        })
    }

    pub fn is_available_before(&self, expr: Expr, id: CycleId) -> bool {
        self.is_invariant(expr, id) && self.is_available_at(expr, self.cycles[id].header())
    }

    /// The one block from which a loop goes round again.
    pub fn latch(&self, id: CycleId) -> Option<BlockId> {
        let mut latches = self.f.predecessors(self.cycles[id].header()).filter(|&from| self.cycles.contains(id, from));
        latches.next().filter(|_| latches.next().is_none())
    }

    /// Whether `first` runs before `second` on every way there.
    pub fn precedes(&self, first: InstId, second: InstId) -> bool {
        let f = &*self.f;
        if f.block_of(first) != f.block_of(second) {
            return self.tree.dominates(f.block_of(first), f.block_of(second));
        }
        // Searching both ways keeps the cost to the distance between them.
        let walk = |from| std::iter::successors(f.next_inst(from), |&inst| f.next_inst(inst));
        let (mut from_first, mut from_second) = (walk(first), walk(second));
        loop {
            match (from_first.next(), from_second.next()) {
                (None, _) => return false,
                (Some(next), _) if next == second => return true,
                (_, None) => return true,
                (_, Some(next)) if next == first => return false,
                _ => {}
            }
        }
    }

    /// `expr` with the recurrences of `loops` moved on by `turns`.
    pub fn advanced(&mut self, expr: Expr, loops: &[CycleId], turns: i64) -> Expr {
        if loops.is_empty() || !self.any(expr, &|form| matches!(form, Form::Recurrence(.., id) if loops.contains(id))) {
            return expr;
        }
        let parts: Exprs = self.operands(expr).iter().copied().map(|part| self.advanced(part, loops, turns)).collect();
        match self[expr] {
            Form::Cast(op, _) => self.cast(op, parts[0], self.bits(expr)),
            Form::Sum(_) => self.sum(&parts),
            Form::Product(_) => self.product(&parts),
            Form::Quotient(..) => self.quotient(parts[0], parts[1]),
            Form::Recurrence(.., id) => {
                let moved = self.scaled(parts[1], if loops.contains(&id) { turns } else { 0 });
                let start = self.sum(&[parts[0], moved]);
                self.recurrence(start, parts[1], id, Flags::empty())
            }
            _ => expr,
        }
    }
}

/// The low `bits` of `value`, sign-extended.
fn wrapped(value: i64, bits: u32) -> i64 {
    let unused = 64 - bits.clamp(1, 64);
    value << unused >> unused
}
