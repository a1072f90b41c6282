//! 64-bit additions and selects, and scalar additions whose carries are lane masks.

use wavebolt_mir::Opcode::*;
use wavebolt_mir::*;

use crate::build::{Build, plain};
use crate::legalize::{legalize, read_first_lanes};
use crate::query::through_copies;

fn operands(f: &MachineFunction, id: InstId) -> [Operand; 3] {
    [f[id].ops[0], plain(f[id].ops[1]), plain(f[id].ops[2])]
}

/// The class in which a half of `source` is copied.
fn half_class(f: &MachineFunction, source: Operand) -> RegClass {
    f.operand_class(&source).map_or(RegClass::VGPR_32, |class| class.sub_class(SubReg::SUB0))
}

/// Both low halves, then both high ones. As in LLVM, the halves of `a` get the class of a low half.
fn emit_halves(f: &mut MachineFunction, pos: Pos, a: Operand, b: Operand) -> [[Operand; 2]; 2] {
    let classes = [half_class(f, a).limited(Limits::NO_EXEC_HI), half_class(f, b)];
    [0, 1].map(|index| [f.emit_half(pos, a, index, classes[0]), f.emit_half(pos, b, index, classes[1])])
}

pub fn scalar_add_64(f: &mut MachineFunction, id: InstId) {
    let (pos, adds, [result, a, b]) = (Pos::Before(id), f[id].opcode == S_ADD_U64_PSEUDO, operands(f, id));
    if S_ADD_U64.exists_on(&f.target) {
        f.build(pos, if adds { S_ADD_U64 } else { S_SUB_U64 }, [result, a, b]);
    } else {
        let [low, high] = [RegClass::SREG_32; 2].map(|class| f.new_vreg(class));
        let [a, b] = [a, b].map(|source| [0, 1].map(|index| f.emit_half(pos, source, index, RegClass::SREG_32)));
        f.build(pos, if adds { S_ADD_U32 } else { S_SUB_U32 }, ops![low, a[0], b[0]]);
        f.build(pos, if adds { S_ADDC_U32 } else { S_SUBB_U32 }, ops![high, a[1], b[1]]);
        f.build_sequence(pos, result, &[low, high]);
    }
    f.erase(id);
}

pub fn vector_add_64(f: &mut MachineFunction, id: InstId) -> Result<()> {
    let (pos, adds, [result, a, b]) = (Pos::Before(id), f[id].opcode == V_ADD_U64_PSEUDO, operands(f, id));
    let made = if V_ADD_U64.exists_on(&f.target) {
        vec![f.build(pos, if adds { V_ADD_U64 } else { V_SUB_U64 }, [result, a, b])]
    } else if adds && V_LSHL_ADD_U64.exists_on(&f.target) {
        vec![f.build(pos, V_LSHL_ADD_U64, ops![result, a, 0, b])]
    } else {
        let [low, high] = [RegClass::VGPR_32; 2].map(|class| f.new_vreg(class));
        let [carry, unused] = [f.target.wave_mask_class(); 2].map(|class| Operand::from(f.new_vreg(class)));
        let [lows, highs] = emit_halves(f, pos, a, b);
        let (carry_in, unused) = (carry.with(OpFlags::KILL), unused.with(OpFlags::DEAD));
        let first = f.build(pos, if adds { V_ADD_CO_U32 } else { V_SUB_CO_U32 }, ops![low, carry, lows[0], lows[1]]);
        let second =
            f.build(pos, if adds { V_ADDC_U32 } else { V_SUBB_U32 }, ops![high, unused, highs[0], highs[1], carry_in]);
        f.build_sequence(pos, result, &[low, high]);
        vec![first, second]
    };
    f.erase(id);
    made.into_iter().try_for_each(|id| legalize(f, id))
}

pub fn scalar_carry(f: &mut MachineFunction, id: InstId) {
    read_first_lanes(f, id);
    let (pos, inst) = (Pos::Before(id), f[id].clone());
    if let Some(&carry) = inst.explicit().get(4) {
        // Logic that mixes a scalar condition with a vector comparison can set the bits of inactive lanes.
        if maker(f, carry).is_some_and(|it| it.opcode == PHI || is_mask_logic(it)) && !is_all_or_nothing(f, carry, 0) {
            f.emit(pos, f.target.bool_class(), f.target.mask_ops().and, ops![plain(carry), f.target.exec()]);
        } else {
            test_mask(f, pos, plain(carry));
        }
    }
    let opcode = match inst.opcode {
        S_UADDO_PSEUDO => S_ADD_U32,
        S_USUBO_PSEUDO => S_SUB_U32,
        S_ADD_CO_PSEUDO => S_ADDC_U32,
        _ => S_SUBB_U32,
    };
    f.erase(id);
    let pos = f.anchored(pos);
    f.insert(pos, f.make(opcode, [inst.ops[0], inst.ops[2], inst.ops[3]]).at(inst.origin));
    f.insert(pos, f.make(f.target.mask_ops().cselect, ops![inst.ops[1], -1, 0]).at(inst.origin));
}

/// The instruction that computes a value, before any copies.
fn maker(f: &MachineFunction, value: Operand) -> Option<&Inst> {
    f.def(through_copies(f, value.vreg()?)).map(|def| &f[def])
}

fn is_mask_logic(inst: &Inst) -> bool {
    inst.opcode.unit() == Unit::Salu && inst.writes(PhysReg::SCC) && inst.explicit().len() <= 3
}

/// Whether a mask has the same bit for every lane, active or not.
fn is_all_or_nothing(f: &MachineFunction, mask: Operand, depth: u32) -> bool {
    maker(f, mask).map_or(mask.imm().is_some(), |inst| {
        let sources_are = || inst.explicit()[1..].iter().all(|&source| is_all_or_nothing(f, source, depth + 1));
        inst.opcode == f.target.mask_ops().cselect
            || inst.is(Flags::MOVE_IMM)
            || depth < 6 && is_mask_logic(inst) && sources_are()
    })
}

/// Sets SCC if any bit of a lane mask is set.
pub fn test_mask(f: &mut MachineFunction, pos: Pos, mask: Operand) {
    if f.target.is_wave32() || S_CMP_LG_U64.exists_on(&f.target) {
        f.build(pos, if f.target.is_wave32() { S_CMP_LG_U32 } else { S_CMP_LG_U64 }, ops![mask, 0]);
    } else {
        let halves = [0, 1].map(|index| f.emit_half(pos, mask, index, half_class(f, mask)));
        let either = f.emit(pos, RegClass::SREG_32, S_OR_B32, halves);
        f.build(pos, S_CMP_LG_U32, ops![either, 0]);
    }
}

pub fn select_64(f: &mut MachineFunction, id: InstId) -> Result<()> {
    let (pos, [result, a, b]) = (Pos::Before(id), operands(f, id));
    let parts = [RegClass::VGPR_32; 2].map(|class| f.new_vreg(class));
    let mask = f.new_vreg(f.target.wave_mask_class());
    let halves = emit_halves(f, pos, a, b);
    f.build_copy(pos, mask, plain(f[id].ops[3]));
    let selects =
        [0, 1].map(|half| f.build(pos, V_CNDMASK_B32, ops![parts[half], halves[half][0], halves[half][1], mask]));
    f.build_sequence(pos, result, &parts);
    f.erase(id);
    // Left as they are, scalar inputs would overfill a constant bus of one slot.
    selects.into_iter().try_for_each(|id| legalize(f, id))
}
