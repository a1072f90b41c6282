//! Analyses of LLVM IR, and the passes that prepare a function for instruction selection.

mod amdgpu;
pub mod analysis;
mod control;
mod evolution;
mod expand;
mod loops;
mod memory;
mod module;
mod prelude;
mod scalar;
mod tools;

use wavebolt_ir::{Diagnostic, Function, Module};
use wavebolt_isa::Target;

pub use analysis::alias::{AccessSummary, summarize_accesses};
pub use analysis::{Cause, Uniformity};
pub use memory::promote_to_lds::PROMOTED_LDS_END;
pub use module::{BARRIER_ADDRESSES, CALLEES_USE_DYNAMIC_LDS, lower_module, visit_symbols};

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

/// The same, for a pass that leaves an `optnone` function alone.
macro_rules! optimization {
    ($name:literal, $run:path) => {
        Pass {
            name: $name,
            run: |f, env| {
                if !f.attrs.has("optnone") {
                    $run(f, env);
                }
                Ok(())
            },
        }
    };
}

/// In llc's order.
pub const PASSES: &[Pass] = &[
    pass!("pre-isel-intrinsic-lowering", expand::memory_intrinsics::run),
    pass!("expand-ir-insts", expand::instructions::run),
    pass!("expand-variadics", expand::variadics::run),
    optimization!("amdgpu-uniform-intrinsic-combine", amdgpu::uniform_intrinsics::run),
    optimization!("amdgpu-atomic-optimizer", amdgpu::atomic_optimizer::run),
    Pass { name: "atomic-expand", run: expand::atomics::run },
    optimization!("amdgpu-promote-alloca", memory::promote_alloca::run),
    optimization!("separate-const-offset-from-gep", scalar::split_offsets::run),
    optimization!("slsr", scalar::straight_line::run),
    optimization!("early-cse", scalar::early_cse::run),
    optimization!("nary-reassociate", scalar::reassociate::run),
    optimization!("early-cse", scalar::early_cse::run),
    optimization!("amdgpu-codegenprepare", amdgpu::prepare::run),
    Pass { name: "loop-simplify", run: control::loop_form::simplify_loops },
    pass!("lcssa", control::loop_form::close_loops),
    optimization!("licm", loops::invariants::run),
    optimization!("loop-reduce", loops::reduce::run),
    pass!("unreachableblockelim", control::unreachable_blocks::run),
    pass!("scalarize-masked-mem-intrin", expand::masked::run),
    pass!("expand-reductions", expand::reductions::run),
    optimization!("early-cse", scalar::early_cse::run),
    optimization!("amdgpu-preload-kernel-arguments", memory::preload::run),
    pass!("amdgpu-lower-kernel-arguments", memory::kernel_arguments::run),
    optimization!("codegenprepare", scalar::codegen_prepare::run),
    optimization!("load-store-vectorizer", memory::vectorizer::run),
    Pass { name: "amdgpu-lower-buffer-fat-pointers", run: memory::fat_pointers::run },
    pass!("amdgpu-lower-intrinsics", expand::barriers::run),
    Pass { name: "lowerswitch", run: control::lower_switch::run },
    pass!("unreachableblockelim", control::unreachable_blocks::run),
    pass!("sink", scalar::sink::run),
    optimization!("amdgpu-late-codegenprepare", amdgpu::late_prepare::run),
    pass!("amdgpu-unify-divergent-exit-nodes", control::unify_exits::run),
    pass!("fix-irreducible", control::hub::fix_irreducible),
    pass!("unify-loop-exits", control::hub::unify_loop_exits),
    Pass { name: "structurizecfg", run: control::structurize::run },
    optimization!("amdgpu-annotate-uniform", memory::annotate_uniform::run),
    Pass { name: "si-annotate-control-flow", run: control::annotate::run },
    pass!("amdgpu-rewrite-undef-for-phi", control::annotate::rewrite_undef_phis),
    pass!("lcssa", control::loop_form::close_loops),
    optimization!("amdgpu-perf-hint", memory::performance_hints::run),
];
