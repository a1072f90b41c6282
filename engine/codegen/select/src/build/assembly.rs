//! Inline assembly.
//!
//! An `INLINEASM` has LLVM's layout: the text, a word of flags, and then for each constraint a word that gives its
//! kind, followed by its operand. Register operands are filled before it and read after it.

use wavebolt_ir::{self as ir, InlineAsm, InstId};
use wavebolt_mir::{Bank, InstFlags, OpFlags, Opcode, Operand, PhysReg, Reg, RegClass, Reloc, Result};

use super::Builder;
use crate::graph::*;
use crate::intrinsics::{from_register, register_type, to_register};

const USE: i64 = 1;
const DEFINITION: i64 = 2;
const EARLY_DEFINITION: i64 = 3;
const CLOBBER: i64 = 4;
const IMMEDIATE: i64 = 5;
const ONE_OPERAND: i64 = 1 << 3;
/// Marks a use as sharing its register with the constraint whose number is in bits 16 and up.
const TIED: i64 = 1 << 31;

/// Sets the flags that each constraint's word asks for on the operand that follows it.
pub fn mark_assembly_operands(operands: &mut [Operand]) {
    for word_at in (2..operands.len()).step_by(2) {
        let word = operands[word_at].imm().unwrap_or(0);
        operands[word_at + 1].flags |= match word & 7 {
            DEFINITION => OpFlags::DEF,
            EARLY_DEFINITION | CLOBBER => OpFlags::DEF | OpFlags::EARLY_CLOBBER,
            _ => OpFlags::empty(),
        };
        if word & TIED != 0 {
            operands[word_at + 1].flags |= OpFlags::TIED;
            operands[3 + 2 * (word >> 16 & 0x7fff) as usize].flags |= OpFlags::TIED;
        }
        if word & 7 != USE && operands[word_at + 1].phys().is_some() {
            operands[word_at + 1].flags |= OpFlags::IMPLICIT;
        }
        operands[word_at] = ONE_OPERAND.into();
    }
}

/// A register written as `v3`, `s[4:7]` or by name.
fn named_register(name: &str) -> Option<PhysReg> {
    let name = name.to_ascii_lowercase();
    if let Some((whole, half @ ("l" | "h"))) = name.split_once('.') {
        let part = if half == "l" { wavebolt_mir::SubReg::LO16 } else { wavebolt_mir::SubReg::HI16 };
        return named_register(whole).filter(|reg| reg.is_vgpr() && reg.bits() == 32).map(|reg| reg.sub(part));
    }
    let numbered = || {
        let (bank, range) = name.split_at_checked(1)?;
        let range = range.trim_matches(['[', ']']);
        let (first, last) = range.split_once(':').unwrap_or((range, range));
        let (first, last): (u32, u32) = (first.parse().ok()?, last.parse().ok()?);
        let count = last.checked_sub(first).filter(|&more| more < 32)? + 1;
        match bank {
            "s" if last < 106 => Some(PhysReg::sgprs(first, count)),
            "v" if last < 256 => Some(PhysReg::vgprs(first, count)),
            "a" if last < 256 => Some(PhysReg::agprs(first, count)),
            _ => None,
        }
    };
    PhysReg::special(&name).or_else(numbered)
}

impl<'g> Builder<'_, '_, 'g> {
    /// The register that a constraint asks for, to hold a `vt`.
    fn constrained_register(&mut self, code: &str, vt: Vt) -> Result<Reg> {
        let bits = if vt == I1 { self.target.wave_size() } else { register_type(self.target, vt).bits() };
        let is_half = bits == 16 && self.target.uses_real_true16();
        let class = |bank| RegClass::new(bank, if is_half && bank == Bank::Vgpr { 16 } else { bits.max(32) });
        // Of several letters, the first that names a kind of register counts.
        let first = code.get(..1).filter(|_| !code.contains("VA")).unwrap_or(code);
        let class = match first {
            _ if bits > 1024 => None,
            "s" | "r" if bits == 64 => Some(RegClass::SGPR_64),
            "s" | "r" => Some(class(Bank::Sgpr)),
            "v" if vt != I1 => Some(class(Bank::Vgpr)),
            "a" if vt != I1 && self.has(wavebolt_mir::Feature::MaiInsts) => Some(class(Bank::Agpr)),
            "VA" | "^VA" if vt != I1 => Some(class(Bank::Av)),
            _ => None,
        };
        let named = code
            .strip_prefix('{')
            .and_then(|name| named_register(name.strip_suffix('}')?))
            .filter(|reg| reg.bits() == bits.max(32) || reg.bits() == bits);
        let new = class.map(|class| self.function.machine.new_vreg(class).into());
        new.or(named.map(Reg::from))
            .ok_or_else(|| self.invalid(format!("no register holds a {vt} under the constraint '{code}'")))
    }

    pub(super) fn inline_assembly(&mut self, id: InstId, assembly: InlineAsm) -> Result<Values<'g>> {
        let (graph, inst) = (self.graph, &self.ir[id]);
        let constraints = self.ir.cx.text(assembly.constraints);
        let (mut results, mut arguments) = (self.function.leaves(inst.ty, id.into())?.into_iter(), inst.args().iter());
        let mut flags = InstFlags::empty();
        flags.set(InstFlags::SIDE_EFFECTS, assembly.has_side_effects);
        flags.set(InstFlags::CONVERGENT, inst.is_convergent());
        flags.set(InstFlags::MAY_LOAD | InstFlags::MAY_STORE, constraints.contains("~{memory}"));
        let text = self.symbol(self.ir.cx.text(assembly.text), Reloc::None);
        let mut instr = graph.instr(Opcode::INLINEASM).imm(text).imm(0).marked(flags).unique();
        let mut chain =
            if assembly.has_side_effects || flags.contains(InstFlags::MAY_STORE) { self.root() } else { graph.root() };
        let mut outputs = Vec::<(Reg, Vt)>::new();
        let mismatch =
            || Err(wavebolt_mir::Error::invalid(graph.origin(), "the constraints do not match the operands"));
        for constraint in constraints.split(',').filter(|constraint| !constraint.is_empty()) {
            let code = constraint.trim_start_matches(['=', '~', '&', '%', '$']);
            let (kind, operand) = if constraint.starts_with('~') {
                let Some(reg) = named_register(code.trim_matches(['{', '}'])) else { continue };
                (CLOBBER, Operand::from(reg))
            } else if constraint.starts_with('=') {
                let Some(leaf) = results.next() else { return mismatch() };
                outputs.push((self.constrained_register(code, leaf.vt)?, leaf.vt));
                (
                    if constraint.contains('&') { EARLY_DEFINITION } else { DEFINITION },
                    outputs[outputs.len() - 1].0.into(),
                )
            } else {
                let Some(&argument) = arguments.next() else { return mismatch() };
                self.assembly_input(code, argument, &outputs, &mut chain)?
            };
            instr = instr.imm(kind | ONE_OPERAND).imm(operand);
        }
        if results.next().is_some() {
            return mismatch();
        }
        chain = instr.glued_to_copies(chain).effect();
        let mut read = |(reg, vt): (Reg, Vt)| {
            let divergent = !self.function.machine.reg_class(reg).is_sgpr() || vt == I1;
            let value = graph.read_after(chain, reg, register_type(self.target, vt), divergent);
            chain = value.chain();
            from_register(value, vt)
        };
        let values: Values = outputs.into_iter().map(&mut read).collect();
        // Without effects, it is kept only by the uses of its results.
        if values.is_empty() || assembly.has_side_effects || flags.contains(InstFlags::MAY_STORE) {
            graph.set_root(chain);
        }
        Ok(values)
    }

    /// The kind and the operand for one input, which is copied to its register at the end of `chain`.
    fn assembly_input(
        &mut self,
        code: &str,
        argument: ir::Value,
        outputs: &[(Reg, Vt)],
        chain: &mut Value<'g>,
    ) -> Result<(i64, Operand)> {
        let value = self.value(argument)?;
        if matches!(code, "i" | "n" | "I" | "J" | "A" | "B" | "C" | "DA" | "DB" | "^DA" | "^DB") {
            let number = if value.vt().is_float() || value.vt() == I1 {
                value.splat().map(|bits| bits as i128)
            } else {
                value.signed_constant()
            };
            return number
                .map(|number| (IMMEDIATE, (number as i64).into()))
                .ok_or_else(|| self.invalid(format!("the constraint '{code}' needs a constant")));
        }
        let (kind, reg) = match code.parse::<usize>().ok().map(|index| (index, outputs.get(index))) {
            Some((index, Some(&(Reg::Virt(output), _)))) => {
                let class = self.function.machine.class(output);
                (USE | TIED | (index as i64) << 16, self.function.machine.new_vreg(class).into())
            }
            Some((_, Some(&(output, _)))) => (USE, output),
            _ => (USE, self.constrained_register(code, value.vt())?),
        };
        let is_widened = value.vt() == I16 && self.function.machine.reg_class(reg).bits() == 32;
        let value = if is_widened { value.zext(I32) } else { to_register(value) };
        *chain = self.graph.write_after(*chain, reg, value, !self.function.machine.reg_class(reg).is_sgpr());
        Ok((kind, reg.into()))
    }
}
