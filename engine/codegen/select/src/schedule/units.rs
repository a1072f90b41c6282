//! The scheduler's view of the graph: runs of nodes that stay together, and the dependencies between them.

use cranelift_entity::{PrimaryMap, entity_impl};
use smallvec::SmallVec;
use wavebolt_mir::{Flags as RowFlags, Opcode, PhysReg};

use super::cluster;
use crate::graph::*;

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct UnitId(u32);
entity_impl!(UnitId);

pub type Units<'g> = PrimaryMap<UnitId, Unit<'g>>;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Data,
    /// A value that stays in SCC.
    Scc,
    Order,
}

#[derive(Clone, Copy)]
pub struct Edge {
    pub unit: UnitId,
    pub kind: Kind,
    pub latency: u16,
}

#[derive(Clone, Default)]
pub struct Unit<'g> {
    pub nodes: &'g [Value<'g>],
    pub operands: SmallVec<[Edge; 3]>,
    pub users: SmallVec<[Edge; 2]>,
    pub unplaced_users: u32,
    pub writes_scc: bool,
    pub has_scc_result: bool,
    pub sethi_ullman: u32,
    pub depth: u32,
    /// The distance from the end of the block.
    pub height: u32,
    /// When it last became ready; 0 if it is not.
    pub arrival: u32,
    pub is_placed: bool,
    pub scc_before: Option<(UnitId, UnitId)>,
}

impl<'g> Unit<'g> {
    pub fn last(&self) -> Value<'g> {
        self.nodes[self.nodes.len() - 1]
    }

    pub fn data_operands(&self) -> impl Iterator<Item = UnitId> {
        self.operands.iter().filter(|edge| edge.kind != Kind::Order).map(|edge| edge.unit)
    }

    /// A unit that ends a computation goes right after its operands, and one that starts it right before its users.
    pub fn registers_needed(&self) -> u32 {
        let has_users = self.users.iter().any(|edge| edge.kind != Kind::Order);
        match (self.data_operands().next().is_some(), has_users) {
            _ if matches!(self.last().op(), Op::TokenFactor | Op::CopyToReg) => 0,
            (true, false) => 0xffff,
            (false, true) => 0,
            _ => self.sethi_ullman,
        }
    }

    /// Whether it needs SCC for anything but the value that `writer` leaves there.
    pub fn disturbs_scc(&self, writer: UnitId) -> bool {
        self.writes_scc || self.operands.iter().any(|edge| edge.kind == Kind::Scc && edge.unit != writer)
    }
}

/// Whether the value is produced in SCC by a comparison.
pub fn is_in_scc(value: Value) -> bool {
    value.machine().is_some_and(|machine| machine.outputs == [PhysReg::SCC]) && !value.has_chain()
}

/// The operand that `node` needs in SCC.
pub fn scc_input(node: Value) -> Option<Value> {
    let inputs = node.machine()?.inputs;
    Some(node.arg(node.operands().len() - inputs.len() + inputs.iter().position(|&reg| reg == PhysReg::SCC)?))
}

fn writes_scc(node: Value) -> bool {
    let by_opcode = |opcode: Opcode| {
        opcode.row().implicit_defs.contains(&PhysReg::SCC) || opcode.is(RowFlags::CALL) || opcode == Opcode::INLINEASM
    };
    node.opcode().is_some_and(by_opcode) || scc_input(node).is_some_and(|input| !is_in_scc(input))
}

fn is_scheduled(node: &Value) -> bool {
    !matches!(node.op(), Op::Entry | Op::Immediate)
}

pub fn connect(units: &mut Units, user: UnitId, edge: Edge) {
    let is_order = |edge: &Edge| edge.kind == Kind::Order;
    let same = |known: &&mut Edge| known.unit == edge.unit && is_order(known) == is_order(&edge);
    // Only a token factor has operands enough for this search to matter, and a repeated edge does no harm.
    if let Some(known) = units[user].operands.iter_mut().rev().take(64).find(same) {
        known.kind = if edge.kind == Kind::Scc { Kind::Scc } else { known.kind };
    } else if edge.unit != user {
        units[user].operands.push(edge);
        units[edge.unit].users.push(Edge { unit: user, ..edge });
        units[edge.unit].unplaced_users += 1;
    }
}

pub fn build<'g>(graph: &'g Graph<'g>) -> Units<'g> {
    let mut nodes = graph.nodes();
    nodes.retain(is_scheduled);
    let mut units = group(graph, &nodes);
    for id in units.keys() {
        for &node in units[id].nodes.iter().rev() {
            connect_operands(&mut units, id, node);
        }
    }
    measure(&mut units);
    units
}

/// Makes a unit of each run of nodes that must stay together, and marks each node with its unit.
fn group<'g>(graph: &'g Graph<'g>, nodes: &[Value<'g>]) -> Units<'g> {
    const NONE: u32 = u32::MAX;
    // First a node's mark is the id of the one that follows it.
    nodes.iter().for_each(|node| node.mark.set(NONE));
    let mut is_follower = vec![false; graph.node_count()];
    let mut glue = |first: Value, second: Value| {
        first.mark.set(second.id() as u32);
        is_follower[second.id()] = true;
    };
    nodes.iter().filter(|node| node.is_glued()).for_each(|&node| glue(node.arg(0), node));
    cluster::neighbouring_loads(nodes).into_iter().for_each(|(first, second)| glue(first, second));
    let (mut units, mut run) = (Units::with_capacity(nodes.len()), Values::new());
    for &first in nodes.iter().filter(|node| !is_follower[node.id()]) {
        let follower = |node: &Value| (node.mark.get() != NONE).then(|| graph.node_at(node.mark.get() as usize));
        run.clear();
        std::iter::successors(Some(first), follower).for_each(|node| run.push(node));
        let (writes_scc, has_scc_result) = (run.iter().copied().any(writes_scc), run.iter().copied().any(is_in_scc));
        units.push(Unit {
            nodes: graph.arena.alloc_slice_fill_iter(run.iter().copied()),
            writes_scc,
            has_scc_result,
            ..Unit::default()
        });
    }
    units.iter().for_each(|(id, unit)| unit.nodes.iter().for_each(|node| node.mark.set(id.as_u32())));
    units
}

fn connect_operands(units: &mut Units, unit: UnitId, node: Value) {
    // As in LLVM, an instruction's chain counts as its last operand, and its fixed inputs come after that, last first.
    let (count, machine) = (node.operands().len(), node.machine());
    let explicit = count - machine.map_or(0, |machine| machine.inputs.len());
    let chains = usize::from(machine.is_some() && node.has_chain());
    for place in 0..count {
        let operand = node.arg(match place {
            _ if place >= explicit => count - 1 - (place - explicit),
            _ if place + chains == explicit => 0,
            _ => place + chains,
        });
        let kind = match operand.vt() {
            _ if !is_scheduled(&operand) => continue,
            CHAIN => Kind::Order,
            _ if explicit < count && is_in_scc(operand) && scc_input(node) == Some(operand) => Kind::Scc,
            _ => Kind::Data,
        };
        let latency = (!operand.is(Op::TokenFactor)).into();
        connect(units, unit, Edge { unit: UnitId(operand.mark.get()), kind, latency });
    }
}

/// Gives each unit its depth and its Sethi-Ullman number, operands first.
fn measure(units: &mut Units) {
    let mut missing: PrimaryMap<UnitId, u32> = units.values().map(|unit| unit.operands.len() as u32).collect();
    let mut pending = Vec::with_capacity(units.len());
    pending.extend(missing.keys().filter(|&id| missing[id] == 0));
    while let Some(id) = pending.pop() {
        let (mut most, mut ties, mut depth) = (0, 0, 0);
        for edge in &units[id].operands {
            let operand = &units[edge.unit];
            depth = depth.max(operand.depth + u32::from(edge.latency));
            if edge.kind != Kind::Order && operand.sethi_ullman >= most {
                (most, ties) = (operand.sethi_ullman, if operand.sethi_ullman == most { ties + 1 } else { 0 });
            }
        }
        (units[id].sethi_ullman, units[id].depth) = (most.max(1) + ties, depth);
        for edge in &units[id].users {
            missing[edge.unit] -= 1;
            if missing[edge.unit] == 0 {
                pending.push(edge.unit);
            }
        }
    }
}
