//! When lanes that have parted meet again: those furthest behind run first, and a loop goes round only when no
//! lane is left in its body.

use rustc_hash::{FxHashMap, FxHashSet};
use wavebolt_ir::{BlockId, Function, reverse_postorder};

#[derive(Default)]
pub struct Order {
    start: FxHashMap<BlockId, usize>,
    /// For a loop's header, the turn after the loop's last block.
    again: FxHashMap<BlockId, usize>,
}

impl Order {
    pub fn new(f: &Function) -> Order {
        let mut order = Order::default();
        order.place(f, &reverse_postorder(f));
        order
    }

    fn place(&mut self, f: &Function, blocks: &[BlockId]) {
        let mut left: FxHashSet<BlockId> = blocks.iter().copied().collect();
        for &block in blocks {
            if !left.remove(&block) {
                continue;
            }
            self.start.insert(block, self.start.len() + self.again.len());
            let (mut body, mut pending) = (FxHashSet::default(), vec![block]);
            while let Some(next) = pending.pop() {
                pending.extend(f.predecessors(next).filter(|it| left.remove(it) && body.insert(*it)));
            }
            if !body.is_empty() {
                self.place(f, &blocks.iter().copied().filter(|it| body.contains(it)).collect::<Vec<_>>());
            }
            self.again.insert(block, self.start.len() + self.again.len());
        }
    }

    /// The turn of a lane that takes this edge.
    pub fn turn(&self, from: BlockId, to: BlockId) -> usize {
        if self.start[&to] <= self.start[&from] { self.again[&to] } else { self.start[&to] }
    }
}
