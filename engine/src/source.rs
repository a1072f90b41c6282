//! A parsed module, and what compiling it gives, as plain data.

use std::ops::Range;

use wavebolt_codegen::trace::Trace;
use wavebolt_codegen::{Cache, FunctionListing, Options, Settings};
use wavebolt_ir::Module;
use wavebolt_isa::{Origin, Target};
use wavebolt_report::{Diagnostic, Divergent, Function, MAX_SOURCE_BYTES, Position, Severity};

/// IR that has been parsed once, to be compiled for any number of targets.
pub struct Source {
    pub(crate) module: Module,
    /// The lines of each function's definition.
    pub(crate) definitions: Vec<Range<u32>>,
    diagnostics: Vec<Diagnostic>,
}

/// One compilation of a [`Source`].
#[derive(Clone, Debug, Default)]
pub struct Compiled {
    pub text: String,
    /// For each line of `text`, where it came from.
    pub origins: Vec<Origin>,
    /// With its processor and features by name; `None` if the options do not give one.
    pub target: Option<(Target, (String, String))>,
    pub functions: Vec<Function>,
    /// The source's and the code generator's, in source order.
    pub diagnostics: Vec<Diagnostic>,
    pub trace: Trace,
}

impl Compiled {
    pub(crate) fn failed(diagnostic: Diagnostic) -> Self {
        Self { diagnostics: vec![diagnostic], ..Self::default() }
    }
}

impl Source {
    /// Takes text as a file holds it: UTF-8, or UTF-16 after a byte order mark.
    pub fn parse(bytes: &[u8]) -> Self {
        if bytes.len() > MAX_SOURCE_BYTES {
            let message = format!("the input is larger than the limit of {} MiB", MAX_SOURCE_BYTES >> 20);
            return Self {
                module: Module::default(),
                definitions: Vec::new(),
                diagnostics: vec![Diagnostic::general(message)],
            };
        }
        let parsed = wavebolt_ir::parse_bytes(bytes);
        Self {
            module: parsed.module,
            definitions: parsed.definitions,
            diagnostics: parsed.diagnostics.into_iter().map(plain_diagnostic).collect(),
        }
    }

    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }

    /// Whether errors have left no function to compile.
    pub fn is_unusable(&self) -> bool {
        self.diagnostics.iter().any(Diagnostic::is_error) && !self.module.functions.values().any(|it| it.has_body())
    }

    pub(crate) fn divergence(&self, target: &Target) -> Vec<Divergent> {
        crate::divergence::of_module(&self.module, target)
    }

    pub fn compile(&self, options: &Options) -> Compiled {
        self.compile_with(options, None)
    }

    pub(crate) fn compile_with(&self, options: &Options, cache: Option<&mut Cache>) -> Compiled {
        if self.is_unusable() {
            return Compiled { diagnostics: self.diagnostics.clone(), ..Compiled::default() };
        }
        let listing = wavebolt_codegen::compile_with(&self.module, options, cache);
        let mut diagnostics = self.diagnostics.clone();
        diagnostics.extend(listing.diagnostics.into_iter().map(plain_diagnostic));
        diagnostics.sort_by_cached_key(|diagnostic| diagnostic.position.map_or((0, 0), |at| (at.line, at.column)));
        Compiled {
            text: listing.text,
            origins: listing.origins,
            trace: listing.trace,
            target: Settings::new(&self.module, options).ok().map(|Settings { target, .. }| {
                (target, (target.processor().name.to_owned(), options.attributes.clone()))
            }),
            functions: listing.functions.into_iter().map(plain_function).collect(),
            diagnostics,
        }
    }
}

fn plain_diagnostic(wavebolt_ir::Diagnostic { severity, loc, message, .. }: wavebolt_ir::Diagnostic) -> Diagnostic {
    let severity = match severity {
        wavebolt_ir::Severity::Error => Severity::Error,
        wavebolt_ir::Severity::Warning => Severity::Warning,
        wavebolt_ir::Severity::Note => Severity::Note,
    };
    let position = (loc.line != 0).then(|| Position { line: loc.line, column: loc.column.max(1) });
    Diagnostic { severity, position, message }
}

fn plain_function(FunctionListing { name, lines, resources }: FunctionListing) -> Function {
    Function { name, lines: lines.start as u32..lines.end as u32, resources: Some(resources) }
}
