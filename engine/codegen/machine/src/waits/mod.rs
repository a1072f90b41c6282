//! Everything that makes a wave wait: for the memory model, for results in flight, and for the ALUs.

mod brackets;
mod caches;
pub mod counters;
pub mod delay_alu;
mod emit;
mod events;
pub mod memory_model;
pub mod sgpr_reads;
