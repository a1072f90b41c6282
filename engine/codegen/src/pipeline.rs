//! The way of one function from IR to finished machine code. Each stage lists its passes, in llc's order.

use wavebolt_ir::{Diagnostic, Function, Loc, Module, print_function};
use wavebolt_mir::{MachineFunction, Pass};
use wavebolt_prepare::Environment;

use crate::Settings;
use crate::trace::{self, Trace};

/// For each callable function compiled so far, the registers that a call to it leaves alone.
pub type Preserved = std::collections::HashMap<String, wavebolt_mir::RegSet>;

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
    trace: &mut Trace,
    preserved: &mut Preserved,
) -> Result<MachineFunction, Diagnostic> {
    let target = settings.function_target(function, warnings)?;
    settings.apply_defaults(function);
    let options = settings.options;
    trace.after(trace::INPUT, &function.name, options, || print_function(module, function));
    for pass in wavebolt_prepare::PASSES {
        (pass.run)(function, Environment { module, target: &target })?;
        trace.after(pass.name, &function.name, options, || print_function(module, function));
        if options.verify {
            wavebolt_ir::verify_function(function).map_err(|error| after_pass(pass.name, error))?;
        }
    }
    let mut machine = wavebolt_select::select(module, function, &target, settings.passes).map_err(diagnose)?;
    trace.choices.append(&mut machine.info.choices);
    trace.after(trace::SELECTION, &function.name, options, || machine.to_string());
    if machine.info.uses_unallocated_lds {
        let message = "no kernel allocates the LDS that this function uses, so it traps";
        warnings.push(Diagnostic::warning(function.loc, message).in_function(&function.name));
    }
    wavebolt_machine::propagate_register_usage(&mut machine, |name| preserved.get(name).cloned());
    for pass in machine_passes() {
        pass.apply(&mut machine).map_err(diagnose)?;
        trace.after(pass.name, &function.name, options, || machine.to_string());
    }
    // The linker may pick another definition of anything weak.
    if !function.conv.is_entry()
        && (function.properties.linkage.is_local() || function.properties.linkage == wavebolt_ir::Linkage::External)
    {
        preserved.insert(function.name.clone(), wavebolt_machine::preserved_registers(&machine));
    }
    Ok(machine)
}

fn after_pass(pass: &str, error: Diagnostic) -> Diagnostic {
    Diagnostic::error(error.loc, format!("internal error: after {pass}: {}", error.message))
}

pub(crate) fn diagnose(error: wavebolt_mir::Error) -> Diagnostic {
    Diagnostic::error(Loc { line: error.line, column: error.column }, error.to_string())
}
