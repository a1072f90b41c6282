//! What each wait protects, and how it compares with the other panes.

use serde::{Deserialize, Serialize};

/// A wait on one counter.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Wait {
    pub line: u32,
    /// As the assembly spells it: `vmcnt`, `samplecnt`.
    pub counter: String,
    /// How many operations may still be outstanding afterwards.
    pub count: u32,
    /// The lines of the operations that it retires, on any path.
    pub retires: Vec<u32>,
    pub purpose: Purpose,
    /// One for each other pane that compiled this function.
    pub counterparts: Vec<Counterpart>,
}

impl Wait {
    /// The strongest difference from any other pane, or `None` if there is nothing to compare with.
    pub fn verdict(&self) -> Option<Verdict> {
        self.counterparts.iter().map(|counterpart| counterpart.verdict).max()
    }
}

/// Why a wait is where it is. Each number is the line of the instruction concerned.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Purpose {
    /// The instruction reads a register that a retired operation writes.
    Read(u32),
    /// The instruction writes a register that a retired operation still uses.
    Overwrite(u32),
    /// The instruction is a barrier, a cache operation or a memory access that must come after.
    Ordering(u32),
    /// Control leaves the function, by a call or a return, or by running on into a shader's epilog.
    Exit(Option<u32>),
    /// The function has just been entered, and the caller may have operations outstanding.
    Entry,
    /// The code shows no need for it.
    Unexplained,
}

impl Purpose {
    /// The line of the instruction that needs the wait.
    pub fn line(self) -> Option<u32> {
        match self {
            Self::Read(line) | Self::Overwrite(line) | Self::Ordering(line) => Some(line),
            Self::Exit(line) => line,
            Self::Entry | Self::Unexplained => None,
        }
    }
}

/// The wait that protects the same thing in another pane.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Counterpart {
    pub pane: u32,
    /// An index into that pane's waits; `None` if it has no such wait.
    pub wait: Option<u32>,
    pub verdict: Verdict,
}

/// How a wait compares with its counterpart, from the least to the most notable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Verdict {
    Same,
    OtherCount,
    OtherCounter,
    OnlyHere,
}

/// A group of paired waits that are not all the same.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct WaitDifference {
    pub verdict: Verdict,
    /// The pane and line of each wait in the group, topmost first.
    pub members: Vec<(u32, u32)>,
}
