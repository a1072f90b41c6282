//! General optimizations of computations and where they run.

pub mod codegen_prepare;
pub mod early_cse;
pub mod reassociate;
pub mod sink;
pub mod split_offsets;
pub mod straight_line;
