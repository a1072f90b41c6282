//! `si-peephole-sdwa`: folds byte and word extraction and placement into the SDWA operands of neighbouring instructions.
//!
//! Each round matches the patterns of a block, gathers them by the instruction that could absorb them, and converts
//! those instructions. One that is itself about to change is not absorbed until the next round.

mod patterns;

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;
use wavebolt_mir::Opcode::*;
use wavebolt_mir::*;

use crate::build::{Build, forget_kills_in};
use crate::query::{def_of, has_one_user, is_dead_before};
use patterns::{Kind, Pattern, compose};

pub fn run(f: &mut MachineFunction) -> Result<()> {
    for block in f.block_list() {
        while f.target.has(Feature::Sdwa) && round(f, block) {}
    }
    Ok(())
}

fn round(f: &mut MachineFunction, block: BlockId) -> bool {
    let patterns: Vec<Pattern> = f.insts(block).filter_map(|id| patterns::find(f, id)).collect();
    for pattern in &patterns {
        if let [first, ref others @ ..] = hosts(f, pattern)[..]
            && others.iter().all(|&other| other == first)
        {
            move_mask_to_vcc(f, first);
        }
    }
    let mut plans = IndexMap::<InstId, Vec<Pattern>, FxBuildHasher>::default();
    for pattern in patterns {
        let hosts = hosts(f, &pattern);
        if hosts.iter().all(|&host| is_convertible(f, &f[host]) && can_compose(f, &f[host], &pattern)) {
            hosts.into_iter().for_each(|host| plans.entry(host).or_default().push(pattern));
        }
    }
    let mut converted = Vec::new();
    for (&host, patterns) in &plans {
        let settled = patterns.iter().filter(|pattern| !plans.contains_key(&pattern.inst));
        if settled.fold(false, |changed, pattern| absorb(f, host, pattern) | changed) {
            forget_kills_in(f, host);
            converted.push(host);
        }
    }
    converted.iter().rev().for_each(|&id| legalize_scalars(f, id));
    !converted.is_empty()
}

/// The instructions that would have to absorb a pattern.
fn hosts(f: &MachineFunction, pattern: &Pattern) -> Vec<InstId> {
    match pattern.kind {
        Kind::Extract { .. } => f[pattern.inst].ops[0].vreg().map_or(Vec::new(), |reg| f.users(reg).to_vec()),
        _ => pattern
            .input
            .vreg()
            .filter(|&reg| has_one_user(f, reg) && pattern.input.sub.is_none())
            .and_then(|reg| f.def(reg))
            .into_iter()
            .collect(),
    }
}

fn is_convertible(f: &MachineFunction, inst: &Inst) -> bool {
    let has = |feature| f.target.has(feature);
    let masks_fit = if inst.is_vector_compare() {
        (has(Feature::SdwaSdst) || inst.ops[0].phys() == Some(f.target.vcc()))
            && (has(Feature::SdwaOutModsVopc) || !inst.fields.clamp)
    } else {
        inst.encoding != Encoding::E64 || inst.row().operands.iter().all(|info| info.ty.width != Width::Wave)
    };
    let is_plain_source = |index: usize| {
        (inst.ops[index].is_reg() || inst.ops[index].imm().is_some()) && !inst.ops[index].mods.contains(Mods::OP_SEL)
    };
    inst.is(Flags::SDWA)
        && inst.opcode.has_e32(&f.target)
        && !inst.encoding.is_dpp()
        && masks_fit
        && (has(Feature::SdwaOmod) || inst.fields.omod == 0)
        && (has(Feature::SdwaMav) || !inst.is(Flags::MAC))
        && inst.source_indices().all(is_plain_source)
}

fn can_compose(f: &MachineFunction, host: &Inst, pattern: &Pattern) -> bool {
    let reads = |slot: usize| {
        host.source_indices().nth(slot).is_some_and(|index| host.ops[index].same_value(&f[pattern.inst].ops[0]))
    };
    match pattern.kind {
        Kind::Extract { .. } => {
            (0..2).all(|slot| !reads(slot) || compose(host.fields.src_sel[slot], pattern.select).is_some())
        }
        Kind::Place => compose(host.fields.dst_sel, pattern.select).is_some(),
        Kind::Merge(_) => true,
    }
}

fn absorb(f: &mut MachineFunction, host: InstId, pattern: &Pattern) -> bool {
    let (mut inst, result) = (f[host].clone().encoded(Encoding::Sdwa), f[pattern.inst].ops[0]);
    if f.is_erased(pattern.inst) {
        return false;
    }
    if let Kind::Extract { signed } = pattern.kind {
        let Some((slot, index)) =
            inst.source_indices().take(2).enumerate().find(|&(_, index)| inst.ops[index].same_value(&result))
        else {
            return false;
        };
        let is_float = inst.info(index).is_some_and(|info| info.ty.float_modifiers);
        let is_whole = inst.fields.src_sel[slot] == SdwaSel::Dword;
        // A 16-bit shift leaves zeros above its result, which a wider reader may count on. llc 22 overlooks this.
        let extends_too_far = f[pattern.inst].opcode == V_ASHRREV_I16
            && inst.info(index).is_some_and(|info| info.ty.width != Width::Bits(16));
        let Some(select) = compose(inst.fields.src_sel[slot], pattern.select)
            .filter(|_| !(is_byte_conversion(&inst) || extends_too_far || (signed && is_float)))
        else {
            return false;
        };
        inst.fields.src_sel[slot] = select;
        inst.ops[index].set_value(pattern.input);
        if signed && is_whole {
            inst.ops[index].mods |= Mods::SEXT;
        }
        f.replace(host, inst);
        return true;
    }
    if inst.is(Flags::MAC) || inst.is_vector_compare() {
        return false;
    }
    inst.ops[0].set_value(result);
    if let Kind::Merge(kept) = pattern.kind {
        inst.fields.dst_unused = SdwaUnused::Preserve;
        inst = inst.with_tied_input(kept);
        f.move_to(host, Pos::Before(pattern.inst));
    } else {
        inst.fields.dst_sel = compose(inst.fields.dst_sel, pattern.select).unwrap_or(pattern.select);
    }
    f.erase(pattern.inst);
    f.replace(host, inst);
    true
}

/// These read the selection as the number of a byte, not as an extraction.
fn is_byte_conversion(inst: &Inst) -> bool {
    matches!(inst.opcode, V_CVT_F32_FP8 | V_CVT_F32_BF8 | V_CVT_PK_F32_FP8 | V_CVT_PK_F32_BF8)
}

/// SDWA has no field for a lane mask, so a select's condition or an addition's carry must go through VCC.
fn move_mask_to_vcc(f: &mut MachineFunction, id: InstId) {
    let (inst, vcc) = (&f[id], f.target.vcc());
    let index = match inst.opcode {
        _ if inst.encoding != Encoding::E64 => return,
        V_CNDMASK_B32 if def_of(f, &inst.ops[3]).is_some() && is_dead_before(f, vcc, id, 10) => {
            f.build_copy(Pos::Before(id), vcc, inst.ops[3].as_source());
            3
        }
        V_ADD_CO_U32 | V_SUB_CO_U32
            if inst.opcode.has_e32(&f.target)
                && f.is_vgpr(&inst.ops[3])
                && !inst.fields.clamp
                && is_dead_before(f, vcc, id, 25) =>
        {
            let Some(&[user]) = inst.ops[1].vreg().map(|carry| f.users(carry)) else { return };
            let ends_chain =
                f[user].get(Role::Sdst).and_then(Operand::vreg).is_some_and(|carry| f.users(carry).is_empty());
            if !ends_chain
                || !f[user].ops[4..].iter().any(|op| op.same_value(&inst.ops[1]))
                || f.insts_after(id).find(|&next| next == user || f.modifies(&f[next], vcc)) != Some(user)
            {
                return;
            }
            f.set_operand(user, 4, vcc);
            1
        }
        _ => return,
    };
    f.edit(id, |inst| {
        inst.ops[index].set_value(vcc);
        inst.encoding = Encoding::E32;
    });
}

/// SDWA takes no constants, and at most one SGPR.
fn legalize_scalars(f: &mut MachineFunction, id: InstId) {
    let reads_vcc = f[id].reads(PhysReg::VCC) && f.constant_bus_limit(f[id].opcode) == 1;
    let mut has_room = f.target.has(Feature::SdwaScalar) && !reads_vcc;
    for index in f[id].source_indices().take(2) {
        let op = f[id].ops[index];
        let stays = f.is_vgpr(&op) || (f.is_sgpr(&op) && std::mem::take(&mut has_room));
        if !stays {
            let moved = f.emit(Pos::Before(id), RegClass::VGPR_32, V_MOV_B32, [op.as_source()]);
            f.set_operand(id, index, moved);
        }
    }
}
