//! Sums, products, quotients and recurrences, in their one form.

use super::{Evolution, Expr, Exprs, Form, Kind, NO_WRAP, wrapped};
use crate::analysis::CycleId;
use crate::prelude::*;

impl Evolution<'_> {
    pub fn sum(&mut self, terms: &[Expr]) -> Expr {
        self.sum_with(terms, Flags::empty())
    }

    pub fn product(&mut self, factors: &[Expr]) -> Expr {
        self.product_with(factors, Flags::empty())
    }

    pub fn scaled(&mut self, expr: Expr, factor: i64) -> Expr {
        let factor = self.number(self.bits(expr), factor);
        self.product(&[factor, expr])
    }

    pub fn plus(&mut self, expr: Expr, offset: i64) -> Expr {
        let offset = self.number(self.bits(expr), offset);
        self.sum(&[offset, expr])
    }

    /// The object that an address is in, and the offset from it.
    fn split_address(&mut self, expr: Expr) -> (Expr, Expr) {
        let mut parts = Exprs::from_slice(self.operands(expr));
        let Some(index) = parts.iter().position(|&part| self.is_pointer(part)) else {
            return (expr, self.number(self.bits(expr), 0));
        };
        let base;
        (base, parts[index]) = self.split_address(parts[index]);
        match self.loop_of(expr) {
            Some(id) => (base, self.recurrence(parts[0], parts[1], id, Flags::empty())),
            None => (base, self.sum(&parts)),
        }
    }

    /// `None` for addresses in different objects.
    pub fn difference(&mut self, mut left: Expr, mut right: Expr) -> Option<Expr> {
        if self.is_pointer(right) {
            let (ours, theirs);
            ((ours, left), (theirs, right)) = (self.split_address(left), self.split_address(right));
            (ours == theirs).then_some(())?;
        }
        (self.bits(left) == self.bits(right)).then_some(())?;
        let negated = self.scaled(right, -1);
        Some(self.sum(&[left, negated]))
    }

    /// Takes the constant term out of a sum, or out of a recurrence's start.
    pub fn split_number(&mut self, expr: Expr) -> (Expr, i64) {
        let number = match self[expr] {
            Form::Number(number) => number,
            Form::Sum(terms) => self.as_number(terms[0]).unwrap_or(0),
            Form::Recurrence(start, ..) => self.split_number(start).1,
            _ => 0,
        };
        (if number == 0 { expr } else { self.plus(expr, number.wrapping_neg()) }, number)
    }

    /// A product's constant factor and the rest of it.
    pub fn split_factor(&mut self, expr: Expr) -> (i64, Expr) {
        match self[expr] {
            Form::Product(factors) if let Some(number) = self.as_number(factors[0]) => match factors[1..] {
                [only] if !matches!(self[only], Form::Product(_)) => (number, only),
                ref rest => (number, self.product(rest)),
            },
            _ => (1, expr),
        }
    }

    /// Adds `factor` times `expr` to a list of terms. Says whether that met an earlier term or a buried constant.
    fn gather_terms(&mut self, expr: Expr, factor: i64, terms: &mut SmallVec<[(Expr, i64); 8]>) -> bool {
        let (own, rest) = self.split_factor(expr);
        let factor = factor.wrapping_mul(own);
        let (term, factor) = match self[rest] {
            Form::Sum(parts) => {
                return parts.iter().filter(|&&part| self.gather_terms(part, factor, terms)).count() > 0;
            }
            Form::Number(number) => (self.number(self.bits(rest), 1), number.wrapping_mul(factor)),
            _ => (rest, factor),
        };
        let earlier =
            terms.iter_mut().find(|entry| entry.0 == term).map(|entry| entry.1 = entry.1.wrapping_add(factor));
        if earlier.is_none() {
            terms.push((term, factor));
        }
        earlier.is_some()
    }

    /// Collects like terms, if there are any, and groups those with the same factor.
    fn collect_like_terms(&mut self, terms: &[Expr]) -> Option<Exprs> {
        let mut gathered = SmallVec::new();
        (terms.iter().filter(|&&term| self.gather_terms(term, 1, &mut gathered)).count() > 0).then_some(())?;
        let mut grouped = Exprs::new();
        while let Some(&(first, factor)) = gathered.first() {
            let is_alone = factor == 1 || self.as_number(first).is_some() || self.is_pointer(first);
            let joins = |entry: &(Expr, i64)| {
                entry.0 == first || !is_alone && entry.1 == factor && self.as_number(entry.0).is_none()
            };
            let group: Exprs = gathered.iter().filter(|entry| joins(entry)).map(|entry| entry.0).collect();
            gathered.retain(|entry| !group.contains(&entry.0));
            let group = self.sum(&group);
            grouped.push(self.scaled(group, factor));
        }
        Some(grouped)
    }

    /// Turns `a * b + a * c` into `a * (b + c)`.
    fn factor_out(&mut self, terms: &[Expr]) -> Option<Exprs> {
        let factors = |index: usize| match self[terms[index]] {
            Form::Product(parts) => parts,
            _ => &terms[index..=index],
        };
        let mut products = (0..terms.len()).filter(|&index| matches!(self[terms[index]], Form::Product(_)));
        let (pair, common) = products.find_map(|first| {
            factors(first).iter().filter(|&&common| self.as_number(common).is_none()).find_map(|&common| {
                let shares = |&other: &usize| other != first && factors(other).contains(&common);
                Some(([first, (0..terms.len()).find(shares)?], common))
            })
        })?;
        let mut rests = pair.map(|index| Exprs::from_slice(factors(index)));
        let one = self.number(self.bits(common), 1);
        rests.iter_mut().for_each(|rest| {
            rest.iter_mut().filter(|factor| **factor == common).take(1).for_each(|factor| *factor = one)
        });
        let rests = rests.map(|rest| self.product(&rest));
        let inner = self.sum(&rests);
        let others = (0..terms.len()).filter(|index| !pair.contains(index)).map(|index| terms[index]);
        Some(others.chain([self.product(&[inner, common])]).collect())
    }

    /// Sorts the operands, with nested ones of the same kind opened and the constants combined.
    fn flatten(&mut self, parts: &[Expr], is_sum: bool, flags: &mut Flags) -> Exprs {
        let (identity, bits, mut flat) = (i64::from(!is_sum), self.bits(parts[0]), Exprs::new());
        let mut number = identity;
        for part in parts {
            let opened = match (self[*part], is_sum) {
                (Form::Sum(inner), true) | (Form::Product(inner), false) if !self.is_huge(parts) => {
                    *flags &= self.flags(*part) & Flags::NUW;
                    inner
                }
                _ => std::slice::from_ref(part),
            };
            for &part in opened {
                match self.as_number(part) {
                    Some(own) if is_sum => number = number.wrapping_add(own),
                    Some(own) => number = number.wrapping_mul(own),
                    None => flat.push(part),
                }
            }
        }
        if !is_sum && wrapped(number, bits) == 0 {
            flat.clear();
        }
        self.sort(&mut flat);
        if flat.is_empty() || wrapped(number ^ identity, bits) != 0 {
            flat.insert(0, self.number(bits, number));
        }
        flat
    }

    pub fn sum_with(&mut self, terms: &[Expr], mut flags: Flags) -> Expr {
        let terms = self.flatten(terms, true, &mut flags);
        if let [only] = terms[..] {
            return only;
        }
        // Different plain terms have nothing to combine.
        let is_plain = |&term: &Expr| !matches!(self[term], Form::Sum(_) | Form::Product(_) | Form::Recurrence(..));
        let are_distinct = || (1..terms.len()).all(|index| !terms[..index].contains(&terms[index]));
        if !self.is_huge(&terms) && self.depth < 32 && !(terms.iter().all(is_plain) && are_distinct()) {
            self.depth += 1;
            let simpler = self.collect_like_terms(&terms).or_else(|| self.factor_out(&terms));
            let simpler = simpler.or_else(|| self.absorb_into_recurrence(&terms, flags)).map(|terms| self.sum(&terms));
            self.depth -= 1;
            if let Some(simpler) = simpler {
                return simpler;
            }
        }
        let kind = Kind { bits: self.bits(terms[0]), pointer: terms.iter().find_map(|&term| self.kind(term).pointer) };
        let flags = self.strengthen(flags, &terms, i128::checked_add);
        self.intern(Form::Sum(&terms), kind, flags)
    }

    /// A recurrence takes in the terms that are fixed before its loop, and the loop's other recurrences.
    fn absorb_into_recurrence(&mut self, terms: &[Expr], flags: Flags) -> Option<Exprs> {
        terms.iter().find_map(|&own| {
            let id = self.loop_of(own)?;
            let joins = |term: &Expr| self.loop_of(*term) == Some(id) || self.is_available_before(*term, id);
            let (joined, mut others): (Exprs, Exprs) = terms.iter().copied().partition(joins);
            (joined.len() > 1).then_some(())?;
            let (mut starts, mut steps) = (Exprs::new(), Exprs::new());
            for term in joined {
                let parts = if self.loop_of(term) == Some(id) { self.operands(term) } else { &[term] };
                starts.push(parts[0]);
                steps.extend(parts.get(1).copied());
            }
            let flags = if steps.len() == 1 && others.is_empty() { flags & self.flags(own) } else { Flags::empty() };
            let (start, step) = (self.sum(&starts), self.sum(&steps));
            others.push(self.recurrence(start, step, id, flags));
            Some(others)
        })
    }

    fn has_constant_inside(&self, expr: Expr) -> bool {
        match &self[expr] {
            Form::Sum(parts) | Form::Product(parts) => parts.iter().any(|&part| self.has_constant_inside(part)),
            form => matches!(form, Form::Number(_)),
        }
    }

    pub fn product_with(&mut self, factors: &[Expr], mut flags: Flags) -> Expr {
        let factors = self.flatten(factors, false, &mut flags);
        if let [only] = factors[..] {
            return only;
        }
        if !self.is_huge(&factors) {
            if let [first, second] = factors[..]
                && let (Some(number), Form::Sum(terms)) = (self.as_number(first), self[second])
                && (terms.len() == 2 || number == -1)
                && self.has_constant_inside(second)
            {
                let terms: Exprs = terms.iter().map(|&term| self.scaled(term, number)).collect();
                return self.sum(&terms);
            }
            for (index, &own) in factors.iter().enumerate() {
                let Form::Recurrence(start, step, id) = self[own] else { continue };
                let others = factors.iter().enumerate().filter(|other| other.0 != index).map(|other| *other.1);
                let (fixed, mut rest): (Exprs, Exprs) =
                    others.partition(|&factor| self.is_available_before(factor, id));
                if !fixed.is_empty() {
                    let scale = self.product(&fixed);
                    let kept = flags & self.flags(own);
                    let is_safe = rest.is_empty()
                        && (kept.contains(Flags::NUW) || self.as_number(step) == Some(1) && self.is_zero(start));
                    let [start, step] = [start, step].map(|part| self.product(&[scale, part]));
                    rest.push(self.recurrence(start, step, id, if is_safe { kept } else { Flags::empty() }));
                    return self.product(&rest);
                }
            }
        }
        let (kind, flags) = (Kind::int(self.bits(factors[0])), self.strengthen(flags, &factors, i128::checked_mul));
        self.intern(Form::Product(&factors), kind, flags)
    }

    /// Adds the flags that follow from the operands' ranges.
    fn strengthen(&mut self, mut flags: Flags, parts: &[Expr], combine: fn(i128, i128) -> Option<i128>) -> Flags {
        if let [first, second] = *parts
            && self.as_number(first).is_some()
        {
            for (flag, is_signed) in [(Flags::NSW, true), (Flags::NUW, false)] {
                let result = self.range(first, is_signed).combine(self.range(second, is_signed), combine);
                flags.set(
                    flag,
                    flags.contains(flag) || result.is_some_and(|range| range.fits(self.bits(first), is_signed)),
                );
            }
        }
        if flags == Flags::NSW && parts.iter().all(|&part| self.is_non_negative(part)) { NO_WRAP } else { flags }
    }

    pub fn recurrence(&mut self, start: Expr, step: Expr, id: CycleId, mut flags: Flags) -> Expr {
        if self.is_zero(step) {
            return start;
        }
        if flags == Flags::NSW && self.is_non_negative(start) && self.is_non_negative(step) {
            flags = NO_WRAP;
        }
        self.intern(Form::Recurrence(start, step, id), self.kind(start), flags)
    }

    /// Unsigned division.
    pub fn quotient(&mut self, dividend: Expr, divisor: Expr) -> Expr {
        let bits = self.bits(dividend);
        let unsigned = |number: i64| truncate(number as u128, bits) as u64;
        match (self[dividend], self.as_number(divisor).filter(|&divisor| divisor > 0)) {
            (_, Some(1)) => return dividend,
            (Form::Number(number), Some(divisor)) => {
                return self.number(bits, (unsigned(number) / divisor as u64) as i64);
            }
            (Form::Product(_), Some(divisor)) if self.flags(dividend).contains(Flags::NUW) => {
                if let (factor @ 1.., rest) = self.split_factor(dividend)
                    && factor % divisor == 0
                {
                    return self.scaled(rest, factor / divisor);
                }
            }
            (Form::Recurrence(start, step, id), Some(by)) => {
                if let Some(step) = self.as_number(step).filter(|&step| step > 0 && step % by == 0)
                    && self.cannot_wrap(dividend, false)
                {
                    let (start, step) = (self.quotient(start, divisor), self.number(bits, step / by));
                    return self.recurrence(start, step, id, Flags::empty());
                }
            }
            (Form::Quotient(inner, first), Some(second)) => {
                let both = self.as_number(first).and_then(|first| first.checked_mul(second));
                if let Some(both) = both.filter(|&both| both > 0 && unsigned(both) == both as u64) {
                    let both = self.number(bits, both);
                    return self.quotient(inner, both);
                }
            }
            _ => {}
        }
        self.intern(Form::Quotient(dividend, divisor), Kind::int(bits), Flags::empty())
    }

    /// The signed quotient, if it leaves no remainder. With `may_wrap`, only its product with `divisor` need be right.
    pub fn exact_quotient(&mut self, dividend: Expr, divisor: Expr, may_wrap: bool) -> Option<Expr> {
        let bits = self.bits(dividend);
        match (self[dividend], self.as_number(divisor)) {
            _ if dividend == divisor => Some(self.number(bits, 1)),
            (_, Some(1)) => Some(dividend),
            _ if self.is_pointer(dividend) => None,
            (_, Some(-1)) => Some(self.scaled(dividend, -1)),
            (Form::Number(number), divisor) => {
                (number.checked_rem(divisor?)? == 0).then_some(self.number(bits, number / divisor?))
            }
            _ if !may_wrap && !self.cannot_wrap(dividend, true) => None,
            (Form::Recurrence(start, step, id), _) => {
                let (step, start) =
                    (self.exact_quotient(step, divisor, may_wrap)?, self.exact_quotient(start, divisor, may_wrap)?);
                Some(self.recurrence(start, step, id, Flags::empty()))
            }
            (Form::Sum(terms), _) => {
                let terms: Option<Exprs> =
                    terms.iter().map(|&term| self.exact_quotient(term, divisor, may_wrap)).collect();
                Some(self.sum(&terms?))
            }
            (Form::Product(factors), _) => {
                let mut factors = Exprs::from_slice(factors);
                let ((ours, rest), (theirs, other)) = (self.split_factor(dividend), self.split_factor(divisor));
                if rest == other {
                    return (ours.checked_rem(theirs)? == 0).then(|| self.number(bits, ours / theirs));
                }
                let divide = |index: usize| Some((index, self.exact_quotient(factors[index], divisor, may_wrap)?));
                let (index, quotient) = (0..factors.len()).find_map(divide)?;
                factors[index] = quotient;
                Some(self.product(&factors))
            }
            _ => None,
        }
    }
}
