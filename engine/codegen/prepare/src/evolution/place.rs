//! Where an expression can be computed, and how it changes from one turn of a loop to the next.

use super::{Evolution, Expr, Exprs, Form};
use crate::analysis::CycleId;
use crate::prelude::*;

impl Evolution<'_> {
    pub fn encloses(&self, outer: CycleId, inner: CycleId) -> bool {
        self.cycles.contains(outer, self.cycles[inner].header())
    }

    pub(super) fn home(&self, value: Value) -> Option<BlockId> {
        value.as_inst().filter(|&inst| !self.f.is_erased(inst)).map(|inst| self.f.block_of(inst))
    }

    pub fn is_invariant(&self, expr: Expr, id: CycleId) -> bool {
        !self.any(expr, |form| match *form {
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
        !self.any(expr, |form| match *form {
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
        if loops.is_empty() || !self.any(expr, |form| matches!(form, Form::Recurrence(.., id) if loops.contains(id))) {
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
