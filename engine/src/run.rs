//! Running a source's functions beside their assembly.

use rustc_hash::FxHashMap;
use wavebolt_codegen::{Options, Settings};
use wavebolt_sim::{Outcome, Program, Skip};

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
        Ok(self.module.functions.values().filter(|it| it.has_body()).map(move |original| {
            let mut function = original.clone();
            settings.apply_defaults(&mut function);
            let outcome = settings.function_target(&function, &mut Vec::new()).map_or(
                Outcome::Skipped(Skip::NoAssembly),
                |target| {
                    let key = ["target-cpu", "target-features"].map(|name| original.attrs.string(name));
                    let program = programs.entry(key).or_insert_with(|| Program::parse(assembly, &target));
                    wavebolt_sim::check(&self.module, &function, &target, program, seed)
                },
            );
            (original.name.as_str(), outcome)
        }))
    }
}
