//! Works a live range out from a register's operands. Within blocks that is one walk over them. Across blocks,
//! liveness is spread up from the exposed uses, and values are then spread down, with a merge wherever two meet.

use wavebolt_mir::*;

use super::{LiveRange, Segment, Slot, Slots};

/// In the order that they take effect within one slot.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Effect {
    Use,
    /// A partial definition after which the other lanes are undefined.
    FirstDef,
    Def,
}

/// One operand of the register.
#[derive(Clone, Copy)]
pub(super) struct Access {
    pub slot: Slot,
    pub effect: Effect,
    pub block: BlockId,
    pub lanes: LaneMask,
}

/// What is known of one block while one range is computed.
#[derive(Clone, Copy, Default)]
struct BlockState {
    /// The computation that the rest belongs to.
    stamp: u32,
    live_in: bool,
    live_out: bool,
    /// Whether something in the block replaces the incoming value, and then with what.
    redefines: bool,
    last_value: Option<Slot>,
    incoming: Option<Slot>,
    merges: bool,
}

pub(super) struct Solver {
    states: Vec<BlockState>,
    stamp: u32,
    /// Each block's place in reverse post-order, once it is needed.
    rank: Vec<u32>,
    live_in: Vec<BlockId>,
    /// The blocks that the range touches, with their starts.
    touched: Vec<(Slot, BlockId)>,
}

/// Adds to `range` what the `accesses` of one block do to `open`, the segment that is live on entry. Returns the one
/// that is open after them.
#[inline]
fn walk(range: &mut LiveRange, accesses: &[Access], lanes: LaneMask, mut open: Option<Segment>) -> Option<Segment> {
    for access in accesses {
        let Access { slot, effect, .. } = *access;
        match &mut open {
            Some(segment) if effect == Effect::Use => segment.end = slot,
            Some(segment) if segment.start == slot => {}
            None if effect == Effect::Use => {}
            _ => {
                let new = (access.lanes & lanes != 0).then(|| Segment { start: slot, end: slot.dead(), value: slot });
                if let Some(ended) = std::mem::replace(&mut open, new) {
                    range.push(ended);
                }
            }
        }
    }
    open
}

impl Solver {
    pub fn new(f: &MachineFunction) -> Solver {
        let (rank, live_in, touched) = Default::default();
        Solver { states: vec![BlockState::default(); f.block_capacity()], stamp: 0, rank, live_in, touched }
    }

    fn state(&mut self, block: BlockId) -> &mut BlockState {
        let state = &mut self.states[block.index()];
        if state.stamp != self.stamp {
            *state = BlockState { stamp: self.stamp, ..BlockState::default() };
        }
        state
    }

    /// The range of `lanes`. The sorted `accesses` are those that cover them and those that leave them undefined.
    pub fn range(&mut self, f: &MachineFunction, slots: &Slots, mut accesses: &[Access], lanes: LaneMask) -> LiveRange {
        let mut range = LiveRange::default();
        let (Some(first), Some(last)) = (accesses.first(), accesses.last()) else { return range };
        if first.block == last.block && first.effect != Effect::Use {
            walk(&mut range, accesses, lanes, None).into_iter().for_each(|segment| range.push(segment));
            return range;
        }
        self.survey(slots, accesses, lanes);
        self.spread_liveness(f, slots);
        self.touched.sort_unstable_by_key(|entry| entry.0);
        for &(start, block) in &self.touched {
            let state = self.states[block.index()];
            let own;
            (own, accesses) = accesses.split_at(accesses.iter().take_while(|access| access.block == block).count());
            let open = state.incoming.map(|value| Segment { start, end: start, value });
            if let Some(segment) = walk(&mut range, own, lanes, open) {
                range.push(Segment { end: if state.live_out { slots.end(block) } else { segment.end }, ..segment });
            }
        }
        range
    }

    /// Notes what each block with an access does to the lanes.
    fn survey(&mut self, slots: &Slots, accesses: &[Access], lanes: LaneMask) {
        self.stamp += 1;
        self.live_in.clear();
        self.touched.clear();
        for own in accesses.chunk_by(|a, b| a.block == b.block) {
            let (block, is_exposed) = (own[0].block, own[0].effect == Effect::Use);
            let last_def = own.iter().rfind(|access| access.effect != Effect::Use).map(|access| access.slot);
            let defines = |slot: &Slot| {
                own.iter().rev().any(|it| it.slot == *slot && it.effect != Effect::Use && it.lanes & lanes != 0)
            };
            let state = self.state(block);
            (state.live_in, state.redefines, state.last_value) =
                (is_exposed, last_def.is_some(), last_def.filter(defines));
            self.live_in.extend(is_exposed.then_some(block));
            self.touched.push((slots.start(block), block));
        }
    }

    /// Finds the blocks that the range is live into, and their incoming values.
    fn spread_liveness(&mut self, f: &MachineFunction, slots: &Slots) {
        // Most often every path brings the same value.
        let (mut next, mut only_value, mut is_mixed) = (0, None, false);
        while let Some(&block) = self.live_in.get(next) {
            next += 1;
            is_mixed |= f.preds(block).is_empty();
            for &pred in f.preds(block) {
                let state = self.state(pred);
                state.live_out = true;
                if state.redefines {
                    is_mixed |= state.last_value.is_none_or(|value| *only_value.get_or_insert(value) != value);
                } else if !std::mem::replace(&mut state.live_in, true) {
                    self.live_in.push(pred);
                    self.touched.push((slots.start(pred), pred));
                }
            }
        }
        if is_mixed {
            self.spread_values(f, slots);
        } else {
            self.live_in.iter().for_each(|block| self.states[block.index()].incoming = only_value);
        }
    }

    /// Gives each block its incoming value; none where no definition reaches it.
    fn spread_values(&mut self, f: &MachineFunction, slots: &Slots) {
        if self.rank.is_empty() {
            self.rank.resize(f.block_capacity(), 0);
            reverse_post_order(f).into_iter().zip(0..).for_each(|(block, index)| self.rank[block.index()] = index);
        }
        self.live_in.sort_unstable_by_key(|block| self.rank[block.index()]);
        let outgoing = |state: &BlockState| if state.redefines { state.last_value } else { state.incoming };
        let mut is_settled = false;
        while !std::mem::replace(&mut is_settled, true) {
            self.live_in.iter().for_each(|block| self.states[block.index()].incoming = None);
            // The first sweep trusts what it has seen so far; the second checks that against the back edges.
            for is_check in [false, true] {
                for &block in &self.live_in {
                    let mut values = f.preds(block).iter().filter_map(|pred| outgoing(&self.states[pred.index()]));
                    let first = values.next();
                    let is_split = values.any(|value| Some(value) != first);
                    let state = &mut self.states[block.index()];
                    let differs = is_split || (is_check && first != state.incoming);
                    is_settled &= !is_check || state.merges || !differs;
                    state.merges |= differs;
                    if !is_check {
                        state.incoming = if state.merges { Some(slots.start(block)) } else { first };
                    }
                }
            }
        }
    }
}
