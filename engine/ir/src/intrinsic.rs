//! The intrinsics that AMDGPU code can call, read from `data/intrinsics.tsv`.
//!
//! A row holds a name, the result types, the parameter types and properties. A type is spelled as in a mangled name
//! (`v4f32`, `p3`), or is an overloaded one (`any`, `int`, `float`, `vector`, `ptr`), the same as the Nth overloaded
//! one (`=N`), or derived in some other way (`?`). `#` marks a parameter that must be a constant.

use std::fmt;
use std::sync::LazyLock;

use crate::{Access, MemoryEffects};

/// An intrinsic, whatever types it is called with.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Intrinsic(u16);

struct Row {
    name: &'static str,
    results: &'static str,
    params: &'static str,
    memory: MemoryEffects,
    convergent: bool,
    speculatable: bool,
    commutative: bool,
    will_return: bool,
}

/// Sorted by name.
static ROWS: LazyLock<Vec<Row>> =
    LazyLock::new(|| include_str!("../data/intrinsics.tsv").lines().map(Row::parse).collect());

impl Row {
    fn parse(line: &'static str) -> Row {
        let mut fields = line.split('\t');
        let mut field = || fields.next().unwrap_or_default();
        let (name, results, params) = (field(), field(), field());
        let properties: smallvec::SmallVec<[&str; 8]> = field().split(' ').collect();
        let has = |property| properties.contains(&property);
        let limits = [("nomem", Access::None), ("read", Access::Read), ("write", Access::Write)];
        let access = limits.into_iter().find(|limit| has(limit.0)).map_or(Access::ReadWrite, |limit| limit.1);
        let anywhere = !has("arg") && !has("hidden");
        let access_if = |allowed: bool| if allowed || anywhere { access } else { Access::None };
        Row {
            name,
            results,
            params,
            memory: MemoryEffects {
                argument: access_if(has("arg")),
                inaccessible: access_if(has("hidden")),
                other: access_if(false),
            },
            convergent: has("convergent"),
            speculatable: has("speculatable"),
            commutative: has("commutative"),
            will_return: !has("mayhang"),
        }
    }
}

impl Intrinsic {
    /// The intrinsic with exactly this base name.
    pub fn named(name: &str) -> Option<Intrinsic> {
        ROWS.binary_search_by(|row| row.name.cmp(name)).ok().map(|index| Intrinsic(index as u16))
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
        self.row().name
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
        self.row().will_return
    }

    /// Whether an argument must be a constant.
    pub fn is_immediate_arg(self, index: usize) -> bool {
        self.param_patterns().nth(index).is_some_and(|pattern| pattern.starts_with('#'))
    }

    fn is_overloaded(self) -> bool {
        self.result_patterns().chain(self.param_patterns()).any(is_overload)
    }

    pub(crate) fn result_patterns(self) -> impl Iterator<Item = &'static str> {
        self.row().results.split_ascii_whitespace()
    }

    pub(crate) fn param_patterns(self) -> impl Iterator<Item = &'static str> {
        self.row().params.split_ascii_whitespace()
    }
}

pub(crate) fn is_overload(pattern: &str) -> bool {
    matches!(pattern.trim_start_matches('#'), "any" | "int" | "float" | "vector" | "ptr")
}

impl fmt::Debug for Intrinsic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "llvm.{}", self.name())
    }
}
