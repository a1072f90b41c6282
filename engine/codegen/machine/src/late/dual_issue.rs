//! `gcn-create-vopd`: joins two neighbouring, independent VALU operations into one dual-issue instruction, where
//! their registers lie in different banks. gfx1250 adds a longer form, which takes more operations and negation but
//! no literal.

use smallvec::SmallVec;
use wavebolt_mir::{Opcode::*, *};

/// The halves that an operation can be.
const FIRST: u8 = 1;
const SECOND: u8 = 2;

#[derive(Clone, Copy, PartialEq)]
enum Form {
    Short,
    Long,
}

/// The truth table under which the long form does a bitwise operation.
fn truth_table(inst: &Inst) -> Option<u8> {
    match inst.opcode {
        V_AND_B32 => Some(0x40),
        V_OR_B32 => Some(0x54),
        V_XOR_B32 => Some(0x14),
        V_XNOR_B32 => Some(0x41),
        V_BITOP3_B32 if inst.ops[3].imm() == Some(0) => Some(inst.fields.bitop3),
        _ => None,
    }
}

fn halves(f: &MachineFunction, inst: &Inst, form: Form) -> u8 {
    let (is_gfx1250, is_long) = (f.target.has(Feature::Gfx1250Insts), form == Form::Long);
    let halves = match inst.opcode {
        V_FMAC_F32 | V_MUL_F32 | V_ADD_F32 | V_SUB_F32 | V_SUBREV_F32 | V_MUL_LEGACY_F32 | V_MOV_B32
        | V_CNDMASK_B32 | V_MAX_F32 | V_MIN_F32 => FIRST | SECOND,
        V_FMAAK_F32 | V_FMAMK_F32 | V_DOT2C_F32_F16 if !is_long => FIRST | SECOND,
        V_ADD_U32 | V_LSHLREV_B32 | V_SUB_U32 | V_LSHRREV_B32 | V_ASHRREV_I32 | V_FMA_F32 if is_long => FIRST | SECOND,
        V_FMA_F64 | V_ADD_F64 | V_MUL_F64 | V_MAX_F64 | V_MIN_F64 if is_long => FIRST,
        V_ADD_U32 | V_LSHLREV_B32 => SECOND,
        V_SUB_U32 | V_LSHRREV_B32 | V_ASHRREV_I32 | V_MAX_I32 | V_MIN_I32 if is_gfx1250 => SECOND,
        V_AND_B32 if !is_gfx1250 => SECOND,
        _ if is_long && truth_table(inst).is_some() => SECOND,
        _ => return 0,
    };
    let fits_long = || {
        let is_plain = |(index, op): (usize, &Operand)| {
            let is_free =
                index < 2 || f.is_vgpr(op) || (index == 3 && matches!(inst.opcode, V_CNDMASK_B32 | V_BITOP3_B32));
            is_free && Mods::NEG.contains(op.mods) && !inst.needs_literal(index, op, &f.target)
        };
        matches!(inst.encoding, Encoding::E32 | Encoding::E64)
            && !inst.fields.clamp
            && inst.fields.omod == 0
            && inst.explicit().iter().enumerate().all(is_plain)
    };
    if if is_long { is_gfx1250 && fits_long() } else { inst.encoding == Encoding::E32 } { halves } else { 0 }
}

pub fn is_enabled(f: &MachineFunction) -> bool {
    f.info.options.vopd && f.target.has(Feature::Vopd) && f.target.is_wave32()
}

pub fn is_candidate(f: &MachineFunction, inst: &Inst) -> bool {
    halves(f, inst, Form::Short) | halves(f, inst, Form::Long) != 0
}

/// Whether two candidates, in program order, can issue together.
pub fn can_pair(f: &MachineFunction, a: &Inst, b: &Inst) -> bool {
    pairing(f, a, b).is_some()
}

/// The form that holds both, and whether they swap places in it.
fn pairing(f: &MachineFunction, a: &Inst, b: &Inst) -> Option<(Form, bool)> {
    let in_form = |form: Form| {
        if form == Form::Long && !f.target.has(Feature::Gfx1250Insts) {
            return None;
        }
        let (first, second) = (halves(f, a, form), halves(f, b, form));
        let swaps = [(FIRST, SECOND), (SECOND, FIRST)]
            .iter()
            .position(|order| first & order.0 != 0 && second & order.1 != 0)?
            == 1;
        have_separate_banks(f, a, b, form).then_some((form, swaps))
    };
    let is_dependent = || b.ops[1..].iter().filter_map(Operand::phys).any(|reg| a.writes(reg));
    in_form(Form::Short).or_else(|| in_form(Form::Long)).filter(|_| !is_dependent() && share_constant_bus(f, a, b))
}

fn share_constant_bus(f: &MachineFunction, a: &Inst, b: &Inst) -> bool {
    let (mut scalars, mut literals) = (SmallVec::<[OperandKind; 4]>::new(), 0);
    for (inst, (index, op)) in
        [a, b].into_iter().flat_map(|inst| inst.explicit().iter().enumerate().map(move |entry| (inst, entry)))
    {
        let is_literal = inst.needs_literal(index, op, &f.target);
        if (is_literal || f.is_sgpr(op)) && !scalars.contains(&op.kind) {
            scalars.push(op.kind);
            literals += usize::from(is_literal);
        }
    }
    literals <= 1 && scalars.len() <= 2
}

fn have_separate_banks(f: &MachineFunction, a: &Inst, b: &Inst, form: Form) -> bool {
    let are_moves = f.target.generation() >= Generation::Gfx12 && a.opcode == V_MOV_B32 && b.opcode == V_MOV_B32;
    let shares_bank = |(index, banks): (usize, u32)| {
        let vgpr = |inst: &Inst| inst.ops.get(index).filter(|op| !op.is_implicit())?.phys().filter(|reg| reg.is_vgpr());
        let may_be_same = index != 0 && f.target.has(Feature::Gfx1250Insts);
        let clash = |x: PhysReg, y: PhysReg| {
            x.dword_slots().any(|x| y.dword_slots().any(|y| (x ^ y) as u32 & (banks - 1) == 0))
        };
        vgpr(a).zip(vgpr(b)).is_some_and(|(x, y)| clash(x, y) && !(may_be_same && x == y))
    };
    let banks = if form == Form::Long { [256, 4, 4, 4] } else { [2, 4, 4, 2] };
    !banks.into_iter().enumerate().take(if are_moves { 1 } else { 4 }).any(shares_bank)
}

pub fn run(f: &mut MachineFunction) -> Result<()> {
    if !is_enabled(f) {
        return Ok(());
    }
    for first in f.find_all(|inst| is_candidate(f, inst)) {
        let Some(second) = f.next(first).filter(|_| !f.is_erased(first)) else { continue };
        let Some((form, swaps)) = pairing(f, &f[first], &f[second]) else { continue };
        let (x, y) = if swaps { (&f[second], &f[first]) } else { (&f[first], &f[second]) };
        let table = truth_table(y).filter(|_| form == Form::Long);
        let padding = table.filter(|_| y.opcode != V_BITOP3_B32).map(|_| Operand::from(0));
        let sources = [x, y].into_iter().flat_map(|half| half.explicit()[1..].iter().copied()).chain(padding);
        let fields = Fields {
            dual: Some((x.opcode, table.map_or(y.opcode, |_| V_BITOP3_B32))),
            bitop3: table.unwrap_or(0),
            ..Fields::default()
        };
        let mut dual = f
            .make(V_DUAL, [x.ops[0], y.ops[0]].into_iter().chain(sources).map(|op| op.without(OpFlags::TIED)))
            .with_fields(fields);
        dual.encoding = if form == Form::Long { Encoding::E64 } else { dual.encoding };
        dual.ops.extend(x.ops.iter().chain(&y.ops).filter(|op| op.is_implicit()).copied());
        f.replace(first, dual);
        f.erase(second);
    }
    Ok(())
}
