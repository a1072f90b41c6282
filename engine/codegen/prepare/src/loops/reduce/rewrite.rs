//! Computes the chosen formulas, and erases what they replace.

use super::Reduction;
use super::formula::{Fixup, Formula, Use, UseKind};
use crate::analysis::CycleId;
use crate::evolution::expand::Expander;
use crate::evolution::{Evolution, Expr, Exprs};
use crate::prelude::*;
use crate::tools::dead::{erase_dead_phis, erase_if_dead};

struct Rewriter<'e, 'a> {
    expander: Expander<'e, 'a>,
    target: &'e Target,
    id: CycleId,
    increments: InstId,
    replaced: Vec<Value>,
}

impl Reduction<'_, '_> {
    pub(super) fn rewrite(self, solution: &[Formula]) {
        let Reduction { evolution, target, id, increments, uses, .. } = self;
        let expander = Expander::new(evolution, (id, increments));
        let mut rewriter = Rewriter { expander, target, id, increments, replaced: Vec::new() };
        for (this, formula) in uses.iter().zip(solution).filter(|entry| !entry.0.is_rigid) {
            this.fixups.iter().for_each(|fixup| rewriter.fix(this, fixup, formula));
        }
        rewriter.replaced.into_iter().for_each(|value| erase_if_dead(evolution.f, value));
        // A counter that has been kept is stepped where the new ones are, if its users allow.
        for phi in evolution.f.phis(evolution.cycles[id].header()).collect::<Vec<_>>() {
            let f = &*evolution.f;
            let is_step = |&next: &InstId| {
                matches!(f[next].op, Op::Binary(Add | Sub))
                    && f[next].operand(0) == phi.into()
                    && f[next].operand(1).as_const().is_some()
            };
            let Some(next) = f[phi].operands().iter().filter_map(|value| value.as_inst()).find(is_step) else {
                continue;
            };
            let is_later = |user: InstId| {
                user == phi || user == increments || !f[user].is_phi() && evolution.precedes(increments, user)
            };
            if f.block_of(next) != f.block_of(increments) && f.users(next).all(is_later) {
                evolution.f.move_inst(next, Position::Before(increments));
            }
        }
    }
}

/// The value as another type: narrower, or an address for an integer.
fn convert(f: &mut Function, value: Value, ty: TypeId, place: InstId) -> Value {
    let op = match (f.space(value), f.cx.address_space(ty)) {
        (Some(_), _) => PtrToInt,
        (_, Some(_)) => IntToPtr,
        _ => Trunc,
    };
    Build::before(f, place).cast(op, value, ty)
}

impl Rewriter<'_, '_> {
    fn fix(&mut self, this: &Use, fixup: &Fixup, formula: &Formula) {
        let (user, ty) = (fixup.user, self.expander.evolution.f.type_of(fixup.operand));
        let mut values = FxHashMap::default();
        for index in 0..self.expander.evolution.f[user].operands().len() {
            let f = &*self.expander.evolution.f;
            if f[user].operand(index) != fixup.operand || this.kind == UseKind::Test && index > 0 {
                continue;
            }
            let place = if f[user].is_phi() { f.end(f[user].blocks()[index]) } else { user };
            let value = *values.entry(place).or_insert_with(|| {
                let value = self.compute(this, fixup, formula, place);
                convert(self.expander.evolution.f, value, ty, place)
            });
            self.expander.evolution.f.set_operand(user, index, value);
        }
        self.replaced.push(fixup.operand);
    }

    /// The earliest place, in no deeper a loop, that comes after all that the fixup needs. Other uses can share what is there.
    fn earliest_place(&self, this: &Use, fixup: &Fixup, lowest: InstId) -> InstId {
        let evolution = &*self.expander.evolution;
        let (f, cycles) = (&*evolution.f, evolution.cycles);
        let bound = (this.kind == UseKind::Test).then(|| f[fixup.user].operand(1));
        let stepping = fixup.stepped.iter().filter_map(|&id| match id == self.id && !fixup.is_outside(evolution, id) {
            true => Some(self.increments),
            false => evolution.latch(id).map(|latch| f.end(latch)),
        });
        let inputs: SmallVec<[InstId; 4]> =
            bound.into_iter().chain([fixup.operand]).filter_map(Value::as_inst).chain(stepping).collect();
        let (mut place, mut tentative) = (lowest, Some(lowest));
        while let Some(end) = tentative.filter(|&end| inputs.iter().all(|&input| evolution.precedes(input, end))) {
            let block = f.block_of(end);
            let local = inputs.iter().copied().filter(|&input| f.block_of(input) == block);
            let last = local.reduce(|a, b| if evolution.precedes(a, b) { b } else { a });
            place = last.and_then(|last| f.next_inst(last)).unwrap_or(end);
            let mut above = std::iter::successors(evolution.tree.parent(block), |&it| evolution.tree.parent(it));
            let is_no_deeper = |&other: &BlockId| cycles.innermost(other).is_none_or(|id| cycles.contains(id, block));
            tentative = above.find(is_no_deeper).map(|other| f.end(other));
        }
        self.expander.after_new(place, lowest)
    }

    /// Computes the sum of `terms` now, so that it is not regrouped with what is added later.
    fn settle(&mut self, terms: &[Expr], place: InstId) -> Exprs {
        let sum = (!terms.is_empty()).then(|| self.expander.evolution.sum(terms));
        let value = sum.map(|sum| self.expander.expand(sum, place));
        value.map(|value| self.expander.evolution.opaque(value)).into_iter().collect()
    }

    fn compute(&mut self, this: &Use, fixup: &Fixup, formula: &Formula, lowest: InstId) -> Value {
        let place = self.earliest_place(this, fixup, lowest);
        self.expander.stepped = fixup.stepped.clone();
        let register = |this: &mut Self, register: Expr| {
            let seen = this.expander.evolution.advanced(register, &fixup.stepped, 1);
            this.settle(&[seen], place)[0]
        };
        let mut terms: Exprs = formula.bases.iter().map(|&base| register(self, base)).collect();
        let is_test = this.kind == UseKind::Test;
        let mut bound = None;
        if let Some(scaled) = formula.scaled {
            if matches!(this.kind, UseKind::Address { .. }) && this.folds(self.target, formula) {
                terms = self.settle(&terms, place);
            }
            match register(self, scaled) {
                negated if is_test && formula.scale == -1 => bound = Some(negated),
                scaled => terms.push(self.expander.evolution.scaled(scaled, formula.scale)),
            }
        }
        let bits = formula.registers().next().map_or(this.bits, |first| self.expander.evolution.bits(first));
        let (mut terms, offset) = (self.settle(&terms, place), formula.offset.wrapping_add(fixup.offset));
        // A test `a - b + k == 0` compares `a + k` with `b`, and `a + k == 0` compares `a` with `-k`.
        let compared = match bound {
            Some(scaled) if terms.is_empty() && formula.unfolded == 0 => {
                terms.push(scaled);
                Some(offset)
            }
            None if is_test => Some(offset.wrapping_neg()),
            _ => None,
        };
        let added = formula.unfolded.wrapping_add(if compared.is_some() { 0 } else { offset });
        terms.push(self.expander.evolution.number(bits, added));
        let sum = self.expander.evolution.sum(&terms);
        let value = self.expander.expand(sum, place);
        if let Some(bound) = compared.map(|number| self.expander.evolution.number(bits, number)).or(bound) {
            let (bound, f) = (self.expander.expand(bound, place), &mut *self.expander.evolution.f);
            let bound = convert(f, bound, f.type_of(fixup.operand), fixup.user);
            self.replaced.push(f[fixup.user].operand(1));
            f.set_operand(fixup.user, 1, bound);
            f[fixup.user].flags = Flags::empty();
        }
        value
    }
}

/// Of counters with the same values, one is enough.
pub fn merge_equal_counters(evolution: &mut Evolution<'_>, id: CycleId) {
    let (header, mut first) = (evolution.cycles[id].header(), FxHashMap::default());
    for phi in evolution.f.phis(header).collect::<Vec<_>>() {
        let Some(expr) = evolution.of(phi.into()).filter(|&expr| evolution.loop_of(expr) == Some(id)) else { continue };
        let kept = *first.entry(expr).or_insert(phi);
        let steps =
            evolution.latch(id).map(|latch| [kept, phi].map(|it| evolution.f[it].incoming_from(latch)?.as_inst()));
        if let Some([Some(ours), Some(theirs)]) = steps.filter(|_| kept != phi) {
            let shared = evolution.f[theirs].flags;
            evolution.f[ours].flags &= shared;
            if evolution.precedes(ours, theirs) && !evolution.f[theirs].is_phi() {
                evolution.f.replace_all_uses(theirs, ours.into());
            }
            evolution.f.replace(phi, kept.into());
            erase_if_dead(evolution.f, theirs);
        }
    }
    erase_dead_phis(evolution.f, header);
}
