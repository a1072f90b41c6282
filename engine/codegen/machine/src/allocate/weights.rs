//! What it would cost to spill a register, and which registers it would like to share.

use smallvec::SmallVec;
use wavebolt_mir::*;

use super::greedy::{Greedy, Stage};

impl Greedy<'_> {
    /// Sets the weight and the hints of `reg`.
    pub(super) fn weigh(&mut self, reg: VReg) {
        let (f, range, slots) = (&*self.f, &self.intervals[reg].main, &self.intervals.slots);
        let mut insts = SmallVec::<[InstId; 16]>::from_slice(f.defs(reg));
        insts.extend_from_slice(f.users(reg));
        insts.sort_unstable();
        let (mut total, mut hints) = (0f32, SmallVec::<[(Reg, f32); 4]>::new());
        for id in insts.chunk_by(InstId::eq).map(|same| same[0]) {
            let (inst, block) = (&f[id], f.block_of(id));
            if inst.opcode == Opcode::IMPLICIT_DEF || (inst.is_copy() && inst.ops[0].same_value(&inst.ops[1])) {
                continue;
            }
            let own = inst.ops.iter().filter(|op| op.vreg() == Some(reg));
            let (reads, writes) = own.fold((false, false), |seen, op| (seen.0 | op.reads_reg(), seen.1 | op.is_def()));
            let leaves_loop = || {
                self.loops
                    .innermost(block)
                    .is_some_and(|id| f.succs(block).iter().any(|&succ| !self.loops.contains(id, succ)))
            };
            let is_induction = writes && leaves_loop() && range.is_live_at(slots.end(block).previous());
            let weight = (f32::from(reads) + f32::from(writes))
                * self.frequencies.of(block) as f32
                * if is_induction { 3.0 } else { 1.0 };
            total += weight;
            match self.copy_partner(inst, reg).map(|hint| (hint, hints.iter_mut().find(|entry| entry.0 == hint))) {
                Some((_, Some(entry))) => entry.1 += weight,
                Some((hint, None)) => hints.push((hint, weight)),
                None => {}
            }
        }
        let is_saved = |hint: Reg| hint.phys().is_some_and(|reg| self.callee_saved.overlaps(reg));
        hints.sort_unstable_by(|a, b| {
            (b.0.phys().is_some().cmp(&a.0.phys().is_some()))
                .then(b.1.total_cmp(&a.1))
                .then((is_saved(a.0), a.0).cmp(&(is_saved(b.0), b.0)))
        });
        total *= if hints.is_empty() { 1.0 } else { 1.01 };
        total *= if self.is_repeatable(reg) { 0.5 } else { 1.0 };
        let spans_nothing = range.0.iter().all(|segment| {
            slots.between(segment.start.dead(), segment.end.base()).all(|id| f.is_erased(id))
                && segment.end <= slots.end(slots.block_at(segment.start))
        });
        let state = &mut self.states[reg];
        let is_unspillable = state.weight == f32::INFINITY
            || state.stage == Stage::Done
            || (spans_nothing && self.matrix.fixed.calls_across(range).next().is_none());
        state.weight = if is_unspillable { f32::INFINITY } else { total / (range.size() + 25 * 16) as f32 };
        let start = self.hints.len() as u32;
        // A hint of another width pairs a half with a whole register, and outranks the copies.
        match f.hint(reg).filter(|&hint| hints.is_empty() || f.reg_class(hint).bits() != f.class(reg).bits()) {
            Some(hint) => self.hints.push(hint),
            None => self.hints.extend(hints.iter().map(|hint| hint.0)),
        }
        state.hints = (start, self.hints.len() as u32);
    }

    /// What `reg` would have to be for the copy `inst` to move nothing.
    pub(super) fn copy_partner(&self, inst: &Inst, reg: VReg) -> Option<Reg> {
        let (true, [a, b, ..]) = (inst.is_copy(), &inst.ops[..]) else { return None };
        let (own, other) = if a.vreg() == Some(reg) { (a, b) } else { (b, a) };
        let (class, target) = (self.f.class(reg), &self.f.target);
        match other.reg()? {
            Reg::Virt(partner) => (own.sub == other.sub && partner != reg).then_some(partner.into()),
            Reg::Phys(physical) => {
                let whole = if own.sub.is_none() { physical } else { physical.containing(own.sub, class.halves())? };
                (class.contains(whole, target) && !self.reserved.overlaps(whole)).then_some(whole.into())
            }
        }
    }

    /// Whether every value of `reg` could be computed again where it is used.
    fn is_repeatable(&self, reg: VReg) -> bool {
        let (f, slots) = (&*self.f, &self.intervals.slots);
        let is_available = |def: InstId| {
            f[def].uses().all(|op| op.vreg().is_none())
                || f.users(reg)
                    .iter()
                    .all(|&user| crate::coalesce::operands_available(f, &self.intervals, def, slots.of(user)))
        };
        let is_repeatable =
            |value| slots.inst_at(value).is_some_and(|def| f.is_rematerializable(&f[def]) && is_available(def));
        let may_be = f.defs(reg).iter().any(|&def| f[def].is(Flags::REMAT)) || self.intervals[reg].main.is_empty();
        self.constant_of(reg).is_some() || (may_be && self.intervals[reg].main.values().all(is_repeatable))
    }
}
