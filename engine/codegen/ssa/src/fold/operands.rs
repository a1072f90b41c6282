//! Makes one operand take a value: as it stands, or by swapping sources, changing opcode or using `op_sel`.

use wavebolt_mir::Opcode::*;
use wavebolt_mir::*;

use crate::build::plain;
use crate::query::{exec_may_change, is_dead_before};

/// A replacement that has been found legal. All of a copy's are found before any is made.
pub struct Fold {
    pub user: InstId,
    pub index: usize,
    pub value: Operand,
    replaced: Operand,
    was_swapped: bool,
    /// The value fits only the 32-bit encoding.
    needs_shrinking: bool,
}

/// The multiply-add that does what an accumulating one does, into any register.
pub fn three_address_form(opcode: Opcode, target: &Target) -> Option<Opcode> {
    let form = match opcode {
        V_MAC_F32 => V_MAD_F32,
        V_MAC_F16 => V_MAD_F16,
        V_MAC_LEGACY_F32 => V_MAD_LEGACY_F32,
        V_FMAC_F32 => V_FMA_F32,
        V_FMAC_F16 => V_FMA_F16_gfx9,
        V_FMAC_LEGACY_F32 => V_FMA_LEGACY_F32,
        V_FMAC_F64 => V_FMA_F64,
        _ => return None,
    };
    form.exists_on(target).then_some(form)
}

fn is_legal(f: &MachineFunction, inst: &Inst, index: usize, value: &Operand) -> bool {
    let (old, Some(info)) = (&inst.ops[index], inst.info(index)) else { return false };
    let Some(class) = f.operand_class(value) else {
        let is_mask = info.ty.width == Width::Wave && inst.opcode.is_valu();
        let is_barred_offset = info.role == Role::Soffset && f.target.has(Feature::RestrictedSoffset);
        return !old.is_tied() && !is_mask && !is_barred_offset && f.is_operand_legal(inst, index, value);
    };
    let old_class = f.operand_class(old).unwrap_or(class);
    // An accumulator shares its bank with the result, and a memory instruction's data operands with each other.
    let has_partner = [OperandType::ACC, OperandType::ACC64].contains(&info.ty)
        || old.is_tied()
        || inst.get(Role::Vdata1).is_some()
        || inst.is_returning_atomic();
    let changes_bank = has_partner && class.is_vector() && class.is_agpr() != old_class.is_agpr();
    let changes_width = class.is_vector() && old_class.is_vector() && class.bits() != old_class.bits();
    let can_narrow =
        |reg| class.bank == Bank::Av && f.constrained_class(inst, index, f.class(reg), value.sub).is_some();
    !changes_bank && !changes_width && (value.vreg().is_some_and(can_narrow) || f.is_operand_legal(inst, index, value))
}

pub fn propose(f: &mut MachineFunction, user: InstId, index: usize, value: Operand) -> Option<Fold> {
    let inst = &f[user];
    if inst.opcode == S_FMAC_F32 && value.imm().is_some() {
        return scalar_multiply_add(f, user, index, value);
    }
    if is_legal(f, inst, index, &value) || packed_inline(f, inst, index, value).is_some() {
        return Some(Fold::plain(f, user, index, value));
    }
    if let Some(form) = three_address_form(inst.opcode, &f.target).filter(|_| inst.encoding == Encoding::E64) {
        let original = inst.opcode;
        f.change_opcode(user, form);
        let fold = propose(f, user, index, value);
        if fold.is_none() {
            f.change_opcode(user, original);
        }
        return fold;
    }
    if matches!(inst.opcode, S_SETREG_B32 | S_SETREG_B32_mode) && value.imm().is_some() {
        f.change_opcode(user, if inst.opcode == S_SETREG_B32 { S_SETREG_IMM32_B32 } else { S_SETREG_IMM32_B32_mode });
        return Some(Fold::plain(f, user, index, value));
    }
    let (first, second) = (inst.index_of(Role::Src0)?, inst.index_of(Role::Src1)?);
    let other = [(first, second), (second, first)].into_iter().find(|pair| pair.0 == index)?.1;
    let swapped =
        f.commuted(inst).filter(|_| inst.ops[other].is_reg() && !inst.ops[other].same_value(&inst.ops[index]))?;
    let needs_shrinking = !is_legal(f, &swapped, other, &value);
    if needs_shrinking && (value.is_reg() || !matches!(inst.opcode, V_ADD_CO_U32 | V_SUB_CO_U32 | V_SUBREV_CO_U32)) {
        return None;
    }
    f.replace(user, swapped);
    let can_shrink = f.is_vgpr(&f[user].ops[index]) && f[user].opcode.has_e32(&f.target);
    (!needs_shrinking || can_shrink).then(|| Fold {
        was_swapped: true,
        needs_shrinking,
        ..Fold::plain(f, user, other, value)
    })
}

/// `s_fmac_f32` is freed of its tie by becoming the form with a literal addend.
fn scalar_multiply_add(f: &mut MachineFunction, user: InstId, index: usize, value: Operand) -> Option<Fold> {
    let inst = &f[user];
    let [result, a, b] = [0, 1, 2].map(|index| inst.ops[index].without(OpFlags::TIED));
    let has_literal = [1, 2].into_iter().any(|other| inst.needs_literal(other, &inst.ops[other], &f.target));
    if has_literal || index != 3 {
        return is_legal(f, inst, index, &value).then(|| Fold::plain(f, user, index, value));
    }
    f.replace(user, f.make(S_FMAAK_F32, [result, a, b, value]).with_flags(inst.flags));
    None
}

/// The instruction with a packed constant made inline by choosing which half each lane reads.
fn packed_inline(f: &MachineFunction, inst: &Inst, index: usize, value: Operand) -> Option<Inst> {
    let (ty, value, mods) = (inst.info(index)?.ty.value, value.imm()?, inst.ops[index].mods);
    let is_packed = matches!(ty, ValueType::PackedI16 | ValueType::PackedF16 | ValueType::PackedBf16);
    if !is_packed || !inst.is(Flags::PACKED) || (inst.is(Flags::DOT) && f.target.has(Feature::Gfx940Insts)) {
        return None;
    }
    let is_inline = |bits: u32| ty.is_inline((bits as i32).into(), &f.target);
    let encode = |low: u16, high: u16| {
        let (wide_low, wide_high, is_splat) = (u32::from(low), u32::from(high), low == high);
        let choices = [
            (true, wide_high << 16 | wide_low, Mods::OP_SEL_HI),
            (is_splat, wide_low, Mods::empty()),
            (is_splat, low as i16 as u32, Mods::empty()),
            (is_splat && ty == ValueType::PackedI16, wide_low << 16, Mods::OP_SEL | Mods::OP_SEL_HI),
            (!is_splat, wide_low << 16 | wide_high, Mods::OP_SEL),
        ];
        let (_, bits, select) = choices.into_iter().find(|choice| choice.0 && is_inline(choice.1))?;
        let bits = if bits as u16 == 0 { Operand::from(bits) } else { Operand::from(bits as i32) };
        Some(bits.with_mods((mods - Mods::OP_SEL - Mods::OP_SEL_HI) | select))
    };
    let [low, high] =
        [Mods::OP_SEL, Mods::OP_SEL_HI].map(|bit| (value >> if mods.contains(bit) { 16 } else { 0 }) as u16);
    let mut folded = inst.clone();
    folded.ops[index] = match encode(low, high) {
        _ if is_inline(value as u32) => Operand::from(value).with_mods(mods),
        Some(operand) => operand,
        None => {
            let opposite = [(V_PK_ADD_U16, V_PK_SUB_U16), (V_PK_SUB_U16, V_PK_ADD_U16)]
                .into_iter()
                .find(|pair| pair.0 == inst.opcode);
            folded.opcode = opposite.filter(|_| index == 2 && !inst.fields.clamp)?.1;
            encode(low.wrapping_neg(), high.wrapping_neg())?
        }
    };
    Some(folded)
}

impl Fold {
    pub fn plain(f: &MachineFunction, user: InstId, index: usize, value: Operand) -> Fold {
        Fold { user, index, value, replaced: f[user].ops[index], was_swapped: false, needs_shrinking: false }
    }

    /// Makes the replacement unless an earlier one has spoilt it.
    pub fn apply(&self, f: &mut MachineFunction, copy: InstId) -> bool {
        let Fold { user, index, value, .. } = *self;
        let is_current = !f.is_erased(user) && f[user].ops.get(index).is_some_and(|op| op.same_value(&self.replaced));
        if !is_current || (value.is_reg() && f[copy].reads(PhysReg::EXEC) && exec_may_change(f, copy, user)) {
            return false;
        }
        if let Some(folded) = packed_inline(f, &f[user], index, value) {
            f.replace(user, folded);
            return true;
        }
        let is_done = if self.needs_shrinking { self.shrink(f) } else { self.substitute(f) };
        if self.was_swapped && (!is_done || self.needs_shrinking) {
            f.commute(user);
        }
        is_done
    }

    fn substitute(&self, f: &mut MachineFunction) -> bool {
        let Fold { user, index, value, .. } = *self;
        if !is_legal(f, &f[user], index, &value) {
            return false;
        }
        f.set_operand(user, index, value);
        if let Some(reg) = value.vreg() {
            f.set_class(reg, f.constrained_class(&f[user], index, f.class(reg), value.sub).unwrap_or(f.class(reg)));
            f.clear_kill_flags(reg);
        }
        true
    }

    /// Puts the carry in VCC, so that the shrinking pass can later fold the literal.
    fn shrink(&self, f: &mut MachineFunction) -> bool {
        let (user, vcc, carry) = (self.user, f.target.vcc(), f[self.user].ops[1]);
        if f[user].fields.clamp || !is_dead_before(f, vcc, user, 16) {
            return false;
        }
        f.edit(user, |inst| {
            inst.encoding = Encoding::E32;
            inst.ops[1].set_reg(vcc);
        });
        if carry.vreg().is_some_and(|reg| !f.users(reg).is_empty()) {
            f.build_copy(Pos::After(user), plain(carry), Operand::from(vcc).with(OpFlags::KILL));
        }
        true
    }
}
