//! `early-tailduplication`: sends branches straight past a block that holds only a jump.

use wavebolt_mir::*;

use crate::query::input_indices;

pub fn run(f: &mut MachineFunction) -> Result<()> {
    for block in f.block_list() {
        let only_jumps = f.first(block).is_some_and(|id| f[id].opcode == Opcode::S_BRANCH);
        let &[target] = f.succs(block) else { continue };
        if only_jumps && target != block && !f.preds(block).is_empty() && !f.can_fall_through(block) {
            f.preds(block).to_vec().into_iter().for_each(|from| bypass(f, from, block, target));
            if f.preds(block).is_empty() {
                remove(f, block, target);
            }
        }
    }
    Ok(())
}

fn phis(f: &MachineFunction, block: BlockId) -> Vec<InstId> {
    f.insts(block).take_while(|&id| f[id].is_phi()).collect()
}

fn input_from(phi: &Inst, block: BlockId) -> Option<usize> {
    input_indices(phi).find(|&index| phi.ops[index + 1].block() == Some(block))
}

fn bypass(f: &mut MachineFunction, from: BlockId, block: BlockId, target: BlockId) {
    let (phis, next) = (phis(f, target), f.next_block(from));
    // A phi could not tell two edges from one block apart.
    let Some(branch) = f.analyze_branch(from).filter(|_| phis.is_empty() || !f.succs(from).contains(&target)) else {
        return;
    };
    let redirect = |to: Option<BlockId>| to.or(next).map(|to| if to == block { target } else { to });
    let jump = |to: Option<BlockId>| to.filter(|_| to != next).map_or(Branch::FallThrough, Branch::Jump);
    let branch = match branch {
        Branch::Conditional { opcode, taken, otherwise } => match (redirect(Some(taken)), redirect(otherwise)) {
            (Some(taken), other) if other != Some(taken) => {
                Branch::Conditional { opcode, taken, otherwise: other.filter(|_| other != next) }
            }
            (both, _) => jump(both),
        },
        _ => jump(Some(target)),
    };
    f.redirect_edge(from, block, target);
    f.set_branch(from, branch);
    for phi in phis {
        if let Some(index) = input_from(&f[phi], block) {
            f.edit(phi, |inst| inst.ops.extend(ops![inst.ops[index], from]));
        }
    }
}

/// The last predecessor to have been sent past the block takes its place in each phi.
fn remove(f: &mut MachineFunction, block: BlockId, target: BlockId) {
    for phi in phis(f, target) {
        if let Some(index) = input_from(&f[phi], block) {
            f.edit(phi, |inst| {
                inst.ops.swap_remove(index + 1);
                inst.ops.swap_remove(index);
            });
        }
    }
    f.erase_block(block);
}
