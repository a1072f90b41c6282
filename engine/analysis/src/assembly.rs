//! Reads assembly text into lines, functions and instructions. Any text is accepted.

use std::ops::Range;

use rustc_hash::FxHashMap;
use wavebolt_isa::asm::{self, Content, Objection, SourceLine, Statement, Value};
use wavebolt_isa::{Flags, Opcode, Origin, Target};
use wavebolt_report::{Line, LineKind};

use crate::Listing;
use crate::flow::Flow;
use crate::instruction::Instruction;
use crate::waits::apertures;

pub struct Assembly<'a> {
    pub target: Target,
    /// What is known of each line. The analyses fill in the rest.
    pub lines: Vec<Line>,
    pub texts: Vec<&'a str>,
    pub functions: Vec<Function<'a>>,
    /// What the target would refuse, by line.
    pub objections: Vec<(u32, Objection<'a>)>,
    origins: &'a [Origin],
    by_name: FxHashMap<&'a str, usize>,
}

#[derive(Default)]
pub struct Function<'a> {
    /// Empty for instructions that no label names.
    pub name: &'a str,
    /// From its opening directives to those of the next function.
    pub lines: Range<usize>,
    pub instructions: Vec<Instruction<'a>>,
    /// The blocks that the text names, each with the index of its first instruction.
    pub block_names: Vec<(usize, &'a str)>,
    pub flow: Flow,
    /// Whether the text says that a function starts here, so that it is not a fragment of one.
    pub is_declared: bool,
    /// Whether it ends by running on into a shader's epilog.
    pub has_epilog: bool,
    /// Whether it has an `s_endpgm`, as kernels and shaders do.
    pub ends_wave: bool,
    /// The fields of a kernel's descriptor that are plain numbers, without their `.amdhsa_`.
    pub descriptor: Vec<(&'a str, i64)>,
}

impl<'a> Assembly<'a> {
    pub fn read(Listing { text, origins, target }: Listing<'a>) -> Self {
        let mut reader = Reader::default();
        let (mut lines, mut texts) = (Vec::new(), Vec::new());
        for (index, line) in asm::lines(text).enumerate() {
            let origin = origins.get(index).map_or(0, |origin| origin.line);
            let kind = reader.read(&line, index, origin, &target);
            let code_len = line.code.len() as u32;
            lines.push(Line { kind, code_len, origin, row: 0, gate: None, pass: None, outstanding: [0; 8] });
            texts.push(line.text);
        }
        reader.close();
        let (mut functions, mut end) = (reader.functions, texts.len());
        for function in functions.iter_mut().rev() {
            function.lines.end = std::mem::replace(&mut end, function.lines.start);
            apertures::mark_generic_accesses(function, &target);
        }
        let by_name = functions.iter().enumerate().map(|(index, function)| (function.name, index)).collect();
        Self { target, lines, texts, functions, objections: reader.objections, origins, by_name }
    }

    pub fn function_index(&self, name: &str) -> Option<usize> {
        self.by_name.get(name).copied()
    }

    /// What the compiler recorded of a line; nothing, for assembly from elsewhere.
    pub fn provenance(&self, line: u32) -> Origin {
        self.origins.get(line as usize).copied().unwrap_or_default()
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Place<'a> {
    Label(&'a str),
    Address(u64),
}

#[derive(Default)]
struct Reader<'a> {
    functions: Vec<Function<'a>>,
    objections: Vec<(u32, Objection<'a>)>,
    /// The line where the next function's directives began.
    opening: Option<usize>,
    /// The latest label outside any function, which names one if instructions follow.
    stray_label: Option<(usize, &'a str)>,
    is_in_body: bool,
    /// In the open function: the instruction at each place, and where each branch goes.
    places: FxHashMap<Place<'a>, usize>,
    branches: Vec<(usize, Place<'a>)>,
    /// The label in the latest `(.LBB0_2-.Lpost_getpc0)`, by which a long branch is built.
    far_label: Option<&'a str>,
}

impl<'a> Reader<'a> {
    fn read(&mut self, line: &SourceLine<'a>, index: usize, origin: u32, target: &Target) -> LineKind {
        self.read_comment(line.comment.trim(), index);
        let labelled = line.label.map(|label| self.read_label(label, line.address.is_some(), index));
        match line.content {
            Content::Empty => labelled.unwrap_or(LineKind::Comment),
            Content::Directive { name: ".type", arguments } => {
                let declared = arguments.strip_suffix("@function").map(|name| name.trim_end_matches([',', ' ']));
                // `name$local` is a second symbol for the function that is already open.
                if let Some(name) = declared.filter(|name| !name.ends_with("$local")) {
                    self.open(name, index, true);
                }
                LineKind::Directive
            }
            Content::Directive { name, arguments } => {
                let field = name.strip_prefix(".amdhsa_").zip(arguments.parse::<u32>().ok().map(i64::from));
                self.functions.last_mut().into_iter().for_each(|function| function.descriptor.extend(field));
                LineKind::Directive
            }
            Content::Other => LineKind::Directive,
            Content::Instruction(code) => {
                self.read_instruction(&Statement::parse(code, target), line.address, index, origin, target);
                LineKind::Instruction
            }
        }
    }

    fn body(&mut self) -> Option<&mut Function<'a>> {
        self.functions.last_mut().filter(|_| self.is_in_body)
    }

    fn read_comment(&mut self, comment: &'a str, index: usize) {
        if comment.starts_with("-- Begin function") {
            self.opening = Some(index);
        } else if let Some(function) = self.body() {
            function.has_epilog |= comment == "return to shader part epilog";
            if let Some((name, _)) = comment.split_once(':').filter(|_| comment.starts_with("%bb.")) {
                function.block_names.push((function.instructions.len(), name));
            }
        }
    }

    fn read_label(&mut self, label: &'a str, has_address: bool, index: usize) -> LineKind {
        let is_numbered =
            |prefix| label.strip_prefix(prefix).is_some_and(|rest: &str| rest.starts_with(char::is_numeric));
        if label.starts_with(".Lfunc_end") {
            self.close();
        } else if has_address && !(["L", "BB", ".LBB"].into_iter().any(is_numbered) || label.starts_with("label_")) {
            self.open(label, index, true);
        }
        let Some(function) = self.body() else {
            self.stray_label = Some((index, label)).filter(|_| !label.starts_with(".Lfunc"));
            return LineKind::Directive;
        };
        let at = function.instructions.len();
        let kind = match label {
            _ if label.trim_matches('"') == function.name => LineKind::FunctionLabel,
            _ if label.ends_with("$local") => LineKind::Directive,
            _ if [".Lfunc_begin", ".Ltmp", ".Lpost_"].iter().any(|prefix| label.starts_with(prefix)) => {
                LineKind::Directive
            }
            _ => LineKind::BlockLabel,
        };
        function.block_names.extend((kind == LineKind::BlockLabel).then_some((at, label)));
        self.places.insert(Place::Label(label), at);
        kind
    }

    fn read_instruction(
        &mut self,
        statement: &Statement<'a>,
        address: Option<u64>,
        index: usize,
        origin: u32,
        target: &Target,
    ) {
        if !self.is_in_body {
            let (start, name) = self.stray_label.take().unwrap_or((index, ""));
            self.open(name, start, false);
            self.places.insert(Place::Label(name), 0);
        }
        self.objections.extend(statement.objections(target).map(|objection| (index as u32, objection)));
        let Some(function) = self.functions.last_mut() else { return };
        let (at, operation) = (function.instructions.len(), &statement.first);
        function.instructions.push(Instruction::new(index as u32, origin, statement, target));
        function.ends_wave |= operation.opcode == Some(Opcode::S_ENDPGM);
        self.places.extend(address.map(|address| (Place::Address(address), at)));

        let last = operation.operands.last().map(|operand| &operand.value);
        if let Some(Value::Symbol(text)) = last {
            let difference = text.strip_prefix('(').unwrap_or(text).split_once("-.Lpost_");
            self.far_label = difference.map(|(label, _)| label).or(self.far_label);
        }
        let place = match (operation.opcode, last) {
            (Some(Opcode::S_SETPC_B64 | Opcode::S_ADD_PC_I64), _) => self.far_label.take().map(Place::Label),
            _ if !operation.is(Flags::BRANCH) => None,
            (_, Some(&Value::Symbol(label))) => Some(Place::Label(label)),
            // A disassembler gives the distance in dwords from the next instruction.
            (_, Some(&Value::Integer(distance))) => {
                address.map(|address| Place::Address(address.wrapping_add_signed(4 + 4 * i64::from(distance as i16))))
            }
            _ => None,
        };
        self.branches.extend(place.map(|place| (at, place)));
    }

    fn open(&mut self, name: &'a str, index: usize, is_declared: bool) {
        self.close();
        let after_last = self.functions.last().map_or(0, |last| last.lines.start + 1);
        let start = self.opening.take().unwrap_or(index).max(after_last);
        let name = name.trim_matches('"');
        self.functions.push(Function { name, lines: start..start, is_declared, ..Function::default() });
        (self.is_in_body, self.stray_label) = (true, None);
    }

    fn close(&mut self) {
        let (places, branches) = (std::mem::take(&mut self.places), std::mem::take(&mut self.branches));
        if let Some(function) = self.body() {
            for (at, place) in branches {
                function.instructions[at].destination = places.get(&place).copied();
            }
            function.flow = Flow::new(&function.instructions, function.block_names.iter().map(|named| named.0));
        }
        (self.is_in_body, self.far_label) = (false, None);
    }
}
