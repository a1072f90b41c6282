//! Passes that rewrite what the hardware lacks in terms of what it has.

pub mod atomic_support;
pub mod atomics;
pub mod barriers;
pub mod instructions;
pub mod masked;
pub mod memory_intrinsics;
pub mod narrow_atomics;
pub mod reductions;
pub mod remainder;
pub mod variadics;
pub mod wide_integers;
