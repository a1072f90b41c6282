//! Edges that keep instructions together: neighbouring memory accesses, a carry and its use, the halves of a
//! dual issue, and exports. Also the latency that fences and barriers add.

use smallvec::SmallVec;
use wavebolt_mir::*;

use super::graph::{Dependence, Edge, Graph};
use crate::late::dual_issue;

/// The most dwords that one cluster of accesses may move.
const CLUSTER_DWORDS: u32 = 8;
/// Beyond this product of accesses and nodes, those that wait for the same thing are taken to be independent.
const SEARCH_BUDGET: usize = 1_001_000;
/// How many candidates ahead the other half of a dual issue is sought.
const DUAL_ISSUE_REACH: usize = 256;
/// What a load before a fence is taken to cost, so that other work goes between them.
const FENCE_LATENCY: u32 = 2000;

/// The work that is wanted between signalling a barrier and waiting for it.
const SIGNAL_LATENCY: u32 = 16;

/// The order in which llc sorts base operands, which follows its numbering of registers.
fn base_rank(op: &Operand) -> (u8, u32, u32) {
    match op.kind {
        OperandKind::Reg(Reg::Phys(reg)) if reg.dwords() == 1 => (0, 0, reg.units().start as u32),
        OperandKind::Reg(Reg::Phys(reg)) => (1 + reg.bank() as u8, reg.dwords(), reg.index()),
        OperandKind::Reg(Reg::Virt(reg)) => (5, 0, reg.as_u32()),
        OperandKind::Frame(index) => (6, 0, index.as_u32()),
        _ => (7, 0, 0),
    }
}

impl Graph {
    pub fn cluster_memory(&mut self, f: &MachineFunction) {
        self.cluster_accesses(f, true);
        if f.target.generation() >= Generation::Gfx11 {
            self.cluster_accesses(f, false);
        }
    }

    fn cluster_accesses(&mut self, f: &MachineFunction, are_loads: bool) {
        let is_wanted = |&(node, &id): &(usize, &InstId)| {
            (if are_loads { f[id].may_load() } else { f[id].may_store() }) && !self.nodes[node].is_bundle
        };
        let wanted = self.insts.iter().enumerate().filter(is_wanted);
        if wanted.clone().nth(1).is_none() {
            return;
        }
        let mut accesses: Vec<(usize, Address)> =
            wanted.filter_map(|(node, &id)| Some((node, f.address(&f[id])?))).collect();
        let is_hasty = accesses.len() * self.exit() >= SEARCH_BUDGET;
        let awaited = |node: usize| {
            let ordering = self.nodes[node]
                .preds
                .iter()
                .filter(|edge| !matches!(edge.kind, Dependence::Data(_) | Dependence::Artificial));
            ordering.map(|edge| edge.node).find(|&pred| are_loads || f[self.insts[pred]].may_store())
        };
        let groups: Vec<_> = (0..self.exit()).map(|node| is_hasty.then(|| awaited(node))).collect();
        accesses.sort_by_cached_key(|(node, address)| {
            (groups[*node], address.bases.iter().map(base_rank).collect::<SmallVec<[_; 2]>>(), address.offset, *node)
        });
        // For each access that follows another in a cluster: the accesses and bytes so far, and the cluster.
        let mut totals: Vec<Option<(u32, u32, usize)>> = vec![None; accesses.len()];
        for (index, (node, address)) in accesses.iter().enumerate() {
            let mut later = (index + 1..accesses.len())
                .take_while(|&next| groups[accesses[next].0] == groups[*node])
                .filter(|&next| totals[next].is_none());
            let next = if is_hasty {
                later.next()
            } else {
                self.first_independent(*node, later.map(|next| (next, accesses[next].0)))
            };
            let Some(next) = next else { continue };
            let (other, other_address) = &accesses[next];
            let (count, bytes, cluster) =
                totals[index].unwrap_or((1, address.width, 2 * node + usize::from(are_loads)));
            let (count, bytes) = (count + 1, bytes + other_address.width);
            let is_related = f.share_base(
                (&f[self.insts[*node]], address.bases.first().copied()),
                (&f[self.insts[*other]], other_address.bases.first().copied()),
            );
            let (first, second) = (*node.min(other), *node.max(other));
            if !is_related
                || (bytes / count).div_ceil(4) * count > CLUSTER_DWORDS
                || !self.try_link(first, second, Dependence::Cluster)
            {
                continue;
            }
            // Nothing that needs the first load, or that the second store needs, should come between them.
            let (edges, end) =
                if are_loads { (&self.nodes[first].succs, second) } else { (&self.nodes[second].preds, first) };
            let others: Vec<usize> = edges.iter().map(|edge| edge.node).collect();
            self.try_link_all(end, &others, are_loads);
            totals[next] = Some((count, bytes, cluster));
            (self.nodes[first].cluster, self.nodes[second].cluster) = (Some(cluster), Some(cluster));
        }
    }

    fn follows_in_cluster(&self, node: usize) -> bool {
        self.nodes[node].preds.iter().any(Edge::is_weak)
    }

    /// Makes `second` come straight after `first`, if neither is spoken for.
    fn fuse(&mut self, first: usize, second: usize) -> bool {
        let is_taken = self.nodes[first].succs.iter().any(Edge::is_weak) || self.follows_in_cluster(second);
        if is_taken || !self.try_link(first, second, Dependence::Cluster) {
            return false;
        }
        let cluster = Some(2 * self.nodes.len() + first);
        (self.nodes[first].cluster, self.nodes[second].cluster) = (cluster, cluster);
        self.set_latency(first, second, |_| true, 0);
        let is_strong =
            |edge: &Edge| !matches!(edge.kind, Dependence::Cluster | Dependence::Anti(_) | Dependence::Output(_));
        for edge in self.nodes[first].succs.clone().into_iter().filter(is_strong) {
            if edge.node != self.exit() && !self.nodes[second].succs.iter().any(|known| known.node == edge.node) {
                self.try_link(second, edge.node, Dependence::Artificial);
            }
        }
        for edge in self.nodes[second].preds.clone().into_iter().filter(is_strong) {
            self.try_link(edge.node, first, Dependence::Artificial);
        }
        true
    }

    /// Keeps a lane mask's definition next to its use, where it has the best chance of being VCC.
    pub fn fuse_carries(&mut self, f: &MachineFunction) {
        use Opcode::*;
        for node in 0..self.exit() {
            let inst = &f[self.insts[node]];
            let takes_mask = matches!(inst.opcode, V_ADDC_U32 | V_SUBB_U32 | V_SUBBREV_U32 | V_CNDMASK_B32)
                && inst.encoding == Encoding::E64;
            let Some(mask) = takes_mask.then(|| inst.get(Role::Src2)?.reg()).flatten() else { continue };
            let preds = self.nodes[node].preds.clone().into_iter();
            preds
                .filter(|edge| !matches!(edge.kind, Dependence::Cluster | Dependence::Anti(_) | Dependence::Output(_)))
                .any(|edge| {
                    f[self.insts[edge.node]].writes(mask)
                        && !self.follows_in_cluster(edge.node)
                        && self.fuse(edge.node, node)
                });
        }
    }

    pub fn fuse_dual_issues(&mut self, f: &MachineFunction) {
        let candidates: Vec<usize> =
            (0..self.exit()).filter(|&node| dual_issue::is_candidate(f, &f[self.insts[node]])).collect();
        for (index, &first) in candidates.iter().enumerate() {
            if !self.follows_in_cluster(first) {
                candidates[index + 1..].iter().take(DUAL_ISSUE_REACH).any(|&second| {
                    !self.follows_in_cluster(second)
                        && dual_issue::can_pair(f, &f[self.insts[first]], &f[self.insts[second]])
                        && self.fuse(first, second)
                });
            }
        }
    }

    /// Frees exports from the order of other side effects, and chains them, positions first.
    pub fn cluster_exports(&mut self, f: &MachineFunction) {
        if !f.may_have_unit(Unit::Export) {
            return;
        }
        let is_export: Vec<bool> = self.insts.iter().map(|&id| f[id].unit() == Unit::Export).chain([false]).collect();
        let mut chain: Vec<usize> = (0..self.exit()).filter(|&node| is_export[node]).collect();
        for &export in &chain {
            let later = self.nodes[export].succs.iter().map(|edge| edge.node);
            for node in std::iter::once(export).chain(later).collect::<Vec<_>>() {
                for earlier in self.barrier_preds(node).into_iter().filter(|&pred| is_export[pred]) {
                    self.unlink(earlier, node, Dependence::Barrier);
                    for inherited in
                        self.barrier_preds(earlier).into_iter().filter(|&pred| !is_export[pred] && !is_export[node])
                    {
                        self.try_link(inherited, node, Dependence::Barrier);
                    }
                }
            }
        }
        chain.sort_by_cached_key(|&node| !(12..=16).contains(&f[self.insts[node]].fields.export_target));
        for pair in chain.windows(2) {
            for edge in
                self.nodes[pair[1]].preds.clone().into_iter().filter(|edge| !is_export[edge.node] && !edge.is_weak())
            {
                self.try_link(edge.node, chain[0], Dependence::Artificial);
            }
            self.try_link(pair[0], pair[1], Dependence::Barrier);
            self.try_link(pair[0], pair[1], Dependence::Cluster);
        }
    }

    fn barrier_preds(&self, node: usize) -> Vec<usize> {
        self.nodes[node].preds.iter().filter(|edge| edge.kind == Dependence::Barrier).map(|edge| edge.node).collect()
    }

    pub fn lengthen_fences(&mut self, f: &MachineFunction) {
        if !f.may_have(&[Opcode::ATOMIC_FENCE, Opcode::S_BARRIER_WAIT]) {
            return;
        }
        let waits_at_workgroup = f.target.generation() >= Generation::Gfx10 || f.target.has(Feature::TgSplit);
        let narrowest = if waits_at_workgroup { Scope::Workgroup } else { Scope::Cluster };
        for node in 0..self.exit() {
            let inst = &f[self.insts[node]];
            if inst.opcode == Opcode::ATOMIC_FENCE && inst.mem.iter().any(|mem| mem.scope >= narrowest) {
                for load in self.barrier_preds(node) {
                    if f[self.insts[load]].may_load() && !f[self.insts[load]].may_store() {
                        self.set_latency(load, node, |edge| edge.kind == Dependence::Barrier, FENCE_LATENCY);
                    }
                }
            }
            for signal in if inst.opcode == Opcode::S_BARRIER_WAIT { self.barrier_preds(node) } else { Vec::new() } {
                if matches!(f[self.insts[signal]].opcode, Opcode::S_BARRIER_SIGNAL | Opcode::S_BARRIER_SIGNAL_ISFIRST) {
                    self.set_latency(signal, node, |edge| edge.kind == Dependence::Barrier, SIGNAL_LATENCY);
                }
            }
        }
    }
}
