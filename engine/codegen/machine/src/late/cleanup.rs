//! `machine-latecleanup`: drops a constant, or an address in the frame, that its register already holds.

use wavebolt_mir::*;

pub fn run(f: &mut MachineFunction) -> Result<()> {
    let frame = crate::frame::frame_register(f);
    let mut outgoing = SecondaryMap::<BlockId, Vec<InstId>>::new();
    for block in reverse_post_order(f) {
        let holds = |f: &MachineFunction, known: &[InstId], id: InstId| {
            known.iter().any(|&other| f[other].is_identical_to(&f[id]))
        };
        let mut known = f.preds(block).first().map_or(Vec::new(), |&pred| outgoing[pred].clone());
        known.retain(|&id| f.preds(block).iter().all(|&pred| holds(f, &outgoing[pred], id)));
        for id in f.inst_list(block) {
            let result = repeatable_result(f, &f[id], frame);
            if let Some(reg) = result.filter(|_| holds(f, &known, id)) {
                keep_alive(f, id, reg);
                f.erase(id);
                continue;
            }
            known.retain(|&other| !f[other].ops.iter().filter_map(Operand::phys).any(|reg| f.modifies(&f[id], reg)));
            known.extend(result.filter(|&reg| !f[id].reads(reg)).map(|_| id));
        }
        outgoing[block] = known;
    }
    Ok(())
}

/// The one result of `inst`, if it reads no register but `frame`.
fn repeatable_result(f: &MachineFunction, inst: &Inst, frame: Option<PhysReg>) -> Option<PhysReg> {
    let (result, sources) =
        inst.ops.split_first().filter(|(result, _)| result.is_def() && !result.is_implicit() && !result.is_dead())?;
    let is_fixed = sources.iter().all(|op| !op.is_reg() || (op.is_use() && op.phys() == frame));
    result.phys().filter(|_| {
        is_fixed
            && !matches!(inst.opcode, Opcode::IMPLICIT_DEF | Opcode::INLINEASM)
            && f.is_safe_to_move(inst, &mut true)
    })
}

/// Makes `reg` live from its earlier definitions down to `id`.
fn keep_alive(f: &mut MachineFunction, id: InstId, reg: PhysReg) {
    let mut pending = vec![(f.block_of(id), f.prev(id))];
    while let Some((block, last)) = pending.pop() {
        if !std::iter::successors(last, |&id| f.prev(id)).any(|id| f[id].writes(reg))
            && !f[block].live_ins.contains(&reg)
        {
            f[block].live_ins.push(reg);
            pending.extend(f.preds(block).iter().map(|&pred| (pred, f.last(pred))));
        }
    }
}
