//! What the code generator hands back.

use std::ops::Range;

use wavebolt_ir::Diagnostic;

/// A module's assembly, with what is known about each line.
#[derive(Clone, Debug, Default)]
pub struct Listing {
    /// The assembly, framed as llc frames it.
    pub text: String,
    /// For each line of `text`, the IR line (from 1) that it came from, or 0.
    pub origins: Vec<u32>,
    /// The functions that compiled, in the order of the text.
    pub functions: Vec<FunctionListing>,
    /// What went wrong in code generation, in source order. The parser's diagnostics are not repeated.
    pub diagnostics: Vec<Diagnostic>,
}

/// Where one function lies in a [`Listing`].
#[derive(Clone, Debug)]
pub struct FunctionListing {
    pub name: String,
    /// Its lines of the text (from 0), directives and resource comments included.
    pub lines: Range<usize>,
    pub resources: Resources,
}

/// What a function needs from the hardware.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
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
