//! Which virtual register occupies each physical one at each slot.

use smallvec::SmallVec;
use wavebolt_mir::*;

use crate::liveness::{FixedRanges, Interval, Intervals, LiveRange, Segment, Slot};

/// A start, an end, and the register that is there between them.
type Occupant = (Slot, Slot, VReg);

pub(super) struct Matrix {
    /// By unit, sorted.
    occupants: SparseMap<Vec<Occupant>>,
    /// A unit is a half where halves are allocated, and a dword otherwise.
    halves_per_unit: usize,
    pub fixed: FixedRanges,
    pub assigned: SecondaryMap<VReg, Option<PhysReg>>,
}

impl Matrix {
    pub fn new(f: &MachineFunction, intervals: &Intervals, reserved: &RegSet, is_scalar: bool) -> Matrix {
        let halves_per_unit = if f.target.uses_real_true16() { 1 } else { 2 };
        let fixed = FixedRanges::new(f, &intervals.slots, reserved, is_scalar);
        Matrix { occupants: SparseMap::default(), halves_per_unit, fixed, assigned: f.vreg_map() }
    }

    /// Whether `test` holds for some unit of `physical` and a range that `interval` would put there.
    #[inline]
    fn any_placed<'a>(
        halves_per_unit: usize,
        interval: &'a Interval,
        physical: PhysReg,
        mut test: impl FnMut(usize, &'a LiveRange) -> bool,
    ) -> bool {
        let (start, shift) = (physical.units().start, halves_per_unit - 1);
        let units = start >> shift..(physical.units().end + shift) >> shift;
        if interval.parts.is_empty() {
            return { units }.any(|unit| test(unit, &interval.main));
        }
        units.zip(0..).any(|(unit, index)| {
            let unit_lanes: LaneMask = ((1 << halves_per_unit) - 1) << (index << shift);
            interval.parts.iter().any(|(lanes, range)| lanes & unit_lanes != 0 && test(unit, range))
        })
    }

    fn list(&self, unit: usize) -> &[Occupant] {
        self.occupants.get(unit).map_or(&[], Vec::as_slice)
    }

    pub fn assign(&mut self, reg: VReg, interval: &Interval, physical: PhysReg) {
        self.assigned[reg] = Some(physical);
        Matrix::any_placed(self.halves_per_unit, interval, physical, |unit, range| {
            let list = self.occupants.get_or_insert_with(unit, || Vec::with_capacity(16));
            for &Segment { start, end, .. } in &range.0 {
                let from = list.partition_point(|entry| entry.1 <= start);
                // Both halves of a dword may be live at once, as parts of one unit.
                match list[from..].iter().take_while(|entry| entry.0 < end).count() {
                    0 => list.insert(from, (start, end, reg)),
                    count => {
                        list[from] = (start.min(list[from].0), end.max(list[from + count - 1].1), reg);
                        list.drain(from + 1..from + count);
                    }
                }
            }
            false
        });
    }

    pub fn unassign(&mut self, reg: VReg) {
        let step = self.halves_per_unit;
        for half in self.assigned[reg].take().into_iter().flat_map(|physical| physical.units().step_by(step)) {
            self.occupants.entry(half / step).retain(|entry| entry.2 != reg);
        }
    }

    fn overlapping<'a>(&'a self, unit: usize, range: &'a LiveRange) -> impl Iterator<Item = VReg> + 'a {
        let list = self.list(unit);
        range.0.iter().flat_map(move |segment| {
            let later = &list[list.partition_point(|entry| entry.1 <= segment.start)..];
            later.iter().take_while(|entry| entry.0 < segment.end).map(|entry| entry.2)
        })
    }

    #[inline]
    pub fn is_occupied(&self, interval: &Interval, physical: PhysReg) -> bool {
        Matrix::any_placed(self.halves_per_unit, interval, physical, |unit, range| {
            let mut later = self.list(unit);
            range.0.iter().any(|segment| {
                later = &later[later.partition_point(|entry| entry.1 <= segment.start)..];
                later.first().is_some_and(|entry| entry.0 < segment.end)
            })
        })
    }

    /// Those of `among` that `interval` could take, as far as other virtual registers go.
    pub fn unoccupied<'a>(
        &'a self,
        interval: &'a Interval,
        among: &'a [PhysReg],
    ) -> impl Iterator<Item = PhysReg> + 'a {
        // Most are ruled out by one look: at what last took their first unit, against a stretch of the first lane.
        let first_lane = interval.lane_ranges().find(|(lanes, _)| lanes & 1 != 0).and_then(|(_, range)| range.0.last());
        let (start, end) = first_lane.map_or_else(Default::default, |segment| (segment.start, segment.end));
        among.iter().copied().filter(move |&physical| {
            let last = self.list(physical.units().start >> (self.halves_per_unit - 1)).last();
            !last.is_some_and(|last| last.0 < end && start < last.1) && !self.is_occupied(interval, physical)
        })
    }

    /// For each unit in turn, the registers in the way; none if some unit has `limit` of them.
    pub fn interference(&self, interval: &Interval, physical: PhysReg, limit: usize) -> Option<SmallVec<[VReg; 16]>> {
        let mut regs = SmallVec::<[VReg; 16]>::new();
        let is_crowded = Matrix::any_placed(self.halves_per_unit, interval, physical, |unit, range| {
            let first = regs.len();
            self.overlapping(unit, range).any(|reg| {
                if !regs[first..].contains(&reg) {
                    regs.push(reg);
                }
                regs.len() - first == limit
            })
        });
        (!is_crowded).then_some(regs)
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

    fn lists(&self, physical: PhysReg) -> impl Iterator<Item = &[Occupant]> {
        physical.units().step_by(self.halves_per_unit).map(|half| self.list(half / self.halves_per_unit))
    }

    fn fixed_occupation<'a>(
        &'a self,
        f: &'a MachineFunction,
        physical: PhysReg,
        from: Slot,
        to: Slot,
    ) -> impl Iterator<Item = (Slot, Slot)> + 'a {
        let named = physical
            .dword_slots()
            .filter_map(|dword| self.fixed.of(dword))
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
        physical.units().any(|half| !self.list(half / self.halves_per_unit).is_empty())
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
        let clashes = |unit: usize, range: &LiveRange| {
            let Some(fixed) = self.fixed.of(unit * self.halves_per_unit / 2) else { return false };
            range.0.iter().any(|segment| {
                let mut overlapping = fixed.from(segment.start).iter().take_while(|other| other.start < segment.end);
                overlapping.any(|other| !is_shared_copy(other.start.max(segment.start)))
            })
        };
        self.fixed.calls_across(&interval.main).any(|mask| !f.reg_masks[mask].contains(physical))
            || Matrix::any_placed(self.halves_per_unit, interval, physical, clashes)
    }
}

fn within(list: &[Occupant], from: Slot, to: Slot) -> &[Occupant] {
    let later = &list[list.partition_point(|entry| entry.1 <= from)..];
    &later[..later.partition_point(|entry| entry.0 < to)]
}
