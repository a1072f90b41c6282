//! The views that are worked out only when someone opens them. Each is about one function in one pane.

use std::ops::Range;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{Diagnostic, Resources, Run};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Query {
    /// An index into the request's panes.
    pub pane: usize,
    pub function: String,
    pub subject: Subject,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Subject {
    Selection,
    Passes,
    Graph,
    Registers,
    AllTargets,
    /// With the trial to record, if one has been chosen.
    Run(Option<usize>),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Detail {
    Selection(Vec<Choice>),
    Passes(Vec<PassStep>),
    Graph(Graph),
    Registers(Pressure),
    AllTargets(Vec<TargetGroup>),
    Run(Arc<Run>),
}

/// How instruction selection dealt with one operation.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Choice {
    /// The IR line.
    pub origin: u32,
    pub operation: String,
    /// `None` if the operation was rewritten into others.
    pub winner: Option<Candidate>,
    /// The better rules whose patterns fit, best first.
    pub losers: Vec<Candidate>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Candidate {
    pub rule: String,
    /// LLVM's name for the instruction that it makes, if the rule says.
    pub opcode: Option<String>,
    /// The terms that the target fails. A loser with none lost to a divergent operand.
    pub failing_terms: Vec<String>,
    /// The newest processor that meets them, nearest to this one.
    pub available_on: Option<String>,
}

/// What one pass did to the function.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct PassStep {
    pub name: String,
    /// Empty if it changed nothing.
    pub diff: Vec<(Change, String)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Change {
    Kept,
    Added,
    Removed,
    /// Stands for a run of kept lines.
    Folded,
}

/// A control-flow graph, laid out in pixels.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Graph {
    pub width: f64,
    pub height: f64,
    pub blocks: Vec<Block>,
    pub edges: Vec<Edge>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Block {
    pub name: String,
    /// From its first instruction to its last.
    pub lines: Range<u32>,
    pub instructions: u32,
    /// The mnemonic that ends it, if that is a branch or an exit.
    pub ending: Option<String>,
    /// Whether lanes may part here: it narrows EXEC, or branches on it.
    pub is_divergent: bool,
    pub centre: (f64, f64),
}

impl Block {
    pub const WIDTH: f64 = 150.0;
    pub const HEIGHT: f64 = 54.0;
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Edge {
    pub from: u32,
    pub to: u32,
    /// A branch, as against falling through.
    pub is_taken: bool,
    pub points: Vec<(f64, f64)>,
}

/// The live registers along a function.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pressure {
    /// The line of each instruction.
    pub lines: Vec<u32>,
    pub files: Vec<FilePressure>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FilePressure {
    pub name: String,
    /// One for each instruction.
    pub live: Vec<u32>,
    /// The most registers that allow each number of waves, as (registers, waves), fewest registers first.
    pub steps: Vec<(u32, u32)>,
}

/// The processors that get the same code, or the same error.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TargetGroup {
    pub processors: Vec<String>,
    /// The code, and what it needs on the first of them.
    pub outcome: Result<(String, Resources), Diagnostic>,
}
