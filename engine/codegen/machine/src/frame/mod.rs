//! `prologepilog`: decides what a function must save, lays out its frame, adds its prologue and epilogues, and turns
//! frame indices into addresses.
//!
//! The stack grows upwards. With buffer instructions the stack and frame pointers count bytes for the whole wave,
//! and with `scratch_*` instructions bytes per lane.

mod callable;
mod entry;
mod indices;
mod layout;
pub mod registers;
mod saves;
mod site;
mod spills;

pub use saves::save_and_restore;
use wavebolt_mir::*;

/// The places just before the function leaves, by a return or a tail call.
pub fn return_points(f: &MachineFunction) -> Vec<Pos> {
    let returns = |&&block: &&BlockId| f.last(block).is_some_and(|last| f[last].is(Flags::RETURN));
    f.layout().iter().filter(returns).map(|&block| f.before_terminators(block)).collect()
}

/// What a stack or frame pointer counts for each byte of a lane.
fn scale(target: &Target) -> u32 {
    if target.uses_flat_scratch() { 1 } else { target.wave_size() }
}

fn has_frame_pointer(f: &MachineFunction) -> bool {
    if f.frame.has_calls && !f.info.convention.starts_the_stack() {
        return f.frame.size != 0;
    }
    f.frame.has_variable_sized_objects()
        || f.frame.address_taken
        || f.base_pointer().is_some()
        || f.info.wants_frame_pointer
        || f.info.context_save_bytes() != 0
}

/// The register that offsets in the frame are from; none where the frame starts at zero.
pub fn frame_register(f: &MachineFunction) -> Option<PhysReg> {
    match has_frame_pointer(f) {
        true => Some(f.info.frame_pointer),
        false => (!f.info.convention.starts_the_stack()).then_some(f.info.stack_pointer),
    }
}

pub fn run(f: &mut MachineFunction) -> Result<()> {
    let brackets = f.find_opcodes(&[Opcode::ADJCALLSTACKUP, Opcode::ADJCALLSTACKDOWN]);
    brackets.into_iter().for_each(|id| f.erase(id));
    registers::move_whole_wave_registers_down(f);
    let saves = saves::Saves::plan(f);
    let homes = spills::Homes::find(f);
    let emergency = f.frame.has_objects().then(|| f.frame.add(ObjectUse::VectorSpill, 4, 4));
    layout::assign_offsets(f, &saves.vector_slots, emergency)?;
    if f.info.convention.is_entry() {
        entry::add_prologue(f)?;
    } else {
        callable::add_prologue_and_epilogues(f, &saves)?;
    }
    registers::move_helpers_down(f);
    indices::eliminate(f, &homes, emergency)
}
