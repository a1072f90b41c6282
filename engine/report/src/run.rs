//! One wave's way through a function, recorded so that a view can step through it in both directions.
//!
//! A position `at` is the moment before `steps[at]` runs, so it goes from 0 to `steps.len()`.

use serde::{Deserialize, Serialize};

/// How assembly compares with its IR.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Agreement {
    Agrees,
    /// With the first difference.
    Differs(String),
    /// With the reason, and the IR line that it arose at.
    Skipped(String, u32),
}

/// One set of inputs.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Trial {
    /// Such as "moderate numbers, some lanes".
    pub inputs: String,
    pub verdict: Agreement,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Run {
    /// What `wavebolt run` says of the function.
    pub verdict: Agreement,
    pub trials: Vec<Trial>,
    /// The index of the trial that was recorded.
    pub trial: usize,
    pub recording: Recording,
}

/// The first wave of a trial.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Recording {
    pub wave_size: u32,
    /// The exec mask at the start. In a pixel shader, any other lane that runs is a helper.
    pub live: u64,
    /// Those that the steps touch: scalar ones first, each file in order.
    pub registers: Vec<RecordedRegister>,
    /// The target's counters, by their names in its assembly.
    pub counters: Vec<String>,
    pub steps: Vec<Step>,
    /// Why the steps stop before the wave ends, as a sentence.
    pub cut: Option<String>,
}

/// One dword of a register. A value has a number for each lane, or one if the register is scalar.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RecordedRegister {
    pub name: String,
    /// Its values, each with the position from which it holds. The first is at 0, and is noise unless it is an input.
    pub values: Vec<(u32, Vec<u32>)>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Step {
    /// The assembly line.
    pub line: u32,
    /// The exec mask after it.
    pub exec: u64,
    /// Indices into the recording's registers. A load's result is recorded here, though it may not be touched yet.
    pub read: Vec<u16>,
    pub written: Vec<u16>,
    /// What may be outstanding after it, oldest first: an index into the counters, and the step that issued it.
    pub outstanding: Vec<(u8, u32)>,
}

impl Recording {
    pub fn exec(&self, at: usize) -> u64 {
        self.last_before(at).map_or(self.live, |step| step.exec)
    }

    /// The steps whose operations `counter` is still counting, oldest first.
    pub fn outstanding(&self, counter: usize, at: usize) -> impl Iterator<Item = &Step> {
        let all = self.last_before(at).into_iter().flat_map(|step| &step.outstanding);
        all.filter(move |it| usize::from(it.0) == counter).map(|it| &self.steps[it.1 as usize])
    }

    /// The step that has just run.
    pub fn last_before(&self, at: usize) -> Option<&Step> {
        self.steps.get(at.checked_sub(1)?)
    }
}

impl RecordedRegister {
    pub fn value(&self, at: usize) -> &[u32] {
        &self.values[self.values.partition_point(|it| it.0 as usize <= at) - 1].1
    }
}
