//! The way out of SSA form: undefined values, phis, divergent branches and tied operands.

pub mod control_flow;
pub mod dead_lanes;
pub mod implicit_defs;
pub mod phis;
mod three_address;
pub mod two_address;
pub mod vgpr_ranges;
