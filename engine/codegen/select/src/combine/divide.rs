//! Division by constants, as shifts or a multiplication by the reciprocal (Granlund and Montgomery).

use crate::graph::*;
use crate::legality::Legality;

pub fn by_constant(node: Value) -> Option<Value> {
    let [dividend, divisor] = node.args();
    let signed = matches!(node.op(), Op::SDiv | Op::SRem);
    let is_remainder = matches!(node.op(), Op::URem | Op::SRem);
    if signed && divisor.is_non_negative() && dividend.is_non_negative() {
        return Some(dividend.with(if is_remainder { Op::URem } else { Op::UDiv }, divisor));
    }
    if node.is(Op::URem) && divisor.is_power_of_two() {
        return Some(dividend & (divisor + -1));
    }
    if node.is(Op::UDiv)
        && let Some([base, amount]) = divisor.binary(Op::Shl)
        && let Some(base) = base.splat().filter(|base| base.is_power_of_two())
    {
        return Some(dividend.srl(amount + base.trailing_zeros()));
    }
    let quotient = if signed {
        signed_quotient(dividend, divisor.signed_constant()?, node.has(Flags::EXACT))?
    } else {
        unsigned_quotient(dividend, divisor.splat()?)?
    };
    Some(if is_remainder { dividend - quotient * divisor } else { quotient })
}

/// The high half of a product, in a form that the target has.
fn high_product(value: Value<'_>, factor: u128, signed: bool) -> Option<Value<'_>> {
    let (vt, graph) = (value.vt(), value.graph());
    let (op, extension) = if signed { (Op::MulHiS, Op::SignExtend) } else { (Op::MulHiU, Op::ZeroExtend) };
    match vt.element_bits() {
        _ if vt.is_vector() => None,
        32 => Some(value.with(op, factor)),
        64 if graph.stage() >= Stage::TypesLegal => None,
        bits @ (..=16 | 64) => {
            let wide =
                Vt::int((2 * bits).next_power_of_two().max(if graph.env.target.is_legal_type(I16) { 16 } else { 32 }));
            Some((value.convert(extension, wide) * value.like(factor).convert(extension, wide)).srl(bits).trunc(vt))
        }
        _ => None,
    }
}

/// The least shift `s` for which `ceil(2^(width + s) / divisor)` divides every number up to `largest` exactly.
fn reciprocal(divisor: u128, largest: u128, width: u32) -> (u128, u32) {
    let critical = largest - (largest + 1) % divisor;
    // At the last shift the power itself does not fit, so work from one less.
    let attempt = |shift: u32| {
        let below_power = low_bits(width + shift);
        let excess = divisor - 1 - below_power % divisor;
        (below_power >= critical * excess).then(|| (below_power / divisor + 1, shift))
    };
    (0..=width).find_map(attempt).expect("a shift of the full width always works")
}

fn unsigned_quotient(dividend: Value<'_>, divisor: u128) -> Option<Value<'_>> {
    let width = dividend.vt().element_bits();
    if divisor.is_power_of_two() {
        return Some(dividend.srl(divisor.trailing_zeros()));
    }
    if divisor == dividend.vt().mask() {
        return Some(dividend.compare(Cond::EQ, divisor).select(dividend.like(1), 0));
    }
    if width > 64 || divisor == 0 {
        return None;
    }
    let bits = dividend.active_bits().max(active_bits(divisor));
    let (factor, shift) = reciprocal(divisor, low_bits(bits), width);
    if active_bits(factor) <= width {
        return Some(high_product(dividend, factor, false)?.srl(shift));
    }
    let zeros = divisor.trailing_zeros();
    if zeros > 0 {
        let (factor, shift) = reciprocal(divisor >> zeros, low_bits(bits - zeros), width);
        return Some(high_product(dividend.srl(zeros), factor, false)?.srl(shift));
    }
    // The factor's top bit does not fit, so the dividend is added in, halved so as not to overflow.
    let partial = high_product(dividend, factor, false)?;
    Some(((dividend - partial).srl(1) + partial).srl(shift - 1))
}

fn signed_quotient(dividend: Value<'_>, divisor: i128, exact: bool) -> Option<Value<'_>> {
    let vt = dividend.vt();
    let (width, magnitude) = (vt.element_bits(), divisor.unsigned_abs());
    let zeros = magnitude.trailing_zeros();
    if divisor == 0 {
        return None;
    }
    if exact {
        // Newton's iteration for the inverse modulo a power of two doubles the correct bits each time.
        let odd = (divisor >> zeros) as u128;
        let inverse = (0..6).fold(odd, |x, _| x.wrapping_mul(2u128.wrapping_sub(odd.wrapping_mul(x))));
        return Some(dividend.sra(zeros) * inverse);
    }
    if magnitude == vt.sign_bit() {
        return Some(dividend.compare(Cond::EQ, magnitude).select(dividend.like(1), 0));
    }
    if magnitude.is_power_of_two() {
        let rounded = if zeros == 0 { dividend } else { dividend + dividend.sra(width - 1).srl(width - zeros) };
        return Some(if divisor < 0 { -rounded.sra(zeros) } else { rounded.sra(zeros) });
    }
    if width > 64 {
        return None;
    }
    let (factor, shift) = reciprocal(magnitude, vt.sign_bit() - u128::from(divisor > 0), width);
    let factor = if divisor < 0 { factor.wrapping_neg() } else { factor } & vt.mask();
    let high = high_product(dividend, factor, true)?;
    let quotient = match (divisor > 0, factor & vt.sign_bit() != 0) {
        (true, true) => high + dividend,
        (false, false) => high - dividend,
        _ => high,
    };
    Some(quotient.sra(shift) + quotient.sra(shift).srl(width - 1))
}

/// A quotient and a remainder of the same operands come from one expansion.
pub fn share_with_remainder(node: Value) -> Option<Value> {
    let (both, ops) = match node.op() {
        Op::UDiv | Op::URem => (Op::UDivRem, [Op::UDiv, Op::URem]),
        _ => (Op::SDivRem, [Op::SDiv, Op::SRem]),
    };
    let (graph, operands) = (node.graph(), node.args::<2>());
    if !graph.has_operation(both, node.vt()) {
        return None;
    }
    let [quotient, remainder] = ops.map(|op| graph.existing(op, node.vt(), &operands, Attr::None));
    let pair = [quotient?, remainder?];
    pair.into_iter().zip(graph.node2(both, [node.vt(); 2], &operands)).for_each(|(old, new)| old.replace_with(new));
    Some(node)
}

#[cfg(test)]
mod tests {
    use super::reciprocal;

    #[test]
    fn reciprocals_divide_every_byte_exactly() {
        for divisor in (3..=255u128).filter(|divisor| !divisor.is_power_of_two()) {
            let (factor, shift) = reciprocal(divisor, 255, 8);
            assert!((0..=255).all(|value| (value * factor) >> (8 + shift) == value / divisor), "{divisor}");
        }
    }

    #[test]
    fn well_known_reciprocals() {
        assert_eq!(reciprocal(3, u32::MAX.into(), 32), (0xaaaa_aaab, 1));
        assert_eq!(reciprocal(7, u32::MAX.into(), 32), (0x1_2492_4925, 3));
        assert_eq!(reciprocal(7, i32::MAX as u128, 32), (0x9249_2493, 2));
    }
}
