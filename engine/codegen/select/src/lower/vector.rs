//! Vectors: operations lane by lane, and building and indexing in terms of dwords.

use smallvec::smallvec;
use wavebolt_isa::Feature;

use crate::graph::*;

/// A lanewise operation on fewer lanes.
pub fn remake_lanes<'g>(node: Value<'g>, vt: Vt, operands: &[Value<'g>]) -> Value<'g> {
    match *operands {
        [value, amount] if node.op().is_shift() => value.shift(node.op(), amount),
        _ => node.remake_as(vt, operands),
    }
}

fn on_lanes(node: Value<'_>, first: u32, count: u32) -> Value<'_> {
    let operands =
        node.operands().map(|it| if it.vt().is_vector() { it.slice(first, it.vt().times(count)) } else { it });
    remake_lanes(node, node.vt().times(count), &operands.collect::<Values>())
}

pub(super) fn unroll(node: Value) -> Values {
    smallvec![
        node.graph().build_vector(&(0..node.vt().lanes()).map(|lane| on_lanes(node, lane, 1)).collect::<Values>())
    ]
}

pub(super) fn split_in_two(node: Value) -> Value {
    let half = node.vt().lanes() / 2;
    if half == 1 || !node.vt().lanes().is_power_of_two() {
        return unroll(node)[0];
    }
    node.graph().concat(&[on_lanes(node, 0, half), on_lanes(node, half, half)])
}

/// Lanes, each taken as soon as the vector is computed.
fn early_lanes(vector: Value<'_>, first: u32, count: u32) -> Values<'_> {
    vector.graph().at(vector, || (first..first + count).map(|lane| vector.lane(lane)).collect())
}

pub(super) fn lower_build(node: Value) -> Option<Value> {
    let (graph, vt) = (node.graph(), node.vt());
    let lanes = node.operand_list();
    let dwords: Values = match (vt.element_bits(), &*lanes) {
        (32, _) => return None,
        (64, _) => lanes.iter().flat_map(|lane| lane.halves_here()).collect(),
        (_, [_, _]) if node.target_has(Feature::Vop3p) => return None,
        (_, &[low, high]) if high.is(Op::Undef) => smallvec![low.to_bits().anyext(I32)],
        (_, &[low, high]) if low.is(Op::Undef) => smallvec![high.to_bits().zext(I32).shl(16)],
        (_, &[low, high]) => {
            smallvec![low.to_bits().zext(I32).with_flags(Op::Or, high.to_bits().zext(I32).shl(16), Flags::DISJOINT)]
        }
        _ => lanes.chunks(2).map(|pair| graph.build_vector(pair).bitcast(I32)).collect(),
    };
    Some(graph.gather(&dwords).bitcast(vt))
}

pub(super) fn lower_rearrangement(node: Value) -> Value {
    let (graph, vt) = (node.graph(), node.vt());
    let by_dwords = vt.element_bits() < 32 && (node.is(Op::Concat) || node.index().is_multiple_of(2));
    let unit = if by_dwords { 32 } else { vt.element_bits() };
    let source = |value| if by_dwords { Value::bitcast(value, Vt::dwords(value.bits() / 32)) } else { value };
    let parts: Values = match node.op() {
        Op::Concat => node.operands().flat_map(|part| early_lanes(source(part), 0, part.bits() / unit)).collect(),
        _ => early_lanes(source(node.arg(0)), node.index() * vt.element_bits() / unit, vt.bits() / unit),
    };
    graph.gather(&parts).bitcast(vt)
}

pub(super) fn lower_extract(node: Value) -> Option<Value> {
    let [vector, index] = node.args();
    let dwords = || vector.bitcast(Vt::dwords(vector.bits() / 32));
    let dword = |index| {
        if vector.bits() == 32 { dwords() } else { node.graph().node(Op::ExtractElement, I32, &[dwords(), index]) }
    };
    Some(match node.bits() {
        32 => return None,
        64 => dword(index.shl(1)).join(dword(index.shl(1) + 1)).bitcast(node.vt()),
        _ if index.is(Op::Const) => dword(index.srl(1)).srl((index & 1).shl(4)).trunc(I16).bitcast(node.vt()),
        _ if vector.bits() <= 64 => extract_by_shift(vector, index),
        _ => select_lane(vector, index),
    })
}

pub(super) fn lower_insert(node: Value) -> Option<Value> {
    let (graph, [vector, element, index], vt) = (node.graph(), node.args(), node.vt());
    let insert = |vector, element, index| graph.node(Op::InsertElement, Value::vt(vector), &[vector, element, index]);
    let dwords = || vector.bitcast(Vt::dwords(vt.bits() / 32));
    Some(match (element.bits(), index.constant().map(|lane| lane as u32)) {
        (32, _) => return None,
        (64, _) => {
            let [low, high] = element.halves_here();
            insert(insert(dwords(), low, index.shl(1)), high, index.shl(1) + 1).bitcast(vt)
        }
        (_, Some(lane)) if vt.lanes() == 2 => {
            graph.build_vector(&[0, 1].map(|n| if n == lane { element } else { vector.lane(n) }))
        }
        (_, Some(lane)) => {
            let mut parts: Values = dwords().lanes().collect();
            let part = &mut parts[lane as usize / 2];
            *part = insert(part.bitcast(V2I16), element.to_bits(), graph.i32(lane % 2)).bitcast(I32);
            graph.build_vector(&parts).bitcast(vt)
        }
        _ if vt.bits() <= 64 => insert_by_mask(vector, element, index),
        _ => select_each_lane(vector, element, index),
    })
}

fn bit_offset<'g>(vector: Value<'g>, index: Value<'g>) -> Value<'g> {
    index.shl(vector.vt().element_bits().ilog2())
}

pub fn extract_by_shift<'g>(vector: Value<'g>, index: Value<'g>) -> Value<'g> {
    let element = vector.vt().element();
    vector.bitcast(vector.vt().as_wide_int()).srl(bit_offset(vector, index)).trunc(element.as_int()).bitcast(element)
}

pub fn insert_by_mask<'g>(vector: Value<'g>, element: Value<'g>, index: Value<'g>) -> Value<'g> {
    let (vt, bits) = (vector.vt(), vector.bitcast(vector.vt().as_wide_int()));
    let mask = bits.like(vt.mask()).shl(bit_offset(vector, index));
    (mask & element.splat_to(vt).bitcast(bits.vt())).with_flags(Op::Or, !mask & bits, Flags::DISJOINT).bitcast(vt)
}

pub fn select_lane<'g>(vector: Value<'g>, index: Value<'g>) -> Value<'g> {
    (1..vector.vt().lanes()).fold(vector.lane(0), |chosen, lane| if_index_is(index, lane, vector.lane(lane), chosen))
}

pub fn select_each_lane<'g>(vector: Value<'g>, element: Value<'g>, index: Value<'g>) -> Value<'g> {
    let lanes = (0..vector.vt().lanes()).map(|lane| if_index_is(index, lane, element, vector.lane(lane)));
    vector.graph().build_vector(&lanes.collect::<Values>())
}

fn if_index_is<'g>(index: Value<'g>, lane: u32, yes: Value<'g>, no: Value<'g>) -> Value<'g> {
    index.graph().make(Op::Select, yes.vt(), &[index.compare(Cond::EQ, lane), yes, no], Attr::None, Flags::INDEXING)
}
