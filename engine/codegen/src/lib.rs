//! The code generator: a parsed module and options in, an assembly listing out.

mod cache;
mod emit;
mod incompatible;
mod limits;
mod listing;
mod options;
mod order;
pub mod pipeline;
pub mod trace;

use wavebolt_ir::{Diagnostic, Loc, Module};

pub use cache::Cache;
pub use listing::{FunctionListing, Listing};
pub use options::{DenormalMode, Options, Settings};
pub use wavebolt_report::Resources;

/// [`compile_with`] no cache.
pub fn compile(module: &Module, options: &Options) -> Listing {
    compile_with(module, options, None)
}

/// Compiles every function that has a body. One that cannot be compiled costs a diagnostic and is left out.
///
/// Functions in the `cache` are not compiled again, and the others are added to it.
pub fn compile_with(module: &Module, options: &Options, mut cache: Option<&mut Cache>) -> Listing {
    let settings = match Settings::new(module, options) {
        Ok(settings) => settings,
        Err(message) => {
            return Listing { diagnostics: vec![Diagnostic::error(Loc::default(), message)], ..Listing::default() };
        }
    };
    let (mut diagnostics, mut trace) = (Vec::new(), trace::Trace::default());
    let module = match limits::remove_oversized(module, &mut diagnostics) {
        Ok(module) => module,
        Err(error) => return Listing { diagnostics: vec![error], ..Listing::default() },
    };
    let module = &*incompatible::remove(&module, &settings, &mut diagnostics);
    let module = &*wavebolt_prepare::lower_module(module);
    let (spellings, mut compiled) = (emit::Spellings::of(module), Vec::new());

    let mut preserved = pipeline::Preserved::new();
    for id in order::callees_first(module, options.only_function.as_deref()) {
        let (name, warnings) = (&module.functions[id].name, diagnostics.len());
        if let Some(kept) = cache.as_mut().and_then(|it| it.take(name, compiled.len(), &spellings, &mut preserved)) {
            compiled.push(kept);
            continue;
        }
        let mut function = module.functions[id].clone();
        let machine = pipeline::run(module, &mut function, &settings, &mut diagnostics, &mut trace, &mut preserved);
        if let (Some(cache), Ok(machine)) = (&mut cache, &machine)
            && diagnostics.len() == warnings
        {
            cache.offer(name, machine, &preserved);
        }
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
    if let Some(cache) = cache {
        cache.keep(compiled);
    }
    listing.trace = trace;
    listing.diagnostics.append(&mut diagnostics);
    listing.diagnostics.sort_by_cached_key(|diagnostic| diagnostic.loc);
    listing
}
