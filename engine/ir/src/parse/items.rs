//! The top level: cutting the tokens into items, and the items other than function bodies.

use std::ops::Range;

use cranelift_entity::EntityRef;

use super::lexer::{Kind, Name, Token};
use super::types::NamedType;
use super::{Parser, Result, fail, upgrade};
use crate::{
    Alias, AliasId, Attachments, Attributes, Constant, Diagnostic, FuncId, Function, Global, GlobalId, Linkage, MdNode,
    Param, SymbolProperties, TypeId, Visibility,
};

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

/// What is left of an item once every symbol is known.
enum Remainder<'a> {
    Body(FuncId, Vec<Option<Token<'a>>>),
    Variable { id: GlobalId, has_initializer: bool },
    Alias(AliasId),
}

/// Words around a symbol's name that make no difference on AMDGPU.
const IGNORED_PROPERTIES: [&str; 8] = [
    "dso_preemptable",
    "dllimport",
    "dllexport",
    "local_unnamed_addr",
    "no_sanitize_address",
    "no_sanitize_hwaddress",
    "sanitize_address_dyninit",
    "sanitize_memtag",
];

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

    fn skip_item<T>(&mut self) -> Option<T> {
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

    /// Reads whichever of a symbol's properties come next, and says whether there were any.
    fn symbol_properties(&mut self, properties: &mut SymbolProperties) -> Result<bool> {
        let start = self.position;
        loop {
            if let Some(linkage) = self.eat_keyword(Linkage::from_keyword) {
                properties.linkage = linkage;
                properties.dso_local |= linkage.is_local();
            } else if let Some(visibility) = self.eat_keyword(Visibility::from_keyword) {
                properties.visibility = visibility;
                properties.dso_local |= visibility != Visibility::Default && properties.linkage != Linkage::ExternWeak;
            } else if let Some(space) = self.address_space()? {
                properties.address_space = space;
            } else if self.eat("dso_local") {
                properties.dso_local = true;
            } else if self.eat("unnamed_addr") {
                properties.unnamed_addr = true;
            } else if self.eat("section") {
                properties.section = Some(self.string()?.into());
            } else if self.eat("align") {
                properties.align = Some(self.alignment()?);
            } else if self.eat("comdat") {
                let named = self.at("(").then(|| self.parenthesized(|p| p.expect_kind(Kind::Comdat, "a comdat")));
                properties.comdat = Some(named.transpose()?.map(symbol_name).unwrap_or_default());
            } else if self.eat("partition") || self.eat("gc") || self.eat("code_model") {
                self.string()?;
            } else if self.at("thread_local") {
                return fail(self.loc(), "AMDGPU has no thread-local storage");
            } else if self.eat_keyword(|word| IGNORED_PROPERTIES.contains(&word).then_some(())).is_none() {
                return Ok(self.position != start);
            }
        }
    }

    fn declare_symbol(&mut self, token: Token<'a>, address_space: u32, symbol: Constant) -> Result<()> {
        if self.symbols.contains_key(&token.name()) {
            return fail(token.loc, format!("redefinition of '{}'", token.text));
        }
        let ty = self.cx().ptr_type(address_space);
        let address = self.cx().intern_constant(ty, symbol);
        self.symbols.insert(token.name(), address);
        Ok(())
    }

    fn variable_header(&mut self) -> Result<Remainder<'a>> {
        let token = self.next();
        self.expect("=")?;
        let has_initializer = !self.at("external") && !self.at("extern_weak");
        let mut properties = SymbolProperties::default();
        self.symbol_properties(&mut properties)?;
        let (name, loc) = (symbol_name(token), token.loc);
        if self.eat("alias") {
            let ty = self.ty()?;
            self.expect(",")?;
            // The alias lives where its target does.
            let start = self.position;
            properties.address_space = self.ty().ok().and_then(|ty| self.cx().address_space(ty)).unwrap_or(0);
            self.position = start;
            self.declare_symbol(token, properties.address_space, Constant::Alias(self.module.aliases.next_key()))?;
            let target = self.cx().poison(TypeId::PTR);
            return Ok(Remainder::Alias(self.module.aliases.push(Alias { name, loc, properties, ty, target })));
        }
        let externally_initialized = self.eat("externally_initialized");
        let is_constant = self.eat("constant");
        if !is_constant && !self.eat("global") {
            return self.expected("'global', 'constant' or 'alias'");
        }
        let ty = self.value_type()?;
        self.declare_symbol(token, properties.address_space, Constant::Global(self.module.globals.next_key()))?;
        let (attrs, metadata) = (Attributes::default(), Attachments::default());
        let global = Global {
            name,
            loc,
            properties,
            ty,
            initializer: None,
            is_constant,
            externally_initialized,
            attrs,
            metadata,
        };
        Ok(Remainder::Variable { id: self.module.globals.push(global), has_initializer })
    }

    fn variable_rest(&mut self, id: GlobalId, has_initializer: bool) -> Result<()> {
        let mut global = self.module.globals[id].clone();
        global.initializer = has_initializer.then(|| self.constant(global.ty)).transpose()?;
        while self.eat(",") {
            if !self.symbol_properties(&mut global.properties)? && !self.attachment(&mut global.metadata)? {
                return self.expected("a property such as 'align'");
            }
        }
        global.attrs = self.attributes()?;
        self.module.globals[id] = global;
        Ok(())
    }

    fn alias_rest(&mut self, id: AliasId) -> Result<()> {
        let is_expression = self.word_at(1) == "(" || self.at("getelementptr");
        let target = if is_expression { self.constant_like(TypeId::PTR)? } else { self.typed_constant()? };
        self.module.aliases[id].target = target;
        self.skip_item::<()>();
        Ok(())
    }

    fn function_header(&mut self) -> Result<Option<Remainder<'a>>> {
        let keyword = self.next();
        let mut function = Function::new(self.module.cx.clone(), String::new());
        while self.attachment(&mut function.metadata)? {}
        self.symbol_properties(&mut function.properties)?;
        function.conv = self.calling_convention()?;
        function.ret_attrs = self.attributes()?;
        function.ret = self.ty()?;
        let token = self.expect_kind(Kind::Global, "the function's name")?;
        (function.name, function.loc) = (symbol_name(token), keyword.loc);
        let names = self.signature(&mut function).map_err(|error| error.in_function(&function.name))?;
        if upgrade::is_intrinsic(&function.name) {
            return match keyword.text {
                "define" => fail(token.loc, "an intrinsic cannot be defined"),
                _ => Ok(None),
            };
        }
        let address = Constant::Function(self.module.functions.next_key());
        self.declare_symbol(token, function.properties.address_space, address)?;
        let id = self.module.functions.push(function);
        Ok((keyword.text == "define").then_some(Remainder::Body(id, names)))
    }

    /// Reads from the parameter list up to the body, and returns the parameters' names.
    fn signature(&mut self, function: &mut Function) -> Result<Vec<Option<Token<'a>>>> {
        let mut names = Vec::new();
        self.expect("(")?;
        self.list(")", |p| {
            if p.eat("...") {
                function.variadic = true;
            } else {
                function.params.push(Param::new(p.value_type()?, None, p.attributes()?));
                names.push(p.eat_kind(Kind::Local));
            }
            Ok(())
        })?;
        loop {
            let start = self.position;
            self.symbol_properties(&mut function.properties)?;
            function.attrs = function.attrs.union(&self.attributes()?);
            if self.position == start {
                break;
            }
        }
        function.properties.align = function.properties.align.or(function.attrs.int("align"));
        Ok(names)
    }
}

fn symbol_name(token: Token<'_>) -> String {
    match token.name() {
        Name::Text(text) => text.into(),
        Name::Number(number) => format!("__unnamed_{}", u64::from(number) + 1),
    }
}
