//! Edits to the control-flow graph that keep its phis right.

use crate::analysis::{CycleId, Cycles};
use crate::prelude::*;

/// Erases a block's terminator and goes on building there.
pub fn reopen(f: &mut Function, block: BlockId) -> Build<'_> {
    let loc = f.terminator(block).map_or(f.loc, |end| f[end].loc);
    f.terminator(block).into_iter().for_each(|end| f.erase(end));
    Build::at(f, Position::End(block), loc)
}

pub fn phis_of(f: &Function, block: BlockId) -> SmallVec<[InstId; 8]> {
    f.phis(block).collect()
}

/// Removes every entry of `phi` for `block`, and returns their value.
pub fn take_incoming(f: &mut Function, phi: InstId, block: BlockId) -> Option<Value> {
    std::iter::from_fn(|| f.remove_incoming(phi, block)).last()
}

/// Sends the edges from `sources` to `block` through a new block, laid out ahead of it.
pub fn split_predecessors(f: &mut Function, block: BlockId, sources: &[BlockId], name: &str) -> BlockId {
    let middle = f.add_block(name, Some(block));
    let loc = f[f.end(block)].loc;
    let branch = Build::at(f, Position::End(middle), loc).br(block);
    sources.iter().for_each(|&source| f.replace_successor(source, block, middle));
    for phi in phis_of(f, block) {
        let moved: Vec<_> = f[phi].incoming().filter(|entry| sources.contains(&entry.1)).collect();
        moved.iter().for_each(|entry| _ = f.remove_incoming(phi, entry.1));
        let ty = f[phi].ty;
        let value = match moved.first() {
            Some(first) if moved.iter().all(|entry| entry.0 == first.0) => first.0,
            _ => Build::before(f, branch).phi(ty, &moved).into(),
        };
        f.add_incoming(phi, value, middle);
    }
    middle
}

/// Puts a new block on the edges from `from` to `to`, laid out after `from`.
pub fn split_edge(f: &mut Function, from: BlockId, to: BlockId, name: &str) -> BlockId {
    let middle = split_predecessors(f, to, &[from], name);
    move_after(f, middle, from);
    middle
}

pub fn move_after(f: &mut Function, block: BlockId, previous: BlockId) {
    let next = f.next_block(previous);
    if next != Some(block) {
        f.move_block(block, next);
    }
}

/// Appends a block to its only predecessor, if that has no other successor. The block is left empty, for
/// [`sweep_blocks`].
pub fn merge_into_predecessor(f: &mut Function, block: BlockId) -> bool {
    let Some(head) = f.single_predecessor(block).filter(|&head| head != block && f[f.end(head)].op == Op::Br) else {
        return false;
    };
    phis_of(f, block).into_iter().for_each(|phi| f.replace(phi, f[phi].operand(0)));
    f.erase(f.end(head));
    f.successors(block).to_vec().into_iter().for_each(|next| f.replace_phi_block(next, block, head));
    while let Some(inst) = f.first_inst(block) {
        f.move_inst(inst, Position::End(head));
    }
    true
}

/// Where a block leads that holds only phis and a branch, if its predecessors could go there directly.
pub fn forwarding_target(f: &Function, block: BlockId) -> Option<BlockId> {
    let branch = f.first_non_phi(block).filter(|&first| f[first].op == Op::Br)?;
    let next = Some(f[branch].blocks()[0]).filter(|&next| next != block)?;
    let only_feeds_next = |phi: InstId| {
        f.users(phi).all(|user| {
            f[user].is_phi()
                && f.block_of(user) == next
                && f[user].incoming().all(|(value, from)| value != phi.into() || from == block)
        })
    };
    let agrees = |phi: InstId| {
        f.predecessors(block).all(|from| {
            f[phi].incoming_from(from).is_none_or(|direct| Some(direct) == seen_through(f, phi, block, from))
        })
    };
    (f.phis(block).all(only_feeds_next) && f.phis(next).all(agrees)).then_some(next)
}

/// What `phi` gets by way of `block` when control comes from `from`.
fn seen_through(f: &Function, phi: InstId, block: BlockId, from: BlockId) -> Option<Value> {
    let value = f[phi].incoming_from(block)?;
    value
        .as_inst()
        .filter(|&inner| f.block_of(inner) == block)
        .map_or(Some(value), |inner| f[inner].incoming_from(from))
}

/// Sends the predecessors of `block` to its [`forwarding_target`]. The block is left empty, for [`sweep_blocks`].
pub fn bypass(f: &mut Function, block: BlockId, next: BlockId) {
    let sources: Vec<_> = f.predecessors(block).collect();
    for phi in phis_of(f, next) {
        let entries: Vec<_> =
            sources.iter().filter_map(|&from| Some((seen_through(f, phi, block, from)?, from))).collect();
        f.remove_incoming(phi, block);
        entries.into_iter().for_each(|(value, from)| f.add_incoming(phi, value, from));
    }
    sources.into_iter().for_each(|from| f.replace_successor(from, block, next));
    while let Some(inst) = f.first_inst(block) {
        f.erase(inst);
    }
}

/// Erases the blocks that have been emptied.
pub fn sweep_blocks(f: &mut Function) {
    let empty: FxHashSet<_> = f.blocks().iter().copied().filter(|&block| f.first_inst(block).is_none()).collect();
    if !empty.is_empty() {
        f.erase_blocks(|block| empty.contains(&block));
    }
}

/// The opposite of a condition, computed next to it unless that has been done already.
pub fn invert(f: &mut Function, condition: Value) -> Value {
    let home = condition.as_inst().map_or(f.entry(), |inst| f.block_of(inst));
    let existing =
        f.users(condition).find(|&user| f.block_of(user) == home && f.negated(user.into()) == Some(condition));
    f.negated(condition).or(existing.map(Value::from)).unwrap_or_else(|| {
        let position = condition.as_inst().filter(|&inst| !f[inst].is_phi()).map_or(f.top(home), Position::After);
        let loc = f.def(condition).map_or(f.loc, |inst| inst.loc);
        Build::at(f, position, loc).xor(condition, -1)
    })
}

/// The natural loops, each with its blocks in reverse postorder, inner ones first.
pub fn loops(f: &Function) -> (Arc<Cycles>, Vec<(CycleId, Vec<BlockId>)>) {
    let cycles = Cycles::of(f);
    let mut loops: Vec<_> = cycles.iter().map(|id| (id, Vec::new())).collect();
    if !loops.is_empty() {
        for block in reverse_postorder(f) {
            cycles.enclosing(block).for_each(|id| loops[id.as_u32() as usize].1.push(block));
        }
    }
    loops.retain(|entry| cycles[entry.0].is_reducible());
    (cycles, loops)
}

/// The one block outside a loop that leads into it, if it leads nowhere else.
pub fn preheader(f: &Function, cycles: &Cycles, id: CycleId) -> Option<BlockId> {
    let mut outside = f.predecessors(cycles[id].header()).filter(|&from| !cycles.contains(id, from));
    outside.next().filter(|&from| outside.next().is_none() && f.successors(from).len() == 1)
}

/// Makes a block that runs just before `next` if `condition` holds, and returns its terminator.
pub fn guard(f: &mut Function, next: InstId, condition: Value, [then, after]: [&str; 2]) -> InstId {
    let (head, rest) = (f.block_of(next), f.split_block(next, after));
    let body = f.add_block(then, Some(rest));
    let mut b = reopen(f, head);
    b.cond_br(condition, body, rest);
    b.enter(body);
    b.br(rest)
}
