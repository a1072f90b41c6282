//! `branch-folder`: removes empty and unreachable blocks, joins a block to its only predecessor, and simplifies
//! branches, moving blocks where that lets control fall through.

use wavebolt_mir::*;

pub fn run(f: &mut MachineFunction) -> Result<()> {
    fold(f, false);
    Ok(())
}

/// Once blocks `are_placed`, only merging can start a change. True if anything changed.
pub(super) fn fold(f: &mut MachineFunction, are_placed: bool) -> bool {
    let mut round = || {
        let merged = super::merging::merge_tails(f, are_placed);
        let simplified = (merged || !are_placed) && simplify_branches(f);
        (!are_placed && super::hoisting::hoist_common_code(f)) || merged || simplified
    };
    // Each round shrinks the graph or moves a block; the bound is for moves that undo each other.
    (0..64).take_while(|_| round()).count() > 0
}

fn simplify_branches(f: &mut MachineFunction) -> bool {
    let (mut changed, mut ranks) = (false, Ranks::new());
    f.layout().iter().for_each(|&block| ranks[block] = f.position(block));
    // A block that is moved further down comes up again.
    let (mut cursor, mut steps) = (f.next_block(f.entry()), 4 * f.layout().len());
    while let Some(block) = cursor.filter(|_| steps > 0) {
        (cursor, steps) = (f.next_block(block), steps - 1);
        changed |= simplify(f, block, &ranks);
        if f.preds(block).is_empty() {
            f.erase_block(block);
            changed = true;
        }
    }
    changed
}

/// Where each block was when the round began.
type Ranks = SecondaryMap<BlockId, usize>;

/// The conditional branch `opcode` to `taken` turned round, so that it goes to `other`.
fn reversed(opcode: Opcode, other: BlockId, otherwise: Option<BlockId>) -> Option<Branch> {
    Some(Branch::Conditional { opcode: Branch::inverted(opcode)?, taken: other, otherwise })
}

/// Makes a conditional branch whose two ways agree a plain jump.
fn collapse(f: &mut MachineFunction, block: BlockId) {
    if let Some(Branch::Conditional { taken, otherwise: Some(other), .. }) = f.analyze_branch(block)
        && taken == other
    {
        f.set_branch(block, Branch::Jump(taken));
    }
}

fn redirect_preds(f: &mut MachineFunction, block: BlockId, to: BlockId) {
    for pred in f.preds(block).to_vec().into_iter().rev().filter(|&pred| pred != block) {
        f.redirect_edge(pred, block, to);
        collapse(f, pred);
    }
}

fn simplify(f: &mut MachineFunction, block: BlockId, ranks: &Ranks) -> bool {
    let mut changed = false;
    for _ in 0..16 {
        if f.first(block).is_none() {
            let next = f.next_block(block).filter(|next| f.succs(block).contains(next) && !f.preds(block).is_empty());
            next.into_iter().for_each(|next| redirect_preds(f, block, next));
            return changed || next.is_some();
        }
        if f.preds(block).is_empty()
            || !(simplify_previous(f, block) || simplify_own(f, block) || relocate(f, block, ranks))
        {
            break;
        }
        changed = true;
    }
    changed
}

/// Looks at how the block before `block` ends.
fn simplify_previous(f: &mut MachineFunction, block: BlockId) -> bool {
    let Some((previous, branch)) =
        f.prev_block(block).and_then(|previous| Some((previous, f.analyze_branch(previous)?)))
    else {
        return false;
    };
    let simpler = match branch {
        Branch::FallThrough
            if f.preds(block) == [previous]
                && f.succs(previous) == [block]
                && f.first_terminator(previous).is_none() =>
        {
            f.first(block).into_iter().for_each(|first| f.splice_tail(first, Pos::End(previous)));
            f.remove_edge(previous, block);
            f.transfer_successors(block, previous);
            return true;
        }
        Branch::Jump(target) | Branch::Conditional { taken: target, otherwise: None, .. } if target == block => {
            Some(Branch::FallThrough)
        }
        Branch::Conditional { taken, otherwise: Some(other), .. } if taken == other => Some(Branch::Jump(taken)),
        Branch::Conditional { opcode, taken, otherwise: Some(other) } if other == block => {
            Some(Branch::Conditional { opcode, taken, otherwise: None })
        }
        Branch::Conditional { opcode, taken, otherwise: Some(other) } if taken == block => {
            reversed(opcode, other, None)
        }
        // A block that ends the program is best out of the way, unless what it would make way for ends it too.
        Branch::Conditional { opcode, taken, otherwise: None }
            if f.succs(block).is_empty() && f.next_block(block) == Some(taken) =>
        {
            let last = f.layout()[f.layout().len() - 1];
            if taken == last && !is_better_fall_through(f, taken, block) {
                return false;
            }
            f.move_block_after(block, last);
            reversed(opcode, block, None)
        }
        _ => None,
    };
    simpler.map(|branch| f.set_branch(previous, branch)).is_some()
}

fn is_better_fall_through(f: &MachineFunction, a: BlockId, b: BlockId) -> bool {
    let ends_in_call = |block| f.last(block).map(|last| f[last].is(Flags::CALL));
    f.succs(a).contains(&b) && ends_in_call(a).is_some()
        || (ends_in_call(b) == Some(true) && ends_in_call(a) == Some(false))
}

/// Looks at how `block` itself ends.
fn simplify_own(f: &mut MachineFunction, block: BlockId) -> bool {
    match f.analyze_branch(block) {
        // A loop of one block should go round by its conditional branch.
        Some(Branch::Conditional { opcode, taken, otherwise: Some(other) }) if other == block && taken != block => {
            reversed(opcode, block, Some(taken)).map(|branch| f.set_branch(block, branch)).is_some()
        }
        Some(Branch::Jump(target)) if target != block && f.first(block) == f.last(block) => {
            let previous = f.prev_block(block).filter(|&previous| f.can_fall_through(previous));
            let explicit = previous.map(|previous| match f.analyze_branch(previous)? {
                Branch::FallThrough => Some(Branch::Jump(block)),
                Branch::Conditional { opcode, taken, otherwise: None } => {
                    Some(Branch::Conditional { opcode, taken, otherwise: Some(block) })
                }
                branch => Some(branch),
            });
            match previous.zip(explicit) {
                Some((_, None)) => return false,
                Some((previous, Some(branch))) => f.set_branch(previous, branch),
                None => {}
            }
            let had_others = f.preds(block).iter().any(|&pred| pred != block);
            redirect_preds(f, block, target);
            had_others
        }
        _ => false,
    }
}

/// Moves a block that nothing falls into to where it can be fallen into, or can fall.
fn relocate(f: &mut MachineFunction, block: BlockId, ranks: &Ranks) -> bool {
    let Some(previous) = f.prev_block(block).filter(|&previous| !f.can_fall_through(previous)) else { return false };
    let (falls, own, next) = (f.can_fall_through(block), f.analyze_branch(block), f.next_block(block));
    let is_home = |&&pred: &&BlockId| {
        let can_leave = !falls
            || (matches!(own, Some(Branch::FallThrough | Branch::Conditional { otherwise: None, .. }))
                && ranks[block] >= ranks[pred]);
        pred != block && pred != previous && !f.can_fall_through(pred) && f.analyze_branch(pred).is_some() && can_leave
    };
    if let Some(&pred) = f.preds(block).iter().find(is_home) {
        f.move_block_after(block, pred);
        if falls {
            f.update_terminator(block, next);
        }
        return true;
    }
    let targets = match own.filter(|_| !falls) {
        Some(Branch::Jump(target)) => [None, Some(target)],
        Some(Branch::Conditional { taken, otherwise, .. }) => [otherwise, Some(taken)],
        _ => [None; 2],
    };
    let before_target =
        targets.into_iter().flatten().filter(|&succ| succ != block).filter_map(|succ| f.prev_block(succ));
    let place = before_target.into_iter().find(|&before| before != block && !f.can_fall_through(before));
    let makes_way =
        !falls && f.analyze_branch(previous).is_some() && next.is_some_and(|next| f.succs(previous).contains(&next));
    place.or(f.layout().last().copied().filter(|_| makes_way)).map(|place| f.move_block_after(block, place)).is_some()
}
