//! `si-optimize-exec-masking-pre-ra`: three small folds on masks while they are still virtual, and the removal of
//! what has no effect before the program ends.

use wavebolt_mir::*;

/// How far from the end of a block a copy of EXEC is looked for.
const SCAN_LIMIT: usize = 10;

pub fn run(f: &mut MachineFunction) -> Result<()> {
    for block in f.block_list() {
        fold_else(f, block);
        fold_negated_condition(f, block);
        fold_exec_copy(f, block);
        if f.last(block).is_some_and(|last| f[last].opcode == Opcode::S_ENDPGM && f[last].ops.len() == 1) {
            trim_before_end(f, block);
        }
    }
    Ok(())
}

/// The last instruction before `id` in its block that writes `reg`.
fn reaching_def(f: &MachineFunction, id: InstId, reg: Reg) -> Option<InstId> {
    f.insts_before(id).find(|&earlier| f[earlier].writes(reg))
}

/// An else side that leaves EXEC alone need not mask the saved lanes with it.
fn fold_else(f: &mut MachineFunction, block: BlockId) -> Option<()> {
    let (masks, exec) = (f.target.mask_ops(), f.target.exec());
    let save = f.first(block).filter(|&id| f[id].opcode == masks.or_saveexec)?;
    let swap = f.insts_after(save).find(|&id| f[id].writes(exec)).filter(|&id| f[id].opcode == masks.xor_term)?;
    let (saved, lanes) = (f[save].ops[0], f[swap].ops[2]);
    let is_masking =
        |inst: &Inst| inst.opcode == masks.and && inst.ops[0].same_value(&lanes) && inst.ops[1].phys() == Some(exec);
    let masking = f.insts_before(swap).find(|&id| is_masking(&f[id]) && f[id].ops[2].same_value(&saved))?;
    f.set_operand(save, 0, lanes);
    f.erase(masking);
    Some(())
}

/// `vcc = exec & (select(0, 1, c) != 1)` is `vcc = exec & ~c`.
fn fold_negated_condition(f: &mut MachineFunction, block: BlockId) -> Option<()> {
    let (masks, exec, vcc) = (f.target.mask_ops(), f.target.exec(), f.target.vcc());
    let branch = f
        .insts_rev(block)
        .take_while(|&id| f[id].is_terminator())
        .find(|&id| matches!(f[id].opcode, Opcode::S_CBRANCH_VCCZ | Opcode::S_CBRANCH_VCCNZ))?;
    let and = reaching_def(f, branch, vcc.into()).filter(|&id| f[id].opcode == masks.and)?;
    let other = |inst: &Inst, is_known: &dyn Fn(&Operand) -> bool| {
        [(1, 2), (2, 1)].into_iter().find(|pair| is_known(&inst.ops[pair.0])).and_then(|pair| inst.ops[pair.1].reg())
    };
    let compared = other(&f[and], &|op| op.phys() == Some(exec))?;
    let compare = reaching_def(f, and, compared).filter(|&id| f[id].opcode == Opcode::V_CMP_NE_U32)?;
    let selected = other(&f[compare], &|op| op.imm() == Some(1))?.virt()?;
    let select = f.def(selected).or(reaching_def(f, compare, selected.into()))?;
    let (Opcode::V_CNDMASK_B32, Encoding::E64, &[_, no, yes, condition]) =
        (f[select].opcode, f[select].encoding, f[select].explicit())
    else {
        return None;
    };
    let is_stable = match condition.reg()? {
        Reg::Virt(reg) if f.def(reg).is_some() => true,
        reg => {
            f.block_of(select) == block
                && !f.insts_after(select).take_while(|&id| id != and).any(|id| f[id].writes(reg))
        }
    };
    if (no, yes) != (0.into(), 1.into()) || !is_stable {
        return None;
    }
    let is_scc_dead = f[and].def_is_dead(PhysReg::SCC);
    let folded = f.make(masks.andn2, ops![f[and].ops[0], exec, condition.without(OpFlags::KILL)]);
    f.replace(and, if is_scc_dead { folded.dead_scc() } else { folded });
    let is_unused = match compared {
        Reg::Virt(reg) => f.users(reg).is_empty(),
        reg => reg == vcc.into() && !f.insts_after(compare).take_while(|&id| id != and).any(|id| f[id].reads(reg)),
    };
    if is_unused {
        f.erase(compare);
        if f.users(selected).is_empty() {
            f.erase(select);
        }
    }
    Some(())
}

/// A copy of EXEC that is used once, nearby, can be EXEC itself.
fn fold_exec_copy(f: &mut MachineFunction, block: BlockId) -> Option<()> {
    let exec = f.target.exec();
    let copy = f
        .insts_rev(block)
        .take(SCAN_LIMIT)
        .find(|&id| f[id].is_copy() && f[id].ops[1].phys() == Some(exec) && f[id].ops[0].sub.is_none())?;
    let saved = f[copy].ops[0].vreg().filter(|&reg| f.def(reg).is_some())?;
    let [(user, index)] = f.uses(saved)[..] else { return None };
    let is_plain = f.block_of(user) == block
        && !f[user].ops[index].is_implicit()
        && f.is_operand_legal(&f[user], index, &exec.into());
    if is_plain && !f.insts_after(copy).take_while(|&id| id != user).any(|id| f[id].writes(exec)) {
        f.erase(copy);
        f.replace_reg(saved, exec);
    }
    Some(())
}

fn trim_before_end(f: &mut MachineFunction, block: BlockId) {
    let mut pending = vec![block];
    while let Some(block) = pending.pop() {
        let is_kept = |inst: &Inst| {
            inst.may_store()
                || inst.is(Flags::BRANCH | Flags::CALL)
                || inst.has_side_effects()
                || inst.has_ordered_access()
        };
        let code = || f.insts_rev(block).skip_while(|&id| matches!(f[id].opcode, Opcode::S_ENDPGM | Opcode::S_BRANCH));
        let useless: Vec<InstId> = code().take_while(|&id| !is_kept(&f[id])).collect();
        if useless.len() == code().count() {
            pending.extend(f.preds(block).iter().filter(|&&pred| f.succs(pred).len() == 1));
        }
        useless.into_iter().for_each(|id| f.erase(id));
    }
}
