//! Scalar evolution: integers and addresses as sums, products and recurrences of loops, each in one form.
//!
//! Expressions are interned, so two values are equal if their ids are. [`read`] makes them from instructions,
//! [`arithmetic`] and [`casts`] keep them in their one form, and [`expand`] turns them back into instructions.

mod arithmetic;
mod casts;
pub mod expand;
mod order;
mod range;
mod read;

use crate::analysis::{CycleId, Cycles};
use crate::prelude::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Expr(u32);

pub type Exprs = SmallVec<[Expr; 4]>;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Form {
    /// Sign-extended.
    Number(i64),
    Cast(CastOp, Expr),
    /// In a fixed order, any number first. At most one term is an address.
    Sum(Exprs),
    Product(Exprs),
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

struct Facts {
    /// The ways in which it is known not to wrap, wherever it is computed.
    flags: Flags,
    size: u32,
    /// The instructions known to compute it.
    values: SmallVec<[InstId; 1]>,
}

pub struct Evolution<'a> {
    pub f: &'a mut Function,
    pub cycles: &'a Cycles,
    pub tree: &'a DomTree,
    forms: IndexMap<(Form, Kind), Facts>,
    known: FxHashMap<Value, Expr>,
    /// The values in `known`, oldest first, so that guesses made while a phi is read can be taken back.
    history: Vec<Value>,
    ranges: FxHashMap<(Expr, bool), range::Range>,
    turns: FxHashMap<CycleId, Option<u64>>,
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

impl std::ops::Index<Expr> for Evolution<'_> {
    type Output = Form;

    fn index(&self, expr: Expr) -> &Form {
        &self.entry(expr).0.0
    }
}

impl<'a> Evolution<'a> {
    pub fn new(f: &'a mut Function, cycles: &'a Cycles, tree: &'a DomTree) -> Evolution<'a> {
        let (forms, known, history, ranges, turns) = Default::default();
        Evolution { f, cycles, tree, forms, known, history, ranges, turns, depth: 0 }
    }

    fn entry(&self, expr: Expr) -> (&(Form, Kind), &Facts) {
        self.forms.get_index(expr.0 as usize).expect("expressions are never removed")
    }

    fn intern(&mut self, form: Form, kind: Kind, flags: Flags) -> Expr {
        let size = form.operands().iter().fold(1u32, |size, &part| size.saturating_add(self.entry(part).1.size));
        let entry = self.forms.entry((form, kind));
        let expr = Expr(entry.index() as u32);
        entry.or_insert(Facts { flags, size, values: SmallVec::new() }).flags |= flags;
        expr
    }

    pub fn kind(&self, expr: Expr) -> Kind {
        self.entry(expr).0.1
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
        self.entry(expr).1.flags
    }

    fn is_huge(&self, parts: &[Expr]) -> bool {
        parts.iter().map(|&part| u64::from(self.entry(part).1.size)).sum::<u64>() > MOST_NODES.into()
    }

    /// The instructions, still present, that have been found to compute `expr`.
    pub fn values(&self, expr: Expr) -> impl DoubleEndedIterator<Item = InstId> + '_ {
        self.entry(expr).1.values.iter().copied().filter(|&inst| !self.f.is_erased(inst))
    }

    pub fn number(&mut self, bits: u32, value: i64) -> Expr {
        self.intern(Form::Number(sign_extend(value as u128, bits) as i64), Kind::int(bits), Flags::empty())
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
    pub fn any(&self, expr: Expr, test: &impl Fn(&Form) -> bool) -> bool {
        test(&self[expr]) || self[expr].operands().into_iter().any(|part| self.any(part, test))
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
            form => {
                let mut varying = form.operands().into_iter().filter(|&part| !self.is_invariant(part, id)).peekable();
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
        let parts: Exprs = self[expr].operands().into_iter().map(|part| self.advanced(part, loops, turns)).collect();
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

impl Form {
    pub fn operands(&self) -> Exprs {
        match *self {
            Form::Number(_) | Form::Opaque(_) => Exprs::new(),
            Form::Cast(_, source) => smallvec![source],
            Form::Sum(ref parts) | Form::Product(ref parts) => parts.clone(),
            Form::Quotient(first, second) | Form::Recurrence(first, second, _) => smallvec![first, second],
        }
    }
}
