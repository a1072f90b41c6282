//! Natural loops: for each header, innermost first, the blocks that reach a back edge without passing it.

use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};

use smallvec::SmallVec;

use super::reverse_post_order;
use crate::{BlockId, Dominators, MachineFunction};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LoopId(u32);
entity_impl!(LoopId, "loop");

#[derive(Clone, Debug)]
pub struct Loop {
    pub header: BlockId,
    pub parent: Option<LoopId>,
    pub children: Vec<LoopId>,
    /// In reverse post-order, those of inner loops included.
    pub blocks: Vec<BlockId>,
    /// 1 for an outermost loop.
    pub depth: u32,
}

#[derive(Clone, Debug, Default)]
pub struct Loops {
    loops: PrimaryMap<LoopId, Loop>,
    innermost: SecondaryMap<BlockId, Option<LoopId>>,
}

impl std::ops::Index<LoopId> for Loops {
    type Output = Loop;

    fn index(&self, id: LoopId) -> &Loop {
        &self.loops[id]
    }
}

impl Loops {
    /// Finds the loops, computing dominators only if some branch leads backwards.
    pub fn of(f: &MachineFunction) -> Loops {
        if f.has_backward_branch() { Loops::new(f, &Dominators::new(f)) } else { Loops::default() }
    }

    pub fn new(f: &MachineFunction, dominators: &Dominators) -> Loops {
        let (order, mut all) = (reverse_post_order(f), Loops { loops: PrimaryMap::new(), innermost: f.block_map() });
        for &header in order.iter().rev() {
            let is_latch = |&pred: &BlockId| dominators.is_reachable(pred) && dominators.dominates(header, pred);
            let mut pending: Vec<BlockId> = f.preds(header).iter().copied().filter(is_latch).collect();
            if pending.is_empty() {
                continue;
            }
            let id = all.loops.push(Loop { header, parent: None, children: Vec::new(), blocks: Vec::new(), depth: 0 });
            all.innermost[header] = Some(id);
            while let Some(block) = pending.pop() {
                match all.enclosing(block).last() {
                    None if dominators.is_reachable(block) => {
                        all.innermost[block] = Some(id);
                        pending.extend(f.preds(block));
                    }
                    Some(inner) if inner != id => {
                        all.loops[inner].parent = Some(id);
                        pending.extend(f.preds(all.loops[inner].header));
                    }
                    _ => {}
                }
            }
        }
        for block in order {
            let enclosing: SmallVec<[LoopId; 8]> = all.enclosing(block).collect();
            enclosing.iter().for_each(|&id| all.loops[id].blocks.push(block));
            if let Some(&id) = enclosing.first().filter(|&&id| all.loops[id].header == block) {
                all.loops[id].depth = enclosing.len() as u32;
                enclosing.get(1).into_iter().for_each(|&parent| all.loops[parent].children.push(id));
            }
        }
        all
    }

    pub fn is_empty(&self) -> bool {
        self.loops.is_empty()
    }

    /// Every loop, inner ones before those around them, and later ones before earlier.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = LoopId> + use<> {
        self.loops.keys()
    }

    pub fn innermost(&self, block: BlockId) -> Option<LoopId> {
        self.innermost[block]
    }

    /// The loops around `block`, innermost first.
    pub fn enclosing(&self, block: BlockId) -> impl Iterator<Item = LoopId> + '_ {
        std::iter::successors(self.innermost[block], |&id| self.loops[id].parent)
    }

    pub fn depth(&self, block: BlockId) -> u32 {
        self.innermost(block).map_or(0, |id| self[id].depth)
    }

    pub fn contains(&self, id: LoopId, block: BlockId) -> bool {
        self.enclosing(block).any(|other| other == id)
    }

    pub fn is_header(&self, block: BlockId) -> bool {
        self.innermost(block).is_some_and(|id| self[id].header == block)
    }

    /// The one block outside the loop that leads to its header.
    pub fn predecessor(&self, f: &MachineFunction, id: LoopId) -> Option<BlockId> {
        let mut outside = f.preds(self[id].header).iter().copied().filter(|&pred| !self.contains(id, pred));
        outside.next().filter(|_| outside.next().is_none())
    }

    /// The loop's predecessor, if that leads nowhere else.
    pub fn preheader(&self, f: &MachineFunction, id: LoopId) -> Option<BlockId> {
        self.predecessor(f, id).filter(|&block| f.succs(block).len() == 1)
    }

    /// Records that the new `block` lies in loop `id`.
    pub fn add_block(&mut self, block: BlockId, id: Option<LoopId>) {
        self.innermost[block] = id;
        for id in self.enclosing(block).collect::<Vec<_>>() {
            self.loops[id].blocks.push(block);
        }
    }

    /// Records that `block`, which is no header, has been erased.
    pub fn remove_block(&mut self, block: BlockId) {
        for id in self.enclosing(block).collect::<Vec<_>>() {
            self.loops[id].blocks.retain(|&other| other != block);
        }
        self.innermost[block] = None;
    }
}
