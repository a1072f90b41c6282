//! The hash table that keeps nodes unique, chained through the nodes themselves.

use std::cell::Cell;
use std::hash::BuildHasher;
use std::{iter, ptr};

use rustc_hash::FxBuildHasher;

use super::node::Node;
use super::{Attr, Graph, Op, Value, Vt};

/// What one operand adds to its node's hash. Hashes are sums, so that changing an operand does not need the rest.
pub(super) fn operand_hash(index: usize, operand: Value<'_>) -> u32 {
    (FxBuildHasher.hash_one(operand) as u32).rotate_left(index as u32)
}

pub(super) fn node_hash<'g>(op: Op, vt: Vt, operands: &[Value<'g>], attr: Attr<'g>) -> u32 {
    let own = FxBuildHasher.hash_one((op as u32, vt, attr)) as u32;
    operands.iter().enumerate().fold(own, |hash, (index, &operand)| hash.wrapping_add(operand_hash(index, operand)))
}

impl<'g> Graph<'g> {
    /// The node with these parts, if it exists already.
    pub fn existing(&self, op: Op, vt: Vt, operands: &[Value<'g>], attr: Attr<'g>) -> Option<Value<'g>> {
        self.look_up(node_hash(op, vt, operands, attr), op, &[vt], operands, attr).map(|node| node.result(0))
    }

    fn bucket(&self, hash: u32) -> &'g Cell<Option<&'g Node<'g>>> {
        let buckets = self.buckets.get();
        &buckets[hash as usize & (buckets.len() - 1)]
    }

    fn with_hash(&self, hash: u32) -> impl Iterator<Item = &'g Node<'g>> + use<'g> {
        iter::successors(self.bucket(hash).get(), |node| node.next_in_bucket.get())
            .filter(move |node| node.hash.get() == hash)
    }

    pub(super) fn look_up(
        &self,
        hash: u32,
        op: Op,
        types: &[Vt],
        operands: &[Value<'g>],
        attr: Attr<'g>,
    ) -> Option<&'g Node<'g>> {
        self.with_hash(hash).find(|node| {
            node.op == op
                && node.attr == attr
                && node.operands().eq(operands.iter().copied())
                && node.results().map(Value::vt).eq(types.iter().copied())
        })
    }

    /// Enters a node whose operands have changed, unless it now equals another, which is returned.
    pub(super) fn reenter(&self, node: &'g Node<'g>) -> Option<&'g Node<'g>> {
        let twin = self.with_hash(node.hash.get()).find(|other| {
            (other.op, other.attr) == (node.op, node.attr)
                && other.operands().eq(node.operands())
                && other.results().map(Value::vt).eq(node.results().map(Value::vt))
        });
        if twin.is_none() {
            self.enter(node);
        }
        twin
    }

    pub(super) fn enter(&self, node: &'g Node<'g>) {
        node.next_in_bucket.set(self.bucket(node.hash.get()).replace(Some(node)));
    }

    pub(super) fn leave(&self, node: &'g Node<'g>) {
        // A node leaves only to be changed or removed.
        self.env.memo.forget();
        let mut link = self.bucket(node.hash.get());
        while let Some(other) = link.get() {
            if ptr::eq(other, node) {
                return link.set(node.next_in_bucket.take());
            }
            link = &other.next_in_bucket;
        }
    }

    pub(super) fn grow_table(&self) {
        let old = self.buckets.replace(self.arena.alloc_slice_fill_default(4 * self.buckets.get().len()));
        for bucket in old {
            let mut next = bucket.get();
            while let Some(node) = next {
                next = node.next_in_bucket.get();
                self.enter(node);
            }
        }
    }
}
