//! `machine-scheduler`: schedules each region from both ends at once, for latency while register pressure
//! leaves occupancy alone and for pressure once it does not.
//!
//! A schedule that costs occupancy is undone. If pressure was high anywhere, the regions that limit occupancy
//! are tried again without clustering; and if occupancy fell, they are tried once more with the room that gives.
//! Last, `sinking` may shorten some lives.

use wavebolt_mir::*;

use super::dependences::Builder;
use super::graph::{Dependence, Graph};
use super::pick::{Scheduler, Thresholds};
use super::pressure::{BlockWalk, Pressure, RegionLiveness};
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
    let (intervals, mut all) = (Intervals::new(f), Vec::new());
    let mut walk = BlockWalk::new(f, &intervals);
    for &block in f.layout() {
        walk.enter(block);
        for region in regions(f, block) {
            let Some(liveness) = walk.cross(&region) else { continue };
            let pressure = liveness.peak(0..region.insts.len());
            all.push(Work { region, liveness, pressure, has_high_pressure: false, has_excess: false });
        }
    }
    all
}

/// The storage that all regions share.
struct Tables {
    builder: Builder,
    /// Each instruction's node in the last region that it was scheduled in.
    node_of: SecondaryMap<InstId, usize>,
}

pub fn run(f: &mut MachineFunction) -> Result<()> {
    let mut all = survey(f);
    let (target, wanted) = (f.target, f.info.occupancy);
    let tables = &mut Tables { builder: Builder::new(f), node_of: f.inst_map() };
    all.iter_mut().for_each(|work| work.reschedule(f, tables, Stage::Initial));
    if all.iter().any(|work| work.has_high_pressure) {
        let reached = f.info.occupancy;
        let mut raised = (f.info.waves_per_eu.1 > reached).then_some(reached + 1);
        for work in &mut all {
            if work.has_excess
                || (raised.unwrap_or(f.info.occupancy) > reached && work.pressure.occupancy(&target) == reached)
            {
                f.info.occupancy = raised.take().unwrap_or(f.info.occupancy);
                f.info.limit_occupancy(&target);
                work.reschedule(f, tables, Stage::Unclustered);
            }
        }
    }
    if f.info.occupancy < wanted {
        all.iter_mut()
            .filter(|work| work.has_high_pressure)
            .for_each(|work| work.reschedule(f, tables, Stage::LowOccupancy));
    }
    let plan = super::sinking::plan(f, &all.iter().map(|work| (&work.region, work.pressure)).collect::<Vec<_>>());
    plan.into_iter().for_each(|plan| sink(f, tables, &plan));
    Ok(())
}

/// Carries out `plan` and schedules again, unless the wave that it was to gain is not gained.
fn sink(f: &mut MachineFunction, tables: &mut Tables, plan: &super::sinking::Plan) {
    let (before, target) = (plan.occupancy.map(|waves| (waves, f.clone())), f.target);
    plan.moves.iter().for_each(|&(def, user)| f.move_to(def, Pos::Before(user)));
    let mut all = survey(f);
    f.info.occupancy = plan.occupancy.unwrap_or(f.info.occupancy);
    for work in all.iter_mut().filter(|work| plan.relieved.contains(&(work.region.block, work.region.boundary))) {
        work.reschedule(f, tables, Stage::LowOccupancy);
    }
    if let Some((waves, before)) = before
        && all.iter().any(|work| work.pressure.occupancy(&target) < waves)
    {
        *f = before;
    }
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
    fn reschedule(&mut self, f: &mut MachineFunction, Tables { builder, node_of }: &mut Tables, stage: Stage) {
        let graph = builder.build(f, &self.region);
        self.region.insts.iter().enumerate().for_each(|(node, &id)| node_of[id] = node);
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
        let own_node = |id: InstId| Some(node_of[id]).filter(|&node| graph.insts.get(node) == Some(&id));
        let mut scheduler =
            Scheduler::new(f, graph, &self.liveness, limits, graph.cyclic_path(f, self.region.block, own_node));
        scheduler.run(f, &self.region);
        self.has_high_pressure |= scheduler.saw_high_pressure;
        let start = previous.map_or(f.first(self.region.block), |previous| f.next(previous));
        drop(scheduler);
        let insts = std::iter::successors(start, |&id| f.next(id));
        let order: Vec<usize> = (0..graph.exit()).zip(insts).map(|(_, id)| node_of[id]).collect();
        let after = self.liveness.peak(order.iter().copied());
        if self.accepts(f, stage, after, limits, || stall_ratio(graph, &order)) {
            (self.region.insts, self.pressure) = (order.iter().map(|&node| graph.insts[node]).collect(), after);
            self.liveness.reorder(&order);
            self.liveness.fix_undef_flags(f, &self.region.insts);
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
fn stall_ratio(graph: &Graph, order: &[usize]) -> u32 {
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

    (stall_share(&mut (0..graph.exit())) + 10) * 100 / stall_share(&mut order.iter().copied())
}
