//! Analyses of LLVM IR, and the passes that prepare a function for instruction selection.

pub mod analysis;
mod unreachable_blocks;

use wavebolt_ir::{Diagnostic, Function, Module};
use wavebolt_isa::Target;

pub use analysis::{Cause, Uniformity};

/// What a pass may know beyond its function.
#[derive(Clone, Copy)]
pub struct Environment<'a> {
    pub module: &'a Module,
    pub target: &'a Target,
}

/// A pass over one function, under LLVM's name for it.
#[derive(Clone, Copy)]
pub struct Pass {
    pub name: &'static str,
    pub run: fn(&mut Function, Environment<'_>) -> Result<(), Diagnostic>,
}

/// In llc's order.
pub const PASSES: &[Pass] = &[Pass { name: "unreachableblockelim", run: unreachable_blocks::run }];
