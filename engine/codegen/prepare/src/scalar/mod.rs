//! General optimizations of computations and where they run.

pub mod early_cse;
