//! A function's instructions: an arena, linked into blocks.
//!
//! `f[id]` reads an instruction. Operands change only through [`MachineFunction::edit`], which keeps each
//! virtual register's lists of definitions and uses up to date.

use std::ops::Index;

use cranelift_entity::{PrimaryMap, entity_impl};
use fixedbitset::FixedBitSet;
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
    opcodes_seen: FixedBitSet,
    flags_seen: Flags,
    units_seen: u32,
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
            opcodes_seen: FixedBitSet::with_capacity(Opcode::COUNT),
            flags_seen: Flags::empty(),
            units_seen: 0,
            blocks: PrimaryMap::new(),
            layout: Vec::new(),
            vregs: PrimaryMap::new(),
        }
    }

    /// Makes room for about `count` instructions, which are too large to be moved whenever the arena grows.
    pub fn reserve(&mut self, count: usize) {
        self.insts.reserve(count);
        self.links.reserve(count);
        self.vregs.reserve(count);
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
        self.links.push(Link { block: BlockId::new(0), prev: None, next: None, is_live: true, vacancies: 0 });
        self.link(id, pos);
        self.note_opcode(id);
        for op in &self.insts[id].ops {
            if let Some(reg) = op.vreg() {
                self.vregs[reg].add(id, op.is_def());
                self.vregs[reg].may_be_killed |= op.is_kill();
            }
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
        let before = self.listed_operands(id);
        let result = change(&mut self.insts[id]);
        self.relist(id, before);
        result
    }

    fn listed_operands(&self, id: InstId) -> Listed {
        let mut listed = Listed::new();
        virtual_operands(&self.insts[id]).for_each(|operand| listed.push(operand));
        listed
    }

    /// Brings the registers' lists up to date with an instruction that had the operands `before`.
    fn relist(&mut self, id: InstId, mut before: Listed) {
        if self.is_erased(id) {
            return;
        }
        self.note_opcode(id);
        for op in &self.insts[id].ops {
            let Some(reg) = op.vreg() else { continue };
            match before.iter().position(|&old| old == (reg, op.is_def())) {
                Some(index) => drop(before.swap_remove(index)),
                None => self.vregs[reg].add(id, op.is_def()),
            }
            self.vregs[reg].may_be_killed |= op.is_kill();
        }
        before.iter().for_each(|&(reg, is_def)| self.vregs[reg].remove(id, is_def));
    }

    /// Puts `new`, flags and all, in the place of one operand.
    pub fn replace_operand(&mut self, id: InstId, index: usize, new: Operand) {
        let old = std::mem::replace(&mut self.insts[id].ops[index], new);
        let is_moved = (old.vreg(), old.is_def()) != (new.vreg(), new.is_def()) && !self.is_erased(id);
        if let Some(reg) = new.vreg() {
            self.vregs[reg].may_be_killed |= new.is_kill();
            if is_moved {
                self.vregs[reg].add(id, new.is_def());
            }
        }
        if let Some(reg) = old.vreg().filter(|_| is_moved) {
            self.vregs[reg].remove(id, old.is_def());
        }
    }

    /// Replaces every operand that names one of the registers in `places` by what `physical` makes of it.
    pub fn retire_vregs(
        &mut self,
        places: &SecondaryMap<VReg, Option<PhysReg>>,
        mut physical: impl FnMut(InstId, &Operand, VReg, PhysReg) -> Operand,
    ) {
        for (id, inst) in self.insts.iter_mut().filter(|(id, _)| self.links[*id].is_live) {
            for op in &mut inst.ops {
                if let Some((reg, place)) = op.vreg().and_then(|reg| Some((reg, places[reg]?))) {
                    *op = physical(id, op, reg, place);
                }
            }
        }
        places.iter().filter(|(_, place)| place.is_some()).for_each(|(reg, _)| self.vregs[reg].clear());
    }

    /// Puts `inst` in the place of `id`, under the same id. If it has no line, it keeps the old origin.
    pub fn replace(&mut self, id: InstId, inst: Inst) {
        let kept = Origin { reason: inst.origin.reason.or(self[id].origin.reason), ..self[id].origin };
        let origin = if inst.origin.line == 0 { kept } else { inst.origin };
        self.edit(id, |old| *old = inst.at(origin));
    }

    /// Puts `inst`, which reads and writes the same registers, in the place of `id`.
    pub(crate) fn replace_keeping_registers(&mut self, id: InstId, inst: Inst) {
        self.insts[id] = inst;
        self.note_opcode(id);
    }

    /// [`Inst::change_opcode`] in place.
    pub fn change_opcode(&mut self, id: InstId, opcode: Opcode) {
        let target = self.target;
        self.edit(id, |inst| inst.change_opcode(&target, opcode));
    }

    /// [`Operand::set_value`] in place.
    pub fn set_operand(&mut self, id: InstId, index: usize, value: impl Into<Operand>) {
        let mut op = self[id].ops[index];
        op.set_value(value);
        self.replace_operand(id, index, op);
    }

    /// [`Operand::set_reg`] in place.
    pub fn set_reg(&mut self, id: InstId, index: usize, reg: impl Into<Reg>) {
        self.replace_operand(id, index, Operand { kind: OperandKind::Reg(reg.into()), ..self[id].ops[index] });
    }

    /// Sets or clears flags other than `DEF` on one operand.
    #[inline]
    pub fn set_op_flags(&mut self, id: InstId, index: usize, flags: OpFlags, on: bool) {
        let op = &mut self.insts[id].ops[index];
        op.flags.set(flags - OpFlags::DEF, on);
        if let Some(reg) = op.vreg().filter(|_| on && flags.contains(OpFlags::KILL)) {
            self.vregs[reg].may_be_killed = true;
        }
    }

    /// Sets or clears `flag` on each operand for which `decide` has an answer.
    #[inline]
    pub fn mark_operands(&mut self, id: InstId, flag: OpFlags, mut decide: impl FnMut(&Operand) -> Option<bool>) {
        for op in &mut self.insts[id].ops {
            let Some(on) = decide(op) else { continue };
            op.flags.set(flag - OpFlags::DEF, on);
            if let Some(reg) = op.vreg().filter(|_| on && flag == OpFlags::KILL) {
                self.vregs[reg].may_be_killed = true;
            }
        }
    }

    /// Forgets where `reg` is last used.
    pub fn clear_kill_flags(&mut self, reg: VReg) {
        if std::mem::take(&mut self.vregs[reg].may_be_killed) {
            for &user in self.vregs[reg].users() {
                let uses = self.insts[user].ops.iter_mut().filter(|op| op.vreg() == Some(reg));
                uses.for_each(|op| op.flags -= OpFlags::KILL);
            }
        }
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

    /// Whether an instruction has ever had one of `opcodes`, so that a pass with no work can leave at once.
    pub fn may_have(&self, opcodes: &[Opcode]) -> bool {
        opcodes.iter().any(|&opcode| self.opcodes_seen[opcode as usize])
    }

    /// Whether an instruction has ever had one of `flags`.
    pub fn may_have_flags(&self, flags: Flags) -> bool {
        self.flags_seen.intersects(flags)
    }

    /// Whether an instruction has ever belonged to `unit`.
    pub fn may_have_unit(&self, unit: Unit) -> bool {
        self.units_seen >> unit as u32 & 1 != 0
    }

    fn note_opcode(&mut self, id: InstId) {
        let opcode = self.insts[id].opcode;
        self.opcodes_seen.insert(opcode as usize);
        self.flags_seen |= opcode.row().flags;
        self.units_seen |= 1 << opcode.unit() as u32;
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

    /// A snapshot of the instructions that pass `filter`, in layout order.
    pub fn find_all(&self, filter: impl Fn(&Inst) -> bool) -> Vec<InstId> {
        let mut found = Vec::new();
        for &block in &self.layout {
            self.insts(block).filter(|&id| filter(&self[id])).for_each(|id| found.push(id));
        }
        found
    }

    /// Likewise, those with one of `opcodes`.
    pub fn find_opcodes(&self, opcodes: &[Opcode]) -> Vec<InstId> {
        if self.may_have(opcodes) { self.find_all(|inst| opcodes.contains(&inst.opcode)) } else { Vec::new() }
    }

    /// Likewise, those with one of `flags`.
    pub fn find_flagged(&self, flags: Flags) -> Vec<InstId> {
        if self.may_have_flags(flags) { self.find_all(|inst| inst.is(flags)) } else { Vec::new() }
    }

    /// A snapshot of the phis, in layout order.
    pub fn phis(&self) -> Vec<InstId> {
        self.layout.iter().flat_map(|&block| self.insts(block).take_while(|&id| self[id].is_phi())).collect()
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

    /// The same, just before an instruction.
    #[inline]
    pub fn vacancies_before(&self, id: InstId) -> u32 {
        self.links[id].vacancies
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
        let (block, next) = (self.block_at(pos), self.inst_at(pos));
        let prev = next.map_or(self.last(block), |next| self.links[next].prev);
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

type Listed = SmallVec<[(VReg, bool); 8]>;

/// Each virtual register operand, with whether it is a definition.
fn virtual_operands(inst: &Inst) -> impl Iterator<Item = (VReg, bool)> {
    inst.ops.iter().filter_map(|op| Some((op.vreg()?, op.is_def())))
}
