//! `greedy`: takes registers in order of priority and gives each the first free register, trying its hints first.
//!
//! Registers that span blocks go first, longest first; then those within a block, in order. Wider ones go before
//! narrower, and those hinted to a physical register before all. Where nothing is free, lighter registers are
//! evicted and queued again; a register that cannot evict is split, and at last spilled.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::rc::Rc;

use smallvec::SmallVec;
use wavebolt_mir::*;

use super::matrix::Matrix;
use crate::liveness::{Interval, Intervals};

/// With this many registers in the way on one unit, eviction is not tried.
const EVICTION_LIMIT: usize = 10;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Stage {
    #[default]
    Assign,
    /// It has failed once, and waits until the rest are placed.
    Split,
    /// Splitting made it no smaller, so the next split must.
    SplitAgain,
    Spill,
    /// Made by spilling: it can be neither evicted nor spilled.
    Done,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct State {
    pub stage: Stage,
    pub weight: f32,
    /// Where its hints are in `Greedy::hints`.
    pub hints: (u32, u32),
    /// A register can evict only those of an earlier cascade, so evictions end.
    cascade: u32,
    /// The register that it is a piece of.
    pub original: Option<VReg>,
}

impl State {
    pub fn of_piece(original: VReg) -> State {
        State { original: Some(original), ..State::default() }
    }
}

/// What the pieces of one register have in common.
#[derive(Clone, Default)]
pub(super) struct Family {
    pub slot: Option<FrameIndex>,
    pub has_one_def: bool,
    pub constant: Option<Inst>,
}

/// The hints broken by an eviction, and the greatest weight evicted.
type Cost = (u32, f32);

pub(super) struct Greedy<'a> {
    pub f: &'a mut MachineFunction,
    pub intervals: Intervals,
    pub matrix: Matrix,
    pub states: SecondaryMap<VReg, State>,
    pub hints: Vec<Reg>,
    pub families: SecondaryMap<VReg, Family>,
    /// Computed when a split first needs them.
    pub dominators: Option<Dominators>,
    pub bundles: Option<Rc<super::split::Bundles>>,
    pub loops: Loops,
    pub frequencies: BlockFrequencies,
    pub reserved: RegSet,
    pub callee_saved: RegSet,
    is_scalar: bool,
    orders: Vec<(RegClass, Rc<[PhysReg]>)>,
    queue: BinaryHeap<(u32, Reverse<VReg>)>,
    next_cascade: u32,
    missed_hints: Vec<VReg>,
}

impl<'a> Greedy<'a> {
    pub fn new(f: &'a mut MachineFunction, is_scalar: bool) -> Greedy<'a> {
        let (intervals, reserved, loops) =
            (Intervals::of_some(f, |reg| f.class(reg).is_sgpr() == is_scalar), f.reserved_regs(), Loops::of(f));
        Greedy {
            matrix: Matrix::new(f, &intervals, &reserved, is_scalar),
            intervals,
            states: f.vreg_map(),
            frequencies: BlockFrequencies::new(f, &loops),
            loops,
            reserved,
            callee_saved: f.info.convention.callee_saved(&f.target),
            is_scalar,
            hints: Vec::new(),
            families: SecondaryMap::new(),
            dominators: None,
            bundles: None,
            orders: Vec::new(),
            queue: BinaryHeap::new(),
            next_cascade: 1,
            missed_hints: Vec::new(),
            f,
        }
    }

    pub fn allocate(&mut self) -> Result<()> {
        let regs: Vec<VReg> = self
            .f
            .vregs()
            .filter(|&reg| !self.f.is_unreferenced(reg) && self.f.class(reg).is_sgpr() == self.is_scalar)
            .collect();
        regs.iter().for_each(|&reg| self.weigh(reg));
        regs.iter().for_each(|&reg| self.enqueue(reg));
        while let Some((_, Reverse(reg))) = self.queue.pop() {
            if !self.f.is_unreferenced(reg) && self.matrix.assigned[reg].is_none() {
                self.place(reg)?;
            }
        }
        std::mem::take(&mut self.missed_hints).into_iter().for_each(|reg| self.recolor_copies(reg));
        self.drop_repeated_stores();
        Ok(())
    }

    /// The registers of `class` that may be used, those that would need saving last.
    pub fn order(&mut self, class: RegClass) -> Rc<[PhysReg]> {
        if let Some(known) = self.orders.iter().find(|entry| entry.0 == class) {
            return known.1.clone();
        }
        let files: &[PhysReg] = match class.bank {
            Bank::Vgpr => &[PhysReg::vgpr(0)],
            Bank::Agpr => &[PhysReg::agprs(0, 1)],
            Bank::Av => &[PhysReg::vgpr(0), PhysReg::agprs(0, 1)],
            _ => &[PhysReg::sgpr(0)],
        };
        let (halves, target) = (class.halves(), &self.f.target);
        let step = if halves == 1 { 1 } else { 2 * class.alignment(target) as usize };
        let size = if class.is_sgpr() { PhysReg::VCC.units().end } else { 512 };
        let (mut free, mut saved) = (Vec::with_capacity(files.len() * size / step), Vec::new());
        for first in files.iter().map(|file| file.units().start) {
            for reg in
                (first..first + size + 1 - halves as usize).step_by(step).map(|unit| PhysReg::from_units(unit, halves))
            {
                if !self.reserved.overlaps(reg) && (class.is_vector() || class.contains(reg, target)) {
                    if self.callee_saved.overlaps(reg) { saved.push(reg) } else { free.push(reg) }
                }
            }
        }
        free.append(&mut saved);
        let order: Rc<[PhysReg]> = free.into();
        self.orders.push((class, order.clone()));
        order
    }

    pub fn physical(&self, reg: Reg) -> Option<PhysReg> {
        reg.phys().or_else(|| self.matrix.assigned[reg.virt()?])
    }

    /// Best first.
    pub fn hints_of(&self, reg: VReg) -> &[Reg] {
        let (start, end) = self.states[reg].hints;
        &self.hints[start as usize..end as usize]
    }

    /// Where the first hint of `reg` points, if anywhere yet.
    fn preference(&self, reg: VReg) -> Option<PhysReg> {
        self.physical(*self.hints_of(reg).first()?)
    }

    /// The usable registers that `reg` is hinted to, best first.
    fn hinted(&self, reg: VReg, order: &[PhysReg]) -> SmallVec<[PhysReg; 4]> {
        let (class, mut hinted) = (self.f.class(reg), SmallVec::<[PhysReg; 4]>::new());
        for &hint in self.hints_of(reg) {
            let physical = match (class.bits(), self.f.reg_class(hint).bits(), self.physical(hint)) {
                (16, 32, None) => return order.iter().copied().filter(|reg| !reg.is_hi16()).collect(),
                (16, 32, Some(whole)) => Some(whole.sub(SubReg::LO16)),
                (32, 16, half) => half.filter(|half| !half.is_hi16()).map(PhysReg::widened),
                (.., physical) => physical,
            };
            let is_usable = |physical: &PhysReg| {
                class.contains(*physical, &self.f.target)
                    && !self.reserved.overlaps(*physical)
                    && !hinted.contains(physical)
            };
            hinted.extend(physical.filter(is_usable));
        }
        hinted
    }

    pub fn enqueue(&mut self, reg: VReg) {
        let class = self.f.class(reg);
        let available = self.order(class).len() as u32;
        let (range, stage) = (&self.intervals[reg].main, self.states[reg].stage);
        let is_huge = class.dwords() >= 16 || range.size() / 16 > 2 * available;
        let is_local = stage == Stage::Assign && !is_huge && self.intervals.only_block(reg).is_some();
        let extent =
            if is_local { range.start().instructions_until(self.intervals.slots.last()) } else { range.size() };
        let width = match (class.bank, class.dwords()) {
            _ if class.halves() == 1 => 2,
            (Bank::Sgpr, 32) => 31,
            (Bank::Sgpr, 16) | (_, 32) => 15,
            (_, 16) => 14,
            (_, dwords) => dwords - 1,
        };
        let rank = width + if class.is_vgpr() || class.is_agpr() { 16 } else { 0 };
        let priority = 1 << 31
            | u32::from(self.preference(reg).is_some()) << 30
            | u32::from(!is_local) << 29
            | rank << 24
            | extent.min((1 << 24) - 1);
        self.queue.push((if stage == Stage::Split { range.size() } else { priority }, Reverse(reg)));
    }

    #[inline]
    pub fn is_free(&self, reg: VReg, physical: PhysReg) -> bool {
        !self.matrix.is_occupied(&self.intervals[reg], physical)
            && !self.matrix.is_ruled_out(self.f, &self.intervals, reg, physical)
    }

    pub fn assign(&mut self, reg: VReg, physical: PhysReg) {
        self.matrix.assign(reg, &self.intervals[reg], physical);
    }

    fn place(&mut self, reg: VReg) -> Result<()> {
        let order = self.order(self.f.class(reg));
        let hinted = self.hinted(reg, &order);
        let candidates = || hinted.iter().chain(order.iter().filter(|physical| !hinted.contains(physical))).copied();
        let wanted = self.hints_of(reg).first().and_then(|hint| hint.phys());
        let first_free = |among: &[PhysReg]| {
            self.matrix
                .unoccupied(&self.intervals[reg], among)
                .find(|&physical| !self.matrix.is_ruled_out(self.f, &self.intervals, reg, physical))
        };
        if let Some(free) = first_free(&hinted).or_else(|| first_free(&order)) {
            match wanted.filter(|wanted| !hinted.contains(&free) && hinted.contains(wanted)) {
                Some(wanted) if self.eviction_cost(reg, wanted, true, Some((1, 0.0))).is_some() => {
                    self.evict_for(reg, wanted)
                }
                Some(wanted) if self.split_around_hint(reg, wanted) => {}
                missed => {
                    self.missed_hints.extend(missed.map(|_| reg));
                    self.assign(reg, free);
                }
            }
            return Ok(());
        }
        let (stage, mut best) = (self.states[reg].stage, None);
        for physical in candidates().filter(|_| stage != Stage::Split) {
            if let Some(cost) = self.eviction_cost(reg, physical, false, best.map(|(_, cost)| cost)) {
                best = Some((physical, cost));
                if hinted.contains(&physical) {
                    break;
                }
            }
        }
        match (best, stage) {
            (Some((physical, _)), _) => {
                let is_missed = !self.hints_of(reg).is_empty() && wanted != Some(physical);
                self.missed_hints.extend(is_missed.then_some(reg));
                self.evict_for(reg, physical);
            }
            (None, Stage::Assign) => {
                self.states[reg].stage = Stage::Split;
                self.enqueue(reg);
            }
            (None, Stage::Split | Stage::SplitAgain)
                if self.states[reg].weight.is_finite() && self.split(reg, &candidates().collect::<Vec<_>>()) => {}
            (None, Stage::Split | Stage::SplitAgain | Stage::Spill) if self.states[reg].weight.is_finite() => {
                self.spill(reg)?
            }
            (None, _) => self.make_room(reg, &order)?,
        }
        Ok(())
    }

    /// What it would cost to clear `physical` for `reg`, if that is allowed and cheaper than `bound`.
    fn eviction_cost(&mut self, reg: VReg, physical: PhysReg, is_hint: bool, bound: Option<Cost>) -> Option<Cost> {
        if self.matrix.is_ruled_out(self.f, &self.intervals, reg, physical) {
            return None;
        }
        let State { weight, cascade, .. } = self.states[reg];
        let cascade = if cascade == 0 { self.next_cascade } else { cascade };
        let others = self.matrix.interference(&self.intervals[reg], physical, EVICTION_LIMIT)?;
        let mut cost: Cost = (0, 0.0);
        for other in others {
            let theirs = self.states[other];
            let mut choices = |reg| self.order(self.f.class(reg)).len();
            let is_urgent = weight.is_infinite() && (theirs.weight.is_finite() || choices(reg) < choices(other));
            let breaks_hint = self.preference(other).is_some() && self.preference(other) == self.matrix.assigned[other];
            cost = (
                cost.0 + u32::from(breaks_hint) + if cascade < theirs.cascade { 10 } else { 0 },
                cost.1.max(theirs.weight),
            );
            let deserves_it = cascade > theirs.cascade
                && (weight > theirs.weight || (is_hint && !breaks_hint && theirs.stage < Stage::Spill));
            if theirs.stage == Stage::Done
                || cascade == theirs.cascade
                || bound.is_some_and(|bound| cost >= bound)
                || !(is_urgent || deserves_it)
            {
                return None;
            }
            // When only shopping for a better register, a local one is evicted only if it has somewhere to go.
            let are_local = self.intervals.only_block(reg).is_some() && self.intervals.only_block(other).is_some();
            if !is_urgent && bound.is_some() && are_local {
                let whole = Interval { main: self.intervals[other].main.clone(), parts: Vec::new() };
                let order = self.order(self.f.class(other));
                self.matrix.unoccupied(&whole, &order).find(|&elsewhere| elsewhere != physical)?;
            }
        }
        Some(cost)
    }

    fn evict_for(&mut self, reg: VReg, physical: PhysReg) {
        if self.states[reg].cascade == 0 {
            self.states[reg].cascade = self.next_cascade;
            self.next_cascade += 1;
        }
        let mut evicted = self.matrix.interference(&self.intervals[reg], physical, usize::MAX).unwrap_or_default();
        evicted.sort_unstable();
        evicted.dedup();
        evicted.iter().for_each(|&other| self.matrix.unassign(other));
        self.assign(reg, physical);
        for other in evicted {
            self.states[other].cascade = self.states[reg].cascade;
            self.enqueue(other);
        }
    }

    /// The last resort for a register that cannot be spilled: evict whatever can be.
    fn make_room(&mut self, reg: VReg, order: &[PhysReg]) -> Result<()> {
        let can_clear = |&physical: &PhysReg| {
            let mut others = self.matrix.interference(&self.intervals[reg], physical, usize::MAX).into_iter().flatten();
            !self.matrix.is_ruled_out(self.f, &self.intervals, reg, physical)
                && others.all(|other| self.states[other].weight.is_finite())
        };
        let origin = self.f.operands_of(reg).first().map_or(self.f.info.origin, |&(id, _)| self.f[id].origin);
        let physical = order
            .iter()
            .copied()
            .find(can_clear)
            .ok_or_else(|| Error::invalid(origin, "ran out of registers during register allocation"))?;
        self.evict_for(reg, physical);
        Ok(())
    }

    /// Moves the registers that `start` is copied with into its register, where that breaks no more copies.
    fn recolor_copies(&mut self, start: VReg) {
        let Some(color) = self.matrix.assigned[start] else { return };
        let (mut pending, mut seen) = (vec![start], vec![start]);
        while let Some(reg) = pending.pop() {
            let Some(current) = self.matrix.assigned[reg] else { continue };
            if current != color && !(self.f.class(reg).contains(color, &self.f.target) && self.is_free(reg, color)) {
                continue;
            }
            let copies = self.f.defs(reg).iter().chain(self.f.users(reg));
            let partners: Vec<(Reg, f64)> = copies
                .filter_map(|&id| {
                    Some((self.copy_partner(&self.f[id], reg)?, self.frequencies.of(self.f.block_of(id))))
                })
                .collect();
            let broken = |physical| {
                partners
                    .iter()
                    .filter(|partner| self.physical(partner.0) != Some(physical))
                    .map(|partner| partner.1)
                    .sum::<f64>()
            };
            if broken(current) < broken(color) {
                continue;
            }
            self.matrix.unassign(reg);
            self.assign(reg, color);
            for partner in partners.iter().filter_map(|partner| partner.0.virt()) {
                if !seen.contains(&partner) {
                    seen.push(partner);
                    pending.push(partner);
                }
            }
        }
    }

    /// Numbers a new instruction, and rebuilds the matrix if that moved everything.
    pub fn add_inst(&mut self, id: InstId) {
        if self.intervals.add_inst(self.f, id) {
            let old = std::mem::replace(
                &mut self.matrix,
                Matrix::new(self.f, &self.intervals, &self.reserved, self.is_scalar),
            );
            old.assigned
                .iter()
                .filter_map(|(reg, physical)| Some((reg, (*physical)?)))
                .for_each(|(reg, physical)| self.assign(reg, physical));
        }
    }
}
