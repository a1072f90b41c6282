//! The machine passes that run between instruction selection and the end of SSA form.

mod build;
mod cse;
mod dead_code;
mod dpp;
mod fold;
mod i1_copies;
mod inserters;
mod legalize;
mod licm;
mod load_store;
mod peephole;
mod phis;
mod query;
mod sdwa;
mod sgpr_copies;
mod shrink;
mod sink;
mod ssa_updater;
mod tail_duplication;
mod to_valu;

use wavebolt_mir::Pass;

pub use dead_code::run as eliminate_dead_instructions;
pub use legalize::legalize_vop3;
pub use shrink::run as shrink_instructions;

/// In llc's order.
pub const PASSES: &[Pass] = &[
    Pass { name: "si-fix-sgpr-copies", run: sgpr_copies::run },
    Pass { name: "si-i1-copies", run: i1_copies::run },
    Pass { name: "finalize-isel", run: inserters::run },
    Pass { name: "early-tailduplication", run: tail_duplication::run },
    Pass { name: "opt-phis", run: phis::run },
    Pass { name: "dead-mi-elimination", run: dead_code::run },
    Pass { name: "early-machinelicm", run: licm::run },
    Pass { name: "machine-cse", run: cse::run },
    Pass { name: "machine-sink", run: sink::run },
    Pass { name: "peephole-opt", run: peephole::run },
    Pass { name: "dead-mi-elimination", run: dead_code::run },
    Pass { name: "si-fold-operands", run: fold::run },
    Pass { name: "gcn-dpp-combine", run: dpp::run },
    Pass { name: "si-load-store-opt", run: load_store::run },
    Pass { name: "si-peephole-sdwa", run: sdwa::run },
    Pass { name: "early-machinelicm", run: licm::run },
    Pass { name: "machine-cse", run: cse::run },
    Pass { name: "si-fold-operands", run: fold::run },
    Pass { name: "dead-mi-elimination", run: dead_code::run },
    Pass { name: "si-shrink-instructions", run: shrink::run },
];
