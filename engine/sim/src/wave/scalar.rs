//! The scalar unit: arithmetic, branches, and the instructions that only wait or hint.

use smallvec::SmallVec;
use wavebolt_isa::asm::Value;
use wavebolt_isa::{Flags, Opcode, PhysReg};

use super::{RETURN_ADDRESS, Result, Status, Step};
use crate::Stop;
use crate::model::float_alu::plain;
use crate::model::{self, Kind, Modifiers, Operation, integer_alu, ones, split_name};

/// What changes only the timing of other instructions. Printers show the effect of `SET_VGPR_MSB` in comments.
const HINTS: [&str; 15] = [
    "NOP",
    "SLEEP",
    "SETPRIO",
    "CLAUSE",
    "DELAY_ALU",
    "INST_PREFETCH",
    "WAIT",
    "SENDMSG",
    "ICACHE_INV",
    "SET_VGPR_MSB",
    "BARRIER_SIGNAL",
    "INCPERF",
    "DECPERF",
    "TTRACE",
    "PREFETCH",
];

/// An arithmetic instruction's verb, the type of its result, and its operation.
pub type Plan = (&'static str, Kind, Operation);

impl Step<'_, '_, '_> {
    pub(super) fn scalar(&mut self) -> Result {
        use Opcode::*;
        let (scc, exec, vcc) = (self.wave.scc(), self.wave.exec(), self.wave.get(self.machine.target.vcc(), 0));
        let after = self.instruction.address + 4;
        match self.opcode {
            S_BRANCH => self.branch(true)?,
            S_CBRANCH_SCC0 | S_CBRANCH_SCC1 => self.branch(scc == (self.opcode == S_CBRANCH_SCC1))?,
            S_CBRANCH_VCCZ | S_CBRANCH_VCCNZ => self.branch((vcc == 0) == (self.opcode == S_CBRANCH_VCCZ))?,
            S_CBRANCH_EXECZ | S_CBRANCH_EXECNZ => self.branch((exec == 0) == (self.opcode == S_CBRANCH_EXECZ))?,
            S_TRAP => return Err(Stop::Trap(self.instruction.to_string())),
            S_ENDPGM => self.wave.status = Status::Ended,
            S_BARRIER | S_BARRIER_WAIT => self.wave.status = Status::AtBarrier,
            _ if self.opcode.is(Flags::WAIT) => {}
            _ if self.name.starts_with("SETPC") => self.jump(self.value(0, 0)?)?,
            _ if self.name.starts_with("GETPC") => self.wave.set(self.register(0)?, 0, after),
            S_SWAPPC_B64 => {
                self.jump(self.value(1, 0)?)?;
                self.wave.set(self.register(0)?, 0, after);
            }
            S_CSELECT_B32 | S_CSELECT_B64 => {
                self.wave.set(self.register(0)?, 0, self.value(if scc { 1 } else { 2 }, 0)?)
            }
            S_CMOV_B32 | S_CMOV_B64 => self.wave.set(self.register(0)?, 0, self.value(scc.into(), 0)?),
            S_MOVRELS_B32 => {
                self.wave.set_dword(self.register(0)?, 0, 0, self.wave.dword(self.register(1)?, self.wave.m0(), 0))
            }
            S_MOVRELD_B32 => self.wave.set_dword(self.register(0)?, self.wave.m0(), 0, self.value(1, 0)? as u32),
            S_SET_GPR_IDX_OFF => self.wave.indexed_operands = 0,
            S_SET_GPR_IDX_ON => {
                let text = self.argument(1)?.text;
                self.wave.indexed_operands = ["SRC0", "SRC1", "SRC2", "DST"]
                    .iter()
                    .zip(0..)
                    .map(|(it, bit)| u32::from(text.contains(it)) << bit)
                    .sum();
                self.wave.set(PhysReg::M0, 0, self.value(0, 0)? & 0xff);
            }
            S_DENORM_MODE => self.wave.mode.denormals = self.value(0, 0)? as u32,
            _ if self.name.starts_with("SETREG") => self.set_hardware_register()?,
            // No workgroup here belongs to a cluster.
            _ if self.name.starts_with("GETREG") && self.argument(1)?.text.contains("IB_STS2") => {
                self.wave.set(self.register(0)?, 0, 0)
            }
            _ if self.opcode.row().defs == 0 && HINTS.iter().any(|hint| self.name.starts_with(hint)) => {}
            _ => self.scalar_arithmetic()?,
        }
        Ok(())
    }

    fn branch(&mut self, is_taken: bool) -> Result {
        if is_taken {
            self.wave.next = self.machine.program.label(self.argument(0)?.text).ok_or_else(|| self.not_modelled())?;
        }
        Ok(())
    }

    fn jump(&mut self, address: u64) -> Result {
        match self.machine.code_at(address) {
            Some(index) => self.wave.next = index,
            None if address == RETURN_ADDRESS => self.wave.status = Status::Ended,
            None => {
                return Err(Stop::Fault(format!("{} jumps to {address:#x}, where there is no code", self.instruction)));
            }
        }
        Ok(())
    }

    fn set_hardware_register(&mut self) -> Result {
        let Value::Call { arguments, .. } = self.argument(0)?.value else { return Err(self.not_modelled()) };
        match arguments.split(", ").collect::<Vec<_>>()[..] {
            [name, offset, width] if name.ends_with("_MODE") && !name.contains("SCHED") => {
                let (Ok(offset @ 0..32), Ok(width)) = (offset.parse::<u32>(), width.parse()) else {
                    return Err(self.not_modelled());
                };
                let (field, mode) = (ones(width) << offset, self.wave.mode);
                let bits = u64::from(mode.denormals << 4) & !field | self.value(1, 0)? << offset & field;
                // Rounding stays to nearest, and bit 25 only changes how accesses are replayed.
                if bits & !(0xf0 | 1 << 25) != 0 || field & 0x300 != 0 {
                    return Err(self.not_modelled());
                }
                self.wave.mode.denormals = bits as u32 >> 4 & 15;
            }
            // Private memory needs no base here, and replay and scheduling modes change no result.
            [name, ..] if name.contains("FLAT_SCR") || name.contains("SCHED_MODE") => {}

            _ => return Err(self.not_modelled()),
        }
        Ok(())
    }

    fn scalar_plan(&self) -> Result<Plan> {
        let (verb, kind, _) = split_name(self.name).ok_or_else(|| self.not_modelled())?;
        let operation = match verb {
            "BFE" => {
                plain(move |[a, b, _]| integer_alu::field(kind, a, b as u32 & (kind.bits() - 1), b as u32 >> 16 & 0x7f))
            }
            _ => model::operation(
                &self.name.replace("_SAVEEXEC", ""),
                Modifiers { mode: self.wave.mode, clamp: false, scale: 1.0 },
            ),
        };
        Ok((verb, kind, operation.ok_or_else(|| self.not_modelled())?))
    }

    fn scalar_arithmetic(&mut self) -> Result {
        let plan = self.part.scalar.get(self.wave.mode, || self.scalar_plan())?;
        let (verb, kind, ref operation) = *plan;
        let (row, saves_exec) = (self.opcode.row(), verb.ends_with("_SAVEEXEC"));
        let mut sources = SmallVec::<[u64; 4]>::new();
        for index in row.defs..self.operation.operands.len() {
            sources.push(self.value(index, 0)?);
        }
        match verb {
            _ if saves_exec => sources.push(self.wave.exec()),
            "ADDC" | "SUBB" => sources.push(self.wave.scc().into()),
            "ADDK" | "MULK" | "BITSET0" | "BITSET1" | "FMAC" => sources.push(self.value(0, 0)?),
            _ => {}
        }
        if (verb.ends_with('K') && !verb.starts_with("FMA") || verb.starts_with("CMPK"))
            && matches!(kind, Kind::Int { signed: true, .. })
        {
            let constant = &mut sources[usize::from(row.defs == 0)];
            *constant = *constant as i16 as u64;
        }
        sources.resize(3, 0);
        let [a, b, c] = [sources[0], sources[1], sources[2]];
        let (result, flag) = operation([a, b, c]);
        if row.implicit_defs.contains(&PhysReg::SCC) {
            let scc = match verb {
                "MIN" | "MAX" => result == a & ones(32) && result != b & ones(32),
                _ if self.opcode.is(Flags::COMPARE)
                    || row.defs == 0
                    || verb.contains("ADD")
                    || verb.starts_with("SUB") =>
                {
                    flag
                }
                _ => result != 0,
            };
            self.wave.set(PhysReg::SCC, 0, scc.into());
        }
        if saves_exec {
            self.wave.set(self.register(0)?, 0, b);
            self.wave.set_exec(result);
        } else if row.defs > 0 {
            self.wave.set(self.register(0)?, 0, result);
        }
        Ok(())
    }
}
