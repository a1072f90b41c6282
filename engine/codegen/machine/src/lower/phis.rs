//! `phi-node-elimination`: each phi becomes a new register, written by a copy at the end of each predecessor
//! and read by a copy at the top of the block. A critical edge is split where the copy on it could not be coalesced.

use wavebolt_mir::*;

use crate::liveness::BlockLiveness;

pub fn run(f: &mut MachineFunction) -> Result<()> {
    let blocks: Vec<BlockId> = f.layout().iter().copied().filter(|&block| !phis(f, block).is_empty()).collect();
    if blocks.is_empty() {
        return Ok(());
    }
    let (mut liveness, mut loops) = (BlockLiveness::new(f), Loops::of(f));
    blocks.iter().for_each(|&block| split_edges(f, block, &mut liveness, &mut loops));
    let mut lowered = Vec::new();
    for block in blocks {
        let last = f.inst_before(after_prologue(f, block));
        let are_edges_critical = f.preds(block).len() > 1 && f.preds(block).iter().all(|&pred| f.succs(pred).len() > 1);
        let phis = phis(f, block);
        for &phi in &phis {
            lower(f, phi, last.map_or(Pos::Start(block), Pos::After), are_edges_critical.then_some(&mut lowered));
        }
        phis.into_iter().for_each(|phi| f.erase(phi));
    }
    Ok(())
}

fn phis(f: &MachineFunction, block: BlockId) -> Vec<InstId> {
    f.insts(block).take_while(|&id| f[id].is_phi()).collect()
}

/// Whether `inst` belongs to the start of a block that sets up EXEC, before which no vector code may go.
pub fn is_prologue(inst: &Inst) -> bool {
    let is_scalar_spill =
        inst.is(Flags::SPILL) && !matches!(inst.opcode, Opcode::SI_SPILL_V_SAVE | Opcode::SI_SPILL_V_RESTORE);
    is_scalar_spill || (!inst.is_terminator() && !inst.is_copy() && inst.writes(PhysReg::EXEC))
}

pub fn after_prologue(f: &MachineFunction, block: BlockId) -> Pos {
    f.before_or_end(block, f.insts(block).find(|&id| !f[id].is_phi() && !is_prologue(&f[id])))
}

fn split_edges(f: &mut MachineFunction, block: BlockId, liveness: &mut BlockLiveness, loops: &mut Loops) {
    let this_loop = loops.innermost(block);
    for phi in phis(f, block) {
        for index in (1..f[phi].ops.len()).step_by(2) {
            let (Some(reg), Some(pred)) = (f[phi].ops[index].vreg(), f[phi].ops[index + 1].block()) else { continue };
            let pred_loop = loops.innermost(pred);
            let is_back_edge = pred == block || (loops.is_header(block) && pred_loop == this_loop);
            if f.succs(pred).len() == 1 || is_back_edge || !liveness.is_live_out(f, reg, pred) {
                continue;
            }
            let leaves_loop = pred_loop.is_some_and(|id| !loops.contains(id, block));
            if (leaves_loop || !liveness.is_live_in(reg, block))
                && let Some(middle) = f.split_edge(pred, block)
            {
                liveness.add_edge_block(f, middle, block);
                let around = loops.enclosing(pred).find(|&id| loops.contains(id, block));
                loops.add_block(middle, around);
            }
        }
    }
}

/// `lowered` holds earlier phis with their registers, where an identical phi may share one.
fn lower(f: &mut MachineFunction, phi: InstId, top: Pos, lowered: Option<&mut Vec<(InstId, VReg)>>) {
    let (result, origin) = (f[phi].ops[0], f[phi].origin);
    let Some(result_reg) = result.vreg() else { return };
    let sources: Vec<(Operand, BlockId)> =
        f[phi].ops[1..].chunks(2).filter_map(|pair| Some((pair[0], pair[1].block()?))).collect();
    if sources.iter().all(|(source, _)| source.is_undef()) {
        f.insert(top, f.make(Opcode::IMPLICIT_DEF, [result]).at(origin));
        return;
    }
    let is_same = |other: InstId| {
        f[other].ops.len() == f[phi].ops.len()
            && (f[other].ops.iter().zip(&f[phi].ops).skip(1)).all(|(a, b)| a.same_value(b))
    };
    let shared = lowered.as_ref().and_then(|list| list.iter().find(|entry| is_same(entry.0))).map(|entry| entry.1);
    let incoming = shared.unwrap_or_else(|| f.new_vreg(f.class(result_reg)));
    // With nothing between it and the code, llc lets the last phi's copy wait for its first reader.
    let end = f.inst_at(top).filter(|_| top != Pos::After(phi));
    let reader = f
        .insts(f.block_of(phi))
        .take_while(|&id| Some(id) != end)
        .find(|&id| !f[id].is_phi() && f[id].reads(result_reg));
    f.insert(reader.map_or(top, Pos::Before), Inst::copy(&f.target, result, incoming).at(origin));
    if shared.is_some() {
        return;
    }
    lowered.into_iter().for_each(|list| list.push((phi, incoming)));
    for (index, &(source, pred)) in sources.iter().enumerate().rev() {
        if sources[index + 1..].iter().any(|later| later.1 == pred) {
            continue;
        }
        let defining = f.first_terminator(pred).filter(|&id| source.reg().is_some_and(|reg| f[id].writes(reg)));
        let (pos, inst) = match defining {
            _ if source.is_undef() => (f.before_terminators(pred), f.make(Opcode::IMPLICIT_DEF, ops![incoming])),
            Some(branch) => {
                let inst = f.make(f.target.mask_ops().mov_term, ops![incoming, source.as_source()]);
                (Pos::After(branch), inst.with_op(Operand::implicit_use(PhysReg::EXEC)))
            }
            None => (f.before_terminators(pred), Inst::copy(&f.target, incoming, source.as_source())),
        };
        f.insert(pos, inst.at(origin));
    }
}
