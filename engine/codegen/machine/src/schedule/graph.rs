//! The dependence graph of a region, built from the bottom up: registers lane by lane, then memory.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use wavebolt_mir::*;

use super::{Region, bundle, timing};

/// With this many unordered memory operations waiting, the next acts as a barrier, to bound the work.
const HUGE_REGION: usize = 1000;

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

#[derive(Clone, Debug, Default)]
pub(super) struct Node {
    pub preds: SmallVec<[Edge; 4]>,
    pub succs: SmallVec<[Edge; 4]>,
    pub latency: u32,
    pub micro_ops: u32,
    pub resources: SmallVec<[(Resource, u8); 4]>,
    /// The longest path from the top, and to the bottom.
    pub depth: u32,
    pub height: u32,
    pub cluster: Option<usize>,
}

/// Node `i` is instruction `i` of the region; one more node stands for what follows it.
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

/// One register operand of a node.
#[derive(Clone, Copy)]
struct Site {
    node: usize,
    /// None for a register that is merely live out.
    operand: Option<(InstId, usize)>,
    lanes: LaneMask,
}

/// The uses and definitions below the node being added, that it could depend on.
#[derive(Default)]
struct Below {
    uses: SmallVec<[Site; 2]>,
    defs: SmallVec<[Site; 1]>,
}

struct Builder<'a> {
    f: &'a MachineFunction,
    model: SchedModel,
    graph: Graph,
    is_bundle: Vec<bool>,
    /// Physical registers are entered dword by dword.
    below: FxHashMap<Reg, Below>,
    barrier: Option<usize>,
    loads: Vec<usize>,
    stores: Vec<usize>,
}

/// The keys and lanes under which an operand is tracked.
fn pieces(f: &MachineFunction, op: &Operand) -> impl Iterator<Item = (Reg, LaneMask)> + use<> {
    let whole = op.vreg().map(|reg| (Reg::Virt(reg), f.lanes(reg, op.sub)));
    let physical = op.phys().filter(|reg| !reg.is_constant());
    let lanes = physical.map_or(0, |reg| if reg.halves() == 1 { 1 << u32::from(reg.is_hi16()) } else { 3 });
    let dwords = physical.map_or(0..0, PhysReg::dword_slots);
    whole.into_iter().chain(dwords.map(move |dword| (PhysReg::from_units(dword * 2, 2).into(), lanes)))
}

impl Graph {
    pub fn new(f: &MachineFunction, region: &Region) -> Graph {
        let (model, count) = (SchedModel::of(&f.target), region.insts.len());
        let is_bundle: Vec<bool> =
            region.insts.iter().chain(&region.boundary).map(|&id| bundle(f, id).nth(1).is_some()).collect();
        let node = |(&id, &is_bundle): (&InstId, &bool)| {
            let longest = bundle(f, id).map(|member| timing::latency(f, model, &f[member])).max().unwrap_or(0);
            let (micro_ops, resources) =
                if is_bundle { (1, SmallVec::new()) } else { timing::occupancy(f, model, &f[id]) };
            Node { latency: longest + bundle(f, id).count() as u32 - 1, micro_ops, resources, ..Node::default() }
        };
        let nodes = region.insts.iter().zip(&is_bundle).map(node).chain([Node::default()]).collect();
        let (order, rank) = ((0..=count).collect(), (0..=count).collect());
        let graph = Graph { insts: region.insts.clone(), nodes, visited: vec![0; count + 1], search: 0, order, rank };
        let (below, loads, stores) = Default::default();
        let mut builder = Builder { f, model, graph, is_bundle, below, barrier: None, loads, stores };
        builder.add_exit(region);
        (0..count).rev().for_each(|node| builder.add_node(node));
        builder.graph
    }

    pub fn exit(&self) -> usize {
        self.insts.len()
    }

    /// Adds an edge, or lengthens one of the same kind.
    fn link(&mut self, from: usize, to: usize, kind: Dependence, latency: u32) {
        match self.nodes[from].succs.iter().rposition(|edge| edge.node == to && edge.kind == kind) {
            Some(index) if self.nodes[from].succs[index].latency < latency => {
                self.set_latency(from, to, |edge| edge.kind == kind, latency)
            }
            Some(_) => {}
            None => {
                self.nodes[from].succs.push(Edge { node: to, kind, latency });
                self.nodes[to].preds.push(Edge { node: from, kind, latency });
            }
        }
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
            self.order[first..=last].sort_by_key(|&node| self.visited[node] == self.search);
            (first..=last).for_each(|rank| self.rank[self.order[rank]] = rank);
        }
        self.link(from, to, kind, 0);
        true
    }

    pub fn reaches(&mut self, from: usize, to: usize) -> bool {
        self.search += 1;
        let mut pending = SmallVec::<[usize; 32]>::from_slice(&[from]);
        while let Some(node) = pending.pop() {
            if node == to {
                return true;
            }
            if self.rank[node] < self.rank[to] && std::mem::replace(&mut self.visited[node], self.search) != self.search
            {
                pending.extend(self.nodes[node].succs.iter().map(|edge| edge.node));
            }
        }
        false
    }

    /// The longest chain by which one trip of a single-block loop waits for the one before.
    pub fn cyclic_path(&self, f: &MachineFunction, region: &Region) -> u32 {
        if !f.succs(region.block).contains(&region.block) {
            return 0;
        }
        let node_of: FxHashMap<InstId, usize> = self.insts.iter().copied().zip(0..).collect();
        let (mut last_defs, mut carried) = (FxHashMap::<VReg, InstId>::default(), Vec::new());
        for id in f.insts(region.block) {
            let is_carried =
                |reg: &VReg| !last_defs.contains_key(reg) && (!f[id].writes(*reg) || f[id].def_is_dead(*reg));
            let reads = f[id].uses().filter(|op| !op.is_undef()).filter_map(Operand::vreg).filter(is_carried);
            carried.extend(reads.filter_map(|reg| Some((reg, *node_of.get(&id)?))));
            last_defs.extend(f[id].defs().filter_map(Operand::vreg).map(|reg| (reg, id)));
        }
        let length = |&(reg, user): &(VReg, usize)| {
            let (def, user) = (&self.nodes[*node_of.get(last_defs.get(&reg)?)?], &self.nodes[user]);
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

impl Builder<'_> {
    fn add_exit(&mut self, region: &Region) {
        let (f, node) = (self.f, self.graph.exit());
        for id in region.boundary.into_iter().flat_map(|id| bundle(f, id)) {
            for (index, op) in f[id].ops.iter().enumerate().filter(|(_, op)| op.is_use()) {
                if op.phys().is_some() && is_extra(f, &f[id], index) {
                    // An argument or a result is only live out.
                    pieces(f, op).for_each(|(key, lanes)| {
                        self.below.entry(key).or_default().uses.push(Site { node, operand: None, lanes })
                    });
                } else {
                    self.add_use(node, id, index);
                }
            }
        }
        if region.boundary.is_none_or(|id| !f[id].is(Flags::CALL | Flags::BARRIER)) {
            let live_out = f.succs(region.block).iter().flat_map(|&succ| &f[succ].live_ins);
            for (key, lanes) in live_out.flat_map(|&reg| pieces(f, &reg.into())) {
                let uses = &mut self.below.entry(key).or_default().uses;
                if uses.is_empty() {
                    uses.push(Site { node, operand: None, lanes });
                }
            }
        }
    }

    fn add_node(&mut self, node: usize) {
        let (f, first) = (self.f, self.graph.insts[node]);
        let operands =
            || bundle(f, first).flat_map(|id| f[id].ops.iter().enumerate().map(move |(index, op)| (id, index, op)));
        operands().filter(|(_, _, op)| op.is_def()).for_each(|(id, index, _)| self.add_def(node, id, index));
        for (id, index, op) in operands().filter(|(_, _, op)| op.is_use()) {
            let is_internal = bundle(f, first)
                .take_while(|&earlier| earlier != id)
                .any(|earlier| f[earlier].defs().any(|def| def.kind == op.kind));
            if !is_internal {
                self.add_use(node, id, index);
            }
        }
        let (latency, exit) = (self.graph.nodes[node].latency, self.graph.exit());
        let has_data_edge = self.graph.nodes[node].succs.iter().any(|edge| matches!(edge.kind, Dependence::Data(_)));
        if !has_data_edge && latency > 1 && (f[first].may_load() || f[first].defs().any(|op| op.vreg().is_some())) {
            self.graph.link(node, exit, Dependence::Artificial, latency - 1);
        }
        self.add_memory(node);
    }

    fn add_use(&mut self, node: usize, id: InstId, index: usize) {
        let op = &self.f[id].ops[index];
        for (key, lanes) in pieces(self.f, op).filter(|_| op.phys().is_some() || !op.is_undef()) {
            let below = self.below.entry(key).or_default();
            below.uses.push(Site { node, operand: Some((id, index)), lanes });
            for def in below.defs.iter().filter(|def| def.lanes & lanes != 0 && def.node != node) {
                self.graph.link(node, def.node, Dependence::Anti(register_of(self.f, def).unwrap_or(key)), 0);
            }
        }
    }

    fn add_def(&mut self, node: usize, id: InstId, index: usize) {
        let (f, op) = (self.f, &self.f[id].ops[index]);
        let is_dead_physical = op.is_dead() && op.phys().is_some();
        for (key, lanes) in pieces(f, op) {
            let mut below = std::mem::take(self.below.entry(key).or_default());
            for def in below.defs.iter().filter(|def| def.lanes & lanes != 0 && def.node != node) {
                // Two results that nothing reads can be written in either order.
                if !(is_dead_physical && def.operand.is_some_and(|(id, index)| f[id].ops[index].is_dead())) {
                    self.graph.link(node, def.node, Dependence::Output(register_of(f, def).unwrap_or(key)), 1);
                }
            }
            for user in below.uses.iter().filter(|user| user.lanes & lanes != 0 && user.node != node) {
                let kind = register_of(f, user).map_or(Dependence::Artificial, Dependence::Data);
                self.graph.link(node, user.node, kind, self.data_latency(node, id, index, user));
            }
            let ended = if op.is_undef() && op.vreg().is_some() { u64::MAX } else { lanes };
            let remove = |site: &mut Site, lanes: LaneMask| {
                site.lanes &= !lanes;
                site.lanes != 0
            };
            below.uses.retain(|user| remove(user, ended));
            if !is_dead_physical {
                below.defs.retain(|def| remove(def, lanes));
            }
            below.defs.push(Site { node, operand: Some((id, index)), lanes });
            self.below.insert(key, below);
        }
    }

    fn data_latency(&self, node: usize, id: InstId, index: usize, user: &Site) -> u32 {
        let (f, def) = (self.f, &self.f[id]);
        let own = |inst: &Inst| timing::latency(f, self.model, inst);
        let Some((reader, reader_index)) = user.operand else {
            // llc does not know the VCC of wave32 for the one that the opcode writes.
            let is_half_vcc = def.is_implied_vcc(index) && f.target.is_wave32();
            return if self.is_bundle[node] || is_half_vcc || is_extra(f, def, index) {
                0
            } else {
                timing::result_latency(f, self.model, def, index)
            };
        };
        let Some(reg) = f[reader].ops[reader_index].reg() else { return 0 };
        if self.is_bundle[node] {
            let members =
                bundle(f, self.graph.insts[node]).map(|member| &f[member]).filter(|inst| !inst.is(Flags::META));
            members.fold(0, |left: u32, inst| if inst.writes(reg) { own(inst) } else { left.saturating_sub(1) })
        } else if self.is_bundle[user.node] && user.node != self.graph.exit() {
            own(def).saturating_sub(
                bundle(f, self.graph.insts[user.node]).take_while(|&member| !f[member].reads(reg)).count() as u32,
            )
        } else if reg.phys().is_some()
            && reg != PhysReg::VCC_LO.into()
            && (is_extra(f, def, index) || is_extra(f, &f[reader], reader_index))
        {
            0
        } else {
            let head_start = match &f[reader] {
                _ if reader_index != 1 => 0,
                inst if inst.is(Flags::MFMA) && !inst.is(Flags::DGEMM) => 4,
                inst if inst.opcode == Opcode::V_ACCVGPR_WRITE_B32 && f.is_vgpr(&inst.ops[1]) => 2,
                _ => 0,
            };
            timing::result_latency(f, self.model, def, index) + head_start
        }
    }

    /// Only a load after a store has to wait a cycle.
    fn link_barrier(&mut self, node: usize, later: usize, stores: bool) {
        let is_read_back = stores && self.f[self.graph.insts[later]].may_load();
        self.graph.link(node, later, Dependence::Barrier, is_read_back.into());
    }

    fn add_memory(&mut self, node: usize) {
        let (f, first) = (self.f, self.graph.insts[node]);
        let any = |test: &dyn Fn(&Inst) -> bool| bundle(f, first).any(|id| test(&f[id]));
        let is_hint = matches!(f[first].opcode, Opcode::SCHED_BARRIER | Opcode::SCHED_GROUP_BARRIER | Opcode::IGLP_OPT);
        let stores = any(&Inst::may_store);
        let accesses = stores || any(&|inst| inst.may_load() && !f.is_invariant_load(inst));
        let is_barrier = !is_hint
            && any(&|inst| inst.has_side_effects() || (inst.has_ordered_access() && !f.is_invariant_load(inst)));
        if !accesses && !is_barrier {
            return;
        }
        if let Some(barrier) = self.barrier {
            self.link_barrier(node, barrier, stores);
        }
        if is_barrier || self.loads.len() + self.stores.len() >= HUGE_REGION {
            let waiting: Vec<usize> = self.stores.drain(..).chain(self.loads.drain(..)).collect();
            waiting.into_iter().for_each(|later| self.link_barrier(node, later, stores));
            self.barrier = Some(node);
            return;
        }
        let loads = self.loads.iter().filter(|_| stores).map(|&later| (later, 1));
        for (later, latency) in self.stores.iter().map(|&later| (later, 0)).chain(loads) {
            let other = self.graph.insts[later];
            if bundle(f, first).any(|a| bundle(f, other).any(|b| f.may_alias(&f[a], &f[b]))) {
                self.graph.link(node, later, Dependence::Memory, latency);
            }
        }
        if stores { self.stores.push(node) } else { self.loads.push(node) }
    }
}

fn register_of(f: &MachineFunction, site: &Site) -> Option<Reg> {
    site.operand.and_then(|(id, index)| f[id].ops[index].reg())
}

/// Whether the operand is one that the opcode does not have: it only keeps a register alive, and takes no time.
fn is_extra(f: &MachineFunction, inst: &Inst, index: usize) -> bool {
    let op = &inst.ops[index];
    let is_own = |own: Operand| own.kind == op.kind && own.is_def() == op.is_def();
    inst.info(index).is_none()
        && !(op.is_tied() && inst.encoding.is_dpp())
        && !inst.row().implicit_operands(&f.target).any(is_own)
}
