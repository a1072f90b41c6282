//! The hazards of the matrix core and of dot products on gfx908 to gfx950. A matrix instruction takes several
//! passes, and how soon its result may be touched depends on how many.

use wavebolt_mir::{Opcode::*, *};

use super::{Past, Shortfall};

/// No hazard here reaches further back.
const LONGEST: u32 = 20;

fn result(inst: &Inst) -> Option<PhysReg> {
    inst.ops.first().filter(|op| op.is_def())?.phys()
}

fn is_plain_valu(inst: &Inst) -> bool {
    inst.opcode.is_valu() && !inst.is(Flags::MFMA)
}

impl Past<'_> {
    pub(super) fn matrix(&self) -> Shortfall {
        let (inst, is_unified) = (self.inst, self.f.target.has(Feature::Gfx90aInsts));
        let is_memory = inst.opcode.is_vmem() || matches!(inst.unit(), Unit::Ds | Unit::Export);
        let operands = inst
            .explicit()
            .iter()
            .enumerate()
            .filter_map(|(index, op)| Some((index, op.phys().filter(|reg| reg.bank() != Bank::Sgpr)?)));
        let check = |(index, reg): (usize, PhysReg)| match () {
            _ if !is_memory && !inst.opcode.is_valu() => 0,
            _ if !is_unified => self.on_gfx908(index, reg, is_memory),
            _ if inst.is(Flags::MFMA) => self.matrix_source(index, reg),
            _ if self.may_be_held(reg) => self.other_operand(index, reg),
            _ => 0,
        };
        let needs_exec = inst.is(Flags::MFMA) || (!is_unified && inst.opcode == V_ACCVGPR_WRITE_B32);
        let exec = self.after_write(if needs_exec { 4 } else { 0 }, PhysReg::EXEC, is_plain_valu);
        (operands.map(check).fold(exec, u32::max), "a matrix or dot product still has this register")
    }

    fn passes(&self, inst: &Inst) -> u32 {
        SchedModel::of(&self.f.target).latency(inst.row().sched)
    }

    /// From gfx940, single-precision products do not run on the matrix core proper.
    fn is_xdl(&self, inst: &Inst) -> bool {
        let is_single = inst.opcode.name().ends_with("F32") && !inst.opcode.name().ends_with("XF32");
        !(inst.is(Flags::DGEMM) || (self.f.target.has(Feature::Gfx940Insts) && is_single))
    }

    /// How soon anything but an accumulator may touch the result of `producer`.
    fn until_done(&self, producer: &Inst) -> u32 {
        let (passes, target) = (self.passes(producer), &self.f.target);
        match () {
            _ if producer.is(Flags::DGEMM) && passes == 4 => 6,
            _ if producer.is(Flags::DGEMM) => passes + 3,
            _ if !self.is_xdl(producer) => passes + 2,
            _ => passes + 3 + u32::from(target.has(Feature::Gfx950Insts) && passes != 2),
        }
    }

    /// The slots needed after the last matrix instruction whose result overlaps `reg`.
    fn after_matrix(&self, reg: PhysReg, needed: impl Fn(&Inst) -> u32) -> u32 {
        if !self.may_be_held(reg) {
            return 0;
        }
        self.worst(LONGEST, |earlier| (earlier.is(Flags::MFMA) && earlier.writes(reg)).then(|| needed(earlier)))
    }

    fn matrix_source(&self, index: usize, reg: PhysReg) -> u32 {
        let (inst, target) = (self.inst, &self.f.target);
        let as_accumulator = |producer: &Inst| match self.passes(producer) {
            4 if result(producer) == Some(reg) && inst.is(Flags::DGEMM) && producer.opcode == inst.opcode => 4,
            2 if result(producer) == Some(reg) && target.has(Feature::Gfx940Insts) => 2,
            _ if result(producer) == Some(reg) => 0,
            passes if producer.is(Flags::DGEMM) => {
                if self.is_xdl(inst) {
                    0
                } else if passes == 4 {
                    4
                } else {
                    passes + 1
                }
            }
            passes if !target.has(Feature::Gfx940Insts) => passes + u32::from(inst.is(Flags::DGEMM)),
            passes if self.is_xdl(producer) => {
                passes + 1 + u32::from(target.has(Feature::Gfx950Insts) && (self.is_xdl(inst) || passes != 2))
            }
            passes => {
                if self.is_xdl(inst) {
                    0
                } else {
                    passes
                }
            }
        };
        match index {
            0 => 0,
            _ if index == inst.accumulator_index() => {
                self.after_write(2, reg, is_plain_valu).max(self.after_matrix(reg, as_accumulator))
            }
            _ => self
                .after_write(2, reg, is_plain_valu)
                .max(self.after_matrix(reg, |producer| self.until_done(producer))),
        }
    }

    fn other_operand(&self, index: usize, reg: PhysReg) -> u32 {
        let (inst, is_def) = (self.inst, self.inst.ops[index].is_def());
        let is_chained = |earlier: &Inst| earlier.opcode == inst.opcode && (is_def || index == 3);
        let after_dot = self.worst(3, |earlier| {
            (earlier.is(Flags::DOT) && earlier.writes(reg)).then(|| if is_chained(earlier) { 0 } else { 3 })
        });
        let after_result =
            self.after_matrix(reg, |producer| match producer.is(Flags::DGEMM) && !is_def && !inst.opcode.is_valu() {
                true => {
                    if self.passes(producer) == 4 {
                        9
                    } else {
                        18
                    }
                }
                false => self.until_done(producer),
            });
        let still_read = |earlier: &Inst| {
            earlier.is(Flags::MFMA)
                && self.is_xdl(earlier)
                && earlier.ops[earlier.accumulator_index()].phys().is_some_and(|read| read.overlaps(reg))
        };
        let after_read =
            if is_def { self.worst(15, |earlier| still_read(earlier).then(|| self.passes(earlier) - 1)) } else { 0 };
        after_dot.max(after_result).max(after_read)
    }

    fn on_gfx908(&self, index: usize, reg: PhysReg, is_memory: bool) -> u32 {
        let (inst, is_def) = (self.inst, self.inst.ops[index].is_def());
        let is_accumulator = inst.is(Flags::MFMA) && index == 3;
        match (reg.bank(), inst.opcode) {
            (Bank::Vgpr, _) if is_memory => self.after_write(2, reg, |earlier| earlier.opcode == V_ACCVGPR_READ_B32),
            (Bank::Vgpr, opcode) if !is_def && (inst.is(Flags::MFMA) || opcode == V_ACCVGPR_WRITE_B32) => {
                self.after_write(2, reg, |earlier| earlier.opcode.is_valu() || earlier.opcode == INLINEASM)
            }
            (Bank::Agpr, opcode) if !is_def || opcode == V_ACCVGPR_WRITE_B32 => {
                let needed = |producer: &Inst| match opcode {
                    V_ACCVGPR_READ_B32 => self.passes(producer) + 2,
                    V_ACCVGPR_WRITE_B32 => self.passes(producer) - 1,
                    _ if is_accumulator => {
                        if result(producer) == Some(reg) {
                            0
                        } else {
                            2
                        }
                    }
                    _ => 4,
                };
                let still_read = |earlier: &Inst| {
                    is_def
                        && earlier.is(Flags::MFMA)
                        && earlier.ops[earlier.accumulator_index()].phys().is_some_and(|read| read.overlaps(reg))
                };
                let after_read =
                    self.worst(13, |earlier| still_read(earlier).then(|| self.passes(earlier).saturating_sub(3)));
                let after_write = self.after_write(
                    if is_def {
                        0
                    } else if is_accumulator {
                        1
                    } else {
                        3
                    },
                    reg,
                    |earlier| earlier.opcode == V_ACCVGPR_WRITE_B32,
                );
                self.after_matrix(reg, needed).max(after_read).max(after_write)
            }
            _ => 0,
        }
    }
}
