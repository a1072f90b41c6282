//! `loop-reduce`: picks the counters from which a loop's addresses and exit test are cheapest to compute.
//!
//! Each use of a value that moves in step with the loop ([`users`]) gets a list of [`formula`]s, sums of registers and
//! constants that give its value. [`variants`] adds to the lists, [`search`] picks one formula from each so that the
//! fewest registers are needed in all, and [`rewrite`] computes them.

mod formula;
mod rewrite;
mod search;
mod users;
mod variants;

use self::formula::{Fixup, Formula, Use, UseKind};
use self::users::User;
use crate::analysis::CycleId;
use crate::evolution::expand::is_safe_to_expand;
use crate::evolution::{Evolution, Expr, Form, Kind};
use crate::prelude::*;
use crate::tools::cfg::{loops, preheader};
use crate::tools::dead::erase_dead_phis;

/// A loop with more users of its counters than this is left alone.
const MOST_USERS: usize = 200;

struct Reduction<'e, 'a> {
    evolution: &'e mut Evolution<'a>,
    target: &'e Target,
    id: CycleId,
    /// The instruction ahead of which counters are stepped.
    increments: InstId,
    uses: Vec<Use>,
    /// For each register, the uses that have a formula with it.
    sharers: IndexMap<Expr, Vec<usize>>,
    /// The ratios between the loop's steps.
    factors: IndexSet<i64>,
    widths: IndexSet<u32>,
}

pub fn run(f: &mut Function, env: Environment<'_>) {
    let (cycles, nest) = loops(f);
    for (id, _) in nest {
        let is_simple = Evolution::with(f, |mut evolution| {
            preheader(evolution.f, &cycles, id).and(evolution.latch(id)).map(|_| reduce(&mut evolution, env.target, id))
        });
        if is_simple.is_some() {
            erase_dead_phis(f, cycles[id].header());
            Evolution::with(f, |mut evolution| rewrite::merge_equal_counters(&mut evolution, id));
        }
    }
}

fn reduce(evolution: &mut Evolution<'_>, target: &Target, id: CycleId) {
    let mut users = users::find(evolution, id);
    if users.is_empty() || users.len() > MOST_USERS {
        return;
    }
    let increments = users::test_after_stepping(evolution, id, &mut users);
    if !evolution.cycles[id].children.is_empty() {
        return;
    }
    let (uses, sharers, factors, widths) = Default::default();
    let mut reduction = Reduction { evolution, target, id, increments, uses, sharers, factors, widths };
    reduction.collect_factors(&users);
    let mut known = FxHashMap::default();
    users.into_iter().for_each(|user| reduction.add_user(user, &mut known));
    reduction.add_invariant_uses(&mut known);
    reduction.generate_variants();
    if let Some(solution) = reduction.solve() {
        reduction.rewrite(&solution);
    }
}

type KnownUses = FxHashMap<(Expr, bool, bool), usize>;

impl Reduction<'_, '_> {
    fn collect_factors(&mut self, users: &[User]) {
        let (evolution, mut steps) = (&mut *self.evolution, IndexSet::default());
        for user in users {
            self.widths.insert(evolution.bits(user.expr));
            steps.extend(users::step_of(evolution, user.expr, self.id));
        }
        for (index, &old) in steps.iter().enumerate() {
            for &new in steps.iter().skip(index + 1) {
                let bits = evolution.bits(old).max(evolution.bits(new));
                let [old, new] = [old, new].map(|step| evolution.cast(SExt, step, bits));
                let mut ratio =
                    |a, b| evolution.exact_quotient(a, b, true).and_then(|ratio| evolution.as_number(ratio));
                self.factors.extend(ratio(new, old).or_else(|| ratio(old, new)).filter(|&ratio| ratio != 0));
            }
        }
    }

    /// For a test of equality with something fixed: their difference, which is tested against zero.
    fn distance_to_bound(&mut self, user: &User) -> Option<Expr> {
        let evolution = &mut *self.evolution;
        matches!(evolution.f[user.inst].op, Op::ICmp(Eq | Ne)).then_some(())?;
        if evolution.f[user.inst].operand(1) == user.operand.into() {
            evolution.f.set_operand(user.inst, 1, evolution.f[user.inst].operand(0));
            evolution.f.set_operand(user.inst, 0, user.operand.into());
        }
        let negated: Vec<_> =
            self.factors.iter().filter(|&&factor| factor != -1).map(|factor| factor.wrapping_neg()).collect();
        self.factors.extend(negated.into_iter().chain([-1]));
        let other = evolution.f[user.inst].operand(1);
        let bound = evolution
            .of(other)
            .filter(|&bound| is_safe_to_expand(evolution, bound))
            .unwrap_or_else(|| evolution.opaque(other));
        let bound = evolution.advanced(bound, &user.stepped, -1);
        evolution.is_available_before(bound, self.id).then(|| evolution.difference(bound, user.expr))?
    }

    fn add_user(&mut self, user: User, known: &mut KnownUses) {
        let f = &*self.evolution.f;
        let address =
            crate::scalar::codegen_prepare::pointer(f, user.inst).filter(|&pointer| pointer == user.operand.into());
        let (kind, expr) = match address.and_then(|pointer| f.space(pointer)) {
            Some(space) => (UseKind::Address { space, bytes: f.cx.store_size(f.accessed_type(user.inst)) }, user.expr),
            None => {
                self.distance_to_bound(&user).map_or((UseKind::Value, user.expr), |distance| (UseKind::Test, distance))
            }
        };
        let (index, expr, offset) = self.use_for(expr, kind, known);
        self.add_fixup(index, Fixup { user: user.inst, operand: user.operand.into(), stepped: user.stepped, offset });
        if self.uses[index].formulas.is_empty() {
            let formula = Formula::initial(self.evolution, self.id, expr);
            self.insert(index, formula);
            self.uses[index].is_rigid = !is_safe_to_expand(self.evolution, expr);
        }
    }

    fn add_fixup(&mut self, index: usize, fixup: Fixup) {
        let (this, f) = (&mut self.uses[index], &*self.evolution.f);
        this.is_outside &= fixup.is_outside(self.evolution, self.id);
        this.bits = this.bits.max(Kind::of(f, f.type_of(fixup.operand)).map_or(0, |kind| kind.bits));
        this.fixups.push(fixup);
    }

    /// The use that `expr` belongs to, that use's own expression, and the constant between them.
    fn use_for(&mut self, expr: Expr, kind: UseKind, known: &mut KnownUses) -> (usize, Expr, i64) {
        let split = self.evolution.split_number(expr);
        let (expr, offset) = if kind.always_folds(self.target, split.1, true) { split } else { (expr, 0) };
        let key = (expr, kind == UseKind::Test, kind == UseKind::Value);
        let index = known.get(&key).copied().filter(|&index| self.uses[index].stretch(self.target, kind, offset, true));
        let index = index.unwrap_or_else(|| {
            self.uses.push(Use::new(kind, offset));
            self.uses.len() - 1
        });
        known.insert(key, index);
        (index, expr, offset)
    }

    /// A fixed value that is needed anyway, in the loop or after it, is a register that costs nothing more.
    fn add_invariant_uses(&mut self, known: &mut KnownUses) {
        let (mut work, mut seen): (Vec<Expr>, _) = (self.sharers.keys().copied().collect(), FxHashSet::default());
        while let Some(expr) = work.pop() {
            let (Form::Opaque(value), true) = (self.evolution[expr], seen.insert(expr)) else {
                work.extend(self.evolution.operands(expr).iter().copied().filter(|part| !seen.contains(part)));
                continue;
            };
            if !self.evolution.is_invariant(expr, self.id) {
                continue;
            }
            let users: Vec<_> = self.evolution.f.users(value).collect();
            if let Some(user) = users.into_iter().find(|&user| self.keeps_alive(user, value, &mut work)) {
                let (index, _, offset) = self.use_for(expr, UseKind::Value, known);
                self.add_fixup(index, Fixup { user, operand: value, stepped: SmallVec::new(), offset });
                self.insert(index, Formula { bases: smallvec![expr], has_base: true, ..Formula::default() });
            }
        }
    }

    fn keeps_alive(&mut self, user: InstId, value: Value, aliases: &mut Vec<Expr>) -> bool {
        let evolution = &mut *self.evolution;
        let place = evolution.f[user].incoming().find(|entry| entry.0 == value).filter(|_| evolution.f[user].is_phi());
        if !evolution
            .tree
            .dominates(evolution.cycles[self.id].header(), place.map_or(evolution.f.block_of(user), |entry| entry.1))
        {
            return false;
        }
        match evolution.of(user.into()) {
            Some(own) if !matches!(evolution[own], Form::Opaque(_)) => false,
            Some(own) if own == evolution.opaque(value) => {
                aliases.push(evolution.opaque(user.into()));
                false
            }
            _ => {
                let other = evolution.f[user].operands().iter().copied().find(|&other| other != value);
                let other =
                    other.filter(|_| matches!(evolution.f[user].op, Op::ICmp(_))).and_then(|other| evolution.of(other));
                other.is_none_or(|other| !evolution.evolves_in(other, self.id))
            }
        }
    }

    /// Adds a formula, unless the use has had one with the same registers.
    fn insert(&mut self, index: usize, formula: Formula) -> bool {
        let this = &mut self.uses[index];
        if this.is_rigid || !this.tried.insert(formula.key()) {
            return false;
        }
        for register in formula.registers() {
            let sharers = self.sharers.entry(register).or_default();
            sharers.extend((!sharers.contains(&index)).then_some(index));
        }
        this.formulas.push(formula);
        true
    }

    fn is_shared(&self, register: Expr, index: usize) -> bool {
        self.sharers.get(&register).is_some_and(|sharers| sharers.iter().any(|&other| other != index))
    }
}
