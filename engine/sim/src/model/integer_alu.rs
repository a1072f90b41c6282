//! Integer arithmetic, logic and comparisons.

use super::float::outcome;
use super::float_alu::{condition, plain};
use super::{Kind, Operation, ones, split_name};

/// Gives the exact result, which may not fit, from the sources and their width.
type Arithmetic = fn([i128; 3], u32) -> i128;

fn amount(value: i128, bits: u32) -> u32 {
    value as u32 & (bits - 1)
}

/// The number of bits above the highest one, or -1 if there is none.
fn leading_zeros(value: i128, bits: u32) -> i128 {
    if value == 0 { -1 } else { (value.leading_zeros() - (128 - bits)).into() }
}

fn byte(value: i128, index: u32) -> i128 {
    value >> (8 * index) & 0xff
}

fn permute([high, low, selectors]: [i128; 3], _: u32) -> i128 {
    let bytes = high << 32 | low;
    let pick = |selector: u32| match selector {
        0..8 => byte(bytes, selector),
        8..12 => (bytes >> (16 * (selector - 8) + 15) & 1) * 0xff,
        12 => 0,
        _ => 0xff,
    };
    (0..4).map(|index| pick(byte(selectors, index) as u32) << (8 * index)).sum()
}

/// Sets each bit whose quad has one set.
pub fn whole_quads(mask: u64) -> u64 {
    (0..16).filter(|quad| mask >> (4 * quad) & 15 != 0).map(|quad| 15 << (4 * quad)).sum()
}

fn arithmetic(verb: &str) -> Option<Arithmetic> {
    Some(match verb {
        "MOV" | "MOVK" | "CVT" | "SEXT" | "ACCVGPR_READ" | "ACCVGPR_WRITE" | "ACCVGPR_MOV" => |[a, ..], _| a,
        "ADD" | "ADD_CO" | "ADDK" => |[a, b, _], _| a + b,
        "SUB" | "SUB_CO" => |[a, b, _], _| a - b,
        "SUBREV" | "SUBREV_CO" => |[a, b, _], _| b - a,
        "ADD3" | "ADDC" => |[a, b, c], _| a + b + c,
        "SUBB" => |[a, b, c], _| a - b - c,
        "SUBBREV" => |[a, b, c], _| b - a - c,
        "MUL" | "MUL_LO" | "MULK" => |[a, b, _], _| a.wrapping_mul(b),
        "MUL_HI" => |[a, b, _], _| (a * b) >> 32,
        "MAD" | "MAD_NC" => |[a, b, c], _| a * b + c,
        "ABS" => |[a, ..], _| a.abs(),
        "ABSDIFF" => |[a, b, _], _| i128::from((a - b) as i32).abs(),
        "MIN" => |[a, b, _], _| a.min(b),
        "MAX" => |[a, b, _], _| a.max(b),
        "MIN3" => |[a, b, c], _| a.min(b).min(c),
        "MAX3" => |[a, b, c], _| a.max(b).max(c),
        "MED3" => |[a, b, c], _| a.min(b).max(a.max(b).min(c)),
        "MINMAX" => |[a, b, c], _| a.min(b).max(c),
        "MAXMIN" => |[a, b, c], _| a.max(b).min(c),
        "AND" => |[a, b, _], _| a & b,
        "OR" => |[a, b, _], _| a | b,
        "XOR" => |[a, b, _], _| a ^ b,
        "NAND" => |[a, b, _], _| !(a & b),
        "NOR" => |[a, b, _], _| !(a | b),
        "XNOR" => |[a, b, _], _| !(a ^ b),
        "ANDN1" => |[a, b, _], _| !a & b,
        "ANDN2" => |[a, b, _], _| a & !b,
        "ORN1" => |[a, b, _], _| !a | b,
        "ORN2" => |[a, b, _], _| a | !b,
        "NOT" => |[a, ..], _| !a,
        "OR3" => |[a, b, c], _| a | b | c,
        "XOR3" => |[a, b, c], _| a ^ b ^ c,
        "AND_OR" => |[a, b, c], _| a & b | c,
        "XAD" => |[a, b, c], _| (a ^ b) + c,
        "BFI" => |[a, b, c], _| a & b | !a & c,
        "LSHL" => |[a, b, _], bits| a << amount(b, bits),
        "LSHR" | "ASHR" => |[a, b, _], bits| a >> amount(b, bits),
        "LSHLREV" => |[a, b, _], bits| b << amount(a, bits),
        "LSHRREV" | "ASHRREV" => |[a, b, _], bits| b >> amount(a, bits),
        "LSHL_ADD" => |[a, b, c], _| (a << amount(b, 32)) + c,
        "ADD_LSHL" => |[a, b, c], _| (a + b) << amount(c, 32),
        "LSHL_OR" => |[a, b, c], _| a << amount(b, 32) | c,
        "LSHL1_ADD" => |[a, b, _], _| (a << 1) + b,
        "LSHL2_ADD" => |[a, b, _], _| (a << 2) + b,
        "LSHL3_ADD" => |[a, b, _], _| (a << 3) + b,
        "LSHL4_ADD" => |[a, b, _], _| (a << 4) + b,
        "ALIGNBIT" => |[a, b, c], _| (a << 32 | b) >> amount(c, 32),
        "ALIGNBYTE" => |[a, b, c], _| (a << 32 | b) >> (8 * amount(c, 4)),
        "BFM" => |[a, b, _], bits| ((1 << amount(a, bits)) - 1) << amount(b, bits),
        "BITSET0" => |[a, b, _], bits| b & !(1 << amount(a, bits)),
        "BITSET1" => |[a, b, _], bits| b | 1 << amount(a, bits),
        "BFREV" | "BREV" => |[a, ..], bits| ((a as u64).reverse_bits() >> (64 - bits)).into(),
        "FFBH" | "FLBIT" => |[a, ..], bits| leading_zeros(a ^ a >> 127, bits),
        "FFBL" | "FF1" => |[a, ..], _| if a == 0 { -1 } else { a.trailing_zeros().into() },
        "BCNT1" => |[a, ..], _| a.count_ones().into(),
        "BCNT0" => |[a, ..], bits| (bits - a.count_ones()).into(),
        "BCNT" => |[a, b, _], _| i128::from(a.count_ones()) + b,
        "WQM" => |[a, ..], _| whole_quads(a as u64).into(),
        "QUADMASK" => |[a, ..], _| (0..16).map(|quad| i128::from(a >> (4 * quad) & 15 != 0) << quad).sum(),
        "BITREPLICATE" => |[a, ..], _| (0..32).map(|bit| ((a >> bit & 1) * 3) << (2 * bit)).sum(),
        "PERM" => permute,
        _ => return None,
    })
}

/// `width` bits from `offset`, extended as the type says.
pub fn field(kind: Kind, value: u64, offset: u32, width: u32) -> u64 {
    let Kind::Int { bits, signed } = kind else { return 0 };
    let shifted = (kind.integer(value) >> offset) as u64;
    if width == 0 { 0 } else { Kind::Int { bits: width.min(bits), signed }.integer(shifted) as u64 & ones(bits) }
}

/// The lanes of a packed dword, extended.
fn lanes(kind: Kind, dword: u64) -> impl Iterator<Item = i128> {
    (0..32 / kind.bits()).map(move |lane| kind.integer(dword >> (lane * kind.bits())))
}

/// Any function of three bits, by its truth table.
pub fn by_table(table: u8, sources: [u64; 3]) -> u64 {
    let term =
        |row: u32| (0..3).fold(!0, |all, at| all & if row >> (2 - at) & 1 != 0 { sources[at] } else { !sources[at] });
    (0..8).filter(|row| table >> row & 1 != 0).fold(0, |any, row| any | term(row))
}

/// A dot product of elements of `bits` bits, in which each factor is signed or not.
pub fn mixed_dot(bits: u32, signs: [bool; 2], clamp: bool) -> Operation {
    let (result, [first, second]) =
        (Kind::Int { bits: 32, signed: true }, signs.map(|signed| Kind::Int { bits, signed }));
    Box::new(move |[a, b, c]| {
        let exact = lanes(first, a).zip(lanes(second, b)).map(|(a, b)| a * b).sum::<i128>() + result.integer(c);
        (if clamp { result.saturate(exact) } else { exact } as u64 & ones(32), false)
    })
}

pub fn operation(name: &str, clamp: bool) -> Option<Operation> {
    let (verb, result, source) = split_name(name)?;
    matches!((result, source), (Kind::Int { .. }, Kind::Int { .. })).then_some(())?;
    let fit = move |kind: Kind, exact: i128| {
        (if clamp { kind.saturate(exact) } else { exact } as u64 & ones(kind.bits()), kind.saturate(exact) != exact)
    };
    let dword = Kind::Int { bits: 32, signed: false };
    let differences = move |a, b| lanes(source, a).zip(lanes(source, b)).map(|(a, b)| ((a - b).abs(), b));
    match verb {
        _ if verb.starts_with("CMP") => condition(verb).map(|mask| {
            Box::new(move |[a, b, _]: [u64; 3]| (0u64, outcome(source.integer(a), source.integer(b)) & mask != 0)) as _
        }),
        "BITCMP0" | "BITCMP1" => {
            let wanted = u64::from(verb == "BITCMP1");
            Some(Box::new(move |[a, b, _]| (0, a >> amount(b.into(), source.bits()) & 1 == wanted)))
        }
        "BFE" => plain(move |[a, offset, width]| field(source, a, offset as u32 & 31, width as u32 & 31)),
        "CVT_PK" => plain(move |[a, b, _]| {
            [b, a].into_iter().fold(0, |high, low| high << 16 | result.saturate(source.integer(low)) as u64 & 0xffff)
        }),
        "ASHR_PK" => plain(move |[a, b, c]| {
            [b, a]
                .into_iter()
                .fold(0, |high, low| high << 8 | result.saturate(source.integer(low) >> (c & 31)) as u64 & 0xff)
        }),
        "PACK_LL" | "PACK_LH" | "PACK_HL" | "PACK_HH" => {
            let [first, second] = [5, 6].map(|at| if verb.as_bytes()[at] == b'H' { 16 } else { 0 });
            plain(move |[a, b, _]| a >> first & 0xffff | (b >> second & 0xffff) << 16)
        }
        "LERP" => plain(|[a, b, c]| {
            (0..32).step_by(8).map(|at| (((a >> at & 0xff) + (b >> at & 0xff) + (c >> at & 1)) >> 1) << at).sum()
        }),
        "SAD" | "SAD_HI" | "MSAD" => {
            let (shift, masks) = (if verb == "SAD_HI" { 16 } else { 0 }, verb == "MSAD");
            let sum = move |a, b| differences(a, b).filter(|it| !masks || it.1 != 0).map(|it| it.0).sum::<i128>();
            Some(Box::new(move |[a, b, c]| fit(dword, (sum(a, b) << shift) + dword.integer(c))))
        }
        _ if verb.starts_with("DOT") => Some(Box::new(move |[a, b, c]| {
            fit(result, lanes(source, a).zip(lanes(source, b)).map(|(a, b)| a * b).sum::<i128>() + result.integer(c))
        })),
        _ => {
            let (compute, mask) = (arithmetic(verb)?, ones(result.bits()));
            let [least, most] = [i128::MIN, i128::MAX].map(|it| result.saturate(it));
            Some(Box::new(move |[a, b, c]| {
                let exact = compute([source.integer(a), source.integer(b), result.integer(c)], source.bits());
                (if clamp { exact.clamp(least, most) } else { exact } as u64 & mask, exact < least || exact > most)
            }))
        }
    }
}
