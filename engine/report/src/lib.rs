//! The plain data that goes into and comes out of the engine.
//!
//! It is a crate of its own so that the page can read results without linking the code generator.
//! Assembly lines are indices from 0 into a pane's text. IR lines count from 1, and 0 means none.

mod causes;
mod details;
mod gates;
mod run;
mod waits;

use std::fmt;
use std::ops::Range;

use serde::{Deserialize, Serialize};

pub use causes::*;
pub use details::*;
pub use gates::{Availability, Gate, GateMark, Replacement};
pub use run::*;
pub use waits::*;

/// The most panes that one request or link may hold.
pub const MAX_PANES: usize = 8;

/// The largest source that the engine and links accept.
pub const MAX_SOURCE_BYTES: usize = 16 << 20;

/// One module to be compiled once for each pane, or assembly for each pane to read.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Request {
    pub source: String,
    pub panes: Vec<Pane>,
}

/// A processor, and further flags as they would be typed after `llc`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Pane {
    pub processor: String,
    pub flags: String,
    /// Assembly to show in place of the compiler's output.
    #[serde(default)]
    pub listing: Option<String>,
}

impl Pane {
    pub fn new(processor: &str, flags: &str) -> Self {
        Self { processor: processor.to_owned(), flags: flags.to_owned(), listing: None }
    }

    pub fn title(&self) -> String {
        format!("{}{}", self.processor, if self.listing.is_some() { " (pasted)" } else { "" })
    }
}

/// The answer to a [`Request`] whose source is valid IR, or assembly.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Comparison {
    /// One for each pane of the request, in its order.
    pub panes: Vec<PaneReport>,
    /// The groups of paired waits that are not the same everywhere, from top to bottom.
    pub wait_differences: Vec<WaitDifference>,
    pub is_assembly: bool,
    /// The IR's divergent values on the first pane's target, in line order within each function.
    pub divergence: Vec<Divergent>,
    /// The panes that the source names: its `RUN:` lines, or the target of its directives.
    pub offers: Vec<Pane>,
}

/// One pane's assembly and what was found in it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct PaneReport {
    pub text: String,
    /// One for each line of `text`.
    pub lines: Vec<Line>,
    pub functions: Vec<Function>,
    pub diagnostics: Vec<Diagnostic>,
    /// One for each distinct instruction that is gated or renamed; see [`Line::gate`].
    pub gates: Vec<Gate>,
    /// In line order.
    pub replacements: Vec<Replacement>,
    /// In line order. An instruction that waits on several counters has one for each.
    pub waits: Vec<Wait>,
    /// The processor and the features that it was read for; `None` if the flags give none.
    pub target: Option<(String, String)>,
    pub counters: Vec<Counter>,
    /// In line order.
    pub findings: Vec<Finding>,
    /// In line order.
    pub remarks: Vec<Remark>,
    /// See [`Line::pass`].
    pub passes: Vec<String>,
}

/// What checking assembly found at one of its lines.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Finding {
    pub line: u32,
    /// In characters, from 1.
    pub column: u32,
    pub kind: FindingKind,
    pub message: String,
    /// The line of the operation that a missing wait is for.
    pub related: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum FindingKind {
    /// The target cannot assemble the line.
    Unsupported,
    MissingWait,
    StricterWait,
}

impl Finding {
    pub fn is_error(&self) -> bool {
        self.kind != FindingKind::StricterWait
    }

    /// As a message about a source that is the assembly itself.
    pub fn diagnostic(&self) -> Diagnostic {
        let severity = if self.is_error() { Severity::Error } else { Severity::Note };
        Diagnostic {
            severity,
            position: Some(Position { line: self.line + 1, column: self.column }),
            message: self.message.clone(),
        }
    }
}

impl PaneReport {
    /// The waits of the instruction at `line`.
    pub fn waits_at(&self, line: u32) -> &[Wait] {
        entries_at(&self.waits, line, |wait| wait.line)
    }

    /// What other panes used instead of the instruction at `line`.
    pub fn replacements_at(&self, line: u32) -> &[Replacement] {
        entries_at(&self.replacements, line, |replacement| replacement.line)
    }

    pub fn findings_at(&self, line: u32) -> &[Finding] {
        entries_at(&self.findings, line, |finding| finding.line)
    }

    pub fn remarks_at(&self, line: u32) -> &[Remark] {
        entries_at(&self.remarks, line, |remark| remark.line)
    }

    pub fn gate_at(&self, line: u32) -> Option<&Gate> {
        self.gates.get(self.lines.get(line as usize)?.gate? as usize)
    }

    pub fn function_at(&self, line: u32) -> Option<&Function> {
        let index = self.functions.partition_point(|function| function.lines.end <= line);
        self.functions.get(index).filter(|function| function.lines.contains(&line))
    }
}

fn entries_at<T>(sorted: &[T], line: u32, line_of: impl Fn(&T) -> u32) -> &[T] {
    let rest = &sorted[sorted.partition_point(|entry| line_of(entry) < line)..];
    &rest[..rest.partition_point(|entry| line_of(entry) == line)]
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Line {
    pub kind: LineKind,
    /// The length in bytes of the line without its trailing comment.
    pub code_len: u32,
    /// The IR line that it came from.
    pub origin: u32,
    /// Lines of different panes that belong side by side have the same row. Rows rise with lines.
    pub row: u32,
    /// An index into [`PaneReport::gates`].
    pub gate: Option<u32>,
    /// The pass that made it, as an index into [`PaneReport::passes`].
    pub pass: Option<u8>,
    /// The most operations that each counter may have outstanding once the line has run.
    pub outstanding: [u8; 8],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum LineKind {
    Instruction,
    /// The label that opens a function.
    FunctionLabel,
    BlockLabel,
    /// Directives, data, metadata, and the labels that only they use.
    Directive,
    /// A comment or an empty line.
    Comment,
}

/// A function that compiled, or that assembly holds.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Function {
    pub name: String,
    pub lines: Range<u32>,
    /// `None` for assembly that was not compiled here.
    pub resources: Option<Resources>,
}

/// What a function needs from the hardware.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Resources {
    pub vgprs: u32,
    pub agprs: u32,
    pub sgprs: u32,
    pub scratch_bytes: u32,
    pub lds_bytes: u32,
    pub code_bytes: u32,
    /// Waves per SIMD.
    pub occupancy: u32,
}

/// A message, at a place in the source unless it is about the flags or the input as a whole.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Diagnostic {
    pub severity: Severity,
    pub position: Option<Position>,
    pub message: String,
}

impl Diagnostic {
    /// An error with no place in the source.
    pub fn general(message: impl Into<String>) -> Self {
        Self { severity: Severity::Error, position: None, message: message.into() }
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Severity {
    Error,
    Warning,
    Note,
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(["error", "warning", "note"][*self as usize])
    }
}

/// A line and a column of the source, both from 1. Columns count characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Position {
    pub line: u32,
    pub column: u32,
}

/// What the page sends to its worker.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Job {
    pub request: Request,
    /// Panes to leave empty because they stopped an earlier worker, each with the error to show.
    pub skipped: Vec<(usize, Diagnostic)>,
    /// What to work out in place of a comparison.
    pub query: Option<Query>,
}

/// What the worker sends to the page.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Reply {
    Ready,
    /// The worker has begun to compile this pane, or with `None` a step that all panes share.
    Working(Option<usize>),
    Panicked(String),
    /// The comparison, or what is wrong with the source.
    Done(Result<Comparison, Vec<Diagnostic>>),
    /// The answer to a query, or why there is none.
    Detail(Result<Detail, String>),
    /// The job is taking long, and has stopped between two panes. Sent again, it goes on from there.
    Paused,
}
