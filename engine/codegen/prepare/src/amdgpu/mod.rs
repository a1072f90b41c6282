//! Rewrites that suit the AMDGPU instruction set.

pub mod atomic_optimizer;
pub mod division;
pub mod float;
pub mod large_phis;
pub mod late_prepare;
pub mod prepare;
pub mod uniform_intrinsics;
