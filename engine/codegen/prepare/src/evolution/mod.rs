//! Scalar evolution: integers and addresses as sums, products and recurrences of loops, each in one form.
//!
//! Expressions are interned, so two values are equal if their ids are. [`read`] makes them from instructions,
//! [`arithmetic`] and [`casts`] keep them in their one form, and [`expand`] turns them back into instructions.

mod arithmetic;
mod casts;
pub mod expand;
mod fingerprint;
mod order;
mod place;
mod range;
mod read;

use std::cell::Cell;
use std::hash::BuildHasher;

use bumpalo::Bump;
use cranelift_entity::EntitySet;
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
    /// The quotients, recurrences and opaque values in it, which are all that searches look for.
    landmarks: &'a [Expr],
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
    known: FxHashMap<InstId, Expr>,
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
        let (turns, sure_to_run, first_new) = (Default::default(), Default::default(), f.inst_capacity());
        let known = FxHashMap::with_capacity_and_hasher(112, FxBuildHasher);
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
        let landmarks = self.landmarks(form, expr, operands);
        let (fingerprint, (flags, ranges, values)) = (self.fingerprint(form, expr), Default::default());
        self.nodes.push(Node { form, kind, operands, landmarks, hash, fingerprint, flags, size, ranges, values });
        self.index.insert_unique(hash, expr, |expr| self.nodes[expr.0 as usize].hash);
        if let Form::Opaque(_) = form {
            self.note_held(expr);
        }
        expr
    }

    fn landmarks(&self, form: Form<'_>, expr: Expr, operands: &[Expr]) -> &'a [Expr] {
        let mut all = SmallVec::<[Expr; 16]>::new();
        if matches!(form, Form::Quotient(..) | Form::Recurrence(..) | Form::Opaque(_)) {
            all.push(expr);
        }
        for &part in operands {
            let earlier = all.len();
            for &landmark in self.node(part).landmarks {
                if !all[..earlier].contains(&landmark) {
                    all.push(landmark);
                }
            }
        }
        self.arena.alloc_slice_fill_iter(all)
    }

    fn known(&self, inst: InstId) -> Option<Expr> {
        self.known.get(&inst).copied()
    }

    /// Records that `inst` computes `expr`.
    fn assign(&mut self, inst: InstId, expr: Expr) {
        self.known.insert(inst, expr);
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

    /// Whether any quotient, recurrence or opaque value in `expr` passes `test`.
    pub fn any(&self, expr: Expr, test: impl Fn(&Form) -> bool) -> bool {
        self.node(expr).landmarks.iter().any(|&part| test(&self[part]))
    }
}

/// The low `bits` of `value`, sign-extended.
fn wrapped(value: i64, bits: u32) -> i64 {
    let unused = 64 - bits.clamp(1, 64);
    value << unused >> unused
}
