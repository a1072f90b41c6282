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
        let assigned: Vec<(VReg, PhysReg)> =
            self.matrix.assigned.iter().filter_map(|(reg, physical)| Some((reg, (*physical)?))).collect();
        substitute(self.f, &self.intervals, &assigned, OpFlags::RENAMABLE);
        Ok(())
    }
}

/// Replaces each virtual register by its physical one, whose operands get `flags`.
pub(super) fn substitute(f: &mut MachineFunction, intervals: &Intervals, assigned: &[(VReg, PhysReg)], flags: OpFlags) {
    let (slots, mut places) = (&intervals.slots, SecondaryMap::<VReg, Option<PhysReg>>::new());
    for &(reg, physical) in assigned {
        places[reg] = Some(physical);
        if intervals.only_block(reg).is_none() {
            add_live_ins(f, intervals, reg, physical);
        }
    }
    // Going backwards takes each operand from the end of its register's list.
    for id in f
        .find_all(|inst| inst.ops.iter().any(|op| op.vreg().is_some_and(|reg| places[reg].is_some())))
        .into_iter()
        .rev()
    {
        let slot = slots.of(id);
        f.edit(id, |inst| {
            for op in &mut inst.ops {
                let Some((interval, physical)) = op.vreg().and_then(|reg| Some((&intervals[reg], places[reg]?))) else {
                    continue;
                };
                op.flags.set(
                    OpFlags::UNDEF,
                    op.is_use() && (op.is_undef() || interval.lanes_at(slot) & op.sub.lanes() == 0),
                );
                op.flags.set(OpFlags::KILL, op.is_use() && interval.lanes_across(slot) == 0);
                op.flags.set(OpFlags::DEAD, op.is_def() && !interval.main.is_live_at(slot.dead()));
                *op = Operand {
                    flags: op.flags | flags,
                    mods: op.mods,
                    ignored: op.ignored,
                    ..physical.sub(op.sub).into()
                };
            }
        });
        let inst = &f[id];
        if inst.is_copy() && inst.ops[0].same_value(&inst.ops[1]) {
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
