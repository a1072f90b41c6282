//! `fix-irreducible` and `unify-loop-exits`. Both send a set of edges through one hub: a chain of guard blocks that
//! test phis saying where each lane was going. The hub becomes a cycle's only entry, or a loop's only exit.

use crate::analysis::Cycles;
use crate::prelude::*;
use crate::tools::cfg::{invert, loops, phis_of, reopen, take_incoming};
use crate::tools::ssa::uses;

/// A block, and which of its branch's destinations are to be reached through the hub.
type Route = (BlockId, [Option<BlockId>; 2]);

fn route(f: &Function, block: BlockId, is_routed: impl Fn(BlockId) -> bool) -> Option<Route> {
    let sides = [0, 1].map(|side| f.successors(block).get(side).copied().filter(|&next| is_routed(next)));
    (sides != [None, None]).then_some((block, sides))
}

pub fn fix_irreducible(f: &mut Function, _: Environment<'_>) {
    while f.blocks().len() > 2 {
        let cycles = Cycles::of(f);
        let Some(id) = cycles.iter().rev().find(|&id| !cycles[id].is_reducible()) else { return };
        let (header, is_inside) = (cycles[id].header(), |block| cycles.contains(id, block));
        let latches: IndexSet<_> = f.predecessors(header).filter(|&from| is_inside(from)).collect();
        let outside: IndexSet<_> = cycles[id]
            .entries
            .iter()
            .flat_map(|&entry| f.predecessors(entry))
            .filter(|&from| !is_inside(from))
            .collect();
        let back = latches.into_iter().filter_map(|from| route(f, from, |next| next == header));
        let routes: Vec<_> = back.chain(outside.into_iter().filter_map(|from| route(f, from, is_inside))).collect();
        build_hub(f, &routes, "irr.guard");
    }
}

pub fn unify_loop_exits(f: &mut Function, _: Environment<'_>) {
    loop {
        let (cycles, nest) = loops(f);
        let found = nest.iter().rev().find_map(|(id, blocks)| {
            let routes: Vec<_> =
                blocks.iter().filter_map(|&block| route(f, block, |next| !cycles.contains(*id, next))).collect();
            (destinations(&routes).len() > 1).then_some((*id, blocks, routes))
        });
        let Some((id, blocks, routes)) = found else { return };
        let (tree, hub) = (DomTree::of(f), build_hub(f, &routes, "loop.exit.guard"));
        // What the loop computes no longer dominates all that follows it.
        for inst in blocks.iter().flat_map(|&block| f.insts(block)).collect::<Vec<_>>() {
            let mut outside = uses(f, inst);
            outside.retain(|(user, _)| !cycles.contains(id, f.block_of(*user)) && f.block_of(*user) != hub);
            if !outside.is_empty() {
                let (ty, loc) = (f[inst].ty, f[inst].loc);
                let poison = f.poison(ty);
                let value = |from| if tree.dominates(f.block_of(inst), from) { inst.into() } else { poison };
                let incoming: Vec<_> = routes.iter().map(|&(from, _)| (value(from), from)).collect();
                let phi = Build::at(f, Position::Start(hub), loc).phi(ty, &incoming);
                outside.into_iter().for_each(|(user, index)| f.set_operand(user, index, phi.into()));
            }
        }
    }
}

fn destinations(routes: &[Route]) -> IndexSet<BlockId> {
    routes.iter().flat_map(|route| route.1).flatten().collect()
}

/// Returns the first guard block.
fn build_hub(f: &mut Function, routes: &[Route], name: &str) -> BlockId {
    let goals = destinations(routes);
    let guards: Vec<_> = (1..goals.len()).map(|_| f.add_block(name, None)).collect();
    let (hub, loc) = (guards[0], f[f.end(routes[0].0)].loc);
    let tests: Vec<_> = guards.iter().map(|_| Build::at(f, Position::End(hub), loc).phi(TypeId::I1, &[])).collect();
    for &(from, sides) in routes {
        let branch = f.end(from);
        // Where both sides go through the hub, the guard that comes first tells them apart.
        let mut condition =
            f[branch].operands().first().copied().filter(|_| !sides.contains(&None) && sides[0] != sides[1]);
        for (&goal, &test) in goals.iter().zip(&tests) {
            let is_goal = sides.contains(&Some(goal));
            let value = match condition.take_if(|_| is_goal) {
                Some(condition) if sides[0] == Some(goal) => condition,
                Some(condition) => invert(f, condition),
                None => f.bool(is_goal),
            };
            f.add_incoming(test, value, from);
        }
        match sides.iter().position(Option::is_none) {
            Some(kept) => f.set_block(branch, 1 - kept, hub),
            None => _ = reopen(f, from).br(hub),
        }
    }
    for (index, (&guard, &test)) in guards.iter().zip(&tests).enumerate() {
        let otherwise = guards.get(index + 1).copied().unwrap_or(goals[index + 1]);
        Build::at(f, Position::End(guard), loc).cond_br(test.into(), goals[index], otherwise);
    }
    for (index, &goal) in goals.iter().enumerate() {
        move_phis(f, routes, goal, guards[index.min(guards.len() - 1)], hub);
    }
    hub
}

/// Gathers at the hub what the phis of `goal` got along the routed edges.
fn move_phis(f: &mut Function, routes: &[Route], goal: BlockId, guard: BlockId, hub: BlockId) {
    for phi in phis_of(f, goal) {
        let (ty, loc) = (f[phi].ty, f[phi].loc);
        let poison = f.poison(ty);
        let mut taken =
            |&(from, sides): &Route| sides.contains(&Some(goal)).then(|| take_incoming(f, phi, from)).flatten();
        let incoming: Vec<_> = routes.iter().map(|route| (taken(route).unwrap_or(poison), route.0)).collect();
        let is_undefined = incoming.iter().all(|entry| f.is_undef(entry.0));
        let value =
            if is_undefined { poison } else { Build::at(f, Position::Start(hub), loc).phi(ty, &incoming).into() };
        if f[phi].operands().is_empty() { f.replace(phi, value) } else { f.add_incoming(phi, value, guard) }
    }
}
