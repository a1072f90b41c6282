//! Spills of vector registers: to the other vector file where it has room, and otherwise to the frame.

use wavebolt_mir::{Opcode::*, *};

use super::registers::{members, unavailable};
use super::scale;
use super::site::{Site, has_addressless_scratch};

/// For each slot, the registers of the other file that stand in for its dwords.
#[derive(Default)]
pub(super) struct Homes(SecondaryMap<FrameIndex, Vec<Option<PhysReg>>>);

pub(super) fn is_vector_spill(inst: &Inst) -> bool {
    matches!(inst.opcode, SI_SPILL_V_SAVE | SI_SPILL_V_RESTORE)
}

impl Homes {
    /// A slot that needs no memory at all is marked dead.
    pub fn find(f: &mut MachineFunction) -> Homes {
        let (mut homes, spills) =
            (Homes::default(), f.find_all(|inst| f.target.has(Feature::MaiInsts) && is_vector_spill(inst)));
        if spills.is_empty() {
            return homes;
        }
        let mut taken = unavailable(f);
        taken.union_with(&CallingConvention::C.callee_saved(&f.target));
        for id in spills {
            let Some((reg, slot)) = f[id].ops[0].phys().zip(f[id].ops[1].frame_index()) else { continue };
            if !homes.0[slot].is_empty() {
                continue;
            }
            let other = if reg.is_agpr() { RegClass::VGPR_32 } else { RegClass::agpr(32) };
            let mut free = members(other, &f.target).filter(|&reg| !taken.overlaps(reg));
            homes.0[slot] = (0..f.frame.objects[slot].size / 4).map(|_| free.next()).collect();
            homes.0[slot].reverse();
            for &home in homes.0[slot].iter().flatten() {
                taken.insert(home);

                f.info.spill_homes.push(home);
            }
            if !homes.0[slot].is_empty() && homes.0[slot].iter().all(Option::is_some) {
                f.frame.objects[slot].kind = ObjectUse::Dead;
            }
        }
        homes
    }

    pub fn of(&self, slot: FrameIndex) -> &[Option<PhysReg>] {
        &self.0[slot]
    }
}

/// The registers and constant that a slot is reached through.
struct SlotAddress {
    vector: Option<PhysReg>,
    scalar: Option<PhysReg>,
    offset: i32,
}

impl Site<'_> {
    /// Stores `reg` to `slot` or loads it from there, but for the dwords that have `homes`.
    pub fn access_slot(
        &mut self,
        reg: PhysReg,
        slot: FrameIndex,
        is_store: bool,
        homes: &[Option<PhysReg>],
    ) -> Result<()> {
        let passes_through = self.f.agpr_copy_vgpr().filter(|_| reg.is_agpr());
        let step = if self.f.target.uses_flat_scratch() && passes_through.is_none() { 4 } else { 1 };
        let home = |index: u32| homes.get(index as usize).copied().flatten();
        let last = (reg.dwords() - 1) / step * step;
        let address = if home(0).is_some() { None } else { Some(self.slot_address(slot, 4 * last)?) };
        let mut made = Vec::new();
        for first in (0..reg.dwords()).step_by(step as usize) {
            let mut count = step.min(reg.dwords() - first);
            while let Some(home) = count.checked_sub(1).and_then(|index| home(first + index)) {
                count -= 1;
                let (to, from) =
                    if is_store { (home, reg.dword(first + count)) } else { (reg.dword(first + count), home) };
                let opcode = match (to.is_agpr(), from.is_agpr()) {
                    (true, false) => V_ACCVGPR_WRITE_B32,
                    (false, true) => V_ACCVGPR_READ_B32,
                    _ => COPY,
                };
                made.push(self.emit_move(opcode, to, from));
            }
            let Some(address) = address.as_ref().filter(|_| count > 0) else { continue };
            let part = if reg.bits() == 16 { reg } else { reg.sub(SubReg::dwords(first, count)) };
            if let Some(through) = passes_through.filter(|_| is_store) {
                self.emit_move(V_ACCVGPR_READ_B32, through, part);
            }
            let mem = MemOperand {
                flags: if is_store { MemFlags::STORE } else { MemFlags::LOAD },
                space: space::PRIVATE,
                size: Some(part.bits() / 8),
                align: 4,
                location: Location::Frame(slot),
                offset: (4 * first).into(),
                ..MemOperand::default()
            };
            let mut access = slot_instruction(self.f, passes_through.unwrap_or(part), address, is_store).with_mem(mem);
            access.fields.offset = address.offset + 4 * first as i32;
            made.push(self.insert(access));
            if let Some(through) = passes_through.filter(|_| !is_store) {
                self.emit_move(V_ACCVGPR_WRITE_B32, part, through);
            }
        }
        if let [first, .., last] = made[..] {
            let whole = if is_store { Operand::implicit_use(reg) } else { Operand::implicit_def(reg) };
            self.f.edit(first, |inst| inst.ops.extend(is_store.then(|| Operand::implicit_def(reg))));
            [first, last].into_iter().for_each(|id| self.f.edit(id, |inst| inst.ops.push(whole)));
        }
        Ok(())
    }

    /// Spills or reloads scalars through the lanes of a VGPR, whose own contents wait in the emergency slot.
    pub fn access_scalar_slot(&mut self, reg: PhysReg, slot: FrameIndex, is_store: bool) -> Result<()> {
        let (masks, exec, origin) = (self.f.target.mask_ops(), self.f.target.exec(), self.origin);
        let stuck = || Error::not_built(origin, "spilling scalar registers with no register free");
        let (_, emergency) = self.borrowing.take().ok_or_else(stuck)?;
        let free = self.try_take(RegClass::VGPR_32);
        let vgpr = free
            .or_else(|| super::registers::first_free(RegClass::VGPR_32, &self.f.reserved_regs(), &self.f.target))
            .ok_or_else(stuck)?;
        let saved = self.try_take(self.f.target.bool_class());
        if saved.is_none() && self.is_scc_live() {
            return Err(stuck());
        }
        // With nowhere to keep EXEC, each access is made for the active lanes and then for the others.
        let access = |site: &mut Site, slot, is_store| {
            (0..if saved.is_some() { 1 } else { 2 }).try_for_each(|_| {
                site.access_slot(vgpr, slot, is_store, &[])?;
                if saved.is_none() {
                    site.emit(masks.not, ops![exec, exec]);
                }
                Ok(())
            })
        };
        if let Some(saved) = saved {
            self.emit(masks.mov, ops![saved, exec]);
            self.emit(
                masks.mov,
                ops![
                    exec,
                    if self.f.target.is_wave32() {
                        i64::from(((1i64 << reg.dwords()) - 1) as i32)
                    } else {
                        (1 << reg.dwords()) - 1
                    }
                ],
            );
        }
        access(self, emergency, true)?;
        if is_store {
            (0..reg.dwords())
                .for_each(|lane| _ = self.emit(SI_SPILL_S32_TO_VGPR, ops![vgpr, reg.dword(lane), lane, vgpr]));
            access(self, slot, true)?;
        } else {
            access(self, slot, false)?;
            (0..reg.dwords())
                .for_each(|lane| _ = self.emit(SI_RESTORE_S32_FROM_VGPR, ops![reg.dword(lane), vgpr, lane]));
        }
        access(self, emergency, false)?;
        saved.into_iter().for_each(|saved| _ = self.emit(masks.mov, ops![exec, saved]));
        Ok(())
    }

    fn emit_move(&mut self, opcode: Opcode, to: PhysReg, from: PhysReg) -> InstId {
        self.insert(self.f.make(opcode, ops![to, from]).with_flags(InstFlags::REUSED_SPILL))
    }

    /// `reach` is the furthest offset into the slot that an instruction will hold.
    fn slot_address(&mut self, slot: FrameIndex, reach: u32) -> Result<SlotAddress> {
        let (target, base, offset) = (self.f.target, self.base, self.f.frame.objects[slot].offset);
        let needs_register = target.uses_flat_scratch() && base.is_none() && !has_addressless_scratch(&target);
        if target.holds_private_offset(i64::from(offset) + i64::from(reach)) && !needs_register {
            return Ok(SlotAddress { vector: None, scalar: base, offset });
        }
        let scalar = if base.is_none() || !self.is_scc_live() { self.try_take(RegClass::SGPR_32) } else { None };
        if let Some(scalar) = scalar {
            let scaled = offset.wrapping_mul(scale(&target) as i32);
            match base {
                Some(base) => self.emit(S_ADD_I32, ops![scalar, base, scaled]),
                None => self.emit(S_MOV_B32, ops![scalar, scaled]),
            };
            self.taken.remove(scalar);
            return Ok(SlotAddress { vector: None, scalar: Some(scalar), offset: 0 });
        }
        let vector = self.take(RegClass::VGPR_32)?;
        let Some(added) = base.filter(|_| target.uses_flat_scratch()) else {
            self.emit(V_MOV_B32, ops![vector, offset]);
            return Ok(SlotAddress { vector: Some(vector), scalar: base, offset: 0 });
        };
        self.emit(V_MOV_B32, ops![vector, added]);
        self.emit(V_ADD_U32, ops![vector, offset, vector]);
        Ok(SlotAddress { vector: Some(vector), scalar: None, offset: 0 })
    }
}

fn slot_instruction(f: &MachineFunction, data: PhysReg, address: &SlotAddress, is_store: bool) -> Inst {
    const STORES: [Opcode; 5] =
        [SCRATCH_STORE_SHORT, SCRATCH_STORE_DWORD, SCRATCH_STORE_DWORDX2, SCRATCH_STORE_DWORDX3, SCRATCH_STORE_DWORDX4];
    const LOADS: [Opcode; 5] =
        [SCRATCH_LOAD_SHORT_D16, SCRATCH_LOAD_DWORD, SCRATCH_LOAD_DWORDX2, SCRATCH_LOAD_DWORDX3, SCRATCH_LOAD_DWORDX4];
    let (vector, size) = (address.vector.map_or(Operand::OFF, Operand::from), data.bits() as usize / 32);
    if f.target.uses_flat_scratch() {
        let scalar = address.scalar.map_or(Operand::OFF, Operand::from);
        return if is_store {
            f.make(STORES[size], ops![vector, data, scalar])
        } else {
            f.make(LOADS[size], ops![data, vector, scalar])
        };
    }
    let opcode = if is_store { BUFFER_STORE_DWORD } else { BUFFER_LOAD_DWORD };
    f.make(opcode, ops![data, vector, f.info.scratch_rsrc, address.scalar.map_or(0.into(), Operand::from)])
        .with_fields(Fields { offen: address.vector.is_some(), ..Fields::default() })
}
