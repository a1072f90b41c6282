//! Memory as the IR sees it: bytes that remember the value that they are part of, and who has touched them.

use rustc_hash::FxHashMap;
use wavebolt_ir::{Context, RmwOp, TypeId};

use super::Result;
use super::value::{Data, Scalar, Trust, length, members, regroup};
use crate::Skip;
use crate::model::memory::{Contents, Place, Space};

/// Where the interpreter puts the variables whose places the compiler chooses, and the gap between two.
const OBJECTS: u64 = 0x4000_0000;
const GAP: u64 = 0x2_0000;
/// Below this, LDS and private memory are the compiler's to lay out.
pub const COMPILERS_OWN: u64 = 0x10_0000;

/// One of the bytes of a stored scalar.
#[derive(Clone, Copy, PartialEq)]
pub struct Byte {
    pub of: Scalar,
    pub index: u8,
    pub size: u8,
}

impl Byte {
    pub fn bits(self) -> u8 {
        (self.of.bits >> (8 * self.index)) as u8
    }
}

/// Who touched a byte since the last barrier.
#[derive(Clone, Copy, PartialEq)]
pub enum Toucher {
    Nobody,
    Lane(usize),
    Several,
    /// Any number of lanes, with one atomic operation whose order does not matter.
    Atomic(RmwOp),
}

pub struct Memory<'a> {
    contents: &'a Contents,
    pub written: FxHashMap<Place, Byte>,
    /// The readers and the writers.
    touched: FxHashMap<Place, [Toucher; 2]>,
    /// In ascending order.
    objects: Vec<std::ops::Range<u64>>,
}

/// Whether a place is in a variable of the interpreter's, or in what the compiler uses for the same.
pub fn is_placed_by_compiler(place: Place) -> bool {
    matches!(place.space, Space::Lds | Space::Gds | Space::Private(_))
        && (place.address < COMPILERS_OWN || (OBJECTS..2 * OBJECTS).contains(&place.address))
}

impl<'a> Memory<'a> {
    pub fn new(contents: &'a Contents) -> Memory<'a> {
        Memory { contents, written: FxHashMap::default(), touched: FxHashMap::default(), objects: Vec::new() }
    }

    pub fn allocate(&mut self, size: u64) -> Result<Scalar> {
        let start = self.objects.last().map_or(OBJECTS, |last| last.end.next_multiple_of(GAP) + GAP);
        if size > COMPILERS_OWN / 2 || start + size > 2 * OBJECTS {
            return Err(Skip::StepLimit);
        }
        self.objects.push(start..start + size);
        Ok(Scalar { bits: start.into(), trust: Trust::Address })
    }

    /// Checks that a pointer may reach `size` bytes at `place`.
    pub fn admit(&self, pointer: Scalar, place: Place, size: u64) -> Result<()> {
        let is_allowed = if pointer.trust == Trust::Address {
            let object = self.objects.get(self.objects.partition_point(|it| it.end <= place.address));
            is_placed_by_compiler(place)
                && object.is_some_and(|it| it.start <= place.address && place.address + size <= it.end)
        } else {
            pointer.needed()?;
            !is_placed_by_compiler(place) && (place.space == Space::Global || place.address + size < OBJECTS)
        };
        if is_allowed { Ok(()) } else { Err(Skip::Undefined("an access outside any object")) }
    }

    pub fn barrier(&mut self) {
        self.touched.clear();
    }

    fn byte(&self, place: Place) -> Byte {
        let initial = || Scalar::exact(self.contents.byte(place)).only_if(!is_placed_by_compiler(place));
        self.written.get(&place).copied().unwrap_or_else(|| Byte { of: initial(), index: 0, size: 1 })
    }

    pub fn read_byte(&mut self, by: Toucher, place: Place) -> Result<Byte> {
        if !matches!(place.space, Space::Private(_)) {
            let [readers, writers] = self.touched.entry(place).or_insert([Toucher::Nobody; 2]);
            if ![Toucher::Nobody, by].contains(writers) {
                return Err(Skip::DataRace);
            }
            *readers = if [Toucher::Nobody, by].contains(readers) { by } else { Toucher::Several };
        }
        Ok(self.byte(place))
    }

    pub fn write_byte(&mut self, by: Toucher, place: Place, byte: Byte) -> Result<()> {
        let is_repeat = self.written.insert(place, byte) == Some(byte);
        let [readers, writers] = self.touched.entry(place).or_insert([Toucher::Nobody; 2]);
        let is_alone = |others: &Toucher| [Toucher::Nobody, by].contains(others);
        // Lanes may all store the same value.
        if !is_alone(readers) || !is_alone(writers) && !is_repeat {
            return Err(Skip::DataRace);
        }
        *writers = if is_alone(writers) { by } else { Toucher::Several };
        Ok(())
    }

    /// `reach` gives the place at an offset, or nothing where a buffer has ended.
    pub fn load(
        &mut self,
        by: Toucher,
        cx: &Context,
        ty: TypeId,
        reach: &dyn Fn(u64) -> Option<Place>,
    ) -> Result<Data> {
        let mut data = Data::new();
        for (member, at) in members(cx, ty)? {
            let (bits, count) = (cx.scalar_bits(member), length(cx, member));
            if bits % 8 == 0 {
                for start in (at..).step_by(bits as usize / 8).take(count) {
                    data.push(self.load_scalar(by, bits / 8, start, reach)?);
                }
                continue;
            }
            let bytes = (at..at + cx.store_size(member))
                .map(|start| self.load_scalar(by, 1, start, reach))
                .collect::<Result<Data>>()?;
            // The bits that fill the last byte are only defined as a store of the same type leaves them.
            let (pieces, zero) = (regroup(&bytes, 8, bits), Scalar::exact(0u8));
            let is_clean = pieces[count..].iter().all(|&it| it == zero);
            data.extend(pieces[..count].iter().map(|it| it.only_if(is_clean)));
        }
        Ok(data)
    }

    fn load_scalar(
        &mut self,
        by: Toucher,
        size: u32,
        start: u64,
        reach: &dyn Fn(u64) -> Option<Place>,
    ) -> Result<Scalar> {
        let (mut bits, mut whole) = (Some(0), None);
        for index in 0..size as u8 {
            let byte = reach(start + u64::from(index))
                .map_or(Ok(Byte { of: Scalar::exact(0u8), index: 0, size: 1 }), |place| self.read_byte(by, place))?;
            bits = bits.zip(byte.of.known()).map(|(low, _)| low | u128::from(byte.bits()) << (8 * index));
            whole = Some(byte.of)
                .filter(|&of| (index == 0 || whole == Some(of)) && (byte.index, byte.size) == (index, size as u8));
        }
        Ok(whole.unwrap_or(bits.into()))
    }

    pub fn store(
        &mut self,
        by: Toucher,
        cx: &Context,
        ty: TypeId,
        data: &[Scalar],
        reach: &dyn Fn(u64) -> Option<Place>,
    ) -> Result<()> {
        for_each_byte(cx, ty, data, |offset, byte| {
            reach(offset).map_or(Ok(()), |place| self.write_byte(by, place, byte))
        })
    }
}

/// Visits the bytes of a value in memory. Padding is undefined.
pub fn for_each_byte(
    cx: &Context,
    ty: TypeId,
    mut data: &[Scalar],
    mut visit: impl FnMut(u64, Byte) -> Result<()>,
) -> Result<()> {
    let mut next = 0;
    for (member, at) in members(cx, ty)? {
        (next..at).try_for_each(|offset| visit(offset, Byte { of: Scalar::UNDEFINED, index: 0, size: 1 }))?;
        let (own, bits);
        ((own, data), bits, next) = (data.split_at(length(cx, member)), cx.scalar_bits(member), at);
        let size = if bits % 8 == 0 { bits as u8 / 8 } else { 1 };
        for of in regroup(own, bits, 8 * u32::from(size)) {
            (0..size).try_for_each(|index| visit(next + u64::from(index), Byte { of, index, size }))?;
            next += u64::from(size);
        }
    }
    Ok(())
}
