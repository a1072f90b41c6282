//! After a region has been rewired: carries branch conditions, the inputs of phis, and values whose definitions no
//! longer dominate their uses through the flow blocks.

use super::Structurizer;
use crate::prelude::*;
use crate::tools::cfg::phis_of;
use crate::tools::ssa::{Variable, use_block, uses};

type Entries = Vec<(BlockId, Value)>;

impl Structurizer<'_> {
    pub(super) fn restore_values(&mut self) {
        std::mem::take(&mut self.notes.skips).into_iter().for_each(|branch| self.fill_condition(branch, false));
        std::mem::take(&mut self.notes.repeats).into_iter().for_each(|branch| self.fill_condition(branch, true));
        let phis = self.fill_phis();
        if !self.notes.hoisted.is_empty() {
            phis.iter().for_each(|&phi| self.share_hoisted(phi));
        }
        self.invert_comparisons();
        while phis.iter().filter(|&&phi| self.simplify_phi(phi)).count() > 0 {}
    }

    fn fill_condition(&mut self, branch: InstId, is_loop: bool) {
        let (block, goal) = (self.f.block_of(branch), self.f[branch].blocks()[usize::from(is_loop)]);
        let table = if is_loop { &self.notes.backward } else { &self.notes.forward };
        let (known, default) = (table.get(&goal).cloned().unwrap_or_default(), self.f.bool(is_loop));
        let condition = known.get(&block).copied().unwrap_or_else(|| {
            let mut variable = Variable::new(TypeId::I1);
            let top = known.keys().fold(block, |top, &from| self.dominators.common(top, from));
            variable.define(if is_loop { goal } else { block }, default);
            variable.define(top, default);
            known.iter().for_each(|(&from, &condition)| variable.define(from, condition));
            variable.at_start(self.f, block)
        });
        self.f.set_operand(branch, 0, condition);
        if let Some(&weights) = self.notes.weights.get(&(block, goal)) {
            self.f.set_inst_metadata(branch, "prof", weights);
        }
    }

    /// A phi and one that feeds it can go through the same flow phis, if they agree wherever both have a value.
    fn shared_entries(&self) -> FxHashMap<InstId, Entries> {
        let removed = &self.notes.removed;
        let mut groups: Vec<Entries> = removed.values().cloned().collect();
        let mut leaders: Vec<usize> = (0..groups.len()).collect();
        let find = |leaders: &[usize], start| {
            std::iter::successors(Some(start), |&at| Some(leaders[at]).filter(|&up| up != at)).last().unwrap_or(start)
        };
        let in_order =
            self.notes.added.keys().flat_map(|&block| self.f.phis(block)).filter_map(|phi| removed.get_full(&phi));
        for (own, _, entries) in in_order {
            for other in entries.iter().filter_map(|entry| removed.get_index_of(&entry.1.as_inst()?)) {
                let (a, b) = (find(&leaders, own), find(&leaders, other));
                let has = |block| groups[a].iter().find(|entry| entry.0 == block).map(|entry| entry.1);
                if a != b && groups[b].iter().all(|&(block, value)| has(block).is_none_or(|ours| ours == value)) {
                    let more: Entries = groups[b].iter().copied().filter(|entry| has(entry.0).is_none()).collect();
                    groups[a].extend(more);
                    leaders[b] = a;
                }
            }
        }
        removed.keys().enumerate().map(|(index, &phi)| (phi, groups[find(&leaders, index)].clone())).collect()
    }

    /// The original blocks from which only flow blocks lead to `block`.
    fn real_sources(&self, block: BlockId) -> Vec<BlockId> {
        let mut work: Vec<_> = self
            .f
            .predecessors(block)
            .filter(|&from| block != self.exit || self.regions.contains(self.region, from))
            .collect();
        let (mut seen, mut found) = (FxHashSet::default(), Vec::new());
        while let Some(from) = work.pop() {
            match seen.insert(from) {
                true if self.notes.flows.contains(&from) => work.extend(self.f.predecessors(from)),
                true => found.push(from),
                false => {}
            }
        }
        found
    }

    /// Returns the phis that were changed or made.
    fn fill_phis(&mut self) -> Vec<InstId> {
        let (shared, mut changed, mut made) = (self.shared_entries(), Vec::new(), Vec::new());
        for (block, sources) in std::mem::take(&mut self.notes.added) {
            let phis: Vec<_> = phis_of(self.f, block).into_iter().filter(|phi| shared.contains_key(phi)).collect();
            let bystanders = if phis.is_empty() { Vec::new() } else { self.real_sources(block) };
            for phi in phis {
                let (entries, poison) = (&shared[&phi], self.f.poison(self.f[phi].ty));
                let mut variable = Variable::new(self.f[phi].ty);
                [self.f.entry(), block].into_iter().for_each(|block| variable.define(block, poison));
                entries.iter().for_each(|&(from, value)| variable.define(from, value));
                // A lane that runs a bystander never arrives by one of the old edges. A constant is cheaper left alive.
                for &other in &bystanders {
                    let is_below_constant = entries
                        .iter()
                        .any(|&(from, value)| value.as_const().is_some() && self.dominators.dominates(from, other));
                    if !is_below_constant && !variable.is_defined_in(other) {
                        variable.define(other, poison);
                    }
                }
                for index in 0..self.f[phi].blocks().len() {
                    if sources.contains(&self.f[phi].blocks()[index]) {
                        variable.rewrite(self.f, phi, index);
                    }
                }
                changed.push(phi);
                made.extend(variable.new_phis);
            }
        }
        [changed, made].concat()
    }

    /// Lets a hoisted "else" value enter at the flow block, in place of the poison that skips the "then".
    fn share_hoisted(&mut self, phi: InstId) {
        let f = &mut *self.f;
        for side in (0..2).filter(|_| f[phi].operands().len() == 2).collect::<Vec<_>>() {
            let (value, other, flow) = (f[phi].operand(side), f[phi].operand(1 - side), f[phi].blocks()[1 - side]);
            let Some(hoisted) = value.as_inst().filter(|inst| self.notes.hoisted.contains(inst)) else { continue };
            let Some(inner) = other.as_inst().filter(|&inner| f[inner].is_phi() && f.block_of(inner) == flow) else {
                continue;
            };
            let test = f[f.end(flow)].operands().first().and_then(|&test| f.def(test)).filter(|test| test.is_phi());
            let is_skip = |from| test.and_then(|test| test.incoming_from(from)).is_none_or(|taken| !f.is_zero(taken));
            let skips: Vec<_> = f[inner].incoming().enumerate().filter(|(_, entry)| is_skip(entry.1)).collect();
            if let [(index, (skipped, from))] = skips[..]
                && f.is_poison(skipped)
                && f.single_predecessor(f[phi].blocks()[side]) == Some(flow)
                && self.dominators.dominates(f.block_of(hoisted), from)
            {
                f.set_operand(inner, index, value);
                f.set_operand(phi, side, other);
            }
        }
    }

    /// Folds a negation into the comparison that only it uses.
    fn invert_comparisons(&mut self) {
        let f = &mut *self.f;
        let conditions =
            self.notes.forward.values().chain(self.notes.backward.values()).flat_map(|known| known.values());
        for negation in conditions.filter_map(|condition| condition.as_inst()) {
            let is_live = !f.is_erased(negation) && !f.is_unused(negation);
            let Some(test) =
                is_live.then(|| f.negated(negation.into())?.as_inst()).flatten().filter(|&test| f.has_one_use(test))
            else {
                continue;
            };
            f[test].op = match f[test].op {
                Op::ICmp(predicate) => Op::ICmp(predicate.inverse()),
                Op::FCmp(predicate) => Op::FCmp(predicate.inverse()),
                _ => continue,
            };
            f.replace(negation, test.into());
        }
    }

    fn simplify_phi(&mut self, phi: InstId) -> bool {
        let f = &mut *self.f;
        let mut values = f[phi].operands().iter().copied().filter(|&value| value != phi.into() && !f.is_poison(value));
        let Some(only) =
            values.next().or(f[phi].operands().first().copied()).filter(|&first| values.all(|value| value == first))
        else {
            return false;
        };
        let is_available =
            |inst| f.block_of(inst) != f.block_of(phi) && self.dominators.dominates(f.block_of(inst), f.block_of(phi));
        let simplifies = only.as_inst().is_none_or(is_available);
        if simplifies {
            f.replace(phi, only);
        }
        simplifies
    }

    pub(super) fn restore_dominance(&mut self) {
        let (mut work, mut seen) = (vec![self.entry], FxHashSet::from_iter([self.exit]));
        while let Some(block) = work.pop() {
            if !seen.insert(block) {
                continue;
            }
            work.extend(self.f.successors(block).iter().rev());
            let mut dominated = FxHashMap::default();
            for inst in self.f.insts(block).collect::<Vec<_>>() {
                if self.f.users(inst).all(|user| self.f.block_of(user) == block && !self.f[user].is_phi()) {
                    continue;
                }
                let mut variable = Variable::new(self.f[inst].ty);
                for (user, index) in uses(self.f, inst) {
                    let place = use_block(self.f, user, index);
                    if !*dominated.entry(place).or_insert_with(|| self.dominators.dominates(block, place)) {
                        variable.define(self.f.entry(), self.f.poison(self.f[inst].ty));
                        variable.define(block, inst.into());
                        variable.rewrite(self.f, user, index);
                    }
                }
            }
        }
    }
}
