//! `machine-scheduler`: schedules each region from both ends at once, for latency while register pressure
//! leaves occupancy alone and for pressure once it does not.
//!
//! A schedule that costs occupancy is undone. If pressure was high anywhere, the regions that limit occupancy
//! are tried again without clustering; and if occupancy fell, they are tried once more with the room that gives.
//! Last, `sinking` may shorten some lives.

use std::cmp::Ordering;

use wavebolt_mir::*;

use super::graph::{Dependence, Graph};
use super::pressure::{BlockWalk, Pressure, RegionLiveness, Tracker};
use super::zone::{Policy, Remaining, Zone};
use super::{Region, regions};
use crate::liveness::Intervals;

/// How far below a limit the scheduler starts to worry, as its estimate of pressure is rough.
const MARGIN: u32 = 3;
/// The further margin when trying for less pressure.
const UNCLUSTERED_MARGIN: u32 = 7;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    Initial,
    Unclustered,
    LowOccupancy,
}

struct Work {
    region: Region,
    liveness: RegionLiveness,
    pressure: Pressure,
    has_high_pressure: bool,
    /// It needs more registers than there are.
    has_excess: bool,
}

/// The regions that have something to reorder.
fn survey(f: &MachineFunction) -> Vec<Work> {
    let (intervals, reserved, mut all) = (Intervals::new(f), f.reserved_regs(), Vec::new());
    for (&block, mut walk) in f.layout().iter().zip(BlockWalk::for_all(f, &intervals)) {
        for region in regions(f, block) {
            let liveness = walk.cross(f, &intervals, &region, &reserved);
            if region.insts.len() > 1 {
                all.push(Work {
                    pressure: liveness.peak(&region.insts),
                    region,
                    liveness,
                    has_high_pressure: false,
                    has_excess: false,
                });
            }
        }
    }
    all
}

pub fn run(f: &mut MachineFunction) -> Result<()> {
    let mut all = survey(f);
    let (target, wanted) = (f.target, f.info.occupancy);
    all.iter_mut().for_each(|work| work.reschedule(f, Stage::Initial));
    if all.iter().any(|work| work.has_high_pressure) {
        let reached = f.info.occupancy;
        let mut raised = (f.info.waves_per_eu.1 > reached).then_some(reached + 1);
        for work in &mut all {
            if work.has_excess
                || (raised.unwrap_or(f.info.occupancy) > reached && work.pressure.occupancy(&target) == reached)
            {
                f.info.occupancy = raised.take().unwrap_or(f.info.occupancy);
                f.info.limit_occupancy(&target);
                work.reschedule(f, Stage::Unclustered);
            }
        }
    }
    if f.info.occupancy < wanted {
        all.iter_mut().filter(|work| work.has_high_pressure).for_each(|work| work.reschedule(f, Stage::LowOccupancy));
    }
    let plan = super::sinking::plan(f, &all.iter().map(|work| (&work.region, work.pressure)).collect::<Vec<_>>());
    plan.into_iter().for_each(|plan| sink(f, &plan));
    Ok(())
}

/// Carries out `plan` and schedules again, unless the wave that it was to gain is not gained.
fn sink(f: &mut MachineFunction, plan: &super::sinking::Plan) {
    let (before, target) = (f.clone(), f.target);
    plan.moves.iter().for_each(|&(def, user)| f.move_to(def, Pos::Before(user)));
    let mut all = survey(f);
    f.info.occupancy = plan.occupancy.unwrap_or(f.info.occupancy);
    for work in all.iter_mut().filter(|work| plan.relieved.contains(&(work.region.block, work.region.boundary))) {
        work.reschedule(f, Stage::LowOccupancy);
    }
    if plan.occupancy.is_some_and(|waves| all.iter().any(|work| work.pressure.occupancy(&target) < waves)) {
        *f = before;
    }
}

/// The pressures from which a node is avoided: to keep occupancy, and to keep from spilling.
#[derive(Clone, Copy)]
struct Thresholds {
    critical: Pressure,
    excess: Pressure,
}

impl Thresholds {
    fn new(f: &MachineFunction, stage: Stage, will_spill: bool) -> Thresholds {
        let (target, waves) = (&f.target, f.info.occupancy);
        let (sgprs, vgprs) = (allocatable_sgprs(f), f.info.max_vgprs_and_agprs(target).0);
        let granule = target.vgpr_alloc_granule();
        let budget = if will_spill {
            (target.addressable_vgprs() / waves / granule).max(1) * granule
        } else {
            target.max_vgprs(waves)
        };
        let margin = MARGIN + if stage == Stage::Unclustered { UNCLUSTERED_MARGIN } else { 0 };
        let limit = |sgprs: u32, vgprs: u32| Pressure {
            sgprs: sgprs.saturating_sub(margin) as i32,
            vgprs: vgprs.saturating_sub(margin) as i32,
            agprs: 0,
        };
        Thresholds {
            critical: limit(target.max_sgprs(waves, true).min(sgprs), budget.min(vgprs)),
            excess: limit(sgprs, vgprs),
        }
    }
}

fn allocatable_sgprs(f: &MachineFunction) -> u32 {
    let (info, count) = (&f.info, f.info.max_sgprs(&f.target));
    let taken = [info.scratch_rsrc, info.stack_pointer, info.frame_pointer].into_iter().chain(info.exec_copy);
    count - taken.filter(|reg| reg.index() < count).map(PhysReg::dwords).sum::<u32>()
}

impl Work {
    fn reschedule(&mut self, f: &mut MachineFunction, stage: Stage) {
        let mut graph = Graph::new(f, &self.region);
        if stage == Stage::Unclustered || graph.has_pipeline(f) {
            graph.apply_hints(f);
        } else {
            graph.cluster_memory(f);
            graph.apply_hints(f);
            graph.fuse_carries(f);
            graph.cluster_exports(f);
            graph.lengthen_fences(f);
        }
        graph.measure();
        let (limits, previous) =
            (Thresholds::new(f, stage, self.has_excess), self.region.insts.first().and_then(|&first| f.prev(first)));
        let mut scheduler = Scheduler::new(&graph, &self.liveness, limits);
        scheduler.is_latency_bound = scheduler.remaining.is_latency_bound(graph.cyclic_path(f, &self.region));
        scheduler.run(f, &self.region);
        self.has_high_pressure |= scheduler.saw_high_pressure;
        let start = previous.map_or(f.first(self.region.block), |previous| f.next(previous));
        let order: Vec<InstId> = std::iter::successors(start, |&id| f.next(id)).take(graph.exit()).collect();
        let after = self.liveness.peak(&order);
        if self.accepts(f, stage, after, limits, || stall_ratio(&graph, &order)) {
            self.liveness.fix_undef_flags(f, &order);
            (self.region.insts, self.pressure) = (order, after);
        } else {
            self.region.insts.iter().for_each(|&id| f.move_to(id, self.region.end()));
        }
    }

    /// Whether to keep a schedule with pressure `after`. Lowers the function's occupancy if it has to.
    fn accepts(
        &mut self,
        f: &mut MachineFunction,
        stage: Stage,
        after: Pressure,
        limits: Thresholds,
        latency_ratio: impl Fn() -> u32,
    ) -> bool {
        let (target, info, before) = (&f.target, &mut f.info, self.pressure);
        if after.sgprs <= limits.critical.sgprs && after.vector_registers(target) as i32 <= limits.critical.vgprs {
            return true;
        }
        let ceiling = info.occupancy.min(target.occupancy_with_workgroup_sizes(info.lds_bytes, info.workgroup_size).1);
        let (waves_after, waves_before) = (after.occupancy(target).min(ceiling), before.occupancy(target).min(ceiling));
        let may_drop = (info.memory_bound || info.wave_limiter) && waves_after >= info.occupancy.min(4);
        info.occupancy = info.occupancy.min(if may_drop && waves_after < waves_before {
            waves_after
        } else {
            waves_after.max(waves_before)
        });
        let (most_sgprs, most_vgprs) = (info.max_sgprs(target), info.max_vector_registers(target));
        let excess = |pressure: Pressure| {
            let vector = pressure
                .vector_registers(target)
                .saturating_sub(most_vgprs)
                .max((pressure.vgprs.max(pressure.agprs) as u32).saturating_sub(256));
            let scalar = (pressure.sgprs as u32).saturating_sub(most_sgprs);
            (vector + scalar.div_ceil(target.wave_size()), scalar)
        };
        self.has_excess |= excess(after) != (0, 0);
        self.has_high_pressure |= self.has_excess;
        let rank = |pressure: Pressure| {
            (std::cmp::Reverse(pressure.occupancy(target)), excess(pressure), pressure.vector_registers(target))
        };
        let may_spill = waves_after <= info.waves_per_eu.0 && self.has_excess && rank(after) >= rank(before);
        match stage {
            _ if stage != Stage::Unclustered && after == before => true,
            _ if waves_after < info.occupancy => false,
            Stage::Unclustered if may_spill && waves_after <= before.occupancy(target) => false,
            Stage::Unclustered => self.has_excess || waves_after * 100 / waves_before * latency_ratio() / 100 >= 100,
            _ => !may_spill,
        }
    }
}

/// How the share of stall cycles in the old order compares with that in `order`, in percent.
fn stall_ratio(graph: &Graph, order: &[InstId]) -> u32 {
    let stall_share = |nodes: &mut dyn Iterator<Item = usize>| {
        let (mut issued, mut cycle, mut stalls) = (vec![0; graph.exit()], 0, 0);
        for node in nodes {
            let inputs = graph.nodes[node].preds.iter().filter(|edge| matches!(edge.kind, Dependence::Data(_)));
            issued[node] = inputs.map(|edge| issued[edge.node] + graph.nodes[edge.node].latency).fold(cycle, u32::max);
            stalls += issued[node] - cycle;
            cycle = issued[node] + 1;
        }
        (stalls * 100 / cycle).max(1)
    };
    let node_of: rustc_hash::FxHashMap<InstId, usize> = graph.insts.iter().copied().zip(0..).collect();
    (stall_share(&mut (0..graph.exit())) + 10) * 100 / stall_share(&mut order.iter().map(|id| node_of[id]))
}

/// How far past a limit a node takes one register file: (is vector, amount).
type Overshoot = Option<(bool, i32)>;

#[derive(Clone, Copy)]
struct Candidate {
    node: usize,
    is_top: bool,
    is_pending: bool,
    /// Positive if it should go now, to keep a physical register's life short.
    bias: i8,
    excess: Overshoot,
    critical: Overshoot,
}

fn by_overshoot(a: Overshoot, b: Overshoot) -> Ordering {
    let key = |overshoot: Overshoot| overshoot.map(|(is_vector, amount)| (!is_vector, amount));
    key(a).cmp(&key(b))
}

struct Scheduler<'a> {
    graph: &'a Graph,
    /// The bottom and the top.
    zones: [Zone; 2],
    remaining: Remaining,
    tracker: Option<Tracker<'a>>,
    limits: Thresholds,
    is_scheduled: Vec<bool>,
    saw_high_pressure: bool,
    /// In a loop whose trips cannot overlap enough to hide it, latency comes before stalls and clusters.
    is_latency_bound: bool,
}

impl<'a> Scheduler<'a> {
    fn new(graph: &'a Graph, liveness: &'a RegionLiveness, limits: Thresholds) -> Scheduler<'a> {
        let (mut zones, is_scheduled) = ([Zone::new(graph, false), Zone::new(graph, true)], vec![false; graph.exit()]);
        zones[0].release(graph, graph.exit(), &is_scheduled, &|_| false);
        let tracker = Tracker::new(liveness, &graph.insts, limits.critical);
        Scheduler {
            graph,
            zones,
            remaining: Remaining::new(graph),
            tracker,
            limits,
            is_scheduled,
            saw_high_pressure: false,
            is_latency_bound: false,
        }
    }

    fn run(&mut self, f: &mut MachineFunction, region: &Region) {
        let graph = self.graph;
        let (mut top, mut bottom) = (graph.insts.first().copied(), region.end());
        for _ in 0..graph.exit() {
            let Some(Candidate { node, is_top, is_pending, .. }) = self.pick(f) else { return };
            let (id, zone) = (graph.insts[node], &mut self.zones[usize::from(is_top)]);
            if is_pending {
                zone.advance_to(zone.ready_cycle[node]);
                while zone.must_wait(graph, node) {
                    zone.advance_to(zone.cycle + 1);
                }
            }
            self.is_scheduled[node] = true;
            zone.issue(graph, node, &mut self.remaining);
            self.zones.iter_mut().for_each(|zone| zone.remove(node));
            self.zones[usize::from(is_top)].release(graph, node, &self.is_scheduled, &|_| false);
            self.tracker.iter_mut().for_each(|tracker| tracker.schedule(node, is_top));
            let is_in_place = if is_top { top == Some(id) } else { f.inst_before(bottom) == Some(id) };
            if top == Some(id) {
                top = f.next(id);
            }
            if !is_in_place {
                f.move_to(id, if is_top { f.before_or_end(region.block, top) } else { bottom });
            }
            if !is_top {
                bottom = Pos::Before(id);
            }
            self.pull_physical_copies(f, node, is_top);
        }
    }

    /// Brings an already scheduled copy of a physical register next to its only partner.
    fn pull_physical_copies(&self, f: &mut MachineFunction, node: usize, is_top: bool) {
        let (nodes, id) = (&self.graph.nodes, self.graph.insts[node]);
        let pos = f.anchored(if is_top { Pos::Before(id) } else { Pos::After(id) });
        for edge in if is_top { &nodes[node].preds } else { &nodes[node].succs } {
            let partners = if is_top { &nodes[edge.node].succs } else { &nodes[edge.node].preds };
            let Some(&other) = self.graph.insts.get(edge.node) else { continue };
            if matches!(edge.kind, Dependence::Data(Reg::Phys(_)))
                && partners.len() == 1
                && (f[other].is_copy() || f[other].is(Flags::MOVE_IMM))
            {
                f.move_to(other, pos);
            }
        }
    }

    fn pick(&mut self, f: &MachineFunction) -> Option<Candidate> {
        for end in 0..2 {
            let zone = &mut self.zones[end];
            zone.refresh(self.graph, &|_| false);
            while zone.available.is_empty() && !zone.pending.is_empty() {
                zone.advance_to(zone.cycle + 1);
                zone.refresh(self.graph, &|_| false);
            }
            if let ([node], []) = (&zone.available[..], &zone.pending[..]) {
                return Some(Candidate {
                    node: *node,
                    is_top: end == 1,
                    is_pending: false,
                    bias: 0,
                    excess: None,
                    critical: None,
                });
            }
        }
        let (bottom, top) = (self.best_at(f, 0)?, self.best_at(f, 1)?);
        let continues = |candidate: &Candidate| {
            self.zones[usize::from(candidate.is_top)].continues_cluster(self.graph, candidate.node)
        };
        let by_cluster = if bottom.is_pending || top.is_pending {
            Ordering::Equal
        } else {
            continues(&top).cmp(&continues(&bottom))
        };
        let is_top_better = top.bias.cmp(&bottom.bias).then(by_cluster).is_gt();
        Some(if is_top_better || (bottom.is_pending && top.bias >= bottom.bias) { top } else { bottom })
    }

    fn best_at(&mut self, f: &MachineFunction, end: usize) -> Option<Candidate> {
        let zone = &self.zones[end];
        let policy = zone.policy(self.graph, Some(&self.zones[1 - end]), &self.remaining);
        let pending =
            zone.pending.iter().filter(|_| zone.available.len() + zone.pending.len() <= 256).map(|&node| (node, true));
        let candidates = zone
            .available
            .iter()
            .map(|&node| (node, false))
            .chain(pending)
            .map(|(node, is_pending)| self.candidate(f, node, end == 1, is_pending));
        let mut saw_high_pressure = false;
        let candidates =
            candidates.inspect(|candidate| saw_high_pressure |= candidate.critical.or(candidate.excess).is_some());
        let best =
            candidates.reduce(|best, next| if self.compare(zone, &policy, &next, &best).is_lt() { next } else { best });
        self.saw_high_pressure |= saw_high_pressure;
        best
    }

    fn candidate(&self, f: &MachineFunction, node: usize, is_top: bool, is_pending: bool) -> Candidate {
        let inst = &f[self.graph.insts[node]];
        let is_physical = |index: usize| inst.ops[index].phys().is_some();
        let bias = match () {
            _ if inst.is_copy() && is_physical(usize::from(is_top)) => 1,
            _ if inst.is_copy() && is_physical(usize::from(!is_top)) => {
                if self.zones[usize::from(!is_top)].edges_left[node] == 0 { -1 } else { 1 }
            }
            _ if inst.is(Flags::MOVE_IMM) && is_physical(0) => {
                if is_top {
                    -1
                } else {
                    1
                }
            }
            _ => 0,
        };
        let mut candidate = Candidate { node, is_top, is_pending, bias, excess: None, critical: None };
        let Some(tracker) = &self.tracker else { return candidate };
        let is_plain = |(index, op): (usize, &Operand)| {
            (op.phys().is_none() || inst.is_implied_vcc(index)) && !(op.is_def() && op.sub.is_some())
        };
        let (now, then) = (
            tracker.current[usize::from(is_top)],
            tracker.with(node, is_top, inst.explicit().iter().enumerate().all(is_plain)),
        );
        let Thresholds { critical, excess } = self.limits;
        // Near the limit of both files, VGPRs matter more.
        candidate.excess = match now.vgprs + 16 >= excess.vgprs {
            true => Some((true, then.vgprs - excess.vgprs)),
            false => (now.sgprs >= excess.sgprs).then_some((false, then.sgprs - excess.sgprs)),
        }
        .filter(|overshoot| overshoot.1 >= 0);
        let (scalar, vector) = (then.sgprs - critical.sgprs, then.vgprs - critical.vgprs);
        candidate.critical = Some((vector >= scalar, vector.max(scalar))).filter(|overshoot| overshoot.1 >= 0);
        candidate
    }

    /// `Less` if `a` is the better of two candidates at the same end.
    fn compare(&self, zone: &Zone, policy: &Policy, a: &Candidate, b: &Candidate) -> Ordering {
        let (graph, (x, y)) = (self.graph, (a.node, b.node));
        let urgent = b
            .bias
            .cmp(&a.bias)
            .then_with(|| by_overshoot(a.excess, b.excess))
            .then_with(|| by_overshoot(a.critical, b.critical));
        if a.is_pending {
            return urgent.then_with(|| zone.by_resources(graph, policy, x, y));
        }
        urgent
            .then_with(|| if self.is_latency_bound { zone.by_latency(graph, x, y) } else { Ordering::Equal })
            .then_with(|| zone.by_stall(graph, x, y))
            .then_with(|| zone.continues_cluster(graph, y).cmp(&zone.continues_cluster(graph, x)))
            .then_with(|| zone.weak_edges_left[x].cmp(&zone.weak_edges_left[y]))
            .then_with(|| zone.by_policy(graph, policy, x, y))
    }
}
