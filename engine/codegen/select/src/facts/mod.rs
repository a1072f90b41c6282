//! What can be proved about a value without running it.

mod float;
mod known;
mod known_bits;
mod sign_bits;

pub use known::Known;

/// How many operands deep a question is followed, as in LLVM.
pub const MAX_DEPTH: u32 = 6;
