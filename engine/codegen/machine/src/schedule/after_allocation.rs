//! `postmisched`: schedules each region from the top down, to hide latency and to fill hazards with real work.

use wavebolt_mir::*;

use super::dependences::Builder;
use super::graph::Graph;
use super::zone::{Remaining, Zone};
use super::{bundle, regions};
use crate::hazards::Recent;
use crate::late::dual_issue;

pub fn run(f: &mut MachineFunction) -> Result<()> {
    let (mut recent, mut builder) = (Recent::new(f), Builder::new(f));
    for block in f.block_list() {
        for region in regions(f, block).into_iter().filter(|region| region.insts.len() > 1) {
            let order = schedule(f, builder.build(f, &region), &mut recent);
            if order != region.insts {
                let members: Vec<InstId> = order.into_iter().flat_map(|id| bundle(f, id)).collect();
                members.into_iter().for_each(|id| f.move_to(id, region.end()));
            }
        }
    }
    Ok(())
}

fn schedule(f: &MachineFunction, graph: &mut Graph, recent: &mut Recent) -> Vec<InstId> {
    recent.clear();
    graph.cluster_memory(f);
    graph.apply_hints(f);
    if dual_issue::is_enabled(f) {
        graph.fuse_dual_issues(f);
    }
    graph.cluster_exports(f);
    graph.lengthen_fences(f);
    graph.measure();
    let (graph, mut remaining, mut zone) = (&*graph, Remaining::new(graph), Zone::new(graph, true));
    let (mut order, none_scheduled) = (Vec::with_capacity(graph.exit()), vec![false; graph.exit()]);
    let has_hazard =
        |recent: &Recent, node: usize| !graph.nodes[node].is_bundle && recent.has_hazard(f, graph.insts[node]);
    while order.len() < graph.exit() {
        zone.refresh(graph, |node| has_hazard(recent, node));
        let policy = zone.policy(graph, None, &remaining);
        let ranked = zone.available.iter().map(|&node| (zone.rank(graph, &policy, node, false), node));
        let best = ranked.reduce(|best, next| {
            let ordering = next.0.cmp(&best.0).then_with(|| zone.break_tie(graph, &policy, next.1, best.1));
            if ordering.is_lt() { next } else { best }
        });
        let Some((_, node)) = best else {
            zone.advance_to(zone.cycle + 1);
            recent.idle(1);
            continue;
        };
        let before = zone.cycle;
        zone.remove(node);
        zone.issue(graph, node, &mut remaining);
        if zone.cycle > before {
            bundle(f, graph.insts[node]).for_each(|id| recent.issue(f, id));
            recent.idle(zone.cycle - before - 1);
        }
        zone.release(graph, node, &none_scheduled, |node| has_hazard(recent, node));
        order.push(graph.insts[node]);
    }
    order
}
