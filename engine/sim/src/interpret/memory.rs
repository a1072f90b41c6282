//! Memory as the IR sees it: bytes that remember the value that they are part of, and who has touched them.

use wavebolt_ir::{Context, RmwOp, TypeId};

use super::Result;
use super::value::{Data, Scalar, Trust, length, members, regroup};
use crate::Skip;
use crate::model::lines::{LINE, Lines, pieces};
use crate::model::memory::{Contents, Place, Space};

/// Where the interpreter puts the variables whose places the compiler chooses, and the gap between two.
const OBJECTS: u64 = 0x4000_0000;
const GAP: u64 = 0x2_0000;
/// Below this, LDS and private memory are the compiler's to lay out.
pub const COMPILERS_OWN: u64 = 0x10_0000;

/// The values of [`Byte::source`] that need no entry among the inexact scalars.
const EXACT: u32 = 0;
const UNDEFINED: u32 = 1;

/// One of the bytes of a stored scalar.
#[derive(Clone, Copy, Default)]
pub struct Byte {
    pub bits: u8,
    pub index: u8,
    /// The scalar's; 0 if nothing has been stored.
    pub size: u8,
    source: u32,
}

impl Byte {
    pub fn is_exact(self) -> bool {
        self.source == EXACT
    }
}

/// Who touched a byte since the last barrier.
#[derive(Clone, Copy, PartialEq)]
pub struct Toucher(u16);

impl Toucher {
    const NOBODY: Toucher = Toucher(0);
    const SEVERAL: Toucher = Toucher(1);

    /// Any number of lanes, with one atomic operation whose order does not matter.
    pub fn atomic(op: RmwOp) -> Toucher {
        Toucher(2 + op as u16)
    }

    pub fn lane(lane: usize) -> Toucher {
        Toucher(64 + lane as u16)
    }

    fn is_alone_among(self, others: Toucher) -> bool {
        others == Toucher::NOBODY || others == self
    }

    fn join(self, others: &mut Toucher) {
        *others = if self.is_alone_among(*others) { self } else { Toucher::SEVERAL };
    }
}

struct Line {
    bytes: [Byte; LINE],
    /// Each byte's readers and writers since the barrier that `barriers` counts.
    touched: [[Toucher; 2]; LINE],
    barriers: u32,
}

pub struct Memory<'a> {
    contents: &'a Contents<'a>,
    lines: Lines<Line>,
    /// The stored scalars that are not exact.
    inexact: Vec<Scalar>,
    barriers: u32,
    /// In ascending order.
    objects: Vec<std::ops::Range<u64>>,
}

/// Whether a place is in a variable of the interpreter's, or in what the compiler uses for the same.
pub fn is_placed_by_compiler(place: Place) -> bool {
    matches!(place.space, Space::Lds | Space::Gds | Space::Private(_))
        && (place.address < COMPILERS_OWN || (OBJECTS..2 * OBJECTS).contains(&place.address))
}

fn line_at(lines: &mut Lines<Line>, place: Place, barriers: u32) -> &mut Line {
    let touched = [[Toucher::NOBODY; 2]; LINE];
    let line = lines.get_or(place, || Line { bytes: [Byte::default(); LINE], touched, barriers });
    if line.barriers != barriers {
        (line.touched, line.barriers) = (touched, barriers);
    }
    line
}

impl<'a> Memory<'a> {
    pub fn new(contents: &'a Contents) -> Memory<'a> {
        let inexact = vec![Scalar::UNDEFINED; UNDEFINED as usize + 1];
        Memory { contents, lines: Lines::default(), inexact, barriers: 0, objects: Vec::new() }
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
        if !pointer.is_address() {
            pointer.needed()?;
        }
        let is_allowed = if is_placed_by_compiler(place) {
            let object = self.objects.get(self.objects.partition_point(|it| it.end <= place.address));
            pointer.is_address() && object.is_some_and(|it| it.start <= place.address && place.address + size <= it.end)
        } else {
            !pointer.is_address() && (place.space == Space::Global || place.address + size < OBJECTS)
        };
        if is_allowed { Ok(()) } else { Err(Skip::Undefined("an access outside any object")) }
    }

    pub fn is_start_of_object(&self, pointer: Scalar) -> bool {
        pointer.is_address() && self.objects.binary_search_by_key(&pointer.bits, |it| it.start.into()).is_ok()
    }

    pub fn barrier(&mut self) {
        self.barriers += 1;
    }

    /// Each line that has been touched, with what has been stored in it.
    pub fn lines(&self) -> impl Iterator<Item = (Place, &[Byte; LINE])> {
        self.lines.iter().map(|(place, line)| (*place, &line.bytes))
    }

    pub fn line(&self, line: Place) -> Option<&[Byte; LINE]> {
        self.lines.get(line).map(|it| &it.bytes)
    }

    pub fn stored(&self, place: Place) -> Byte {
        pieces(place, 1).find_map(|(line, part)| Some(self.line(line)?[part.start])).unwrap_or_default()
    }

    /// The scalar that some bytes make up.
    pub fn join(&self, bytes: &[Byte]) -> Scalar {
        if bytes.iter().all(|byte| byte.is_exact()) {
            return Scalar::exact(bytes.iter().rev().fold(0, |high, byte| high << 8 | u128::from(byte.bits)));
        }
        let is_in_place = |(index, byte): (u8, &Byte)| {
            (byte.source, byte.index, usize::from(byte.size)) == (bytes[0].source, index, bytes.len())
        };
        self.inexact[bytes[0].source as usize].only_if((0..).zip(bytes).all(is_in_place))
    }

    /// The opposite.
    #[inline]
    pub fn split(&mut self, scalar: Scalar, size: usize) -> impl ExactSizeIterator<Item = Byte> + Clone + use<> {
        let source = match scalar.trust {
            Trust::Exact => EXACT,
            Trust::Undefined => UNDEFINED,
            _ => {
                self.inexact.push(scalar);
                self.inexact.len() as u32 - 1
            }
        };
        let bits = scalar.bits.to_le_bytes();
        (0..size).map(move |index| Byte { bits: bits[index], index: index as u8, size: size as u8, source })
    }

    pub fn read(&mut self, by: Toucher, place: Place, mut bytes: &mut [Byte]) -> Result<()> {
        for (start, part) in pieces(place, bytes.len()) {
            let line = line_at(&mut self.lines, start, self.barriers);
            for [readers, writers] in &mut line.touched[part.clone()] {
                if !by.is_alone_among(*writers) {
                    return Err(Skip::DataRace);
                }
                by.join(readers);
            }
            let own;
            (own, bytes) = bytes.split_at_mut(part.len());
            own.copy_from_slice(&line.bytes[part.clone()]);
            let source = if is_placed_by_compiler(start) { UNDEFINED } else { EXACT };
            for (at, word) in part.step_by(8).zip(own.chunks_mut(8)).filter(|it| it.1.iter().any(|it| it.size == 0)) {
                let initial = self.contents.read(start.plus(at as u64), word.len() as u32).to_le_bytes();
                let unset = word.iter_mut().zip(initial).filter(|it| it.0.size == 0);
                unset.for_each(|(byte, bits)| *byte = Byte { bits, index: 0, size: 1, source });
            }
        }
        Ok(())
    }

    pub fn write(&mut self, by: Toucher, place: Place, mut bytes: impl ExactSizeIterator<Item = Byte>) -> Result<()> {
        for (start, part) in pieces(place, bytes.len()) {
            let line = line_at(&mut self.lines, start, self.barriers);
            let cells = line.bytes[part.clone()].iter_mut().zip(&mut line.touched[part]);
            for ((old, [readers, writers]), new) in cells.zip(&mut bytes) {
                // Lanes may all store the same value.
                let is_repeat = || {
                    let [was, is] = [*old, new].map(|it| (it.bits, it.is_exact(), self.inexact[it.source as usize]));
                    was == is
                };
                if !by.is_alone_among(*readers) || !by.is_alone_among(*writers) && !is_repeat() {
                    return Err(Skip::DataRace);
                }
                by.join(writers);
                *old = new;
            }
        }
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
        let mut load = |start: u64, size: usize| {
            let bytes = &mut [Byte::default(); 16][..size];
            reach(start).map_or(Ok(()), |place| self.read(by, place, bytes)).map(|()| self.join(bytes))
        };
        let mut data = Data::new();
        for &(member, at) in &members(cx, ty)? {
            let (bits, count) = (cx.scalar_bits(member), length(cx, member));
            if bits % 8 == 0 {
                for index in 0..count as u64 {
                    data.push(load(at + index * u64::from(bits / 8), bits as usize / 8)?);
                }
                continue;
            }
            let bytes = (at..at + cx.store_size(member)).map(|start| load(start, 1)).collect::<Result<Data>>()?;
            // The bits that fill the last byte are only defined as a store of the same type leaves them.
            let (pieces, zero) = (regroup(&bytes, 8, bits), Scalar::exact(0u8));
            let is_clean = pieces[count..].iter().all(|&it| it == zero);
            data.extend(pieces[..count].iter().map(|it| it.only_if(is_clean)));
        }
        Ok(data)
    }

    pub fn store(
        &mut self,
        by: Toucher,
        cx: &Context,
        ty: TypeId,
        data: &[Scalar],
        reach: &dyn Fn(u64) -> Option<Place>,
    ) -> Result<()> {
        for_each_stored(cx, ty, data, |offset, size, scalar| {
            let bytes = self.split(scalar, size);
            reach(offset).map_or(Ok(()), |place| self.write(by, place, bytes))
        })
    }
}

/// Visits the scalars of a value in memory, each with its offset and size in bytes. Padding is undefined.
pub fn for_each_stored(
    cx: &Context,
    ty: TypeId,
    mut data: &[Scalar],
    mut visit: impl FnMut(u64, usize, Scalar) -> Result<()>,
) -> Result<()> {
    let mut next = 0;
    for &(member, at) in &members(cx, ty)? {
        (next..at).try_for_each(|offset| visit(offset, 1, Scalar::UNDEFINED))?;
        let (own, bits, packed);
        ((own, data), bits, next) = (data.split_at(length(cx, member)), cx.scalar_bits(member), at);
        let (scalars, size) = if bits % 8 == 0 {
            (own, bits as usize / 8)
        } else {
            packed = regroup(own, bits, 8);
            (&packed[..], 1)
        };
        for &scalar in scalars {
            visit(next, size, scalar)?;
            next += size as u64;
        }
    }
    Ok(())
}
