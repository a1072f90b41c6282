//! The AMDGPU data layout: address spaces, sizes, alignments and field offsets. All but `size_in_bits` are in bytes.

use cranelift_entity::EntityRef;

use crate::{Context, Type, TypeId};

/// The AMDGPU address spaces.
pub mod addrspace {
    pub const FLAT: u32 = 0;
    pub const GLOBAL: u32 = 1;
    pub const REGION: u32 = 2;
    pub const LOCAL: u32 = 3;
    pub const CONSTANT: u32 = 4;
    pub const PRIVATE: u32 = 5;
    pub const CONSTANT_32BIT: u32 = 6;
    pub const BUFFER_FAT_POINTER: u32 = 7;
    pub const BUFFER_RESOURCE: u32 = 8;
    pub const BUFFER_STRIDED_POINTER: u32 = 9;
}

pub fn pointer_bits(address_space: u32) -> u32 {
    use addrspace::*;
    match address_space {
        REGION | LOCAL | PRIVATE | CONSTANT_32BIT => 32,
        BUFFER_FAT_POINTER => 160,
        BUFFER_RESOURCE => 128,
        BUFFER_STRIDED_POINTER => 192,
        _ => 64,
    }
}

/// The width in which `getelementptr` computes offsets.
pub fn index_bits(address_space: u32) -> u32 {
    match address_space {
        addrspace::BUFFER_FAT_POINTER | addrspace::BUFFER_STRIDED_POINTER => 32,
        addrspace::BUFFER_RESOURCE => 48,
        _ => pointer_bits(address_space),
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Layout {
    bits: u64,
    /// 0 for a type without a size.
    align: u64,
    /// How deeply types nest inside this one.
    depth: u32,
    offsets: Box<[u64]>,
}

fn align_to(size: u64, align: u64) -> u64 {
    size.checked_next_multiple_of(align.max(1)).unwrap_or(u64::MAX)
}

impl Context {
    fn layout(&self, ty: TypeId) -> &Layout {
        self.layouts.get(ty.index())
    }

    pub fn is_sized(&self, ty: TypeId) -> bool {
        self.layout(ty).align != 0
    }

    pub fn size_in_bits(&self, ty: TypeId) -> u64 {
        self.layout(ty).bits
    }

    /// The width of a scalar, or of a vector's element.
    pub fn scalar_bits(&self, ty: TypeId) -> u32 {
        self.size_in_bits(self.scalar_type(ty)) as u32
    }

    /// The bytes that a store writes.
    pub fn store_size(&self, ty: TypeId) -> u64 {
        self.size_in_bits(ty).div_ceil(8)
    }

    /// The distance between elements of an array.
    pub fn alloc_size(&self, ty: TypeId) -> u64 {
        align_to(self.store_size(ty), self.abi_align(ty))
    }

    pub fn abi_align(&self, ty: TypeId) -> u64 {
        self.layout(ty).align.max(1)
    }

    /// The alignment that allocas and globals get when they state none.
    pub fn preferred_align(&self, ty: TypeId) -> u64 {
        match self[ty] {
            Type::Struct { .. } => self.abi_align(ty).max(8),
            Type::Array { element, .. } => self.preferred_align(element),
            _ => self.abi_align(ty),
        }
    }

    /// Where each field of a structure starts; empty for other types.
    pub fn field_offsets(&self, ty: TypeId) -> &[u64] {
        &self.layout(ty).offsets
    }

    /// How many levels of vectors, arrays and structures a type has.
    pub fn nesting_depth(&self, ty: TypeId) -> u32 {
        self.layout(ty).depth
    }

    pub(crate) fn compute_layout(&self, ty: &Type) -> Layout {
        let natural = |bits: u64| Layout { bits, align: bits.div_ceil(8).next_power_of_two(), ..Layout::default() };
        match *ty {
            Type::Int(bits) => Layout { align: natural(bits.into()).align.min(8), ..natural(bits.into()) },
            Type::Half | Type::BFloat => natural(16),
            Type::Float => natural(32),
            Type::Double => natural(64),
            Type::Fp128 => natural(128),
            Type::Ptr(space) => natural(pointer_bits(space).into()),
            Type::Vector { element, len } => {
                Layout { depth: 1, ..natural(self.size_in_bits(element) * u64::from(len)) }
            }
            Type::Array { element, len } => Layout {
                bits: self.alloc_size(element).saturating_mul(len).saturating_mul(8),
                align: self.layout(element).align,
                depth: self.nesting_depth(element) + 1,
                offsets: Box::default(),
            },
            Type::Struct { ref fields, packed, .. } => self.struct_layout(fields, packed),
            Type::Target { name, .. } if self.text(name) == "amdgcn.named.barrier" => natural(128),
            _ => Layout::default(),
        }
    }

    fn struct_layout(&self, fields: &[TypeId], packed: bool) -> Layout {
        let (mut size, mut align) = (0, 1);
        let place = |&field: &TypeId| {
            let field_align = if packed { 1 } else { self.abi_align(field) };
            let offset = align_to(size, field_align);
            size = offset.saturating_add(self.alloc_size(field));
            align = field_align.max(align);
            offset
        };
        let offsets = fields.iter().map(place).collect();
        Layout {
            bits: align_to(size, align).saturating_mul(8),
            align: if fields.iter().all(|&field| self.is_sized(field)) { align } else { 0 },
            depth: 1 + fields.iter().map(|&field| self.nesting_depth(field)).max().unwrap_or(0),
            offsets,
        }
    }
}
