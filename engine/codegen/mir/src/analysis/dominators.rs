//! Dominator and post-dominator trees, by iterating over the reverse post-order until nothing changes.

use cranelift_entity::{EntityRef, SecondaryMap};
use smallvec::SmallVec;

use super::post_order;
use crate::{BlockId, InstId, MachineFunction};

#[derive(Clone, Debug, Default)]
struct Node {
    parent: Option<BlockId>,
    children: SmallVec<[BlockId; 2]>,
    /// The times at which a walk of the tree enters and leaves the node; zero if it is unreachable.
    span: (u32, u32),
}

#[derive(Clone, Debug)]
pub struct Dominators {
    nodes: SecondaryMap<BlockId, Node>,
}

impl Dominators {
    pub fn new(f: &MachineFunction) -> Dominators {
        Dominators::of_graph(f.block_capacity(), &[f.entry()], |block| f.succs(block), |block| f.preds(block))
    }

    /// The post-dominator tree. Its roots are the exits, and one block of each endless loop.
    pub fn post(f: &MachineFunction) -> Dominators {
        let mut roots: Vec<BlockId> = f.layout().iter().copied().filter(|&block| f.succs(block).is_empty()).collect();
        loop {
            let reached = post_order(f.block_capacity(), &roots, |block| f.preds(block));
            if reached.len() == f.layout().len() {
                return Dominators::of_graph(
                    f.block_capacity(),
                    &roots,
                    |block| f.preds(block),
                    |block| f.succs(block),
                );
            }
            let mut is_reached = vec![false; f.block_capacity()];
            reached.iter().for_each(|block| is_reached[block.index()] = true);
            let stuck = f.layout().iter().find(|block| !is_reached[block.index()]);
            roots.extend(
                stuck.and_then(|&block| post_order(f.block_capacity(), &[block], |b| f.succs(b)).first().copied()),
            );
        }
    }

    fn of_graph<'a>(
        capacity: usize,
        roots: &[BlockId],
        forward: impl Fn(BlockId) -> &'a [BlockId],
        backward: impl Fn(BlockId) -> &'a [BlockId],
    ) -> Dominators {
        const UNSET: usize = usize::MAX;
        let order = post_order(capacity, roots, forward);
        let mut rank = vec![UNSET; capacity];
        order.iter().enumerate().for_each(|(index, block)| rank[block.index()] = index);
        // One node above all the roots makes the forest a tree.
        let top = order.len();
        let mut parent = vec![UNSET; top + 1];
        roots.iter().for_each(|root| parent[rank[root.index()]] = top);
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for (index, &block) in order.iter().enumerate().rev() {
                if parent[index] == top {
                    continue;
                }
                let known =
                    backward(block).iter().map(|from| rank[from.index()]).filter(|&r| r != UNSET && parent[r] != UNSET);
                let common = known.reduce(|mut a, mut b| {
                    while a != b {
                        if a < b { a = parent[a] } else { b = parent[b] }
                    }
                    a
                });
                changed |= common.is_some_and(|common| std::mem::replace(&mut parent[index], common) != common);
            }
        }
        let mut nodes = SecondaryMap::<BlockId, Node>::new();
        nodes.resize(capacity);
        let mut sizes = vec![1; top + 1];
        (0..top).for_each(|index| sizes[parent[index]] += sizes[index]);
        let mut next_time = vec![1; top + 1];
        for (index, &block) in order.iter().enumerate().rev() {
            let start = next_time[parent[index]];
            next_time[parent[index]] += sizes[index];
            next_time[index] = start + 1;
            nodes[block].span = (start, start + sizes[index]);
            nodes[block].parent = order.get(parent[index]).copied();
            if let Some(parent) = nodes[block].parent {
                nodes[parent].children.push(block);
            }
        }
        Dominators { nodes }
    }

    /// The immediate dominator.
    pub fn parent(&self, block: BlockId) -> Option<BlockId> {
        self.nodes[block].parent
    }

    /// The blocks whose immediate dominator this is, in reverse post-order.
    pub fn children(&self, block: BlockId) -> &[BlockId] {
        &self.nodes[block].children
    }

    pub fn is_reachable(&self, block: BlockId) -> bool {
        self.nodes[block].span.0 != 0
    }

    /// A block dominates itself, and anything dominates an unreachable block.
    pub fn dominates(&self, a: BlockId, b: BlockId) -> bool {
        let (start, end) = self.nodes[a].span;
        !self.is_reachable(b) || (start..end).contains(&self.nodes[b].span.0)
    }

    /// Whether `a` is `b` or always runs before it. Within one block this walks the instructions.
    pub fn inst_dominates(&self, f: &MachineFunction, a: InstId, b: InstId) -> bool {
        match (f.block_of(a), f.block_of(b)) {
            (x, y) if x == y => a == b || f.insts_after(a).any(|later| later == b),
            (x, y) => self.dominates(x, y),
        }
    }

    pub fn nearest_common(&self, a: BlockId, b: BlockId) -> Option<BlockId> {
        std::iter::successors(Some(a), |&block| self.parent(block)).find(|&block| self.dominates(block, b))
    }
}
