//! The list schedulers that run before and after register allocation, and what they share.

mod after_allocation;
mod before_allocation;
mod cluster;
mod dependences;
mod graph;
mod groups;
mod memory;
mod pick;
mod pressure;
mod sinking;
mod timing;
mod tracker;
mod zone;

use wavebolt_mir::*;

pub use after_allocation::run as after_allocation;
pub use before_allocation::run as before_allocation;
pub use pressure::{Pressure, pressure_before_each};
pub use timing::{latency, result_latency};

/// A run of instructions that may be reordered, and the instruction that ends it.
struct Region {
    block: BlockId,
    /// In their present order, without the followers in a bundle.
    insts: Vec<InstId>,
    boundary: Option<InstId>,
}

impl Region {
    fn end(&self) -> Pos {
        self.boundary.map_or(Pos::End(self.block), Pos::Before)
    }
}

/// The instruction `id` and those bundled after it.
pub fn bundle(f: &MachineFunction, id: InstId) -> impl Iterator<Item = InstId> + '_ {
    std::iter::once(id).chain(f.insts_after(id).take_while(|&next| f[next].flags.contains(InstFlags::BUNDLED)))
}

fn is_boundary(inst: &Inst) -> bool {
    use Opcode::*;
    match inst.opcode {
        SCHED_BARRIER => inst.ops[0].imm() == Some(0),
        S_SETREG_B32 | S_SETREG_IMM32_B32 | S_SETPRIO | S_SETPRIO_INC_WG | S_SET_GPR_IDX_ON | S_SET_GPR_IDX_OFF => true,
        _ => inst.is(Flags::CALL | Flags::TERMINATOR) || inst.writes(PhysReg::EXEC),
    }
}

/// The regions of `block`, last first. Some are empty.
fn regions(f: &MachineFunction, block: BlockId) -> Vec<Region> {
    let (mut regions, mut insts, mut boundary, mut ends_region) = (Vec::new(), Vec::with_capacity(64), None, false);
    let mut close = |insts: &mut Vec<InstId>, boundary| {
        regions.push(Region { block, insts: insts.drain(..).rev().collect(), boundary });
    };
    for id in f.insts_rev(block) {
        ends_region |= is_boundary(&f[id]);
        if f[id].flags.contains(InstFlags::BUNDLED) {
            continue;
        } else if std::mem::take(&mut ends_region) {
            close(&mut insts, boundary.replace(id));
        } else {
            insts.push(id);
        }
    }
    close(&mut insts, boundary);
    regions
}
