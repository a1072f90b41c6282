//! `si-pre-emit-peephole`: simplifies branches on a VCC that is known, and drops a branch over a stretch that is
//! cheaper to run with no lanes than to skip.

use wavebolt_mir::{Opcode::*, *};

use crate::liveness::LiveRegs;
use crate::masks::is_unsafe_without_lanes;
use crate::schedule::latency;

/// How far before a branch the instruction that masks its condition is looked for.
const SEARCH_LIMIT: usize = 5;

pub fn run(f: &mut MachineFunction) -> Result<()> {
    for block in f.block_list() {
        match f.first_terminator(block).map(|id| (id, f[id].opcode)) {
            Some((id, S_CBRANCH_VCCZ | S_CBRANCH_VCCNZ)) => simplify_vcc_branch(f, id),
            Some((id, S_CBRANCH_EXECZ)) => drop_skip(f, id),
            _ => None,
        };
        drop_repeated_indexing(f, block);
    }
    Ok(())
}

fn simplify_vcc_branch(f: &mut MachineFunction, branch: InstId) -> Option<()> {
    let (masks, exec, vcc, block) = (f.target.mask_ops(), f.target.exec(), f.target.vcc(), f.block_of(branch));
    let masking =
        f.insts_before(branch).take(SEARCH_LIMIT).find(|&id| f.modifies(&f[id], vcc) || f[id].writes(exec))?;
    let (is_inverted, &[result, a, b]) = (f[masking].opcode == masks.andn2, f[masking].explicit()) else { return None };
    let mask = if a.phys() == Some(exec) { b } else { Some(a).filter(|_| b.phys() == Some(exec) && !is_inverted)? };
    if result.phys() != Some(vcc) || !(is_inverted || f[masking].opcode == masks.and) {
        return None;
    }
    let mut value = mask.imm();
    if let Some(reg) = mask.phys() {
        let def = f
            .insts_before(masking)
            .find(|&id| f.modifies(&f[id], reg))
            .filter(|&id| f[id].ops[0].phys() == Some(reg))?;
        let between = || f.insts_after(def).take_while(|&id| id != masking).map(|id| &f[id]);
        // A comparison's result is already zero in the inactive lanes.
        if !is_inverted
            && reg == vcc
            && f[def].is_vector_compare()
            && f[def].encoding == Encoding::E32
            && !between().any(|inst| inst.writes(exec))
        {
            f.erase(masking);
            return Some(());
        }
        value = f[def].ops.get(1)?.imm().filter(|value| f[def].is(Flags::MOVE_IMM) && matches!(value, 0 | -1));
        if !between().any(|inst| inst.reads(reg)) && (reg == vcc || !LiveRegs::after(f, masking).is_live(reg)) {
            f.set_operand(masking, if a.phys() == Some(exec) { 2 } else { 1 }, value?);
            f.erase(def);
        }
    }
    let is_zero = (value.filter(|value| matches!(value, 0 | -1))? == 0) != is_inverted;
    if !LiveRegs::after(f, masking).is_live(PhysReg::SCC)
        && !f.insts_after(masking).take_while(|&id| id != branch).any(|id| f[id].reads(vcc))
    {
        if LiveRegs::after(f, branch).is_live(vcc) {
            f.build(Pos::Before(masking), masks.mov, [vcc.into(), if is_zero { 0.into() } else { exec.into() }]);
        }
        f.erase(masking);
    }
    let target = f[branch].branch_target()?;
    match (f[branch].opcode, is_zero) {
        (S_CBRANCH_VCCZ, true) => {
            f.succs(block)
                .to_vec()
                .into_iter()
                .filter(|&succ| succ != target)
                .for_each(|succ| f.remove_edge(block, succ));
            f.set_branch(block, Branch::Jump(target));
        }
        (_, true) => {
            f.remove_edge(block, target);
            f.erase(branch);
        }
        (opcode, false) => {
            f.change_opcode(branch, if opcode == S_CBRANCH_VCCZ { S_CBRANCH_EXECZ } else { S_CBRANCH_EXECNZ })
        }
    }
    Some(())
}

fn drop_skip(f: &mut MachineFunction, branch: InstId) -> Option<()> {
    let (block, model) = (f.block_of(branch), SchedModel::of(&f.target));
    let Branch::Conditional { taken, otherwise, .. } = f.analyze_branch(block)? else { return None };
    let body =
        otherwise.or(f.next_block(block)).filter(|&body| f.position(taken) > f.position(block) && body != taken)?;
    let entered = u64::from(f.probability(block, body).0);
    let skipped = u64::from(Probability::ALWAYS.0) - entered;
    let (budget, mut cycles) = (skipped * u64::from(model.latency(SchedClass::Branch)) + entered, 0);
    for &inner in f.layout()[f.position(body)..].iter().take_while(|&&inner| inner != taken) {
        for inst in f.insts(inner).map(|id| &f[id]).filter(|inst| !inst.is(Flags::META)) {
            cycles += u64::from(latency(f, model, inst));
            let leaves =
                inst.is(Flags::BRANCH) && (inst.opcode != S_BRANCH || inst.branch_target() != f.next_block(inner));
            if leaves || is_unsafe_without_lanes(inst) || inst.is(Flags::WAIT) || skipped * cycles > budget {
                return None;
            }
        }
    }
    f.erase(branch);
    f.remove_edge(block, taken);
    Some(())
}

/// Leaves indexing mode on between two accesses with the same index.
fn drop_repeated_indexing(f: &mut MachineFunction, block: BlockId) {
    let switches: Vec<InstId> = f.insts(block).filter(|&id| f[id].opcode == S_SET_GPR_IDX_ON).collect();
    let mut first = switches.first().copied();
    for &second in switches.iter().skip(1) {
        let between: Vec<InstId> =
            first.iter().flat_map(|&first| f.insts_after(first)).take_while(|&id| id != second).take(21).collect();
        let is_harmless = |&id: &InstId| {
            let inst = &f[id];
            let changes_index =
                f.modifies(inst, PhysReg::M0) || f[second].ops[0].phys().is_some_and(|reg| f.modifies(inst, reg));
            matches!(inst.opcode, S_SET_GPR_IDX_OFF | V_MOV_B32_indirect_read | V_MOV_B32_indirect_write)
                || !(changes_index || inst.ops.iter().any(|op| f.is_vector(op)))
        };
        if first.is_some_and(|first| f[first].is_identical_to(&f[second]))
            && between.len() <= 20
            && between.iter().all(is_harmless)
        {
            between
                .into_iter()
                .filter(|&id| f[id].opcode == S_SET_GPR_IDX_OFF)
                .chain([second])
                .collect::<Vec<_>>()
                .into_iter()
                .for_each(|id| f.erase(id));
        } else {
            first = Some(second);
        }
    }
}
