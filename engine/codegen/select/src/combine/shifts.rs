//! Shifts, rotates and bit-field extractions.

use super::casts::{is_desirable, truncation_is_free};
use super::demanded::simplify_operand;
use super::reassociate::folds_offset;
use crate::graph::*;
use crate::legality::Legality;

/// `trunc (y & c)` as an amount becomes `trunc y & c`, which selection knows to be redundant.
pub fn narrow_masked_amount(node: Value) -> Option<Value> {
    let [value, amount] = node.args();
    let (wide, mask) = amount.sole()?.unary(Op::Truncate)?.sole()?.with_constant(Op::And)?;
    is_desirable(node, amount.vt()).then(|| node.remake(&[value, wide.trunc(amount.vt()) & mask]))
}

fn commutes_with_shift(shift: Value) -> bool {
    let inner = shift.arg(0);
    // The pair of shifts that extracts a field is better left together.
    let feeds_extraction = shift.has_one_use() && shift.users().all(|user| matches!(user.op(), Op::Srl | Op::Sra));
    // So are two loads that make up one value.
    let loaded_bits =
        |it: Value| (it.is(Op::Load) && it.access().extension == Extension::Zero).then(|| it.access().vt.bits());
    let joins_loads = |[high, low]: [Value; 2]| {
        loaded_bits(low).is_some()
            && high.shift_by(Op::Shl).is_some_and(|(load, amount)| loaded_bits(load) == Some(amount))
    };
    let is_delicate = || shift.vt() == I32 && feeds_extraction || inner.commuted().into_iter().any(joins_loads);
    inner.has_one_use() && !(shift.is(Op::Shl) && shift.reached(Stage::TypesLegal) && inner.is(Op::Or) && is_delicate())
}

pub fn simplify_left(node: Value) -> Option<Value> {
    let (inner, amount) = node.shift_by(Op::Shl)?;
    let (vt, width) = (node.vt(), node.vt().element_bits());
    match inner.op() {
        Op::Shl => {
            let (value, first) = inner.shift_by(Op::Shl)?;
            Some(if first + amount >= width { node.like(0) } else { value.shl(first + amount) })
        }
        op if op.is_extension() && inner.arg(0).is(Op::Shl) => {
            let (value, first) = inner.arg(0).shift_by(Op::Shl)?;
            (amount >= width - value.vt().element_bits() && first + amount < width)
                .then(|| value.convert(op, vt).shl(first + amount))
        }
        Op::ZeroExtend if inner.has_one_use() && inner.arg(0).shift_by(Op::Srl).is_some_and(|it| it.1 == amount) => {
            Some(inner.arg(0).shl(amount).revisit().zext(vt))
        }
        Op::Srl | Op::Sra => {
            let (value, first) = inner.shift_by(inner.op())?;
            if inner.has(Flags::EXACT) {
                return Some(if first <= amount {
                    value.shl(amount - first)
                } else {
                    value.shift(inner.op(), first - amount)
                });
            }
            let mask = match inner.op() {
                Op::Srl if first == amount || inner.has_one_use() => vt.mask() >> first << amount,
                Op::Sra if first == amount => vt.mask() << amount,
                _ => return None,
            };
            (width <= 128)
                .then(|| if first <= amount { value.shl(amount - first) } else { value.srl(first - amount) } & mask)
        }
        Op::Add | Op::Or if inner.arg(1).is_constant() && commutes_with_shift(node) => {
            let shifted = node.graph().at(inner, || inner.arg(0).shl(amount)).revisit();
            Some(shifted.with_flags(inner.op(), inner.arg(1).shl(amount), inner.flags() & Flags::DISJOINT))
        }
        Op::SignExtend if inner.arg(0).is(Op::Add) && inner.arg(0).has(Flags::NSW) && inner.has_one_use() => {
            let [value, constant] = inner.arg(0).sole()?.args();
            constant.is_constant().then(|| value.sext(vt).shl(amount) + constant.sext(vt).shl(amount))
        }
        Op::Mul if inner.has_one_use() && inner.arg(1).is_constant() => Some(inner.arg(0) * inner.arg(1).shl(amount)),
        _ => commute_with_logic(node),
    }
}

/// Moves a shift inside a logic operation where it meets another shift.
pub fn commute_with_logic(node: Value) -> Option<Value> {
    let (inner, amount) = node.shift_by(node.op())?;
    if !(inner.op().is_logic() || inner.is(Op::Add) && node.is(Op::Shl)) || !commutes_with_shift(node) {
        return None;
    }
    let merged = inner.commuted().into_iter().filter(|_| inner.op().is_logic()).find_map(|[shifted, other]| {
        let (value, first) =
            shifted.sole()?.shift_by(node.op()).filter(|it| it.1 + amount < node.vt().element_bits())?;
        Some(value.shift(node.op(), first + amount).with(inner.op(), other.shift(node.op(), amount)))
    });
    let [value, constant] = inner.args();
    let meets_shift = value.op().is_shift() && value.arg(1).is(Op::Const);
    let is_shared_input = matches!(value.op(), Op::CopyFromReg | Op::Select) && !node.has_one_use();
    merged.or_else(|| {
        (constant.is_constant() && (meets_shift || is_shared_input))
            .then(|| value.shift(node.op(), amount).with(inner.op(), constant.shift(node.op(), amount)))
    })
}

pub fn simplify_logical_right(node: Value) -> Option<Value> {
    let (inner, amount) = node.shift_by(Op::Srl)?;
    let (vt, width) = (node.vt(), node.vt().element_bits());
    match inner.op() {
        Op::Srl => {
            let (value, first) = inner.shift_by(Op::Srl)?;
            Some(if first + amount >= width { node.like(0) } else { value.srl(first + amount) })
        }
        Op::Truncate => {
            let (value, first) = inner.arg(0).shift_by(Op::Srl)?;
            let wide = value.vt().element_bits();
            if first + amount >= wide {
                Some(node.like(0))
            } else if first + width == wide {
                Some(value.srl(first + amount).trunc(vt))
            } else {
                (inner.has_one_use() && inner.arg(0).has_one_use())
                    .then(|| value.srl(first + amount).zext_in_reg(width - amount).trunc(vt))
            }
        }
        Op::Shl if width <= 128 => {
            let (value, first) = inner.shift_by(Op::Shl).filter(|it| it.1 == amount || inner.has_one_use())?;
            let mask = (vt.mask() << first & vt.mask()) >> amount;
            Some(if first <= amount { value.srl(amount - first) } else { value.shl(first - amount) } & mask)
        }
        Op::AnyExtend => {
            let narrow = inner.arg(0);
            if amount >= narrow.vt().element_bits() {
                return Some(node.like(0));
            }
            (node.before(Stage::TypesLegal) || is_desirable(node, narrow.vt()))
                .then(|| narrow.srl(amount).revisit().anyext(vt).zext_in_reg(width - amount))
        }
        Op::Sra if amount == width - 1 => Some(inner.arg(0).srl(amount)),
        _ => None,
    }
}

pub fn simplify_arithmetic_right(node: Value) -> Option<Value> {
    let inner = node.arg(0);
    let (vt, width) = (node.vt(), node.vt().element_bits());
    if inner.sign_bits() == width {
        return Some(inner);
    }
    let by_constant = node.shift_by(Op::Sra).and_then(|(_, amount)| match inner.op() {
        Op::Sra => inner.shift_by(Op::Sra).map(|(value, first)| value.sra((first + amount).min(width - 1))),
        Op::Shl => {
            let (value, first) = inner.shift_by(Op::Shl)?;
            let narrow = Vt::int(width - amount);
            if first == amount {
                let native = matches!(narrow.bits(), 1 | 8 | 16 | 32) && !vt.is_vector();
                return (node.before(Stage::VectorsLegal) || native).then(|| value.sext_in_reg(narrow.bits()));
            }
            (first < amount && narrow == I32 && truncation_is_free(vt, narrow))
                .then(|| value.srl(amount - first).trunc(narrow).sext(vt))
        }
        Op::Truncate if inner.arg(0).has_one_use() && matches!(inner.arg(0).op(), Op::Srl | Op::Sra) => {
            let (value, first) = inner.arg(0).shift_by(inner.arg(0).op())?;
            (first + width == value.vt().element_bits()).then(|| value.sra(first + amount).trunc(vt))
        }
        _ => None,
    });
    by_constant.or_else(|| inner.is_non_negative().then(|| inner.srl(node.arg(1))))
}

/// The amount for one half of a 64-bit shift that is known to move at least 32 places.
fn amount_past_half(node: Value) -> Option<Value> {
    let amount = Some(node).filter(|node| node.vt() == I64)?.arg(1);
    (amount.known().one >= 32).then(|| amount & 31)
}

pub fn narrow_left(node: Value) -> Option<Value> {
    if node.before(Stage::Legal) {
        return None;
    }
    if let Some((extended, amount)) = node.shift_by(Op::Shl).filter(|it| it.0.op().is_extension()) {
        let value = extended.arg(0);
        if node.vt() == I32 && amount == 16 && value.vt() == I16 && node.target_has(wavebolt_isa::Feature::Vop3p) {
            return Some(node.graph().build_vector(&[value.like(0), value]).bitcast(I32));
        }
        let is_signed = extended.is(Op::SignExtend) && amount == 0;
        if node.vt() == I64 && !is_signed && value.known().leading_zeros() >= amount && amount < value.bits() {
            return Some(value.shl(amount).zext(I64));
        }
    }
    let amount = amount_past_half(node)?;
    Some(node.graph().i32(0).join(node.arg(0).trunc(I32).shl(amount)))
}

pub fn narrow_logical_right(node: Value) -> Option<Value> {
    if node.before(Stage::Legal) {
        return None;
    }
    // Shifting first leaves the form that selects as a field extraction.
    if let Some((masked, amount)) = node.shift_by(Op::Srl)
        && let Some((value, mask)) = masked.with_constant(Op::And).filter(|_| !node.vt().is_vector())
        && mask.trailing_zeros() == amount
        && mask_length(mask >> amount).is_some()
    {
        return Some(value.srl(amount) & mask >> amount);
    }
    let amount = amount_past_half(node)?;
    Some(node.arg(0).halves()[1].srl(amount).join(0))
}

pub fn narrow_arithmetic_right(node: Value) -> Option<Value> {
    let amount = amount_past_half(node).filter(|_| node.reached(Stage::Legal))?;
    let high = node.arg(0).halves()[1];
    Some(high.sra(amount).join(high.sra(31)))
}

/// `(a << n) | (b >> (32 - n))` is one `v_alignbit_b32`.
pub fn form_rotate(node: Value) -> Option<Value> {
    node.commuted().into_iter().filter(|_| matches!(node.vt(), I32 | V2I32)).find_map(|[left, right]| {
        let ([high, up], [low, down]) = (left.binary(Op::Shl)?, right.binary(Op::Srl)?);
        let complements =
            |a: Value, b: Value| a.binary(Op::Sub).is_some_and(|[it, c]| it.splat() == Some(32) && c.id() == b.id());
        let constants = up.splat().zip(down.splat()).is_some_and(|(up, down)| up + down == 32);
        if high == low && (constants || complements(up, down) || complements(down, up)) {
            return Some(low.with(Op::Rotr, down));
        }
        (node.vt() == I32 && (constants || complements(up, down))).then(|| high.with2(Op::Fshr, low, down))
    })
}

pub fn simplify_funnel(node: Value) -> Option<Value> {
    let width = node.vt().element_bits();
    let last = node.operands().next_back()?;
    let (high, low) = (node.arg(0), node.arg(node.operands().len() - 2));
    let left = matches!(node.op(), Op::Fshl | Op::Rotl);
    if matches!(node.op(), Op::Fshl | Op::Fshr) && high == low && !left && node.target().is_legal(Op::Rotr, node.vt()) {
        return Some(high.with(Op::Rotr, last));
    }
    let amount = (last.splat()? % u128::from(width)) as u32;
    let down = if left { width - amount } else { amount };
    let is_blank = |value: Value| value.is(Op::Undef) || value.is_zero();
    match amount {
        0 => Some(if left { high } else { low }),
        _ if is_blank(high) => Some(low.srl(down)),
        _ if is_blank(low) => Some(high.shl(width - down)),
        _ if last.splat()? >= width.into() => {
            let mut operands = node.operand_list();
            *operands.last_mut()? = last.like(amount);
            Some(node.remake(&operands))
        }
        _ => None,
    }
}

pub fn simplify_field_extract(node: Value) -> Option<Value> {
    let [value, offset, width] = node.args();
    let signed = node.is(Op::BfeI32);
    let width = width.constant()? as u32 & 31;
    if width == 0 {
        return Some(node.like(0));
    }
    let offset = offset.constant()? as u32 & 31;
    let right = if signed { Op::Sra } else { Op::Srl };
    let fits_sdwa = offset == 16 && width == 16 && node.target_has(wavebolt_isa::Feature::Sdwa);
    if offset == 0 {
        let native = !signed || matches!(width, 1 | 8 | 16) || node.before(Stage::Legal);
        native.then(|| if signed { value.sext_in_reg(width) } else { value.zext_in_reg(width) })
    } else if offset + width >= 32 && (!fits_sdwa || value.is(Op::Const)) {
        Some(value.shift(right, offset))
    } else if value.is(Op::Const) {
        Some(value.shl(32 - offset - width).shift(right, 32 - width))
    } else {
        value.sole().and_then(|_| simplify_operand(node, 0, low_bits(width) << offset))
    }
}

/// `(x + c1) << c2` as an address becomes `(x << c2) + c`, even if the sum has other users.
pub fn expose_offset_in_address(node: Value) -> Option<Value> {
    let address = node.arg(1);
    let (sum, amount) = address.shift_by(Op::Shl).filter(|_| node.reached(Stage::TypesLegal))?;
    let (base, offset) = sum.base_and_offset().filter(|_| !sum.has_one_use() && !sum.is(Op::Xor))?;
    let offset = offset << amount;
    folds_offset(node, offset.into()).then(|| {
        let no_wrap = address.has(Flags::NUW) && (sum.is(Op::Or) || sum.has(Flags::NUW));
        let flags = if no_wrap { Flags::NUW } else { Flags::empty() };
        let moved = node.graph().at(address, || base.shl(amount).with_flags(Op::Add, offset, flags));
        node.graph().set_operand(node, 1, moved).revisit();
        node
    })
}
