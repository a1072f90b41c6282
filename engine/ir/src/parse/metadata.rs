//! Metadata operands, nodes and attachments.

use super::lexer::{Kind, unquote};
use super::{Parser, Result, fail};
use crate::{Attachments, Md, MdId, MdNode};

impl Parser<'_> {
    pub(super) fn metadata_operand(&mut self) -> Result<Md> {
        if self.eat("null") {
            Ok(Md::Null)
        } else if self.at("!") && self.peek_at(1).kind == Kind::String {
            self.next();
            let text = self.string()?;
            Ok(Md::String(self.cx().symbol(&text)))
        } else if self.at("!") || self.at("distinct") || self.peek().kind == Kind::Metadata {
            self.node_reference().map(Md::Node)
        } else {
            self.typed_constant().map(Md::Const)
        }
    }

    /// `!7`, or a node written in place.
    pub(super) fn node_reference(&mut self) -> Result<MdId> {
        let token = self.peek();
        if token.kind == Kind::Metadata && self.word_at(1) != "(" {
            self.next();
            let node = self.nodes.get(token.text).copied();
            return node.map_or_else(|| fail(token.loc, format!("use of undefined metadata '{}'", token.text)), Ok);
        }
        let node = self.nested(Self::node)?;
        Ok(self.cx().add_node(node))
    }

    pub(super) fn node(&mut self) -> Result<MdNode> {
        self.eat("distinct");
        if let Some(kind) = self.eat_kind(Kind::Metadata) {
            self.skip_parentheses()?;
            return Ok(MdNode::Debug(self.cx().symbol(&kind.text[1..])));
        }
        if !(self.eat("!") && self.eat("{")) {
            return self.expected("a metadata node");
        }
        Ok(MdNode::Tuple(self.list("}", Self::metadata_operand)?.into()))
    }

    /// Reads `!kind !node` if it comes next.
    pub(super) fn attachment(&mut self, attachments: &mut Attachments) -> Result<bool> {
        let Some(kind) = self.eat_kind(Kind::Metadata) else { return Ok(false) };
        if kind.text == "!dbg" {
            // Excerpts often keep `!dbg` and lose the nodes, and nothing here reads them.
            self.expect_kind(Kind::Metadata, "a metadata node")?;
            return if self.at("(") { self.skip_parentheses().map(|_| true) } else { Ok(true) };
        }
        let kind = self.cx().symbol(&unquote(&kind.text[1..]));
        attachments.set(kind, self.node_reference()?);
        Ok(true)
    }
}
