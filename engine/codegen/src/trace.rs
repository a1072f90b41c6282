//! What a compilation keeps of its own course, when the options ask for it.

use wavebolt_mir::Choice;

use crate::{Options, pipeline};

/// The name under which the IR is shown before any pass has run.
pub const INPUT: &str = "input";
pub const SELECTION: &str = "amdgpu-isel";

#[derive(Clone, Debug, Default)]
pub struct Trace {
    pub snapshots: Vec<Snapshot>,
    pub choices: Vec<Choice>,
}

/// A function as one pass left it.
#[derive(Clone, Debug)]
pub struct Snapshot {
    pub function: String,
    pub pass: &'static str,
    pub text: String,
}

impl Trace {
    pub(crate) fn after(
        &mut self,
        pass: &'static str,
        function: &str,
        options: &Options,
        text: impl FnOnce() -> String,
    ) {
        if options.print_after_all || options.print_after.iter().any(|wanted| wanted == pass) {
            self.snapshots.push(Snapshot { function: function.to_owned(), pass, text: text() });
        }
    }
}

/// Every name that `-print-after` takes, in the order of the pipeline. Some passes run more than once.
pub fn pass_names() -> impl Iterator<Item = &'static str> {
    let on_ir = wavebolt_prepare::PASSES.iter().map(|pass| pass.name);
    [INPUT].into_iter().chain(on_ir).chain([SELECTION]).chain(pipeline::machine_passes().map(|pass| pass.name))
}
