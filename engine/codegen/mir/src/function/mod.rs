//! A function's instructions: an arena, linked into blocks.
//!
//! `f[id]` reads an instruction. Operands change only through the methods in `edit`, which keep each
//! virtual register's lists of definitions and uses up to date.

mod edit;
mod order;
mod search;

use std::ops::Index;

use cranelift_entity::{PrimaryMap, entity_impl};
use edit::virtual_operands;
use fixedbitset::FixedBitSet;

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

    /// One more than the greatest instruction id, for dense side tables.
    pub fn inst_capacity(&self) -> usize {
        self.insts.len()
    }
}
