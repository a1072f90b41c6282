//! Checks assembly against the IR that it was compiled from, by running both.
//!
//! [`launch`] makes seeded inputs, [`interpret`] runs the IR on them and [`wave`] the assembly, and [`compare`]
//! looks at what each leaves. What both need to know about the hardware is in [`model`].

mod compare;
mod interpret;
mod launch;
mod model;
mod outcome;
mod record;
mod wave;

use wavebolt_ir::{Function, Module};
use wavebolt_isa::Target;
use wavebolt_report::{Recording, Run, Trial};

pub use crate::launch::Variables;
use crate::launch::{Crowd, Launch};
use crate::model::seed::{Seed, Style, mix};
use crate::outcome::Stop;
pub use crate::outcome::{Outcome, Skip};
pub use crate::wave::Program;

/// Every function runs on the first few. The rest are for one that all of those had to skip.
const TRIALS: [(Style, Crowd); 13] = {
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
        (Counts, One),
        (Numbers, One),
        (Counts, One),
        (Numbers, One),
    ]
};
const ALWAYS_TRIED: usize = 5;
/// Its values are easy to read, and its exec mask has gaps.
const PLAINEST_TRIAL: usize = 1;

/// A function, and assembly that should do the same.
#[derive(Clone, Copy)]
pub struct Pair<'a, 'text> {
    pub module: &'a Module,
    pub function: &'a Function,
    pub target: &'a Target,
    pub program: &'a Program<'text>,
    pub variables: &'a Variables,
    pub seed: u64,
}

impl Pair<'_, '_> {
    /// Runs both on several sets of inputs. They agree if one can be judged and none differs.
    pub fn check(self) -> Outcome {
        Outcome::of_all(&self.trials())
    }

    /// Checks them, and records one trial: the one asked for, or else the one that has most to show.
    pub fn record(self, wanted: Option<usize>) -> Run {
        let outcomes = self.trials();
        let verdict = Outcome::of_all(&outcomes);
        let typical =
            [PLAINEST_TRIAL].into_iter().chain(0..outcomes.len()).find(|&it| outcomes.get(it) == Some(&verdict));
        let trial = wanted.filter(|&it| it < outcomes.len()).or(typical).unwrap_or(0);
        let recording = self.launch(trial).map_or_else(
            |skip| Recording { cut: Some(format!("It cannot start ({skip}).")), ..Recording::default() },
            |launch| record::record(&launch, self.program),
        );
        let describe = |((style, crowd), outcome): ((Style, Crowd), Outcome)| {
            let values = ["edge values", "small integers", "moderate numbers"][style as usize];
            let lanes = ["all lanes", "some lanes", "one lane"][crowd as usize];
            Trial { inputs: format!("{values}, {lanes}"), verdict: outcome.into() }
        };
        Run {
            verdict: verdict.into(),
            trials: TRIALS.into_iter().zip(outcomes).map(describe).collect(),
            trial,
            recording,
        }
    }

    fn launch(&self, trial: usize) -> Result<Launch<'_>, Skip> {
        let (style, crowd) = TRIALS[trial];
        let seed = Seed { value: mix([self.seed, trial as u64]), style };
        Launch::new(self, seed, crowd)
    }

    fn trials(self) -> Vec<Outcome> {
        let mut outcomes = Vec::new();
        for trial in 0..TRIALS.len() {
            let is_settled = match outcomes.last() {
                Some(Outcome::Differs(_)) => true,
                _ if outcomes.contains(&Outcome::Agrees) => trial >= ALWAYS_TRIED,
                Some(Outcome::Skipped(Skip::NotModelled(_) | Skip::NoAssembly, _)) => trial > 1,
                _ => false,
            };
            if is_settled {
                break;
            }
            let launch = self.launch(trial);
            outcomes.push(launch.map_or_else(|skip| Outcome::Skipped(skip, 0), |it| compare::trial(&it, self.program)));
        }
        outcomes
    }
}
