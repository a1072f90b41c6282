//! Instructions with which both sides of a branch start move above the branch.

use wavebolt_mir::*;

use crate::liveness::recompute_live_ins;

pub(super) fn hoist_common_code(f: &mut MachineFunction) -> bool {
    f.block_list().into_iter().filter_map(|block| hoist(f, block)).count() > 0
}

fn hoist(f: &mut MachineFunction, block: BlockId) -> Option<()> {
    let Branch::Conditional { taken, .. } = f.analyze_branch(block)? else { return None };
    let other = *f.succs(block).iter().find(|&&succ| succ != taken)?;
    let branch = f.first_terminator(block).filter(|_| f.preds(taken).len() == 1 && f.preds(other).len() == 1)?;
    // The branch is kept next to what sets its condition.
    let setter = f.prev(branch).filter(|&id| f[id].defs().filter_map(Operand::reg).any(|reg| f[branch].reads(reg)));
    if setter.is_some_and(|id| !f.is_safe_to_move(&f[id], &mut true)) {
        return None;
    }
    let (mut read, mut written) = (RegSet::default(), RegSet::default());
    for inst in std::iter::once(branch).chain(setter).map(|id| &f[id]) {
        inst.defs().filter_map(Operand::phys).for_each(|reg| (read.remove(reg), written.insert(reg)).1);
        inst.uses().filter_map(Operand::phys).for_each(|reg| read.insert(reg));
    }
    let can_cross = |op: &Operand| match op.phys() {
        Some(reg) if op.is_def() => !read.overlaps(reg) && (op.is_dead() || !written.overlaps(reg)),
        reg => reg.is_none_or(|reg| !written.overlaps(reg)),
    };
    let is_common = |&(a, b): &(InstId, InstId)| {
        let is_bundled = f.next(a).is_some_and(|next| f[next].flags.contains(InstFlags::BUNDLED));
        f[a].is_identical_to(&f[b])
            && !is_bundled
            && f.is_safe_to_move(&f[a], &mut true)
            && f[a].ops.iter().chain(&f[b].ops).all(can_cross)
    };
    let common: Vec<(InstId, InstId)> = f.insts(taken).zip(f.insts(other)).take_while(is_common).collect();
    common.first()?;
    for (kept, dropped) in common {
        let flags: Vec<OpFlags> = f[dropped].ops.iter().map(|op| op.flags).collect();
        f.edit(kept, |inst| {
            inst.ops.iter_mut().zip(flags).for_each(|(op, other)| op.flags -= (OpFlags::UNDEF | OpFlags::DEAD) - other)
        });
        f.move_to(kept, Pos::Before(setter.unwrap_or(branch)));
        f.erase(dropped);
    }
    [taken, other].into_iter().for_each(|side| recompute_live_ins(f, side));
    Some(())
}
