//! Changing an instruction's operands, and the registers' lists of definitions and uses with them.

use smallvec::SmallVec;

use crate::*;

impl MachineFunction {
    /// Changes an instruction in any way.
    pub fn edit<R>(&mut self, id: InstId, change: impl FnOnce(&mut Inst) -> R) -> R {
        let before = self.listed_operands(id);
        let result = change(&mut self.insts[id]);
        self.relist(id, before);
        result
    }

    fn listed_operands(&self, id: InstId) -> Listed {
        let mut listed = Listed::new();
        virtual_operands(&self.insts[id]).for_each(|operand| listed.push(operand));
        listed
    }

    /// Brings the registers' lists up to date with an instruction that had the operands `before`.
    fn relist(&mut self, id: InstId, mut before: Listed) {
        if self.is_erased(id) {
            return;
        }
        self.note_opcode(id);
        for op in &self.insts[id].ops {
            let Some(reg) = op.vreg() else { continue };
            match before.iter().position(|&old| old == (reg, op.is_def())) {
                Some(index) => drop(before.swap_remove(index)),
                None => self.vregs[reg].add(id, op.is_def()),
            }
            self.vregs[reg].may_be_killed |= op.is_kill();
        }
        before.iter().for_each(|&(reg, is_def)| self.vregs[reg].remove(id, is_def));
    }

    /// Puts `new`, flags and all, in the place of one operand.
    pub fn replace_operand(&mut self, id: InstId, index: usize, new: Operand) {
        let old = std::mem::replace(&mut self.insts[id].ops[index], new);
        let is_moved = (old.vreg(), old.is_def()) != (new.vreg(), new.is_def()) && !self.is_erased(id);
        if let Some(reg) = new.vreg() {
            self.vregs[reg].may_be_killed |= new.is_kill();
            if is_moved {
                self.vregs[reg].add(id, new.is_def());
            }
        }
        if let Some(reg) = old.vreg().filter(|_| is_moved) {
            self.vregs[reg].remove(id, old.is_def());
        }
    }

    /// Replaces each operand of `reg`, in the order of [`Self::operands_of`], by what `rename` makes of it.
    pub fn rewrite_operands(
        &mut self,
        reg: VReg,
        mut rename: impl FnMut(&MachineFunction, InstId, Operand) -> Operand,
    ) {
        let places = self.operands_of(reg);
        let renamed: Vec<Operand> = places.iter().map(|&(id, index)| rename(self, id, self[id].ops[index])).collect();
        // Taking them off its lists one by one would take quadratic time.
        if renamed.iter().all(|op| op.vreg() != Some(reg)) {
            self.vregs[reg].clear();
        }
        places.iter().zip(&renamed).for_each(|(&(id, index), &op)| self.replace_operand(id, index, op));
    }

    /// Replaces every operand that names one of the registers in `places` by what `physical` makes of it.
    pub fn retire_vregs(
        &mut self,
        places: &SecondaryMap<VReg, Option<PhysReg>>,
        mut physical: impl FnMut(InstId, &Operand, VReg, PhysReg) -> Operand,
    ) {
        for (id, inst) in self.insts.iter_mut().filter(|(id, _)| self.links[*id].is_live) {
            for op in &mut inst.ops {
                if let Some((reg, place)) = op.vreg().and_then(|reg| Some((reg, places[reg]?))) {
                    *op = physical(id, op, reg, place);
                }
            }
        }
        places.iter().filter(|(_, place)| place.is_some()).for_each(|(reg, _)| self.vregs[reg].clear());
    }

    /// Puts `inst` in the place of `id`, under the same id. If it has no line, it keeps the old origin.
    pub fn replace(&mut self, id: InstId, inst: Inst) {
        let kept = Origin { reason: inst.origin.reason.or(self[id].origin.reason), ..self[id].origin };
        let origin = if inst.origin.line == 0 { kept } else { inst.origin };
        self.edit(id, |old| *old = inst.at(origin));
    }

    /// Puts `inst`, which reads and writes the same registers, in the place of `id`.
    pub(crate) fn replace_keeping_registers(&mut self, id: InstId, inst: Inst) {
        self.insts[id] = inst;
        self.note_opcode(id);
    }

    /// [`Inst::change_opcode`] in place.
    pub fn change_opcode(&mut self, id: InstId, opcode: Opcode) {
        let target = self.target;
        self.edit(id, |inst| inst.change_opcode(&target, opcode));
    }

    /// [`Operand::set_value`] in place.
    pub fn set_operand(&mut self, id: InstId, index: usize, value: impl Into<Operand>) {
        let mut op = self[id].ops[index];
        op.set_value(value);
        self.replace_operand(id, index, op);
    }

    /// [`Operand::set_reg`] in place.
    pub fn set_reg(&mut self, id: InstId, index: usize, reg: impl Into<Reg>) {
        self.replace_operand(id, index, Operand { kind: OperandKind::Reg(reg.into()), ..self[id].ops[index] });
    }

    /// Sets or clears flags other than `DEF` on one operand.
    #[inline]
    pub fn set_op_flags(&mut self, id: InstId, index: usize, flags: OpFlags, on: bool) {
        let op = &mut self.insts[id].ops[index];
        op.flags.set(flags - OpFlags::DEF, on);
        if let Some(reg) = op.vreg().filter(|_| on && flags.contains(OpFlags::KILL)) {
            self.vregs[reg].may_be_killed = true;
        }
    }

    /// Sets or clears `flag` on each operand for which `decide` has an answer.
    #[inline]
    pub fn mark_operands(&mut self, id: InstId, flag: OpFlags, mut decide: impl FnMut(&Operand) -> Option<bool>) {
        for op in &mut self.insts[id].ops {
            let Some(on) = decide(op) else { continue };
            op.flags.set(flag - OpFlags::DEF, on);
            if let Some(reg) = op.vreg().filter(|_| on && flag == OpFlags::KILL) {
                self.vregs[reg].may_be_killed = true;
            }
        }
    }

    /// Forgets where `reg` is last used.
    pub fn clear_kill_flags(&mut self, reg: VReg) {
        if std::mem::take(&mut self.vregs[reg].may_be_killed) {
            for &user in self.vregs[reg].users() {
                let uses = self.insts[user].ops.iter_mut().filter(|op| op.vreg() == Some(reg));
                uses.for_each(|op| op.flags -= OpFlags::KILL);
            }
        }
    }

    pub fn fields_mut(&mut self, id: InstId) -> &mut Fields {
        &mut self.insts[id].fields
    }

    pub fn flags_mut(&mut self, id: InstId) -> &mut InstFlags {
        &mut self.insts[id].flags
    }
}

type Listed = SmallVec<[(VReg, bool); 8]>;

/// Each virtual register operand, with whether it is a definition.
pub(super) fn virtual_operands(inst: &Inst) -> impl Iterator<Item = (VReg, bool)> {
    inst.ops.iter().filter_map(|op| Some((op.vreg()?, op.is_def())))
}
