//! Which virtual register occupies each physical one at each slot.

use smallvec::SmallVec;
use wavebolt_mir::*;

use crate::liveness::{FixedRanges, Interval, Intervals, LiveRange, Slot};

pub(super) struct Matrix {
    /// For each unit, the sorted (start, end, occupant).
    occupants: Vec<Vec<(Slot, Slot, VReg)>>,
    /// A unit is a half where halves are allocated, and a dword otherwise.
    halves_per_unit: usize,
    pub fixed: FixedRanges,
    pub assigned: SecondaryMap<VReg, Option<PhysReg>>,
}

impl Matrix {
    pub fn new(f: &MachineFunction, intervals: &Intervals, reserved: &RegSet) -> Matrix {
        let halves_per_unit = if f.target.uses_real_true16() { 1 } else { 2 };
        let fixed = FixedRanges::new(f, &intervals.slots, reserved);
        Matrix {
            occupants: vec![Vec::new(); PhysReg::UNITS / halves_per_unit],
            halves_per_unit,
            fixed,
            assigned: SecondaryMap::new(),
        }
    }

    /// Each unit of `physical`, with a range that `interval` would put there.
    fn placed<'a>(
        &self,
        interval: &'a Interval,
        physical: PhysReg,
    ) -> impl Iterator<Item = (usize, &'a LiveRange)> + use<'a> {
        let step = self.halves_per_unit;
        physical.units().step_by(step).flat_map(move |half| {
            let unit_lanes = ((1 << step) - 1) << (half - physical.units().start);
            interval
                .lane_ranges()
                .filter(move |(lanes, _)| lanes & unit_lanes != 0)
                .map(move |(_, range)| (half / step, range))
        })
    }

    pub fn assign(&mut self, reg: VReg, interval: &Interval, physical: PhysReg) {
        self.assigned[reg] = Some(physical);
        for (unit, range) in self.placed(interval, physical) {
            let list = &mut self.occupants[unit];
            for segment in &range.0 {
                let (mut start, mut end) = (segment.start, segment.end);
                // Both halves of a dword may be live at once, as parts of one unit.
                let from = list.partition_point(|entry| entry.1 <= start);
                let count = list[from..].iter().take_while(|entry| entry.0 < end).count();
                list[from..from + count].iter().for_each(|entry| (start, end) = (start.min(entry.0), end.max(entry.1)));
                list.splice(from..from + count, [(start, end, reg)]);
            }
        }
    }

    pub fn unassign(&mut self, reg: VReg) {
        let step = self.halves_per_unit;
        for half in self.assigned[reg].take().into_iter().flat_map(|physical| physical.units().step_by(step)) {
            self.occupants[half / step].retain(|entry| entry.2 != reg);
        }
    }

    fn overlapping<'a>(&'a self, unit: usize, range: &'a LiveRange) -> impl Iterator<Item = VReg> + 'a {
        let list = &self.occupants[unit];
        range.0.iter().flat_map(move |segment| {
            let later = &list[list.partition_point(|entry| entry.1 <= segment.start)..];
            later.iter().take_while(|entry| entry.0 < segment.end).map(|entry| entry.2)
        })
    }

    pub fn is_occupied(&self, interval: &Interval, physical: PhysReg) -> bool {
        self.placed(interval, physical).any(|(unit, range)| self.overlapping(unit, range).next().is_some())
    }

    /// For each unit, the registers in the way, up to `limit` of them.
    pub fn interference<'a>(
        &'a self,
        interval: &'a Interval,
        physical: PhysReg,
        limit: usize,
    ) -> impl Iterator<Item = SmallVec<[VReg; 4]>> + 'a {
        self.placed(interval, physical).map(move |(unit, range)| {
            let mut regs = SmallVec::<[VReg; 4]>::new();
            for reg in self.overlapping(unit, range) {
                if regs.len() == limit {
                    break;
                }
                regs.extend((!regs.contains(&reg)).then_some(reg));
            }
            regs
        })
    }

    /// What takes `physical` between two slots: virtual registers, and as none the code's own uses and calls.
    pub fn occupation<'a>(
        &'a self,
        f: &'a MachineFunction,
        physical: PhysReg,
        from: Slot,
        to: Slot,
    ) -> impl Iterator<Item = (Slot, Slot, Option<VReg>)> + 'a {
        let assigned = self
            .lists(physical)
            .flat_map(move |list| within(list, from, to))
            .map(|&(start, end, reg)| (start, end, Some(reg)));
        assigned.chain(self.fixed_occupation(f, physical, from, to).map(|(start, end)| (start, end, None)))
    }

    fn lists(&self, physical: PhysReg) -> impl Iterator<Item = &[(Slot, Slot, VReg)]> {
        physical.units().step_by(self.halves_per_unit).map(|half| &self.occupants[half / self.halves_per_unit][..])
    }

    fn fixed_occupation<'a>(
        &'a self,
        f: &'a MachineFunction,
        physical: PhysReg,
        from: Slot,
        to: Slot,
    ) -> impl Iterator<Item = (Slot, Slot)> + 'a {
        let named = self
            .fixed
            .of(physical)
            .iter()
            .flat_map(move |range| range.from(from).iter().take_while(move |segment| segment.start < to));
        let calls = self.fixed.calls[self.fixed.calls.partition_point(|call| call.0 <= from)..]
            .iter()
            .take_while(move |call| call.0 < to);
        let clobbering = calls.filter(move |call| !f.reg_masks[call.1].contains(physical));
        named.map(|segment| (segment.start, segment.end)).chain(clobbering.map(|call| (call.0, call.0.dead())))
    }

    /// The start of the first and the end of the last thing that takes `physical` between two slots.
    pub fn extent(&self, f: &MachineFunction, physical: PhysReg, from: Slot, to: Slot) -> Option<(Slot, Slot)> {
        let assigned = self
            .lists(physical)
            .map(|list| within(list, from, to))
            .filter_map(|list| Some((list.first()?.0, list.last()?.1)));
        assigned.chain(self.fixed_occupation(f, physical, from, to)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
    }

    pub fn is_used(&self, physical: PhysReg) -> bool {
        physical.units().any(|half| !self.occupants[half / self.halves_per_unit].is_empty())
    }

    /// Whether a call or the code's own use of `physical` rules it out. An overlap that starts at a copy between
    /// the two is harmless, as they then hold the same value.
    pub fn is_ruled_out(&self, f: &MachineFunction, intervals: &Intervals, reg: VReg, physical: PhysReg) -> bool {
        let interval = &intervals[reg];
        let is_shared_copy = |slot: Slot| {
            let Some(copy) = intervals.slots.inst_at(slot).map(|id| &f[id]).filter(|inst| inst.is_copy()) else {
                return false;
            };
            let place = |op: &Operand| if op.vreg() == Some(reg) { Some(physical.sub(op.sub)) } else { op.phys() };
            place(&copy.ops[0]).is_some() && place(&copy.ops[0]) == place(&copy.ops[1])
        };
        let clashes = |(unit, range): (usize, &LiveRange)| {
            let fixed = &self.fixed.of(PhysReg::from_units(unit * self.halves_per_unit, 1))[0];
            !fixed.is_empty()
                && range.0.iter().any(|segment| {
                    let mut overlapping =
                        fixed.from(segment.start).iter().take_while(|other| other.start < segment.end);
                    overlapping.any(|other| !is_shared_copy(other.start.max(segment.start)))
                })
        };
        self.fixed.calls_across(&interval.main).any(|mask| !f.reg_masks[mask].contains(physical))
            || self.placed(interval, physical).any(clashes)
    }
}

fn within(list: &[(Slot, Slot, VReg)], from: Slot, to: Slot) -> &[(Slot, Slot, VReg)] {
    let later = &list[list.partition_point(|entry| entry.1 <= from)..];
    &later[..later.partition_point(|entry| entry.0 < to)]
}
