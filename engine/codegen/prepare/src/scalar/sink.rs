//! `sink`: moves an instruction out of its block, down to the block that dominates all its uses, so that it
//! does not run on paths that have no need of it.

use crate::analysis::Cycles;
use crate::analysis::alias::{Aliases, Location};
use crate::prelude::*;
use crate::tools::ssa::{use_block, uses};

pub fn run(f: &mut Function, env: Environment<'_>) {
    let branching: Vec<_> = f.blocks().iter().copied().filter(|&block| !f.successors(block).is_empty()).collect();
    if branching.is_empty() {
        return;
    }
    let mut pass = Sinker { tree: DomTree::of(f), cycles: Cycles::of(f), aliases: Aliases::new(env.module) };
    // A chain of values through many blocks sinks by one block at a time, so the work has to be bounded.
    let mut visits_left = 200_000 + 4 * f.inst_capacity();
    let mut sinks_from = |&&block: &&BlockId| {
        visits_left = visits_left.saturating_sub(f.insts(block).len());
        visits_left > 0 && pass.sink_from(f, block)
    };
    while branching.iter().filter(&mut sinks_from).count() > 0 {}
}

struct Sinker<'a> {
    tree: Arc<DomTree>,
    cycles: Arc<Cycles>,
    aliases: Aliases<'a>,
}

impl Sinker<'_> {
    fn sink_from(&mut self, f: &mut Function, block: BlockId) -> bool {
        let (mut writers, mut changed) = (Vec::new(), false);
        for inst in f.insts(block).rev().collect::<Vec<_>>() {
            if f[inst].may_write_memory() {
                writers.push(inst);
            } else if let Some(goal) = self.destination(f, inst).filter(|_| !self.is_overwritten(f, inst, &writers)) {
                f.move_inst(inst, f.top(goal));
                changed = true;
            }
        }
        changed
    }

    fn is_overwritten(&mut self, f: &Function, inst: InstId, writers: &[InstId]) -> bool {
        let effects = f[inst].memory_effects();
        match Location::of(f, inst) {
            Some(location) => writers.iter().any(|&writer| self.aliases.may_write(f, writer, &location)),
            None => writers.iter().any(|&writer| {
                let theirs = f[writer].memory_effects();
                let are_visible = (effects.other.reads() || effects.argument.reads())
                    && (theirs.other.writes() || theirs.argument.writes());
                are_visible || (effects.inaccessible.reads() && theirs.inaccessible.writes())
            }),
        }
    }

    fn destination(&self, f: &Function, inst: InstId) -> Option<BlockId> {
        let home = f.block_of(inst);
        let is_needed_here = f.users(inst).any(|user| f.block_of(user) == home && !f[user].is_phi());
        if is_needed_here
            || matches!(f[inst].op, Op::Phi | Op::Alloca { .. })
            || f[inst].has_side_effects()
            || f[inst].is_convergent()
        {
            return None;
        }
        let mut places = uses(f, inst).into_iter().map(|(user, index)| use_block(f, user, index));
        let first = places.next()?;
        let lowest = places.try_fold(first, |a, b| self.tree.nearest_common(a, b))?;
        let is_fixed = !f[inst].may_read_memory() || f.has_metadata(inst, "invariant.load");
        let is_acceptable = |&block: &BlockId| {
            let around = self.cycles.innermost(block);
            f.predecessors(block).all(|from| from == home)
                || (is_fixed && (around.is_none() || around == self.cycles.innermost(home)))
        };
        std::iter::successors(Some(lowest), |&block| self.tree.parent(block))
            .take_while(|&block| self.tree.strictly_dominates(home, block))
            .find(is_acceptable)
    }
}
