//! Keeps accumulators in AGPRs, rather than passing them through VGPRs on the way.

use wavebolt_mir::Opcode::*;
use wavebolt_mir::*;

use crate::build::{Build, plain};
use crate::query::{def_of, input_indices, is_foldable_copy};

/// What a chain of whole copies starts from.
fn origin(f: &MachineFunction, op: Operand) -> Operand {
    let source = |op: &Operand| {
        let def = Some(&f[def_of(f, op)?]).filter(|def| is_foldable_copy(def) && op.sub.is_none())?;
        Some(plain(def.ops[1])).filter(|source| source.vreg().is_some() || source.imm().is_some())
    };
    std::iter::successors(Some(plain(op)), source).last().unwrap_or(op)
}

/// Turns a copy of a tuple into AGPRs into a tuple of AGPRs, so that constants can be written straight to them.
pub fn build_in_place(f: &mut MachineFunction, copy: InstId) -> bool {
    let (result, source) = (f[copy].ops[0], f[copy].ops[1]);
    let is_wanted = f[copy].is_copy() && f.bank(&result) == Some(Bank::Agpr) && source.sub.is_none();
    let Some(sequence) = def_of(f, &source).filter(|&def| is_wanted && f[def].opcode == REG_SEQUENCE) else {
        return false;
    };
    let (mut operands, mut via_vgprs) = (f[sequence].ops.clone(), Vec::<(Operand, VReg)>::new());
    operands[0] = result;
    for index in input_indices(&f[sequence]) {
        let (pos, input) = (Pos::Before(copy), plain(operands[index]));
        let (start, class) = (origin(f, input), f.operand_class(&input).unwrap_or(RegClass::VGPR_32));
        let start = if start.is_reg()
            || (class.dwords() == 1 && start.imm().is_some_and(|value| ValueType::I32.is_inline(value, &f.target)))
        {
            start
        } else {
            input
        };
        start.vreg().into_iter().for_each(|reg| f.clear_kill_flags(reg));
        operands[index] = if !start.is_reg() {
            f.emit(pos, RegClass::agpr(32), V_ACCVGPR_WRITE_B32, [start]).into()
        } else if f.is_sgpr(&start) {
            let known = via_vgprs.iter().find(|entry| entry.0.same_value(&start)).map(|entry| entry.1);
            let moved = known.unwrap_or_else(|| f.emit_copy(pos, class.in_bank(Bank::Vgpr), start));
            via_vgprs.push((start, moved));
            moved.into()
        } else {
            start
        };
    }
    f.replace(copy, f.make(REG_SEQUENCE, operands));
    true
}

/// A tuple of copies of AGPRs, whose one user can read AGPRs, is built from them directly.
pub fn read_in_place(f: &mut MachineFunction, sequence: InstId) -> Option<()> {
    let tuple =
        f[sequence].ops[0].vreg().filter(|&reg| f.target.has(Feature::Gfx90aInsts) && f.class(reg).is_vgpr())?;
    let agpr = |index: usize| {
        let input = plain(f[sequence].ops[index]);
        let start = if f.bank(&input) == Some(Bank::Agpr) { input } else { origin(f, input) };
        (f.bank(&start) == Some(Bank::Agpr)).then_some([start, f[sequence].ops[index + 1]])
    };
    let inputs: Vec<[Operand; 2]> = input_indices(&f[sequence]).map(agpr).collect::<Option<_>>()?;
    let only_use = |reg: VReg| Some(f.uses(reg)).filter(|uses| uses.len() == 1).map(|uses| uses[0]);
    let (mut user, mut index) = only_use(tuple)?;
    while f[user].is_copy() && f[user].ops[index].sub.is_none() {
        (user, index) = only_use(f[user].ops[0].vreg()?)?;
    }
    let takes_data = f[user].info(index)?.ty.accepts.contains(Accepts::DATA)
        && f[user].row().defs == 0
        && !f[user].is(Flags::TWO_OFFSETS);
    (takes_data && f[user].ops[index].sub.is_none()).then_some(())?;
    inputs.iter().filter_map(|input| input[0].vreg()).for_each(|reg| f.clear_kill_flags(reg));
    let built =
        f.emit(Pos::Before(sequence), f.class(tuple).in_bank(Bank::Agpr), REG_SEQUENCE, inputs.into_iter().flatten());
    f.set_operand(user, index, built);
    Some(())
}

/// A load whose result only ever goes to AGPRs writes them itself.
pub fn load_in_place(f: &mut MachineFunction, load: InstId) -> Option<()> {
    let takes_agprs =
        f[load].info(0)?.ty.accepts.contains(Accepts::DATA) && !f[load].may_store() && !f[load].ops[0].is_tied();
    let result =
        f[load].ops[0].vreg().filter(|&reg| takes_agprs && f[load].ops[0].is_def() && !f.users(reg).is_empty())?;
    let mut moved = vec![result];
    for position in 0.. {
        let Some(&reg) = moved.get(position) else { break };
        for inst in f.users(reg).iter().map(|&user| &f[user]) {
            let next = inst.ops[0].vreg().filter(|_| matches!(inst.opcode, COPY | REG_SEQUENCE))?;
            moved.extend((!f.class(next).is_agpr() && !moved.contains(&next)).then_some(next));
        }
    }
    moved.into_iter().for_each(|reg| f.set_class(reg, f.class(reg).in_bank(Bank::Agpr)));
    Some(())
}
