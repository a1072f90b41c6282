//! Orders one region before allocation, picking the best ready node at either end.

use std::cmp::Ordering;

use wavebolt_mir::*;

use super::Region;
use super::graph::{Dependence, Edge, Graph};
use super::pressure::{Pressure, RegionLiveness};
use super::tracker::Tracker;
use super::zone::{Policy, Rank, Remaining, Zone};

/// The pressures from which a node is avoided: to keep occupancy, and to keep from spilling.
#[derive(Clone, Copy)]
pub(super) struct Thresholds {
    pub critical: Pressure,
    pub excess: Pressure,
}

/// What the heuristics need to know of an instruction.
#[derive(Clone, Copy)]
struct Traits {
    /// Whether it is a copy to, and from, a physical register.
    copies_physical: [bool; 2],
    sets_physical: bool,
    is_plain: bool,
}

impl Traits {
    fn of(inst: &Inst) -> Traits {
        let is_physical = |index: usize| inst.ops[index].phys().is_some();
        let is_plain = |(index, op): (usize, &Operand)| {
            (op.phys().is_none() || inst.is_implied_vcc(index)) && !(op.is_def() && op.sub.is_some())
        };
        Traits {
            copies_physical: [0, 1].map(|index| inst.is_copy() && is_physical(index)),
            sets_physical: inst.is(Flags::MOVE_IMM) && is_physical(0),
            is_plain: inst.ops.iter().take_while(|op| !op.is_implicit()).enumerate().all(is_plain),
        }
    }
}

/// How far past a limit a node takes one register file, as a number that is lower for the better node: 0 for not at
/// all, and any amount of VGPRs below any of SGPRs.
fn overshoot(is_vector: bool, amount: i32) -> u64 {
    if amount < 0 { 0 } else { (2 - u64::from(is_vector)) << 24 | amount as u64 }
}

#[derive(Clone, Copy)]
struct Candidate {
    node: usize,
    is_top: bool,
    is_pending: bool,
    /// Positive if it should go now, to keep a physical register's life short.
    bias: i8,
    /// Its overshoot of the limit for spilling, and in the low half that of the limit for occupancy.
    overshoot: u64,
    rank: Rank,
}

pub(super) struct Scheduler<'a> {
    graph: &'a Graph,
    /// The bottom and the top.
    zones: [Zone; 2],
    remaining: Remaining,
    tracker: Option<Tracker<'a>>,
    limits: Thresholds,
    is_scheduled: Vec<bool>,
    traits: Vec<Traits>,
    /// The best node at each end, and the policy that chose it, while nothing at that end changes.
    best: [Option<(Policy, Candidate)>; 2],
    pub saw_high_pressure: bool,
    /// In a loop whose trips cannot overlap enough to hide it, latency comes before stalls and clusters.
    is_latency_bound: bool,
}

impl<'a> Scheduler<'a> {
    /// `cyclic_path` is how long one trip of the region's loop waits for the last.
    pub fn new(
        f: &MachineFunction,
        graph: &'a Graph,
        liveness: &'a RegionLiveness,
        limits: Thresholds,
        cyclic_path: u32,
    ) -> Scheduler<'a> {
        let (mut zones, is_scheduled) = ([Zone::new(graph, false), Zone::new(graph, true)], vec![false; graph.exit()]);
        zones[0].release(graph, graph.exit(), &is_scheduled, |_| false);
        let remaining = Remaining::new(graph);
        Scheduler {
            graph,
            zones,
            is_latency_bound: remaining.is_latency_bound(cyclic_path),
            remaining,
            tracker: Tracker::new(liveness, limits.critical),
            limits,
            is_scheduled,
            traits: graph.insts.iter().map(|&id| Traits::of(&f[id])).collect(),
            best: [None; 2],
            saw_high_pressure: false,
        }
    }

    pub fn run(&mut self, f: &mut MachineFunction, region: &Region) {
        let graph = self.graph;
        let (mut top, mut bottom) = (graph.insts.first().copied(), region.end());
        for _ in 0..graph.exit() {
            let Some(Candidate { node, is_top, is_pending, .. }) = self.pick() else { return };
            let (id, zone) = (graph.insts[node], &mut self.zones[usize::from(is_top)]);
            if is_pending {
                zone.advance_to(zone.progress[node].ready_cycle);
                while zone.must_wait(graph, node) {
                    zone.advance_to(zone.cycle + 1);
                }
            }
            self.is_scheduled[node] = true;
            zone.issue(graph, node, &mut self.remaining);
            for zone in self.zones.iter_mut().filter(|zone| zone.progress[node].edges_left == 0) {
                zone.remove(node);
            }
            self.zones[usize::from(is_top)].release(graph, node, &self.is_scheduled, |_| false);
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
            // How urgent a copy of a physical register is at one end depends on what is left at the other.
            let onward = if is_top { &graph.nodes[node].succs } else { &graph.nodes[node].preds };
            let is_copy = |edge: &Edge| self.traits.get(edge.node).is_some_and(|it| it.copies_physical != [false; 2]);
            self.zones[usize::from(!is_top)].is_changed |= onward.iter().any(is_copy);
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

    fn pick(&mut self) -> Option<Candidate> {
        for end in 0..2 {
            let zone = &mut self.zones[end];
            if zone.is_changed || !zone.pending.is_empty() {
                zone.refresh(self.graph, |_| false);
            }
            while zone.available.is_empty() && !zone.pending.is_empty() {
                zone.advance_to(zone.cycle + 1);
                zone.refresh(self.graph, |_| false);
            }
            if let ([node], []) = (&zone.available[..], &zone.pending[..]) {
                return Some(Candidate {
                    node: *node,
                    is_top: end == 1,
                    is_pending: false,
                    bias: 0,
                    overshoot: 0,
                    rank: Rank::default(),
                });
            }
        }
        let (bottom, top) = (self.best_at(0)?, self.best_at(1)?);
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

    fn best_at(&mut self, end: usize) -> Option<Candidate> {
        let is_changed = std::mem::take(&mut self.zones[end].is_changed);
        let zone = &self.zones[end];
        let policy = zone.policy(self.graph, Some(&self.zones[1 - end]), &self.remaining);
        if let Some((_, best)) = self.best[end].filter(|known| !is_changed && known.0 == policy) {
            return Some(best);
        }
        let pending = if zone.available.len() + zone.pending.len() <= 256 { &zone.pending[..] } else { &[] };
        let mut best = None::<Candidate>;
        for (queue, is_pending) in [(&zone.available[..], false), (pending, true)] {
            for &node in queue {
                let next = self.candidate(node, end == 1, is_pending, zone.rank(self.graph, &policy, node, true));
                self.saw_high_pressure |= next.overshoot != 0;
                if best.as_ref().is_none_or(|best| self.compare(zone, &policy, &next, best).is_lt()) {
                    best = Some(next);
                }
            }
        }
        self.best[end] = best.map(|best| (policy, best));
        best
    }

    #[inline]
    fn candidate(&self, node: usize, is_top: bool, is_pending: bool, rank: Rank) -> Candidate {
        let (Traits { copies_physical, sets_physical, is_plain }, end) = (self.traits[node], usize::from(is_top));
        let bias = match () {
            _ if copies_physical[end] => 1,
            _ if copies_physical[1 - end] && self.zones[1 - end].progress[node].edges_left == 0 => -1,
            _ if copies_physical[1 - end] => 1,
            _ if sets_physical && is_top => -1,
            _ => sets_physical.into(),
        };
        let Thresholds { critical, excess } = self.limits;
        let is_near_limit = |tracker: &&Tracker| {
            let (now, growth) = (tracker.current[end], tracker.growth[node]);
            now.sgprs + growth.sgprs >= critical.sgprs || now.vgprs + growth.vgprs >= critical.vgprs
        };
        let overshoot = self.tracker.as_ref().filter(is_near_limit).map_or(0, |tracker| {
            let (now, then) = (tracker.current[end], tracker.with(node, is_top, is_plain));
            // Near the limit of both files, VGPRs matter more.
            let spilling = match () {
                _ if now.vgprs + 16 >= excess.vgprs => overshoot(true, then.vgprs - excess.vgprs),
                _ if now.sgprs >= excess.sgprs => overshoot(false, then.sgprs - excess.sgprs),
                _ => 0,
            };
            let (scalar, vector) = (then.sgprs - critical.sgprs, then.vgprs - critical.vgprs);
            spilling << 32 | overshoot(vector >= scalar, vector.max(scalar))
        });
        Candidate { node, is_top, is_pending, bias, overshoot, rank }
    }

    /// `Less` if `a` is the better of two candidates at the same end.
    #[inline]
    fn compare(&self, zone: &Zone, policy: &Policy, a: &Candidate, b: &Candidate) -> Ordering {
        let (graph, (x, y)) = (self.graph, (a.node, b.node));
        let urgent = b.bias.cmp(&a.bias).then(a.overshoot.cmp(&b.overshoot));
        if a.is_pending {
            return urgent.then(a.rank.of_resources().cmp(&b.rank.of_resources()));
        }
        urgent
            .then_with(|| if self.is_latency_bound { zone.by_latency(graph, x, y) } else { Ordering::Equal })
            .then(a.rank.cmp(&b.rank))
            .then_with(|| zone.break_tie(graph, policy, x, y))
    }
}
