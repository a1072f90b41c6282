//! The order of the terms of a sum or product. It settles the order of the instructions that compute it.

use std::cmp::Ordering;

use super::{Evolution, Expr, Form};
use crate::prelude::*;

/// An instruction's place in LLVM's list of opcodes.
fn opcode_rank(op: Op) -> usize {
    match op {
        Op::Binary(op) if !op.is_float() => op as usize,
        Op::Alloca { .. } => 13,
        Op::Load(_) => 14,
        Op::GetElementPtr { .. } => 15,
        Op::CmpXchg { .. } => 16,
        Op::AtomicRmw(..) => 17,
        Op::Cast(op) if !matches!(op, FpTrunc | FpExt | UiToFp | SiToFp | PtrToAddr) => 18 + op as usize,
        Op::ICmp(_) => 32,
        Op::FCmp(_) => 33,
        Op::Phi => 34,
        Op::Call(_) => 35,
        Op::Select => 36,
        Op::ExtractElement => 37,
        Op::ExtractValue => 38,
        Op::Freeze => 39,
        _ => 0,
    }
}

impl Evolution<'_> {
    fn compare_values(&self, a: Value, b: Value, depth: u32) -> Ordering {
        let f = &*self.f;
        let key = |value: Value| {
            let rank = match value {
                Value::Const(_) => (0, 0, 0),
                Value::Arg(index) => (1, index as usize, 0),
                Value::Inst(id) => {
                    let nesting = self.home(value).map_or(0, |block| self.cycles.depth(block));
                    (2 + opcode_rank(f[id].op), nesting, f[id].operands().len())
                }
            };
            (f.cx.is_pointer(f.type_of(value)), rank)
        };
        if a == b {
            return Ordering::Equal;
        }
        key(a).cmp(&key(b)).then_with(|| match (f.def(a), f.def(b)) {
            (Some(a), Some(b)) if depth < 2 => {
                let mut pairs = a.operands().iter().zip(b.operands());
                let decided =
                    pairs.find_map(|(&a, &b)| Some(self.compare_values(a, b, depth + 1)).filter(|it| it.is_ne()));
                decided.unwrap_or(Ordering::Equal)
            }
            _ => Ordering::Equal,
        })
    }

    fn compare(&self, a: Expr, b: Expr) -> Ordering {
        let rank = |form: &Form| match form {
            Form::Number(_) => 0,
            Form::Cast(op, _) => 1 + *op as u32,
            Form::Sum(_) => 4,
            Form::Product(_) => 5,
            Form::Quotient(..) => 6,
            Form::Recurrence(..) => 7,
            Form::Opaque(_) => 8,
        };
        match (&self[a], &self[b]) {
            _ if a == b => Ordering::Equal,
            (&Form::Number(x), &Form::Number(y)) => (self.bits(a), x as u64).cmp(&(self.bits(b), y as u64)),
            (&Form::Opaque(x), &Form::Opaque(y)) => self.compare_values(x, y, 0),
            // The loop that is entered last comes first.
            (&Form::Recurrence(.., x), &Form::Recurrence(.., y)) if x != y => {
                let is_earlier = self.tree.dominates(self.cycles[x].header(), self.cycles[y].header());
                if is_earlier { Ordering::Greater } else { Ordering::Less }
            }
            (x, y) => rank(x).cmp(&rank(y)).then_with(|| {
                let (x, y) = (self.operands(a), self.operands(b));
                let mut parts = x.iter().zip(y).map(|(&x, &y)| self.compare(x, y));
                x.len().cmp(&y.len()).then_with(|| parts.find(|it| it.is_ne()).unwrap_or(Ordering::Equal))
            }),
        }
    }

    /// Sorts by insertion, as the order need not be total. Ties go by age, so that each sum has one form.
    pub(super) fn sort(&self, parts: &mut [Expr]) {
        for end in 1..parts.len() {
            let (part, mut place) = (parts[end], end);
            while place > 0 && self.compare(parts[place - 1], part).then(parts[place - 1].cmp(&part)).is_gt() {
                parts.swap(place - 1, place);
                place -= 1;
            }
        }
    }
}
