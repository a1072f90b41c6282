//! What AMD GPUs are: processors, their features, the instructions that those features gate, and their assembly.

pub mod asm;
mod class;
mod counter;
mod inst;
mod print;
mod reg;
mod table;
mod target;

pub use class::{Bank, Limits, RegClass};
pub use counter::{AluCounter, Counter, Wait};
pub use inst::*;
pub use print::{Names, print_inst, print_operand};
pub use reg::{LaneMask, PhysReg, RegSet, SubReg};
pub use table::*;
pub use target::*;
