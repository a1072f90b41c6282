//! Loads: extending them, narrowing them, and giving them the types that the hardware moves.

use super::casts::truncation_is_free;
use super::chains::distance;
use crate::addressing::Offsets;
use crate::graph::*;
use crate::legality::Legality;
use crate::lower;

/// The load, if `value` is the data of an ordinary one.
fn simple_load(value: Value) -> Option<Value> {
    (value.is(Op::Load) && value.access().is_simple()).then_some(value)
}

/// A load of `vt` in place of `load`, at a byte offset. What followed the old one follows the new one.
fn reload(load: Value<'_>, vt: Vt, offset: u32, access: Access) -> Value<'_> {
    let graph = load.graph();
    let new = graph.at(load, || graph.load(vt, load.arg(0), load.arg(1).offset_by(offset, Flags::NUW), access));
    graph.replace(load.chain(), new.chain());
    new.revisit()
}

fn extends_natively(node: Value, vt: Vt, memory: Vt) -> bool {
    matches!((vt, memory), (I32, I8 | I16) | (I16, I8)) && node.target().is_legal_type(vt)
}

pub fn drop_unused(node: Value) -> Option<Value> {
    simple_load(node).filter(|load| !load.is_used())?;
    node.chain().replace_with(node.arg(0));
    Some(node)
}

pub fn forward_stored_value(node: Value) -> Option<Value> {
    let store = Some(simple_load(node)?.arg(0)).filter(|store| store.is(Op::Store) && store.access().is_simple())?;
    let (loaded, stored, value) = (node.access(), store.access(), store.arg(2));
    let offset = u32::try_from(distance(store, node)?).ok().filter(|it| it + loaded.vt.bytes() <= stored.vt.bytes())?;
    let forwarded = if loaded.vt == stored.vt && value.vt() == node.vt() && loaded.extension == Extension::None {
        value
    } else if value.vt().is_scalar_int() && node.vt().is_scalar_int() && (offset == 0 || node.before(Stage::TypesLegal))
    {
        loaded.extension.apply(value.srl(8 * offset).resize(Op::AnyExtend, node.vt()), loaded.vt)
    } else {
        (value.bits() == node.bits() && loaded.vt.bits() == node.bits()).then(|| value.bitcast(node.vt()))?
    };
    node.replace_results(&[forwarded, store]);
    Some(node)
}

/// Splitting before legalization lets the shifts and masks that join the parts be simplified.
pub fn split_misaligned(node: Value) -> Option<Value> {
    let access = simple_load(node).filter(|_| node.before(Stage::TypesLegal))?.access();
    let splits =
        access.vt == node.vt() && node.target().is_legal_type(node.vt()) && !node.target().allows_alignment(access);
    splits.then(|| {
        node.replace_results(&lower::split_load(node));
        node
    })
}

/// The integer or vector of dwords in which an access of an illegal type is best made.
pub fn dword_type(node: Value, vt: Vt) -> Option<Vt> {
    let is_awkward = vt.element() != I32 && !node.target().is_legal_type(vt) && vt.bits().is_multiple_of(8);
    match vt.bytes() {
        _ if !is_awkward || node.reached(Stage::TypesLegal) || node.access().vt != vt => None,
        1 | 2 | 4 => vt.is_vector().then(|| vt.as_wide_int()),
        bytes => bytes.is_multiple_of(4).then(|| Vt::dwords(bytes / 4)),
    }
}

pub fn load_as_dwords(node: Value) -> Option<Value> {
    let feeds_volatile = node.users().any(|user| user.memory().is_some_and(Access::is_volatile));
    let vt = dword_type(simple_load(node).filter(|_| !feeds_volatile)?, node.vt())?;
    node.replace_with(reload(node, vt, 0, node.access().part(0, vt)).bitcast(node.vt()));
    Some(node)
}

/// The scalar unit loads whole dwords, so a smaller aligned constant is loaded as one.
pub fn widen_scalar_load(node: Value) -> Option<Value> {
    let access = node.access();
    let is_small = access.vt.bits() < 32 && access.align >= 4 && node.reached(Stage::Legal);
    if !is_small || node.is_divergent() || !access.is_constant() || !access.is_simple() {
        return None;
    }
    let dword = access.extension.apply(reload(node, I32, 0, access.part(0, I32)), access.vt);
    node.replace_with(dword.resize(access.extension.op(), node.vt().as_int()).bitcast(node.vt()));
    Some(node)
}

/// An extension of a load is an extending load.
pub fn extend(node: Value) -> Option<Value> {
    let (load, vt) = (node.arg(0), node.vt());
    let access = Some(load).filter(|load| load.is(Op::Load) && !vt.is_vector())?.access();
    let extension = match (Extension::of(node.op()), access.extension) {
        (wanted, Extension::None | Extension::Any) => wanted,
        (Extension::Any, own) => own,
        (wanted, own) => Some(own).filter(|_| own == wanted)?,
    };
    let before_legal = node.before(Stage::VectorsLegal) && access.is_simple();
    // A comparison with a constant can be made on the extended value instead.
    let can_extend = |user: &Value| {
        user.is(Op::SetCc)
            && !node.is(Op::AnyExtend)
            && user.arg(1).is(Op::Const)
            && !(node.is(Op::ZeroExtend) && user.cond().is_signed())
    };
    let others_can_truncate = access.extension == Extension::None
        && (truncation_is_free(vt, load.vt()) || load.users().all(|user| user == node || can_extend(&user)));
    if !(before_legal || extends_natively(node, vt, access.vt)) || !load.has_one_use() && !others_can_truncate {
        return None;
    }
    let extended = reload(load, vt, 0, Access { extension, ..*access });
    for test in load.users().filter(can_extend).collect::<Values>() {
        test.replace_with(node.graph().at(load, || extended.compare(test.cond(), test.arg(1).convert(node.op(), vt))));
    }
    node.replace_with(extended);
    if !load.is_dead() {
        load.replace_with(node.graph().at(load, || extended.trunc(load.vt())));
    }
    Some(node)
}

/// Changes how an extending load extends, for all its users.
fn extend_differently<'g>(node: Value<'g>, load: Value<'g>, extension: Extension) -> Option<Value<'g>> {
    let access = load.access();
    let is_ours = access.extension == Extension::Any || access.extension != Extension::None && load.has_one_use();
    let allowed =
        extends_natively(node, node.vt(), access.vt) || node.before(Stage::VectorsLegal) && access.is_simple();
    (is_ours && allowed).then(|| {
        let new = reload(load, node.vt(), 0, Access { extension, ..*access });
        node.replace_with(new);
        if !load.is_dead() {
            load.replace_with(new);
        }
        node
    })
}

pub fn mask_to_zero_extension(node: Value) -> Option<Value> {
    let (load, _) =
        node.with_constant(Op::And).filter(|&(load, mask)| load.is(Op::Load) && mask == load.access().vt.mask())?;
    extend_differently(node, load, Extension::Zero)
}

pub fn sign_extend_in_place(node: Value) -> Option<Value> {
    let load = Some(node.arg(0)).filter(|load| load.is(Op::Load) && load.access().vt == node.inner_type())?;
    extend_differently(node, load, Extension::Sign)
}

/// Whether a narrower access is a gain. Below a dword it is not, if the scalar unit could do the wide one.
fn narrowing_helps(load: Value, vt: Vt) -> bool {
    vt.bits() >= 32 || load.access().vt.bits() < 32
}

/// The load of which `node` keeps only a part, that part's offset in bytes, and the access that reads just it.
pub fn narrowed(node: Value) -> Option<(Value, u32, Access)> {
    let (mut source, mut extension, mut width) = (node.arg(0), Extension::Any, node.bits());
    let mut offset = 0;
    match node.op() {
        _ if node.vt().is_vector() => return None,
        Op::SignExtendInReg => (extension, width) = (Extension::Sign, node.inner_type().bits()),
        Op::And => (extension, width) = (Extension::Zero, mask_length(node.arg(1).constant()?)?),
        Op::Srl | Op::Sra => {
            offset = node.shift_by(node.op())?.1;
            let loaded = simple_load(source)?.access();
            extension = if node.is(Op::Srl) { Extension::Zero } else { Extension::Sign };
            let fills_alike =
                matches!(loaded.extension, Extension::None | Extension::Any) || loaded.extension == extension;
            width = loaded.vt.bits().checked_sub(offset).filter(|_| fills_alike)?;
        }
        _ => {}
    }
    if offset == 0
        && let Some((shifted, amount)) = source.sole().and_then(|it| it.shift_by(Op::Srl))
    {
        (source, offset) = (shifted, amount);
    }
    let load = simple_load(source)?.sole()?;
    let (vt, old) = (Vt::int(width), load.access());
    let is_round = width >= 8 && width.is_power_of_two() && offset % 8 == 0;
    let is_inside = offset + width <= old.vt.bits() && (width < old.vt.bits() || node.is(Op::Truncate));
    let access = Access { extension, ..old.part(offset / 8, vt) };
    let is_available = vt == node.vt() || node.before(Stage::VectorsLegal) || extends_natively(node, node.vt(), vt);
    (is_round
        && is_inside
        && is_available
        && narrowing_helps(load, vt)
        && (offset == 0 || node.target().allows_alignment(&access)))
    .then_some((load, offset / 8, access))
}

pub fn narrow(node: Value) -> Option<Value> {
    let (load, offset, access) = narrowed(node)?;
    Some(reload(load, node.vt(), offset, access))
}

/// Narrows the load under a truncation, for the sake of the extension above it.
pub fn narrow_in_place(truncation: Value) -> bool {
    narrow(truncation).map(|load| truncation.replace_with(load)).is_some()
}

pub fn load_as_cast_type(node: Value) -> Option<Value> {
    let (load, vt) = (Some(node.arg(0)).filter(|load| load.is(Op::Load))?.sole()?, node.vt());
    let (from, to) = (load.vt().element_bits(), vt.element_bits());
    let access = load.access().part(0, vt);
    let helps = load.vt().element() != I32 && (from < to || to >= 32) && node.target().alignment_is_fast(&access);
    (helps && load.access().vt == load.vt() && load.access().is_simple() && node.before(Stage::VectorsLegal))
        .then(|| reload(load, vt, 0, access))
}

/// Reads only the lanes that are used.
pub fn load_one_lane(node: Value) -> Option<Value> {
    let first = if node.is(Op::ExtractElement) { node.extracted_lane()?.1 } else { node.index() };
    let source = node.arg(0).sole()?;
    let load = simple_load(source.unary(Op::Bitcast).unwrap_or(source))?.sole()?;
    let offset = first * node.vt().element_bits() / 8;
    let access = load.access().part(offset, node.vt());
    let is_due = node.is(Op::ExtractSubvector) || node.reached(Stage::VectorsLegal) && matches!(node.vt(), I32 | I16);
    let is_plain = load.access().vt == load.vt() && node.vt().element_bits().is_multiple_of(8);
    (is_due && is_plain && narrowing_helps(load, node.vt()) && node.target().alignment_is_fast(&access))
        .then(|| reload(load, node.vt(), offset, access))
}

/// Two neighbouring loads that only form a pair are one load.
pub fn join_adjacent(node: Value) -> Option<Value> {
    let [low, high] =
        node.args().map(|half| simple_load(half).filter(|it| it.access().vt == it.vt() && it.all_users().count() == 1));
    let (low, high) = (low?, high?);
    let access = low.access().part(0, node.vt());
    let adjacent = low.arg(0) == high.arg(0) && distance(low, high) == Some(low.vt().bytes().into());
    (adjacent && node.before(Stage::VectorsLegal) && node.target().alignment_is_fast(&access))
        .then(|| reload(low, node.vt(), 0, access))
}
