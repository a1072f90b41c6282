//! The edges between blocks, and a guess at how often each is taken.

use wavebolt_ir::{BlockId, FloatPredicate, Function, IntPredicate, Op};
use wavebolt_mir::{Probability, SecondaryMap};
use wavebolt_prepare::analysis::Cycles;

use super::Selection;

const LOOP_STAYS: [u64; 2] = [124, 4];
const LIKELY: [u64; 2] = [20, 12];
const ALMOST_ALWAYS: [u64; 2] = [(1 << 20) - 1, 1];

fn oriented(weights: [u64; 2], first_is_likelier: bool) -> [u64; 2] {
    if first_is_likelier { weights } else { [weights[1], weights[0]] }
}

pub(super) fn add_edges(selection: &mut Selection) {
    let ir = selection.ir;
    let guide = (ir.blocks().len() > 1).then(|| (Cycles::of(ir), dead_ends(ir)));
    for &block in ir.blocks() {
        let weights = match (ir.successors(block), &guide) {
            (&[yes, no], Some((cycles, dead_ends))) => stated(ir, block)
                .or_else(|| (dead_ends[yes] != dead_ends[no]).then(|| oriented([1 << 31, 0], dead_ends[no])))
                .or_else(|| {
                    let stays =
                        [yes, no].map(|next| cycles.innermost(block).is_some_and(|cycle| cycles.contains(cycle, next)));
                    (stays[0] != stays[1]).then(|| oriented(LOOP_STAYS, stays[0]))
                })
                .or_else(|| from_comparison(ir, block)),
            _ => Some([1, 0]),
        };
        let weights = weights.filter(|weights| weights != &[0, 0]).unwrap_or([1, 1]);
        for (&next, weight) in ir.successors(block).iter().zip(weights) {
            let (from, to) = (selection.machine_block(block), selection.machine_block(next));
            selection.machine.add_edge(from, to, Probability::ratio(weight, weights[0] + weights[1]));
        }
    }
}

/// The blocks from which every path ends in `unreachable`.
fn dead_ends(ir: &Function) -> SecondaryMap<BlockId, bool> {
    let mut is_dead_end = SecondaryMap::<BlockId, bool>::new();
    let ends_dead = |&block: &BlockId| ir.terminator(block).is_some_and(|last| ir[last].op == Op::Unreachable);
    let mut pending: Vec<BlockId> = ir.blocks().iter().copied().filter(ends_dead).collect();
    while let Some(block) = pending.pop() {
        if !is_dead_end[block] && ir.successors(block).iter().all(|&next| is_dead_end[next]) {
            is_dead_end[block] = true;
            pending.extend(ir.predecessors(block));
        }
    }
    is_dead_end
}

fn stated(ir: &Function, block: BlockId) -> Option<[u64; 2]> {
    let &[.., yes, no] = ir.cx.md_operands(ir.inst_metadata(ir.terminator(block)?, "prof")?) else { return None };
    Some([ir.cx.md_int(yes)? & 0xffff_ffff, ir.cx.md_int(no)? & 0xffff_ffff])
}

/// Values are seldom equal, zero, negative or NaN.
fn from_comparison(ir: &Function, block: BlockId) -> Option<[u64; 2]> {
    use IntPredicate::*;
    let test = ir.def(ir[ir.terminator(block)?].operand(0))?;
    let tests_one_bit = |inst: &wavebolt_ir::Inst| {
        inst.op == Op::Binary(wavebolt_ir::BinaryOp::And)
            && ir.as_u64(inst.operand(1)).is_some_and(u64::is_power_of_two)
    };
    let holds_often = match test.op {
        Op::ICmp(predicate @ (Eq | Ne)) if ir.cx.is_pointer(ir.type_of(test.operand(0))) => predicate == Ne,
        Op::ICmp(_) if ir.def(test.operand(0)).is_some_and(tests_one_bit) => return None,
        Op::ICmp(predicate) => match (predicate, ir.as_i64(test.operand(1))?) {
            (Ne | Sgt, 0 | -1) => true,
            (Eq, 0 | -1) | (Slt, 0 | 1) => false,
            _ => return None,
        },
        Op::FCmp(predicate @ (FloatPredicate::Ord | FloatPredicate::Uno)) => {
            return Some(oriented(ALMOST_ALWAYS, predicate == FloatPredicate::Ord));
        }
        Op::FCmp(FloatPredicate::One | FloatPredicate::Une) => true,
        Op::FCmp(FloatPredicate::Oeq | FloatPredicate::Ueq) => false,
        _ => return None,
    };
    Some(oriented(LIKELY, holds_often))
}
