//! Which of the open targets have an instruction.

use serde::{Deserialize, Serialize};

/// An instruction that has a predicate, or that another open target spells differently.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Gate {
    pub mnemonic: String,
    pub description: String,
    /// The terms of its predicate under LLVM's names. All must hold.
    pub terms: Vec<String>,
    /// One for each pane.
    pub availability: Vec<Availability>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Availability {
    /// The pane's flags do not give a target.
    NoTarget,
    Present,
    /// The same instruction under another mnemonic.
    Renamed(String),
    Lacking {
        failing_terms: Vec<String>,
        /// The mnemonic under which the target still encodes it, though the compiler never picks it.
        legacy_spelling: Option<String>,
    },
}

/// How an instruction is marked, from the lightest to the strongest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum GateMark {
    /// It has a predicate, which every open target meets.
    Gated,
    Renamed,
    /// Some open target lacks it.
    Lacking,
}

impl Gate {
    pub fn mark(&self) -> GateMark {
        let marks = self.availability.iter().map(|availability| match availability {
            Availability::NoTarget | Availability::Present => GateMark::Gated,
            Availability::Renamed(_) => GateMark::Renamed,
            Availability::Lacking { .. } => GateMark::Lacking,
        });
        marks.max().unwrap_or(GateMark::Gated)
    }
}

/// What a target that lacks the instruction at `line` used for the same IR.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Replacement {
    pub line: u32,
    pub pane: u32,
    /// The first few lines of that pane that stand in for it.
    pub lines: Vec<u32>,
    /// How many there are in all.
    pub total: u32,
}
