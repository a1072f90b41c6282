//! Passes that bring control flow into the form that a wave can execute.

pub mod unreachable_blocks;
