//! The scalar unit has no 16-bit integer instructions, so uniform 16-bit operations are done in 32 bits.

use wavebolt_isa::Feature;

use crate::graph::*;

/// Whether an operation like `node`, done in `vt`, would only be widened again.
pub fn would_widen(node: Value, vt: Vt) -> bool {
    let is_packed = vt.is_vector() && node.target_has(Feature::Vop3p);
    !node.is_divergent()
        && vt.is_int()
        && (2..=16).contains(&vt.element_bits())
        && !is_packed
        && node.target_has(Feature::Insts16Bit)
}

pub fn widen_uniform(node: Value) -> Option<Value> {
    let first = usize::from(node.is(Op::Select));
    let vt = node.arg(first).vt();
    if node.before(Stage::VectorsLegal) || vt.is_vector() || !would_widen(node, vt) {
        return None;
    }
    let extension = match node.op() {
        Op::Sra | Op::SMin | Op::SMax => Op::SignExtend,
        Op::SetCc if node.cond().is_signed() => Op::SignExtend,
        Op::Srl | Op::UMin | Op::UMax | Op::SetCc => Op::ZeroExtend,
        _ => Op::AnyExtend,
    };
    let left = node.arg(first).convert(extension, I32);
    let right = node.arg(first + 1).convert(if node.op().is_shift() { Op::ZeroExtend } else { extension }, I32);
    Some(match node.op() {
        Op::SetCc => left.compare(node.cond(), right),
        Op::Select => node.arg(0).select(left, right).trunc(vt),
        op => left.with(op, right).trunc(vt),
    })
}
