//! The code generator: a parsed module and options in, an assembly listing out.

mod emit;
mod incompatible;
mod listing;
mod options;
mod order;
pub mod pipeline;
pub mod trace;

use wavebolt_ir::{Diagnostic, Loc, Module};

pub use listing::{FunctionListing, Listing};
pub use options::{DenormalMode, Options, Settings};
pub use wavebolt_report::Resources;

/// Compiles every function that has a body. One that cannot be compiled costs a diagnostic and is left out.
pub fn compile(module: &Module, options: &Options) -> Listing {
    let settings = match Settings::new(module, options) {
        Ok(settings) => settings,
        Err(message) => {
            return Listing { diagnostics: vec![Diagnostic::error(Loc::default(), message)], ..Listing::default() };
        }
    };
    let (mut diagnostics, mut trace) = (Vec::new(), trace::Trace::default());
    let module = &*incompatible::remove(module, &settings, &mut diagnostics);
    let module = &*wavebolt_prepare::lower_module(module);
    let (spellings, mut compiled) = (emit::Spellings::of(module), Vec::new());

    let mut preserved = pipeline::Preserved::new();
    for id in order::callees_first(module, options.only_function.as_deref()) {
        let mut function = module.functions[id].clone();
        let machine = pipeline::run(module, &mut function, &settings, &mut diagnostics, &mut trace, &mut preserved);
        match machine.and_then(|machine| emit::Compiled::new(function, machine, compiled.len(), &spellings)) {
            Ok(function) => compiled.push(function),
            Err(error) => {
                let function = &module.functions[id];
                let loc = if error.loc.line == 0 { function.loc } else { error.loc };
                diagnostics.push(Diagnostic { loc, ..error }.in_function(&function.name));
            }
        }
    }
    let mut listing = emit::listing(module, &settings, &compiled);
    listing.trace = trace;
    listing.diagnostics.append(&mut diagnostics);
    listing.diagnostics.sort_by_key(|diagnostic| diagnostic.loc);
    listing
}
