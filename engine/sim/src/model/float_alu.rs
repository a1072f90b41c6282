//! Float arithmetic, comparisons and conversions.

use std::f64::consts::TAU;

use super::float::{Format, Mode, exponent, extreme, extreme_or_nan, ldexp, mantissa, outcome};
use super::{Kind, Modifiers, Operation, division, ones, split_name};

/// The conditions of comparisons, in the order of the outcomes for which they hold.
const CONDITIONS: [&str; 16] =
    ["F", "EQ", "GT", "GE", "LT", "LE", "LG", "O", "U", "NLG", "NLE", "NLT", "NGE", "NGT", "NEQ", "TRU"];

/// The outcomes for which a comparison such as `CMP_LT` holds.
pub fn condition(verb: &str) -> Option<u8> {
    let name = verb.strip_prefix("CMP")?.split_once('_')?.1;
    CONDITIONS.iter().position(|&known| known == if name == "NE" { "LG" } else { name }).map(|mask| mask as u8)
}

fn input(format: Format, mode: Mode, bits: u64) -> f64 {
    if mode.flushes(format)[0] { format.flush(format.decode(bits)) } else { format.decode(bits) }
}

pub fn output(format: Format, Modifiers { mode, clamp, scale }: Modifiers, value: f64) -> u64 {
    if !clamp && scale == 1.0 && !mode.flushes(format)[1] {
        return format.encode(value);
    }
    let value = match format.round(value) * scale {
        value if clamp && (value <= 0.0 || value.is_nan() && mode.dx10_clamp) => 0.0,
        value if clamp && value > 1.0 => 1.0,
        value => value,
    };
    format.encode(if mode.flushes(format)[1] { format.flush(value) } else { value })
}

/// Zero times anything is zero.
fn legacy_product(a: f64, b: f64) -> f64 {
    if a == 0.0 || b == 0.0 { 0.0 } else { a * b }
}

/// A multiply-add that rounds twice and has no denormals.
pub fn mad(format: Format, product: f64, addend: f64) -> f64 {
    format.flush(format.round(format.flush(format.round(product)) + format.flush(addend)))
}

/// The face of a cube that a direction points at, the two coordinates on it, and twice the major axis.
fn cube([x, y, z]: [f64; 3]) -> [f64; 4] {
    let side = |axis: f64, negative: f64, positive: f64| if axis < 0.0 { negative } else { positive };
    match () {
        () if z.abs() >= x.abs() && z.abs() >= y.abs() => [side(z, 5.0, 4.0), side(z, -x, x), -y, 2.0 * z],
        () if y.abs() >= x.abs() => [side(y, 3.0, 2.0), x, side(y, -z, z), 2.0 * y],
        () => [side(x, 1.0, 0.0), side(x, z, -z), -y, 2.0 * x],
    }
}

type Arithmetic = fn(Format, [f64; 3]) -> f64;

fn arithmetic(verb: &str) -> Option<Arithmetic> {
    Some(match verb {
        "ADD" => |_, [a, b, _]| a + b,
        "SUB" => |_, [a, b, _]| a - b,
        "SUBREV" => |_, [a, b, _]| b - a,
        "MUL" => |_, [a, b, _]| a * b,
        "MUL_LEGACY" => |_, [a, b, _]| legacy_product(a, b),
        "FMA" | "FMAC" | "FMAAK" | "FMAMK" => |format, [a, b, c]| format.fma(a, b, c),
        "FMA_LEGACY" | "FMAC_LEGACY" => {
            |format, [a, b, c]| if a == 0.0 || b == 0.0 { 0.0 + c } else { format.fma(a, b, c) }
        }
        "MAD" | "MAC" | "MADAK" | "MADMK" => |format, [a, b, c]| mad(format, format.flush(a) * format.flush(b), c),
        "MAD_LEGACY" | "MAC_LEGACY" => {
            |format, [a, b, c]| mad(format, legacy_product(format.flush(a), format.flush(b)), c)
        }
        "MIN" | "MIN_NUM" => |_, [a, b, _]| extreme(a, b, false),
        "MAX" | "MAX_NUM" => |_, [a, b, _]| extreme(a, b, true),
        "MIN3" | "MIN3_NUM" => |_, [a, b, c]| extreme(extreme(a, b, false), c, false),
        "MAX3" | "MAX3_NUM" => |_, [a, b, c]| extreme(extreme(a, b, true), c, true),
        "MINMAX" => |_, [a, b, c]| extreme(extreme(a, b, false), c, true),
        "MAXMIN" => |_, [a, b, c]| extreme(extreme(a, b, true), c, false),
        "MED3" => |_, [a, b, c]| match [a, b, c].iter().any(|it| it.is_nan()) {
            true => extreme(extreme(a, b, false), c, false),
            false => extreme(extreme(a, b, false), extreme(extreme(a, b, true), c, false), true),
        },

        "MINIMUM" => |_, [a, b, _]| extreme_or_nan(a, b, false),
        "MAXIMUM" => |_, [a, b, _]| extreme_or_nan(a, b, true),
        "MINIMUM3" => |_, [a, b, c]| extreme_or_nan(extreme_or_nan(a, b, false), c, false),
        "MAXIMUM3" => |_, [a, b, c]| extreme_or_nan(extreme_or_nan(a, b, true), c, true),
        "MINIMUMMAXIMUM" => |_, [a, b, c]| extreme_or_nan(extreme_or_nan(a, b, false), c, true),
        "MAXIMUMMINIMUM" => |_, [a, b, c]| extreme_or_nan(extreme_or_nan(a, b, true), c, false),
        "CEIL" => |_, [a, ..]| a.ceil(),
        "FLOOR" => |_, [a, ..]| a.floor(),
        "TRUNC" => |_, [a, ..]| a.trunc(),
        "RNDNE" => |_, [a, ..]| a.round_ties_even(),
        "FRACT" => |format, [a, ..]| extreme_or_nan(a - a.floor(), 1.0 - format.ulp(0.5), false),
        "FREXP_MANT" => |_, [a, ..]| mantissa(a),
        "DIV_FIXUP" => division::fix_up,
        "CUBEID" => |_, direction| cube(direction)[0],
        "CUBESC" => |_, direction| cube(direction)[1],
        "CUBETC" => |_, direction| cube(direction)[2],
        "CUBEMA" => |_, direction| cube(direction)[3],
        _ => return None,
    })
}

/// The functions that the hardware approximates. Here they are as near as the format allows.
pub fn transcendental(verb: &str) -> Option<fn(f64) -> f64> {
    Some(match verb {
        "RCP" | "RCP_IFLAG" => f64::recip,
        "RSQ" => |x| x.sqrt().recip(),
        "SQRT" => f64::sqrt,
        "EXP" => f64::exp2,
        "LOG" => f64::log2,
        "SIN" => |turns| (turns.fract() * TAU).sin(),
        "COS" => |turns| (turns.fract() * TAU).cos(),
        "TANH" => f64::tanh,
        _ => return None,
    })
}

pub fn operation(name: &str, modifiers: Modifiers) -> Option<Operation> {
    let mode = modifiers.mode;
    if let Some(byte) = name.strip_prefix("CVT_F32_UBYTE").and_then(|digit| digit.parse::<u32>().ok()) {
        return plain(move |[a, ..]| output(Format::Single, modifiers, (a >> (8 * byte) & 0xff) as f64));
    }
    let (verb, result, source) = split_name(name)?;
    let format = match (result, source) {
        (_, Kind::Float(format)) => format,
        (Kind::Float(format), _) if verb == "CVT" => {
            return plain(move |[a, ..]| output(format, modifiers, format.approach(source.integer(a))));
        }
        _ => return None,
    };
    let (read, write) = (move |bits| input(format, mode, bits), move |value| output(format, modifiers, value));
    let pair = |half: Box<dyn Fn(u64) -> u64>| plain(move |[a, b, _]| half(a) & 0xffff | (half(b) & 0xffff) << 16);
    let convert = move |bits, to| match read(bits) {
        value if value.is_nan() && !modifiers.clamp => format.convert_nan(bits, to),
        value => output(to, modifiers, value),
    };
    let to_integer = move |value: f64| result.saturate(value as i128) as u64 & ones(result.bits());
    let for_first = if verb == "MIN_LEGACY" { 4 } else { 3 };
    match (verb, result) {
        ("CMP_CLASS" | "CMPX_CLASS", _) => Some(Box::new(move |[a, mask, _]| (0, format.class(a) & mask != 0))),
        _ if verb.starts_with("CMP") => condition(verb)
            .map(|mask| Box::new(move |[a, b, _]: [u64; 3]| (0u64, outcome(read(a), read(b)) & mask != 0)) as _),
        ("CVT", Kind::Float(to)) => plain(move |[a, ..]| convert(a, to)),
        ("CVT_HI", Kind::Float(to)) => plain(move |[a, ..]| convert(a >> 16, to)),
        ("CVT", _) => plain(move |[a, ..]| to_integer(read(a))),
        ("CVT_FLR", _) => plain(move |[a, ..]| to_integer(read(a).floor())),
        ("CVT_RPI", _) => plain(move |[a, ..]| to_integer(format.round(read(a) + 0.5).floor())),
        ("CVT_PK", Kind::Float(to)) => pair(Box::new(move |a| convert(a, to))),
        ("CVT_PKRTZ" | "CVT_PK_RTZ", Kind::Float(to)) => {
            pair(Box::new(move |a| output(to, modifiers, to.decode(to.encode_toward_zero(read(a))))))
        }
        ("CVT_PKNORM", _) => pair(Box::new(move |a| {
            to_integer((read(a).clamp(-1.0, 1.0) * result.saturate(i128::MAX) as f64).round_ties_even())
        })),
        // These pick an operand, so a NaN keeps its bits.
        ("MIN_LEGACY" | "MAX_LEGACY", _) => plain(move |[a, b, _]| {
            let picked = if outcome(read(a), read(b)) & for_first != 0 { a } else { b };
            if read(picked).is_nan() && !modifiers.clamp { picked } else { write(read(picked)) }
        }),
        ("PACK", _) => pair(Box::new(move |a| if read(a).is_nan() { a } else { write(read(a)) })),
        ("FREXP_EXP", _) => plain(move |[a, ..]| exponent(read(a)) as u64 & ones(result.bits())),
        ("LDEXP", _) => plain(move |[a, by, _]| {
            write(ldexp(read(a), if format == Format::Half { (by as i16).into() } else { by as i32 }))
        }),
        ("DIV_SCALE", _) => Some(Box::new(move |sources| {
            let [value, divisor, dividend] = sources.map(read);
            let (scaled, flag) = division::scale(format, value, divisor, dividend);
            (format.encode(scaled), flag)
        })),
        ("DOT2" | "DOT2C", Kind::Float(to)) => plain(move |[a, b, c]| {
            output(
                to,
                modifiers,
                [0, 16].iter().map(|shift| read(a >> shift) * read(b >> shift)).sum::<f64>() + input(to, mode, c),
            )
        }),
        _ => match transcendental(verb) {
            // In single precision these have no denormals, whatever the mode.
            Some(function) if format == Format::Single => {
                plain(move |[a, ..]| write(format.flush(function(format.flush(read(a))))))
            }
            Some(function) => plain(move |[a, ..]| write(function(read(a)))),
            None => {
                let (compute, quiets) = (arithmetic(verb)?, mode.ieee && matches!(verb, "MIN" | "MAX"));
                plain(move |sources| {
                    let signals = quiets && sources[..2].iter().any(|&bits| format.is_signaling(bits));
                    let result = if signals { f64::NAN } else { compute(format, sources.map(read)) };
                    // A NaN among the sources comes through, made quiet.
                    let passed = sources
                        .into_iter()
                        .filter(|_| result.is_nan() && !modifiers.clamp)
                        .find(|&it| read(it).is_nan());
                    passed.map_or_else(|| write(result), |nan| format.convert_nan(nan, format))
                })
            }
        },
    }
}

/// An operation with no flag.
pub fn plain(compute: impl Fn([u64; 3]) -> u64 + 'static) -> Option<Operation> {
    Some(Box::new(move |sources| (compute(sources), false)))
}
