//! Building vectors, taking them apart, and bitcasts between shapes.

use wavebolt_isa::Feature;

use crate::graph::*;

/// The bits of a constant or constant vector as one number per `width` bits; `None` where all are undefined.
fn repack(source: Value, width: u32) -> Option<Vec<Option<u128>>> {
    let from = source.vt().element_bits();
    if width.max(from) > 128 || !width.max(from).is_multiple_of(width.min(from)) {
        return None;
    }
    let lanes: Vec<_> = source.lanes().map(|lane| lane.constant()).collect();
    Some(if width >= from {
        let join = |group: &[Option<u128>]| {
            (0..).zip(group).filter_map(|(n, bits)| bits.map(|it| it << (n * from))).reduce(|a, b| a | b)
        };
        lanes.chunks((width / from) as usize).map(join).collect()
    } else {
        lanes
            .into_iter()
            .flat_map(|bits| (0..from / width).map(move |n| bits.map(|bits| bits >> (n * width))))
            .collect()
    })
}

pub fn bitcast_constants(node: Value) -> Option<Value> {
    let (source, vt, graph) = (node.arg(0), node.vt(), node.graph());
    let folds = match (source.vt().is_vector(), vt.is_vector()) {
        (true, true) => {
            source.has_one_use() && (node.before(Stage::TypesLegal) || node.before(Stage::VectorsLegal) && vt.is_int())
        }
        (false, true) => source.bits() == 64 && vt.element_bits() >= 32 || node.before(Stage::TypesLegal),
        _ => node.before(Stage::TypesLegal),
    };
    if !folds || !source.is_constant() {
        return None;
    }
    let lane =
        |bits: Option<u128>| bits.map_or_else(|| graph.undef(vt.element()), |bits| graph.constant(vt.element(), bits));
    let lanes: Values = repack(source, vt.element_bits())?.into_iter().map(lane).collect();
    Some(if vt.is_vector() { graph.build_vector(&lanes) } else { lanes[0] })
}

/// A cast of a built vector to as many lanes casts each lane.
pub fn bitcast_lanes(node: Value) -> Option<Value> {
    let (source, vt) = (node.arg(0), node.vt());
    (source.is(Op::BuildVector)
        && vt.is_vector()
        && vt.lanes() == source.vt().lanes()
        && (node.before(Stage::Legal) || vt.element_bits() >= 32))
        .then(|| {
            node.graph().build_vector(&source.operands().map(|lane| lane.bitcast(vt.element())).collect::<Values>())
        })
}

/// Low bits of a built vector, shifted by whole lanes or not, are one of its lanes.
pub fn truncate_to_lane(node: Value) -> Option<Value> {
    let inner = Some(node.arg(0)).filter(|_| !node.vt().is_vector())?;
    let (cast, offset) = inner.shift_by(Op::Srl).unwrap_or((inner, 0));
    let vector = Some(cast.without_bitcasts()).filter(|vector| vector.is(Op::BuildVector))?;
    let width = vector.vt().element_bits();
    (offset % width == 0 && node.bits() <= width)
        .then(|| vector.arg((offset / width) as usize).to_bits().trunc(node.vt()))
}

pub fn extract_from_cast(node: Value) -> Option<Value> {
    let [vector, index] = node.args();
    if vector.is(Op::InsertElement) && vector.arg(2) == index {
        return Some(vector.arg(1));
    }
    let lane = index.constant()? as u32;

    let source = vector.unary(Op::Bitcast)?;
    let is_low_part = lane == 0 && source.vt().is_scalar_int() && node.vt().is_int() && vector.has_one_use();
    if is_low_part {
        return Some(source.trunc(node.vt()));
    }
    // A lane of a built vector with wider lanes is a part of one of those.
    let ratio = source.vt().element_bits() / node.bits();
    let is_regular = source.is(Op::BuildVector) && ratio * node.bits() == source.vt().element_bits();
    (is_regular && ratio > 1 && node.bits() >= 32 && node.reached(Stage::Legal))
        .then(|| source.arg((lane / ratio) as usize).bitcast(node.vt().vector(ratio)).lane(lane % ratio))
}

/// One lane of an operation that nobody else reads is the operation on that lane.
pub fn scalarize_operation(node: Value) -> Option<Value> {
    use Op::*;
    let [vector, index] = node.args();
    let scalarizes = match vector.op() {
        FNeg | FAbs => super::float_sign::users_take_modifiers(node, 4),
        FAdd | FSub | FMul | Add | UMin | UMax | SMin | SMax => vector.has_one_use() && node.before(Stage::TypesLegal),
        op => op.is_float_min_max() && vector.has_one_use() && node.before(Stage::TypesLegal),
    };
    scalarizes.then(|| {
        let lanes: Values = vector.operands().map(|operand| node.remake(&[operand, index]).revisit()).collect();
        vector.remake_as(node.vt(), &lanes)
    })
}

/// Lanes that no extraction reads need not be computed.
pub fn drop_unread_lanes(node: Value) -> Option<Value> {
    let vector = node.arg(0);
    let source = vector.unary(Op::Bitcast)?.sole().filter(|it| it.is(Op::BuildVector) && !it.is_constant())?;
    let (width, element) = (node.bits(), source.vt().element_bits());
    let read: Vec<u32> =
        vector.users().map(|user| user.extracted_lane().map(|it| it.1 * width)).collect::<Option<_>>()?;
    let is_read = |lane: u32| read.iter().any(|&start| start < (lane + 1) * element && lane * element < start + width);
    let kept = |(value, lane)| if is_read(lane) { value } else { node.graph().undef(source.vt().element()) };
    let pruned = node.graph().at(source, || source.remake(&source.operands().zip(0..).map(kept).collect::<Values>()));
    (pruned != source).then(|| {
        source.replace_with(pruned);
        node
    })
}

/// Whether a variable index is better served by a comparison and selection for each lane.
fn prefers_selection(node: Value, vt: Vt, index: Value) -> bool {
    let instructions = vt.lanes() * (1 + vt.element_bits().div_ceil(32));
    match () {
        () if index.is(Op::Const) || vt.bits() <= 64 && vt.element_bits() < 32 => false,
        () if vt.element_bits() < 32 || index.is_divergent() => true,
        () => instructions <= if node.target_has(Feature::Movrel) { 15 } else { 16 },
    }
}

pub fn extract_by_selection(node: Value) -> Option<Value> {
    let [vector, index] = node.args();
    prefers_selection(node, vector.vt(), index).then(|| crate::lower::select_lane(vector, index))
}

pub fn insert_by_selection(node: Value) -> Option<Value> {
    let [vector, element, index] = node.args();
    prefers_selection(node, node.vt(), index).then(|| crate::lower::select_each_lane(vector, element, index))
}

/// A small lane of a loaded vector is cut from its dword, so that several lanes share one load.
pub fn extract_from_dword(node: Value) -> Option<Value> {
    let (vector, lane) = node.extracted_lane().filter(|_| node.before(Stage::TypesLegal))?;
    let offset = lane * node.bits();
    let is_small = matches!(node.bits(), 8 | 16) && vector.bits() > 32 && vector.bits().is_multiple_of(32);
    (is_small && vector.memory().is_some()).then(|| {
        let dword = vector.bitcast(Vt::dwords(vector.bits() / 32)).revisit().lane(offset / 32).revisit();
        dword.srl(offset % 32).revisit().trunc(node.vt().as_int()).revisit().bitcast(node.vt())
    })
}

/// A run of insertions at constant indices that starts from known lanes is a built vector.
pub fn insertions_to_build(node: Value) -> Option<Value> {
    let graph = node.graph();
    if node.arg(1).is(Op::ExtractElement) && node.arg(1).args() == [node.arg(0), node.arg(2)] {
        return Some(node.arg(0));
    }
    if node.arg(0).is(Op::Undef) && !node.arg(2).is(Op::Const) {
        return Some(node.arg(1).splat_to(node.vt()));
    }
    let mut lanes = vec![None; node.vt().lanes() as usize];
    let mut vector = node;
    for _ in 0..node.vt().most_insertions() {
        if !(vector.is(Op::InsertElement) && (vector == node || vector.has_one_use()) && lanes.contains(&None)) {
            break;
        }
        lanes.get_mut(vector.arg(2).constant()? as usize)?.get_or_insert(vector.arg(1));
        vector = vector.arg(0);
    }
    let is_open = vector.is(Op::Undef) || vector.is(Op::BuildVector) && vector.has_one_use();
    (is_open || !lanes.contains(&None)).then(|| {
        graph
            .build_vector(&(0..).zip(lanes).map(|(n, lane)| lane.unwrap_or_else(|| vector.lane(n))).collect::<Values>())
    })
}

pub fn slice_of_build(node: Value) -> Option<Value> {
    let (vector, first) = (node.arg(0), node.index());
    match vector.op() {
        Op::ExtractSubvector => Some(vector.arg(0).slice(vector.index() + first, node.vt())),
        Op::BuildVector => {
            Some(node.graph().build_vector(&(0..node.vt().lanes()).map(|n| vector.lane(first + n)).collect::<Values>()))
        }
        _ => None,
    }
}

/// Once operations are legal, a vector that is rebuilt lane by lane is left as it is.
pub fn rebuild(node: Value) -> Option<Value> {
    super::refold(node).filter(|simpler| node.before(Stage::Legal) || simpler.is(Op::Undef))
}
