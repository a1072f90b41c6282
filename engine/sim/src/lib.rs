//! Checks assembly against the IR that it was compiled from, by running both.
//!
//! [`launch`] makes seeded inputs, [`interpret`] runs the IR on them and [`wave`] the assembly, and [`compare`]
//! looks at what each leaves. What both need to know about the hardware is in [`model`].

mod compare;
mod interpret;
mod launch;
mod model;
mod wave;

use wavebolt_ir::{Function, Module};
use wavebolt_isa::Target;

use crate::launch::{Crowd, Launch};
use crate::model::seed::{Seed, Style, mix};
pub use crate::wave::Program;

/// Every function runs on the first few. The rest are for one that all of those had to skip.
const TRIALS: [(Style, Crowd); 9] = {
    use {Crowd::*, Style::*};
    [
        (Wild, All),
        (Numbers, Some),
        (Counts, All),
        (Wild, One),
        (Numbers, All),
        (Counts, One),
        (Numbers, One),
        (Wild, Some),
        (Counts, Some),
    ]
};
const ALWAYS_TRIED: usize = 5;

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
    Skipped(Skip),
}

/// Why a trial did not end in agreement.
#[derive(Debug)]
pub enum Stop {
    Skip(Skip),
    Fault(String),
}

impl From<Skip> for Stop {
    fn from(skip: Skip) -> Stop {
        Stop::Skip(skip)
    }
}

/// Runs a function and its assembly on several sets of inputs. It agrees if one can be judged and none differs.
pub fn check(module: &Module, function: &Function, target: &Target, program: &Program, seed: u64) -> Outcome {
    let mut outcome = None;
    for (index, (style, crowd)) in TRIALS.into_iter().enumerate() {
        if index >= ALWAYS_TRIED && outcome == Some(Outcome::Agrees) {
            break;
        }
        let launch = Launch::new(module, function, target, Seed { value: mix([seed, index as u64]), style }, crowd);
        match launch.map_err(Stop::from).and_then(|launch| compare::trial(&launch, program)) {
            Ok(()) => outcome = Some(Outcome::Agrees),
            Err(Stop::Fault(difference)) => return Outcome::Differs(difference),
            Err(Stop::Skip(_)) if outcome == Some(Outcome::Agrees) => {}
            Err(Stop::Skip(skip @ (Skip::NotModelled(_) | Skip::NoAssembly))) if index > 0 => {
                return Outcome::Skipped(skip);
            }
            Err(Stop::Skip(skip)) => outcome = Some(Outcome::Skipped(skip)),
        }
    }
    outcome.unwrap_or(Outcome::Skipped(Skip::NoAssembly))
}

impl std::fmt::Display for Skip {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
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
