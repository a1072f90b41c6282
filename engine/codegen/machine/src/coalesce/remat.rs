//! Computing a value again instead of copying it, and removing the definitions that this leaves unused.

use smallvec::SmallVec;
use wavebolt_mir::*;

use super::Coalescer;
use crate::liveness::{Intervals, Slot};

/// Whether every register that `def` reads holds the same value at `slot`.
pub fn operands_available(f: &MachineFunction, intervals: &Intervals, def: InstId, slot: Slot) -> bool {
    let (inst, original) = (&f[def], intervals.slots.of(def));
    inst.uses().filter(|op| !op.is_undef()).all(|op| match op.reg() {
        Some(Reg::Virt(reg)) => {
            let interval = &intervals[reg];
            let mut ranges = interval.lane_ranges().filter(|(lanes, _)| lanes & op.sub.lanes() != 0);
            interval.main.value_at(original) == interval.main.value_at(slot.base())
                && ranges.all(|(_, range)| range.value_at(original) == range.value_at(slot.base()))
        }
        Some(Reg::Phys(reg)) => reg.is_constant() || f.is_ignorable_use(inst, op),
        None => true,
    })
}

/// Erases those of `pending` whose results are all dead, and whatever that leaves dead in turn. Returns the
/// registers whose intervals changed.
pub fn erase_dead_defs(f: &mut MachineFunction, intervals: &mut Intervals, mut pending: Vec<InstId>) -> Vec<VReg> {
    let mut changed = Vec::new();
    while let Some(id) = pending.pop() {
        let inst = &f[id];
        if f.is_erased(id)
            || !inst.defs().all(Operand::is_dead)
            || inst.opcode == Opcode::INLINEASM
            || !f.is_safe_to_move(inst, &mut false)
        {
            continue;
        }
        let regs: SmallVec<[VReg; 4]> = inst.ops.iter().filter_map(Operand::vreg).collect();
        let reserved = inst.uses().any(|op| op.phys().is_some()).then(|| f.reserved_regs());
        let reads_allocatable =
            inst.uses().filter_map(Operand::phys).any(|reg| reserved.is_some_and(|set| !set.overlaps(reg)));
        if reads_allocatable {
            // The physical register's life must still end somewhere.
            let kept: SmallVec<[Operand; 2]> = inst.ops.iter().filter(|op| op.phys().is_some()).copied().collect();
            f.replace(id, f.make(Opcode::KILL, kept));
        } else {
            f.erase(id);
        }
        for reg in regs {
            intervals.update(f, reg);
            intervals.fix_flags(f, reg);
            pending.extend(f.defs(reg).iter().filter(|&&def| f[def].def_is_dead(reg)));
            changed.push(reg);
        }
    }
    changed
}

impl Coalescer<'_> {
    /// Replaces `copy` by the cheap instruction that defines its source.
    pub(super) fn rematerialize(&mut self, copy: InstId) -> bool {
        let (to, from, slot) = (self.f[copy].ops[0], self.f[copy].ops[1], self.intervals.slots.of(copy));
        let Some((source, def)) = from.vreg().and_then(|reg| Some((reg, self.defining_inst(reg, slot)?))) else {
            return false;
        };
        if !self.f[def].is(Flags::CHEAP) {
            return false;
        }
        let (inst, f) = (self.f[def].clone(), &mut *self.f);
        // A whole copy of a tuple that has one part defined needs only that part.
        let is_whole = from.sub.is_none() && to.sub.is_none() && to.vreg().is_some();
        let part = inst.ops[0].sub;
        let (to, from) = if is_whole && !part.is_none() {
            (to.part(part).with(OpFlags::UNDEF), from.part(part))
        } else {
            (to, from)
        };
        let defines_all = inst.ops[0].vreg() == Some(source) && (inst.ops[0].sub.is_none() || inst.ops[0].is_undef());
        let is_possible = defines_all
            && inst.ops[0].sub == from.sub
            && (to.sub.is_none() || to.is_undef())
            && f.is_rematerializable(&inst)
            && operands_available(f, &self.intervals, def, slot);
        let fits = match to.reg().filter(|_| is_possible) {
            Some(Reg::Virt(reg)) => {
                f.constrained_class(&inst, 0, f.class(reg), to.sub).map(|class| f.set_class(reg, class)).is_some()
            }
            Some(Reg::Phys(_)) => from.sub.is_none() && f.is_register_legal(&inst, 0, &to),
            None => false,
        };
        if !fits {
            return false;
        }
        let mut repeated = inst;
        repeated.ops[0] = to;
        repeated.ops.extend(f[copy].ops[2..].iter().copied());
        let regs: SmallVec<[VReg; 4]> = repeated.ops.iter().filter_map(Operand::vreg).chain([source]).collect();
        f.replace(copy, repeated);
        regs.into_iter().for_each(|reg| self.refresh(reg));
        erase_dead_defs(self.f, &mut self.intervals, vec![def]);
        true
    }
}
