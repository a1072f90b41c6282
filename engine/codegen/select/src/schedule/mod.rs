//! Puts the selected nodes in order: as near to the order of the IR as their dependencies allow.
//!
//! The list is built from the bottom. Of the units whose users are all placed, the one latest in the IR goes next;
//! ties go by Sethi-Ullman numbers, to keep few values alive. SCC cannot be copied cheaply, so from a reader of it
//! up to its writer nothing else may write it. If that leaves nothing to place, the reader is placed again after
//! the obstacle, or failing that the comparison is repeated.

mod cluster;
mod units;

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use self::units::{Edge, Kind, UnitId, Units};
pub use self::units::{is_in_scc, scc_input};
use crate::graph::*;

/// Greater goes first, which is later in the block.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    only_orders: bool,
    order: u32,
    writes_scc_value: bool,
    registers_needed: Reverse<u32>,
    nearest_user: u32,
    operands: Reverse<u32>,
    height: Reverse<u32>,
    depth: u32,
    arrival: Reverse<u32>,
    unit: UnitId,
}

struct Scheduler<'g> {
    units: Units<'g>,
    ready: BinaryHeap<Rank>,
    /// Ready units that would overwrite the live SCC.
    blocked: Vec<UnitId>,
    placed: Vec<UnitId>,
    /// The unit that must write SCC next, and the last unit in the block that reads what it writes.
    live_scc: Option<(UnitId, UnitId)>,
    cycle: u32,
    arrivals: u32,
}

/// The nodes to emit, in order. A comparison may appear more than once.
pub fn schedule<'g>(graph: &'g Graph<'g>) -> Vec<Value<'g>> {
    let units = units::build(graph);
    let (ready, blocked, placed) = (BinaryHeap::with_capacity(16), Vec::new(), Vec::with_capacity(units.len()));
    let mut scheduler = Scheduler { units, ready, blocked, placed, live_scc: None, cycle: 0, arrivals: 0 };
    if let Some(root) = scheduler.units.keys().find(|&unit| scheduler.units[unit].users.is_empty()) {
        scheduler.release(root);
    }
    while let Some(unit) = scheduler.pick() {
        scheduler.place(unit);
    }
    if !scheduler.units.values().all(|unit| unit.is_placed) {
        graph.env.fail(wavebolt_mir::Error::internal(graph.origin(), "the block's dependencies form a cycle"));
    }
    let mut order = Vec::with_capacity(2 * scheduler.placed.len());
    scheduler
        .placed
        .iter()
        .rev()
        .for_each(|&unit| scheduler.units[unit].nodes.iter().for_each(|&node| order.push(node)));
    order
}

impl Scheduler<'_> {
    fn nearest_user(&self, unit: UnitId) -> u32 {
        let users = self.units[unit].users.iter().filter(|edge| edge.kind != Kind::Order);
        let height = |edge: &Edge| match &self.units[edge.unit] {
            user if user.last().is(Op::CopyToReg) => 1,
            user => user.height,
        };
        users.map(height).max().unwrap_or(0)
    }

    fn release(&mut self, index: UnitId) {
        let height =
            self.units[index].users.iter().map(|edge| self.units[edge.unit].height + u32::from(edge.latency)).max();
        self.arrivals += 1;
        let nearest_user = self.nearest_user(index);
        let unit = &mut self.units[index];
        (unit.height, unit.arrival) = (height.unwrap_or(0), self.arrivals);
        self.ready.push(Rank {
            only_orders: unit.last().is(Op::TokenFactor),
            order: unit.last().site().order.wrapping_sub(1),
            writes_scc_value: unit.has_scc_result,
            registers_needed: Reverse(unit.registers_needed()),
            nearest_user,
            operands: Reverse(unit.data_operands().count() as u32),
            height: Reverse(unit.height),
            depth: unit.depth,
            arrival: Reverse(unit.arrival),
            unit: index,
        });
    }

    fn pick(&mut self) -> Option<UnitId> {
        loop {
            let Some(Rank { unit, arrival, .. }) = self.ready.pop() else {
                let obstacle = *self.blocked.first()?;
                if !self.place_reader_earlier(obstacle) {
                    self.repeat_comparison()?;
                }
                continue;
            };
            match self.live_scc {
                _ if self.units[unit].arrival != arrival.0 => {}
                Some((writer, _)) if unit != writer && self.units[unit].disturbs_scc(writer) => self.blocked.push(unit),
                _ => return Some(unit),
            }
        }
    }

    fn place(&mut self, index: UnitId) {
        let unit = &mut self.units[index];
        self.cycle = self.cycle.max(unit.height);
        (unit.height, unit.is_placed, unit.scc_before) = (self.cycle, true, self.live_scc);
        self.cycle += 1;
        self.placed.push(index);
        let mut reads = None;
        for position in 0..self.units[index].operands.len() {
            let edge = self.units[index].operands[position];
            self.units[edge.unit].unplaced_users -= 1;
            if self.units[edge.unit].unplaced_users == 0 {
                self.release(edge.unit);
            }
            reads = reads.or((edge.kind == Kind::Scc).then_some(edge.unit));
        }
        if self.live_scc.take_if(|live| live.0 == index).is_some() {
            std::mem::take(&mut self.blocked).into_iter().rev().for_each(|unit| self.release(unit));
        }
        self.live_scc = self.live_scc.or(reads.map(|writer| (writer, index)));
    }

    /// Whether `later` needs `earlier`. Only units placed since `later` can lie between them.
    fn depends_on(&self, later: UnitId, earlier: UnitId) -> bool {
        let (mut pending, mut seen) = (vec![earlier], rustc_hash::FxHashSet::default());
        while let Some(unit) = pending.pop() {
            let users = self.units[unit].users.iter().map(|edge| edge.unit);
            pending
                .extend(users.filter(|&user| self.units[user].height >= self.units[later].height && seen.insert(user)));
        }
        seen.contains(&later)
    }

    /// Takes back everything from the reader of SCC on, and makes it come before the obstacle.
    fn place_reader_earlier(&mut self, obstacle: UnitId) -> bool {
        let Some((_, reader)) = self.live_scc.filter(|&(_, reader)| !self.depends_on(reader, obstacle)) else {
            return false;
        };
        let mut touched = std::mem::take(&mut self.blocked);
        while self.units[reader].is_placed
            && let Some(index) = self.placed.pop()
        {
            let unit = &mut self.units[index];
            (unit.is_placed, self.live_scc, self.cycle) = (false, unit.scc_before, unit.height);
            touched.push(index);
            for edge in unit.operands.clone() {
                self.units[edge.unit].unplaced_users += 1;
                self.units[edge.unit].arrival = 0;
            }
        }
        units::connect(&mut self.units, obstacle, Edge { unit: reader, kind: Kind::Order, latency: 0 });
        touched.retain(|&unit| self.units[unit].unplaced_users == 0);
        touched.into_iter().for_each(|unit| self.release(unit));
        true
    }

    /// Gives the users that are already placed a comparison of their own.
    fn repeat_comparison(&mut self) -> Option<()> {
        let (writer, reader) = self.live_scc?;
        let (copy, mut twin) = (self.units.next_key(), self.units[writer].clone());
        let (served, waiting) = twin.users.drain(..).partition(|edge| self.units[edge.unit].is_placed);
        let operands = std::mem::take(&mut twin.operands);
        (twin.users, twin.unplaced_users, self.units[writer].users) = (served, 0, waiting);
        for user in &twin.users {
            self.units[user.unit]
                .operands
                .iter_mut()
                .filter(|edge| edge.unit == writer)
                .for_each(|edge| edge.unit = copy);
        }
        self.units.push(twin);
        operands.into_iter().for_each(|edge| units::connect(&mut self.units, copy, edge));
        for &unit in self.placed.iter().rev().take_while(|&&unit| unit != reader) {
            self.units[unit].scc_before = Some((copy, reader));
        }
        self.live_scc = Some((copy, reader));
        self.release(copy);
        Some(())
    }
}
