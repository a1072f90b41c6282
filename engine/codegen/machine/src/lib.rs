//! The machine passes that follow SSA form, in llc's order and under its names, and the printing of the result.

mod allocate;
mod coalesce;
mod frame;
mod hazards;
mod late;
mod layout;
mod liveness;
mod lower;
mod masks;
mod print;
mod schedule;
mod usage;
mod waits;
mod wqm;

pub use frame::registers::{preserved_registers, propagate_register_usage};
pub use print::{Body, print_body};
pub use usage::Usage;
use wavebolt_mir::Pass;

/// `=>` is a pass that every function needs, and `->` one that `optnone` skips.
macro_rules! passes {
    (@run => $run:path) => { $run };
    (@run -> $run:path) => { |f| if f.info.skip_optimizations { Ok(()) } else { $run(f) } };
    ($($name:literal $arrow:tt $run:path,)*) => { &[$(Pass { name: $name, run: passes!(@run $arrow $run) },)*] };
}

pub const PASSES: &[Pass] = passes! {
    "amdgpu-prepare-agpr-alloc" -> allocate::classes::free_constants,
    "detect-dead-lanes" => lower::dead_lanes::run,
    "dead-mi-elimination" -> wavebolt_ssa::eliminate_dead_instructions,
    "processimpdefs" => lower::implicit_defs::run,
    "unreachable-mbb-elimination" => lower::implicit_defs::remove_unreachable_blocks,
    "livevars" => liveness::mark_all,
    "si-opt-vgpr-liverange" -> lower::vgpr_ranges::run,
    "phi-node-elimination" => lower::phis::run,
    "si-lower-control-flow" => lower::control_flow::run,
    "twoaddressinstruction" => lower::two_address::run,
    "register-coalescer" => coalesce::run,
    "rename-independent-subregs" => coalesce::components::run,
    "rewrite-partial-reg-uses" => coalesce::narrow::run,
    "machine-scheduler" -> schedule::before_allocation,
    "amdgpu-pre-ra-optimizations" -> allocate::prepare::run,
    "si-wqm" => wqm::run,
    "si-optimize-exec-masking-pre-ra" -> masks::before_allocation::run,
    "si-form-memory-clauses" -> allocate::clauses::run,
    "amdgpu-pre-ra-long-branch-reg" => late::relaxation::reserve_registers,
    "greedy" => allocate::scalars,
    "si-lower-sgpr-spills" => allocate::scalar_spills::run,
    "si-pre-allocate-wwm-regs" => allocate::whole_wave::run,
    "greedy" => allocate::vectors,
    "machine-cp" -> late::copy_propagation::run,
    "machinelicm" -> late::motion::hoist_invariants,
    "si-fix-vgpr-copies" => late::copy_propagation::add_exec_uses,
    "si-optimize-exec-masking" -> masks::after_allocation::run,
    "postra-machine-sink" -> late::motion::sink_copies,
    "prologepilog" => frame::run,
    "machine-latecleanup" -> late::cleanup::run,
    "branch-folder" -> layout::folding::run,
    "tailduplication" -> layout::duplication::run,
    "machine-cp" -> late::copy_propagation::run,
    "postrapseudos" => late::expand::run,
    "si-shrink-instructions" -> wavebolt_ssa::shrink_instructions,
    "si-post-ra-bundler" -> late::bundles::bundle_memory,
    "postmisched" -> schedule::after_allocation,
    "block-placement" -> layout::placement::run,
    "gcn-create-vopd" -> late::dual_issue::run,
    "si-memory-legalizer" => waits::memory_model::run,
    "si-insert-waitcnts" => waits::counters::run,
    "si-mode-register" => late::mode::run,
    "si-insert-hard-clauses" -> late::bundles::insert_hard_clauses,
    "si-late-branch-lowering" => late::branches::run,
    "si-pre-emit-peephole" => late::peephole::run,
    "post-RA-hazard-rec" => hazards::run,
    "amdgpu-wait-sgpr-hazards" => waits::sgpr_reads::run,
    "amdgpu-insert-delay-alu" -> waits::delay_alu::run,
    "branch-relaxation" => late::relaxation::run,
    "amdgpu-preload-kern-arg-prolog" => late::preload::run,
};
