//! The nest of cycles in a function's control flow. A cycle with one entry is a natural loop.
//!
//! Blocks are tried as headers in reverse depth-first preorder, so inner cycles are found first. A header's cycle is
//! what reaches it backwards without leaving its subtree of the search.

use std::ops::{Index, Range};
use std::sync::Arc;

use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};
use smallvec::{SmallVec, smallvec};
use wavebolt_ir::{BlockId, Function};

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct CycleId(u32);
entity_impl!(CycleId, "cycle");

#[derive(Clone, Debug)]
pub struct Cycle {
    /// The blocks that can be reached from outside, the header first.
    pub entries: SmallVec<[BlockId; 1]>,
    /// The header first; those of inner cycles included.
    pub blocks: Vec<BlockId>,
    pub parent: Option<CycleId>,
    pub children: Vec<CycleId>,
    /// The preorder numbers of itself and of the cycles inside it.
    subtree: Range<u32>,
    depth: usize,
}

#[derive(Clone, Debug, Default)]
pub struct Cycles {
    cycles: PrimaryMap<CycleId, Cycle>,
    innermost: SecondaryMap<BlockId, Option<CycleId>>,
}

impl Cycle {
    pub fn header(&self) -> BlockId {
        self.entries[0]
    }

    pub fn is_reducible(&self) -> bool {
        self.entries.len() == 1
    }
}

impl Index<CycleId> for Cycles {
    type Output = Cycle;

    fn index(&self, id: CycleId) -> &Cycle {
        &self.cycles[id]
    }
}

impl Cycles {
    pub fn of(func: &Function) -> Arc<Cycles> {
        func.flow_analysis(|| Cycles::find(func))
    }

    fn find(func: &Function) -> Cycles {
        let mut cycles = Cycles::default();
        let (preorder, subtrees) = search(func);
        for &header in preorder.iter().rev() {
            let is_below =
                |block: &BlockId| !subtrees[*block].is_empty() && subtrees[header].contains(&subtrees[*block].start);
            if !func.predecessors(header).any(|from| is_below(&from)) {
                continue;
            }
            let mut work: Vec<_> = func.predecessors(header).filter(is_below).collect();
            let (entries, blocks, children) = (smallvec![header], vec![header], Vec::new());
            let cycle = Cycle { entries, blocks, parent: None, children, subtree: 0..1, depth: 1 };
            let id = cycles.cycles.push(cycle);
            cycles.innermost[header] = Some(id);
            while let Some(block) = work.pop() {
                for entry in cycles.absorb(id, block) {
                    work.extend(func.predecessors(entry).filter(is_below));
                    if func.predecessors(entry).any(|from| !subtrees[from].is_empty() && !is_below(&from)) {
                        cycles.cycles[id].entries.push(entry);
                    }
                }
            }
        }
        cycles.number_subtrees();
        cycles
    }

    /// Until now, each range has had only the right length.
    fn number_subtrees(&mut self) {
        let mut next = 0;
        for id in self.iter().rev() {
            if self[id].parent.is_none() {
                self.cycles[id].subtree = next..next + self[id].subtree.end;
                next = self[id].subtree.end;
            }
            let (mut start, depth) = (self[id].subtree.start + 1, self[id].depth + 1);
            for index in 0..self[id].children.len() {
                let child = self[id].children[index];
                let child = &mut self.cycles[child];
                (child.subtree, child.depth) = (start..start + child.subtree.end, depth);
                start = child.subtree.end;
            }
        }
    }

    /// Adds `block`, or the whole cycle that it is in, to cycle `id`. Returns the ways into what was added.
    fn absorb(&mut self, id: CycleId, block: BlockId) -> SmallVec<[BlockId; 1]> {
        match self.enclosing(block).last() {
            Some(outermost) if outermost == id => SmallVec::new(),
            Some(child) => {
                self.cycles[child].parent = Some(id);
                let blocks = self.cycles[child].blocks.clone();
                self.cycles[id].children.push(child);
                self.cycles[id].subtree.end += self[child].subtree.end;
                self.cycles[id].blocks.extend(blocks);
                self.cycles[child].entries.clone()
            }
            None => {
                self.innermost[block] = Some(id);
                self.cycles[id].blocks.push(block);
                smallvec![block]
            }
        }
    }

    /// Every cycle, inner ones before those around them.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = CycleId> + use<> {
        self.cycles.keys()
    }

    pub fn innermost(&self, block: BlockId) -> Option<CycleId> {
        self.innermost[block]
    }

    /// The cycles around `block`, innermost first.
    pub fn enclosing(&self, block: BlockId) -> impl Iterator<Item = CycleId> + '_ {
        std::iter::successors(self.innermost(block), |&id| self[id].parent)
    }

    pub fn depth(&self, block: BlockId) -> usize {
        self.innermost(block).map_or(0, |id| self[id].depth)
    }

    pub fn contains(&self, id: CycleId, block: BlockId) -> bool {
        self.innermost(block).is_some_and(|own| self[id].subtree.contains(&self[own].subtree.start))
    }

    /// The blocks outside the cycle that it can branch to, each once.
    pub fn exits(&self, func: &Function, id: CycleId) -> Vec<BlockId> {
        let mut exits = Vec::new();
        for &successor in self[id].blocks.iter().flat_map(|&block| func.successors(block)) {
            if !self.contains(id, successor) && !exits.contains(&successor) {
                exits.push(successor);
            }
        }
        exits
    }
}

/// The reachable blocks in preorder, and the preorder numbers of each one's subtree. Like LLVM, it takes the last
/// successor first, which settles the header of a cycle with several entries.
fn search(func: &Function) -> (Vec<BlockId>, SecondaryMap<BlockId, Range<usize>>) {
    let (mut preorder, mut subtrees) =
        (Vec::with_capacity(func.blocks().len()), SecondaryMap::<BlockId, Range<usize>>::new());
    subtrees.resize(func.block_capacity());
    let mut stack = Vec::with_capacity(func.blocks().len());
    stack.push((func.entry(), false));
    while let Some((block, is_finished)) = stack.pop() {
        if is_finished {
            subtrees[block].end = preorder.len();
        } else if subtrees[block].is_empty() {
            subtrees[block] = preorder.len()..usize::MAX;
            preorder.push(block);
            stack.push((block, true));
            stack.extend(func.successors(block).iter().map(|&successor| (successor, false)));
        }
    }
    (preorder, subtrees)
}
