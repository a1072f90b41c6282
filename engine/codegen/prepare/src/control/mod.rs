//! Passes that bring control flow into the form that a wave can execute.

pub mod annotate;
pub mod hub;
pub mod loop_form;
pub mod lower_switch;
pub mod structurize;
pub mod unify_exits;
pub mod unreachable_blocks;
