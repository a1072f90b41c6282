//! Folding negation, absolute value and the choice of a register's half into an instruction's source.

use wavebolt_mir::{Feature, Flags as RowFlags, Mods, Opcode, RegClass, SubReg, ValueType};

use crate::constants::is_inline;
use crate::graph::*;

/// Appends `source` to the instruction, with whatever modifiers that operand can take.
pub fn add_source<'g>(instr: &mut Instr<'g>, source: Value<'g>) {
    let opcode = instr.machine.opcode;
    let Some(info) = opcode.row().operands.get(opcode.row().defs + instr.source_count()) else {
        return instr.push(source, Mods::empty());
    };
    let is_packed = matches!(
        info.ty.value,
        ValueType::PackedI16 | ValueType::PackedF16 | ValueType::PackedBf16 | ValueType::Packed32
    );
    let (value, mods) = match opcode {
        _ if !opcode.is_valu() => (source, Mods::empty()),
        _ if opcode.is(RowFlags::MIX) && source.immediate() == Some(wavebolt_mir::OperandKind::Imm(1 << 31)) => {
            (source.graph().immediate(0), Mods::NEG)
        }
        _ if opcode.is(RowFlags::MIX) && !info.tied => mix_source(source),
        _ if opcode.is(RowFlags::PACKED) && is_packed => packed_source(source, opcode),
        _ if opcode.is(RowFlags::PACKED) => (source, Mods::OP_SEL_HI),
        _ if !info.ty.float_modifiers || info.tied => (source, Mods::empty()),
        // The carry mask takes the place of the bits for absolute values.
        Opcode::V_DIV_SCALE_F32 | Opcode::V_DIV_SCALE_F64 => peel(source, Op::FNeg, Mods::NEG),
        Opcode::V_CNDMASK_B32 if source.bits() != 32 || source.vt().is_vector() => (source, Mods::empty()),
        Opcode::V_CNDMASK_B32 | Opcode::V_CNDMASK_B16 | Opcode::V_SET_INACTIVE_B32 => sign_modifiers(source, false),
        Opcode::V_CMP_CLASS_F16 | Opcode::V_CMP_CLASS_F32 | Opcode::V_CMP_CLASS_F64 => sign_modifiers(source, false),
        _ => sign_modifiers(source, true),
    };
    instr.push(value, mods);
}

fn peel(value: Value<'_>, op: Op, mods: Mods) -> (Value<'_>, Mods) {
    value.unary(op).map_or((value, Mods::empty()), |inner| (inner, mods))
}

/// An instruction that `computes` flushes and quiets its sources anyway, so `-0 - x` is as good as a negation.
fn sign_modifiers(source: Value<'_>, computes: bool) -> (Value<'_>, Mods) {
    let subtracted = source.binary(Op::FSub).filter(|[zero, _]| computes && zero.is_float(-0.0));
    let (value, negated) =
        subtracted.map_or_else(|| peel(source, Op::FNeg, Mods::NEG), |[_, value]| (value, Mods::NEG));
    let (value, absolute) = peel(value, Op::FAbs, Mods::ABS);
    // A selection also takes in integer operations on the sign bit.
    let on_sign_bit = match (value.op(), value.operands().nth(1).and_then(|mask| mask.constant())) {
        _ if computes || value.vt() != I32 || !(negated | absolute).is_empty() => None,
        (Op::Xor, Some(0x8000_0000)) => Some(Mods::NEG),
        (Op::And, Some(0x7fff_ffff)) => Some(Mods::ABS),
        (Op::Or, Some(0x8000_0000)) => Some(Mods::NEG | Mods::ABS),
        _ => None,
    };
    on_sign_bit.map_or((value, negated | absolute), |mods| (value.arg(0), mods))
}

/// The dword whose high half `value` is.
pub fn high_half_of(value: Value) -> Option<Value> {
    let shifted = value.without_bitcasts().unary(Op::Truncate)?;
    shifted
        .shift_by(Op::Srl)
        .filter(|&(source, amount)| amount == 16 && source.bits() == 32)
        .map(|it| it.0.without_bitcasts())
}

/// The register that holds one lane of a packed operand, and whether the lane is its high half.
fn lane_source(lane: Value<'_>) -> (Value<'_>, bool) {
    let lane = lane.without_bitcasts();
    let is_in_first_pair = |&(vector, index): &(Value, u32)| vector.vt().lanes() == 2 || lane.bits() == 32 && index < 2;
    if let Some((vector, index)) = lane.extracted_lane().filter(is_in_first_pair) {
        return (vector.without_bitcasts(), index == 1);
    }
    let low = || lane.unary(Op::Truncate).filter(|source| source.bits() == 32).map_or(lane, Value::without_bitcasts);
    high_half_of(lane).filter(|_| lane.bits() == 16).map_or_else(|| (low(), false), |dword| (dword, true))
}

fn packed_source(source: Value<'_>, opcode: Opcode) -> (Value<'_>, Mods) {
    let (vector, mut mods) = peel(source, Op::FNeg, Mods::NEG | Mods::NEG_HI);
    let plain = (vector, mods | Mods::OP_SEL_HI);
    let has_hazard =
        opcode.is(RowFlags::DOT) && (source.target_has(Feature::Gfx940Insts) || source.target_has(Feature::Gfx11Insts));
    if !vector.is(Op::BuildVector) || vector.vt().lanes() != 2 || has_hazard {
        return plain;
    }
    let [low, high] =
        [(0, Mods::NEG, Mods::OP_SEL), (1, Mods::NEG_HI, Mods::OP_SEL_HI)].map(|(index, negate, choose)| {
            let (lane, negated) = peel(vector.arg(index).without_bitcasts(), Op::FNeg, negate);
            let (register, is_high) = lane_source(lane);
            mods ^= negated | if is_high { choose } else { Mods::empty() };
            register
        });
    let graph = source.graph();
    match low {
        _ if low != high || low.is(Op::Undef) => plain,
        _ if is_inline(low) && vector.bits() == 64 => {
            (graph.immediate(low.signed_constant().unwrap_or(0) as i64), mods)
        }
        _ if is_inline(low) => plain,
        // Both lanes come from one register, so nothing needs packing.
        _ if low.bits() == 32 && vector.bits() == 64 => {
            let class = if low.is_divergent() { RegClass::VREG_64 } else { RegClass::SREG_64 };
            (graph.sequence(class, vector.vt(), &[low, graph.undef(I32)]), mods)
        }
        _ if low.bits() > 64 => (low.part(SubReg::dwords(0, 2), vector.vt()), mods),
        _ => (widened(low), mods),
    }
}

/// A 16-bit value as the low half of a dword, where halves are registers of their own.
fn widened(value: Value) -> Value {
    if value.bits() > 16 || value.is(Op::Const) || !value.target().uses_real_true16() {
        return value;
    }
    let graph = value.graph();
    let sequence =
        graph.instr(Opcode::REG_SEQUENCE).arg(value).imm(SubReg::LO16).arg(graph.undef(I16)).imm(SubReg::HI16);
    sequence.result(Destination::Class(RegClass::VGPR_32)).value(I32)
}

/// A source of a `mix` instruction, which can convert either half of a register from half precision.
pub fn mix_source(source: Value<'_>) -> (Value<'_>, Mods) {
    let (value, mut mods) = sign_modifiers(source, true);
    let Some(mut half) = value.unary(Op::FpExtend).filter(|half| half.vt() == F16) else { return (value, mods) };
    // The absolute value is taken first, so an outer one hides what is inside.
    if !mods.contains(Mods::ABS) {
        let (inner, more) = sign_modifiers(half, true);
        (half, mods) = (inner, mods ^ more);
    }
    match high_half_of(half) {
        Some(dword) => (dword, mods | Mods::OP_SEL_HI | Mods::OP_SEL),
        None if source.target().uses_real_true16() => (widened(lane_source(half).0), mods | Mods::OP_SEL_HI),
        None => (half, mods | Mods::OP_SEL_HI),
    }
}
