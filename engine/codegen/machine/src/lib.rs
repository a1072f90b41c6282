//! The machine passes that follow SSA form, in llc's order and under its names, and the printing of the result.

mod coalesce;
mod liveness;
mod lower;
mod print;
mod usage;

pub use print::{Body, print_body};
pub use usage::Usage;
use wavebolt_mir::Pass;

macro_rules! passes {
    ($($name:literal => $run:expr,)*) => { &[$(Pass { name: $name, run: $run },)*] };
}

pub const PASSES: &[Pass] = passes! {
    "detect-dead-lanes" => lower::dead_lanes::run,
    "processimpdefs" => lower::implicit_defs::run,
    "unreachable-mbb-elimination" => lower::implicit_defs::remove_unreachable_blocks,
    "si-opt-vgpr-liverange" => lower::vgpr_ranges::run,
    "phi-node-elimination" => lower::phis::run,
    "si-lower-control-flow" => lower::control_flow::run,
    "twoaddressinstruction" => lower::two_address::run,
    "register-coalescer" => coalesce::run,
    "rename-independent-subregs" => coalesce::components::run,
    "rewrite-partial-reg-uses" => coalesce::narrow::run,
};
