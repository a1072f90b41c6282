//! Cutting loads and stores down to what one instruction moves: bytes, words and runs of dwords.

use wavebolt_isa::{Feature, space};

use crate::addressing::Offsets;
use crate::graph::*;
use crate::legality::Legality;

/// The type in which a whole value goes to and from memory.
fn memory_type(vt: Vt) -> Vt {
    if vt.bits() < 32 { vt.as_int() } else { Vt::dwords(vt.bits() / 32) }
}

/// The most dwords that one vector-unit access may move at this address.
fn widest_access(node: Value) -> u32 {
    let (target, access) = (node.target(), node.access());
    let private_limit = if target.uses_flat_scratch() { 4 } else { target.max_private_element_size() / 4 };
    let may_be_private = node.graph().env.flat_may_reach_scratch && !target.has(Feature::Gfx9Insts);
    let misaligned_lds =
        target.has(Feature::LdsMisalignedBug) && target.is_wgp_mode() && access.align < access.vt.bytes();
    match access.space {
        space::PRIVATE => private_limit,
        space::FLAT if misaligned_lds => 1,
        space::FLAT if may_be_private => private_limit,
        space::LOCAL | space::REGION if target.speed_of(access).is_none_or(|speed| speed <= 1) => 1,
        _ => 4,
    }
}

fn must_split(node: Value) -> bool {
    let lanes = node.access().vt.lanes();
    lanes > widest_access(node) || lanes == 3 && !node.target_has(Feature::CiInsts)
}

/// The first lane and type of each part of a vector access.
fn vector_parts(node: Value) -> Vec<(u32, Vt)> {
    let vt = node.access().vt;
    if widest_access(node) == 1 && node.access().space == space::PRIVATE {
        return (0..vt.lanes()).map(|lane| (lane, vt.element())).collect();
    }
    let first = vt.lanes().div_ceil(2).next_power_of_two();
    vec![(0, vt.times(first)), (first, vt.times(vt.lanes() - first))]
}

/// The widths of the two parts of an integer access.
fn integer_parts(bits: u32) -> [Vt; 2] {
    let low = bits.next_power_of_two() / 2;
    [Vt::int(low), Vt::int(bits - low)]
}

/// The value and the chain, from smaller loads.
pub fn split_load<'g>(node: Value<'g>) -> [Value<'g>; 2] {
    let (graph, [chain, address], access, vt) = (node.graph(), node.args(), node.access(), node.vt());
    let load =
        |vt, offset: u32, part| graph.load(vt, chain, address.offset_by(offset, Flags::NUW | Flags::IN_BOUNDS), part);
    if vt.is_vector() {
        let bytes = vt.element().bytes();
        let parts: Values = vector_parts(node)
            .into_iter()
            .map(|(lane, vt)| load(vt, lane * bytes, access.part(lane * bytes, vt)))
            .collect();
        let whole = match *parts {
            [low, high] if low.vt() == high.vt() && low.vt().is_vector() => graph.concat(&parts),
            _ => graph.build_vector(&parts.iter().flat_map(|part| part.lanes()).collect::<Values>()),
        };
        return [whole, graph.token_factor(&parts.iter().map(|part| part.chain()).collect::<Values>())];
    }
    let [low_type, high_type] = integer_parts(access.vt.bits());
    let low = load(vt.as_int(), 0, Access { extension: Extension::Zero, ..access.part(0, low_type) });
    let extension = if access.extension == Extension::Sign { Extension::Sign } else { Extension::Zero };
    let high = load(vt.as_int(), low_type.bytes(), Access { extension, ..access.part(low_type.bytes(), high_type) });
    [(high.shl(low_type.bits()) | low).bitcast(vt), graph.token_factor(&[low.chain(), high.chain()])]
}

pub fn split_store<'g>(node: Value<'g>) -> Value<'g> {
    let (graph, [chain, address, value], access) = (node.graph(), node.args(), node.access());
    let store = |offset: u32, value: Value<'g>, vt| {
        graph.store(chain, address.offset_by(offset, Flags::NUW | Flags::IN_BOUNDS), value, access.part(offset, vt))
    };
    let chains: Values = if access.vt.is_vector() {
        vector_parts(node)
            .into_iter()
            .map(|(lane, vt)| store(lane * vt.element().bytes(), value.slice(lane, vt), vt))
            .collect()
    } else {
        let ([low, high], bits) = (integer_parts(access.vt.bits()), value.to_bits());
        [store(0, bits, low), store(low.bytes(), bits.srl(low.bits()), high)].into_iter().collect()
    };
    graph.token_factor(&chains)
}

pub(super) fn lower_load(node: Value<'_>) -> Option<[Value<'_>; 2]> {
    let (graph, [chain, address], access, vt) = (node.graph(), node.args(), node.access(), node.vt());
    let load = |vt, access| graph.load(vt, chain, address, access);
    let memory = access.vt;
    if memory == I1 && vt == I64 {
        let bit = load(I1, *access);
        return Some([bit.convert(access.extension.op(), I64), bit.chain()]);
    }
    if !memory.bits().is_multiple_of(8) {
        // Stores fill the spare bits with zeros.
        let wide = if vt == I1 { I32 } else { vt };
        let extension = if access.extension == Extension::Zero { Extension::Zero } else { Extension::Any };
        let bytes = load(wide, Access { extension, ..access.part(0, Vt::int(8 * memory.bytes())) });
        let value = if extension == Extension::Zero {
            bytes.inner(Op::AssertZext, memory.bits())
        } else {
            access.extension.apply(bytes, memory)
        };
        return Some([value.trunc(vt), bytes.chain()]);
    }
    if memory != vt && !memory.bits().is_power_of_two() {
        return Some(split_load(node));
    }
    if memory != vt && vt == I64 {
        let narrow = load(if memory.bits() <= 16 && node.target().is_legal_type(I16) { I16 } else { I32 }, *access);
        return Some([narrow.convert(access.extension.op(), I64), narrow.chain()]);
    }
    if vt != memory_type(vt) {
        let bits = load(memory_type(vt), access.part(0, memory_type(vt)));
        return Some([bits.bitcast(vt), bits.chain()]);
    }
    let is_scalar = access.suits_scalar_unit() && !node.is_divergent() && access.align >= 4 && vt.lanes() < 32;
    let fits = match vt.lanes() {
        1 => true,
        3 if is_scalar => node.target_has(Feature::ScalarDwordx3Loads),
        lanes if is_scalar => lanes.is_power_of_two(),
        _ => !must_split(node),
    };
    if fits && node.target().allows_alignment(access) {
        return None;
    }
    let can_read_a_fourth = access.align >= 8 || access.readable_bytes >= 16;
    if vt.lanes() == 3 && can_read_a_fourth && (is_scalar || widest_access(node) == 4) {
        let wide = load(V4I32, access.part(0, V4I32));
        return Some([wide.slice(0, vt), wide.chain()]);
    }
    Some(split_load(node))
}

pub(super) fn lower_store(node: Value) -> Option<Value> {
    let (graph, [chain, address, value], access) = (node.graph(), node.args(), node.access());
    let store = |value, vt| Some(graph.store(chain, address, value, access.part(0, vt)));
    let (memory, vt) = (access.vt, value.vt());
    if !memory.bits().is_multiple_of(8) {
        let bits = if vt == I1 { value.zext(I32) } else { value.zext_in_reg(memory.bits()) };
        return store(bits, Vt::int(8 * memory.bytes()));
    }
    match memory {
        _ if memory != vt && !memory.bits().is_power_of_two() => Some(split_store(node)),
        _ if memory != vt && vt == I64 => store(value.trunc(I32), memory),
        _ if vt != memory_type(vt) => store(value.bitcast(memory_type(vt)), memory_type(vt)),
        _ => (vt.is_vector() && must_split(node) || !node.target().allows_alignment(access)).then(|| split_store(node)),
    }
}
