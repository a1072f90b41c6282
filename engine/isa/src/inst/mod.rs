//! A machine instruction: an opcode, an encoding, operands in assembly order, and named fields.
//!
//! Explicit operands lie where the opcode's row puts them, whatever the encoding: the 32-bit form of a compare
//! still has VCC as its first operand, and an absent address is `Off`. Implicit operands follow.

mod fields;
mod operand;
mod size;

use smallvec::SmallVec;

use crate::{Flags, Opcode, OperandInfo, PhysReg, Role, Row, Target, Unit, ValueType, Width};
pub use fields::*;
pub use operand::*;

/// Which of a VALU instruction's encodings is used.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Encoding {
    /// The only one, for instructions outside the VALU and for pseudo instructions.
    Plain,
    E32,
    E64,
    Sdwa,
    Dpp,
    Dpp8,
    E64Dpp,
    E64Dpp8,
}

impl Encoding {
    /// VOP3, with or without DPP.
    pub fn is_vop3(self) -> bool {
        matches!(self, Self::E64 | Self::E64Dpp | Self::E64Dpp8)
    }

    pub fn is_dpp(self) -> bool {
        matches!(self, Self::Dpp | Self::Dpp8 | Self::E64Dpp | Self::E64Dpp8)
    }

    /// VOP1, VOP2 or VOPC, with or without DPP: lane masks must be VCC and the second source a VGPR.
    pub fn is_short(self) -> bool {
        matches!(self, Self::E32 | Self::Dpp | Self::Dpp8)
    }
}

bitflags::bitflags! {
    /// What holds for one instruction.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct InstFlags: u32 {
        const NO_NANS = 1 << 0;
        const NO_INFS = 1 << 1;
        const NO_SIGNED_ZEROS = 1 << 2;
        const CONTRACT = 1 << 3;
        const NO_UNSIGNED_WRAP = 1 << 4;
        const NO_SIGNED_WRAP = 1 << 5;
        const DISJOINT = 1 << 6;
        /// Comes from a constrained floating-point operation, so its exceptions matter.
        const STRICT_FP = 1 << 7;
        const FRAME_SETUP = 1 << 8;
        const FRAME_DESTROY = 1 << 9;
        /// A wait that may be relaxed or dropped where nothing is outstanding.
        const SOFT = 1 << 10;
        /// A buffer store from an intrinsic, which must not run in helper lanes.
        const EXACT = 1 << 11;
        /// Stays with the instruction before it.
        const BUNDLED = 1 << 12;
        /// Inline assembly that is `sideeffect`, or that reads or writes memory.
        const SIDE_EFFECTS = 1 << 13;
        const MAY_LOAD = 1 << 14;
        const MAY_STORE = 1 << 15;
        const CONVERGENT = 1 << 16;
        /// Not convergent, although its opcode is.
        const NO_CONVERGENT = 1 << 17;
        /// A spill or reload that moves between the vector files instead of through memory.
        const REUSED_SPILL = 1 << 18;
    }
}

type Operands = SmallVec<[Operand; 6]>;

#[derive(Debug)]
pub struct Inst {
    pub opcode: Opcode,
    pub encoding: Encoding,
    pub ops: Operands,
    pub fields: Fields,
    pub flags: InstFlags,
    pub mem: Vec<MemOperand>,
    pub origin: Origin,
}

// The derived one would copy the operands one by one.
impl Clone for Inst {
    fn clone(&self) -> Inst {
        Inst { ops: Operands::from_slice(&self.ops), mem: self.mem.clone(), ..*self }
    }
}

impl Inst {
    /// An instruction from its explicit operands, in VOP3 if it has that encoding. Results, ties and early
    /// clobbers are marked, missing optional operands at the end are `Off`, and the row's implicit operands added.
    pub fn new(target: &Target, opcode: Opcode, explicit: impl IntoIterator<Item = Operand>) -> Inst {
        let mut ops = Operands::new();
        explicit.into_iter().for_each(|op| ops.push(op));
        Inst::of_operands(target, opcode, ops)
    }

    fn of_operands(target: &Target, opcode: Opcode, ops: Operands) -> Inst {
        let row = opcode.row();
        let encoding = match row.e32 {
            _ if opcode.is(Flags::VOP3) => Encoding::E64,
            Some(_) => Encoding::E32,
            None => Encoding::Plain,
        };
        let (fields, flags, origin) = Default::default();
        let mut inst = Inst { opcode, encoding, ops, fields, flags, mem: Vec::new(), origin };
        while inst.ops.len() < row.operands.len() {
            inst.ops.push(Operand::OFF);
        }
        inst.mark_operands();
        row.implicit_operands(target).for_each(|op| inst.ops.push(op));
        inst
    }

    /// `COPY to, from`.
    pub fn copy(target: &Target, to: impl Into<Operand>, from: impl Into<Operand>) -> Inst {
        Inst::new(target, Opcode::COPY, [to.into(), from.into()])
    }

    /// Sets the flags that the row dictates on each explicit operand.
    fn mark_operands(&mut self) {
        let (defs, mut tied) = (self.row().defs, 0);
        for index in 0..self.ops.len() {
            let Some(info) = self.info(index) else { break };
            let op = &mut self.ops[index];
            if !op.is_off() {
                op.flags.set(OpFlags::DEF, index < defs);
                op.flags.set(OpFlags::TIED, info.tied);
                op.flags -= if index < defs { OpFlags::KILL } else { OpFlags::DEAD | OpFlags::EARLY_CLOBBER };
                *op = op.with_if(OpFlags::EARLY_CLOBBER, info.early_clobber);
                tied += u32::from(info.tied);
            }
        }
        // The other end of the tie is absent.
        if tied == 1 {
            self.ops.iter_mut().for_each(|op| op.flags -= OpFlags::TIED);
        }
    }

    #[must_use]
    pub fn e32(self) -> Inst {
        self.encoded(Encoding::E32)
    }

    #[must_use]
    pub fn encoded(mut self, encoding: Encoding) -> Inst {
        self.encoding = encoding;
        self
    }

    #[must_use]
    pub fn at(mut self, origin: Origin) -> Inst {
        self.origin = origin;
        self
    }

    #[must_use]
    pub fn because(mut self, reason: Reason) -> Inst {
        self.origin.reason = Some(reason);
        self
    }

    #[must_use]
    pub fn with_fields(mut self, fields: Fields) -> Inst {
        self.fields = fields;
        self
    }

    #[must_use]
    pub fn with_flags(mut self, flags: InstFlags) -> Inst {
        self.flags |= flags;
        self
    }

    #[must_use]
    pub fn with_mem(mut self, mem: MemOperand) -> Inst {
        self.mem.push(mem);
        self
    }

    /// Appends an operand, usually an implicit one.
    #[must_use]
    pub fn with_op(mut self, operand: Operand) -> Inst {
        self.ops.push(operand);
        self
    }

    /// Appends an implicit use tied to the first result: DPP's `old`, SDWA's preserved bits, TFE's zeros.
    #[must_use]
    pub fn with_tied_input(mut self, value: impl Into<Operand>) -> Inst {
        self.ops[0].flags |= OpFlags::TIED;
        self.with_op(value.into().with(OpFlags::IMPLICIT | OpFlags::TIED))
    }

    /// Marks the implicit definition of SCC as dead.
    #[must_use]
    pub fn dead_scc(mut self) -> Inst {
        let is_scc = |op: &&mut Operand| op.is_def() && op.phys() == Some(PhysReg::SCC);
        self.ops.iter_mut().filter(is_scc).for_each(|op| op.flags |= OpFlags::DEAD);
        self
    }

    /// Becomes `opcode` with the same explicit operands, trading the old row's implicit operands for the new one's.
    pub fn change_opcode(&mut self, target: &Target, opcode: Opcode) {
        let mut extra: SmallVec<[Operand; 4]> = self.ops.drain(self.explicit_count()..).collect();
        let matching =
            |extra: &[Operand], op: &Operand| extra.iter().position(|e| e.same_value(op) && e.is_def() == op.is_def());
        let implicit: SmallVec<[Operand; 4]> = opcode
            .row()
            .implicit_operands(target)
            .map(|op| matching(&extra, &op).map_or(op, |index| extra[index]))
            .collect();
        for op in self.row().implicit_operands(target).chain(implicit.iter().copied()) {
            if let Some(index) = matching(&extra, &op) {
                extra.remove(index);
            }
        }
        self.opcode = opcode;
        if !extra.iter().any(Operand::is_tied) {
            self.mark_operands();
        }
        self.ops.extend(implicit.into_iter().chain(extra));
    }

    #[inline]
    pub fn row(&self) -> &'static Row {
        self.opcode.row()
    }

    /// Whether the opcode has any of `flags`.
    #[inline]
    pub fn is(&self, flags: Flags) -> bool {
        self.opcode.is(flags)
    }

    #[inline]
    pub fn unit(&self) -> Unit {
        self.opcode.unit()
    }

    #[inline]
    pub fn is_copy(&self) -> bool {
        self.opcode == Opcode::COPY
    }

    #[inline]
    pub fn is_phi(&self) -> bool {
        self.opcode == Opcode::PHI
    }

    #[inline]
    pub fn is_terminator(&self) -> bool {
        self.is(Flags::TERMINATOR)
    }

    pub fn explicit_count(&self) -> usize {
        self.ops.iter().position(Operand::is_implicit).unwrap_or(self.ops.len())
    }

    pub fn explicit(&self) -> &[Operand] {
        &self.ops[..self.explicit_count()]
    }

    /// How many more address operands an image instruction has than its row.
    fn extra_addresses(&self) -> usize {
        if self.unit() == Unit::Image { self.explicit_count().saturating_sub(self.row().operands.len()) } else { 0 }
    }

    /// What the row says of operand `index`.
    #[inline]
    pub fn info(&self, index: usize) -> Option<&'static OperandInfo> {
        if self.unit() == Unit::Image { self.image_info(index) } else { self.row().operands.get(index) }
    }

    fn image_info(&self, index: usize) -> Option<&'static OperandInfo> {
        let operands = self.row().operands;
        match self.extra_addresses() {
            0 => operands.get(index),
            extra => {
                let repeating = operands.iter().position(|info| info.repeats)?;
                operands.get(if index <= repeating { index } else { index.saturating_sub(extra).max(repeating) })
            }
        }
    }

    /// Where the (first) operand with `role` is, even if it is `Off`.
    pub fn index_of(&self, role: Role) -> Option<usize> {
        let index = self.row().operands.iter().position(|info| info.role == role)?;
        Some(if matches!(role, Role::Rsrc | Role::Sampler) { index + self.extra_addresses() } else { index })
    }

    /// The (first) operand with `role`, unless it is `Off`.
    pub fn get(&self, role: Role) -> Option<&Operand> {
        self.ops.get(self.index_of(role)?).filter(|op| !op.is_off())
    }

    /// Where an image instruction's address operands are.
    pub fn address_indices(&self) -> std::ops::Range<usize> {
        let listed = self.row().operands.iter().filter(|info| info.role == Role::Vaddr).count();
        self.index_of(Role::Vaddr).map_or(0..0, |first| first..first + listed + self.extra_addresses())
    }

    /// The indices of `src0`, `src1` and `src2`, as far as they exist.
    pub fn source_indices(&self) -> impl Iterator<Item = usize> + use<> {
        let is_source = |info: &OperandInfo| matches!(info.role, Role::Src0 | Role::Src1 | Role::Src2);
        self.row().operands.iter().enumerate().filter(move |(_, info)| is_source(info)).map(|(index, _)| index)
    }

    /// Whether operand `index` is a VCC that the encoding implies, which LLVM treats as an implicit operand.
    pub fn is_implied_vcc(&self, index: usize) -> bool {
        let implied = self.encoding.is_short() || (self.encoding == Encoding::Sdwa && !self.is_vector_compare());
        implied && self.info(index).is_some_and(|info| info.ty.width == Width::Wave)
    }

    /// A `v_cmp*` of any kind, class tests included.
    pub fn is_vector_compare(&self) -> bool {
        self.unit() == Unit::Valu && self.row().operands.first().is_some_and(|info| info.ty.width == Width::Wave)
    }

    /// What a matrix product adds to.
    pub fn accumulator_index(&self) -> usize {
        self.index_of(Role::Old).unwrap_or(3)
    }

    /// Whether operand `index` must be in the same vector file as another: a result and its accumulator, or two data.
    pub fn shares_register_file(&self, index: usize) -> bool {
        let is_data = self.info(index).is_some_and(|info| matches!(info.role, Role::Dst | Role::Vdata | Role::Vdata1));
        match self.is(Flags::MFMA) {
            true => index == 0 || index == self.accumulator_index(),
            false => is_data && (self.get(Role::Vdata1).is_some() || self.is_returning_atomic()),
        }
    }

    /// Whether its 16-bit operands are halves of VGPRs.
    pub fn uses_true16(&self, target: &Target) -> bool {
        self.is(Flags::T16) && target.uses_real_true16()
    }

    /// The index of the operand that shares a register with operand `index`.
    pub fn tied_to(&self, index: usize) -> Option<usize> {
        let op = self.ops.get(index).filter(|op| op.is_tied())?;
        let side = |is_def: bool| {
            (0..self.ops.len()).filter(move |&i| self.ops[i].is_tied() && self.ops[i].is_def() == is_def)
        };
        side(!op.is_def()).nth(side(op.is_def()).position(|i| i == index)?)
    }

    /// The register operands that are written.
    #[inline]
    pub fn defs(&self) -> impl Iterator<Item = &Operand> {
        self.ops.iter().filter(|op| op.is_def())
    }

    /// The register operands that are not written, undefined ones included.
    #[inline]
    pub fn uses(&self) -> impl Iterator<Item = &Operand> {
        self.ops.iter().filter(|op| op.is_use())
    }

    /// Whether some use overlaps `reg`.
    pub fn reads(&self, reg: impl Into<Reg>) -> bool {
        let reg = reg.into();
        self.ops.iter().any(|op| !op.is_def() && op.reg().is_some_and(|used| used.overlaps(reg)))
    }

    /// Whether some definition overlaps `reg`. A call's clobbers are not counted.
    pub fn writes(&self, reg: impl Into<Reg>) -> bool {
        let reg = reg.into();
        self.ops.iter().any(|op| op.is_def() && op.reg().is_some_and(|written| written.overlaps(reg)))
    }

    /// Whether it writes `reg`, and nothing uses what it writes there.
    pub fn def_is_dead(&self, reg: impl Into<Reg>) -> bool {
        let reg = Some(reg.into());
        self.defs().any(|op| op.reg() == reg && op.is_dead())
    }

    pub fn branch_target(&self) -> Option<BlockId> {
        self.ops.iter().find_map(Operand::block)
    }

    #[inline]
    pub fn may_load(&self) -> bool {
        self.is(Flags::LOAD) || self.flags.contains(InstFlags::MAY_LOAD)
    }

    #[inline]
    pub fn may_store(&self) -> bool {
        self.is(Flags::STORE) || self.flags.contains(InstFlags::MAY_STORE)
    }

    #[inline]
    pub fn may_access_memory(&self) -> bool {
        self.may_load() || self.may_store()
    }

    #[inline]
    pub fn has_side_effects(&self) -> bool {
        self.is(Flags::SIDE_EFFECTS) || self.flags.contains(InstFlags::SIDE_EFFECTS)
    }

    pub fn is_convergent(&self) -> bool {
        let by_kind =
            self.is(Flags::CONVERGENT) || self.encoding.is_dpp() || self.flags.contains(InstFlags::CONVERGENT);
        by_kind && !self.flags.contains(InstFlags::NO_CONVERGENT)
    }

    /// An atomic whose old value is wanted.
    pub fn is_returning_atomic(&self) -> bool {
        self.is(Flags::ATOMIC) && self.get(Role::Dst).is_some()
    }

    /// Whether it may make a volatile or ordered access; one with no memory operands may.
    pub fn has_ordered_access(&self) -> bool {
        let touches_memory = self.may_access_memory() || self.is(Flags::CALL) || self.has_side_effects();
        touches_memory && (self.mem.is_empty() || self.mem.iter().any(|mem| !mem.is_unordered()))
    }

    /// The same operation on the same operands, whatever their flags.
    pub fn is_identical_to(&self, other: &Inst) -> bool {
        let same = |(a, b): (&Operand, &Operand)| a.same_value(b) && a.mods == b.mods && a.is_def() == b.is_def();
        (self.opcode, self.encoding, self.ops.len()) == (other.opcode, other.encoding, other.ops.len())
            && self.ops.iter().zip(&other.ops).all(same)
            && self.fields == other.fields
    }

    /// Lets a matrix instruction write elsewhere than its accumulator, though then over none of its sources.
    pub fn untie_accumulator(&mut self) {
        self.ops.iter_mut().for_each(|op| op.flags -= OpFlags::TIED);
        self.ops[0].flags |= OpFlags::EARLY_CLOBBER;
    }

    /// Whether `op`, as operand `index`, would need a literal after the instruction.
    #[inline]
    pub fn needs_literal(&self, index: usize, op: &Operand, target: &Target) -> bool {
        !op.is_reg() && self.constant_needs_literal(index, op, target)
    }

    fn constant_needs_literal(&self, index: usize, op: &Operand, target: &Target) -> bool {
        let Some(info) = self.info(index) else { return false };
        let is_constant_slot =
            matches!(info.ty.value, ValueType::Literal16 | ValueType::Literal32) || info.ty == crate::OperandType::K64;
        match op.kind {
            OperandKind::Imm(value) => !info.ty.value.is_inline(value, target),
            OperandKind::Frame(_) | OperandKind::Symbol { .. } => info.ty.accepts_register() || is_constant_slot,
            _ => false,
        }
    }
}

impl Row {
    /// The implicit definitions and then uses that every instance has on `target`.
    pub fn implicit_operands(&self, target: &Target) -> impl Iterator<Item = Operand> + use<> {
        let vcc = target.vcc();
        let sized = move |&reg: &PhysReg| if reg == PhysReg::VCC { vcc } else { reg };
        let bound = (self.flags.contains(Flags::LDS_M0) && target.lds_requires_m0_init()).then_some(PhysReg::M0);
        let uses = bound.into_iter().chain(self.implicit_uses.iter().map(sized));
        self.implicit_defs.iter().map(sized).map(Operand::implicit_def).chain(uses.map(Operand::implicit_use))
    }
}
