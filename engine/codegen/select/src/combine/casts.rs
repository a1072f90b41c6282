//! Integer extensions and truncations.

use super::uniform::would_widen;
use crate::graph::*;
use crate::legality::Legality;

pub fn truncation_is_free(from: Vt, to: Vt) -> bool {
    to.bits() < from.bits() && to.bits().is_multiple_of(32)
}

pub fn zero_extension_is_free(from: Vt, to: Vt) -> bool {
    matches!((from, to), (I16, I32 | I64) | (I32, I64))
}

/// Whether it is good to move an operation like `node` into `vt`. Sixteen bits are legal, but never a gain.
pub fn is_desirable(node: Value, vt: Vt) -> bool {
    vt != I16 && node.target().is_legal_type(vt)
}

pub fn zero_extend(node: Value) -> Option<Value> {
    let (inner, vt) = (node.arg(0), node.vt());
    let narrow = inner.vt().element_bits();
    match inner.op() {
        Op::Truncate => {
            let source = inner.arg(0);
            let dropped = low_bits(source.vt().element_bits().min(vt.element_bits())) & !low_bits(narrow);
            if source.bits_are_zero(dropped) {
                return Some(source.resize(Op::ZeroExtend, vt));
            }
            if super::loads::narrow_in_place(inner) {
                return Some(node);
            }
            node.graph().allows(Op::And, vt).then(|| source.resize(Op::AnyExtend, vt).revisit().zext_in_reg(narrow))
        }
        Op::And => {
            let (truncated, mask) = inner.with_constant(Op::And)?;
            let source = truncated.unary(Op::Truncate)?;
            (!truncation_is_free(source.vt(), inner.vt()) || !zero_extension_is_free(inner.vt(), vt))
                .then(|| source.resize(Op::AnyExtend, vt) & mask)
        }
        Op::Shl | Op::Srl if inner.has_one_use() && !zero_extension_is_free(inner.vt(), vt) => {
            let (extended, amount) = inner.shift_by(inner.op())?;
            let loses_bits = inner.is(Op::Shl) && amount > extended.known().leading_zeros();
            (extended.is(Op::ZeroExtend) && !loses_bits).then(|| extended.zext(vt).shift(inner.op(), amount))
        }
        _ => None,
    }
}

pub fn sign_extend(node: Value) -> Option<Value> {
    let (inner, vt) = (node.arg(0), node.vt());
    let narrow = inner.vt().element_bits();
    if let Some(source) = inner.unary(Op::Truncate) {
        if source.signed_bits() <= narrow {
            return Some(source.resize(Op::SignExtend, vt));
        }
        if super::loads::narrow_in_place(inner) {
            return Some(node);
        }
        if node.before(Stage::VectorsLegal) || node.target().is_legal_type(inner.vt()) && !vt.is_vector() {
            return Some(source.resize(Op::AnyExtend, vt).sext_in_reg(narrow));
        }
    }
    if inner.vt() == I1 && inner.has_one_use() && !inner.arg_is_comparison() {
        return inner.not_operand().map(|value| value.zext(vt) + -1);
    }
    let zero_extends = !inner.is(Op::Load) && node.graph().allows(Op::ZeroExtend, vt) && inner.is_non_negative();
    zero_extends.then(|| inner.zext(vt))
}

impl Value<'_> {
    fn arg_is_comparison(self) -> bool {
        self.operands().next().is_some_and(|operand| operand.is(Op::SetCc))
    }
}

pub fn any_extend(node: Value) -> Option<Value> {
    let (inner, vt) = (node.arg(0), node.vt());
    if let Some(source) = inner.unary(Op::Truncate) {
        return Some(if super::loads::narrow_in_place(inner) { node } else { source.resize(Op::AnyExtend, vt) });
    }

    let (truncated, mask) = inner.with_constant(Op::And)?;
    let source = truncated.unary(Op::Truncate).filter(|source| !truncation_is_free(source.vt(), inner.vt()))?;
    Some(source.resize(Op::AnyExtend, vt) & mask)
}

/// An extension of a choice between constants is a choice between extended constants.
pub fn extend_select(node: Value) -> Option<Value> {
    let inner = node.arg(0);
    let [condition, yes, no] = inner.is(Op::Select).then(|| inner.args())?;
    let op = if node.is(Op::AnyExtend) { Op::SignExtend } else { node.op() };
    let is_free = node.is(Op::ZeroExtend) && zero_extension_is_free(inner.vt(), node.vt());
    (yes.is(Op::Const) && no.is(Op::Const) && !is_free)
        .then(|| condition.select(yes.convert(op, node.vt()), no.convert(op, node.vt())))
}

pub fn sign_extend_in_register(node: Value) -> Option<Value> {
    let inner = node.arg(0);
    let (bits, width) = (node.inner_type().element_bits(), node.vt().element_bits());
    if inner.signed_bits() <= bits {
        return Some(inner);
    }
    match inner.op() {
        Op::SignExtendInReg if bits < inner.inner_type().element_bits() => Some(inner.arg(0).sext_in_reg(bits)),
        Op::SignExtend | Op::AnyExtend if inner.arg(0).signed_bits() <= bits => Some(inner.arg(0).sext(node.vt())),
        Op::ZeroExtend if inner.arg(0).vt().element_bits() == bits => Some(inner.arg(0).sext(node.vt())),
        _ if width <= 128 && inner.bits_are_zero(1 << (bits - 1)) => Some(inner.zext_in_reg(bits)),
        Op::Srl => {
            let (value, amount) = inner.shift_by(Op::Srl).filter(|it| it.1 + bits <= width)?;
            let narrows = value.is(Op::Load) && super::loads::narrowed(node).is_some();
            (width - bits - amount < value.sign_bits() && !narrows).then(|| value.sra(amount))
        }
        _ => None,
    }
}

pub fn merge_assertions(node: Value) -> Option<Value> {
    let inner = node.arg(0);
    if inner.is(node.op()) && inner.attr() == node.attr() {
        return Some(inner);
    }
    let source = inner.unary(Op::Truncate).filter(|source| source.is(node.op()))?;
    let bits = node.inner_type().bits();
    (source.inner_type().bits() <= inner.bits() && bits < source.inner_type().bits() && inner.has_one_use())
        .then(|| source.arg(0).inner(node.op(), bits).trunc(node.vt()))
}

pub fn truncate_early(node: Value) -> Option<Value> {
    let (inner, vt) = (node.arg(0), node.vt());
    let graph = node.graph();
    if node.has_one_use() && node.users().all(|user| user.is(Op::AnyExtend)) {
        return None;
    }
    match inner.op() {
        Op::SignExtendInReg if inner.has_one_use() && inner.inner_type().bits() < vt.element_bits() => {
            (!would_widen(node, vt)).then(|| inner.arg(0).trunc(vt).sext_in_reg(inner.inner_type().bits()))
        }
        Op::ExtractElement
            if node.reached(Stage::TypesLegal) && node.before(Stage::VectorsLegal) && inner.has_one_use() =>
        {
            let (vector, lane) = inner.extracted_lane().filter(|_| vt != I1)?;
            let ratio = inner.bits() / vt.bits();
            let narrow = vt.vector(vector.vt().lanes() * ratio);
            graph.allows_type(narrow).then(|| vector.bitcast(narrow).lane(lane * ratio))
        }
        Op::Select if inner.has_one_use() && truncation_is_free(inner.vt(), vt) && graph.allows(Op::Select, vt) => {
            Some(inner.arg(0).select(inner.arg(1).trunc(vt), inner.arg(2).trunc(vt)))
        }
        Op::Shl if inner.has_one_use() && graph.allows(Op::Shl, vt) && is_desirable(node, vt) && vt != I1 => {
            (inner.arg(1).known().max() < vt.element_bits().into()).then(|| inner.arg(0).trunc(vt).shl(inner.arg(1)))
        }
        Op::BuildVector
            if node.before(Stage::VectorsLegal) && inner.has_one_use() && graph.allows_type(vt.element()) =>
        {
            truncation_is_free(inner.vt().element(), vt.element())
                .then(|| graph.build_vector(&inner.operands().map(|it| it.trunc(vt.element())).collect::<Values>()))
        }
        _ => None,
    }
}

/// `trunc (x op c)` is computed in the narrow type.
pub fn narrow_operation(node: Value) -> Option<Value> {
    let (inner, vt) = (node.arg(0), node.vt());
    if let Some(vector) = inner.unary(Op::Bitcast).filter(|it| {
        it.vt().is_vector() && it.vt().element() == vt && (vt.bits() == 32 || node.before(Stage::VectorsLegal))
    }) {
        return Some(vector.lane(0));
    }
    let narrowable = matches!(inner.op(), Op::Add | Op::Sub | Op::Mul) || inner.op().is_logic();
    let allowed = node.before(Stage::VectorsLegal) && (!vt.is_vector() || node.target().is_legal(inner.op(), vt));
    (narrowable && allowed && inner.has_one_use() && inner.operands().any(|it| it.is_constant()))
        .then(|| inner.arg(0).trunc(vt).with(inner.op(), inner.arg(1).trunc(vt)))
}

/// A few low bits of a 64-bit shift need only the low dword.
pub fn narrow_wide_shift(node: Value) -> Option<Value> {
    let (inner, vt) = (node.arg(0), node.vt());
    if vt.element_bits() >= 32 || inner.vt().element_bits() <= 32 || !inner.op().is_shift() || vt.is_vector() {
        return None;
    }
    let limit = if inner.is(Op::Shl) { 31 } else { 32 - vt.bits() };
    (inner.arg(1).known().max() <= limit.into())
        .then(|| inner.arg(0).trunc(I32).revisit().shift(inner.op(), inner.arg(1)).trunc(vt))
}
