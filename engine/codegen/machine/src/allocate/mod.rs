//! Register allocation: scalar registers first, so that their spills can take lanes of VGPRs, then vector ones.

mod check;
pub mod classes;
pub mod clauses;
mod greedy;
mod matrix;
mod nsa;
mod pieces;
pub mod prepare;
mod rewrite;
pub mod scalar_spills;
mod slots;
mod spill;
mod split;
mod weights;
pub mod whole_wave;

use wavebolt_mir::ObjectUse;
use wavebolt_mir::*;

use greedy::Greedy;
pub use spill::slot_access;

pub fn scalars(f: &mut MachineFunction) -> Result<()> {
    let mut greedy = Greedy::new(f, true);
    greedy.allocate()?;
    greedy.rewrite()?;
    slots::share(f, ObjectUse::ScalarSpill);
    Ok(())
}

pub fn vectors(f: &mut MachineFunction) -> Result<()> {
    let mut greedy = Greedy::new(f, false);
    greedy.allocate()?;
    greedy.make_addresses_contiguous();
    greedy.rewrite()?;
    slots::share(f, ObjectUse::VectorSpill);
    Ok(())
}
