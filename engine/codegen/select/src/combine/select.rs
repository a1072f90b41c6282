//! Selections between two values.

use wavebolt_isa::Feature;

use crate::graph::*;
use crate::legality::Legality;

/// `select(c, k1, k2) op k3` folds the operation into both arms.
pub fn fold_into_select(node: Value) -> Option<Value> {
    let side = node.operands().position(|operand| operand.is(Op::Select) && operand.has_one_use())?;
    let ([condition, yes, no], other) = (node.arg(side).args(), node.arg(1 - side));
    let decides = |a: Value, b: Value| a.is_zero() && b.is_all_ones() || a.is_all_ones() && b.is_zero();
    let masks = matches!(node.op(), Op::And | Op::Or) && decides(yes, no);
    if !yes.is_constant() || !no.is_constant() || !other.is_constant() && !masks || node.arg(side).vt() != node.vt() {
        return None;
    }
    let arm = |value| match node.remake(&if side == 0 { [value, other] } else { [other, value] }) {
        folded if folded.is(Op::Or) && Value::is_all_ones(value) => Some(value),
        folded => (masks || folded.is_constant() || folded.is(Op::Undef)).then_some(folded),
    };
    Some(condition.select(arm(yes)?, arm(no)?))
}

pub fn simplify(node: Value) -> Option<Value> {
    let [condition, yes, no] = node.args();
    let vt = node.vt();
    if vt == condition.vt() {
        let logic = match () {
            () if yes == condition || yes.is_one() => Some(condition | no),
            () if no == condition || no.is_zero() => Some(condition & yes),
            () if no.is_one() => Some(!condition | yes),
            () if yes.is_zero() => Some(!condition & no),
            () => None,
        };
        if logic.is_some() {
            return logic;
        }
    }
    if let Some(inverted) = condition.not_operand() {
        return Some(inverted.select(no, yes));
    }
    if !vt.is_scalar_int() || node.has(Flags::INDEXING) {
        return None;
    }
    let is_early = node.before(Stage::VectorsLegal);
    match (yes.signed_constant()?, no.signed_constant()?) {
        (1, 0) if is_early => Some(condition.zext(vt)),
        (-1, 0) if is_early => Some(condition.sext(vt)),
        (0, 1) => Some((!condition).zext(vt)),
        (0, -1) if is_early => Some((!condition).sext(vt)),
        _ => None,
    }
}

/// A choice on one bit of an integer can spread that bit into a mask, and needs no comparison.
pub fn from_bit(node: Value) -> Option<Value> {
    let ([condition, yes, no], vt) = (node.args(), node.vt());
    let [value, bound] = condition
        .binary(Op::SetCc)
        .filter(|[value, _]| value.vt().is_scalar_int() && vt.is_scalar_int() && vt != I1)?;
    let top = value.bits() - 1;
    let are_complements = || yes.constant().zip(no.constant()).is_some_and(|(a, b)| a ^ b == vt.mask());
    match (condition.cond(), bound.signed_constant()?) {
        (Cond::LT, bound)
            if no.is_zero() && value.bits() >= vt.bits() && (bound == 0 || bound == 1 && value == yes) =>
        {
            let single_bit = yes.constant().filter(|bits| bits.is_power_of_two());
            Some(single_bit.map_or_else(|| value.sra(top), |bit| value.srl(top - bit.trailing_zeros())).trunc(vt) & yes)
        }
        (Cond::EQ, 0) if yes.is_zero() && value.vt() == vt => {
            let (value, bit) = value.with_constant(Op::And).filter(|it| it.1.is_power_of_two())?;
            Some(value.shl(top - bit.trailing_zeros()).sra(top) & no)
        }
        (Cond::LT, 0) if are_complements() => Some(value.sra(top).resize(Op::SignExtend, vt) ^ no),
        (Cond::GT, -1) if are_complements() => Some(value.sra(top).resize(Op::SignExtend, vt) ^ yes),
        _ => None,
    }
}

/// `x == 0 ? width : count(x)` is the count that is defined for zero.
pub fn form_defined_count(node: Value) -> Option<Value> {
    let (value, when_zero, count) = zero_test(node)?;
    let op = match count.op() {
        Op::Ctlz | Op::CtlzZeroUndef => Op::Ctlz,
        Op::Cttz | Op::CttzZeroUndef => Op::Cttz,
        _ => return None,
    };
    (when_zero.constant() == Some(node.bits().into()) && count.arg(0) == value && node.graph().allows(op, node.vt()))
        .then(|| value.apply(op))
}

/// The value that a selection compares with zero, what it gives for zero, and what it gives otherwise.
fn zero_test(node: Value<'_>) -> Option<(Value<'_>, Value<'_>, Value<'_>)> {
    let [condition, yes, no] = node.args();
    let [value, _] = condition.binary(Op::SetCc).filter(|[_, zero]| zero.is_zero() && node.vt().is_scalar_int())?;
    condition
        .cond()
        .is_equality()
        .then(|| if condition.cond() == Cond::EQ { (value, yes, no) } else { (value, no, yes) })
}

/// Nested selections that share an arm become one, on a combined condition.
pub fn merge_nested(node: Value) -> Option<Value> {
    let [condition, yes, no] = node.args();
    let nested =
        |arm| Value::sole(arm).filter(|arm| arm.is(Op::Select) && arm.arg(0).vt() == I1 && condition.vt() == I1);
    if let Some([second, a, b]) = nested(yes).map(|it| it.args()).filter(|[_, _, b]| *b == no) {
        return Some((condition & second).select(a, b));
    }
    let [second, a, b] = nested(no).map(|it| it.args()).filter(|[_, a, _]| *a == yes)?;
    Some((condition | second).select(a, b))
}

/// The comparison's operands and condition, turned so that the selection reads `a cond b ? a : b`.
fn as_choice_of_compared(node: Value) -> Option<(Value, Cond, Value)> {
    let [condition, yes, no] = node.args();
    let [a, b] = condition.binary(Op::SetCc)?;
    if [a, b] == [yes, no] {
        Some((a, condition.cond(), b))
    } else {
        ([b, a] == [yes, no]).then(|| (b, condition.cond().swapped(), a))
    }
}

/// Without NaNs or signed zeros, a float choice of the smaller is `minnum`.
pub fn form_min_max(node: Value) -> Option<Value> {
    let (a, cond, b) = as_choice_of_compared(node).filter(|_| node.vt().is_float() && node.arg(0).has_one_use())?;
    let no_nans = node.has(Flags::NO_NANS) || a.is_never_nan() && b.is_never_nan();
    if !no_nans || !node.has(Flags::NO_SIGNED_ZEROS) || !cond.is_less() && !cond.is_greater() {
        return None;
    }
    let op = if cond.is_less() { Op::FMinNumIeee } else { Op::FMaxNumIeee };
    let [yes, no] = if node.arg(0).arg(0) == a { [a, b] } else { [b, a] };
    node.target().is_legal_or_custom(op, node.vt()).then(|| yes.with(op, no))
}

/// `select(c, a op x, b op x)` becomes `select(c, a, b) op x`.
pub fn hoist_common_operation(node: Value) -> Option<Value> {
    let [condition, yes, no] = node.args();
    let op = yes.op();
    let is_binary = op.is_commutative() || op.is_shift() || matches!(op, Op::Sub | Op::FSub | Op::FDiv);
    if !is_binary || !no.is(op) || yes.results().len() > 1 || ![condition, yes, no].iter().all(|it| it.has_one_use()) {
        return None;
    }
    let ([a, b], [c, d]) = (yes.args(), no.args());
    let operands = if b == d { [condition.select(a, c), b] } else { (a == c).then(|| [a, condition.select(b, d)])? };
    node.graph().set_float_flags(Flags::empty());
    Some(node.graph().make(op, node.vt(), &operands, Attr::None, yes.flags() & no.flags()))
}

/// `v_cndmask_b32` takes a constant only as the false value.
pub fn constant_to_false_side(node: Value) -> Option<Value> {
    let [condition, yes, no] = node.args();
    let [a, b] = condition.sole()?.binary(Op::SetCc).filter(|_| {
        yes.is(Op::Const) && !no.is(Op::Const) && (!node.has(Flags::INDEXING) || node.reached(Stage::Legal))
    })?;
    Some(a.compare(condition.cond().inverse(a.vt().is_float()), b).select(no, yes))
}

/// Whether it could matter which of two equal operands `node` gives.
pub fn may_choose_between_zeros(node: Value, operands: [Value; 2]) -> bool {
    !node.has(Flags::NO_SIGNED_ZEROS) && !operands.iter().any(|it| it.float().is_some_and(|number| number != 0.0))
}

/// Up to gfx7 there are instructions for `a < b ? a : b` itself, which return the second operand on NaN.
pub fn form_legacy_min_max(node: Value) -> Option<Value> {
    if node.vt() != F32 || node.target_has(Feature::Gfx8Insts) || !node.arg(0).has_one_use() {
        return None;
    }
    let (a, cond, b) = as_choice_of_compared(node)?;
    if !cond.is_less() && !cond.is_greater() || !cond.is_unsigned() && node.before(Stage::Legal) {
        return None;
    }
    // Of two zeros, the maximum gives its first operand and the minimum its second.
    let tie_gives_a = cond.is_greater() != cond.is_unsigned();
    (tie_gives_a == cond.holds_when_equal() || !may_choose_between_zeros(node, [a, b])).then_some(())?;
    let op = if cond.is_less() { Op::FMinLegacy } else { Op::FMaxLegacy };
    Some(if cond.is_unsigned() { b.with(op, a) } else { a.with(op, b) })
}

/// The hardware's bit scans give -1 for zero without being asked.
pub fn form_bit_scan(node: Value) -> Option<Value> {
    let (value, when_zero, scan) = zero_test(node).filter(|_| node.bits() <= 32)?;
    let op = match scan.op() {
        Op::Ctlz | Op::CtlzZeroUndef => Op::FfbhU32,
        Op::Cttz | Op::CttzZeroUndef => Op::FfblB32,
        _ => return None,
    };
    (when_zero.is_all_ones() && scan.arg(0) == value).then(|| {
        let wide = value.zext(I32);
        if op == Op::FfbhU32 && node.bits() < 32 { wide.shl(32 - node.bits()) } else { wide }.apply(op).trunc(node.vt())
    })
}

/// In `x == k ? k : y`, `x` can stand for a constant that would cost a literal.
pub fn reuse_compared_value(node: Value) -> Option<Value> {
    let [condition, yes, no] = node.args();
    let [value, constant] = condition.binary(Op::SetCc).filter(|[_, constant]| constant.is(Op::Const))?;
    if crate::constants::is_inline(constant) || constant.float().is_some_and(|number| !number.is_normal()) {
        return None;
    }
    let (equal, unequal) = if value.vt().is_float() { (Cond::OEQ, Cond::UNE) } else { (Cond::EQ, Cond::NE) };
    match condition.cond() {
        cond if cond == equal && yes == constant => Some(condition.select(value, no)),
        cond if cond == unequal && no == constant => Some(condition.select(yes, value)),
        _ => None,
    }
}

/// A branch takes some way whether its condition is frozen or not.
pub fn branch_on_frozen(node: Value) -> Option<Value> {
    let condition = node.arg(1).sole()?.unary(Op::Freeze)?;
    Some(node.remake(&[node.arg(0), condition, node.arg(2)]))
}

/// A branch on `a ^ b` is a branch on a comparison.
pub fn branch_on_comparison(node: Value) -> Option<Value> {
    let [mut a, mut b] = node.arg(1).sole()?.binary(Op::Xor)?;
    let simpler = super::logic::push_not_inwards(node.arg(1));
    if simpler.is_some() || a.is(Op::SetCc) || b.is(Op::SetCc) {
        return simpler.map(|condition| node.remake(&[node.arg(0), condition, node.arg(2)]));
    }
    let is_inverted = b.is_all_ones() && a.is(Op::Xor) && a.has_one_use();
    if is_inverted {
        [a, b] = a.args();
    }
    Some(node.remake(&[node.arg(0), a.compare(if is_inverted { Cond::EQ } else { Cond::NE }, b), node.arg(2)]))
}

/// A choice on each lane's sign between a constant and 0 or -1 needs no comparison.
pub fn from_signs(node: Value) -> Option<Value> {
    let [condition, yes, no] = node.args();
    let [value, bound] = condition
        .sole()?
        .binary(Op::SetCc)
        .filter(|[value, _]| value.vt() == node.vt() && value.vt().is_int() && yes.is_constant())?;
    let sign = || value.sra(node.vt().element_bits() - 1);
    match (condition.cond(), bound.signed_constant()?, no.signed_constant()?) {
        (Cond::GT, -1, -1) => Some(sign() | yes),
        (Cond::LT, 0, 0) => Some(sign() & yes),
        _ => None,
    }
}
