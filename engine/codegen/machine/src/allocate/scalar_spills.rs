//! `si-lower-sgpr-spills`: scalar registers are spilled to lanes of VGPRs, and so are those that a callable function
//! must preserve. The VGPRs are taken from the top of the file, and frame lowering moves them down.

use wavebolt_mir::*;

use crate::frame::registers::{members, modified_registers, unavailable};
use crate::frame::save_and_restore;

const RETURN_ADDRESS: PhysReg = PhysReg::sgprs(30, 2);

type Lanes = SecondaryMap<FrameIndex, Vec<(PhysReg, u32)>>;

pub fn run(f: &mut MachineFunction) -> Result<()> {
    let mut lanes = Lanes::new();
    for slot in save_preserved(f) {
        lanes[slot].extend(next_saved_lane(f, true));
    }
    let spills = f.find_opcodes(&[Opcode::SI_SPILL_S_SAVE, Opcode::SI_SPILL_S_RESTORE]);
    let vgprs = assign_lanes(f, &spills, &mut lanes);
    let mut writes = Vec::new();
    for id in spills {
        let (Some(reg), Some(slot)) = (f[id].ops[0].phys(), f[id].ops[1].frame_index()) else { continue };
        let is_save = f[id].opcode == Opcode::SI_SPILL_S_SAVE;
        f.info.spilled_sgprs += if is_save { reg.dwords() } else { 0 };
        if lanes[slot].is_empty() {
            continue;
        }
        f.frame.objects[slot].kind = ObjectUse::Dead;
        for (index, &(vgpr, lane)) in (0..reg.dwords()).zip(&lanes[slot]) {
            let mut inst = match is_save {
                true => f.make(Opcode::SI_SPILL_S32_TO_VGPR, ops![vgpr, reg.dword(index), lane, vgpr]),
                false => f.make(Opcode::SI_RESTORE_S32_FROM_VGPR, ops![reg.dword(index), vgpr, lane]),
            };
            let (is_first, is_last) = (reg.dwords() > 1 && index == 0, reg.dwords() > 1 && index + 1 == reg.dwords());
            inst.ops.extend(is_first.then(|| Operand::implicit_def(reg)));
            inst.ops.extend((is_save && (is_first || is_last)).then(|| Operand::implicit_use(reg)));
            let made = f.insert(Pos::Before(id), inst.because(Reason::Spill));
            writes.extend(is_save.then_some((vgpr, made)));
        }
        f.erase(id);
    }
    start_lives(f, &vgprs, &writes);
    Ok(())
}

/// Gives each slot of `spills` that has no lanes its own, and returns the VGPRs that this takes. A slot for which
/// none is left stays in memory.
fn assign_lanes(f: &mut MachineFunction, spills: &[InstId], lanes: &mut Lanes) -> Vec<PhysReg> {
    let mut slots: Vec<FrameIndex> = spills.iter().filter_map(|&id| f[id].ops[1].frame_index()).collect();
    let mut seen = SecondaryMap::<FrameIndex, bool>::new();
    slots.retain(|&slot| lanes[slot].is_empty() && !std::mem::replace(&mut seen[slot], true));
    let (width, total) = (f.target.wave_size(), slots.iter().map(|&slot| f.frame.objects[slot].size / 4).sum::<u32>());
    if total == 0 {
        return Vec::new();
    }
    let (taken, count) = (unavailable(f), total.div_ceil(width) as usize);
    let mut vgprs: Vec<PhysReg> =
        members(RegClass::VGPR_32, &f.target).rev().filter(|&reg| !taken.overlaps(reg)).take(count).collect();

    vgprs.reverse();
    let mut next =
        (0..total.min(width * vgprs.len() as u32)).map(|lane| (vgprs[(lane / width) as usize], lane % width));
    for (slot, count) in slots.into_iter().map(|slot| (slot, f.frame.objects[slot].size as usize / 4)) {
        if next.len() >= count {
            lanes[slot] = next.by_ref().take(count).collect();
        }
    }
    f.info.whole_wave_vgprs.extend(&vgprs);
    vgprs
}

/// Marks where each of `vgprs` starts to matter: the last place that comes before all `writes` to it.
fn start_lives(f: &mut MachineFunction, vgprs: &[PhysReg], writes: &[(PhysReg, InstId)]) {
    let Some(dominators) = (!vgprs.is_empty()).then(|| Dominators::new(f)) else { return };
    for &vgpr in vgprs {
        let own = || writes.iter().filter(|write| write.0 == vgpr).map(|write| write.1);
        let Some(block) = own().map(|id| f.block_of(id)).reduce(|a, b| dominators.nearest_common(a, b).unwrap_or(a))
        else {
            continue;
        };
        let pos = own().find(|&id| f.block_of(id) == block).map_or(f.before_terminators(block), Pos::Before);
        f.insert(pos, f.make(Opcode::IMPLICIT_DEF, ops![vgpr]).because(Reason::Spill));
    }
}

/// The next free lane for a callee-saved scalar. A new VGPR comes `from_top` while the others are yet to be allocated.
pub fn next_saved_lane(f: &mut MachineFunction, from_top: bool) -> Option<(PhysReg, u32)> {
    let lane = f.info.spill_lanes % f.target.wave_size();
    if lane == 0 {
        let taken = unavailable(f);
        let mut free = members(RegClass::VGPR_32, &f.target).filter(|&reg| !taken.overlaps(reg));
        let vgpr = if from_top { free.next_back() } else { free.next() }?;
        f.info.whole_wave_vgprs.push(vgpr);
        f.info.spill_vgprs.push(vgpr);
    }
    f.info.spill_lanes += 1;
    Some((f.info.spill_vgprs[f.info.spill_vgprs.len() - 1], lane))
}

/// Saves on entry, and restores on return, the callee-saved SGPRs that the function writes. Returns their slots.
fn save_preserved(f: &mut MachineFunction) -> Vec<FrameIndex> {
    let mut preserved = f.info.convention.callee_saved(&f.target);
    if preserved.is_empty() {
        return Vec::new();
    }
    let mut written = modified_registers(f);
    if f.frame.has_calls || written.overlaps(RETURN_ADDRESS) {
        written.insert(RETURN_ADDRESS);
    }
    [f.info.stack_pointer, f.info.frame_pointer].into_iter().for_each(|reg| preserved.remove(reg));
    let regs: Vec<PhysReg> = preserved.iter().filter(|&reg| reg.is_numbered_sgpr() && written.overlaps(reg)).collect();
    let slots: Vec<FrameIndex> = regs.iter().map(|_| f.frame.add(ObjectUse::ScalarSpill, 4, 4)).collect();
    save_and_restore(f, &regs, &slots);
    slots
}
