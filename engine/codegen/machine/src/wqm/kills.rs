//! Kills and demotions: lanes leave the live mask, the wave ends if none is left, and EXEC follows.

use wavebolt_mir::{Opcode::*, *};

pub(super) fn is_kill(inst: &Inst) -> bool {
    matches!(inst.opcode, SI_KILL_I1_TERMINATOR | SI_KILL_F32_COND_IMM_TERMINATOR | SI_DEMOTE_I1)
}

/// By LLVM's condition code less one: the comparison of the swapped operands that holds where the condition fails.
#[rustfmt::skip]
const KILLING_COMPARES: [Opcode; 14] = [
    V_CMP_NEQ_F32, V_CMP_NLT_F32, V_CMP_NLE_F32, V_CMP_NGT_F32, V_CMP_NGE_F32, V_CMP_NLG_F32, V_CMP_U_F32,
    V_CMP_O_F32, V_CMP_LG_F32, V_CMP_GE_F32, V_CMP_GT_F32, V_CMP_LE_F32, V_CMP_LT_F32, V_CMP_EQ_F32,
];

pub(super) fn lower(f: &mut MachineFunction, id: InstId, live: Reg, is_wqm: bool) -> Result<()> {
    let (masks, exec, here) = (f.target.mask_ops(), f.target.exec(), Pos::Before(id));
    let (condition, second) = (f[id].ops[0].without(OpFlags::KILL), f[id].ops[1]);
    let successor = f.succs(f.block_of(id)).first().copied();
    if f[id].opcode == SI_KILL_F32_COND_IMM_TERMINATOR {
        let code = f[id].ops[2].imm().and_then(|code| KILLING_COMPARES.get((code as usize & 15).checked_sub(1)?));
        let compare = *code.ok_or_else(|| Error::internal(f[id].origin, "a kill with no condition"))?;
        let vcc = f.target.vcc();
        let encoding = if f.is_vgpr(&condition) { Encoding::E32 } else { Encoding::E64 };
        f.insert(here, f.make(compare, ops![vcc, second, condition]).encoded(encoding));
        f.build(here, masks.andn2, ops![live, live, vcc]);
        f.build(here, SI_EARLY_TERMINATE_SCC0, []);
        f.build(here, masks.andn2, ops![exec, exec, vcc]);
        successor.into_iter().for_each(|next| _ = f.build(here, S_BRANCH, ops![next]));
        f.erase(id);
        return Ok(());
    }
    let kills_set_lanes = second.imm() != Some(0);
    let killed = match condition.imm() {
        Some(value) if Some(value) != second.imm() => {
            match successor.filter(|_| f.next(id).is_none() && f[id].is_terminator()) {
                Some(next) => f.replace(id, f.make(S_BRANCH, ops![next])),
                None => f.erase(id),
            }
            return Ok(());
        }
        Some(_) => exec.into(),
        None if kills_set_lanes => condition,
        None => {
            let killed = f.new_vreg(f.target.bool_class());
            f.build(here, masks.andn2, ops![killed, exec, condition]);
            killed.into()
        }
    };
    f.build(here, masks.andn2, ops![live, live, killed]);
    f.build(here, SI_EARLY_TERMINATE_SCC0, []);
    let narrowing = if is_wqm && f[id].opcode == SI_DEMOTE_I1 {
        let quads = f.new_vreg(f.target.bool_class());
        f.build(here, masks.wqm, ops![quads, live]);
        f.make(masks.and_term, ops![exec, exec, quads])
    } else if condition.imm().is_some() {
        f.make(masks.mov_term, ops![exec, 0])
    } else if is_wqm {
        f.make(if kills_set_lanes { masks.andn2_term } else { masks.and_term }, ops![exec, exec, condition])
    } else {
        f.make(masks.and_term, ops![exec, exec, live])
    };
    let narrowing = f.insert(here, narrowing);
    f.erase(id);
    if f.next(narrowing).is_some() {
        let rest = f.split_block(Pos::After(narrowing));
        f.build(Pos::After(narrowing), S_BRANCH, ops![rest]);
    }
    Ok(())
}

/// A uniform branch on VCC sees zero once a kill has emptied EXEC. Where that means another turn of the kill's loop,
/// the wave would never get to the lanes that are waiting outside, so it takes the exit instead.
pub(super) fn let_empty_waves_leave(f: &mut MachineFunction, kills: &[InstId]) {
    if kills.is_empty() {
        return;
    }
    let loops = Loops::of(f);
    let mut exits = Vec::new();
    for id in loops.iter().filter(|&id| kills.iter().any(|&kill| loops.contains(id, f.block_of(kill)))) {
        for &block in &loops[id].blocks {
            let (Some(branch), &[a, b]) = (f.first_terminator(block), f.succs(block)) else { continue };
            let is_taken = |way| f[branch].branch_target() == Some(way);
            let (inside, outside) = if loops.contains(id, a) { (a, b) } else { (b, a) };
            let stays = if is_taken(inside) { S_CBRANCH_VCCZ } else { S_CBRANCH_VCCNZ };
            if f[branch].opcode == stays && !loops.contains(id, outside) && !exits.contains(&(block, inside, outside)) {
                exits.push((block, inside, outside));
            }
        }
    }
    for (block, inside, outside) in exits {
        let Some(test) = f.split_edge(block, inside) else { continue };
        f.build(f.before_terminators(test), S_CBRANCH_EXECZ, ops![outside]);
        f.add_edge(test, outside, Probability::ratio(1, 32));
        f.normalize_probabilities(test);
    }
}
