//! The edges that keep memory accesses and side effects in order, added from the bottom of a region up.
//!
//! An edge that others imply is left out. That changes no schedule, and keeps a long block from getting an edge
//! between each load and each store.

use std::ops::Range;

use fixedbitset::FixedBitSet;
use wavebolt_mir::*;

use super::graph::{Dependence, Graph};

/// With this many unordered memory operations waiting, the next acts as a barrier, to bound the work.
const HUGE_REGION: usize = 1000;

/// A node that touches memory, above the last barrier.
struct Waiting {
    node: usize,
    /// Its instructions, in `MemoryOrder::accesses`.
    members: Range<usize>,
    stores: bool,
    /// Clustering looks for the nearest store above a store, so that edge is never left out.
    lacks_store_above: bool,
    /// The waiting nodes that its edges lead to in the end, and those among them that come a cycle or more later.
    reached: FixedBitSet,
    delayed: FixedBitSet,
}

#[derive(Default)]
pub(super) struct MemoryOrder {
    barrier: Option<usize>,
    /// Lowest first.
    waiting: Vec<Waiting>,
    accesses: Vec<(InstId, Option<Extent>)>,
}

impl MemoryOrder {
    pub fn clear(&mut self) {
        self.barrier = None;
        self.waiting.clear();
        self.accesses.clear();
    }

    pub fn add(&mut self, f: &MachineFunction, graph: &mut Graph, node: usize, members: &[InstId]) {
        use Opcode::*;
        let insts = || members.iter().map(|&id| &f[id]);
        if !insts().any(|inst| inst.may_access_memory() || inst.has_side_effects() || inst.is(Flags::CALL)) {
            return;
        }
        let is_hint = matches!(f[members[0]].opcode, SCHED_BARRIER | SCHED_GROUP_BARRIER | IGLP_OPT);
        let stores = insts().any(Inst::may_store);
        let accesses = stores || insts().any(|inst| inst.may_load() && !f.is_invariant_load(inst));
        let is_barrier = !is_hint
            && insts().any(|inst| inst.has_side_effects() || (inst.has_ordered_access() && !f.is_invariant_load(inst)));
        if !accesses && !is_barrier {
            return;
        }
        // Only a load after a store has to wait a cycle.
        let mut hold_back = |later: usize| {
            let is_read_back = stores && f[graph.insts[later]].may_load();
            graph.link(node, later, Dependence::Barrier, is_read_back.into());
        };
        self.barrier.into_iter().for_each(&mut hold_back);
        if is_barrier || self.waiting.len() >= HUGE_REGION {
            for are_stores in [true, false] {
                self.waiting.iter().filter(|later| later.stores == are_stores).for_each(|later| hold_back(later.node));
            }
            self.clear();
            self.barrier = Some(node);
        } else {
            self.add_access(f, graph, node, members, stores);
        }
    }

    fn add_access(&mut self, f: &MachineFunction, graph: &mut Graph, node: usize, members: &[InstId], stores: bool) {
        let (first, count) = (self.accesses.len(), self.waiting.len());
        self.accesses.extend(members.iter().map(|&id| (id, f.extent(&f[id]))));
        let may_alias = |(a, here): &(InstId, Option<Extent>), (b, there): &(InstId, Option<Extent>)| {
            let are_apart = || here.as_ref().zip(there.as_ref()).is_some_and(|(here, there)| here.is_apart_from(there));
            f.may_alias_given(&f[*a], &f[*b], are_apart)
        };
        let (mut reached, mut delayed) = (FixedBitSet::with_capacity(count), FixedBitSet::with_capacity(count));
        let mut direct = Vec::new();
        for (index, later) in self.waiting.iter_mut().enumerate().rev().filter(|(_, later)| stores || later.stores) {
            let is_read_back = !later.stores;
            let is_implied =
                if is_read_back { delayed[index] } else { reached[index] && !(stores && later.lacks_store_above) };
            let theirs = &self.accesses[later.members.clone()];
            if is_implied || !self.accesses[first..].iter().any(|own| theirs.iter().any(|other| may_alias(own, other)))
            {
                continue;
            }
            direct.push((later.node, is_read_back));
            later.lacks_store_above &= !stores;
            reached.union_with(&later.reached);
            reached.insert(index);
            delayed.union_with(if is_read_back { &later.reached } else { &later.delayed });
            delayed.set(index, delayed[index] || is_read_back);
        }
        // The order of edges decides that of the ready queue: stores before loads, each from the lowest.
        for is_read_back in [false, true] {
            let wanted = direct.iter().rev().filter(|edge| edge.1 == is_read_back);
            wanted.for_each(|edge| graph.link(node, edge.0, Dependence::Memory, is_read_back.into()));
        }
        let members = first..self.accesses.len();
        self.waiting.push(Waiting { node, members, stores, lacks_store_above: true, reached, delayed });
    }
}
