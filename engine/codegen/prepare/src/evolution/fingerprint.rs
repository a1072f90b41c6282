//! Tells cheaply that two expressions have no useful difference, without working that difference out.
//!
//! Sums, products and recurrences are polynomials in the loops' turn counts and in the parts that cannot be looked
//! into. Rearranging a polynomial keeps its value at any point, so values at fixed points can be subtracted instead.

use super::{Evolution, Expr, Form, wrapped};

#[derive(Clone, Copy)]
pub struct Fingerprint {
    /// The value where every variable is zero.
    at_zero: i64,
    /// The value where each has an arbitrary number of its own.
    elsewhere: i64,
}

impl Fingerprint {
    fn number(number: i64) -> Fingerprint {
        Fingerprint { at_zero: number, elsewhere: number }
    }

    fn variable(seed: u32) -> Fingerprint {
        let scramble = |bits: u64| (bits ^ bits >> 31).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        Fingerprint { at_zero: 0, elsewhere: (scramble(scramble(u64::from(seed) + 1)) | 1) as i64 }
    }

    fn with(self, apply: fn(i64, i64) -> i64, other: Fingerprint) -> Fingerprint {
        Fingerprint { at_zero: apply(self.at_zero, other.at_zero), elsewhere: apply(self.elsewhere, other.elsewhere) }
    }
}

impl Evolution<'_> {
    /// That of the new expression `expr`.
    pub(super) fn fingerprint(&self, form: Form<'_>, expr: Expr) -> Fingerprint {
        let of = |part: Expr| self.node(part).fingerprint;
        let fold = |parts: &[Expr], start, apply| {
            parts.iter().fold(Fingerprint::number(start), |so_far, &part| so_far.with(apply, of(part)))
        };
        match form {
            Form::Number(number) => Fingerprint::number(number),
            Form::Sum(terms) => fold(terms, 0, i64::wrapping_add),
            Form::Product(factors) => fold(factors, 1, i64::wrapping_mul),
            Form::Recurrence(start, step, id) => {
                let turns = Fingerprint::variable(!id.as_u32());
                of(start).with(i64::wrapping_add, of(step).with(i64::wrapping_mul, turns))
            }
            Form::Cast(..) | Form::Quotient(..) | Form::Opaque(_) => Fingerprint::variable(expr.0),
        }
    }

    pub(super) fn note_held(&mut self, expr: Expr) {
        self.held.insert(wrapped(self.node(expr).fingerprint.elsewhere, self.bits(expr)));
    }

    /// Whether two expressions are the same but for their constant terms.
    fn differ_by_number(&self, left: Expr, right: Expr) -> bool {
        if let (Form::Recurrence(a, step, id), Form::Recurrence(b, other_step, other_id)) = (self[left], self[right]) {
            return (step, id) == (other_step, other_id) && self.differ_by_number(a, b);
        }
        let [ours, theirs] = [&left, &right].map(|expr| {
            let terms = if let Form::Sum(terms) = self[*expr] { terms } else { std::slice::from_ref(expr) };
            &terms[self.as_number(terms[0]).is_some().into()..]
        });
        self.kind(left) == self.kind(right) && ours == theirs
    }

    /// `left - right`, unless it is sure to be neither a number nor something that a value holds.
    pub fn available_difference(&mut self, left: Expr, right: Expr) -> Option<Expr> {
        let difference = self.node(left).fingerprint.with(i64::wrapping_sub, self.node(right).fingerprint);
        let [at_zero, elsewhere] = [difference.at_zero, difference.elsewhere].map(|it| wrapped(it, self.bits(left)));
        if at_zero == elsewhere && !self.is_huge(&[left, right, right]) && self.differ_by_number(left, right) {
            return Some(self.number(self.bits(left), at_zero));
        }
        (at_zero == elsewhere || self.held.contains(&elsewhere)).then(|| self.difference(left, right))?
    }
}
