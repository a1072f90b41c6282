//! Float arithmetic and conversions.

use wavebolt_isa::Feature;

use super::demanded::{cheaper_for, simplify_operand};
use super::float_sign::{Cost, cheaper_negated, negated};
use crate::graph::*;
use crate::legality::Legality;

const REGROUP: Flags = Flags::REASSOCIATE.union(Flags::NO_SIGNED_ZEROS);

pub fn simplify_sum(node: Value) -> Option<Value> {
    let [left, right] = node.args();
    if right.is_float(0.0) && node.has(Flags::NO_SIGNED_ZEROS) {
        return Some(left);
    }
    if node.graph().allows(Op::FSub, node.vt())
        && let Some(difference) = node.commuted().into_iter().find_map(|[a, b]| Some(a - cheaper_negated(b)?))
    {
        return Some(difference);
    }
    let from_doubled = node.commuted().into_iter().find_map(|[product, other]| {
        let [value, _] = product.sole()?.binary(Op::FMul).filter(|[_, factor]| factor.is_float(-2.0))?;
        Some(other - (value + value))
    });
    if from_doubled.is_some() || !node.has(REGROUP) || node.reached(Stage::Legal) {
        return from_doubled;
    }
    if right.is_constant() && left.is(Op::FAdd) && left.arg(1).is_constant() {
        return Some(left.arg(0) + (left.arg(1) + right));
    }
    // Multiples of one value add up to one multiple.
    let ((a, first), (b, second)) = (as_multiple(left), as_multiple(right));
    (a == b && left != right && !a.is_constant()).then(|| a * (first + second))
}

fn as_multiple(value: Value) -> (Value, f64) {
    match value.op() {
        Op::FMul => value.arg(1).float().map_or((value, 1.0), |factor| (value.arg(0), factor)),
        Op::FAdd if value.arg(0) == value.arg(1) => (value.arg(0), 2.0),
        _ => (value, 1.0),
    }
}

pub fn simplify_difference(node: Value) -> Option<Value> {
    let [left, right] = node.args();
    let is_zero = |value: Value, sign: f64| {
        value.is_float(sign) || value.float() == Some(0.0) && node.has(Flags::NO_SIGNED_ZEROS)
    };
    if is_zero(right, 0.0) {
        return Some(left);
    }
    if left == right && node.has(Flags::NO_NANS) {
        return Some(node.like(0.0));
    }
    // A negation does not flush a denormal, and a subtraction may.
    if is_zero(left, -0.0) && node.graph().env.keeps_denormals(node.vt()) {
        return Some(negated(right, 0).map_or_else(|| -right, |(value, _)| value));
    }
    if node.has(REGROUP)
        && right.is(Op::FAdd)
        && let Some([_, rest]) = right.commuted().into_iter().find(|[it, _]| *it == left)
    {
        return Some(-rest);
    }
    negated(right, 0).map(|(value, _)| left + value)
}

/// Both operands negated, if that removes a negation.
fn both_negated(node: Value<'_>) -> Option<[Value<'_>; 2]> {
    let ((a, first), (b, second)) = (negated(node.arg(0), 0)?, negated(node.arg(1), 0)?);
    (first == Cost::Cheaper || second == Cost::Cheaper).then_some([a, b])
}

pub fn simplify_product(node: Value) -> Option<Value> {
    let [left, right] = node.args();
    if right.float() == Some(0.0) && node.has(Flags::NO_NANS | Flags::NO_SIGNED_ZEROS) {
        return Some(node.like(0.0));
    }
    if node.has(Flags::REASSOCIATE) && right.is_constant() {
        let (value, factor) = as_multiple(left);
        if value != left && (left.is(Op::FMul) || left.has_one_use()) {
            return Some(value * (right * factor));
        }
    }
    match right.float() {
        Some(2.0) => Some(left + left),
        Some(-1.0) if node.graph().allows(Op::FSub, node.vt()) => Some(node.like(-0.0) - left),
        _ => both_negated(node).map(|operands| node.remake(&operands)),
    }
}

/// A product with a choice between powers of two is an `ldexp`, whose constants are inline.
pub fn scale_by_selection(node: Value) -> Option<Value> {
    let [value, choice] = node.args();
    let scalar_unit_can = !node.is_divergent() && node.target_has(Feature::SaluFloat) && node.vt() != F64;
    if !choice.is(Op::Select) || !choice.has_one_use() || node.vt().element() == BF16 || scalar_unit_can {
        return None;
    }
    let [condition, yes, no] = choice.args();
    let (exponents, is_negative) = ([yes.exact_log2()?, no.exact_log2()?], yes.float()? < 0.0);
    let already_inline = node.vt().element() == F32 && [yes, no].into_iter().all(crate::constants::is_inline);
    if is_negative != (no.float()? < 0.0) || already_inline {
        return None;
    }
    let [yes, no] = exponents.map(|exponent| node.graph().signed(node.vt().with_element(I32), exponent.into()));
    Some(if is_negative { -value } else { value }.with(Op::FLdexp, condition.select(yes, no)))
}

pub fn simplify_quotient(node: Value) -> Option<Value> {
    let [left, right] = node.args();
    if let Some(divisor) = right.float().filter(|_| node.has(Flags::RECIPROCAL) || right.exact_log2().is_some()) {
        let reciprocal = node.like(1.0 / divisor);
        if reciprocal.float().is_some_and(f64::is_normal) && !node.vt().is_denormal(reciprocal.splat()?) {
            return Some(left * reciprocal);
        }
    }
    if node.vt() == F32 && node.has(Flags::RECIPROCAL) && node.before(Stage::Legal) {
        // `v_rsq_f32` takes a denormal for zero, though the root of one is far from it.
        let may_flush = node.graph().env.flushes_denormals(F32) || right.has(Flags::APPROXIMATE);
        if let Some(square) = right.unary(Op::FSqrt).filter(|_| may_flush) {
            return Some(left * node.graph().at(square, || square.apply(Op::Rsq)));
        }
        if node.has(Flags::NO_INFS) {
            return Some(node.graph().at(right, || right.apply(Op::Rcp).revisit() * left));
        }
    }
    if let Some(operands) = both_negated(node) {
        return Some(node.remake(&operands));
    }
    // Half's `v_rsq` is accurate enough to stand for the two operations.
    let root =
        right.sole().filter(|root| root.is(Op::FSqrt) && root.has(Flags::CONTRACT) && node.has(Flags::CONTRACT))?;
    let reciprocal_root =
        (node.vt() == F16 && node.target_has(Feature::Insts16Bit)).then(|| root.arg(0).apply(Op::Rsq))?;
    match left.float()? {
        1.0 => Some(reciprocal_root),
        -1.0 => Some(-reciprocal_root),
        _ => None,
    }
}

pub fn simplify_fused(node: Value) -> Option<Value> {
    let [a, b, c] = node.args();
    if let Some([a, b]) = both_negated(node) {
        return Some(node.remake(&[a, b, c]));
    }
    if node.is(Op::Fmad) {
        return None;
    }
    if a.is_constant() && !b.is_constant() {
        return Some(node.remake(&[b, a, c]));
    }
    match b.float()? {
        1.0 => Some(a + c),
        -1.0 => Some(c + (-a).revisit()),
        0.0 if node.has(Flags::NO_NANS | Flags::NO_INFS | Flags::NO_SIGNED_ZEROS) => Some(c),
        _ => a.unary(Op::FNeg).map(|a| node.remake(&[a, -b, c])),
    }
}

fn canonical_constant(value: Value) -> Option<Value> {
    let (vt, bits) = (value.vt(), value.constant()?);
    Some(match () {
        () if value.float()?.is_nan() => value.like(vt.quiet_nan()),
        () if vt.is_denormal(bits) && !value.graph().env.keeps_denormals(vt) => {
            value.graph().env.flushes_denormals(vt).then(|| value.like(bits & vt.sign_bit()))?
        }
        () => value,
    })
}

pub fn simplify_canonicalize(node: Value) -> Option<Value> {
    let operand = node.arg(0);
    if operand.is(Op::Undef) {
        return Some(node.like(node.vt().quiet_nan()));
    }
    let folds = |lane: Value| matches!(lane.op(), Op::Const | Op::Undef);
    if operand.is(Op::BuildVector) && (operand.is_constant() || node.vt() == V2F16 && operand.operands().any(folds)) {
        // An undefined lane copies a constant beside it, or is zero, whichever is cheaper to build.
        let spare = operand.operands().find_map(canonical_constant).unwrap_or_else(|| operand.arg(0).like(0.0));
        let lanes = operand.operands().map(|lane| match lane.op() {
            Op::Undef => spare,
            _ => canonical_constant(lane).unwrap_or_else(|| lane.apply(Op::FCanonicalize)),
        });
        return Some(operand.remake(&lanes.collect::<Values>()));
    }
    canonical_constant(operand)
}

pub fn simplify_unary(node: Value) -> Option<Value> {
    let operand = node.arg(0);
    let is_whole =
        matches!(operand.op(), Op::SintToFp | Op::UintToFp | Op::FFloor | Op::FCeil | Op::FTrunc | Op::FRoundEven);
    match node.op() {
        Op::Clamp => match operand.float()? {
            number if number < 0.0 || number.is_nan() && node.graph().env.mode.dx10_clamp => Some(node.like(0.0)),
            number => Some(if number > 1.0 { node.like(1.0) } else { operand }),
        },
        Op::Rcp if operand.is(Op::Undef) => Some(node.like(node.vt().quiet_nan())),
        Op::Rcp if node.vt() == F32 && matches!(operand.op(), Op::SintToFp | Op::UintToFp) => {
            Some(operand.apply(Op::RcpIflag))
        }
        Op::Rcp
            if node.vt() == F16
                && operand.is(Op::FSqrt)
                && node.has(Flags::CONTRACT)
                && operand.has(Flags::CONTRACT) =>
        {
            Some(operand.arg(0).apply(Op::Rsq))
        }
        Op::Rcp => operand.float().map(|number| node.like(1.0).with(Op::FDiv, number)),
        _ => is_whole.then_some(operand),
    }
}

pub fn simplify_resize(node: Value) -> Option<Value> {
    let operand = node.arg(0);
    match (node.op(), operand.op()) {
        (Op::FpRound, Op::FpExtend) if operand.arg(0).vt() == node.vt() => Some(operand.arg(0)),
        (Op::FpRound, Op::FCopySign) if operand.has_one_use() && !node.vt().is_vector() => {
            Some(operand.arg(0).convert(Op::FpRound, node.vt()).revisit().with(Op::FCopySign, operand.arg(1)))
        }
        (Op::FpExtend, Op::FpExtend) if node.before(Stage::VectorsLegal) => {
            Some(operand.arg(0).convert(Op::FpExtend, node.vt()))
        }
        (Op::FpToFp16, Op::Fp16ToFp) => Some(operand.arg(0).resize(Op::ZeroExtend, node.vt()).zext_in_reg(16)),
        (Op::Fp16ToFp, Op::And) if operand.arg(1).constant() == Some(0xffff) => Some(node.remake(&[operand.arg(0)])),
        (Op::Fp16ToFp, _) => cheaper_for(operand, 0xffff, 0).map(|cheaper| node.remake(&[cheaper])),
        _ => None,
    }
}

pub fn simplify_conversion(node: Value) -> Option<Value> {
    let (operand, vt) = (node.arg(0), node.vt());
    let target = node.target();
    if vt.is_int() {
        // A round trip through a float that holds the integer exactly.
        let extension = match operand.op() {
            Op::SintToFp if node.is(Op::FpToSint) => Op::SignExtend,
            Op::SintToFp | Op::UintToFp => Op::ZeroExtend,
            _ => return None,
        };
        let needed = operand.arg(0).vt().element_bits().min(vt.element_bits());
        return (needed <= operand.vt().mantissa_bits()).then(|| operand.arg(0).resize(extension, vt));
    }
    let signed = node.is(Op::SintToFp);
    let is_mask = |value: Value| value.is(Op::SetCc) && value.vt() == I1;
    if is_mask(operand) || signed && operand.unary(Op::ZeroExtend).is_some_and(is_mask) {
        let (mask, one) =
            if is_mask(operand) { (operand, if signed { -1.0 } else { 1.0 }) } else { (operand.arg(0), 1.0) };
        return node.before(Stage::VectorsLegal).then(|| mask.select(node.like(one), 0.0));
    }
    let matching = if signed { Op::FpToSint } else { Op::FpToUint };
    if let Some(source) = operand.unary(matching).filter(|it| it.vt() == vt && node.has(Flags::NO_SIGNED_ZEROS)) {
        return target.is_legal(Op::FTrunc, vt).then(|| source.apply(Op::FTrunc));
    }
    let is_byte =
        node.reached(Stage::Legal) && operand.vt() == I32 && matches!(vt, F32 | F16) && operand.active_bits() <= 8;
    is_byte.then(|| convert_byte(operand, 0).revisit().resize_float(vt))
}

fn convert_byte(value: Value<'_>, byte: u32) -> Value<'_> {
    value.graph().make(Op::CvtF32UByte, F32, &[value], Attr::Index(byte), Flags::empty())
}

/// A shift by whole bytes only changes which byte is converted.
pub fn choose_byte(node: Value) -> Option<Value> {
    let (source, offset) = (node.arg(0), 8 * node.index());
    let shifted = source.unary(Op::ZeroExtend).unwrap_or(source);
    let moved = match shifted.op() {
        Op::Shl => shifted.shift_by(Op::Shl).and_then(|(value, amount)| Some((value, offset.checked_sub(amount)?))),
        _ => shifted.shift_by(Op::Srl).map(|(value, amount)| (value, offset + amount)),
    };
    if let Some((value, offset)) = moved.filter(|&(value, moved)| moved % 8 == 0 && moved.max(offset) < value.bits()) {
        return Some(convert_byte(value.zext(I32), offset / 8));
    }
    simplify_operand(node, 0, 0xff << offset).or_else(|| Some(node.remake(&[cheaper_for(source, 0xff << offset, 0)?])))
}

/// `x * (x > 0 ? 1 : -1)` is `|x|`, but for NaNs and the sign of zero.
pub fn form_abs(node: Value) -> Option<Value> {
    node.commuted().into_iter().filter(|_| node.has(Flags::NO_NANS | Flags::NO_SIGNED_ZEROS)).find_map(
        |[value, choice]| {
            let [condition, yes, no] = choice.is(Op::Select).then(|| choice.args())?;
            condition.binary(Op::SetCc).filter(|&[tested, zero]| tested == value && zero.is_float(0.0))?;
            let sign = yes.float().filter(|&sign| sign.abs() == 1.0 && no.is_float(-sign))?;
            let (cond, magnitude) = (condition.cond(), value.apply(Op::FAbs));
            (cond.is_less() || cond.is_greater())
                .then(|| if cond.is_greater() == (sign > 0.0) { magnitude } else { -magnitude })
        },
    )
}
