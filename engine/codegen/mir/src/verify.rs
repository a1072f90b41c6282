//! The machine verifier, which `-verify-machineinstrs` runs after every pass.

use crate::*;

type Check = std::result::Result<(), String>;

fn require(holds: bool, complaint: impl FnOnce() -> String) -> Check {
    if holds { Ok(()) } else { Err(complaint()) }
}

impl MachineFunction {
    pub fn verify(&self) -> Result<()> {
        let is_allocated = self.all_insts().all(|id| self[id].ops.iter().all(|op| op.vreg().is_none()));
        for id in self.all_insts() {
            let inst = &self[id];
            let checked = self
                .check_place(id)
                .and_then(|()| self.check_operands(inst))
                .and_then(|()| self.check_ties(inst, is_allocated));
            checked.map_err(|complaint| {
                Error::internal(inst.origin, format!("after {}: {complaint}: {}", self.current_pass, self.show(inst)))
            })?;
        }
        Ok(())
    }

    fn check_place(&self, id: InstId) -> Check {
        let (inst, block) = (&self[id], self.block_of(id));
        let leads_nowhere =
            inst.is_terminator() && inst.branch_target().is_some_and(|target| !self.succs(block).contains(&target));
        require(!leads_nowhere, || "a branch to a block that is no successor".into())?;
        require(!inst.is_phi() || self.prev(id).is_none_or(|before| self[before].is_phi()), || {
            "a phi after other code".into()
        })?;
        let falls_off = self.next(id).is_none() && !inst.is(Flags::BARRIER) && !self.succs(block).is_empty();
        require(!falls_off || self.next_block(block).is_some_and(|next| self.succs(block).contains(&next)), || {
            "a fall into a block that is no successor".into()
        })?;
        let undefined =
            inst.uses().filter(|op| !op.is_undef()).filter_map(Operand::vreg).find(|&reg| self.defs(reg).is_empty());
        require(undefined.is_none() || inst.opcode == Opcode::KILL, || "a register that nothing defines".into())
    }

    fn check_operands(&self, inst: &Inst) -> Check {
        if inst.is(Flags::PSEUDO) {
            return Ok(());
        }
        if let Some(halves) = inst.dual_halves(&self.target) {
            return halves.iter().try_for_each(|half| self.check_operands(half));
        }
        require(inst.encoding != Encoding::E32 || inst.opcode.has_e32(&self.target), || "no 32-bit encoding".into())?;
        for (index, op) in inst.explicit().iter().enumerate() {
            let Some(info) = inst.info(index) else {
                require(inst.is(Flags::VARIADIC | Flags::CALL | Flags::RETURN), || "too many operands".into())?;
                continue;
            };
            let is_legal = match op.kind {
                OperandKind::Off => info.optional || inst.is_vector_compare(),
                _ if !info.ty.accepts_register() => !op.is_reg(),
                // What an index into the frame needs is settled when it is replaced.
                OperandKind::Frame(_) => true,
                // A move extends its literal with zeros.
                _ if matches!(inst.opcode, Opcode::S_MOV_B64 | Opcode::V_MOV_B64)
                    && op.imm().is_some_and(|it| u32::try_from(it).is_ok()) =>
                {
                    true
                }
                OperandKind::Reg(_) => self.is_placeholder(op) || self.is_register_legal(inst, index, op),
                _ => self.is_constant_legal(inst, index, op),
            };
            require(is_legal, || format!("operand {index} is of the wrong kind, width or alignment"))?;
        }
        let mut files = (0..inst.explicit_count())
            .filter(|&index| inst.shares_register_file(index))
            .filter_map(|index| inst.ops[index].phys())
            .map(PhysReg::is_agpr);
        require(files.next().is_none_or(|first| files.all(|other| other == first)), || {
            "operands in different register files".into()
        })?;
        self.check_shared_sources(inst)
    }

    fn is_placeholder(&self, op: &Operand) -> bool {
        op.is_undef() && op.is_use() || op.phys().is_some_and(|reg| reg.overlaps(PhysReg::NULL64))
    }

    /// An instruction has room for one literal, and the constant bus for one or two scalars.
    fn check_shared_sources(&self, inst: &Inst) -> Check {
        let count = |counts: &dyn Fn(usize, &Operand) -> bool| {
            let counted = || {
                inst.ops
                    .iter()
                    .enumerate()
                    .filter(|(index, op)| op.frame_index().is_none() && counts(*index, op))
                    .map(|(_, op)| op)
            };
            counted()
                .enumerate()
                .filter(|(nth, op)| !counted().take(*nth).any(|earlier| earlier.same_value(op)))
                .count()
        };
        require(count(&|index, op| inst.needs_literal(index, op, &self.target)) <= 1, || "two literals".into())?;
        // The lane number of `v_writelane` may be in M0 without taking the bus.
        let is_exempt =
            |op: &Operand| op.is_undef() || (inst.opcode == Opcode::V_WRITELANE_B32 && op.phys() == Some(PhysReg::M0));
        let scalars = count(&|index, op| !is_exempt(op) && self.uses_constant_bus(inst, index, op));
        require(inst.unit() != Unit::Valu || scalars <= self.constant_bus_limit(inst.opcode), || {
            "too many scalar sources".into()
        })
    }

    fn check_ties(&self, inst: &Inst, is_allocated: bool) -> Check {
        for (index, op) in inst.ops.iter().enumerate().filter(|(_, op)| is_allocated && op.is_def()) {
            let tied = inst.tied_to(index);
            require(tied.is_none_or(|source| inst.ops[source].same_value(op)), || {
                "tied operands in different registers".into()
            })?;
            let overlaps = |(other, source): (usize, &Operand)| {
                Some(other) != tied
                    && source.ignored == 0
                    && source.reads_reg()
                    && !source.is_implicit()
                    && source.reg().zip(op.reg()).is_some_and(|(a, b)| a.overlaps(b))
            };
            require(!op.is_early_clobber() || !inst.ops.iter().enumerate().any(overlaps), || {
                "an early result over a source".into()
            })?;
        }
        Ok(())
    }
}
