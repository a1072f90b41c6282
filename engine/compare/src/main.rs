//! `compare`: starts each function from llc's machine IR, runs Wavebolt's passes on it, and reports where the
//! result differs from llc's.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fs, panic};

use clap::Parser;
use wavebolt_compare::read::{Source, sources};
use wavebolt_compare::{canonical, llc};
use wavebolt_mir::{MachineFunction, Pass};

/// Passes are named as for llc's -stop-before: NAME, or NAME,N for the instance after N others.
#[derive(Parser)]
struct Options {
    /// IR files with `; LLC: flags` lines, or directories of them
    paths: Vec<PathBuf>,
    /// The first pass to run
    #[arg(long, default_value = "detect-dead-lanes")]
    from: String,
    /// The last pass to run; without it, assembly is compared
    #[arg(long)]
    to: Option<String>,
    /// Take every Nth file
    #[arg(long, default_value_t = 1)]
    every: usize,
    /// Start with the file after this many
    #[arg(long, default_value_t = 0)]
    skip: usize,
    /// Skip files of more bytes than this
    #[arg(long, default_value_t = u64::MAX)]
    max_bytes: u64,
    /// Only configurations whose flags contain this
    #[arg(long, default_value = "")]
    flags: String,
    /// Only this function
    #[arg(long)]
    function: Option<String>,
    /// Group differences by the first pass after which we differ from llc
    #[arg(long)]
    blame: bool,
    /// Show the differences of the smallest functions whose cause contains this
    #[arg(long)]
    show: Option<String>,
    /// How many functions to show
    #[arg(long, default_value_t = 3)]
    count: usize,
    /// Run the machine verifier after each pass
    #[arg(long)]
    verify: bool,
    /// Compare comments too
    #[arg(long)]
    comments: bool,
    /// Print each function after this pass
    #[arg(long)]
    print_after: Option<String>,
    /// List the functions that differ in this file, and show how beside it
    #[arg(long)]
    save: Option<PathBuf>,
    /// Only the functions that an earlier --save listed
    #[arg(long)]
    retry: Option<PathBuf>,
}

/// A function that did not come out as llc's did.
struct Difference {
    /// Its share of its file, as every file weighs the same.
    weight: f64,
    place: String,
    theirs: String,
    ours: String,
}

/// A pass of llc's that follows all of ours: starting from it compares printing alone.
const AFTER_ALL: &str = "stack-frame-layout";

/// Dumps are slow to make, so only this many functions of one configuration are traced.
const BLAMED_PER_FILE: usize = 3;

/// Every pass with the number of earlier ones that share its name.
fn pipeline() -> Vec<(Pass, usize)> {
    let passes = [wavebolt_ssa::PASSES, wavebolt_machine::PASSES].concat();
    let instance = |index: usize| passes[..index].iter().filter(|earlier| earlier.name == passes[index].name).count();
    (0..passes.len()).map(|index| (passes[index], instance(index))).collect()
}

fn position(pipeline: &[(Pass, usize)], name: &str) -> usize {
    if name == AFTER_ALL {
        return pipeline.len();
    }
    let (name, instance) =
        name.split_once(',').map_or((name, 0), |(name, n)| (name, n.parse().expect("an instance number")));
    pipeline
        .iter()
        .position(|(pass, n)| pass.name == name && *n == instance)
        .unwrap_or_else(|| panic!("no pass {name}"))
}

struct Comparison<'a> {
    options: &'a Options,
    passes: &'a [(Pass, usize)],
    total: usize,
    weight: f64,
    /// What each finished function of this configuration preserves.
    preserved: std::cell::RefCell<BTreeMap<String, wavebolt_mir::RegSet>>,
    /// The list that --retry names.
    earlier: Option<String>,
    causes: BTreeMap<String, Vec<Difference>>,
}

impl Comparison<'_> {
    fn configuration(&mut self, file: &Path, flags: &str, share: f64) {
        let (options, prefix) = (self.options, format!("{} --flags='{flags}' --function=", file.display()));
        if self.earlier.as_ref().is_some_and(|places| !places.contains(&prefix)) {
            return;
        }
        let start = llc::run(file, flags, &format!("-stop-before={}", options.from), false);
        let end =
            llc::run(file, flags, &options.to.as_ref().map_or(String::new(), |to| format!("-stop-after={to}")), false);
        let (bodies, states, sources) = (llc::function_bodies(&end), sources(&end, flags), sources(&start, flags));
        self.preserved.get_mut().clear();
        let has_calls = start.contains("SI_CALL") || start.contains("SI_TCRETURN");
        let (mut differing, weight) = (Vec::new(), share / sources.len() as f64);
        for (number, source) in sources.iter().enumerate() {
            let place = format!("{prefix}{}", source.name);
            let is_wanted = options.function.as_ref().is_none_or(|name| name == source.name)
                && self.earlier.as_ref().is_none_or(|places| places.contains(&format!("{place}\n")));
            let is_called = !is_wanted && has_calls && start.contains(&format!(", @{}, ", source.name));
            let result = (is_wanted || is_called)
                .then(|| panic::catch_unwind(panic::AssertUnwindSafe(|| self.compile(source, number))));
            let Some(result) = result.filter(|_| is_wanted) else { continue };
            let theirs = match options.to {
                Some(_) => states.get(number).and_then(|state| state.read().ok()).map(|f| canonical(&f)),
                None => bodies.get(source.name).map(|body| self.normalized(body)),
            };
            let Some(theirs) = theirs else { continue };
            self.total += 1;
            self.weight += weight;
            match result.unwrap_or_else(|_| Err("panic".into())) {
                Ok(ours) if ours == theirs => {}
                Ok(ours) => differing.push((source, Difference { weight, place, theirs, ours })),
                Err(ours) => self.record(
                    ours.chars().take(if ours.starts_with("cannot read") { 11 } else { 70 }).collect(),
                    Difference { weight, place, theirs, ours },
                ),
            }
        }
        differing.sort_by_key(|entry| entry.1.theirs.len());
        let blamed = &differing[..differing.len().min(if options.blame { BLAMED_PER_FILE } else { 0 })];

        let logs = llc::logs(file, flags, &blamed.iter().map(|entry| entry.0.name).collect::<Vec<_>>());
        let mut causes = Vec::new();
        for (index, (source, mut difference)) in differing.into_iter().enumerate() {
            if let Some(log) = logs.get(index) {
                causes.push(self.blame(source, log, &mut difference).unwrap_or_else(|| "printing".into()));
            }
            // The larger functions of a file are taken to share the causes of its smaller ones.
            self.record(causes.get(index % causes.len().max(1)).map_or("differs".into(), String::clone), difference);
        }
    }

    fn record(&mut self, cause: String, difference: Difference) {
        self.causes.entry(cause).or_default().push(difference);
    }

    /// Assembly without what depends on the function's place in its module.
    fn normalized(&self, body: &str) -> String {
        let lines = body
            .lines()
            .map(|line| if self.options.comments { line } else { line.split(';').next().unwrap_or("").trim_end() });
        let is_kept =
            |line: &&str| !line.trim().is_empty() && (!line.trim_start().starts_with('.') || line.starts_with(".LBB"));
        lines
            .filter(is_kept)
            .map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ").replace(" .L", " ") + "\n")
            .collect()
    }

    fn read(&self, source: &Source) -> Result<MachineFunction, String> {
        let mut f = source.read()?;
        f.info.options.verify = self.options.verify;
        let known = |name: &str| self.preserved.borrow().get(name).copied().filter(|_| name != source.name);
        wavebolt_machine::propagate_register_usage(&mut f, known);
        Ok(f)
    }

    fn compile(&self, source: &Source, number: usize) -> Result<String, String> {
        let mut f = self.read(source).map_err(|what| format!("cannot read {what}"))?;
        for (pass, _) in self.passes {
            pass.apply(&mut f).map_err(|error| error.to_string())?;
            if self.options.print_after.as_deref() == Some(pass.name) {
                println!("After {}: {f}", pass.name);
            }
        }
        if source.is_exact() {
            self.preserved.borrow_mut().insert(source.name.into(), wavebolt_machine::preserved_registers(&f));
        }
        match self.options.to {
            Some(_) => Ok(canonical(&f)),
            None => {
                Ok(self.normalized(&wavebolt_machine::print_body(&f, number).map_err(|error| error.to_string())?.text))
            }
        }
    }

    /// The pass from which on the function differs from llc's dumps. Puts both states after it in `difference`.
    fn blame(&self, source: &Source, log: &str, difference: &mut Difference) -> Option<String> {
        let (dumps, mut f): (_, MachineFunction) = (llc::dumps(log, source.name), self.read(source).ok()?);
        let states: Vec<MachineFunction> =
            self.passes.iter().map_while(|(pass, _)| pass.apply(&mut f).ok().map(|()| f.clone())).collect();
        let (mut cause, mut known) = (None, ("", String::new()));
        for ((pass, instance), state) in self.passes.iter().zip(&states).rev() {
            // Our allocator rewrites as it finishes.
            let name = if pass.name == "greedy" { "virtregrewriter" } else { pass.name };
            let nth = if pass.name == "greedy" { 2 * instance } else { *instance };
            let Some(dump) = dumps.iter().filter(|dump| dump.0 == name).nth(nth) else { continue };
            if known.0 != dump.1 {
                let Ok(theirs) = source.read_with_body(dump.1) else { continue };
                known = (dump.1, canonical(&theirs));
            }
            let ours = canonical(state);
            if known.1 == ours {
                break;
            }
            cause = Some((format!("{},{instance}", pass.name), known.1.clone(), ours));
        }
        cause.map(|(cause, theirs, ours)| {
            difference.theirs = theirs;
            difference.ours = ours;
            cause
        })
    }

    fn report(&mut self) {
        let mut causes: Vec<_> = self.causes.iter_mut().collect();
        let weight = |list: &[Difference]| list.iter().map(|difference| difference.weight).sum::<f64>();
        causes.sort_by(|a, b| weight(b.1).total_cmp(&weight(a.1)));
        causes.iter_mut().for_each(|(_, list)| list.sort_by_key(|d| (!d.theirs.starts_with("bb."), d.theirs.len())));
        let shown = |cause: &str, list: &[Difference], count: usize| -> String {
            let mut files = std::collections::BTreeSet::new();
            let distinct = list.iter().filter(|difference| files.insert(difference.place.split(' ').next()));
            let show = |Difference { place, theirs, ours, .. }: &Difference| {
                let diff = similar::TextDiff::from_lines(theirs, ours);
                format!("== {cause}: {place}\n{}", diff.unified_diff().context_radius(3))
            };
            distinct.take(count).map(show).collect()
        };
        match &self.options.show {
            Some(text) => causes
                .iter()
                .filter(|(cause, _)| cause.contains(text))
                .for_each(|(cause, list)| print!("{}", shown(cause, list, self.options.count))),
            None => causes
                .iter()
                .take(60)
                .for_each(|(cause, list)| println!("{:6.1} {:5}  {cause}", weight(list), list.len())),
        }
        if let Some(path) = &self.options.save {
            let places = causes.iter().flat_map(|(_, list)| list.iter()).map(|entry| format!("{}\n", entry.place));
            let diffs = causes.iter().map(|(cause, list)| shown(cause, list, 20));
            fs::write(path, places.collect::<String>()).expect("the list can be written");
            fs::write(path.with_extension("diff"), diffs.collect::<String>()).expect("the differences can be written");
        }
        let identical = self.total - causes.iter().map(|(_, list)| list.len()).sum::<usize>();
        println!(
            "{identical} of {} functions identical; {:.1} of {:.0} files differ",
            self.total,
            causes.iter().map(|(_, list)| weight(list)).sum::<f64>(),
            self.weight
        );
    }
}

fn main() {
    let options = Options::parse();
    let pipeline = pipeline();
    let end = options.to.as_ref().map_or(pipeline.len(), |to| position(&pipeline, to) + 1);
    let passes = &pipeline[position(&pipeline, &options.from)..end];
    let mut files = llc::files_in(&options.paths);
    files.retain(|file| file.extension().is_some_and(|e| e == "ll"));
    let earlier = options.retry.as_ref().map(|path| fs::read_to_string(path).expect("a list from --save"));
    let mut comparison = Comparison {
        options: &options,
        passes,
        total: 0,
        weight: 0.0,
        preserved: Default::default(),
        earlier,
        causes: BTreeMap::new(),
    };
    for file in files.iter().skip(options.skip).step_by(options.every) {
        let text =
            fs::read_to_string(file).ok().filter(|text| text.len() as u64 <= options.max_bytes).unwrap_or_default();
        for flags in
            text.lines().filter_map(|line| line.strip_prefix("; LLC: ")).filter(|flags| flags.contains(&options.flags))
        {
            comparison.configuration(file, flags, 1.0 / text.matches("; LLC: ").count() as f64);
        }
    }
    comparison.report();
}
