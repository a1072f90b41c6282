//! `compare-ir`: runs Wavebolt's IR passes, and names the first pass after which a function differs from llc's.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fs, panic};

use clap::Parser;
use wavebolt_compare::llc;
use wavebolt_ir::{AttrValue, Attributes, Flags, Function, Module, parse, print_function, verify_function};
use wavebolt_mir::{Os, Target};
use wavebolt_prepare::{Environment, PASSES, lower_module};

#[derive(Parser)]
struct Options {
    /// IR files with `; LLC: flags` lines, or directories of them
    paths: Vec<PathBuf>,
    /// Start from llc's IR before this pass
    #[arg(long)]
    from: Option<String>,
    /// Take every Nth file
    #[arg(long, default_value_t = 1)]
    every: usize,
    /// Skip files of more bytes than this
    #[arg(long, default_value_t = u64::MAX)]
    max_bytes: u64,
    /// Take at most this many configurations of each file
    #[arg(long, default_value_t = usize::MAX)]
    configurations: usize,
    /// Only configurations whose flags contain this
    #[arg(long, default_value = "")]
    flags: String,
    /// Show the differences of the smallest functions whose cause contains one of these
    #[arg(long, value_delimiter = ',')]
    show: Vec<String>,
    /// How many functions to show for each cause
    #[arg(long, default_value_t = 3)]
    count: usize,
    /// How many lines to show of each difference
    #[arg(long, default_value_t = 50)]
    lines: usize,
    /// Only run and verify our passes
    #[arg(long)]
    verify_only: bool,
}

struct Difference {
    file: PathBuf,
    place: String,
    theirs: String,
    ours: String,
}

const STOP: &str = "-stop-before=amdgpu-isel";

/// llc runs these on one loop or region at a time, and prints no whole function after them.
const NESTED: &[&str] = &["licm", "loop-reduce", "structurizecfg"];

/// A function's body without names, attributes and the metadata that selection does not read.
fn canonical(module: &Module, function: &Function) -> String {
    let mut f = function.clone();
    f.attrs = Attributes::default();
    f.params.iter_mut().for_each(|param| param.name = None);
    let kept = ["amdgpu.uniform", "amdgpu.noclobber"].map(|kind| f.cx.symbol(kind));
    for block in f.blocks().to_vec() {
        f.set_block_name(block, "");
        for inst in f.insts(block).collect::<Vec<_>>() {
            (f[inst].name, f[inst].call) = (None, None);
            // Promises not to wrap seldom reach the code, and would hide the differences that do.
            f[inst].flags -= Flags::NUW | Flags::NSW | Flags::NNEG | Flags::NUSW | Flags::INBOUNDS;
            let attached = std::mem::take(&mut f[inst].metadata);
            for kind in kept {
                attached
                    .iter()
                    .filter(|entry| entry.0 == kind)
                    .for_each(|(kind, node)| f[inst].metadata.set(kind, node));
            }
            if f[inst].is_phi() {
                // The order of a phi's entries does not reach the code.
                for from in function.blocks().iter().filter(|from| function[inst].blocks().contains(from)) {
                    f.remove_incoming(inst, *from).into_iter().for_each(|value| f.add_incoming(inst, value, *from));
                }
            }
        }
    }
    let is_kept = |word: &&str| !word.starts_with('!') || word.starts_with("!amdgpu.");
    // Neither the marks that keep an LDS block alive nor the flags of constant addresses reach the code.
    let text = print_function(module, &f).replace(" inbounds nuw (", " (").replace(" inbounds (", " (");
    text.lines()
        .skip(1)
        .filter(|line| !line.contains("@llvm.donothing"))
        .map(|line| line.split(' ').filter(is_kept).collect::<Vec<_>>().join(" ") + "\n")
        .collect()
}

/// The text of function `name` in `text`.
fn definition<'a>(text: &'a str, name: &str) -> Option<&'a str> {
    let heads = [format!("@{name}("), format!("@\"{name}\"(")];
    text.match_indices("\ndefine ").find_map(|(start, _)| {
        let rest = &text[start + 1..];
        let is_named = heads.iter().any(|head| rest.lines().next().is_some_and(|line| line.contains(head)));
        Some(&rest[..is_named.then(|| rest.find("\n}"))?? + 2])
    })
}

/// Reads a function that llc printed alone, taking its types and symbols from `context`.
fn read_dump(context: &str, dump: &str, name: &str) -> String {
    let is_reference = |word: &str, sigil| word.strip_prefix(sigil).is_some_and(|n| n.starts_with(char::is_numeric));
    let plain = |word: &str| match word {
        _ if is_reference(word, '#') => word.trim_start_matches(|c: char| c == '#' || c.is_numeric()).to_owned(),
        _ if is_reference(word, '!') => "!{}".to_owned() + word[1..].trim_start_matches(char::is_numeric),
        _ => word.to_owned(),
    };
    let own: String = dump.replace("!dbg", "!line").split_inclusive([' ', '\n']).map(plain).collect();
    let mut text = String::new();
    for line in context.lines() {
        match line.strip_prefix("define ") {
            Some(_) if line.contains(&format!("@{name}(")) => {}
            Some(_) => text += &format!("{line} unreachable }}\n"),
            None if line.starts_with(['@', '%', '!'])
                || line.starts_with("declare ")
                || line.starts_with("attributes ") =>
            {
                text += &format!("{line}\n");
            }
            None => {}
        }
    }
    let module = parse(&(text + &own)).module;
    module.function_named(name).map_or(String::new(), |id| canonical(&module, &module.functions[id]))
}

fn flag<'a>(flags: &'a str, name: &str) -> Option<&'a str> {
    flags.split_whitespace().rev().find_map(|word| word.trim_start_matches('-').strip_prefix(name)?.strip_prefix('='))
}

fn target(module: &Module, function: &Function, flags: &str) -> Option<Target> {
    let own = |name| function.attrs.string(name);
    let given = flags.split_whitespace().filter_map(|word| flag(word, "mattr"));
    let features: Vec<_> = own("target-features").into_iter().chain(given).collect();
    let os = Os::from_triple(flag(flags, "mtriple").unwrap_or(&module.triple));
    Target::new(os, own("target-cpu").or(flag(flags, "mcpu")).unwrap_or(""), &features.join(",")).ok()
}

struct Comparison<'a> {
    options: &'a Options,
    first: usize,
    total: usize,
    causes: BTreeMap<String, Vec<Difference>>,
}

impl Comparison<'_> {
    fn configuration(&mut self, file: &Path, text: &str, flags: &str) -> Option<()> {
        let module = match &self.options.from {
            Some(pass) => {
                parse(&llc::embedded_ir(&llc::run(file, flags, &format!("-stop-before={pass}"), false))).module
            }
            None => lower_module(&parse(text).module).into_owned(),
        };
        let end = if self.options.verify_only {
            String::new()
        } else {
            llc::embedded_ir(&llc::run(file, flags, STOP, false))
        };
        let (reference, mut log) = (parse(&end).module, None);
        for function in module.functions.values().filter(|function| function.has_body()) {
            let theirs = reference.function_named(&function.name).map(|id| &reference.functions[id]);
            let theirs = theirs.map(|theirs| canonical(&reference, theirs));
            let Some(theirs) = theirs.or(self.options.verify_only.then(String::new)) else { continue };
            let mut function = function.clone();
            for name in ["denormal-fp-math", "denormal-fp-math-f32"] {
                if let Some(mode) = flag(flags, name).filter(|_| !function.attrs.has(name)) {
                    function.attrs.set(name, AttrValue::String(format!("{mode},{mode}").into()));
                }
            }
            let env = Environment { module: &module, target: &target(&module, &function, flags)? };
            self.total += 1;
            let result = panic::catch_unwind(panic::AssertUnwindSafe(|| self.compile(function.clone(), env)));
            let place = format!("{flags} @{}", function.name);
            let (cause, theirs, ours) = match result.unwrap_or_else(|_| Err(("panic".into(), String::new()))) {
                Ok(ours) if ours == theirs || self.options.verify_only => continue,
                Ok(ours) => {
                    let log =
                        log.get_or_insert_with(|| llc::run(file, flags, &format!("{STOP} -print-after-all"), true));
                    self.blame(function, env, log, &end).unwrap_or(("last".into(), theirs, ours))
                }
                Err((cause, ours)) => (cause, String::new(), ours),
            };
            self.causes.entry(cause).or_default().push(Difference { file: file.into(), place, theirs, ours });
        }
        Some(())
    }

    fn compile(&self, mut f: Function, env: Environment<'_>) -> Result<String, (String, String)> {
        for pass in &PASSES[self.first..] {
            if let Err(error) = (pass.run)(&mut f, env).and_then(|()| verify_function(&f)) {
                return Err((format!("error in {}: {}", pass.name, error.message), print_function(env.module, &f)));
            }
        }
        Ok(canonical(env.module, &f))
    }

    /// The first pass after which the function differs from llc's dump of it, with both states.
    fn blame(&self, mut f: Function, env: Environment<'_>, log: &str, end: &str) -> Option<(String, String, String)> {
        let mut passes = PASSES[self.first..].iter().peekable();
        let name = f.name.clone();
        let dumps = log.split("*** IR Dump After ").filter_map(|dump| {
            let pass = dump.split_once(") ***")?.0.rsplit_once('(')?.1;
            Some((pass, definition(dump, &name)?))
        });
        let mut previous = "";
        // We lower the module before all else, so the states agree only once llc has done that too.
        let start = self.options.from.as_deref().unwrap_or("amdgpu-atomic-optimizer");
        while let Some(early) = passes.next_if(|ours| ours.name != start) {
            (early.run)(&mut f, env).ok()?;
        }
        for (pass, dump) in dumps.skip_while(|dump| dump.0 != start) {
            let mut cause = pass;
            let before = canonical(env.module, &f);
            if let Some(nested) = passes.next_if(|ours| NESTED.contains(&ours.name)) {
                (nested.run)(&mut f, env).ok()?;
                cause = nested.name;
            }
            if let Some(ours) = passes.next_if(|ours| ours.name == pass) {
                (ours.run)(&mut f, env).ok()?;
            }
            let ours = canonical(env.module, &f);
            if std::mem::replace(&mut previous, dump) != dump || ours != before {
                let theirs = read_dump(end, dump, &name);
                if theirs != ours && !theirs.is_empty() {
                    return Some((cause.into(), theirs, ours));
                }
            }
        }
        None
    }

    fn report(&mut self) {
        let options = self.options;
        let mut causes: Vec<_> = self.causes.iter_mut().collect();
        causes.sort_by_key(|(_, list)| std::cmp::Reverse(list.len()));
        let identical = self.total - causes.iter().map(|(_, list)| list.len()).sum::<usize>();
        for (cause, list) in &mut causes {
            list.sort_by_key(|difference| difference.theirs.len() + difference.ours.len());
            let mut files: Vec<(&Difference, usize)> = Vec::new();
            for difference in list.iter() {
                match files.iter_mut().find(|entry| entry.0.file == difference.file) {
                    Some(entry) => entry.1 += 1,
                    None => files.push((difference, 1)),
                }
            }
            files.sort_by_key(|entry| std::cmp::Reverse(entry.1));
            println!("{:6} in {:3} files  {cause}  {}", list.len(), files.len(), files[0].0.file.display());
            let count = if options.show.iter().any(|text| cause.contains(text)) { options.count } else { 0 };
            for (Difference { file, place, theirs, ours }, count) in files.into_iter().take(count) {
                println!("== {count} in {} {place}", file.display());
                let diff = similar::TextDiff::from_lines(theirs, ours).unified_diff().to_string();
                diff.lines().take(options.lines).for_each(|line| println!("{line:.170}"));
            }
        }
        println!(
            "{identical} of {} identical ({:.1}%)",
            self.total,
            100.0 * identical as f64 / self.total.max(1) as f64
        );
    }
}

fn main() {
    let options = Options::parse();
    let first = options.from.as_ref().map(|name| PASSES.iter().position(|pass| pass.name == name).expect("a pass"));
    let files = llc::files_in(&options.paths);
    let mut comparison = Comparison { options: &options, first: first.unwrap_or(0), total: 0, causes: BTreeMap::new() };
    for file in files.iter().step_by(options.every) {
        let text =
            fs::read_to_string(file).ok().filter(|text| text.len() as u64 <= options.max_bytes).unwrap_or_default();
        let lines = text.lines().filter_map(|line| line.strip_prefix("; LLC: "));
        let all: Vec<_> = lines.filter(|flags| flags.contains(&options.flags)).collect();
        for flags in all.iter().rev().step_by(all.len().div_ceil(options.configurations).max(1)) {
            comparison.configuration(file, &text, flags);
        }
    }
    comparison.report();
}
