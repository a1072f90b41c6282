//! The top level: cutting the tokens into items, and the items that are not symbols.

use std::ops::Range;

use cranelift_entity::EntityRef;

use super::lexer::{Kind, Name, Token};
use super::symbols::Remainder;
use super::types::NamedType;
use super::{Parser, Result, upgrade};
use crate::{Diagnostic, MdNode};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Item {
    Type,
    AttributeGroup,
    Function,
    Variable,
    Metadata,
    Setting,
    /// Comdats, summaries and use-list orders, none of which changes the code.
    Ignored,
    Stray,
}

impl<'a> Parser<'a> {
    /// Gives [`super::Parsed::definitions`].
    pub(super) fn parse_module(&mut self) -> Vec<Range<u32>> {
        let items = self.split_items();
        let of_kind = |kind| items.iter().filter(move |item| item.0 == kind).map(|item| item.1.clone());
        of_kind(Item::Type).for_each(|tokens| self.declare_type(tokens));
        of_kind(Item::Metadata).for_each(|tokens| self.declare_node(self.tokens[tokens.start]));
        for tokens in of_kind(Item::AttributeGroup) {
            self.item(tokens, Self::attribute_group);
        }
        let mut remainders = Vec::new();
        for (kind, tokens) in &items {
            let end = tokens.end;
            let defer = |p: &mut Self, remainder: Option<Remainder<'a>>| {
                remainder.map(|remainder| (std::mem::replace(&mut p.position, end)..end, remainder))
            };
            let remainder = self.item(tokens.clone(), |p| match kind {
                Item::Function => p.function_header().map(|remainder| defer(p, remainder)),
                Item::Variable => p.variable_header().map(|remainder| defer(p, Some(remainder))),
                Item::Type => p.named_type(p.peek()).map(|_| p.skip_item()),
                Item::Setting => p.setting().map(|()| None),
                Item::Stray => p.expected("a top-level entity such as 'define'"),
                Item::AttributeGroup | Item::Metadata | Item::Ignored => Ok(p.skip_item()),
            });
            remainders.extend(remainder.flatten());
        }
        for tokens in of_kind(Item::Metadata) {
            self.item(tokens, Self::metadata_definition);
        }
        for (tokens, remainder) in remainders {
            self.item(tokens, |p| match remainder {
                Remainder::Body(id, params) => p.body(id, &params),
                Remainder::Variable { id, has_initializer } => p.variable_rest(id, has_initializer),
                Remainder::Alias(id) => p.alias_rest(id),
            });
        }
        of_kind(Item::Function).filter_map(|tokens| self.definition_lines(tokens)).collect()
    }

    fn definition_lines(&self, tokens: Range<usize>) -> Option<Range<u32>> {
        let (first, last) = (self.tokens[tokens.start], self.tokens[tokens.end - 1]);
        let ends_before = |it: &Token<'_>| it.loc.line < first.loc.line && !it.text.contains('\n');
        let has_own_lines = self.tokens[..tokens.start].last().is_none_or(ends_before)
            && self.tokens[tokens.end..self.end].first().is_none_or(|next| next.loc.line > last.loc.line);
        (first.text == "define" && last.text == "}" && has_own_lines).then_some(first.loc.line..last.loc.line + 1)
    }

    fn split_items(&mut self) -> Vec<(Item, Range<usize>)> {
        let mut items: Vec<(Item, Range<usize>)> = Vec::new();
        for (index, token) in self.tokens[..self.end].iter().enumerate() {
            self.position = index;
            if let Some(kind) = self.item_start(token).or((index == 0).then_some(Item::Stray)) {
                items.last_mut().into_iter().for_each(|last| last.1.end = index);
                items.push((kind, index..self.end));
            }
        }
        items
    }

    fn item_start(&self, token: &Token<'a>) -> Option<Item> {
        let is_defined = || self.word_at(1) == "=";
        Some(match (token.kind, token.text) {
            (Kind::Word, "define" | "declare") => Item::Function,
            (Kind::Word, "attributes") => Item::AttributeGroup,
            (Kind::Word, "source_filename" | "module") => Item::Setting,
            (Kind::Word, "target") if self.word_at(1) != "(" => Item::Setting,
            (Kind::Word, "uselistorder" | "uselistorder_bb") if token.loc.column == 1 => Item::Ignored,
            (Kind::Local, _) if is_defined() && self.word_at(2) == "type" => Item::Type,
            (Kind::Global, _) if is_defined() => Item::Variable,
            (Kind::Metadata, _) if is_defined() => Item::Metadata,
            (Kind::Comdat | Kind::Summary, _) if is_defined() => Item::Ignored,
            _ => return None,
        })
    }

    /// Applies `rule` to exactly these tokens.
    pub(super) fn within<T>(&mut self, tokens: Range<usize>, rule: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let saved = (self.position, self.end);
        (self.position, self.end) = (tokens.start, tokens.end);
        let result = rule(self).and_then(|value| match self.peek().kind {
            Kind::End => Ok(value),
            _ => self.expected("a top-level entity such as 'define'"),
        });
        (self.position, self.end) = saved;
        result
    }

    fn item<T>(&mut self, tokens: Range<usize>, rule: impl FnOnce(&mut Self) -> Result<T>) -> Option<T> {
        self.within(tokens, rule).map_err(|error| self.diagnostics.push(*error)).ok()
    }

    pub(super) fn skip_item<T>(&mut self) -> Option<T> {
        self.position = self.end;
        None
    }

    fn report_redefinition(&mut self, token: Token<'a>) {
        self.diagnostics.push(Diagnostic::error(token.loc, format!("redefinition of '{}'", token.text)));
    }

    fn declare_type(&mut self, tokens: Range<usize>) {
        let name = self.tokens[tokens.start];
        if self.named_types.insert(name.name(), NamedType::Unread(tokens.start + 3..tokens.end)).is_some() {
            self.report_redefinition(name);
        }
    }

    fn declare_node(&mut self, token: Token<'a>) {
        if let Name::Number(_) = token.name() {
            let node = self.cx().add_node(MdNode::Tuple(Box::default()));
            if self.nodes.insert(token.text, node).is_some() {
                self.report_redefinition(token);
            }
        }
    }

    fn metadata_definition(&mut self) -> Result<()> {
        let name = self.next();
        self.expect("=")?;
        if let Some(&id) = self.nodes.get(name.text) {
            self.cx().nodes.own[id.index()] = self.node()?;
        } else {
            self.expect("!")?;
            self.expect("{")?;
            let nodes = self.list("}", Self::node_reference)?;
            self.module.named_metadata.push((name.text[1..].into(), nodes));
        }
        Ok(())
    }

    fn attribute_group(&mut self) -> Result<()> {
        self.next();
        let id = self.expect_kind(Kind::AttrGroup, "a group's number, such as '#0'")?.text;
        let earlier = self.attribute_groups.insert(id, None).flatten().unwrap_or_default();
        self.expect("=")?;
        self.expect("{")?;
        let attributes = self.attributes()?;
        if !self.eat("}") {
            return self.expected("an attribute or '}'");
        }
        self.attribute_groups.insert(id, Some(earlier.union(&attributes)));
        Ok(())
    }

    fn setting(&mut self) -> Result<()> {
        self.eat("target");
        if self.eat("module") {
            self.expect("asm")?;
            return self.string().map(|text| self.module.inline_asm.push(text.into()));
        }
        let keys = ["triple", "datalayout", "source_filename"];
        let key = self.expect_keyword(|word| keys.into_iter().find(|&key| key == word), "'triple' or 'datalayout'")?;
        self.expect("=")?;
        let value = self.string()?;
        match key {
            "triple" => (self.module.triple, self.module.triple_cpu) = upgrade::triple(&value),
            "source_filename" => self.module.source_filename = Some(value.into()),
            // Like llc, use the target's data layout whatever the module says.
            _ => {}
        }
        Ok(())
    }
}
