//! Removes a scalar compare whose answer the instruction before it has already left in SCC.

use wavebolt_mir::Opcode::*;
use wavebolt_mir::*;

use crate::query::{constant_value, def_of};

pub fn optimize(f: &mut MachineFunction, id: InstId) -> bool {
    if !f[id].opcode.is_salu() {
        return false;
    }
    let local_def =
        def_of(f, &f[id].ops[0]).filter(|&def| f.block_of(def) == f.block_of(id) && f[id].ops[0].sub.is_none());
    let Some((def, value)) = local_def.zip(constant_value(f, &f[id].ops[1])) else { return false };
    if f.insts_after(def).take_while(|&other| other != id).any(|other| f.modifies(&f[other], PhysReg::SCC)) {
        return false;
    }
    let is_redundant = test_bit(f, id, def, value).is_some()
        || (value == 0
            && matches!(f[id].opcode, S_CMP_LG_U32 | S_CMP_LG_I32 | S_CMP_LG_U64)
            && leaves_nonzero_in_scc(&f[def]));
    if is_redundant {
        f.erase(id);
        if let Some(index) = f[def].ops.iter().position(|op| op.is_def() && op.phys() == Some(PhysReg::SCC)) {
            f.set_op_flags(def, index, OpFlags::DEAD, false);
        }
        drop_joined_halves(f, def);
    }
    is_redundant
}

fn leaves_nonzero_in_scc(inst: &Inst) -> bool {
    const FAMILIES: [&str; 19] = [
        "ABS", "ABSDIFF", "AND", "ANDN2", "ASHR", "BCNT0", "BCNT1", "BFE", "LSHL", "LSHR", "NAND", "NOR", "NOT", "OR",
        "ORN2", "QUADMASK", "WQM", "XNOR", "XOR",
    ];
    let family = inst.opcode.name().split('_').nth(1).unwrap_or_default();
    let is_bitwise = inst.opcode.is_salu() && FAMILIES.contains(&family) && !inst.writes(PhysReg::EXEC);
    is_bitwise
        || (matches!(inst.opcode, S_CSELECT_B32 | S_CSELECT_B64)
            && inst.ops[1].imm().is_some_and(|value| value != 0)
            && inst.ops[2].imm() == Some(0))
}

/// An OR of the two halves of a selected mask only repeats the condition that SCC still holds.
fn drop_joined_halves(f: &mut MachineFunction, or: InstId) {
    let half = |index: usize, sub| {
        def_of(f, &f[or].ops[index]).map(|def| &f[def]).filter(|def| def.is_copy() && def.ops[1].sub == sub)?.ops[1]
            .vreg()
    };
    if f[or].opcode != S_OR_B32 || !f[or].ops[0].vreg().is_some_and(|reg| f.users(reg).is_empty()) {
        return;
    }
    let whole = half(1, SubReg::SUB0).filter(|&reg| half(2, SubReg::SUB1) == Some(reg));
    let select = whole
        .and_then(|reg| f.def(reg))
        .filter(|&def| f[def].opcode == S_CSELECT_B64 && leaves_nonzero_in_scc(&f[def]));
    if select.is_some_and(|select| f.insts_after(select).find(|&id| f.modifies(&f[id], PhysReg::SCC)) == Some(or)) {
        f.erase(or);
    }
}

/// A compare of `x & bit` with zero or that bit is the AND's own SCC, or a bit test if nothing else uses the AND.
fn test_bit(f: &mut MachineFunction, compare: InstId, and: InstId, value: i64) -> Option<()> {
    let (wants_set, is_reversible, is_signed) = match f[compare].opcode {
        S_CMP_EQ_U32 | S_CMP_EQ_I32 | S_CMP_EQ_U64 => (true, true, false),
        S_CMP_LG_U32 | S_CMP_LG_I32 | S_CMP_LG_U64 => (false, true, false),
        opcode @ (S_CMP_GE_U32 | S_CMP_GE_I32) => (true, false, opcode == S_CMP_GE_I32),
        opcode @ (S_CMP_GT_U32 | S_CMP_GT_I32) => (false, false, opcode == S_CMP_GT_I32),
        _ => return None,
    };
    let (width, tests) = match f[and].opcode {
        S_AND_B32 => (32, [S_BITCMP1_B32, S_BITCMP0_B32]),
        S_AND_B64 => (64, [S_BITCMP1_B64, S_BITCMP0_B64]),
        _ => return None,
    };
    let bits = |value: i64| value as u64 & (u64::MAX >> (64 - width));
    let single = |index: usize| constant_value(f, &f[and].ops[index]).map(bits).filter(|mask| mask.is_power_of_two());
    let (mask, tested) = single(1).map(|mask| (mask, 2)).or(single(2).map(|mask| (mask, 1)))?;
    let is_reversed = bits(value) != if wants_set { mask } else { 0 };
    let is_only_use = f.has_one_use(f[and].ops[0].vreg()?);
    if (is_signed && mask.ilog2() == width - 1)
        || (is_reversed && !(is_reversible && is_only_use && bits(value) & !mask == 0))
    {
        return None;
    }
    if is_only_use {
        f.replace(and, f.make(tests[usize::from(is_reversed)], ops![f[and].ops[tested].as_source(), mask.ilog2()]));
    }
    Some(())
}
