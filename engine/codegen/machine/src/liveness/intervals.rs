//! The live intervals of a function's virtual registers.
//!
//! An interval can always be computed from the register's operands, so a pass that changes them asks for it again.

use smallvec::SmallVec;
use wavebolt_mir::*;

use super::solver::{Access, Effect, Solver};
use super::{Interval, LiveRange, Slot, Slots};

pub struct Intervals {
    pub slots: Slots,
    intervals: Vec<Interval>,
    /// For a register that is newer than the table.
    empty: Interval,
    solver: Solver,
    /// Kept for their storage: one register's accesses, and those of one part of it.
    accesses: Vec<Access>,
    part_accesses: Vec<Access>,
}

impl std::ops::IndexMut<VReg> for Intervals {
    fn index_mut(&mut self, reg: VReg) -> &mut Interval {
        if reg.index() >= self.intervals.len() {
            self.intervals.resize_with(reg.index() + 1, Interval::default);
        }
        &mut self.intervals[reg.index()]
    }
}

impl std::ops::Index<VReg> for Intervals {
    type Output = Interval;

    #[inline]
    fn index(&self, reg: VReg) -> &Interval {
        self.intervals.get(reg.index()).unwrap_or(&self.empty)
    }
}

impl Intervals {
    pub fn new(f: &MachineFunction) -> Intervals {
        Intervals::of_some(f, |_| true)
    }

    /// With intervals only for the registers that are `wanted`.
    pub fn of_some(f: &MachineFunction, wanted: impl Fn(VReg) -> bool) -> Intervals {
        let mut all = Intervals::unfilled(f);
        f.vregs().rev().filter(|&reg| !f.defs(reg).is_empty() && wanted(reg)).for_each(|reg| all.update(f, reg));
        all
    }

    /// With no intervals until they are asked for.
    pub fn unfilled(f: &MachineFunction) -> Intervals {
        let (intervals, empty, accesses, part_accesses) = Default::default();
        Intervals { slots: Slots::new(f), solver: Solver::new(f), intervals, empty, accesses, part_accesses }
    }

    /// Numbers a newly inserted instruction. True if that meant numbering and computing everything again.
    pub fn add_inst(&mut self, f: &MachineFunction, id: InstId) -> bool {
        let is_full = !self.slots.insert(f, id);
        if is_full {
            *self = Intervals::new(f);
        }
        is_full
    }

    /// Computes the interval of `reg` again.
    pub fn update(&mut self, f: &MachineFunction, reg: VReg) {
        self.update_lanes(f, reg, u64::MAX, Vec::new());
    }

    /// Likewise, where only the `changed` lanes can differ from what `parts` says.
    pub fn update_lanes(
        &mut self,
        f: &MachineFunction,
        reg: VReg,
        changed: LaneMask,
        mut parts: Vec<(LaneMask, LiveRange)>,
    ) {
        let all_lanes = f.class(reg).lanes();
        self.gather(f, reg);
        if self.accesses.iter().all(|access| access.lanes == all_lanes) {
            self[reg] =
                Interval { main: self.solver.range(f, &self.slots, &self.accesses, all_lanes), parts: Vec::new() };
            return;
        }
        parts.retain_mut(|part| {
            part.0 &= !changed;
            part.0 != 0
        });
        let masks = partition(all_lanes & changed, &self.accesses);
        parts.reserve(masks.len());
        for &lanes in &masks {
            let concerns = |access: &&Access| access.lanes & lanes != 0 || access.effect == Effect::FirstDef;
            self.part_accesses.clear();
            self.part_accesses.extend(self.accesses.iter().filter(concerns));
            let range = self.solver.range(f, &self.slots, &self.part_accesses, lanes);
            if !range.is_empty() {
                parts.push((lanes, range));
            }
        }
        self[reg] = Interval::of_parts(parts, all_lanes);
    }

    /// The instructions that define `reg`; if they are many, only those within `span`, both ends included.
    pub fn defs_near(&self, f: &MachineFunction, reg: VReg, (from, to): (Slot, Slot)) -> SmallVec<[InstId; 8]> {
        if f.defs(reg).len() <= 8 {
            return SmallVec::from_slice(f.defs(reg));
        }
        let segments = self[reg].main.from(from.base()).iter().take_while(|segment| segment.start <= to.dead());
        let values = segments.filter(|segment| segment.start == segment.value);
        values.filter_map(|segment| self.slots.inst_at(segment.value)).collect()
    }

    /// Lists the operands of `reg` in order.
    fn gather(&mut self, f: &MachineFunction, reg: VReg) {
        let all_lanes = f.class(reg).lanes();
        self.accesses.clear();
        for (insts, is_def) in [(f.defs(reg), true), (f.users(reg), false)] {
            for &id in insts {
                let (inst, at, block) = (&f[id], self.slots.of(id), f.block_of(id));
                for (index, op) in inst.ops.iter().enumerate().filter(|(_, op)| op.vreg() == Some(reg)) {
                    let (effect, is_early) = match (op.is_def(), op.is_undef()) {
                        (true, true) if is_def => (Effect::FirstDef, op.is_early_clobber()),
                        (true, false) if is_def => (Effect::Def, op.is_early_clobber()),
                        (false, false) if !is_def => {
                            let result = if op.is_tied() { inst.tied_to(index) } else { None };
                            (Effect::Use, result.is_some_and(|result| inst.ops[result].is_early_clobber()))
                        }
                        _ => continue,
                    };
                    let slot = if is_early { at.early() } else { at.register() };
                    self.accesses.push(Access { slot, effect, block, lanes: all_lanes & op.lanes() });
                }
            }
        }
        if !self.accesses.is_sorted_by_key(|access| (access.slot, access.effect)) {
            self.accesses.sort_unstable_by_key(|access| (access.slot, access.effect));
        }
    }

    /// The one block that `reg` is live in, if it is neither live into nor out of it.
    pub fn only_block(&self, reg: VReg) -> Option<BlockId> {
        let range = &self[reg].main;
        let block = self.slots.block_at(range.0.first()?.start);
        (!range.start().is_block_start() && range.end() < self.slots.end(block)).then_some(block)
    }

    /// The blocks that `reg` is live anywhere in, in layout order.
    pub fn live_blocks(&self, f: &MachineFunction, reg: VReg) -> Vec<BlockId> {
        let place = |slot| f.position(self.slots.block_at(slot));
        let spans = self[reg]
            .main
            .0
            .iter()
            .flat_map(|segment| &f.layout()[place(segment.start)..=place(segment.end.previous())]);
        let mut blocks: Vec<BlockId> = spans.copied().collect();
        blocks.dedup();
        blocks
    }

    /// Makes the dead and undef flags of `reg`'s operands agree with its interval.
    pub fn fix_flags(&self, f: &mut MachineFunction, reg: VReg) {
        (0..f.defs(reg).len()).for_each(|index| self.fix_def_flags(f, reg, f.defs(reg)[index]));
        for index in 0..f.users(reg).len() {
            let id = f.users(reg)[index];
            let is_undefined = |op: &Operand| !self[reg].is_any_live(op.lanes(), self.slots.of(id));
            f.mark_operands(id, OpFlags::UNDEF, |op| {
                (op.vreg() == Some(reg) && !op.is_def() && is_undefined(op)).then_some(true)
            });
        }
    }

    /// Likewise, for its definition by `id` alone.
    pub fn fix_def_flags(&self, f: &mut MachineFunction, reg: VReg, id: InstId) {
        let (range, is_own) = (&self[reg].main, |op: &Operand| op.is_def() && op.vreg() == Some(reg));
        let slot = self.slots.of(id);
        f.mark_operands(id, OpFlags::DEAD, |op| is_own(op).then(|| !range.is_live_at(slot.dead())));
        f.mark_operands(id, OpFlags::UNDEF, |op| is_own(op).then(|| op.sub.is_some() && !range.is_live_at(slot)));
    }
}

/// The sets of lanes that no access tells apart.
fn partition(all_lanes: LaneMask, accesses: &[Access]) -> SmallVec<[LaneMask; 32]> {
    let mut masks = SmallVec::<[LaneMask; 32]>::from_slice(&[all_lanes]);
    for access in accesses.iter().filter(|access| access.lanes != all_lanes) {
        let mut unplaced = access.lanes & all_lanes;
        for index in 0..masks.len() {
            let (inside, outside) = (masks[index] & unplaced, masks[index] & !unplaced);
            if inside != 0 && outside != 0 {
                masks[index] = inside;
                masks.push(outside);
            }
            unplaced &= !inside;
            if unplaced == 0 {
                break;
            }
        }
    }
    masks
}
