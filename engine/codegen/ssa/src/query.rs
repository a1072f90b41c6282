//! Questions about SSA machine code that several passes ask.

use wavebolt_mir::*;

/// The instruction that defines the virtual register in `op`.
pub fn def_of(f: &MachineFunction, op: &Operand) -> Option<InstId> {
    f.def(op.vreg()?)
}

pub fn is_copy_like(inst: &Inst) -> bool {
    matches!(inst.opcode, Opcode::COPY | Opcode::SUBREG_TO_REG)
}

/// Whether it is one of the operations that every LLVM target shares, whose operands have no fixed classes.
pub fn is_target_independent(inst: &Inst) -> bool {
    use Opcode::*;
    matches!(inst.opcode, COPY | PHI | REG_SEQUENCE | INSERT_SUBREG | SUBREG_TO_REG | IMPLICIT_DEF | KILL | INLINEASM)
}

/// Whether it hands its one source to its result unchanged.
pub fn is_foldable_copy(inst: &Inst) -> bool {
    use Opcode::*;
    let is_plain = matches!(inst.encoding, Encoding::Plain | Encoding::E32 | Encoding::E64);
    match inst.opcode {
        COPY | WWM_COPY | S_MOV_B32 | S_MOV_B64 | S_MOV_B64_IMM_PSEUDO | V_MOV_B64_PSEUDO => true,
        V_ACCVGPR_WRITE_B32 | V_ACCVGPR_READ_B32 | V_ACCVGPR_MOV_B32 => true,
        AV_MOV_B32_IMM_PSEUDO | AV_MOV_B64_IMM_PSEUDO => true,
        V_MOV_B16 | V_MOV_B32 | V_MOV_B64 => is_plain && inst.ops[1].mods.is_empty(),
        _ => false,
    }
}

/// The constant, symbol or frame index that a move puts in its result.
pub fn moved_constant(inst: &Inst) -> Option<Operand> {
    let is_move = inst.is(Flags::MOVE_IMM) && is_foldable_copy(inst);
    inst.ops.get(1).copied().filter(|source| is_move && !source.is_reg())
}

/// Part `sub` of a constant, sign-extended.
pub fn constant_part(value: i64, sub: SubReg) -> Option<i64> {
    match sub.bits() {
        _ if sub.is_none() => Some(value),
        _ if sub.offset() >= 4 => None,
        16 => Some(((value >> (16 * sub.offset())) as i16).into()),
        32 => Some(((value >> (16 * sub.offset())) as i32).into()),
        _ => None,
    }
}

/// The value of `op`, if it is a constant or a register that one was moved into.
pub fn constant_value(f: &MachineFunction, op: &Operand) -> Option<i64> {
    op.imm().or_else(|| constant_part(moved_constant(&f[def_of(f, op)?])?.imm()?, op.sub))
}

/// Follows copies between virtual registers back to the register that they start from.
pub fn through_copies(f: &MachineFunction, mut reg: VReg) -> VReg {
    while let Some(source) = f.def(reg).filter(|&def| f[def].is_copy()).and_then(|def| f[def].ops[1].vreg()) {
        reg = source;
    }
    reg
}

/// Whether every use of `reg` is in one instruction.
pub fn has_one_user(f: &MachineFunction, reg: VReg) -> bool {
    f.users(reg).split_first().is_some_and(|(first, rest)| rest.iter().all(|user| user == first))
}

/// The (value, block or part) pairs of a `PHI` or `REG_SEQUENCE`, by the index of the value.
pub fn input_indices(inst: &Inst) -> std::iter::StepBy<std::ops::Range<usize>> {
    (1..inst.explicit_count()).step_by(2)
}

pub fn has_source_modifiers(inst: &Inst) -> bool {
    inst.ops.iter().any(|op| !op.mods.is_empty())
}

pub fn has_any_modifiers(inst: &Inst) -> bool {
    has_source_modifiers(inst)
        || inst.fields.clamp
        || inst.fields.omod != 0
        || inst.fields.part != 0
        || inst.fields.op_sel.0 != 0
        || inst.fields.fetch_inactive
        || inst.fields.bound_ctrl
}

/// Whether EXEC may change between two instructions. Only a short stretch of one block is searched.
pub fn exec_may_change(f: &MachineFunction, from: InstId, to: InstId) -> bool {
    const REACH: usize = 20;
    let stop = f.insts_after(from).take(REACH + 1).find(|&id| id == to || f.modifies(&f[id], PhysReg::EXEC));
    stop != Some(to)
}

/// Whether `reg` is known to hold nothing needed just before `at`, judging by `reach` instructions either way.
pub fn is_dead_before(f: &MachineFunction, reg: PhysReg, at: InstId, reach: usize) -> bool {
    let block = f.block_of(at);
    let is_live_in = |block: BlockId| f[block].live_ins.iter().any(|live| live.overlaps(reg));
    let covers = |op: &Operand| op.phys().is_some_and(|other| other.contains(reg));
    let mut ahead = std::iter::once(at).chain(f.insts_after(at)).map(|id| &f[id]);
    for inst in ahead.by_ref().take(reach) {
        if inst.reads(reg) {
            return false;
        } else if inst.defs().any(covers) || (f.modifies(inst, reg) && !inst.writes(reg)) {
            return true;
        }
    }
    if ahead.next().is_none() {
        return !f.succs(block).iter().any(|&successor| is_live_in(successor));
    }
    let mut behind = f.insts_before(at).map(|id| &f[id]);
    for inst in behind.by_ref().take(reach) {
        if inst.writes(reg) {
            return inst.defs().any(|op| covers(op) && op.is_dead());
        } else if inst.reads(reg) || f.modifies(inst, reg) {
            return !inst.reads(reg) || inst.uses().any(|op| covers(op) && op.is_kill());
        }
    }
    behind.next().is_none() && !is_live_in(block)
}

/// Whether an instruction belongs to the run that sets up EXEC at the top of a block.
pub fn is_prologue(inst: &Inst) -> bool {
    !inst.is_terminator() && !inst.is_copy() && inst.writes(PhysReg::EXEC)
}

/// The first place in a block after its phis and its prologue.
pub fn after_prologue(f: &MachineFunction, block: BlockId) -> Pos {
    f.before_or_end(block, f.insts(block).find(|&id| !f[id].is_phi() && !is_prologue(&f[id])))
}

/// The physical registers that read the same throughout a function: reserved, and never written.
pub struct FixedRegs {
    reserved: RegSet,
    written: RegSet,
}

impl FixedRegs {
    pub fn new(f: &MachineFunction) -> FixedRegs {
        let mut written = RegSet::default();
        f.all_insts().for_each(|id| f[id].defs().filter_map(Operand::phys).for_each(|reg| written.insert(reg)));
        FixedRegs { reserved: f.reserved_regs(), written }
    }

    pub fn contains(&self, reg: PhysReg) -> bool {
        reg.is_constant() || (self.is_reserved(reg) && !self.written.overlaps(reg))
    }

    pub fn is_reserved(&self, reg: PhysReg) -> bool {
        self.reserved.overlaps(reg)
    }

    /// Whether a use of a physical register ties its instruction to where it is.
    pub fn pins(&self, f: &MachineFunction, inst: &Inst, op: &Operand) -> bool {
        op.phys().is_some_and(|reg| !op.is_def() && !f.is_ignorable_use(inst, op) && !self.contains(reg))
    }
}

/// The reachable blocks in depth-first preorder.
pub fn depth_first(f: &MachineFunction) -> Vec<BlockId> {
    let (mut order, mut seen, mut stack) = (Vec::new(), f.block_map::<bool>(), vec![f.entry()]);
    while let Some(block) = stack.pop() {
        if !std::mem::replace(&mut seen[block], true) {
            order.push(block);
            stack.extend(f.succs(block).iter().rev());
        }
    }
    order
}

/// Whether a path of at least one edge leads from `from` to `to` without passing through `barrier`.
pub fn reaches(f: &MachineFunction, from: BlockId, to: BlockId, barrier: Option<BlockId>) -> bool {
    let (mut seen, mut stack) = (f.block_map::<bool>(), f.preds(to).to_vec());
    while let Some(block) = stack.pop() {
        if block == from {
            return true;
        } else if Some(block) != barrier && !std::mem::replace(&mut seen[block], true) {
            stack.extend(f.preds(block));
        }
    }
    false
}

pub fn has_divergent_branch(f: &MachineFunction, block: BlockId) -> bool {
    let mut terminators = f.insts_rev(block).map(|id| &f[id]).take_while(|inst| inst.is_terminator());
    terminators.any(|inst| matches!(inst.opcode, Opcode::SI_IF | Opcode::SI_ELSE | Opcode::SI_LOOP))
}
