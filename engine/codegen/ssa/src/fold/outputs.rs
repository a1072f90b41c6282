//! Folds a clamp, or a multiplication by 0.5, 2 or 4, into the instruction that computes its input.

use wavebolt_mir::Opcode::*;
use wavebolt_mir::*;

use super::three_address_form;
use crate::build::merge_regs;
use crate::query::{has_one_user, has_source_modifiers, through_copies};

pub fn fold(f: &mut MachineFunction, id: InstId) {
    let inst = &f[id];
    if inst.encoding != Encoding::E64 || inst.fields.omod != 0 || inst.flags.contains(InstFlags::STRICT_FP) {
        return;
    }
    let scaled = scale(f, inst);
    let Some(input) = scaled.map(|found| found.0).or(clamped(inst)).filter(|&reg| has_one_user(f, reg)) else { return };
    let source = if scaled.is_some() { input } else { through_copies(f, input) };
    let Some((def, result)) = f.def(source).zip(inst.ops[0].vreg()).filter(|_| has_one_user(f, source)) else { return };
    let producer = &f[def];
    let is_open = match scaled {
        Some(_) => producer.is(Flags::OMOD) && producer.fields.omod == 0 && !producer.fields.clamp,
        None => clamp_kind(producer) == clamp_kind(inst),
    };
    if !is_open
        || producer.encoding != Encoding::E64
        || producer.flags.contains(InstFlags::STRICT_FP)
        || producer.ops[0].vreg() != Some(source)
    {
        return;
    }
    match scaled {
        Some((_, omod)) => f.fields_mut(def).omod = omod,
        None => f.fields_mut(def).clamp = true,
    }
    if f.class(source).is_sgpr() {
        crate::build::become_move(f, id, COPY, source);
    } else {
        f.erase(id);
        merge_regs(f, result, source);
    }
    // A modifier rules out the short encoding, which is all that accumulating is good for.
    if let Some(form) = three_address_form(f[def].opcode, &f.target) {
        f.change_opcode(def, form);
    }
}

/// Which halves the clamp bit limits to the range from 0 to 1, if it does that.
fn clamp_kind(inst: &Inst) -> Option<[bool; 2]> {
    let name = inst.opcode.name();
    let result = name
        .split('_')
        .find(|part| matches!(*part, "F16" | "F32" | "F64" | "BF16" | "I16" | "U16" | "I32" | "U32" | "U8"));
    let is_float = result.is_some_and(|ty| ty.contains('F')) && !name.contains("PKNORM") && !inst.is_vector_compare();
    let is_pair = (inst.is(Flags::PACKED) && !inst.is(Flags::MIX | Flags::DOT)) || name.starts_with("V_CVT_PK");
    (inst.is(Flags::CLAMP) && is_float).then_some([!name.contains("MIXHI"), is_pair || name.contains("MIXHI")])
}

/// The input of a `max x, x` with the clamp bit, which is how a clamp is selected.
fn clamped(inst: &Inst) -> Option<VReg> {
    if !matches!(inst.opcode, V_MAX_F32 | V_MAX_F16 | V_MAX_F64 | V_PK_MAX_F16 | V_PK_MAX_NUM_BF16)
        || !inst.fields.clamp
    {
        return None;
    }
    let (a, b) = (inst.ops[1], inst.ops[2]);
    let unmodified = if inst.is(Flags::PACKED) { Mods::OP_SEL_HI } else { Mods::empty() };
    a.vreg().filter(|_| a.same_value(&b) && a.sub.is_none() && a.mods == unmodified && b.mods == unmodified)
}

/// The input and the output modifier, for a multiplication that one can do. It flushes denormals and loses -0.
fn scale(f: &MachineFunction, inst: &Inst) -> Option<(VReg, u8)> {
    let mode = f.info.mode;
    let (denormals, factors): (_, [i64; 3]) = match inst.opcode {
        V_MUL_F32 | V_ADD_F32 => (mode.f32, [0x4000_0000, 0x4080_0000, 0x3f00_0000]),
        V_MUL_F16 | V_ADD_F16 => (mode.f64_f16, [0x4000, 0x4400, 0x3800]),
        V_MUL_F64 | V_ADD_F64 => (mode.f64_f16, [0x4000 << 48, 0x4010 << 48, 0x3fe0 << 48]),
        _ => return None,
    };
    let ignores_zero_sign = f.info.no_signed_zeros || inst.flags.contains(InstFlags::NO_SIGNED_ZEROS);
    if mode.ieee || denormals.output || !ignores_zero_sign || inst.fields.clamp || has_source_modifiers(inst) {
        return None;
    }
    let (constant, input) = if inst.ops[1].is_reg() { (inst.ops[2], inst.ops[1]) } else { (inst.ops[1], inst.ops[2]) };
    let omod = match inst.opcode {
        V_ADD_F32 | V_ADD_F16 | V_ADD_F64 => constant.same_value(&input).then_some(1),
        _ => factors.iter().position(|&factor| Some(factor) == constant.imm()).map(|index| index as u8 + 1),
    };
    input.vreg().filter(|_| input.sub.is_none()).zip(omod)
}
