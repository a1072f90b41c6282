//! `nary-reassociate`: regroups a sum, product or address so that part of it is something computed already.

use super::straight_line::{arithmetic_in_order, is_free_address};
use crate::analysis::address::{Step, steps_of};
use crate::analysis::known_bits::known_bits;
use crate::evolution::{Evolution, Expr};
use crate::prelude::*;
use crate::tools::dead::erase_if_dead;

const MOST_ROUNDS: usize = 4;

struct Seen<'a> {
    evolution: Evolution<'a>,
    computed: FxHashMap<Expr, SmallVec<[InstId; 2]>>,
}

pub fn run(f: &mut Function, env: Environment<'_>) {
    let is_nested = |f: &Function, inst: InstId| match f[inst].op {
        Op::Binary(op @ (Add | Mul)) => {
            f[inst].operands().iter().any(|&part| f.binary(part, op).is_some() && f.has_one_use(part))
        }
        _ => {
            f[inst].operands()[1..].iter().any(|&index| sum_in_index(f, index).is_some())
                && !is_free_address(f, env.target, inst)
        }
    };
    for _ in 0..MOST_ROUNDS {
        // Only what has the type of a nested instruction, and comes no later, can become a part of it.
        let (mut insts, mut types) = (arithmetic_in_order(f), SmallVec::<[TypeId; 4]>::new());
        insts.reverse();
        insts.retain(|&inst| {
            if !types.contains(&f[inst].ty) && is_nested(f, inst) {
                types.push(f[inst].ty);
            }
            types.contains(&f[inst].ty)
        });
        if insts.is_empty() {
            break;
        }
        let replaced: Vec<_> = Evolution::with(f, |evolution| {
            let mut seen = Seen { evolution, computed: FxHashMap::default() };
            insts.into_iter().rev().filter(|&inst| seen.visit(inst, env.target).is_some()).collect()
        });
        if replaced.is_empty() {
            break;
        }
        replaced.into_iter().for_each(|inst| erase_if_dead(f, inst));
    }
}

/// The addition that an index is, or is extended from.
fn sum_in_index(f: &Function, index: Value) -> Option<Value> {
    let unextended = f.cast(index, SExt).or(f
        .cast(index, ZExt)
        .filter(|&source| f.binary(source, Add).is_some() && known_bits(f, source).is_non_negative()));
    Some(unextended.unwrap_or(index)).filter(|&sum| f.binary(sum, Add).is_some())
}

impl Seen<'_> {
    /// Gives something if the instruction has been replaced.
    fn visit(&mut self, inst: InstId, target: &Target) -> Option<InstId> {
        let expr = self.evolution.of(inst.into())?;
        let new = match self.evolution.f[inst].op {
            Op::Binary(op) => self.regroup(inst, op).filter(|_| !self.evolution.is_zero(expr)),
            _ if is_free_address(self.evolution.f, target, inst) => None,
            _ => self.regroup_address(inst),
        };
        new.into_iter().for_each(|new| self.evolution.f.replace_all_uses(inst, new.into()));
        self.computed.entry(expr).or_default().push(new.unwrap_or(inst));
        new
    }

    fn earlier(&mut self, expr: Expr, user: InstId) -> Option<Value> {
        let (f, tree, list) = (&*self.evolution.f, self.evolution.tree, self.computed.get_mut(&expr)?);
        while !tree.dominates(f.block_of(*list.last()?), f.block_of(user)) {
            list.pop();
        }
        let found = *list.last()?;
        self.evolution.reuse(found, expr)
    }

    fn regroup(&mut self, inst: InstId, op: BinaryOp) -> Option<InstId> {
        let (left, right) = self.evolution.f.binary(inst.into(), op)?;
        [(left, right), (right, left)].into_iter().find_map(|(nested, outer)| {
            let (a, b) = self.evolution.f.binary(nested, op).filter(|_| self.evolution.f.has_one_use(nested))?;
            [(a, b), (b, a)].into_iter().find_map(|(joined, rest)| {
                let parts = [self.evolution.of(joined)?, self.evolution.of(outer)?];
                (self.evolution.of(rest)? != parts[1]).then_some(())?;
                let part = if op == Add { self.evolution.sum(&parts) } else { self.evolution.product(&parts) };
                let earlier = self.earlier(part, inst)?;
                Build::before(self.evolution.f, inst).binary(op, earlier, rest).as_inst()
            })
        })
    }

    fn regroup_address(&mut self, gep: InstId) -> Option<InstId> {
        let (steps, own) = (steps_of(self.evolution.f, gep), self.evolution.f[gep].clone());
        let bits = wavebolt_ir::index_bits(self.evolution.f.space(gep.into())?);
        let Op::GetElementPtr { source } = own.op else { return None };
        let element = own.operands()[2..].iter().try_fold(source, |ty, &it| {
            self.evolution.f.cx.member_type(ty, self.evolution.f.as_u64(it).unwrap_or(0))
        })?;
        let element_size = self.evolution.f.cx.alloc_size(element);
        steps.iter().enumerate().find_map(|(position, &step)| {
            let (Step::Element(index, size), f) = (step, &*self.evolution.f) else { return None };
            let sum = sum_in_index(f, index).filter(|_| size.checked_rem(element_size) == Some(0))?;
            let (a, b) = f.binary(sum, Add).filter(|_| f.bits(sum) >= bits || f.flags(sum).contains(Flags::NSW))?;
            [(a, b), (b, a)].into_iter().find_map(|(kept, rest)| {
                let replaced = Some((position, self.evolution.of(kept)?));
                let part = self.evolution.address(gep.into(), own.operand(0), Flags::empty(), &steps, replaced)?;
                let earlier = self.earlier(part, gep)?;
                let mut b = Build::before(self.evolution.f, gep);
                let index_type = b.index_type(earlier);
                let rest = b.resize(rest, index_type, true);
                let rest = if size == element_size { rest } else { b.mul(rest, i128::from(size / element_size)) };
                b.op_with(Op::GetElementPtr { source: element }, own.flags & IN_BOUNDS, own.ty, &[earlier, rest])
                    .as_inst()
            })
        })
    }
}
