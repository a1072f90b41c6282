//! Where a register is used and where it only passes through.

use wavebolt_mir::*;

use crate::allocate::greedy::Greedy;
use crate::liveness::Slot;

/// A stretch of one block in which the register is live without a gap, and used.
#[derive(Clone, Copy)]
pub(super) struct Stretch {
    pub block: BlockId,
    pub first: Slot,
    pub last: Slot,
    pub is_live_in: bool,
    pub is_live_out: bool,
    pub has_def: bool,
}

pub(super) struct Shape {
    pub reg: VReg,
    /// One slot for each instruction that names the register.
    pub uses: Vec<Slot>,
    pub stretches: Vec<Stretch>,
    pub through: Vec<BlockId>,
}

impl Shape {
    pub fn of(greedy: &Greedy, reg: VReg) -> Shape {
        let (f, slots, range) = (&*greedy.f, &greedy.intervals.slots, &greedy.intervals[reg].main);
        let is_real =
            |&id: &InstId| f[id].ops.iter().any(|op| op.vreg() == Some(reg) && (op.is_def() || !op.is_undef()));
        let (mut uses, mut stretches) = (Vec::new(), Vec::<Stretch>::new());
        for id in greedy.accesses(reg).into_iter().filter(is_real) {
            let (block, slot, has_def) = (f.block_of(id), slots.of(id).register(), f[id].writes(reg));
            let (is_reached, is_live_out) =
                (range.is_live_at(slot.base()), range.is_live_at(slots.end(block).previous()));
            uses.push(slot);
            match stretches.last_mut().filter(|last| last.block == block) {
                Some(last) if is_reached => (last.last, last.has_def) = (slot, last.has_def || has_def),
                earlier => {
                    earlier.into_iter().for_each(|earlier| earlier.is_live_out = false);
                    stretches.push(Stretch {
                        block,
                        first: slot,
                        last: slot,
                        is_live_in: is_reached,
                        is_live_out,
                        has_def,
                    });
                }
            }
        }
        let mut through = greedy.intervals.live_blocks(f, reg);
        through.retain(|&block| {
            stretches.binary_search_by_key(&f.position(block), |stretch| f.position(stretch.block)).is_err()
        });
        Shape { reg, uses, stretches, through }
    }
}
