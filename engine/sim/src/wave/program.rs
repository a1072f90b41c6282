//! Assembly text as instructions at addresses, and the symbols that they name.

use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use wavebolt_isa::asm::{Access, Content, Operation, Statement, lines};
use wavebolt_isa::{Opcode, Target, Wait};

use super::{access, scalar, vector};
use crate::model::float::Mode;

pub const CODE: u64 = 0x7f00_0000_0000;

pub struct Instruction<'a> {
    /// One operation, or the two of a pair. Inline assembly that is only a comment has none.
    pub parts: Vec<Part<'a>>,
    pub wait: Wait,
    pub access: Access,
    /// Empty at the end of a function, where a shader that returns goes on to its epilogue.
    pub text: &'a str,
    /// From 1.
    pub line: usize,
    pub address: u64,
}

pub struct Part<'a> {
    pub operation: Operation<'a>,
    /// For half of a pair, that of the same operation alone.
    pub opcode: Option<Opcode>,
    /// The opcode's name without its unit's prefix, or a suffix that tells generations apart.
    pub name: &'static str,
    pub vector: Cache<vector::Plan>,
    pub scalar: Cache<scalar::Plan>,
    pub access: Cache<access::Plan>,
}

/// What has been worked out about an operation, for the mode in which it last ran.
pub struct Cache<T>(RefCell<Option<(Mode, Rc<T>)>>);

impl<T> Cache<T> {
    fn new() -> Self {
        Cache(RefCell::new(None))
    }

    pub fn get(&self, mode: Mode, make: impl FnOnce() -> super::Result<T>) -> super::Result<Rc<T>> {
        let mut slot = self.0.borrow_mut();
        Ok(match &*slot {
            Some((known, plan)) if *known == mode => plan.clone(),
            _ => slot.insert((mode, Rc::new(make()?))).1.clone(),
        })
    }
}

impl<'a> Part<'a> {
    fn new(operation: Operation<'a>, target: &Target) -> Self {
        let alone = operation
            .mnemonic
            .strip_prefix("v_dual_")
            .and_then(|rest| Opcode::by_mnemonic(&format!("v_{rest}"), target));
        let opcode = alone.or(operation.opcode);
        let name = opcode.and_then(|it| it.name().split_once('_')).map_or("", |it| it.1);
        let name = name
            .trim_start_matches("DUAL_")
            .trim_end_matches("_gfx9")
            .trim_end_matches("_gfx11")
            .trim_end_matches("_gfx80");
        Part { operation, opcode, name, vector: Cache::new(), scalar: Cache::new(), access: Cache::new() }
    }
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
        let (mut address, mut function, mut remark) = (CODE, "", None);
        for (line, source) in (1..).zip(lines(text)) {
            program.labels.extend(source.label.map(|label| (label.trim_matches('"'), program.instructions.len())));
            let at = source.text.as_ptr().addr() - text.as_ptr().addr();
            let (statement, text) = match source.content {
                Content::Instruction(code) => {
                    remark = None;
                    (Some(Statement::parse(code, target)), source.code.trim())
                }
                _ if source.label.is_some_and(|label| label.starts_with(".Lfunc_end")) => (None, ""),
                _ if source.comment == ";#ASMSTART" => {
                    remark = Some(at + source.text.len());
                    continue;
                }
                _ if source.comment == ";#ASMEND" => match remark.take().map(|start| text[start..at].trim()) {
                    None | Some("") => continue,
                    Some(comment) => (None, comment),
                },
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
            let wait = statement.as_ref().map_or(Wait::NONE, |it| it.first.wait(target));
            let operations = statement.into_iter().flat_map(|it| [it.first].into_iter().chain(it.second.map(|it| *it)));
            let parts = operations.map(|it| Part::new(it, target)).collect();
            program.instructions.push(Instruction {
                parts,
                wait,
                access,
                text,
                line: line - usize::from(text.starts_with(';')),
                address,
            });
            // Only the distances within a computation of an address need to be the real ones.
            address += if text.contains('@') { 8 } else { 4 };
        }
        program
    }

    pub fn label(&self, name: &str) -> Option<usize> {
        self.labels.get(name.trim_matches('"')).copied()
    }

    /// Where a function starts. A private one's symbol has a prefix.
    pub fn entry(&self, function: &str) -> Option<usize> {
        self.label(function).or_else(|| self.label(&format!(".L{function}")))
    }

    pub fn index_at(&self, address: u64) -> Option<usize> {
        self.instructions.binary_search_by_key(&address, |it| it.address).ok()
    }

    pub fn setting(&self, function: &str, name: &str) -> Option<u32> {
        self.settings.get(&(function, name)).copied()
    }
}
