//! Puts a region's nodes in a line in which each loop is contiguous and only back edges go backwards.
//!
//! Tarjan's algorithm gives the strongly connected components in reverse topological order. Each large one is then
//! ordered in the same way, without the edges to its header.

use super::Structurizer;
use crate::prelude::*;

impl Structurizer<'_> {
    /// The nodes, the last to run first.
    pub(super) fn order(&self) -> Vec<BlockId> {
        let (mut order, mut work) = (Vec::new(), Vec::new());
        for component in self.components(self.entry, |node| node != self.exit) {
            work.push(order.len()..order.len() + component.len());
            order.extend(component);
        }
        while let Some(range) = work.pop() {
            if range.len() > 2 {
                let body: FxHashSet<_> = order[range.start..range.end - 1].iter().copied().collect();
                let mut start = range.start;
                for component in self.components(order[range.end - 1], |node| body.contains(&node)) {
                    work.push(start..start + component.len());
                    order[start..start + component.len()].copy_from_slice(&component);
                    start += component.len();
                }
            }
        }
        order
    }

    /// Each component ends with the node by which it was entered.
    fn components(&self, root: BlockId, is_included: impl Fn(BlockId) -> bool) -> Vec<Vec<BlockId>> {
        const DONE: usize = usize::MAX;
        let (mut numbers, mut open, mut components) = (FxHashMap::from_iter([(root, 0)]), vec![root], Vec::new());
        let mut path = vec![(root, self.successors(root).into_iter(), 0)];
        while let Some((node, rest, lowest)) = path.last_mut() {
            match rest.find(|&next| is_included(next)).map(|next| (next, numbers.get(&next).copied())) {
                Some((_, Some(number))) => *lowest = number.min(*lowest),
                Some((next, None)) => {
                    numbers.insert(next, open.len());
                    path.push((next, self.successors(next).into_iter(), open.len()));
                    open.push(next);
                }
                None => {
                    let (number, lowest) = (numbers[node], *lowest);
                    path.pop();
                    if let Some(parent) = path.last_mut() {
                        parent.2 = parent.2.min(lowest);
                    }
                    if lowest == number {
                        let component: Vec<_> = open.drain(number..).rev().collect();
                        numbers.extend(component.iter().map(|&node| (node, DONE)));
                        components.push(component);
                    }
                }
            }
        }
        components
    }
}
