//! The engine's facade: text and flags in, plain data out. It does no I/O.
//!
//! The command line parses a [`Source`] and compiles it once. The page's worker keeps a [`Session`],
//! which compiles one source for several panes and compares the results. [`check`] reads assembly from anywhere.

mod check;
mod details;
mod divergence;
mod edit;
mod flags;
mod offers;
mod run;
mod session;
mod source;

pub use check::check;
pub use flags::Flags;
pub use session::Session;
pub use source::{Compiled, Source};
pub use wavebolt_codegen::Options;
pub use wavebolt_codegen::trace::pass_names;
pub use wavebolt_ir::decode_text;
pub use wavebolt_isa::Processor;
pub use wavebolt_report::*;
pub use wavebolt_sim::{Outcome, Skip};
