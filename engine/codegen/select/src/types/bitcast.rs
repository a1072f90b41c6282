//! Bitcasts to or from an illegal type: cutting bits apart and joining them again.

use super::{Legalizer, Shape};
use crate::graph::*;
use crate::lower::join_bits;

/// An integer as integers of `width` bits, lowest first, halving where it can.
fn cut_scalar<'g>(value: Value<'g>, width: u32, chunks: &mut Values<'g>) {
    let count = value.bits().div_ceil(width);
    if count > 2 && count.is_power_of_two() && count * width == value.bits() {
        let half = Vt::int(value.bits() / 2);
        cut_scalar(value.trunc(half), width, chunks);
        cut_scalar(value.srl(half.bits()).trunc(half), width, chunks);
    } else {
        chunks.extend((0..count).map(|n| value.srl(n * width).resize(Op::AnyExtend, Vt::int(width))));
    }
}

/// Integers joined into one, lowest first.
fn join<'g>(chunks: &[Value<'g>]) -> Value<'g> {
    if let [only] = chunks {
        return *only;
    }
    let (low, high) = chunks.split_at(chunks.len().next_power_of_two() / 2);
    let (low, high) = (join(low), join(high));
    match low.bits() {
        32 if high.bits() == 32 => low.join(high),
        64.. if high.bits() == low.bits() => low.pair(high),
        _ => join_bits(low, high),
    }
}

impl<'g> Legalizer<'g> {
    /// The bits of any value as integers of `width` bits, lowest first. The last may have undefined top bits.
    pub(super) fn cut(&self, value: Value<'g>, width: u32) -> Values<'g> {
        self.graph.at(value, || self.cut_here(value, width))
    }

    fn cut_here(&self, value: Value<'g>, width: u32) -> Values<'g> {
        let (vt, chunk) = (value.vt(), Vt::int(width));
        let count = vt.bits().div_ceil(width) as usize;
        let as_chunks = chunk.times(count as u32);
        let mut chunks = Values::new();
        match self.shape(vt) {
            Shape::Legal if width >= 32 && as_chunks.bits() == vt.bits() && self.shape(as_chunks) == Shape::Legal => {
                chunks.extend(value.bitcast(as_chunks).lanes());
            }
            Shape::Pieces(piece) if piece.is_vector() && piece.bits().is_multiple_of(width) => {
                chunks.extend(self.parts(value).iter().flat_map(|&part| self.cut(part, width)).take(count));
            }
            Shape::Expanded(half) if half.bits().is_multiple_of(width) => {
                chunks.extend(self.parts(value).iter().flat_map(|&part| self.cut(part, width)));
            }
            _ if vt.element_bits().is_multiple_of(width) || !vt.is_vector() => {
                self.lanes(value).into_iter().for_each(|lane| cut_scalar(lane.to_bits(), width, &mut chunks));
            }
            _ => {
                let lanes: Values = self.lanes(value).into_iter().map(Value::to_bits).collect();
                if width.is_multiple_of(vt.element_bits()) {
                    chunks.extend(
                        lanes.chunks((width / vt.element_bits()) as usize).map(|group| join(group).anyext(chunk)),
                    );
                } else {
                    cut_scalar(join(&lanes), width, &mut chunks);
                }
            }
        }
        chunks
    }

    /// The bits of a vector in the low part of the integer type `vt`.
    pub(super) fn join_lanes(&self, vector: Value<'g>, vt: Vt) -> Value<'g> {
        self.graph.at(vector, || join(&self.cut(vector, vt.bits().min(32)))).anyext(vt)
    }

    pub(super) fn bitcast_to_legal(&self, source: Value<'g>, vt: Vt) -> Value<'g> {
        match vt.bits() {
            1 => self.lane(source, 0),
            16 => self.join_lanes(source, I16).bitcast(vt),
            _ if vt.element_bits() == 64 && source.vt().element_bits() >= 64 => {
                self.graph.gather(&self.cut(source, 64)).bitcast(vt)
            }
            _ => self.graph.gather(&self.cut(source, 32)).bitcast(vt),
        }
    }

    pub(super) fn bitcast_to_pieces(&self, source: Value<'g>, vt: Vt, piece: Vt) -> Values<'g> {
        // The lanes of a legal vector travel by the dword.
        let unit = if piece.is_vector() { I32 } else { vt.element().as_int() };
        if let Shape::Pieces(own) = self.shape(source.vt())
            && own.is_vector()
            && piece.is_vector()
            && own.bits() == piece.bits()
        {
            return self.parts(source).iter().map(|part| part.bitcast(piece)).collect();
        }
        let pieces = self.pieces(&self.cut(source, unit.bits()), unit.times(piece.bits() / unit.bits()));
        pieces.into_iter().map(|it| it.bitcast(piece)).collect()
    }
}
