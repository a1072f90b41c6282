//! Constant folding: the result of an operation on constants, where it is defined and the same on any machine.

use super::{Attr, F16, F32, F64, Op, Value, Vt, float_bits, float_value, low_bits, sign_extend};

/// The bits of `op` on scalar constants, not yet cut to the width of `vt`.
pub(super) fn evaluate(op: Op, vt: Vt, operands: &[Value], attr: Attr) -> Option<u128> {
    let source = operands.first()?.vt();
    if vt.bits() > 128 || source.bits() > 128 {
        return None;
    }
    let mut bits = [0; 3];
    for (slot, operand) in bits.iter_mut().zip(operands) {
        *slot = operand.constant()?;
    }
    match (op, attr) {
        (Op::Bitcast, _) => Some(bits[0]),
        (Op::SetCc, Attr::Cond(cond)) => {
            let outcome = if source.is_float() {
                float_value(source, bits[0]).partial_cmp(&float_value(source, bits[1]))
            } else if cond.is_signed() {
                Some(sign_extend(bits[0], source.bits()).cmp(&sign_extend(bits[1], source.bits())))
            } else {
                Some(bits[0].cmp(&bits[1]))
            };
            Some(cond.holds(outcome).into())
        }
        (Op::SignExtendInReg, Attr::Type(inner)) => Some(sign_extend(bits[0], inner.element_bits()) as u128),
        (Op::CvtF32UByte, Attr::Index(byte)) => Some(float_bits(vt, (bits[0] >> (8 * byte) & 0xff) as f64)),
        _ if source.is_float() => on_floats(op, vt, source, bits),
        _ => on_integers(op, vt, source, bits),
    }
}

fn on_integers(op: Op, vt: Vt, source: Vt, [a, b, c]: [u128; 3]) -> Option<u128> {
    let width = source.bits();
    let (sa, sb) = (sign_extend(a, width), sign_extend(b, width));
    let amount = || (b < width.into()).then_some(b as u32);
    let signed_limit = (source.mask() >> 1) as i128;
    let funnel = |high: u128, low: u128, left: u32| high << left | low.checked_shr(width - left).unwrap_or(0);
    let turn = |amount: u128| (amount % u128::from(width)) as u32;
    let signed_24 = |value| sign_extend(value, 24);
    Some(match op {
        Op::Add | Op::PtrAdd => a.wrapping_add(b),
        Op::Sub => a.wrapping_sub(b),
        Op::Mul => a.wrapping_mul(b),
        Op::UDiv => a.checked_div(b)?,
        Op::URem => a.checked_rem(b)?,
        Op::SDiv => sa.checked_div(sb)? as u128,
        Op::SRem => sa.checked_rem(sb)? as u128,
        Op::MulHiU if width <= 64 => (a * b) >> width,
        Op::MulHiS if width <= 64 => ((sa * sb) >> width) as u128,
        Op::MulU24 => (a & low_bits(24)) * (b & low_bits(24)),
        Op::MulI24 => (signed_24(a) * signed_24(b)) as u128,
        Op::And => a & b,
        Op::Or => a | b,
        Op::Xor => a ^ b,
        Op::Shl => a << amount()?,
        Op::Srl => a >> amount()?,
        Op::Sra => (sa >> amount()?) as u128,
        Op::Rotl => funnel(a, a, turn(b)),
        Op::Rotr => funnel(a, a, (width - turn(b)) % width),
        Op::Fshl => funnel(a, b, turn(c)),
        Op::Fshr if turn(c) == 0 => b,
        Op::Fshr => funnel(a, b, width - turn(c)),
        Op::SMin => sa.min(sb) as u128,
        Op::SMax => sa.max(sb) as u128,
        Op::UMin => a.min(b),
        Op::UMax => a.max(b),
        Op::Abs => sa.unsigned_abs(),
        Op::UAddSat => a.saturating_add(b).min(source.mask()),
        Op::USubSat => a.saturating_sub(b),
        Op::SAddSat => sa.saturating_add(sb).clamp(!signed_limit, signed_limit) as u128,
        Op::SSubSat => sa.saturating_sub(sb).clamp(!signed_limit, signed_limit) as u128,
        Op::Ctlz | Op::CtlzZeroUndef => (a.leading_zeros() - (128 - width)).into(),
        Op::Cttz | Op::CttzZeroUndef => a.trailing_zeros().min(width).into(),
        Op::Ctpop => a.count_ones().into(),
        Op::Bswap => a.swap_bytes() >> (128 - width),
        Op::BitReverse => a.reverse_bits() >> (128 - width),
        Op::ZeroExtend | Op::AnyExtend | Op::Truncate => a,
        Op::SignExtend => sa as u128,
        Op::BuildPair => a | b << width,
        // Through a double, a wide integer would round twice.
        Op::SintToFp if vt == F32 => (sa as f32).to_bits().into(),
        Op::UintToFp if vt == F32 => (a as f32).to_bits().into(),
        Op::SintToFp if vt == F64 || width <= 32 => float_bits(vt, sa as f64),
        Op::UintToFp if vt == F64 || width <= 32 => float_bits(vt, a as f64),
        Op::Fp16ToFp => float_bits(vt, float_value(F16, a & 0xffff)),
        _ => return None,
    })
}

/// Works in doubles, which is exact enough for one operation on any narrower format.
fn on_floats(op: Op, vt: Vt, source: Vt, bits: [u128; 3]) -> Option<u128> {
    let [a, b, c] = bits.map(|bits| float_value(source, bits));
    let sign = source.sign_bit();
    let smaller = || if a.total_cmp(&b).is_le() { a } else { b };
    let larger = || if a.total_cmp(&b).is_ge() { a } else { b };
    let either_nan = a.is_nan() || b.is_nan();
    let result = match op {
        Op::FNeg => return Some(bits[0] ^ sign),
        Op::FAbs => return Some(bits[0] & !sign),
        Op::FpToFp16 => return Some(float_bits(F16, a)),
        Op::FpExtend | Op::FpRound => return Some(float_bits(vt, a)),
        Op::FpToSint => return (a.trunc().abs() <= vt.sign_bit() as f64).then_some(a as i128 as u128),
        Op::FpToUint => return (a > -1.0 && a < vt.mask() as f64 + 1.0).then_some(a as u128),
        Op::FAdd => a + b,
        Op::FSub => a - b,
        Op::FMul => a * b,
        Op::FDiv => a / b,
        Op::FRem => a % b,
        Op::Fma if vt == F32 => (a as f32).mul_add(b as f32, c as f32).into(),
        Op::Fma if vt == F64 || vt == F16 => a.mul_add(b, c),
        Op::FFloor => a.floor(),
        Op::FCeil => a.ceil(),
        Op::FTrunc => a.trunc(),
        Op::FMinNum | Op::FMinimumNum if either_nan => a.min(b),
        Op::FMaxNum | Op::FMaximumNum if either_nan => a.max(b),
        Op::FMinimum | Op::FMaximum if either_nan => f64::NAN,
        Op::FMinNum | Op::FMinimumNum | Op::FMinimum => smaller(),
        Op::FMaxNum | Op::FMaximumNum | Op::FMaximum => larger(),
        _ => return None,
    };
    // The host chooses a NaN's sign and payload, and hosts differ.
    Some(if result.is_nan() { vt.quiet_nan() } else { float_bits(vt, result) })
}
