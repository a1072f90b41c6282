//! Simplifies instructions whose inputs have turned out to be constant or equal.

use wavebolt_mir::Opcode::*;
use wavebolt_mir::*;

use crate::build::{become_move, merge_regs};
use crate::query::{constant_value, def_of, has_source_modifiers};

fn compute(opcode: Opcode, a: i32, b: i32) -> Option<i32> {
    let shift_right = |value: i32, amount: i32| (value as u32).wrapping_shr(amount as u32) as i32;
    Some(match opcode {
        V_NOT_B32 | S_NOT_B32 => !a,
        V_AND_B32 | S_AND_B32 => a & b,
        V_OR_B32 | S_OR_B32 => a | b,
        V_XOR_B32 | S_XOR_B32 => a ^ b,
        S_XNOR_B32 => !(a ^ b),
        S_NAND_B32 => !(a & b),
        S_NOR_B32 => !(a | b),
        S_ANDN2_B32 => a & !b,
        S_ORN2_B32 => a | !b,
        V_LSHL_B32 | S_LSHL_B32 => a.wrapping_shl(b as u32),
        V_LSHLREV_B32 => b.wrapping_shl(a as u32),
        V_LSHR_B32 | S_LSHR_B32 => shift_right(a, b),
        V_LSHRREV_B32 => shift_right(b, a),
        V_ASHR_I32 | S_ASHR_I32 => a.wrapping_shr(b as u32),
        V_ASHRREV_I32 => b.wrapping_shr(a as u32),
        _ => return None,
    })
}

fn is_ordinary(inst: &Inst) -> bool {
    matches!(inst.encoding, Encoding::Plain | Encoding::E32 | Encoding::E64)
}

fn become_value(f: &mut MachineFunction, id: InstId, value: Operand) {
    let opcode = match f.operand_class(&f[id].ops[0]) {
        _ if value.is_reg() => COPY,
        Some(class) if class.is_sgpr() => S_MOV_B32,
        Some(class) if class.bits() == 64 => V_MOV_B64_PSEUDO,
        _ => V_MOV_B32,
    };
    become_move(f, id, opcode, value);
}

pub fn evaluate(f: &mut MachineFunction, id: InstId) {
    let inst = &f[id];
    if f.is_erased(id)
        || compute(inst.opcode, 0, 0).is_none()
        || !is_ordinary(inst)
        || inst.defs().any(|op| op.is_implicit() && !op.is_dead())
    {
        return;
    }
    let [a, b] = [1, inst.explicit_count() - 1].map(|index| inst.ops[index]);
    let value = match [a, b].map(|op| constant_value(f, &op).map(|value| value as i32)) {
        [Some(a), Some(b)] => compute(inst.opcode, a, b).map(Operand::from),
        [Some(constant), None] => with_one_constant(inst.opcode, constant, b),
        [None, Some(constant)] => with_one_constant(inst.opcode, constant, a),
        [None, None] => None,
    };
    if let Some(value) = value {
        become_value(f, id, value);
    }
}

fn with_one_constant(opcode: Opcode, constant: i32, other: Operand) -> Option<Operand> {
    match (opcode, constant) {
        (V_OR_B32 | S_OR_B32 | V_XOR_B32 | S_XOR_B32, 0) | (V_AND_B32 | S_AND_B32, -1) => Some(other),
        (V_OR_B32 | S_OR_B32, -1) | (V_AND_B32 | S_AND_B32, 0) => Some(constant.into()),
        _ => None,
    }
}

/// A select between equal values is a move.
pub fn simplify_select(f: &mut MachineFunction, id: InstId) {
    let inst = &f[id];
    if matches!(inst.opcode, V_CNDMASK_B32 | V_CNDMASK_B64_PSEUDO) && is_ordinary(inst) && !has_source_modifiers(inst) {
        let (a, b) = (inst.ops[1], inst.ops[2]);
        if a.same_value(&b) || constant_value(f, &a).is_some_and(|value| constant_value(f, &b) == Some(value)) {
            become_value(f, id, a);
        }
    }
}

/// Drops a mask of the low half after an instruction that clears the high half anyway.
pub fn drop_zero_extension(f: &mut MachineFunction, id: InstId) -> bool {
    let inst = &f[id];
    if inst.opcode != V_AND_B32 || !is_ordinary(inst) || constant_value(f, &inst.ops[1]) != Some(0xffff) {
        return false;
    }
    let is_clear = def_of(f, &inst.ops[2]).is_some_and(|def| clears_high_half(&f[def], &f.target));
    let Some((result, source)) = inst.ops[0].vreg().zip(inst.ops[2].vreg()).filter(|_| is_clear) else { return false };
    f.erase(id);
    merge_regs(f, result, source);
    true
}

fn clears_high_half(inst: &Inst, target: &Target) -> bool {
    let is_16_bit = inst.opcode.is_valu()
        && inst.info(0).is_some_and(|info| info.ty.width == Width::Bits(16))
        && is_ordinary(inst)
        && !matches!(inst.opcode, V_CVT_I16_F16 | V_CVT_U16_F16 | V_CVT_NORM_I16_F16 | V_CVT_NORM_U16_F16);
    let has_three_sources = inst.index_of(Role::Src2).is_some();
    is_16_bit
        && target.generation() <= if has_three_sources { Generation::Gfx8 } else { Generation::Gfx9 }
        && inst.row().e32.is_some() | has_three_sources
}
