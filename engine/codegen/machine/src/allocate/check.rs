//! A check of the allocation that knows nothing of live intervals.
//!
//! Each register of the program may by now be several pieces and a spill slot. The code is followed forwards, noting
//! for each half of each of those whether it may be stale: because the value has been written elsewhere since, or
//! because something else has taken its place. Reading a stale half is a fault.

use std::ops::Range;

use fixedbitset::FixedBitSet;
use wavebolt_mir::*;

use super::greedy::Greedy;

#[derive(Clone, Default)]
struct State {
    /// The halves whose register of the program has a value on some path.
    defined: FixedBitSet,
    stale: FixedBitSet,
}

/// Some halves of a piece or of a slot.
struct Place {
    original: VReg,
    /// The number of the first half of the whole, and the halves meant within it.
    first: usize,
    halves: Range<usize>,
}

struct Checker<'a> {
    greedy: &'a Greedy<'a>,
    first_of_piece: SecondaryMap<VReg, usize>,
    slots: SecondaryMap<FrameIndex, Option<(VReg, usize)>>,
    /// By original: the first half of each of its pieces and of its slot.
    members: SecondaryMap<VReg, Vec<usize>>,
    /// By physical unit: the halves that were put there.
    tenants: Vec<Vec<usize>>,
}

pub(super) fn check(greedy: &Greedy) -> Result<()> {
    let (f, (first_of_piece, slots, members)) = (&*greedy.f, Default::default());
    let mut checker = Checker { greedy, first_of_piece, slots, members, tenants: vec![Vec::new(); PhysReg::UNITS] };
    let count = checker.number();
    let empty = State { defined: FixedBitSet::with_capacity(count), stale: FixedBitSet::with_capacity(count) };
    let (mut incoming, mut changed) = (SecondaryMap::<BlockId, State>::with_default(empty), true);
    while std::mem::take(&mut changed) {
        for block in reverse_post_order(f) {
            let mut state = incoming[block].clone();
            f.insts(block).try_for_each(|id| checker.step(&f[id], &mut state))?;
            for &succ in f.succs(block) {
                changed |=
                    !state.defined.is_subset(&incoming[succ].defined) || !state.stale.is_subset(&incoming[succ].stale);
                incoming[succ].defined.union_with(&state.defined);
                incoming[succ].stale.union_with(&state.stale);
            }
        }
    }
    Ok(())
}

impl Checker<'_> {
    /// Numbers the halves, and returns how many there are.
    fn number(&mut self) -> usize {
        let mut count = 0;
        for (reg, physical) in
            self.greedy.matrix.assigned.iter().filter_map(|(reg, physical)| Some((reg, (*physical)?)))
        {
            self.first_of_piece[reg] = count;
            self.members[self.greedy.original(reg)].push(count);
            physical.units().zip(count..).for_each(|(unit, half)| self.tenants[unit].push(half));
            count += physical.units().len();
        }
        for (original, slot) in
            self.greedy.families.iter().filter_map(|(original, family)| Some((original, family.slot?)))
        {
            self.slots[slot] = Some((original, count));
            self.members[original].push(count);
            count += self.greedy.f.class(original).halves() as usize;
        }
        count
    }

    fn physical(&self, op: &Operand) -> Option<PhysReg> {
        op.phys().or_else(|| Some(self.greedy.matrix.assigned[op.vreg()?]?.sub(op.sub)))
    }

    fn place(&self, op: &Operand) -> Option<Place> {
        let piece = op
            .vreg()
            .filter(|_| self.physical(op).is_some())
            .map(|reg| (self.greedy.original(reg), self.first_of_piece[reg]));
        let (original, first) = piece.or_else(|| self.slots[op.frame_index()?])?;
        let (start, count) = (
            op.sub.offset() as usize,
            if op.sub.is_none() { self.greedy.f.class(original).halves() } else { op.sub.halves() },
        );
        Some(Place { original, first, halves: start..start + count as usize })
    }

    fn step(&self, inst: &Inst, state: &mut State) -> Result<()> {
        let is_store = inst.is(Flags::SPILL) && inst.may_store();
        let is_result = |index: usize| inst.ops[index].is_def() || (is_store && index == 1);
        let places = |results: bool| {
            (0..inst.ops.len())
                .filter(move |&index| is_result(index) == results)
                .filter_map(|index| Some((&inst.ops[index], self.place(&inst.ops[index])?)))
        };
        let is_move = inst.is_copy() || (inst.is(Flags::SPILL) && inst.may_access_memory());
        let moved = places(true)
            .zip(places(false))
            .find(|((_, to), (_, from))| is_move && to.original == from.original && to.halves == from.halves);
        let was_stale: Option<Vec<bool>> =
            moved.map(|(_, (_, from))| from.halves.map(|half| state.stale[from.first + half]).collect());
        let is_stale = |(op, place): (&Operand, Place)| {
            !op.is_undef()
                && place.halves.into_iter().any(|half| state.stale[place.first + half] && op.lanes() >> half & 1 != 0)
        };
        if was_stale.is_none() && inst.opcode != Opcode::KILL && places(false).any(is_stale) {
            return Err(Error::internal(
                inst.origin,
                format!("the allocation loses a source of {}", self.greedy.f.show(inst)),
            ));
        }
        self.overwrite(inst, state);
        for (op, place) in places(true) {
            // A piece that is computed again holds the value that the others do.
            let is_repeat = inst.origin.reason == Some(Reason::Spill) && !is_move;
            if was_stale.is_none() && !is_repeat {
                self.redefine(&place, op.is_undef(), inst.opcode != Opcode::IMPLICIT_DEF, state);
            }
            place.halves.enumerate().for_each(|(nth, half)| {
                state.stale.set(place.first + half, was_stale.as_ref().is_some_and(|stale| stale[nth]))
            });
        }
        Ok(())
    }

    fn overwrite(&self, inst: &Inst, state: &mut State) {
        let moves_nothing = inst.is_copy()
            && self.physical(&inst.ops[0]) == self.physical(&inst.ops[1])
            && inst.ops[0].phys().is_some();
        let clobbered = self.greedy.f.preserved_by(inst).map(RegSet::complement).unwrap_or_default();
        for reg in inst.defs().filter(|_| !moves_nothing).filter_map(|op| self.physical(op)).chain(clobbered.iter()) {
            reg.units()
                .flat_map(|unit| &self.tenants[unit])
                .for_each(|&half| state.stale.set(half, state.defined[half]));
        }
    }

    /// The program writes some halves of a register, which leaves them stale everywhere else.
    fn redefine(&self, place: &Place, drops_rest: bool, has_value: bool, state: &mut State) {
        for &first in &self.members[place.original] {
            let whole =
                first..first + if drops_rest { self.greedy.f.class(place.original).halves() as usize } else { 0 };
            for set in [&mut state.defined, &mut state.stale] {
                set.remove_range(whole.clone());
                set.set_range(first + place.halves.start..first + place.halves.end, has_value);
            }
        }
    }
}
