//! Cheaper forms of `fdiv` and `sqrt` where `!fpmath` allows some error, and the recognition of `fract`.
//!
//! `rcp`, `rsq` and `sqrt` are accurate to 1 ulp but flush denormals, so their operands are scaled where those matter.

use wavebolt_ir::Md;

use crate::prelude::*;

const SMALLEST_NORMAL: f64 = f32::MIN_POSITIVE as f64;

/// The error allowed, in ulps.
fn tolerance(f: &Function, inst: InstId) -> f64 {
    match f.inst_metadata(inst, "fpmath").map(|node| f.cx.md_operands(node)) {
        Some(&[Md::Const(ulps)]) => f.float(ulps.into()).unwrap_or(0.0),
        _ => 0.0,
    }
}

pub fn flushes_f32(f: &Function) -> bool {
    let mode = f.attrs.string("denormal-fp-math-f32").or(f.attrs.string("denormal-fp-math"));
    mode.is_some_and(|mode| mode.split(',').all(|half| half == "preserve-sign"))
}

/// Whether `nofpclass` rules out all of `classes`, a mask as for `llvm.is.fpclass`.
fn is_excluded(f: &Function, value: Value, classes: u64) -> bool {
    let attrs = match value {
        Value::Arg(index) => Some(&f.params[index as usize].attrs),
        _ => f.def(value).map(Inst::ret_attrs),
    };
    attrs.and_then(|attrs| attrs.int("nofpclass")).is_some_and(|excluded| excluded & classes == classes)
}

fn is_from_integer(f: &Function, value: Value) -> bool {
    f.cast(value, SiToFp).or(f.cast(value, UiToFp)).is_some()
}

fn can_ignore_denormal(f: &Function, value: Value) -> bool {
    let value = f.def(value).filter(|inst| inst.op == Op::ExtractElement).map_or(value, |inst| inst.operand(0));
    let is_from_half = f.cast(value, FpExt).is_some_and(|half| f.cx.scalar_type(f.type_of(half)) == TypeId::HALF);
    flushes_f32(f) || is_excluded(f, value, 0x90) || is_from_half || is_from_integer(f, value)
}

fn is_never_nan(f: &Function, value: Value) -> bool {
    is_excluded(f, value, 3) || f.flags(value).contains(Flags::NNAN) || is_from_integer(f, value)
}

fn has_fract_bug(target: &Target) -> bool {
    target.generation() == Generation::Gfx6
}

pub fn divide(f: &mut Function, target: &Target, inst: InstId) -> Option<Value> {
    let Inst { ty, flags, .. } = f[inst];
    let (dividend, divisor, ulps) = (f[inst].operand(0), f[inst].operand(1), tolerance(f, inst));
    let is_fusable = |&root: &InstId| {
        f[root].intrinsic_name() == Some("sqrt")
            && f.has_one_use(root)
            && (flags & f[root].flags).contains(Flags::CONTRACT)
    };
    let root = divisor.as_inst().filter(is_fusable).map(|root| (f[root].operand(0), f[root].flags));
    let is_double = f.cx.scalar_type(ty) == TypeId::DOUBLE;
    let is_rough =
        f.cx.scalar_type(ty) == TypeId::FLOAT && ulps >= 1.0 && (root.is_some() || !flags.contains(Flags::AFN));
    if !(is_rough || is_double && root.is_some()) {
        return None;
    }
    let mut b = Build::before(f, inst);
    b.fast_math = flags;
    let (dividends, divisors) = (b.lanes(dividend), b.lanes(divisor));
    let radicands = root.map(|(radicand, flags)| (b.lanes(radicand), flags));
    let mut lanes = Vec::new();
    for (lane, (x, y)) in dividends.into_iter().zip(divisors).enumerate() {
        let unit = b.f.float(x).filter(|number| number.abs() == 1.0);
        let quotient = match (unit, &radicands) {
            (Some(sign), Some((radicands, root_flags))) if is_double => {
                Some(refined_reciprocal_root(&mut b, radicands[lane], sign, *root_flags))
            }
            _ if is_double => None,
            (Some(sign), Some((radicands, root_flags))) => {
                Some(reciprocal_root(&mut b, radicands[lane], sign, *root_flags))
            }
            _ => quotient(&mut b, target, x, y, unit, ulps),
        };
        lanes.push(quotient.unwrap_or_else(|| {
            let plain = b.binary(FDiv, x, y);
            plain.as_inst().into_iter().for_each(|plain| b.f[plain].metadata = b.f[inst].metadata.clone());
            plain
        }));
    }
    Some(b.gather(ty, &lanes))
}

fn quotient(b: &mut Build<'_>, target: &Target, x: Value, y: Value, unit: Option<f64>, ulps: f64) -> Option<Value> {
    if let Some(sign) = unit {
        let y = if sign < 0.0 { b.fneg(y) } else { y };
        return Some(reciprocal(b, target, y));
    } else if b.fast_math.contains(Flags::ARCP) {
        let inverse = reciprocal(b, target, y);
        return Some(b.fmul(x, inverse));
    } else if ulps >= 2.5 && flushes_f32(b.f) {
        return Some(b.apply("amdgcn.fdiv.fast", &[x, y]));
    } else if has_fract_bug(target)
        && !target.has(Feature::FastFmaf)
        && !b.fast_math.contains(Flags::NNAN | Flags::NINF)
    {
        return None;
    }
    let (below, below_exponent) = split(b, target, y);
    let inverse = b.apply("amdgcn.rcp", &[below]);
    let (above, above_exponent) = split(b, target, x);
    let (ratio, exponent) = (b.fmul(above, inverse), b.sub(above_exponent, below_exponent));
    Some(b.apply("ldexp", &[ratio, exponent]))
}

/// The mantissa and the exponent.
fn split(b: &mut Build<'_>, target: &Target, value: Value) -> (Value, Value) {
    let ty = b.f.cx.struct_type(&[TypeId::FLOAT, TypeId::I32]);
    let pair = b.call("frexp", ty, &[value]);
    (
        b.member(pair, 0),
        if has_fract_bug(target) { b.call("amdgcn.frexp.exp", TypeId::I32, &[value]) } else { b.member(pair, 1) },
    )
}

fn reciprocal(b: &mut Build<'_>, target: &Target, value: Value) -> Value {
    if flushes_f32(b.f) || b.fast_math.contains(Flags::AFN) {
        return b.apply("amdgcn.rcp", &[value]);
    }
    let (mantissa, exponent) = split(b, target, value);
    let (exponent, inverse) = (b.sub_from(0, exponent), b.apply("amdgcn.rcp", &[mantissa]));
    b.apply("ldexp", &[inverse, exponent])
}

fn reciprocal_root(b: &mut Build<'_>, value: Value, sign: f64, root_flags: Flags) -> Value {
    let flags = b.fast_math;
    b.fast_math |= root_flags;
    let result = if (flags & root_flags).contains(Flags::AFN) || can_ignore_denormal(b.f, value) {
        let root = b.apply("amdgcn.rsq", &[value]);
        if sign < 0.0 { b.fneg(root) } else { root }
    } else {
        let is_tiny = b.fcmp(FloatPredicate::Olt, value, SMALLEST_NORMAL);
        let up = b.choose(TypeId::FLOAT, is_tiny, 16_777_216.0, 1.0);
        let scaled = b.fmul(value, up);
        let (root, back) = (b.apply("amdgcn.rsq", &[scaled]), b.choose(TypeId::FLOAT, is_tiny, 4096.0 * sign, sign));
        b.fmul(root, back)
    };
    b.fast_math = flags;
    result
}

/// The hardware's estimate for a double, with one correction of the third order.
fn refined_reciprocal_root(b: &mut Build<'_>, value: Value, sign: f64, root_flags: Flags) -> Value {
    const ZEROS: i128 = 0x60;
    const PLUS_INFINITY: i128 = 0x200;
    let (estimate, flags) = (b.apply("amdgcn.rsq", &[value]), b.fast_math);
    // These would make the correction a NaN, so the estimate stands in for them.
    let is_special = match (flags.contains(Flags::NINF), root_flags.contains(Flags::NINF)) {
        (true, true) => None,
        (false, true) => Some(b.fcmp(FloatPredicate::Oeq, value, 0.0)),
        (true, false) => Some(b.fcmp(FloatPredicate::Oeq, value, f64::INFINITY)),
        (false, false) => {
            let classes = b.i32(ZEROS | PLUS_INFINITY);
            Some(b.call("is.fpclass", TypeId::I1, &[value, classes]))
        }
    };
    let value = is_special.map_or(value, |is_special| b.select(is_special, estimate, value));
    let [one, three_eighths, half] = [1.0, 0.375, 0.5].map(|number| b.number(TypeId::DOUBLE, number));
    let negated = b.fneg(estimate);
    let product = b.fmul(value, negated);
    let (error, signed) = (b.apply("fma", &[product, estimate, one]), if sign < 0.0 { negated } else { estimate });
    let (scaled, series) = (b.fmul(error, signed), b.apply("fma", &[error, three_eighths, half]));
    b.apply("fma", &[scaled, series, signed])
}

pub fn square_root(f: &mut Function, inst: InstId) -> Option<Value> {
    let (ty, value) = (f[inst].ty, f[inst].operand(0));
    if f.cx.scalar_type(ty) != TypeId::FLOAT || f[inst].flags.contains(Flags::AFN) || tolerance(f, inst) < 1.0 {
        return None;
    }
    let is_direct = can_ignore_denormal(f, value);
    // Scaling costs another ulp.
    (is_direct || tolerance(f, inst) >= 2.0).then_some(())?;
    let mut b = Build::before(f, inst);
    let mut lanes = b.lanes(value);
    for lane in &mut lanes {
        *lane = if is_direct {
            b.apply("amdgcn.sqrt", &[*lane])
        } else {
            let is_tiny = b.fcmp(FloatPredicate::Olt, *lane, SMALLEST_NORMAL);
            let up = b.choose(TypeId::I32, is_tiny, 32, 0);
            let scaled = b.apply("ldexp", &[*lane, up]);
            let (root, back) = (b.apply("amdgcn.sqrt", &[scaled]), b.choose(TypeId::I32, is_tiny, -16, 0));
            b.apply("ldexp", &[root, back])
        };
    }
    Some(b.gather(ty, &lanes))
}

/// `x`, for the lesser of `x - floor(x)` and the number just below 1.
fn fraction_of(f: &Function, target: &Target, value: Value) -> Option<Value> {
    let inst =
        f.def(value).filter(|inst| matches!(inst.intrinsic_name(), Some("minnum" | "minimum" | "minimumnum")))?;
    let precision = match f.cx.scalar_type(inst.ty) {
        _ if has_fract_bug(target) => return None,
        TypeId::HALF if target.has(Feature::Insts16Bit) => 11,
        TypeId::FLOAT => 24,
        TypeId::DOUBLE => 53,
        _ => return None,
    };
    let (x, whole) = f.binary(inst.operand(0), FSub)?;
    (f.float(inst.operand(1))? == 1.0 - 1.0 / (1u64 << precision) as f64 && f.call(whole, "floor")? == [x]).then_some(x)
}

/// For an infinite `x` the instruction gives a NaN, where `minnum` gives its bound. Says whether that cannot be seen.
fn agrees_on_infinity(f: &Function, root: InstId, bounded: Value, x: Value) -> bool {
    let Some(minimum) = f.def(bounded) else { return false };
    let difference = f.flags(minimum.operand(0));
    let tests_infinity =
        |test: &Inst| f.call(test.operand(0), "fabs") == Some(&[x]) && f.float(test.operand(1)) == Some(f64::INFINITY);
    let is_passed_over = |user: InstId| match (f[user].op, f[user].operands()) {
        (Op::Select, &[test, yes, no]) if yes != no => f.def(test).is_some_and(|test| match test.op {
            Op::FCmp(FloatPredicate::Oeq | FloatPredicate::Ueq) => no == root.into() && tests_infinity(test),
            Op::FCmp(FloatPredicate::One | FloatPredicate::Une) => yes == root.into() && tests_infinity(test),
            _ => false,
        }),
        _ => false,
    };
    minimum.intrinsic_name() == Some("minimum")
        || (minimum.flags | difference).contains(Flags::NNAN)
        || (f.flags(x) | difference).contains(Flags::NINF)
        || is_excluded(f, x, 0x204)
        || f.users(root).all(is_passed_over)
}

/// The instruction keeps a NaN, so the pattern must be one that does too, or that never sees one.
pub fn fraction(f: &mut Function, target: &Target, inst: InstId) -> Option<Value> {
    let (ty, mut flags) = (f[inst].ty, f[inst].flags);
    let value = if let (Op::Select, &[test, yes, no]) = (f[inst].op, f[inst].operands()) {
        let test = f.def(test)?;
        let (if_nan, otherwise) = match test.op {
            Op::FCmp(FloatPredicate::Uno) => (yes, no),
            Op::FCmp(FloatPredicate::Ord) => (no, yes),
            _ => return None,
        };
        let is_nan_test = test.operand(0) == if_nan && f.float(test.operand(1)).is_some_and(|number| !number.is_nan());
        fraction_of(f, target, otherwise).filter(|&x| is_nan_test && x == if_nan)?
    } else {
        let x = fraction_of(f, target, inst.into()).filter(|&x| flags.contains(Flags::NNAN) || is_never_nan(f, x))?;
        flags |= Flags::NNAN;
        x
    };
    let bounded =
        if f[inst].op == Op::Select { *f[inst].operands()[1..].iter().find(|&&it| it != value)? } else { inst.into() };
    agrees_on_infinity(f, inst, bounded, value).then_some(())?;
    let mut b = Build::before(f, inst);
    b.fast_math = flags;
    let lanes: Vec<_> = b.lanes(value).into_iter().map(|lane| b.apply("amdgcn.fract", &[lane])).collect();
    Some(b.gather(ty, &lanes))
}
