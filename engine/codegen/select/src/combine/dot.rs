//! Sums of products of small lanes, which the dot-product instructions compute at once.

use smallvec::SmallVec;
use wavebolt_isa::Feature;

use super::permute::{ZERO, byte_of, dword_at};
use crate::graph::*;

/// One byte of a value.
type Byte<'g> = (Value<'g>, u32);

/// The bytes that a product multiplies, and whether they are signed.
fn byte_factors(product: Value<'_>) -> Option<([Byte<'_>; 2], bool)> {
    let factors: [Value; 2] = matches!(product.op(), Op::Mul | Op::MulU24 | Op::MulI24).then(|| product.args())?;
    let is_signed = product.bits() > 8 && !factors.iter().all(|factor| factor.active_bits() <= 8);
    let fits = !is_signed || factors.iter().all(|factor| factor.signed_bits() <= 8);
    Some(([byte_of(factors[0])?, byte_of(factors[1])?], is_signed)).filter(|_| fits)
}

fn dword_of((value, index): Byte<'_>) -> Byte<'_> {
    (value, index / 4)
}

/// The bytes in one dword, the first highest, with zeros above them.
fn gather<'g>(bytes: &[Byte<'g>]) -> Value<'g> {
    let mut sources: SmallVec<[Byte; 4]> = SmallVec::new();
    for source in bytes.iter().copied().map(dword_of) {
        if !sources.contains(&source) {
            sources.push(source);
        }
    }
    let load = |(value, index): Byte<'g>| dword_at(value, index);
    let permute = |pair: &[Byte<'g>]| {
        let mut selectors = [ZERO; 4];
        for (selector, &byte) in selectors.iter_mut().zip(bytes.iter().rev()) {
            if let Some(side) = pair.iter().position(|&source| source == dword_of(byte)) {
                *selector = byte.1 as u8 % 4 + if side == 0 && pair.len() == 2 { 4 } else { 0 };
            }
        }
        let (high, low) = (load(pair[0]), load(pair[pair.len() - 1]));
        if selectors == [0, 1, 2, 3] { low } else { high.with2(Op::Perm, low, u32::from_le_bytes(selectors)) }
    };
    let first = permute(&sources[..sources.len().min(2)]);
    if sources.len() > 2 { first | permute(&sources[2..]) } else { first }
}

/// Two to four products of bytes in a run of sums.
pub fn form_byte_product(node: Value) -> Option<Value> {
    let has = |feature| node.target_has(feature);
    if !has(Feature::Dot7Insts)
        || !has(Feature::Dot1Insts) && !has(Feature::Dot8Insts)
        || node.vt().is_vector()
        || node.bits() > 32
    {
        return None;
    }
    let (mut sides, mut signed, mut rest): ([SmallVec<[Byte; 4]>; 2], _, _) = (Default::default(), None, node);
    let mut take = |product| {
        let (mut bytes, is_signed) =
            byte_factors(product).filter(|it| sides[0].len() < 4 && *signed.get_or_insert(it.1) == it.1)?;
        // Bytes of one dword go on one side, so that it may need no shuffling.
        let is_on = |side: usize, byte| sides[side].iter().any(|&it| dword_of(it) == dword_of(byte));
        if !is_on(0, bytes[0]) && (is_on(1, bytes[0]) || is_on(0, bytes[1])) {
            bytes.reverse();
        }
        sides.iter_mut().zip(bytes).for_each(|(side, byte)| side.push(byte));
        Some(is_signed)
    };
    while let Some([_, other]) =
        rest.binary(Op::Add).and_then(|_| rest.commuted().into_iter().find(|pair| take(pair[0]).is_some()))
    {
        rest = other;
    }
    if rest != node && take(rest).is_some() {
        rest = node.like(0);
    }
    let signed = signed.filter(|_| sides[0].len() > 1)?;
    let in_step = sides[0].len() == 4
        && (0..4).all(|n| {
            sides[0][n].1 % 4 == sides[1][n].1 % 4
                && sides.iter().all(|side| dword_of(side[n]) == dword_of(side[0]) && !side[..n].contains(&side[n]))
        });
    if in_step {
        sides.iter_mut().for_each(|side| side.sort_by_key(|byte| std::cmp::Reverse(byte.1)));
    }
    let addend = rest.convert(if signed { Op::SignExtend } else { Op::ZeroExtend }, I32);
    Some(
        gather(&sides[0]).with2(if signed { Op::SDot4 } else { Op::UDot4 }, gather(&sides[1]), addend).trunc(node.vt()),
    )
}

/// `a.x * b.x + (a.y * b.y + c)` on pairs of halves.
pub fn form_half_product(node: Value) -> Option<Value> {
    let inner = Some(node.arg(2))
        .filter(|inner| inner.is(Op::Fma) && node.vt() == F32 && node.target_has(Feature::Dot10Insts))?;
    let lanes = |fused: Value<'_>| {
        [0, 1].map(|index| {
            fused.arg(index).unary(Op::FpExtend).and_then(Value::extracted_lane).map(|(pair, lane)| (pair.id(), lane))
        })
    };
    let ([Some((a, first)), Some((b, also_first))], [Some((c, second)), Some((d, also_second))]) =
        (lanes(node), lanes(inner))
    else {
        return None;
    };
    let pairs = [0, 1].map(|index| node.arg(index).arg(0).arg(0));
    let matches = first == also_first
        && second == also_second
        && first != second
        && a != b
        && ([a, b] == [c, d] || [a, b] == [d, c]);
    (matches && pairs.iter().all(|pair| pair.vt() == V2F16) && node.has(Flags::CONTRACT) && inner.has(Flags::CONTRACT))
        .then(|| node.graph().node(Op::FDot2, F32, &[pairs[0], pairs[1], inner.arg(2)]))
}
