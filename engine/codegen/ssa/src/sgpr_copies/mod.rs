//! `si-fix-sgpr-copies`: removes the copies from vector to scalar registers that instruction selection leaves.
//!
//! Such a copy carries a uniform value, so it can become `v_readfirstlane`; or its scalar users can move to the vector
//! ALU. `score.rs` chooses. The pass also lowers copies to and from SCC, and tidies copies in the other direction.

mod m0;
mod score;

use wavebolt_mir::*;

use crate::build::{Build, become_move, plain, scalar_class};
use crate::legalize::{first_lane_of, legalize, widen_half};
use crate::query::{def_of, input_indices, is_target_independent, moved_constant};
use crate::to_valu::{move_to_valu, takes_bank_from_result};
use score::Scores;

pub fn run(f: &mut MachineFunction) -> Result<()> {
    let mut pass = Fixer::default();
    for id in f.all_insts().collect::<Vec<_>>() {
        match f[id].opcode {
            _ if f.is_erased(id) => {}
            Opcode::COPY => pass.copy(f, id)?,
            _ if takes_bank_from_result(&f[id]) => pass.merge(f, id),
            Opcode::V_WRITELANE_B32 => limit_writelane(f, id),
            _ => {}
        }
    }
    let (to_vector, to_read) = pass.scores.decide(f);
    move_to_valu(f, to_vector)?;
    to_read.into_iter().for_each(|copy| read_first_lane(f, copy));
    lower_scc_copies(f);
    for copy in pass.scalar_to_vector {
        if !f.is_erased(copy) && is_scalar_to_vector(f, &f[copy]) {
            keep_in_sgprs(f, copy);
        }
    }
    for &id in &pass.merges {
        if !f.is_erased(id) && f[id].opcode == Opcode::REG_SEQUENCE {
            build_in_vgprs(f, id);
        }
    }
    for &id in &pass.merges {
        if !f.is_erased(id) && f[id].is_phi() {
            settle_phi(f, id)?;
        }
    }
    m0::merge_initializations(f);
    Ok(())
}

#[derive(Default)]
struct Fixer {
    scores: Scores,
    scalar_to_vector: Vec<InstId>,
    /// Phis and `REG_SEQUENCE`s.
    merges: Vec<InstId>,
}

fn is_scalar_to_vector(f: &MachineFunction, inst: &Inst) -> bool {
    inst.is_copy() && f.is_vector(&inst.ops[0]) && f.is_sgpr(&inst.ops[1])
}

impl Fixer {
    fn copy(&mut self, f: &mut MachineFunction, id: InstId) -> Result<()> {
        let (result, source) = (f[id].ops[0], f[id].ops[1]);
        if is_scalar_to_vector(f, &f[id]) && !keep_in_sgprs(f, id) {
            self.scalar_to_vector.push(id);
        }
        if !f.is_sgpr(&result) || !f.is_vector(&source) || self.scores.contains(id) {
            return Ok(());
        }
        if result.phys().is_some() {
            if result.phys() == Some(PhysReg::M0) || !move_constant(f, Pos::Before(id), result, source) {
                let scalar = first_lane_of(f, Pos::Before(id), source.as_source());
                if f.class(scalar).dwords() == 1 {
                    f.set_class(scalar, RegClass::SREG_32_XM0);
                }
                f.set_operand(id, 1, scalar);
            } else {
                f.erase(id);
            }
        } else if source.phys().is_some() || f.bank(&source) == Some(Bank::Agpr) {
            move_to_valu(f, [id])?;
        } else if let Some((opcode, value)) = scalar_move_for(f, source).filter(|(_, value)| value.imm().is_some()) {
            become_move(f, id, opcode, value);
        } else {
            self.scores.add(f, id);
        }
        Ok(())
    }

    /// Makes the vector inputs of a scalar phi or tuple explicit copies, to be scored like any other.
    fn merge(&mut self, f: &mut MachineFunction, id: InstId) {
        self.merges.push(id);
        for index in 1..f[id].ops.len() {
            let input = f[id].ops[index];
            let Some(reg) = input.vreg().filter(|_| f.is_sgpr(&f[id].ops[0]) && f.is_vector(&input)) else { continue };
            let scalar = f.new_vreg(scalar_class(f.class(reg)));
            let from = f[id].ops.get(index + 1).and_then(Operand::block);
            let pos = from.map_or(Pos::Before(id), |block| f.before_terminators(block));
            let copy = (!move_constant(f, pos, scalar.into(), reg.into())).then(|| f.build_copy(pos, scalar, reg));
            f.set_reg(id, index, scalar);
            if let Some(copy) = copy {
                self.scores.add(f, copy);
            }
        }
    }
}

/// The scalar move that gives what the vector move behind `source` gives.
fn scalar_move_for(f: &MachineFunction, source: Operand) -> Option<(Opcode, Operand)> {
    let value = moved_constant(&f[def_of(f, &source)?]).filter(|_| source.sub.is_none())?;
    Some((if f.operand_class(&source)?.bits() == 64 { Opcode::S_MOV_B64_IMM_PSEUDO } else { Opcode::S_MOV_B32 }, value))
}

fn move_constant(f: &mut MachineFunction, pos: Pos, result: Operand, source: Operand) -> bool {
    let Some((opcode, value)) = scalar_move_for(f, source) else { return false };
    f.build(pos, opcode, [result, value]);
    if let Some(def) = source.vreg().filter(|&reg| f.has_one_use(reg)).and_then(|reg| f.def(reg)) {
        f.erase(def);
    }
    true
}

/// Makes the result of a scalar-to-vector copy scalar, if all its users are close by and can take that.
fn keep_in_sgprs(f: &mut MachineFunction, copy: InstId) -> bool {
    let source = f[copy].ops[1];
    let Some(result) = f[copy].ops[0].vreg().filter(|_| source.vreg().is_some()) else { return false };
    let accepts = |(user, index): (InstId, usize)| {
        let inst = &f[user];
        let is_checked =
            !is_target_independent(inst) && inst.info(index).is_some_and(|info| info.ty.accepts_register());
        f.block_of(user) == f.block_of(copy) && is_checked && f.is_operand_legal(inst, index, &source)
    };
    let can_stay = f.def(result) == Some(copy) && f.uses(result).into_iter().all(accepts);
    if can_stay {
        f.set_class(result, scalar_class(f.class(result)));
    }
    can_stay
}

/// With one constant-bus slot, `v_writelane` can read two SGPRs only if the lane is in M0.
fn limit_writelane(f: &mut MachineFunction, id: InstId) {
    let is_on_bus = |index: usize| f.is_sgpr(&f[id].ops[index]) && f[id].ops[index].phys() != Some(PhysReg::M0);
    if f.constant_bus_limit(f[id].opcode) != 1 || !is_on_bus(1) || !is_on_bus(2) {
        return;
    }
    let inline = |index: usize| {
        let value = crate::query::constant_value(f, &f[id].ops[index])?;
        ValueType::I64.is_inline(value, &f.target).then_some((index, value))
    };
    if let Some((index, value)) = inline(1).or(inline(2)) {
        f.set_operand(id, index, value);
    } else {
        f.build_copy(Pos::Before(id), PhysReg::M0, f[id].ops[2].as_source());
        f.set_operand(id, 2, PhysReg::M0);
    }
}

fn read_first_lane(f: &mut MachineFunction, copy: InstId) {
    let (pos, mut source) = (Pos::Before(copy), plain(f[copy].ops[1]));
    let (Some(result), Some(class)) = (f[copy].ops[0].vreg(), f.operand_class(&source)) else { return };
    if f.is_erased(copy) || !f.class(result).is_sgpr() {
        return;
    }
    if let Some(reg) = source.vreg() {
        f.constrain_class(reg, f.class(reg).in_bank(Bank::Vgpr));
    }
    if class.dwords() == 1 {
        if class.bits() == 16 {
            source = widen_half(f, pos, source).into();
        }
        f.constrain_class(result, RegClass::SREG_32_XM0);
        f.build(pos, Opcode::V_READFIRSTLANE_B32, ops![result, source]);
    } else {
        let read = |index| {
            let dword = f.emit_half(pos, source, index, RegClass::VGPR_32);
            f.emit_first_lane(pos, dword)
        };
        let parts: Vec<VReg> = (0..class.dwords()).map(read).collect();
        f.build_sequence(pos, result, &parts);
    }
    f.erase(copy);
}

fn lower_scc_copies(f: &mut MachineFunction) {
    let masks = f.target.mask_ops();
    for id in f.find_all(|inst| inst.is_copy() && inst.ops[..2].iter().any(|op| op.phys() == Some(PhysReg::SCC))) {
        let (pos, source) = (Pos::Before(id), plain(f[id].ops[1]));
        if source.phys() == Some(PhysReg::SCC) {
            let mask = f.emit(pos, f.target.wave_mask_class(), masks.cselect, ops![-1, 0]);
            f.set_operand(id, 1, mask);
            continue;
        }
        // Inline assembly can ask for any integer in SCC, which need not be as wide as a mask.
        let is_narrow = f.operand_class(&source).is_some_and(|class| class.dwords() < f.target.bool_class().dwords());
        let source = if is_narrow {
            f.emit(pos, RegClass::SREG_64, Opcode::REG_SEQUENCE, ops![source, SubReg::SUB0, source, SubReg::SUB1])
                .into()
        } else {
            source
        };
        f.emit(pos, f.target.bool_class(), masks.and, ops![source, f.target.exec()]);
        f.erase(id);
    }
}

/// Builds a scalar tuple that is only copied to vector registers there in the first place.
fn build_in_vgprs(f: &mut MachineFunction, id: InstId) {
    let Some(tuple) = f[id].ops[0].vreg().filter(|&reg| f.class(reg).is_sgpr()) else { return };
    let &[copy] = f.users(tuple) else { return };
    let Some(result) = f[copy].ops[0].vreg().filter(|_| is_scalar_to_vector(f, &f[copy])) else { return };
    if keep_in_sgprs(f, copy) || f[copy].ops[1].sub.is_some() {
        return;
    }
    f.erase(copy);
    f.set_operand(id, 0, result);
    for index in input_indices(&f[id]) {
        let input = f[id].ops[index];
        let class = f.operand_class(&input).map_or(RegClass::VGPR_32, |class| class.in_bank(Bank::Vgpr));
        let mut moved = f.emit_copy(Pos::Before(id), class, input.as_source());
        if f.class(result).is_agpr() {
            let opcode = if class.dwords() == 1 { Opcode::V_ACCVGPR_WRITE_B32 } else { Opcode::COPY };
            moved = f.emit(Pos::Before(id), class.in_bank(Bank::Agpr), opcode, ops![moved]);
        }
        f.set_operand(id, index, moved);
    }
}

/// Moves a phi whose value only ever goes to AGPRs there, and gives a vector phi's inputs its class.
fn settle_phi(f: &mut MachineFunction, first: InstId) -> Result<()> {
    let mut phis = vec![first];
    while let Some(phi) = phis.pop() {
        let Some(result) = f[phi].ops[0].vreg() else { continue };
        if f.target.has(Feature::MaiInsts) && !f.class(result).is_agpr() && only_feeds_agprs(f, result) {
            f.set_class(result, f.class(result).in_bank(Bank::Agpr));
            phis.extend(
                input_indices(&f[phi]).filter_map(|index| def_of(f, &f[phi].ops[index])).filter(|&id| f[id].is_phi()),
            );
        }
        legalize(f, phi)?;
    }
    Ok(())
}

fn only_feeds_agprs(f: &MachineFunction, root: VReg) -> bool {
    let mut regs = vec![root];
    while let Some(reg) = regs.pop() {
        for inst in f.users(reg).iter().map(|&user| &f[user]) {
            let feeds_agpr = inst.is_copy() && f.bank(&inst.ops[0]) == Some(Bank::Agpr);
            if !f.class(reg).is_agpr() && !feeds_agpr {
                return false;
            }
            regs.extend(inst.ops[0].vreg().filter(|_| matches!(inst.opcode, Opcode::COPY | Opcode::REG_SEQUENCE)));
        }
    }
    !f.users(root).is_empty()
}
