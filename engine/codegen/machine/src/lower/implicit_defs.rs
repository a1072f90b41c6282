//! `processimpdefs`: turns each `IMPLICIT_DEF` into undef flags on its uses, and with it every copy-like
//! instruction that is left reading nothing. Also `unreachable-mbb-elimination`.

use wavebolt_mir::*;

pub fn run(f: &mut MachineFunction) -> Result<()> {
    let mut pending = f.find_opcodes(&[Opcode::IMPLICIT_DEF]);
    while let Some(id) = pending.pop() {
        match f[id].ops[0].reg() {
            Some(Reg::Virt(reg)) => {
                for (user, index) in f.uses(reg) {
                    f.set_op_flags(user, index, OpFlags::UNDEF, true);
                    let inst = &f[user];
                    let is_copy_like = matches!(
                        inst.opcode,
                        Opcode::COPY | Opcode::PHI | Opcode::REG_SEQUENCE | Opcode::INSERT_SUBREG
                    );
                    if is_copy_like && inst.uses().all(Operand::is_undef) {
                        f.replace(user, f.make(Opcode::IMPLICIT_DEF, [inst.ops[0].without(OpFlags::TIED)]));
                        pending.push(user);
                    }
                }
                f.erase(id);
            }
            Some(Reg::Phys(reg)) => physical(f, id, reg),
            None => {}
        }
    }
    Ok(())
}

/// A physical register's definition goes only if the next instruction to touch it names it whole.
fn physical(f: &mut MachineFunction, id: InstId, reg: PhysReg) {
    let Some(user) = f.insts_after(id).find(|&other| f[other].reads(reg) || f[other].writes(reg)) else { return };
    let mut is_covered = true;
    for index in 0..f[user].ops.len() {
        match f[user].ops[index].phys().filter(|named| named.overlaps(reg) && f[user].ops[index].is_use()) {
            Some(named) if reg.contains(named) => f.set_op_flags(user, index, OpFlags::UNDEF, true),
            Some(_) => is_covered = false,
            None => {}
        }
    }
    if is_covered {
        f.erase(id);
    }
}

/// Removes the blocks that nothing leads to, and turns phis left with one source into that source.
pub fn remove_unreachable_blocks(f: &mut MachineFunction) -> Result<()> {
    let mut reachable = f.block_map::<bool>();
    reverse_post_order(f).into_iter().for_each(|block| reachable[block] = true);
    f.block_list().into_iter().filter(|&block| !reachable[block]).for_each(|block| f.erase_block(block));
    for phi in f.phis() {
        let block = f.block_of(phi);
        let is_edge = |pair: &&[Operand]| pair[1].block().is_some_and(|pred| f.preds(block).contains(&pred));
        if f[phi].ops.len() > 3 && f[phi].ops[1..].chunks(2).all(|pair| is_edge(&pair)) {
            continue;
        }
        let kept: Vec<Operand> = f[phi].ops[1..].chunks(2).filter(is_edge).flatten().copied().collect();
        let (Some(result), &[source, _]) = (f[phi].ops[0].vreg(), &kept[..]) else {
            f.edit(phi, |inst| inst.ops = std::iter::once(inst.ops[0]).chain(kept).collect());
            continue;
        };
        f.erase(phi);
        match source.vreg().filter(|_| source.sub.is_none() && !source.is_undef()) {
            Some(reg) if reg == result || f.constrain_class(reg, f.class(result)) => f.replace_reg(result, reg),
            _ => drop(f.insert(f.after_phis(block), Inst::copy(&f.target, result, source).at(f[phi].origin))),
        }
    }
    Ok(())
}
