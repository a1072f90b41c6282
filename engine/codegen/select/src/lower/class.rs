//! Tests of a float's class in integer operations, for formats that `v_cmp_class` does not know.

use wavebolt_mir::OperandKind;

use crate::graph::*;

/// A kind of value, as its bits in the mask for a negative and a positive sign.
type Class = [u32; 2];
/// Here the two are signaling and quiet.
const NAN: Class = [0x1, 0x2];
const INFINITE: Class = [0x4, 0x200];
const NORMAL: Class = [0x8, 0x100];
const DENORMAL: Class = [0x10, 0x80];
const ZERO: Class = [0x20, 0x40];
const FINITE: Class = [0x38, 0x1c0];
const TINY: u32 = 0xf0;
const ALL: u32 = 0x3ff;

/// Whether one short test covers the mask.
fn is_simple(mask: u32) -> bool {
    let is_one = |[negative, positive]: Class| [negative, positive, negative | positive].contains(&mask);
    [NAN, INFINITE, NORMAL, DENORMAL, ZERO, FINITE].into_iter().any(is_one) || [0x63, TINY, TINY | 3].contains(&mask)
}

pub fn class_from_bits<'g>(x: Value<'g>, mask: Value<'g>) -> Value<'g> {
    let Some(OperandKind::Imm(mask)) = mask.immediate() else { return x.graph().not_built(x, I1) };
    if is_simple(!mask as u32 & ALL) { !test(x, !mask as u32 & ALL) } else { test(x, mask as u32) }
}

fn test(x: Value<'_>, mut mask: u32) -> Value<'_> {
    let (vt, bits) = (x.vt(), x.to_bits());
    let (magnitude, is_negative) = (bits & !vt.sign_bit(), bits.compare(Cond::LT, 0));
    let (infinity, smallest_normal) = (vt.infinity(), 1u128 << vt.mantissa_bits());
    let mut tests = Values::new();
    // Takes a class out of the mask, and says which of its signs were in it.
    let take = |mask: &mut u32, class: Class| {
        class.map(|part| {
            *mask & part == part && {
                *mask &= !part;
                true
            }
        })
    };
    let is_finite = || magnitude.compare(Cond::LT, infinity);
    tests.extend(match take(&mut mask, FINITE) {
        [true, true] => Some(is_finite()),
        [true, false] => Some(is_finite() & is_negative),
        [false, positive] => positive.then(|| bits.compare(Cond::ULT, infinity)),
    });
    if take(&mut mask, [TINY; 2])[0] {
        tests.push((bits & infinity).compare(Cond::EQ, 0));
    }
    let equals = |signs: [bool; 2], value: u128| match signs {
        [true, true] => Some(magnitude.compare(Cond::EQ, value)),
        [true, false] => Some(bits.compare(Cond::EQ, value | vt.sign_bit())),
        [false, positive] => positive.then(|| bits.compare(Cond::EQ, value)),
    };
    tests.extend(equals(take(&mut mask, ZERO), 0));
    let is_denormal = |value| Value::compare(Value::with(value, Op::Sub, 1), Cond::ULT, smallest_normal - 1);
    tests.extend(match take(&mut mask, DENORMAL) {
        [true, true] => Some(is_denormal(magnitude)),
        [true, false] => Some(is_denormal(magnitude) & is_negative),
        [false, positive] => positive.then(|| is_denormal(bits)),
    });
    tests.extend(equals(take(&mut mask, INFINITE), infinity));
    let is_nan = || magnitude.compare(Cond::GT, infinity);
    tests.extend(match take(&mut mask, NAN) {
        [true, true] => Some(is_nan()),
        [true, false] => Some(is_nan() & magnitude.compare(Cond::LT, vt.quiet_nan())),
        [false, quiet] => quiet.then(|| magnitude.compare(Cond::GE, vt.quiet_nan())),
    });
    let is_normal = || (magnitude - smallest_normal).compare(Cond::ULT, infinity - smallest_normal);
    tests.extend(match take(&mut mask, NORMAL) {
        [true, true] => Some(is_normal()),
        [true, false] => Some(is_normal() & is_negative),
        [false, positive] => positive.then(|| is_normal() & !is_negative),
    });
    tests.into_iter().fold(x.graph().constant(I1, 0), |any, test| any | test)
}
