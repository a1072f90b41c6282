//! The instructions that use a value which moves in step with a loop, but do not move in step themselves.

use crate::analysis::CycleId;
use crate::evolution::{Evolution, Expr, Form};
use crate::prelude::*;
use crate::tools::dead::is_speculatable;

/// How long a chain of instructions that move in step is followed.
const MOST_DEPTH: u32 = 200;

pub struct User {
    pub inst: InstId,
    pub operand: InstId,
    /// The operand's value one turn earlier in each of the `stepped` loops.
    pub expr: Expr,
    /// The loops whose counters it sees after they have been stepped.
    pub stepped: SmallVec<[CycleId; 1]>,
}

struct Finder<'e, 'a> {
    evolution: &'e mut Evolution<'a>,
    id: CycleId,
    seen: FxHashSet<InstId>,
    users: Vec<User>,
}

pub fn find(evolution: &mut Evolution<'_>, id: CycleId) -> Vec<User> {
    let phis: Vec<_> = evolution.f.phis(evolution.cycles[id].header()).collect();
    let mut finder = Finder { evolution, id, seen: FxHashSet::default(), users: Vec::new() };
    phis.into_iter().for_each(|phi| _ = finder.follow(phi, 0));
    finder.users
}

/// What each turn of loop `id` adds to `expr`.
pub fn step_of(evolution: &Evolution<'_>, expr: Expr, id: CycleId) -> Option<Expr> {
    match evolution[expr] {
        Form::Recurrence(_, step, own) if own == id => Some(step),
        Form::Recurrence(start, ..) => step_of(evolution, start, id),
        Form::Sum(terms) => terms.iter().find_map(|&term| step_of(evolution, term, id)),
        _ => None,
    }
}

impl Finder<'_, '_> {
    fn moves_in_step(&self, expr: Expr) -> bool {
        match self.evolution[expr] {
            Form::Recurrence(start, step, own) => {
                own == self.id || self.moves_in_step(start) && !self.moves_in_step(step)
            }
            Form::Sum(terms) => terms.iter().filter(|&&term| self.moves_in_step(term)).count() == 1,
            _ => false,
        }
    }

    /// If `inst` moves in step, records its users or theirs, and says so.
    fn follow(&mut self, inst: InstId, depth: u32) -> bool {
        self.seen.insert(inst);
        let is_movable = self.evolution.f[inst].is_phi() || is_speculatable(self.evolution.f, inst);
        let expr = self.evolution.of(inst.into()).filter(|&expr| matches!(self.evolution.bits(expr), 32 | 64));
        let Some(expr) = expr.filter(|&expr| is_movable && depth < MOST_DEPTH && self.moves_in_step(expr)) else {
            return false;
        };
        for user in self.evolution.f.users(inst).collect::<IndexSet<_>>() {
            let (f, is_seen) = (&*self.evolution.f, self.seen.contains(&user));
            let is_elsewhere = self.evolution.cycles.innermost(f.block_of(user)) != Some(self.id);
            if f[user].is_phi() && is_seen
                || !(is_seen || f[user].is_phi() && is_elsewhere) && self.follow(user, depth + 1)
            {
                continue;
            }
            let mut stepped = SmallVec::new();
            self.loops_left(expr, user, inst, &mut stepped);
            let earlier = self.evolution.advanced(expr, &stepped, -1);
            if self.evolution.advanced(earlier, &stepped, 1) != expr {
                return false;
            }
            self.users.push(User { inst: user, operand: inst, expr: earlier, stepped });
        }
        true
    }

    /// The loops of `expr` that `user` reaches only by way of their latch.
    fn loops_left(&self, expr: Expr, user: InstId, operand: InstId, left: &mut SmallVec<[CycleId; 1]>) {
        let evolution = &*self.evolution;
        evolution.operands(expr).iter().copied().for_each(|part| self.loops_left(part, user, operand, left));
        let block = evolution.f.block_of(user);
        let Some(id) =
            evolution.loop_of(expr).filter(|&id| !evolution.cycles.contains(id, block) && !left.contains(&id))
        else {
            return;
        };
        let is_after = |block| evolution.latch(id).is_some_and(|latch| evolution.tree.dominates(latch, block));
        let mut entries = evolution.f[user].incoming().filter(|entry| entry.0 == operand.into());
        if is_after(block) || evolution.f[user].is_phi() && entries.all(|entry| is_after(entry.1)) {
            left.push(id);
        }
    }
}

/// Makes the exit tests use the counters after they have been stepped, so that old and new values need not both be
/// kept. Returns the instruction ahead of which the stepping must be done.
pub fn test_after_stepping(evolution: &mut Evolution<'_>, id: CycleId, users: &mut [User]) -> InstId {
    let (cycles, tree) = (evolution.cycles, evolution.tree);
    let latch = evolution.latch(id).unwrap_or(cycles[id].header());
    let leaves = |block: &BlockId| evolution.f.successors(*block).iter().any(|&next| !cycles.contains(id, next));
    let exiting: Vec<_> = cycles[id].blocks.iter().copied().filter(|block| leaves(&latch) && leaves(block)).collect();
    let mut increments = evolution.f.end(latch);
    for block in exiting.into_iter().filter(|&block| tree.dominates(block, latch)) {
        let branch = evolution.f.end(block);
        let is_test =
            |inst| matches!(evolution.f[inst].op, Op::ICmp(_)) && evolution.f[branch].operands() == [inst.into()];
        let Some(index) = users.iter().position(|user| is_test(user.inst)) else { continue };
        let step = |user: &User| {
            step_of(evolution, user.expr, id).map(|step| evolution.as_number(step).map(i64::unsigned_abs).ok_or(step))
        };
        let comes_later = |user: &User| {
            user.inst != users[index].inst && !tree.strictly_dominates(evolution.f.block_of(user.inst), block)
        };
        if block != latch && users.iter().any(|user| comes_later(user) && step(user) == step(&users[index])) {
            continue;
        }
        let (user, f) = (&mut users[index], &mut *evolution.f);
        if f.has_one_use(user.inst) {
            f.move_inst(user.inst, Position::Before(branch));
        } else if f.next_inst(user.inst) != Some(branch) {
            continue;
        }
        user.stepped.push(id);
        user.expr = evolution.advanced(user.expr, &[id], -1);
        increments = if evolution.precedes(user.inst, increments) { user.inst } else { increments };
    }
    increments
}
