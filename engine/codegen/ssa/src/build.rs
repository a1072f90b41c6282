//! Short ways to make the instructions that many passes need.

use wavebolt_mir::*;

pub trait Build {
    /// Inserts `result = opcode sources` with a new register of `class`.
    fn emit(&mut self, pos: Pos, class: RegClass, opcode: Opcode, sources: impl IntoIterator<Item = Operand>) -> VReg;

    fn emit_copy(&mut self, pos: Pos, class: RegClass, source: impl Into<Operand>) -> VReg {
        self.emit(pos, class, Opcode::COPY, [source.into()])
    }

    /// `result = REG_SEQUENCE parts`, the parts being dwords from the lowest.
    fn build_sequence(&mut self, pos: Pos, result: impl Into<Operand>, parts: &[VReg]) -> InstId;

    /// A dword of a 64-bit constant, or a copy of that dword of a register.
    fn emit_half(&mut self, pos: Pos, source: Operand, index: u32, class: RegClass) -> Operand {
        match source.imm() {
            Some(value) => ((value >> (32 * index)) as i32).into(),
            None => self.emit_copy(pos, class, plain(source).part(SubReg::dwords(index, 1))).into(),
        }
    }

    fn emit_first_lane(&mut self, pos: Pos, source: impl Into<Operand>) -> VReg {
        self.emit(pos, RegClass::SREG_32_XM0, Opcode::V_READFIRSTLANE_B32, [source.into()])
    }
}

impl Build for MachineFunction {
    fn emit(&mut self, pos: Pos, class: RegClass, opcode: Opcode, sources: impl IntoIterator<Item = Operand>) -> VReg {
        let result = self.new_vreg(class);
        let inst = make_short_move(self, opcode, [result.into()].into_iter().chain(sources));
        self.insert(pos, inst);
        result
    }

    fn build_sequence(&mut self, pos: Pos, result: impl Into<Operand>, parts: &[VReg]) -> InstId {
        let inputs = (0..).zip(parts).flat_map(|(index, &part)| ops![part, SubReg::dwords(index, 1)]);
        self.build(pos, Opcode::REG_SEQUENCE, [result.into()].into_iter().chain(inputs))
    }
}

/// Like `make`, but `v_mov_b32` gets its 32-bit encoding, which takes a literal on every target.
pub fn make_short_move(f: &MachineFunction, opcode: Opcode, operands: impl IntoIterator<Item = Operand>) -> Inst {
    let inst = f.make(opcode, operands);
    if opcode == Opcode::V_MOV_B32 { inst.e32() } else { inst }
}

/// Turns an instruction into `result = opcode source`.
pub fn become_move(f: &mut MachineFunction, id: InstId, opcode: Opcode, source: impl Into<Operand>) {
    let result = f[id].ops[0].without(OpFlags::TIED | OpFlags::EARLY_CLOBBER).with_mods(Mods::empty());
    f.replace(id, make_short_move(f, opcode, [result, source.into().as_source()]));
}

/// What an operand names, as a source that may be used more than once.
pub fn plain(op: Operand) -> Operand {
    op.as_source().without(OpFlags::KILL)
}

/// The scalar class that LLVM pairs with a vector class.
pub fn scalar_class(class: RegClass) -> RegClass {
    if class.bits() <= 32 { RegClass::SGPR_32 } else { RegClass::sreg(class.bits()) }
}

/// Renames `from` everywhere, and forgets where `to` was last used.
pub fn merge_regs(f: &mut MachineFunction, from: VReg, to: VReg) {
    f.replace_reg(from, to);
    f.clear_kill_flags(to);
}

pub fn forget_kills_in(f: &mut MachineFunction, id: InstId) {
    for index in 0..f[id].ops.len() {
        if let Some(reg) = f[id].ops[index].vreg().filter(|_| f[id].ops[index].is_use()) {
            f.clear_kill_flags(reg);
        }
    }
}
