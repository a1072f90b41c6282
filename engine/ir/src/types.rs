//! Types. They are interned, so two types are equal exactly when their ids are.

use std::ops::Index;

use cranelift_entity::entity_impl;

use crate::{Context, Symbol};

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct TypeId(u32);
entity_impl!(TypeId, "type");

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Void,
    Int(u32),
    Half,
    BFloat,
    Float,
    Double,
    Fp128,
    /// A pointer into an address space.
    Ptr(u32),
    Vector {
        element: TypeId,
        len: u32,
    },
    Array {
        element: TypeId,
        len: u64,
    },
    Struct {
        fields: Box<[TypeId]>,
        packed: bool,
        name: Option<Symbol>,
    },
    /// A named structure without a body.
    Opaque(Symbol),
    Function {
        ret: TypeId,
        params: Box<[TypeId]>,
        variadic: bool,
    },
    Target {
        name: Symbol,
        types: Box<[TypeId]>,
        ints: Box<[u32]>,
    },
    Label,
    Metadata,
    Token,
}

macro_rules! builtin_types {
    ($($index:literal $name:ident = $ty:expr),*) => {
        impl TypeId {
            $(pub const $name: TypeId = TypeId($index);)*
        }

        impl Context {
            pub(crate) fn add_builtin_types(&mut self) {
                $(self.intern_type($ty);)*
            }
        }
    };
}

builtin_types!(
    0 VOID = Type::Void, 1 I1 = Type::Int(1), 2 I8 = Type::Int(8), 3 I16 = Type::Int(16), 4 I32 = Type::Int(32),
    5 I64 = Type::Int(64), 6 I128 = Type::Int(128), 7 HALF = Type::Half, 8 BFLOAT = Type::BFloat,
    9 FLOAT = Type::Float, 10 DOUBLE = Type::Double, 11 FP128 = Type::Fp128, 12 PTR = Type::Ptr(0),
    13 LABEL = Type::Label, 14 METADATA = Type::Metadata, 15 TOKEN = Type::Token
);

impl Index<TypeId> for Context {
    type Output = Type;

    #[inline]
    fn index(&self, ty: TypeId) -> &Type {
        self.types.get(ty.0 as usize)
    }
}

impl Context {
    pub fn intern_type(&mut self, ty: Type) -> TypeId {
        let index = self.types.find(&ty).unwrap_or_else(|hash| {
            let layout = self.compute_layout(&ty);
            self.layouts.push(layout);
            self.types.push(hash, ty)
        });
        TypeId(index as u32)
    }

    /// False only if nothing in the module has this type.
    pub fn has_type(&self, ty: &Type) -> bool {
        self.types.find(ty).is_ok()
    }

    pub fn int_type(&mut self, bits: u32) -> TypeId {
        self.intern_type(Type::Int(bits))
    }

    pub fn ptr_type(&mut self, address_space: u32) -> TypeId {
        self.intern_type(Type::Ptr(address_space))
    }

    pub fn vector_type(&mut self, element: TypeId, len: u32) -> TypeId {
        self.intern_type(Type::Vector { element, len })
    }

    pub fn array_type(&mut self, element: TypeId, len: u64) -> TypeId {
        self.intern_type(Type::Array { element, len })
    }

    pub fn struct_type(&mut self, fields: &[TypeId]) -> TypeId {
        self.intern_type(Type::Struct { fields: fields.into(), packed: false, name: None })
    }

    /// `scalar`, or a vector of it if `shape` is a vector.
    pub fn with_scalar(&mut self, shape: TypeId, scalar: TypeId) -> TypeId {
        self.vector_len(shape).map_or(scalar, |len| self.vector_type(scalar, len))
    }

    /// A vector's element type; any other type itself.
    #[inline]
    pub fn scalar_type(&self, ty: TypeId) -> TypeId {
        if let Type::Vector { element, .. } = self[ty] { element } else { ty }
    }

    pub fn vector_len(&self, ty: TypeId) -> Option<u32> {
        if let Type::Vector { len, .. } = self[ty] { Some(len) } else { None }
    }

    /// The width of a scalar integer type.
    pub fn int_bits(&self, ty: TypeId) -> Option<u32> {
        if let Type::Int(bits) = self[ty] { Some(bits) } else { None }
    }

    /// The address space of a pointer or a vector of pointers.
    pub fn address_space(&self, ty: TypeId) -> Option<u32> {
        if let Type::Ptr(space) = self[self.scalar_type(ty)] { Some(space) } else { None }
    }

    pub fn is_int_or_int_vector(&self, ty: TypeId) -> bool {
        self.int_bits(self.scalar_type(ty)).is_some()
    }

    pub fn is_float_or_float_vector(&self, ty: TypeId) -> bool {
        (TypeId::HALF..=TypeId::FP128).contains(&self.scalar_type(ty))
    }

    pub fn is_pointer(&self, ty: TypeId) -> bool {
        matches!(self[ty], Type::Ptr(_))
    }

    pub fn is_aggregate(&self, ty: TypeId) -> bool {
        matches!(self[ty], Type::Array { .. } | Type::Struct { .. })
    }

    /// How many members a vector, array or structure has.
    pub fn member_count(&self, ty: TypeId) -> Option<u64> {
        match self[ty] {
            Type::Vector { len, .. } => Some(len.into()),
            Type::Array { len, .. } => Some(len),
            Type::Struct { ref fields, .. } => Some(fields.len() as u64),
            _ => None,
        }
    }

    /// The type of a member of a vector, array or structure. Only a structure's index is checked.
    pub fn member_type(&self, ty: TypeId, index: u64) -> Option<TypeId> {
        match self[ty] {
            Type::Vector { element, .. } | Type::Array { element, .. } => Some(element),
            Type::Struct { ref fields, .. } => fields.get(usize::try_from(index).ok()?).copied(),
            _ => None,
        }
    }
}
