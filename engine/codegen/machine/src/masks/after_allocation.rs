//! `si-optimize-exec-masking`: folds saving, narrowing and setting EXEC into `s_*_saveexec`, and from gfx10.3
//! a comparison that only feeds one of those into `v_cmpx`. Also turns the `_term` forms back into ordinary ones.

use wavebolt_mir::{Opcode::*, *};

use crate::liveness::LiveRegs;

/// How far back from the end of a block a copy to EXEC is looked for.
const COPY_LIMIT: usize = 5;
/// How far back from a `saveexec` its comparison is looked for.
const COMPARE_LIMIT: usize = 20;

pub fn run(f: &mut MachineFunction) -> Result<()> {
    for block in f.block_list() {
        let start = lower_terminators(f, block);
        let nearby = std::iter::successors(start, |&id| f.prev(id)).take(COPY_LIMIT);
        let exec = f.target.exec();
        if let Some(set) = nearby.into_iter().find(|&id| moved(&f[id]).is_some_and(|(to, _)| to == exec)) {
            fold_save(f, set);
        }
    }
    let masks = f.target.mask_ops();
    for id in f.find_opcodes(&[masks.or_saveexec, masks.and_saveexec]) {
        if f[id].opcode == masks.or_saveexec {
            fold_or_xor(f, id)
        } else {
            fold_compare(f, id)
        };
    }
    Ok(())
}

/// Returns the lowest instruction that is not a terminator any more.
fn lower_terminators(f: &mut MachineFunction, block: BlockId) -> Option<InstId> {
    for id in std::iter::successors(f.first_terminator(block), |&id| f.next(id)).collect::<Vec<_>>() {
        if let Some(opcode) = f[id].opcode.without_terminator() {
            let is_copy = matches!(opcode, S_MOV_B32 | S_MOV_B64) && f[id].ops[1].is_reg();
            f.edit(id, |inst| inst.opcode = if is_copy { COPY } else { opcode });
        }
    }
    f.insts_rev(block).find(|&id| !f[id].is_terminator())
}

/// The destination and source of a move between registers.
fn moved(inst: &Inst) -> Option<(PhysReg, PhysReg)> {
    matches!(inst.opcode, COPY | S_MOV_B32 | S_MOV_B64).then(|| inst.ops[0].phys().zip(inst.ops[1].phys()))?
}

fn saveexec_form(opcode: Opcode) -> Option<Opcode> {
    let (operation, width) = opcode.name().rsplit_once('_')?;
    Opcode::by_name(&format!("{operation}_SAVEEXEC_{width}"))
}

/// `x = exec; y = x op z; exec = y` becomes `x = saveexec_op z`.
fn fold_save(f: &mut MachineFunction, set: InstId) -> Option<()> {
    let (exec, (_, narrowed)) = (f.target.exec(), moved(&f[set])?);
    let is_live_out = LiveRegs::into_successors(f, f.block_of(set)).is_live(narrowed);
    let Some((save, saved)) =
        f.insts_before(set).take(25).find_map(|id| Some((id, moved(&f[id]).filter(|copy| copy.1 == exec)?.0)))
    else {
        // With nothing saved, the operation can at least write EXEC itself.
        let operation =
            f.prev(set).filter(|&id| saveexec_form(f[id].opcode).is_some() && f[id].ops[0].phys() == Some(narrowed))?;
        if f[operation].reads(exec) && !LiveRegs::after(f, set).is_live(narrowed) {
            f.set_operand(operation, 0, exec);
            f.erase(set);
        }
        return None;
    };
    let (mut operation, mut readers) = (None, Vec::new());
    for id in f.insts_after(save).take_while(|&id| id != set) {
        let inst = &f[id];
        match operation {
            Some(_) if inst.reads(exec) || f.modifies(inst, narrowed) => return None,
            Some(_) => readers.extend(inst.reads(narrowed).then_some(id)),
            None if f.modifies(inst, narrowed) && inst.reads(saved) => {
                operation = Some((id, saveexec_form(inst.opcode)?))
            }
            None if f.modifies(inst, narrowed) || inst.reads(saved) => return None,
            None => {}
        }
    }
    let (operation, opcode) = operation.filter(|_| !is_live_out)?;
    let other = match f[operation].explicit() {
        [_, first, second] if first.phys() == Some(saved) => *second,
        [_, first, second] if second.phys() == Some(saved) && f[operation].is(Flags::COMMUTABLE) => *first,
        _ => return None,
    };
    f.replace(operation, f.make(opcode, ops![saved, other.as_source()]));
    f.erase(save);
    f.erase(set);
    for id in readers {
        f.edit(id, |inst| {
            inst.ops.iter_mut().filter(|op| op.phys() == Some(narrowed)).for_each(|op| op.set_value(exec))
        });
    }
    Some(())
}

/// `x = or_saveexec y; exec ^= x` becomes `x = andn2_saveexec y`.
fn fold_or_xor(f: &mut MachineFunction, id: InstId) -> Option<()> {
    let (masks, exec) = (f.target.mask_ops(), f.target.exec());
    let xor = f.next(id).filter(|&next| f[next].opcode == masks.xor && f[next].ops[0].phys() == Some(exec))?;
    if f[xor].reads(exec) && f[xor].reads(f[id].ops[0].reg()?) {
        f.edit(id, |inst| inst.opcode = masks.andn2_saveexec);
        f.erase(xor);
    }
    Some(())
}

/// `c = v_cmp; x = and_saveexec c` becomes `x = exec; v_cmpx`.
fn fold_compare(f: &mut MachineFunction, save: InstId) -> Option<()> {
    let exec = f.target.exec();
    let (saved, condition) =
        f[save].ops[0].phys().zip(f[save].ops[1].phys()).filter(|_| f.target.has(Feature::Gfx103Insts))?;
    let compare = f
        .insts_before(save)
        .take(COMPARE_LIMIT)
        .find(|&id| f.modifies(&f[id], condition) || f.modifies(&f[id], exec))?;
    let inst = &f[compare];
    let opcode = Opcode::by_name(&inst.opcode.name().replacen("V_CMP_", "V_CMPX_", 1))
        .filter(|&opcode| opcode != inst.opcode && !opcode.name().contains("_CLASS_"))?;
    let sources = [inst.ops[1], inst.ops[2]];
    let is_disturbed = |id: InstId| {
        f[id].reads(condition) || sources.iter().filter_map(Operand::phys).any(|reg| f.modifies(&f[id], reg))
    };
    let is_possible = inst.encoding == Encoding::E64
        && inst.ops[0].phys() == Some(condition)
        && !sources.iter().any(|op| op.phys().is_some_and(|reg| reg.overlaps(saved)))
        && !f.insts_after(compare).take_while(|&id| id != save).any(is_disturbed)
        && !LiveRegs::after(f, save).is_live(condition);
    if is_possible {
        let narrowing = f.make(opcode, [Operand::OFF, sources[0], sources[1]]).with_fields(inst.fields).at(inst.origin);
        f.insert(Pos::After(save), narrowing);
        f.replace(save, f.make(f.target.mask_ops().mov, ops![saved, exec]));
        f.erase(compare);
    }
    Some(())
}
