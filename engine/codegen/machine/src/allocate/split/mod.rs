//! Live-range splitting: a register that finds no place is cut into pieces that may.
//!
//! `shape` describes the register block by block, `region` and `local` choose the cuts, and `edit` makes them.

mod edit;
mod local;
mod placement;
mod region;
mod shape;

use wavebolt_mir::*;

pub(super) use placement::Bundles;

use super::greedy::{Greedy, Stage};
use edit::{Cuts, REMAINDER};
use shape::Shape;

impl Greedy<'_> {
    /// False if no cut would help.
    pub(super) fn split(&mut self, reg: VReg, order: &[PhysReg]) -> bool {
        let shape = Shape::of(self, reg);
        if self.intervals.only_block(reg).is_some() {
            return self.split_locally(&shape, order) || self.split_around_instructions(&shape);
        }
        (self.states[reg].stage < Stage::SplitAgain && self.split_by_region(&shape, order))
            || self.split_by_block(&shape)
    }

    /// Gives the uses in each block a piece of their own.
    fn split_by_block(&mut self, shape: &Shape) -> bool {
        let mut cuts = Cuts::new(shape.reg);
        shape.stretches.iter().for_each(|stretch| cuts.isolate(self, stretch));
        self.apply(cuts, true, |_, piece, _| if piece == REMAINDER { Stage::Spill } else { Stage::Assign })
    }
}
