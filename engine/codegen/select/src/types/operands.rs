//! Nodes whose result is legal but which read an illegal value.

use super::{Legalizer, Shape};
use crate::graph::*;
use crate::lower;

impl<'g> Legalizer<'g> {
    pub(super) fn without_illegal_operands(&self, node: Value<'g>) -> Value<'g> {
        use Op::*;
        let (vt, first) = (node.vt(), node.arg(0));
        let with_operand = |index: usize, new: Value<'g>| {
            node.remake(
                &node.operands().enumerate().map(|(n, old)| if n == index { new } else { old }).collect::<Values>(),
            )
        };
        let is_expanded = matches!(self.shape(first.vt()), Shape::Expanded(_));
        match node.op() {
            Store => self.store(node),
            Bitcast => self.bitcast_to_legal(first, vt),
            ExtractElement => self.extract(node),
            Pad if self.parts(first)[0].vt() == vt => self.parts(first)[0],
            ExtractSubvector | Concat | Pad => self.piece(&self.lanes_of_rearrangement(node), 0, vt),
            op if op.is_lanewise() && vt.is_vector() => self
                .graph
                .build_vector(&(0..vt.lanes()).map(|lane| self.on_lanes(node, lane, vt.element())).collect::<Values>()),
            Truncate => self.truncated(first, vt),
            Half => self.halves(first)[node.index() as usize],
            ZeroExtend | SignExtend | AnyExtend => {
                Extension::of(node.op()).apply(self.promoted(first).anyext(vt), first.vt())
            }
            BuildPair => lower::join_bits(first, node.arg(1)),
            SetCc if is_expanded => self.compare_halves(node),
            SetCc if first.vt().is_float() => node.remake(&node.args::<2>().map(|it| self.promoted(it))),
            SetCc => {
                let is_sign_extended = |it: Value<'g>| !it.is(Const) && self.promoted(it).signed_bits() <= it.bits();
                let signed = node.cond().is_signed() || node.operands().all(is_sign_extended);
                node.remake(&node.args::<2>().map(|it| self.extended(it, if signed { SignExtend } else { ZeroExtend })))
            }
            SintToFp if !is_expanded => with_operand(0, self.extended(first, SignExtend)),
            UintToFp if !is_expanded => with_operand(0, self.extended(first, ZeroExtend)),
            FpExtend => self.promoted(first).resize_float(vt),
            FpToSint | FpToUint => with_operand(0, self.promoted(first)),
            FpClass => lower::class_from_bits(first, node.arg(1)),
            FCopySign => with_operand(1, self.promoted(node.arg(1))),
            FLdexp => with_operand(1, self.extended(node.arg(1), SignExtend)),
            Shl | Srl | Sra | Rotl | Rotr => with_operand(1, node.arg(1).resize(ZeroExtend, I32)),
            _ => self.graph.not_built(node, vt),
        }
    }

    fn store(&self, node: Value<'g>) -> Value<'g> {
        let ([chain, address, value], access) = (node.args(), node.access());
        match self.shape(value.vt()) {
            Shape::Promoted(_) if value.vt().is_float() => {
                self.graph.store(chain, address, self.float_bits(value), access.part(0, I16))
            }
            Shape::Promoted(_) => self.graph.store(chain, address, self.promoted(value), *access),
            Shape::Expanded(_) => self.store_halves(node),
            _ => self.store_pieces(node),
        }
    }
}
