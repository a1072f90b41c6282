//! Vectors that no register class holds, as pieces.

use super::{Legalizer, Shape};
use crate::graph::*;
use crate::lower;

impl<'g> Legalizer<'g> {
    /// One lane of any vector.
    pub(super) fn lane(&self, vector: Value<'g>, lane: u32) -> Value<'g> {
        match self.shape(vector.vt()) {
            _ if lane >= vector.vt().lanes() => self.graph.undef(vector.vt().element()),
            Shape::Pieces(piece) => self.parts(vector)[(lane / piece.lanes()) as usize].lane(lane % piece.lanes()),
            _ => vector.lane(lane),
        }
    }

    pub(super) fn lanes(&self, vector: Value<'g>) -> Values<'g> {
        (0..vector.vt().lanes()).map(|lane| self.lane(vector, lane)).collect()
    }

    /// The lanes from `first` on as a `vt`, padded if they run out.
    pub(super) fn piece(&self, lanes: &[Value<'g>], first: u32, vt: Vt) -> Value<'g> {
        let lane = |n: u32| lanes.get((first + n) as usize).copied().unwrap_or_else(|| self.graph.undef(vt.element()));
        if vt.is_vector() { self.graph.build_vector(&(0..vt.lanes()).map(lane).collect::<Values>()) } else { lane(0) }
    }

    /// The lanes of any vector from `first` on, as a `vt`.
    fn window(&self, vector: Value<'g>, first: u32, vt: Vt) -> Value<'g> {
        if self.shape(vector.vt()) == Shape::Pieces(vt) && first.is_multiple_of(vt.lanes()) {
            return self.parts(vector)[(first / vt.lanes()) as usize];
        }
        let is_inside = first + vt.lanes() <= vector.vt().lanes() && first.is_multiple_of(vt.lanes());
        if self.is_legal(vector) && self.shape(vt) == Shape::Legal && is_inside {
            return vector.slice(first, vt);
        }
        self.piece(&(first..first + vt.lanes()).map(|lane| self.lane(vector, lane)).collect::<Values>(), 0, vt)
    }

    /// A lanewise operation on just the lanes from `first` that make a `vt`.
    pub(super) fn on_lanes(&self, node: Value<'g>, first: u32, vt: Vt) -> Value<'g> {
        let operand = |it: Value<'g>| {
            if it.vt().is_vector() { self.window(it, first, vt.with_element(it.vt().element())) } else { it }
        };
        lower::remake_lanes(node, vt, &node.operands().map(operand).collect::<Values>())
    }

    pub(super) fn lanes_of_rearrangement(&self, node: Value<'g>) -> Values<'g> {
        match node.op() {
            Op::ExtractSubvector => {
                (0..node.vt().lanes()).map(|lane| self.lane(node.arg(0), node.index() + lane)).collect()
            }
            Op::Concat => node.operands().flat_map(|part| self.lanes(part)).collect(),
            Op::Pad => (0..node.vt().lanes()).map(|lane| self.lane(node.arg(0), lane)).collect(),
            _ => node.operands().collect(),
        }
    }

    pub(super) fn pieces(&self, lanes: &[Value<'g>], piece: Vt) -> Values<'g> {
        (0..lanes.len() as u32).step_by(piece.lanes() as usize).map(|first| self.piece(lanes, first, piece)).collect()
    }

    pub(super) fn split_vector(&self, node: Value<'g>, piece: Vt) -> Values<'g> {
        let starts = (0..node.vt().lanes()).step_by(piece.lanes() as usize);
        match node.op() {
            Op::Undef => starts.map(|_| self.graph.undef(piece)).collect(),
            Op::ExtractSubvector if node.arg(0).vt() == piece && node.index() == 0 => Values::from_elem(node.arg(0), 1),
            Op::BuildVector | Op::Concat | Op::ExtractSubvector | Op::Pad => {
                self.pieces(&self.lanes_of_rearrangement(node), piece)
            }
            Op::Bitcast => self.bitcast_to_pieces(node.arg(0), node.vt(), piece),
            Op::InsertElement => self.insert(node, piece),
            Op::Load => self.load_pieces(node, piece),
            op if op.is_lanewise() => starts.map(|first| self.on_lanes(node, first, piece)).collect(),
            _ => starts.map(|_| self.graph.not_built(node, piece)).collect(),
        }
    }

    fn fits_one_integer(vt: Vt) -> bool {
        vt.bits() <= 64 && vt.bits().is_power_of_two() && (8..32).contains(&vt.element_bits()) && vt.lanes() > 1
    }

    pub(super) fn extract(&self, node: Value<'g>) -> Value<'g> {
        let [vector, index] = node.args();
        match (index.constant(), self.parts(vector)) {
            // A small lane of what was one integer is shifted out of it where it is needed.
            (Some(lane), &[first, ..])
                if vector.is(Op::Bitcast)
                    && !first.vt().is_vector()
                    && node.bits() < 32
                    && vector.bits().is_power_of_two()
                    && node.bits() > 1
                    && vector.bits() >= 16 =>
            {
                let (width, offset) = (vector.bits().min(64), lane as u32 * node.bits());
                let chunks = self.cut(vector.arg(0), width);
                chunks[(offset / width) as usize].srl(offset % width).trunc(node.vt().as_int()).bitcast(node.vt())
            }
            (Some(lane), _) => self.lane(vector, lane as u32),
            (None, &[only]) if only.vt().is_vector() => node.remake(&[only, index]),
            (None, _) if Self::fits_one_integer(vector.vt()) => lower::extract_by_shift(vector, index),
            (None, _) => lower::select_lane(vector, index),
        }
    }

    fn insert(&self, node: Value<'g>, piece: Vt) -> Values<'g> {
        let [vector, element, index] = node.args();
        let mut pieces = Values::from_slice(self.parts(vector));
        let into = |part: Value<'g>, index| {
            if piece.is_vector() { node.remake_as(piece, &[part, element, index]) } else { element }
        };
        match index.constant().map(|lane| lane as u32) {
            Some(lane) => {
                let part = &mut pieces[(lane / piece.lanes()) as usize];
                *part = into(*part, index.like(lane % piece.lanes()));
            }
            None if pieces.len() == 1 => pieces[0] = into(pieces[0], index),
            None if Self::fits_one_integer(node.vt()) => {
                return self.parts(lower::insert_by_mask(vector, element, index)).into();
            }
            None => return self.parts(lower::select_each_lane(vector, element, index)).into(),
        }
        pieces
    }

    /// Runs of lanes to access memory by, each with its first lane and the type to move it as.
    fn memory_runs(&self, vt: Vt, piece: Vt, readable_lanes: u32) -> Vec<(u32, u32, Vt)> {
        let is_regular = vt.lanes().is_power_of_two() || vt.element_bits() >= 32 && !piece.is_vector();
        let (mut runs, mut first) = (Vec::new(), 0);
        while first < vt.lanes() {
            let fitting = 1 << (readable_lanes - first).ilog2();
            let most = if piece.is_vector() { piece.lanes() } else { (64 / vt.element_bits()).max(1) };
            let count = if is_regular { piece.lanes() } else { most.min(fitting) };
            let run = vt.times(count);
            runs.push((
                first,
                count,
                if is_regular || piece.is_vector() && run.bits() > 32 { run } else { run.as_wide_int() },
            ));
            first += count;
        }
        runs
    }

    fn load_pieces(&self, node: Value<'g>, piece: Vt) -> Values<'g> {
        let ([chain, address], access, vt) = (node.args(), node.access(), node.vt());
        let load = |offset: u32, vt: Vt| {
            self.graph.load(vt, chain, address.offset_by(offset, Flags::NUW), access.part(offset, vt))
        };
        if !vt.element_bits().is_multiple_of(8) {
            let packed = load(0, vt.as_wide_int());
            self.record(node.chain(), packed.chain());
            return self.bitcast_to_pieces(packed, vt, piece);
        }
        // An aligned access may read on to the end of its aligned unit.
        let padded = vt.lanes().next_power_of_two();
        let may_overread = access.is_simple() && access.align >= vt.vector(padded).bytes();
        let (mut lanes, mut chains) = (Values::new(), Values::new());
        for (first, count, run) in self.memory_runs(vt, piece, if may_overread { padded } else { vt.lanes() }) {
            let loaded = load(first * vt.element().bytes(), run);
            chains.push(loaded.chain());
            lanes.extend(loaded.bitcast(vt.times(count)).lanes());
        }
        self.record(node.chain(), self.graph.token_factor(&chains));
        self.pieces(&lanes[..if piece.is_vector() { lanes.len() } else { vt.lanes() as usize }], piece)
    }

    pub(super) fn store_pieces(&self, node: Value<'g>) -> Value<'g> {
        let ([chain, address, vector], access) = (node.args(), node.access());
        let vt = vector.vt();
        let store = |offset: u32, value: Value<'g>| {
            self.graph.store(chain, address.offset_by(offset, Flags::NUW), value, access.part(offset, value.vt()))
        };
        if !vt.element_bits().is_multiple_of(8) {
            return store(0, vector.bitcast(vt.as_wide_int()));
        }
        let runs = self.memory_runs(vt, self.parts(vector)[0].vt(), vt.lanes());
        let run = |(first, count, run)| {
            store(
                first * vt.element().bytes(),
                self.graph.at(vector, || self.window(vector, first, vt.times(count))).bitcast(run),
            )
        };
        self.graph.token_factor(&runs.into_iter().map(run).collect::<Values>())
    }
}
