//! The typing rule of each instruction.

use rustc_hash::FxHashSet;

use super::{Check, require};
use crate::{
    AtomicOrdering, Callee, CastOp, Constant, Context, Function, Inst, MemoryAccess, Op, RmwOp, Type, TypeId, Value,
    limits,
};

pub(super) fn check_value_type(cx: &Context, ty: TypeId) -> Check {
    if cx.store_size(ty).max(cx.member_count(ty).unwrap_or(0)) > limits::VALUE_BYTES {
        return Err(format!("a value is larger than the limit of {} bytes", limits::VALUE_BYTES));
    }
    let is_special = matches!(cx[ty], Type::Void | Type::Token | Type::Metadata | Type::Target { .. });
    require(is_special || cx.is_sized(ty), "a value's type must have a size")
}

pub(crate) fn check_types(func: &Function, inst: &Inst) -> Check {
    let cx = &func.cx;
    let operand = |index: usize| func.type_of(inst.operand(index));
    let is_int = |ty| cx.is_int_or_int_vector(ty);
    let is_float = |ty| cx.is_float_or_float_vector(ty);
    let all_are = |ty, operands: &[Value]| operands.iter().all(|&value| func.type_of(value) == ty);
    check_value_type(cx, inst.ty)?;
    inst.operands()
        .iter()
        .filter_map(|value| value.as_const())
        .try_for_each(|c| check_value_type(cx, cx.constant_type(c)))?;
    if let Some(access) = inst.access() {
        return check_memory(func, inst, access);
    }
    match inst.op {
        Op::Ret if inst.operands().first().map_or(TypeId::VOID, |&value| func.type_of(value)) != func.ret => {
            Err(format!("this function must return '{}'", cx.type_name(func.ret)))
        }
        Op::CondBr => require(operand(0) == TypeId::I1, "a branch's condition must have type 'i1'"),
        Op::Switch => {
            require(cx.int_bits(operand(0)).is_some(), "a switch needs an integer")?;
            require(all_are(operand(0), inst.operands()), "each case must have the type of the switched value")?;
            let is_number = |c| matches!(cx[c], Constant::Int(_) | Constant::WideInt(_));
            let cases = inst.operands()[1..].iter().filter_map(|case| case.as_const().filter(|&c| is_number(c)));
            let distinct = cases.collect::<FxHashSet<_>>().len();
            require(distinct + 1 == inst.operands().len(), "the cases must be distinct integers")
        }
        Op::FNeg | Op::FCmp(_) => require(is_float(operand(0)), "this operation needs floating-point operands"),
        Op::Binary(op) => {
            require(all_are(inst.ty, inst.operands()), "the operands must have the same type")?;
            require(!op.is_float() || is_float(inst.ty), "this operation needs floating-point operands")?;
            require(op.is_float() || is_int(inst.ty), "this operation needs integer operands")
        }
        Op::ICmp(_) => {
            require(is_int(operand(0)) || cx.address_space(operand(0)).is_some(), "icmp needs integers or pointers")
        }
        Op::Cast(op) if !is_valid_cast(cx, op, operand(0), inst.ty) => {
            Err(format!("cannot {} '{}' to '{}'", op.keyword(), cx.type_name(operand(0)), cx.type_name(inst.ty)))
        }
        Op::Select => {
            let fits = cx.vector_len(operand(0)).is_none_or(|len| cx.vector_len(inst.ty) == Some(len));
            require(cx.scalar_type(operand(0)) == TypeId::I1 && fits, "the condition must be 'i1', or one per lane")?;
            require(all_are(inst.ty, &inst.operands()[1..]), "both choices must have the same type")
        }
        Op::Phi => require(all_are(inst.ty, inst.operands()), "each incoming value must have the phi's type"),
        Op::ExtractElement | Op::InsertElement => {
            require(cx.vector_len(operand(0)).is_some(), "the first operand must be a vector")?;
            require(cx.int_bits(operand(inst.operands().len() - 1)).is_some(), "the index must be an integer")?;
            let fits = inst.op == Op::ExtractElement || operand(1) == cx.scalar_type(inst.ty);
            require(fits, "the element must have the vector's element type")
        }
        Op::ShuffleVector => check_shuffle(func, inst),
        Op::InsertValue => {
            let step = |ty, &index: &Value| cx.member_type(ty, func.as_u64(index)?);
            let member = inst.operands()[2..].iter().try_fold(inst.ty, step);
            require(member == Some(operand(1)), "the inserted value must have the member's type")
        }
        Op::Alloca { allocated, .. } => {
            require(cx.is_sized(allocated), "the allocated type must have a size")?;
            require(cx.int_bits(operand(0)).is_some(), "the number of elements must be an integer")?;
            let is_private = cx.address_space(inst.ty) == Some(crate::addrspace::PRIVATE);
            require(is_private, "an alloca on AMDGPU must be in addrspace(5)")
        }
        Op::Fence(ordering, _) => require(ordering > AtomicOrdering::Monotonic, "a fence must acquire or release"),
        Op::GetElementPtr { source } => check_gep(func, inst, source),
        Op::Call(Callee::Intrinsic(intrinsic)) => super::intrinsics::check_call(func, inst, intrinsic),
        Op::Call(callee) => {
            let is_callable = callee != Callee::Indirect || cx.is_pointer(operand(inst.args().len()));
            require(is_callable, "only a pointer can be called")?;
            require(inst.call.as_ref().is_none_or(|call| !call.conv.is_entry()), "an entry point cannot be called")
        }
        Op::VaArg => require(cx.is_pointer(operand(0)), "va_arg needs a pointer"),
        _ => Ok(()),
    }
}

fn is_valid_cast(cx: &Context, op: CastOp, from: TypeId, to: TypeId) -> bool {
    use CastOp::*;
    let int = |ty| cx.is_int_or_int_vector(ty);
    let float = |ty| cx.is_float_or_float_vector(ty);
    let pointer = |ty| cx.address_space(ty).is_some();
    let (narrows, widens) = (cx.scalar_bits(from) > cx.scalar_bits(to), cx.scalar_bits(from) < cx.scalar_bits(to));
    let kinds_fit = match op {
        Trunc => int(from) && int(to) && narrows,
        ZExt | SExt => int(from) && int(to) && widens,
        FpTrunc => float(from) && float(to) && narrows,
        FpExt => float(from) && float(to) && widens,
        FpToUi | FpToSi => float(from) && int(to),
        UiToFp | SiToFp => int(from) && float(to),
        PtrToInt | PtrToAddr => pointer(from) && int(to),
        IntToPtr => int(from) && pointer(to),
        AddrSpaceCast => pointer(from) && pointer(to) && cx.address_space(from) != cx.address_space(to),
        BitCast => {
            let is_plain = |ty| int(ty) || float(ty) || pointer(ty);
            let same_size = cx.size_in_bits(from) == cx.size_in_bits(to);
            return is_plain(from) && is_plain(to) && same_size && cx.address_space(from) == cx.address_space(to);
        }
    };
    kinds_fit && cx.vector_len(from) == cx.vector_len(to)
}

fn check_shuffle(func: &Function, inst: &Inst) -> Check {
    let cx = &func.cx;
    let [left, right, mask] = [0, 1, 2].map(|index| func.type_of(inst.operand(index)));
    let lanes = cx.vector_len(left).filter(|_| left == right).ok_or("a shuffle needs two vectors of one type")?;
    let is_lane = |&lane: &_| cx.is_undef_or_poison(lane) || cx.as_u64(lane).is_some_and(|n| n < 2 * u64::from(lanes));
    let is_valid = inst.operand(2).as_const().is_some_and(|mask| match &cx[mask] {
        Constant::Aggregate(picks) => picks.iter().all(is_lane),
        _ => cx.is_undef_or_poison(mask),
    });
    let is_i32_vector = cx.vector_len(mask).is_some() && cx.scalar_type(mask) == TypeId::I32;
    require(is_valid && is_i32_vector, "the mask must be a constant vector of 'i32' lanes of the two operands")
}

fn check_gep(func: &Function, inst: &Inst, source: TypeId) -> Check {
    let cx = &func.cx;
    require(cx.address_space(inst.ty).is_some(), "getelementptr needs a pointer")?;
    require(cx.is_sized(source), "the indexed type must have a size")?;
    let mut indexed = source;
    for (position, &operand) in inst.operands().iter().enumerate() {
        let ty = func.type_of(operand);
        require(cx.vector_len(ty).is_none_or(|len| cx.vector_len(inst.ty) == Some(len)), "vector lengths differ")?;
        require(position == 0 || cx.is_int_or_int_vector(ty), "an index must be an integer")?;
        if position > 1 {
            let number = operand.as_const().and_then(|index| cx.as_u64(cx.splat_value(index)?));
            let member = cx.member_type(indexed, number.unwrap_or(u64::MAX));
            indexed =
                member.ok_or_else(|| format!("index {position} picks no member of '{}'", cx.type_name(indexed)))?;
        }
    }
    Ok(())
}

fn check_memory(func: &Function, inst: &Inst, access: MemoryAccess) -> Check {
    use AtomicOrdering::*;
    let cx = &func.cx;
    let operand = |index: usize| func.type_of(inst.operand(index));
    require(
        inst.pointer().is_some_and(|pointer| cx.is_pointer(func.type_of(pointer))),
        "the address must be a pointer",
    )?;
    let (ty, forbidden): (_, &[_]) = match inst.op {
        Op::Load(_) => (inst.ty, &[Release, AcqRel]),
        Op::Store(_) => (operand(0), &[Acquire, AcqRel]),
        _ => (operand(1), &[Unordered]),
    };
    require(cx.is_sized(ty), "the accessed type must have a size")?;
    require(!forbidden.contains(&access.ordering), "this operation cannot have that ordering")?;
    let is_atomic_size = !cx.is_aggregate(ty) && cx.size_in_bits(ty) >= 8 && cx.size_in_bits(ty).is_power_of_two();
    require(!access.is_atomic() || is_atomic_size, "an atomic access must be a power of two bytes wide")?;
    match inst.op {
        Op::AtomicRmw(RmwOp::Xchg, _) => Ok(()),
        Op::AtomicRmw(op, _) if op.is_float() => {
            require(cx.is_float_or_float_vector(ty), "this operation needs a floating-point operand")
        }
        Op::AtomicRmw(..) => require(cx.int_bits(ty).is_some(), "this operation needs an integer operand"),
        Op::CmpXchg { failure, .. } => {
            require(matches!(failure, Monotonic | Acquire | SeqCst), "a failed cmpxchg cannot have that ordering")?;
            let is_comparable = cx.int_bits(ty).is_some() || cx.is_pointer(ty);
            require(is_comparable && operand(2) == ty, "cmpxchg needs two integers or pointers of one type")
        }
        _ => Ok(()),
    }
}
