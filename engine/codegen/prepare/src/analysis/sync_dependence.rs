//! Where the lanes that part at a divergent branch can meet again.
//!
//! Each successor of the branch starts a label, which flows forwards in an order that finishes a cycle's body before
//! its header. A block that two different labels reach is a join. A label that gets back to the header of a cycle
//! around the branch stands for later iterations and flows straight to that cycle's exits.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::Arc;

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;
use wavebolt_ir::{BlockId, DomTree, Function, reverse_postorder};

use super::Cycles;

pub struct SyncDependence<'a> {
    func: &'a Function,
    cycles: &'a Cycles,
    flow: Flow,
    /// For a large function, where following each label to its end could be quadratic.
    post_dominators: Option<DomTree>,
}

#[derive(Default)]
pub struct Joins {
    /// Reached by disjoint paths from the branch.
    pub blocks: SmallVec<[BlockId; 4]>,
    /// Exits that lanes may take in different iterations.
    pub cycle_exits: SmallVec<[BlockId; 4]>,
}

impl<'a> SyncDependence<'a> {
    pub fn new(func: &'a Function, cycles: &'a Cycles) -> SyncDependence<'a> {
        let ranks = func.flow_analysis(|| Ranks::new(func, cycles));
        let (marks, marked, fresh) = Default::default();
        let post_dominators = (func.blocks().len() > 100).then(|| DomTree::post(func));
        SyncDependence { func, cycles, flow: Flow { ranks, marks, marked, fresh }, post_dominators }
    }

    pub fn joins(&mut self, branch: BlockId) -> Joins {
        let (func, cycles, flow) = (self.func, self.cycles, &mut self.flow);
        flow.clear();
        let mut joins = Joins::default();
        for &successor in func.successors(branch) {
            if cycles.innermost(branch).is_some_and(|id| !cycles.contains(id, successor)) {
                joins.cycle_exits.push(successor);
            }
            flow.push(successor, successor);
        }
        let irreducible = || cycles.enclosing(branch).filter(|&id| !cycles[id].is_reducible());
        let end =
            self.post_dominators.as_ref().filter(|_| cycles.depth(branch) == 0).and_then(|tree| tree.parent(branch));
        while let Some((block, label)) = flow.pop() {
            // With one label left, everything further on gets that label.
            if flow.fresh.is_empty() && irreducible().next().is_none() {
                break;
            }
            // The last label on its way to where all paths end can meet nothing before it gets there.
            if let Some(end) = end.filter(|&end| {
                matches!(flow.fresh.as_slice(), &[Reverse((_, only))] if only == end) && cycles.depth(end) == 0
            }) {
                joins.blocks.extend(flow.push(end, label).then_some(end));
                break;
            }
            let headed =
                cycles.innermost(block).filter(|&id| cycles[id].header() == block && cycles[id].is_reducible());
            match headed.filter(|&id| cycles.contains(id, branch)) {
                _ if block == branch => {}
                Some(id) => {
                    joins.cycle_exits.extend(cycles.exits(func, id).into_iter().filter(|&to| flow.push(to, label)))
                }
                None => joins.blocks.extend(func.successors(block).iter().copied().filter(|&to| flow.push(to, label))),
            }
        }
        for id in irreducible() {
            let differs = |exit: &BlockId| flow.marks[*exit].label != flow.marks[cycles[id].header()].label;
            joins.cycle_exits.extend(cycles.exits(func, id).into_iter().filter(differs));
        }
        joins
    }
}

/// The order in which labels flow.
struct Ranks(SecondaryMap<BlockId, u32>);

impl Ranks {
    fn new(func: &Function, cycles: &Cycles) -> Ranks {
        let (mut order, mut ranks) = (reverse_postorder(func), SecondaryMap::with_capacity(func.block_capacity()));
        order.iter().zip(0..).for_each(|(&block, rank)| ranks[block] = rank);
        if cycles.iter().next().is_some() {
            order.sort_by_cached_key(|&block| {
                let is_header = cycles.innermost(block).is_some_and(|id| cycles[id].header() == block);
                let mut path: SmallVec<[u32; 4]> =
                    cycles.enclosing(block).map(|id| ranks[cycles[id].header()]).collect();
                path.reverse();
                path.push(if is_header { u32::MAX } else { ranks[block] });
                path
            });
            order.iter().zip(0..).for_each(|(&block, rank)| ranks[block] = rank);
        }
        Ranks(ranks)
    }
}

#[derive(Clone, Default)]
struct Mark {
    label: Option<BlockId>,
    is_fresh: bool,
}

struct Flow {
    ranks: Arc<Ranks>,
    marks: SecondaryMap<BlockId, Mark>,
    marked: Vec<BlockId>,
    /// By rank, the blocks whose label has yet to flow on.
    fresh: BinaryHeap<Reverse<(u32, BlockId)>>,
}

impl Flow {
    fn clear(&mut self) {
        self.marked.drain(..).for_each(|block| self.marks[block] = Mark::default());
        self.fresh.clear();
    }

    /// Brings `label` to `block`, and says whether it met another there.
    fn push(&mut self, block: BlockId, label: BlockId) -> bool {
        let mark = &mut self.marks[block];
        let is_join = mark.label.is_some_and(|old| old != label);
        let new = if is_join { block } else { label };
        if mark.label.replace(new) != Some(new) && !std::mem::replace(&mut mark.is_fresh, true) {
            self.marked.push(block);
            self.fresh.push(Reverse((self.ranks.0[block], block)));
        }
        is_join
    }

    /// The next block to pass its label on, and that label.
    fn pop(&mut self) -> Option<(BlockId, BlockId)> {
        let Reverse((_, block)) = self.fresh.pop()?;
        self.marks[block].is_fresh = false;
        Some((block, self.marks[block].label?))
    }
}
