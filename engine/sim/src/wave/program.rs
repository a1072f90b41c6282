//! Assembly text as instructions at addresses, and the symbols that they name.

use rustc_hash::FxHashMap;
use wavebolt_isa::Target;
use wavebolt_isa::asm::{Access, Content, Statement, lines};

const CODE: u64 = 0x7f00_0000_0000;

pub struct Instruction<'a> {
    /// `None` is the end of a function, where a shader that returns goes on to its epilogue.
    pub statement: Option<Statement<'a>>,
    pub access: Access,
    pub text: &'a str,
    /// From 1.
    pub line: usize,
    pub address: u64,
}

pub struct Program<'a> {
    pub instructions: Vec<Instruction<'a>>,
    labels: FxHashMap<&'a str, usize>,
    /// The numbers that directives and comments state, by function and name.
    settings: FxHashMap<(&'a str, &'a str), u32>,
}

impl<'a> Program<'a> {
    pub fn parse(text: &'a str, target: &Target) -> Program<'a> {
        let mut program =
            Program { instructions: Vec::new(), labels: FxHashMap::default(), settings: FxHashMap::default() };
        let (mut address, mut function) = (CODE, "");
        for (line, source) in (1..).zip(lines(text)) {
            program.labels.extend(source.label.map(|label| (label.trim_matches('"'), program.instructions.len())));
            let statement = match source.content {
                Content::Instruction(code) => Some(Statement::parse(code, target)),
                _ if source.label.is_some_and(|label| label.starts_with(".Lfunc_end")) => None,
                Content::Directive { name: ".type", arguments } => {
                    function = arguments
                        .strip_suffix(",@function")
                        .map_or(function, |name| name.trim_matches('"').trim_end_matches("$local"));
                    continue;
                }
                content => {
                    let setting = if let Content::Directive { name, arguments } = content {
                        Some((name, arguments))
                    } else {
                        source.comment.trim().split_once(": ")
                    };
                    program
                        .settings
                        .extend(setting.and_then(|(name, value)| Some(((function, name), value.parse().ok()?))));
                    continue;
                }
            };
            let access = statement.as_ref().map(|it| it.access(target)).unwrap_or_default();
            program.instructions.push(Instruction { statement, access, text: source.code.trim(), line, address });
            // Only the distances within a computation of an address need to be the real ones.
            address += if source.code.contains('@') { 8 } else { 4 };
        }
        program
    }

    pub fn label(&self, name: &str) -> Option<usize> {
        self.labels.get(name.trim_matches('"')).copied()
    }

    pub fn address_of(&self, name: &str) -> Option<u64> {
        Some(self.instructions.get(self.label(name)?)?.address)
    }

    pub fn index_at(&self, address: u64) -> Option<usize> {
        self.instructions.binary_search_by_key(&address, |it| it.address).ok()
    }

    pub fn setting(&self, function: &str, name: &str) -> Option<u32> {
        self.settings.get(&(function, name)).copied()
    }
}
