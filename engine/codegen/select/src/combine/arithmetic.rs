//! Sums, differences, carries and address arithmetic.

use super::reassociate::{addresses_memory, folds_offset, would_break_addressing};
use crate::graph::*;

pub fn fold_added_constant(node: Value) -> Option<Value> {
    let [left, constant] = node.args();
    if !constant.is_constant() {
        return None;
    }
    match left.op() {
        Op::Sub if left.arg(1).is_constant() => Some(left.arg(0) + (constant - left.arg(1))),
        Op::Sub if left.arg(0).is_constant() => Some(constant + left.arg(0) - left.arg(1)),
        Op::SignExtend if constant.is_one() && left.has_one_use() && left.arg(0).vt() == I1 => {
            Some((!left.arg(0)).zext(node.vt()))
        }
        Op::Or | Op::Xor if left.arg(1).is_constant() && left.is_add_like() => {
            Some(left.arg(0) + (constant + left.arg(1)))
        }
        _ => None,
    }
}

pub fn cancel_in_sum(node: Value) -> Option<Value> {
    node.commuted().into_iter().find_map(|[left, right]| {
        if let Some(negated) = left.negation_operand() {
            return Some(right - negated);
        }
        if left.is(Op::Or) && left.arg(1).is_constant() && left.has_one_use() && left.is_add_like() {
            return (!would_break_addressing(node) && !right.is_constant()).then(|| left.arg(0) + right + left.arg(1));
        }
        let [a, b] = left.binary(Op::Sub)?;
        match right.binary(Op::Sub) {
            _ if b == right => Some(a),
            Some([c, d]) if a == d => Some(c - b),
            _ => None,
        }
    })
}

pub fn sum_to_difference(node: Value) -> Option<Value> {
    let [left, right] = node.args();
    if right.is_one() {
        if let Some(value) = left.not_operand() {
            return Some(-value);
        }
        if left.is(Op::Add)
            && let Some(found) = left.commuted().into_iter().find_map(|[a, b]| Some(b - a.not_operand()?))
        {
            return Some(found);
        }
    }
    if right.is_all_ones() && left.is(Op::Sub) && left.has_one_use() {
        return Some(!left.arg(1) + left.arg(0));
    }
    node.commuted().into_iter().find_map(|[a, b]| match b.op() {
        Op::Shl => Some(a - b.arg(0).negation_operand()?.shl(b.arg(1))),
        Op::Sub if b.has_one_use() && b.arg(0).is_constant() => Some(a - b.arg(1) + b.arg(0)),
        Op::SignExtend if b.arg(0).vt() == I1 => Some(a - b.arg(0).zext(node.vt())),
        Op::SignExtendInReg if b.inner_type() == I1 => Some(a - (b.arg(0) & 1)),
        Op::Mul if b.arg(0) == a && b.arg(1).is_constant() && b.has_one_use() => Some(a * (b.arg(1) + 1)),
        _ => None,
    })
}

pub fn add_to_or(node: Value) -> Option<Value> {
    let [left, right] = node.args();
    let folds = |user| addresses_memory(user, node) && right.signed_constant().is_none_or(|it| folds_offset(user, it));
    let keeps_sum = node.is(Op::PtrAdd) && node.users().any(folds);
    (!keeps_sum && node.graph().allows(Op::Or, node.vt()) && left.shares_no_bits_with(right))
        .then(|| left.with_flags(Op::Or, right, Flags::DISJOINT))
}

pub fn merge_pointer_offsets(node: Value) -> Option<Value> {
    let [inner, last] = node.args();
    if inner.is_zero() {
        return Some(last);
    }
    let [base, first] = inner.binary(Op::PtrAdd)?;
    let worthwhile = first.is_constant() && (inner.has_one_use() || last.is_constant());
    let flags = node.flags() & inner.flags() & Flags::NUW;
    (worthwhile && !would_break_addressing(node))
        .then(|| base.offset_by(first.with_flags(Op::Add, last, flags & Flags::NUW).revisit(), flags))
}

/// `p + (i + c)` becomes `(p + i) + c`, which an access can fold.
pub fn hoist_pointer_constant(node: Value) -> Option<Value> {
    let [base, offset] = node.args();
    let [index, constant] = offset.sole()?.binary(Op::Add)?;
    let flags = node.flags() & offset.flags() & Flags::NUW;
    constant.is_constant().then(|| base.offset_by(index, flags).revisit().offset_by(constant, flags))
}

pub fn add_uniform_offset_first(node: Value) -> Option<Value> {
    let [base, offset] = node.args();
    if let Some(negated) = offset.unary(Op::Shl).and_then(Value::negation_operand) {
        return Some(base - negated.shl(offset.arg(1)));
    }
    offset.sole()?.binary(Op::Add)?;
    let [uniform, divergent] = offset.commuted().into_iter().find(|[a, b]| !a.is_divergent() && b.is_divergent())?;
    let flags = node.flags() & offset.flags() & Flags::NUW;
    (!base.is_divergent() && !uniform.is_constant())
        .then(|| base.offset_by(uniform, flags).revisit().offset_by(divergent, flags))
}

/// A 64-bit constant whose low half is zero causes no carry.
pub fn add_high_half_only(node: Value) -> Option<Value> {
    let constant = node.arg(1).constant().filter(|&constant| node.vt() == I64 && constant as u32 == 0)?;
    let (low, high) = (node.arg(0).trunc(I32), node.arg(0).halves()[1]);
    Some(low.pair(high.with(if node.is(Op::Sub) { Op::Sub } else { Op::Add }, constant >> 32)))
}

pub fn simplify_difference(node: Value) -> Option<Value> {
    let [left, right] = node.args();
    let top = node.vt().element_bits() - 1;
    if left == right {
        return Some(node.like(0));
    }
    if right.is(Op::Const) {
        return Some(left + -right);
    }
    if left.is_all_ones() {
        return Some(!right);
    }
    for (op, opposite) in [(Op::Srl, Op::Sra), (Op::Sra, Op::Srl)] {
        if let Some((value, _)) = right.shift_by(op).filter(|&(_, amount)| left.is_zero() && amount == top) {
            return Some(value.shift(opposite, top));
        }
    }
    let constant = |value: Value| value.is_constant();
    Some(match (left.op(), right.op()) {
        (_, Op::Sub) if right.arg(0).is_zero() => left + right.arg(1),
        (_, Op::Sub) if right.arg(0) == left => right.arg(1),
        (Op::Add, _) if left.arg(0) == right => left.arg(1),
        (Op::Add, _) if left.arg(1) == right => left.arg(0),
        (_, Op::Add) if constant(left) && constant(right.arg(1)) => left - right.arg(1) - right.arg(0),
        (_, Op::Add) if right.arg(0) == left => -right.arg(1),
        (_, Op::Add) if right.arg(1) == left => -right.arg(0),
        (_, Op::Sub) if right.has_one_use() => left + (right.arg(1) - right.arg(0)),
        (_, Op::And) if right.arg(0) == left && (right.has_one_use() || constant(right.arg(1))) => left & !right.arg(1),
        (_, Op::Xor) if right.has_one_use() && right.arg(1).is_all_ones() => left + right.arg(0) + 1,
        (Op::Add, _) if left.has_one_use() && constant(left.arg(1)) => left.arg(0) - right + left.arg(1),
        (_, Op::Add) if right.has_one_use() && constant(right.arg(1)) => left - right.arg(0) - right.arg(1),
        (Op::Sub, _) if left.has_one_use() && constant(left.arg(0)) => left.arg(0) - (left.arg(1) + right),
        (Op::Xor, Op::Sra) if node.graph().has_operation(Op::Abs, node.vt()) => {
            let (value, _) = right.shift_by(Op::Sra).filter(|&(_, amount)| amount == top)?;
            left.commuted().contains(&[value, right]).then(|| value.apply(Op::Abs))?
        }
        (_, Op::SignExtendInReg) if right.inner_type() == I1 => left + (right.arg(0) & 1),
        (_, Op::Srl) if node.before(Stage::VectorsLegal) && right.has_one_use() => {
            left + right.shift_by(Op::Srl).filter(|&(_, amount)| amount == top)?.0.sra(top)
        }
        _ => return None,
    })
}

/// `(x + sign) ^ sign` is `abs x`.
pub fn form_abs(node: Value) -> Option<Value> {
    node.commuted().into_iter().find_map(|[sum, sign]| {
        let (value, amount) = sign.shift_by(Op::Sra)?;
        let matches =
            amount + 1 == node.vt().element_bits() && sum.is(Op::Add) && sum.commuted().contains(&[value, sign]);
        (matches && node.graph().allows(Op::Abs, node.vt())).then(|| value.apply(Op::Abs))
    })
}

fn with_carry<'g>(op: Op, operands: [Value<'g>; 3]) -> Value<'g> {
    operands[0].graph().node2(op, [I32, I1], &operands)[0]
}

/// `value ± ext(mask)` is one instruction with the mask as its carry.
fn carry_in<'g>(value: Value<'g>, extended: Value<'g>, adds: bool) -> Option<Value<'g>> {
    let mask = extended.op().is_extension().then(|| extended.arg(0)).filter(|mask| mask.is_lane_mask())?;
    let op = if adds != extended.is(Op::SignExtend) { Op::UAddCarry } else { Op::USubCarry };
    Some(with_carry(op, [value, value.like(0), mask]))
}

pub fn add_with_carry(node: Value) -> Option<Value> {
    if node.vt() != I32 || node.before(Stage::Legal) {
        return None;
    }
    let [mut left, mut right] = node.args();
    if left.op().is_extension() || left.is(Op::UAddCarry) {
        (left, right) = (right, left);
    }
    if right.is(Op::UAddCarry) && right.arg(1).is_zero() {
        return Some(with_carry(Op::UAddCarry, [left, right.arg(0), right.arg(2)]));
    }
    carry_in(left, right, true)
}

pub fn subtract_with_borrow(node: Value) -> Option<Value> {
    let [left, right] = Some(node).filter(|node| node.vt() == I32)?.args();
    carry_in(left, right, false).or_else(|| {
        (left.is(Op::USubCarry) && left.arg(1).is_zero())
            .then(|| with_carry(Op::USubCarry, [left.arg(0), right, left.arg(2)]))
    })
}

pub fn absorb_into_carry(node: Value) -> Option<Value> {
    let [left, right, carry] = node.args();
    let (plain, overflowing) = if node.is(Op::UAddCarry) { (Op::Add, Op::UAddO) } else { (Op::Sub, Op::USubO) };
    if carry.is_zero() {
        return Some(node.graph().node2(overflowing, [node.vt(), I1], &[left, right])[0]);
    }
    let [a, b] = left.binary(plain).filter(|_| right.is_zero() && !node.result(1).is_used())?;
    Some(node.remake(&[a, b, carry]))
}

pub fn drop_unused_overflow(node: Value) -> Option<Value> {
    let [left, right] = node.args();
    let adds = matches!(node.op(), Op::UAddO | Op::SAddO);
    let fits = || node.is(Op::UAddO) && left.active_bits().max(right.active_bits()) < node.vt().element_bits();
    let overflow = node.result(1);
    (!overflow.is_used() || right.is_zero() || fits()).then(|| {
        node.replace_results(&[if adds { left + right } else { left - right }, overflow.like(0)]);
        node
    })
}

pub fn simplify_unary(node: Value) -> Option<Value> {
    let operand = node.arg(0);
    match node.op() {
        Op::Abs if operand.is(Op::Abs) || operand.is_non_negative() => Some(operand),
        Op::Bswap | Op::BitReverse => operand.unary(node.op()),
        Op::Ctlz if operand.is_never_zero() => Some(operand.apply(Op::CtlzZeroUndef)),
        Op::Cttz if operand.is_never_zero() => Some(operand.apply(Op::CttzZeroUndef)),
        Op::Ctpop if node.vt() == I64 && operand.active_bits() <= 32 => {
            Some(operand.trunc(I32).apply(Op::Ctpop).zext(I64))
        }
        // Nothing here exploits poison, so only a value that may be undefined needs pinning.
        Op::Freeze => (!matches!(operand.op(), Op::Undef | Op::Load)).then_some(operand),
        _ => None,
    }
}

/// The linker can add a constant to a symbol's address, where relocations carry an addend.
pub fn offset_symbol(node: Value) -> Option<Value> {
    use wavebolt_mir::{Opcode, OperandKind, Os, Reloc};
    let (address, graph) = (node.arg(0), node.graph());
    let extra = i32::try_from(node.arg(1).signed_constant()?).ok().filter(|_| node.target().os() == Os::AmdHsa)?;
    let opcode =
        address.opcode().filter(|it| matches!(it, Opcode::SI_PC_ADD_REL_OFFSET | Opcode::SI_PC_ADD_REL_OFFSET64))?;
    let moved = |operand: Value| match operand.immediate()? {
        OperandKind::Symbol { symbol, offset, reloc: reloc @ (Reloc::Rel32Lo | Reloc::Rel32Hi | Reloc::Rel64) } => {
            Some(graph.immediate(OperandKind::Symbol { symbol, offset: offset.checked_add(extra)?, reloc }))
        }
        _ => None,
    };
    Some(graph.instr(opcode).args(address.operands().map(moved).collect::<Option<Values>>()?).value(I64))
}

/// A chain whose first sum cannot carry is two sums.
pub fn break_carry_chain(node: Value) -> Option<Value> {
    let [a, b, c, d] = node.args();
    let op = if node.is(Op::AddChain) { Op::Add } else { Op::Sub };
    let cannot_carry = b.is_zero() || op == Op::Add && a.known().max() + b.known().max() <= a.vt().mask();
    (cannot_carry || !node.result(1).is_used()).then(|| {
        node.replace_results(&[a.with(op, b), c.with(op, d)]);
        node
    })
}
