//! Uniform branches: on SCC if a scalar comparison can set it, and otherwise on a lane mask in VCC.

use wavebolt_mir::{Opcode, PhysReg};

use crate::graph::*;
use crate::rules::scalar_comparison;

pub(super) fn select(node: Value) -> Value {
    let (graph, target, [chain, condition, block]) = (node.graph(), node.target(), node.args());
    let branch = |opcode| graph.instr(opcode).chain(chain).arg(block);
    if condition.is(Op::Undef) {
        return branch(Opcode::SI_BR_UNDEF).effect();
    }
    let compared = condition.sole().and_then(|it| it.binary(Op::SetCc));
    // A ballot is already zero in the inactive lanes.
    if let Some([ballot, zero]) = compared
        && ballot.is(Op::WaveSetCc)
        && zero.is_zero()
        && condition.cond().is_equality()
    {
        let opcode = if condition.cond() == Cond::EQ { Opcode::S_CBRANCH_VCCZ } else { Opcode::S_CBRANCH_VCCNZ };
        let tested = ballot.arg(0).unary(Op::Late).unwrap_or(ballot.arg(0)).unary(Op::ZeroExtend);
        let mask = tested.filter(|mask| {
            mask.is_lane_mask() && mask.is_divergent() && ballot.cond() == Cond::NE && ballot.arg(1).is_zero()
        });
        return branch(opcode).input(target.vcc(), mask.unwrap_or(ballot)).effect();
    }
    if compared.is_some() && scalar_comparison(condition).is_some() {
        return branch(Opcode::S_CBRANCH_SCC1).input(PhysReg::SCC, condition).effect();
    }
    let active = graph.instr(target.mask_ops().and).imm(target.exec()).arg(condition).value(I1);
    branch(Opcode::S_CBRANCH_VCCNZ).input(target.vcc(), active).effect()
}
