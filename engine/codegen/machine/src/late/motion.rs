//! Moving allocated code between blocks: `postra-machine-sink` and `machinelicm`.

use wavebolt_mir::*;

use crate::lower::phis::after_prologue;

/// Sinks each copy whose result only one successor needs into that successor.
pub fn sink_copies(f: &mut MachineFunction) -> Result<()> {
    for block in f.block_list() {
        if f.succs(block).iter().all(|&succ| f.preds(succ).len() != 1) {
            continue;
        }
        let (mut read, mut written) = (RegSet::default(), RegSet::default());
        for id in f.insts_rev(block).take_while(|&id| !f[id].is(Flags::CALL)).collect::<Vec<_>>() {
            let is_free = |op: &Operand| {
                op.phys().is_none_or(|reg| !(written.overlaps(reg) || (op.is_def() && read.overlaps(reg))))
            };
            if !(f[id].is_copy()
                && f[id].ops[0].is_renamable()
                && f[id].ops.iter().all(is_free)
                && sink(f, id).is_some())
            {
                f[id].defs().filter_map(Operand::phys).for_each(|reg| written.insert(reg));
                f[id].uses().filter_map(Operand::phys).for_each(|reg| read.insert(reg));
            }
        }
    }
    Ok(())
}

fn sink(f: &mut MachineFunction, id: InstId) -> Option<()> {
    let (block, copy) = (f.block_of(id), f[id].clone());
    let mut needing =
        f.succs(block).iter().copied().filter(|&succ| f[succ].live_ins.iter().any(|&reg| copy.writes(reg)));
    let succ = needing.next().filter(|&succ| needing.next().is_none() && f.preds(succ).len() == 1)?;
    let pos = after_prologue(f, succ);
    let mut prologue = f.insts(succ).take_while(|&other| Some(other) != f.inst_at(pos));
    let conflicts =
        |other: &Inst, op: &Operand| op.reg().is_some_and(|reg| other.writes(reg) || (op.is_def() && other.reads(reg)));
    if prologue.any(|other| copy.ops.iter().any(|op| conflicts(&f[other], op))) {
        return None;
    }
    drop(prologue);
    f.move_to(id, pos);
    let mut live: RegSet = f[succ].live_ins.iter().copied().collect();
    copy.defs().filter_map(Operand::phys).for_each(|reg| live.remove(reg));
    copy.uses().filter_map(Operand::phys).for_each(|reg| live.insert(reg));
    f[succ].live_ins = live.iter().collect();
    Some(())
}

/// Hoists the constants and reloads that allocation put in a loop, where their register has no other use in it.
pub fn hoist_invariants(f: &mut MachineFunction) -> Result<()> {
    let (loops, reserved) = (Loops::of(f), f.reserved_regs());
    for id in loops.iter().filter(|&id| loops[id].parent.is_none()) {
        let Some(preheader) = loops.preheader(f, id) else { continue };
        let insts: Vec<InstId> = loops[id].blocks.iter().flat_map(|&block| f.insts(block)).collect();
        let (mut written, mut again, mut stored) = (RegSet::default(), RegSet::default(), Vec::new());
        let mut entering: RegSet =
            loops[id].blocks.iter().flat_map(|&block| f[block].live_ins.iter().copied()).collect();
        f.first_terminator(preheader)
            .into_iter()
            .flat_map(|id| f[id].ops.iter().filter_map(Operand::phys))
            .for_each(|reg| entering.insert(reg));
        for inst in insts.iter().map(|&id| &f[id]) {
            for reg in inst.defs().filter_map(Operand::phys) {
                if written.overlaps(reg) {
                    again.insert(reg);
                }
                written.insert(reg);
            }
            f.preserved_by(inst).into_iter().for_each(|kept| again.union_with(&kept.complement()));
            stored.extend(inst.ops.iter().filter_map(Operand::frame_index).filter(|_| inst.may_store()));
        }
        again.union_with(&entering);
        for inst_id in insts {
            let inst = &f[inst_id];
            let is_reload = inst.opcode == Opcode::SI_SPILL_V_RESTORE
                && inst.ops[1].frame_index().is_some_and(|slot| !stored.contains(&slot));
            let is_constant = !inst.is_convergent()
                && !inst.is(Flags::COMPARE)
                && !inst.may_load()
                && inst.opcode != Opcode::IMPLICIT_DEF
                && f.is_safe_to_move(inst, &mut true);
            let is_stable = inst
                .uses()
                .filter_map(Operand::phys)
                .all(|reg| !written.overlaps(reg) && !entering.overlaps(reg) || reg == f.info.stack_pointer);
            let is_harmless = |op: &Operand| op.is_dead() && op.phys().is_some_and(|reg| !entering.overlaps(reg));
            let has_one_result = inst.ops.first().is_some_and(|op| op.is_def() && !op.is_implicit())
                && inst.defs().skip(1).all(is_harmless);
            let result = inst
                .ops
                .first()
                .and_then(Operand::phys)
                .filter(|&reg| has_one_result && !again.overlaps(reg) && !reserved.overlaps(reg));
            if let Some(reg) = result.filter(|_| is_stable && (is_reload || is_constant)) {
                f.move_to(inst_id, f.before_terminators(preheader));
                loops[id].blocks.iter().for_each(|&block| f[block].live_ins.push(reg));
            }
        }
    }
    Ok(())
}
