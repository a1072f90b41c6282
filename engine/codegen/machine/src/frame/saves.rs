//! What a callable function saves for its caller, and where.

use wavebolt_mir::*;

use super::registers::{first_free, modified_registers, unavailable};
use super::{has_frame_pointer, return_points};
use crate::allocate::scalar_spills::next_saved_lane;
use crate::allocate::slot_access;

/// Where the caller's frame or base pointer is kept.
#[derive(Clone, Copy)]
pub(super) enum Keeper {
    Register(PhysReg),
    Lane(PhysReg, u32),
    Memory(FrameIndex),
}

#[derive(Default)]
pub(super) struct Saves {
    /// The slots of the callee-saved vector registers.
    pub vector_slots: Vec<FrameIndex>,
    /// The VGPRs whose inactive lanes are written, which a caller never expects.
    pub whole_wave: Vec<(PhysReg, FrameIndex)>,
    pub frame_pointer: Option<Keeper>,
    pub base_pointer: Option<Keeper>,
}

impl Saves {
    /// Also inserts the saves and restores of ordinary vector registers.
    pub fn plan(f: &mut MachineFunction) -> Saves {
        let (mut saves, convention) = (Saves::default(), f.info.convention);
        f.info.exec_copy = None;
        if convention.is_entry() || (convention.is_chain() && !f.frame.has_tail_call) {
            return saves;
        }
        let (preserved, mut modified) = (convention.callee_saved(&f.target), modified_registers(f));
        let returns = return_points(f);
        let results = returns
            .iter()
            .filter_map(|&pos| f.inst_at(pos))
            .filter(|&id| !f[id].is(Flags::CALL) || convention.is_chain());
        results.flat_map(|id| f[id].ops.iter().filter_map(Operand::phys)).for_each(|reg| modified.remove(reg));
        let mut vectors: Vec<PhysReg> =
            preserved.iter().filter(|&reg| !reg.is_scalar() && modified.overlaps(reg)).collect();

        saves.add_whole_wave_slots(f);
        let mut taken = unavailable(f);
        taken.union_with(&preserved);
        if has_frame_pointer(f)
            || (f.frame.has_calls && !convention.is_chain() && (!vectors.is_empty() || f.frame.has_objects()))
        {
            saves.frame_pointer = Some(find_keeper(f, &mut taken));
        }
        if f.base_pointer().is_some() {
            saves.base_pointer = Some(find_keeper(f, &mut taken));
        }
        saves.add_whole_wave_slots(f);

        vectors.retain(|reg| !f.info.whole_wave_vgprs.contains(reg));
        saves.vector_slots = vectors.iter().map(|_| f.frame.add(ObjectUse::VectorSpill, 4, 4)).collect();
        save_and_restore(f, &vectors, &saves.vector_slots);
        f.info.saved_vector_regs = vectors;
        saves
    }

    fn add_whole_wave_slots(&mut self, f: &mut MachineFunction) {
        for reg in f.info.whole_wave_vgprs.clone() {
            // A chain function owes nothing for the first eight, which carry no arguments.
            let is_scratch = f.info.convention.is_chain() && (reg.index() < 8 || f.info.owns_inactive_lanes);
            if !is_scratch && !self.whole_wave.iter().any(|entry| entry.0 == reg) {
                self.whole_wave.push((reg, f.frame.add(ObjectUse::VectorSpill, 4, 4)));
            }
        }
    }
}

/// An SGPR that nothing uses, or else a lane, or else a slot.
fn find_keeper(f: &mut MachineFunction, taken: &mut RegSet) -> Keeper {
    let Some(reg) = first_free(RegClass::SGPR_32, taken, &f.target) else {
        let lane = next_saved_lane(f, false).map(|(reg, lane)| Keeper::Lane(reg, lane));
        return lane.unwrap_or_else(|| Keeper::Memory(f.frame.add(ObjectUse::VectorSpill, 4, 4)));
    };
    taken.insert(reg);
    f.block_list().into_iter().for_each(|block| f[block].live_ins.push(reg));
    Keeper::Register(reg)
}

/// Spills `regs` on entry and reloads them, in reverse, before each return.
pub fn save_and_restore(f: &mut MachineFunction, regs: &[PhysReg], slots: &[FrameIndex]) {
    for pos in return_points(f) {
        regs.iter().zip(slots).rev().for_each(|(&reg, &slot)| _ = f.insert(pos, slot_access(f, reg, slot, false)));
    }
    let (entry, top) = (f.entry(), f.anchored(Pos::Start(f.entry())));
    f[entry].live_ins.extend(regs);
    regs.iter().zip(slots).for_each(|(&reg, &slot)| _ = f.insert(top, slot_access(f, reg, slot, true)));
}
