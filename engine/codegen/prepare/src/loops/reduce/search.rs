//! Picks a formula for each use: poor ones are dropped until few enough combinations are left to try them all.

use super::Reduction;
use super::formula::{Formula, UseKind};
use crate::analysis::subtarget::AddressMode;
use crate::evolution::{Expr, Exprs, Form};
use crate::prelude::*;

const MOST_COMBINATIONS: usize = u16::MAX as usize;

/// In order of importance.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Cost {
    registers: u32,
    counters: u32,
    products: u32,
    additions: u32,
    scalings: u32,
    offset_bits: u32,
    setup: u32,
}

impl std::ops::AddAssign for Cost {
    fn add_assign(&mut self, other: Cost) {
        self.registers += other.registers;
        self.counters += other.counters;
        self.products += other.products;
        self.additions += other.additions;
        self.scalings += other.scalings;
        self.offset_bits += other.offset_bits;
        self.setup += other.setup;
    }
}

/// What a register costs, and what its step costs more unless that has a register already.
#[derive(Clone, Copy)]
struct Price {
    own: Cost,
    step: Option<(Expr, Cost)>,
}

/// `None` for a counter of a loop that has nothing to do with this one.
type Prices = FxHashMap<Expr, Option<Price>>;

/// Adds the registers of `formula` that are not yet `held`.
fn hold(prices: &Prices, formula: &Formula, held: &mut Vec<Expr>, cost: &mut Cost) -> Option<()> {
    for register in formula.registers() {
        if !held.contains(&register) {
            let price = prices[&register]?;
            held.push(register);
            *cost += price.own;
            price.step.filter(|step| !held.contains(&step.0)).into_iter().for_each(|step| *cost += step.1);
        }
    }
    Some(())
}

/// One use's formulas with the cost of their arithmetic, and all their registers.
type Choices<'s> = (Vec<(&'s Formula, Cost)>, FxHashSet<Expr>);

struct Search<'s> {
    prices: &'s Prices,
    choices: Vec<Choices<'s>>,
    held: Vec<Expr>,
    chosen: Vec<&'s Formula>,
    /// Registers that have been tried alone for the first use, and so in every combination.
    exhausted: Vec<Expr>,
    best: Option<(Cost, Vec<&'s Formula>)>,
}

impl Search<'_> {
    fn extend(&mut self, cost: Cost) {
        let (index, held) = (self.chosen.len(), self.held.len());
        let Some((formulas, registers)) = self.choices.get(index) else {
            self.best = Some((cost, self.chosen.clone()));
            return;
        };
        // A register that is paid for already must be used where it can be.
        let wanted: Exprs = self.held.iter().copied().filter(|register| registers.contains(register)).collect();
        for position in 0..formulas.len() {
            let (formula, mut total) = self.choices[index].0[position];
            let reused = wanted.iter().filter(|&&register| formula.registers().any(|own| own == register)).count();
            if reused < wanted.len().min(formula.register_count())
                || formula.registers().any(|own| self.exhausted.contains(&own))
            {
                continue;
            }
            total += cost;
            if hold(self.prices, formula, &mut self.held, &mut total).is_some()
                && self.best.as_ref().is_none_or(|best| total < best.0)
            {
                self.chosen.push(formula);
                self.extend(total);
                self.chosen.pop();
                if index == 0 && formula.register_count() == 1 {
                    self.exhausted.extend(formula.registers());
                }
            }
            self.held.truncate(held);
        }
    }
}

impl Reduction<'_, '_> {
    pub(super) fn solve(&mut self) -> Option<Vec<Formula>> {
        let registers: Vec<Expr> = self.sharers.keys().copied().collect();
        let prices: Prices = registers.into_iter().map(|register| (register, self.price(register))).collect();
        self.drop_dedicated(&prices);
        let narrowings: [fn(&mut Self, &Prices); 5] = [
            Self::drop_constant_registers,
            Self::merge_unrolled,
            Self::drop_dedicated,
            Self::drop_by_counter,
            Self::pick_winners,
        ];
        for narrow in narrowings {
            if self.is_too_large() {
                narrow(self, &prices);
            }
        }
        let choices = |index: usize| {
            let formulas = &self.uses[index].formulas;
            (
                formulas.iter().map(|it| (it, self.arithmetic(index, it))).collect(),
                formulas.iter().flat_map(Formula::registers).collect(),
            )
        };
        let (choices, (held, chosen, exhausted)) = ((0..self.uses.len()).map(choices).collect(), Default::default());
        let mut search = Search { prices: &prices, choices, held, chosen, exhausted, best: None };
        search.extend(Cost::default());
        Some(search.best?.1.into_iter().cloned().collect())
    }

    fn setup_cost(&self, expr: Expr, depth: u32) -> u32 {
        match &self.evolution[expr] {
            Form::Number(_) | Form::Opaque(_) => 1,
            _ if depth == 0 => 0,
            Form::Recurrence(start, ..) => self.setup_cost(*start, depth - 1),
            _ => self.evolution.operands(expr).iter().copied().map(|part| self.setup_cost(part, depth - 1)).sum(),
        }
    }

    fn price(&mut self, register: Expr) -> Option<Price> {
        let mut own = Cost { registers: 1, setup: self.setup_cost(register, 7), ..Cost::default() };
        let mut step = None;
        match self.evolution[register] {
            Form::Recurrence(.., id) if id != self.id => {
                let phis: Vec<_> = self.evolution.f.phis(self.evolution.cycles[id].header()).collect();
                let exists = phis.into_iter().any(|phi| self.evolution.of(phi.into()) == Some(register));
                (exists || self.evolution.encloses(id, self.id)).then_some(())?;
                own = Cost { registers: (!exists).into(), ..Cost::default() };
            }
            Form::Recurrence(_, by, _) => {
                own.counters = 1;
                if self.evolution.as_number(by).is_none() {
                    step = Some((by, self.price(by)?.own));
                }
            }
            Form::Product(_) => own.products = self.evolution.evolves_in(register, self.id).into(),
            _ => {}
        }
        Some(Price { own, step })
    }

    /// What a formula costs beyond its registers.
    fn arithmetic(&self, index: usize, formula: &Formula) -> Cost {
        let (this, mut cost) = (&self.uses[index], Cost::default());
        let is_scaled_freely = formula.scale != 0 && this.folds(self.target, formula);
        cost.additions = formula.register_count().saturating_sub(1 + usize::from(is_scaled_freely)) as u32
            + u32::from(formula.unfolded != 0);
        cost.scalings = (!matches!(formula.scale, 0 | 1) && !is_scaled_freely).into();
        for offset in
            this.fixups.iter().map(|fixup| fixup.offset.wrapping_add(formula.offset)).filter(|&offset| offset != 0)
        {
            cost.offset_bits += 65 - (offset ^ offset >> 63).leading_zeros();
            let is_address = matches!(this.kind, UseKind::Address { .. });
            cost.additions +=
                u32::from(is_address && !this.kind.folds(self.target, AddressMode { offset, ..formula.mode() }));
        }
        cost
    }

    fn cost_alone(&self, prices: &Prices, index: usize, formula: &Formula) -> Option<Cost> {
        let mut cost = self.arithmetic(index, formula);
        hold(prices, formula, &mut Vec::new(), &mut cost).map(|()| cost)
    }

    fn is_too_large(&self) -> bool {
        self.uses.iter().fold(1usize, |product, this| product.saturating_mul(this.formulas.len())) >= MOST_COMBINATIONS
    }

    /// Drops the formulas that `keep` refuses, each giving its place to the last. It sees the list as it then is.
    fn filter(&mut self, index: usize, keep: &mut dyn FnMut(&Self, &mut [Formula], usize) -> bool) {
        let (mut formulas, mut position) = (std::mem::take(&mut self.uses[index].formulas), 0);
        let mut released = Vec::new();
        while position < formulas.len() {
            if keep(self, &mut formulas, position) {
                position += 1
            } else {
                released.extend(formulas.swap_remove(position).registers());
            }
        }
        if !released.is_empty() {
            let kept: FxHashSet<Expr> = formulas.iter().flat_map(Formula::registers).collect();
            released
                .iter()
                .filter(|register| !kept.contains(register))
                .for_each(|register| self.sharers[register].retain(|&other| other != index));
        }
        self.uses[index].formulas = formulas;
    }

    /// Keeps the formula with the least `rank` among those with the same key. One with no key stays; one with no rank goes.
    fn keep_best<K: std::hash::Hash + std::cmp::Eq, R: Ord>(
        &mut self,
        key: impl Fn(&Self, usize, &Formula) -> Option<K>,
        rank: impl Fn(&Self, usize, &Formula) -> Option<R>,
    ) {
        for index in 0..self.uses.len() {
            let mut places = FxHashMap::default();
            self.filter(index, &mut |this, formulas, position| {
                let Some(own) = rank(this, index, &formulas[position]) else { return false };
                let best = key(this, index, &formulas[position])
                    .map_or(position, |key| *places.entry(key).or_insert(position));
                if best != position && Some(own) < rank(this, index, &formulas[best]) {
                    formulas.swap(best, position);
                }
                best == position
            });
        }
    }

    /// Formulas that share the same registers with other uses differ only in what they cost by themselves.
    fn drop_dedicated(&mut self, prices: &Prices) {
        let shared = |this: &Self, index, formula: &Formula| {
            Some(formula.key().into_iter().filter(|&it| this.is_shared(it, index)).collect::<Exprs>())
        };
        self.keep_best(shared, |this, index, formula| this.cost_alone(prices, index, formula));
    }

    fn drop_by_counter(&mut self, prices: &Prices) {
        let rank = |this: &Self, index, formula: &Formula| {
            let rarity: usize = formula.bases.iter().map(|base| this.uses.len() + 1 - this.sharers[base].len()).sum();
            Some((rarity, this.cost_alone(prices, index, formula)?))
        };
        self.keep_best(|_, _, formula| Some((formula.scaled?, formula.scale)), rank);
    }

    fn drop_constant_registers(&mut self, _: &Prices) {
        for index in 0..self.uses.len() {
            self.filter(index, &mut |this, formulas, position| {
                let formula = &formulas[position];
                let mut constants =
                    (0..formula.bases.len()).filter(|&at| this.evolution.as_number(formula.bases[at]).is_some());
                !constants.any(|at| this.uses[index].tried.contains(&formula.replacing(at, None).key()))
            });
        }
    }

    /// Uses that differ only by an offset, as those of an unrolled loop do, become one.
    fn merge_unrolled(&mut self, _: &Prices) {
        let mut index = 0;
        while index < self.uses.len() {
            let formulas = self.uses[index].formulas.clone();
            let mut offset_ones =
                formulas.iter().filter(|formula| formula.offset != 0 && matches!(formula.scale, 0 | 1));
            let Some((host, offset)) =
                offset_ones.find_map(|formula| Some((self.host_for(index, formula)?, formula.offset)))
            else {
                index += 1;
                continue;
            };
            self.filter(index, &mut |_, _, _| false);
            let (gone, last) = (self.uses.swap_remove(index), self.uses.len());
            self.sharers.values_mut().flatten().filter(|sharer| **sharer == last).for_each(|sharer| *sharer = index);
            let host = if host == last { index } else { host };
            self.uses[host].is_outside &= gone.is_outside;
            for mut fixup in gone.fixups {
                fixup.offset = fixup.offset.wrapping_add(offset);
                let offsets = &mut self.uses[host].offsets;
                *offsets = [offsets[0].min(fixup.offset), offsets[1].max(fixup.offset)];
                self.uses[host].fixups.push(fixup);
            }
            self.filter(host, &mut |this, formulas, position| {
                this.uses[host].accepts(this.target, &formulas[position])
            });
        }
    }

    /// Another use that has `formula` without its offset, and can take that offset on.
    fn host_for(&mut self, index: usize, formula: &Formula) -> Option<usize> {
        let (kind, bits) = (self.uses[index].kind, self.uses[index].bits);
        let shape = |it: &Formula| (it.scaled, it.scale, it.unfolded);
        let host = (0..self.uses.len()).find(|&other| {
            let host = &self.uses[other];
            let is_alike =
                other != index && kind != UseKind::Test && (host.kind, host.bits) == (kind, bits) && !host.is_rigid;
            is_alike
                && host
                    .formulas
                    .iter()
                    .any(|it| it.bases == formula.bases && shape(it) == shape(formula) && it.offset == 0)
        })?;
        self.uses[host].stretch(self.target, kind, formula.offset, false).then_some(host)
    }

    /// Takes it that the register which most uses could have is one of those picked.
    fn pick_winners(&mut self, _: &Prices) {
        let mut taken = FxHashSet::default();
        while self.is_too_large() {
            let mut winner: Option<(Expr, usize)> = None;
            for position in 0..self.sharers.len() {
                let Some((&register, sharers)) =
                    self.sharers.get_index(position).filter(|entry| !taken.contains(entry.0))
                else {
                    continue;
                };
                let (count, kind) = (sharers.len(), sharers.first().map(|&index| self.uses[index].kind));
                let is_better = |(best, most)| {
                    count > most
                        || count == most && kind.is_some_and(|kind| self.reaches_only_forward(register, best, kind))
                };
                if winner.is_none_or(is_better) {
                    winner = Some((register, count));
                }
            }
            let Some((winner, _)) = winner else { return };
            taken.insert(winner);
            for index in self.sharers[&winner].clone() {
                self.filter(index, &mut |_, formulas, position| {
                    formulas[position].registers().any(|register| register == winner)
                });
            }
        }
    }

    /// Whether an access can reach `to` as an offset from `from`, but not the other way round.
    fn reaches_only_forward(&mut self, from: Expr, to: Expr, kind: UseKind) -> bool {
        let ((ours, start), (theirs, end)) = (self.evolution.split_number(from), self.evolution.split_number(to));
        let folds = |offset| kind.folds(self.target, AddressMode { has_base: true, scale: 0, offset });
        ours == theirs && folds(end.wrapping_sub(start)) && !folds(start.wrapping_sub(end))
    }
}
