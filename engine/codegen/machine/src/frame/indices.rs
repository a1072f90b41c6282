//! Turns each frame index into the frame's register plus an offset, folding that into the instruction where it can.

use super::registers::first_free;
use wavebolt_mir::{Opcode::*, *};

use super::frame_register;
use super::site::{Site, has_addressless_scratch};
use super::spills::{Homes, is_vector_spill};
use crate::liveness::LiveRegs;

pub(super) fn eliminate(f: &mut MachineFunction, homes: &Homes, emergency: Option<FrameIndex>) -> Result<()> {
    if f.frame.objects.is_empty() {
        return Ok(());
    }
    let mut off_limits = f.info.convention.callee_saved(&f.target);
    f.info.saved_vector_regs.iter().for_each(|&reg| off_limits.remove(reg));
    off_limits.union_with(&f.reserved_regs());
    for block in f.block_list() {
        let mut live = LiveRegs::into_successors(f, block);
        if f.succs(block).is_empty() {
            f.info.saved_vector_regs.iter().for_each(|&reg| live.0.insert(reg));
        }
        for id in f.inst_list(block).into_iter().rev() {
            let mut taken = live.0;
            live.step_back(f, &f[id]);
            if f[id].ops.iter().all(|op| op.frame_index().is_none()) {
                continue;
            }
            taken.union_with(&off_limits);
            f[id].ops.iter().filter_map(Operand::phys).for_each(|reg| taken.insert(reg));
            if !live.is_live(PhysReg::SCC) {
                taken.remove(PhysReg::SCC);
            }
            let borrowing = emergency.map(|slot| (id, slot));
            let mut site = Site { origin: f[id].origin, f, pos: Pos::Before(id), taken, base: None, borrowing };
            while let Some((index, slot)) = first_index(&site.f[id]).filter(|_| !site.f.is_erased(id)) {
                site.rewrite(id, index, slot, homes)?;
            }
        }
    }
    Ok(())
}

fn first_index(inst: &Inst) -> Option<(usize, FrameIndex)> {
    inst.ops.iter().enumerate().find_map(|(index, op)| Some((index, op.frame_index()?)))
}

impl Site<'_> {
    fn rewrite(&mut self, id: InstId, index: usize, slot: FrameIndex, homes: &Homes) -> Result<()> {
        let (inst, object) = (&self.f[id], self.f.frame.objects[slot]);
        let is_argument = matches!(object.kind, ObjectUse::Fixed { .. });
        self.base = self.f.base_pointer().filter(|_| is_argument).or(frame_register(self.f));
        let (offset, is_flat) = (i64::from(object.offset), self.f.target.uses_flat_scratch());
        let has_one_index = inst.ops.iter().filter_map(Operand::frame_index).count() == 1;
        match inst.opcode {
            _ if is_vector_spill(inst) => {
                let reg = inst.ops[0].phys().ok_or_else(|| Error::internal(inst.origin, "a spill of no register"))?;
                let (is_store, last) = (inst.may_store(), self.f.prev(id));
                let is_last_use = inst.mem.iter().any(|mem| mem.flags.contains(MemFlags::LAST_USE));
                self.access_slot(reg, slot, is_store, homes.of(slot))?;
                for made in
                    self.f.insts_before(id).take_while(|&made| is_last_use && Some(made) != last).collect::<Vec<_>>()
                {
                    self.f.edit(made, |inst| inst.mem.iter_mut().for_each(|mem| mem.flags |= MemFlags::LAST_USE));
                }
                self.f.erase(id);
                Ok(())
            }
            SI_SPILL_S_SAVE | SI_SPILL_S_RESTORE => {
                let reg = inst.ops[0].phys().ok_or_else(|| Error::internal(inst.origin, "a spill of no register"))?;
                self.access_scalar_slot(reg, slot, inst.may_store()).map(|()| self.f.erase(id))
            }
            S_ADD_I32 | S_ADD_U32 if has_one_index && inst.def_is_dead(PhysReg::SCC) => {
                self.fold_into_scalar_add(id, index, offset)
            }
            V_ADD_U32 | V_ADD_CO_U32 if has_one_index && self.can_fold_into_vector_add(inst, index, offset) => {
                self.fold_into_vector_add(id, index, offset)
            }
            _ if is_flat => self.lane_address(id, index, offset),
            _ if inst.unit() == Unit::Mubuf => self.fold_into_buffer_access(id, index, offset),
            _ if self.f.info.convention.starts_the_stack() => self.constant_address(id, index, offset),
            _ => self.unscaled_address(id, index, offset),
        }
    }

    fn constant_address(&mut self, id: InstId, index: usize, offset: i64) -> Result<()> {
        if self.f.is_operand_legal(&self.f[id], index, &offset.into()) {
            self.f.set_operand(id, index, offset);
            return Ok(());
        }
        let is_scalar = self.f[id].opcode.is_salu();
        let reg = self.take(if is_scalar { RegClass::SGPR_32 } else { RegClass::VGPR_32 })?;
        self.emit(if is_scalar { S_MOV_B32 } else { V_MOV_B32 }, ops![reg, offset]);
        self.f.set_operand(id, index, reg);
        Ok(())
    }

    fn fold_into_buffer_access(&mut self, id: InstId, index: usize, offset: i64) -> Result<()> {
        if let Some((base, position)) = self.base.zip(self.f[id].index_of(Role::Soffset)) {
            self.f.set_operand(id, position, base);
        }
        let total = offset + i64::from(self.f[id].fields.offset);
        if !self.f.target.holds_private_offset(total) {
            return self.constant_address(id, index, offset);
        }
        self.f.edit(id, |inst| {
            (inst.ops[index], inst.fields.offen, inst.fields.offset) = (Operand::OFF, false, total as i32)
        });
        Ok(())
    }

    /// With `scratch_*` instructions the frame's register is already a lane's address.
    fn lane_address(&mut self, id: InstId, index: usize, mut offset: i64) -> Result<()> {
        let inst = &self.f[id];
        if inst.unit() == Unit::Scratch && inst.index_of(Role::Saddr) == Some(index) {
            let needs_no_register = inst.get(Role::Vaddr).is_some() || has_addressless_scratch(&self.f.target);
            let total = offset + i64::from(inst.fields.offset);
            if self.f.target.holds_private_offset(total) {
                (self.f.fields_mut(id).offset, offset) = (total as i32, 0);
            }
            if offset == 0 && self.base.is_none() && needs_no_register {
                self.f.edit(id, |inst| inst.ops[index] = Operand::OFF);
                return Ok(());
            }
        }
        let fits = |site: &Site, op: Operand| site.f.is_operand_legal(&site.f[id], index, &op);
        let whole = self.base.map_or(Some(offset.into()), |base| (offset == 0).then(|| Operand::from(base)));
        if let Some(whole) = whole.filter(|&whole| fits(self, whole)) {
            self.f.set_operand(id, index, whole);
            return Ok(());
        }
        let is_scalar = fits(self, self.f.info.stack_pointer.into());
        let is_crowded = first_free(RegClass::SGPR_32, &self.taken, &self.f.target).is_none();
        if let Some(base) =
            self.base.filter(|_| is_crowded && is_scalar && self.f[id].may_access_memory() && !self.is_scc_live())
        {
            // The frame's register is moved there and back.
            self.emit(S_ADD_I32, ops![base, base, offset]);
            self.f.set_operand(id, index, base);
            self.f.insert(Pos::After(id), self.f.make(S_ADD_I32, ops![base, base, -offset]).dead_scc());
            return Ok(());
        }
        let reg = self.take(if is_scalar { RegClass::SGPR_32 } else { RegClass::VGPR_32 })?;
        self.f.set_operand(id, index, reg);
        let (None, Some(base)) = (whole, self.base) else {
            self.emit(if is_scalar { S_MOV_B32 } else { V_MOV_B32 }, ops![reg, whole.unwrap_or(offset.into())]);
            return Ok(());
        };
        if is_crowded && !is_scalar {
            self.emit(V_MOV_B32, ops![reg, base]);
            return self.add_to_vector(reg, offset, None);
        }
        let sum = if is_scalar { reg } else { self.take(RegClass::SGPR_32)? };
        if self.is_scc_live() {
            // The address is even, so its lowest bit can carry SCC across the addition.
            self.emit(S_ADDC_U32, ops![sum, base, offset & !1]);
            self.insert(self.f.make(S_BITCMP1_B32, ops![sum, 0]));
            self.emit(if offset & 1 == 0 { S_BITSET0_B32 } else { S_BITSET1_B32 }, ops![sum, 0, sum]);
        } else {
            self.emit(S_ADD_I32, ops![sum, base, offset]);
        }
        if !is_scalar {
            self.emit(V_MOV_B32, ops![reg, sum]);
        }
        Ok(())
    }

    fn wave_shift(&self) -> u32 {
        self.f.target.wave_size().ilog2()
    }

    /// With buffer instructions the frame's register must be divided by the wave size to give a lane's address.
    fn unscaled_address(&mut self, id: InstId, index: usize, offset: i64) -> Result<()> {
        let (inst, base) = (&self.f[id], self.base.unwrap_or(self.f.info.stack_pointer));
        let is_scalar = inst.opcode.is_salu()
            || self.f.operand_type(inst, index).is_some_and(|ty| !ty.accepts.contains(Accepts::VGPR));
        let own = inst.ops[0].phys().filter(|_| matches!(inst.opcode, V_MOV_B32 | S_MOV_B32));
        let result = match own {
            Some(result) => result,
            None => self.take(if is_scalar { RegClass::SGPR_32 } else { RegClass::VGPR_32 })?,
        };
        if is_scalar && !self.is_scc_live() {
            self.emit(S_LSHR_B32, ops![result, base, self.wave_shift()]);
            if offset != 0 {
                self.emit(S_ADD_I32, ops![result, result, offset]);
            }
        } else {
            let vector = if is_scalar { self.take(RegClass::VGPR_32)? } else { result };
            self.emit(V_LSHRREV_B32, ops![vector, self.wave_shift(), base]);
            if offset != 0 {
                self.add_to_vector(vector, offset, is_scalar.then_some(result))?;
            }
            if is_scalar {
                self.insert(self.f.make(V_READFIRSTLANE_B32, ops![result, vector]));
            }
        }
        if own.is_some() {
            self.f.erase(id)
        } else {
            self.f.set_operand(id, index, result)
        }
        Ok(())
    }

    fn add_to_vector(&mut self, reg: PhysReg, offset: i64, spare: Option<PhysReg>) -> Result<()> {
        if self.f.target.has(Feature::AddNoCarryInsts) {
            self.emit(V_ADD_U32, ops![reg, offset, reg]);
            return Ok(());
        }
        let carry = if self.taken.overlaps(PhysReg::VCC) { self.take(RegClass::SGPR_64)? } else { PhysReg::VCC };
        let mut addend = Operand::from(offset);
        if spare.is_some() || !ValueType::I32.is_inline(offset, &self.f.target) {
            addend = spare.unwrap_or(carry.dword(0)).into();
            self.emit(S_MOV_B32, ops![addend, offset]);
        }
        self.emit(V_ADD_CO_U32, ops![reg, Operand::from(carry).with(OpFlags::DEAD), addend, reg]);
        Ok(())
    }

    fn fold_into_scalar_add(&mut self, id: InstId, index: usize, offset: i64) -> Result<()> {
        let (opcode, result, other) = (self.f[id].opcode, self.f[id].ops[0].as_source(), self.f[id].ops[3 - index]);
        let spare = |site: &mut Site| match result.phys().filter(|_| other.is_reg() && !other.same_value(&result)) {
            Some(result) => Ok(result),
            None => site.take(RegClass::SGPR_32),
        };
        let mut base = self.base;
        if let Some(scaled) = base.filter(|_| !self.f.target.uses_flat_scratch()) {
            let reg = *base.insert(spare(self)?);
            self.emit(S_LSHR_B32, ops![reg, scaled, self.wave_shift()]);
        }
        let (own, other) = match (other.imm(), base) {
            (Some(value), _) => (base.map_or(0.into(), Operand::from), Operand::from((value + offset) as i32)),
            (None, Some(reg)) => {
                let sum = if base == self.base { spare(self)?.into() } else { result };
                self.emit(opcode, ops![sum, reg, other]);
                (offset.into(), sum)
            }
            (None, None) => (offset.into(), other),
        };
        self.f.set_operand(id, index, own);
        self.f.set_operand(id, 3 - index, other);
        if let Some(&(_, value)) = [(other, own), (own, other)].iter().find(|pair| pair.0.imm() == Some(0)) {
            self.f.replace(
                id,
                self.f.make(if value.is_reg() { COPY } else { S_MOV_B32 }, ops![self.f[id].ops[0], value]),
            );
        }
        Ok(())
    }

    /// Splitting the sum in two would change its carry or its clamping.
    fn can_fold_into_vector_add(&self, inst: &Inst, index: usize, offset: i64) -> bool {
        let other = inst.ops[2 * inst.row().defs + 1 - index];
        let takes_literal = inst.encoding == Encoding::E32 || self.f.target.has(Feature::Vop3Literal);
        matches!(inst.encoding, Encoding::E32 | Encoding::E64)
            && !inst.fields.clamp
            && inst.get(Role::Sdst).is_none_or(Operand::is_dead)
            && other.imm().is_none_or(|value| takes_literal || (-16..=64).contains(&(value + offset)))
    }

    fn fold_into_vector_add(&mut self, id: InstId, index: usize, mut offset: i64) -> Result<()> {
        let (first, result) = (self.f[id].row().defs, self.f[id].ops[0].as_source());
        let mut other = self.f[id].ops[2 * first + 1 - index].as_source();
        if let Some(value) = other.imm() {
            other = ((value + std::mem::take(&mut offset)) as i32).into();
        }
        let mut spare = None;
        if let Some(mut base) = self.base {
            let is_scaled = !self.f.target.uses_flat_scratch();
            let mut sum = self.f[id].clone();
            (sum.ops[first], sum.ops[first + 1]) = (base.into(), other);
            if is_scaled || !self.f.is_operand_legal(&sum, first + 1, &other) {
                let vector = *spare.insert(self.take(RegClass::VGPR_32)?);
                if is_scaled {
                    self.emit(V_LSHRREV_B32, ops![vector, self.wave_shift(), base])
                } else {
                    self.emit(V_MOV_B32, ops![vector, base])
                };
                base = vector;
                (sum.ops[first], sum.ops[first + 1]) = (other, base.into());
            }
            other = if other.imm() == Some(0) {
                base.into()
            } else {
                self.insert(sum);
                result
            };
        }
        if offset == 0 {
            let moved = if other.is_reg() {
                self.f.make(COPY, [result, other])
            } else {
                self.f.make(V_MOV_B32, [result, other]).e32()
            };
            if other.same_value(&result) {
                self.f.erase(id)
            } else {
                self.f.replace(id, moved)
            }
            return Ok(());
        }
        self.f.set_operand(id, index, offset);
        self.f.set_operand(id, 2 * first + 1 - index, other);
        let is_legal = |f: &MachineFunction, index: usize| f.is_operand_legal(&f[id], index, &f[id].ops[index]);
        if !is_legal(self.f, first + 1) {
            self.f.commute(id);
        }
        let constant = if self.f[id].ops[first].is_reg() { first + 1 } else { first };
        if let Some(index) = [constant, 2 * first + 1 - constant].into_iter().find(|&index| !is_legal(self.f, index)) {
            let vector = spare.map_or_else(|| self.take(RegClass::VGPR_32), Ok)?;
            self.emit(V_MOV_B32, ops![vector, self.f[id].ops[index].as_source()]);
            self.f.set_operand(id, index, vector);
        }
        Ok(())
    }
}
