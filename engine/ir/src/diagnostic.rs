//! Source locations and the messages that point at them.

use std::fmt;

/// A place in the IR text. Both numbers count from 1, columns in characters; line 0 means "nowhere".
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Loc {
    pub line: u32,
    pub column: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Severity {
    Error,
    Warning,
    Note,
}

/// A located message. It displays as `LINE:COL: error: MESSAGE`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    pub severity: Severity,
    pub loc: Loc,
    pub message: String,
    /// The function that an error costs; `None` if it concerns the module.
    pub function: Option<String>,
}

impl Diagnostic {
    pub fn error(loc: Loc, message: impl Into<String>) -> Diagnostic {
        Diagnostic { severity: Severity::Error, loc, message: message.into(), function: None }
    }

    pub fn warning(loc: Loc, message: impl Into<String>) -> Diagnostic {
        Diagnostic { severity: Severity::Warning, ..Diagnostic::error(loc, message) }
    }

    pub fn note(loc: Loc, message: impl Into<String>) -> Diagnostic {
        Diagnostic { severity: Severity::Note, ..Diagnostic::error(loc, message) }
    }

    /// The error for valid IR that Wavebolt cannot compile yet.
    pub fn not_built(loc: Loc, what: impl fmt::Display) -> Diagnostic {
        Diagnostic::error(loc, format!("not built yet: {what}"))
    }

    pub fn in_function(self, name: &str) -> Diagnostic {
        Diagnostic { function: Some(name.into()), ..self }
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Severity::Error => "error",
            Severity::Warning => "warning",
            Severity::Note => "note",
        })
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}: {}: {}", self.loc.line.max(1), self.loc.column.max(1), self.severity, self.message)
    }
}

impl std::error::Error for Diagnostic {}
