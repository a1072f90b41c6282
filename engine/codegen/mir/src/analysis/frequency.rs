//! How often each block runs for one run of the function. Each loop, innermost first, is given a trip count
//! from the share of its header's flow that comes back to it.

use cranelift_entity::SecondaryMap;

use super::reverse_post_order;
use crate::{BlockId, Loops, MachineFunction};

/// The trip count assumed for a loop with no exit.
const ENDLESS: f64 = 4096.0;

#[derive(Clone, Debug)]
pub struct BlockFrequencies(SecondaryMap<BlockId, f64>);

impl BlockFrequencies {
    pub fn new(f: &MachineFunction, loops: &Loops) -> BlockFrequencies {
        let mut trips = SecondaryMap::<BlockId, f64>::with_default(1.0);
        let mut flow = f.block_map::<f64>();
        let spread = |blocks: &[BlockId], trips: &SecondaryMap<BlockId, f64>, flow: &mut SecondaryMap<BlockId, f64>| {
            blocks.iter().for_each(|&block| flow[block] = 0.0);
            for (index, &block) in blocks.iter().enumerate() {
                let entering = if index == 0 { 1.0 } else { inflow(f, block, flow) };
                flow[block] = entering * trips[block];
            }
        };
        for id in loops.iter() {
            let header = loops[id].header;
            spread(&loops[id].blocks, &trips, &mut flow);
            let leaving = 1.0 - inflow(f, header, &flow);
            trips[header] = if leaving > 1e-9 { 1.0 / leaving } else { ENDLESS };
            loops[id].blocks.iter().for_each(|&block| flow[block] = 0.0);
        }
        spread(&reverse_post_order(f), &trips, &mut flow);
        BlockFrequencies(flow)
    }

    /// Relative to the entry block.
    pub fn of(&self, block: BlockId) -> f64 {
        self.0[block]
    }

    pub fn set(&mut self, block: BlockId, frequency: f64) {
        self.0[block] = frequency;
    }
}

fn inflow(f: &MachineFunction, block: BlockId, flow: &SecondaryMap<BlockId, f64>) -> f64 {
    let share = |pred: BlockId| {
        let total: f64 = f.edges(pred).map(|edge| f64::from(edge.1.0.max(1))).sum();
        f64::from(f.probability(pred, block).0.max(1)) / total
    };
    f.preds(block).iter().map(|&pred| flow[pred] * share(pred)).sum()
}
