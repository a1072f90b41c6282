//! `virtregrewriter`: puts the chosen registers into the operands, records what is live into each block, and
//! removes the copies that now move nothing.

use wavebolt_mir::*;

use super::greedy::Greedy;
use crate::liveness::Intervals;

impl Greedy<'_> {
    pub(super) fn rewrite(self) -> Result<()> {
        if self.f.info.options.verify {
            super::check::check(&self)?;
        }
        substitute(self.f, &self.intervals, &self.matrix.assigned, OpFlags::RENAMABLE);
        Ok(())
    }
}

/// Replaces each virtual register by its physical one, whose operands get `flags`.
pub(super) fn substitute(
    f: &mut MachineFunction,
    intervals: &Intervals,
    places: &SecondaryMap<VReg, Option<PhysReg>>,
    flags: OpFlags,
) {
    let mut copies = Vec::<InstId>::new();
    for (reg, physical) in places.iter().filter_map(|(reg, physical)| Some((reg, (*physical)?))) {
        copies.extend(f.defs(reg).iter().chain(f.users(reg)).filter(|&&id| f[id].is_copy()));
        if intervals.only_block(reg).is_none() {
            add_live_ins(f, intervals, reg, physical);
        }
    }
    f.retire_vregs(places, |id, op, reg, physical| {
        let (interval, slot) = (&intervals[reg], intervals.slots.of(id));
        let kept =
            Operand { flags: op.flags | flags, mods: op.mods, ignored: op.ignored, ..physical.sub(op.sub).into() };
        let new = kept.without(OpFlags::UNDEF | OpFlags::KILL | OpFlags::DEAD);
        if op.is_def() {
            return new.with_if(OpFlags::DEAD, !interval.main.is_live_at(slot.dead()));
        }
        new.with_if(OpFlags::UNDEF, op.is_undef() || !interval.is_any_live(op.sub.lanes(), slot))
            .with_if(OpFlags::KILL, !interval.is_live_across(slot))
    });
    for id in copies {
        let inst = &f[id];
        if inst.ops[0].same_value(&inst.ops[1]) {
            // It may still be what defines a register.
            if inst.ops[1].is_undef() || inst.ops.len() > 2 {
                f.edit(id, |inst| inst.opcode = Opcode::KILL)
            } else {
                f.erase(id)
            }
        }
    }
}

fn add_live_ins(f: &mut MachineFunction, intervals: &Intervals, reg: VReg, physical: PhysReg) {
    let slots = &intervals.slots;
    for segment in &intervals[reg].main.0 {
        let mut next = Some(slots.block_at(segment.start));
        while let Some(block) = next.filter(|&block| slots.start(block) < segment.end) {
            let lanes =
                if slots.start(block) >= segment.start { intervals[reg].lanes_at(slots.start(block)) } else { 0 };
            let parts = (0..physical.dwords()).filter(|index| lanes >> (2 * index) & 3 != 0);
            f[block]
                .live_ins
                .extend(parts.map(|index| if physical.halves() == 1 { physical } else { physical.dword(index) }));
            next = f.next_block(block);
        }
    }
}
