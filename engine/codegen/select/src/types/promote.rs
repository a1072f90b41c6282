//! Computing in a wider type: odd-sized integers, and 16-bit floats on targets without 16-bit instructions.

use super::{Legalizer, Shape};
use crate::graph::*;
use crate::lower;

impl<'g> Legalizer<'g> {
    /// The wider form of a value, with undefined extra bits. A value that is not promoted stays as it is.
    pub(super) fn promoted(&self, value: Value<'g>) -> Value<'g> {
        if matches!(self.shape(value.vt()), Shape::Promoted(_)) { self.parts(value)[0] } else { value }
    }

    /// The wider form of an integer, with its extra bits filled as `extension` says.
    pub(super) fn extended(&self, value: Value<'g>, extension: Op) -> Value<'g> {
        let wide = self.promoted(value);
        if wide == value { value } else { Extension::of(extension).apply(wide, value.vt()) }
    }

    pub(super) fn promote_integer(&self, node: Value<'g>, vt: Vt) -> Value<'g> {
        use Op::*;
        let graph = self.graph;
        match node.op() {
            Undef => graph.undef(vt),
            // Small negative numbers stay inline constants if their sign is kept.
            Const if node.bits().is_multiple_of(8) => node.sext(vt),
            Const => node.zext(vt),
            Truncate => self.truncated(node.arg(0), vt),
            ZeroExtend | SignExtend | AnyExtend => self.extended(node.arg(0), node.op()).resize(node.op(), vt),
            AssertZext => node.remake_as(vt, &[self.extended(node.arg(0), ZeroExtend)]),
            AssertSext => node.remake_as(vt, &[self.extended(node.arg(0), SignExtend)]),
            SignExtendInReg | Freeze => node.remake_as(vt, &[self.promoted(node.arg(0))]),
            Select => node.arg(0).select(self.promoted(node.arg(1)), self.promoted(node.arg(2))),
            BuildPair => lower::join_bits(node.arg(0), node.arg(1)).anyext(vt),
            Bitcast if node.arg(0).vt().is_vector() => self.join_lanes(node.arg(0), vt),
            Bitcast => self.float_bits(node.arg(0)).anyext(vt),
            ExtractElement => self.extract(node).anyext(vt),
            FpToSint => node.remake_as(vt, &[node.arg(0)]).inner(AssertSext, node.bits()),
            FpToUint => node.remake_as(vt, &[node.arg(0)]).inner(AssertZext, node.bits()),
            Load => {
                let load = graph.load(vt, node.arg(0), node.arg(1), *node.access());
                self.record(node.chain(), load.chain());
                load
            }
            _ => lower::in_wider_integer(node, vt, |operand, extension| self.extended(operand, extension))
                .unwrap_or_else(|| self.parts_of_expansion(node)[0]),
        }
    }

    /// The low bits of any integer, in a type that is no wider than its legal parts.
    pub(super) fn truncated(&self, value: Value<'g>, vt: Vt) -> Value<'g> {
        match self.shape(value.vt()) {
            Shape::Expanded(half) if half.bits() < vt.bits() => value,
            Shape::Expanded(_) | Shape::Promoted(_) => self.parts(value)[0],
            _ => value,
        }
        .resize(Op::AnyExtend, vt)
    }

    /// The bits of a float that is held as `f32`, in the low half of an `i32`.
    pub(super) fn float_bits(&self, value: Value<'g>) -> Value<'g> {
        let wide = self.promoted(value);
        match value.vt() {
            F16 => wide.convert(Op::FpToFp16, I32),
            _ if wide.is(Op::Bitcast) || wide.is(Op::Const) => wide.to_bits().srl(16),
            _ if matches!(wide.op(), Op::Select | Op::FNeg | Op::FAbs | Op::FCopySign)
                || wide.op().is_float_min_max() =>
            {
                cut_to_bfloat(wide)
            }
            _ => lower::round_to_bfloat(wide),
        }
    }

    pub(super) fn promote_float(&self, node: Value<'g>, vt: Vt) -> Value<'g> {
        let from_bits = |bits: Value<'g>| match node.vt() {
            F16 => bits.resize(Op::ZeroExtend, I32).convert(Op::Fp16ToFp, vt),
            _ => bits.resize(Op::AnyExtend, I32).shl(16).bitcast(vt),
        };
        let rounded = |wide: Value<'g>| match node.vt() {
            F16 => from_bits(wide.convert(Op::FpToFp16, I32)),
            _ => from_bits(lower::round_to_bfloat(wide)),
        };
        match node.op() {
            Op::Undef => self.graph.undef(vt),
            Op::Const => node.convert(Op::FpExtend, vt),
            Op::Bitcast => from_bits(node.arg(0).bitcast(I16)),
            Op::ExtractElement => self.promoted(self.extract(node)),
            Op::FpRound if node.has(Flags::EXACT) && node.vt() == BF16 => from_bits(cut_to_bfloat(node.arg(0))),
            Op::FpRound => rounded(node.arg(0)),
            Op::SintToFp | Op::UintToFp => rounded(node.remake_as(vt, &[node.arg(0)])),
            Op::Load => {
                let load = self.graph.load(I16, node.arg(0), node.arg(1), node.access().part(0, I16));
                self.record(node.chain(), load.chain());
                from_bits(load)
            }
            // The hardware's single-precision functions are accurate enough for a half.
            Op::FSqrt if node.vt() == F16 => rounded(self.promoted(node.arg(0)).apply(Op::HwSqrt)),
            Op::FExp | Op::FExp2 | Op::FExp10 | Op::FLog | Op::FLog2 | Op::FLog10 if node.vt() == F16 => {
                rounded(lower::roughly(node.op(), self.promoted(node.arg(0))))
            }
            Op::FFrexp => {
                let [mantissa, exponent] =
                    self.graph.node2(Op::FFrexp, [vt, node.result(1).vt()], &[self.promoted(node.arg(0))]);
                self.record(node.result(1), exponent);
                mantissa
            }
            op if op.is_lanewise() => {
                let operand = |it: Value<'g>| if it.vt().is_float() { self.promoted(it) } else { it };
                node.remake_as(vt, &node.operands().map(operand).collect::<Values>())
            }
            _ => self.graph.not_built(node, vt),
        }
    }
}

/// The bits of a bfloat, from a single that holds one exactly.
fn cut_to_bfloat(wide: Value) -> Value {
    wide.apply(Op::FCanonicalize).to_bits().srl(16)
}
