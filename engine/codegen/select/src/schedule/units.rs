//! The scheduler's view of the graph: runs of nodes that stay together, and the dependencies between them.

use smallvec::SmallVec;
use wavebolt_mir::{Flags as RowFlags, Opcode, PhysReg};

use super::cluster;
use crate::graph::*;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Data,
    /// A value that stays in SCC.
    Scc,
    Order,
}

#[derive(Clone, Copy)]
pub struct Edge {
    pub unit: usize,
    pub kind: Kind,
    pub latency: u32,
}

#[derive(Clone, Default)]
pub struct Unit<'g> {
    pub nodes: SmallVec<[Value<'g>; 1]>,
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
    pub scc_before: Option<(usize, usize)>,
}

impl<'g> Unit<'g> {
    pub fn last(&self) -> Value<'g> {
        self.nodes[self.nodes.len() - 1]
    }

    pub fn data_operands(&self) -> impl Iterator<Item = usize> {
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
    pub fn disturbs_scc(&self, writer: usize) -> bool {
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

pub fn connect(units: &mut [Unit], user: usize, edge: Edge) {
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

pub fn build<'g>(graph: &'g Graph<'g>) -> Vec<Unit<'g>> {
    let nodes = graph.nodes();
    let mut follower = vec![None; graph.node_count()];
    let mut is_follower = vec![false; graph.node_count()];
    let glued = nodes.iter().filter(|node| node.is_glued()).map(|&node| (node.arg(0).result(0), node));
    for (first, second) in glued.chain(cluster::neighbouring_loads(&nodes)) {
        (follower[first.id()], is_follower[second.id()]) = (Some(second), true);
    }
    let mut unit_of = vec![0; graph.node_count()];
    let mut units: Vec<Unit> = Vec::with_capacity(nodes.len());
    for &node in nodes.iter().filter(|node| is_scheduled(node) && !is_follower[node.id()]) {
        let nodes: SmallVec<_> = std::iter::successors(Some(node), |node| follower[node.id()]).collect();
        nodes.iter().for_each(|node: &Value| unit_of[node.id()] = units.len());
        let has_scc_result = nodes.iter().any(|&node| is_in_scc(node));
        units.push(Unit {
            writes_scc: nodes.iter().copied().any(writes_scc),
            has_scc_result,
            nodes,
            ..Unit::default()
        });
    }
    for index in 0..units.len() {
        for node in units[index].nodes.clone().into_iter().rev() {
            // As in LLVM, an instruction's chain counts as its last operand, and its fixed inputs come after that.
            let mut operands: Values = node.operands().collect();
            if let Some(machine) = node.machine() {
                let explicit = operands.len() - machine.inputs.len();
                operands[..explicit].rotate_left(usize::from(node.has_chain()));
                operands[explicit..].reverse();
            }
            for operand in operands.into_iter().filter(is_scheduled) {
                let kind = match operand.vt() {
                    CHAIN => Kind::Order,
                    _ if is_in_scc(operand) && scc_input(node) == Some(operand) => Kind::Scc,
                    _ => Kind::Data,
                };
                connect(
                    &mut units,
                    index,
                    Edge { unit: unit_of[operand.id()], kind, latency: (!operand.is(Op::TokenFactor)).into() },
                );
            }
        }
    }
    measure(&mut units);
    units
}

/// Gives each unit its depth and its Sethi-Ullman number, operands first.
fn measure(units: &mut [Unit]) {
    let mut missing: Vec<usize> = units.iter().map(|unit| unit.operands.len()).collect();
    let mut pending: Vec<usize> = (0..units.len()).filter(|&index| missing[index] == 0).collect();
    while let Some(index) = pending.pop() {
        let needs = || units[index].data_operands().map(|operand| units[operand].sethi_ullman);
        let most = needs().max().unwrap_or(1);
        let number = most + needs().filter(|&need| need == most).count().saturating_sub(1) as u32;
        let depth = units[index].operands.iter().map(|edge| units[edge.unit].depth + edge.latency).max().unwrap_or(0);
        (units[index].sethi_ullman, units[index].depth) = (number, depth);
        for edge in &units[index].users {
            missing[edge.unit] -= 1;
            pending.extend((missing[edge.unit] == 0).then_some(edge.unit));
        }
    }
}
