//! A numbering of the points in a function, four to an instruction, with room to insert more.

use wavebolt_mir::*;

/// The distance between neighbouring instructions.
const STEP: u32 = 1 << 12;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Slot(u32);

impl Slot {
    /// Before the instruction; for a block, its start.
    pub fn base(self) -> Slot {
        Slot(self.0 & !3)
    }

    /// Where an early-clobber result is written.
    pub fn early(self) -> Slot {
        Slot(self.0 & !3 | 1)
    }

    /// Where sources are last needed and results are written.
    pub fn register(self) -> Slot {
        Slot(self.0 & !3 | 2)
    }

    /// Where an unused result ends.
    pub fn dead(self) -> Slot {
        Slot(self.0 | 3)
    }

    /// The earliest that the next instruction can be.
    pub fn following(self) -> Slot {
        Slot(self.dead().0 + 1)
    }

    pub fn previous(self) -> Slot {
        Slot(self.0.saturating_sub(1))
    }

    /// Only the start of a block is at its own base, so a value defined there is a merge of others.
    pub fn is_block_start(self) -> bool {
        self == self.base()
    }

    /// Its place on llc's scale of 16 to an instruction, which sizes and weights use.
    pub fn scaled(self) -> u32 {
        ((self.base().0 / (STEP / 16)) & !3) + (self.0 & 3)
    }

    /// About how many instructions lie from here to `later`.
    pub fn instructions_until(self, later: Slot) -> u32 {
        later.base().0.saturating_sub(self.base().0) / STEP
    }
}

#[derive(Clone, Debug)]
pub struct Slots {
    of_inst: SecondaryMap<InstId, Slot>,
    /// Sorted; erased instructions stay in it.
    insts: Vec<(Slot, InstId)>,
    ranges: SecondaryMap<BlockId, (Slot, Slot)>,
    /// In layout order.
    starts: Vec<(Slot, BlockId)>,
}

impl Slots {
    pub fn new(f: &MachineFunction) -> Slots {
        let mut slots = Slots {
            of_inst: f.inst_map(),
            insts: Vec::with_capacity(f.inst_capacity()),
            ranges: f.block_map(),
            starts: Vec::with_capacity(f.layout().len()),
        };
        let mut next = 0u32;
        for &block in f.layout() {
            let start = Slot(next);
            for id in f.insts(block) {
                next += (1 + f.vacancies_before(id)) * STEP;
                slots.of_inst[id] = Slot(next);
                slots.insts.push((Slot(next), id));
            }
            next += (1 + f.trailing_vacancies(block)) * STEP;
            slots.ranges[block] = (start, Slot(next));
            slots.starts.push((start, block));
        }
        slots
    }

    #[inline]
    pub fn of(&self, id: InstId) -> Slot {
        self.of_inst[id]
    }

    pub fn start(&self, block: BlockId) -> Slot {
        self.ranges[block].0
    }

    /// The start of the next block.
    pub fn end(&self, block: BlockId) -> Slot {
        self.ranges[block].1
    }

    pub fn last(&self) -> Slot {
        self.starts.last().map_or(Slot(0), |&(_, block)| self.end(block))
    }

    pub fn block_at(&self, slot: Slot) -> BlockId {
        self.starts[self.starts.partition_point(|start| start.0 <= slot) - 1].1
    }

    /// The instruction that `slot` belongs to; none for the start of a block.
    pub fn inst_at(&self, slot: Slot) -> Option<InstId> {
        self.insts.binary_search_by_key(&slot.base(), |entry| entry.0).ok().map(|index| self.insts[index].1)
    }

    /// The instructions from `from` up to but not including `to`, erased ones among them.
    pub fn between(&self, from: Slot, to: Slot) -> impl Iterator<Item = InstId> + '_ {
        let first = self.insts.partition_point(|entry| entry.0 < from);
        self.insts[first..].iter().take_while(move |entry| entry.0 < to).map(|entry| entry.1)
    }

    /// Numbers the newly inserted `id`; false if there is no room, and everything must be numbered again.
    #[must_use]
    pub fn insert(&mut self, f: &MachineFunction, id: InstId) -> bool {
        let block = f.block_of(id);
        let before =
            f.insts_before(id).map(|other| self.of(other)).find(|slot| slot.0 != 0).unwrap_or(self.start(block));
        let index = self.insts.partition_point(|entry| entry.0 <= before);
        let after = self.insts.get(index).map_or(self.end(block), |entry| entry.0.min(self.end(block)));
        let slot = Slot(before.0 + (after.0 - before.0).min(STEP) / 2).base();
        self.of_inst[id] = slot;
        self.insts.insert(index, (slot, id));
        slot != before
    }
}
