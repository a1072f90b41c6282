//! The result of an operation whose operands are all constants.

use wavebolt_ir::{Context, index_bits};

use super::fold_float;
use crate::prelude::*;

#[inline]
pub fn fold(f: &mut Function, op: Op, flags: Flags, ty: TypeId, operands: &[Value]) -> Option<Value> {
    let are_constant = operands.iter().all(|operand| operand.as_const().is_some());
    if are_constant { fold_constants(f, op, flags, ty, operands) } else { None }
}

fn fold_constants(f: &mut Function, op: Op, flags: Flags, ty: TypeId, operands: &[Value]) -> Option<Value> {
    let operands: SmallVec<[ConstId; 4]> = operands.iter().filter_map(|operand| operand.as_const()).collect();
    let cx = &mut f.cx;
    let result = match op {
        Op::Cast(BitCast) => bitcast(cx, operands[0], ty),
        Op::Select if cx.vector_len(cx.constant_type(operands[0])).is_none() => scalar(cx, op, flags, ty, &operands),
        Op::FNeg | Op::Binary(_) | Op::Cast(_) | Op::ICmp(_) | Op::FCmp(_) | Op::Select => {
            lanewise(cx, ty, &operands, |cx, ty, operands| scalar(cx, op, flags, ty, operands))
        }
        Op::Call(Callee::Intrinsic(intrinsic))
            if !operands.is_empty() && !cx.is_aggregate(ty) && ty != TypeId::VOID =>
        {
            lanewise(cx, ty, &operands, |cx, ty, operands| call(cx, intrinsic.name(), ty, operands))
        }
        Op::Call(Callee::Intrinsic(intrinsic)) if intrinsic.name() == "frexp" => {
            super::fold_float::frexp(cx, ty, operands[0])
        }
        Op::ExtractElement if cx.is_undef_or_poison(operands[1]) => Some(cx.poison(ty)),
        Op::ExtractElement => match cx.as_u64(operands[1])? {
            lane if Some(lane) >= cx.member_count(cx.constant_type(operands[0])) => Some(cx.poison(ty)),
            lane => cx.const_member(operands[0], lane),
        },
        Op::InsertElement if cx.is_undef_or_poison(operands[2]) => Some(cx.poison(ty)),
        Op::InsertElement | Op::InsertValue => with_member(cx, operands[0], operands[1], &operands[2..]),
        Op::ExtractValue => {
            operands[1..].iter().try_fold(operands[0], |whole, &index| cx.const_member(whole, cx.as_u64(index)?))
        }
        Op::ShuffleVector => shuffle(cx, ty, &operands),
        Op::GetElementPtr { .. } if cx.is_undef_or_poison(operands[0]) && cx.constant_type(operands[0]) == ty => {
            Some(operands[0])
        }
        Op::GetElementPtr { source } if cx.is_pointer(ty) => address(cx, source, flags, ty, &operands),
        _ => None,
    };
    result.map(Value::from)
}

fn lanewise(
    cx: &mut Context,
    ty: TypeId,
    operands: &[ConstId],
    each: impl Fn(&mut Context, TypeId, &[ConstId]) -> Option<ConstId>,
) -> Option<ConstId> {
    let Some(len) = cx.vector_len(ty) else { return each(cx, ty, operands) };
    let mut lanes = Vec::new();
    for lane in 0..len.into() {
        let member = |&operand: &ConstId| match cx.vector_len(cx.constant_type(operand)) {
            Some(_) => cx.const_member(operand, lane),
            None => Some(operand),
        };
        let operands: SmallVec<[ConstId; 4]> = operands.iter().map(member).collect::<Option<_>>()?;
        lanes.push(each(cx, cx.scalar_type(ty), &operands)?);
    }
    Some(cx.const_aggregate(ty, &lanes))
}

pub fn int_of(cx: &Context, constant: ConstId) -> Option<u128> {
    if let Constant::Int(value) = cx[constant] { Some(value) } else { None }
}

fn expression(cx: &mut Context, op: Op, flags: Flags, ty: TypeId, operands: &[ConstId]) -> ConstId {
    cx.intern_constant(ty, Constant::Expr { op, flags, operands: operands.into() })
}

fn scalar(cx: &mut Context, op: Op, flags: Flags, ty: TypeId, operands: &[ConstId]) -> Option<ConstId> {
    let strict = if op == Op::Select { &operands[..1] } else { operands };
    if strict.iter().any(|&operand| cx[operand] == Constant::Poison) {
        return Some(cx.poison(ty));
    }
    let bits = cx.scalar_bits(cx.constant_type(operands[0]));
    match op {
        Op::Select => int_of(cx, operands[0]).map(|condition| operands[2 - condition as usize]),
        Op::Cast(op) => cast(cx, op, operands[0], ty),
        Op::Binary(op) if !op.is_float() => {
            let (left, right) = (int_of(cx, operands[0])?, int_of(cx, operands[1])?);
            Some(match integer(op, left, right, bits) {
                Some(value) => cx.const_int(ty, value as i128),
                None => cx.poison(ty),
            })
        }
        Op::ICmp(predicate) => {
            let number = |operand| if cx[operand] == Constant::Null { Some(0) } else { int_of(cx, operand) };
            let holds = compare(predicate, number(operands[0])?, number(operands[1])?, bits);
            Some(cx.const_int(ty, holds.into()))
        }
        _ => fold_float::operation(cx, op, flags, ty, operands),
    }
}

/// `None` stands for poison.
pub fn integer(op: BinaryOp, left: u128, right: u128, bits: u32) -> Option<u128> {
    let (a, b) = (sign_extend(left, bits), sign_extend(right, bits));
    let overflows = b == -1 && left == 1 << (bits - 1);
    let amount = u32::try_from(right).ok().filter(|&amount| amount < bits);
    let result = match op {
        Add => left.wrapping_add(right),
        Sub => left.wrapping_sub(right),
        Mul => left.wrapping_mul(right),
        UDiv => left.checked_div(right)?,
        URem => left.checked_rem(right)?,
        SDiv => a.checked_div(b).filter(|_| !overflows)? as u128,
        SRem => a.checked_rem(b).filter(|_| !overflows)? as u128,
        Shl => left << amount?,
        LShr => left >> amount?,
        AShr => (a >> amount?) as u128,
        And => left & right,
        Or => left | right,
        _ => left ^ right,
    };
    Some(truncate(result, bits))
}

pub fn compare(predicate: IntPredicate, left: u128, right: u128, bits: u32) -> bool {
    let order =
        if predicate.is_signed() { sign_extend(left, bits).cmp(&sign_extend(right, bits)) } else { left.cmp(&right) };
    match predicate {
        Eq => order.is_eq(),
        Ne => order.is_ne(),
        Ugt | Sgt => order.is_gt(),
        Uge | Sge => order.is_ge(),
        Ult | Slt => order.is_lt(),
        Ule | Sle => order.is_le(),
    }
}

fn cast(cx: &mut Context, op: CastOp, value: ConstId, ty: TypeId) -> Option<ConstId> {
    let from = cx.scalar_bits(cx.constant_type(value));
    match (op, &cx[value]) {
        (ZExt | SExt | UiToFp | SiToFp, Constant::Undef) => Some(cx.const_zero(ty)),
        (_, Constant::Undef) => Some(cx.undef(ty)),
        (PtrToInt | PtrToAddr, Constant::Null) | (IntToPtr, Constant::Int(0)) => Some(cx.const_zero(ty)),
        (Trunc | ZExt, &Constant::Int(value)) if value >> 127 == 0 || op == Trunc => {
            Some(cx.const_int(ty, value as i128))
        }
        (SExt, &Constant::Int(value)) => Some(cx.const_int(ty, sign_extend(value, from))),
        (PtrToInt, Constant::Expr { op: Op::Cast(IntToPtr), operands, .. }) => {
            let address = truncate(int_of(cx, operands[0])?, from);
            Some(cx.const_int(ty, address as i128))
        }
        (PtrToInt | IntToPtr | AddrSpaceCast, _) => Some(expression(cx, Op::Cast(op), Flags::empty(), ty, &[value])),
        _ => fold_float::convert(cx, op, value, ty),
    }
}

fn bitcast(cx: &mut Context, value: ConstId, ty: TypeId) -> Option<ConstId> {
    let from = cx.constant_type(value);
    match cx[value] {
        _ if from == ty => return Some(value),
        Constant::Undef => return Some(cx.undef(ty)),
        Constant::Poison => return Some(cx.poison(ty)),
        _ if cx.is_zero(value) => return Some(cx.const_zero(ty)),
        _ => {}
    }
    let members = if let Constant::Aggregate(members) = &cx[value] { members.to_vec() } else { vec![value] };
    let mut bits = Vec::new();
    for member in members {
        let raw = match cx[member] {
            Constant::Int(raw) | Constant::Float(raw) => Some(raw),
            Constant::Undef | Constant::Poison => None,
            _ => return None,
        };
        bits.extend((0..cx.scalar_bits(from)).map(|bit| raw.map(|raw| raw >> bit & 1)));
    }
    let (element, width) = (cx.scalar_type(ty), Some(cx.scalar_bits(ty)).filter(|&width| width <= 128)?);
    let lane = |bits: &[Option<u128>]| {
        let raw = bits.iter().rev().fold(0, |raw, bit| raw << 1 | bit.unwrap_or(0));
        if bits.iter().all(Option::is_none) { cx.undef(element) } else { from_bits(cx, element, raw) }
    };
    let lanes: Vec<_> = bits.chunks(width as usize).map(lane).collect();
    Some(if element == ty { lanes[0] } else { cx.const_aggregate(ty, &lanes) })
}

/// An integer or floating-point scalar with these bits.
pub fn from_bits(cx: &mut Context, ty: TypeId, bits: u128) -> ConstId {
    if cx.is_float_or_float_vector(ty) { cx.const_float_bits(ty, bits) } else { cx.const_int(ty, bits as i128) }
}

fn with_member(cx: &mut Context, whole: ConstId, member: ConstId, path: &[ConstId]) -> Option<ConstId> {
    let Some((&index, rest)) = path.split_first() else { return Some(member) };
    let (ty, index) = (cx.constant_type(whole), cx.as_u64(index)?);
    let count = cx.member_count(ty).filter(|&count| count <= 1024)?;
    let mut members: Vec<_> = (0..count).map(|index| cx.const_member(whole, index)).collect::<Option<_>>()?;
    let Some(slot) = members.get_mut(usize::try_from(index).ok()?) else { return Some(cx.poison(ty)) };
    *slot = with_member(cx, *slot, member, rest)?;
    Some(cx.const_aggregate(ty, &members))
}

fn shuffle(cx: &mut Context, ty: TypeId, operands: &[ConstId]) -> Option<ConstId> {
    let (len, count) = (cx.member_count(cx.constant_type(operands[0]))?, cx.member_count(ty)?);
    let lane = |lane| match cx.const_member(operands[2], lane).and_then(|lane| cx.as_u64(lane)) {
        Some(lane) => cx.const_member(operands[usize::from(lane >= len)], lane % len),
        None if cx.is_undef_or_poison(operands[2]) => Some(cx.poison(cx.scalar_type(ty))),
        None => Some(cx.undef(cx.scalar_type(ty))),
    };
    let lanes: Vec<_> = (0..count).map(lane).collect::<Option<_>>()?;
    Some(cx.const_aggregate(ty, &lanes))
}

/// A constant address is kept as a base and a number of bytes.
fn address(cx: &mut Context, source: TypeId, mut flags: Flags, ty: TypeId, operands: &[ConstId]) -> Option<ConstId> {
    let (mut base, mut offset) = (operands[0], constant_offset(cx, source, &operands[1..])?);
    while let Constant::Expr { op: Op::GetElementPtr { source }, flags: inner, operands } = &cx[base] {
        let Some(more) = constant_offset(cx, *source, &operands[1..]) else { break };
        (base, offset, flags) = (operands[0], offset.wrapping_add(more), flags & *inner);
    }
    let index_type = cx.int_type(index_bits(cx.address_space(ty)?));
    let start = match &cx[base] {
        Constant::Null => Some(0),
        Constant::Expr { op: Op::Cast(IntToPtr), operands, .. } => int_of(cx, operands[0]),
        _ => None,
    };
    if let Some(start) = start.filter(|_| cx.scalar_bits(ty) <= 64) {
        let address = cx.const_int(index_type, (start as i128).wrapping_add(offset.into()));
        return cast(cx, IntToPtr, address, ty);
    }
    flags.set(Flags::NUW, flags.intersects(Flags::INBOUNDS | Flags::NUSW | Flags::NUW) && offset >= 0);
    let operands = [base, cx.const_int(index_type, offset.into())];
    Some(if offset == 0 {
        base
    } else {
        expression(cx, Op::GetElementPtr { source: TypeId::I8 }, flags, ty, &operands)
    })
}

fn constant_offset(cx: &Context, source: TypeId, indices: &[ConstId]) -> Option<i64> {
    let indices: SmallVec<[Value; 4]> = indices.iter().map(|&index| index.into()).collect();
    let steps = crate::analysis::address::steps(cx, source, &indices);
    steps.into_iter().try_fold(0i64, |sum, step| Some(sum.wrapping_add(step.constant(cx)?)))
}

fn call(cx: &mut Context, name: &str, ty: TypeId, args: &[ConstId]) -> Option<ConstId> {
    let numbers: Option<SmallVec<[u128; 4]>> = args.iter().map(|&arg| int_of(cx, arg)).collect();
    let Some((numbers, bits)) = numbers.zip(cx.int_bits(ty).filter(|&bits| bits <= 64)) else {
        return fold_float::call(cx, name, ty, args);
    };
    let (a, b) = (numbers[0], numbers.get(1).copied().unwrap_or(0));
    let (x, y, limit) = (sign_extend(a, bits), sign_extend(b, bits), 1i128 << (bits - 1));
    let amount = numbers.get(2).map_or(0, |amount| amount % u128::from(bits));
    let result = match name {
        "ctlz" | "cttz" if a == 0 && b == 1 => return Some(cx.poison(ty)),
        "ctlz" => (a.leading_zeros() + bits - 128).into(),
        "cttz" => a.trailing_zeros().min(bits).into(),
        "ctpop" => a.count_ones().into(),
        "bitreverse" => a.reverse_bits() >> (128 - bits),
        "bswap" => a.swap_bytes() >> (128 - bits),
        "abs" => x.unsigned_abs(),
        "umin" => a.min(b),
        "umax" => a.max(b),
        "smin" => x.min(y) as u128,
        "smax" => x.max(y) as u128,
        "uadd.sat" => (a + b).min(truncate(!0, bits)),
        "usub.sat" => a.saturating_sub(b),
        "sadd.sat" => (x + y).clamp(-limit, limit - 1) as u128,
        "ssub.sat" => (x - y).clamp(-limit, limit - 1) as u128,
        "fshl" => (a << bits | b) << amount >> bits,
        "fshr" => (a << bits | b) >> amount,
        "amdgcn.s.bitreplicate" => (0..32).map(|bit| ((a >> bit & 1) * 3) << (2 * bit)).sum(),
        "amdgcn.s.quadmask" => (0..16).map(|quad| u128::from(a >> (4 * quad) & 15 != 0) << quad).sum(),
        "amdgcn.s.wqm" => (0..16).map(|quad| (u128::from(a >> (4 * quad) & 15 != 0) * 15) << (4 * quad)).sum(),
        "amdgcn.wave.reduce.umin"
        | "amdgcn.wave.reduce.umax"
        | "amdgcn.wave.reduce.min"
        | "amdgcn.wave.reduce.max"
        | "amdgcn.wave.reduce.and"
        | "amdgcn.wave.reduce.or" => a,
        _ => return None,
    };
    Some(cx.const_int(ty, result as i128))
}
