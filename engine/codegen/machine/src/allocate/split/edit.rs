//! Carrying out a split. A plan says, in program order within each block, where the value passes from one piece to
//! another; the pieces then become registers, joined by copies.

use crate::allocate::classes;
use smallvec::SmallVec;
use wavebolt_mir::*;

use super::shape::Stretch;
use crate::allocate::clauses::covering_parts;
use crate::allocate::greedy::{Greedy, Stage};
use crate::coalesce::components::separate;
use crate::coalesce::erase_dead_defs;
use crate::liveness::Slot;
use crate::lower::phis::after_prologue;

pub(super) type Piece = usize;

/// The piece that holds the value wherever no other does.
pub(super) const REMAINDER: Piece = 0;

#[derive(Clone, Copy, PartialEq)]
enum Handover {
    /// The value arrives in the piece, or is defined there.
    Start,
    Copy,
    /// The piece gets a copy, but the uses that follow still read the old one.
    Aside,
}

/// Just before an instruction, or the end of a block.
#[derive(Clone, Copy)]
pub(super) struct Point {
    pub slot: Slot,
    block: BlockId,
    next: Option<InstId>,
}

#[derive(Clone, Copy)]
struct Cut {
    point: Point,
    to: Piece,
    handover: Handover,
}

pub(super) struct Cuts {
    reg: VReg,
    list: Vec<Cut>,
    pieces: usize,
}

impl Greedy<'_> {
    fn point(&self, block: BlockId, next: Option<InstId>) -> Point {
        let slots = &self.intervals.slots;
        Point { slot: next.map_or(slots.end(block).previous(), |id| slots.of(id)), block, next }
    }

    /// The first place for a copy of `reg`. A vector copy must wait until EXEC is set up.
    pub(super) fn first_point(&self, block: BlockId, reg: VReg) -> Point {
        let pos = if self.f.class(reg).is_sgpr() { Pos::Start(block) } else { after_prologue(self.f, block) };
        self.point(block, self.f.inst_at(pos))
    }

    pub(super) fn last_point(&self, block: BlockId) -> Point {
        self.point(block, self.f.first_terminator(block))
    }

    /// The place for a copy of `reg` that is nearest before the instruction at `slot`.
    pub(super) fn point_before(&self, block: BlockId, reg: VReg, slot: Slot) -> Point {
        let next = self
            .intervals
            .slots
            .between(slot.base(), self.intervals.slots.end(block))
            .find(|&id| !self.f.is_erased(id));
        let (first, last) = (self.first_point(block, reg), self.last_point(block));
        let point = Some(self.point(block, next)).filter(|point| point.slot >= first.slot).unwrap_or(first);
        if point.slot > last.slot { last } else { point }
    }

    pub(super) fn point_after(&self, block: BlockId, reg: VReg, slot: Slot) -> Point {
        self.point_before(block, reg, slot.following())
    }
}

impl Cuts {
    pub fn new(reg: VReg) -> Cuts {
        Cuts { reg, list: Vec::new(), pieces: 1 }
    }

    pub fn new_piece(&mut self) -> Piece {
        self.pieces += 1;
        self.pieces - 1
    }

    /// The value enters `block` in `piece`.
    pub fn arrive(&mut self, greedy: &Greedy, block: BlockId, piece: Piece) {
        let point = Point { slot: greedy.intervals.slots.start(block), block, next: greedy.f.first(block) };
        self.list.push(Cut { point, to: piece, handover: Handover::Start });
    }

    pub fn pass(&mut self, point: Point, to: Piece) {
        self.list.push(Cut { point, to, handover: Handover::Copy });
    }

    /// Starts `piece` at the first use of `stretch`, which may be a terminator that defines it.
    pub fn enter(&mut self, greedy: &Greedy, stretch: &Stretch, piece: Piece) {
        let point = match stretch.is_live_in {
            true => greedy.point_before(stretch.block, self.reg, stretch.first),
            false => greedy.point(stretch.block, greedy.intervals.slots.inst_at(stretch.first)),
        };
        self.pass(point, piece);
    }

    /// Hands back to the remainder after the use at `slot`. If it is `eager`, and that use only reads, the copy
    /// goes before it, which keeps the piece short.
    pub fn leave_after(&mut self, greedy: &Greedy, block: BlockId, slot: Slot, is_eager: bool) {
        let (f, after) = (&*greedy.f, greedy.point_after(block, self.reg, slot));
        let Some(user) = greedy.intervals.slots.inst_at(slot) else { return };
        let before = greedy.point_before(block, self.reg, slot);
        let is_rewritten = before
            .next
            .into_iter()
            .flat_map(|id| std::iter::once(id).chain(f.insts_after(id)))
            .take_while(|&id| greedy.intervals.slots.of(id) <= slot)
            .any(|id| f[id].writes(self.reg));
        let beyond = greedy.point(block, f.next(user));
        if !greedy.intervals[self.reg].main.is_live_at(slot.dead()) {
            self.pass(beyond, REMAINDER);
        } else if (is_eager || after.slot <= slot) && before.slot <= slot && !is_rewritten {
            self.list.push(Cut { point: before, to: REMAINDER, handover: Handover::Aside });
            self.list.push(Cut { point: beyond, to: REMAINDER, handover: Handover::Start });
        } else {
            // A terminator that writes the register has to write the remainder.
            self.list
                .iter_mut()
                .filter(|cut| cut.point.block == block && cut.point.slot > after.slot)
                .for_each(|cut| cut.to = REMAINDER);
            self.pass(after, REMAINDER);
        }
    }

    /// Gives `stretch` a piece of its own, unless it is a single instruction that gains nothing by it.
    pub fn isolate(&mut self, greedy: &Greedy, stretch: &Stretch) {
        let is_copy = greedy.intervals.slots.inst_at(stretch.first).is_some_and(|id| greedy.f[id].is_copy());
        let may_widen = classes::widest_class(greedy.f, self.reg) != greedy.f.class(self.reg);
        if stretch.first != stretch.last || (may_widen && ((stretch.is_live_in && stretch.is_live_out) || !is_copy)) {
            let piece = self.new_piece();
            self.enter(greedy, stretch, piece);
            self.leave_after(greedy, stretch.block, stretch.last, true);
        }
    }

    /// The piece that instructions at `slot` of `block` use, once the list is sorted.
    fn piece_at(&self, block: BlockId, slot: Slot) -> Piece {
        let earlier = self.list[..self.list.partition_point(|cut| cut.point.slot <= slot)].iter().rev();
        earlier
            .take_while(|cut| cut.point.block == block)
            .find(|cut| cut.handover != Handover::Aside)
            .map_or(REMAINDER, |cut| cut.to)
    }
}

/// A copy between pieces, and the values that its lanes hold.
struct Transfer {
    point: Point,
    from: Piece,
    to: Piece,
    values: SmallVec<[(LaneMask, Slot); 2]>,
}

impl Greedy<'_> {
    fn transfers(&self, cuts: &Cuts) -> Vec<Transfer> {
        let (mut transfers, mut current) = (Vec::new(), None);
        for &Cut { point, to, handover } in &cuts.list {
            let from = current.filter(|&(block, _)| block == point.block).map_or(REMAINDER, |(_, piece)| piece);
            let live = self.intervals[cuts.reg]
                .lane_ranges()
                .filter_map(|(lanes, range)| Some((lanes, range.value_at(point.slot)?)));
            let values: SmallVec<[_; 2]> = live.collect();
            if handover != Handover::Start && from != to && !values.is_empty() {
                transfers.push(Transfer { point, from, to, values });
            }
            current = Some((point.block, if handover == Handover::Aside { from } else { to }));
        }
        transfers
    }

    /// Drops the copies back to the remainder of values that it is sure to hold already.
    fn drop_redundant(&mut self, cuts: &Cuts, transfers: &mut Vec<Transfer>) {
        let slots = &self.intervals.slots;
        let starts_in_remainder =
            |&(_, value): &(LaneMask, Slot)| cuts.piece_at(slots.block_at(value), value) == REMAINDER;
        transfers.retain(|transfer| transfer.to != REMAINDER || !transfer.values.iter().all(starts_in_remainder));
        let dominators = self.dominators.get_or_insert_with(|| Dominators::new(self.f));
        let precedes = |a: &Transfer, b: &Transfer| match a.point.block == b.point.block {
            true => a.point.slot < b.point.slot,
            false => dominators.dominates(a.point.block, b.point.block),
        };
        let back: Vec<&Transfer> = transfers.iter().filter(|transfer| transfer.to == REMAINDER).collect();
        let is_repeat = |own: &Transfer| {
            own.to == REMAINDER && back.iter().any(|other| other.values == own.values && precedes(other, own))
        };
        let mut repeats = transfers.iter().map(is_repeat).collect::<Vec<_>>().into_iter();
        transfers.retain(|_| repeats.next() != Some(true));
    }

    /// Replaces the register by its pieces, each queued at the stage that `stage_of` gives. If the remainder
    /// `will_spill`, it keeps its value for as long as that saves a copy. False if there is only one piece.
    pub(super) fn apply(
        &mut self,
        mut cuts: Cuts,
        will_spill: bool,
        stage_of: impl Fn(&Self, Piece, VReg) -> Stage,
    ) -> bool {
        if cuts.pieces == 1 {
            return false;
        }
        let reg = cuts.reg;
        cuts.list.sort_by_key(|cut| cut.point.slot);
        let mut transfers = self.transfers(&cuts);
        if will_spill {
            self.drop_redundant(&cuts, &mut transfers);
        }
        let regs: Vec<VReg> = (0..cuts.pieces).map(|_| self.new_sibling(reg)).collect();
        for id in self.accesses(reg) {
            self.rename(id, reg, regs[cuts.piece_at(self.f.block_of(id), self.intervals.slots.of(id))]);
        }
        self.intervals.update(self.f, reg);
        transfers.iter().for_each(|transfer| self.insert_transfer(transfer, regs[transfer.to], regs[transfer.from]));
        regs.iter().for_each(|&reg| self.refresh(reg));
        let unused = regs
            .iter()
            .flat_map(|&reg| self.f.defs(reg))
            .copied()
            .filter(|&id| self.f[id].defs().all(Operand::is_dead));
        let unused =
            unused.filter(|&id| self.f[id].uses().filter_map(Operand::vreg).all(|used| regs.contains(&used))).collect();
        erase_dead_defs(self.f, &mut self.intervals, unused);
        let mut pieces: Vec<(Piece, VReg)> = regs.iter().copied().enumerate().collect();
        for (piece, &whole) in regs.iter().enumerate() {
            for part in separate(self.f, &mut self.intervals, whole, false) {
                self.states[part] = self.states[whole];
                pieces.push((piece, part));
            }
        }
        pieces.retain(|&(_, reg)| !self.f.is_unreferenced(reg));
        for (piece, reg) in pieces {
            classes::widen_class(self.f, reg);
            self.requeue(reg, stage_of(self, piece, reg));
        }
        true
    }

    /// Copies the live lanes, or computes a cheap constant afresh.
    fn insert_transfer(&mut self, transfer: &Transfer, to: VReg, from: VReg) {
        let pos = self.f.before_or_end(transfer.point.block, transfer.point.next);
        if let Some(mut constant) = self.constant_of(to).filter(|inst| inst.is(Flags::CHEAP)).cloned() {
            constant.ops[0].set_reg(to);
            self.insert(pos, constant);
            return;
        }
        let lanes = transfer.values.iter().fold(0, |all, value| all | value.0);
        for (index, part) in covering_parts(self.f, to, lanes).into_iter().enumerate() {
            let result = Operand::from((to, part)).with_if(OpFlags::UNDEF, index == 0 && part.is_some());
            self.insert(pos, Inst::copy(&self.f.target, result, (from, part)));
        }
    }
}
