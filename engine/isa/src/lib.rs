//! What AMD GPUs are: processors, their features, and the instructions that those features gate.

mod target;

pub use target::*;
