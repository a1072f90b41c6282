//! What a load, store or atomic operation does to memory.

use wavebolt_ir::RmwOp;
use wavebolt_mir::{AtomicOrdering, Location, MemFlags, MemOperand, ObjectKind, space, spaces_may_alias};

use super::{Op, Value, Vt};

/// How a load fills the bits above those that it reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Extension {
    None,
    Any,
    Zero,
    Sign,
}

impl Extension {
    pub fn of(op: Op) -> Extension {
        match op {
            Op::ZeroExtend => Extension::Zero,
            Op::SignExtend => Extension::Sign,
            _ => Extension::Any,
        }
    }

    pub fn op(self) -> Op {
        match self {
            Extension::Zero => Op::ZeroExtend,
            Extension::Sign => Op::SignExtend,
            _ => Op::AnyExtend,
        }
    }

    /// Fills the bits of `value` above those of `from`.
    pub fn apply(self, value: Value<'_>, from: Vt) -> Value<'_> {
        match self {
            Extension::Zero => value.zext_in_reg(from.bits()),
            Extension::Sign => value.sext_in_reg(from.bits()),
            _ => value,
        }
    }
}

#[derive(Clone, Copy, Debug, Eq)]
pub struct Access {
    /// The type in memory, which may be narrower than the value.
    pub vt: Vt,
    pub extension: Extension,
    pub space: u32,
    pub align: u32,
    /// The rest of what machine passes need; its size, space and alignment are the ones above.
    pub details: MemOperand,
    /// The most bits that the loaded value needs, where the IR gives a range.
    pub active_bits: Option<u8>,
    /// The same, as a signed number.
    pub signed_bits: Option<u8>,
    /// How many bytes from the address are known to exist.
    pub readable_bytes: u32,
    /// What an atomic operation does; `None` is compare-and-swap.
    pub update: Option<RmwOp>,
}

/// Two accesses at one address are the same if they do the same, whatever else is known of that address.
impl PartialEq for Access {
    fn eq(&self, other: &Access) -> bool {
        let effect =
            |it: &Access| (it.vt, it.extension, it.space, it.update, it.active_bits, it.signed_bits, it.details.flags);
        let order = |it: &Access| {
            (it.details.ordering, it.details.failure_ordering, it.details.scope, it.details.one_address_space)
        };
        effect(self) == effect(other) && order(self) == order(other)
    }
}

impl std::hash::Hash for Access {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        (self.vt, self.extension).hash(state);
    }
}

impl Access {
    pub fn new(vt: Vt, space: u32, align: u32, flags: MemFlags) -> Access {
        let details = MemOperand { flags, ..MemOperand::default() };
        Access {
            vt,
            extension: Extension::None,
            space,
            align,
            details,
            active_bits: None,
            signed_bits: None,
            readable_bytes: 0,
            update: None,
        }
    }

    /// A load of memory that nothing writes.
    pub fn constant(vt: Vt, align: u32) -> Access {
        Access::new(vt, space::CONSTANT, align, MemFlags::LOAD | MemFlags::DEREFERENCEABLE | MemFlags::INVARIANT)
    }

    /// The access to a `vt` at `offset` bytes into this one.
    pub fn part(&self, offset: u32, vt: Vt) -> Access {
        Access {
            vt,
            extension: Extension::None,
            align: 1 << (self.align | offset).trailing_zeros(),
            details: MemOperand { offset: self.details.offset + i64::from(offset), ..self.details },
            active_bits: self.active_bits.filter(|_| vt == self.vt),
            signed_bits: self.signed_bits.filter(|_| vt == self.vt),
            readable_bytes: self.readable_bytes.saturating_sub(offset),
            ..*self
        }
    }

    /// With an extension exactly if it is loaded as a wider `vt`.
    pub(super) fn fitted_to(self, vt: Vt) -> Access {
        let widens = if self.extension == Extension::None { Extension::Any } else { self.extension };
        Access { extension: if vt == self.vt { Extension::None } else { widens }, ..self }
    }

    pub fn operand(&self) -> MemOperand {
        MemOperand { space: self.space, size: Some(self.vt.bytes()), align: self.align, ..self.details }
    }

    pub fn is_volatile(&self) -> bool {
        self.details.flags.contains(MemFlags::VOLATILE)
    }

    pub fn is_atomic(&self) -> bool {
        self.details.ordering != AtomicOrdering::NotAtomic
    }

    pub fn is_simple(&self) -> bool {
        !self.is_volatile() && !self.is_atomic()
    }

    /// Whether lanes with the same address may still read different values.
    pub fn is_per_lane(&self) -> bool {
        matches!(self.space, space::PRIVATE | space::FLAT)
    }

    pub fn is_constant(&self) -> bool {
        matches!(self.space, space::CONSTANT | space::CONSTANT_32BIT)
            || self.space == space::GLOBAL && self.details.flags.contains(MemFlags::INVARIANT)
    }

    /// Whether the scalar cache, which does not see vector stores, cannot be stale for it.
    pub fn suits_scalar_unit(&self) -> bool {
        let unwritten = self.details.flags.intersects(MemFlags::INVARIANT | MemFlags::NO_CLOBBER);
        matches!(self.space, space::CONSTANT | space::CONSTANT_32BIT)
            || self.space == space::GLOBAL && unwritten && self.is_simple()
    }

    /// Whether two accesses at unrelated addresses may overlap, with one of them writing.
    pub fn may_alias(&self, other: &Access) -> bool {
        let is_invariant = |access: &Access| access.details.flags.contains(MemFlags::INVARIANT);
        let distinct = match (self.details.location, other.details.location) {
            (Location::Value { object: a, kind: first, .. }, Location::Value { object: b, kind: second, .. }) => {
                let is_named = |kind| kind != ObjectKind::Unknown;
                let is_own = first == ObjectKind::Local
                    || second == ObjectKind::Local
                    || first == ObjectKind::Global && second == first;
                a != b && is_named(first) && is_named(second) && is_own
            }
            _ => false,
        };
        !distinct && !is_invariant(self) && !is_invariant(other) && spaces_may_alias(self.space, other.space)
    }
}
