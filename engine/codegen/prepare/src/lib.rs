//! Analyses of LLVM IR, and the passes that prepare a function for instruction selection.

pub mod analysis;
mod control;
mod memory;
mod prelude;
mod scalar;
mod tools;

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

/// Makes a [`Pass`] of a function that cannot fail.
macro_rules! pass {
    ($name:literal, $run:path) => {
        Pass {
            name: $name,
            run: |f, env| {
                $run(f, env);
                Ok(())
            },
        }
    };
}

/// In llc's order.
pub const PASSES: &[Pass] = &[
    pass!("early-cse", scalar::early_cse::run),
    pass!("early-cse", scalar::early_cse::run),
    pass!("unreachableblockelim", control::unreachable_blocks::run),
    pass!("early-cse", scalar::early_cse::run),
    pass!("amdgpu-lower-kernel-arguments", memory::kernel_arguments::run),
    pass!("load-store-vectorizer", memory::vectorizer::run),
    pass!("unreachableblockelim", control::unreachable_blocks::run),
    pass!("amdgpu-annotate-uniform", memory::annotate_uniform::run),
];

pub fn lower_module(_: &Module, _: &Target) -> Option<Module> {
    None
}
