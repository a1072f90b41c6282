//! Where registers are live: by block while in SSA form, as intervals until allocation, and as sets after it.

mod blocks;
mod interval;
mod intervals;
mod physical;
mod range;
mod slots;
mod solver;

pub use blocks::{BlockLiveness, mark_all, mark_kills};
pub use interval::{Interval, Transfer};
pub use intervals::Intervals;
pub use physical::{FixedRanges, LiveRegs, recompute_live_ins};
pub use range::{LiveRange, Segment};
pub use slots::{Slot, Slots};
