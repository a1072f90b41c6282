//! The way of one function from IR to finished machine code. Each stage lists its passes, in llc's order.

use wavebolt_ir::{Diagnostic, Function, Loc, Module};
use wavebolt_mir::{MachineFunction, Pass};
use wavebolt_prepare::Environment;

use crate::Settings;

/// The machine passes, from just after instruction selection to the last.
pub fn machine_passes() -> impl Iterator<Item = &'static Pass> {
    const STAGES: &[&[Pass]] = &[wavebolt_ssa::PASSES, wavebolt_machine::PASSES];
    STAGES.iter().copied().flatten()
}

/// Compiles `function`, a copy of one of the module's, which is left as the IR passes made it.
pub fn run(
    module: &Module,
    function: &mut Function,
    settings: &Settings<'_>,
    warnings: &mut Vec<Diagnostic>,
) -> Result<MachineFunction, Diagnostic> {
    let target = settings.function_target(function, warnings)?;
    settings.apply_defaults(function);
    for pass in wavebolt_prepare::PASSES {
        (pass.run)(function, Environment { module, target: &target })?;
        if settings.options.verify {
            wavebolt_ir::verify_function(function).map_err(|error| after_pass(pass.name, error))?;
        }
    }
    let mut machine = wavebolt_select::select(module, function, &target, settings.passes).map_err(diagnose)?;
    machine_passes().try_for_each(|pass| pass.apply(&mut machine)).map_err(diagnose)?;
    Ok(machine)
}

fn after_pass(pass: &str, error: Diagnostic) -> Diagnostic {
    Diagnostic::error(error.loc, format!("internal error: after {pass}: {}", error.message))
}

pub(crate) fn diagnose(error: wavebolt_mir::Error) -> Diagnostic {
    Diagnostic::error(Loc { line: error.line, column: error.column }, error.to_string())
}
