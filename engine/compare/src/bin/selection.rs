//! `compare-selection`: selects instructions for llc's own prepared IR, and groups the functions that come out
//! differently by the first instruction that differs. A difference that the later passes erase does not count.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::{fs, panic};

use clap::Parser;
use wavebolt_compare::read::{Source, sources};
use wavebolt_compare::{canonical, llc};
use wavebolt_mir::MachineFunction;

#[derive(Parser)]
struct Options {
    /// IR files with `; LLC: flags` lines, or directories of them
    paths: Vec<PathBuf>,
    /// Take every Nth file
    #[arg(long, default_value_t = 1)]
    every: usize,
    /// Skip files of more bytes than this
    #[arg(long, default_value_t = u64::MAX)]
    max_bytes: u64,
    /// Only configurations whose flags contain this
    #[arg(long, default_value = "")]
    flags: String,
    /// Write each difference, under its cause, to this file
    #[arg(long)]
    report: Option<PathBuf>,
    /// Compare only the functions that this earlier report lists
    #[arg(long)]
    again: Option<PathBuf>,
}

struct Difference {
    /// Each file weighs one, shared among its functions.
    weight: f64,
    place: String,
    text: String,
}

/// The function after as many later passes as can be run on it.
fn outcome(mut f: MachineFunction) -> String {
    let _ = wavebolt_ssa::PASSES.iter().try_for_each(|pass| pass.apply(&mut f));
    let in_ssa_form = canonical(&f);
    let finished = wavebolt_machine::PASSES.iter().try_for_each(|pass| pass.apply(&mut f));
    let code = |line: &str| line.split(';').next().unwrap_or_default().trim().to_owned();
    let lines = |text: String| text.lines().map(code).filter(|line| !line.is_empty()).map(|line| line + "\n").collect();
    finished.and_then(|()| wavebolt_machine::print_body(&f, 0)).map_or(in_ssa_form, |body| lines(body.text))
}

fn opcodes(text: &str) -> Vec<&str> {
    let is_opcode = |word: &&str| word.starts_with(|c: char| c.is_ascii_uppercase());
    let is_real =
        |word: &&str| !["COPY", "IMPLICIT_DEF", "REG_SEQ", "S_MOV", "V_MOV"].iter().any(|it| word.starts_with(it));
    text.lines().filter_map(|line| line.split([' ', '.']).find(is_opcode)).filter(is_real).collect()
}

fn cause(theirs: &str, ours: &str) -> String {
    let (theirs, ours) = (opcodes(theirs), opcodes(ours));
    let surplus = |a: &[&str], b: &[&str]| {
        let count = |list: &[&str], opcode: &str| list.iter().filter(|it| **it == opcode).count();
        a.iter().find(|opcode| count(a, opcode) > count(b, opcode)).map(|opcode| opcode.to_string())
    };
    match (surplus(&theirs, &ours), surplus(&ours, &theirs)) {
        (Some(missing), _) => format!("llc has {missing}"),
        (_, Some(extra)) => format!("extra {extra}"),
        _ if theirs != ours => "order".into(),
        _ => "operands".into(),
    }
}

/// The cause and the text of each function's difference, if it has one.
fn configuration(
    file: &Path,
    flags: &str,
    is_wanted: &dyn Fn(&str) -> bool,
) -> Vec<(String, Option<(String, String)>)> {
    let state = llc::run(file, flags, "-stop-before=si-fix-sgpr-copies", false);
    let module = wavebolt_ir::parse(&llc::embedded_ir(&state)).module;
    let compare = |theirs: MachineFunction| {
        let function = &module.functions[module.function_named(&theirs.name)?];
        let ours = match wavebolt_select::select(&module, function, &theirs.target, theirs.info.options) {
            Ok(ours) => ours,
            Err(error) => return Some((error.to_string().chars().take(70).collect(), error.to_string())),
        };
        let (their_text, our_text) = (canonical(&theirs), canonical(&ours));
        let diff = |a: &str, b: &str| similar::TextDiff::from_lines(a, b).unified_diff().context_radius(2).to_string();
        let ends = (their_text != our_text).then(|| (outcome(theirs), outcome(ours))).filter(|(a, b)| a != b)?;
        Some((cause(&their_text, &our_text), format!("{}--\n{their_text}--\n{our_text}", diff(&ends.0, &ends.1))))
    };

    let guarded = |f| {
        panic::catch_unwind(panic::AssertUnwindSafe(|| compare(f))).unwrap_or(Some(("panic".into(), String::new())))
    };
    let outcome = |source: Source| {
        let place = format!("{} {flags} @{}", file.display(), source.name);
        let difference = if is_wanted(&place) { guarded(source.read().ok()?) } else { None };
        Some((place, difference))
    };
    sources(&state, flags).into_iter().filter_map(outcome).collect()
}

fn main() {
    let options = Options::parse();
    let mut causes: BTreeMap<String, Vec<Difference>> = BTreeMap::new();
    let mut files = 0.0;
    let earlier = options.again.map(|path| fs::read_to_string(path).expect("the earlier report is readable"));
    let listed =
        earlier.as_ref().map(|text| text.lines().filter_map(|line| line.strip_prefix("== ")?.rsplit(" | ").next()));
    let listed: Option<BTreeSet<&str>> = listed.map(Iterator::collect);
    let is_wanted = |start: &str| {
        listed.as_ref().is_none_or(|all| all.range(start..).next().is_some_and(|it| it.starts_with(start)))
    };
    for file in llc::files_in(&options.paths).iter().step_by(options.every) {
        let text =
            fs::read_to_string(file).ok().filter(|text| text.len() as u64 <= options.max_bytes).unwrap_or_default();
        if !is_wanted(&file.to_string_lossy()) {
            files += f64::from(!text.is_empty());
            continue;
        }
        let flags =
            text.lines().filter_map(|line| line.strip_prefix("; LLC: ")).filter(|flags| flags.contains(&options.flags));
        let functions: Vec<_> = flags.flat_map(|flags| configuration(file, flags, &is_wanted)).collect();
        let weight = 1.0 / functions.len() as f64;
        files += f64::from(!functions.is_empty());
        for (place, (cause, text)) in functions.into_iter().filter_map(|(place, found)| Some((place, found?))) {
            causes.entry(cause).or_default().push(Difference { weight, place, text });
        }
    }
    let weight = |list: &[Difference]| 100.0 * list.iter().map(|it| it.weight).sum::<f64>() / files;
    let mut causes: Vec<_> = causes.into_iter().collect();
    causes.sort_by(|a, b| weight(&b.1).total_cmp(&weight(&a.1)));
    causes.iter().take(40).for_each(|(cause, list)| println!("{:5.1}%  {cause}", weight(list)));
    println!("{:.1}% the same", 100.0 - causes.iter().map(|(_, list)| weight(list)).sum::<f64>());
    if let Some(path) = options.report {
        let entries = causes.iter().flat_map(|(cause, list)| {
            list.iter().map(move |it| format!("== {cause} | {:.3} | {}\n{}\n", it.weight, it.place, it.text))
        });
        fs::write(path, entries.collect::<String>()).expect("the report is writable");
    }
}
