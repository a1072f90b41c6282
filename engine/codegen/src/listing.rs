//! What the code generator hands back.

use std::ops::Range;

use wavebolt_ir::Diagnostic;
use wavebolt_mir::Origin;
use wavebolt_report::Resources;

use crate::trace::Trace;

/// A module's assembly, with what is known about each line.
#[derive(Clone, Debug, Default)]
pub struct Listing {
    /// The assembly, framed as llc frames it.
    pub text: String,
    /// For each line of `text`, where it came from.
    pub origins: Vec<Origin>,
    /// The functions that compiled, in the order of the text.
    pub functions: Vec<FunctionListing>,
    /// What went wrong in code generation, in source order. The parser's diagnostics are not repeated.
    pub diagnostics: Vec<Diagnostic>,
    pub trace: Trace,
}

/// Where one function lies in a [`Listing`].
#[derive(Clone, Debug)]
pub struct FunctionListing {
    pub name: String,
    /// Its lines of the text (from 0), directives and resource comments included.
    pub lines: Range<usize>,
    pub resources: Resources,
}
