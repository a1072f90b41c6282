//! What the IR's alias analysis knew of the pointers that memory operands go through.

use smallvec::SmallVec;

use crate::{Location, MemOperand};

/// One base of a [`Location::Value`]: a root, plus variable terms, plus a constant.
#[derive(Clone, Debug, Default)]
pub struct Pointer {
    /// The classes of the accesses through it; one class has one object and the same aliasing metadata.
    pub classes: SmallVec<[usize; 2]>,
    pub root: usize,
    /// Equal for pointers with the same root and terms.
    pub shape: usize,
    pub offset: i64,
    /// A power of two that divides every term.
    pub stride: u64,
}

#[derive(Clone, Debug, Default)]
pub struct Pointers {
    /// Sorted by base.
    pub bases: Vec<(u32, Pointer)>,
    /// For each two classes, whether they never meet.
    pub apart: Vec<Vec<bool>>,
}

impl Pointers {
    fn of(&self, access: &MemOperand) -> Option<&Pointer> {
        let Location::Value { base, .. } = access.location else { return None };
        self.bases.binary_search_by_key(&base, |entry| entry.0).ok().map(|index| &self.bases[index].1)
    }

    pub fn are_apart(&self, a: &MemOperand, b: &MemOperand) -> bool {
        let Some((x, y)) = self.of(a).and_then(|x| Some((x, self.of(b)?))) else { return false };
        let distance = y.offset.wrapping_add(b.offset).wrapping_sub(x.offset).wrapping_sub(a.offset) as u64;
        let mask = if x.shape == y.shape { u64::MAX } else { x.stride.min(y.stride) - 1 };
        let miss = |(first, second): (u32, u32)| {
            distance & mask >= first.into() && distance.wrapping_neg() & mask >= second.into()
        };
        (x.root == y.root && a.size.zip(b.size).is_some_and(miss))
            || x.classes.iter().all(|&x| y.classes.iter().all(|&y| self.apart[x][y]))
    }
}
