//! Wide sums whose carry passes from one instruction to the next in SCC or VCC.

use wavebolt_mir::{Encoding, Opcode, PhysReg, RegClass, SubReg};

use crate::graph::*;

pub(super) fn select<'g>(node: Value<'g>) -> Values<'g> {
    use Opcode::*;
    let (graph, is_vector) = (node.graph(), node.is_divergent());
    let [first, rest] = match (node.op(), is_vector) {
        (Op::AddChain, false) => [S_ADD_U32, S_ADDC_U32],
        (Op::AddChain, true) => [V_ADD_CO_U32, V_ADDC_U32],
        (_, false) => [S_SUB_U32, S_SUBB_U32],
        (_, true) => [V_SUB_CO_U32, V_SUBB_U32],
    };
    let carry = if is_vector { node.target().vcc() } else { PhysReg::SCC };
    let mut previous: Option<Value> = None;
    let mut step = |operands: [Value<'g>; 2]| {
        let instr = match previous {
            None => graph.instr(first).args(operands).chain(graph.entry()).unique(),
            Some(before) if is_vector => graph.instr(rest).args(operands).imm(carry).glued_to(before.chain()),
            Some(before) => graph.instr(rest).args(operands).glued_to(before.chain()),
        };
        // From gfx10 the first of them has only the long encoding.
        let is_long = previous.is_none() && node.target_has(wavebolt_mir::Feature::Gfx10Insts);
        let instr = if is_vector && !is_long { instr.encoded(Encoding::E32) } else { instr };
        let instr = if is_vector { instr.result(Destination::Carrying) } else { instr.outputs(&[carry]) };
        *previous.insert(instr.value(I32))
    };
    let sum = |index: usize| {
        let operands = [node.arg(2 * index), node.arg(2 * index + 1)];
        if operands[0].bits() == 32 {
            return step(operands);
        }
        let halves = [SubReg::SUB0, SubReg::SUB1].map(|half| step(operands.map(|it| it.part(half, I32))));
        graph.sequence(RegClass::SREG_64, I64, &halves)
    };
    (0..node.results().len()).map(sum).collect()
}
