//! The hazards that a number of instructions in between resolves.

use wavebolt_mir::{Generation::*, Opcode::*, *};

use super::{Past, Shortfall, greater};

fn is_valu(inst: &Inst) -> bool {
    inst.opcode.is_valu()
}

fn is_salu(inst: &Inst) -> bool {
    inst.opcode.is_salu()
}

fn hardware_register(inst: &Inst) -> Option<i64> {
    let index = inst.row().operands.iter().position(|info| info.ty.value == ValueType::Hwreg)?;
    inst.ops[index].imm().map(|value| value & 63)
}

/// The result of `inst`, if it is written to part of a register in a way that is not forwarded.
fn partial_result(inst: &Inst) -> Option<PhysReg> {
    let result = inst.ops.first().filter(|op| op.is_def() && is_valu(inst))?;
    let is_partial = (inst.encoding == Encoding::Sdwa && inst.fields.dst_sel != SdwaSel::Dword)
        || result.mods.contains(Mods::OP_SEL)
// A conversion to 8 or 4 bits names the part of the result that it writes.
|| (inst.ops[0].is_tied() && inst.opcode.name().starts_with("V_CVT") && (inst.fields.part != 0 || inst.fields.op_sel.0 != 0));
    // llc reads a packed instruction's first `op_sel_hi` as the bit that selects the result's high half.
    let is_packed = inst.is(Flags::PACKED) && inst.ops[1].mods.contains(Mods::OP_SEL_HI);
    result.phys().filter(|_| is_partial || is_packed)
}

impl Past<'_> {
    pub(super) fn spacing(&self) -> Shortfall {
        let (inst, target) = (self.inst, &self.f.target);
        if target.has(Feature::NoDataDepHazard) {
            let clause = if inst.unit() == Unit::Smem { self.replayed_clause() } else { 0 };
            return greater((clause, "a replayed clause must not overwrite its own sources"), self.gfx10());
        }
        let own = match inst.unit() {
            Unit::Smem | Unit::Flat | Unit::Global | Unit::Scratch | Unit::Mubuf | Unit::Mtbuf | Unit::Image => {
                self.memory()
            }
            Unit::Valu | Unit::Interp => self.vector(),
            Unit::Generic if inst.opcode == INLINEASM => greater(self.overwritten_store_data(), self.partial_write()),
            Unit::Salu => {
                let needed = if inst.row().defs == 0 && target.generation() < Gfx8 { 1 } else { 2 };
                let sets = |id| {
                    self.after(needed, |earlier| earlier.row().defs == 0 && hardware_register(earlier) == Some(id))
                };
                (hardware_register(inst).map_or(0, sets), "a hardware register was just set")
            }
            _ => (0, ""),
        };
        greater(own, self.m0())
    }

    /// The greatest of `check` over the registers read from `bank`.
    fn over_uses(&self, is_scalar: bool, check: impl Fn(PhysReg) -> u32) -> u32 {
        self.inst
            .uses()
            .filter_map(Operand::phys)
            .filter(|reg| (reg.bank() == Bank::Sgpr) == is_scalar)
            .map(check)
            .max()
            .unwrap_or(0)
    }

    fn replayed_clause(&self) -> u32 {
        let (f, is_scalar) = (self.f, self.inst.unit() == Unit::Smem);
        let is_member = |inst: &&Inst| if is_scalar { inst.unit() == Unit::Smem } else { inst.opcode.is_vmem() };
        let clause = || self.recent.slots.iter().map_while(|slot| slot.map(|id| &f[id]).filter(is_member));
        if !f.target.xnack().may_be_on() || clause().all(|inst| inst.defs().next().is_none()) {
            return 0;
        }
        let named = |is_def: bool| -> RegSet {
            clause()
                .chain([self.inst])
                .flat_map(|inst| &inst.ops)
                .filter(|op| op.is_def() == is_def)
                .filter_map(Operand::phys)
                .collect()
        };
        u32::from(self.inst.may_store() || named(true).intersects(&named(false)))
    }

    fn memory(&self) -> Shortfall {
        let (inst, generation) = (self.inst, self.f.target.generation());
        let stale = match inst.unit() {
            Unit::Smem if generation == Gfx6 => {
                let is_buffer = inst.get(Role::Rsrc).is_some();
                self.over_uses(true, |reg| {
                    self.after_write(4, reg, |earlier| is_valu(earlier) || (is_buffer && is_salu(earlier)))
                })
            }
            Unit::Smem => 0,
            _ if generation >= Gfx8 => self.over_uses(true, |reg| self.after_write(5, reg, is_valu)),
            _ => return (0, ""),
        };
        greater(
            (self.replayed_clause(), "a replayed clause must not overwrite its own sources"),
            (stale, "a memory instruction reads an SGPR that was just written"),
        )
    }

    fn vector(&self) -> Shortfall {
        let inst = self.inst;
        let from_valu = |needed, op: &Operand| op.phys().map_or(0, |reg| self.after_write(needed, reg, is_valu));
        let own = match inst.opcode {
            V_DIV_FMAS_F32 | V_DIV_FMAS_F64 => {
                (self.after_write(4, PhysReg::VCC, is_valu), "v_div_fmas reads a VCC that was just written")
            }
            V_READLANE_B32 | V_WRITELANE_B32 => (from_valu(4, &inst.ops[2]), "the lane number was just written"),
            V_PERMLANE16_SWAP_B32 | V_PERMLANE32_SWAP_B32 => {
                let sources = self.over_uses(false, |reg| self.after_write(2, reg, is_valu));
                (
                    sources.max(self.after_write(4, PhysReg::EXEC, is_valu)),
                    "a lane swap reads a register that was just written",
                )
            }
            _ if inst.encoding.is_dpp() => {
                let sources = self.over_uses(false, |reg| self.after_write(2, reg, |_| true));
                (sources.max(self.after_write(5, PhysReg::EXEC, is_valu)), "DPP reads a register that was just written")
            }
            _ => (0, ""),
        };
        [self.partial_write(), self.overwritten_store_data(), self.forwarding()].into_iter().fold(own, greater)
    }

    /// A store of more than 64 bits reads its data late.
    fn overwritten_store_data(&self) -> Shortfall {
        let target = &self.f.target;
        let needed = if target.generation() == Gfx6 { 0 } else { 1 + u32::from(target.has(Feature::Gfx940Insts)) };
        let reads_late = |store: &Inst| {
            let is_exposed =
                || store.opcode.is_flat_family() || store.get(Role::Soffset).is_some_and(|op| !op.is_reg());
            store.may_store()
                && store.opcode.is_vmem()
                && is_exposed()
                && store
                    .get(Role::Vdata)
                    .and_then(Operand::phys)
                    .is_some_and(|data| data.bits() > 64 && self.inst.writes(data))
        };
        (self.after(needed, reads_late), "a wide store has yet to read this register")
    }

    fn partial_write(&self) -> Shortfall {
        let touches = |reg: PhysReg| self.inst.reads(reg) || self.inst.writes(reg);
        let is_exposed = |earlier: &Inst| match earlier.opcode {
            INLINEASM => earlier.defs().filter_map(Operand::phys).any(touches),
            _ => partial_result(earlier).is_some_and(touches),
        };
        (
            self.after(self.f.target.has(Feature::Gfx940Insts).into(), is_exposed),
            "part of this register was just written",
        )
    }

    /// The results that gfx940 does not forward.
    fn forwarding(&self) -> Shortfall {
        let inst = self.inst;
        if !self.f.target.has(Feature::Gfx940Insts) {
            return (0, "");
        }
        let from_trans = if inst.is(Flags::TRANS) {
            0
        } else {
            self.over_uses(false, |reg| self.after_write(1, reg, |earlier| earlier.is(Flags::TRANS)))
        };
        let is_lane_access = matches!(inst.opcode, V_READLANE_B32 | V_READFIRSTLANE_B32 | V_WRITELANE_B32);
        let scalars =
            self.over_uses(true, |reg| if reg == PhysReg::EXEC { 0 } else { self.after_write(2, reg, is_valu) });
        let lanes = match is_lane_access {
            true if inst.opcode == V_WRITELANE_B32 => self.after_write(4, PhysReg::EXEC, is_valu),
            true => self
                .after_write(4, PhysReg::EXEC, is_valu)
                .max(self.over_uses(false, |reg| self.after_write(1, reg, is_valu))),
            false => 0,
        };
        (from_trans.max(scalars).max(lanes), "a vector result is not forwarded to this instruction")
    }

    fn m0(&self) -> Shortfall {
        let (inst, generation) = (self.inst, self.f.target.generation());
        let is_message = matches!(inst.opcode, S_SENDMSG | S_SENDMSGHALT | S_TTRACEDATA)
            || inst.is(Flags::ALWAYS_GDS)
            || inst.fields.gds;
        let is_indexed = matches!(
            inst.opcode,
            S_MOVRELS_B32 | S_MOVRELS_B64 | S_MOVRELD_B32 | S_MOVRELD_B64 | DS_READ_ADDTID_B32 | DS_WRITE_ADDTID_B32
        );
        let is_exposed = (is_message && generation >= Gfx8)
            || (generation == Gfx9 && (is_indexed || inst.unit() == Unit::Interp || inst.is(Flags::LDS_DMA)));
        (self.after_write(is_exposed.into(), PhysReg::M0, is_salu), "M0 was just written")
    }

    fn gfx10(&self) -> Shortfall {
        let (inst, target) = (self.inst, &self.f.target);
        if inst.opcode == S_DENORM_MODE && target.generation() == Gfx10 {
            let is_float_atomic = |earlier: &Inst| {
                earlier.is(Flags::ATOMIC) && earlier.opcode.is_vmem() && earlier.opcode.name().contains("_F")
            };
            let distance = |earlier: &Inst| {
                if is_valu(earlier) || earlier.is(Flags::WAIT) {
                    Some(0)
                } else {
                    is_float_atomic(earlier).then_some(3)
                }
            };
            return (self.worst(3, distance), "a float atomic still uses the denormal mode");
        }
        let is_exposed = target.has(Feature::NsaToVmemBug)
            && matches!(inst.unit(), Unit::Mubuf | Unit::Mtbuf)
            && inst.fields.offset & 6 != 0;
        (
            self.after(is_exposed.into(), |earlier| earlier.unit() == Unit::Image && earlier.size(target) >= 16),
            "a buffer access follows a long image instruction",
        )
    }
}
