//! Live intervals of virtual registers, lane by lane.
//!
//! An interval is always computed from the register's operands, so a pass that changes them just asks for it
//! again. Within blocks that is one walk over the sorted operands. Across blocks, liveness is spread up from the
//! exposed uses, and values are then spread down, with a merge wherever two of them meet.

use smallvec::SmallVec;
use wavebolt_mir::*;

use super::{LiveRange, Segment, Slot, Slots};

#[derive(Clone, Debug, Default)]
pub struct Interval {
    /// Where any lane is live. Every definition starts a value.
    pub main: LiveRange,
    /// One range for each set of lanes that operands tell apart; empty if they never do.
    pub parts: Vec<(LaneMask, LiveRange)>,
}

impl Interval {
    /// The ranges of its parts, or the main range as the one part.
    pub fn lane_ranges(&self) -> impl Iterator<Item = (LaneMask, &LiveRange)> {
        let whole = self.parts.is_empty().then_some((u64::MAX, &self.main));
        whole.into_iter().chain(self.parts.iter().map(|(lanes, range)| (*lanes, range)))
    }

    /// The lanes live at `slot`; all ones for a register without parts.
    pub fn lanes_at(&self, slot: Slot) -> LaneMask {
        self.lane_ranges().filter(|(_, range)| range.is_live_at(slot)).fold(0, |all, (lanes, _)| all | lanes)
    }

    /// The lanes whose value lives on past the instruction at `slot`.
    pub fn lanes_across(&self, slot: Slot) -> LaneMask {
        let crosses = |range: &LiveRange| range.at(slot.base()).is_some_and(|segment| segment.end > slot.dead());
        self.lane_ranges().filter(|(_, range)| crosses(range)).fold(0, |all, (lanes, _)| all | lanes)
    }
}

/// One operand of the register.
#[derive(Clone, Copy)]
struct Access {
    slot: Slot,
    block: BlockId,
    lanes: LaneMask,
    is_def: bool,
    /// A partial definition after which the other lanes are undefined.
    drops_rest: bool,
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

pub struct Intervals {
    pub slots: Slots,
    intervals: SecondaryMap<VReg, Interval>,
    /// Each block's place in reverse post-order.
    rank: SecondaryMap<BlockId, u32>,
    states: SecondaryMap<BlockId, BlockState>,
    stamp: u32,
}

impl std::ops::Index<VReg> for Intervals {
    type Output = Interval;

    #[inline]
    fn index(&self, reg: VReg) -> &Interval {
        &self.intervals[reg]
    }
}

impl Intervals {
    pub fn new(f: &MachineFunction) -> Intervals {
        Intervals::of_some(f, |_| true)
    }

    /// With intervals only for the registers that are `wanted`.
    pub fn of_some(f: &MachineFunction, wanted: impl Fn(VReg) -> bool) -> Intervals {
        let mut rank = SecondaryMap::new();
        reverse_post_order(f).into_iter().zip(0..).for_each(|(block, index)| rank[block] = index);
        let intervals = SecondaryMap::with_capacity(f.vreg_count());
        let mut all = Intervals { slots: Slots::new(f), intervals, rank, states: SecondaryMap::new(), stamp: 0 };
        f.vregs().filter(|&reg| !f.defs(reg).is_empty() && wanted(reg)).for_each(|reg| all.update(f, reg));
        all
    }

    /// Numbers a newly inserted instruction. True if that meant numbering and computing everything again.
    pub fn add_inst(&mut self, f: &MachineFunction, id: InstId) -> bool {
        let is_full = !self.slots.insert(f, id);
        if is_full {
            *self = Intervals::new(f);
        }
        is_full
    }

    /// Computes the interval of `reg` again.
    pub fn update(&mut self, f: &MachineFunction, reg: VReg) {
        let (all_lanes, accesses) = (f.class(reg).lanes(), self.accesses(f, reg));
        let mut masks = SmallVec::<[LaneMask; 8]>::from_slice(&[all_lanes]);
        for access in accesses.iter().filter(|access| access.lanes != all_lanes) {
            for index in 0..masks.len() {
                let (inside, outside) = (masks[index] & access.lanes, masks[index] & !access.lanes);
                if inside != 0 && outside != 0 {
                    masks[index] = inside;
                    masks.push(outside);
                }
            }
        }
        let mut interval = Interval::default();
        if let [lanes] = masks[..] {
            interval.main = self.range(f, &accesses, lanes);
        } else {
            let parts = masks.into_iter().map(|lanes| (lanes, self.range(f, &accesses, lanes)));
            interval.parts = parts.filter(|(_, range)| !range.is_empty()).collect();
            interval.main = union_of(&interval.parts);
        }
        self.intervals[reg] = interval;
    }

    fn accesses(&self, f: &MachineFunction, reg: VReg) -> SmallVec<[Access; 8]> {
        let mut accesses = SmallVec::<[Access; 8]>::new();
        for (insts, is_def) in [(f.defs(reg), true), (f.users(reg), false)] {
            for &id in insts {
                let (inst, at) = (&f[id], self.slots.of(id));
                for (index, op) in inst.ops.iter().enumerate() {
                    if op.vreg() != Some(reg) || op.is_def() != is_def || (!is_def && op.is_undef()) {
                        continue;
                    }
                    let result = if is_def { Some(op) } else { inst.tied_to(index).map(|def| &inst.ops[def]) };
                    let slot = if result.is_some_and(Operand::is_early_clobber) { at.early() } else { at.register() };
                    let drops_rest = is_def && op.is_undef();
                    accesses.push(Access {
                        slot,
                        block: f.block_of(id),
                        lanes: f.class(reg).lanes() & op.lanes(),
                        is_def,
                        drops_rest,
                    });
                }
            }
        }
        accesses.sort_unstable_by_key(|access| (access.slot, access.is_def, !access.drops_rest));
        accesses
    }

    fn state(&mut self, block: BlockId) -> &mut BlockState {
        let state = &mut self.states[block];
        if state.stamp != self.stamp {
            *state = BlockState { stamp: self.stamp, ..BlockState::default() };
        }
        state
    }

    /// The range of `lanes`, which every access covers wholly or not at all.
    fn range(&mut self, f: &MachineFunction, all: &[Access], lanes: LaneMask) -> LiveRange {
        self.stamp += 1;
        let accesses = all.iter().filter(|access| access.lanes & lanes != 0 || access.drops_rest);
        let (mut exposed, mut blocks) = (SmallVec::<[BlockId; 8]>::new(), SmallVec::<[BlockId; 8]>::new());
        for access in accesses.clone() {
            if blocks.last() != Some(&access.block) {
                blocks.push(access.block);
            }
            let state = self.state(access.block);
            if access.is_def {
                state.redefines = true;
                state.last_value = if access.lanes & lanes != 0 {
                    Some(access.slot)
                } else {
                    state.last_value.filter(|&v| v == access.slot)
                };
            } else if !state.redefines && !std::mem::replace(&mut state.live_in, true) {
                exposed.push(access.block);
            }
        }
        if !exposed.is_empty() {
            let live_in = self.spread_liveness(f, exposed);
            self.spread_values(f, &live_in);
            blocks.extend(live_in);
            blocks.sort_unstable_by_key(|&block| f.position(block));
            blocks.dedup();
        }
        let (mut range, mut accesses) = (LiveRange::default(), accesses.peekable());
        for block in blocks {
            let (state, start) = (self.states[block], self.slots.start(block));
            let mut open = state.incoming.map(|value| Segment { start, end: start, value });
            while let Some(access) = accesses.next_if(|access| access.block == block) {
                if !access.is_def {
                    open.iter_mut().for_each(|segment| segment.end = access.slot);
                } else if open.is_none_or(|segment| segment.value != access.slot) {
                    open.into_iter().for_each(|segment| range.push(segment));
                    open = (access.lanes & lanes != 0).then(|| Segment {
                        start: access.slot,
                        end: access.slot.dead(),
                        value: access.slot,
                    });
                }
            }
            let end = state.live_out.then(|| self.slots.end(block));
            open.into_iter().for_each(|segment| range.push(Segment { end: end.unwrap_or(segment.end), ..segment }));
        }
        range
    }

    /// The blocks that the range is live into, in reverse post-order.
    fn spread_liveness(&mut self, f: &MachineFunction, mut live_in: SmallVec<[BlockId; 8]>) -> SmallVec<[BlockId; 8]> {
        let mut next = 0;
        while let Some(&block) = live_in.get(next) {
            next += 1;
            for &pred in f.preds(block) {
                let state = self.state(pred);
                state.live_out = true;
                if !state.redefines && !std::mem::replace(&mut state.live_in, true) {
                    live_in.push(pred);
                }
            }
        }
        live_in.sort_unstable_by_key(|&block| self.rank[block]);
        live_in
    }

    /// Gives each block its incoming value; none where no definition reaches it.
    fn spread_values(&mut self, f: &MachineFunction, live_in: &[BlockId]) {
        let outgoing = |state: &BlockState| if state.redefines { state.last_value } else { state.incoming };
        loop {
            live_in.iter().for_each(|&block| self.states[block].incoming = None);
            // The first sweep trusts what it has seen so far; the second checks that against the back edges.
            let mut is_settled = true;
            for is_check in [false, true] {
                for &block in live_in {
                    let mut values = f.preds(block).iter().filter_map(|&pred| outgoing(&self.states[pred]));
                    let first = values.next();
                    let differs =
                        values.any(|value| Some(value) != first) || (is_check && first != self.states[block].incoming);
                    let state = &mut self.states[block];
                    is_settled &= !is_check || state.merges || !differs;
                    state.merges |= differs;
                    if !is_check {
                        state.incoming = if state.merges { Some(self.slots.start(block)) } else { first };
                    }
                }
            }
            if is_settled {
                return;
            }
        }
    }

    /// The one block that `reg` is live in, if it is neither live into nor out of it.
    pub fn only_block(&self, reg: VReg) -> Option<BlockId> {
        let range = &self[reg].main;
        let block = self.slots.block_at(range.0.first()?.start);
        (!range.start().is_block_start() && range.end() < self.slots.end(block)).then_some(block)
    }

    /// The blocks that `reg` is live anywhere in, in layout order.
    pub fn live_blocks(&self, f: &MachineFunction, reg: VReg) -> Vec<BlockId> {
        let place = |slot| f.position(self.slots.block_at(slot));
        let spans = self[reg]
            .main
            .0
            .iter()
            .flat_map(|segment| &f.layout()[place(segment.start)..=place(segment.end.previous())]);
        let mut blocks: Vec<BlockId> = spans.copied().collect();
        blocks.dedup();
        blocks
    }

    /// Makes the dead and undef flags of `reg`'s operands agree with its interval.
    pub fn fix_flags(&self, f: &mut MachineFunction, reg: VReg) {
        let interval = &self[reg];
        for (id, index) in f.operands_of(reg) {
            let (op, slot) = (f[id].ops[index], self.slots.of(id));
            if op.is_def() {
                f.set_op_flags(id, index, OpFlags::DEAD, !interval.main.is_live_at(slot.dead()));
                f.set_op_flags(id, index, OpFlags::UNDEF, op.sub.is_some() && interval.lanes_at(slot.base()) == 0);
            } else if interval.lanes_at(slot.base()) & op.lanes() == 0 {
                f.set_op_flags(id, index, OpFlags::UNDEF, true);
            }
        }
    }
}

/// The range in which any part is live. Its value at each point is the latest of theirs.
fn union_of(parts: &[(LaneMask, LiveRange)]) -> LiveRange {
    let mut segments: Vec<Segment> = parts.iter().flat_map(|(_, range)| range.0.iter().copied()).collect();
    segments.sort_unstable_by_key(|segment| (segment.start, std::cmp::Reverse(segment.value)));
    let mut union = LiveRange::default();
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
