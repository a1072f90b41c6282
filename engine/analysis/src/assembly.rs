//! Reads assembly text into lines, functions and instructions. Any text is accepted.

use std::ops::Range;

use rustc_hash::FxHashMap;
use wavebolt_isa::Target;
use wavebolt_report::{Line, LineKind};

use crate::instruction::Instruction;

pub struct Assembly<'a> {
    pub target: Target,
    /// What is known of each line. Rows and gates are filled in later.
    pub lines: Vec<Line>,
    pub texts: Vec<&'a str>,
    pub functions: Vec<Function<'a>>,
    by_name: FxHashMap<&'a str, usize>,
}

pub struct Function<'a> {
    pub name: &'a str,
    /// From its opening directives to those of the next function.
    pub lines: Range<usize>,
    pub instructions: Vec<Instruction<'a>>,
    /// The index of the instruction after each label.
    pub labels: FxHashMap<&'a str, usize>,
}

impl<'a> Assembly<'a> {
    /// `origins` gives each line's IR line. It may be short or empty.
    pub fn read(text: &'a str, origins: &[u32], target: Target) -> Self {
        let mut reader = Reader::default();
        let texts: Vec<_> = text.lines().collect();
        let read_line = |(index, text): (usize, &&'a str)| {
            let origin = origins.get(index).copied().unwrap_or(0);
            let code = without_comment(text);
            if text[code.len()..].contains("-- Begin function") {
                reader.opening = Some(index);
            }
            let kind = reader.read(code.trim_start(), index, origin, &target);
            Line { kind, code_len: code.len() as u32, origin, row: 0, gate: None }
        };
        let lines = texts.iter().enumerate().map(read_line).collect();
        let mut end = texts.len();
        for function in reader.functions.iter_mut().rev() {
            function.lines.end = std::mem::replace(&mut end, function.lines.start);
        }
        let by_name = reader.functions.iter().enumerate().map(|(index, function)| (function.name, index)).collect();
        Self { target, lines, texts, functions: reader.functions, by_name }
    }

    pub fn function_index(&self, name: &str) -> Option<usize> {
        self.by_name.get(name).copied()
    }
}

#[derive(Default)]
struct Reader<'a> {
    functions: Vec<Function<'a>>,
    /// The line where the next function's directives began.
    opening: Option<usize>,
    is_in_body: bool,
}

impl<'a> Reader<'a> {
    fn read(&mut self, code: &'a str, index: usize, origin: u32, target: &Target) -> LineKind {
        let (word, rest) = code.split_once([' ', '\t']).map_or((code, ""), |(word, rest)| (word, rest.trim_start()));
        if code.is_empty() {
            return LineKind::Comment;
        }
        // `name$local` is a second symbol for the function that is already open.
        if word == ".type"
            && let Some(name) = rest.strip_suffix(",@function").filter(|name| !name.ends_with("$local"))
        {
            let start = self.opening.take().unwrap_or(index);
            let (instructions, labels) = Default::default();
            self.functions.push(Function { name, lines: start..start, instructions, labels });
            self.is_in_body = true;
        }
        self.is_in_body &= !word.starts_with(".Lfunc_end");
        let Some(function) = self.functions.last_mut().filter(|_| self.is_in_body) else { return LineKind::Directive };
        match code.strip_suffix(':') {
            Some(label) if label == function.name => LineKind::FunctionLabel,
            Some(label) if label.ends_with("$local") || label.starts_with(".Lfunc_begin") => LineKind::Directive,
            Some(label) => {
                function.labels.insert(label, function.instructions.len());
                LineKind::BlockLabel
            }
            None if word.starts_with('.') || rest.starts_with("= ") => LineKind::Directive,
            None => {
                function.instructions.push(Instruction::new(index as u32, origin, word, rest, target));
                LineKind::Instruction
            }
        }
    }
}

fn without_comment(line: &str) -> &str {
    let (mut is_quoted, mut is_escaped) = (false, false);
    let starts_comment = |byte| {
        is_quoted ^= byte == b'"' && !is_escaped;
        is_escaped = byte == b'\\' && !is_escaped;
        byte == b';' && !is_quoted
    };
    line[..line.bytes().position(starts_comment).unwrap_or(line.len())].trim_end()
}
