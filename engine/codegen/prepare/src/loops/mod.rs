//! Passes that improve loops.

pub mod invariants;
pub mod reduce;
