//! Regrouping of associative operations: constants outermost, uniform operands together.

use crate::addressing::Offsets;
use crate::graph::*;

/// Whether `user` reads or writes memory at `address`.
pub fn addresses_memory<'g>(user: Value<'g>, address: Value<'g>) -> bool {
    matches!(user.op(), Op::Load | Op::Store | Op::Atomic) && user.arg(1) == address
}

/// Whether `user` could hold `offset` in its instruction.
pub fn folds_offset(user: Value, offset: i128) -> bool {
    user.memory().is_some_and(|access| user.target().allows_offset(access, offset as i64))
}

/// Whether regrouping `(x + y) + c` would take an offset out of the reach of the accesses that use it.
pub fn would_break_addressing(node: Value) -> bool {
    let [inner, outer] = node.args();
    let (Op::Add | Op::PtrAdd, Op::Add | Op::PtrAdd) = (node.op(), inner.op()) else { return false };
    let Some(offset) = outer.signed_constant() else { return false };
    match inner.arg(1).signed_constant() {
        Some(_) if inner.has_one_use() => false,
        Some(first) => node.users().any(|user| folds_offset(user, offset) && !folds_offset(user, first + offset)),
        None => node.users().all(|user| folds_offset(user, offset)),
    }
}

pub fn reassociate(node: Value) -> Option<Value> {
    if would_break_addressing(node) {
        return None;
    }
    node.commuted().into_iter().find_map(|[inner, other]| regroup(node, inner, other))
}

fn regroup<'g>(node: Value<'g>, inner: Value<'g>, other: Value<'g>) -> Option<Value<'g>> {
    let op = node.op();
    let [a, b] = inner.binary(op)?;
    let flags = node.flags() & inner.flags() & (Flags::NUW | Flags::DISJOINT);
    let flags = if op == Op::Mul { Flags::empty() } else { flags };
    if b.is_constant() && other.is_constant() {
        return Some(a.with_flags(op, b.with(op, other), flags));
    }
    let profitable = is_profitable(inner, other);
    if b.is_constant() && profitable {
        let grouped = node.graph().at(inner, || a.with_flags(op, other, flags));
        return Some(grouped.with_flags(op, b, flags));
    }
    if op.is_logic() && (other == a || other == b) {
        return Some(if op != Op::Xor {
            inner
        } else if other == a {
            b
        } else {
            a
        });
    }
    // Like comparisons side by side may merge.
    if matches!(op, Op::And | Op::Or)
        && profitable
        && [a, b, other].iter().all(|it| it.is(Op::SetCc))
        && a.cond() != b.cond()
        && let Some([like, rest]) = inner.commuted().into_iter().find(|[it, _]| it.cond() == other.cond())
    {
        return Some(node.graph().at(inner, || like.with(op, other)).with(op, rest));
    }
    let existing = |left, right| node.graph().existing(op, node.vt(), &[left, right], Attr::None);
    [(a, b), (b, a)].into_iter().filter(|&(_, rest)| profitable && other != rest).find_map(|(shared, rest)| {
        let known = existing(shared, other)?;
        existing(known, rest).is_none().then(|| known.with(op, rest))
    })
}

/// A uniform group is worth keeping, unless breaking it gives an access its offset.
fn is_profitable<'g>(inner: Value<'g>, other: Value<'g>) -> bool {
    let feeds_access = || inner.users().any(|sum| sum.users().any(|user| addresses_memory(user, sum)));
    inner.has_one_use()
        && (inner.is_divergent() || !other.is_divergent() || inner.base_and_offset().is_some() && feeds_access())
}

/// `u1 op (u2 op divergent)` becomes `(u1 op u2) op divergent`, so that the scalar unit does half.
pub fn gather_uniform_operands(node: Value) -> Option<Value> {
    if !matches!(node.vt(), I32 | I64) || node.base_and_offset().is_some() {
        return None;
    }
    let uniform_first = |[a, b]: [Value<'_>; 2]| !a.is_divergent() && b.is_divergent();
    let [uniform, inner] = node.commuted().into_iter().find(|&pair| uniform_first(pair))?;
    inner.sole()?.binary(node.op())?;
    let [second, divergent] = inner.commuted().into_iter().find(|&pair| uniform_first(pair))?;
    Some(uniform.with(node.op(), second).with(node.op(), divergent))
}
