//! The operands and modifiers of an instruction, as typed values.

use std::fmt;
use std::ops::Range;

use super::Operation;
use crate::{Mods, PhysReg, SubReg, Unit};

#[derive(Clone, Debug, PartialEq)]
pub struct Argument<'a> {
    pub text: &'a str,
    pub value: Value<'a>,
    /// `NEG`, `ABS` and `SEXT`, as written around the value.
    pub mods: Mods,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Value<'a> {
    Register(Register),
    /// `[v0, v4, v[6:7]]`
    List(Vec<Register>),
    Integer(i64),
    Float(f64),
    Off,
    /// `vmcnt(0)`, `hwreg(HW_REG_MODE, 0, 4)`
    Call {
        name: &'a str,
        arguments: &'a str,
    },
    /// A label, an expression over symbols, or a word such as `mrt0` or `attr0.x`.
    Symbol(&'a str),
}

/// A register as an operand names it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Register {
    pub name: PhysReg,
    /// Which 256 VGPRs it lies in. Printers give that in a comment: `v0 /*v256*/`.
    pub bank: u8,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Modifier<'a> {
    pub name: &'a str,
    pub setting: Setting<'a>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Setting<'a> {
    /// `glc`
    Flag,
    /// `offset:16`
    Integer(i64),
    /// `op_sel:[0,1]`
    Integers(Vec<i64>),
    /// `dim:SQ_RSRC_IMG_2D`, `offset:swizzle(SWAP,1)`
    Text(&'a str),
}

/// The modifiers that have no value.
const FLAGS: [&str; 31] = [
    "glc",
    "slc",
    "dlc",
    "scc",
    "sc0",
    "sc1",
    "nt",
    "nv",
    "offen",
    "idxen",
    "addr64",
    "lds",
    "gds",
    "tfe",
    "lwe",
    "unorm",
    "da",
    "d16",
    "a16",
    "r128",
    "clamp",
    "high",
    "done",
    "compr",
    "vm",
    "row_en",
    "row_mirror",
    "row_half_mirror",
    "scale_offset",
    "matrix_a_reuse",
    "matrix_b_reuse",
];

/// A register file: its prefix, its size, and how to name a run of it.
type File = (&'static str, u32, fn(u32, u32) -> PhysReg);

const FILES: [File; 5] = [
    ("v", 1024, PhysReg::vgprs),
    ("s", 106, PhysReg::sgprs),
    ("acc", 256, PhysReg::agprs),
    ("a", 256, PhysReg::agprs),
    ("ttmp", 16, PhysReg::ttmps),
];
const MAX_TUPLE: u32 = 32;
/// No instruction has as many operands and modifiers, and no list as many registers.
const MAX_ITEMS: usize = 32;
const BANK_SIZE: u32 = 256;

impl Register {
    /// How many values [`Register::units`] can take.
    pub const UNITS: usize = PhysReg::UNITS + 3 * 2 * BANK_SIZE as usize;

    /// The 16-bit halves that it covers, in one space for all files and banks.
    pub fn units(self) -> Range<usize> {
        let Range { start, end } = self.name.units();
        let bank_start = |bank: u8| PhysReg::UNITS + (usize::from(bank) - 1) * 2 * BANK_SIZE as usize;
        let shift = if self.bank == 0 { 0 } else { bank_start(self.bank) - PhysReg::vgpr(0).units().start };
        start + shift..end + shift
    }

    pub fn overlaps(self, other: Register) -> bool {
        self.bank == other.bank && self.name.overlaps(other.name)
    }

    /// Reads `v0`, `s[4:7]`, `v1.h` or `vcc`. `Err` is for text that has a register's shape and names none.
    fn parse(text: &str) -> Option<Result<Register, ()>> {
        let is_numbered = |rest: &&str| rest.starts_with(|c: char| c.is_ascii_digit() || c == '[');
        let in_file = |&(prefix, size, make): &File| Some((text.strip_prefix(prefix).filter(is_numbered)?, size, make));
        let Some((numbers, size, make)) = FILES.iter().find_map(in_file) else {
            let named = PhysReg::special(text).or_else(|| aliased(text));
            return named.filter(|&name| name < PhysReg::PRIVATE_RSRC).map(|name| Ok(name.into()));
        };
        let halves = [(".l", SubReg::LO16), (".h", SubReg::HI16)];
        let halved = halves.iter().find_map(|&(suffix, half)| Some((numbers.strip_suffix(suffix)?, half)));
        let (numbers, half) = halved.unwrap_or((numbers, SubReg::NONE));
        let (first, last) = match numbers.strip_prefix('[').and_then(|inner| inner.strip_suffix(']')) {
            Some(inner) => inner.split_once(':').unwrap_or((inner, inner)),
            None => (numbers, numbers),
        };
        let (first, last) = (first.trim().parse::<u32>().ok()?, last.trim().parse::<u32>().ok()?);
        if first > last || last >= size || last - first >= MAX_TUPLE {
            return Some(Err(()));
        }
        // A tuple may run over the end of its bank, where no name covers it.
        let name = make(first % BANK_SIZE, (last - first + 1).min(BANK_SIZE - first % BANK_SIZE));
        Some(Ok(Register { name: if half.is_some() { name.sub(half) } else { name }, bank: (first / BANK_SIZE) as u8 }))
    }
}

/// The inline values that may also be written without their `src_`.
fn aliased(text: &str) -> Option<PhysReg> {
    const ALIASES: [(&str, PhysReg); 7] = [
        ("shared_base", PhysReg::SHARED_BASE),
        ("shared_limit", PhysReg::SHARED_LIMIT),
        ("private_base", PhysReg::PRIVATE_BASE),
        ("private_limit", PhysReg::PRIVATE_LIMIT),
        ("lds_direct", PhysReg::LDS_DIRECT),
        ("vccz", PhysReg::VCCZ),
        ("execz", PhysReg::EXECZ),
    ];
    ALIASES.iter().find(|alias| alias.0 == text).map(|alias| alias.1)
}

impl From<PhysReg> for Register {
    fn from(name: PhysReg) -> Self {
        Self { name, bank: 0 }
    }
}

impl fmt::Display for Register {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let first = self.name.index() + u32::from(self.bank) * BANK_SIZE;
        match (self.bank, self.name.dwords()) {
            (0, _) => self.name.fmt(f),
            (_, 1) => write!(f, "v{first}"),
            (_, count) => write!(f, "v[{first}:{}]", first + count - 1),
        }
    }
}

impl Argument<'_> {
    pub fn registers(&self) -> &[Register] {
        match &self.value {
            Value::Register(register) => std::slice::from_ref(register),
            Value::List(registers) => registers,
            _ => &[],
        }
    }

    pub fn integer(&self) -> Option<i64> {
        if let Value::Integer(value) = self.value { Some(value) } else { None }
    }
}

/// Each register that is written out in `code`, with its place in bytes.
pub fn registers_in(code: &str) -> impl Iterator<Item = (Range<usize>, Register)> {
    let words = code.split(|c: char| !(c.is_ascii_alphanumeric() || "_[]:.$@".contains(c)));
    words.filter_map(move |word| {
        let word = word.trim_start_matches('[');
        let word = word.find(']').map_or(word, |end| &word[..end + usize::from(word.contains('['))]);
        let start = word.as_ptr().addr() - code.as_ptr().addr();
        let after = code[start + word.len()..].trim_start();
        let banked = after.strip_prefix("/*").and_then(|comment| Register::parse(comment.split("*/").next()?));
        Some((start..start + word.len(), banked.or_else(|| Register::parse(word))?.ok()?))
    })
}

pub(super) fn read<'a>(text: &'a str, operation: &mut Operation<'a>) {
    let mut rest = text;
    while let Some((item, after)) = next_item(rest) {
        rest = after;
        if operation.operands.len() + operation.modifiers.len() >= MAX_ITEMS {
            operation.malformed.get_or_insert(item);
            break;
        }
        if let Some(comment) = item.strip_prefix("/*") {
            let banked = Register::parse(comment.trim_end_matches("*/")).and_then(Result::ok);
            if let (Some(banked), Some(Argument { value: Value::Register(register), .. })) =
                (banked, operation.operands.last_mut())
            {
                register.bank = banked.bank;
            }
        } else if let Some(modifier) = modifier(item, operation) {
            operation.modifiers.push(modifier);
        } else if operation.operands.is_empty() && operation.opcode.is_some_and(|it| it.unit() == Unit::Export) {
            // An export's target may be `null`, which is not the register.
            operation.operands.push(Argument { text: item, value: Value::Symbol(item), mods: Mods::empty() });
        } else if let Some((value, mods)) = value(item, 0) {
            operation.operands.push(Argument { text: item, value, mods });
        } else {
            operation.malformed.get_or_insert(item);
        }
    }
}

/// The text up to the next comma or space outside brackets. An operator between spaces does not end it.
fn next_item(text: &str) -> Option<(&str, &str)> {
    let mut text = text.trim_start_matches([' ', '\t', ',', '&']);
    while let Some(after) = text.strip_prefix("| ") {
        text = after.trim_start();
    }
    if text.starts_with("/*") {
        return Some(text.split_at(text.find("*/").map_or(text.len(), |end| end + 2)));
    }
    let (bytes, mut depth, mut at) = (text.as_bytes(), 0u32, 0);
    while at < bytes.len() {
        match bytes[at..] {
            [b'(' | b'[', ..] => depth += 1,
            [b')' | b']', ..] => depth = depth.saturating_sub(1),
            [b' ', b'+' | b'-' | b'*', b' ', ..] => at += 2,
            [b'"', ..] => at += text[at + 1..].find('"').map_or(0, |length| length + 1),
            // Inside `|v0 /*v256*/|`.
            [b' ', b'/', b'*', ..] if text[..at].matches('|').count() == 1 => {}
            [b' ' | b'\t' | b',', ..] if depth == 0 => break,
            _ => {}
        }
        at += 1;
    }
    (at > 0).then(|| text.split_at(at.min(text.len())))
}

fn modifier<'a>(item: &'a str, operation: &Operation<'a>) -> Option<Modifier<'a>> {
    let name = &item[..item.find(|c: char| !(c.is_ascii_alphanumeric() || c == '_')).unwrap_or(item.len())];
    let Some(text) = item[name.len()..].strip_prefix(':') else {
        // `a16` is also a register, except after an image instruction's descriptor.
        let is_register = item == "a16" && !(operation.word.starts_with("image_") && operation.operands.len() >= 3);
        let is_flag = FLAGS.contains(&item) && !is_register && !operation.opcode.is_some_and(|opcode| opcode.is_salu());
        return is_flag.then_some(Modifier { name, setting: Setting::Flag });
    };
    let list = || {
        text.strip_prefix('[')?.strip_suffix(']')?.split(',').map(|item| integer(item.trim())).collect::<Option<_>>()
    };
    let setting = integer(text).map(Setting::Integer).or_else(|| list().map(Setting::Integers));
    Some(Modifier { name, setting: setting.unwrap_or(Setting::Text(text)) })
}

/// `depth` counts the modifiers around it, of which there are at most three.
fn value(text: &str, depth: u32) -> Option<(Value<'_>, Mods)> {
    let wrapped = |inner, added| value(inner, depth + 1).map(|(value, mods)| (value, mods | added));
    if depth > 3 || text.is_empty() {
        return None;
    }
    if let Some(register) = Register::parse(text) {
        return Some((Value::Register(register.ok()?), Mods::empty()));
    }
    if let Some(number) = number(text) {
        return Some((number, Mods::empty()));
    }
    if let Some(inner) = text.strip_prefix('|') {
        return wrapped(inner.strip_suffix('|')?, Mods::ABS);
    }
    if let Some(inner) = text.strip_prefix('-') {
        return wrapped(inner, Mods::NEG);
    }
    let call = text.strip_suffix(')').and_then(|call| call.split_once('(')).filter(|(name, _)| !name.is_empty());
    let value = match call {
        Some(("neg", inner)) => return wrapped(inner, Mods::NEG),
        Some(("abs", inner)) => return wrapped(inner, Mods::ABS),
        Some(("sext", inner)) => return wrapped(inner, Mods::SEXT),
        Some(("lit" | "lit64", inner)) => return wrapped(inner, Mods::empty()),
        Some((name, arguments)) => Value::Call { name, arguments },
        None if text == "off" => Value::Off,
        None if text.starts_with('[') && registers_in(text).nth(MAX_ITEMS).is_some() => return None,
        None if text.starts_with('[') => Value::List(registers_in(text).map(|(_, register)| register).collect()),
        None if text.contains(" /*") => Value::Register(registers_in(text).next()?.1),
        None if text.matches(['(', '[']).count() != text.matches([')', ']']).count() => return None,
        None => Value::Symbol(text),
    };
    Some((value, Mods::empty()))
}

fn number(text: &str) -> Option<Value<'_>> {
    if !text.trim_start_matches('-').starts_with(|c: char| c.is_ascii_digit()) {
        return None;
    }
    integer(text).map(Value::Integer).or_else(|| text.parse().ok().map(Value::Float))
}

pub(super) fn integer(text: &str) -> Option<i64> {
    let (digits, sign) = text.strip_prefix('-').map_or((text, 1), |digits| (digits, -1));
    let prefixed =
        [("0x", 16), ("0X", 16), ("0b", 2)].iter().find_map(|&(p, radix)| Some((digits.strip_prefix(p)?, radix)));
    let (digits, radix) = prefixed.unwrap_or((digits, 10));
    u64::from_str_radix(digits, radix).ok().map(|magnitude| (magnitude as i64).wrapping_mul(sign))
}
