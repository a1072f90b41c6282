//! `branch-relaxation`: a branch reaches 128 KiB either way, and a longer one goes through the program counter.
//! `amdgpu-pre-ra-long-branch-reg` keeps a pair of SGPRs for that if the function looks long enough.

use wavebolt_mir::{Opcode::*, *};

use crate::frame::registers::{first_free, members, unavailable};
use crate::usage::inst_size;

const REACH: i64 = 1 << 17;

/// The branches that do not reach.
fn far_branches(f: &MachineFunction) -> Vec<InstId> {
    let (mut starts, mut branches, mut offset) = (SecondaryMap::<BlockId, i64>::new(), Vec::new(), 0i64);
    for &block in f.layout().iter().filter(|_| f.layout().len() > 1) {
        // How much padding there is depends on where the function lands, so take the most.
        offset += (1 << f[block].log2_align) & !3;
        starts[block] = offset;
        for id in f.insts(block) {
            offset += i64::from(inst_size(f, &f[id]));
            branches.extend(
                f[id].branch_target().filter(|_| !f[id].is(Flags::INDIRECT)).map(|target| (id, offset, target)),
            );
        }
    }
    branches
        .into_iter()
        .filter(|&(_, from, to)| !(-REACH..REACH).contains(&(starts[to] - from)))
        .map(|branch| branch.0)
        .collect()
}

pub fn reserve_registers(f: &mut MachineFunction) -> Result<()> {
    let (mut size, mut is_long) = (0, false);
    for &block in f.layout() {
        size += 8 * f.insts(block).filter(|&id| !f[id].is(Flags::META)).count() as i64;
        is_long |= size >= REACH && f.last(block).is_some_and(|last| f[last].opcode == S_BRANCH);
    }
    if is_long {
        let taken = unavailable(f);
        f.info.long_branch_sgprs =
            members(RegClass::SGPR_64, &f.target).rfind(|&reg| reg.is_numbered_sgpr() && !taken.overlaps(reg));
    }
    Ok(())
}

pub fn run(f: &mut MachineFunction) -> Result<()> {
    f.freeze_block_numbers();
    loop {
        let far = far_branches(f);
        if far.is_empty() {
            return Ok(());
        }
        for id in far {
            if !f.is_erased(id) {
                relax(f, id)?;
            }
        }
    }
}

fn relax(f: &mut MachineFunction, id: InstId) -> Result<()> {
    let (block, origin) = (f.block_of(id), f[id].origin);
    let Some(target) = f[id].branch_target() else { return Ok(()) };
    let after = f.next(id).and_then(|next| f[next].branch_target());
    let stays = after.or(f.next_block(block));
    let mut jump = block;
    if f.first(block) != Some(id) || f[id].opcode != S_BRANCH {
        jump = f.new_block_after(block);
        f[jump].name = f[block].name.clone();
        f[jump].live_ins = f[target].live_ins.clone();
        f.add_edge(block, jump, f.probability(block, target));
        f.remove_edge(block, target);
        f.add_edge(jump, target, Probability::ALWAYS);
    }
    match Branch::inverted(f[id].opcode).zip(stays) {
        // The other way may be far too, so it gets a jump of its own that the next round can relax.
        Some((opcode, stays)) if after.is_some() => {
            let other = f.new_block_after(jump);
            f[other].live_ins = f[stays].live_ins.clone();
            f.redirect_edge(block, stays, other);
            f.add_edge(other, stays, Probability::ALWAYS);
            f.build(Pos::End(other), S_BRANCH, ops![stays]);
            f.set_branch(block, Branch::Conditional { opcode, taken: other, otherwise: None });
        }
        Some((opcode, taken)) => f.set_branch(block, Branch::Conditional { opcode, taken, otherwise: None }),
        None => f.erase(id),
    }
    let mut taken = f.reserved_regs();
    taken.union_with(&f.info.convention.callee_saved(&f.target));
    f[target].live_ins.iter().for_each(|&reg| taken.insert(reg));
    let pair = f.info.long_branch_sgprs.or_else(|| first_free(RegClass::SGPR_64, &taken, &f.target));
    let pair = pair
        .filter(|_| !taken.overlaps(PhysReg::SCC))
        .ok_or_else(|| Error::not_built(origin, "a long branch with no SGPRs free"))?;
    f.insert(Pos::End(jump), f.make(SI_LONG_BRANCH, ops![pair, target]).at(origin));
    Ok(())
}
