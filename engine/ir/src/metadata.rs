//! Metadata nodes and their attachment to instructions, functions and globals.

use std::ops::Index;

use cranelift_entity::entity_impl;
use smallvec::SmallVec;

use crate::{ConstId, Context, Symbol};

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct MdId(u32);
entity_impl!(MdId, "!");

/// An operand of a metadata node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Md {
    Null,
    String(Symbol),
    Const(ConstId),
    Node(MdId),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum MdNode {
    Tuple(Box<[Md]>),
    /// A debug-information node such as `DILocation`. Only its kind is kept: no debug sections are emitted.
    Debug(Symbol),
}

/// Metadata by kind (`range`, `invariant.load`, `amdgpu.uniform`).
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Attachments(SmallVec<[(Symbol, MdId); 2]>);

impl Attachments {
    pub fn get(&self, cx: &Context, kind: &str) -> Option<MdId> {
        self.iter().find(|&(name, _)| cx.text(name) == kind).map(|(_, node)| node)
    }

    pub fn set(&mut self, kind: Symbol, node: MdId) {
        self.retain(|name| name != kind);
        self.0.push((kind, node));
    }

    pub fn retain(&mut self, mut keep: impl FnMut(Symbol) -> bool) {
        self.0.retain(|entry| keep(entry.0));
    }

    pub fn iter(&self) -> impl Iterator<Item = (Symbol, MdId)> + '_ {
        self.0.iter().copied()
    }
}

impl Index<MdId> for Context {
    type Output = MdNode;

    fn index(&self, node: MdId) -> &MdNode {
        self.nodes.get(node.0 as usize)
    }
}

impl Context {
    pub fn add_node(&mut self, node: MdNode) -> MdId {
        MdId(self.nodes.push(node) as u32)
    }

    /// The operands of a tuple; empty for other nodes.
    pub fn md_operands(&self, node: MdId) -> &[Md] {
        if let MdNode::Tuple(operands) = &self[node] { operands } else { &[] }
    }

    pub fn md_int(&self, operand: Md) -> Option<u64> {
        if let Md::Const(constant) = operand { self.as_u64(constant) } else { None }
    }

    /// A string, or the string that opens a tuple (as in `!{!"exec"}`).
    pub fn md_string(&self, operand: Md) -> Option<&str> {
        let first = if let Md::Node(node) = operand { *self.md_operands(node).first()? } else { operand };
        if let Md::String(text) = first { Some(self.text(text)) } else { None }
    }
}
