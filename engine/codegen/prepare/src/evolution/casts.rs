//! Changes of width, moved inside an expression wherever it cannot wrap.

use super::{Evolution, Expr, Exprs, Form, Kind};
use crate::prelude::*;

impl Evolution<'_> {
    /// Truncates, or extends with `extension`.
    pub fn resize(&mut self, expr: Expr, extension: CastOp, bits: u32) -> Expr {
        self.cast(if bits < self.bits(expr) { Trunc } else { extension }, expr, bits)
    }

    pub fn cast(&mut self, op: CastOp, expr: Expr, bits: u32) -> Expr {
        let from = self.bits(expr);
        let simpler = match (op, &self[expr]) {
            _ if from == bits => Some(expr),
            (ZExt, &Form::Number(number)) => Some(self.number(bits, truncate(number as u128, from) as i64)),
            (_, &Form::Number(number)) => Some(self.number(bits, number)),
            (Trunc, &Form::Cast(inner, source)) => Some(self.resize(source, inner, bits)),
            (_, &Form::Cast(inner, source)) if inner == op || inner == ZExt => Some(self.cast(inner, source, bits)),
            _ if self.is_huge(&[expr]) => None,
            (Trunc, _) => self.truncate_parts(expr, bits),
            _ => self.extend_parts(op, expr, bits),
        };
        simpler.unwrap_or_else(|| self.intern(Form::Cast(op, expr), Kind::int(bits), Flags::empty()))
    }

    fn cast_operands(&mut self, op: CastOp, expr: Expr, bits: u32) -> Exprs {
        self.operands(expr).iter().copied().map(|part| self.cast(op, part, bits)).collect()
    }

    fn truncate_parts(&mut self, expr: Expr, bits: u32) -> Option<Expr> {
        if matches!(self[expr], Form::Opaque(_) | Form::Quotient(..)) {
            return None;
        }
        let parts = self.cast_operands(Trunc, expr, bits);
        let is_new_cast = |(new, old): &(&Expr, Expr)| {
            matches!(self[**new], Form::Cast(Trunc, _)) && !matches!(self[*old], Form::Cast(..))
        };
        match self[expr] {
            Form::Recurrence(.., id) => Some(self.recurrence(parts[0], parts[1], id, Flags::empty())),
            _ if parts.iter().zip(self.operands(expr).iter().copied()).filter(is_new_cast).count() > 1 => None,
            Form::Sum(_) => Some(self.sum(&parts)),
            _ => Some(self.product(&parts)),
        }
    }

    fn extend_parts(&mut self, op: CastOp, expr: Expr, bits: u32) -> Option<Expr> {
        let (is_signed, from) = (op == SExt, self.bits(expr));
        let flag = if is_signed { Flags::NSW } else { Flags::NUW };
        let form = self[expr];
        match form {
            Form::Cast(Trunc, source) if self.range(source, is_signed).fits(from, is_signed) => {
                Some(self.resize(source, op, bits))
            }
            Form::Recurrence(start, step, id) if self.cannot_wrap(expr, is_signed) => {
                // Known from its range, it may count down.
                let step_op = if self.flags(expr).contains(flag) { op } else { SExt };
                let (start, step) = (self.cast(op, start, bits), self.cast(step_op, step, bits));
                Some(self.recurrence(start, step, id, self.flags(expr) & (flag | Flags::NSW)))
            }
            Form::Sum(_) | Form::Product(_) if self.flags(expr).contains(flag) => {
                let parts = self.cast_operands(op, expr, bits);
                Some(if let Form::Sum(_) = form {
                    self.sum_with(&parts, flag)
                } else {
                    self.product_with(&parts, flag)
                })
            }
            Form::Quotient(..) if !is_signed => {
                let parts = self.cast_operands(op, expr, bits);
                Some(self.quotient(parts[0], parts[1]))
            }
            _ => {
                // The bits of a constant below those that the rest can have never carry.
                let (rest, number) = self.split_number(expr);
                let low = truncate(number as u128, self.trailing_zeros(rest).min(from - 1)) as i64;
                if low != 0 && matches!(form, Form::Sum(_) | Form::Recurrence(..)) {
                    let high = self.plus(expr, -low);
                    let (high, low) = (self.cast(op, high, bits), self.number(bits, low));
                    return Some(self.sum_with(&[low, high], super::NO_WRAP));
                }
                (is_signed && self.is_non_negative(expr)).then(|| self.cast(ZExt, expr, bits))
            }
        }
    }

    /// An extension whose high bits do not matter, in whichever way is simplest.
    pub fn widen(&mut self, expr: Expr, bits: u32) -> Expr {
        match self[expr] {
            Form::Number(number) => return self.number(bits, number),
            Form::Cast(Trunc, source) if self.bits(source) < bits => return self.widen(source, bits),
            Form::Cast(Trunc, source) => return self.cast(Trunc, source, bits),
            _ => {}
        }
        let extended = [ZExt, SExt].map(|op| (op, self.cast(op, expr, bits)));
        match (extended.iter().find(|(op, wide)| !matches!(self[*wide], Form::Cast(own, _) if own == *op)), &self[expr])
        {
            (Some(&(_, folded)), _) => folded,
            (_, &Form::Recurrence(start, step, id)) => {
                let [start, step] = [start, step].map(|part| self.widen(part, bits));
                self.recurrence(start, step, id, Flags::empty())
            }
            _ => extended[0].1,
        }
    }
}
