//! Merges the instructions that set M0 to the same constant, and moves those that remain upwards.

use std::collections::BTreeMap;

use wavebolt_mir::*;

use crate::query::{after_prologue, reaches};

/// How many instructions one may pass on its way up.
const REACH: usize = 50;

pub fn merge_initializations(f: &mut MachineFunction) {
    let (mut groups, mut clobbers) = (BTreeMap::<i64, Vec<InstId>>::new(), Vec::new());
    for id in f.find_all(|inst| inst.writes(PhysReg::M0)).into_iter().rev() {
        match f[id].ops[..] {
            [value, _] | [_, value] if let Some(value) = value.imm() => groups.entry(value).or_default().push(id),
            _ => clobbers.push(id),
        }
    }
    if groups.is_empty() {
        return;
    }
    let dominators = Dominators::new(f);
    for (value, group) in &groups {
        let others = groups.iter().filter(|entry| entry.0 != value).flat_map(|entry| entry.1);
        let rivals: Vec<InstId> = others.chain(&clobbers).copied().collect();
        for (position, &first) in group.iter().enumerate() {
            for &second in &group[position + 1..] {
                if f.is_erased(first) {
                    break;
                } else if !f.is_erased(second) {
                    merge(f, &dominators, &rivals, first, second);
                }
            }
        }
    }
    for id in groups.into_values().flatten() {
        if !f.is_erased(id) {
            hoist(f, id);
        }
    }
}

fn merge(f: &mut MachineFunction, dominators: &Dominators, rivals: &[InstId], a: InstId, b: InstId) {
    // Whether another value can get into M0 on the way from `kept` to `dropped`.
    let is_disturbed = |kept: InstId, dropped: InstId| {
        let home = f.block_of(kept);
        let leads_to = |rival, id| {
            dominators.inst_dominates(f, rival, id) || reaches(f, f.block_of(rival), f.block_of(id), Some(home))
        };
        rivals.iter().any(|&rival| {
            let (to_dropped, to_kept) = (leads_to(rival, dropped), leads_to(rival, kept));
            let is_earlier = if f.block_of(rival) == home {
                f.block_of(dropped) == home
                    && dominators.inst_dominates(f, rival, kept)
                    && dominators.inst_dominates(f, rival, dropped)
            } else {
                dominators.dominates(f.block_of(rival), home)
            };
            to_dropped != to_kept || (to_kept && !is_earlier)
        })
    };
    if let Some((kept, dropped)) =
        [(b, a), (a, b)].into_iter().find(|pair| dominators.inst_dominates(f, pair.0, pair.1))
    {
        if !is_disturbed(kept, dropped) {
            f.erase(dropped);
        }
    } else if let Some(common) = dominators.nearest_common(f.block_of(a), f.block_of(b)) {
        let pos = after_prologue(f, common);
        if f.inst_at(pos).is_some_and(|top| !is_disturbed(top, a) && !is_disturbed(top, b) && !rivals.contains(&top)) {
            f.erase(a);
            f.move_to(b, pos);
        }
    }
}

fn hoist(f: &mut MachineFunction, id: InstId) {
    let is_passable = |&other: &InstId| {
        let inst = &f[other];
        !inst.reads(PhysReg::M0) && !f.modifies(inst, PhysReg::M0) && !is_boundary(inst)
    };
    if let Some(highest) = f.insts_before(id).take(REACH).take_while(is_passable).last() {
        f.move_to(id, Pos::Before(highest));
    }
}

fn is_boundary(inst: &Inst) -> bool {
    use Opcode::*;
    let changes_state = matches!(inst.opcode, S_SETREG_B32 | S_SETREG_IMM32_B32 | S_SETPRIO | S_SET_GPR_IDX_OFF | PHI);
    changes_state || inst.writes(PhysReg::EXEC) || (inst.opcode == SCHED_BARRIER && inst.ops[0].imm() == Some(0))
}
