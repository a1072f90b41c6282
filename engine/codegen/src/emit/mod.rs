//! Prints finished functions and the module around them, framed as llc frames them.
//!
//! A function's descriptor depends on what its callees use, so nothing is printed until all have been compiled.

#[macro_use]
mod text;

mod arguments;
mod data;
mod descriptor;
mod hsa;
mod kernel_code;
mod program;
mod registers;
mod totals;
mod yaml;

use rustc_hash::FxHashMap;
use wavebolt_ir::{Diagnostic, Function, Linkage, Module, SymbolProperties, Visibility};
use wavebolt_machine::{Body, Usage, print_body};
use wavebolt_mir::{Feature, FunctionInfo, Generation, MachineFunction, Os, Setting, Target};

use crate::pipeline::diagnose;
use crate::{FunctionListing, Listing, Settings};
use program::Program;
use text::{Text, printable, symbol};

/// What is kept of a function once it has been compiled.
pub struct Compiled {
    /// Without its body.
    ir: Function,
    info: FunctionInfo,
    target: Target,
    usage: Usage,
    body: Body,
}

/// The symbols that the assembler knows by another name: private ones, and those that need quotes.
pub struct Spellings<'a>(FxHashMap<&'a str, String>);

impl Spellings<'_> {
    pub fn of(module: &Module) -> Spellings<'_> {
        let functions = module.functions.values().map(|function| (&*function.name, &function.properties));
        let symbols = functions.chain(module.globals.values().map(|global| (&*global.name, &global.properties)));
        Spellings(
            symbols
                .map(|(name, properties)| (name, spell(name, properties)))
                .filter(|entry| entry.0 != entry.1)
                .collect(),
        )
    }

    fn print(&self, machine: &mut MachineFunction, number: usize) -> Result<Body, Diagnostic> {
        for name in machine.symbols.values_mut() {
            if let Some(spelling) = self.0.get(name.as_str()) {
                name.clone_from(spelling);
            }
        }
        print_body(machine, number).map_err(diagnose)
    }
}

impl Compiled {
    /// `number` counts the functions compiled before it, and goes into its labels.
    pub fn new(
        mut ir: Function,
        mut machine: MachineFunction,
        number: usize,
        spellings: &Spellings<'_>,
    ) -> Result<Compiled, Diagnostic> {
        let usage = Usage::of(&machine);
        let body = spellings.print(&mut machine, number)?;
        ir.drop_body();
        Ok(Compiled { ir, info: machine.info, target: machine.target, usage, body })
    }

    pub fn name(&self) -> &str {
        &self.ir.name
    }

    /// Prints its labels again, for another place in the listing.
    pub fn renumber(
        &mut self,
        mut machine: MachineFunction,
        number: usize,
        spellings: &Spellings<'_>,
    ) -> Result<(), Diagnostic> {
        self.body.text = spellings.print(&mut machine, number)?.text;
        Ok(())
    }

    pub fn move_lines(&mut self, new_line: impl Fn(u32) -> u32) {
        self.ir.loc.line = new_line(self.ir.loc.line);
        self.body.origins.iter_mut().for_each(|origin| origin.line = new_line(origin.line));
    }
}

pub fn listing(module: &Module, settings: &Settings<'_>, compiled: &[Compiled]) -> Listing {
    let (target, version, target_id) =
        (&settings.target, settings.passes.code_object_version, target_id(settings, compiled));
    let (mut out, mut functions, mut diagnostics) = (Text::default(), Vec::new(), Vec::new());
    let framing = 200 * compiled.len();
    out.origins.reserve(compiled.iter().map(|function| function.body.origins.len()).sum::<usize>() + framing);
    out.text.reserve(compiled.iter().map(|function| function.body.text.len()).sum::<usize>() + 40 * framing);
    let has_loader = matches!(target.os(), Os::AmdHsa | Os::AmdPal);
    if has_loader {
        line!(out, "\t.amdgcn_target \"{target_id}\"");
    }
    if target.os() == Os::AmdHsa {
        line!(out, "\t.amdhsa_code_object_version {version}");
    }
    module.inline_asm.iter().flat_map(|text| text.lines()).for_each(|text| line!(out, "{text}"));
    let sums = totals::of(module, compiled);
    let programs: Vec<Program<'_>> =
        compiled.iter().zip(&sums).map(|(function, sums)| Program::new(function, sums.all)).collect();
    for (number, program) in programs.iter().enumerate() {
        let (first_line, ir) = (out.len(), &program.function.ir);
        diagnostics.extend(program.excess().map(|message| Diagnostic::error(ir.loc, message).in_function(&ir.name)));
        if !has_loader {
            registers::print_config(program, &mut out);
        }
        print_function(program, &sums[number], number, &mut out);
        functions.push(FunctionListing {
            name: program.function.ir.name.clone(),
            lines: first_line..out.len(),
            resources: program.resources(),
        });
    }
    if has_loader {
        pad_code(target, &mut out);
    }
    let (most, section) = (totals::maximums(compiled), out.present_section());
    out.section(".section\t.AMDGPU.gpr_maximums,\"\",@progbits");
    for (name, count) in
        [("vgpr", most.vgprs), ("agpr", most.agprs), ("sgpr", most.sgprs), ("named_barrier", most.named_barriers)]
    {
        line!(out, "\t.set amdgpu.max_num_{name}, {count}");
    }
    out.section(if section.is_empty() { ".text" } else { &section });
    data::print(module, has_loader, &mut out, &mut diagnostics);
    for ident in
        module.named_metadata("llvm.ident").iter().filter_map(|&node| module.cx.md_string(wavebolt_ir::Md::Node(node)))
    {
        line!(out, "\t.ident\t{}", data::quoted(ident.as_bytes()));
    }
    out.section(".section\t\".note.GNU-stack\",\"\",@progbits");
    match target.os() {
        Os::AmdHsa => hsa::print(module, &programs, &target_id, version, &mut out),
        _ => line!(out, "\t.amd_amdgpu_isa \"{target_id}\""),
    }
    if target.os() == Os::AmdPal {
        registers::print_pal(&programs, &mut out);
    }
    Listing { text: out.text, origins: out.origins, functions, diagnostics, ..Listing::default() }
}

fn print_function(program: &Program<'_>, sums: &totals::Sums, number: usize, out: &mut Text) {
    let Compiled { ir, body, .. } = program.function;
    let (properties, name) = (&ir.properties, spell(&ir.name, &ir.properties));
    let kernel_os = ir.conv.is_kernel().then(|| program.target.os());
    let align = properties.align.unwrap_or(1).max(if ir.conv.is_entry() { 256 } else { 4 });
    let section = code_section(&name, properties);
    out.section(&section);
    let directives = visibility(&name, properties).into_iter().chain(binding(&name, properties));
    for (index, directive) in directives.chain([format!(".p2align\t{}", align.ilog2())]).enumerate() {
        line!(out, "\t{directive}");
        if index == 0 {
            out.comment(format_args!("-- Begin function {}", printable(&ir.name)));
        }
    }
    line!(out, "\t.type\t{name},@function");
    if kernel_os == Some(Os::Mesa3d) {
        line!(out, "\t.amdgpu_hsa_kernel {name}");
    }
    line!(out, "{name}:");
    out.comment(format_args!("@{}", printable(&ir.name)));
    if kernel_os == Some(Os::Mesa3d) {
        kernel_code::print(program, out);
    }
    out.text.push_str(&body.text);
    out.origins.extend(&body.origins);
    if kernel_os == Some(Os::AmdHsa) {
        descriptor::print(program, &name, out);
        out.section(&section);
    }
    line!(out, ".Lfunc_end{number}:");
    line!(out, "\t.size\t{name}, .Lfunc_end{number}-{name}");
    out.comment_line(format_args!("-- End function"));
    sums.print(out);
    program.print_comments(out);
}

/// A function in a comdat has a section of its own, so that the linker can drop it.
fn code_section(name: &str, properties: &SymbolProperties) -> String {
    let own = properties.section.as_deref().map(symbol);
    match (own, properties.comdat.as_deref().map(symbol)) {
        (own, Some(group)) => {
            let own = own.unwrap_or_else(|| symbol(&format!(".text.{}", name.trim_matches('"'))));
            format!(".section\t{own},\"axG\",@progbits,{group},comdat")
        }
        (Some(own), _) if own != ".text" => format!(".section\t{own},\"ax\",@progbits"),
        _ => ".text".into(),
    }
}

/// Instruction prefetch must find something harmless past the last function.
fn pad_code(target: &Target, out: &mut Text) {
    const S_CODE_END: u32 = 0xbf9f_0000;
    const S_NOP: u32 = 0xbf80_0000;
    let (log2_line, lines, filler) = match target.generation() {
        _ if target.has(Feature::Gfx90aInsts) => (6, 16, S_NOP),
        Generation::Gfx10 => (6, 3, S_CODE_END),
        Generation::Gfx11 | Generation::Gfx12 => (7, 3, S_CODE_END),
        _ => return,
    };
    out.section(".text");
    line!(out, "\t.p2alignl {log2_line}, {filler}");
    line!(out, "\t.fill {}, 4, {filler}", (lines << log2_line) / 4);
}

/// The triple in four fields, the processor, and the settings that the code depends on.
fn target_id(settings: &Settings<'_>, compiled: &[Compiled]) -> String {
    let mut fields: Vec<&str> = settings.triple.splitn(4, '-').collect();
    if let [_, os] = fields[..]
        && Os::from_triple(settings.triple) != Os::Unknown
    {
        fields = vec![fields[0], "", os];
    }
    fields.iter_mut().filter(|field| field.is_empty()).for_each(|field| *field = "unknown");
    if let [_, _, os] = &mut fields[..]
        && os.starts_with("mingw")
    {
        *os = "windows";
        fields.push("gnu");
    }
    fields.resize(4, "");
    // With no -mcpu, the functions' own processor is the only one that the code can be assembled for.
    let target = compiled
        .first()
        .map(|function| &function.target)
        .filter(|_| settings.options.cpu.is_empty())
        .unwrap_or(&settings.target);
    let mut id = format!("{}-{}", fields.join("-"), target.processor().name);
    for (name, setting) in [("sramecc", target.sramecc()), ("xnack", target.xnack())] {
        if matches!(setting, Setting::On | Setting::Off) && target.os() == Os::AmdHsa {
            id += &format!(":{name}{}", if setting == Setting::On { '+' } else { '-' });
        }
    }
    id
}

fn spell(name: &str, properties: &SymbolProperties) -> String {
    symbol(&format!("{}{name}", if properties.linkage == Linkage::Private { ".L" } else { "" }))
}

fn visibility(name: &str, properties: &SymbolProperties) -> Option<String> {
    (properties.visibility != Visibility::Default).then(|| format!(".{}\t{name}", properties.visibility.keyword()))
}

fn binding(name: &str, properties: &SymbolProperties) -> Option<String> {
    match properties.linkage {
        Linkage::Private | Linkage::Internal => None,
        Linkage::External | Linkage::Appending => Some(format!(".globl\t{name}")),
        _ => Some(format!(".weak\t{name}")),
    }
}
