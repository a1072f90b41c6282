//! Stores: truncating them, dropping useless ones, and giving them the types that the hardware moves.

use super::chains::distance;
use super::demanded::{cheaper_for, simplify_operand};
use super::loads::dword_type;
use crate::addressing::Offsets;
use crate::graph::*;
use crate::legality::Legality;
use crate::lower;

fn is_truncating(store: Value) -> bool {
    store.access().vt != store.arg(2).vt()
}

/// The same store of the same bits, in another type.
fn store_instead<'g>(store: Value<'g>, value: Value<'g>) -> Value<'g> {
    store.graph().store(store.arg(0), store.arg(1), value, store.access().part(0, value.vt()))
}

pub fn store_before_bitcast(node: Value) -> Option<Value> {
    let (cast, source) = (node.arg(2), node.arg(2).unary(Op::Bitcast)?);
    let (from, to) = (cast.vt().element_bits(), source.vt().element_bits());
    let helps = cast.vt().element() != I32 && (from < to || to >= 32);
    let is_fast = node.target().alignment_is_fast(&node.access().part(0, source.vt()));
    (helps && is_fast && !is_truncating(node) && node.access().is_simple() && node.before(Stage::VectorsLegal))
        .then(|| store_instead(node, source))
}

pub fn drop_useless(node: Value) -> Option<Value> {
    let [chain, address, value] = node.args();
    let same_place = |other: Value| other.arg(1).id() == address.id() && other.access().vt == node.access().vt;
    let writes_back = value.is(Op::Load) && value.chain() == chain && same_place(value);
    let repeats = chain.is(Op::Store) && chain.arg(2) == value && same_place(chain) && chain.access().is_simple();
    (node.access().is_simple() && (value.is(Op::Undef) || writes_back || repeats)).then_some(chain)
}

/// Removes the store just before this one, if this one covers it.
pub fn drop_overwritten(node: Value) -> Option<Value> {
    let earlier =
        node.arg(0).sole().filter(|it| it.is(Op::Store) && it.access().is_simple() && node.access().is_simple())?;
    let start = u32::try_from(distance(node, earlier)?).ok()?;
    (start + earlier.access().vt.bytes() <= node.access().vt.bytes()).then(|| {
        earlier.replace_with(earlier.arg(0));
        node
    })
}

pub fn store_float_as_integer(node: Value) -> Option<Value> {
    let value = node.arg(2);
    (value.is(Op::Const)
        && matches!(value.vt(), F32 | F64)
        && node.access().is_simple()
        && node.before(Stage::VectorsLegal))
    .then(|| store_instead(node, value.to_bits()))
}

pub fn simplify_truncated_value(node: Value) -> Option<Value> {
    let (value, kept) = (node.arg(2), node.access().vt.mask());
    if !is_truncating(node) || !value.vt().is_scalar_int() {
        return None;
    }
    if value.op().is_extension() && value.arg(0).vt() == node.access().vt && node.graph().allows_type(node.access().vt)
    {
        return Some(store_instead(node, value.arg(0)));
    }
    let masked =
        value.constant().filter(|&bits| bits & !kept != 0 && !value.is_all_ones()).map(|bits| value.like(bits & kept));
    simplify_operand(node, 2, kept)
        .or_else(|| Some(node.remake(&[node.arg(0), node.arg(1), cheaper_for(value, kept, 0).or(masked)?])))
}

pub fn absorb_truncation(node: Value) -> Option<Value> {
    let source = node.arg(2).sole()?.unary(Op::Truncate)?;
    let is_native = matches!((source.vt(), node.access().vt), (I32, I8 | I16) | (I16, I8));
    (is_native && node.target().is_legal_type(source.vt())).then(|| node.remake(&[node.arg(0), node.arg(1), source]))
}

pub fn split_misaligned(node: Value) -> Option<Value> {
    let (access, target) = (node.access(), node.target());
    let splits = !is_truncating(node) && target.is_legal_type(access.vt) && !target.allows_alignment(access);
    (splits && access.is_simple() && node.before(Stage::TypesLegal)).then(|| lower::split_store(node))
}

pub fn store_as_dwords(node: Value) -> Option<Value> {
    let value = node.arg(2);
    let vt = dword_type(node, value.vt()).filter(|_| node.access().is_simple())?;
    Some(store_instead(node, value.bitcast(vt)))
}
