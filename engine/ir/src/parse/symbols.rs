//! Functions' headers, global variables and aliases.

use super::lexer::{Kind, Name, Token};
use super::{Parser, Result, fail, upgrade};
use crate::{
    Alias, AliasId, Attachments, Attributes, Constant, FuncId, Function, Global, GlobalId, Linkage, Param,
    SymbolProperties, TypeId, Visibility,
};

/// What is left of an item once every symbol is known.
pub enum Remainder<'a> {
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

    pub(super) fn variable_header(&mut self) -> Result<Remainder<'a>> {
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

    pub(super) fn variable_rest(&mut self, id: GlobalId, has_initializer: bool) -> Result<()> {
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

    pub(super) fn alias_rest(&mut self, id: AliasId) -> Result<()> {
        let is_expression = self.word_at(1) == "(" || self.at("getelementptr");
        let target = if is_expression { self.constant_like(TypeId::PTR)? } else { self.typed_constant()? };
        self.module.aliases[id].target = target;
        self.skip_item::<()>();
        Ok(())
    }

    pub(super) fn function_header(&mut self) -> Result<Option<Remainder<'a>>> {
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
