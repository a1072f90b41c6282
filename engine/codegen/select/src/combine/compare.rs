//! Comparisons, and tests of a float's class.

use wavebolt_isa::Feature;

use crate::graph::*;
use crate::legality::Legality;

/// The bits of `v_cmp_class`'s mask.
pub mod class {
    pub const NAN: u32 = 0x3;
    pub const INFINITE: u32 = 0x204;
    pub const FINITE: u32 = 0x1f8;
    pub const ALL: u32 = 0x3ff;
}

pub fn simplify(node: Value) -> Option<Value> {
    let ([left, right], cond) = (node.args(), node.cond());
    if left.is_constant() && !right.is_constant() {
        return Some(right.compare(cond.swapped(), left));
    }
    if left.vt().is_float() {
        return on_floats(left, cond, right);
    }
    // A branch tests a comparison more cheaply than it tests logic.
    let feeds_branch = node.has_one_use() && node.users().all(|user| user.is(Op::BranchIf));
    let with_constant = right.constant().and_then(|constant| {
        through_operation(node, left, cond, constant).or_else(|| against_bound(left, cond, constant))
    });
    with_constant
        .or_else(|| test_bit(node, feeds_branch))
        .or_else(|| shift_tested_value(left, cond, right))
        .or_else(|| cancel_common_operand(left, cond, right))
        .or_else(|| on_bits(left, cond, right).filter(|_| !feeds_branch))
}

fn on_floats<'g>(left: Value<'g>, cond: Cond, right: Value<'g>) -> Option<Value<'g>> {
    if left == right {
        let nan_result = cond.holds(None);
        return if cond.ignores_nan() || cond.holds_when_equal() == nan_result {
            Some(left.graph().constant(left.vt().with_element(I1), cond.holds_when_equal().into()))
        } else {
            Some(if nan_result { Cond::UNO } else { Cond::ORD })
                .filter(|&it| it != cond)
                .map(|it| left.compare(it, left))
        };
    }
    right.float()?;
    if matches!(cond, Cond::ORD | Cond::UNO) {
        return Some(left.compare(cond, left));
    }
    left.unary(Op::FNeg).map(|value| value.compare(cond.swapped(), -right))
}

/// Looks through what computes the left side of a comparison with a constant.
fn through_operation<'g>(node: Value<'g>, left: Value<'g>, cond: Cond, constant: u128) -> Option<Value<'g>> {
    let graph = node.graph();
    let truth = |holds: bool| graph.constant(I1, holds.into());
    let can_narrow = |vt: Vt| node.before(Stage::VectorsLegal) || graph.env.target.is_legal_type(vt) && vt.bits() > 16;
    let narrow_is_useful = |vt: Vt| vt.bits() == 1 && node.before(Stage::VectorsLegal) || can_narrow(vt);
    match left.op() {
        Op::ZeroExtend => {
            let inner = left.arg(0);
            if constant > inner.vt().mask() {
                let is_negative = cond.is_signed() && constant & left.vt().sign_bit() != 0;
                return Some(truth(cond.holds(Some(if is_negative { 1 } else { -1 }.cmp(&0)))));
            }
            (!cond.is_signed() && narrow_is_useful(inner.vt())).then(|| inner.compare(cond, constant))
        }
        Op::SignExtendInReg if cond.is_equality() => {
            let bits = left.inner_type().bits();
            let fits = sign_extend(constant, bits) == sign_extend(constant, left.bits());
            Some(if fits {
                left.arg(0).zext_in_reg(bits).compare(cond, constant & low_bits(bits))
            } else {
                truth(cond == Cond::NE)
            })
        }
        Op::Sra
            if cond.is_equality()
                && constant == left.vt().mask()
                && left.has_one_use()
                && left.arg(1).constant() == Some((left.bits() - 1).into()) =>
        {
            Some(left.arg(0).compare(if cond == Cond::EQ { Cond::LT } else { Cond::GE }, 0))
        }
        Op::SetCc if cond.is_equality() => Some(if (cond == Cond::EQ) == (constant == 1) { left } else { !left }),
        Op::Xor if cond.is_equality() && left.has_one_use() && left.arg(1).is(Op::Const) => {
            Some(left.arg(0).compare(cond, left.arg(1) ^ constant))
        }
        Op::Add if cond.is_equality() && left.has_one_use() && left.arg(1).is(Op::Const) => {
            Some(left.arg(0).compare(cond, left.like(constant) - left.arg(1)))
        }
        Op::Sub if cond.is_equality() && left.has_one_use() && left.arg(0).is(Op::Const) => {
            Some(left.arg(1).compare(cond, left.arg(0) - constant))
        }
        Op::And if cond.is_equality() && constant.is_power_of_two() && left.arg(1).constant() == Some(constant) => {
            Some(left.compare(cond.inverse(false), 0))
        }
        _ if cond.is_equality()
            && constant == 1
            && left.vt() != I1
            && left.active_bits() <= 1
            && left.is(Op::AssertZext) =>
        {
            Some(left.compare(cond.inverse(false), 0))
        }
        _ => None,
    }
}

/// Makes a comparison with a constant strict, and decides or simplifies it at the ends of the range.
fn against_bound(left: Value<'_>, cond: Cond, constant: u128) -> Option<Value<'_>> {
    if cond.is_equality() {
        return None;
    }
    let vt = left.vt();
    let (min, max) = if cond.is_signed() { (vt.sign_bit(), vt.sign_bit() - 1) } else { (0, vt.mask()) };
    // `near` is the end of the range that the condition looks towards.
    let (near, far, step) = if cond.is_less() { (min, max, 1) } else { (max, min, vt.mask()) };
    let stepped = |from: u128| from.wrapping_add(step) & vt.mask();
    let truth = |holds: bool| left.graph().constant(I1, holds.into());
    Some(match cond.holds_when_equal() {
        true if constant == far => truth(true),
        true => left.compare(cond.toggle_equal(), stepped(constant)),
        false if constant == near => truth(false),
        false if constant == far => left.compare(Cond::NE, constant),
        false if constant == stepped(near) => left.compare(Cond::EQ, near),
        false if cond == Cond::UGT && constant == vt.sign_bit() - 1 => left.compare(Cond::LT, 0),
        false if cond == Cond::ULT && constant == vt.sign_bit() => left.compare(Cond::GT, -1),
        false => return None,
    })
}

fn cancel_common_operand<'g>(left: Value<'g>, cond: Cond, right: Value<'g>) -> Option<Value<'g>> {
    let cancels = |it: Value| matches!(it.op(), Op::Add | Op::Sub | Op::Xor) && cond.is_equality();
    if cancels(left) && right.is(left.op()) {
        let ([a, b], [c, d]) = (left.args(), right.args());
        if a == c || b == d {
            return Some(if a == c { b.compare(cond, d) } else { a.compare(cond, c) });
        }
    }
    [[left, right], [right, left]].into_iter().filter(|&[it, _]| cancels(it)).find_map(|[computed, other]| {
        let [a, b] = computed.args();
        let rest = if a == other { b } else { Some(a).filter(|_| b == other && !computed.is(Op::Sub))? };
        (!other.is_constant() || computed.has_one_use()).then(|| rest.compare(cond, 0))
    })
}

/// A comparison of single bits is logic.
fn on_bits<'g>(left: Value<'g>, cond: Cond, right: Value<'g>) -> Option<Value<'g>> {
    if left.vt().element() != I1 {
        return None;
    }
    // As a signed number, a set bit is the smaller.
    let (low, high) = if cond.is_less() != cond.is_signed() { (left, right) } else { (right, left) };
    Some(match cond {
        Cond::EQ => !(left ^ right),
        Cond::NE => left ^ right,
        _ if cond.holds_when_equal() => high | !low,
        _ => high & !low,
    })
}

/// A comparison that only recovers the lane mask from which its operand was made.
pub fn compare_mask(node: Value) -> Option<Value> {
    let ([left, right], cond) = (node.args(), node.cond());
    let right = right.constant().filter(|_| left.vt().is_int())?;
    let (mask, when_set, when_clear) = match left.op() {
        Op::SignExtend => (left.arg(0), left.vt().mask(), 0),
        Op::Select => (left.arg(0), left.arg(1).constant()?, left.arg(2).constant()?),
        _ => return None,
    };
    let holds = |value: u128| left.like(value).compare(cond, right).is_one();
    (mask.is_lane_mask() && holds(when_set) != holds(when_clear)).then(|| if holds(when_set) { mask } else { !mask })
}

fn class_test(value: Value<'_>, mask: u32) -> Value<'_> {
    value.graph().node(Op::FpClass, I1, &[value, value.graph().i32(mask)])
}

/// `|x| == inf` and `|x| != inf` are class tests.
pub fn form_class_test(node: Value) -> Option<Value> {
    let [left, right] = node.args();
    let value = left.unary(Op::FAbs).filter(|_| right.is_float(f64::INFINITY))?;
    let has_test = matches!(value.vt(), F32 | F64) || value.vt() == F16 && node.target_has(Feature::Insts16Bit);
    match node.cond() {
        Cond::OEQ if has_test => Some(class_test(value, class::INFINITE)),
        Cond::ONE if has_test => Some(class_test(value, class::FINITE)),
        _ => None,
    }
}

pub fn trivial_class_test(node: Value) -> Option<Value> {
    let [value, mask] = node.args();
    if mask.is_zero() { Some(node.like(0)) } else { value.is(Op::Undef).then(|| node.graph().undef(node.vt())) }
}

pub fn merge_class_tests(node: Value) -> Option<Value> {
    let class_of = |test| Value::sole(test).and_then(|test| test.with_constant(Op::FpClass));
    if node.is(Op::Or) {
        let [(a, first), (b, second)] =
            [node.arg(0).with_constant(Op::FpClass)?, node.arg(1).with_constant(Op::FpClass)?];
        return (a == b).then(|| class_test(a, (first | second) as u32 & class::ALL));
    }
    node.commuted().into_iter().filter(|_| node.reached(Stage::TypesLegal)).find_map(|[order, other]| {
        let [value, _] = order.binary(Op::SetCc).filter(|[a, b]| a == b)?;
        let kept = match order.cond() {
            Cond::ORD => !class::NAN,
            Cond::UNO => class::NAN,
            _ => return None,
        };
        if let Some([magnitude, bound]) = other.binary(Op::SetCc) {
            let is_not_infinite = other.cond() == Cond::UNE && bound.is_float(f64::INFINITY);
            return (is_not_infinite && magnitude.unary(Op::FAbs) == Some(value) && order.cond() == Cond::ORD)
                .then(|| class_test(value, class::FINITE));
        }
        class_of(other).filter(|it| it.0 == value).map(|(_, mask)| class_test(value, mask as u32 & kept))
    })
}

/// Two comparisons joined by `and` or `or` that one can answer.
pub fn merge_comparisons(node: Value) -> Option<Value> {
    let [left, right] = node.args();
    let ([a, b], [c, d]) = (left.binary(Op::SetCc)?, right.binary(Op::SetCc)?);
    let (is_and, is_float) = (node.is(Op::And), a.vt().is_float());
    if a.vt() != c.vt() {
        return None;
    }
    if [a, b] == [c, d] || [a, b] == [d, c] {
        let second = if a == c { right.cond() } else { right.cond().swapped() };
        return Some(a.compare(left.cond().merge(second, is_and, is_float)?, b));
    }
    if !is_float && b == d && left.cond() == right.cond() {
        let join = match (left.cond(), b.signed_constant(), is_and) {
            (Cond::EQ, Some(0), true) | (Cond::GT, Some(-1), true) | (Cond::NE | Cond::LT, Some(0), false) => {
                Some(Op::Or)
            }
            (Cond::EQ, Some(-1), true) | (Cond::LT, Some(0), true) | (Cond::NE | Cond::GT, Some(-1), false) => {
                Some(Op::And)
            }
            _ => None,
        };
        if let Some(join) = join {
            return Some(a.with(join, c).revisit().compare(left.cond(), b));
        }
    }
    compare_extreme(node, left, right)
}

/// `a < x || b < x` becomes `min(a, b) < x`.
fn compare_extreme<'g>(node: Value<'g>, left: Value<'g>, right: Value<'g>) -> Option<Value<'g>> {
    let oriented = |test: Value<'g>| {
        let [a, b] = test.args();
        [(a, test.cond(), b), (b, test.cond().swapped(), a)]
    };
    let (a, b, cond, bound) = oriented(left.sole()?).into_iter().find_map(|(a, cond, bound)| {
        let (b, ..) = oriented(right).into_iter().find(|&(_, other, shared)| other == cond && shared == bound)?;
        Some((a, b, cond, bound))
    })?;
    if !right.has_one_use() || !cond.is_less() && !cond.is_greater() {
        return None;
    }
    let takes_min = cond.is_less() == node.is(Op::Or);
    let min = if a.vt().is_float() {
        // `minnum` skips a NaN, which is right only where a NaN cannot decide the result.
        let nan_is_neutral = !cond.ignores_nan() && cond.is_unsigned() == node.is(Op::And);
        let quiet = a.is_never_signaling() && b.is_never_signaling();
        let no_nans = a.is_never_nan() && b.is_never_nan();
        (no_nans || nan_is_neutral).then_some(if quiet { Op::FMinNumIeee } else { Op::FMinNum })?
    } else if cond.is_signed() {
        Op::SMin
    } else {
        Op::UMin
    };
    let available =
        if a.vt().is_float() { node.graph().has_operation(min, a.vt()) } else { node.target().is_legal(min, a.vt()) };
    available.then(|| Some(a.with(if takes_min { min } else { min.opposite()? }, b).compare(cond, bound)))?
}

/// `(x & 8) != 0` is one bit of `x`.
fn test_bit(node: Value<'_>, feeds_branch: bool) -> Option<Value<'_>> {
    let (masked, _) =
        node.with_constant(Op::SetCc).filter(|it| it.1 == 0 && node.cond() == Cond::NE && node.vt() == I1)?;
    let (_, mask) = masked.with_constant(Op::And).filter(|it| it.1.is_power_of_two())?;
    (!feeds_branch || mask == 1).then(|| masked.srl(mask.trailing_zeros()).trunc(I1))
}

/// `x & (c << y)` is zero exactly if `(x >> y) & c` is.
fn shift_tested_value<'g>(left: Value<'g>, cond: Cond, right: Value<'g>) -> Option<Value<'g>> {
    left.sole().filter(|it| it.is(Op::And) && cond.is_equality() && right.is_zero())?.commuted().into_iter().find_map(
        |[value, mask]| {
            let opposite = match mask.sole()?.op() {
                Op::Shl => Op::Srl,
                Op::Srl => Op::Shl,
                _ => return None,
            };
            (mask.arg(0).is_constant() && !value.is_constant())
                .then(|| (value.shift(opposite, mask.arg(1)) & mask.arg(0)).compare(cond, right))
        },
    )
}
