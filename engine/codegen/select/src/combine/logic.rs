//! And, or and xor.

use wavebolt_isa::Feature;

use super::casts::{is_desirable, truncation_is_free, zero_extension_is_free};
use crate::constants::is_inline;
use crate::graph::*;

pub fn same_operands(node: Value) -> Option<Value> {
    let [left, right] = node.args();
    (left == right).then(|| if node.is(Op::Xor) { node.like(0) } else { left })
}

pub fn known_result(node: Value) -> Option<Value> {
    node.arg(1).splat()?;
    node.known().constant().map(|bits| node.like(bits))
}

pub fn absorb_mask(node: Value) -> Option<Value> {
    let (value, mask) = node.with_constant(Op::And)?;
    match value.op() {
        Op::Or if value.arg(1).splat().is_some_and(|set| mask & !set == 0) => Some(node.arg(1)),
        Op::AnyExtend if value.arg(0).bits_are_zero(!mask) && mask <= value.arg(0).vt().mask() => {
            Some(value.arg(0).zext(node.vt()))
        }
        Op::SignExtend if mask == value.arg(0).vt().mask() => Some(value.arg(0).zext(node.vt())),
        _ => None,
    }
}

/// `(a & c1) | (b & c2)` becomes `(a | b) & (c1 | c2)` where no stray bits get through.
pub fn merge_masks(node: Value) -> Option<Value> {
    let [left, right] = node.args();
    let ([a, first], [b, second]) = (left.binary(Op::And)?, right.binary(Op::And)?);
    if !left.has_one_use() && !right.has_one_use() {
        return None;
    }
    if let (Some(c1), Some(c2)) = (first.constant(), second.constant())
        && a.bits_are_zero(c2 & !c1)
        && b.bits_are_zero(c1 & !c2)
    {
        return Some((a | b) & (c1 | c2));
    }
    (a == b).then(|| a & (first | second))
}

pub fn absorb_in_or(node: Value) -> Option<Value> {
    if let Some((masked, set)) = node.with_constant(Op::Or)
        && let Some((value, mask)) = masked.sole().and_then(|it| it.with_constant(Op::And))
        && mask & set != 0
    {
        return Some((value | set) & (mask | set));
    }
    node.commuted().into_iter().filter(|[inner, _]| inner.op().is_logic()).find_map(|[inner, other]| {
        inner.commuted().into_iter().find_map(|[a, b]| match inner.op() {
            Op::And if a == other => Some(other),
            Op::And if a.not_operand() == Some(other) => Some(b | other),
            Op::Xor if a == other => Some(b | other),
            _ => None,
        })
    })
}

/// `f(a) op f(b)` becomes `f(a op b)`.
pub fn hoist_common_operation(node: Value) -> Option<Value> {
    let [left, right] = node.args();
    let (graph, hand) = (node.graph(), left.op());
    if hand != right.op() || left.operands().len() == 0 || left.attr() != right.attr() {
        return None;
    }
    let (a, b) = (left.arg(0), right.arg(0));
    let sole = [left, right].iter().filter(|it| it.has_one_use()).count();
    let worthwhile = match hand {
        _ if a.vt() != b.vt() || !graph.allows(node.op(), a.vt()) => false,
        Op::AnyExtend | Op::ZeroExtend | Op::SignExtend => {
            let kept_wide = node.reached(Stage::TypesLegal) && hand == Op::AnyExtend && !is_desirable(node, a.vt());
            sole > 0 && !kept_wide && !super::uniform::would_widen(node, a.vt())
        }
        Op::SignExtendInReg => sole > 0,
        Op::Truncate => {
            let free = zero_extension_is_free(node.vt(), a.vt()) && truncation_is_free(a.vt(), node.vt());
            sole > 0 && !free && crate::legality::Legality::is_legal_type(node.target(), a.vt())
        }
        Op::Shl | Op::Srl | Op::Sra | Op::And => sole == 2 && left.arg(1) == right.arg(1),
        Op::Bswap => sole == 2,
        Op::Bitcast => {
            node.before(Stage::VectorsLegal) && a.vt().is_int() && (!node.vt().is_vector() || a.vt().is_vector())
        }
        _ => false,
    };
    worthwhile.then(|| {
        let operands: Values = [a.with(node.op(), b)].into_iter().chain(left.operands().skip(1)).collect();
        graph.make(hand, node.vt(), &operands, left.attr(), Flags::empty())
    })
}

/// `((a << n) op z) op (b << n)` becomes `((a op b) << n) op z`.
pub fn factor_shifts(node: Value) -> Option<Value> {
    let op = node.op();
    node.commuted().into_iter().find_map(|[inner, shifted]| {
        if !inner.is(op) || !shifted.op().is_shift() || !inner.has_one_use() || !shifted.has_one_use() {
            return None;
        }
        let same_shift = |it: Value| it.is(shifted.op()) && it.arg(1).id() == shifted.arg(1).id() && it.has_one_use();
        let [twin, rest] = inner.commuted().into_iter().find(|&[twin, _]| same_shift(twin))?;
        Some(twin.arg(0).with(op, shifted.arg(0)).shift(shifted.op(), shifted.arg(1)).with(op, rest))
    })
}

pub fn xor_to_or(node: Value) -> Option<Value> {
    let [left, right] = node.args();
    (node.bits() > 1 && left.shares_no_bits_with(right)).then(|| left.with_flags(Op::Or, right, Flags::DISJOINT))
}

pub fn push_not_inwards(node: Value) -> Option<Value> {
    let [value, constant] = node.args();
    let is_sole_comparison = |it: Value| it.is(Op::SetCc) && it.has_one_use();
    if constant.is_one() && value.is(Op::ZeroExtend) && value.has_one_use() && value.arg(0).is(Op::SetCc) {
        return Some((!value.arg(0)).revisit().zext(node.vt()));
    }
    if let Some([a, b]) = value.sole().and_then(|it| it.binary(Op::And)).filter(|[_, b]| *b == constant) {
        return Some(!a & b);
    }
    node.not_operand()?;
    match value.op() {
        Op::SetCc => {
            let [left, right] = value.args();
            let inverse = Attr::Cond(value.cond().inverse(left.vt().is_float()));
            Some(
                node.graph()
                    .at(value, || node.graph().make(Op::SetCc, node.vt(), &[left, right], inverse, value.flags())),
            )
        }
        Op::And | Op::Or
            if value.has_one_use() && value.operands().any(|it| is_sole_comparison(it) || it.is(Op::Const)) =>
        {
            let [a, b] = value.args().map(|it| node.graph().at(it, || !it).revisit());
            Some(if value.is(Op::And) { a | b } else { a & b })
        }
        Op::Sub if value.arg(0).is_zero() => Some(value.arg(1) + -1),
        Op::Add if value.arg(1).is_all_ones() => Some(-value.arg(0)),
        _ => None,
    }
}

/// A 64-bit operation with a constant is done in halves if a half is trivial or the constant needs two moves.
pub fn split_wide_constant(node: Value) -> Option<Value> {
    let (value, constant) = node.with_constant(node.op()).filter(|_| node.vt() == I64)?;
    if node.before(Stage::TypesLegal) && !node.is(Op::Xor) || node.is(Op::Or) && node.before(Stage::VectorsLegal) {
        return None;
    }
    let halves = [constant as u32, (constant >> 32) as u32];
    let trivial = halves.iter().any(|&half| half == 0 || half == u32::MAX && !node.is(Op::Xor));
    let is_literal = node.arg(1).has_one_use() && !is_inline(node.arg(1));
    if !trivial && (!is_literal || node.target_has(Feature::Literals64Bit) && !node.is_divergent()) {
        return None;
    }
    let [low, high] = value.halves().map(Value::revisit);
    Some(low.with(node.op(), halves[0]).join(high.with(node.op(), halves[1])))
}

pub fn or_into_low_half(node: Value) -> Option<Value> {
    if node.vt() != I64 || node.before(Stage::VectorsLegal) {
        return None;
    }
    let [left, right] = node.args();
    let (wide, narrow) = if right.is(Op::ZeroExtend) { (left, right) } else { (right, left) };
    let narrow = narrow.unary(Op::ZeroExtend).filter(|narrow| narrow.vt() == I32)?;
    let [low, high] = wide.halves();
    Some((low | narrow).revisit().join(high))
}

/// A byte or word that is shifted and masked in place is an extraction that SDWA can absorb.
pub fn extract_aligned_field(node: Value) -> Option<Value> {
    let (shifted, mask) =
        node.with_constant(Op::And).filter(|_| node.vt() == I32 && node.reached(Stage::TypesLegal))?;
    let (value, amount) = shifted.shift_by(Op::Srl)?;
    let position = Some(mask.trailing_zeros()).filter(|&position| position > 0 && mask != 0)?;
    let width = mask_length(mask >> position).filter(|width| matches!(width, 8 | 16))?;
    let offset = position + amount;
    (node.target_has(Feature::Sdwa) && offset % width == 0 && offset < 32)
        .then(|| value.with2(Op::BfeU32, offset, width).inner(Op::AssertZext, width).shl(position))
}

/// `x & sext(mask)` is a selection.
pub fn mask_to_select(node: Value) -> Option<Value> {
    node.commuted()
        .into_iter()
        .filter(|_| node.vt() == I32 && node.reached(Stage::TypesLegal))
        .find_map(|[value, mask]| Some(mask.unary(Op::SignExtend).filter(|mask| mask.is_lane_mask())?.select(value, 0)))
}

/// `(a & m) | (b & ~m)` becomes `((a ^ b) & m) ^ b`, which needs no complement.
pub fn merge_by_mask(node: Value) -> Option<Value> {
    node.commuted().into_iter().filter(|_| node.vt().is_scalar_int() && node.bits() > 1).find_map(|[set, clear]| {
        [set, clear].iter().all(|it| it.is(Op::And) && it.has_one_use()).then_some(())?;
        let (mask, b) = clear.commuted().into_iter().find_map(|[not, b]| Some((not.sole()?.not_operand()?, b)))?;
        let [_, a] = set.commuted().into_iter().find(|&[it, _]| it == mask)?;
        Some(((a ^ b) & mask) ^ b)
    })
}
