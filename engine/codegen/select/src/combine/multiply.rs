//! Products: by constants, in 24 bits, and 64-bit ones from 32-bit halves.

use wavebolt_isa::Feature;

use super::demanded::{cheaper_for, simplify_operand};
use crate::graph::*;

pub fn by_constant(node: Value) -> Option<Value> {
    let [left, right] = node.args();
    if let Some(factor) = right.signed_constant() {
        let shifted = || left.shl(factor.trailing_zeros());
        if (factor as u128 & node.vt().mask()).is_power_of_two() {
            return Some(shifted());
        }
        if factor < 0 && factor.unsigned_abs().is_power_of_two() {
            return Some(-shifted());
        }
        if let Some((value, amount)) = left.shift_by(Op::Shl) {
            return Some(value * right.shl(amount));
        }
        if left.is(Op::Add) && left.arg(1).is_constant() && left.has_one_use() {
            return Some(left.arg(0) * right + left.arg(1) * right);
        }
    }
    node.commuted().into_iter().find_map(|[shifted, other]| {
        let (value, amount) = shifted.sole()?.shift_by(Op::Shl)?;
        Some((value * other).shl(amount))
    })
}

fn is_vector_unit_product(node: Value) -> bool {
    node.is_divergent() && !node.vt().is_vector() && node.bits() <= 64
}

/// `x * (y + 1)` becomes `x * y + x`, which is one multiply-add.
pub fn distribute_increment(node: Value) -> Option<Value> {
    node.commuted().into_iter().filter(|_| is_vector_unit_product(node)).find_map(|[sum, other]| {
        let (value, _) = sum.with_constant(Op::Add).filter(|&(_, constant)| constant == 1)?;
        (sum.has_one_use() || sum.users().all(|user| user.is(Op::Mul))).then(|| other * value + other)
    })
}

/// Both operands as dwords, and whether they are signed, if they fit 24 bits.
fn operands_of_24_bits<'g>(operands: [Value<'g>; 2], signed: &[bool]) -> Option<([Value<'g>; 2], bool)> {
    let fits =
        |it: Value, signed| if signed { it.bits() >= 24 && it.signed_bits() <= 24 } else { it.active_bits() <= 24 };
    let signed = signed.iter().copied().find(|&signed| operands.iter().all(|&operand| fits(operand, signed)))?;
    Some((operands.map(|it| it.resize(if signed { Op::SignExtend } else { Op::ZeroExtend }, I32)), signed))
}

fn product_of_24_bits(([a, b], signed): ([Value<'_>; 2], bool)) -> [Value<'_>; 2] {
    (if signed { [Op::MulI24, Op::MulHiI24] } else { [Op::MulU24, Op::MulHiU24] }).map(|op| a.with(op, b))
}

fn without_any_extension(value: Value) -> Value {
    value.unary(Op::AnyExtend).unwrap_or(value)
}

pub fn narrow_to_24_bits(node: Value) -> Option<Value> {
    if !is_vector_unit_product(node) || node.bits() <= 16 && node.target_has(Feature::Insts16Bit) {
        return None;
    }
    let [low, high] = product_of_24_bits(operands_of_24_bits(node.args().map(without_any_extension), &[false, true])?);
    Some(if node.bits() <= 32 { low } else { low.pair(high) }.trunc(node.vt()))
}

pub fn narrow_high_to_24_bits(node: Value) -> Option<Value> {
    if node.vt() != I32 || !node.is_divergent() && node.target_has(Feature::Gfx9Insts) {
        return None;
    }
    Some(product_of_24_bits(operands_of_24_bits(node.args(), &[node.is(Op::MulHiS)])?)[1])
}

pub fn narrow_both_to_24_bits(node: Value) -> Option<Value> {
    let operands = Some(node).filter(|node| node.vt() == I32)?.args();
    node.replace_results(&product_of_24_bits(operands_of_24_bits(operands, &[node.is(Op::SMulLoHi)])?));
    Some(node)
}

pub fn drop_unused_half(node: Value) -> Option<Value> {
    let [left, right] = node.args();
    let high = if node.is(Op::UMulLoHi) { Op::MulHiU } else { Op::MulHiS };
    let only = if !node.result(1).is_used() { Op::Mul } else { Some(high).filter(|_| !node.is_used())? };
    node.graph().allows(only, node.vt()).then(|| {
        node.replace_results(&[left.with(only, right); 2]);
        node
    })
}

pub fn simplify_24_bit_operands(node: Value) -> Option<Value> {
    const USED: u128 = low_bits(24);
    let cheaper = node.args::<2>().map(|operand| cheaper_for(operand, USED, 0).unwrap_or(operand));
    if cheaper != node.args() {
        return Some(node.remake(&cheaper));
    }
    simplify_operand(node, 0, USED).or_else(|| simplify_operand(node, 1, USED))
}

pub fn high_by_constant(node: Value) -> Option<Value> {
    let (value, factor) = node.with_constant(node.op())?;
    match factor {
        0 => Some(node.like(0)),
        _ if node.is(Op::MulHiS) => (factor == 1).then(|| value.sra(node.vt().element_bits() - 1)),
        1 => Some(node.like(0)),
        _ => factor.is_power_of_two().then(|| value.srl(node.vt().element_bits() - factor.trailing_zeros())),
    }
}

/// `(ext a * ext b) >> 32` is a high multiply.
pub fn form_high_product(node: Value) -> Option<Value> {
    let (product, amount) = node.shift_by(node.op())?;
    let [left, right] = product.binary(Op::Mul).filter(|_| node.vt() == I64 && amount >= 32)?;
    let (op, extension) = match left.op() {
        Op::ZeroExtend => (Op::MulHiU, Op::ZeroExtend),
        Op::SignExtend => (Op::MulHiS, Op::SignExtend),
        _ => return None,
    };
    let reads_high_only =
        |user: Value| [Op::Srl, Op::Sra].iter().any(|&op| user.shift_by(op).is_some_and(|it| it.1 >= 32));
    if left.arg(0).vt() != I32 || node.target_has(Feature::CiInsts) && !product.users().all(reads_high_only) {
        return None;
    }
    let narrow = right.trunc(I32);
    (narrow.convert(extension, I64) == right).then(|| {
        let high = left.arg(0).with(op, narrow).shift(node.op(), amount - 32);
        if node.is(Op::Sra) { high.sext(I64) } else { high.zext(I64) }
    })
}

/// A wide `a * b + c` from one 32-by-32-bit multiply-add, plus the cross terms that are not known to be zero.
pub fn wide_multiply_add(node: Value) -> Option<Value> {
    let scalar_unit_can = !node.is_divergent() && node.target_has(Feature::Gfx9Insts);
    if node.vt().is_vector()
        || !(33..=64).contains(&node.bits())
        || !node.target_has(Feature::CiInsts)
        || scalar_unit_can
    {
        return None;
    }
    let [product, addend] = node.commuted().into_iter().find(|[product, _]| product.is(Op::Mul))?;
    let only_added =
        product.users().all(|user| matches!(user.op(), Op::Add | Op::PtrAdd)) && product.users().count() < 3;
    if !only_added && !node.target_has(Feature::FullRate64Ops) {
        return None;
    }
    let factors = product.args::<2>();
    let unsigned = factors.map(|factor| factor.active_bits() <= 32);
    let signed = unsigned != [true; 2] && factors.iter().all(|factor| factor.signed_bits() <= 32);
    let factors = factors.map(|factor| factor.anyext(I64));
    let lows = factors.map(|factor| factor.trunc(I32));
    let op = if signed { Op::MadI64I32 } else { Op::MadU64U32 };
    let [mut sum, _] = node.graph().node2(op, [I64, I1], &[lows[0], lows[1], addend.anyext(I64)]);
    if !signed && unsigned != [true; 2] {
        let [low, mut high] = sum.halves_here();
        if !unsigned[0] {
            high = factors[0].halves_here()[1] * lows[1] + high;
        }
        if !unsigned[1] {
            high = lows[0] * factors[1].halves_here()[1] + high;
        }
        sum = low.join(high);
    }
    Some(sum.trunc(node.vt()))
}
