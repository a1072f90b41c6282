//! What is outstanding at one point. Each counter numbers its events; those numbered above its lower bound may
//! still be in flight, and each register remembers the last event that will write it or still reads it.

use rustc_hash::FxHashMap;
use wavebolt_mir::*;

use super::events::{Event, vmem_kind};

/// Stands for LDS, as written by loads that bypass the registers.
pub(super) const LDS: PhysReg = PhysReg::LDS_DIRECT;

#[derive(Clone, Copy, Default)]
struct Bracket {
    lower: u32,
    upper: u32,
    events: u32,
    /// The last flat access that could have gone to either memory, and the last GDS access.
    last_flat: u32,
    last_gds: u32,
}

#[derive(Clone, Copy, Default)]
struct Scores {
    by_counter: [u32; 8],
    /// The kinds of vector memory instruction that are to write it.
    vmem_kinds: u32,
}

#[derive(Clone)]
pub(super) struct Brackets {
    target: Target,
    counters: [Bracket; 8],
    /// By dword.
    scores: FxHashMap<usize, Scores>,
}

impl Brackets {
    pub fn new(target: &Target) -> Brackets {
        Brackets { target: *target, counters: Default::default(), scores: FxHashMap::default() }
    }

    /// Across a call, any number of stores may be outstanding.
    pub fn assume_unknown_stores(&mut self) {
        let stores = &mut self.counters[Counter::Store as usize];
        stores.upper += Counter::Store.limit(&self.target);
        stores.events |= if stores.upper > 0 { Event::VmemWrite.bit() | Event::ScratchWrite.bit() } else { 0 };
    }

    pub fn is_idle(&self) -> bool {
        self.counters.iter().all(|bracket| bracket.events == 0)
    }

    pub fn has(&self, event: Event) -> bool {
        self.counters.iter().any(|bracket| bracket.events & event.bit() != 0)
    }

    pub fn outstanding(&self, counter: Counter) -> u32 {
        self.counters[counter as usize].upper - self.counters[counter as usize].lower
    }

    fn is_out_of_order(&self, counter: Counter) -> bool {
        let events = self.counters[counter as usize].events & !Event::Invalidate.bit();
        events.count_ones() > 1 || events & (Event::Smem.bit() | Event::SmemTranslation.bit()) != 0
    }

    /// The count at which the last event on `reg` is over; none if it already is.
    #[inline]
    pub fn count_for(&self, counter: Counter, reg: PhysReg) -> Option<u32> {
        if self.outstanding(counter) == 0 { None } else { self.count_among_outstanding(counter, reg) }
    }

    fn count_among_outstanding(&self, counter: Counter, reg: PhysReg) -> Option<u32> {
        let bracket = &self.counters[counter as usize];
        let score = reg
            .dword_slots()
            .filter_map(|slot| self.scores.get(&slot))
            .map(|scores| scores.by_counter[counter as usize])
            .max();
        let later = bracket.upper - score.filter(|&score| score > bracket.lower)?;
        let has_flat = [Counter::Load, Counter::Ds]
            .iter()
            .map(|&c| &self.counters[c as usize])
            .any(|bracket| bracket.last_flat > bracket.lower);
        let is_flat_unordered =
            has_flat && matches!(counter, Counter::Load | Counter::Ds) && self.target.generation() < Generation::Gfx10;
        Some(if is_flat_unordered || self.is_out_of_order(counter) {
            0
        } else {
            later.min(counter.limit(&self.target).saturating_sub(1))
        })
    }

    pub fn count_for_gds(&self) -> Option<u32> {
        let bracket = &self.counters[Counter::Ds as usize];
        (bracket.last_gds > bracket.lower)
            .then(|| (bracket.upper - bracket.last_gds).min(Counter::Ds.limit(&self.target) - 1))
    }

    /// Whether a load of another kind than `kind` is to write `reg`.
    pub fn has_other_writer(&self, reg: PhysReg, kind: Event) -> bool {
        reg.dword_slots().filter_map(|slot| self.scores.get(&slot)).any(|scores| scores.vmem_kinds & !kind.bit() != 0)
    }

    pub fn forget_writers(&mut self, reg: PhysReg) {
        for slot in reg.dword_slots() {
            self.scores.get_mut(&slot).into_iter().for_each(|scores| scores.vmem_kinds = 0);
        }
    }

    /// Drops from `wait` what is already so, or what its other counts imply.
    pub fn simplify(&self, wait: &mut Wait) {
        for (counter, _) in wait.iter().filter(|&(counter, count)| count >= self.outstanding(counter)) {
            wait.clear(counter);
        }
        if wait.get(Counter::X).zip(self.implied_translations(wait)).is_some_and(|(wanted, implied)| implied <= wanted)
        {
            wait.clear(Counter::X);
        }
    }

    /// An access that has completed has been translated.
    fn implied_translations(&self, wait: &Wait) -> Option<u32> {
        match self.counters[Counter::X as usize].events {
            events if events == Event::SmemTranslation.bit() => wait.get(Counter::Km).filter(|&count| count == 0),
            events if events == Event::VmemTranslation.bit() && self.outstanding(Counter::Store) == 0 => {
                wait.get(Counter::Load)
            }
            _ => None,
        }
    }

    pub fn apply(&mut self, mut wait: Wait) {
        self.implied_translations(&wait).into_iter().for_each(|count| wait.require(Counter::X, count));
        for (counter, count) in wait.iter() {
            let is_ordered = !self.is_out_of_order(counter);
            let bracket = &mut self.counters[counter as usize];
            if count == 0 {
                (bracket.lower, bracket.events) = (bracket.upper, 0);
            } else if is_ordered {
                bracket.lower = bracket.lower.max(bracket.upper.saturating_sub(count));
            }
        }
    }

    /// Records the `events` that `inst` starts.
    pub fn start(&mut self, inst: &Inst, events: &[Event]) {
        for &event in events {
            let counter = event.counter(&self.target);
            let bracket = &mut self.counters[counter as usize];
            // Switching between scalar and vector accesses waits for the translations of the other kind.
            if counter == Counter::X && bracket.events & !event.bit() != 0 {
                (bracket.lower, bracket.events) = (bracket.upper, 0);
            }
            bracket.upper += 1;
            bracket.events |= event.bit();
            let score = bracket.upper;
            match event {
                Event::Gds => bracket.last_gds = score,
                _ if counter == Counter::Exp => {
                    bracket.lower = bracket.lower.max(score.saturating_sub(counter.limit(&self.target)))
                }
                _ => {}
            }
            let is_load = matches!(counter, Counter::Load | Counter::Sample | Counter::Bvh);
            let kind = if is_load && inst.unit() != Unit::Flat { vmem_kind(inst).bit() } else { 0 };
            let held = inst
                .ops
                .iter()
                .enumerate()
                .filter(|&(index, op)| holds(inst, index, op, event, counter))
                .filter_map(|(_, op)| op.phys());
            for slot in held.chain((is_load && inst.is(Flags::LDS_DMA)).then_some(LDS)).flat_map(PhysReg::dword_slots) {
                let scores = self.scores.entry(slot).or_default();
                scores.by_counter[counter as usize] = score;
                scores.vmem_kinds |= kind;
            }
        }
        if inst.unit() == Unit::Flat && events.contains(&Event::Lds) && events[0] != Event::Lds {
            [Counter::Load, Counter::Ds]
                .iter()
                .for_each(|&counter| self.counters[counter as usize].last_flat = self.counters[counter as usize].upper);
        }
    }

    /// Adds what may be outstanding on another path. True if that adds anything.
    pub fn merge(&mut self, other: &Brackets) -> bool {
        let mut changed = false;
        for (slot, theirs) in &other.scores {
            let ours = self.scores.entry(*slot).or_default();
            changed |= theirs.vmem_kinds & !ours.vmem_kinds != 0;
            ours.vmem_kinds |= theirs.vmem_kinds;
        }
        for (index, (ours, theirs)) in self.counters.iter_mut().zip(&other.counters).enumerate() {
            changed |= theirs.events & !ours.events != 0;
            // Line the two up at their most recent event.
            let (old, upper) = (*ours, ours.lower + (ours.upper - ours.lower).max(theirs.upper - theirs.lower));
            let shifted =
                |score: u32, from: &Bracket| if score > from.lower { upper - (from.upper - score) } else { 0 };
            let mut merge = |own: &mut u32, other: u32| {
                changed |= shifted(other, theirs) > shifted(*own, &old);
                *own = shifted(*own, &old).max(shifted(other, theirs));
            };
            merge(&mut ours.last_flat, theirs.last_flat);
            merge(&mut ours.last_gds, theirs.last_gds);
            for (slot, scores) in self.scores.iter_mut().filter(|_| upper > old.lower) {
                merge(
                    &mut scores.by_counter[index],
                    other.scores.get(slot).map_or(0, |scores| scores.by_counter[index]),
                );
            }
            (ours.upper, ours.events) = (upper, ours.events | theirs.events);
        }
        changed
    }
}

/// Whether `event` keeps operand `index` busy.
fn holds(inst: &Inst, index: usize, op: &Operand, event: Event, counter: Counter) -> bool {
    let is_vector = op.phys().is_some_and(|reg| reg.bank() != Bank::Sgpr);
    match event {
        Event::VmemWriteLock => inst.index_of(Role::Vdata) == Some(index),
        Event::ParameterLoad | Event::SccWrite => op.is_def(),
        _ if counter == Counter::Exp => op.is_use() && is_vector,
        _ if counter == Counter::X => op.is_use(),
        _ => op.is_def() && !op.is_implicit(),
    }
}
