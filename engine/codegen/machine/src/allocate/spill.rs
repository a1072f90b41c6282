//! What becomes of a register that finds no place: it is cut into a piece for each block that uses it, and a piece
//! that still finds none is computed again, or reloaded, at each use.

use smallvec::SmallVec;
use wavebolt_mir::*;

use super::greedy::{Greedy, Stage};
use crate::coalesce::operands_available;
use crate::lower::phis::after_prologue;

impl Greedy<'_> {
    /// The instructions that name `reg`, in order.
    fn accesses(&self, reg: VReg) -> Vec<InstId> {
        let mut insts: Vec<InstId> = self.f.defs(reg).iter().chain(self.f.users(reg)).copied().collect();
        insts.sort_unstable_by_key(|&id| self.intervals.slots.of(id));
        insts.dedup();
        insts
    }

    fn rename(&mut self, id: InstId, from: VReg, to: VReg) {
        self.f.edit(id, |inst| inst.ops.iter_mut().filter(|op| op.vreg() == Some(from)).for_each(|op| op.set_reg(to)));
    }

    fn insert(&mut self, pos: Pos, inst: Inst) {
        let id = self.f.insert(pos, inst.because(Reason::Spill));
        self.add_inst(id);
    }

    fn requeue(&mut self, reg: VReg, stage: Stage) {
        self.intervals.update(self.f, reg);
        self.intervals.fix_flags(self.f, reg);
        self.states[reg].stage = stage;
        self.weigh(reg);
        if stage == Stage::Done {
            self.states[reg].weight = f32::INFINITY;
        }
        self.enqueue(reg);
    }

    /// Whether `id` needs the value that `reg` had before it.
    fn needs_value(&self, id: InstId, reg: VReg) -> bool {
        self.f[id].ops.iter().any(|op| op.vreg() == Some(reg) && op.reads_reg())
            && self.intervals[reg].main.is_live_at(self.intervals.slots.of(id))
    }

    /// Gives the uses of `reg` in each block, where there are several, a register of their own.
    pub(super) fn split_by_block(&mut self, reg: VReg) -> bool {
        let accesses = self.accesses(reg);
        let is_splittable = |group: &&[InstId]| {
            group.len() > 1 && !group.iter().any(|&id| self.f[id].is_terminator() || self.is_in_prologue(id))
        };
        let groups: Vec<&[InstId]> =
            accesses.chunk_by(|&a, &b| self.f.block_of(a) == self.f.block_of(b)).filter(is_splittable).collect();
        if groups.is_empty() || self.intervals.only_block(reg).is_some() || self.constant_definition(reg).is_some() {
            return false;
        }
        let plan = |group: &[InstId]| {
            let (first, last) = (group[0], group[group.len() - 1]);
            let is_needed_after = self.intervals[reg].main.is_live_at(self.intervals.slots.of(last).dead());
            (
                self.intervals[reg].main.is_live_at(self.intervals.slots.of(first)),
                is_needed_after && group.iter().any(|&id| self.f[id].writes(reg)),
            )
        };
        let plans: Vec<(bool, bool)> = groups.iter().map(|group| plan(group)).collect();
        for (group, (copies_in, copies_out)) in groups.into_iter().zip(plans) {
            let piece = self.f.new_vreg(self.f.class(reg));
            group.iter().for_each(|&id| self.rename(id, reg, piece));
            if copies_in {
                self.insert(Pos::Before(group[0]), Inst::copy(&self.f.target, piece, reg));
            }
            if copies_out {
                self.insert(Pos::After(group[group.len() - 1]), Inst::copy(&self.f.target, reg, piece));
            }
            self.requeue(piece, Stage::Assign);
        }
        self.requeue(reg, Stage::Spill);
        true
    }

    fn is_in_prologue(&self, id: InstId) -> bool {
        let end = self.f.inst_at(after_prologue(self.f, self.f.block_of(id)));
        end.is_none_or(|end| self.intervals.slots.of(id) < self.intervals.slots.of(end))
    }

    /// The one instruction that defines all of `reg`, if it can be repeated anywhere.
    fn constant_definition(&self, reg: VReg) -> Option<InstId> {
        let def = self.f.def(reg).filter(|&def| self.f.is_rematerializable(&self.f[def]))?;
        let is_available = |&user: &InstId| {
            operands_available(self.f, &self.intervals, def, self.intervals.slots.of(user))
                && !self.f[user].ops.iter().any(Operand::is_tied)
        };
        (self.f[def].uses().all(|op| op.vreg().is_none()) && self.f.users(reg).iter().all(is_available)).then_some(def)
    }

    pub(super) fn spill(&mut self, reg: VReg) -> Result<()> {
        let (class, repeated) = (self.f.class(reg), self.constant_definition(reg));
        let plan = |id: InstId| (id, self.needs_value(id, reg), self.f[id].writes(reg) && !self.f[id].def_is_dead(reg));
        let accesses: Vec<_> = self.accesses(reg).into_iter().filter(|&id| Some(id) != repeated).map(plan).collect();
        let kind = if class.is_sgpr() { ObjectUse::ScalarSpill } else { ObjectUse::VectorSpill };
        let slot = repeated.is_none().then(|| self.f.frame.add(kind, class.dwords() * 4, 4));
        let mut pieces = SmallVec::<[VReg; 8]>::new();
        for (id, reads, writes) in accesses {
            if self.f[id].opcode == Opcode::KILL {
                self.f.erase(id);
                continue;
            }
            if writes && self.f[id].is_terminator() && self.f[id].opcode.without_terminator().is_none() {
                return Err(Error::not_built(self.f[id].origin, "spilling the result of a branch"));
            }
            let piece = self.f.new_vreg(class.limited(Limits::NO_M0 | Limits::NO_EXEC));
            self.rename(id, reg, piece);
            let reload = match (repeated, slot) {
                (Some(def), _) => Some(self.f[def].clone()),
                (_, slot) => slot.map(|slot| slot_access(self.f, piece, slot, false)),
            };
            if let Some(mut reload) = reload.filter(|_| reads) {
                reload.ops[0].set_reg(piece);
                self.insert(Pos::Before(id), reload);
            }
            if let Some(slot) = slot.filter(|_| writes) {
                self.f.info.spilled_vgprs += if class.is_sgpr() { 0 } else { class.dwords() };
                self.insert(Pos::After(id), slot_access(self.f, piece, slot, true));
            }
            pieces.push(piece);
        }
        repeated.into_iter().for_each(|def| self.f.erase(def));
        self.intervals.update(self.f, reg);
        pieces.into_iter().for_each(|piece| self.requeue(piece, Stage::Done));
        Ok(())
    }
}

/// The pseudo instruction that saves `reg` to, or restores it from, a spill slot.
pub fn slot_access(f: &MachineFunction, reg: impl Into<Reg>, slot: FrameIndex, is_save: bool) -> Inst {
    let reg = reg.into();
    let inst = match (f.reg_class(reg).is_sgpr(), is_save) {
        (true, true) => f.make(Opcode::SI_SPILL_S_SAVE, ops![reg, slot]),
        (true, false) => f.make(Opcode::SI_SPILL_S_RESTORE, ops![reg, slot]),
        (false, true) => f.make(Opcode::SI_SPILL_V_SAVE, ops![reg, slot, f.info.stack_pointer]),
        (false, false) => f.make(Opcode::SI_SPILL_V_RESTORE, ops![reg, slot, f.info.stack_pointer]),
    };
    let (flags, size) = (if is_save { MemFlags::STORE } else { MemFlags::LOAD }, Some(f.frame.objects[slot].size));
    inst.with_mem(MemOperand {
        flags,
        space: space::PRIVATE,
        size,
        align: 4,
        location: Location::Frame(slot),
        ..MemOperand::default()
    })
}
