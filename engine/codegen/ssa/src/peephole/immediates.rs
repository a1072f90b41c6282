//! Folds a moved constant into a copy, which becomes a move, or into a multiply-add, which takes it as a literal.

use wavebolt_mir::Opcode::*;
use wavebolt_mir::*;

use crate::build::become_move;
use crate::query::{constant_part, constant_value, def_of, has_any_modifiers, moved_constant};

/// Folds the constant in `reg` into `user`.
pub fn fold_immediate(f: &mut MachineFunction, user: InstId, reg: VReg) -> bool {
    let Some((def, value)) = f.def(reg).and_then(|def| Some((def, moved_constant(&f[def])?.imm()?))) else {
        return false;
    };
    if f[user].is_copy() {
        return into_copy(f, user, reg, value).is_some();
    }
    let Some(inst) = f.has_one_use(reg).then(|| into_multiply_add(f, user, reg, value)).flatten() else { return false };
    f.replace(user, inst);
    f.erase(def);
    crate::legalize::legalize(f, user).is_ok()
}

fn into_copy(f: &mut MachineFunction, copy: InstId, reg: VReg, value: i64) -> Option<()> {
    let (class, sub) = (f.operand_class(&f[copy].ops[0])?, f[copy].ops[1].sub);
    // The coalescer does better with a plain copy to a physical register.
    if f[copy].ops[0].phys().is_some_and(|result| f.class(reg).contains(result, &f.target)) {
        return None;
    }
    let is_inline = |value| ValueType::I32.is_inline(value, &f.target);
    // With other uses the move stays, so a second one must cost nothing.
    let is_free = if f.class(reg).bits() == 64 { sub.is_none() } else { is_inline(value) };
    let value = constant_part(value, sub).filter(|_| f.has_one_use(reg) || is_free)?;
    let opcode = match (class.bank, class.bits()) {
        (Bank::Sgpr, 32) if f.is_sgpr(&f[copy].ops[0]) => S_MOV_B32,
        (Bank::Sgpr, 64)
            if i32::try_from(value).is_ok_and(|value| value >= 0) || ValueType::I64.is_inline(value, &f.target) =>
        {
            S_MOV_B64
        }
        (Bank::Sgpr, 64) => S_MOV_B64_IMM_PSEUDO,
        (Bank::Vgpr | Bank::Av, 32) if sub.halves() != 1 => V_MOV_B32,
        (Bank::Vgpr | Bank::Av, 64) => V_MOV_B64_PSEUDO,
        (Bank::Agpr, 32) if is_inline(value) => V_ACCVGPR_WRITE_B32,
        _ => return None,
    };
    if let Some(result) = f[copy].ops[0].vreg().filter(|_| class.bank == Bank::Av) {
        f.set_class(result, f.class(result).in_bank(Bank::Vgpr));
    }
    // The copy's own read of EXEC stays beside the move's, which keeps llc from merging it with other moves.
    let extra: Vec<Operand> = f[copy].ops[2..].to_vec();
    become_move(f, copy, opcode, value);
    f.edit(copy, |inst| inst.ops.extend(extra));
    Some(())
}

/// The forms of a multiply-add that multiply by a literal and that add one.
pub fn literal_forms(opcode: Opcode) -> Option<[Opcode; 2]> {
    Some(match opcode {
        V_MAD_F32 | V_MAC_F32 => [V_MADMK_F32, V_MADAK_F32],
        V_FMA_F32 | V_FMAC_F32 => [V_FMAMK_F32, V_FMAAK_F32],
        V_MAD_F16 | V_MAC_F16 => [V_MADMK_F16, V_MADAK_F16],
        V_FMA_F16 | V_FMAC_F16 | V_FMA_F16_gfx9 => [V_FMAMK_F16, V_FMAAK_F16],
        V_FMA_F64 | V_FMAC_F64 => [V_FMAMK_F64, V_FMAAK_F64],
        _ => return None,
    })
}

fn into_multiply_add(f: &MachineFunction, user: InstId, reg: VReg, value: i64) -> Option<Inst> {
    let inst = &f[user];
    let [multiply, add] = literal_forms(inst.opcode).filter(|forms| forms[0].exists_on(&f.target))?;
    // From gfx11 the 16-bit forms reach only half of the registers.
    let is_restricted = inst.is(Flags::T16) && f.target.has(Feature::True16);
    if inst.encoding != Encoding::E64 || has_any_modifiers(inst) || is_restricted || inst.opcode == V_FMA_F16_gfx9 {
        return None;
    }
    let (result, [mut a, mut b, c]) =
        (inst.ops[0].without(OpFlags::TIED), [1, 2, 3].map(|index| inst.ops[index].as_source()));
    let is_inline = |value| inst.info(1).is_some_and(|info| info.ty.value.is_inline(value, &f.target));
    let literal = |op: Operand| constant_part(value, op.sub).filter(|&value| !is_inline(value));
    let overfills_bus = |op: &Operand| f.is_sgpr(op) && f.constant_bus_limit(inst.opcode) < 2;
    let made = if c.vreg() != Some(reg) {
        let (constant, factor) = if a.vreg() == Some(reg) { (a, b) } else { (b, a) };
        // Given two literals, the addend is the one to fold, since the factor can then be in an SGPR.
        let adds_literal = constant_value(f, &c).is_some_and(|value| !is_inline(value));
        let fits = factor.is_reg() && !overfills_bus(&factor) && f.is_vector(&c) && !adds_literal;
        f.make(multiply, ops![result, factor, literal(constant).filter(|_| fits)?, c])
    } else {
        let inlined = |op: &Operand| {
            def_of(f, op)
                .and(op.vreg())
                .filter(|&reg| f.has_one_use(reg))
                .and(constant_value(f, op))
                .filter(|&value| is_inline(value))
        };
        match (inlined(&a), inlined(&b)) {
            (Some(value), _) => a = value.into(),
            _ if overfills_bus(&a) => return None,
            (_, Some(value)) => (a, b) = (value.into(), a),
            _ if f.is_sgpr(&b) => return None,
            _ => {}
        }
        f.make(add, ops![result, a, b, literal(c)?])
    };
    Some(made.with_flags(inst.flags))
}
