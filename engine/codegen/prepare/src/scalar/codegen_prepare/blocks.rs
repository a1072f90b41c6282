//! Removes blocks that only pass control on, and branches that go one way.

use wavebolt_ir::TailKind;

use crate::control::unreachable_blocks;
use crate::prelude::*;
use crate::tools::cfg::{
    bypass, forwarding_target, loops, merge_into_predecessor, phis_of, preheader, reopen, sweep_blocks,
};
use crate::tools::dead::{erase_dead_phis, erase_if_dead};

pub fn remove_empty(f: &mut Function) -> bool {
    let (cycles, nest) = loops(f);
    let preheaders: FxHashSet<_> = nest.iter().filter_map(|entry| preheader(f, &cycles, entry.0)).collect();
    let (blocks, mut changed) = (f.blocks()[1..].to_vec(), false);
    blocks.iter().for_each(|&block| erase_dead_phis(f, block));
    for block in blocks {
        let Some(next) = forwarding_target(f, block) else { continue };
        // Without its preheader, a loop would be entered by a critical edge, where nothing can be spilled.
        let is_needed =
            preheaders.contains(&block) && f.single_predecessor(block).is_none_or(|from| f.successors(from).len() > 1);
        if !is_needed && !is_rare_case(f, block, next) {
            if !merge_into_predecessor(f, next) {
                bypass(f, block, next);
            }
            changed = true;
        }
    }
    sweep_blocks(f);
    changed
}

/// Whether `block` holds copies for a case of a switch, which would otherwise run for all the commoner ones.
fn is_rare_case(f: &Function, block: BlockId, next: BlockId) -> bool {
    let Some(head) = f.predecessors(block).next().filter(|&head| f[f.end(head)].op == Op::Switch) else { return false };
    let is_case = |block| f.predecessors(block).all(|from| from == head);
    let is_alike = |other| f.phis(next).all(|phi| f[phi].incoming_from(other) == f[phi].incoming_from(block));
    let is_counted = |&&case: &&BlockId| is_case(case) && forwarding_target(f, case) == Some(next) && is_alike(case);
    is_case(block)
        && f.phis(next).next().is_some()
        && !is_alike(head)
        && f.successors(head).len() > 2 * f.successors(head).iter().filter(is_counted).count()
}

pub fn merge_chains(f: &mut Function) {
    let later = f.blocks()[1..].to_vec();
    later.into_iter().for_each(|block| _ = merge_into_predecessor(f, block));
    sweep_blocks(f);
}

/// The only destination that a terminator can choose.
fn settled_destination(f: &Function, end: InstId) -> Option<BlockId> {
    let (&test, blocks) = (f[end].operands().first()?, f[end].blocks());
    match (f[end].op, f.int(test)) {
        (Op::CondBr, Some(value)) => Some(blocks[1 - value as usize]),
        (Op::Switch, Some(_)) => {
            f[end].incoming().skip(1).find(|case| case.0 == test).map(|case| case.1).or(Some(blocks[0]))
        }
        _ => blocks.first().copied().filter(|first| blocks.iter().all(|block| block == first)),
    }
}

pub fn fold_branches(f: &mut Function, env: Environment<'_>) -> bool {
    let mut changed = false;
    for block in f.blocks().to_vec() {
        let end = f.end(block);
        if let Some(goal) = settled_destination(f, end) {
            let (test, mut dropped) = (f[end].operand(0), f[end].blocks().to_vec());
            dropped.iter().position(|&next| next == goal).into_iter().for_each(|kept| _ = dropped.remove(kept));
            reopen(f, block).br(goal);
            dropped.into_iter().for_each(|next| unreachable_blocks::remove_phi_entries(f, next, block));
            erase_if_dead(f, test);
            changed = true;
        } else if let (Op::Switch, &[value, case], &[default, goal]) = (f[end].op, f[end].operands(), f[end].blocks()) {
            let mut b = reopen(f, block);
            let matches = b.icmp(Eq, value, case);
            b.cond_br(matches, goal, default);
            changed = true;
        }
    }
    if changed {
        unreachable_blocks::run(f, env);
    }
    changed
}

/// Copies a lone `ret` into the predecessors that end with a tail call, so that the call can become a jump.
pub fn duplicate_return(f: &mut Function, block: BlockId) -> bool {
    let Some(ret) = f.first_non_phi(block).filter(|&ret| f[ret].op == Op::Ret && !f.conv.is_entry()) else {
        return false;
    };
    let (value, phis) = (f[ret].operands().first().copied(), phis_of(f, block));
    let mut changed = false;
    for from in f.predecessors(block).collect::<Vec<_>>() {
        let Some(call) = f.prev_inst(f.end(from)).filter(|_| f[f.end(from)].op == Op::Br) else { continue };
        let is_tail_call =
            f[call].intrinsic().is_none() && f[call].call.as_ref().is_some_and(|site| site.tail == TailKind::Tail);
        let returned = phis.iter().find(|&&phi| value == Some(phi.into())).and_then(|&phi| f[phi].incoming_from(from));
        if is_tail_call && value.is_none_or(|_| returned == Some(call.into())) && f.predecessors(block).len() > 1 {
            phis.iter().for_each(|&phi| _ = f.remove_incoming(phi, from));
            reopen(f, from).insert(Inst::new(Op::Ret, TypeId::VOID, returned.as_slice()));
            changed = true;
        }
    }
    changed
}
