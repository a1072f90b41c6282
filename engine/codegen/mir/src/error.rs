//! Why a function could not be compiled.

use std::fmt;

use crate::{Origin, Predicate, Processor, Target};

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    /// The IR line, from 1; 0 where only the function is known.
    pub line: u32,
    pub column: u32,
    pub kind: ErrorKind,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// The target cannot do `what`, for want of the `failing` terms of `predicate`.
    Lacks { what: String, cpu: &'static str, predicate: Predicate, failing: String },
    /// LLVM can compile this, and Wavebolt cannot yet.
    NotBuilt(String),
    /// The input asks for something impossible.
    Invalid(String),
    /// One of the code generator's own invariants failed.
    Internal(String),
}

impl Error {
    fn new(at: Origin, kind: ErrorKind) -> Error {
        Error { line: at.line, column: at.column, kind }
    }

    pub fn lacks(at: Origin, what: impl Into<String>, predicate: Predicate, target: &Target) -> Error {
        let failing = predicate.failing_terms(target).map(|term| term.name()).collect::<Vec<_>>().join(" and ");
        Error::new(at, ErrorKind::Lacks { what: what.into(), cpu: target.processor().name, predicate, failing })
    }

    pub fn not_built(at: Origin, what: impl Into<String>) -> Error {
        Error::new(at, ErrorKind::NotBuilt(what.into()))
    }

    pub fn invalid(at: Origin, message: impl Into<String>) -> Error {
        Error::new(at, ErrorKind::Invalid(message.into()))
    }

    pub fn internal(at: Origin, message: impl Into<String>) -> Error {
        Error::new(at, ErrorKind::Internal(message.into()))
    }
}

/// The processors that satisfy `predicate`, with runs of neighbours written as `first to last`.
fn processors_with(predicate: Predicate) -> String {
    let real: Vec<_> = Processor::all().iter().filter(|cpu| !cpu.is_generic()).collect();
    let holds = |cpu: &'static Processor| predicate.holds(&Target::of(cpu));
    let runs = real.chunk_by(|a, b| holds(a) == holds(b)).filter(|run| holds(run[0]));
    let describe = |run: &[&Processor]| match run {
        [first, _, _, .., last] => format!("{} to {}", first.name, last.name),
        _ => run.iter().map(|cpu| cpu.name).collect::<Vec<_>>().join(", "),
    };
    runs.map(describe).collect::<Vec<_>>().join(", ")
}

/// The message alone, without its place.
impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.kind {
            ErrorKind::Lacks { what, cpu, predicate, failing } => {
                write!(f, "{what} needs {predicate}, and {cpu} lacks {failing}")?;
                match processors_with(*predicate).as_str() {
                    "" => f.write_str("; no processor has it by default"),
                    processors => write!(f, "; available on {processors}"),
                }
            }
            ErrorKind::NotBuilt(what) => write!(f, "not built yet: {what}"),
            ErrorKind::Invalid(message) => f.write_str(message),
            ErrorKind::Internal(message) => write!(f, "internal error: {message}"),
        }
    }
}

impl std::error::Error for Error {}
