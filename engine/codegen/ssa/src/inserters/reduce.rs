//! Reductions across a wave: arithmetic on the number of lanes for a uniform value, and otherwise a loop over them.

use wavebolt_mir::Opcode::*;
use wavebolt_mir::*;

use super::arithmetic::scalar_add_64;
use crate::build::{Build, plain};
use crate::legalize::legalize;

const WORD: RegClass = RegClass::SREG_32;

/// The operation, then its step and identity for 32 bits and for 64.
#[rustfmt::skip]
const STEPS: [(&str, [(Opcode, i64); 2]); 13] = [
    ("UMIN", [(S_MIN_U32, -1), (V_CMP_LT_U64, -1)]),
    ("MIN", [(S_MIN_I32, i32::MAX as i64), (V_CMP_LT_I64, i64::MAX)]),
    ("UMAX", [(S_MAX_U32, 0), (V_CMP_GT_U64, 0)]),
    ("MAX", [(S_MAX_I32, i32::MIN as i64), (V_CMP_GT_I64, i64::MIN)]),
    ("ADD", [(S_ADD_I32, 0), (S_ADD_U64_PSEUDO, 0)]),
    ("SUB", [(S_SUB_I32, 0), (S_SUB_U64_PSEUDO, 0)]),
    ("AND", [(S_AND_B32, -1), (S_AND_B64, -1)]),
    ("OR", [(S_OR_B32, 0), (S_OR_B64, 0)]),
    ("XOR", [(S_XOR_B32, 0), (S_XOR_B64, 0)]),
    ("FMIN", [(V_MIN_F32, 0x7fc0_0000); 2]),
    ("FMAX", [(V_MAX_F32, 0x7fc0_0000); 2]),
    ("FADD", [(V_ADD_F32, i32::MIN as i64); 2]),
    ("FSUB", [(V_SUB_F32, 0); 2]),
];

pub fn expand(f: &mut MachineFunction, id: InstId) -> Result<()> {
    let name = f[id].opcode.name();
    let (operation, is_wide) = (name.split('_').nth(2).unwrap_or_default(), name.ends_with("64"));
    let Some(row) = STEPS.iter().find(|row| row.0 == operation) else { return Ok(()) };
    let (step, identity) = row.1[usize::from(is_wide)];
    let source = plain(f[id].ops[1]);
    let total =
        if f.is_vector(&source) { over_lanes(f, id, step, identity, is_wide) } else { of_uniform(f, id, step)? };
    let opcode = if f.is_vector(&source) || total != source {
        COPY
    } else if is_wide {
        S_MOV_B64
    } else {
        S_MOV_B32
    };
    f.replace(id, f.make(opcode, [f[id].ops[0], total]));
    Ok(())
}

fn by_wave_size(f: &MachineFunction, wave32: Opcode, wave64: Opcode) -> Opcode {
    if f.target.is_wave32() { wave32 } else { wave64 }
}

fn active_lanes(f: &mut MachineFunction, pos: Pos) -> VReg {
    f.emit(pos, f.target.wave_mask_class(), f.target.mask_ops().mov, ops![f.target.exec()])
}

fn pair(f: &mut MachineFunction, pos: Pos, parts: [VReg; 2]) -> VReg {
    let whole = f.new_vreg(RegClass::SREG_64);
    f.build_sequence(pos, whole, &parts);
    whole
}

fn of_uniform(f: &mut MachineFunction, id: InstId, step: Opcode) -> Result<Operand> {
    let (pos, source) = (Pos::Before(id), plain(f[id].ops[1]));
    let is_idempotent = ["MIN", "MAX", "CMP", "AND", "_OR"].iter().any(|word| step.name().contains(word));
    if is_idempotent {
        return Ok(source);
    }
    let lanes = active_lanes(f, pos);
    let count = f.emit(pos, WORD, by_wave_size(f, S_BCNT1_I32_B32, S_BCNT1_I32_B64), ops![lanes]);
    let mut word = |opcode, a: Operand, b: Operand| Operand::from(f.emit(pos, WORD, opcode, [a, b]));
    let (count, zero) = (Operand::from(count), Operand::from(0));
    let factor = match step {
        S_XOR_B32 | S_XOR_B64 => word(S_AND_B32, count, 1.into()),
        S_SUB_U64_PSEUDO => word(S_SUB_I32, zero, count),
        _ => count,
    };
    match step {
        S_ADD_I32 | S_XOR_B32 => return Ok(word(S_MUL_I32, source, factor)),
        S_SUB_I32 => {
            let negated = word(S_SUB_I32, zero, source);
            return Ok(word(S_MUL_I32, negated, factor));
        }
        V_ADD_F32 | V_SUB_F32 => {
            let times = f.emit(pos, RegClass::VGPR_32, V_CVT_F32_I32, [factor]);
            let signed = source.with_mods(if step == V_SUB_F32 { Mods::NEG } else { Mods::empty() });
            let product = f.emit(pos, RegClass::VGPR_32, V_MUL_F32, [signed, times.into()]);
            f.def(product).map_or(Ok(()), |multiply| legalize(f, multiply))?;
            return Ok(f.emit_first_lane(pos, product).into());
        }
        _ => {}
    }
    let [low, high] = [0, 1].map(|half| f.emit_half(pos, source, half, WORD));
    let borrowed = (step == S_SUB_U64_PSEUDO).then(|| {
        let sign = f.emit(pos, WORD, S_ASHR_I32, ops![factor, 31]);
        f.emit(pos, WORD, S_MUL_I32, ops![low, sign])
    });
    let bottom = f.emit(pos, WORD, S_MUL_I32, [low, factor]);
    let carry = (step != S_XOR_B64).then(|| high_product(f, pos, low, factor));
    let top = f.emit(pos, WORD, S_MUL_I32, [high, factor]);
    let terms = carry.into_iter().chain([top]).chain(borrowed);
    let top = terms.reduce(|sum, term| f.emit(pos, WORD, S_ADD_U32, ops![sum, term])).unwrap_or(top);
    Ok(pair(f, pos, [bottom, top]).into())
}

fn high_product(f: &mut MachineFunction, pos: Pos, a: Operand, b: Operand) -> VReg {
    if S_MUL_HI_U32.exists_on(&f.target) {
        return f.emit(pos, WORD, S_MUL_HI_U32, [a, b]);
    }
    let a = f.emit(pos, RegClass::VGPR_32, V_MOV_B32, [a]);
    let product = f.emit(pos, RegClass::VGPR_32, V_MUL_HI_U32, ops![a, b]);
    f.emit_first_lane(pos, product)
}

/// Leaves the pseudo instruction at the start of the block after the loop.
fn over_lanes(f: &mut MachineFunction, id: InstId, step: Opcode, identity: i64, is_wide: bool) -> Operand {
    let (head, source, masks) = (f.block_of(id), plain(f[id].ops[1]), f.target.wave_mask_class());
    let class = if is_wide { RegClass::SREG_64 } else { WORD };
    let all = active_lanes(f, Pos::Before(id));
    let start = f.emit(Pos::Before(id), class, if is_wide { S_MOV_B64_IMM_PSEUDO } else { S_MOV_B32 }, ops![identity]);
    let branch = f.build(Pos::Before(id), S_CBRANCH_SCC1, ops![head]);
    let body = f.split_block(Pos::Before(branch));
    let rest = f.split_block(Pos::Before(id));
    f.set_operand(branch, 0, body);
    f.remove_edge(body, rest);
    [body, rest].into_iter().for_each(|to| f.add_edge(body, to, Probability::HALF));
    let (pos, total, remaining) = (Pos::Before(branch), f.new_vreg(class), f.new_vreg(masks));
    let so_far = f.emit(pos, class, PHI, ops![start, head, total, body]);
    let waiting = f.emit(pos, masks, PHI, ops![all, head, remaining, body]);
    let lane = f.emit(pos, WORD, by_wave_size(f, S_FF1_I32_B32, S_FF1_I32_B64), ops![waiting]);
    let read =
        |f: &mut MachineFunction, dword: Operand| f.emit(pos, RegClass::SREG_32_XM0, V_READLANE_B32, ops![dword, lane]);
    let value = if is_wide {
        let halves = [0, 1].map(|half| f.emit_half(pos, source, half, RegClass::VGPR_32));
        let halves = halves.map(|half| read(f, half));
        pair(f, pos, halves)
    } else {
        read(f, source)
    };
    if step.is(Flags::COMPARE) {
        let bound = f.emit_copy(pos, RegClass::VREG_64, so_far);
        let wins = f.emit(pos, masks, step, ops![value, bound]);
        f.emit(pos, masks, f.target.mask_ops().and, ops![wins, waiting]);
        f.build(pos, S_CSELECT_B64, ops![total, value, so_far]);
    } else if step.is_valu() {
        let value = f.emit(pos, RegClass::VGPR_32, V_MOV_B32, ops![value]);
        let combined = f.emit(pos, RegClass::VGPR_32, step, ops![so_far, value]);
        f.set_class(total, RegClass::SREG_32_XM0);
        f.build(pos, V_READFIRSTLANE_B32, ops![total, combined]);
    } else {
        let combine = f.build(pos, step, ops![total, so_far, value]);
        if step.is(Flags::PSEUDO) {
            scalar_add_64(f, combine);
        }
    }
    f.build(pos, by_wave_size(f, S_BITSET0_B32, S_BITSET0_B64), ops![remaining, lane, waiting]);
    super::arithmetic::test_mask(f, pos, remaining.into());
    total.into()
}
