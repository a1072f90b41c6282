//! A live range: the stretches of slots in which a register holds each of its values.

use smallvec::SmallVec;

use super::Slot;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Segment {
    pub start: Slot,
    /// Not included.
    pub end: Slot,
    /// The slot that defines the value: a block's start where several merge.
    pub value: Slot,
}

/// Sorted segments that do not overlap.
#[derive(Debug, Default)]
pub struct LiveRange(pub SmallVec<[Segment; 2]>);

// The derived one would copy the segments one by one.
impl Clone for LiveRange {
    fn clone(&self) -> LiveRange {
        LiveRange(SmallVec::from_slice(&self.0))
    }
}

impl LiveRange {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn start(&self) -> Slot {
        self.0.first().map_or(Slot::default(), |segment| segment.start)
    }

    pub fn end(&self) -> Slot {
        self.0.last().map_or(Slot::default(), |segment| segment.end)
    }

    pub fn span(&self) -> (Slot, Slot) {
        (self.start(), self.end())
    }

    /// Its length on llc's scale.
    pub fn size(&self) -> u32 {
        self.0.iter().map(|segment| segment.end.scaled() - segment.start.scaled()).sum()
    }

    /// The segments that end after `slot`.
    #[inline]
    pub fn from(&self, slot: Slot) -> &[Segment] {
        &self.0[self.0.partition_point(|segment| segment.end <= slot)..]
    }

    #[inline]
    pub fn at(&self, slot: Slot) -> Option<&Segment> {
        self.from(slot).first().filter(|segment| segment.start <= slot)
    }

    #[inline]
    pub fn is_live_at(&self, slot: Slot) -> bool {
        self.at(slot).is_some()
    }

    pub fn value_at(&self, slot: Slot) -> Option<Slot> {
        self.at(slot).map(|segment| segment.value)
    }

    /// Each value once, in order.
    pub fn values(&self) -> impl Iterator<Item = Slot> + '_ {
        self.0.iter().filter(|segment| segment.start == segment.value).map(|segment| segment.value)
    }

    pub fn overlaps_span(&self, start: Slot, end: Slot) -> bool {
        self.from(start).first().is_some_and(|segment| segment.start < end)
    }

    pub fn overlaps(&self, other: &LiveRange) -> bool {
        let (short, long) = if self.0.len() < other.0.len() { (self, other) } else { (other, self) };
        short.0.iter().any(|segment| long.overlaps_span(segment.start, segment.end))
    }

    /// Appends a segment that starts no earlier than the last, joining it to that one if it continues it.
    #[inline]
    pub fn push(&mut self, segment: Segment) {
        match self.0.last_mut() {
            Some(last)
                if last.value == segment.value && last.end >= segment.start && segment.start != segment.value =>
            {
                last.end = last.end.max(segment.end)
            }
            _ => self.0.push(segment),
        }
    }
}
