//! Identities of integer arithmetic and comparison.

use super::build::Operand;
use super::fold::{self, fold};
use crate::analysis::known_bits::{known_bits, sign_bits};
use crate::prelude::*;

/// `depth` bounds how far operands may be regrouped.
pub fn binary(f: &mut Function, op: BinaryOp, flags: Flags, left: Value, right: Value, depth: u32) -> Option<Value> {
    let ty = f.type_of(left);
    if let Some(constant) = fold(f, Op::Binary(op), flags, ty, &[left, right]) {
        return Some(constant);
    }
    let (left, right) = if op.is_commutative() && left.as_const().is_some() && !f.is_undef(right) {
        (right, left)
    } else {
        (left, right)
    };
    let found = match op {
        Add | Sub | Mul => arithmetic(f, op, left, right),
        UDiv | SDiv | URem | SRem => division(f, op, left, right),
        Shl | LShr | AShr => shift(f, op, left, right),
        _ => logic(f, op, left, right),
    };
    match found {
        Some(Found::Value(value)) => Some(value),
        Some(Found::Number(number)) => Some(number.typed(f, ty)),
        Some(Found::Poison) => Some(f.poison(ty)),
        None if op.is_commutative() && depth > 0 => {
            regroup(f, op, left, right, depth - 1).or_else(|| regroup(f, op, right, left, depth - 1))
        }
        None => None,
    }
}

enum Found {
    Value(Value),
    Number(i128),
    Poison,
}

/// `(a op b) op c`, when `c` combines with one of the others.
fn regroup(f: &mut Function, op: BinaryOp, pair: Value, c: Value, depth: u32) -> Option<Value> {
    let (a, b) = f.binary(pair, op)?;
    [(a, b), (b, a)].into_iter().find_map(|(kept, joined)| match binary(f, op, Flags::empty(), joined, c, depth)? {
        combined if combined == joined => Some(pair),
        combined => binary(f, op, Flags::empty(), kept, combined, depth),
    })
}

fn arithmetic(f: &Function, op: BinaryOp, left: Value, right: Value) -> Option<Found> {
    let undone = |difference, other| f.binary(difference, Sub).filter(|pair| pair.1 == other).map(|pair| pair.0);
    Some(match op {
        Mul if f.is_undef(right) || f.is_zero(right) => Found::Number(0),
        Mul => Found::Value((f.int(right)? == 1).then_some(left)?),
        _ if f.is_undef(right) => Found::Value(right),
        _ if f.is_undef(left) || f.is_zero(right) => Found::Value(left),
        Add if f.negated(left) == Some(right) || f.negated(right) == Some(left) => Found::Number(-1),
        Add => Found::Value(undone(left, right).or(undone(right, left))?),
        _ if left == right => Found::Number(0),
        _ => Found::Value(match (f.binary(left, Add), f.binary(right, Sub)) {
            (Some((a, b)), _) if b == right => a,
            (Some((a, b)), _) if a == right => b,
            (_, Some((a, b))) if a == left => b,
            _ => return None,
        }),
    })
}

fn division(f: &Function, op: BinaryOp, left: Value, right: Value) -> Option<Found> {
    let (is_remainder, is_signed) = (matches!(op, URem | SRem), matches!(op, SDiv | SRem));
    let has_zero_lane = matches!(f.constant(right), Some(Constant::Aggregate(lanes))
        if lanes.iter().any(|&lane| f.cx.is_zero(lane) || f.cx.is_undef_or_poison(lane)));
    let (dividend, divisor) = (known_bits(f, left), known_bits(f, right));
    let is_small = f.bits(left) <= 128 && dividend.max() < divisor.min() && (!is_signed || divisor.is_non_negative());
    let exact = if is_signed { Flags::NSW } else { Flags::NUW };
    let factor = f.binary(left, Mul).filter(|pair| pair.1 == right && f.flags(left).contains(exact)).map(|pair| pair.0);
    let quotient = if divisor.max() == 1 { Some(left) } else { factor };
    Some(match quotient {
        _ if f.is_undef(right) || f.is_zero(right) || has_zero_lane => Found::Poison,
        _ if f.is_undef(left) || f.is_zero(left) => Found::Number(0),
        _ if left == right => Found::Number((!is_remainder).into()),
        Some(_) if is_remainder => Found::Number(0),
        Some(quotient) => Found::Value(quotient),
        _ if is_remainder && (is_small || f.binary(left, op).is_some_and(|pair| pair.1 == right)) => Found::Value(left),
        _ if is_small => Found::Number(0),
        _ => return None,
    })
}

fn shift(f: &Function, op: BinaryOp, value: Value, amount: Value) -> Option<Found> {
    let (bits, known) = (f.bits(value), known_bits(f, amount));
    let undone = |inner, flag| f.binary(value, inner).filter(|pair| pair.1 == amount && f.flags(value).contains(flag));
    Some(match op {
        _ if f.is_zero(value) || f.is_zero(amount) => Found::Value(value),
        _ if f.is_undef(amount) || known.min() >= bits.into() => Found::Poison,
        _ if known.trailing_zeros() >= bits.next_power_of_two().ilog2() => Found::Value(value),
        _ if f.is_undef(value) || (op != Shl && value == amount) => Found::Number(0),
        Shl => Found::Value(undone(LShr, Flags::EXACT).or(undone(AShr, Flags::EXACT))?.0),
        LShr => Found::Value(undone(Shl, Flags::NUW)?.0),
        _ if sign_bits(f, value) == bits => Found::Value(value),
        _ => Found::Value(undone(Shl, Flags::NSW)?.0),
    })
}

fn logic(f: &Function, op: BinaryOp, left: Value, right: Value) -> Option<Found> {
    let are_opposite = f.negated(left) == Some(right) || f.negated(right) == Some(left);
    let dual = if op == And { Or } else { And };
    let absorbs = |outer, inner| f.binary(outer, dual).is_some_and(|(a, b)| a == inner || b == inner);
    Some(match op {
        Xor if f.is_undef(right) => Found::Value(right),
        Xor if left == right => Found::Number(0),
        Xor | Or if f.is_zero(right) => Found::Value(left),
        Xor | Or if are_opposite => Found::Number(-1),
        Xor => return None,
        Or if f.is_undef(right) || f.is_ones(right) => Found::Number(-1),
        And if f.is_undef(right) || f.is_zero(right) || are_opposite => Found::Number(0),
        _ if left == right || absorbs(right, left) => Found::Value(left),
        _ if absorbs(left, right) => Found::Value(right),
        And => {
            let (mask, bits) = (f.int(right)?, f.bits(left));
            let shifted = |op| fold::integer(op, truncate(!0, bits), f.int(f.binary(left, op)?.1)?, bits);
            let possible = shifted(Shl).or(shifted(LShr)).unwrap_or(truncate(!0, bits));
            Found::Value((possible & !mask == 0).then_some(left)?)
        }
        _ => return None,
    })
}

pub fn compare(f: &mut Function, predicate: IntPredicate, left: Value, right: Value, ty: TypeId) -> Option<Value> {
    let (predicate, left, right) = if left.as_const().is_some() && !f.is_undef(right) {
        (predicate.swapped(), right, left)
    } else {
        (predicate, left, right)
    };
    if f.is_undef(right) && matches!(predicate, Eq | Ne) {
        return Some(f.cx.undef(ty).into());
    }
    if left == right || f.is_undef(right) {
        return Some(i128::from(fold::compare(predicate, 0, 0, 1)).typed(f, ty));
    }
    let (bound, bits) = (f.int(right)?, f.bits(left));
    let holds = |value| fold::compare(predicate, value, bound, bits);
    // A boolean, perhaps widened, that is tested for being true.
    let widened = [(Some(left), 1), (f.cast(left, ZExt), 1), (f.cast(left, SExt), truncate(!0, bits))];
    if let Some((source, set)) =
        widened.into_iter().find(|(source, _)| source.is_some_and(|source| f.bits(source) == 1))
    {
        match (holds(0), holds(set)) {
            (false, true) => return source,
            (true, false) => return f.negated(source?),
            (always, _) => return Some(i128::from(always).typed(f, ty)),
        }
    }
    let (least, most) =
        if bound == 0 { (known_bits(f, left).min(), known_bits(f, left).max()) } else { range(f, left) };
    let sign = 1 << (bits - 1);
    let (least, most) =
        if predicate.is_signed() && least < sign && most >= sign { (sign, sign - 1) } else { (least, most) };
    let is_settled =
        if matches!(predicate, Eq | Ne) { bound < least || bound > most } else { holds(least) == holds(most) };
    is_settled.then(|| i128::from(holds(least)).typed(f, ty))
}

/// The unsigned bounds that the operation which makes `value` puts on it.
fn range(f: &Function, value: Value) -> (u128, u128) {
    let is_bounding = f.def(value).is_some_and(|inst| match inst.op {
        Op::Binary(And | LShr | URem | UDiv) => f.int(inst.operand(1)).is_some(),
        op => matches!(op, Op::Cast(ZExt) | Op::Call(_) | Op::Load(_)),
    });
    (0, if is_bounding { known_bits(f, value).max() } else { truncate(!0, f.bits(value)) })
}

/// `smin` and its kin.
pub fn extreme(f: &Function, name: &str, value: Value, bound: Value) -> Option<Value> {
    if value == bound || f.call(value, name).is_some_and(|args| args.contains(&bound)) {
        return Some(value);
    }
    let bits = f.bits(value);
    let rank = f.int(bound)? ^ if name.starts_with('s') { 1 << (bits - 1) } else { 0 };
    (rank == 0 || rank == truncate(!0, bits)).then_some(if (rank == 0) == name.ends_with("min") {
        bound
    } else {
        value
    })
}
