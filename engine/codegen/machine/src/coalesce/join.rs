//! Joining two virtual registers. They interfere if either is written while the same lanes of the other are
//! live, unless what is written is the other's own value or nothing in particular.

use smallvec::SmallVec;
use wavebolt_mir::*;

use super::Coalescer;
use crate::liveness::{Interval, Slot, Transfer};

/// The two sides of a copy, and the part of the joined register that each becomes.
pub(super) struct Pair {
    pub kept: VReg,
    pub merged: VReg,
    kept_place: SubReg,
    merged_place: SubReg,
    class: RegClass,
    pub is_partial: bool,
}

/// The tuple widths that exist, in dwords.
pub(super) fn tuple_of_at_least(dwords: u32) -> Option<u32> {
    (1..=12).chain([16, 32]).find(|&width| width >= dwords)
}

impl Pair {
    /// `None` if no class can hold both sides so that the copy moves nothing.
    pub fn of(f: &MachineFunction, copy: &Inst) -> Option<Pair> {
        let (to, from) = (copy.ops[0], copy.ops[1]);
        let (kept, merged) = (to.vreg()?, from.vreg()?);
        let (to_class, from_class) = (f.class(kept), f.class(merged));
        if f.operand_class(&to)?.bits() != f.operand_class(&from)?.bits() || (kept == merged && to.sub != from.sub) {
            return None;
        }
        // Line the two up at the copied part.
        let (to_start, from_start) =
            (from.sub.offset().saturating_sub(to.sub.offset()), to.sub.offset().saturating_sub(from.sub.offset()));
        let span = (to_start + to_class.halves()).max(from_start + from_class.halves());
        let halves = if span == 1 { 1 } else { tuple_of_at_least(span.div_ceil(2))? * 2 };
        let place = |start, class: RegClass| {
            if class.halves() == halves { SubReg::NONE } else { SubReg::halves_at(start, class.halves()) }
        };
        let (kept_place, merged_place) = (place(to_start, to_class), place(from_start, from_class));
        let is_misplaced =
            |place: SubReg| place.halves() > 1 && (place.offset() % 2 == 1 || !matches!(place.halves(), 2..=16 | 32));
        let is_scalar_half = to_class.is_sgpr() && to.sub.halves() == 1;
        if is_misplaced(kept_place) || is_misplaced(merged_place) || is_scalar_half {
            return None;
        }
        let widest = RegClass::new(to_class.bank.common(from_class.bank)?, halves * 16);
        let class =
            widest.with_sub_in(kept_place, to_class, &f.target)?.with_sub_in(merged_place, from_class, &f.target)?;
        let is_partial = to.sub.is_some() || from.sub.is_some();
        Some(match kept_place.is_some() && merged_place.is_none() {
            true => Pair {
                kept: merged,
                merged: kept,
                kept_place: merged_place,
                merged_place: kept_place,
                class,
                is_partial,
            },
            false => Pair { kept, merged, kept_place, merged_place, class, is_partial },
        })
    }

    fn place(&self, reg: VReg) -> SubReg {
        if reg == self.kept { self.kept_place } else { self.merged_place }
    }

    /// Whether `inst` is a copy that the join makes pointless.
    fn absorbs(&self, inst: &Inst) -> bool {
        let part = |op: &Operand| {
            op.vreg().filter(|&reg| reg == self.kept || reg == self.merged).map(|reg| self.place(reg).compose(op.sub))
        };
        inst.is_copy()
            && inst.ops[0].kind != inst.ops[1].kind
            && part(&inst.ops[0]).is_some()
            && part(&inst.ops[0]) == part(&inst.ops[1])
    }
}

impl Coalescer<'_> {
    /// Joins the pair, unless its sides interfere.
    pub(super) fn join(&mut self, pair: &Pair) -> bool {
        let (kept, merged, mut erased) = (pair.kept, pair.merged, SmallVec::<[InstId; 4]>::new());
        if !self.check(pair, merged, kept, &mut erased) || !self.check(pair, kept, merged, &mut erased) {
            return false;
        }
        let transfers: Option<SmallVec<[Transfer; 4]>> = erased.iter().map(|&id| self.transfer(pair, id)).collect();
        let (mut sources, mut changed) = (SmallVec::<[VReg; 2]>::new(), pair.merged_place.lanes());
        for &id in &erased {
            let written = self.f[id].defs().filter(|op| op.vreg() == Some(kept));
            changed |= written.fold(0, |lanes, op| lanes | pair.kept_place.compose(op.sub).lanes());
            sources.extend(self.f[id].uses().filter_map(Operand::vreg).filter(|&reg| reg != kept && reg != merged));
            self.f.erase(id);
        }
        // A wide register takes many joins, and must not be gone through for each.
        let is_settled = transfers.is_some() && pair.kept_place.is_none() && (self.is_marked[kept] || !pair.is_partial);
        if !is_settled && (pair.is_partial || !self.intervals[kept].parts.is_empty()) {
            self.rename(pair, kept, merged);
        }
        self.rename(pair, merged, kept);
        self.is_marked[kept] = pair.is_partial || (self.is_marked[kept] && self.is_marked[merged]);
        let span = self.intervals[merged].main.span();
        let mut take =
            |reg| std::mem::take(&mut self.intervals[reg]).into_parts(self.f.class(reg).lanes(), pair.place(reg));
        let (mut parts, theirs) = (take(kept), take(merged));
        self.f.set_class(kept, pair.class);
        self.joined.push(kept);
        if transfers.is_some_and(|copies| Interval::overlay(&mut parts, theirs, &copies).is_some()) {
            self.intervals[kept] = Interval::of_parts(parts, pair.class.lanes());
            let span = if pair.kept_place.is_none() { span } else { self.intervals[kept].main.span() };
            for id in self.intervals.defs_near(self.f, kept, span) {
                self.intervals.fix_def_flags(self.f, kept, id);
            }
            return true;
        }
        self.is_marked[kept] = false;
        self.intervals.update_lanes(self.f, kept, changed, parts);
        self.intervals.fix_flags(self.f, kept);
        sources.into_iter().for_each(|reg| self.refresh(reg));
        true
    }

    /// `id` as a copy between the pair, if every lane that it moves is both defined and needed. Removing only such
    /// copies shortens nothing.
    fn transfer(&self, pair: &Pair, id: InstId) -> Option<Transfer> {
        let (inst, slot) = (&self.f[id], self.intervals.slots.of(id));
        let is_live = |op: &Operand, slot: Slot| {
            op.vreg().is_some_and(|reg| {
                let lanes = self.f.lanes(reg, op.sub);
                self.intervals[reg].live_among(lanes, slot) == lanes
            })
        };
        let is_whole = pair.absorbs(inst) && !inst.ops[1].is_undef() && inst.ops[1].ignored == 0 && inst.ops.len() == 2;
        (is_whole && is_live(&inst.ops[1], slot) && is_live(&inst.ops[0], slot.dead()))
            .then(|| (slot.register(), inst.ops[1].vreg() == Some(pair.kept)))
    }

    /// Makes the operands of `reg` name its place in the joined register.
    fn rename(&mut self, pair: &Pair, reg: VReg, other: VReg) {
        let interval = &self.intervals[reg];
        self.f.rewrite_operands(reg, |f, id, op| {
            let slot = self.intervals.slots.of(id);
            let mut renamed = Operand { sub: pair.place(reg).compose(op.sub), ..op };
            renamed.set_reg(pair.kept);
            if op.is_def() && renamed.sub.is_some() {
                let keeps_lanes =
                    op.reads_reg() || self.intervals[other].main.is_live_at(slot) || interval.is_live_across(slot);
                renamed.flags.set(OpFlags::UNDEF, !keeps_lanes);
            } else if op.is_use() && !op.is_undef() {
                let lanes = f.lanes(reg, op.sub);
                let live = interval.live_among(lanes, slot);
                renamed.flags.set(OpFlags::UNDEF, live == 0);
                if live != lanes && pair.is_partial && !f[id].is_copy() {
                    let (live, dwords) = (op.sub.lanes_in_part(live), f.class(reg).sub_class(op.sub).dwords());
                    let undefined = (0..dwords).filter(|dword| live >> (2 * dword) & 3 == 0);
                    renamed.ignored |= undefined.fold(0, |all, dword| all | 1 << dword);
                }
            }
            renamed
        });
    }

    /// Checks each definition of `reg` against what is live of `other`, adding those that can go to `erased`.
    fn check(&self, pair: &Pair, reg: VReg, other: VReg, erased: &mut SmallVec<[InstId; 4]>) -> bool {
        let (f, theirs) = (&*self.f, &self.intervals[other]);
        let is_partly_undefined = || f.defs(other).iter().any(|&def| f[def].opcode == Opcode::IMPLICIT_DEF);
        let mut has_undefined = None;
        for id in self.intervals.defs_near(f, reg, theirs.main.span()) {
            let (inst, slot) = (&f[id], self.intervals.slots.of(id));
            if pair.absorbs(inst) {
                erased.push(id);
                continue;
            }
            if !theirs.main.overlaps_span(slot.early(), slot.dead()) {
                continue;
            }
            if inst.opcode == Opcode::IMPLICIT_DEF || (!pair.is_partial && self.copies_same_value(inst, other, slot)) {
                erased.push(id);
                continue;
            }
            for op in inst.defs().filter(|op| op.vreg() == Some(reg)) {
                let written = pair.place(reg).lanes_in_whole(f.lanes(reg, op.sub));
                let from = if op.is_early_clobber() { slot.early() } else { slot.register() };
                for (lanes, range) in theirs.lane_ranges() {
                    let is_overwritten =
                        pair.place(other).lanes_in_whole(lanes & f.class(other).lanes()) & written != 0;
                    if !is_overwritten && !*has_undefined.get_or_insert_with(is_partly_undefined) {
                        continue;
                    }
                    let Some(segment) = range.from(from).first().filter(|segment| segment.start <= slot.register())
                    else {
                        continue;
                    };
                    let undefined = self.local_implicit_def(segment.value, id, other);
                    if undefined.is_none() && is_overwritten {
                        return false;
                    }
                    erased.extend(undefined);
                }
            }
        }
        true
    }

    /// The `IMPLICIT_DEF` that defines `value`, if it is in the block of `at` and all of `reg`'s value there.
    fn local_implicit_def(&self, value: Slot, at: InstId, reg: VReg) -> Option<InstId> {
        let def = self.intervals.slots.inst_at(value).filter(|&def| self.f[def].opcode == Opcode::IMPLICIT_DEF)?;
        (self.f.block_of(def) == self.f.block_of(at) && self.f[def].writes(reg)).then_some(def)
    }

    /// Whether `inst` is a whole copy of what `other` already holds at `slot`.
    fn copies_same_value(&self, inst: &Inst, other: VReg, slot: Slot) -> bool {
        let source = whole_copy_source(inst).and_then(|source| self.original_value(source, slot));
        source.is_some()
            && self.intervals[other].main.is_live_at(slot.dead())
            && source == self.original_value(other, slot)
    }

    /// The register and value that `reg` holds a copy of on reaching `slot`.
    fn original_value(&self, mut reg: VReg, mut slot: Slot) -> Option<(VReg, Slot)> {
        for _ in 0..self.f.vreg_count() {
            let value = self.intervals[reg].main.value_at(slot.base())?;
            match self.intervals.slots.inst_at(value).and_then(|def| whole_copy_source(&self.f[def])) {
                Some(source) => (reg, slot) = (source, value),
                None => return Some((reg, value)),
            }
        }
        None
    }
}

fn whole_copy_source(inst: &Inst) -> Option<VReg> {
    inst.ops.get(1)?.vreg().filter(|_| inst.is_copy() && inst.ops[0].sub.is_none() && inst.ops[1].sub.is_none())
}
