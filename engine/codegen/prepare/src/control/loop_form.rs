//! `loop-simplify` gives each loop a preheader, one back edge and exits of its own. `lcssa` routes every value that
//! leaves a loop through a phi at an exit.

use wavebolt_ir::{Diagnostic, limits};

use crate::analysis::{CycleId, Cycles};
use crate::prelude::*;
use crate::tools::cfg::{loops, move_after, phis_of, split_predecessors};
use crate::tools::simplify::simplify;
use crate::tools::ssa::{Variable, use_block, uses};

/// How many loops that share a header are told apart.
const MOST_SEPARATIONS: usize = 16;

/// Back edges along which a phi keeps its value are those of an inner loop. The other edges get a header of their own.
fn separate_nested(f: &mut Function, blocks: &[BlockId]) -> Option<()> {
    let header = blocks[0];
    let latches = f.predecessors(header).filter(|from| blocks.contains(from)).count();
    let is_convergent = || blocks.iter().flat_map(|&block| f.insts(block)).any(|inst| f[inst].is_convergent());
    ((2..8).contains(&latches) && !is_convergent()).then_some(())?;
    let is_mixed = |phi: InstId| f[phi].incoming().filter(|entry| entry.0 == phi.into()).count() < latches;
    let phi = f.phis(header).find(|&phi| f[phi].operands().contains(&phi.into()) && is_mixed(phi))?;
    add_preheader(f, header, &blocks.iter().copied().collect());
    let outer: Vec<_> = f[phi].incoming().filter(|entry| entry.0 != phi.into()).map(|entry| entry.1).collect();
    let block = split_predecessors(f, header, &outer, "outer");
    place_near(f, block, &outer, |next| blocks.contains(&next));
    Some(())
}

/// Lays out a new block after one of its sources, by preference one that the loop follows.
fn place_near(f: &mut Function, block: BlockId, sources: &[BlockId], is_inside: impl Fn(BlockId) -> bool) {
    if !sources.iter().any(|&from| f.next_block(from) == Some(block)) {
        let before_loop = sources.iter().find(|&&from| f.next_block(from).is_some_and(&is_inside));
        before_loop.or(sources.first()).into_iter().for_each(|&from| move_after(f, block, from));
    }
}

fn add_preheader(f: &mut Function, header: BlockId, inside: &FxHashSet<BlockId>) -> Option<BlockId> {
    let entries: Vec<_> = f.predecessors(header).filter(|from| !inside.contains(from)).collect();
    (entries.len() != 1 || f.successors(entries[0]).len() != 1).then(|| {
        let block = split_predecessors(f, header, &entries, "preheader");
        place_near(f, block, &entries, |next| inside.contains(&next));
        block
    })
}

pub fn simplify_loops(f: &mut Function, env: Environment<'_>) -> Result<(), Diagnostic> {
    let (mut cycles, mut nest) = loops(f);
    if let Some(&block) = f.blocks().iter().find(|&&block| cycles.depth(block) > limits::LOOP_DEPTH) {
        let message = format!("this loop nests more deeply than the limit of {} levels", limits::LOOP_DEPTH);
        return Err(Diagnostic::error(f[f.end(block)].loc, message));
    }
    for _ in 0..MOST_SEPARATIONS {
        if nest.iter().find_map(|(_, blocks)| separate_nested(f, blocks)).is_none() {
            break;
        }
        (cycles, nest) = loops(f);
    }
    if nest.is_empty() {
        return Ok(());
    }
    let tree = DomTree::of(f);
    if f.blocks().iter().any(|&block| !tree.is_reachable(block)) {
        super::unreachable_blocks::run(f, env);
    }
    for index in 0..nest.len() {
        let (id, blocks) = std::mem::replace(&mut nest[index], (CycleId::from_u32(0), Vec::new()));
        let mut added = simplify_loop(f, &tree, cycles[id].header(), &blocks);
        // A new block belongs to the outer loops that hold both ends of the edges that it is on.
        for (_, outer) in nest[index + 1..].iter_mut().filter(|outer| cycles.contains(outer.0, cycles[id].header())) {
            let inside: Vec<_> =
                added.iter().copied().filter(|&block| outer.contains(&f.successors(block)[0])).collect();
            outer.extend(&inside);
            added = inside;
        }
    }
    Ok(())
}

/// Returns the new blocks.
fn simplify_loop(f: &mut Function, tree: &DomTree, header: BlockId, blocks: &[BlockId]) -> Vec<BlockId> {
    let (inside, mut added): (FxHashSet<_>, _) = (blocks.iter().copied().collect(), Vec::new());
    for &block in blocks {
        let branch = f.end(block);
        if f[branch].op == Op::CondBr
            && f.is_undef(f[branch].operand(0))
            && f[branch].blocks().iter().any(|next| !inside.contains(next))
        {
            let leaves = f.bool(!inside.contains(&f[branch].blocks()[0]));
            f.set_operand(branch, 0, leaves);
        }
    }
    let latches: Vec<_> = f.predecessors(header).filter(|from| inside.contains(from)).collect();
    added.extend(add_preheader(f, header, &inside));
    let exits: IndexSet<_> =
        blocks.iter().flat_map(|&block| f.successors(block)).copied().filter(|next| !inside.contains(next)).collect();
    for exit in exits {
        let (ours, others): (Vec<_>, Vec<_>) = f.predecessors(exit).partition(|from| inside.contains(from));
        if !others.is_empty() {
            added.push(split_predecessors(f, exit, &ours, "loopexit"));
        }
    }
    if let [_, .., last] = latches[..] {
        let block = split_predecessors(f, header, &latches, "backedge");
        move_after(f, block, last);
        added.push(block);
    }
    for phi in phis_of(f, header) {
        let is_known = f[phi]
            .operands()
            .iter()
            .filter_map(|value| value.as_inst())
            .all(|inst| tree.is_reachable(f.block_of(inst)));
        simplify(f, phi, is_known.then_some(tree)).into_iter().for_each(|value| f.replace(phi, value));
    }
    added
}

pub fn close_loops(f: &mut Function, _: Environment<'_>) {
    let (cycles, nest) = loops(f);
    if nest.is_empty() {
        return;
    }
    let tree = DomTree::of(f);
    for (id, blocks) in nest {
        let exits: IndexSet<_> = blocks
            .iter()
            .flat_map(|&block| f.successors(block))
            .copied()
            .filter(|&next| !cycles.contains(id, next))
            .collect();
        // Only a block that dominates an exit can hold a value that is used outside.
        let (mut work, mut homes): (Vec<_>, IndexSet<_>) = (exits.iter().copied().collect(), IndexSet::default());
        while let Some(block) = work.pop() {
            work.extend(tree.parent(block).filter(|&parent| cycles.contains(id, parent) && homes.insert(parent)));
        }
        let values: Vec<_> = homes.into_iter().flat_map(|block| f.insts(block)).collect();
        values.into_iter().rev().for_each(|inst| close_value(f, &tree, (&cycles, id), &exits, inst));
    }
}

fn close_value(
    f: &mut Function,
    tree: &DomTree,
    (cycles, id): (&Cycles, CycleId),
    exits: &IndexSet<BlockId>,
    inst: InstId,
) {
    let is_inside =
        |user| f.block_of(user) == f.block_of(inst) || !f[user].is_phi() && cycles.contains(id, f.block_of(user));
    if f.users(inst).all(is_inside) {
        return;
    }
    let mut outside = uses(f, inst);
    outside.retain(|&mut (user, index)| !cycles.contains(id, use_block(f, user, index)));
    if outside.is_empty() {
        return;
    }
    let (ty, loc, home) = (f[inst].ty, f[inst].loc, f.block_of(inst));
    let (mut variable, mut phis) = (Variable::new(ty), Vec::new());
    for &exit in exits.iter().filter(|&&exit| tree.dominates(home, exit)) {
        let incoming: Vec<_> = f.predecessors(exit).map(|from| (inst.into(), from)).collect();
        let phi = Build::at(f, Position::Start(exit), loc).phi(ty, &incoming);
        outside.extend(
            (0..incoming.len()).filter(|&index| !cycles.contains(id, incoming[index].1)).map(|index| (phi, index)),
        );
        variable.define(exit, phi.into());
        phis.push(phi);
    }
    outside.into_iter().for_each(|(user, index)| variable.rewrite(f, user, index));
    phis.into_iter().for_each(|phi| crate::tools::dead::erase_if_dead(f, phi));
}
