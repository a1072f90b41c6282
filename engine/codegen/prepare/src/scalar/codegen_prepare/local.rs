//! Rewrites of single instructions, and copies of them in the blocks where they fold into a user.

use crate::analysis::subtarget::is_noop_space_cast;
use crate::prelude::*;
use crate::tools::dead::erase_if_dead;
use crate::tools::simplify::float_negated;
use crate::tools::ssa::{use_block, uses};

/// The width of the register that holds a scalar integer or pointer.
fn register_bits(target: &Target, bits: u32) -> u32 {
    match bits {
        1 => 1,
        ..=16 if target.has(Feature::Insts16Bit) => 16,
        _ => bits.next_power_of_two().max(32),
    }
}

/// Gives the accepted uses of `value` in other blocks a copy of `template` at the top of theirs.
fn copy_to_users(
    f: &mut Function,
    value: InstId,
    template: &Inst,
    accepts: impl Fn(&Function, InstId) -> bool,
) -> bool {
    let (home, mut copies) = (f.block_of(value), FxHashMap::default());
    if f.users(value).all(|user| f.block_of(user) == home) {
        return false;
    }
    for (user, index) in uses(f, value) {
        let block = use_block(f, user, index);
        if block != home && accepts(f, user) {
            let copy = *copies.entry(block).or_insert_with(|| f.insert(f.top(block), template.clone()));
            f.set_operand(user, index, copy.into());
        }
    }
    !copies.is_empty()
}

fn sink(f: &mut Function, inst: InstId, accepts: impl Fn(&Function, InstId) -> bool) -> bool {
    let changed = copy_to_users(f, inst, &f[inst].clone(), accepts);
    if f.is_unused(inst) {
        f.erase(inst);
        return true;
    }
    changed
}

pub fn cast(f: &mut Function, target: &Target, inst: InstId, op: CastOp) -> bool {
    let (source, ty) = (f[inst].operand(0), f[inst].ty);
    let (from, to, is_scalar) = (f.bits(source), f.cx.scalar_bits(ty), f.cx.vector_len(ty).is_none());
    let is_free = match op {
        _ if source.as_const().is_some() => return false,
        AddrSpaceCast => {
            from == to
                && f.space(source)
                    .zip(f.cx.address_space(ty))
                    .is_some_and(|(from, to)| from == FLAT || is_noop_space_cast(from, to))
        }
        BitCast => f.type_of(source) == ty,
        Trunc | PtrToInt | IntToPtr => {
            from == to || (is_scalar && from > to && register_bits(target, from) == register_bits(target, to))
        }
        // An integer of several registers is better made where it is used.
        ZExt | SExt => is_scalar && to > 64 && to.is_power_of_two(),
        _ => false,
    };
    if is_free {
        return sink(f, inst, |_, _| true);
    }
    matches!(op, ZExt | SExt) && (join_load(f, inst) | narrow_other_uses(f, target, inst))
}

/// Moves an extension up to the load that can do it for nothing.
fn join_load(f: &mut Function, extension: InstId) -> bool {
    let Some(load) = f[extension].operand(0).as_inst().filter(|&load| matches!(f[load].op, Op::Load(_))) else {
        return false;
    };
    let is_legal =
        matches!((f[load].ty, f[extension].ty), (TypeId::I8, TypeId::I16 | TypeId::I32) | (TypeId::I16, TypeId::I32));
    let moves = is_legal && f.block_of(load) != f.block_of(extension);
    if moves {
        f.move_inst(extension, Position::After(load));
    }
    moves
}

/// If both a value and its extension leave the block, only the extension need.
fn narrow_other_uses(f: &mut Function, target: &Target, extension: InstId) -> bool {
    let home = f.block_of(extension);
    let Some(source) = f[extension].operand(0).as_inst().filter(|&source| f.block_of(source) == home) else {
        return false;
    };
    let bits = f.bits(source.into());
    let is_free = bits.is_multiple_of(32) || (bits == 16 && target.has(Feature::Insts16Bit));
    let is_remote = |&user: &InstId| f.block_of(user) != home;
    let is_touchy = |user: InstId| matches!(f[user].op, Op::Phi | Op::Load(_) | Op::Store(_));
    if !is_free || !f.users(extension).any(|user| is_remote(&user)) || f.users(source).filter(is_remote).any(is_touchy)
    {
        return false;
    }
    let mut truncation = Inst::new(Op::Cast(Trunc), f[source].ty, &[extension.into()]);
    truncation.loc = f[source].loc;
    copy_to_users(f, source, &truncation, |_, _| true)
}

/// A right shift and a mask or truncation are one bit-field extraction.
pub fn sink_field_shift(f: &mut Function, shift: InstId) -> bool {
    let is_low_mask = |mask: u64| mask & mask.wrapping_add(1) == 0;
    sink(f, shift, |f, user| {
        f[user].op == Op::Cast(Trunc)
            || (f[user].op == Op::Binary(And) && f.as_u64(f[user].operand(1)).is_some_and(is_low_mask))
    })
}

pub fn zero_offset(f: &mut Function, inst: InstId) -> bool {
    let (base, ty) = (f[inst].operand(0), f[inst].ty);
    let is_zero = f.type_of(base) == ty && f[inst].operands()[1..].iter().all(|&index| f.is_zero(index));
    if is_zero {
        let copy = Build::before(f, inst).insert(Inst::new(Op::Cast(BitCast), ty, &[base]));
        f.replace(inst, copy.into());
    }
    is_zero
}

/// `a + b < a` and its like ask for the carry of the addition.
pub fn add_with_overflow(f: &mut Function, test: InstId) -> Option<()> {
    let (left, right) = (f[test].operand(0), f[test].operand(1));
    has_carry(f, f.type_of(left)).then_some(())?;
    let sum_with =
        |sum: Value, part| f.binary(sum, Add).filter(|pair| pair.0 == part || pair.1 == part).and(sum.as_inst());
    let step = |by| {
        f.users(left)
            .find(|&user| f.binary(user.into(), Add).is_some_and(|pair| pair.0 == left && f.signed(pair.1) == Some(by)))
    };
    let sum = match f[test].op {
        Op::ICmp(Ult) => sum_with(left, right),
        Op::ICmp(Ugt) => sum_with(right, left),
        Op::ICmp(Eq) if f.is_zero(right) => {
            f.binary(left, Add).filter(|pair| f.int(pair.1) == Some(1)).and(left.as_inst())
        }
        Op::ICmp(Eq) if f.is_ones(right) => step(1),
        Op::ICmp(Ne) if f.is_zero(right) => step(-1),
        _ => None,
    };
    let sum = sum.filter(|&sum| f.block_of(sum) == f.block_of(test) && f.users(sum).any(|user| user != test))?;
    fuse(f, "uadd.with.overflow", sum, test, [f[sum].operand(0), f[sum].operand(1)]);
    Some(())
}

/// `a < b` beside `a - b` asks for the borrow of the subtraction.
pub fn subtract_with_overflow(f: &mut Function, test: InstId) -> Option<()> {
    let (left, right) = (f[test].operand(0), f[test].operand(1));
    let ty = Some(f.type_of(left)).filter(|&ty| f.cx.int_bits(ty) == Some(32))?;
    let (a, b) = match f[test].op {
        Op::ICmp(Ult) => (left, right),
        Op::ICmp(Ugt) => (right, left),
        Op::ICmp(Eq) if f.is_zero(right) => (left, f.cx.const_int(ty, 1).into()),
        Op::ICmp(Ne) if f.is_zero(right) => (right, left),
        _ => return None,
    };
    let is_opposite = |addend| f.signed(addend).is_some_and(|addend| Some(addend.wrapping_neg()) == f.signed(b));
    let is_difference = |&user: &InstId| {
        f.binary(user.into(), Sub) == Some((a, b))
            || f.binary(user.into(), Add).is_some_and(|pair| pair.0 == a && is_opposite(pair.1))
    };
    let difference = f.users(if a.as_const().is_some() { b } else { a }).find(is_difference)?;
    (f.block_of(difference) == f.block_of(test) && !f.is_unused(difference))
        .then(|| fuse(f, "usub.with.overflow", difference, test, [a, b]))
}

fn has_carry(f: &Function, ty: TypeId) -> bool {
    f.cx.int_bits(ty).is_some_and(|bits| bits.is_power_of_two() && bits <= 128)
}

fn fuse(f: &mut Function, name: &'static str, sum: InstId, test: InstId, operands: [Value; 2]) {
    let is_sum_first = std::iter::successors(Some(sum), |&inst| f.next_inst(inst)).any(|inst| inst == test);
    let pair_type = f.cx.struct_type(&[f[sum].ty, TypeId::I1]);
    let mut b = Build::before(f, if is_sum_first { sum } else { test });
    let pair = b.call(name, pair_type, &operands);
    let (value, carry) = (b.member(pair, 0), b.member(pair, 1));
    f.replace(test, carry);
    f.replace(sum, value);
}

/// Puts a comparison's operands in the order in which they are mostly subtracted.
pub fn align_with_subtraction(f: &mut Function, test: InstId) -> Option<()> {
    let (Op::ICmp(predicate), &[left, right]) = (f[test].op, f[test].operands()) else { return None };
    let count = |pair| f.users(left).take(128).filter(|&user| f.binary(user.into(), Sub) == Some(pair)).count();
    (right.as_const().is_none() && count((right, left)) > count((left, right))).then(|| {
        f[test].op = Op::ICmp(predicate.swapped());
        f.set_operand(test, 0, right);
        f.set_operand(test, 1, left);
    })
}

/// A frozen comparison with a constant becomes a comparison of a frozen value, which a branch can use directly.
pub fn freeze_operand(f: &mut Function, freeze: InstId) -> Option<()> {
    let test = f[freeze].operand(0).as_inst().filter(|&test| matches!(f[test].op, Op::ICmp(_) | Op::FCmp(_)))?;
    let is_number = |side| {
        matches!(f.constant(f[test].operand(side)), Some(Constant::Int(_) | Constant::Float(_) | Constant::Null))
    };
    let side = (0..2).find(|&side| is_number(1 - side)).filter(|_| f.has_one_use(test) && f[test].flags.is_empty())?;
    let value = f[test].operand(side);
    let frozen = Build::before(f, test).freeze(value);
    f.set_operand(test, side, frozen);
    f.replace(freeze, test.into());
    Some(())
}

/// One extension ahead of a switch saves one for each of its comparisons.
pub fn widen_switch(f: &mut Function, target: &Target, switch: InstId) -> bool {
    let value = f[switch].operand(0);
    let bits = register_bits(target, f.bits(value));
    if bits <= f.bits(value) || bits > 64 {
        return false;
    }
    let is_signed = matches!(value, Value::Arg(index) if f.params[index as usize].attrs.has("signext"));
    let ty = f.cx.int_type(bits);
    for index in 0..f[switch].operands().len() {
        let operand = f[switch].operand(index);
        let wide = Build::before(f, switch).resize(operand, ty, is_signed);
        f.set_operand(switch, index, wide);
    }
    true
}

/// Copies next to `user` the operands from other blocks that it can take as source modifiers or as parts of registers.
pub fn sink_free_operands(f: &mut Function, target: &Target, user: InstId) -> bool {
    let mut changed = false;
    for index in 0..f[user].operands().len() {
        let Some(def) = f[user].operand(index).as_inst().filter(|&def| f.block_of(def) != f.block_of(user)) else {
            continue;
        };
        if is_free_operand(f, target, def) {
            let copy = f.insert(Position::Before(user), f[def].clone());
            f.replace_uses_in(user, def.into(), copy.into());
            erase_if_dead(f, def);
            changed = true;
        }
    }
    changed
}

fn is_free_operand(f: &Function, target: &Target, inst: InstId) -> bool {
    let bits = f.bits(inst.into());
    let is_half = bits == 16 && target.has(Feature::Insts16Bit);
    let is_whole_register =
        |index| f.as_u64(f[inst].operand(index)).is_some_and(|lane| bits >= 32 || (is_half && lane == 0));
    let is_chained = || f.has_one_use(inst) || f.def(f[inst].operand(0)).is_some() && f.has_one_use(f[inst].operand(0));
    match f[inst].op {
        Op::InsertElement => !is_chained() && is_whole_register(2),
        Op::ShuffleVector if !is_chained() => {
            let mask = f.shuffle_mask(inst);
            let is_run = mask.iter().zip(0..).all(|(lane, step)| *lane == mask[0].map(|first| first + step));
            let is_part = f.cx.size_in_bits(f[inst].ty) < f.cx.size_in_bits(f.type_of(f[inst].operand(0)));
            bits >= 32 || (is_half && is_run && is_part && mask[0].is_some_and(|first| first.is_multiple_of(2)))
        }
        _ => float_negated(f, inst.into()).is_some() || f[inst].intrinsic_name() == Some("fabs"),
    }
}
