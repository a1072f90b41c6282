//! Selected instructions as nodes, and how to build one.
//!
//! A machine node's operands are its chain, if any, then its explicit sources, then a tied input, then the values
//! that it needs in fixed registers. Its results are its explicit ones, then those read from fixed registers, then
//! the chain. Keeping fixed registers on the node makes it and its copies one unit to the scheduler.

use std::hash::{Hash, Hasher};

use smallvec::SmallVec;
use wavebolt_mir::{
    Encoding, Error, Fields, InstFlags, Mods, Opcode, OperandKind, PhysReg, Reg, RegClass, SubReg, VReg,
};

use super::{Access, Attr, CHAIN, Flags, Graph, Op, Value, Values, Vt};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Machine<'g> {
    pub opcode: Opcode,
    /// If not the widest.
    pub encoding: Option<Encoding>,
    pub fields: Fields,
    /// The bits of an [`InstFlags`].
    pub flags: u32,
    /// For the first sources.
    pub mods: [Mods; 4],
    /// The part of its source that a `COPY` reads.
    pub part: SubReg,
    pub access: Option<&'g Access>,
    /// If it does not follow from the operands.
    pub divergent: Option<bool>,
    pub result: Destination,
    pub has_tied_input: bool,
    pub inputs: &'g [PhysReg],
    pub outputs: &'g [PhysReg],
    /// Nothing may come between it and the node that its chain comes from.
    pub is_glued: bool,
    pub pending: Pending,
    /// Tells apart nodes that must not be merged.
    pub serial: u32,
}

/// What remains to be done for an instruction that an intrinsic named before its operands were simplified.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Pending {
    Nothing,
    /// Its sources may take modifiers.
    Modifiers,
    /// Its vector address is a whole byte offset, after the index if there is one.
    BufferOffset,
    /// Its scalar offset is a whole byte offset.
    ScalarBufferOffset,
    /// Its last source is an address whose constant part can move to the offset field.
    LdsOffset,
    /// Its first source is a whole global address.
    GlobalAddress,
}

/// Where a machine node's first result goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Destination {
    /// A new register of the class that the instruction and the type call for.
    Usual,
    Class(RegClass),
    /// A register that is written before the sources have been read.
    EarlyClobber,
    Register(VReg),
    /// As usual, with the second result in VCC for the next instruction.
    Carrying,
    /// The optional result is absent.
    Off,
}

/// Only the fields that often differ between instructions with the same operands.
impl Hash for Machine<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.opcode, self.part, self.fields.offset as u32 ^ self.serial).hash(state);
    }
}

impl Machine<'_> {
    /// How many of a node's `total` operands, after its chain, are explicit.
    pub fn explicit_sources(&self, total: usize) -> usize {
        total - self.inputs.len() - usize::from(self.has_tied_input)
    }
}

/// The opcode whose name is these parts joined.
pub fn opcode_named(parts: &[&str]) -> Option<Opcode> {
    let mut name = SmallVec::<[u8; 48]>::new();
    parts.iter().for_each(|part| name.extend_from_slice(part.as_bytes()));
    Opcode::by_name(str::from_utf8(&name).ok()?)
}

/// A machine node in the making.
#[derive(Clone)]
#[must_use]
pub struct Instr<'g> {
    graph: &'g Graph<'g>,
    pub machine: Machine<'g>,
    chain: Option<Value<'g>>,
    sources: Values<'g>,
    tied: Option<Value<'g>>,
    inputs: SmallVec<[(PhysReg, Value<'g>); 1]>,
    flags: Flags,
}

impl<'g> Graph<'g> {
    pub fn instr(&'g self, opcode: Opcode) -> Instr<'g> {
        let machine = Machine {
            opcode,
            encoding: None,
            fields: Fields::default(),
            flags: 0,
            mods: [Mods::empty(); 4],
            part: SubReg::NONE,
            access: None,
            divergent: None,
            result: Destination::Usual,
            has_tied_input: false,
            inputs: &[],
            outputs: &[],
            is_glued: false,
            pending: Pending::Nothing,
            serial: 0,
        };
        let flags = self.float_flags();
        Instr { graph: self, machine, chain: None, sources: Values::new(), tied: None, inputs: SmallVec::new(), flags }
    }

    /// An operand that goes into an instruction as it stands.
    pub fn immediate(&'g self, operand: impl Into<wavebolt_mir::Operand>) -> Value<'g> {
        self.intern(Op::Immediate, &[super::I32], &[], Attr::Immediate(operand.into().kind), Flags::empty())
    }

    /// A 32-bit constant in an SGPR.
    pub fn scalar_constant(&'g self, value: i64) -> Value<'g> {
        self.instr(Opcode::S_MOV_B32).imm(value as i32).value(super::I32)
    }

    /// A 32-bit constant in a VGPR.
    pub fn vector_constant(&'g self, value: i64) -> Value<'g> {
        self.instr(Opcode::V_MOV_B32).encoded(Encoding::E32).imm(value as i32).value(super::I32)
    }

    /// Copies `value` to `reg`, in one run with the copies before it on `chain` and the instruction after it.
    pub fn write_after(&'g self, chain: Value<'g>, reg: Reg, value: Value<'g>, divergent: bool) -> Value<'g> {
        self.intern(Op::CopyToReg, &[CHAIN], &[chain, value], Attr::Register { reg, divergent }, Flags::GLUED)
    }

    /// Reads `reg` directly after the node that `chain` comes from.
    pub fn read_after(&'g self, chain: Value<'g>, reg: Reg, vt: Vt, divergent: bool) -> Value<'g> {
        self.intern(Op::CopyFromReg, &[vt, CHAIN], &[chain], Attr::Register { reg, divergent }, Flags::GLUED)
    }

    /// A tuple of registers from equal parts.
    pub fn sequence(&'g self, class: RegClass, vt: Vt, parts: &[Value<'g>]) -> Value<'g> {
        let halves = class.halves() / parts.len() as u32;
        let mut instr = self.instr(Opcode::REG_SEQUENCE).result(Destination::Class(class));
        for (&part, index) in parts.iter().zip(0..) {
            instr.sources.extend_from_slice(&[part, self.immediate(SubReg::halves_at(index * halves, halves))]);
        }
        instr.value(vt)
    }
}

impl<'g> Value<'g> {
    /// A part of the register that holds this value.
    pub fn part(self, part: SubReg, vt: Vt) -> Value<'g> {
        let mut copy = self.graph().instr(Opcode::COPY).arg(self);
        copy.machine.part = part;
        copy.value(vt)
    }

    /// Whether nothing may come between this node and the one that its chain comes from.
    pub fn is_glued(self) -> bool {
        let follows_copy = self.has(Flags::GLUED) && (self.is(Op::CopyFromReg) || self.arg(0).is(Op::CopyToReg));
        follows_copy || self.machine().is_some_and(|machine| machine.is_glued)
    }

    pub fn immediate(self) -> Option<OperandKind> {
        if let Attr::Immediate(kind) = self.attr() { Some(kind) } else { None }
    }

    /// The builder that would make this machine node again.
    pub fn rebuild(self) -> Option<Instr<'g>> {
        let machine = *self.machine()?;
        let mut sources = self.operand_list();
        let chain = self.has_chain().then(|| sources.remove(0));
        let inputs =
            machine.inputs.iter().copied().zip(sources.drain(sources.len() - machine.inputs.len()..)).collect();
        let tied = machine.has_tied_input.then(|| sources.pop()).flatten();
        Some(Instr { graph: self.graph(), machine, chain, sources, tied, inputs, flags: self.flags() })
    }
}

impl<'g> Instr<'g> {
    pub fn arg(mut self, value: Value<'g>) -> Self {
        self.sources.push(value);
        self
    }

    pub fn args(mut self, values: impl IntoIterator<Item = Value<'g>>) -> Self {
        values.into_iter().for_each(|value| self.sources.push(value));
        self
    }

    pub fn modified(mut self, value: Value<'g>, mods: Mods) -> Self {
        self.push(value, mods);
        self
    }

    pub fn push(&mut self, value: Value<'g>, mods: Mods) {
        if let Some(slot) = self.machine.mods.get_mut(self.sources.len()) {
            *slot |= mods;
        }
        self.sources.push(value);
    }

    pub fn imm(self, operand: impl Into<wavebolt_mir::Operand>) -> Self {
        let operand = self.graph.immediate(operand);
        self.arg(operand)
    }

    /// An optional source.
    pub fn maybe(self, value: Option<Value<'g>>) -> Self {
        match value {
            Some(value) => self.arg(value),
            None => self.imm(OperandKind::Off),
        }
    }

    pub fn source_count(&self) -> usize {
        self.sources.len()
    }

    pub fn tied(mut self, value: Value<'g>) -> Self {
        self.tied = Some(value);
        self
    }

    pub fn input(mut self, reg: PhysReg, value: Value<'g>) -> Self {
        self.inputs.push((reg, value));
        self
    }

    pub fn outputs(mut self, regs: &[PhysReg]) -> Self {
        self.machine.outputs = self.graph.arena.alloc_slice_copy(regs);
        self
    }

    pub fn chain(mut self, chain: Value<'g>) -> Self {
        self.chain = Some(chain);
        self
    }

    pub fn glued_to(mut self, chain: Value<'g>) -> Self {
        self.machine.is_glued = true;
        self.chain(chain)
    }

    /// Follows `chain`, directly if it ends in the copies that [`Graph::write_after`] makes.
    pub fn glued_to_copies(self, chain: Value<'g>) -> Self {
        if chain.is(Op::CopyToReg) { self.glued_to(chain) } else { self.chain(chain) }
    }

    pub fn pending(mut self, pending: Pending) -> Self {
        self.machine.pending = pending;
        self
    }

    /// Removes the explicit sources, to be added again in another form.
    pub fn take_sources(&mut self) -> Values<'g> {
        std::mem::take(&mut self.sources)
    }

    pub fn unique(mut self) -> Self {
        self.machine.serial = self.graph.node_count() as u32;
        self
    }

    pub fn fields(mut self, change: impl FnOnce(&mut Fields)) -> Self {
        change(&mut self.machine.fields);
        self
    }

    pub fn encoded(mut self, encoding: Encoding) -> Self {
        self.machine.encoding = Some(encoding);
        self
    }

    pub fn marked(mut self, flags: InstFlags) -> Self {
        self.machine.flags |= flags.bits();
        self
    }

    /// Takes over what the IR promised of the operation.
    pub fn promising(mut self, flags: Flags) -> Self {
        self.flags = flags;
        self
    }

    pub fn access(mut self, access: Access) -> Self {
        self.machine.access = Some(self.graph.arena.alloc(access));
        self
    }

    pub fn divergent(mut self, divergent: bool) -> Self {
        self.machine.divergent = Some(divergent);
        self
    }

    pub fn result(mut self, result: Destination) -> Self {
        self.machine.result = result;
        self
    }

    /// Makes the node, or records that the target has no such instruction.
    pub fn values(mut self, types: &[Vt]) -> Value<'g> {
        let (graph, opcode) = (self.graph, self.machine.opcode);
        let target = graph.env.target;
        if !opcode.exists_on(target) {
            graph.env.fail(Error::lacks(graph.origin(), opcode.mnemonic(target), opcode.predicate(), target));
        }
        self.machine.has_tied_input = self.tied.is_some();
        if !self.inputs.is_empty() {
            self.machine.inputs = graph.arena.alloc_slice_fill_iter(self.inputs.iter().map(|input| input.0));
        }
        let (operands, mut chained) = (&mut self.sources, SmallVec::<[Vt; 4]>::new());
        self.tied.into_iter().for_each(|tied| operands.push(tied));
        self.inputs.iter().for_each(|input| operands.push(input.1));
        if let Some(chain) = self.chain {
            operands.insert(0, chain);
            types.iter().chain(&[CHAIN]).for_each(|&vt| chained.push(vt));
        }
        let types = if chained.is_empty() { types } else { &chained };
        graph.intern(Op::Machine, types, operands, Attr::Machine(graph.arena.alloc(self.machine)), self.flags)
    }

    pub fn value(self, vt: Vt) -> Value<'g> {
        self.values(&[vt])
    }

    /// Makes a node whose only result is its chain.
    pub fn effect(self) -> Value<'g> {
        self.values(&[])
    }
}
