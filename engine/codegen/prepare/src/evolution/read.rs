//! The expression that an instruction computes.

use super::{Evolution, Expr, Exprs, Form, Kind, MOST_NODES_READ, NO_WRAP};
use crate::analysis::address::{Step, steps};
use crate::analysis::known_bits::known_bits;
use crate::prelude::*;
use crate::tools::dead::{falls_through, poison_is_fatal};

/// How deeply operands are followed, and how many instructions may come before one that is sure to run.
const MOST_DEPTH: u32 = 24;
const REACH: usize = 256;

impl Evolution<'_> {
    /// `None` unless it is an integer or an address.
    pub fn of(&mut self, value: Value) -> Option<Expr> {
        if let Some(known) = value.as_inst().and_then(|inst| self.known(inst)) {
            return Some(known);
        }
        let kind = Kind::of(self.f, self.f.type_of(value))?;
        if let Some(number) = self.f.as_i64(value) {
            return Some(self.number(kind.bits, number));
        }
        self.depth += 1;
        let is_reachable = self.home(value).is_none_or(|block| self.tree.is_reachable(block));
        let read = if self.depth < MOST_DEPTH && is_reachable { self.read(value, kind) } else { None };
        self.depth -= 1;
        let is_usable = |&expr: &Expr| self.kind(expr) == kind && self.node(expr).size <= MOST_NODES_READ;
        let expr = read.filter(is_usable).unwrap_or_else(|| self.opaque(value));
        if let Some(inst) = value.as_inst() {
            self.assign(inst, expr);
            self.history.push(inst);
        }
        Some(expr)
    }

    /// Whether a phi stands for itself only until its own expression has been found.
    pub(super) fn is_being_read(&self, phi: InstId) -> bool {
        self.known(phi).is_some_and(|expr| !self.node(expr).values.contains(&phi))
    }

    /// An instruction's promise not to wrap holds for its expression if it runs whenever its operands are computed.
    fn promised(&mut self, value: Value, flags: Flags, operands: &[Expr]) -> Flags {
        let Some(inst) = value.as_inst().filter(|_| !flags.is_empty()) else { return Flags::empty() };
        let (f, block) = (&*self.f, self.f.block_of(inst));
        let starts_here = |form: &Form| match *form {
            Form::Recurrence(.., id) => self.cycles[id].header() == block,
            Form::Opaque(value) => self.home(value) == Some(block),
            _ => false,
        };
        let is_in_scope = block == f.entry() || operands.iter().any(|&operand| self.any(operand, starts_here));
        if is_in_scope && poison_is_fatal(f, inst) && self.is_sure_to_run(inst) { flags } else { Flags::empty() }
    }

    /// Whether an instruction runs whenever its block is entered.
    fn is_sure_to_run(&mut self, inst: InstId) -> bool {
        let (f, block) = (&*self.f, self.f.block_of(inst));
        let (listed, sure) = &mut self.sure_to_run;
        if listed.insert(block) {
            for earlier in f.insts(block).take(REACH + 1) {
                sure.insert(earlier);
                if !falls_through(&f[earlier]) {
                    break;
                }
            }
        }
        // What has been inserted since shares the fate of what follows it.
        let mut later = std::iter::successors(Some(inst), |&id| f.next_inst(id));
        later.find(|id| (id.as_u32() as usize) < self.first_new).is_some_and(|id| sure.contains(id))
    }

    fn read(&mut self, value: Value, kind: Kind) -> Option<Expr> {
        let (op, flags, operands) = self.f.operation(value)?;
        match op {
            Op::Binary(op) => self.read_binary(value, op, flags, [operands[0], operands[1]]),
            Op::Cast(op @ (Trunc | ZExt | SExt)) => self.of(operands[0]).map(|source| self.cast(op, source, kind.bits)),
            Op::Cast(BitCast) => self.of(operands[0]),
            Op::GetElementPtr { source } => {
                let steps = steps(&self.f.cx, source, &operands[1..]);
                self.address(value, operands[0], flags, &steps, None)
            }
            Op::Phi => self.read_phi(value.as_inst()?),
            _ => None,
        }
    }

    /// The address that `steps` lead to from `base`, with one index replaced if `replaced` says so.
    pub fn address(
        &mut self,
        gep: Value,
        base: Value,
        flags: Flags,
        steps: &[Step],
        replaced: Option<(usize, Expr)>,
    ) -> Option<Expr> {
        let base = self.of(base)?;
        let (bits, mut parts) = (self.bits(base), SmallVec::<[(Expr, u64); 4]>::new());
        for (position, &step) in steps.iter().enumerate() {
            parts.push(match (step, replaced.filter(|it| it.0 == position)) {
                (Step::Field(offset), _) => (self.number(bits, 1), offset),
                (Step::Element(_, size), Some((_, index))) => (index, size),
                (Step::Element(index, size), None) => (self.of(index)?, size),
            });
        }
        let mut stated = flags & Flags::NUW;
        stated.set(Flags::NSW, flags.contains(Flags::NUSW));
        let operands: Exprs = parts.iter().map(|part| part.0).chain([base]).collect();
        let promised = if replaced.is_some() { Flags::empty() } else { self.promised(gep, stated, &operands) };
        let mut terms: Exprs = smallvec![self.number(bits, 0)];
        for (index, size) in parts {
            let factors = [self.resize(index, SExt, bits), self.number(bits, size as i64)];
            terms.push(self.product_with(&factors, promised));
        }
        let offset = self.sum_with(&terms, promised);
        let is_forward = promised.contains(Flags::NUW) || promised.contains(Flags::NSW) && self.is_non_negative(offset);
        Some(self.sum_with(&[base, offset], if is_forward { Flags::NUW } else { Flags::empty() }))
    }

    fn read_binary(&mut self, value: Value, op: BinaryOp, flags: Flags, operands: [Value; 2]) -> Option<Expr> {
        let (left, right) = (self.of(operands[0])?, self.of(operands[1])?);
        let (bits, number) = (self.bits(left), self.as_number(right));
        let promised = self.promised(value, flags & NO_WRAP, &[left, right]);
        let amount = number.filter(|amount| (0..bits.into()).contains(amount));
        Some(match op {
            Add => self.sum_with(&[left, right], promised),
            Or if flags.contains(Flags::DISJOINT) => {
                let promised = self.promised(value, NO_WRAP, &[left, right]);
                self.sum_with(&[left, right], promised)
            }
            Sub => self.difference(left, right)?,
            Mul => self.product_with(&[left, right], promised),
            Shl => {
                let factor = self.number(bits, 1 << amount?);
                self.product_with(
                    &[left, factor],
                    if amount? + 1 < bits.into() { promised } else { promised & Flags::NUW },
                )
            }
            UDiv => self.quotient(left, right),
            LShr => {
                let divisor = self.number(bits, 1 << amount?);
                self.quotient(left, divisor)
            }
            Xor if number == Some(-1) => self.difference(right, left)?,
            URem => self.bit_field(
                left,
                0,
                u64::try_from(number?).ok().filter(|it| it.is_power_of_two() && *it > 1)?.ilog2(),
            ),
            And => {
                let mask = Some(truncate(number? as u128, bits)).filter(|&mask| mask != 0)?;
                let (first, end) = (mask.trailing_zeros(), mask.ilog2() + 1);
                let gaps = truncate(!mask, end) >> first << first;
                (gaps & known_bits(self.f, operands[0]).max() == 0).then(|| self.bit_field(left, first, end))?
            }
            _ => return None,
        })
    }

    /// `expr` with only the bits from `first` up to `end`.
    fn bit_field(&mut self, expr: Expr, first: u32, end: u32) -> Expr {
        let bits = self.bits(expr);
        let (factor, rest) = self.split_factor(expr);
        let cancelled = factor.trailing_zeros().min(first);
        let (reduced, divisor) = (self.scaled(rest, factor >> cancelled), self.number(bits, 1 << (first - cancelled)));
        let shifted = self.quotient(reduced, divisor);
        let field = self.cast(Trunc, shifted, end - first);
        let field = self.cast(ZExt, field, bits);
        self.scaled(field, 1 << first)
    }

    fn read_phi(&mut self, phi: InstId) -> Option<Expr> {
        let (block, incoming): (_, SmallVec<[_; 2]>) = (self.f.block_of(phi), self.f[phi].incoming().collect());
        let id = self
            .cycles
            .innermost(block)
            .filter(|&id| self.cycles[id].header() == block && self.cycles[id].is_reducible());
        let (Some(id), &[first, second]) = (id, &incoming[..]) else {
            let only = incoming.first()?.0;
            return incoming.iter().all(|entry| entry.0 == only).then(|| self.of(only))?;
        };
        let (start, next) = if self.cycles.contains(id, first.1) { (second, first) } else { (first, second) };
        (!self.cycles.contains(id, start.1)).then_some(())?;
        let (own, mark) = (self.opaque(phi.into()), self.history.len());
        self.known.insert(phi, own);
        let step = self.of(next.0).and_then(|next| self.difference_of_terms(next, own));
        for guessed in self.history.split_off(mark) {
            if let Some(expr) =
                self.known(guessed).filter(|&expr| self.any(expr, |form| *form == Form::Opaque(phi.into())))
            {
                self.known.remove(&guessed);
                self.node_mut(expr).values.retain(|inst| *inst != guessed);
            } else {
                self.history.push(guessed);
            }
        }
        self.known.remove(&phi);
        let step = step.filter(|&step| self.is_invariant(step, id))?;
        let increment = self.f.def(next.0).filter(|inst| inst.operands().first() == Some(&phi.into()));
        let flags = match increment.map(|inst| (inst.op, inst.flags)) {
            Some((Op::Binary(Add), flags)) => flags & NO_WRAP,
            Some((Op::GetElementPtr { .. }, flags))
                if flags.contains(Flags::NUW) || flags.contains(Flags::NUSW) && self.is_non_negative(step) =>
            {
                Flags::NUW
            }
            _ => Flags::empty(),
        };
        let start = self.of(start.0)?;
        if next.0.as_inst().is_some_and(|inst| !flags.is_empty() && self.ends_loop_if_poison(inst, id)) {
            let second = self.sum(&[start, step]);
            self.recurrence(second, step, id, flags);
        }
        Some(self.recurrence(start, step, id, flags))
    }

    /// Whether the loop's only way out branches on a comparison of `inst`.
    fn ends_loop_if_poison(&self, inst: InstId, id: crate::analysis::CycleId) -> bool {
        let f = &*self.f;
        let leaves = |&&block: &&BlockId| f.successors(block).iter().any(|&next| !self.cycles.contains(id, next));
        let mut exiting = self.cycles[id].blocks.iter().filter(leaves);
        let only = exiting.next().filter(|&&block| exiting.next().is_none() && Some(block) == self.latch(id));
        let test = only.and_then(|&block| f.def(*f[f.end(block)].operands().first()?));
        test.is_some_and(|test| matches!(test.op, Op::ICmp(_)) && test.operands().contains(&inst.into()))
    }

    /// The other terms of a sum that has `term` among them.
    fn difference_of_terms(&mut self, sum: Expr, term: Expr) -> Option<Expr> {
        let Form::Sum(terms) = self[sum] else { return None };
        let mut terms = Exprs::from_slice(terms);
        terms.remove(terms.iter().position(|&other| other == term)?);
        Some(self.sum(&terms))
    }
}
