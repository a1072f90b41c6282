//! What can be proved about a value without running it.

mod float;
mod known_bits;
mod memo;
mod sign_bits;

pub use memo::{Memo, Question};
pub use wavebolt_prepare::analysis::Known;

/// How many operands deep a question is followed, as in LLVM.
pub const MAX_DEPTH: u32 = 6;
