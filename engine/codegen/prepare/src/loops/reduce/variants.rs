//! Other formulas for each use, in the hope that some have registers in common.

use std::collections::BTreeMap;

use super::Reduction;
use super::formula::{Formula, UseKind};
use crate::evolution::{Expr, Exprs, Form};
use crate::prelude::*;

const MOST_DEPTH: u32 = 3;
/// A use gets no more formulas from splitting sums than this.
const MOST_FORMULAS: usize = 256;

type Generator<'e, 'a> = fn(&mut Reduction<'e, 'a>, usize, &Formula);

impl<'e, 'a> Reduction<'e, 'a> {
    pub(super) fn generate_variants(&mut self) {
        let rounds: [&[Generator<'e, 'a>]; 3] = [
            &[|this, index, base| this.split_sums(index, base, 0), Self::join_fixed_registers],
            &[Self::move_constants, Self::scale_test, Self::divide_counter],
            &[Self::widen],
        ];
        for round in rounds {
            for (index, generate) in
                (0..self.uses.len()).flat_map(|index| round.iter().map(move |generate| (index, generate)))
            {
                self.uses[index].formulas.clone().iter().for_each(|base| generate(self, index, base));
            }
        }
        self.share_across_constants();
    }

    fn offer(&mut self, index: usize, formula: Formula) -> bool {
        let formula = formula.canonical(self.evolution, self.id);
        self.uses[index].accepts(self.target, &formula) && self.insert(index, formula)
    }

    fn unless_zero(&self, expr: Expr) -> Option<Expr> {
        Some(expr).filter(|&expr| !self.evolution.is_zero(expr))
    }

    /// Adds the terms of `factor * expr` to `terms`, and returns the part of `expr` that cannot be split.
    fn split_terms(&mut self, expr: Expr, factor: i64, terms: &mut Exprs, depth: u32) -> Option<Expr> {
        let mut whole = |this: &mut Self, part, factor| {
            let rest = this.split_terms(part, factor, terms, depth + 1);
            terms.extend(rest.map(|rest| this.evolution.scaled(rest, factor)));
        };
        match self.evolution[expr] {
            _ if depth >= MOST_DEPTH => return Some(expr),
            Form::Sum(parts) => parts.iter().for_each(|&part| whole(self, part, factor)),
            Form::Product(parts) if let (Some(own), &[_, rest]) = (self.evolution.as_number(parts[0]), parts) => {
                whole(self, rest, factor.wrapping_mul(own))
            }
            Form::Recurrence(start, step, id) if !self.evolution.is_zero(start) => {
                let mut rest = self.split_terms(start, factor, terms, depth + 1);
                if let Some(free) = rest.take_if(|rest| id == self.id || self.evolution.loop_of(*rest).is_none()) {
                    terms.push(self.evolution.scaled(free, factor));
                }
                let start = rest.unwrap_or_else(|| self.evolution.number(self.evolution.bits(step), 0));
                return Some(self.evolution.recurrence(start, step, id, Flags::empty()));
            }
            _ => return Some(expr),
        }
        None
    }

    /// Gives one term of a register a register of its own.
    fn split_sums(&mut self, index: usize, base: &Formula, depth: u32) {
        for (position, register) in base.addends().into_iter().enumerate().filter(|_| depth < MOST_DEPTH) {
            let mut terms = Exprs::new();
            let rest = self.split_terms(register, 1, &mut terms, 0);
            terms.extend(rest);
            for chosen in (0..terms.len()).filter(|_| terms.len() > 1) {
                let mut others = terms.clone();
                let (term, this) = (others.remove(chosen), &self.uses[index]);
                let folds = |term: Expr| {
                    let folds = |offset| this.kind.always_folds(self.target, offset, base.register_count() > 1);
                    self.evolution
                        .as_number(term)
                        .is_some_and(|number| this.offsets.iter().all(|own| folds(own.wrapping_add(number))))
                };
                let is_varying =
                    matches!(self.evolution[term], Form::Opaque(_)) && !self.evolution.is_invariant(term, self.id);
                if is_varying
                    || folds(term)
                    || others.len() == 1 && folds(others[0])
                    || this.formulas.len() >= MOST_FORMULAS
                {
                    continue;
                }
                let rest = self.evolution.sum(&others);
                let [rest_number, term_number] = [rest, term].map(|part| self.evolution.as_number(part));
                let mut new = base.replacing(position, rest_number.is_none().then_some(rest));
                new.bases.extend(term_number.is_none().then_some(term));
                new.unfolded = [rest_number, term_number].into_iter().flatten().fold(new.unfolded, i64::wrapping_add);
                let new = new.canonical(self.evolution, self.id);
                if rest_number != Some(0) && self.insert(index, new.clone()) {
                    self.split_sums(index, &new, depth + 1 + (terms.len().ilog2() >> 2));
                }
            }
        }
    }

    /// Adds up the registers that the loop does not change.
    fn join_fixed_registers(&mut self, index: usize, base: &Formula) {
        let base = base.unscaled();
        let (mut fixed, varying): (Exprs, Exprs) =
            base.bases.iter().copied().partition(|&it| self.evolution.is_available_before(it, self.id));
        let join = |this: &mut Self, fixed: &[Expr], unfolded| {
            let sum = this.evolution.sum(fixed);
            let new = Formula { bases: varying.iter().copied().chain([sum]).collect(), unfolded, ..base.clone() };
            _ = !this.evolution.is_zero(sum) && this.offer(index, new);
        };
        if fixed.len() > 1 {
            join(self, &fixed, base.unfolded);
        }
        if let Some(&first) = fixed.first().filter(|_| base.unfolded != 0) {
            fixed.push(self.evolution.number(self.evolution.bits(first), base.unfolded));
            join(self, &fixed, 0);
        }
    }

    /// Moves the use's offsets into a register, and a register's constant into the offset.
    fn move_constants(&mut self, index: usize, base: &Formula) {
        for (position, register) in base.addends().into_iter().enumerate() {
            let (rest, own) = self.evolution.split_number(register);
            let extracted = (own != 0 && !self.evolution.is_zero(rest)).then_some(own.wrapping_neg());
            for moved in self.uses[index].offsets.into_iter().filter(|&offset| offset != 0).chain(extracted) {
                let new = self.evolution.plus(register, moved);
                let new = Formula {
                    offset: base.offset.wrapping_sub(moved),
                    ..base.replacing(position, self.unless_zero(new))
                };
                self.offer(index, new);
            }
        }
    }

    /// `x == 0` is `k * x == 0`, if that does not overflow.
    fn scale_test(&mut self, index: usize, base: &Formula) {
        let [own, most] = self.uses[index].offsets;
        let Some(bits) = base.registers().next().map(|first| self.evolution.bits(first)) else { return };
        if self.uses[index].kind != UseKind::Test
            || own != most
            || base.registers().any(|it| self.evolution.is_pointer(it))
        {
            return;
        }
        for factor in Vec::from_iter(self.factors.iter().copied()) {
            let times =
                |number: i64| number.checked_mul(factor).filter(|&it| sign_extend(it as u128, bits) == it.into());
            let mut scale = |register: Expr| {
                let (scaled, factor) =
                    (self.evolution.scaled(register, factor), self.evolution.number(bits, times(1)?));
                (self.evolution.exact_quotient(scaled, factor, false) == Some(register)).then_some(scaled)
            };
            let mut scaled_formula = || {
                let offset = times(base.offset.checked_add(own)?)?.checked_sub(own)?;
                let scaled = match base.scaled {
                    Some(register) => Some(scale(register)?),
                    None => None,
                };
                let bases = base.bases.iter().map(|&register| scale(register)).collect::<Option<_>>()?;
                Some(Formula { bases, scaled, offset, unfolded: times(base.unfolded)?, ..*base })
            };
            scaled_formula().into_iter().for_each(|new| _ = self.offer(index, new));
        }
    }

    /// Writes a counter as a multiple of one with a smaller step.
    fn divide_counter(&mut self, index: usize, base: &Formula) {
        let base = base.unscaled();
        for scale in Vec::from_iter(self.factors.iter().copied().filter(|_| base.scaled.is_none())) {
            let (base, this) =
                (Formula { scale, has_base: base.bases.len() > 1, ..base.clone() }, &mut self.uses[index]);
            if this.kind == UseKind::Value && this.is_outside && scale == -1 && base.offset == 0 {
                this.kind = UseKind::Negatable;
            }
            if !this.accepts(self.target, &base)
                || this.kind == UseKind::Test && !base.has_base && base.offset == 0
                || scale == 1
            {
                continue;
            }
            for (position, &register) in base.bases.iter().enumerate() {
                let is_counter =
                    self.evolution.loop_of(register).is_some_and(|id| id == self.id || self.uses[index].is_outside);
                let factor = self.evolution.number(self.evolution.bits(register), scale);
                if let Some(scaled) =
                    is_counter.then(|| self.evolution.exact_quotient(register, factor, true)).flatten()
                {
                    let mut new = Formula { scaled: Some(scaled), ..base.clone() };
                    new.bases.swap_remove(position);
                    self.insert(index, new);
                }
            }
        }
    }

    /// Computes a value in a wider type that other uses have, as truncating it is free.
    fn widen(&mut self, index: usize, base: &Formula) {
        let Some(own) = base.registers().next().map(|first| self.evolution.bits(first)) else { return };
        if base.registers().any(|register| self.evolution.is_pointer(register)) {
            return;
        }
        let stepped = self.uses[index].fixups[0].stepped.clone();
        for bits in Vec::from_iter(self.widths.iter().copied().filter(|&bits| bits > own)) {
            let mut widen = |register| {
                let seen = self.evolution.advanced(register, &stepped, 1);
                let wide = self.evolution.widen(seen, bits);
                self.evolution.advanced(wide, &stepped, -1)
            };
            let new = Formula {
                scaled: base.scaled.map(&mut widen),
                bases: base.bases.iter().copied().map(widen).collect(),
                ..*base
            };
            if new.registers().any(|register| self.is_shared(register, index)) {
                self.offer(index, new);
            }
        }
    }

    /// Where registers differ by a constant, offers each use the least, the greatest and the middle one.
    fn share_across_constants(&mut self) {
        let mut families = IndexMap::<Expr, BTreeMap<i64, Expr>>::default();
        for &register in self.sharers.keys() {
            let (rest, number) = self.evolution.split_number(register);
            families.entry(rest).or_default().insert(number, register);
        }
        let mut work = IndexMap::<(usize, i64), Expr>::default();
        for family in families.values().filter(|family| family.len() > 1) {
            let sharers: FxHashSet<usize> =
                family.values().flat_map(|register| &self.sharers[register]).copied().collect();
            let (first, last) =
                (family.keys().next().copied().unwrap_or(0), family.keys().next_back().copied().unwrap_or(0));
            let middle = family.range(first.midpoint(last)..).next().map_or(last, |entry| *entry.0);
            for (&number, &register) in
                family.iter().filter(|entry| sharers.len() > 1 || self.evolution.as_number(*entry.1).is_some())
            {
                let mut indices = self.sharers[&register].clone();
                indices.sort_unstable();
                for other in [first, last, middle].into_iter().filter(|&other| other != number) {
                    indices
                        .iter()
                        .for_each(|&index| _ = work.entry((index, number.wrapping_sub(other))).or_insert(register));
                }
            }
        }
        for ((index, distance), register) in work {
            let moved = self.evolution.plus(register, distance.wrapping_neg());
            let has_it: Vec<_> = self.uses[index]
                .formulas
                .iter()
                .filter(|it| it.registers().any(|own| own == register))
                .map(Formula::unscaled)
                .collect();
            has_it.iter().for_each(|base| self.substitute(index, base, [register, moved], distance));
        }
    }

    fn substitute(&mut self, index: usize, base: &Formula, [old, new]: [Expr; 2], distance: i64) {
        let Some(position) = base.bases.iter().position(|&register| register == old) else {
            let offset = base.offset.wrapping_add(distance.wrapping_mul(base.scale));
            _ = self.evolution.as_number(new).is_none()
                && self.offer(index, Formula { scaled: Some(new), offset, ..base.clone() });
            return;
        };
        let mut formula =
            Formula { offset: base.offset.wrapping_add(distance), ..base.replacing(position, self.unless_zero(new)) };
        if !self.uses[index].accepts(self.target, &formula) {
            (formula.offset, formula.unfolded) = (base.offset, base.unfolded.wrapping_add(distance));
        }
        // A constant in a register that only undoes part of the offset gains nothing.
        let undoes = |number: i64| {
            let total = number.wrapping_add(formula.offset);
            total.unsigned_abs() < formula.offset.unsigned_abs()
                && total.trailing_zeros() >= formula.offset.trailing_zeros()
        };
        if !formula.bases.iter().filter_map(|&register| self.evolution.as_number(register)).any(undoes) {
            self.offer(index, formula);
        }
    }
}
