//! What a target's assembler would refuse: instructions, encodings, modifiers, registers and literals.

use super::{Argument, Operation, Register, Setting, Statement, Suffix, Value};
use crate::print::{format_exists, hardware_register_exists, message_exists};
use crate::{
    Accepts, Bank, Feature, Flags, Generation, Opcode, OperandInfo, PhysReg, Predicate, Role, Target, Unit, Width,
    predicate,
};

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

/// Before gfx1250 these can only come second in a pair.
const SECOND_HALVES: [Opcode; 3] = [Opcode::V_DUAL_ADD_NC_U32, Opcode::V_DUAL_LSHLREV_B32, Opcode::V_DUAL_AND_B32];

impl<'a> Statement<'a> {
    /// At most one for each operation.
    pub fn objections(&self, target: &Target) -> impl Iterator<Item = Objection<'a>> {
        let is_misplaced =
            self.second.is_some() && self.first.opcode.is_some_and(|opcode| SECOND_HALVES.contains(&opcode));
        let refusal = Refusal::Part("first half", Some(predicate!(isGFX1250Plus)));
        let misplaced = (is_misplaced && !target.has(Feature::Gfx1250Insts))
            .then_some(Objection { text: self.first.word, refusal });
        let first = self.first.objection(target).or(misplaced);
        first.into_iter().chain(self.second.as_ref().and_then(|second| second.objection(target)))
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
            .or_else(|| {
                Some(lacking(
                    self.second_scalar(opcode, target)?,
                    ("second scalar source", Some(predicate!(isGFX10Plus))),
                ))
            })
    }

    /// Before gfx10 a vector operation can read one SGPR or literal. This is the source that makes two.
    fn second_scalar(&self, opcode: Opcode, target: &Target) -> Option<&'a str> {
        let row = opcode.row();
        if target.generation() >= Generation::Gfx10 || row.unit != Unit::Valu || opcode == Opcode::V_WRITELANE_B32 {
            return None;
        }
        let is_scalar = |&(index, it): &(usize, &Argument<'a>)| match it.value {
            Value::Register(register) => register.name.bank() == Bank::Sgpr && register.name != PhysReg::LDS_DIRECT,
            Value::Integer(value) => {
                row.operands.get(index).is_some_and(|info| !info.ty.value.is_inline(value, target))
            }
            _ => false,
        };
        let mut scalars =
            self.operands.iter().enumerate().skip(self.result_count()).filter(is_scalar).map(|(_, it)| it);
        let implicit = row.implicit_uses.iter().find(|&&name| name == PhysReg::M0 || name == PhysReg::VCC);
        let first =
            implicit.map(|&name| Value::Register(name.into())).or_else(|| Some(scalars.next()?.value.clone()))?;
        scalars.find(|it| it.value != first).map(|it| it.text)
    }

    fn encoding_lacks(&self, opcode: Opcode, target: &Target) -> Option<Option<Predicate>> {
        let row = opcode.row();
        let is_wide = row.operands.iter().any(|operand| matches!(operand.ty.width, Width::Bits(64..)));
        let is_compare = opcode.name().starts_with("V_CMP");
        let needs: &[Predicate] = match self.suffix {
            Suffix::None => &[],
            Suffix::E32 if row.unit == Unit::Interp => &[],
            Suffix::E32 => match row.e32 {
                Some(predicate) => &[predicate],
                None => return Some(None),
            },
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
            "blgp" if opcode.is(Flags::DGEMM) => predicate!(isNotGFX940Plus),
            "format" => {
                let is_known =
                    !matches!(self.modifier(name), Some(Setting::Text(text)) if !format_exists(text, target));
                return (!is_known).then_some(None);
            }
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
                let is_misaligned =
                    register.name.bank() != Bank::Sgpr && register.name.dwords() > 1 && register.name.index() % 2 == 1;
                let has_free_alignment = !target.has(Feature::VgprAlign2)
                    || opcode.name().contains("TR6")
                    || opcode.name().contains("TR_B6");
                needs("register", predicate)
                    .or_else(|| exists("register", !register.name.is_numbered_sgpr() || last <= sgpr_names(target)))
                    .or_else(|| exists("unaligned tuple", has_free_alignment || !is_misaligned))
                    .or_else(|| self.mask_lacks(opcode, index, register, target))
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

    /// A lane mask's width belongs to one wave size.
    fn mask_lacks(
        &self,
        opcode: Opcode,
        index: usize,
        register: Register,
        target: &Target,
    ) -> Option<(&'static str, Option<Predicate>)> {
        let operands = opcode.row().operands;
        let is_mask =
            opcode.is_valu() && operands.len() == self.operands.len() && operands[index].ty.width == Width::Wave;
        let predicate = if register.name.dwords() == 2 { predicate!(isWave64) } else { predicate!(isWave32) };
        (is_mask && !register.name.is_constant() && !predicate.holds(target)).then_some(("lane mask", Some(predicate)))
    }

    /// Whether only the long encoding can hold it: the short one takes masks in VCC alone, and a VGPR as second source.
    fn needs_vop3(&self, opcode: Opcode, target: &Target) -> bool {
        let is_long = |(info, operand): (&OperandInfo, &Argument<'_>)| {
            let name = operand.registers().first().map(|register| register.name);
            (info.ty.width == Width::Wave && !name.is_some_and(|name| name.overlaps(PhysReg::VCC)))
                || (info.role == Role::Src1 && !name.is_some_and(PhysReg::is_vgpr))
        };
        let operands = opcode.row().operands;
        let is_too_long = self.suffix == Suffix::None
            && opcode.row().defs > 0
            && operands.len() == self.operands.len()
            && operands.iter().zip(&self.operands).any(is_long);
        // The later name of a carry operation reaches only its long form.
        let is_later_name = target.generation() < Generation::Gfx8 && self.mnemonic.ends_with("_co_u32");
        opcode.is(Flags::VOP3)
            && self.suffix != Suffix::Sdwa
            && (self.suffix == Suffix::E64 || is_later_name || !opcode.has_e32(target) || is_too_long)
    }

    fn is_vop3_literal(&self, opcode: Opcode, index: usize, target: &Target) -> bool {
        let is_vop3 = !target.has(Feature::Vop3Literal) && self.needs_vop3(opcode, target);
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
        _ if name.halves() == 1 => predicate!(HasTrue16BitInsts),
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
