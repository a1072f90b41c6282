//! `gcn-dpp-combine`: folds a `v_mov_b32` that moves data between lanes into all of its users, or into none.
//!
//! Lanes that the move leaves alone keep its `old` value. The combined instruction gives the same result if there are no
//! such lanes, or if `old` is the operation's identity, in which case those lanes take the other source.

use wavebolt_mir::Opcode::*;
use wavebolt_mir::*;

use crate::build::{Build, plain};
use crate::query::{constant_value, exec_may_change, through_copies};

pub fn run(f: &mut MachineFunction) -> Result<()> {
    for id in f.find_all(|inst| inst.opcode == V_MOV_B32 && inst.encoding == Encoding::Dpp).into_iter().rev() {
        combine(f, id);
    }
    Ok(())
}

fn tied_input(inst: &Inst) -> Option<Operand> {
    inst.tied_to(0).map(|index| plain(inst.ops[index]))
}

fn combine(f: &mut MachineFunction, id: InstId) -> Option<()> {
    let (result, source, fields, mut old) = (f[id].ops[0].vreg()?, f[id].ops[1], f[id].fields, tied_input(&f[id])?);
    let (old_value, writes_all) = (
        constant_value(f, &(through_copies(f, old.vreg()?), old.sub).into()),
        fields.row_mask == 0xf && fields.bank_mask == 0xf,
    );
    let reads_zero = writes_all && (fields.bound_ctrl || old_value == Some(0));
    // Unless every lane gets a value, the old one must be an identity, and zeros from invalid lanes must agree with it.
    let identity = if reads_zero { None } else { Some(old_value.filter(|&value| value == 0 || !fields.bound_ctrl)?) };
    let build = |&user: &InstId| {
        let inst = with_source_first(f, &f[user], result).filter(|_| !exec_may_change(f, id, user))?;
        Some((user, to_dpp(f, inst, plain(source), Fields { bound_ctrl: reads_zero, ..fields }, identity)?))
    };
    let combined: Vec<(InstId, Inst)> =
        f.users(result).iter().map(build).collect::<Option<_>>().filter(|_| source.vreg().is_some())?;
    if reads_zero
        && old.vreg().and_then(|reg| f.def(through_copies(f, reg))).is_some_and(|def| f[def].opcode != IMPLICIT_DEF)
    {
        old = f.emit(Pos::Before(id), RegClass::VGPR_32, IMPLICIT_DEF, []).into();
    }
    for (user, inst) in combined {
        let kept = if reads_zero { old } else { plain(*inst.get(Role::Src1)?) };
        let has_old = !inst.is(Flags::MAC) && !inst.is_vector_compare();
        f.replace(user, if has_old { inst.with_tied_input(kept) } else { inst });
    }
    f.erase(id);
    source.vreg().map(|reg| f.clear_kill_flags(reg))
}

/// `user` with `reg` as its first source and nowhere else.
fn with_source_first(f: &MachineFunction, user: &Inst, reg: VReg) -> Option<Inst> {
    let is_at = |role| user.get(role).is_some_and(|op| op.vreg() == Some(reg) && op.sub.is_none());
    let is_alone = user.uses().filter(|op| op.vreg() == Some(reg)).count() == 1 && user.unit() == Unit::Valu;
    match user.encoding {
        Encoding::E32 | Encoding::E64 if is_alone && is_at(Role::Src0) => Some(user.clone()),
        Encoding::E32 | Encoding::E64 if is_alone && is_at(Role::Src1) => f.commuted(user),
        _ => None,
    }
}

fn to_dpp(f: &MachineFunction, mut inst: Inst, source: Operand, dpp: Fields, identity: Option<i64>) -> Option<Inst> {
    let is_narrow = inst.row().operands.iter().all(|info| !matches!(info.ty.width, Width::Bits(33..)));
    let has_long_form = f.target.generation() >= Generation::Gfx11
        && inst.is(Flags::VOP3)
        && !inst.is(Flags::CONVERGENT | Flags::PACKED | Flags::WMMA);
    let carry_is_unused = inst.get(Role::Sdst).is_none_or(|op| op.vreg().is_some_and(|reg| f.users(reg).is_empty()));
    let has_short_form = inst.is(Flags::DPP) && inst.opcode.has_e32(&f.target);
    let has_no_mask = inst.ops[inst.row().defs..]
        .iter()
        .zip(&inst.row().operands[inst.row().defs..])
        .all(|(_, info)| info.ty.width != Width::Wave);
    let is_shrinkable = carry_is_unused
        && has_no_mask
        && !inst.fields.clamp
        && inst.fields.omod == 0
        && inst.ops.iter().all(|op| (Mods::NEG | Mods::ABS).contains(op.mods));
    let is_quarter_rate = inst.row().sched == SchedClass::QuarterRate;
    inst.encoding = match inst.encoding {
        _ if !is_narrow || is_quarter_rate || inst.uses_true16(&f.target) || inst.writes(PhysReg::EXEC) => return None,
        encoding if has_short_form && (encoding == Encoding::E32 || is_shrinkable) => Encoding::Dpp,
        Encoding::E64 if has_long_form => Encoding::E64Dpp,
        _ => return None,
    };
    if let Some(index) = inst.index_of(Role::Sdst).filter(|_| inst.encoding == Encoding::Dpp) {
        inst.ops[index].set_reg(f.target.vcc());
    }
    let first = inst.index_of(Role::Src0)?;
    inst.ops[first].set_value(source);
    let Fields { dpp_ctrl, row_mask, bank_mask, bound_ctrl, .. } = dpp;
    inst.fields = Fields { dpp_ctrl, row_mask, bank_mask, bound_ctrl, ..inst.fields };
    let keeps_meaning = identity.is_none_or(|old| {
        identity_of(inst.opcode) == Some(old as i32) && inst.get(Role::Src1).is_some_and(|op| f.is_vgpr(op))
    });
    (keeps_meaning && inst.source_indices().all(|index| f.is_operand_legal(&inst, index, &inst.ops[index])))
        .then_some(inst)
}

/// The first source that makes an operation return its second.
fn identity_of(opcode: Opcode) -> Option<i32> {
    Some(match opcode {
        V_ADD_U32 | V_ADD_CO_U32 | V_SUBREV_U32 | V_SUBREV_CO_U32 | V_OR_B32 | V_XOR_B32 | V_MAX_U32 => 0,
        V_AND_B32 | V_MIN_U32 => -1,
        V_MIN_I32 => i32::MAX,
        V_MAX_I32 => i32::MIN,
        V_MUL_I32_I24 | V_MUL_U32_U24 => 1,
        _ => return None,
    })
}
