//! The order of the instructions in each block: walking it, naming places in it, and changing it.

use super::Link;
use crate::*;

impl MachineFunction {
    pub fn is_erased(&self, id: InstId) -> bool {
        !self.links[id].is_live
    }

    pub fn move_to(&mut self, id: InstId, pos: Pos) {
        if pos != Pos::Before(id) && pos != Pos::After(id) {
            self.unlink(id);
            self.link(id, pos);
        }
    }

    #[inline]
    pub fn block_of(&self, id: InstId) -> BlockId {
        self.links[id].block
    }

    #[inline]
    pub fn next(&self, id: InstId) -> Option<InstId> {
        self.skip_erased(self.links[id].next, |link| link.next)
    }

    #[inline]
    pub fn prev(&self, id: InstId) -> Option<InstId> {
        self.skip_erased(self.links[id].prev, |link| link.prev)
    }

    #[inline]
    fn skip_erased(&self, mut id: Option<InstId>, step: impl Fn(&Link) -> Option<InstId>) -> Option<InstId> {
        while let Some(link) = id.map(|id| &self.links[id]).filter(|link| !link.is_live) {
            id = step(link);
        }
        id
    }

    pub fn first(&self, block: BlockId) -> Option<InstId> {
        self.blocks[block].first
    }

    pub fn last(&self, block: BlockId) -> Option<InstId> {
        self.blocks[block].last
    }

    /// The block's instructions in order.
    pub fn insts(&self, block: BlockId) -> impl Iterator<Item = InstId> + '_ {
        std::iter::successors(self.first(block), |&id| self.links[id].next)
    }

    pub fn insts_rev(&self, block: BlockId) -> impl Iterator<Item = InstId> + '_ {
        std::iter::successors(self.last(block), |&id| self.links[id].prev)
    }

    /// The instructions after `id` in its block.
    pub fn insts_after(&self, id: InstId) -> impl Iterator<Item = InstId> + '_ {
        std::iter::successors(self.next(id), |&id| self.links[id].next)
    }

    /// The instructions before `id` in its block, nearest first.
    pub fn insts_before(&self, id: InstId) -> impl Iterator<Item = InstId> + '_ {
        std::iter::successors(self.prev(id), |&id| self.links[id].prev)
    }

    /// A snapshot of the block, to walk while changing it.
    pub fn inst_list(&self, block: BlockId) -> Vec<InstId> {
        let mut list = Vec::with_capacity(32);
        self.insts(block).for_each(|id| list.push(id));
        list
    }

    /// Every instruction, in layout order.
    pub fn all_insts(&self) -> impl Iterator<Item = InstId> + '_ {
        let (mut blocks, mut next) = (self.layout.iter(), None);
        std::iter::from_fn(move || {
            let id = next.or_else(|| blocks.find_map(|&block| self.first(block)))?;
            next = self.links[id].next;
            Some(id)
        })
    }

    pub fn block_at(&self, pos: Pos) -> BlockId {
        match pos {
            Pos::Before(id) | Pos::After(id) => self.block_of(id),
            Pos::Start(block) | Pos::End(block) => block,
        }
    }

    /// The instruction just after `pos`.
    pub fn inst_at(&self, pos: Pos) -> Option<InstId> {
        match pos {
            Pos::Before(id) if !self.is_erased(id) => Some(id),
            Pos::Before(id) | Pos::After(id) => self.next(id),
            Pos::Start(block) => self.first(block),
            Pos::End(_) => None,
        }
    }

    /// The instruction just before `pos`.
    pub fn inst_before(&self, pos: Pos) -> Option<InstId> {
        self.inst_at(pos).map_or(self.last(self.block_at(pos)), |next| self.links[next].prev)
    }

    /// Before `id`, or at the end of `block`. Instructions inserted there one after another stay in that order.
    pub fn before_or_end(&self, block: BlockId, id: Option<InstId>) -> Pos {
        id.map_or(Pos::End(block), Pos::Before)
    }

    /// The same place, named so that instructions inserted one after another stay in that order.
    pub fn anchored(&self, pos: Pos) -> Pos {
        self.before_or_end(self.block_at(pos), self.inst_at(pos))
    }

    pub fn first_terminator(&self, block: BlockId) -> Option<InstId> {
        // A mask that a terminator defines is spilled among the terminators.
        let is_scalar_spill = |id: InstId| {
            self[id].is(Flags::SPILL) && !self[id].is(Flags::LOAD | Flags::STORE)
                || matches!(self[id].opcode, Opcode::SI_SPILL_S_SAVE | Opcode::SI_SPILL_S_RESTORE)
        };
        self.insts_rev(block)
            .take_while(|&id| self[id].is_terminator() || is_scalar_spill(id))
            .filter(|&id| self[id].is_terminator())
            .last()
    }

    pub fn before_terminators(&self, block: BlockId) -> Pos {
        self.before_or_end(block, self.first_terminator(block))
    }

    pub fn after_phis(&self, block: BlockId) -> Pos {
        self.before_or_end(block, self.insts(block).find(|&id| !self[id].is_phi()))
    }

    /// How many instructions have been erased or moved from just before `id`. llc's allocator measures a live
    /// range in a numbering that still counts them, so they affect its order.
    #[inline]
    pub fn vacancies_before(&self, id: InstId) -> u32 {
        self.links[id].vacancies
    }

    /// The same, at the end of a block.
    pub fn trailing_vacancies(&self, block: BlockId) -> u32 {
        self.blocks[block].trailing_vacancies
    }

    /// Starts counting vacancies afresh.
    pub fn clear_vacancies(&mut self) {
        self.links.values_mut().for_each(|link| link.vacancies = 0);
        self.blocks.values_mut().for_each(|block| block.trailing_vacancies = 0);
    }

    /// Moves the instructions from `first` to the end of its block to `pos`, leaving no vacancies.
    pub fn splice_tail(&mut self, first: InstId, pos: Pos) {
        let (from, pos) = (self.block_of(first), self.anchored(pos));
        let trailing = std::mem::take(&mut self.blocks[from].trailing_vacancies);
        let tail: Vec<InstId> = std::iter::once(first).chain(self.insts_after(first)).collect();
        let vacancies: Vec<u32> = tail.iter().map(|&id| self.links[id].vacancies).collect();
        for (id, vacancies) in tail.into_iter().zip(vacancies) {
            self.move_to(id, pos);
            self.links[id].vacancies = vacancies;
        }
        self.blocks[from].trailing_vacancies = 0;
        let to = self.block_at(pos);
        self.blocks[to].trailing_vacancies += trailing;
    }

    pub(super) fn link(&mut self, id: InstId, pos: Pos) {
        let (block, next) = (self.block_at(pos), self.inst_at(pos));
        let prev = next.map_or(self.last(block), |next| self.links[next].prev);
        self.links[id] = Link { block, prev, next, is_live: true, vacancies: 0 };
        *prev.map_or(&mut self.blocks[block].first, |prev| &mut self.links[prev].next) = Some(id);
        *next.map_or(&mut self.blocks[block].last, |next| &mut self.links[next].prev) = Some(id);
    }

    pub(super) fn unlink(&mut self, id: InstId) {
        let Link { block, prev, next, vacancies, .. } = self.links[id];
        let block = &mut self.blocks[block];
        *prev.map_or(&mut block.first, |prev| &mut self.links[prev].next) = next;
        *next.map_or(&mut block.last, |next| &mut self.links[next].prev) = prev;
        *next.map_or(&mut block.trailing_vacancies, |next| &mut self.links[next].vacancies) += vacancies + 1;
    }
}
