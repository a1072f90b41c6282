//! Builds the one instruction that does the work of two accesses.

use wavebolt_mir::Opcode::*;
use wavebolt_mir::*;

use super::{Access, WIDTHS, can_meet, family};
use crate::build::{Build, plain};

/// Merges two accesses, given in the order of the block, if they fit together.
pub fn merge(f: &mut MachineFunction, first: Access, second: Access) -> Option<Access> {
    let (a, b) = (&f[first.id], &f[second.id]);
    let rest = |inst: &Inst| Fields { offset: 0, dmask: 0, zero_offset: false, ..inst.fields };
    let key = |inst: &Inst| (inst.fields.offset as u32, inst.fields.dmask);
    if rest(a) != rest(b) || key(a) == key(b) {
        return None;
    }
    let is_ascending = key(a) < key(b);
    let (low, high) = if is_ascending { (first, second) } else { (second, first) };
    let (mut merged, shift) = match a.unit() {
        Unit::Ds => two_offsets(f, &f[low.id], &f[high.id], low.dwords)?,
        Unit::Image => (more_channels(&f[low.id], &f[high.id])?, 0),
        _ => (wider(f, low, high)?, 0),
    };
    if !can_meet(f, first.id, second.id) {
        return None;
    }
    let place = if a.may_load() { first } else { second };
    let (pos, dwords) = (Pos::Before(place.id), low.dwords + high.dwords);
    let part = |access: Access| SubReg::dwords(if access.id == low.id { 0 } else { low.dwords }, access.dwords);
    let data = |f: &MachineFunction, access: Access| {
        f[access.id].get(Role::Dst).or(f[access.id].get(Role::Vdata)).copied().unwrap_or(Operand::OFF)
    };
    let class = match f.operand_class(&data(f, first))? {
        class if class.is_sgpr() => RegClass::sreg(32 * dwords).limited(Limits::NO_EXEC),
        class => RegClass::new(if class.is_agpr() { Bank::Agpr } else { Bank::Vgpr }, 32 * dwords),
    };
    merged.ops.iter_mut().for_each(|op| op.flags -= OpFlags::KILL | OpFlags::DEAD);
    let loaded = merged.may_load().then(|| f.new_vreg(class));
    if let Some(whole) = loaded {
        merged.ops[0].set_reg(whole);
    } else if !merged.is(Flags::TWO_OFFSETS) {
        let whole = f.emit(
            pos,
            class,
            REG_SEQUENCE,
            [first, second].into_iter().flat_map(|access| ops![data(f, access), part(access)]).collect::<Vec<_>>(),
        );
        let index = merged.index_of(Role::Vdata)?;
        merged.ops[index].set_value(whole);
    }
    if shift != 0 {
        let index = merged.index_of(Role::Vaddr)?;
        let address = add_constant(f, pos, plain(merged.ops[index]), shift);
        merged.ops[index].set_value(address);
    }
    let id = f.insert(pos, merged.at(f[place.id].origin));
    for access in [first, second] {
        if let Some(whole) = loaded {
            let copy = Inst::copy(&f.target, data(f, access).without(OpFlags::EARLY_CLOBBER), (whole, part(access)));
            f.insert(pos, copy.at(f[access.id].origin));
        }
    }
    [first, second].iter().for_each(|access| f.erase(access.id));
    Some(Access { id, order: place.order, dwords })
}

fn add_constant(f: &mut MachineFunction, pos: Pos, address: Operand, bytes: u32) -> VReg {
    let constant = f.emit(pos, RegClass::SREG_32, S_MOV_B32, ops![bytes]);
    if V_ADD_U32.exists_on(&f.target) {
        return f.emit(pos, RegClass::VGPR_32, V_ADD_U32, ops![constant, address]);
    }
    let (sum, carry) = (f.new_vreg(RegClass::VGPR_32), f.new_vreg(f.target.bool_class()));
    f.set_hint(carry, f.target.vcc());
    f.build(pos, V_ADD_CO_U32, ops![sum, Operand::from(carry).with(OpFlags::DEAD), constant, address]);
    sum
}

/// `low`, with its memory operand grown to cover `high`.
fn covering(low: &Inst, high: &Inst) -> Inst {
    let mut merged = low.clone();
    for (mem, other) in merged.mem.iter_mut().zip(&high.mem) {
        mem.size = mem.size.zip(other.size).map(|(a, b)| a + b);
        mem.flags &= other.flags;
    }
    merged
}

fn wider(f: &MachineFunction, low: Access, high: Access) -> Option<Inst> {
    let (a, b, dwords) = (&f[low.id], &f[high.id], low.dwords + high.dwords);
    let is_scalar = a.unit() == Unit::Smem;
    let unit = if is_scalar && f.target.generation() < Generation::Gfx8 { 1 } else { 4 };
    let opcode = *family(a.opcode)?.0.get(WIDTHS.iter().position(|&width| width == dwords)?)?;
    let has_width = opcode.exists_on(&f.target) && (dwords != 3 || f.target.generation() > Generation::Gfx6);
    // The wider part of a scalar result must stay aligned.
    let is_aligned = !is_scalar || low.dwords >= high.dwords;
    let are_adjacent = a.fields.offset % unit == 0
        && i64::from(b.fields.offset) - i64::from(a.fields.offset) == i64::from(unit) * i64::from(low.dwords);
    let mut merged = (has_width && is_aligned && are_adjacent).then(|| covering(a, b))?;
    merged.opcode = opcode;
    // A load that is replayed after a fault must not have overwritten its own address.
    let may_replay =
        is_scalar && f.target.xnack().may_be_on() && merged.mem.first().is_none_or(|mem| mem.align < 4 * dwords);
    merged.ops[0].flags.set(OpFlags::EARLY_CLOBBER, may_replay);
    Some(merged)
}

fn more_channels(low: &Inst, high: &Inst) -> Option<Inst> {
    let mut merged = (low.fields.dmask != 0 && low.fields.dmask.ilog2() < high.fields.dmask.trailing_zeros())
        .then(|| covering(low, high))?;
    merged.fields.dmask |= high.fields.dmask;
    Some(merged)
}

/// The LDS instruction with two offsets, and the bytes to add to the address so that both fit in eight bits.
fn two_offsets(f: &MachineFunction, low: &Inst, high: &Inst, dwords: u32) -> Option<(Inst, u32)> {
    let size = 4 * dwords;
    let [least, most] = [low, high].map(|inst| inst.fields.offset as u32);
    let (least, most) = (least % size == 0 && most % size == 0).then_some((least / size, most / size))?;
    // The roundest base leaves the best chance of sharing it with other pairs.
    let roundest = |reach: u32| {
        least
            & !(u32::MAX
                .checked_shr((most.wrapping_sub(reach).wrapping_sub(1) ^ least).leading_zeros() + 1)
                .unwrap_or(0))
    };
    let (base, stride) = match most - least {
        _ if (least | most) % 64 == 0 && most / 64 < 256 => (0, 64),
        _ if most < 256 => (0, 1),
        gap if gap & !(255 * 64) == 0 => (roundest(255 * 64) | least & 63, 64),
        ..256 => (roundest(255), 1),
        _ => return None,
    };
    let forms = match low.opcode {
        DS_READ_B32 => [DS_READ2_B32, DS_READ2ST64_B32],
        DS_READ_B64 => [DS_READ2_B64, DS_READ2ST64_B64],
        DS_WRITE_B32 => [DS_WRITE2_B32, DS_WRITE2ST64_B32],
        _ => [DS_WRITE2_B64, DS_WRITE2ST64_B64],
    };
    let operands = low.explicit().iter().chain(high.get(Role::Vdata)).copied();
    let fields =
        Fields { offset: ((least - base) / stride) as i32, offset1: ((most - base) / stride) as u8, ..low.fields };
    let mem = low.mem.iter().chain(&high.mem).copied().collect();
    let is_in_vgprs =
        [low, high].iter().all(|inst| inst.get(Role::Vdata).is_none_or(|op| f.bank(op) != Some(Bank::Agpr)));
    is_in_vgprs.then(|| (Inst { fields, mem, ..f.make(forms[usize::from(stride == 64)], operands) }, base * size))
}
