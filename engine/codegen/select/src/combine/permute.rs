//! Shuffles of whole bytes, which `v_perm_b32` does in one instruction.

use wavebolt_isa::Feature;

use crate::graph::*;

/// The selectors of `v_perm_b32` for a zero byte and a byte of ones.
pub const ZERO: u8 = 0x0c;
const ONES: u8 = 0xff;

fn can_permute(node: Value) -> bool {
    node.vt() == I32
        && node.is_divergent()
        && node.target_has(Feature::Gfx8Insts)
        && node.operands().all(Value::has_one_use)
}

fn permute<'g>(high: Value<'g>, low: Value<'g>, selectors: [u8; 4]) -> Value<'g> {
    high.with2(Op::Perm, low, u32::from_le_bytes(selectors))
}

/// The selectors that do what a mask or shift by a constant does to its operand.
fn selectors_of(value: Value) -> Option<[u8; 4]> {
    let constant = (value.op().is_logic() || value.op().is_shift()).then(|| value.arg(1).constant())?? as u32;
    let mask = constant.to_le_bytes();
    let whole_bytes = mask.iter().all(|&byte| byte == 0 || byte == 0xff);
    let source = |byte: i32| if (0..4).contains(&byte) { byte as u8 } else { ZERO };
    let selector = |byte: usize| match value.op() {
        Op::And if whole_bytes => Some(if mask[byte] == 0 { ZERO } else { byte as u8 }),
        Op::Or if whole_bytes => Some(if mask[byte] == 0 { byte as u8 } else { ONES }),
        Op::Shl if constant.is_multiple_of(8) => Some(source(byte as i32 - constant as i32 / 8)),
        Op::Srl if constant.is_multiple_of(8) => Some(source(byte as i32 + constant as i32 / 8)),
        _ => None,
    };
    Some([selector(0)?, selector(1)?, selector(2)?, selector(3)?])
}

/// An `and` or `or` of two values that were each masked or shifted by whole bytes.
pub fn merge_byte_masks(node: Value) -> Option<Value> {
    let [mut left, mut right] = node.args();
    if let Some(outer) = selectors_of(node).filter(|_| left.is(Op::Perm) && left.has_one_use()) {
        let inner = (left.arg(2).constant()? as u32).to_le_bytes();
        return Some(permute(left.arg(0), left.arg(1), outer.map(|it| *inner.get(usize::from(it)).unwrap_or(&it))));
    }
    if !can_permute(node) || node.is(Op::And) && node.before(Stage::TypesLegal) {
        return None;
    }
    let (mut high, mut low) = (selectors_of(left)?, selectors_of(right)?);
    // One order for the two, so that fewer distinct masks need registers.
    if u32::from_le_bytes(high) > u32::from_le_bytes(low) {
        (left, right, high, low) = (right, left, low, high);
    }
    let used = |selectors: [u8; 4]| selectors.map(|selector| selector < 4);
    let is_word_pair = used(high) == [false, false, true, true] && used(low) == [true, true, false, false];
    if is_word_pair || (0..4).any(|byte| high[byte] < 4 && low[byte] < 4) {
        return None;
    }
    let (deciding, neutral) = if node.is(Op::And) { (ZERO, ONES) } else { (ONES, ZERO) };
    let selectors = std::array::from_fn(|byte| match (high[byte], low[byte]) {
        (a, b) if a == deciding || b == deciding => deciding,
        (a, b) if a == neutral => b,
        (a, _) => a + 4,
    });
    Some(permute(left.arg(0), right.arg(0), selectors))
}

#[derive(Clone, Copy, PartialEq)]
enum Byte<'g> {
    Zero,
    From(Value<'g>, u32),
}

/// Where a byte of `value` comes from, through `or`s, masks, shifts and casts.
fn trace_byte(value: Value<'_>, index: u32, depth: u32) -> Option<Byte<'_>> {
    let width = value.bits() / 8;
    if depth > 6 || value.vt().is_vector() || !value.bits().is_multiple_of(8) {
        return None;
    }
    let inner = |index| trace_byte(value.arg(0), index, depth + 1);
    let source = |from, index| Some(source_byte(from, index, 0));
    let whole_bytes = |op| value.shift_by(op).filter(|it| it.1 % 8 == 0).map(|it| it.1 / 8);
    match value.op() {
        Op::Or => match (inner(index)?, trace_byte(value.arg(1), index, depth + 1)?) {
            (Byte::Zero, byte) | (byte, Byte::Zero) => Some(byte),
            _ => None,
        },
        Op::And => match (value.arg(1).constant()? >> (8 * index)) as u8 {
            0 => Some(Byte::Zero),
            0xff => source(value.arg(0), index),
            _ => None,
        },
        Op::Srl => Some(index + whole_bytes(Op::Srl)?)
            .filter(|&it| it < width)
            .map_or(Some(Byte::Zero), |it| source(value.arg(0), it)),
        Op::Shl => index.checked_sub(whole_bytes(Op::Shl)?).map_or(Some(Byte::Zero), inner),
        Op::ZeroExtend | Op::AnyExtend | Op::SignExtend if index < value.arg(0).bits() / 8 => inner(index),
        Op::ZeroExtend if value.arg(0).bits() <= 8 * index => Some(Byte::Zero),
        Op::Truncate => inner(index),
        Op::SignExtendInReg | Op::AssertZext | Op::AssertSext if index < value.inner_type().bits() / 8 => inner(index),
        Op::AssertZext if value.inner_type().bits() <= 8 * index => Some(Byte::Zero),
        Op::Sra => source(value.arg(0), Some(index + whole_bytes(Op::Sra)?).filter(|&it| it < width)?),
        Op::Fshr => {
            let byte = index + Some(value.arg(2).constant()? as u32 % value.bits()).filter(|it| it % 8 == 0)? / 8;
            trace_byte(value.arg(usize::from(byte < width)), byte % width, depth + 1)
        }
        Op::Bswap => inner(width - 1 - index),
        Op::Load if index < value.access().vt.bits() / 8 => source(value, index),
        Op::Load if value.access().extension == Extension::Zero && value.access().vt.bits() <= 8 * index => {
            Some(Byte::Zero)
        }
        Op::ExtractElement if value.bits() < 32 => {
            value.extracted_lane().map(|(vector, lane)| Byte::From(vector, lane * width + index))
        }
        Op::CopyFromReg | Op::ExtractElement => source(value, index),
        Op::Perm => match (value.arg(2).constant()? >> (8 * index)) as u8 {
            ZERO => Some(Byte::Zero),
            selector @ 0..8 => source(value.arg(usize::from(selector < 4)), u32::from(selector % 4)),
            _ => None,
        },
        _ => None,
    }
}

/// The furthest value that holds this byte unchanged.
fn source_byte(value: Value<'_>, index: u32, depth: u32) -> Byte<'_> {
    let next = match value.op() {
        _ if depth >= 6 => None,
        Op::Truncate | Op::ZeroExtend | Op::SignExtend => Some(index),
        Op::Srl | Op::Sra => value.shift_by(value.op()).filter(|it| it.1 % 8 == 0).map(|it| index + it.1 / 8),
        _ => None,
    };
    match next.filter(|&next| next < value.arg(0).bits() / 8) {
        Some(next) => source_byte(value.arg(0), next, depth + 1),
        None => Byte::From(value, index),
    }
}

/// An `or` whose four bytes all come from at most two dwords.
pub fn gather_bytes<'g>(node: Value<'g>) -> Option<Value<'g>> {
    let is_taken_apart = |user: Value| user.is(Op::Bitcast) && user.vt().is_vector() && user.vt().element_bits() < 16;
    if !can_permute(node) || node.users().all(is_taken_apart) {
        return None;
    }
    let mut dwords: smallvec::SmallVec<[(Value, u32); 2]> = smallvec::SmallVec::new();
    let mut selectors = [0; 4];
    for (byte, selector) in (0..).zip(&mut selectors) {
        let Byte::From(value, index) = trace_byte(node, byte, 0)? else { return None };
        if !dwords.contains(&(value, index / 4)) {
            dwords.push((value, index / 4));
        }
        *selector = index as u8 % 4 + if dwords[0] == (value, index / 4) { 4 } else { 0 };
    }
    let dword = |&(value, index): &(Value<'g>, u32)| dword_at(value, index);
    let (first, second) = (dwords.first()?, dwords.last()?);
    if dwords.len() == 1 && selectors == [4, 5, 6, 7] {
        return Some(dword(first));
    }
    // Whole words from 16-bit sources are better left to packing and SDWA.
    let is_word = |pair: &[u8]| pair[0].is_multiple_of(2) && pair[1] == pair[0] + 1;
    let is_16_bit =
        |&(value, _): &(Value, u32)| value.bits() == 16 || value.memory().is_some_and(|it| it.vt.bits() == 16);
    let only_packs =
        selectors.chunks(2).all(is_word) && (dwords.iter().any(is_16_bit) || dwords.iter().all(|it| it.0.bits() >= 32));
    (dwords.len() <= 2 && !only_packs).then(|| permute(dword(first), dword(second), selectors))
}

/// Where the lowest byte of `value` comes from.
pub fn byte_of(value: Value<'_>) -> Option<(Value<'_>, u32)> {
    match trace_byte(value, 0, 0)? {
        Byte::From(source, index) => Some((source, index)),
        Byte::Zero => None,
    }
}

/// One dword of a scalar or a vector.
pub fn dword_at(value: Value<'_>, index: u32) -> Value<'_> {
    if value.vt().is_vector() && value.bits().is_multiple_of(32) {
        return value.bitcast(Vt::dwords(value.bits() / 32)).lane(index);
    }
    value.bitcast(value.vt().as_wide_int()).srl(32 * index).resize(Op::AnyExtend, I32)
}
