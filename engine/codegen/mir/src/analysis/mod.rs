//! Analyses of the control-flow graph. Each is a snapshot: compute it again after changing edges.

mod dominators;
mod frequency;
mod loops;

use cranelift_entity::EntityRef;

use crate::{BlockId, MachineFunction};
pub use dominators::Dominators;
pub use frequency::BlockFrequencies;
pub use loops::{Loop, LoopId, Loops};

/// The nodes that `roots` reach, each after those that it leads to, back edges aside.
fn post_order<'a>(capacity: usize, roots: &[BlockId], next: impl Fn(BlockId) -> &'a [BlockId]) -> Vec<BlockId> {
    let (mut seen, mut order, mut stack) =
        (vec![false; capacity], Vec::with_capacity(capacity), Vec::with_capacity(capacity));
    for &root in roots {
        if !std::mem::replace(&mut seen[root.index()], true) {
            stack.push((root, next(root).iter()));
        }
        while let Some((block, edges)) = stack.last_mut() {
            match edges.find(|to| !seen[to.index()]) {
                Some(&to) => {
                    seen[to.index()] = true;
                    stack.push((to, next(to).iter()));
                }
                None => {
                    order.push(*block);
                    stack.pop();
                }
            }
        }
    }
    order
}

/// The reachable blocks, each before its successors, back edges aside.
pub fn reverse_post_order(f: &MachineFunction) -> Vec<BlockId> {
    let mut order = post_order(f.block_capacity(), &[f.entry()], |block| f.succs(block));
    order.reverse();
    order
}
