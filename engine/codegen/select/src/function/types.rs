//! IR types as graph types, and how a value is spread over registers.

use smallvec::SmallVec;
use wavebolt_ir::{self as ir, Type, TypeId};
use wavebolt_mir::{Error, Feature, Result, Target};

use super::{Selection, origin_of};
use crate::graph::*;
use crate::legality::Legality;

/// The most scalars and vectors that one aggregate value may hold.
const MOST_LEAVES: usize = 4096;
/// The widest integer, and the most bits in a vector.
const MOST_BITS: u32 = 1 << 15;

/// A scalar or vector within a value, at its offset in memory.
#[derive(Clone, Copy)]
pub struct Leaf {
    pub vt: Vt,
    pub offset: u32,
}

impl Selection<'_> {
    /// The graph type of a scalar or vector.
    pub fn vt(&self, ty: TypeId) -> Option<Vt> {
        match self.ir.cx[ty] {
            Type::Int(bits @ ..=MOST_BITS) => Some(Vt::int(bits)),
            Type::Half => Some(F16),
            Type::BFloat => Some(BF16),
            Type::Float => Some(F32),
            Type::Double => Some(F64),
            Type::Ptr(space) => Some(Vt::int(ir::pointer_bits(space))),
            Type::Vector { element, len } => {
                self.vt(element).filter(|it| len <= MOST_BITS / it.bits()).map(|it| it.vector(len))
            }
            _ => None,
        }
    }

    /// The members of a type, flattened. `user` is where to report a type that cannot be handled.
    pub fn leaves(&self, ty: TypeId, user: ir::Value) -> Result<SmallVec<[Leaf; 2]>> {
        let mut leaves = SmallVec::new();
        self.flatten(ty, 0, &mut leaves).map(|()| leaves).ok_or_else(|| {
            let loc = self.ir.def(user).map_or(self.ir.loc, |inst| inst.loc);
            Error::not_built(origin_of(loc), "values of this type or size")
        })
    }

    fn flatten(&self, ty: TypeId, offset: u64, leaves: &mut SmallVec<[Leaf; 2]>) -> Option<()> {
        let cx = &self.ir.cx;
        match &cx[ty] {
            Type::Void | Type::Token | Type::Metadata => {}
            _ if cx.is_aggregate(ty) && cx.alloc_size(ty) == 0 => {}
            Type::Struct { fields, .. } => {
                fields
                    .iter()
                    .zip(cx.field_offsets(ty))
                    .try_for_each(|(&field, at)| self.flatten(field, offset + at, leaves))?;
            }
            &Type::Array { element, len } => {
                (0..len).try_for_each(|n| self.flatten(element, offset + n * cx.alloc_size(element), leaves))?
            }
            _ => leaves.push(Leaf { vt: self.vt(ty)?, offset: offset as u32 }),
        }
        (leaves.len() <= MOST_LEAVES).then_some(())
    }
}

/// The registers that hold one leaf: `count` values of a legal type.
#[derive(Clone, Copy, PartialEq)]
pub struct Parts {
    pub vt: Vt,
    pub count: u32,
}

fn scalar_part(target: &Target, vt: Vt) -> Vt {
    let wider = if vt.is_float() { [vt, F32, F32, F32] } else { [vt, I16, I32, I64] };
    wider.into_iter().find(|it| it.bits() >= vt.bits() && target.is_legal_type(*it)).unwrap_or(I64)
}

impl Parts {
    fn covering(whole: Vt, part: Vt) -> Parts {
        let per_lane = whole.element_bits().div_ceil(part.bits());
        Parts {
            vt: part,
            count: if part.is_vector() { whole.lanes().div_ceil(part.lanes()) } else { whole.lanes() * per_lane },
        }
    }

    pub fn between_blocks(target: &Target, vt: Vt) -> Parts {
        if target.is_legal_type(vt) {
            return Parts { vt, count: 1 };
        }
        let padded = [vt.lanes(), vt.lanes().next_power_of_two(), 32, 16].into_iter().filter(|_| vt.is_vector());
        let vector = padded
            .map(|lanes| vt.vector(lanes))
            .find(|it| it.lanes() <= vt.lanes().next_power_of_two() && target.is_legal_type(*it));
        Parts::covering(vt, vector.unwrap_or_else(|| scalar_part(target, vt.element())))
    }

    /// Arguments and results go one to a 32-bit register.
    pub fn for_call(target: &Target, vt: Vt) -> Parts {
        let part = match vt.element_bits() {
            33.. => I32,
            16 if vt.is_vector() && target.has(Feature::Insts16Bit) => vt.vector(2),
            1 if !vt.is_vector() || !target.has(Feature::Insts16Bit) => I32,
            1 => I16,
            _ => scalar_part(target, vt.element()),
        };
        Parts::covering(vt, part)
    }

    /// The parts of `value`. Narrow integers are widened with `extension`.
    pub fn split(self, value: Value<'_>, extension: Op) -> Values<'_> {
        let (graph, vt) = (value.graph(), value.vt());
        if self == (Parts { vt, count: 1 }) {
            return value.alone();
        }
        if self.vt.is_vector() && self.count == 1 {
            return Values::from_elem(value.padded_to(self.vt.lanes()), 1);
        }
        if self.vt.is_vector() {
            let lane = |lane| if lane < vt.lanes() { value.lane(lane) } else { graph.undef(vt.element()) };
            let part = |first| match first + self.vt.lanes() <= vt.lanes() {
                true => value.slice(first, self.vt),
                false => graph.build_vector(&(first..first + self.vt.lanes()).map(lane).collect::<Values>()),
            };
            return (0..self.count).map(|index| part(index * self.vt.lanes())).collect();
        }

        match self.count / vt.lanes() {
            1 if vt.is_float() => value.lanes().map(|lane| lane.resize_float(self.vt)).collect(),
            1 => value.lanes().map(|lane| lane.convert(extension, self.vt)).collect(),
            each if vt.is_vector() && each * self.vt.bits() == vt.element_bits() => {
                value.bitcast(self.vt.vector(self.count)).lanes().collect()
            }
            each => {
                let wide = |lane| Value::to_bits(lane).convert(extension, Vt::int(each * self.vt.bits()));
                value.lanes().map(wide).flat_map(|wide| bisect(wide, self.vt.bits())).collect()
            }
        }
    }

    /// The value of type `vt` that `parts` hold.
    pub fn join<'g>(self, parts: &[Value<'g>], vt: Vt) -> Value<'g> {
        let graph = parts[0].graph();
        if self == (Parts { vt, count: 1 }) {
            return parts[0];
        }
        if self.vt.is_vector() {
            return graph.concat(parts).slice(0, vt);
        }
        let each = (self.count / vt.lanes()) as usize;
        if each > 1 && vt.is_vector() && each as u32 * self.vt.bits() == vt.element_bits() {
            return graph.build_vector(parts).bitcast(vt);
        }
        let lane = |parts: &[Value<'g>]| match parts {
            [only] if vt.is_float() => graph.make(Op::FpRound, vt.element(), &[*only], Attr::None, Flags::EXACT),
            _ => join_integers(parts).trunc(vt.element().as_int()).bitcast(vt.element()),
        };
        let lanes: Values = parts.chunks(each).map(lane).collect();
        if vt.is_vector() { graph.build_vector(&lanes) } else { lanes[0] }
    }
}

fn join_integers<'g>(parts: &[Value<'g>]) -> Value<'g> {
    if let [only] = parts {
        return *only;
    }
    let (low, high) = parts.split_at(parts.len().next_power_of_two() / 2);
    let (low, high) = (join_integers(low), join_integers(high));
    if low.vt() == high.vt() { low.pair(high) } else { crate::lower::join_bits(low, high) }
}

/// An integer as parts of `width` bits, lowest first.
fn bisect(value: Value<'_>, width: u32) -> Values<'_> {
    let round = width << (value.bits() / width).ilog2();
    let halves = match value.bits() {
        bits if bits == width => return value.alone(),
        bits if bits == round => [value.half(0), value.half(1)],
        bits => [value.trunc(Vt::int(round)), value.srl(round).trunc(Vt::int(bits - round))],
    };
    halves.into_iter().flat_map(|half| bisect(half, width)).collect()
}
