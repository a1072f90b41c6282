//! `register-coalescer`: removes copies by giving both sides one register.
//!
//! Copies are tried from the deepest loops outwards, those between blocks before those within one, and again
//! until none can be removed. A copy that cannot be removed may be replaced by its source's definition.

pub mod components;
mod join;
pub mod narrow;
mod remat;

use wavebolt_mir::*;

use crate::liveness::{Intervals, Slot, mark_kills};
use join::Pair;
pub use remat::{erase_dead_defs, operands_available};

pub fn run(f: &mut MachineFunction) -> Result<()> {
    mark_kills(f);
    f.clear_vacancies();
    let (intervals, reserved, is_marked) = (Intervals::new(f), f.reserved_regs(), f.vreg_map());
    let mut coalescer = Coalescer { f, intervals, reserved, joined: Vec::new(), is_marked };
    coalescer.join_all();
    let mut joined = coalescer.joined;
    joined.sort_unstable();
    joined.dedup();
    joined.into_iter().for_each(|reg| crate::allocate::classes::widen_class(f, reg));
    Ok(())
}

struct Coalescer<'a> {
    f: &'a mut MachineFunction,
    intervals: Intervals,
    reserved: RegSet,
    /// The results of joins, whose classes may be narrower than they now need to be.
    joined: Vec<VReg>,
    /// Whether every use of a register already says which of its dwords are undefined.
    is_marked: SecondaryMap<VReg, bool>,
}

enum Outcome {
    Removed,
    /// It may be removable once others are.
    Retry,
    Kept,
}

impl Coalescer<'_> {
    fn join_all(&mut self) {
        let (loops, mut blocks) = (Loops::of(self.f), self.f.block_list());
        let edges = |block: BlockId| self.f.preds(block).len() + self.f.succs(block).len();
        blocks.sort_by_key(|&block| (std::cmp::Reverse((loops.depth(block), edges(block))), block));
        let (mut retries, mut local) = (Vec::new(), Vec::new());
        for same_depth in blocks.chunk_by(|&a, &b| loops.depth(a) == loops.depth(b)) {
            for &block in same_depth {
                let mut copies: Vec<InstId> = self.f.insts(block).filter(|&id| self.f[id].is_copy()).collect();
                let last: Vec<InstId> = copies.extract_if(.., |copy| self.is_better_left_until_last(*copy)).collect();
                copies.extend(last);
                local.extend(copies.extract_if(.., |copy| self.is_local(*copy)));
                self.join_list(&mut copies);
                retries.append(&mut copies);
            }
            self.join_list(&mut local);
            retries.append(&mut local);
        }
        while self.join_list(&mut retries) {}
    }

    /// Tries each copy, keeping those worth another try. True if any was removed.
    fn join_list(&mut self, copies: &mut Vec<InstId>) -> bool {
        let mut progress = false;
        copies.retain(|&copy| {
            let outcome =
                if self.f.is_erased(copy) || !self.f[copy].is_copy() { Outcome::Kept } else { self.join_copy(copy) };
            progress |= matches!(outcome, Outcome::Removed);
            matches!(outcome, Outcome::Retry)
        });
        progress
    }

    fn virtual_sides(&self, copy: InstId) -> Option<(VReg, VReg)> {
        let inst = &self.f[copy];
        inst.ops[0].vreg().zip(inst.ops[1].vreg())
    }

    fn is_local(&self, copy: InstId) -> bool {
        let is_local = |reg| self.intervals.only_block(reg).is_some();
        !self.f[copy].ops[1].is_undef()
            && self.virtual_sides(copy).is_some_and(|(to, from)| is_local(from) || is_local(to))
    }

    /// Whether removing this copy, whose result no other copy touches, would block a more useful one.
    fn is_better_left_until_last(&self, copy: InstId) -> bool {
        let f = &*self.f;
        let copies_of = |reg: VReg, except: InstId| {
            f.defs(reg).iter().chain(f.users(reg)).copied().filter(move |&id| id != except && f[id].is_copy())
        };
        let Some((to, from)) = self.virtual_sides(copy).filter(|&(to, _)| copies_of(to, copy).next().is_none()) else {
            return false;
        };
        copies_of(from, copy).filter(|&other| f.block_of(other) == f.block_of(copy)).any(|other| {
            let partner = self.virtual_sides(other).map(|(a, b)| if a == from { b } else { a });
            partner.is_some_and(|reg| {
                copies_of(reg, other).next().is_some() && self.intervals[reg].main.overlaps(&self.intervals[to].main)
            })
        })
    }

    fn refresh(&mut self, reg: VReg) {
        self.is_marked[reg] = false;
        self.intervals.update(self.f, reg);
        self.intervals.fix_flags(self.f, reg);
    }

    fn join_copy(&mut self, copy: InstId) -> Outcome {
        let (to, from) = (self.f[copy].ops[0], self.f[copy].ops[1]);
        match (to.reg(), from.reg()) {
            (Some(Reg::Virt(reg)), Some(Reg::Phys(physical))) => {
                return self.join_physical(copy, reg, to.sub, physical);
            }
            (Some(Reg::Phys(physical)), Some(Reg::Virt(reg))) => {
                return self.join_physical(copy, reg, from.sub, physical);
            }
            _ => {}
        }
        let Some(mut pair) = Pair::of(self.f, &self.f[copy]) else { return Outcome::Kept };
        if self.f[copy].defs().all(Operand::is_dead) {
            erase_dead_defs(self.f, &mut self.intervals, vec![copy]);
            return Outcome::Removed;
        }
        let slot = self.intervals.slots.of(copy);
        if from.is_undef() || from.vreg().is_some_and(|reg| !self.intervals[reg].is_any_live(from.sub.lanes(), slot)) {
            return self.remove_undefined_copy(copy);
        }
        if pair.kept == pair.merged {
            self.f.erase(copy);
            self.refresh(pair.kept);
            return Outcome::Removed;
        }
        let segments = |reg: VReg| self.intervals[reg].main.0.len();
        if !pair.is_partial && segments(pair.merged) > segments(pair.kept) {
            std::mem::swap(&mut pair.kept, &mut pair.merged);
        }
        if self.join(&pair) || self.rematerialize(copy) || (!pair.is_partial && self.extend_back(copy)) {
            Outcome::Removed
        } else {
            Outcome::Retry
        }
    }

    /// A copy of nothing goes, unless it is what starts a live range.
    fn remove_undefined_copy(&mut self, copy: InstId) -> Outcome {
        let (result, slot) = (self.f[copy].ops[0], self.intervals.slots.of(copy));
        let Some(reg) = result.vreg() else { return Outcome::Kept };
        let range = &self.intervals[reg].main;
        let following = range.at(slot.register()).and_then(|segment| range.value_at(segment.end));
        if following.map_or(!range.is_live_at(slot), Slot::is_block_start) {
            self.f.replace(copy, self.f.make(Opcode::IMPLICIT_DEF, [result]));
        } else {
            self.f.erase(copy);
        }
        self.refresh(reg);
        Outcome::Kept
    }

    /// Only a reserved register can take the place of a virtual one, and only while nothing else writes it.
    fn join_physical(&mut self, copy: InstId, reg: VReg, sub: SubReg, physical: PhysReg) -> Outcome {
        let class = self.f.class(reg);
        let whole = if sub.is_none() { Some(physical) } else { physical.containing(sub, class.halves()) };
        let Some(whole) = whole.filter(|&whole| class.contains(whole, &self.f.target)) else { return Outcome::Kept };
        if self.f[copy].defs().all(|op| op.is_dead() && op.vreg().is_some()) {
            erase_dead_defs(self.f, &mut self.intervals, vec![copy]);
            return Outcome::Removed;
        }
        let is_from_physical = self.f[copy].ops[0].vreg().is_some();
        if !self.reserved.contains(whole) || self.intervals[reg].main.values().count() != 1 {
            let source = self.defining_inst(reg, self.intervals.slots.of(copy)).filter(|_| !is_from_physical);
            return match source {
                Some(def) if self.f[def].is_copy() => Outcome::Retry,
                Some(_) if sub.is_none() && self.rematerialize(copy) => Outcome::Removed,
                _ => Outcome::Kept,
            };
        }
        let (f, slots, range) = (&*self.f, &self.intervals.slots, &self.intervals[reg].main);
        let during = || {
            range
                .0
                .iter()
                .flat_map(|segment| slots.between(segment.start.base(), segment.end.base()))
                .filter(|&id| !f.is_erased(id))
        };
        let is_clobbered = !whole.is_constant() && during().any(|id| f.modifies(&f[id], whole));
        let can_write_early = || {
            f.has_one_use(reg)
                && self.intervals.only_block(reg).is_some()
                && !during().skip(1).any(|id| f[id].reads(whole))
        };
        // The upper half of an aperture cannot be named by itself.
        let names_a_part = whole.is_constant()
            && whole.bits() == 64
            && whole != PhysReg::FLAT_SCRATCH_BASE
            && f.uses(reg).iter().any(|&(id, index)| f[id].ops[index].sub.is_some());
        if is_clobbered || names_a_part || !(is_from_physical || can_write_early()) {
            return if !is_from_physical && sub.is_none() && self.rematerialize(copy) {
                Outcome::Removed
            } else {
                Outcome::Retry
            };
        }
        self.f.erase(copy);
        self.f.replace_reg(reg, whole);
        self.intervals.update(self.f, reg);
        Outcome::Removed
    }

    /// The instruction that defines the value that `reg` has on reaching `slot`.
    fn defining_inst(&self, reg: VReg, slot: Slot) -> Option<InstId> {
        self.intervals.slots.inst_at(self.intervals[reg].main.value_at(slot.base())?)
    }

    /// Removes the second copy of `a = b; ...; b = a` when `b` is untouched between them in this block.
    fn extend_back(&mut self, copy: InstId) -> bool {
        let (slots, slot) = (&self.intervals.slots, self.intervals.slots.of(copy));
        let Some((b, a)) = self.virtual_sides(copy) else { return false };
        let is_reverse = |&def: &InstId| {
            self.f[def].is_copy()
                && self.virtual_sides(def) == Some((a, b))
                && self.f[def].ops.iter().all(|op| op.sub.is_none())
        };
        let Some(first) = self.defining_inst(a, slot).filter(is_reverse) else { return false };
        let is_untouched = match self.intervals[b].main.from(slots.of(first)) {
            [old, new, ..] => {
                old.start <= slots.of(first)
                    && new.start == slot.register()
                    && slots.block_at(old.end.previous()) == self.f.block_of(copy)
            }
            _ => false,
        };
        if is_untouched {
            self.f.erase(copy);
            self.refresh(b);
            self.refresh(a);
        }
        is_untouched
    }
}
