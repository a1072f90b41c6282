//! The combiner: rewrites the graph to a simpler form, before, between and after the legalizers.
//!
//! A worklist holds every node, newest on top. Each node is offered to the rewrites that [`table::rewrites_for`]
//! lists for its operation, and the first that applies replaces it; the replacement and its users are visited
//! again. The order of rewrites is LLVM's: generic ones, then those for this hardware.

mod arithmetic;
mod casts;
mod chains;
mod compare;
mod demanded;
mod divide;
mod dot;
mod float;
mod float_sign;
mod fuse;
mod loads;
mod logic;
mod min_max;
mod multiply;
mod permute;
mod reassociate;
mod select;
mod shifts;
mod stores;
mod table;
mod uniform;
mod vectors;

use crate::graph::{Graph, Op, Stage, Value};
use crate::lower;

/// Gives what replaces a node; or the node itself, if the rewrite has edited the graph on its own.
type Rewrite = for<'g> fn(Value<'g>) -> Option<Value<'g>>;

/// How many nodes may be visited in a graph of `size`. Every rewrite keeps the meaning, so stopping early is safe if
/// two of them undo each other, or if a long chain is regrouped one link at a time.
fn most_visits(size: usize) -> usize {
    (200 * size).min(60_000 + 12 * size)
}

// The marks of nodes.
const NEW: u32 = 0;
const QUEUED: u32 = 1;
const VISITED: u32 = 2;

/// Nothing rewrites a leaf, though it may have to be removed.
fn deserves_visit(node: Value) -> bool {
    node.operands().len() > 0 || node.is_unused()
}

/// A token factor with more operands waits until nothing else is left, rather than following every change to one.
const MANY_OPERANDS: usize = 1024;

struct Worklist<'g> {
    stack: Vec<Value<'g>>,
    deferred: Vec<Value<'g>>,
}

impl<'g> Worklist<'g> {
    fn push(&mut self, node: Value<'g>) {
        if deserves_visit(node) && node.mark.replace(QUEUED) != QUEUED {
            let is_large = node.is(Op::TokenFactor) && node.operands().len() > MANY_OPERANDS;
            if is_large { &mut self.deferred } else { &mut self.stack }.push(node.result(0));
        }
    }
}

pub fn combine<'g>(graph: &'g Graph<'g>) {
    graph.collect_all();
    let mut worklist = Worklist { stack: graph.nodes(), deferred: Vec::new() };
    worklist.stack.retain(|&node| deserves_visit(node));
    worklist.stack.iter().for_each(|node| node.mark.set(QUEUED));
    let mut visits_left = most_visits(worklist.stack.len());
    while let Some(node) = worklist.stack.pop().or_else(|| worklist.deferred.pop()) {
        node.mark.set(VISITED);
        if node.is_dead() || graph.is_garbage(node) {
            graph.collect(node, |operand| worklist.push(operand));
            continue;
        }
        let first_new = graph.node_count();
        graph.work_on(node);
        if graph.stage() == Stage::Legal && lower::legalize_node(node) {
            (first_new..graph.node_count()).for_each(|id| graph.node_at(id).revisit_with_users());
        } else if visits_left > 0 {
            visits_left -= 1;
            for operand in node.operands() {
                if operand.mark.get() == NEW {
                    worklist.push(operand);
                }
            }
            visit(node);
        }
        // Nodes that a rewrite made and did not keep would count as users.
        for id in (first_new..graph.node_count()).rev() {
            graph.collect(graph.node_at(id), |_| {});
        }
        graph.drain_revisits(|node| worklist.push(node));
    }
}

fn visit(node: Value) {
    let (all, needed) = table::rewrites_for(node);
    let rewrites = if node.graph().env.optimizes { all } else { &all[..needed] };
    let replacement = rewrites.iter().find_map(|rewrite| rewrite(node)).or_else(|| commuted_twin(node));
    match replacement {
        Some(new) if new.same_node(node) => {}
        Some(new) if node.results().len() == 1 => node.replace_with(new),
        Some(new) => node.replace_results(&new.results().collect::<crate::graph::Values>()),
        None => {}
    }
}

/// The same commutative operation, if it exists with its operands the other way round.
fn commuted_twin(node: Value) -> Option<Value> {
    if !node.op().is_commutative() || node.arg(1).is(Op::Const) || node.arg(0).has_one_use() {
        return None;
    }
    let twin = node.graph().existing(node.op(), node.vt(), &[node.arg(1), node.arg(0)], node.attr())?;
    twin.drop_flags(!node.flags());
    Some(twin)
}

/// Folds that apply because an operand changed after the node was made.
fn refold(node: Value) -> Option<Value> {
    let fold = |operands: &[_]| node.graph().fold(node.op(), node.vt(), operands, node.attr());
    match node.operands().len() {
        2 if node.arg(0).is_constant() && !node.arg(1).is_constant() && node.op().is_commutative() => {
            Some(node.remake(&[node.arg(1), node.arg(0)]))
        }
        _ if node.results().len() > 1 => None,
        1 => fold(&node.args::<1>()),
        2 => fold(&node.args::<2>()),
        _ => fold(&node.operand_list()),
    }
}

impl<'g> Value<'g> {
    fn before(self, stage: Stage) -> bool {
        self.graph().stage() < stage
    }

    fn reached(self, stage: Stage) -> bool {
        !self.before(stage)
    }

    /// Whether this is a lane mask that a comparison or a carry produced, and so is cheap to test.
    pub(crate) fn is_lane_mask(self) -> bool {
        self.is_lane_mask_within(6)
    }

    fn is_lane_mask_within(self, depth: u32) -> bool {
        use Op::*;
        match self.op() {
            _ if self.vt() != crate::graph::I1 => false,
            And | Or | Xor => depth > 0 && self.operands().all(|operand| operand.is_lane_mask_within(depth - 1)),
            op => matches!(op, SetCc | FpClass | UAddO | USubO | SAddO | SSubO | UMulO | SMulO),
        }
    }
}
