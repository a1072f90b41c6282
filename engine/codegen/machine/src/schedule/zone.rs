//! One end of a schedule in the making: its clock, its ready nodes and what it has used. Also the heuristics
//! that choose between two ready nodes at the same end.

use std::cmp::Ordering;

use wavebolt_mir::Resource;

use super::graph::{Edge, Graph, Node};

/// The most nodes that are weighed against each other at once.
const READY_LIMIT: usize = 256;

/// The work that neither end has scheduled yet.
pub(super) struct Remaining {
    micro_ops: u32,
    resources: [u32; Resource::COUNT],
    pub critical_path: u32,
}

impl Remaining {
    pub fn new(graph: &Graph) -> Remaining {
        let mut resources = [0; Resource::COUNT];
        graph
            .nodes
            .iter()
            .flat_map(|node| node.occupancy.pipelines())
            .for_each(|(resource, cycles)| resources[resource] += cycles);
        let critical_path = graph.nodes.iter().map(|node| node.depth).max().unwrap_or(0);
        Remaining {
            micro_ops: graph.nodes.iter().map(|node| u32::from(node.occupancy.issue_slots)).sum(),
            resources,
            critical_path,
        }
    }

    /// Whether more than one instruction must be in flight, if each trip of a loop waits `cyclic` cycles for the last.
    pub fn is_latency_bound(&self, cyclic: u32) -> bool {
        let (path, issued) = (u64::from(self.critical_path), u64::from(self.micro_ops));
        (1..self.critical_path).contains(&cyclic) && (path * issued).div_ceil(issued.max(cyclic.into())) > 1
    }
}

/// What an end should favour next.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Policy {
    pub reduce_latency: bool,
    avoid: Option<usize>,
    demand: Option<usize>,
}

/// How near a node is to being ready at one end.
#[derive(Clone, Copy)]
pub(super) struct Progress {
    /// The first cycle at which it need not wait.
    pub ready_cycle: u32,
    pub edges_left: u32,
    pub weak_edges_left: u32,
}

pub(super) struct Zone {
    pub is_top: bool,
    pub cycle: u32,
    pub available: Vec<usize>,
    /// Nodes whose dependences are met, but which something else holds back.
    pub pending: Vec<usize>,
    pub progress: Vec<Progress>,
    /// Set whenever the ready nodes change.
    pub is_changed: bool,
    pub last_cluster: Option<usize>,
    /// The longest path so far from this end, and from what is scheduled to the other end.
    expected_latency: u32,
    dependent_latency: u32,
    retired: u32,
    used: [u32; Resource::COUNT],
    /// The busiest resource, if it is busier than issue itself.
    critical: Option<usize>,
    matrix_reserved: Option<u32>,
}

impl Zone {
    pub fn new(graph: &Graph, is_top: bool) -> Zone {
        let unscheduled = |node: &Node| {
            let edges = if is_top { &node.preds } else { &node.succs };
            let weak_edges_left = edges.iter().filter(|edge| edge.is_weak()).count() as u32;
            Progress { ready_cycle: 0, edges_left: edges.len() as u32 - weak_edges_left, weak_edges_left }
        };
        let mut zone = Zone {
            is_top,
            cycle: 0,
            available: Vec::new(),
            pending: Vec::new(),
            progress: graph.nodes.iter().map(unscheduled).collect(),
            is_changed: true,
            last_cluster: None,
            expected_latency: 0,
            dependent_latency: 0,
            retired: 0,
            used: [0; Resource::COUNT],
            critical: None,
            matrix_reserved: None,
        };
        let mut roots = Vec::with_capacity(graph.exit());
        roots.extend((0..graph.exit()).filter(|&node| zone.progress[node].edges_left == 0));
        if !is_top {
            roots.reverse();
        }
        zone.pending = roots.split_off(roots.len().min(READY_LIMIT));
        zone.available = roots;
        zone
    }

    /// The edges that lead away from this end.
    fn onward<'a>(&self, graph: &'a Graph, node: usize) -> &'a [Edge] {
        if self.is_top { &graph.nodes[node].succs } else { &graph.nodes[node].preds }
    }

    /// The path from this end to `node`, and from it to the other end.
    fn distances(&self, graph: &Graph, node: usize) -> (u32, u32) {
        let node = &graph.nodes[node];
        if self.is_top { (node.depth, node.height) } else { (node.height, node.depth) }
    }

    /// The first cycle at which the matrix core is free for `node`.
    fn resource_cycle(&self, graph: &Graph, node: usize) -> u32 {
        let Some(reserved) = self.matrix_reserved else { return 0 };
        graph.nodes[node].occupancy.matrix_cycles().map_or(0, |cycles| reserved + if self.is_top { 0 } else { cycles })
    }

    #[inline]
    pub fn must_wait(&self, graph: &Graph, node: usize) -> bool {
        self.resource_cycle(graph, node) > self.cycle
    }

    /// Makes ready the nodes that were waiting only for `node`.
    pub fn release(&mut self, graph: &Graph, node: usize, is_scheduled: &[bool], has_hazard: impl Fn(usize) -> bool) {
        for edge in self.onward(graph, node) {
            if edge.is_weak() {
                self.progress[edge.node].weak_edges_left -= 1;
                continue;
            }
            self.progress[edge.node].ready_cycle =
                self.progress[edge.node].ready_cycle.max(self.progress[node].ready_cycle + edge.latency);
            self.progress[edge.node].edges_left -= 1;
            if self.progress[edge.node].edges_left == 0 && edge.node != graph.exit() && !is_scheduled[edge.node] {
                let is_held =
                    self.available.len() >= READY_LIMIT || self.must_wait(graph, edge.node) || has_hazard(edge.node);
                if is_held { self.pending.push(edge.node) } else { self.available.push(edge.node) }
            }
        }
    }

    /// Sorts the ready nodes again into those that can issue now and those that cannot.
    pub fn refresh(&mut self, graph: &Graph, has_hazard: impl Fn(usize) -> bool) {
        let (mut index, unchecked) = (0, self.available.len());
        while index < self.pending.len() && self.available.len() < READY_LIMIT {
            let node = self.pending[index];
            if self.must_wait(graph, node) || has_hazard(node) {
                index += 1
            } else {
                self.available.push(self.pending.swap_remove(index))
            }
        }
        self.is_changed |= self.available.len() != unchecked;
        index = 0;
        while let Some(&node) = self.available.get(index) {
            if self.must_wait(graph, node) || has_hazard(node) {
                self.is_changed = true;
                self.pending.push(self.available.swap_remove(index))
            } else {
                index += 1
            }
        }
    }

    pub fn remove(&mut self, node: usize) {
        for queue in [&mut self.available, &mut self.pending] {
            if let Some(index) = queue.iter().position(|&other| other == node) {
                queue.swap_remove(index);
                self.is_changed = true;
            }
        }
    }

    pub fn advance_to(&mut self, cycle: u32) {
        self.dependent_latency = self.dependent_latency.saturating_sub(cycle.saturating_sub(self.cycle));
        (self.cycle, self.is_changed) = (self.cycle.max(cycle), true);
    }

    fn critical_count(&self) -> u32 {
        self.critical.map_or(self.retired, |resource| self.used[resource])
    }

    fn scheduled_latency(&self) -> u32 {
        self.expected_latency.max(self.cycle)
    }

    /// Accounts for scheduling `node` at this end.
    pub fn issue(&mut self, graph: &Graph, index: usize, remaining: &mut Remaining) {
        let node = &graph.nodes[index];
        self.progress[index].ready_cycle = self.progress[index].ready_cycle.max(self.cycle);
        (self.last_cluster, self.is_changed) = (node.cluster, true);
        let micro_ops = u32::from(node.occupancy.issue_slots);
        self.retired += micro_ops;
        remaining.micro_ops -= micro_ops;
        self.critical = self.critical.filter(|&resource| self.used[resource] >= self.retired);
        let start = self.progress[index].ready_cycle.max(self.resource_cycle(graph, index));
        for (resource, cycles) in node.occupancy.pipelines() {
            self.used[resource] += cycles;
            remaining.resources[resource] -= cycles;
            if self.used[resource] > self.critical_count() {
                self.critical = Some(resource);
            }
            if resource == Resource::Matrix as usize {
                self.matrix_reserved = Some(start + if self.is_top { cycles } else { 0 });
            }
        }
        let (behind, ahead) = self.distances(graph, index);
        self.expected_latency = self.expected_latency.max(behind);
        self.dependent_latency = self.dependent_latency.max(ahead);
        self.advance_to(start + micro_ops);
    }

    /// The busiest resource over this end and what remains, and its count; none if issue is the limit.
    fn bottleneck(&self, remaining: &Remaining) -> (Option<usize>, u32) {
        let counts =
            (0..Resource::COUNT).map(|resource| (Some(resource), self.used[resource] + remaining.resources[resource]));
        counts.fold((None, remaining.micro_ops + self.retired), |most, next| if next.1 > most.1 { next } else { most })
    }

    /// With no `other` end, as after allocation, latency always matters.
    pub fn policy(&self, graph: &Graph, other: Option<&Zone>, remaining: &Remaining) -> Policy {
        let ahead = self.available.iter().chain(&self.pending).map(|&node| self.distances(graph, node).1);
        let latency_left = other.map_or(0, |_| ahead.fold(self.dependent_latency, u32::max));
        let (bottleneck, count) = other.map_or((None, 0), |other| other.bottleneck(remaining));
        let is_other_limited = count > latency_left + 1;
        let is_late = self.cycle > 0 && self.cycle + latency_left > remaining.critical_path;
        let mut policy =
            Policy { reduce_latency: !is_other_limited && (other.is_none() || is_late), ..Policy::default() };
        if self.critical != bottleneck {
            policy.avoid = self.critical.filter(|_| self.critical_count() > self.scheduled_latency());
            policy.demand = bottleneck.filter(|_| is_other_limited);
        }
        policy
    }

    pub fn continues_cluster(&self, graph: &Graph, node: usize) -> bool {
        self.last_cluster.is_some() && graph.nodes[node].cluster == self.last_cluster
    }

    /// What can be judged of `node` alone. It counts its weak edges only if `minds_weak_edges`.
    #[inline]
    pub fn rank(&self, graph: &Graph, policy: &Policy, node: usize, minds_weak_edges: bool) -> Rank {
        let (occupancy, progress) = (&graph.nodes[node].occupancy, &self.progress[node]);
        let held = |wanted: Option<usize>| wanted.map_or(0, |wanted| occupancy.cycles[wanted]);
        let stall = if occupancy.may_stall() { progress.ready_cycle.saturating_sub(self.cycle) } else { 0 };
        let weak_edges = if minds_weak_edges { progress.weak_edges_left.min(0x7fff) } else { 0 };
        let leaves_cluster = !self.continues_cluster(graph, node);
        let resources = u16::from_be_bytes([held(policy.avoid), !held(policy.demand)]);
        Rank(
            u64::from(stall) << 32
                | u64::from(leaves_cluster) << 31
                | u64::from(weak_edges) << 16
                | u64::from(resources),
        )
    }

    // In these comparisons, `Less` means that `a` is the better choice.

    #[inline]
    pub fn by_latency(&self, graph: &Graph, a: usize, b: usize) -> Ordering {
        let (a, b) = (self.distances(graph, a), self.distances(graph, b));
        let would_stall = a.0.max(b.0) > self.scheduled_latency();
        (if would_stall { a.0.cmp(&b.0) } else { Ordering::Equal }).then(b.1.cmp(&a.1))
    }

    /// The heuristics that come last: latency if the policy asks, and the original order.
    #[inline]
    pub fn break_tie(&self, graph: &Graph, policy: &Policy, a: usize, b: usize) -> Ordering {
        let by_latency = if policy.reduce_latency { self.by_latency(graph, a, b) } else { Ordering::Equal };
        by_latency.then(if self.is_top { a.cmp(&b) } else { b.cmp(&a) })
    }
}

/// Lower for the better node. From the top: its stall, whether it leaves a cluster, its weak edges, and its use of the
/// resources that the policy avoids and demands.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Rank(u64);

impl Rank {
    pub fn of_resources(self) -> u16 {
        self.0 as u16
    }
}
