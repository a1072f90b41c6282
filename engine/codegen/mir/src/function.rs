//! A function's instructions: an arena, linked into blocks.
//!
//! `f[id]` reads an instruction. Operands change only through [`MachineFunction::edit`], which keeps each
//! virtual register's lists of definitions and uses up to date.

use std::ops::Index;

use cranelift_entity::{PrimaryMap, entity_impl};
use smallvec::SmallVec;

use crate::vregs::VRegData;
use crate::*;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct InstId(u32);
entity_impl!(InstId, "inst");

/// A place between instructions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pos {
    Before(InstId),
    After(InstId),
    Start(BlockId),
    End(BlockId),
}

#[derive(Clone, Copy, Debug)]
struct Link {
    block: BlockId,
    prev: Option<InstId>,
    next: Option<InstId>,
    is_live: bool,
    /// How many instructions have left the place just before this one.
    vacancies: u32,
}

#[derive(Clone, Debug)]
pub struct MachineFunction {
    pub name: String,
    pub target: Target,
    pub info: FunctionInfo,
    pub frame: Frame,
    pub pointers: crate::Pointers,
    /// The registers that hold arguments on entry, each with the virtual register that it is copied to.
    pub live_ins: Vec<(PhysReg, Option<VReg>)>,
    pub symbols: PrimaryMap<SymbolId, String>,
    /// For each kind of call, the registers that survive it.
    pub reg_masks: PrimaryMap<MaskId, RegSet>,
    /// Stamped on the instructions that are inserted.
    pub current_pass: &'static str,
    insts: PrimaryMap<InstId, Inst>,
    links: PrimaryMap<InstId, Link>,
    pub(crate) blocks: PrimaryMap<BlockId, Block>,
    pub(crate) layout: Vec<BlockId>,
    pub(crate) vregs: PrimaryMap<VReg, VRegData>,
}

impl Index<InstId> for MachineFunction {
    type Output = Inst;

    #[inline]
    fn index(&self, id: InstId) -> &Inst {
        &self.insts[id]
    }
}

impl MachineFunction {
    /// A function with no blocks.
    pub fn new(name: impl Into<String>, target: Target, convention: CallingConvention) -> MachineFunction {
        MachineFunction {
            name: name.into(),
            target,
            info: FunctionInfo::new(&target, convention),
            frame: Frame::default(),
            pointers: Default::default(),
            live_ins: Vec::new(),
            symbols: PrimaryMap::new(),
            reg_masks: PrimaryMap::new(),
            current_pass: "",
            insts: PrimaryMap::new(),
            links: PrimaryMap::new(),
            blocks: PrimaryMap::new(),
            layout: Vec::new(),
            vregs: PrimaryMap::new(),
        }
    }

    pub fn symbol(&mut self, name: &str) -> SymbolId {
        let known = self.symbols.iter().find(|(_, known)| *known == name).map(|(id, _)| id);
        known.unwrap_or_else(|| self.symbols.push(name.to_owned()))
    }

    /// [`Inst::new`] for this function's target.
    pub fn make(&self, opcode: Opcode, explicit: impl IntoIterator<Item = Operand>) -> Inst {
        Inst::new(&self.target, opcode, explicit)
    }

    /// Makes and inserts an instruction.
    pub fn build(&mut self, pos: Pos, opcode: Opcode, explicit: impl IntoIterator<Item = Operand>) -> InstId {
        self.insert(pos, self.make(opcode, explicit))
    }

    pub fn build_copy(&mut self, pos: Pos, to: impl Into<Operand>, from: impl Into<Operand>) -> InstId {
        self.build(pos, Opcode::COPY, [to.into(), from.into()])
    }

    /// Inserts `inst`. If it has no line, it takes that of the instruction that `pos` names.
    pub fn insert(&mut self, pos: Pos, mut inst: Inst) -> InstId {
        if let (0, Pos::Before(anchor) | Pos::After(anchor)) = (inst.origin.line, pos) {
            (inst.origin.line, inst.origin.column) = (self[anchor].origin.line, self[anchor].origin.column);
        }
        inst.origin.pass = self.current_pass;
        let id = self.insts.push(inst);
        self.links.push(Link { block: self.block_at(pos), prev: None, next: None, is_live: true, vacancies: 0 });
        self.link(id, pos);
        for (reg, is_def) in virtual_operands(&self.insts[id]) {
            self.vregs[reg].add(id, is_def);
        }
        id
    }

    /// Removes an instruction. It can still be read, and `next` and `prev` still lead on from it.
    pub fn erase(&mut self, id: InstId) {
        if !std::mem::take(&mut self.links[id].is_live) {
            return;
        }
        self.unlink(id);
        for (reg, is_def) in virtual_operands(&self.insts[id]) {
            self.vregs[reg].remove(id, is_def);
        }
    }

    pub fn is_erased(&self, id: InstId) -> bool {
        !self.links[id].is_live
    }

    pub fn move_to(&mut self, id: InstId, pos: Pos) {
        if pos != Pos::Before(id) && pos != Pos::After(id) {
            self.unlink(id);
            self.link(id, pos);
        }
    }

    /// Changes an instruction in any way.
    pub fn edit<R>(&mut self, id: InstId, change: impl FnOnce(&mut Inst) -> R) -> R {
        let mut before: SmallVec<[(VReg, bool); 8]> = virtual_operands(&self.insts[id]).collect();
        let result = change(&mut self.insts[id]);
        if !self.links[id].is_live {
            return result;
        }
        for operand in virtual_operands(&self.insts[id]) {
            match before.iter().position(|&old| old == operand) {
                Some(index) => drop(before.swap_remove(index)),
                None => self.vregs[operand.0].add(id, operand.1),
            }
        }
        before.into_iter().for_each(|(reg, is_def)| self.vregs[reg].remove(id, is_def));
        result
    }

    /// Puts `inst` in the place of `id`, under the same id. If it has no line, it keeps the old origin.
    pub fn replace(&mut self, id: InstId, inst: Inst) {
        let kept = Origin { reason: inst.origin.reason.or(self[id].origin.reason), ..self[id].origin };
        let origin = if inst.origin.line == 0 { kept } else { inst.origin };
        self.edit(id, |old| *old = inst.at(origin));
    }

    /// [`Inst::change_opcode`] in place.
    pub fn change_opcode(&mut self, id: InstId, opcode: Opcode) {
        let target = self.target;
        self.edit(id, |inst| inst.change_opcode(&target, opcode));
    }

    /// [`Operand::set_value`] in place.
    pub fn set_operand(&mut self, id: InstId, index: usize, value: impl Into<Operand>) {
        self.edit(id, |inst| inst.ops[index].set_value(value));
    }

    /// Sets or clears flags other than `DEF` on one operand.
    pub fn set_op_flags(&mut self, id: InstId, index: usize, flags: OpFlags, on: bool) {
        self.insts[id].ops[index].flags.set(flags - OpFlags::DEF, on);
    }

    pub fn fields_mut(&mut self, id: InstId) -> &mut Fields {
        &mut self.insts[id].fields
    }

    pub fn flags_mut(&mut self, id: InstId) -> &mut InstFlags {
        &mut self.insts[id].flags
    }

    /// One more than the greatest instruction id, for dense side tables.
    pub fn inst_capacity(&self) -> usize {
        self.insts.len()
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
        self.insts(block).collect()
    }

    /// Every instruction, in layout order.
    pub fn all_insts(&self) -> impl Iterator<Item = InstId> + '_ {
        self.layout.iter().flat_map(|&block| self.insts(block))
    }

    /// A snapshot of the instructions that pass `filter`, in layout order.
    pub fn find_all(&self, filter: impl Fn(&Inst) -> bool) -> Vec<InstId> {
        self.all_insts().filter(|&id| filter(&self[id])).collect()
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

    /// How many instructions have been erased or moved from just before `pos`. llc's allocator measures a live
    /// range in a numbering that still counts them, so they affect its order.
    pub fn vacancies_at(&self, pos: Pos) -> u32 {
        self.inst_at(pos).map_or(self.blocks[self.block_at(pos)].trailing_vacancies, |id| self.links[id].vacancies)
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

    fn link(&mut self, id: InstId, pos: Pos) {
        let (block, prev, next) = (self.block_at(pos), self.inst_before(pos), self.inst_at(pos));
        self.links[id] = Link { block, prev, next, is_live: true, vacancies: 0 };
        *prev.map_or(&mut self.blocks[block].first, |prev| &mut self.links[prev].next) = Some(id);
        *next.map_or(&mut self.blocks[block].last, |next| &mut self.links[next].prev) = Some(id);
    }

    fn unlink(&mut self, id: InstId) {
        let Link { block, prev, next, vacancies, .. } = self.links[id];
        let block = &mut self.blocks[block];
        *prev.map_or(&mut block.first, |prev| &mut self.links[prev].next) = next;
        *next.map_or(&mut block.last, |next| &mut self.links[next].prev) = prev;
        *next.map_or(&mut block.trailing_vacancies, |next| &mut self.links[next].vacancies) += vacancies + 1;
    }
}

/// Each virtual register operand, with whether it is a definition.
fn virtual_operands(inst: &Inst) -> impl Iterator<Item = (VReg, bool)> {
    inst.ops.iter().filter_map(|op| Some((op.vreg()?, op.is_def())))
}
