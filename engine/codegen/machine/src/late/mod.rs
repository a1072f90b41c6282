//! The passes that tidy and finish allocated code.

pub mod branches;
pub mod bundles;
pub mod cleanup;
pub mod copy_propagation;
pub mod dual_issue;
pub mod expand;
mod expand_copy;
pub mod mode;
pub mod motion;
pub mod peephole;
pub mod preload;
pub mod relaxation;
