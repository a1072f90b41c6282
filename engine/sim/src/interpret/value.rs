//! Values, and how much of each the compiled code is bound to reproduce.

use smallvec::SmallVec;
use wavebolt_ir::{Context, Type, TypeId, truncate};

use crate::Skip;
use crate::model::float::Format;
use crate::model::lines::Overlay;
use crate::model::memory::Place;

const MOST_LEAVES: usize = 1 << 16;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Trust {
    Exact,
    /// Of a variable that the compiler places. It leads to the right object, but its bits are ours.
    Address,
    /// The program counter, whose low 32 bits depend on the code.
    HighHalf,
    /// Any float within `error` will do, and for a NaN any NaN.
    Near {
        format: Format,
        error: f64,
    },
    /// Poison, undef, or computed from bits that are not exact.
    Undefined,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Scalar {
    pub bits: u128,
    pub trust: Trust,
}

/// A value of any type, as its scalars in order.
pub type Data = SmallVec<[Scalar; 4]>;
/// Scalars and vectors, with their offsets in bytes.
type Members = SmallVec<[(TypeId, u64); 4]>;

impl Scalar {
    pub const UNDEFINED: Scalar = Scalar { bits: 0, trust: Trust::Undefined };

    pub fn exact(bits: impl Into<u128>) -> Scalar {
        Scalar { bits: bits.into(), trust: Trust::Exact }
    }

    pub fn known(self) -> Option<u128> {
        (self.trust == Trust::Exact).then_some(self.bits)
    }

    /// For a value that decides what happens next.
    pub fn needed(self) -> Result<u128, Skip> {
        self.known().ok_or(Skip::Undefined("a branch or an address depends on an undefined or approximate value"))
    }

    pub fn only_if(self, holds: bool) -> Scalar {
        if holds { self } else { Scalar::UNDEFINED }
    }

    /// Whether the compiled code may give `bits` for it.
    pub fn allows(self, bits: u128) -> bool {
        match self.trust {
            Trust::Exact => self.bits == bits,
            Trust::Near { format, error } => {
                let [ours, theirs] = [self.bits, bits].map(|it| format.decode(it as u64));
                ours == theirs || ours.is_nan() && theirs.is_nan() || (ours - theirs).abs() <= error
            }
            _ => true,
        }
    }

    pub fn is_address(self) -> bool {
        self.trust == Trust::Address
    }

    pub fn write_to(self, bytes: &mut Overlay, place: Place, size: usize) {
        (0..size).step_by(8).for_each(|at| {
            bytes.write(place.plus(at as u64), (size - at).min(8) as u32, (self.bits >> (8 * at)) as u64)
        });
    }

    pub fn is_checked(self) -> bool {
        matches!(self.trust, Trust::Exact | Trust::Near { .. })
    }
}

impl<T: Into<u128>> From<Option<T>> for Scalar {
    fn from(bits: Option<T>) -> Scalar {
        bits.map_or(Scalar::UNDEFINED, Scalar::exact)
    }
}

impl std::fmt::Display for Scalar {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{:#x}", self.bits)?;
        if let Trust::Near { format, error } = self.trust {
            write!(f, " ({:e}, within {error:.1e})", format.decode(self.bits as u64))
        } else {
            Ok(())
        }
    }
}

pub fn one(scalar: impl Into<Scalar>) -> Data {
    let mut data = Data::new();
    data.push(scalar.into());
    data
}

/// The scalars and vectors that make up a type, with their offsets in bytes.
pub fn members(cx: &Context, ty: TypeId) -> Result<Members, Skip> {
    fn visit(cx: &Context, ty: TypeId, at: u64, found: &mut Members) -> Option<()> {
        match cx[ty] {
            Type::Void => Some(()),
            Type::Array { len, .. } if len > MOST_LEAVES as u64 => None,
            Type::Array { element, len } => {
                (0..len).try_for_each(|index| visit(cx, element, at + index * cx.alloc_size(element), found))
            }
            Type::Struct { ref fields, .. } => fields
                .iter()
                .zip(cx.field_offsets(ty))
                .try_for_each(|(&field, offset)| visit(cx, field, at + offset, found)),
            Type::Fp128 => None,
            _ => (found.len() < MOST_LEAVES && (!cx.is_sized(ty) || cx.scalar_bits(ty) <= 128))
                .then(|| found.push((ty, at))),
        }
    }
    let mut found = Members::new();
    visit(cx, ty, 0, &mut found)
        .map(|()| found)
        .ok_or_else(|| Skip::NotModelled("a scalar of over 128 bits, or a very large aggregate".into()))
}

/// The types of the scalars in a value.
pub fn leaves(cx: &Context, ty: TypeId) -> Result<SmallVec<[TypeId; 16]>, Skip> {
    Ok(members(cx, ty)?
        .into_iter()
        .flat_map(|(ty, _)| std::iter::repeat_n(cx.scalar_type(ty), length(cx, ty)))
        .collect())
}

pub fn length(cx: &Context, ty: TypeId) -> usize {
    cx.vector_len(ty).unwrap_or(1) as usize
}

/// The same bits in pieces of another size. The last piece is filled with zeros.
pub fn regroup(data: &[Scalar], from: u32, to: u32) -> Data {
    if from == to {
        return Data::from_slice(data);
    }
    let total = data.len() as u32 * from;
    let piece = |start: u32| {
        (start / from..(start + to).min(total).div_ceil(from)).try_fold(0, |piece, index| {
            let (scalar, at) = (data[index as usize], index * from);
            let bits =
                scalar.known().or((scalar.trust == Trust::HighHalf && start >= at + 32).then_some(scalar.bits))?;
            Some(piece | truncate(if at < start { bits >> (start - at) } else { bits << (at - start) }, to))
        })
    };
    (0..total).step_by(to as usize).map(|start| piece(start).into()).collect()
}
