//! Why code is as it is: what made an instruction, and what made a value divergent.

use serde::{Deserialize, Serialize};

/// The reason for an instruction that the source did not ask for.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Remark {
    pub line: u32,
    pub topic: Topic,
    /// The line of the instruction that it serves.
    pub serves: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Topic {
    Waterfall,
    ReadFirstLane,
    WholeQuadMode,
    Exact,
    /// With what the hardware would otherwise get wrong.
    Hazard(String),
    Spill,
    /// A register is saved for the caller, or restored.
    CalleeSaved,
    /// One of those two, which the text alone does not tell apart.
    SpillOrSave,
}

impl Remark {
    pub fn title(&self) -> &'static str {
        match self.topic {
            Topic::Waterfall => "Waterfall loop",
            Topic::ReadFirstLane => "From a VGPR to an SGPR",
            Topic::WholeQuadMode => "Whole quad mode",
            Topic::Exact => "Exact mode",
            Topic::Hazard(_) => "Hazard",
            Topic::Spill | Topic::SpillOrSave => "Spill",
            Topic::CalleeSaved => "Saved register",
        }
    }

    /// "This" is the instruction that it serves.
    pub fn sentence(&self) -> String {
        let (lead, served) = match &self.topic {
            Topic::Waterfall => (
                "An operand that must be in SGPRs differs between lanes, so the loop runs once for each of its values",
                "for this",
            ),
            Topic::ReadFirstLane => ("The value is in a VGPR, and is needed in an SGPR", "by this"),
            Topic::WholeQuadMode => ("Turns on each pixel quad's helper lanes, which derivatives need", "for this"),
            Topic::Exact => ("Turns the helper lanes off again, since they must have no effects", "as in this"),
            Topic::Hazard(why) => return format!("The hardware does not wait by itself when {why}."),
            Topic::Spill => ("More values are live than the function may have registers, so one is parked", ""),
            Topic::SpillOrSave => {
                ("A register is parked, because too many values are live or for the caller's sake", "")
            }
            Topic::CalleeSaved => ("The calling convention says that this register must survive the call", ""),
        };
        if self.serves.is_some() { format!("{lead}, {served}:") } else { format!("{lead}.") }
    }
}

/// An argument or an instruction that may differ between the lanes of a wave.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Divergent {
    /// For an argument, the line of its function.
    pub line: u32,
    /// With its `%`; empty for an instruction with no result.
    pub name: String,
    pub is_argument: bool,
    pub cause: Spread,
    /// The next link of the chain to the source, as an index into the same list.
    pub from: Option<u32>,
    /// Its divergent operands that instructions take in SGPRs: descriptors, and a callee.
    pub scalar_operands: Vec<u32>,
}

/// How divergence reached a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Spread {
    Argument,
    /// A load through a private or flat pointer.
    PrivateLoad,
    Atomic,
    Call,
    Intrinsic,
    Operand,
    Branch,
    Join,
    LoopExit,
}

impl Spread {
    pub fn phrase(self) -> &'static str {
        match self {
            Self::Argument => "is an argument passed in VGPRs",
            Self::PrivateLoad => "may come from a lane's private memory",
            Self::Atomic => "is an atomic's result, which each lane gets in turn",
            Self::Call => "is a call's result",
            Self::Intrinsic => "differs between lanes by nature",
            Self::Operand => "has a divergent operand",
            Self::Branch => "branches on a divergent condition",
            Self::Join => "is where the paths of a divergent branch meet",
            Self::LoopExit => "comes from a loop that lanes leave at different times",
        }
    }
}
