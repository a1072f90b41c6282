//! Operation legalization: replaces each operation that no rule selects with ones that some rule does.
//!
//! [`Legality::action`] says what is needed. Vector operations go first, in a phase of their own, because cutting
//! them into lanes can leave types that need legalizing again.

mod class;
mod convert;
mod divide;
mod float;
mod float_divide;
mod integer;
mod memory;
mod transcendental;
mod vector;

use smallvec::smallvec;

pub use self::class::class_from_bits;
pub use self::convert::round_to_bfloat;
pub use self::integer::{in_wider_integer, join_bits};
pub use self::memory::{split_load, split_store};
pub use self::transcendental::roughly;
pub use self::vector::{extract_by_shift, insert_by_mask, remake_lanes, select_each_lane, select_lane};
use crate::graph::*;
use crate::legality::{Action, Legality};
use crate::matcher::explain;

/// Legalizes the lanewise operations on vectors, and returns whether there were any to change.
pub fn legalize_vectors<'g>(graph: &'g Graph<'g>) -> bool {
    graph.any_node(|node| node.vt().is_vector())
        && sweep(graph, |node| node.op().is_lanewise() && node.vt().is_vector())
}

pub fn legalize_operations<'g>(graph: &'g Graph<'g>) {
    sweep(graph, |_| true);
}

/// Legalizes the wanted nodes, users first, and then the nodes that doing so has made.
fn sweep<'g>(graph: &'g Graph<'g>, wanted: fn(Value) -> bool) -> bool {
    let (mut pending, mut changed) = (graph.sort(), false);
    while !pending.is_empty() && !graph.env.has_failed() {
        let first_new = graph.node_count();
        for node in pending.into_iter().rev() {
            graph.collect(node, |_| {});
            if !node.is_dead() && wanted(node) {
                graph.work_on(node);
                changed |= legalize_node(node);
            }
        }
        pending = (first_new..graph.node_count()).map(|id| graph.node_at(id)).collect();
    }
    graph.drain_revisits(|_| {});
    changed
}

fn action_of(node: Value) -> Action {
    let by_operand = matches!(node.op(), Op::SetCc | Op::SintToFp | Op::UintToFp | Op::FpClass);
    node.target().action(node.op(), if by_operand && !node.vt().is_vector() { node.arg(0).vt() } else { node.vt() })
}

/// Replaces `node` if it is not legal, and returns whether it did.
#[inline]
pub fn legalize_node(node: Value) -> bool {
    let action = action_of(node);
    let converts = matches!(node.op(), Op::SintToFp | Op::UintToFp | Op::FpToSint | Op::FpToUint);
    (action != Action::Legal || converts) && take_action(node, action)
}

fn take_action(node: Value, action: Action) -> bool {
    let results = match action {
        Action::Legal => convert::fix_legal_conversion(node).map(one),
        Action::Custom => custom(node),
        Action::Promote => Some(promote(node)),
        Action::Expand => Some(expand(node)),
    };
    let Some(results) = results.filter(|results| results[0] != node) else { return false };
    explain::record(node, explain::weigh(node, None));
    node.replace_results(&results);
    true
}

fn one(value: Value) -> Values {
    value.alone()
}

fn custom(node: Value) -> Option<Values> {
    use Op::*;
    Some(match node.op() {
        Load => memory::lower_load(node)?.into_iter().collect(),
        Store => one(memory::lower_store(node)?),
        Atomic => return None,
        Late => one(node.arg(0)),
        Pad => one(node.graph().build_vector(&padded_lanes(node.arg(0), node.vt()))),
        Half => one(node.arg(0).srl(node.index() * node.bits()).trunc(node.vt())),
        BuildVector => one(vector::lower_build(node)?),
        ExtractElement => one(vector::lower_extract(node)?),
        InsertElement => one(vector::lower_insert(node)?),
        Concat | ExtractSubvector => one(vector::lower_rearrangement(node)),
        FSub => one(node.arg(0) + -node.arg(1)),
        _ if node.vt().is_vector() && node.vt().lanes() > 2 => one(vector::split_in_two(node)),
        UDivRem | SDivRem => divide::lower(node).into_iter().collect(),
        UMulLoHi | SMulLoHi if node.is_divergent() || !node.target_has(wavebolt_isa::Feature::Gfx9Insts) => {
            return None;
        }
        UMulLoHi | SMulLoHi | UMulO | SMulO => expand(node),
        Abs => one(node.arg(0).with(SMax, -node.arg(0))),

        UAddO | USubO | UAddCarry | USubCarry => integer::carry_through_halves(node).into_iter().collect(),
        Mul => one(integer::lower_wide_product(node)?),
        Select => one(integer::select_halves(node)),
        Ctlz | CtlzZeroUndef | Cttz | CttzZeroUndef => one(integer::count_zeros(node)),
        SintToFp | UintToFp => one(convert::integer_to_float(node)?),
        FpToSint | FpToUint => one(convert::float_to_integer(node)?),
        FpExtend | FpRound | FpToFp16 => one(convert::resize_float(node)?),
        FDiv => one(float_divide::divide(node)),
        FSqrt => one(float_divide::square_root(node)),
        FSin | FCos | FLog | FLog2 | FLog10 | FExp | FExp2 | FExp10 => one(transcendental::lower(node)),
        FFrexp => float::split_exponent(node).into_iter().collect(),
        _ => one(float::lower(node)?),
    })
}

fn promote(node: Value) -> Values {
    let (graph, vt) = (node.graph(), node.vt());
    let widen = |value| if Value::vt(value) == BF16 { value.convert(Op::FpExtend, F32) } else { value };
    one(match node.op() {
        Op::Select if node.arg(0).vt().is_vector() => vector::unroll(node)[0],
        Op::Select if vt.bits() > 64 && vt.element() == F32 => {
            node.arg(0).select(node.arg(1).to_bits(), node.arg(2).to_bits()).bitcast(vt)
        }
        Op::Select if vt.bits() > 64 => vector::split_in_two(node),
        Op::Select => {
            let wide = if vt == I1 { I32 } else { vt.as_wide_int() };
            let arm = |index| node.arg(index).bitcast(vt.as_wide_int()).anyext(wide);
            node.arg(0).select(arm(1), arm(2)).trunc(vt.as_wide_int()).bitcast(vt)
        }
        Op::SetCc if node.arg(0).vt() == I1 => {
            let extension = if node.cond().is_signed() { Op::SignExtend } else { Op::ZeroExtend };
            node.remake(&node.args::<2>().map(|operand| operand.convert(extension, I32)))
        }
        Op::FpClass => class_from_bits(node.arg(0), node.arg(1)),
        Op::SetCc => node.remake(&node.args::<2>().map(widen)),
        Op::And | Op::Or | Op::Xor => node.arg(0).bitcast(I32).with(node.op(), node.arg(1).bitcast(I32)).bitcast(vt),
        Op::FFrexp => {
            let [mantissa, exponent] = graph.node2(Op::FFrexp, [F32, node.result(1).vt()], &[widen(node.arg(0))]);
            return smallvec![mantissa.convert(Op::FpRound, vt), exponent];
        }
        _ if vt.is_float() => {
            node.remake_as(F32, &node.operands().map(widen).collect::<Values>()).convert(Op::FpRound, vt)
        }
        _ => in_wider_integer(node, I32, |operand, extension| operand.convert(extension, I32))
            .map_or_else(|| graph.not_built(node, vt), |wide| wide.trunc(vt)),
    })
}

/// The results of `node`, from simpler operations on the same type. Any type will do, legal or not.
pub fn expand(node: Value) -> Values {
    let expansion = match node.vt() {
        vt if matches!(node.op(), Op::FMinimum | Op::FMaximum)
            && node.target().is_legal_or_custom(Op::FMinNumIeee, vt) =>
        {
            float::expand(node).map(one)
        }
        vt if vt.is_vector() => Some(vector::unroll(node)),
        vt if vt.is_float() => float::expand(node).map(one),
        _ => integer::expand(node),
    };
    expansion.unwrap_or_else(|| node.results().map(|result| node.graph().not_built(node, result.vt())).collect())
}
