//! The order of side effects: token factors, and freeing accesses from those that they cannot touch.

use rustc_hash::FxHashSet;
use smallvec::{SmallVec, smallvec};

use crate::graph::*;

/// How many earlier accesses one access looks past.
const SEARCH_LIMIT: usize = 16;

pub fn flatten_token_factor(node: Value) -> Option<Value> {
    let (mut chains, mut next) = (node.operand_list(), 0);
    let mut is_opened = SmallVec::<[bool; 16]>::new();
    while let Some(&chain) = chains.get(next) {
        next += 1;
        let opens =
            chain.is(Op::TokenFactor) && chain.has_one_use() && chain.operands().len() + chains.len() - next < 2048;
        is_opened.push(opens);
        if opens {
            chains.extend(chain.operands());
        }
    }
    let mut is_opened = is_opened.into_iter();
    chains.retain(|chain| is_opened.next() == Some(false) && !chain.is(Op::Entry));
    // A chain that is repeated, or that another one already follows, adds nothing.
    let mut covered = FxHashSet::with_capacity_and_hasher(2 * chains.len(), Default::default());
    chains
        .iter()
        .filter(|chain| matches!(chain.op(), Op::Load | Op::Store))
        .for_each(|chain| _ = covered.insert(chain.arg(0)));
    chains.retain(|chain| covered.insert(*chain));
    (chains.len() < 2 || !node.operands().eq(chains.iter().copied())).then(|| node.graph().token_factor(&chains))
}

/// An address as a base and a constant.
pub fn split_address(mut address: Value) -> (Value, i64) {
    let mut total = 0i64;
    while let Some((base, offset)) = address.base_and_offset() {
        (address, total) = (base, total.wrapping_add(offset));
    }
    (address, total)
}

/// How many bytes after `first` the address of `second` is, if that is known.
pub fn distance<'g>(first: Value<'g>, second: Value<'g>) -> Option<i64> {
    let ((a, from), (b, to)) = (split_address(first.arg(1)), split_address(second.arg(1)));
    (a == b && first.access().space == second.access().space).then(|| to.wrapping_sub(from))
}

fn must_stay_ordered<'g>(first: Value<'g>, second: Value<'g>) -> bool {
    let (a, b) = (first.access(), second.access());
    if first.is(Op::Load) && second.is(Op::Load) && a.is_simple() && b.is_simple() {
        return false;
    }
    if a.is_volatile() && b.is_volatile() || a.is_atomic() || b.is_atomic() {
        return true;
    }
    match distance(first, second) {
        Some(gap) => gap < a.vt.bytes().into() && -gap < b.vt.bytes().into(),
        None => a.may_alias(b) && !first.graph().env.pointers.are_apart(&a.operand(), &b.operand()),
    }
}

/// The nearest earlier chains that the access must follow.
fn real_dependencies(node: Value) -> Option<Values> {
    let mut pending: Values = smallvec![node.arg(0)];
    let (mut seen, mut found) = (Values::new(), Values::new());
    while let Some(chain) = pending.pop() {
        if seen.contains(&chain) {
            continue;
        }
        seen.push(chain);
        match chain.op() {
            _ if seen.len() > SEARCH_LIMIT + found.len() => return None,
            Op::Entry => {}
            Op::TokenFactor if chain.operands().len() <= SEARCH_LIMIT => pending.extend(chain.operands().rev()),
            Op::Load | Op::Store if !must_stay_ordered(chain, node) => pending.push(chain.arg(0)),
            _ => found.push(chain),
        }
    }
    Some(found)
}

pub fn relax_chain(node: Value) -> Option<Value> {
    let (graph, old) = (node.graph(), node.arg(0));
    if old.is(Op::Entry) {
        return None;
    }
    let better = graph.token_factor(&real_dependencies(node)?);
    if better == old {
        return None;
    }
    let moved = node.remake(&[better].into_iter().chain(node.operands().skip(1)).collect::<Values>());
    let both = graph.token_factor(&[old, moved.chain()]);
    node.replace_results(&if node.is(Op::Load) { smallvec![moved, both] } else { both.alone() });
    Some(node)
}
