//! Builds the dependence graph of a region from the bottom up: registers lane by lane, then memory.

use std::ops::Range;

use smallvec::SmallVec;
use wavebolt_mir::*;

use super::graph::{Dependence, Graph};
use super::memory::MemoryOrder;
use super::{Region, bundle, timing};

/// One register operand of a node.
#[derive(Clone, Copy)]
struct Site {
    node: usize,
    /// None for a register that is merely live out.
    operand: Option<(InstId, usize)>,
    reg: Reg,
    is_dead: bool,
    /// The last site that got an edge to this one. A tuple meets another in each of its dwords.
    linked_from: u32,
}

/// The uses and definitions below the node being added that it could depend on, as sites with their lanes.
#[derive(Default)]
struct Below {
    uses: SmallVec<[(u32, LaneMask); 2]>,
    defs: SmallVec<[(u32, LaneMask); 1]>,
}

/// Keeps its storage, and that of its graph, from one region to the next.
pub(super) struct Builder {
    pub graph: Graph,
    model: SchedModel,
    sites: Vec<Site>,
    /// Physical registers are entered dword by dword.
    below: SparseMap<Below>,
    memory: MemoryOrder,
}

/// The keys under which an operand is tracked, and its lanes in each.
#[inline]
fn pieces(f: &MachineFunction, reg: Reg, sub: SubReg) -> (Range<usize>, LaneMask) {
    match reg {
        Reg::Virt(virt) => (register_key(reg)..register_key(reg) + 1, f.lanes(virt, sub)),
        // What writes EXEC ends a region.
        Reg::Phys(reg) if reg == PhysReg::EXEC || reg.is_constant() => (0..0, 0),
        Reg::Phys(reg) => (reg.dword_slots(), if reg.halves() == 1 { 1 << u32::from(reg.is_hi16()) } else { 3 }),
    }
}

impl Builder {
    pub fn new(f: &MachineFunction) -> Builder {
        let (graph, sites, below, memory) = Default::default();
        Builder { graph, model: SchedModel::of(&f.target), sites, below, memory }
    }

    pub fn build(&mut self, f: &MachineFunction, region: &Region) -> &mut Graph {
        self.graph.reset(&region.insts);
        self.sites.clear();
        self.below.clear();
        self.memory.clear();
        self.add_exit(f, region);
        let mut members = Vec::new();
        for (node, &first) in region.insts.iter().enumerate().rev() {
            members.clear();
            bundle(f, first).for_each(|id| members.push(id));
            self.add_node(f, node, &members);
        }
        &mut self.graph
    }

    fn add_exit(&mut self, f: &MachineFunction, region: &Region) {
        let node = self.graph.exit();
        for id in region.boundary.into_iter().flat_map(|id| bundle(f, id)) {
            for (index, op) in f[id].ops.iter().enumerate().filter(|(_, op)| op.is_use()) {
                match op.phys().filter(|_| is_extra(f, &f[id], index)) {
                    // An argument or a result is only live out.
                    Some(reg) => self.add_live_out(f, reg, true),
                    None => self.add_use(f, node, id, index),
                }
            }
        }
        if region.boundary.is_none_or(|id| !f[id].is(Flags::CALL | Flags::BARRIER)) {
            let live_out = f.succs(region.block).iter().flat_map(|&succ| &f[succ].live_ins);
            live_out.for_each(|&reg| self.add_live_out(f, reg, false));
        }
    }

    fn add_site(&mut self, node: usize, operand: Option<(InstId, usize)>, reg: Reg, is_dead: bool) -> u32 {
        self.sites.push(Site { node, operand, reg, is_dead, linked_from: u32::MAX });
        self.sites.len() as u32 - 1
    }

    fn add_live_out(&mut self, f: &MachineFunction, reg: PhysReg, even_if_used: bool) {
        let (site, (keys, lanes)) =
            (self.add_site(self.graph.exit(), None, reg.into(), false), pieces(f, reg.into(), SubReg::NONE));
        for key in keys {
            let uses = &mut self.below.entry(key).uses;
            if even_if_used || uses.is_empty() {
                uses.push((site, lanes));
            }
        }
    }

    fn add_node(&mut self, f: &MachineFunction, node: usize, members: &[InstId]) {
        let (first, is_bundle) = (&f[members[0]], members.len() > 1);
        let longest = members.iter().map(|&id| timing::latency(f, self.model, &f[id])).max().unwrap_or(0);
        let (latency, own) = (longest + members.len() as u32 - 1, &mut self.graph.nodes[node]);
        (own.latency, own.is_bundle) = (latency, is_bundle);
        own.occupancy = if is_bundle { timing::Occupancy::BUNDLE } else { timing::occupancy(f, self.model, first) };
        for &id in members {
            for (index, _) in f[id].ops.iter().enumerate().filter(|(_, op)| op.is_def()) {
                self.add_def(f, node, id, index);
            }
        }
        for (position, &id) in members.iter().enumerate() {
            for (index, op) in f[id].ops.iter().enumerate().filter(|(_, op)| op.is_use()) {
                if !members[..position].iter().any(|&earlier| f[earlier].defs().any(|def| def.kind == op.kind)) {
                    self.add_use(f, node, id, index);
                }
            }
        }
        let has_data_edge = || self.graph.nodes[node].succs.iter().any(|edge| matches!(edge.kind, Dependence::Data(_)));
        if latency > 1 && !has_data_edge() && (first.may_load() || first.defs().any(|op| op.vreg().is_some())) {
            self.graph.link(node, self.graph.exit(), Dependence::Artificial, latency - 1);
        }
        self.memory.add(f, &mut self.graph, node, members);
    }

    #[inline]
    fn add_use(&mut self, f: &MachineFunction, node: usize, id: InstId, index: usize) {
        let op = &f[id].ops[index];
        let Some(reg) = op.reg().filter(|reg| reg.phys().is_some() || !op.is_undef()) else { return };
        let (keys, lanes) = pieces(f, reg, op.sub);
        if keys.is_empty() {
            return;
        }
        let site = self.add_site(node, Some((id, index)), reg, false);
        for key in keys {
            let below = self.below.entry(key);
            below.uses.push((site, lanes));
            for &(def, _) in below.defs.iter().filter(|def| def.1 & lanes != 0) {
                if let Some(def) = meet(&mut self.sites, site, def) {
                    self.graph.link(node, def.node, Dependence::Anti(def.reg), 0);
                }
            }
        }
    }

    fn add_def(&mut self, f: &MachineFunction, node: usize, id: InstId, index: usize) {
        let op = &f[id].ops[index];
        let Some(reg) = op.reg() else { return };
        let (site, (keys, lanes)) = (self.add_site(node, Some((id, index)), reg, op.is_dead()), pieces(f, reg, op.sub));
        let is_dead_physical = op.is_dead() && op.phys().is_some();
        let ended = if op.is_undef() && op.vreg().is_some() { u64::MAX } else { lanes };
        let own_latency = timing::result_latency(f, self.model, &f[id], index);
        for key in keys {
            let below = self.below.entry(key);
            // Two results that nothing reads can be written in either order.
            for &(def, _) in below.defs.iter().filter(|def| def.1 & lanes != 0) {
                if !(is_dead_physical && self.sites[def as usize].is_dead)
                    && let Some(def) = meet(&mut self.sites, site, def)
                {
                    self.graph.link(node, def.node, Dependence::Output(def.reg), 1);
                }
            }
            for &(user, _) in below.uses.iter().filter(|user| user.1 & lanes != 0) {
                if let Some(user) = meet(&mut self.sites, site, user) {
                    let kind = if user.operand.is_some() { Dependence::Data(user.reg) } else { Dependence::Artificial };
                    let latency = data_latency(f, self.model, &self.graph, node, (id, index, own_latency), &user);
                    self.graph.link(node, user.node, kind, latency);
                }
            }
            let remove = |entry: &mut (u32, LaneMask), lanes: LaneMask| {
                entry.1 &= !lanes;
                entry.1 != 0
            };
            below.uses.retain(|user| remove(user, ended));
            if !is_dead_physical {
                below.defs.retain(|def| remove(def, lanes));
            }
            below.defs.push((site, lanes));
        }
    }
}

/// Site `later`, if it is in another node than site `own` and has no edge from it yet.
#[inline]
fn meet(sites: &mut [Site], own: u32, later: u32) -> Option<Site> {
    let (node, later) = (sites[own as usize].node, &mut sites[later as usize]);
    (later.node != node && std::mem::replace(&mut later.linked_from, own) != own).then_some(*later)
}

/// The cycles from operand `index` of `id`, which is in `node` and whose result takes `usual`, to `user`.
fn data_latency(
    f: &MachineFunction,
    model: SchedModel,
    graph: &Graph,
    node: usize,
    (id, index, usual): (InstId, usize, u32),
    user: &Site,
) -> u32 {
    let (def, reg, own) = (&f[id], user.reg, |inst: &Inst| timing::latency(f, model, inst));
    let Some((reader, reader_index)) = user.operand else {
        // llc does not know the VCC of wave32 for the one that the opcode writes.
        let is_half_vcc = def.is_implied_vcc(index) && f.target.is_wave32();
        return if graph.nodes[node].is_bundle || is_half_vcc || is_extra(f, def, index) { 0 } else { usual };
    };
    if graph.nodes[node].is_bundle {
        let members = bundle(f, graph.insts[node]).map(|member| &f[member]).filter(|inst| !inst.is(Flags::META));
        members.fold(0, |left: u32, inst| if inst.writes(reg) { own(inst) } else { left.saturating_sub(1) })
    } else if graph.nodes[user.node].is_bundle {
        own(def).saturating_sub(bundle(f, graph.insts[user.node]).take_while(|&member| !f[member].reads(reg)).count() as u32)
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
        usual + head_start
    }
}

/// Whether the operand is one that the opcode does not have: it only keeps a register alive, and takes no time.
fn is_extra(f: &MachineFunction, inst: &Inst, index: usize) -> bool {
    let op = &inst.ops[index];
    let is_own = |own: Operand| own.kind == op.kind && own.is_def() == op.is_def();
    inst.info(index).is_none()
        && !(op.is_tied() && inst.encoding.is_dpp())
        && !inst.row().implicit_operands(&f.target).any(is_own)
}
