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
mod local_stack;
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

/// A pass that `optnone` turns off.
macro_rules! optimization {
    ($name:literal, $run:path) => {
        Pass { name: $name, run: |f| if f.info.skip_optimizations { Ok(()) } else { $run(f) } }
    };
}

/// In llc's order.
pub const PASSES: &[Pass] = &[
    Pass { name: "si-fix-sgpr-copies", run: sgpr_copies::run },
    Pass { name: "si-i1-copies", run: i1_copies::run },
    Pass { name: "finalize-isel", run: inserters::run },
    optimization!("early-tailduplication", tail_duplication::run),
    optimization!("opt-phis", phis::run),
    Pass { name: "localstackalloc", run: local_stack::run },
    optimization!("dead-mi-elimination", dead_code::run),
    optimization!("early-machinelicm", licm::run),
    optimization!("machine-cse", cse::run),
    optimization!("machine-sink", sink::run),
    optimization!("peephole-opt", peephole::run),
    optimization!("dead-mi-elimination", dead_code::run),
    optimization!("si-fold-operands", fold::run),
    optimization!("gcn-dpp-combine", dpp::run),
    optimization!("si-load-store-opt", load_store::run),
    optimization!("si-peephole-sdwa", sdwa::run),
    optimization!("early-machinelicm", licm::run),
    optimization!("machine-cse", cse::run),
    optimization!("si-fold-operands", fold::run),
    optimization!("dead-mi-elimination", dead_code::run),
    optimization!("si-shrink-instructions", shrink::run),
];
