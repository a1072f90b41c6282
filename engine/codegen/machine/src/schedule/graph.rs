//! The dependence graph of a region.

use std::ops::RangeInclusive;

use smallvec::SmallVec;
use wavebolt_mir::*;

use super::timing::Occupancy;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Dependence {
    Data(Reg),
    Anti(Reg),
    Output(Reg),
    Memory,
    Barrier,
    Artificial,
    /// A wish that two nodes be neighbours; the only kind that may be broken.
    Cluster,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Edge {
    pub node: usize,
    pub kind: Dependence,
    pub latency: u32,
}

impl Edge {
    pub fn is_weak(&self) -> bool {
        self.kind == Dependence::Cluster
    }
}

#[derive(Default)]
pub(super) struct Node {
    pub preds: SmallVec<[Edge; 4]>,
    pub succs: SmallVec<[Edge; 4]>,
    pub latency: u32,
    pub occupancy: Occupancy,
    pub is_bundle: bool,
    /// The longest path from the top, and to the bottom.
    pub depth: u32,
    pub height: u32,
    pub cluster: Option<usize>,
}

/// Node `i` is instruction `i` of the region; one more node stands for what follows it.
#[derive(Default)]
pub(super) struct Graph {
    pub insts: Vec<InstId>,
    pub nodes: Vec<Node>,
    /// For searches: the last one that reached each node.
    visited: Vec<u32>,
    search: u32,
    /// The nodes in an order that every edge follows, and the place of each in it.
    order: Vec<usize>,
    rank: Vec<usize>,
}

impl Graph {
    /// Starts afresh with a node for each of `insts`, and no edges.
    pub fn reset(&mut self, insts: &[InstId]) {
        let count = insts.len() + 1;
        insts.clone_into(&mut self.insts);
        self.nodes.clear();
        self.nodes.resize_with(count, Node::default);
        self.visited.resize(count.max(self.visited.len()), 0);
        self.order.clear();
        self.order.extend(0..count);
        self.rank.clone_from(&self.order);
    }

    pub fn exit(&self) -> usize {
        self.insts.len()
    }

    /// Adds an edge, or lengthens one of the same kind. No edge from another node may have reached `to` since the
    /// first from `from` did.
    #[inline]
    pub fn link(&mut self, from: usize, to: usize, kind: Dependence, latency: u32) {
        let mut known = self.nodes[to].preds.iter().rev().take_while(|edge| edge.node == from);
        match known.find(|edge| edge.kind == kind) {
            Some(edge) if edge.latency < latency => self.set_latency(from, to, |edge| edge.kind == kind, latency),
            Some(_) => {}
            None => self.push_edge(from, to, kind, latency),
        }
    }

    fn push_edge(&mut self, from: usize, to: usize, kind: Dependence, latency: u32) {
        self.nodes[from].succs.push(Edge { node: to, kind, latency });
        self.nodes[to].preds.push(Edge { node: from, kind, latency });
    }

    pub fn set_latency(&mut self, from: usize, to: usize, which: impl Fn(&Edge) -> bool, latency: u32) {
        self.nodes[from]
            .succs
            .iter_mut()
            .filter(|edge| edge.node == to && which(edge))
            .for_each(|edge| edge.latency = latency);
        self.nodes[to]
            .preds
            .iter_mut()
            .filter(|edge| edge.node == from && which(edge))
            .for_each(|edge| edge.latency = latency);
    }

    pub fn unlink(&mut self, from: usize, to: usize, kind: Dependence) {
        self.nodes[from].succs.retain(|edge| edge.node != to || edge.kind != kind);
        self.nodes[to].preds.retain(|edge| edge.node != from || edge.kind != kind);
    }

    /// Adds an edge unless it would close a cycle.
    pub fn try_link(&mut self, from: usize, to: usize, kind: Dependence) -> bool {
        if self.reaches(to, from) {
            return false;
        }
        let (first, last) = (self.rank[to], self.rank[from]);
        if first < last {
            // What the search came upon has to move behind `from`.
            self.sort_visited(first..=last, true);
        }
        let (succs, preds) = (&self.nodes[from].succs, &self.nodes[to].preds);
        let (edges, end) = if succs.len() < preds.len() { (succs, to) } else { (preds, from) };
        if !edges.iter().any(|edge| edge.node == end && edge.kind == kind) {
            self.push_edge(from, to, kind, 0);
        }
        true
    }

    /// Orders each of `others` after `node` if `onward`, or else before it, except where that would close a cycle.
    pub fn try_link_all(&mut self, node: usize, others: &[usize], onward: bool) {
        let ranks = || others.iter().map(|&other| self.rank[other]).chain([self.rank[node]]);
        let window = if onward {
            ranks().min().unwrap_or(0)..=self.rank[node]
        } else {
            self.rank[node]..=ranks().max().unwrap_or(0)
        };
        // Those that already lie on the other side of it move together, to make way for the rest.
        self.search += 1;
        self.visited[node] = self.search;
        let mut pending = SmallVec::<[usize; 32]>::from_slice(&[node]);
        while let Some(next) = pending.pop() {
            for edge in if onward { &self.nodes[next].preds } else { &self.nodes[next].succs } {
                if window.contains(&self.rank[edge.node])
                    && std::mem::replace(&mut self.visited[edge.node], self.search) != self.search
                {
                    pending.push(edge.node);
                }
            }
        }
        self.sort_visited(window, !onward);
        let known = if onward { &self.nodes[node].succs } else { &self.nodes[node].preds };
        known
            .iter()
            .filter(|edge| edge.kind == Dependence::Artificial)
            .for_each(|edge| self.visited[edge.node] = self.search);
        for &other in others {
            if std::mem::replace(&mut self.visited[other], self.search) != self.search {
                let (from, to) = if onward { (node, other) } else { (other, node) };
                self.push_edge(from, to, Dependence::Artificial, 0);
            }
        }
    }

    /// Moves the nodes that the last search came upon to one end of a `window` of the order.
    fn sort_visited(&mut self, window: RangeInclusive<usize>, to_end: bool) {
        self.order[window.clone()].sort_by_key(|&node| (self.visited[node] == self.search) == to_end);
        window.for_each(|rank| self.rank[self.order[rank]] = rank);
    }

    fn reaches(&mut self, from: usize, to: usize) -> bool {
        let limit = self.rank[to];
        if self.rank[from] >= limit {
            return from == to;
        }
        self.search += 1;
        self.visited[from] = self.search;
        let mut pending = SmallVec::<[usize; 32]>::from_slice(&[from]);
        while let Some(node) = pending.pop() {
            for &Edge { node: next, .. } in &self.nodes[node].succs {
                if next == to {
                    return true;
                }
                if self.rank[next] < limit && std::mem::replace(&mut self.visited[next], self.search) != self.search {
                    pending.push(next);
                }
            }
        }
        false
    }

    /// By node: whether it depends on `start` (`onward`), or `start` on it.
    pub fn connected(&self, start: usize, onward: bool) -> Vec<bool> {
        let (mut seen, mut pending) = (vec![false; self.nodes.len()], vec![start]);
        while let Some(node) = pending.pop() {
            for edge in if onward { &self.nodes[node].succs } else { &self.nodes[node].preds } {
                if !std::mem::replace(&mut seen[edge.node], true) {
                    pending.push(edge.node);
                }
            }
        }
        seen
    }

    /// Of `others`, each a key and a node, the key of the first that neither depends on `node` nor `node` on it.
    pub fn first_independent(
        &mut self,
        node: usize,
        mut others: impl Iterator<Item = (usize, usize)>,
    ) -> Option<usize> {
        let (place, first) = others.next()?;
        if !self.reaches(node, first) && !self.reaches(first, node) {
            return Some(place);
        }
        // One search each way answers for all the rest.
        let mut related = [None, None];
        let mut is_related = |other: usize| {
            let onward = self.rank[other] > self.rank[node];
            related[usize::from(onward)].get_or_insert_with(|| self.connected(node, onward))[other]
        };
        others.find(|other| !is_related(other.1)).map(|other| other.0)
    }

    /// The longest chain by which one trip of a single-block loop waits for the one before.
    pub fn cyclic_path(&self, f: &MachineFunction, block: BlockId, node_of: impl Fn(InstId) -> Option<usize>) -> u32 {
        if !f.succs(block).contains(&block) {
            return 0;
        }
        let (mut last_defs, mut carried) = (SparseMap::<Option<usize>>::default(), Vec::new());
        for id in f.insts(block) {
            let is_carried =
                |reg: &VReg| last_defs.get(reg.index()).is_none() && (!f[id].writes(*reg) || f[id].def_is_dead(*reg));
            let reads = f[id].uses().filter(|op| !op.is_undef()).filter_map(Operand::vreg).filter(is_carried);
            carried.extend(reads.filter_map(|reg| Some((reg, node_of(id)?))));
            f[id].defs().filter_map(Operand::vreg).for_each(|reg| *last_defs.entry(reg.index()) = node_of(id));
        }
        let length = |&(reg, user): &(VReg, usize)| {
            let (def, user) = (&self.nodes[(*last_defs.get(reg.index())?)?], &self.nodes[user]);
            Some(
                (def.depth + def.latency)
                    .saturating_sub(user.depth)
                    .min((user.height + def.latency).saturating_sub(def.height)),
            )
        };
        carried.iter().filter_map(length).max().unwrap_or(0)
    }

    /// Sets each node's depth and height, once all edges are in.
    pub fn measure(&mut self) {
        for &node in &self.order {
            self.nodes[node].depth =
                self.nodes[node].preds.iter().map(|edge| self.nodes[edge.node].depth + edge.latency).max().unwrap_or(0);
        }
        for &node in self.order.iter().rev() {
            self.nodes[node].height = self.nodes[node]
                .succs
                .iter()
                .map(|edge| self.nodes[edge.node].height + edge.latency)
                .max()
                .unwrap_or(0);
        }
    }
}
