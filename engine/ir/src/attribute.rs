//! Attributes of functions, parameters, results and calls, and the memory effects that they state.

use std::borrow::Cow;
use std::sync::Arc;

use crate::TypeId;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Attribute {
    pub name: Cow<'static, str>,
    pub value: AttrValue,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum AttrValue {
    /// A bare keyword such as `inreg`.
    Flag,
    /// `align 4`, `dereferenceable(16)`, and `nofpclass` as the mask of `llvm.is.fpclass`.
    Int(u64),
    /// `byref(T)`, `byval(T)`, `sret(T)`, `elementtype(T)`.
    Type(TypeId),
    /// `range(T low, high)`: half-open, zero-extended, and it may wrap. Equal bounds say nothing.
    Range(TypeId, u128, u128),
    Memory(MemoryEffects),
    /// The text in parentheses of any other keyword, such as `captures(none)`.
    Arguments(Box<str>),
    /// `"name"="value"`; empty for `"name"`.
    String(Box<str>),
}

/// A set of attributes, cheap to clone.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Attributes(Option<Arc<[Attribute]>>);

impl Attributes {
    pub const EMPTY: &'static Attributes = &Attributes(None);

    pub fn iter(&self) -> std::slice::Iter<'_, Attribute> {
        self.0.as_deref().unwrap_or_default().iter()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    pub fn get(&self, name: &str) -> Option<&AttrValue> {
        self.iter().rev().find(|attribute| *attribute.name == *name).map(|attribute| &attribute.value)
    }

    pub fn has(&self, name: &str) -> bool {
        self.get(name).is_some()
    }

    pub fn int(&self, name: &str) -> Option<u64> {
        if let AttrValue::Int(value) = self.get(name)? { Some(*value) } else { None }
    }

    pub fn ty(&self, name: &str) -> Option<TypeId> {
        if let AttrValue::Type(ty) = self.get(name)? { Some(*ty) } else { None }
    }

    pub fn string(&self, name: &str) -> Option<&str> {
        if let AttrValue::String(text) = self.get(name)? { Some(text) } else { None }
    }

    /// Whether a string attribute is `"true"`.
    pub fn is_true(&self, name: &str) -> bool {
        self.string(name) == Some("true")
    }

    /// The numbers of a string attribute such as `"1,256"`; `None` if it is absent or malformed.
    pub fn numbers(&self, name: &str) -> Option<Vec<u32>> {
        let number = |text: &str| match text.trim().strip_prefix("0x") {
            Some(hex) => u32::from_str_radix(hex, 16).ok(),
            None => text.trim().parse().ok(),
        };
        self.string(name)?.split(',').map(number).collect()
    }

    /// The number of a string attribute such as `"64"`.
    pub fn number(&self, name: &str) -> Option<u32> {
        self.numbers(name)?.first().copied()
    }

    pub fn range(&self) -> Option<(u128, u128)> {
        if let AttrValue::Range(_, low, high) = *self.get("range")? {
            (low != high).then_some((low, high))
        } else {
            None
        }
    }

    /// What these function attributes allow, in either the `memory(...)` or the older spelling.
    pub fn memory(&self) -> MemoryEffects {
        use Access::{None as No, Read, ReadWrite as Any, Write};
        let limit = |attribute: &Attribute| match (&*attribute.name, &attribute.value) {
            (_, AttrValue::Memory(effects)) => *effects,
            ("readnone", _) => MemoryEffects::NONE,
            ("readonly", _) => MemoryEffects::all(Read),
            ("writeonly", _) => MemoryEffects::all(Write),
            ("argmemonly", _) => MemoryEffects { argument: Any, inaccessible: No, other: No },
            ("inaccessiblememonly", _) => MemoryEffects { argument: No, inaccessible: Any, other: No },
            ("inaccessiblemem_or_argmemonly", _) => MemoryEffects { argument: Any, inaccessible: Any, other: No },
            _ => MemoryEffects::ANY,
        };
        self.iter().map(limit).fold(MemoryEffects::ANY, MemoryEffects::intersect)
    }

    pub fn set(&mut self, name: &'static str, value: AttrValue) {
        let others = self.iter().filter(|attribute| *attribute.name != *name).cloned();
        *self = others.chain([Attribute { name: name.into(), value }]).collect();
    }

    /// These attributes and those of `other`, which win.
    pub fn union(&self, other: &Attributes) -> Attributes {
        match (self.is_empty(), other.is_empty()) {
            (true, _) => other.clone(),
            (_, true) => self.clone(),
            _ => self.iter().filter(|attribute| !other.has(&attribute.name)).chain(other.iter()).cloned().collect(),
        }
    }

    pub fn remove(&mut self, name: &str) {
        *self = self.iter().filter(|attribute| *attribute.name != *name).cloned().collect();
    }
}

impl From<Vec<Attribute>> for Attributes {
    fn from(attributes: Vec<Attribute>) -> Self {
        Attributes((!attributes.is_empty()).then(|| attributes.into()))
    }
}

impl FromIterator<Attribute> for Attributes {
    fn from_iter<I: IntoIterator<Item = Attribute>>(attributes: I) -> Self {
        Vec::from_iter(attributes).into()
    }
}

keywords!(Access { None = "none", Read = "read", Write = "write", ReadWrite = "readwrite" });

impl Access {
    pub fn reads(self) -> bool {
        matches!(self, Access::Read | Access::ReadWrite)
    }

    pub fn writes(self) -> bool {
        matches!(self, Access::Write | Access::ReadWrite)
    }

    fn intersect(self, other: Access) -> Access {
        [Access::None, Access::Read, Access::Write, Access::ReadWrite][self as usize & other as usize]
    }
}

/// How a call may touch each kind of memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MemoryEffects {
    /// Through its pointer arguments.
    pub argument: Access,
    /// State that the IR cannot address.
    pub inaccessible: Access,
    pub other: Access,
}

impl MemoryEffects {
    pub const NONE: MemoryEffects = MemoryEffects::all(Access::None);
    pub const ANY: MemoryEffects = MemoryEffects::all(Access::ReadWrite);

    pub const fn all(access: Access) -> MemoryEffects {
        MemoryEffects { argument: access, inaccessible: access, other: access }
    }

    pub fn reads(self) -> bool {
        self.argument.reads() || self.inaccessible.reads() || self.other.reads()
    }

    pub fn writes(self) -> bool {
        self.argument.writes() || self.inaccessible.writes() || self.other.writes()
    }

    pub fn intersect(self, with: MemoryEffects) -> MemoryEffects {
        MemoryEffects {
            argument: self.argument.intersect(with.argument),
            inaccessible: self.inaccessible.intersect(with.inaccessible),
            other: self.other.intersect(with.other),
        }
    }
}
