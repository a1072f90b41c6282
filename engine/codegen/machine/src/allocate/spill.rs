//! What becomes of a register that finds no place and cannot be split further: it is computed again, or reloaded, at
//! each use. All the pieces of one register share a slot, so a value that is there already is not stored again.

use crate::allocate::classes;
use wavebolt_mir::*;

use super::greedy::{Greedy, Stage};
use crate::coalesce::operands_available;

impl Greedy<'_> {
    pub(super) fn spill(&mut self, reg: VReg) -> Result<()> {
        self.record_family(reg);
        let mut pieces: Vec<VReg> =
            self.accesses(reg).into_iter().filter_map(|id| self.recompute_for(id, reg)).collect();
        self.erase_unused_definitions(reg);
        let accesses = self.accesses(reg);
        let runs: Vec<&[InstId]> = accesses.chunk_by(|&a, &b| self.are_one_copy(a, b)).collect();
        for run in runs {
            let id = run[0];
            if self.f[id].opcode == Opcode::KILL {
                self.f.erase(id);
            } else if !self.fold_copy(id, reg) {
                pieces.push(self.spill_around(run, reg)?);
            }
        }
        self.intervals.update(self.f, reg);
        for piece in pieces {
            self.refresh(piece);
            self.requeue(piece, Stage::Done);
        }
        Ok(())
    }

    /// Whether two instructions are neighbours among those that copy the live parts of one tuple to another.
    pub(super) fn are_one_copy(&self, first: InstId, second: InstId) -> bool {
        let ends = |id: InstId| match self.f[id].ops[..] {
            [to, from] if self.f[id].is_copy() && !to.sub.is_none() && to.sub == from.sub => {
                to.vreg().zip(from.vreg()).filter(|(to, from)| to != from)
            }
            _ => None,
        };
        self.f.next(first) == Some(second) && ends(first).is_some() && ends(first) == ends(second)
    }

    /// Gives `id`, if it only reads `reg`, a piece of its own that is computed just before it.
    fn recompute_for(&mut self, id: InstId, reg: VReg) -> Option<VReg> {
        let (f, slot) = (&*self.f, self.intervals.slots.of(id));
        let value =
            self.intervals[reg].main.value_at(slot).filter(|_| !f[id].writes(reg) && f[id].opcode != Opcode::KILL)?;
        let is_repeatable = |&def: &InstId| {
            f.is_rematerializable(&f[def])
                && !f[def].reads(reg)
                && operands_available(f, &self.intervals, def, slot)
                && (f[def].ops[0].sub.is_none() || f.def(reg).is_some())
        };
        let own = self.intervals.slots.inst_at(value).filter(is_repeatable).map(|def| &f[def]);
        let mut repeated = self.constant_of(reg).or(own)?.clone();
        let piece = self.new_sibling(reg);
        repeated.ops[0].set_reg(piece);
        self.insert(Pos::Before(id), repeated);
        self.rename(id, reg, piece);
        Some(piece)
    }

    /// Erases the definitions of `reg` that nothing reads any more, and those that fed only them.
    fn erase_unused_definitions(&mut self, reg: VReg) {
        let mut pending = vec![reg];
        while let Some(reg) = pending.pop() {
            self.refresh(reg);
            for def in self.f.defs(reg).to_vec() {
                let inst = &self.f[def];
                let reads_physical = inst.uses().filter_map(Operand::phys).any(|reg| !self.reserved.overlaps(reg));
                if !self.f.is_erased(def)
                    && inst.defs().all(Operand::is_dead)
                    && !reads_physical
                    && self.f.is_safe_to_move(inst, &mut false)
                    && inst.opcode != Opcode::INLINEASM
                {
                    pending.extend(
                        inst.ops
                            .iter()
                            .filter_map(Operand::vreg)
                            .filter(|&used| self.f.class(used).is_sgpr() == self.f.class(reg).is_sgpr()),
                    );
                    self.f.erase(def);
                }
            }
        }
    }

    fn slot(&mut self, reg: VReg) -> FrameIndex {
        let (class, original) = (self.f.class(reg), self.original(reg));
        let kind = if class.is_sgpr() { ObjectUse::ScalarSpill } else { ObjectUse::VectorSpill };
        *self.families[original]
            .slot
            .get_or_insert_with(|| self.f.frame.add(kind, class.bits() / 8, class.bits().min(32) / 8))
    }

    /// Turns a whole copy to or from `reg` into the store or the load itself.
    fn fold_copy(&mut self, id: InstId, reg: VReg) -> bool {
        let (true, &[to, from]) = (self.f[id].is_copy(), &self.f[id].ops[..]) else { return false };
        let (is_store, class) = (to.vreg() == Some(reg), self.f.class(reg));
        let Some(other) = if is_store { from } else { to }
            .reg()
            .filter(|_| to.sub.is_none() && from.sub.is_none() && !from.is_undef())
        else {
            return false;
        };
        let is_spillable = match other {
            Reg::Phys(other) => {
                class.limited(Limits::NO_M0 | Limits::NO_EXEC).contains(other, &self.f.target)
                    && (other.is_numbered_sgpr() || !self.reserved.overlaps(other))
            }
            Reg::Virt(other) => self.f.class(other).common(class).is_some() && other != reg,
        };
        if !is_spillable {
            return false;
        }
        let slot = self.slot(reg);
        let sibling_def = other
            .virt()
            .filter(|&other| is_store && self.original(other) == self.original(reg))
            .and_then(|other| self.f.def(other));
        let pos = match sibling_def {
            Some(def)
                if self.f[def].may_load()
                    && self.f[def].ops[1].frame_index() == Some(slot)
                    && self.f[def].is(Flags::SPILL) =>
            {
                None
            }
            // Stored at once, the value frees its register as soon as its uses end.
            Some(def)
                if self.families[self.original(reg)].has_one_def
                    && self.f.block_of(def) == self.f.block_of(id)
                    && !self.f[def].is_terminator() =>
            {
                Some(Pos::After(def))
            }
            _ => Some(Pos::Before(id)),
        };
        match pos {
            Some(Pos::Before(_)) => {
                self.f.replace(id, slot_access(self.f, other, slot, is_store).because(Reason::Spill))
            }
            _ => {
                pos.into_iter().for_each(|pos| _ = self.insert(pos, slot_access(self.f, other, slot, true)));
                self.f.erase(id);
                other.virt().into_iter().for_each(|other| self.erase_unused_definitions(other));
            }
        }
        true
    }

    fn spill_around(&mut self, run: &[InstId], reg: VReg) -> Result<VReg> {
        let (first, last) = (run[0], run[run.len() - 1]);
        let inst = &self.f[first];
        let reads = inst.ops.iter().any(|op| op.vreg() == Some(reg) && op.reads_reg());
        let writes = inst.writes(reg)
            && run.iter().any(|&id| !self.f[id].def_is_dead(reg))
            && inst.opcode != Opcode::IMPLICIT_DEF;
        if writes && inst.is_terminator() && inst.opcode.without_terminator().is_none() {
            return Err(Error::not_built(inst.origin, "spilling the result of a branch"));
        }
        let (slot, piece) = (self.slot(reg), self.new_sibling(reg));
        self.f.constrain_class(piece, self.f.class(reg).limited(Limits::NO_M0 | Limits::NO_EXEC));
        run.iter().for_each(|&id| self.rename(id, reg, piece));
        // The slot is then filled in steps, none of which repeats another.
        let original = self.original(reg);
        self.families[original].has_one_def &= !(reads && writes);
        if reads {
            self.insert(Pos::Before(first), slot_access(self.f, piece, slot, false));
        }
        if writes {
            self.insert(Pos::After(last), slot_access(self.f, piece, slot, true));
        }
        classes::widen_class(self.f, piece);
        Ok(piece)
    }

    /// A register with one definition needs no store that another has always come before.
    pub(super) fn drop_repeated_stores(&mut self) {
        let mut stores = SecondaryMap::<FrameIndex, Vec<InstId>>::new();
        for id in self.f.find_flagged(Flags::SPILL).into_iter().filter(|&id| self.f[id].may_store()) {
            self.f[id].ops[1].frame_index().into_iter().for_each(|slot| stores[slot].push(id));
        }
        for slot in self.families.values().filter(|family| family.has_one_def).filter_map(|family| family.slot) {
            let dominators = self.dominators.get_or_insert_with(|| Dominators::new(self.f));
            for (index, &id) in stores[slot].iter().enumerate() {
                let precedes =
                    |(position, &other): (usize, &InstId)| match (self.f.block_of(other), self.f.block_of(id)) {
                        (a, b) if a == b => position < index,
                        (a, b) => dominators.dominates(a, b),
                    };
                if stores[slot].iter().enumerate().any(precedes) {
                    self.f.erase(id);
                }
            }
        }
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
