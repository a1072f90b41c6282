//! Running a source's functions beside their assembly.

use rustc_hash::FxHashMap;
use wavebolt_codegen::{Options, Settings};
use wavebolt_ir::Function;
use wavebolt_isa::Target;
use wavebolt_report::Run;
use wavebolt_sim::{Outcome, Pair, Program, Skip, Variables};

use crate::Source;

impl Source {
    /// Each function's name and whether `assembly`, which may be any compiler's, does what its IR says.
    pub fn run<'a>(
        &'a self,
        options: &'a Options,
        assembly: &'a str,
        seed: u64,
    ) -> Result<impl Iterator<Item = (&'a str, Outcome)>, String> {
        let (settings, mut programs) = (Settings::new(&self.module, options)?, FxHashMap::default());
        let variables = Variables::default();
        Ok(self.module.functions.values().filter(|it| it.has_body()).map(move |original| {
            let check = |(function, target): (Function, Target)| {
                let key = ["target-cpu", "target-features"].map(|name| original.attrs.string(name));
                let program = programs.entry(key).or_insert_with(|| Program::parse(assembly, &target));
                Pair {
                    module: &self.module,
                    function: &function,
                    target: &target,
                    program,
                    variables: &variables,
                    seed,
                }
                .check()
            };
            (
                original.name.as_str(),
                as_compiled(original, &settings).map_or(Outcome::Skipped(Skip::NoAssembly, 0), check),
            )
        }))
    }

    /// The same for one function, with a record of every step of one trial. Without a `trial`, it picks one.
    pub fn record(
        &self,
        options: &Options,
        assembly: &str,
        function: &str,
        seed: u64,
        trial: Option<usize>,
    ) -> Result<Run, String> {
        let settings = Settings::new(&self.module, options)?;
        let original = self.module.functions.values().find(|it| it.has_body() && it.name == function);
        let (function, target) = original
            .and_then(|original| as_compiled(original, &settings))
            .ok_or_else(|| format!("The source has no function {function} for this target."))?;
        let program = &Program::parse(assembly, &target);
        Ok(Pair {
            module: &self.module,
            function: &function,
            target: &target,
            program,
            variables: &Variables::default(),
            seed,
        }
        .record(trial))
    }
}

/// A function with the attributes that the flags give it, and its own target.
fn as_compiled(original: &Function, settings: &Settings) -> Option<(Function, Target)> {
    let mut function = original.clone();
    settings.apply_defaults(&mut function);
    let target = settings.function_target(&function, &mut Vec::new()).ok()?;
    Some((function, target))
}
