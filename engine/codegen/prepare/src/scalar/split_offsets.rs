//! `separate-const-offset-from-gep`: pulls the constants out of an address's indices into one last offset. Addresses
//! that differ only by a constant then share a base, and the constant fits in the access itself.

use crate::analysis::address::{Step, steps_of};
use crate::analysis::known_bits::known_bits;
use crate::analysis::subtarget::{AddressMode, is_legal_address};
use crate::prelude::*;
use crate::tools::dead::{erase_if_dead, replace_and_clean};

const MAX_DEPTH: usize = 32;

pub fn run(f: &mut Function, env: Environment<'_>) {
    for block in reverse_postorder(f) {
        for inst in f.insts(block).collect::<Vec<_>>() {
            if !f.is_erased(inst) && matches!(f[inst].op, Op::GetElementPtr { .. }) && f.cx.is_pointer(f[inst].ty) {
                split(f, env.target, inst);
            }
        }
    }
}

/// A constant within an index, and the way to it: each instruction with the operand to follow, outermost last.
struct Addend {
    value: u128,
    path: SmallVec<[(InstId, usize); 4]>,
}

/// The extensions that lie between the index and the part being searched.
#[derive(Clone, Copy, Default)]
struct Context {
    is_signed: bool,
    is_unsigned: bool,
    is_in_bounds: bool,
}

fn find(f: &Function, value: Value, context: Context, depth: usize) -> Option<Addend> {
    let Some(id) = value.as_inst().filter(|_| depth < MAX_DEPTH && f.bits(value) <= 64) else {
        return f.int(value).filter(|&value| value != 0).map(|value| Addend { value, path: SmallVec::new() });
    };
    let (inst, bits) = (&f[id], f.bits(value));
    let within = |side, context| find(f, inst.operand(side), context, depth + 1).map(|addend| (side, addend));
    let (side, mut addend) = match inst.op {
        Op::Cast(Trunc) if !context.is_signed && !context.is_unsigned => within(0, context)?,
        Op::Cast(SExt) => within(0, Context { is_signed: true, ..context })?,
        Op::Cast(ZExt) => within(0, Context { is_unsigned: true, ..Context::default() })?,
        Op::Binary(_) if distributes(f, inst, context) => {
            (0..2).find_map(|side| within(side, Context { is_in_bounds: false, ..context }))?
        }
        _ => return None,
    };
    addend.value = match inst.op {
        Op::Cast(SExt) => sign_extend(addend.value, f.bits(inst.operand(0))) as u128,
        Op::Binary(Sub) if side == 1 => addend.value.wrapping_neg(),
        _ => addend.value,
    };
    addend.value = truncate(addend.value, bits);
    addend.path.push((id, side));
    (addend.value != 0).then_some(addend)
}

fn distributes(f: &Function, inst: &Inst, context: Context) -> bool {
    let cannot_wrap = (!context.is_signed || inst.flags.contains(Flags::NSW))
        && (!context.is_unsigned || inst.flags.contains(Flags::NUW));
    let adds_positive = context.is_in_bounds
        && !context.is_unsigned
        && inst.operands().iter().any(|&operand| f.signed(operand) >= Some(0));
    match inst.op {
        Op::Binary(Or) => inst.flags.contains(Flags::DISJOINT),
        Op::Binary(Add) => cannot_wrap || adds_positive,
        Op::Binary(Sub) => cannot_wrap && !context.is_unsigned,
        _ => false,
    }
}

/// The index without its constant, with the extensions moved onto the other terms.
fn rebuild(b: &mut Build<'_>, ty: TypeId, addend: &Addend) -> Value {
    let (mut casts, mut terms) = (Vec::new(), Vec::new());
    for &(inst, side) in addend.path.iter().rev() {
        match b.f[inst].op {
            Op::Cast(op) => casts.push((op, b.f[inst].ty)),
            op => {
                let other = b.f[inst].operand(1 - side);
                terms.push((op, side, casts.iter().rev().fold(other, |value, &(op, ty)| b.cast(op, value, ty))));
            }
        }
    }
    let zero = b.number(ty, 0);
    terms.into_iter().rev().fold(zero, |rest, (op, side, other)| {
        let op = if op == Op::Binary(Sub) { Sub } else { Add };
        match side {
            _ if rest == zero && (op, side) != (Sub, 0) => other,
            0 => b.binary(op, rest, other),
            _ => b.binary(op, other, rest),
        }
    })
}

/// The constants in the indices, each with its operand's position, and the bytes that they add up to.
fn addends(f: &Function, gep: InstId) -> (Vec<(usize, Addend)>, i64) {
    let (context, mut total) =
        (Context { is_in_bounds: f[gep].flags.contains(Flags::INBOUNDS), ..Context::default() }, 0i64);
    let of_step = |(step, position)| {
        let Step::Element(index, size) = step else { return None };
        let addend = find(f, index, context, 0)?;
        total = total.wrapping_add((sign_extend(addend.value, f.bits(index)) as i64).wrapping_mul(size as i64));
        Some((position, addend))
    };
    (steps_of(f, gep).into_iter().zip(1..).filter_map(of_step).collect(), total)
}

fn fits(f: &Function, target: &Target, gep: InstId, offset: i64) -> bool {
    let Op::GetElementPtr { source } = f[gep].op else { return false };
    let indices = f[gep].operands().iter().skip(2);
    let element = indices.fold(source, |ty, &index| f.cx.member_type(ty, f.as_u64(index).unwrap_or(0)).unwrap_or(ty));
    is_legal_address(
        target,
        AddressMode { has_base: true, scale: 0, offset },
        f.cx.store_size(element),
        f.space(gep.into()).unwrap_or(FLAT),
    )
}

fn split(f: &mut Function, target: &Target, gep: InstId) {
    let is_byte_offset =
        |&base: &InstId| f[base].op == Op::GetElementPtr { source: TypeId::I8 } && f[base].operands().len() == 2;
    let base =
        f[gep].operand(0).as_inst().filter(is_byte_offset).and_then(|base| Some((base, f.as_i64(f[base].operand(1))?)));
    if base.is_none() && f[gep].operands()[1..].iter().all(|&index| f.int(index).is_some()) {
        return;
    }
    let mut b = Build::before(f, gep);
    let index_type = b.index_type(gep.into());
    for (step, position) in steps_of(b.f, gep).into_iter().zip(1..) {
        if let Step::Element(index, _) = step {
            let wide = b.resize(index, index_type, true);
            if wide != index {
                b.f.set_operand(gep, position, wide);
            }
        }
    }
    let (addends, own) = addends(f, gep);
    if addends.is_empty() && base.is_none() {
        return hoist_index(f, target, gep);
    }
    let base = base.filter(|base| fits(f, target, gep, own.wrapping_add(base.1)));
    if base.is_none() && (addends.is_empty() || !fits(f, target, gep, own)) {
        return;
    }
    let (mut flags, offset) = (f[gep].flags, own.wrapping_add(base.map_or(0, |base| base.1)));
    let mut is_forward = offset >= 0;
    for (position, addend) in addends {
        let keeps_unsigned = |&(inst, _): &(InstId, usize)| match f[inst].op {
            Op::Binary(Add) => f[inst].flags.contains(Flags::NUW),
            op => !matches!(op, Op::Binary(Sub) | Op::Cast(Trunc)),
        };
        flags.set(Flags::NUW, flags.contains(Flags::NUW) && addend.path.iter().all(keeps_unsigned));
        let (old, rest) = (f[gep].operand(position), rebuild(&mut Build::before(f, gep), index_type, &addend));
        f.set_operand(gep, position, rest);
        erase_if_dead(f, old);
    }
    is_forward &= f[gep].operands()[1..].iter().all(|&index| known_bits(f, index).is_non_negative());
    if let Some((base, bytes)) = base {
        (flags, is_forward) = (flags & f[base].flags, is_forward && bytes >= 0);
        f.set_operand(gep, 0, f[base].operand(0));
        erase_if_dead(f, base);
    }
    f[gep].flags = if is_forward || flags.contains(Flags::NUW) { flags } else { Flags::empty() };
    if offset != 0 {
        let (variable, mut b) = (f[gep].clone(), Build::before(f, gep));
        let (flags, variable) = (variable.flags, b.insert(variable));
        let whole = b.ptr_add(variable.into(), i128::from(offset), flags);
        f.replace(gep, whole);
    }
}

/// Applies an index before an earlier one that holds a constant, which a later split can then reach.
fn hoist_index(f: &mut Function, target: &Target, gep: InstId) {
    let Some(inner) =
        f[gep].operand(0).as_inst().filter(|&inner| f[inner].operands().len() == 2 && f[gep].operands().len() == 2)
    else {
        return;
    };
    let (addends, offset) = addends(f, inner);
    if addends.is_empty() || !fits(f, target, gep, offset) {
        return;
    }
    let stays_inside = [gep, inner]
        .iter()
        .all(|&part| f[part].flags.contains(Flags::INBOUNDS) && known_bits(f, f[part].operand(1)).is_non_negative());
    let (flags, base, mut b) =
        (if stays_inside { IN_BOUNDS } else { Flags::empty() }, f[inner].operand(0), Build::before(f, gep));
    let swapped = [gep, inner]
        .into_iter()
        .fold(base, |base, part| b.op_with(b.f[part].op, flags, b.f[part].ty, &[base, b.f[part].operand(1)]));
    replace_and_clean(f, gep, swapped);
}
