//! Machine functions, from instruction selection to the last pass. Everything in `wavebolt-isa` is re-exported.

mod analysis;
mod cfg;
mod choice;
mod dump;
mod error;
mod function;
mod info;
mod legal;
mod pointers;
mod query;
mod tables;
mod verify;
mod vregs;

pub use analysis::{BlockFrequencies, Dominators, Loop, LoopId, Loops, reverse_post_order};
pub use cfg::{Block, Branch, Probability};
pub use choice::{Choice, Loser};
pub use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap};
pub use error::{Error, ErrorKind, Result};
pub use function::{InstId, MachineFunction, Pos};
pub use info::*;
pub use pointers::{Pointer, Pointers};
pub use query::{Address, Extent, spaces_may_alias};
pub use tables::{SparseMap, register_key};
pub use wavebolt_isa::*;

/// A step of the pipeline, under LLVM's name for it.
#[derive(Clone, Copy)]
pub struct Pass {
    pub name: &'static str,
    pub run: fn(&mut MachineFunction) -> Result<()>,
}

impl Pass {
    /// Runs the pass, crediting it with the instructions that it inserts.
    pub fn apply(&self, f: &mut MachineFunction) -> Result<()> {
        f.current_pass = self.name;
        (self.run)(f)?;
        // Until divergent values have left the scalar classes, and masks theirs, operands may be of any kind.
        let is_early = matches!(self.name, "si-fix-sgpr-copies" | "si-i1-copies");
        if f.info.options.verify && !is_early { f.verify() } else { Ok(()) }
    }
}
