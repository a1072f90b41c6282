//! How a trial, or all those of a function, came out.

use std::fmt;

use wavebolt_report::Agreement;

/// Why a function could not be checked.
#[derive(Clone, Debug, PartialEq)]
pub enum Skip {
    StepLimit,
    ExternalCall,
    DataRace,
    Undefined(&'static str),
    NotModelled(String),
    NoDefinedResult,
    NoAssembly,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Outcome {
    Agrees,
    /// With the first difference.
    Differs(String),
    /// With the line at which the IR stopped, or 0 if it did not.
    Skipped(Skip, u32),
}

/// Why assembly did not run to agreement.
#[derive(Debug)]
pub enum Stop {
    Skip(Skip),
    Fault(String),
    /// With the instruction.
    Trap(String),
}

impl Outcome {
    /// A difference outweighs agreement, and agreement any skip.
    pub(crate) fn of_all(trials: &[Outcome]) -> Outcome {
        let weight = |outcome: &&Outcome| match outcome {
            Outcome::Differs(_) => 3,
            Outcome::Agrees => 2,
            Outcome::Skipped(Skip::NotModelled(_), _) => 1,
            Outcome::Skipped(..) => 0,
        };
        trials.iter().max_by_key(weight).cloned().unwrap_or(Outcome::Skipped(Skip::NoAssembly, 0))
    }
}

impl From<Skip> for Stop {
    fn from(skip: Skip) -> Stop {
        Stop::Skip(skip)
    }
}

impl From<Outcome> for Agreement {
    fn from(outcome: Outcome) -> Agreement {
        match outcome {
            Outcome::Agrees => Agreement::Agrees,
            Outcome::Differs(how) => Agreement::Differs(how),
            Outcome::Skipped(why, line) => Agreement::Skipped(why.to_string(), line),
        }
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Outcome::Agrees => write!(f, "agrees"),
            Outcome::Differs(how) => write!(f, "differs: {how}"),
            Outcome::Skipped(why, 0) => write!(f, "skipped: {why}"),
            Outcome::Skipped(why, line) => write!(f, "skipped: {why} (line {line})"),
        }
    }
}

impl fmt::Display for Skip {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Skip::StepLimit => write!(f, "step limit"),
            Skip::ExternalCall => write!(f, "external call"),
            Skip::DataRace => write!(f, "data race"),
            Skip::Undefined(what) => write!(f, "undefined behaviour: {what}"),
            Skip::NotModelled(what) => write!(f, "not modelled: {what}"),
            Skip::NoDefinedResult => write!(f, "no result is defined"),
            Skip::NoAssembly => write!(f, "the assembly has no such function"),
        }
    }
}
