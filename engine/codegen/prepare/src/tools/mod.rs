//! What the passes share: matching, building, folding, and edits to control flow and SSA form.

pub mod build;
pub mod cfg;
pub mod dead;
pub mod fold;
pub mod fold_float;
pub mod pattern;
pub mod simplify;
pub mod simplify_integer;
pub mod ssa;
