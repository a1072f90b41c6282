//! The prologue and epilogues of a function that is called.

use wavebolt_mir::{Opcode::*, *};

use super::saves::{Keeper, Saves};
use super::site::Site;
use super::{frame_register, has_frame_pointer, return_points, scale};
use crate::liveness::LiveRegs;

pub(super) fn add_prologue_and_epilogues(f: &mut MachineFunction, saves: &Saves) -> Result<()> {
    let size = f.frame.size + f.base_pointer().map_or(0, |_| f.frame.align());
    if size == 0 && saves.frame_pointer.is_none() && !f.info.convention.is_chain() {
        return Ok(());
    }
    let live = f[f.entry()].live_ins.iter().copied().collect();
    let top = f.anchored(Pos::Start(f.entry()));
    prologue(site(f, top, live, saves), saves, size)?;

    return_points(f).into_iter().try_for_each(|pos| {
        let live = LiveRegs::at(f, pos).0;
        epilogue(site(f, pos, live, saves), saves, size)
    })
}

fn site<'a>(f: &'a mut MachineFunction, pos: Pos, mut taken: RegSet, saves: &Saves) -> Site<'a> {
    taken.union_with(&f.reserved_regs());
    taken.union_with(&f.info.convention.callee_saved(&f.target));
    for keeper in saves.frame_pointer.into_iter().chain(saves.base_pointer) {
        if let Keeper::Register(reg) | Keeper::Lane(reg, _) = keeper {
            taken.insert(reg);
        }
    }
    Site { base: frame_register(f), origin: f.info.origin, f, pos, taken, borrowing: None }
}

/// The register that holds the caller's frame pointer while ours is in place: its keeper, or one for the moment.
fn holder(site: &mut Site, keeper: Keeper) -> Result<PhysReg> {
    match keeper {
        Keeper::Register(reg) => Ok(reg),
        _ => site.take(RegClass::SGPR_32),
    }
}

fn keep(site: &mut Site, reg: PhysReg, keeper: Keeper) -> Result<()> {
    match keeper {
        Keeper::Register(holder) if holder == reg => {}
        Keeper::Register(holder) => _ = site.emit(COPY, ops![holder, reg]),
        Keeper::Lane(vgpr, lane) => _ = site.emit(SI_SPILL_S32_TO_VGPR, ops![vgpr, reg, lane, vgpr]),
        Keeper::Memory(slot) => {
            let vgpr = site.take(RegClass::VGPR_32)?;
            site.emit(V_MOV_B32, ops![vgpr, reg]);
            site.access_slot(vgpr, slot, true, &[])?;
            site.taken.remove(vgpr);
        }
    }
    Ok(())
}

fn fetch(site: &mut Site, reg: PhysReg, keeper: Keeper) -> Result<()> {
    match keeper {
        Keeper::Register(holder) if holder == reg => {}
        Keeper::Register(holder) => _ = site.emit(COPY, ops![reg, holder]),
        Keeper::Lane(vgpr, lane) => _ = site.emit(SI_RESTORE_S32_FROM_VGPR, ops![reg, vgpr, lane]),
        Keeper::Memory(slot) => {
            let vgpr = site.take(RegClass::VGPR_32)?;
            site.access_slot(vgpr, slot, false, &[])?;
            site.emit(V_READFIRSTLANE_B32, ops![reg, vgpr]);
            site.taken.remove(vgpr);
        }
    }
    Ok(())
}

fn prologue(mut site: Site, saves: &Saves, size: u32) -> Result<()> {
    let f = &*site.f;
    let (stack, frame, base) = (f.info.stack_pointer, f.info.frame_pointer, f.base_pointer());
    let (scale, align, has_pointer) = (scale(&f.target), f.frame.align(), has_frame_pointer(f));
    if f.info.convention.is_chain() && (f.frame.has_calls || f.frame.has_variable_sized_objects()) {
        site.emit(S_MOV_B32, ops![stack, if has_pointer { 0 } else { size.wrapping_mul(scale) as i32 }]);
    }
    let old_frame = saves.frame_pointer.map(|keeper| Ok((holder(&mut site, keeper)?, keeper))).transpose()?;
    old_frame.into_iter().for_each(|(holder, _)| _ = site.emit(COPY, ops![holder, frame]));
    if base.is_some() {
        site.insert(site.f.make(S_ADD_I32, ops![frame, stack, (align - 1).wrapping_mul(scale) as i32]));
        site.emit(S_AND_B32, ops![frame, frame, align.wrapping_mul(scale).wrapping_neg() as i32]);
    } else if has_pointer {
        site.emit(COPY, ops![frame, stack]);
    }
    access_whole_wave_registers(&mut site, saves, true)?;
    old_frame.into_iter().try_for_each(|(holder, keeper)| keep(&mut site, holder, keeper))?;
    if let Some((base, keeper)) = base.zip(saves.base_pointer) {
        keep(&mut site, base, keeper)?;
        site.emit(COPY, ops![base, stack]);
    }
    if has_pointer && size != 0 {
        site.emit(S_ADD_I32, ops![stack, stack, size.wrapping_mul(scale) as i32]);
    }
    Ok(())
}

fn epilogue(mut site: Site, saves: &Saves, size: u32) -> Result<()> {
    let (stack, frame, base) = (site.f.info.stack_pointer, site.f.info.frame_pointer, site.f.base_pointer());
    if size != 0 && has_frame_pointer(site.f) {
        site.emit(COPY, ops![stack, base.unwrap_or(frame)]);
    }
    let old_frame = saves.frame_pointer.map(|keeper| Ok((holder(&mut site, keeper)?, keeper))).transpose()?;
    old_frame.into_iter().try_for_each(|(holder, keeper)| fetch(&mut site, holder, keeper))?;
    base.zip(saves.base_pointer).into_iter().try_for_each(|(base, keeper)| fetch(&mut site, base, keeper))?;
    access_whole_wave_registers(&mut site, saves, false)?;
    old_frame.into_iter().for_each(|(holder, _)| _ = site.emit(COPY, ops![frame, holder]));
    Ok(())
}

/// Saves or restores the inactive lanes of the registers that a callee may overwrite, and all lanes of the others.
fn access_whole_wave_registers(site: &mut Site, saves: &Saves, is_store: bool) -> Result<()> {
    if saves.whole_wave.is_empty() {
        return Ok(());
    }
    let (masks, exec) = (site.f.target.mask_ops(), site.f.target.exec());
    let preserved = site.f.info.convention.callee_saved(&site.f.target);
    let (whole, inactive): (Vec<_>, Vec<_>) = saves.whole_wave.iter().partition(|entry| preserved.contains(entry.0));
    let saved = site.take(site.f.target.bool_class())?;
    site.emit(if inactive.is_empty() { masks.or_saveexec } else { masks.xor_saveexec }, ops![saved, -1]);
    inactive.iter().try_for_each(|&&(reg, slot)| site.access_slot(reg, slot, is_store, &[]))?;
    if !inactive.is_empty() && !whole.is_empty() {
        site.emit(masks.mov, ops![exec, -1]);
    }
    whole.iter().try_for_each(|&&(reg, slot)| site.access_slot(reg, slot, is_store, &[]))?;
    site.emit(masks.mov, ops![exec, saved]);
    Ok(())
}
