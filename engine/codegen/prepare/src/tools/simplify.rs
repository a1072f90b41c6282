//! Finds an existing value or a constant that an instruction equals. Nothing is inserted.

use super::build::Operand;
use super::fold::fold;
use super::simplify_integer;
use crate::prelude::*;

pub fn simplify(f: &mut Function, id: InstId, dominators: Option<&DomTree>) -> Option<Value> {
    let Inst { op, ty, flags, .. } = f[id];
    let operands: SmallVec<[Value; 4]> = SmallVec::from_slice(f[id].operands());
    let result = match op {
        Op::Phi => phi(f, id, dominators),
        Op::ShuffleVector => fold(f, op, flags, ty, &operands).or_else(|| shuffle(f, id)),
        Op::Call(_) if f[id].call_attrs().has("strictfp") => None,
        _ if operands.is_empty() || ty == TypeId::VOID => None,
        _ => simplify_operation(f, op, flags, ty, &operands),
    };
    result.filter(|&value| value != id.into())
}

pub fn simplify_operation(f: &mut Function, op: Op, flags: Flags, ty: TypeId, operands: &[Value]) -> Option<Value> {
    if let Some(constant) = fold(f, op, flags, ty, operands) {
        return Some(constant);
    }
    let first = operands[0];
    let is_strict = matches!(op, Op::Binary(_) | Op::ICmp(_) | Op::FCmp(_) | Op::GetElementPtr { .. });
    if is_strict && operands.iter().any(|&operand| f.is_poison(operand)) {
        return Some(f.poison(ty));
    }
    match op {
        Op::Binary(op) if op.is_float() => float_binary(f, op, flags, first, operands[1]),
        Op::Binary(op) => simplify_integer::binary(f, op, flags, first, operands[1], 2),
        Op::ICmp(predicate) => simplify_integer::compare(f, predicate, first, operands[1], ty),
        Op::FCmp(predicate) => {
            float_compare(f, predicate, flags, first, operands[1]).map(|holds| i128::from(holds).typed(f, ty))
        }
        Op::FNeg => float_negated(f, first),
        Op::Cast(op) => cast(f, op, first, ty),
        Op::Select => select(f, first, operands[1], operands[2]),
        Op::Freeze => is_well_defined(f, first, 0).then_some(first),
        Op::GetElementPtr { .. } if f.is_undef(first) => Some(f.cx.undef(ty).into()),
        Op::GetElementPtr { .. } => {
            (f.type_of(first) == ty && operands[1..].iter().all(|&index| f.is_zero(index))).then_some(first)
        }
        Op::ExtractElement => extract_element(f, first, operands[1], ty),
        Op::InsertElement => insert_element(f, first, operands[1], operands[2]),
        Op::ExtractValue => extract_value(f, first, &operands[1..]),
        Op::InsertValue => insert_value(f, operands),
        Op::Call(Callee::Intrinsic(intrinsic)) => call(f, intrinsic.name(), ty, operands),
        _ => None,
    }
}

fn phi(f: &mut Function, id: InstId, dominators: Option<&DomTree>) -> Option<Value> {
    let operands = f[id].operands();
    let mut values = operands.iter().copied().filter(|&value| value != id.into() && !f.is_undef(value));
    let has_undef = operands.iter().any(|&value| f.is_undef(value) && !f.is_poison(value));
    let Some(common) = values.next() else {
        let ty = f[id].ty;
        return Some(if has_undef { f.cx.undef(ty).into() } else { f.poison(ty) });
    };
    if values.any(|value| value != common) {
        return None;
    }
    let is_available = common.as_inst().is_none_or(|inst| match dominators {
        Some(tree) => tree.strictly_dominates(f.block_of(inst), f.block_of(id)),
        None => f.block_of(inst) == f.entry(),
    });
    let has_gaps = operands.iter().any(|&value| f.is_undef(value));
    (!has_gaps || (is_available && (!has_undef || is_well_defined(f, common, 0)))).then_some(common)
}

/// Whether `value` is certain to be neither undef nor poison.
pub fn is_well_defined(f: &Function, value: Value, depth: u32) -> bool {
    let id = match value {
        Value::Arg(index) => {
            return ["noundef", "dereferenceable"].iter().any(|name| f.params[index as usize].attrs.has(name));
        }
        Value::Const(constant) => {
            return match &f.cx[constant] {
                Constant::Aggregate(members) => members.iter().all(|&member| is_well_defined(f, member.into(), depth)),
                other => !matches!(other, Constant::Undef | Constant::Poison | Constant::Expr { .. }),
            };
        }
        Value::Inst(id) => id,
    };
    if depth == 0 && super::dead::poison_is_fatal(f, id) {
        return true;
    }
    let inst = &f[id];
    let is_in_range = |index: usize, limit: u32| f.int(inst.operand(index)).is_some_and(|value| value < limit.into());
    let is_total = match inst.op {
        Op::Freeze | Op::Alloca { .. } => return true,
        Op::Load(_) => return f.has_metadata(id, "noundef"),
        Op::Call(_) => {
            let is_id = inst.intrinsic_name().is_some_and(|name| name.starts_with("amdgcn.work"));
            return is_id || inst.ret_attrs().has("noundef");
        }
        Op::Binary(Shl | LShr | AShr) => is_in_range(1, f.bits(value)),
        Op::ExtractElement => is_in_range(1, f.cx.vector_len(f.type_of(inst.operand(0))).unwrap_or(0)),
        Op::Cast(op) => !matches!(op, FpToSi | FpToUi),
        op => {
            matches!(op, Op::Binary(_) | Op::ICmp(_) | Op::FCmp(_) | Op::Select | Op::FNeg | Op::GetElementPtr { .. })
        }
    };
    let adds_poison = !(inst.flags - (Flags::FAST - Flags::NNAN - Flags::NINF)).is_empty();
    is_total
        && !adds_poison
        && depth < 5
        && inst.operands().iter().all(|&operand| is_well_defined(f, operand, depth + 1))
}

fn cast(f: &Function, op: CastOp, value: Value, ty: TypeId) -> Option<Value> {
    if op == BitCast && f.type_of(value) == ty {
        return Some(value);
    }
    let inner = f.def(value)?;
    let Op::Cast(first) = inner.op else { return None };
    let cancels = match (first, op) {
        (ZExt | SExt, Trunc) | (FpExt, FpTrunc) | (BitCast, BitCast) | (AddrSpaceCast, AddrSpaceCast) => true,
        (IntToPtr, PtrToInt) | (PtrToInt, IntToPtr) => f.bits(value) >= f.cx.scalar_bits(ty),
        _ => false,
    };
    Some(inner.operand(0)).filter(|&source| cancels && f.type_of(source) == ty)
}

fn select(f: &mut Function, condition: Value, yes: Value, no: Value) -> Option<Value> {
    let is_boolean = f.type_of(condition) == f.type_of(yes);
    let absorbs = |gap: Value, other: Value| f.is_poison(gap) || (f.is_undef(gap) && is_well_defined(f, other, 0));
    match () {
        _ if f.is_poison(condition) => Some(f.poison(f.type_of(yes))),
        _ if f.is_undef(condition) => Some(if no.as_const().is_some() { no } else { yes }),
        _ if f.is_ones(condition) || yes == no || absorbs(no, yes) => Some(yes),
        _ if f.is_zero(condition) || absorbs(yes, no) => Some(no),
        _ if is_boolean && (f.is_ones(yes) || yes == condition) && (f.is_zero(no) || no == condition) => {
            Some(condition)
        }
        _ => {
            let test = f.def(condition).filter(|_| f.cx.is_int_or_int_vector(f.type_of(yes)))?;
            let is_of_arms = test.operands() == [yes, no] || test.operands() == [no, yes];
            match test.op {
                Op::ICmp(Eq) if is_of_arms => Some(no),
                Op::ICmp(Ne) if is_of_arms => Some(yes),
                _ => None,
            }
        }
    }
}

/// `x`, for either spelling of `-x`.
pub fn float_negated(f: &Function, value: Value) -> Option<Value> {
    let inst = f.def(value)?;
    let is_zero = |number: f64| number == 0.0 && (number.is_sign_negative() || inst.flags.contains(Flags::NSZ));
    match inst.op {
        Op::FNeg => Some(inst.operand(0)),
        Op::Binary(FSub) => f.float(inst.operand(0)).is_some_and(is_zero).then(|| inst.operand(1)),
        _ => None,
    }
}

fn float_binary(f: &mut Function, op: BinaryOp, flags: Flags, left: Value, right: Value) -> Option<Value> {
    let ty = f.type_of(left);
    for operand in [left, right] {
        let is_nan = f.float(operand).is_some_and(f64::is_nan);
        let is_infinite = f.float(operand).is_some_and(f64::is_infinite);
        let is_undef = f.is_undef(operand);
        if (flags.contains(Flags::NNAN) && (is_nan || is_undef))
            || (flags.contains(Flags::NINF) && (is_infinite || is_undef))
        {
            return Some(f.poison(ty));
        } else if is_undef {
            return Some(f64::NAN.typed(f, ty));
        } else if is_nan {
            return fold(f, Op::Binary(FAdd), Flags::empty(), ty, &[operand, operand]);
        }
    }
    let (left, right) = if op.is_commutative() && left.as_const().is_some() { (right, left) } else { (left, right) };
    let (no_nans, any_zero) = (flags.contains(Flags::NNAN), flags.contains(Flags::NSZ));
    let is_zero =
        |value, negative| f.float(value).is_some_and(|n| n == 0.0 && (any_zero || n.is_sign_negative() == negative));
    let is_converted =
        f.cast(left, UiToFp).or(f.cast(left, SiToFp)).or(f.call(left, "fabs").map(|args| args[0])).is_some();
    match op {
        FAdd if is_zero(right, true) || (is_converted && is_zero(right, false)) => Some(left),
        FSub if is_zero(right, false) => Some(left),
        FSub if is_zero(left, true) => float_negated(f, right),
        FSub if no_nans && left == right => Some(0.0.typed(f, ty)),
        FMul | FDiv if f.float(right) == Some(1.0) => Some(left),
        FMul if no_nans && any_zero && is_zero(right, false) => Some(0.0.typed(f, ty)),
        FDiv if no_nans && any_zero && is_zero(left, false) => Some(0.0.typed(f, ty)),
        FDiv if no_nans && left == right => Some(1.0.typed(f, ty)),
        _ => None,
    }
}

fn float_compare(f: &Function, predicate: FloatPredicate, flags: Flags, left: Value, right: Value) -> Option<bool> {
    let is_nan = |value| f.is_undef(value) || f.float(value).is_some_and(f64::is_nan);
    let (equal, greater, less, unordered) = (1, 2, 4, 8);
    let mut outcomes = match f.float(right) {
        _ if is_nan(left) || is_nan(right) => unordered,
        _ if left == right => equal | unordered,
        Some(bound) if bound < 0.0 && f.call(left, "fabs").is_some() => greater | unordered,
        Some(f64::INFINITY) => equal | less | unordered,
        Some(f64::NEG_INFINITY) => equal | greater | unordered,

        Some(0.0) if f.call(left, "fabs").is_some() => equal | greater | unordered,
        _ => equal | greater | less | unordered,
    };
    if flags.contains(Flags::NNAN) && matches!(predicate, FloatPredicate::Ord | FloatPredicate::Uno) {
        outcomes &= !unordered;
    }
    let accepted = predicate as u8 & outcomes;
    (accepted == 0 || accepted == outcomes).then_some(accepted != 0)
}

/// The scalar that is known to be in one lane of a vector.
pub fn lane_of(f: &mut Function, mut vector: Value, mut lane: u64) -> Option<Value> {
    for _ in 0..1024 {
        let id = match vector {
            Value::Const(constant) => return f.cx.const_member(constant, lane).map(Value::from),
            _ => vector.as_inst()?,
        };
        match f[id].op {
            Op::InsertElement if f.as_u64(f[id].operand(2))? == lane => return Some(f[id].operand(1)),
            Op::InsertElement => vector = f[id].operand(0),
            Op::ShuffleVector => {
                (Some(lane) < f.cx.member_count(f[id].ty)).then_some(())?;
                let Some(source) = f.shuffled_lane(id, lane) else {
                    return Some(f.poison(f.cx.scalar_type(f[id].ty)));
                };
                let len = f.cx.vector_len(f.type_of(f[id].operand(0)))?;
                (vector, lane) = (f[id].operand(usize::from(source >= len)), (source % len).into());
            }
            _ => return None,
        }
    }
    None
}

fn is_out_of_range(f: &Function, vector: Value, index: Value) -> bool {
    f.is_undef(index) || f.as_u64(index) >= f.cx.member_count(f.type_of(vector))
}

fn extract_element(f: &mut Function, vector: Value, index: Value, ty: TypeId) -> Option<Value> {
    if f.is_poison(vector) || is_out_of_range(f, vector, index) {
        return Some(f.poison(ty));
    }
    match (f.as_u64(index), vector) {
        (Some(lane), _) => lane_of(f, vector, lane),
        (None, Value::Const(constant)) => f.cx.splat_value(constant).map(Value::from),
        _ => f
            .def(vector)
            .filter(|inst| inst.op == Op::InsertElement && inst.operand(2) == index)
            .map(|inst| inst.operand(1)),
    }
}

fn insert_element(f: &mut Function, vector: Value, element: Value, index: Value) -> Option<Value> {
    if is_out_of_range(f, vector, index) {
        return Some(f.poison(f.type_of(vector)));
    }
    let is_own = f.def(element).is_some_and(|inst| inst.op == Op::ExtractElement && inst.operands() == [vector, index]);
    (is_own || f.is_poison(element) || (f.is_undef(element) && is_well_defined(f, vector, 0))).then_some(vector)
}

fn extract_value(f: &Function, mut aggregate: Value, path: &[Value]) -> Option<Value> {
    loop {
        let inst = f.def(aggregate).filter(|inst| inst.op == Op::InsertValue)?;
        let written = &inst.operands()[2..];
        if written.iter().zip(path).all(|(a, b)| a == b) {
            return (written.len() == path.len()).then(|| inst.operand(1));
        }
        aggregate = inst.operand(0);
    }
}

fn insert_value(f: &Function, operands: &[Value]) -> Option<Value> {
    if f.is_poison(operands[1]) {
        return Some(operands[0]);
    }
    let read =
        f.def(operands[1]).filter(|inst| inst.op == Op::ExtractValue && inst.operands()[1..] == operands[2..])?;
    let whole = read.operand(0);
    (f.type_of(whole) == f.type_of(operands[0]) && (whole == operands[0] || f.is_poison(operands[0]))).then_some(whole)
}

/// A shuffle, or a few of them, that puts every lane of one vector back where it was.
fn shuffle(f: &mut Function, id: InstId) -> Option<Value> {
    let (ty, lanes) = (f[id].ty, 0..f.cx.vector_len(f[id].ty)?);
    let len = f.cx.vector_len(f.type_of(f[id].operand(0)))?;
    let mut operands: [Value; 3] = f[id].operands().try_into().ok()?;
    for (side, operand) in operands[..2].iter_mut().enumerate() {
        let mut picked = lanes.clone().filter_map(|lane| f.shuffled_lane(id, lane.into()));
        if !f.is_poison(*operand) && picked.all(|lane| usize::from(lane >= len) != side) {
            *operand = f.poison(f.type_of(*operand));
        }
    }
    if let Some(constant) = fold(f, Op::ShuffleVector, Flags::empty(), ty, &operands) {
        return Some(constant);
    }
    let origin = |mut lane: u32| {
        let mut vector = Value::from(id);
        for _ in 0..3 {
            let Some(inst) = vector.as_inst().filter(|&inst| f[inst].op == Op::ShuffleVector) else { break };
            let source = f.shuffled_lane(inst, lane.into())?;
            let len = f.cx.vector_len(f.type_of(f[inst].operand(0)))?;
            (vector, lane) = (f[inst].operand(usize::from(source >= len)), source % len);
        }
        Some((vector, lane))
    };
    let (root, _) = origin(0).filter(|origin| f.type_of(origin.0) == ty)?;
    lanes.rev().all(|lane| origin(lane) == Some((root, lane))).then_some(root)
}

/// A constant that folding left alone is a NaN or a denormal. What becomes of the latter depends on the mode.
fn canonical_denormal(f: &mut Function, value: Value) -> Option<Value> {
    let (number, ty) = (f.float(value).filter(|number| !number.is_nan())?, f.type_of(value));
    let for_f32 = f.attrs.string("denormal-fp-math-f32").filter(|_| f.cx.scalar_type(ty) == TypeId::FLOAT);
    match for_f32.or(f.attrs.string("denormal-fp-math")).unwrap_or("ieee") {
        "ieee" | "ieee,ieee" => Some(value),
        mode if mode.contains("dynamic") || mode.contains("positive-zero") => None,
        _ => Some(0f64.copysign(number).typed(f, ty)),
    }
}

fn call(f: &mut Function, name: &str, ty: TypeId, args: &[Value]) -> Option<Value> {
    const ROUNDINGS: &[&str] = &["floor", "ceil", "trunc", "rint", "nearbyint", "round", "roundeven"];
    let inner = f.def(args[0]).and_then(Inst::intrinsic_name);
    let (a, b) = (args[0], *args.get(1).unwrap_or(&args[0]));
    let (x, y) = if a.as_const().is_some() { (b, a) } else { (a, b) };
    let is_nan = f.float(y).is_some_and(f64::is_nan);
    match name {
        "fabs" | "canonicalize" | "sqrt" | "fma" | "fmuladd" | "smin" | "smax" | "umin" | "umax" | "ctpop"
        | "bswap" | "exp" | "exp2" | "exp10" | "log" | "log2" | "log10"
            if args.iter().any(|&arg| f.is_poison(arg)) =>
        {
            Some(f.poison(ty))
        }
        "fabs" | "canonicalize" | "abs" if inner == Some(name) => Some(a),
        "fabs" => f.cast(a, UiToFp).map(|_| a),
        "canonicalize" => canonical_denormal(f, a),
        "bswap" | "bitreverse" => f.call(a, name).map(|args| args[0]),
        "copysign" if a == b => Some(a),
        "ldexp" if f.is_zero(b) || f.is_undef(b) || f.float(a).is_some_and(|n| n == 0.0 || n.is_infinite()) => Some(a),
        "minimum" | "maximum" if is_nan => Some(y),
        "minnum" | "maxnum" | "minimum" | "maximum" | "minimumnum" | "maximumnum" => {
            let repeats = f.call(x, name).is_some_and(|args| args.contains(&y));
            (x == y || f.is_undef(y) || repeats || (is_nan && name.ends_with("mumnum"))).then_some(x)
        }
        "smin" | "smax" | "umin" | "umax" => simplify_integer::extreme(f, name, x, y),
        "uadd.sat" | "sadd.sat" => f.is_zero(y).then_some(x),
        "usub.sat" | "ssub.sat" => f.is_zero(b).then_some(a),
        "fshl" | "fshr" => (f.int(args[2])? % u128::from(f.bits(a)) == 0).then_some(if name == "fshl" { a } else { b }),
        "is.fpclass" if matches!(f.int(b), Some(0 | 0x3ff)) => Some(i128::from(!f.is_zero(b)).typed(f, ty)),
        _ if name.starts_with("amdgcn.wave.reduce.") => f.is_poison(a).then_some(a),
        "ptrmask" => f.is_ones(b).then_some(a),
        _ if ROUNDINGS.contains(&name) => (inner.is_some_and(|inner| ROUNDINGS.contains(&inner))
            || f.cast(a, SiToFp).or(f.cast(a, UiToFp)).is_some())
        .then_some(a),
        _ => None,
    }
}
