//! Prints finished functions and the module around them, framed as llc frames them.

#[macro_use]
mod text;

mod body;
mod inline_asm;
mod usage;

use rustc_hash::FxHashSet;
use wavebolt_ir::{Diagnostic, Function, Linkage, Module, SymbolProperties, Visibility};
use wavebolt_mir::MachineFunction;

use crate::pipeline::diagnose;
use crate::{FunctionListing, Listing, Resources, Settings};
use body::Body;
use text::{Text, printable};
use usage::Usage;

pub struct Emitter<'a> {
    /// The symbols with private linkage, which get the assembler's local prefix.
    private: FxHashSet<&'a str>,
    out: Text,
    functions: Vec<FunctionListing>,
}

impl<'a> Emitter<'a> {
    pub fn new(module: &'a Module, _: &'a Settings<'a>) -> Emitter<'a> {
        let functions = module.functions.values().map(|function| (&function.name, &function.properties));
        let symbols = functions.chain(module.globals.values().map(|global| (&global.name, &global.properties)));
        let private = symbols.filter(|symbol| symbol.1.linkage == Linkage::Private).map(|symbol| &**symbol.0).collect();
        Emitter { private, out: Text::default(), functions: Vec::new() }
    }

    fn spell(&self, name: &str) -> String {
        if self.private.contains(name) { text::symbol(&format!(".L{name}")) } else { text::symbol(name) }
    }

    pub fn function(&mut self, function: &Function, f: &MachineFunction) -> Result<(), Diagnostic> {
        let (number, name) = (self.functions.len(), self.spell(&function.name));
        let body = Body::new(f, number, |name| self.spell(name));
        body.check().map_err(diagnose)?;
        let (first_line, out) = (self.out.len(), &mut self.out);
        out.section(".text");
        let mut directives = binding(&name, &function.properties);
        directives.push(format!(".p2align\t{}", if f.info.convention.is_entry() { 8 } else { 2 }));
        for (index, directive) in directives.iter().enumerate() {
            line!(out, "\t{directive}");
            if index == 0 {
                out.comment(format_args!("-- Begin function {}", printable(&function.name)));
            }
        }
        line!(out, "\t.type\t{name},@function");
        line!(out, "{name}:");
        out.comment(format_args!("@{}", printable(&function.name)));
        body.print(out);
        line!(out, ".Lfunc_end{number}:");
        line!(out, "\t.size\t{name}, .Lfunc_end{number}-{name}");
        out.comment_line(format_args!("-- End function"));
        let (usage, target) = (Usage::of(f), &f.target);
        let by_registers = target.occupancy_with_vgprs(usage.total_vgprs(target));
        let resources = Resources {
            vgprs: usage.vgprs,
            agprs: usage.agprs,
            sgprs: usage.total_sgprs(target),
            scratch_bytes: usage.stack_bytes,
            lds_bytes: f.info.lds_bytes,
            code_bytes: usage::code_bytes(f),
            occupancy: by_registers.min(target.occupancy_with_sgprs(usage.total_sgprs(target))),
        };
        line!(out, "; codeLenInByte = {}", resources.code_bytes);
        line!(out, "; TotalNumSgprs: {}", resources.sgprs);
        line!(out, "; NumVgprs: {}", resources.vgprs);
        line!(out, "; ScratchSize: {}", resources.scratch_bytes);
        self.functions.push(FunctionListing { name: function.name.clone(), lines: first_line..out.len(), resources });
        Ok(())
    }

    pub fn finish(self) -> Listing {
        Listing { text: self.out.text, origins: self.out.origins, functions: self.functions, diagnostics: Vec::new() }
    }
}

/// The directives that give a defined symbol its visibility and binding.
fn binding(name: &str, properties: &SymbolProperties) -> Vec<String> {
    let visibility = (properties.visibility != Visibility::Default).then(|| properties.visibility.keyword());
    let linkage = match properties.linkage {
        Linkage::Private | Linkage::Internal => None,
        Linkage::External | Linkage::Appending => Some("globl"),
        _ => Some("weak"),
    };
    visibility.into_iter().chain(linkage).map(|directive| format!(".{directive}\t{name}")).collect()
}
