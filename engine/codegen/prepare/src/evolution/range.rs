//! The bounds of an expression, and of the number of turns that a loop makes.

use std::cell::Cell;

use super::{Evolution, Expr, Form};
use crate::analysis::CycleId;
use crate::analysis::known_bits::{known_bits, sign_bits};
use crate::prelude::*;

/// Both bounds are included.
#[derive(Clone, Copy)]
pub struct Range {
    pub least: i128,
    pub most: i128,
}

impl Range {
    fn full(bits: u32, is_signed: bool) -> Range {
        let least = if is_signed { -1 << (bits - 1) } else { 0 };
        Range { least, most: least + (1 << bits) - 1 }
    }

    pub fn fits(self, bits: u32, is_signed: bool) -> bool {
        let full = Range::full(bits, is_signed);
        full.least <= self.least && self.most <= full.most
    }

    pub fn combine(self, other: Range, apply: fn(i128, i128) -> Option<i128>) -> Option<Range> {
        let with = |ours| Some((apply(ours, other.least)?, apply(ours, other.most)?));
        let (a, b) = with(self.least)?;
        let (c, d) = if self.least == self.most { (a, b) } else { with(self.most)? };
        Some(Range { least: a.min(b).min(c).min(d), most: a.max(b).max(c).max(d) })
    }
}

impl Evolution<'_> {
    pub fn is_non_negative(&mut self, expr: Expr) -> bool {
        self.range(expr, true).least >= 0
    }

    pub fn range(&mut self, expr: Expr, is_signed: bool) -> Range {
        if let Some(known) = self.node(expr).ranges[usize::from(is_signed)] {
            return known.get();
        }
        let (bits, flag) = (self.bits(expr), if is_signed { Flags::NSW } else { Flags::NUW });
        let full = Range::full(bits, is_signed);
        let kept = self.arena.alloc(Cell::new(full));
        self.node_mut(expr).ranges[usize::from(is_signed)] = Some(kept);
        let range = match self.unwrapped_range(expr, is_signed) {
            Some(range) if range.fits(bits, is_signed) => range,
            Some(range) if self.flags(expr).contains(flag) && range.least <= full.most && range.most >= full.least => {
                Range { least: range.least.max(full.least), most: range.most.min(full.most) }
            }
            _ => full,
        };
        kept.set(range);
        range
    }

    /// The bounds that it would have if nothing wrapped.
    fn unwrapped_range(&mut self, expr: Expr, is_signed: bool) -> Option<Range> {
        let bits = self.bits(expr);
        match self[expr] {
            _ if self.is_pointer(expr) => None,
            Form::Number(number) => {
                let number = if is_signed { number.into() } else { truncate(number as u128, bits) as i128 };
                Some(Range { least: number, most: number })
            }
            Form::Cast(op, source) => Some(self.range(source, op == SExt || op == Trunc && is_signed)),
            form @ (Form::Sum(_) | Form::Product(_)) => {
                let apply = if let Form::Sum(_) = form { i128::checked_add } else { i128::checked_mul };
                let mut ranges = self.operands(expr).iter().copied().map(|part| self.range(part, is_signed));
                let first = ranges.next()?;
                ranges.try_fold(first, |so_far, range| so_far.combine(range, apply))
            }
            Form::Quotient(dividend, divisor) => Some(Range {
                least: 0,
                most: self.range(dividend, false).most / self.range(divisor, false).least.max(1),
            }),
            Form::Recurrence(start, step, id) => {
                let counts_up = !is_signed && self.flags(expr).contains(Flags::NUW);
                let (start, step) = (self.range(start, is_signed), self.range(step, !counts_up));
                let turns = self.most_turns(id).map_or(1 << 62, i128::from);
                let travelled = step.combine(Range { least: 0, most: turns }, i128::checked_mul)?;
                let is_endless = turns == 1 << 62;
                let beyond = |distance: i128| if is_endless { distance.signum() << 100 } else { distance };
                start.combine(Range { least: beyond(travelled.least), most: beyond(travelled.most) }, i128::checked_add)
            }
            Form::Opaque(value) => {
                let known = self.home(value).is_some().then(|| known_bits(self.f, value));
                match known.or_else(|| value.as_inst().is_none().then(|| known_bits(self.f, value)))? {
                    known if !is_signed || known.is_non_negative() => {
                        Some(Range { least: known.min() as i128, most: known.max() as i128 })
                    }
                    _ => Some(Range::full(bits + 1 - sign_bits(self.f, value).min(bits), true)),
                }
            }
        }
    }

    /// Whether it has the same value when it is computed with more bits.
    pub fn cannot_wrap(&mut self, expr: Expr, is_signed: bool) -> bool {
        self.flags(expr).contains(if is_signed { Flags::NSW } else { Flags::NUW })
            || self.unwrapped_range(expr, is_signed).is_some_and(|range| range.fits(self.bits(expr), is_signed))
    }

    pub fn trailing_zeros(&self, expr: Expr) -> u32 {
        let parts = self.operands(expr).iter().copied().map(|part| self.trailing_zeros(part));
        let zeros = match self[expr] {
            Form::Number(number) => number.trailing_zeros(),
            Form::Product(_) => parts.sum(),
            Form::Quotient(..) => 0,
            Form::Opaque(value) if value.as_inst().is_some_and(|inst| self.f.is_erased(inst)) => 0,
            Form::Opaque(value) => known_bits(self.f, value).trailing_zeros(),
            _ => parts.min().unwrap_or(0),
        };
        zeros.min(self.bits(expr))
    }

    /// The most times that the loop goes round again, going by the exits that every turn passes.
    fn most_turns(&mut self, id: CycleId) -> Option<u64> {
        if let Some(&known) = self.turns.get(&id) {
            return known;
        }
        // While a phi is being read, what depends on it is only a guess.
        if self.cycles[id].is_reducible() && self.f.phis(self.cycles[id].header()).any(|phi| self.is_being_read(phi)) {
            return None;
        }
        self.turns.insert(id, None);
        let (latch, cycles, tree) = (self.latch(id)?, self.cycles, self.tree);
        let passed = cycles[id].blocks.iter().filter(|&&block| tree.dominates(block, latch));
        let turns = passed.filter_map(|&block| self.turns_before_exit(id, self.f.end(block))).min();
        self.turns.insert(id, turns);
        turns
    }

    fn turns_before_exit(&mut self, id: CycleId, branch: InstId) -> Option<u64> {
        let (Op::CondBr, &[yes, no]) = (self.f[branch].op, self.f[branch].blocks()) else { return None };
        let (stays, test) = (self.cycles.contains(id, yes), self.f.def(self.f[branch].operand(0))?);
        let (Op::ICmp(predicate), &[left, right]) = (test.op, test.operands()) else { return None };
        (stays != self.cycles.contains(id, no)).then_some(())?;
        let (mut counter, mut bound) = (self.of(left)?, self.of(right)?);
        let mut goes_on = if stays { predicate } else { predicate.inverse() };
        if self.loop_of(counter) != Some(id) {
            (counter, bound, goes_on) = (bound, counter, goes_on.swapped());
        }
        let Form::Recurrence(start, step, own) = self[counter] else { return None };
        let step = i128::from(self.as_number(step).filter(|_| own == id && self.is_invariant(bound, id))?);
        let (is_signed, bits) = (goes_on.is_signed(), self.bits(counter));
        if goes_on == Ne {
            let distance = if step > 0 { self.difference(bound, start) } else { self.difference(start, bound) }?;
            let is_met = step.abs() == 1
                || self
                    .as_number(distance)
                    .is_some_and(|it| truncate(it as u128, bits).is_multiple_of(step.unsigned_abs()));
            return u64::try_from(self.range(distance, false).most / step.abs())
                .ok()
                .filter(|&turns| is_met && turns < 1 << 62);
        }
        let (start, bound) = (self.range(start, is_signed), self.range(bound, is_signed));
        let (distance, last) = match goes_on {
            Ult | Slt | Ule | Sle if step > 0 => {
                let end = bound.most + i128::from(matches!(goes_on, Ule | Sle));
                (end - start.least, end + step - 1)
            }
            Ugt | Sgt | Uge | Sge if step < 0 => {
                let end = bound.least - i128::from(matches!(goes_on, Uge | Sge));
                (start.most - end, end + step + 1)
            }
            _ => return None,
        };
        let flag = if is_signed { Flags::NSW } else { Flags::NUW };
        let stops = Range { least: last, most: last }.fits(bits, is_signed) || self.flags(counter).contains(flag);
        u64::try_from((distance.max(0) + step.abs() - 1) / step.abs()).ok().filter(|&turns| stops && turns < 1 << 62)
    }
}
