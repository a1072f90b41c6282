//! `si-lower-sgpr-spills`: scalar registers are spilled to lanes of VGPRs, and so are those that a callable function
//! must preserve. The VGPRs are taken from the top of the file, and frame lowering moves them down.

use wavebolt_mir::*;

use super::slot_access;
use super::whole_wave::named_registers;
use crate::frame::return_points;

const RETURN_ADDRESS: PhysReg = PhysReg::sgprs(30, 2);

pub fn run(f: &mut MachineFunction) -> Result<()> {
    let saves = save_preserved(f);
    let mut lanes = SecondaryMap::<FrameIndex, Vec<(PhysReg, u32)>>::new();
    let spills = f.find_all(|inst| matches!(inst.opcode, Opcode::SI_SPILL_S_SAVE | Opcode::SI_SPILL_S_RESTORE));
    for id in saves.into_iter().chain(spills) {
        let (Some(reg), Some(slot), false) = (f[id].ops[0].phys(), f[id].ops[1].frame_index(), f.is_erased(id)) else {
            continue;
        };
        if lanes[slot].is_empty() {
            lanes[slot] = (0..reg.dwords()).map(|_| next_lane(f)).collect::<Result<_>>()?;
            f.info.spilled_sgprs += reg.dwords();
            f.frame.objects[slot].kind = ObjectUse::Dead;
        }
        for (index, &(vgpr, lane)) in (0..).zip(&lanes[slot]) {
            let inst = match f[id].opcode {
                Opcode::SI_SPILL_S_SAVE => {
                    f.make(Opcode::SI_SPILL_S32_TO_VGPR, ops![vgpr, reg.dword(index), lane, vgpr])
                }
                _ => f.make(Opcode::SI_RESTORE_S32_FROM_VGPR, ops![reg.dword(index), vgpr, lane]),
            };
            f.insert(Pos::Before(id), inst.because(Reason::Spill));
        }
        f.erase(id);
    }
    Ok(())
}

/// The next free lane for a scalar value, in a new VGPR if the last is full.
pub fn next_lane(f: &mut MachineFunction) -> Result<(PhysReg, u32)> {
    let lane = f.info.spill_lanes % f.target.wave_size();
    if lane == 0 {
        let mut taken = named_registers(f, false);
        taken.union_with(&f.reserved_regs());
        let preserved = CallingConvention::C.callee_saved(&f.target);
        let is_free = |&reg: &PhysReg| !taken.overlaps(reg) && (!f.frame.has_calls || preserved.contains(reg));
        let free = (0..256).rev().map(PhysReg::vgpr).find(is_free);
        let vgpr = free.ok_or_else(|| Error::not_built(f.info.origin, "spilling scalar registers to memory"))?;
        f.info.whole_wave_vgprs.push(vgpr);
        f.info.spill_vgprs.push(vgpr);
    }
    f.info.spill_lanes += 1;
    Ok((f.info.spill_vgprs[f.info.spill_vgprs.len() - 1], lane))
}

/// Saves on entry, and restores on return, the callee-saved SGPRs that the function writes. Returns the saves.
fn save_preserved(f: &mut MachineFunction) -> Vec<InstId> {
    let mut written: RegSet = f.all_insts().flat_map(|id| f[id].defs().filter_map(Operand::phys)).collect();
    let mut preserved = f.info.convention.callee_saved(&f.target);
    for call in f.all_insts().filter(|&id| f[id].is(Flags::CALL) && !f[id].is(Flags::RETURN)) {
        preserved.iter().filter(|&reg| f.modifies(&f[call], reg)).for_each(|reg| written.insert(reg));
    }
    if written.overlaps(RETURN_ADDRESS) {
        written.insert(RETURN_ADDRESS);
    }
    [f.info.stack_pointer, f.info.frame_pointer].into_iter().for_each(|reg| preserved.remove(reg));
    let (top, returns) = (f.anchored(Pos::Start(f.entry())), return_points(f));
    let regs: Vec<PhysReg> = preserved.iter().filter(|&reg| reg.is_numbered_sgpr() && written.overlaps(reg)).collect();
    let slots: Vec<FrameIndex> = regs.iter().map(|_| f.frame.add(ObjectUse::ScalarSpill, 4, 4)).collect();
    for pos in returns {
        regs.iter().zip(&slots).rev().for_each(|(&reg, &slot)| drop(f.insert(pos, slot_access(f, reg, slot, false))));
    }
    let entry = f.entry();
    f[entry].live_ins.extend(&regs);
    regs.iter().zip(&slots).map(|(&reg, &slot)| f.insert(top, slot_access(f, reg, slot, true))).collect()
}
