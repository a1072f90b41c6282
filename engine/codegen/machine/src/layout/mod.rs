//! The shape of the control-flow graph: simplifying it, and choosing the order of its blocks.

pub mod duplication;
pub mod folding;
mod hoisting;
mod merging;
pub mod placement;
