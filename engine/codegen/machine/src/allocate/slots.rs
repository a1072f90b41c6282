//! `stack-slot-coloring`: spill slots that are never live together share their memory, the busiest first.
//! Also `amdgpu-mark-last-scratch-load`: from gfx12, the last reload of a value says that the line can be dropped.

use wavebolt_mir::*;

use crate::liveness::{Intervals, LiveRange};

pub(super) fn share(f: &mut MachineFunction, kind: ObjectUse) {
    let slot_of = |inst: &Inst| {
        inst.ops.get(1)?.frame_index().filter(|&slot| inst.is(Flags::SPILL) && f.frame.objects[slot].kind == kind)
    };
    let accesses: Vec<(InstId, FrameIndex)> =
        f.find_flagged(Flags::SPILL).into_iter().filter_map(|id| Some((id, slot_of(&f[id])?))).collect();
    let mut slots: Vec<FrameIndex> =
        f.frame.objects.iter().filter(|entry| entry.1.kind == kind).map(|entry| entry.0).collect();
    if slots.is_empty() {
        return;
    }
    let (ranges, last_loads) = live_ranges(f, &accesses);
    let (frequencies, mut weights) = (BlockFrequencies::new(f, &Loops::of(f)), SecondaryMap::<FrameIndex, f64>::new());
    accesses.iter().for_each(|&(id, slot)| weights[slot] += frequencies.of(f.block_of(id)));
    let (colors, objects) = (slots.clone(), f.frame.objects.clone());
    colors.iter().for_each(|&slot| f.frame.objects[slot].kind = ObjectUse::Dead);
    slots.retain(|&slot| weights[slot] > 0.0);
    slots.sort_by(|&a, &b| (weights[b] as f32).total_cmp(&(weights[a] as f32)));
    let (mut sharers, mut color_of) = (Vec::<Vec<FrameIndex>>::new(), SecondaryMap::<FrameIndex, usize>::new());
    for slot in slots {
        let fits = |others: &Vec<FrameIndex>| others.iter().all(|&other| !ranges[other].overlaps(&ranges[slot]));
        color_of[slot] = sharers.iter().position(fits).unwrap_or(sharers.len());
        sharers.resize(sharers.len().max(color_of[slot] + 1), Vec::new());
        sharers[color_of[slot]].push(slot);
        let object = &mut f.frame.objects[colors[color_of[slot]]];
        if object.kind == ObjectUse::Dead || object.size < objects[slot].size {
            *object = objects[slot];
        }
    }
    for (id, slot) in accesses {
        let (color, is_last) = (colors[color_of[slot]], f.target.generation() >= Generation::Gfx12 && last_loads[id]);
        f.edit(id, |inst| {
            inst.ops[1] = color.into();
            inst.mem.iter_mut().for_each(|mem| {
                (mem.location, _) = (Location::Frame(color), mem.flags.set(MemFlags::LAST_USE, is_last))
            });
        });
        let reloaded = |&before: &InstId| {
            f[before].may_load()
                && f[before].is(Flags::SPILL)
                && (0..2).all(|index| f[before].ops[index].same_value(&f[id].ops[index]))
        };
        if f[id].may_store() && f.prev(id).filter(reloaded).is_some() {
            f.erase(id);
        } else if f[id].may_store() && kind == ObjectUse::VectorSpill {
            f.info.spilled_vgprs += objects[slot].size.div_ceil(4);
        }
    }
}

/// Where each slot holds a value, and the loads that end one. For the moment, a register stands in for each slot.
fn live_ranges(
    f: &mut MachineFunction,
    accesses: &[(InstId, FrameIndex)],
) -> (SecondaryMap<FrameIndex, LiveRange>, SecondaryMap<InstId, bool>) {
    let first = f.vreg_count();
    (0..f.frame.objects.len()).for_each(|_| _ = f.new_vreg(RegClass::VGPR_32));
    let stand_in = |slot: FrameIndex| VReg::new(first + slot.index());
    for &(id, slot) in accesses {
        f.edit(id, |inst| inst.ops.push(Operand::implicit_use(stand_in(slot)).with_if(OpFlags::DEF, inst.may_store())));
    }
    let (intervals, mut ranges, mut last_loads) =
        (Intervals::of_some(f, |reg| reg.index() >= first), SecondaryMap::new(), SecondaryMap::new());
    f.frame.objects.keys().for_each(|slot| ranges[slot] = intervals[stand_in(slot)].main.clone());
    for &(id, slot) in accesses {
        f.edit(id, |inst| inst.ops.pop());
        last_loads[id] = f[id].may_load() && !intervals[stand_in(slot)].main.is_live_at(intervals.slots.of(id).dead());
    }
    (ranges, last_loads)
}
