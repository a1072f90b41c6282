//! The moves that carry out a copy between physical registers.

use crate::liveness::LiveRegs;
use wavebolt_mir::{Opcode::*, *};

/// A move of two dwords with `v_pk_mov_b32`.
pub(super) fn packed_move(f: &MachineFunction, to: PhysReg, from: Operand) -> Inst {
    let high = if from.is_reg() { Mods::OP_SEL | Mods::OP_SEL_HI } else { Mods::OP_SEL_HI };
    f.make(V_PK_MOV_B32, ops![to, from.with_mods(Mods::OP_SEL_HI), from.with_mods(high)])
}

pub(super) fn moves(f: &MachineFunction, mut to: PhysReg, mut from: PhysReg, at: Origin) -> Result<Vec<Inst>> {
    if (to.bits() == 16) != (from.bits() == 16) {
        (to, from) = (
            to.sub(if to.bits() == 16 { SubReg::NONE } else { SubReg::LO16 }),
            from.sub(if from.bits() == 16 { SubReg::NONE } else { SubReg::LO16 }),
        );
    }
    let wide = |reg: PhysReg, narrow, wide| if reg.bits() == 64 { wide } else { narrow };
    Ok(vec![match (to.bank(), from.bank()) {
        _ if to == from => f.make(BUNDLE, []),
        (Bank::Sgpr, Bank::Sgpr) if from == PhysReg::SCC => {
            f.make(wide(to, S_CSELECT_B32, S_CSELECT_B64), ops![to, 1, 0])
        }
        (Bank::Sgpr, Bank::Sgpr) if to == PhysReg::SCC => f.make(wide(from, S_CMP_LG_U32, S_CMP_LG_U64), ops![from, 0]),
        (Bank::Sgpr, Bank::Vgpr) if to == f.target.vcc() && from.bits() == 32 => {
            f.make(V_CMP_NE_U32, ops![to, 0, from]).e32()
        }
        (Bank::Sgpr, Bank::Vgpr | Bank::Agpr) => return Err(Error::invalid(at, "illegal VGPR to SGPR copy")),
        _ if to.bits() != from.bits() => return Err(Error::internal(at, format!("a copy from {from} to {to}"))),
        (Bank::Sgpr, _) if to.bits() == 16 => f.make(S_MOV_B32, ops![to.widened(), from.widened()]),
        (Bank::Vgpr, bank) if to.bits() == 16 && bank != Bank::Agpr && f.target.has(Feature::True16) => {
            let is_short = to.index() < 128 && (bank == Bank::Sgpr || from.index() < 128);
            let source = if bank == Bank::Sgpr { from.widened() } else { from };
            f.make(V_MOV_B16, ops![to, source]).encoded(if is_short { Encoding::E32 } else { Encoding::E64 })
        }
        _ if to.bits() == 16 => return Err(Error::not_built(at, "a copy of half a register on this processor")),
        _ => return Ok(piecewise(f, to, from)),
    }])
}

/// Copies a dword or two at a time, in the direction that does not overwrite what is still to be read.
fn piecewise(f: &MachineFunction, to: PhysReg, from: PhysReg) -> Vec<Inst> {
    let has_wide_move = V_MOV_B64.exists_on(&f.target) || V_PK_MOV_B32.exists_on(&f.target);
    let can_pair = to.index().is_multiple_of(2)
        && from.index().is_multiple_of(2)
        && (to.is_scalar() || (to.is_vgpr() && !from.is_agpr() && has_wide_move && to.dwords().is_multiple_of(2)));
    let step = 1 + u32::from(can_pair);
    let mut parts: Vec<SubReg> = (0..to.dwords())
        .step_by(step as usize)
        .map(|first| SubReg::dwords(first, step.min(to.dwords() - first)))
        .collect();
    if to.index() > from.index() {
        parts.reverse();
    }
    let mut moves: Vec<Inst> = parts.iter().map(|&part| single(f, to.sub(part), from.sub(part))).collect();
    if parts.len() > 1 {
        moves.iter_mut().for_each(|inst| inst.ops.push(Operand::implicit_use(from)));
        moves[0].ops.push(Operand::implicit_def(to));
    }
    moves
}

fn single(f: &MachineFunction, to: PhysReg, from: PhysReg) -> Inst {
    let is_unified = f.target.has(Feature::Gfx90aInsts);
    match (to.bank(), from.bank()) {
        (Bank::Sgpr, _) => f.make(if to.bits() == 64 { S_MOV_B64 } else { S_MOV_B32 }, ops![to, from]),
        (Bank::Vgpr, Bank::Agpr) => f.make(V_ACCVGPR_READ_B32, ops![to, from]),
        (Bank::Vgpr, _) if to.bits() == 32 => f.make(V_MOV_B32, ops![to, from]).e32(),
        (Bank::Vgpr, _) if V_MOV_B64.exists_on(&f.target) => f.make(V_MOV_B64, ops![to, from]).e32(),
        (Bank::Vgpr, _) => packed_move(f, to, from.into()),
        (_, Bank::Agpr) if is_unified => f.make(V_ACCVGPR_MOV_B32, ops![to, from]),
        _ => f.make(V_ACCVGPR_WRITE_B32, ops![to, from]),
    }
}

/// gfx908 writes an AGPR only from a VGPR or a constant, so the `moves` that stand for `copy` may need a step between.
pub(super) fn stage_agpr_writes(f: &MachineFunction, copy: InstId, moves: Vec<Inst>) -> Vec<Inst> {
    let is_indirect = |inst: &Inst| inst.opcode == V_ACCVGPR_WRITE_B32 && !f.is_vgpr(&inst.ops[1]);
    let Some(reserved) = f.agpr_copy_vgpr().filter(|_| moves.iter().any(is_indirect)) else { return moves };
    let mut taken = LiveRegs::after(f, copy).0;
    taken.union_with(&f.reserved_regs());
    taken.union_with(&f.info.convention.callee_saved(&f.target));
    // Three registers in turn hide the two wait states that each write needs.
    let free = (0..f.info.max_vgprs_and_agprs(&f.target).0).map(PhysReg::vgpr).filter(|&reg| !taken.overlaps(reg));
    let stages: Vec<PhysReg> = std::iter::once(reserved).chain(free).take(3).collect();
    let mut staged = Vec::new();
    for mut write in moves {
        if let Some((to, from)) = write.ops[0].phys().zip(write.ops[1].phys()) {
            let is_intact =
                |source: &Operand| source.reg().is_none_or(|reg| !staged.iter().any(|inst: &Inst| inst.writes(reg)));
            let source = earlier_source(f, copy, from).filter(is_intact).unwrap_or_else(|| {
                let stage = stages[(to.index() as usize % 3).min(stages.len() - 1)];
                staged.push(single(f, stage, from).with_op(f[copy].ops[1].with(OpFlags::IMPLICIT)));
                write.ops.retain(|op| !op.is_use() || !op.is_implicit() || op.phys() != f[copy].ops[1].phys());
                stage.into()
            });
            write.ops[1] = source;
        }
        staged.push(write);
    }
    staged
}

/// What was written to the AGPR `reg`, if that is still at hand at `copy`.
fn earlier_source(f: &MachineFunction, copy: InstId, reg: PhysReg) -> Option<Operand> {
    let def = f.insts_before(copy).find(|&id| f.modifies(&f[id], reg))?;
    let is_plain = f[def].opcode == V_ACCVGPR_WRITE_B32
        && f[def].ops[0].phys() == Some(reg)
        && !f[copy].writes(f[copy].ops[1].phys()?);
    let source = f[def].ops.get(1).filter(|_| is_plain)?.as_source();
    let mut between = f.insts_before(copy).take_while(|&id| id != def);
    source.phys().is_none_or(|source| !between.any(|id| f.modifies(&f[id], source))).then_some(source)
}
