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

/// What a block with accesses does to the lanes.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Summary {
    block: BlockId,
    /// It uses the value that it is entered with.
    is_exposed: bool,
    /// It replaces that value; and then with another, rather than with none.
    redefines: bool,
    leaves_value: bool,
}

/// Where a value comes from.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Source {
    /// The last definition in the block of this summary.
    Def(u32),
    Merge(BlockId),
}

/// What is known of one block while a route is found.
#[derive(Clone, Copy, Default)]
struct BlockState {
    /// The search that the rest belongs to.
    stamp: u32,
    has_accesses: bool,
    live_in: bool,
    live_out: bool,
    redefines: bool,
    defined: Option<Source>,
    incoming: Option<Source>,
    merges: bool,
}

/// A block with accesses, or a run of blocks that one value passes through.
#[derive(Clone, Copy)]
struct Leg {
    start: Slot,
    /// None if nothing is live out.
    end: Option<Slot>,
    incoming: Option<Source>,
    has_accesses: bool,
}

pub(super) struct Solver {
    /// The last range's blocks, and the route that they gave. The lanes of a tuple mostly share theirs.
    summaries: Vec<Summary>,
    route: Vec<Leg>,
    /// By summary: how many accesses its block has, and its last definition.
    contents: Vec<(usize, Slot)>,
    states: Vec<BlockState>,
    stamp: u32,
    /// Each block's place in reverse post-order, once it is needed.
    rank: Vec<u32>,
    live_in: Vec<BlockId>,
    /// The places in the layout of the blocks that the range touches.
    touched: Vec<usize>,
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
        let (summaries, route, contents, rank, live_in, touched) = Default::default();
        let states = vec![BlockState::default(); f.block_capacity()];
        Solver { summaries, route, contents, states, stamp: 0, rank, live_in, touched }
    }

    /// The range of `lanes`. The sorted `accesses` are those that cover them and those that leave them undefined.
    pub fn range(&mut self, f: &MachineFunction, slots: &Slots, mut accesses: &[Access], lanes: LaneMask) -> LiveRange {
        let mut range = LiveRange::default();
        let (Some(first), Some(last)) = (accesses.first(), accesses.last()) else { return range };
        if first.block == last.block && first.effect != Effect::Use {
            walk(&mut range, accesses, lanes, None).into_iter().for_each(|segment| range.push(segment));
            return range;
        }
        if self.summarize(accesses, lanes) {
            self.find_route(f, slots);
        }
        let mut counts = self.contents.iter().map(|content| content.0);
        for leg in &self.route {
            let count = if leg.has_accesses { counts.next().unwrap_or(0) } else { 0 };
            let open = leg.incoming.map(|source| {
                let value = match source {
                    Source::Def(summary) => self.contents[summary as usize].1,
                    Source::Merge(block) => slots.start(block),
                };
                Segment { start: leg.start, end: leg.start, value }
            });
            if let Some(segment) = walk(&mut range, accesses.split_off(..count).unwrap_or_default(), lanes, open) {
                range.push(Segment { end: leg.end.unwrap_or(segment.end), ..segment });
            }
        }
        range
    }

    /// Notes what each block with an access does to the lanes. True if that differs from the last range.
    fn summarize(&mut self, accesses: &[Access], lanes: LaneMask) -> bool {
        let mut differs = false;
        self.contents.clear();
        for (index, own) in accesses.chunk_by(|a, b| a.block == b.block).enumerate() {
            let defs = own.iter().rev().filter(|access| access.effect != Effect::Use);
            let last_def = defs.clone().next().map(|access| access.slot);
            let leaves_value = defs.take_while(|it| Some(it.slot) == last_def).any(|it| it.lanes & lanes != 0);
            let is_exposed = own[0].effect == Effect::Use;
            let summary = Summary { block: own[0].block, is_exposed, redefines: last_def.is_some(), leaves_value };
            self.contents.push((own.len(), last_def.unwrap_or_default()));
            if self.summaries.get(index) != Some(&summary) {
                self.summaries.truncate(index);
                self.summaries.push(summary);
                differs = true;
            }
        }
        differs |= self.summaries.len() != self.contents.len();
        self.summaries.truncate(self.contents.len());
        differs
    }

    fn find_route(&mut self, f: &MachineFunction, slots: &Slots) {
        self.stamp += 1;
        self.live_in.clear();
        self.touched.clear();
        for (index, &Summary { block, is_exposed, redefines, leaves_value }) in (0..).zip(&self.summaries) {
            let defined = leaves_value.then_some(Source::Def(index));
            self.states[block.index()] = BlockState {
                stamp: self.stamp,
                has_accesses: true,
                live_in: is_exposed,
                redefines,
                defined,
                ..BlockState::default()
            };
            self.live_in.extend(is_exposed.then_some(block));
            self.touched.push(f.position(block));
        }
        self.spread_liveness(f);
        self.touched.sort_unstable();
        self.route.clear();
        for block in self.touched.iter().map(|&position| f.layout()[position]) {
            let BlockState { has_accesses, incoming, live_out, .. } = self.states[block.index()];
            let (start, end) = (slots.start(block), live_out.then(|| slots.end(block)));
            let goes_on = |leg: &&mut Leg| {
                !has_accesses
                    && !leg.has_accesses
                    && (leg.end, leg.incoming) == (Some(start), incoming)
                    && incoming != Some(Source::Merge(block))
            };
            match self.route.last_mut().filter(goes_on) {
                Some(leg) => leg.end = end,
                None => self.route.push(Leg { start, end, incoming, has_accesses }),
            }
        }
    }

    /// Finds the blocks that the range is live into, and their incoming values.
    fn spread_liveness(&mut self, f: &MachineFunction) {
        // Most often every path brings the same value.
        let (mut next, mut only_value, mut is_mixed) = (0, None, false);
        while let Some(&block) = self.live_in.get(next) {
            next += 1;
            is_mixed |= f.preds(block).is_empty();
            for &pred in f.preds(block) {
                let state = &mut self.states[pred.index()];
                if state.stamp != self.stamp {
                    *state = BlockState { stamp: self.stamp, ..BlockState::default() };
                    self.touched.push(f.position(pred));
                }
                state.live_out = true;
                if state.redefines {
                    is_mixed |= state.defined.is_none_or(|value| *only_value.get_or_insert(value) != value);
                } else if !std::mem::replace(&mut state.live_in, true) {
                    self.live_in.push(pred);
                }
            }
        }
        if is_mixed {
            self.spread_values(f);
        } else {
            self.live_in.iter().for_each(|block| self.states[block.index()].incoming = only_value);
        }
    }

    /// Gives each block its incoming value; none where no definition reaches it.
    fn spread_values(&mut self, f: &MachineFunction) {
        if self.rank.is_empty() {
            self.rank.resize(f.block_capacity(), 0);
            reverse_post_order(f).into_iter().zip(0..).for_each(|(block, index)| self.rank[block.index()] = index);
        }
        self.live_in.sort_unstable_by_key(|block| self.rank[block.index()]);
        let outgoing = |state: &BlockState| if state.redefines { state.defined } else { state.incoming };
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
                        state.incoming = if state.merges { Some(Source::Merge(block)) } else { first };
                    }
                }
            }
        }
    }
}
