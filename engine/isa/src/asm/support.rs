//! What a target's assembler would refuse: instructions, encodings, modifiers, registers and literals.

use super::{Argument, Operation, Statement, Suffix, Value};
use crate::print::{hardware_register_exists, message_exists};
use crate::{Accepts, Feature, Flags, Generation, Opcode, PhysReg, Predicate, Target, Unit, Width, predicate};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Objection<'a> {
    /// The part of the instruction's text that it is about.
    pub text: &'a str,
    pub refusal: Refusal,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusal {
    /// No processor has such an instruction.
    Unknown,
    Malformed,
    Instruction(Opcode),
    /// The target has the instruction under another name.
    Spelling(Opcode),
    /// The target has the instruction, but not this part of it, which needs the predicate if one says where it exists.
    Part(&'static str, Option<Predicate>),
}

#[rustfmt::skip]
const MODIFIERS: &[(&[&str], Predicate)] = &[
    (&["dlc"], predicate!(isGFX10GFX11)),
    (&["slc"], predicate!(isNotGFX940Plus & isNotGFX12Plus)),
    (&["sc0", "sc1", "nt"], predicate!(isGFX940Plus)),
    (&["scc"], predicate!(isGFX90AOnly)),
    (&["th", "scope"], predicate!(isGFX12Plus)),
    (&["scale_offset"], predicate!(isGFX1250Plus)),
    (&["addr64"], predicate!(isGFX6GFX7)),
    (&["dim", "dpp8", "fi", "row_xmask"], predicate!(isGFX10Plus)),
    (&["da", "row_bcast", "wave_shl", "wave_shr", "wave_rol", "wave_ror"], predicate!(isGFX6GFX7GFX8GFX9)),
    (&["row_newbcast"], predicate!(isGFX90APlus)),
    (&["a16", "op_sel"], predicate!(isGFX9Plus)),
    (&["d16"], predicate!(HasD16Images)),
    (&["compr", "vm", "lds"], predicate!(isNotGFX11Plus)),
    (&["tfe"], predicate!(isNotGFX90APlus)),
    (&["gds"], predicate!(isNotGFX12Plus)),
];

impl<'a> Statement<'a> {
    /// At most one for each operation.
    pub fn objections(&self, target: &Target) -> impl Iterator<Item = Objection<'a>> {
        self.operations().filter_map(move |operation| operation.objection(target))
    }
}

impl<'a> Operation<'a> {
    fn objection(&self, target: &Target) -> Option<Objection<'a>> {
        let of_word = |refusal| Some(Objection { text: self.word, refusal });
        let Some(opcode) = self.opcode else { return of_word(Refusal::Unknown) };
        if !opcode.assembles_on(target) {
            return of_word(Refusal::Instruction(opcode));
        }
        if !opcode.is_spelled(self.mnemonic, target) && !opcode.is_spelled(&self.mnemonic.to_ascii_lowercase(), target)
        {
            return of_word(Refusal::Spelling(opcode));
        }
        if let Some(text) = self.malformed {
            return Some(Objection { text, refusal: Refusal::Malformed });
        }
        let lacking = |text, (part, predicate)| Objection { text, refusal: Refusal::Part(part, predicate) };
        let in_modifier = |name| Some(lacking(name, ("modifier", self.modifier_lacks(opcode, name, target)?)));
        let in_operand =
            |(index, it): (usize, &Argument<'a>)| Some(lacking(it.text, self.operand_lacks(opcode, index, target)?));
        (self.encoding_lacks(opcode, target).map(|predicate| lacking(self.word, ("encoding", predicate))))
            .or_else(|| self.modifiers.iter().find_map(|modifier| in_modifier(modifier.name)))
            .or_else(|| self.operands.iter().enumerate().find_map(in_operand))
    }

    fn encoding_lacks(&self, opcode: Opcode, target: &Target) -> Option<Option<Predicate>> {
        let row = opcode.row();
        let is_wide = row.operands.iter().any(|operand| matches!(operand.ty.width, Width::Bits(64..)));
        let is_compare = opcode.name().starts_with("V_CMP");
        let needs: &[Predicate] = match self.suffix {
            Suffix::None => &[],
            Suffix::E32 if row.unit == Unit::Interp => &[],
            Suffix::E32 => &[row.e32?],
            Suffix::E64 if row.unit == Unit::Interp => &[predicate!(isGFX8Plus)],
            Suffix::E64 => &[],
            Suffix::Sdwa if opcode == Opcode::V_FMAC_F32 || opcode == Opcode::V_FMAC_F16 => return Some(None),
            Suffix::Sdwa if opcode.is(Flags::MAC) => &[predicate!(isGFX8Only)],
            Suffix::Sdwa => &[predicate!(HasSDWA), row.e32.unwrap_or_default()],
            Suffix::Dpp if is_wide && !target.has(Feature::Dpp64bit) => return Some(None),
            Suffix::Dpp if is_compare => &[predicate!(isGFX11Plus)],
            Suffix::Dpp => &[predicate!(HasDPP), row.e32.filter(|e32| !e32.is_always()).unwrap_or_default()],
            Suffix::E64Dpp => &[predicate!(isGFX11Plus)],
        };
        needs.iter().copied().find(|predicate| !predicate.holds(target)).map(Some)
    }

    fn modifier_lacks(&self, opcode: Opcode, name: &str, target: &Target) -> Option<Option<Predicate>> {
        let predicate = match name {
            "offset" if opcode.is_flat_family() && self.field(name) != Some(0) => predicate!(isGFX9Plus),
            "glc" if opcode.unit() == Unit::Smem => predicate!(isGFX8GFX9GFX10GFX11),
            "glc" => predicate!(isNotGFX940Plus & isNotGFX12Plus),
            "gds" if !opcode.is(Flags::GWS) => predicate!(HasGDS),
            "clamp" if opcode.row().operands.iter().all(|it| !it.ty.float_modifiers) && !opcode.is(Flags::OMOD) => {
                predicate!(HasIntClamp)
            }
            "mul" | "div" if self.suffix == Suffix::Sdwa => predicate!(isGFX9Plus),
            "row_share" if !target.has(Feature::Gfx90aInsts) => predicate!(isGFX10Plus),
            _ => MODIFIERS.iter().find(|(names, _)| names.contains(&name))?.1,
        };
        (!predicate.holds(target)).then_some(Some(predicate))
    }

    fn operand_lacks(
        &self,
        opcode: Opcode,
        index: usize,
        target: &Target,
    ) -> Option<(&'static str, Option<Predicate>)> {
        let needs = |part, predicate: Predicate| (!predicate.holds(target)).then_some((part, Some(predicate)));
        let exists = |part, exists: bool| (!exists).then_some((part, None));
        let first_word = |arguments: &'a str| arguments.split(',').next().unwrap_or("").trim();
        match self.operands[index].value {
            Value::Register(register) if register.bank > 0 => needs("register", predicate!(isGFX1250Plus)),
            Value::Register(register) => {
                let is_data = opcode.is_vmem() || opcode.unit() == Unit::Ds;
                let predicate = match register.name {
                    name if name.is_agpr() && is_data => predicate!(isGFX90APlus),
                    name => register_predicate(name),
                };
                let last = register.name.index() + register.name.dwords();
                needs("register", predicate)
                    .or_else(|| exists("register", !register.name.is_numbered_sgpr() || last <= sgpr_names(target)))
            }
            Value::List(_) if opcode.unit() == Unit::Image => needs("list of addresses", predicate!(isGFX10Plus)),
            Value::Call { name: "hwreg", arguments } => {
                exists("hardware register", hardware_register_exists(first_word(arguments), target))
            }
            Value::Call { name: "sendmsg", arguments } => {
                exists("message", message_exists(first_word(arguments), target))
            }
            Value::Call { name: "depctr_hold_cnt", .. } => needs("counter", predicate!(HasGFX10_BEncoding)),
            Value::Symbol(name) if opcode.unit() == Unit::Export => needs("export target", export_predicate(name)),
            Value::Integer(_) | Value::Float(_) | Value::Symbol(_) if self.is_vop3_literal(opcode, index, target) => {
                needs("literal", predicate!(isGFX10Plus))
            }
            _ => None,
        }
    }

    fn is_vop3_literal(&self, opcode: Opcode, index: usize, target: &Target) -> bool {
        let is_vop3 = opcode.is(Flags::VOP3) && (self.suffix == Suffix::E64 || !opcode.has_e32(target));
        let Some(info) =
            opcode.row().operands.get(index).filter(|it| is_vop3 && it.ty.accepts.contains(Accepts::INLINE))
        else {
            return false;
        };
        match self.operands[index].value {
            Value::Integer(value) => !info.ty.value.is_inline(value, target),
            Value::Float(value) if (value - 0.159_154_94).abs() < 1e-4 => !target.has(Feature::Inv2piInlineImm),
            Value::Float(value) => ![0.0, 0.5, 1.0, 2.0, 4.0].contains(&value.abs()),
            _ => self.operands[index].text.contains('@'),
        }
    }
}

fn register_predicate(name: PhysReg) -> Predicate {
    match name {
        _ if name.is_agpr() => predicate!(HasMAIInsts),
        _ if name.halves() == 1 => predicate!(UseRealTrue16Insts),
        _ if name.overlaps(PhysReg::NULL64) => predicate!(isGFX10Plus),
        _ if name.overlaps(PhysReg::FLAT_SCR) => predicate!(isGFX7GFX8GFX9),
        _ if name.overlaps(PhysReg::XNACK_MASK) => predicate!(isGFX8GFX9),
        _ if name.overlaps(PhysReg::FLAT_SCRATCH_BASE) => predicate!(isGFX1250Plus),
        PhysReg::POPS_EXITING_WAVE_ID => predicate!(isGFX9GFX10),
        _ if name.is_constant() => predicate!(isGFX9Plus),
        _ => Predicate::ALWAYS,
    }
}

/// How many SGPRs have a number.
fn sgpr_names(target: &Target) -> u32 {
    match target.generation() {
        Generation::Gfx6 | Generation::Gfx7 => 104,
        Generation::Gfx8 | Generation::Gfx9 => 102,
        _ => 106,
    }
}

fn export_predicate(name: &str) -> Predicate {
    match name {
        "pos4" | "prim" => predicate!(isGFX10Plus),
        _ if name.starts_with("dual_src") => predicate!(isGFX11Plus),
        _ if name.starts_with("param") => predicate!(isNotGFX11Plus),
        _ => Predicate::ALWAYS,
    }
}
