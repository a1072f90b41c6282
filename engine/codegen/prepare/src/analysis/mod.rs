//! What passes and instruction selection need to know about a function.

pub(crate) mod address;
pub(crate) mod alias;
pub(crate) mod answers;
mod cycles;
mod known;
pub(crate) mod known_bits;
mod lanes;
pub(crate) mod regions;
pub(crate) mod subtarget;
mod sync_dependence;
mod uniformity;

pub use address::constant_bytes;
pub use cycles::{Cycle, CycleId, Cycles};
pub use known::Known;
pub use lanes::{is_passed_in_sgprs, required_workgroup_size};
pub use subtarget::{implicit_argument_bytes, misaligned_speed};
pub use uniformity::{Cause, Uniformity};
