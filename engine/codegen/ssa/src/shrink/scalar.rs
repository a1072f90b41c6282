//! Scalar instructions that can do without their literal.

use wavebolt_mir::Opcode::*;
use wavebolt_mir::*;

fn literal(f: &MachineFunction, op: &Operand) -> Option<i32> {
    op.imm().filter(|&value| !ValueType::I32.is_inline(value, &f.target)).map(|value| value as i32)
}

fn short_literal(f: &MachineFunction, op: &Operand) -> Option<i32> {
    literal(f, op).filter(|&value| i16::try_from(value).is_ok())
}

pub fn move_constant(f: &mut MachineFunction, id: InstId) {
    let Some(value) = literal(f, &f[id].ops[1]).filter(|_| f[id].ops[0].phys().is_some()) else { return };
    let (opcode, value) = match super::reversed_inline(value.into(), &f.target) {
        _ if i16::try_from(value).is_ok() => (S_MOVK_I32, value.into()),
        Some(reversed) => (S_BREV_B32, reversed),
        None => return,
    };
    f.change_opcode(id, opcode);
    f.set_operand(id, 1, value);
}

/// Whether the result and `source` are one register. If they are still virtual, asks for that.
fn is_in_place(f: &mut MachineFunction, id: InstId, source: Operand) -> bool {
    let result = f[id].ops[0];
    if let Some((result, source)) = result.vreg().zip(source.reg()) {
        f.set_hint(result, source);
        source.virt().into_iter().for_each(|source| f.set_hint(source, result));
    }
    result.phys().is_some() && result.same_value(&source)
}

pub fn arithmetic(f: &mut MachineFunction, id: InstId) {
    if !f[id].ops[1].is_reg() && f[id].ops[2].is_reg() {
        f.commute(id);
    }
    if is_in_place(f, id, f[id].ops[1])
        && let Some(value) = short_literal(f, &f[id].ops[2])
    {
        f.change_opcode(id, if f[id].opcode == S_MUL_I32 { S_MULK_I32 } else { S_ADDK_I32 });
        f.set_operand(id, 2, value);
    }
}

pub fn logic(f: &mut MachineFunction, id: InstId) {
    let inst = &f[id];
    let (source, Some(value)) = (inst.ops[1], literal(f, &inst.ops[2])) else { return };
    let is_inverse_inline = ValueType::I32.is_inline((!value).into(), &f.target);
    let sets_no_scc = inst.def_is_dead(PhysReg::SCC);
    let (opcode, constant) = match inst.opcode {
        S_AND_B32 if value.count_zeros() == 1 && sets_no_scc => (S_BITSET0_B32, value.trailing_ones() as i32),
        S_OR_B32 if value.count_ones() == 1 && sets_no_scc => (S_BITSET1_B32, value.trailing_zeros() as i32),
        _ if !is_inverse_inline => return,
        S_AND_B32 => (S_ANDN2_B32, !value),
        S_OR_B32 => (S_ORN2_B32, !value),
        _ => (S_XNOR_B32, !value),
    };
    if is_in_place(f, id, source) {
        let is_bit = matches!(opcode, S_BITSET0_B32 | S_BITSET1_B32);
        f.edit(id, |inst| {
            inst.ops[1..3].copy_from_slice(&if is_bit { ops![constant, source] } else { ops![source, constant] })
        });
        f.change_opcode(id, opcode);
    }
}

pub fn compare(f: &mut MachineFunction, id: InstId) {
    if !S_CMPK_EQ_I32.exists_on(&f.target) {
        return;
    }
    if !f[id].ops[0].is_reg() {
        f.commute(id);
    }
    let Some(value) = literal(f, &f[id].ops[1]).filter(|_| f[id].ops[0].is_reg()) else { return };
    let Some((test, ty)) = f[id].opcode.name().strip_prefix("S_CMP_").and_then(|name| name.split_once('_')) else {
        return;
    };
    let forms = [("U32", u16::try_from(value).is_ok()), ("I32", i16::try_from(value).is_ok())];
    let is_equality = matches!(test, "EQ" | "LG") && ty.ends_with("32");
    let form = forms.into_iter().rev().find(|&(form, fits)| fits && (is_equality || form == ty));
    if let Some(opcode) = form.and_then(|form| Opcode::by_name(&format!("S_CMPK_{test}_{}", form.0))) {
        f.change_opcode(id, opcode);
        f.set_operand(id, 1, value);
    }
}
