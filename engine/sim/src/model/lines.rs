//! Sparse memory, kept in lines so that neighbouring bytes share one look-up.

use std::cell::Cell;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::memory::Place;
use super::ones;

pub const LINE: usize = 64;

#[derive(Clone)]
pub struct Lines<T> {
    lines: Vec<(Place, T)>,
    index: FxHashMap<Place, usize>,
    /// The line that was found last.
    recent: Cell<usize>,
}

impl<T> Default for Lines<T> {
    fn default() -> Self {
        Lines { lines: Vec::new(), index: FxHashMap::default(), recent: Cell::new(0) }
    }
}

/// The lines that `size` bytes lie in, each with its part of them.
#[inline]
pub fn pieces(mut place: Place, mut size: usize) -> impl Iterator<Item = (Place, Range<usize>)> {
    std::iter::from_fn(move || {
        let start = place.address as usize % LINE;
        let (line, length) = (Place { address: place.address - start as u64, ..place }, size.min(LINE - start));
        size -= length;
        if size > 0 {
            place = place.plus(length as u64);
        }
        (length > 0).then_some((line, start..start + length))
    })
}

impl<T> Lines<T> {
    #[inline]
    fn find(&self, line: Place) -> Option<usize> {
        if self.lines.get(self.recent.get())?.0 != line {
            self.recent.set(*self.index.get(&line)?);
        }
        Some(self.recent.get())
    }

    #[inline]
    pub fn get(&self, line: Place) -> Option<&T> {
        self.find(line).map(|index| &self.lines[index].1)
    }

    #[inline]
    pub fn get_or(&mut self, line: Place, empty: impl FnOnce() -> T) -> &mut T {
        let index = self.find(line).unwrap_or_else(|| {
            self.recent.set(self.lines.len());
            self.index.insert(line, self.lines.len());
            self.lines.push((line, empty()));
            self.recent.get()
        });
        &mut self.lines[index].1
    }

    pub fn iter(&self) -> impl Iterator<Item = &(Place, T)> {
        self.lines.iter()
    }
}

#[derive(Clone)]
pub struct ByteLine {
    /// With room for a whole word at any byte.
    pub bytes: [u8; LINE + 8],
    /// Which of them have been written.
    pub mask: u64,
}

/// Bytes that have been written over other contents.
pub type Overlay = Lines<ByteLine>;

impl ByteLine {
    fn word(&self, at: usize) -> u64 {
        self.bytes[at..].first_chunk().map_or(0, |&bytes| u64::from_le_bytes(bytes))
    }
}

impl Overlay {
    /// Up to eight bytes. `beneath` gives those that have not been written.
    #[inline]
    pub fn read(&self, place: Place, size: u32, beneath: impl FnOnce() -> u64) -> u64 {
        let (mut value, mut found, mut done) = (0, 0, 0);
        for (line, part) in pieces(place, size as usize) {
            if let Some(line) = self.get(line) {
                value |= (line.word(part.start) & ones(8 * part.len() as u32)) << (8 * done);
                found |= (line.mask >> part.start & ones(part.len() as u32)) << done;
            }
            done += part.len();
        }
        match found {
            0 => beneath(),
            _ if found == ones(size) => value,
            _ => value | beneath() & !(0..size).map(|byte| ((found >> byte & 1) * 0xff) << (8 * byte)).sum::<u64>(),
        }
    }

    /// Up to eight bytes.
    #[inline]
    pub fn write(&mut self, place: Place, size: u32, mut value: u64) {
        for (line, part) in pieces(place, size as usize) {
            let line = self.get_or(line, || ByteLine { bytes: [0; LINE + 8], mask: 0 });
            let field = ones(8 * part.len() as u32);
            let word = line.word(part.start) & !field | value & field;
            line.bytes[part.start..][..8].copy_from_slice(&word.to_le_bytes());
            line.mask |= ones(part.len() as u32) << part.start;
            value = value.unbounded_shr(8 * part.len() as u32);
        }
    }
}
