//! Follows a copy's result to the operands that could read its source instead.

use wavebolt_mir::Opcode::*;
use wavebolt_mir::*;

use super::operands::{Fold, propose};
use crate::build::become_move;
use crate::query::*;

pub struct Folder<'a> {
    pub f: &'a mut MachineFunction,
    pub copy: InstId,
    pub folds: Vec<Fold>,
}

impl Folder<'_> {
    /// Considers `source` for an operand that names the copy's result, or a part of it.
    pub fn visit(&mut self, source: Operand, user: InstId, index: usize) {
        let f = &*self.f;
        let Some(result) = f[self.copy].ops[0].vreg() else { return };
        // An earlier visit may have swapped the user's sources.
        let is_open = |&index: &usize| {
            f[user].ops.get(index).is_some_and(|op| op.is_use() && op.vreg() == Some(result))
                && !self.folds.iter().any(|fold| (fold.user, fold.index) == (user, index))
        };
        let Some(index) = [index].into_iter().chain(0..f[user].ops.len()).find(is_open) else { return };
        let sub = f[user].ops[index].sub;
        let value = match source.imm() {
            Some(value) => constant_part(value, sub).map(Operand::from),
            None => (sub.is_none() || (sub == SubReg::LO16 && f.is_sgpr(&source))).then_some(source),
        };
        if let Some(value) = value {
            self.fold_into(value, user, index);
        }
    }

    fn fold_into(&mut self, value: Operand, user: InstId, index: usize) {
        let f = &mut *self.f;
        let inst = &f[user];
        if inst.encoding == Encoding::Sdwa || inst.ops[index].is_implicit() {
            return;
        }
        let takes_sources =
            !inst.is(Flags::VARIADIC) && inst.info(index).is_some_and(|info| info.ty.accepts_register());
        let opcode = inst.opcode;
        match opcode {
            REG_SEQUENCE => self.fold_through_sequence(value, user, index),
            COPY if !value.is_reg() => copy_constant(f, user, value),
            COPY if inst.ops[0].vreg().is_some() => {
                let is_half = |op: &Operand| f.operand_class(op).is_some_and(|class| class.bits() == 16);
                let needs_half = is_half(&inst.ops[0]) && f.is_vector(&value) && !is_half(&value);
                f.set_operand(user, 1, if needs_half { value.part(SubReg::LO16) } else { value });
                value.vreg().into_iter().for_each(|reg| f.clear_kill_flags(reg));
            }
            V_READFIRSTLANE_B32 | V_READLANE_B32 if index == 1 && !f.is_vector(&value) => {
                let opcode = if value.is_reg() { COPY } else { S_MOV_B32 };
                if !exec_may_change(f, self.copy, user) {
                    become_move(f, user, opcode, value);
                }
            }
            _ if value.frame_index().is_some() && fold_frame_index(f, user, index, value) => {}
            _ if takes_sources => self.folds.extend(propose(f, user, index, value)),
            _ => {}
        }
    }

    /// A tuple takes no constants, but its users may: the whole if it repeats one value, or else the part.
    fn fold_through_sequence(&mut self, value: Operand, sequence: InstId, index: usize) {
        let (Some(tuple), part) = (self.f[sequence].ops[0].vreg(), self.f[sequence].ops[index + 1].sub_index()) else {
            return;
        };
        let splat = splat(self.f, &self.f[sequence]);
        let mut uses = self.f.uses(tuple);
        for position in 0.. {
            let Some(&(user, index)) = uses.get(position) else { break };
            let (f, inst) = (&*self.f, &self.f[user]);
            let Some(&op) = inst.ops.get(index).filter(|op| op.vreg().is_some()) else { continue };
            match splat {
                Some(_) if inst.is_copy() => uses.extend(inst.ops[0].vreg().into_iter().flat_map(|reg| f.uses(reg))),
                Some((splat, bits)) if takes_splat(f, inst, index, splat, bits) => {
                    if op.is_tied() {
                        self.f.edit(user, Inst::untie_accumulator);
                    }
                    self.folds.push(Fold::plain(self.f, user, index, splat.into()))
                }
                _ if Some(op.sub) == part
                    && op.vreg() == Some(tuple)
                    && !value.is_reg()
                    && inst.opcode != REG_SEQUENCE =>
                {
                    self.fold_into(value, user, index)
                }
                _ => {}
            }
        }
    }
}

/// The constant that fills a tuple, and its width.
fn splat(f: &MachineFunction, sequence: &Inst) -> Option<(i64, u32)> {
    let constant = |index: usize| {
        let op = sequence.ops[index];
        let value = constant_value(f, &through_copies(f, op.vreg().filter(|_| op.sub.is_none())?).into())?;
        Some((value, sequence.ops[index + 1].sub_index()?))
    };
    let parts: Vec<(i64, SubReg)> = input_indices(sequence).map(constant).collect::<Option<_>>()?;
    if parts.iter().all(|part| part.0 == parts[0].0) {
        return Some((parts.first()?.0, parts[0].1.bits()));
    }
    let join = |pair: &[(i64, SubReg)]| match *pair {
        [(low, first), (high, second)] if first.bits() == 32 && second.offset() == first.offset() + 2 => {
            Some(high << 32 | i64::from(low as u32))
        }
        _ => None,
    };
    let first = join(parts.get(..2)?)?;
    parts.chunks(2).all(|pair| join(pair) == Some(first)).then_some((first, 64))
}

fn takes_splat(f: &MachineFunction, inst: &Inst, index: usize, value: i64, bits: u32) -> bool {
    let Some(ty) =
        inst.info(index).map(|info| info.ty).filter(|ty| ty.accepts_constant() && inst.ops[index].sub.is_none())
    else {
        return false;
    };
    let element = match ty.value {
        _ if inst.is(Flags::DGEMM) => 64,
        ValueType::Packed32 => 32,
        ValueType::I64 | ValueType::F64 => 64,
        _ if ty.width == Width::Any => 32,
        _ => 0,
    };
    // All zeros and all ones read the same at any width.
    (value == 0 || value == -1 || element == bits)
        && (!inst.ops[index].is_tied() || (inst.is(Flags::MFMA) && inst.index_of(Role::Old).is_none()))
        && f.is_operand_legal(inst, index, &value.into())
}

fn copy_constant(f: &mut MachineFunction, copy: InstId, value: Operand) {
    let (result, source) = (f[copy].ops[0], f[copy].ops[1]);
    let Some((class, source_class)) = f.operand_class(&result).zip(source.reg().map(|reg| f.reg_class(reg))) else {
        return;
    };
    // The coalescer does better with a plain copy to a physical register.
    if result.phys().is_some_and(|reg| source_class.contains(reg, &f.target)) {
        return;
    }
    let is_inline = |ty: ValueType| value.imm().is_some_and(|value| ty.is_inline(value, &f.target));
    let opcode = match (class.bank, class.bits()) {
        (Bank::Sgpr, 32) if f.is_sgpr(&result) && source_class.is_sgpr() => S_MOV_B32,
        (Bank::Sgpr, 64) if f.is_constant_legal(&f.make(S_MOV_B64, [result, value]), 1, &value) => S_MOV_B64,
        (Bank::Vgpr, 16) => V_MOV_B16,
        (Bank::Vgpr, 32) => V_MOV_B32,
        (Bank::Vgpr, 64) => V_MOV_B64_PSEUDO,
        (Bank::Agpr, 32) if is_inline(ValueType::I32) => V_ACCVGPR_WRITE_B32,
        (Bank::Av, 32) if is_inline(ValueType::I32) => AV_MOV_B32_IMM_PSEUDO,
        (Bank::Av | Bank::Agpr, 64)
            if value.imm().is_some_and(|value| {
                [value, value >> 32].iter().all(|&half| ValueType::I32.is_inline((half as i32).into(), &f.target))
            }) =>
        {
            AV_MOV_B64_IMM_PSEUDO
        }
        _ => return,
    };
    become_move(f, copy, opcode, value);
}

/// Frame lowering can resolve a frame index in a stack address, or in an addition of a constant.
fn fold_frame_index(f: &mut MachineFunction, user: InstId, index: usize, value: Operand) -> bool {
    let inst = &f[user];
    let role = inst.info(index).map(|info| info.role);
    let target = match inst.unit() {
        Unit::Mubuf if role == Some(Role::Vaddr) => {
            let is_stack = inst.get(Role::Rsrc).and_then(Operand::phys) == Some(f.info.scratch_rsrc);
            if !is_stack || inst.get(Role::Soffset).and_then(Operand::imm) != Some(0) {
                return true;
            }
            Some(index)
        }
        Unit::Scratch
            if role == Some(Role::Saddr) || (role == Some(Role::Vaddr) && inst.get(Role::Saddr).is_none()) =>
        {
            inst.index_of(Role::Saddr)
        }
        _ if matches!(inst.opcode, S_ADD_I32 | S_ADD_U32 | V_ADD_U32 | V_ADD_CO_U32) => {
            let adds_constant = inst.source_indices().any(|other| inst.ops[other].imm().is_some());
            (adds_constant && inst.ops[index].vreg().is_some_and(|reg| f.has_one_use(reg))).then_some(index)
        }
        _ => None,
    };
    let Some(target) = target else { return false };
    f.edit(user, |inst| {
        inst.ops[index] = Operand::OFF;
        inst.ops[target] = value;
    });
    true
}
