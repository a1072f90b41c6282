//! Types, including named ones (resolved on first use) and the typed pointers of older IR.

use std::ops::Range;

use super::lexer::{Kind, Name, Token};
use super::{Parser, Result, fail};
use crate::{Type, TypeId, limits};

pub enum NamedType {
    /// The tokens of its definition.
    Unread(Range<usize>),
    /// Being read, or found faulty.
    Unusable,
    Read(TypeId),
}

fn primitive(word: &str) -> Option<TypeId> {
    Some(match word {
        "i32" => TypeId::I32,
        "i64" => TypeId::I64,
        "i1" => TypeId::I1,
        "void" => TypeId::VOID,
        "half" => TypeId::HALF,
        "bfloat" => TypeId::BFLOAT,
        "float" => TypeId::FLOAT,
        "double" => TypeId::DOUBLE,
        "fp128" => TypeId::FP128,
        "label" => TypeId::LABEL,
        "metadata" => TypeId::METADATA,
        "token" => TypeId::TOKEN,
        _ => return None,
    })
}

impl<'a> Parser<'a> {
    pub(super) fn ty(&mut self) -> Result<TypeId> {
        let mut ty = self.base_type()?;
        loop {
            ty = match self.word_at(0) {
                "*" => self.typed_pointer()?,
                "addrspace" if self.word_at(4) == "*" => self.typed_pointer()?,
                "(" if !matches!(self.cx()[ty], Type::Function { .. }) => self.nested(|p| p.function_type(ty))?,
                _ => return Ok(ty),
            };
        }
    }

    fn typed_pointer(&mut self) -> Result<TypeId> {
        let space = self.address_space()?.unwrap_or(0);
        self.expect("*")?;
        Ok(self.cx().ptr_type(space))
    }

    pub(super) fn address_space(&mut self) -> Result<Option<u32>> {
        if !self.eat("addrspace") {
            return Ok(None);
        }
        self.parenthesized(|p| match p.eat_kind(Kind::String).map(|token| token.text) {
            Some("\"A\"") => Ok(Some(crate::addrspace::PRIVATE)),
            Some("\"G\"") => Ok(Some(crate::addrspace::GLOBAL)),
            Some("\"P\"") => Ok(Some(crate::addrspace::FLAT)),
            _ => p.number().map(Some),
        })
    }

    fn base_type(&mut self) -> Result<TypeId> {
        if let Some(ty) = self.eat_keyword(primitive) {
            return Ok(ty);
        }
        let loc = self.loc();
        if let Some(bits) = self.eat_keyword(|word| word.strip_prefix('i')?.parse::<u64>().ok()) {
            if !(1..=limits::INTEGER_BITS.into()).contains(&bits) {
                return fail(loc, format!("an integer must have between 1 and {} bits", limits::INTEGER_BITS));
            }
            return Ok(self.cx().int_type(bits as u32));
        }
        if self.eat("ptr") {
            let space = self.address_space()?.unwrap_or(0);
            return Ok(self.cx().ptr_type(space));
        }
        if let Some(token) = self.eat_kind(Kind::Local) {
            // What a typed pointer points to does not matter, and may be the type being defined.
            let is_pointee = self.at("*") || self.at("addrspace");
            return if is_pointee { Ok(TypeId::I8) } else { self.named_type(token) };
        }
        let ty = match self.word_at(0) {
            "<" if self.word_at(1) != "{" => self.nested(Self::vector_type)?,
            "<" | "{" => self.nested(|p| p.struct_type(None))?,
            "[" => self.nested(Self::array_type)?,
            "target" => self.nested(Self::target_type)?,
            word @ ("x86_fp80" | "ppc_fp128" | "x86_amx") => return fail(loc, format!("AMDGPU has no type {word}")),
            _ => return self.expected("a type"),
        };
        self.add_type(ty)
    }

    fn add_type(&mut self, ty: Type) -> Result<TypeId> {
        let ty = self.cx().intern_type(ty);
        if self.cx().nesting_depth(ty) > limits::NESTING { self.too_deep() } else { Ok(ty) }
    }

    fn vector_type(&mut self) -> Result<Type> {
        let loc = self.next().loc;
        if self.at("vscale") {
            return fail(loc, "AMDGPU has no scalable vectors");
        }
        let (len, element) = self.count_and_element(">")?;
        if !(1..=limits::VECTOR_LANES.into()).contains(&len) {
            return fail(loc, format!("a vector must have between 1 and {} elements", limits::VECTOR_LANES));
        }
        if self.cx().member_count(element).is_some() || !self.cx().is_sized(element) {
            return fail(loc, "a vector's elements must be integers, floating-point numbers or pointers");
        }
        Ok(Type::Vector { element, len: len as u32 })
    }

    fn array_type(&mut self) -> Result<Type> {
        self.next();
        self.count_and_element("]").map(|(len, element)| Type::Array { element, len })
    }

    fn count_and_element(&mut self, close: &str) -> Result<(u64, TypeId)> {
        let count = self.number()?;
        self.expect("x")?;
        let element = self.value_type()?;
        self.expect(close).map(|()| (count, element))
    }

    /// A type that a value can have.
    pub(super) fn value_type(&mut self) -> Result<TypeId> {
        let loc = self.loc();
        let ty = self.ty()?;
        match self.func.cx[ty] {
            Type::Void | Type::Label | Type::Function { .. } => {
                fail(loc, format!("no value can have type {}", self.func.cx.type_name(ty)))
            }
            _ => Ok(ty),
        }
    }

    fn struct_type(&mut self, name: Option<crate::Symbol>) -> Result<Type> {
        let packed = self.eat("<");
        self.expect("{")?;
        let fields = self.list("}", Self::value_type)?.into();
        if packed {
            self.expect(">")?;
        }
        Ok(Type::Struct { fields, packed, name })
    }

    fn function_type(&mut self, ret: TypeId) -> Result<TypeId> {
        self.expect("(")?;
        let params = self.list(")", |p| if p.eat("...") { Ok(None) } else { p.value_type().map(Some) })?;
        let variadic = params.contains(&None);
        self.add_type(Type::Function { ret, params: params.into_iter().flatten().collect(), variadic })
    }

    fn target_type(&mut self) -> Result<Type> {
        self.next();
        self.parenthesized(|p| {
            let name = p.string()?;
            let (mut types, mut ints) = (Vec::new(), Vec::new());
            while p.eat(",") {
                if p.peek().kind == Kind::Int { ints.push(p.number()?) } else { types.push(p.ty()?) }
            }
            Ok(Type::Target { name: p.cx().symbol(&name), types: types.into(), ints: ints.into() })
        })
    }

    pub(super) fn named_type(&mut self, token: Token<'a>) -> Result<TypeId> {
        let name = token.name();
        let tokens = match self.named_types.get(&name) {
            Some(NamedType::Read(ty)) => return Ok(*ty),
            Some(NamedType::Unread(tokens)) => tokens.clone(),
            Some(NamedType::Unusable) => {
                return fail(token.loc, format!("type '{}' contains itself or has an error", token.text));
            }
            None => return fail(token.loc, format!("use of undefined type '{}'", token.text)),
        };
        self.named_types.insert(name.clone(), NamedType::Unusable);
        let ty = self.within(tokens, |p| p.nested(|p| p.type_definition(&name)))?;
        self.named_types.insert(name, NamedType::Read(ty));
        Ok(ty)
    }

    fn type_definition(&mut self, name: &Name<'a>) -> Result<TypeId> {
        let name = match name {
            Name::Text(text) => self.cx().symbol(text),
            Name::Number(number) => self.cx().symbol(&number.to_string()),
        };
        let ty = match (self.word_at(0), self.word_at(1)) {
            ("opaque", _) => self.expect("opaque").map(|()| Type::Opaque(name))?,
            ("{", _) | ("<", "{") => self.struct_type(Some(name))?,
            _ => return self.ty(),
        };
        self.add_type(ty)
    }
}
