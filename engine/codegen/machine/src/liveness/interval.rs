//! The live interval of one virtual register, lane by lane.

use smallvec::SmallVec;
use wavebolt_mir::*;

use super::{LiveRange, Segment, Slot};

#[derive(Clone, Debug, Default)]
pub struct Interval {
    /// Where any lane is live. Every definition starts a value.
    pub main: LiveRange,
    /// One range for each set of lanes that operands tell apart; empty if they never do.
    pub parts: Vec<(LaneMask, LiveRange)>,
}

/// A copy between two registers that become one: where it wrote, and whether it read the one that absorbs the other.
pub type Transfer = (Slot, bool);

impl Interval {
    /// The interval of a register with `all_lanes` that has these parts.
    pub fn of_parts(mut parts: Vec<(LaneMask, LiveRange)>, all_lanes: LaneMask) -> Interval {
        match parts.pop_if(|only| only.0 == all_lanes) {
            Some((_, main)) => Interval { main, parts: Vec::new() },
            None => Interval { main: union_of(&parts), parts },
        }
    }

    /// The ranges of its parts, or the main range as the one part.
    pub fn lane_ranges(&self) -> impl Iterator<Item = (LaneMask, &LiveRange)> {
        (0..self.parts.len().max(1))
            .map(|index| self.parts.get(index).map_or((u64::MAX, &self.main), |part| (part.0, &part.1)))
    }

    /// Those of `wanted` whose range passes `test`.
    #[inline]
    fn lanes_where(&self, wanted: LaneMask, test: impl Fn(&LiveRange) -> bool) -> LaneMask {
        if self.parts.is_empty() {
            return if test(&self.main) { wanted } else { 0 };
        }
        let passing = self.parts.iter().filter(|(lanes, range)| lanes & wanted != 0 && test(range));
        passing.fold(0, |all, part| all | part.0) & wanted
    }

    /// The lanes live at `slot`; all ones for a register without parts.
    #[inline]
    pub fn lanes_at(&self, slot: Slot) -> LaneMask {
        self.live_among(u64::MAX, slot)
    }

    /// Those of `lanes` that are live at `slot`.
    #[inline]
    pub fn live_among(&self, lanes: LaneMask, slot: Slot) -> LaneMask {
        self.lanes_where(lanes, |range| range.is_live_at(slot))
    }

    pub fn is_any_live(&self, lanes: LaneMask, slot: Slot) -> bool {
        self.lane_ranges().any(|(own, range)| own & lanes != 0 && range.is_live_at(slot))
    }

    /// Whether the value of some lane lives on past the instruction at `slot`.
    pub fn is_live_across(&self, slot: Slot) -> bool {
        let crosses = |range: &LiveRange| range.at(slot.base()).is_some_and(|segment| segment.end > slot.dead());
        self.lane_ranges().any(|(_, range)| crosses(range))
    }

    /// Its parts, once the register with `own_lanes` has become part `place` of another.
    pub fn into_parts(self, own_lanes: LaneMask, place: SubReg) -> Vec<(LaneMask, LiveRange)> {
        let mut parts = if self.parts.is_empty() { vec![(own_lanes, self.main)] } else { self.parts };
        parts.iter_mut().for_each(|part| part.0 = place.lanes_in_whole(part.0));
        parts
    }

    /// Adds the parts of another register to `ours`, with the `copies` between the two gone. None where that takes more
    /// than laying one over the other, because both would then claim a slot for different values.
    pub fn overlay(
        ours: &mut Vec<(LaneMask, LiveRange)>,
        theirs: Vec<(LaneMask, LiveRange)>,
        copies: &[Transfer],
    ) -> Option<()> {
        for (mut left, other) in theirs {
            for index in 0..ours.len() {
                let (shared, rest) = (ours[index].0 & left, ours[index].0 & !left);
                if shared != 0 {
                    let both = (shared, overlay(&ours[index].1, &other, copies)?);
                    let (_, own) = std::mem::replace(&mut ours[index], both);
                    if rest != 0 {
                        ours.push((rest, own));
                    }
                    left &= !shared;
                }
            }
            if left != 0 {
                ours.push((left, other));
            }
        }
        Some(())
    }
}

/// Two ranges of the same lanes as one, in which what a copy wrote is the value that it read.
fn overlay(ours: &LiveRange, theirs: &LiveRange, copies: &[Transfer]) -> Option<LiveRange> {
    let original = |mut value: Slot| {
        for _ in 0..=copies.len() {
            let Some(&(_, reads_ours)) = copies.iter().find(|copy| copy.0 == value) else { return Some(value) };
            value = if reads_ours { ours } else { theirs }.value_at(value.base())?;
        }
        None
    };
    let (mut a, mut b) = (&ours.0[..], &theirs.0[..]);
    let mut both = LiveRange(SmallVec::with_capacity((a.len() + b.len()).saturating_sub(copies.len())));
    // What lies before the other range starts is taken whole, unless a copy wrote it.
    let is_untouched =
        |segment: &&Segment| segment.end < theirs.start() && copies.iter().all(|copy| copy.0 != segment.value);
    both.0.extend_from_slice(a.split_off(..a.iter().take_while(is_untouched).count())?);
    loop {
        let is_ours_next = b.first().is_none_or(|b| a.first().is_some_and(|a| a.start <= b.start));
        let Some(segment) = if is_ours_next { &mut a } else { &mut b }.split_off_first() else { return Some(both) };
        let value = original(segment.value)?;
        match both.0.last_mut() {
            Some(last) if last.end > segment.start && (last.value != value || segment.start == value) => return None,
            _ => both.push(Segment { value, ..*segment }),
        }
    }
}

/// The range in which any part is live. Its value at each point is the latest of theirs.
fn union_of(parts: &[(LaneMask, LiveRange)]) -> LiveRange {
    // In order, with the latest value first. The parts of a tuple mostly start together, and those that do become one.
    let key = |segment: &Segment| (segment.start, segment.start.cmp(&segment.value));
    let total = parts.iter().map(|part| part.1.0.len()).sum();
    let (mut segments, mut earlier) = (Vec::<Segment>::with_capacity(total), Vec::with_capacity(total));
    for (_, range) in parts {
        std::mem::swap(&mut segments, &mut earlier);
        segments.clear();
        let mut rest = &earlier[..];
        for &(mut segment) in &range.0 {
            let before = rest.iter().take_while(|other| key(other) < key(&segment)).count();
            segments.extend_from_slice(rest.split_off(..before).unwrap_or_default());
            if let [same, after @ ..] = rest
                && key(same) == key(&segment)
            {
                (segment.end, segment.value, rest) = (same.end.max(segment.end), same.value.max(segment.value), after);
            }
            segments.push(segment);
        }
        segments.extend_from_slice(rest);
    }
    let mut union = LiveRange(SmallVec::with_capacity(segments.len()));
    for mut segment in segments {
        match union.0.last_mut() {
            Some(last)
                if segment.start < last.end && (segment.start == last.start || segment.start != segment.value) =>
            {
                last.end = last.end.max(segment.end);
            }
            Some(last) if segment.start < last.end => {
                segment.end = segment.end.max(last.end);
                last.end = segment.start;
                union.push(segment);
            }
            _ => union.push(segment),
        }
    }
    union
}
