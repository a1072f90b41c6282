//! Constants. They are interned with their type and have one form each, so equal ids mean equal values.

use std::ops::Index;

use cranelift_entity::entity_impl;

use crate::{AliasId, Context, Flags, FuncId, GlobalId, Md, Op, Type, TypeId};

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ConstId(u32);
entity_impl!(ConstId, "const");

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Constant {
    /// An integer of up to 128 bits, zero-extended.
    Int(u128),
    /// A wider integer: all of its 64-bit words, least significant first.
    WideInt(Box<[u64]>),
    /// The bits of a floating-point number, in the format of its type.
    Float(u128),
    /// The null pointer, or the token `none`.
    Null,
    Undef,
    Poison,
    /// An array or structure of zeros. A vector of zeros is an `Aggregate`.
    Zero,
    /// The members of a vector, array or structure.
    Aggregate(Box<[ConstId]>),
    /// An array of `i8` written as a string.
    Bytes(Box<[u8]>),
    Global(GlobalId),
    Function(FuncId),
    Alias(AliasId),
    /// A constant expression: a cast, `getelementptr` or simple arithmetic, with the operands of that instruction.
    Expr {
        op: Op,
        flags: Flags,
        operands: Box<[ConstId]>,
    },
    /// A metadata argument of an intrinsic.
    Metadata(Md),
}

/// The lowest `count` bits set, for any count.
#[inline]
pub const fn low_bits(count: u32) -> u128 {
    // Looking it up is much quicker than a shift of 128 bits.
    const MASKS: &[u128; 129] = &{
        let (mut masks, mut count) = ([0; 129], 1);
        while count <= 128 {
            (masks[count], count) = (u128::MAX >> (128 - count), count + 1);
        }
        masks
    };
    MASKS[if count < 128 { count as usize } else { 128 }]
}

/// The number of bits that `value` needs.
#[inline]
pub const fn active_bits(value: u128) -> u32 {
    128 - value.leading_zeros()
}

/// The low `bits` bits of `value`.
#[inline]
pub fn truncate(value: u128, bits: u32) -> u128 {
    value & low_bits(bits)
}

/// `value` read as a signed number of `bits` bits.
#[inline]
pub fn sign_extend(value: u128, bits: u32) -> i128 {
    let unused = 128 - bits.clamp(1, 128);
    (value << unused) as i128 >> unused
}

impl Index<ConstId> for Context {
    type Output = Constant;

    #[inline]
    fn index(&self, constant: ConstId) -> &Constant {
        &self.constants.get(constant.0 as usize).1
    }
}

impl Context {
    pub fn intern_constant(&mut self, ty: TypeId, constant: Constant) -> ConstId {
        let entry = (ty, constant);
        let index = self.constants.find(&entry).unwrap_or_else(|hash| self.constants.push(hash, entry));
        ConstId(index as u32)
    }

    #[inline]
    pub fn constant_type(&self, constant: ConstId) -> TypeId {
        self.constants.get(constant.0 as usize).0
    }

    /// An integer, truncated or sign-extended to `ty`; a splat if `ty` is a vector.
    pub fn const_int(&mut self, ty: TypeId, value: i128) -> ConstId {
        let bits = self.scalar_bits(ty);
        if bits <= 128 {
            return self.splat_of(ty, Constant::Int(truncate(value as u128, bits)));
        }
        let word = |index: u32| truncate((value >> (64 * index).min(127)) as u128, bits - 64 * index) as u64;
        self.splat_of(ty, Constant::WideInt((0..bits.div_ceil(64)).map(word).collect()))
    }

    /// A floating-point number from its bits; a splat if `ty` is a vector.
    pub fn const_float_bits(&mut self, ty: TypeId, bits: u128) -> ConstId {
        self.splat_of(ty, Constant::Float(bits))
    }

    pub fn const_zero(&mut self, ty: TypeId) -> ConstId {
        match self[self.scalar_type(ty)] {
            Type::Int(_) => self.const_int(ty, 0),
            Type::Ptr(_) | Type::Token => self.splat_of(ty, Constant::Null),
            _ if self.is_float_or_float_vector(ty) => self.const_float_bits(ty, 0),
            _ => self.intern_constant(ty, Constant::Zero),
        }
    }

    pub fn undef(&mut self, ty: TypeId) -> ConstId {
        self.intern_constant(ty, Constant::Undef)
    }

    pub fn poison(&mut self, ty: TypeId) -> ConstId {
        self.intern_constant(ty, Constant::Poison)
    }

    /// A vector, array or structure of `members`, in its one form.
    pub fn const_aggregate(&mut self, ty: TypeId, members: &[ConstId]) -> ConstId {
        let all = |kind: Constant| members.iter().all(|&member| self[member] == kind);
        let constant = if self.is_aggregate(ty) && members.iter().all(|&member| self.is_zero(member)) {
            Constant::Zero
        } else if all(Constant::Poison) {
            Constant::Poison
        } else if all(Constant::Undef) {
            Constant::Undef
        } else {
            Constant::Aggregate(members.into())
        };
        self.intern_constant(ty, constant)
    }

    /// A vector of type `ty` filled with `element`; `element` itself if `ty` is a scalar.
    pub fn const_splat(&mut self, ty: TypeId, element: ConstId) -> ConstId {
        self.vector_len(ty).map_or(element, |len| self.const_aggregate(ty, &vec![element; len as usize]))
    }

    fn splat_of(&mut self, ty: TypeId, scalar: Constant) -> ConstId {
        let element = self.intern_constant(self.scalar_type(ty), scalar);
        self.const_splat(ty, element)
    }

    /// A member of a constant vector, array or structure.
    pub fn const_member(&mut self, constant: ConstId, index: u64) -> Option<ConstId> {
        let whole = self.constant_type(constant);
        let ty = self.member_type(whole, index).filter(|_| Some(index) < self.member_count(whole))?;
        match self[constant] {
            Constant::Aggregate(ref members) => Some(members[index as usize]),
            Constant::Bytes(ref bytes) => Some(self.const_int(ty, bytes[index as usize].into())),
            Constant::Zero => Some(self.const_zero(ty)),
            Constant::Undef => Some(self.undef(ty)),
            Constant::Poison => Some(self.poison(ty)),
            _ => None,
        }
    }

    /// The one value that fills a vector; a scalar itself.
    pub fn splat_value(&self, constant: ConstId) -> Option<ConstId> {
        match &self[constant] {
            Constant::Aggregate(members) => members.iter().all(|&member| member == members[0]).then(|| members[0]),
            _ => self.member_count(self.constant_type(constant)).is_none().then_some(constant),
        }
    }

    /// A scalar integer, zero-extended, if it fits.
    pub fn as_u64(&self, constant: ConstId) -> Option<u64> {
        match self[constant] {
            Constant::Int(value) => value.try_into().ok(),
            Constant::WideInt(ref words) => words[1..].iter().all(|&word| word == 0).then(|| words[0]),
            _ => None,
        }
    }

    /// A scalar integer, sign-extended, if it fits.
    pub fn as_i64(&self, constant: ConstId) -> Option<i64> {
        match self[constant] {
            Constant::Int(value) => sign_extend(value, self.scalar_bits(self.constant_type(constant))).try_into().ok(),
            _ => self.as_u64(constant)?.try_into().ok(),
        }
    }

    /// Whether every bit is zero.
    pub fn is_zero(&self, constant: ConstId) -> bool {
        match &self[constant] {
            Constant::Int(0) | Constant::Float(0) | Constant::Null | Constant::Zero => true,
            Constant::WideInt(words) => words.iter().all(|&word| word == 0),
            Constant::Bytes(bytes) => bytes.iter().all(|&byte| byte == 0),
            Constant::Aggregate(members) => members.iter().all(|&member| self.is_zero(member)),
            _ => false,
        }
    }

    pub fn is_undef_or_poison(&self, constant: ConstId) -> bool {
        matches!(self[constant], Constant::Undef | Constant::Poison)
    }
}
