//! Negation, absolute value and sign copying. Operands get these for free, so they are moved to where that works.

use crate::constants::is_inline;
use crate::graph::*;

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Cost {
    Cheaper,
    Neutral,
}

/// `-value`, if it can be had without a new negation.
pub fn negated(value: Value<'_>, depth: u32) -> Option<(Value<'_>, Cost)> {
    if let Some(operand) = value.unary(Op::FNeg) {
        return Some((operand, Cost::Cheaper));
    }
    let is_shared = !value.has_one_use() && !value.is(Op::Const) && !value.is(Op::FpExtend);
    if depth > 6 || is_shared {
        return None;
    }
    let rebuild = |operands: &[_]| value.graph().at(value, || value.remake(operands));
    // The cheaper of the two operands, negated, in its place; the first if they cost the same.
    let either = || {
        let [a, b] = value.args();
        match (negated(a, depth + 1), negated(b, depth + 1)) {
            (Some((a, first)), second) if second.is_none_or(|(_, second)| first <= second) => Some(([a, b], first, 0)),
            (_, second) => second.map(|(b, cost)| ([a, b], cost, 1)),
        }
    };
    let ignores_zero_sign = value.has(Flags::NO_SIGNED_ZEROS);
    match value.op() {
        _ if value.is_constant() => {
            let negative = -value;
            (value.has_one_use() || negative.is_used() || value.is(Op::BuildVector))
                .then_some((negative, Cost::Neutral))
        }
        Op::FAdd if ignores_zero_sign && value.graph().allows(Op::FSub, value.vt()) => {
            let (operands, cost, side) = either()?;
            Some((operands[side].with_flags(Op::FSub, operands[1 - side], value.flags()), cost))
        }
        Op::FSub if ignores_zero_sign && value.arg(0).float() == Some(0.0) => Some((value.arg(1), Cost::Cheaper)),
        Op::FSub if ignores_zero_sign => Some((rebuild(&[value.arg(1), value.arg(0)]), Cost::Neutral)),
        Op::FMul | Op::FDiv => {
            let (operands, cost, side) = either()?;
            let doubles = side == 1 && value.is(Op::FMul) && value.arg(1).is_float(2.0);
            (!doubles).then(|| (rebuild(&operands), cost))
        }
        Op::Fma | Op::Fmad if ignores_zero_sign && !users_take_modifiers(value, 4) => {
            let (addend, addend_cost) = negated(value.arg(2), depth + 1)?;
            let ([a, b], cost, _) = either()?;
            Some((rebuild(&[a, b, addend]), if cost < addend_cost { cost } else { addend_cost }))
        }
        Op::FpExtend | Op::FpRound | Op::FSin | Op::Rcp => {
            negated(value.arg(0), depth + 1).map(|(operand, cost)| (rebuild(&[operand]), cost))
        }
        _ => None,
    }
}

pub fn cheaper_negated(value: Value) -> Option<Value> {
    negated(value, 0).filter(|&(_, cost)| cost == Cost::Cheaper).map(|(value, _)| value)
}

pub fn negate_operands(node: Value) -> Option<Value> {
    let operand = node.arg(0);
    if operand.is(Op::FSub) && operand.has_one_use() && node.has(Flags::NO_SIGNED_ZEROS) {
        return Some(operand.arg(1) - operand.arg(0));
    }
    negated(operand, 0).map(|(value, _)| value)
}

fn takes_modifiers(user: Value) -> bool {
    match user.op() {
        Op::CopyToReg | Op::FDiv | Op::FRem | Op::DivScale | Op::Bitcast => false,
        Op::Select => user.vt() == F32,
        Op::Machine => user.machine().is_some_and(|machine| machine.pending == Pending::Modifiers),
        _ => user.memory().is_none(),
    }
}

/// Whether every user can negate `value` itself, with at most `growth` of them needing a longer encoding for it.
pub fn users_take_modifiers(value: Value, growth: usize) -> bool {
    let is_long = |user: &Value| user.operands().len() > 2 && !user.is(Op::Select) || value.vt().element() == F64;
    value.users().all(takes_modifiers) && value.users().filter(|user| !is_long(user)).count() <= growth
}

fn absorbs_negation(value: Value) -> bool {
    use Op::*;
    let is_bit_pair = |pair: Value| pair.is(BuildVector) && pair.vt().lanes() == 2 && pair.vt().element_bits() == 32;
    match value.op() {
        Bitcast => is_bit_pair(value.arg(0)) || value.arg(0).is(Select) && value.vt() == F32,
        op => {
            op.is_float_min_max()
                || matches!(op, FAdd | FSub | FMul | Fma | Fmad | Select | FSin | FTrunc | FRoundEven | FCanonicalize)
                || matches!(op, Rcp | RcpLegacy | RcpIflag | HwSin | FMulLegacy | FMinLegacy | FMaxLegacy | FMed3)
        }
    }
}

/// Zero and 1/(2π) are inline constants, and their negatives are not.
fn negation_costs_literal(value: Value) -> bool {
    value.is_constant() && value.splat().is_some() && is_inline(value) && !is_inline(-value)
}

fn should_push_down<'g>(negation: Value<'g>, operand: Value<'g>) -> bool {
    if operand.has_one_use() {
        return !users_take_modifiers(negation, 0);
    }
    !absorbs_negation(operand) || !users_take_modifiers(negation, 4) && users_take_modifiers(operand, 4)
}

pub fn push_negation_down(node: Value) -> Option<Value> {
    use Op::*;
    let operand = node.arg(0);
    if operand.operands().len() == 0 || !should_push_down(node, operand) {
        return None;
    }
    let ignores_zero_sign = operand.has(Flags::NO_SIGNED_ZEROS);
    let first = operand.arg(0);
    // Of a product's factors, one that is already negated is the one to negate.
    let factors = || if first.is(FNeg) { [-first, operand.arg(1)] } else { [first, -operand.arg(1)] };
    let result = match operand.op() {
        FAdd if ignores_zero_sign => operand.remake(&[-first, -operand.arg(1)]),
        FMul => operand.remake(&factors()),
        // Its zero is +0, whatever the signs.
        FMulLegacy if ignores_zero_sign => operand.remake(&factors()),
        Fma | Fmad if ignores_zero_sign => operand.remake(&[factors()[0], factors()[1], -operand.arg(2)]),
        FMinLegacy | FMaxLegacy if super::select::may_choose_between_zeros(operand, operand.args()) => return None,
        op if op.opposite().is_some() && !negation_costs_literal(operand.arg(1)) => {
            (-first).with_flags(op.opposite()?, -operand.arg(1), operand.flags())
        }
        FMed3 => operand.remake(&operand.args::<3>().map(|it| -it)),
        FpExtend | FpRound | Rcp | RcpLegacy | RcpIflag | FTrunc | FRoundEven | FSin | HwSin | FCanonicalize => {
            return (first.is(FNeg) || operand.has_one_use()).then(|| operand.remake(&[-first]));
        }
        Fp16ToFp => return Some(operand.remake(&[first ^ 0x8000])),
        Bitcast if node.vt() == F64 && first.is(BuildVector) && first.vt().lanes() == 2 => {
            let high = first.arg(1);
            absorbs_negation(high.without_bitcasts()).then_some(())?;
            first.remake(&[first.arg(0), (-high.bitcast(F32)).bitcast(high.vt())]).bitcast(F64)
        }
        Bitcast if node.vt() == F32 && first.is(Select) && first.has_one_use() => {
            return Some(first.arg(0).select(-first.arg(1).bitcast(F32), -first.arg(2).bitcast(F32)));
        }
        _ => return None,
    };
    if !result.is(operand.op().opposite().unwrap_or(operand.op())) {
        return None;
    }
    node.replace_with(result);
    if !operand.is_dead() {
        operand.replace_with(-result);
    }
    Some(node)
}

pub fn simplify_abs(node: Value) -> Option<Value> {
    let operand = node.arg(0);
    match operand.op() {
        Op::FAbs => Some(operand),
        Op::FCopySign => Some(operand.arg(0).apply(Op::FAbs)),
        Op::Fp16ToFp if operand.has_one_use() => Some(operand.remake(&[operand.arg(0) & 0x7fff])),
        _ => None,
    }
}

pub fn simplify_copy_sign(node: Value) -> Option<Value> {
    let [magnitude, sign] = node.args();
    let absolute = || magnitude.apply(Op::FAbs);
    if let Some(bits) = sign.splat() {
        return Some(if bits & sign.vt().sign_bit() == 0 { absolute() } else { -absolute() });
    }
    if matches!(magnitude.op(), Op::FAbs | Op::FNeg | Op::FCopySign) {
        return Some(node.remake(&[magnitude.arg(0), sign]));
    }
    if magnitude.is_float(0.0) && node.vt() == sign.vt() && node.graph().allows_type(node.vt().as_int()) {
        return Some((sign.to_bits() & node.vt().sign_bit()).bitcast(node.vt()));
    }
    match sign.op() {
        Op::FAbs => Some(absolute()),
        Op::FCopySign => Some(node.remake(&[magnitude, sign.arg(1)])),
        Op::FpExtend | Op::FpRound if !node.vt().is_vector() => Some(node.remake(&[magnitude, sign.arg(0)])),
        // Only the high dword of a double takes part.
        _ if node.vt() == F64 => {
            let pair = magnitude.bitcast(V2F32);
            Some(node.graph().build_vector(&[pair.lane(0), pair.lane(1).with(Op::FCopySign, sign)]).bitcast(F64))
        }
        _ if sign.vt() == F64 => Some(node.remake(&[magnitude, sign.bitcast(V2F32).lane(1)])),
        _ => None,
    }
}

/// Pulls a negation or absolute value out of both arms, to be absorbed by the selection's users.
pub fn pull_sign_out_of_select(node: Value) -> Option<Value> {
    let [condition, yes, no] = node.args();
    let is_sign_op = |value: Value| matches!(value.op(), Op::FNeg | Op::FAbs);
    if !is_sign_op(yes) && !is_sign_op(no) || !users_take_modifiers(node, 4) {
        return None;
    }
    if yes.is(no.op()) {
        return Some(condition.select(yes.arg(0), no.arg(0)).revisit().apply(yes.op()));
    }
    let (signed, constant) = if is_sign_op(yes) { (yes, no) } else { (no, yes) };
    let (number, inner) = (constant.float().filter(|_| node.vt() != F32)?, signed.arg(0));
    let is_negation = signed.is(Op::FNeg);
    let better_absorbed = inner.has_one_use() && if is_negation { absorbs_negation(inner) } else { inner.is(Op::FMul) };
    let gains_nothing = inner.is(Op::FAbs) && !negation_costs_literal(-constant);
    if better_absorbed || gains_nothing || !is_negation && number.is_sign_negative() {
        return None;
    }
    let constant = if is_negation { -constant } else { constant };
    Some(
        if signed == yes { condition.select(inner, constant) } else { condition.select(constant, inner) }
            .apply(signed.op()),
    )
}

/// Flipping the top bit of a selection of floats is a negation that its arms may absorb.
pub fn xor_as_negation(node: Value) -> Option<Value> {
    let (choice, _) = node.with_constant(Op::Xor).filter(|&(_, mask)| node.vt() == I32 && mask == I32.sign_bit())?;
    (choice.is(Op::Select) && should_push_down(node, choice))
        .then(|| choice.arg(0).select(-choice.arg(1).bitcast(F32), -choice.arg(2).bitcast(F32)).bitcast(I32))
}

pub fn ignore_sign(node: Value) -> Option<Value> {
    matches!(node.arg(0).op(), Op::FNeg | Op::FAbs | Op::FCopySign).then(|| node.remake(&[node.arg(0).arg(0)]))
}
