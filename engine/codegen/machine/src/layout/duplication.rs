//! `tailduplication`: a short block is copied into the blocks that jump to it.

use wavebolt_mir::*;

pub fn run(f: &mut MachineFunction) -> Result<()> {
    let mut round = || f.block_list().into_iter().skip(1).filter(|&block| try_block(f, block)).count() > 0;
    // Blocks that jump to each other could be copied for ever.
    (0..16).take_while(|_| round()).for_each(drop);
    Ok(())
}

fn try_block(f: &mut MachineFunction, block: BlockId) -> bool {
    if f.can_fall_through(block) || !is_duplicable(f, block) {
        return false;
    }
    let previous = f.prev_block(block).filter(|&previous| f.can_fall_through(previous));
    let changed = !duplicate(f, block, previous).is_empty();
    if changed && f.preds(block).is_empty() {
        f.erase_block(block);
    }
    changed
}

/// Whether `block` is short enough to copy, and can be.
pub(super) fn is_duplicable(f: &MachineFunction, block: BlockId) -> bool {
    let (limit, mut count) = (if f.info.optimize_for_size { 1 } else { 2 }, 0);
    let fits = f.insts(block).map(|id| &f[id]).all(|inst| {
        count += u32::from(!inst.is(Flags::META));
        count <= limit && !inst.is(Flags::NOT_DUPLICABLE) && !inst.is_convergent()
    });
    fits && !f.succs(block).contains(&block) && (f.analyze_branch(block).is_some() || !f.can_fall_through(block))
}

/// Whether `pred` leads to one block only, by a plain jump or by falling.
pub(super) fn can_receive(f: &MachineFunction, pred: BlockId) -> bool {
    f.succs(pred).len() == 1 && matches!(f.analyze_branch(pred), Some(Branch::FallThrough | Branch::Jump(_)))
}

/// Copies `block` into its predecessors but `previous`, which takes it whole if no other is left. Returns the blocks
/// that changed. The caller erases `block` if nothing leads to it any more.
pub(super) fn duplicate(f: &mut MachineFunction, block: BlockId, previous: Option<BlockId>) -> Vec<BlockId> {
    let mut changed: Vec<BlockId> =
        f.preds(block).iter().copied().filter(|&pred| Some(pred) != previous && can_receive(f, pred)).collect();
    changed.iter().for_each(|&pred| append_copy(f, block, pred));
    if let Some(previous) = previous.filter(|&previous| f.preds(block) == [previous] && can_receive(f, previous)) {
        append_copy(f, block, previous);
        changed.push(previous);
    }
    changed
}

fn append_copy(f: &mut MachineFunction, block: BlockId, pred: BlockId) {
    let next = f.next_block(block).filter(|_| f.can_fall_through(block));
    f.set_branch(pred, Branch::FallThrough);
    for id in f.inst_list(block) {
        let (copy, origin) = (f.insert(Pos::End(pred), f[id].clone()), f[id].origin);
        f.edit(copy, |inst| inst.origin = origin);
    }
    f.remove_edge(pred, block);
    f.edges(block).collect::<Vec<_>>().into_iter().for_each(|(succ, probability)| f.add_edge(pred, succ, probability));
    if next.is_some() {
        f.update_terminator(pred, next);
    }
}
