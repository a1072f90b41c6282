//! Reads assembly as llc, hipcc, Triton and `llvm-objdump -d` print it.
//!
//! [`lines`] splits text into labels, directives and instructions. [`Statement::parse`] gives an instruction its
//! row of the table and typed operands; it accepts any text, and [`Statement::objections`] says what a target
//! would refuse.

mod effects;
mod line;
mod operand;
mod spelling;
mod stated;
mod support;

use smallvec::SmallVec;

use crate::{Opcode, Target};
pub use effects::Access;
pub use line::{Content, SourceLine, lines};
pub use operand::{Argument, Modifier, Register, Setting, Value, registers_in};
pub use spelling::nearest_mnemonic;
pub use stated::{Stated, is_assembly};
pub use support::{Objection, Refusal};

/// One instruction: an operation, or the two of a `v_dual_*` pair.
#[derive(Clone, Debug)]
pub struct Statement<'a> {
    pub first: Operation<'a>,
    pub second: Option<Box<Operation<'a>>>,
}

#[derive(Clone, Debug)]
pub struct Operation<'a> {
    /// As written.
    pub word: &'a str,
    /// Without its encoding suffix.
    pub mnemonic: &'a str,
    pub suffix: Suffix,
    /// The row that the mnemonic means on the target, or else on any other. `None` if it is no instruction.
    pub opcode: Option<Opcode>,
    /// In the order written, so without those that the syntax hides.
    pub operands: SmallVec<[Argument<'a>; 4]>,
    pub modifiers: Vec<Modifier<'a>>,
    /// The first piece of text that is neither an operand nor a modifier.
    pub malformed: Option<&'a str>,
}

/// The encoding that a mnemonic asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Suffix {
    None,
    E32,
    E64,
    Sdwa,
    Dpp,
    E64Dpp,
}

const SUFFIXES: [(&str, Suffix); 5] = [
    ("_e64_dpp", Suffix::E64Dpp),
    ("_e32", Suffix::E32),
    ("_e64", Suffix::E64),
    ("_sdwa", Suffix::Sdwa),
    ("_dpp", Suffix::Dpp),
];

impl<'a> Statement<'a> {
    /// `code` is an instruction without its label or its trailing comment.
    pub fn parse(code: &'a str, target: &Target) -> Self {
        let joint = code.as_bytes().windows(2).position(|pair| pair[0] == b':' && pair[1] == b':');
        let (first, second) = joint.map_or((code, None), |at| (&code[..at], Some(&code[at + 2..])));
        Self {
            first: Operation::parse(first, target),
            second: second.map(|second| Box::new(Operation::parse(second, target))),
        }
    }

    pub fn operations(&self) -> impl Iterator<Item = &Operation<'a>> {
        std::iter::once(&self.first).chain(self.second.as_deref())
    }
}

impl<'a> Operation<'a> {
    fn parse(code: &'a str, target: &Target) -> Self {
        let code = code.trim();
        let (word, rest) = code.split_at(code.find(|c: char| c.is_ascii_whitespace()).unwrap_or(code.len()));
        let suffixed = SUFFIXES.iter().find_map(|&(text, suffix)| Some((word.strip_suffix(text)?, suffix)));
        let (mnemonic, suffix) = suffixed.unwrap_or((word, Suffix::None));
        let opcode = Opcode::by_mnemonic(mnemonic, target)
            .or_else(|| Opcode::by_mnemonic(&mnemonic.to_ascii_lowercase(), target));
        let (operands, modifiers) = Default::default();
        let mut operation = Self { word, mnemonic, suffix, opcode, operands, modifiers, malformed: None };
        operand::read(rest, &mut operation);
        operation
    }

    pub fn modifier(&self, name: &str) -> Option<&Setting<'a>> {
        self.modifiers.iter().find(|modifier| modifier.name == name).map(|modifier| &modifier.setting)
    }

    pub fn has_modifier(&self, name: &str) -> bool {
        self.modifier(name).is_some()
    }

    /// The number after `name:`.
    pub fn field(&self, name: &str) -> Option<i64> {
        if let Some(&Setting::Integer(value)) = self.modifier(name) { Some(value) } else { None }
    }
}
