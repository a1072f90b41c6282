//! Selections that spell a minimum, a maximum or an absolute value.

use wavebolt_ir as ir;
use wavebolt_mir::Result;

use super::Builder;
use crate::graph::*;
use crate::legality::Legality;

/// `first cond second ? yes : no`.
#[derive(Clone, Copy)]
struct Choice {
    compared: [ir::Value; 2],
    cond: Cond,
    arms: [ir::Value; 2],
    flags: ir::Flags,
}

impl<'g> Builder<'_, '_, 'g> {
    /// The one operation that a `select` of these operands amounts to, if the target has it.
    pub(super) fn select_as_operation(
        &mut self,
        operands: &[ir::Value],
        flags: ir::Flags,
    ) -> Result<Option<Value<'g>>> {
        let ir = self.ir;
        let (Some(choice), Some(vt)) = (self.choice(operands, flags), self.function.vt(ir.type_of(operands[1]))) else {
            return Ok(None);
        };
        if let Some((value, is_negated)) = self.absolute_value(choice).filter(|_| vt.is_int()) {
            let magnitude = self.value(value)?.apply(Op::Abs);
            return Ok(Some(if is_negated { -magnitude } else { magnitude }));
        }
        let found = if vt.is_float() { self.float_extreme(choice)? } else { self.integer_extreme(choice) };
        // The comparison must go away for the operation to be a gain.
        let only_selects = ir.users(operands[0]).all(|user| ir[user].op == ir::Op::Select);
        let held = crate::function::Parts::between_blocks(self.target, vt.element()).vt;
        match found.filter(|&(op, _)| only_selects && self.target.is_legal_or_custom(op, held)) {
            Some((op, [a, b])) => Ok(Some(self.value(a)?.with(op, self.value(b)?))),
            None => Ok(None),
        }
    }

    fn choice(&self, operands: &[ir::Value], flags: ir::Flags) -> Option<Choice> {
        let compare = self.ir.def(operands[0])?;
        let number = match compare.op {
            ir::Op::ICmp(predicate) => 32 + predicate as u32,
            ir::Op::FCmp(predicate) => predicate as u32,
            _ => return None,
        };
        let cond = Cond::from_ir_number(number).filter(|cond| cond.is_less() || cond.is_greater())?;
        let (compared, arms) = ([compare.operand(0), compare.operand(1)], [operands[1], operands[2]]);
        let flags = compare.flags & ir::Flags::NNAN | flags;
        (self.ir.type_of(compared[0]) == self.ir.type_of(arms[0])).then_some(Choice { compared, cond, arms, flags })
    }

    fn splat_of(&self, value: ir::Value) -> Option<i64> {
        match &self.ir.cx[value.as_const()?] {
            ir::Constant::Zero => Some(0),
            ir::Constant::Aggregate(lanes) if lanes.iter().all(|lane| *lane == lanes[0]) => {
                self.ir.as_i64(lanes[0].into())
            }
            _ => self.ir.as_i64(value),
        }
    }

    /// The value whose magnitude is chosen, and whether the choice is the negative of that.
    fn absolute_value(
        &self,
        Choice { compared: [tested, bound], cond, arms, .. }: Choice,
    ) -> Option<(ir::Value, bool)> {
        let difference = |value| self.ir.def(value).filter(|inst| inst.op == ir::Op::Binary(ir::BinaryOp::Sub));
        let negates =
            |a, b| difference(a).is_some_and(|inst| self.splat_of(inst.operand(0)) == Some(0) && inst.operand(1) == b);
        let plain = (0..2).find(|&side| negates(arms[1 - side], arms[side]))?;
        let tests_sign = matches!((cond, self.splat_of(bound)?), (Cond::GT, 0 | -1) | (Cond::GE | Cond::LT, 0 | 1));
        let side = arms.iter().position(|&arm| arm == tested).filter(|_| tests_sign)?;
        Some((arms[plain], cond.is_greater() != (side == 0)))
    }

    fn integer_extreme(&self, choice: Choice) -> Option<(Op, [ir::Value; 2])> {
        let Choice { compared: [a, b], cond, arms, .. } = choice;
        let extreme = |cond: Cond| match (cond.is_signed(), cond.is_less()) {
            (true, true) => Op::SMin,
            (true, false) => Op::SMax,
            (false, true) => Op::UMin,
            (false, false) => Op::UMax,
        };
        if arms == [a, b] || arms == [b, a] {
            return Some((extreme(if arms[0] == a { cond } else { cond.swapped() }), [a, b]));
        }
        // `x < low ? low : min(x, high)` is the maximum of that minimum and the lower bound.
        let inner = self
            .ir
            .def(arms[1])
            .filter(|inst| inst.op == ir::Op::Select && arms[0] == b && !cond.holds_when_equal())?;
        let (op, [value, other]) = self
            .choice(inner.operands(), choice.flags)
            .filter(|it| it.arms.contains(&a))
            .and_then(|it| self.integer_extreme(it))?;
        let (bound, other) = (self.splat_of(b)?, self.splat_of(if value == a { other } else { value })?);
        let order = if cond.is_signed() { bound.cmp(&other) } else { (bound as u64).cmp(&(other as u64)) };
        (op == extreme(cond) && cond.holds(Some(order))).then(|| (extreme(cond.swapped()), [arms[1], b]))
    }

    /// `minnum` gives the other operand for a NaN, so the choice must too; and it may give either zero.
    fn float_extreme(
        &mut self,
        Choice { compared: [a, b], cond, arms, flags }: Choice,
    ) -> Result<Option<(Op, [ir::Value; 2])>> {
        if arms != [a, b] && arms != [b, a] {
            return Ok(None);
        }
        let numbers = [self.value(arms[0])?.float(), self.value(arms[1])?.float()];
        let on_nan = numbers[usize::from(!cond.holds(None))];
        let nan_is_dropped = flags.contains(ir::Flags::NNAN) || on_nan.is_some_and(|number| !number.is_nan());
        let zeros_are_safe = flags.contains(ir::Flags::NSZ)
            || !cond.holds_when_equal()
            || numbers.iter().flatten().any(|&number| number != 0.0);
        let op = if cond.is_less() == (arms[0] == a) { Op::FMinNum } else { Op::FMaxNum };
        Ok((nan_is_dropped && zeros_are_safe).then_some((op, [a, b])))
    }
}
