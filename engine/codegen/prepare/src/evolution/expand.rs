//! Instructions for an expression, each placed outside as many loops as it can be.

use super::{Evolution, Expr, Exprs, Form, NO_WRAP};
use crate::analysis::CycleId;
use crate::prelude::*;
use crate::tools::cfg::preheader;
use crate::tools::dead::poison_is_fatal;
use crate::tools::fold::fold;
use crate::tools::simplify::is_well_defined;

/// How far back an equal instruction is looked for.
const REACH: usize = 6;

pub struct Expander<'e, 'a> {
    pub evolution: &'e mut Evolution<'a>,
    /// The loop being rewritten, and the instruction ahead of which its counters are stepped.
    increments: (CycleId, InstId),
    /// The loops whose counters are wanted after they have been stepped.
    pub stepped: SmallVec<[CycleId; 1]>,
    first_new: usize,
    made: FxHashMap<(Expr, InstId), Value>,
}

/// Whether computing it early cannot divide by zero.
pub fn is_safe_to_expand(evolution: &Evolution<'_>, expr: Expr) -> bool {
    !evolution.any(expr, |form| match *form {
        Form::Quotient(_, divisor) => evolution.as_number(divisor).is_none_or(|number| number == 0),
        Form::Recurrence(.., id) => preheader(evolution.f, evolution.cycles, id).and(evolution.latch(id)).is_none(),
        _ => false,
    })
}

impl<'e, 'a> Expander<'e, 'a> {
    pub fn new(evolution: &'e mut Evolution<'a>, increments: (CycleId, InstId)) -> Self {
        let first_new = evolution.f.inst_capacity();
        Expander { evolution, increments, stepped: SmallVec::new(), first_new, made: FxHashMap::default() }
    }

    /// Moves past the phis, and past what has been inserted at `place`, but not past `limit`.
    pub fn after_new(&self, mut place: InstId, limit: InstId) -> InstId {
        let f = &*self.evolution.f;
        while place != limit && (f[place].is_phi() || place.as_u32() as usize >= self.first_new) {
            let Some(next) = f.next_inst(place) else { break };
            place = next;
        }
        place
    }

    /// Leaves each loop around `place` for as long as `is_fixed` in it. Also returns the loop that it stays in.
    fn hoisted(&self, mut place: InstId, is_fixed: impl Fn(CycleId) -> bool) -> (InstId, Option<CycleId>) {
        let Evolution { f, cycles, .. } = &*self.evolution;
        for id in cycles.enclosing(f.block_of(place)) {
            match preheader(f, cycles, id).filter(|_| is_fixed(id) && cycles[id].is_reducible()) {
                Some(block) => place = f.end(block),
                None => return (place, Some(id)),
            }
        }
        (place, None)
    }

    /// The value of `expr`, computed before `user`.
    pub fn expand(&mut self, expr: Expr, user: InstId) -> Value {
        let evolution = &*self.evolution;
        let (mut place, inside) = self.hoisted(user, |id| evolution.is_available_before(expr, id));
        if let Some(id) = inside.filter(|&id| evolution.evolves_in(expr, id) && !self.stepped.contains(&id)) {
            let header = evolution.cycles[id].header();
            let top = evolution.f.first_non_phi(header).filter(|_| evolution.is_available_at(expr, header));
            place = top.map_or(place, |top| self.after_new(top, user));
        }
        let known = self.made.get(&(expr, place)).copied().or_else(|| self.existing(expr, place));
        let value = known.unwrap_or_else(|| self.build(expr, place));
        self.made.insert((expr, place), value);
        value
    }

    fn existing(&mut self, expr: Expr, place: InstId) -> Option<Value> {
        let evolution = &mut *self.evolution;
        if matches!(evolution[expr], Form::Number(_) | Form::Opaque(_))
            || evolution.any(expr, |form| matches!(form, Form::Recurrence(..)))
        {
            return None;
        }
        let block = evolution.f.block_of(place);
        let is_usable = |&inst: &InstId| {
            let home = evolution.cycles.innermost(evolution.f.block_of(inst));
            evolution.precedes(inst, place) && home.is_none_or(|id| evolution.cycles.contains(id, block))
        };
        let found =
            evolution.values(expr).filter(is_usable).find(|&inst| evolution.promises_in(inst, expr).is_some())?;
        evolution.reuse(found, expr)
    }

    fn insert(&mut self, op: Op, flags: Flags, operands: [Value; 2], place: InstId) -> Value {
        let ty = self.evolution.f.type_of(operands[0]);
        if let Some(constant) = fold(self.evolution.f, op, flags, ty, &operands) {
            return constant;
        }
        let evolution = &*self.evolution;
        let mut nearby =
            std::iter::successors(evolution.f.prev_inst(place), |&inst| evolution.f.prev_inst(inst)).take(REACH);
        let is_equal = |inst: &Inst| (inst.op, inst.flags) == (op, flags) && inst.operands() == operands;
        if let Some(equal) = nearby.find(|&inst| is_equal(&evolution.f[inst])) {
            return equal.into();
        }
        let is_fixed = |id| {
            operands.iter().all(|&it| evolution.home(it).is_none_or(|block| !evolution.cycles.contains(id, block)))
        };
        let place = self.hoisted(place, is_fixed).0;
        Build::before(self.evolution.f, place).op_with(op, flags, ty, &operands)
    }

    /// The innermost loop, or the last one entered, that it depends on.
    fn rank(&self, expr: Expr) -> Option<CycleId> {
        let evolution = &*self.evolution;
        let own = match evolution[expr] {
            Form::Recurrence(.., id) => Some(id),
            Form::Opaque(value) => evolution.home(value).and_then(|block| evolution.cycles.innermost(block)),
            _ => None,
        };
        let parts = evolution.operands(expr).iter().copied().map(|part| self.rank(part));
        parts.chain([own]).max_by_key(|&id| self.loop_order(id)).flatten()
    }

    fn loop_order(&self, id: Option<CycleId>) -> usize {
        let evolution = &*self.evolution;
        std::iter::successors(id.map(|id| evolution.cycles[id].header()), |&block| evolution.tree.parent(block)).count()
    }

    fn is_negative(&self, expr: Expr) -> bool {
        matches!(&self.evolution[expr], Form::Product(factors) if self.evolution.as_number(factors[0]).is_some_and(|number| number < 0))
    }

    /// An address first, then what changes least often, with constants and then negative terms last.
    fn in_order(&self, expr: Expr) -> Exprs {
        let mut parts: Exprs = self.evolution.operands(expr).iter().copied().rev().collect();
        parts.sort_by_cached_key(|&part| {
            (!self.evolution.is_pointer(part), self.loop_order(self.rank(part)), self.is_negative(part))
        });
        parts
    }

    fn build(&mut self, expr: Expr, place: InstId) -> Value {
        let (ty, flags) = (self.evolution.ty(expr), self.evolution.flags(expr));
        match self.evolution[expr] {
            Form::Number(number) => self.evolution.f.cx.const_int(ty, number.into()).into(),
            Form::Opaque(value) => value,
            Form::Cast(op, source) => {
                let is_positive = op == ZExt && self.evolution.is_non_negative(source);
                let (value, flags) =
                    (self.expand(source, place), if is_positive { Flags::NNEG } else { Flags::empty() });
                Build::before(self.evolution.f, place).op_with(Op::Cast(op), flags, ty, &[value])
            }
            Form::Quotient(dividend, divisor) => {
                let operands = [dividend, divisor].map(|part| self.expand(part, place));
                self.scale([UDiv, LShr], Flags::empty(), operands, place)
            }
            Form::Sum(_) => self.build_sum(expr, place),
            Form::Product(_) => {
                let (factors, stated) = (self.in_order(expr), flags);
                let flags = if factors.len() == 2 { stated } else { stated & Flags::NUW };
                let first = self.expand(factors[0], place);
                factors[1..].iter().fold(first, |product, &factor| {
                    let operands = constant_last([product, self.expand(factor, place)]);
                    if !self.evolution.f.is_ones(operands[1]) {
                        return self.scale([Mul, Shl], flags, operands, place);
                    }
                    let zero = self.evolution.f.cx.const_int(ty, 0).into();
                    self.insert(Op::Binary(Sub), Flags::empty(), [zero, operands[0]], place)
                })
            }
            Form::Recurrence(..) => self.build_recurrence(expr, place),
        }
    }

    /// Multiplies or divides, with a shift for a power of two.
    fn scale(
        &mut self,
        [general, shift]: [BinaryOp; 2],
        flags: Flags,
        [value, by]: [Value; 2],
        place: InstId,
    ) -> Value {
        let f = &mut *self.evolution.f;
        match f.int(by).filter(|by| by.is_power_of_two()).map(u128::ilog2) {
            Some(amount) => {
                let flags = if amount + 1 == f.bits(by) { flags - Flags::NSW } else { flags };
                let amount = f.cx.const_int(f.type_of(by), amount.into()).into();
                self.insert(Op::Binary(shift), flags, [value, amount], place)
            }
            None => self.insert(Op::Binary(general), flags, [value, by], place),
        }
    }

    fn build_sum(&mut self, expr: Expr, place: InstId) -> Value {
        let (terms, stated) = (self.in_order(expr), self.evolution.flags(expr));
        let flags = if terms.len() == 2 { stated } else { stated & Flags::NUW };
        let mut sum = self.expand(terms[0], place);
        if self.evolution.is_pointer(expr) {
            let groups: Vec<Exprs> =
                terms[1..].chunk_by(|&a, &b| self.rank(a) == self.rank(b)).map(Exprs::from).collect();
            for group in groups {
                let offset = self.evolution.sum(&group);
                let operands = [sum, self.expand(offset, place)];
                sum = self.insert(Op::GetElementPtr { source: TypeId::I8 }, flags & Flags::NUW, operands, place);
            }
            return sum;
        }
        terms[1..].iter().fold(sum, |sum, &term| {
            if self.is_negative(term) {
                let negated = self.evolution.scaled(term, -1);
                let operands = [sum, self.expand(negated, place)];
                return self.insert(Op::Binary(Sub), Flags::empty(), operands, place);
            }
            let operands = constant_last([sum, self.expand(term, place)]);
            self.insert(Op::Binary(Add), flags, operands, place)
        })
    }

    fn build_recurrence(&mut self, expr: Expr, place: InstId) -> Value {
        let Form::Recurrence(_, step, id) = self.evolution[expr] else { unreachable!("only recurrences come here") };
        let is_stepped = self.stepped.contains(&id);
        let current = self.evolution.advanced(expr, &[id], -i64::from(is_stepped));
        let stepped = std::mem::take(&mut self.stepped);
        let phi = self.existing_counter(current, id).unwrap_or_else(|| self.new_counter(current, id));
        let next = self.evolution.latch(id).and_then(|latch| self.evolution.f[phi].incoming_from(latch)?.as_inst());
        let value = match next {
            _ if !is_stepped => phi.into(),
            Some(next) if self.evolution.precedes(next, place) => {
                let proven = if self.evolution.is_pointer(expr) { Flags::all() } else { self.evolution.flags(expr) };
                self.evolution.f[next].flags &= proven;
                next.into()
            }
            _ => self.step(phi, step, Flags::empty(), place),
        };
        self.stepped = stepped;
        value
    }

    /// A phi with these values, which is stepped by plain additions.
    fn existing_counter(&mut self, expr: Expr, id: CycleId) -> Option<InstId> {
        let evolution = &mut *self.evolution;
        let latch = evolution.latch(id)?;
        let phis: Vec<_> = evolution.f.phis(evolution.cycles[id].header()).collect();
        phis.into_iter().find(|&phi| {
            let (is_equal, f) = (evolution.of(phi.into()) == Some(expr), &*evolution.f);
            let is_fixed =
                |&value: &Value| evolution.home(value).is_none_or(|block| !evolution.cycles.contains(id, block));
            let earlier = |&value: &Value| {
                let inst = f.def(value)?;
                let is_plain = match inst.op {
                    Op::GetElementPtr { source } => {
                        source == TypeId::I8 || inst.operands()[1..].iter().all(|it| it.as_const().is_some())
                    }
                    op => matches!(op, Op::Binary(Add | Sub)),
                };
                (is_plain && inst.operands()[1..].iter().all(is_fixed)).then(|| inst.operand(0))
            };
            is_equal && std::iter::successors(f[phi].incoming_from(latch), earlier).any(|value| value == phi.into())
        })
    }

    fn step(&mut self, phi: InstId, step: Expr, flags: Flags, place: InstId) -> Value {
        let is_pointer = self.evolution.f.space(phi.into()).is_some();
        let subtracts = self.is_negative(step) && !is_pointer;
        let amount = self.evolution.scaled(step, if subtracts { -1 } else { 1 });
        let amount = self.expand(amount, place);
        let mut b = Build::before(self.evolution.f, place);
        match (is_pointer, subtracts) {
            (true, _) => b.ptr_add(phi.into(), amount, Flags::empty()),
            (_, true) => b.sub(phi.into(), amount),
            _ => b.binary_with(Add, flags, phi.into(), amount),
        }
    }

    fn new_counter(&mut self, expr: Expr, id: CycleId) -> InstId {
        let Form::Recurrence(start, step, _) = self.evolution[expr] else { unreachable!("a counter is a recurrence") };
        let (header, ty) = (self.evolution.cycles[id].header(), self.evolution.ty(expr));
        let sources: Vec<_> = self.evolution.f.predecessors(header).collect();
        let (latches, entries): (Vec<_>, Vec<_>) =
            sources.into_iter().partition(|&from| self.evolution.cycles.contains(id, from));
        let incoming: Vec<_> =
            entries.into_iter().map(|from| (self.expand(start, self.evolution.f.end(from)), from)).collect();
        let loc = self.evolution.f[self.evolution.f.end(header)].loc;
        let phi = Build::at(self.evolution.f, Position::Start(header), loc).phi(ty, &incoming);
        let next = self.evolution.advanced(expr, &[id], 1);
        let mut flags = NO_WRAP & self.evolution.flags(next) & self.evolution.flags(expr);
        let is_forward = self.evolution.is_non_negative(step);
        for (flag, is_signed) in [(Flags::NSW, true), (Flags::NUW, false)].into_iter().filter(|it| it.1 || is_forward) {
            flags.set(flag, self.evolution.cannot_wrap(expr, is_signed) && self.evolution.cannot_wrap(next, is_signed));
        }
        for latch in latches {
            let place = if id == self.increments.0 { self.increments.1 } else { self.evolution.f.end(latch) };
            let next = self.step(phi, step, flags, place);
            self.evolution.f.add_incoming(phi, next, latch);
        }
        self.evolution.assign(phi, expr);
        phi
    }
}

fn constant_last([a, b]: [Value; 2]) -> [Value; 2] {
    if a.as_const().is_some() { [b, a] } else { [a, b] }
}

impl Evolution<'_> {
    /// What would make `inst` poison more often than `expr`, if dropping flags is enough to prevent that.
    pub fn promises_in(&self, inst: InstId, expr: Expr) -> Option<SmallVec<[InstId; 16]>> {
        let (f, mut found) = (&*self.f, SmallVec::new());
        let mut work = SmallVec::<[Value; 8]>::from_iter((!poison_is_fatal(f, inst)).then_some(inst.into()));
        while let Some(value) = work.pop() {
            if value.as_const().is_some()
                || self.any(expr, |form| *form == Form::Opaque(value))
                || is_well_defined(f, value, 0)
            {
                continue;
            }
            let id = value.as_inst().filter(|_| found.len() < 16)?;
            let is_plain = matches!(f[id].op, Op::Binary(_) | Op::Cast(_) | Op::GetElementPtr { .. } | Op::Phi);
            // Without its flag, an `or` is no longer a sum.
            (is_plain && !f[id].flags.contains(Flags::DISJOINT)).then_some(())?;
            if !found.contains(&id) {
                found.push(id);
                work.extend_from_slice(f[id].operands());
            }
        }
        Some(found)
    }

    /// Lets `inst` stand for `expr` in other places, if it can.
    pub fn reuse(&mut self, inst: InstId, expr: Expr) -> Option<Value> {
        for part in self.promises_in(inst, expr)? {
            let proven = self.known(part).map_or(Flags::empty(), |own| self.flags(own));
            self.f[part].flags &= proven;
        }
        Some(inst.into())
    }
}
