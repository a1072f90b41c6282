//! Constants, which go in an SGPR unless a user insists on a VGPR.

use wavebolt_mir::{Accepts, Feature, Flags as RowFlags, Opcode, Reg, RegClass, ValueType};

use crate::constants::is_inline;
use crate::graph::*;

/// How many uses are looked at before giving up.
const USES_EXAMINED: usize = 10;

#[derive(PartialEq)]
enum Wish {
    Scalar,
    Either,
    Vector,
}

fn wish_of<'g>(user: Value<'g>, constant: Value<'g>) -> Wish {
    let by_bank = |is_scalar| if is_scalar { Wish::Scalar } else { Wish::Vector };
    let machine = match user.attr() {
        Attr::Register { reg: Reg::Virt(_), divergent } => return by_bank(!divergent),
        Attr::Machine(machine) => machine,
        _ => return Wish::Scalar,
    };
    let sources = user.operands().skip(user.has_chain().into());
    let index = sources.clone().rposition(|source| source == constant).unwrap_or(0);
    if let Some(input) = (index + machine.inputs.len()).checked_sub(sources.len()) {
        return by_bank(!machine.inputs[input].is_vgpr());
    }
    if let (Opcode::REG_SEQUENCE, Destination::Class(class)) = (machine.opcode, machine.result) {
        return by_bank(class.is_sgpr());
    }
    let row = machine.opcode.row();
    let repeating = row.operands.iter().position(|info| info.repeats).filter(|_| index + 2 < sources.len());
    let info = row.operands.get((row.defs + index).min(repeating.unwrap_or(usize::MAX)));
    match info.map(|info| (info.ty.accepts.contains(Accepts::SGPR), info.ty.accepts.contains(Accepts::VGPR))) {
        _ if machine.has_tied_input && index == machine.explicit_sources(sources.len()) => Wish::Vector,
        Some((true, true))
            if !(machine.opcode.is(RowFlags::T16) && constant.bits() == 16 && user.target().uses_real_true16()) =>
        {
            Wish::Either
        }
        Some((_, true)) => Wish::Vector,
        _ => Wish::Scalar,
    }
}

fn wants_vgpr(constant: Value) -> bool {
    constant.users().take(USES_EXAMINED).map(|user| wish_of(user, constant)).find(|wish| *wish != Wish::Either)
        == Some(Wish::Vector)
}

pub(super) fn select(node: Value) -> Value {
    let (graph, target, vt) = (node.graph(), node.target(), node.vt());
    let signed = node.signed_constant().unwrap_or(0) as i64;
    let with = |opcode, value: i64| graph.instr(opcode).imm(value);
    match vt.bits() {
        1 => with(target.mask_ops().mov, signed).value(vt),
        64 => {
            let fits_literal = if vt == F64 { ValueType::F64 } else { ValueType::I64 }.fits_literal32(signed);
            if is_inline(node) || fits_literal || target.has(Feature::Literals64Bit) {
                let scalar = if is_inline(node) { Opcode::S_MOV_B64 } else { Opcode::S_MOV_B64_IMM_PSEUDO };
                return with(if wants_vgpr(node) { Opcode::V_MOV_B64_PSEUDO } else { scalar }, signed).value(vt);
            }
            graph.sequence(RegClass::SREG_64, vt, &[graph.scalar_constant(signed), graph.scalar_constant(signed >> 32)])
        }
        bits => dword_constant(node, if vt.is_float() && bits == 16 { signed & 0xffff } else { signed }),
    }
}

/// A move of `value`, to stand for a `node` of at most 32 bits.
pub fn dword_constant(node: Value<'_>, value: i64) -> Value<'_> {
    let with = |opcode| node.graph().instr(opcode).imm(value);
    match wants_vgpr(node) {
        true if node.bits() == 16 && node.target().uses_real_true16() => with(Opcode::V_MOV_B16),
        true => with(Opcode::V_MOV_B32).encoded(wavebolt_mir::Encoding::E32),
        false => with(Opcode::S_MOV_B32),
    }
    .value(node.vt())
}
