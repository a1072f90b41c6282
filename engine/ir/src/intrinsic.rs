//! The intrinsics that AMDGPU code can call, read from `data/intrinsics.tsv`.
//!
//! A row holds a name, the result types, the parameter types and properties. A type is spelled as in a mangled name
//! (`v4f32`, `p3`), or is an overloaded one (`any`, `int`, `float`, `vector`, `ptr`), the same as the Nth overloaded
//! one (`=N`), or derived in some other way (`?`). `#` marks a parameter that must be a constant.

use std::fmt;

use crate::{Access, MemoryEffects};

/// An intrinsic, whatever types it is called with.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Intrinsic(u16);

/// The start and the length of a piece of text.
#[derive(Clone, Copy)]
struct Span(u32, u16);

struct Row {
    name: Span,
    results: Span,
    params: Span,
    memory: MemoryEffects,
    convergent: bool,
    speculatable: bool,
    commutative: bool,
    may_hang: bool,
}

// `ROWS`, sorted by name, and the texts `NAMES` and `PATTERNS` that they point into.
include!(concat!(env!("OUT_DIR"), "/intrinsics.rs"));

impl Span {
    #[inline]
    fn of(self, text: &'static str) -> &'static str {
        &text[self.0 as usize..self.0 as usize + usize::from(self.1)]
    }
}

impl Intrinsic {
    /// The intrinsic with exactly this base name.
    pub fn named(name: &str) -> Option<Intrinsic> {
        ROWS.binary_search_by(|row| row.name.of(NAMES).cmp(name)).ok().map(|index| Intrinsic(index as u16))
    }

    /// The intrinsic that `@llvm.NAME.SUFFIXES` calls. Suffixes are ignored, so those of any LLVM version will do.
    pub fn from_mangled(name: &str) -> Option<Intrinsic> {
        let mut name = name.strip_prefix("llvm.")?;
        loop {
            if let Some(intrinsic) = Intrinsic::named(name) {
                return Some(intrinsic);
            }
            let (shorter, suffix) = name.rsplit_once('.')?;
            let is_type = suffix.starts_with(['i', 'f', 'b', 'v', 'p', 'a', 's', 't'])
                && (suffix.contains(|c: char| c.is_ascii_digit()) || suffix.starts_with("s_"));
            if !is_type && Intrinsic::named(shorter).is_none_or(|found| !found.is_overloaded()) {
                return None;
            }
            name = shorter;
        }
    }

    fn row(self) -> &'static Row {
        &ROWS[usize::from(self.0)]
    }

    /// The name without `llvm.` and the type suffixes.
    pub fn name(self) -> &'static str {
        self.row().name.of(NAMES)
    }

    pub fn memory(self) -> MemoryEffects {
        self.row().memory
    }

    pub fn is_convergent(self) -> bool {
        self.row().convergent
    }

    pub fn is_speculatable(self) -> bool {
        self.row().speculatable
    }

    /// Whether its first two arguments can be exchanged.
    pub fn is_commutative(self) -> bool {
        self.row().commutative
    }

    pub fn will_return(self) -> bool {
        !self.row().may_hang
    }

    /// Whether an argument must be a constant.
    pub fn is_immediate_arg(self, index: usize) -> bool {
        self.param_patterns().nth(index).is_some_and(|pattern| pattern.starts_with('#'))
    }

    /// How many parameters it has, and whether a call may pass more.
    pub(crate) fn arity(self) -> (usize, bool) {
        let params = self.row().params.of(PATTERNS);
        let count = params.bytes().filter(|&byte| byte == b' ').count() + usize::from(!params.is_empty());
        (count - usize::from(params.ends_with("...")), params.ends_with("..."))
    }

    fn is_overloaded(self) -> bool {
        self.result_patterns().chain(self.param_patterns()).any(is_overload)
    }

    pub(crate) fn result_patterns(self) -> impl Iterator<Item = &'static str> {
        self.row().results.of(PATTERNS).split_ascii_whitespace()
    }

    pub(crate) fn param_patterns(self) -> impl Iterator<Item = &'static str> {
        self.row().params.of(PATTERNS).split_ascii_whitespace()
    }
}

pub(crate) fn is_overload(pattern: &str) -> bool {
    matches!(pattern.strip_prefix('#').unwrap_or(pattern), "any" | "int" | "float" | "vector" | "ptr")
}

impl fmt::Debug for Intrinsic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "llvm.{}", self.name())
    }
}
