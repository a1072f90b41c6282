//! Instruction selection: turns each legal node into machine nodes, users before their operands.
//!
//! Most nodes are offered to the [`rules`](crate::rules) for their operation, in order of priority. Memory
//! accesses, constants and branches depend on too much besides their shape, and have selectors of their own.

mod address;
mod branch;
mod carry;
mod constant;
pub mod explain;
mod memory;
mod modifiers;
mod pending;
mod rule;
mod writemask;

use wavebolt_mir::{Error, Predicate};

pub use self::constant::dword_constant;
pub use self::memory::atomic_name;
pub use self::modifiers::{high_half_of, mix_source};
pub use self::rule::*;
use crate::graph::*;
use crate::rules;

pub fn select_all<'g>(graph: &'g Graph<'g>) {
    graph.reach(Stage::Selecting);
    memory::fold_half_loads(graph);
    unify_min_max(graph);
    let mut pending = graph.topological_order();
    // Selecting a node may ask for plain ones, such as constants, which are selected in their turn.
    while !pending.is_empty() && !graph.env.has_failed() {
        let first_new = graph.node_count();
        // A constant's form depends on its users, so those go first.
        for is_constant in [false, true] {
            for &node in pending.iter().rev().filter(|node| node.is(Op::Const) == is_constant) {
                graph.collect(node, |_| {});
                if !node.is_dead() {
                    graph.work_on(node);
                    select(node);
                }
            }
        }
        pending =
            (first_new..graph.node_count()).map(|id| graph.node_at(id)).filter(|it| !it.is(Op::Machine)).collect();
    }
    graph.collect_all();
    writemask::shrink_image_results(graph);
}

fn select(node: Value) {
    use Op::*;
    let selected = match node.op() {
        Entry | TokenFactor | Undef | Immediate | CopyFromReg | CopyToReg => return,
        Machine => return pending::finish(node),
        AssertZext | AssertSext | AssertAlign | Bitcast => node.arg(0),
        Const => constant::select(node),
        Load | Store | Atomic => return memory::select(node),
        BranchIf => branch::select(node),
        AddChain | SubChain => return replace(node, &carry::select(node)),
        _ => by_rules(node),
    };
    if node.results().len() == 1 {
        replace(node, &[selected])
    } else {
        replace(node, &selected.results().collect::<Values>())
    }
}

fn replace<'g>(node: Value<'g>, results: &[Value<'g>]) {
    node.results().zip(results).for_each(|(old, &new)| node.graph().replace(old, new));
    node.graph().collect(node, |_| {});
}

pub fn by_rules(node: Value) -> Value {
    let (graph, target) = (node.graph(), node.target());
    let candidates = || rules::for_operation(node.op()).iter().filter(|rule| rule.applies_to(node));
    let usable = candidates().filter(|rule| rule.may_match(node) && rule.unmet_predicate(target).is_none());
    if let Some((rule, selected)) = usable.into_iter().find_map(|rule| Some((rule, rule.apply(node)?))) {
        explain::record(node, explain::weigh(node, Some(rule)));
        return selected;
    }
    // The most general rule that fits says what the target lacks.
    let lacking = candidates().rev().filter(|rule| rule.matches(node).is_some());
    let unmet: Option<(&Rule, Predicate)> =
        lacking.into_iter().find_map(|&rule| Some((rule, rule.unmet_predicate(target)?)));
    if let Some((rule, predicate)) = unmet {
        graph.env.fail(Error::lacks(graph.origin(), rule.describe(target), predicate, target));
    }
    graph.not_built(node, node.vt())
}

/// Outside IEEE mode, where they are left as they are, the same instructions serve every kind of `minnum`.
fn unify_min_max<'g>(graph: &'g Graph<'g>) {
    let unified = |node: Value| match node.op() {
        Op::FMinNum | Op::FMinimumNum => Some(Op::FMinNumIeee),
        Op::FMaxNum | Op::FMaximumNum => Some(Op::FMaxNumIeee),
        _ => None,
    };
    for node in graph.nodes_where(|node| unified(node).is_some()) {
        let op = unified(node).unwrap_or(node.op());
        graph.work_on(node);
        replace(node, &[graph.intern(op, &[node.vt()], &node.args::<2>(), Attr::None, node.flags())]);
    }
}
