//! Where the lanes that part at a divergent branch can meet again.
//!
//! Each successor of the branch starts a label, which flows forwards in an order that finishes a cycle's body before
//! its header. A block that two different labels reach is a join. A label that gets back to the header of a cycle
//! around the branch stands for later iterations and flows straight to that cycle's exits.

use std::collections::BTreeMap;

use cranelift_entity::SecondaryMap;
use wavebolt_ir::{BlockId, Function, reverse_postorder};

use super::Cycles;

pub struct SyncDependence<'a> {
    func: &'a Function,
    cycles: &'a Cycles,
    rank: SecondaryMap<BlockId, usize>,
}

#[derive(Default)]
pub struct Joins {
    /// Reached by disjoint paths from the branch.
    pub blocks: Vec<BlockId>,
    /// Exits that lanes may take in different iterations.
    pub cycle_exits: Vec<BlockId>,
}

impl<'a> SyncDependence<'a> {
    pub fn new(func: &'a Function, cycles: &'a Cycles) -> SyncDependence<'a> {
        let mut order = reverse_postorder(func);
        let mut rank = SecondaryMap::new();
        order.iter().enumerate().for_each(|(index, &block)| rank[block] = index);
        order.sort_by_cached_key(|&block| {
            let is_header = cycles.innermost(block).is_some_and(|id| cycles[id].header() == block);
            let mut path = vec![if is_header { usize::MAX } else { rank[block] }];
            path.extend(cycles.enclosing(block).map(|id| rank[cycles[id].header()]));
            path.reverse();
            path
        });
        order.iter().enumerate().for_each(|(index, &block)| rank[block] = index);
        SyncDependence { func, cycles, rank }
    }

    pub fn joins(&self, branch: BlockId) -> Joins {
        let (func, cycles) = (self.func, self.cycles);
        let mut flow = Flow { rank: &self.rank, labels: BTreeMap::new(), fresh: BTreeMap::new() };
        let mut joins = Joins::default();
        for &successor in func.successors(branch) {
            if cycles.innermost(branch).is_some_and(|id| !cycles.contains(id, successor)) {
                joins.cycle_exits.push(successor);
            }
            flow.push(successor, successor);
        }
        let irreducible = || cycles.enclosing(branch).filter(|&id| !cycles[id].is_reducible());
        while let Some((_, block)) = flow.fresh.pop_first() {
            // With one label left, everything further on gets that label.
            if flow.fresh.is_empty() && irreducible().next().is_none() {
                break;
            }
            let label = flow.labels[&block];
            let headed =
                cycles.innermost(block).filter(|&id| cycles[id].header() == block && cycles[id].is_reducible());
            match headed.filter(|&id| cycles.contains(id, branch)) {
                _ if block == branch => {}
                Some(id) => {
                    joins.cycle_exits.extend(cycles.exits(func, id).into_iter().filter(|&to| flow.push(to, label)))
                }
                None => joins.blocks.extend(func.successors(block).iter().filter(|&&to| flow.push(to, label))),
            }
        }
        for id in irreducible() {
            let differs = |exit: &BlockId| flow.labels.get(exit) != flow.labels.get(&cycles[id].header());
            joins.cycle_exits.extend(cycles.exits(func, id).into_iter().filter(differs));
        }
        joins
    }
}

struct Flow<'a> {
    rank: &'a SecondaryMap<BlockId, usize>,
    labels: BTreeMap<BlockId, BlockId>,
    /// By rank, the blocks whose label has yet to flow on.
    fresh: BTreeMap<usize, BlockId>,
}

impl Flow<'_> {
    /// Brings `label` to `block`, and says whether it met another there.
    fn push(&mut self, block: BlockId, label: BlockId) -> bool {
        let old = self.labels.get(&block).copied();
        let is_join = old.is_some_and(|old| old != label);
        let new = if is_join { block } else { label };
        if old != Some(new) {
            self.labels.insert(block, new);
            self.fresh.insert(self.rank[block], block);
        }
        is_join
    }
}
