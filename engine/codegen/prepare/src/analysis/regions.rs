//! The tree of single-entry, single-exit regions that are not just sequences of smaller ones.
//!
//! A region's exit post-dominates its entry, so each block's post-dominators are tried in turn. Dominance frontiers
//! tell whether any edge enters or leaves elsewhere.

use std::ops::Range;

use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};

use crate::prelude::*;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct RegionId(u32);
entity_impl!(RegionId, "region");

pub struct Region {
    pub entry: BlockId,
    /// The block that follows, itself outside the region.
    pub exit: BlockId,
    pub parent: Option<RegionId>,
    children: Vec<RegionId>,
    /// The preorder numbers of itself and of those inside it.
    subtree: Range<usize>,
}

#[derive(Default)]
pub struct Regions {
    pub regions: PrimaryMap<RegionId, Region>,
    pub innermost: SecondaryMap<BlockId, Option<RegionId>>,
    outermost: Vec<RegionId>,
}

type Frontiers = SecondaryMap<BlockId, SmallVec<[BlockId; 2]>>;

impl Regions {
    pub fn new(f: &Function, tree: &DomTree) -> Regions {
        let (post, frontiers, preorder) = (DomTree::post(f), frontiers(f, tree), tree.preorder());
        let mut result = Regions::default();
        // The furthest exit of the regions that follow one another from a block.
        let mut shortcuts = SecondaryMap::<BlockId, Option<BlockId>>::new();
        for &entry in preorder.iter().rev() {
            let (mut inner, mut last_exit, mut exit) = (None, None, entry);
            while let Some(next) = post.parent(shortcuts[exit].unwrap_or(exit)) {
                exit = next;
                if is_region(f, tree, &frontiers, entry, exit) {
                    last_exit = Some(exit);
                    if f.successors(entry) != [exit] {
                        let id = result.regions.push(Region {
                            entry,
                            exit,
                            parent: None,
                            children: Vec::new(),
                            subtree: 0..0,
                        });
                        result.innermost[entry].get_or_insert(id);
                        inner.replace(id).into_iter().for_each(|inner| result.nest(inner, Some(id)));
                    }
                }
                if !tree.dominates(entry, exit) {
                    break;
                }
            }
            shortcuts[entry] = last_exit.map(|exit| shortcuts[exit].unwrap_or(exit));
        }
        for &block in preorder {
            let around = tree
                .parent(block)
                .and_then(|parent| result.enclosing(parent).find(|&id| result.regions[id].exit != block));
            match result.enclosing(block).last() {
                Some(own) => result.nest(own, around),
                None => result.innermost[block] = around,
            }
        }
        for (number, id) in result.preorder().into_iter().enumerate().rev() {
            let end = result.regions[id].children.last().map_or(number + 1, |&last| result.regions[last].subtree.end);
            result.regions[id].subtree = number..end;
        }
        result
    }

    fn nest(&mut self, child: RegionId, parent: Option<RegionId>) {
        self.regions[child].parent = parent;
        parent.map_or(&mut self.outermost, |parent| &mut self.regions[parent].children).push(child);
    }

    /// The regions around `block`, innermost first.
    pub fn enclosing(&self, block: BlockId) -> impl Iterator<Item = RegionId> + '_ {
        std::iter::successors(self.innermost[block], |&id| self.regions[id].parent)
    }

    pub fn contains(&self, id: RegionId, block: BlockId) -> bool {
        self.innermost[block].is_some_and(|own| self.regions[id].subtree.contains(&self.regions[own].subtree.start))
    }

    /// Every region, each ahead of those inside it.
    pub fn preorder(&self) -> Vec<RegionId> {
        let (mut order, mut stack) = (Vec::new(), self.outermost.iter().rev().copied().collect::<Vec<_>>());
        while let Some(id) = stack.pop() {
            order.push(id);
            stack.extend(self.regions[id].children.iter().rev());
        }
        order
    }
}

fn frontiers(f: &Function, tree: &DomTree) -> Frontiers {
    let mut frontiers = Frontiers::new();
    for &join in f.blocks() {
        for from in f.predecessors(join) {
            for block in std::iter::successors(Some(from), |&block| tree.parent(block))
                .take_while(|&block| Some(block) != tree.parent(join))
            {
                if frontiers[block].last() == Some(&join) {
                    break;
                }
                frontiers[block].push(join);
            }
        }
    }
    frontiers
}

fn is_region(f: &Function, tree: &DomTree, frontiers: &Frontiers, entry: BlockId, exit: BlockId) -> bool {
    let mut beyond = frontiers[entry].iter().filter(|&&block| block != entry && block != exit);
    if !tree.dominates(entry, exit) {
        return beyond.next().is_none();
    }
    let is_inside = |block| tree.dominates(entry, block) && !tree.dominates(exit, block);
    beyond.all(|&block| frontiers[exit].contains(&block) && !f.predecessors(block).any(is_inside))
        && frontiers[exit].iter().all(|&block| block == exit || !tree.strictly_dominates(entry, block))
}
