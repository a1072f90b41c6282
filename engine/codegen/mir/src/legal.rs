//! Which operands an instruction can take: classes, constants and the constant bus.

use smallvec::SmallVec;

use crate::*;

impl MachineFunction {
    /// How many different SGPRs and literals a VALU instruction may read.
    pub fn constant_bus_limit(&self, opcode: Opcode) -> usize {
        let is_wide_shift = matches!(opcode, Opcode::V_LSHLREV_B64 | Opcode::V_LSHRREV_B64 | Opcode::V_ASHRREV_I64);
        if self.target.generation() < Generation::Gfx10 || is_wide_shift { 1 } else { 2 }
    }

    /// Whether `op`, as operand `index` of a VALU instruction, would be read over the constant bus.
    pub fn uses_constant_bus(&self, inst: &Inst, index: usize, op: &Operand) -> bool {
        match op.phys() {
            _ if op.is_def() => false,
            Some(reg) if op.is_implicit() => reg == PhysReg::M0 || PhysReg::VCC.contains(reg),
            Some(reg) if reg.overlaps(PhysReg::NULL64) => false,
            _ => self.is_sgpr(op) || inst.needs_literal(index, op, &self.target),
        }
    }

    /// What operand `index` accepts in the instruction's present encoding.
    pub fn operand_type(&self, inst: &Inst, index: usize) -> Option<OperandType> {
        let info = inst.info(index)?;
        let mut ty = info.ty;
        if inst.opcode == Opcode::V_ACCVGPR_WRITE_B32 && index == 1 && self.target.has(Feature::Gfx90aInsts) {
            ty.accepts |= Accepts::SGPR;
        }
        if inst.unit() != Unit::Valu || index < inst.row().defs || !ty.accepts_constant() {
            return Some(ty);
        }
        let allowed = match inst.encoding {
            _ if ty.width == Width::Wave || !ty.accepts.contains(Accepts::VGPR) => Accepts::all(),
            Encoding::Sdwa if self.target.has(Feature::SdwaScalar) => !Accepts::LITERAL,
            Encoding::E64Dpp | Encoding::E64Dpp8 if info.role == Role::Src2 => !Accepts::LITERAL,
            Encoding::E64Dpp | Encoding::E64Dpp8
                if info.role == Role::Src1 && self.target.has(Feature::DppSrc1Sgpr) =>
            {
                !Accepts::LITERAL
            }
            Encoding::E32 if info.role == Role::Src0 => Accepts::all(),
            // These name their result as if it were a source.
            _ if matches!(inst.opcode, Opcode::V_MOVRELD_B32 | Opcode::V_MOV_B32_indirect_write) => Accepts::all(),
            Encoding::E64 if !self.target.has(Feature::Vop3Literal) => !Accepts::LITERAL,
            Encoding::E64 | Encoding::Plain => Accepts::all(),
            _ => Accepts::VGPR,
        };
        ty.accepts &= allowed;
        Some(ty)
    }

    /// `class` narrowed to what operand `index` needs of the part `sub` of it; `None` if nothing would do.
    pub fn constrained_class(&self, inst: &Inst, index: usize, class: RegClass, sub: SubReg) -> Option<RegClass> {
        let Some(ty) = self.operand_type(inst, index).filter(OperandType::accepts_register) else { return Some(class) };
        // By far the most common case.
        if class.sub_class(sub) == RegClass::VGPR_32
            && sub.offset().is_multiple_of(2)
            && ty.width == Width::Bits(32)
            && ty.accepts.contains(Accepts::VGPR)
            && sub.offset() < class.halves()
        {
            return Some(class);
        }
        let banks = [class.bank, Bank::Vgpr, Bank::Agpr].into_iter().filter_map(|bank| class.bank.common(bank));
        let bank = banks.into_iter().find(|&bank| ty.accepts_bank(bank, &self.target))?;
        let actual = class.sub_class(sub).bits();
        // Loads and stores of 16 bits take a half or a whole register.
        let true16 = if inst.opcode.is_valu() { inst.uses_true16(&self.target) } else { actual == 16 };
        let bits = ty.bits(&self.target, true16).unwrap_or(actual);
        match bank {
            Bank::LaneMask => (ty.width == Width::Wave).then_some(class),
            Bank::Sgpr if sub.halves() == 1 => (bits == 16).then_some(class),
            _ => class.with_sub_in(sub, RegClass::new(bank, bits).limited(ty.limits), &self.target),
        }
    }

    /// Whether the register `op` is of a kind that operand `index` takes, the constant bus aside.
    pub fn is_register_legal(&self, inst: &Inst, index: usize, op: &Operand) -> bool {
        match op.reg() {
            None => false,
            _ if inst.is_implied_vcc(index) => op.phys() == Some(self.target.vcc()),
            Some(Reg::Virt(reg)) => self
                .constrained_class(inst, index, self.class(reg), op.sub)
                .is_some_and(|class| class.bank == self.class(reg).bank),
            Some(Reg::Phys(reg)) if reg.is_scalar() && reg.halves() == 1 && !reg.is_hi16() => {
                self.is_register_legal(inst, index, &reg.widened().into())
            }
            Some(Reg::Phys(reg)) => self
                .constrained_class(inst, index, RegClass::new(reg.bank(), reg.bits()), SubReg::NONE)
                .is_some_and(|class| class.contains(reg, &self.target)),
        }
    }

    /// Whether the constant, symbol or frame index `op` can be operand `index`, the other operands aside.
    pub fn is_constant_legal(&self, inst: &Inst, index: usize, op: &Operand) -> bool {
        let Some(ty) = self.operand_type(inst, index) else { return true };
        match op.imm() {
            _ if !ty.accepts_register() => true,
            _ if inst.is_implied_vcc(index) => false,
            _ if ty.accepts.contains(Accepts::AGPR) && self.target.has(Feature::MfmaInlineLiteralBug) => false,
            Some(value) if ty.value.is_inline(value, &self.target) => ty.accepts_constant(),
            Some(value) if !self.target.has(Feature::Literals64Bit) || inst.encoding.is_vop3() => {
                // A 64-bit integer operand might extend its literal either way.
                let is_ambiguous = ty.width == Width::Bits(64) && ty.value != ValueType::F64 && (value as i32) < 0;
                ty.accepts.contains(Accepts::LITERAL) && ty.value.fits_literal32(value) && !is_ambiguous
            }
            _ => ty.accepts.contains(Accepts::LITERAL),
        }
    }

    /// On gfx1250 packed 32-bit arithmetic reads only the first SGPR of a pair, whatever `op_sel` asks for.
    pub fn reads_scalar_pair_as_splat(&self, inst: &Inst, index: usize, op: &Operand) -> bool {
        self.target.has(Feature::Gfx1250Insts)
            && inst.info(index).is_some_and(|info| info.ty == OperandType::PF32)
            && self.is_sgpr(op)
            && inst.ops[index].mods.intersects(Mods::OP_SEL | Mods::OP_SEL_HI)
    }

    /// Whether `op` could replace operand `index`, with the other operands as they are.
    pub fn is_operand_legal(&self, inst: &Inst, index: usize, op: &Operand) -> bool {
        let op = &op.as_source();
        let fits =
            if op.is_reg() { self.is_register_legal(inst, index, op) } else { self.is_constant_legal(inst, index, op) };
        if !fits || index < inst.row().defs {
            return fits;
        }
        if self.reads_scalar_pair_as_splat(inst, index, op) {
            return false;
        }
        let is_literal = inst.needs_literal(index, op, &self.target);
        let others = || inst.ops.iter().enumerate().filter(|&(other, value)| other != index && !value.same_value(op));
        if is_literal && others().any(|(other, value)| inst.needs_literal(other, value, &self.target)) {
            return false;
        }
        let is_element = index == 2
            && matches!(
                inst.opcode,
                Opcode::V_INDIRECT_REG_WRITE_MOVREL_B32 | Opcode::V_INDIRECT_REG_WRITE_GPR_IDX_B32
            );
        let is_expanded = inst.is(Flags::PSEUDO) && inst.opcode != Opcode::V_SET_INACTIVE_B32 && !is_element;
        if !inst.opcode.is_valu() || is_expanded || !self.uses_constant_bus(inst, index, op) {
            return true;
        }
        let mut on_bus = SmallVec::<[&Operand; 4]>::new();
        for (other, value) in others() {
            if self.uses_constant_bus(inst, other, value) && !on_bus.iter().any(|seen| seen.same_value(value)) {
                on_bus.push(value);
            }
        }
        on_bus.len() < self.constant_bus_limit(inst.opcode)
    }

    /// `inst` with its first two sources swapped, if it can be and they are legal there.
    pub fn commuted(&self, inst: &Inst) -> Option<Inst> {
        let opcode = inst.opcode.commuted(&self.target).filter(|_| !inst.encoding.is_dpp())?;
        let (first, second) = (inst.index_of(Role::Src0)?, inst.index_of(Role::Src1)?);
        if inst.ops[first].is_tied() || inst.ops[second].is_tied() {
            return None;
        }
        // LLVM never moves a VALU instruction's literal out of the first source.
        if inst.opcode.is_valu() && inst.needs_literal(first, &inst.ops[first], &self.target) {
            return None;
        }
        let mut swapped = inst.clone();
        swapped.opcode = opcode;
        swapped.ops.swap(first, second);
        swapped.fields.src_sel.swap(0, 1);
        [first, second]
            .iter()
            .all(|&index| {
                swapped.ops[index].frame_index().is_some()
                    || self.is_operand_legal(&swapped, index, &swapped.ops[index])
            })
            .then_some(swapped)
    }

    /// Swaps the first two sources in place; false, with no change, if that cannot be done.
    pub fn commute(&mut self, id: InstId) -> bool {
        self.commuted(&self[id]).map(|swapped| self.replace_keeping_registers(id, swapped)).is_some()
    }
}
