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
    /// Compare comments too
    #[arg(long)]
    comments: bool,
    /// Print each function after this pass
    #[arg(long)]
    print_after: Option<String>,
}

/// A function that did not come out as llc's did.
struct Difference {
    place: String,
    theirs: String,
    ours: String,
}

/// A pass of llc's that follows all of ours: starting from it compares printing alone.
const AFTER_ALL: &str = "stack-frame-layout";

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
    causes: BTreeMap<String, Vec<Difference>>,
}

impl Comparison<'_> {
    fn configuration(&mut self, file: &Path, flags: &str) {
        let options = self.options;
        let start = llc::run(file, flags, &format!("-stop-before={}", options.from), false);
        let end =
            llc::run(file, flags, &options.to.as_ref().map_or(String::new(), |to| format!("-stop-after={to}")), false);
        let (bodies, states) = (llc::function_bodies(&end), sources(&end, flags));
        let mut log = None;
        for (number, source) in sources(&start, flags).iter().enumerate() {
            let theirs = match options.to {
                _ if options.function.as_ref().is_some_and(|name| name != source.name) => continue,
                Some(_) => states.get(number).and_then(|state| state.read().ok()).map(|f| canonical(&f)),
                None => bodies.get(source.name).map(|body| self.normalized(body)),
            };
            let Some(theirs) = theirs else { continue };
            self.total += 1;
            let result = panic::catch_unwind(panic::AssertUnwindSafe(|| self.compile(source, number)));
            let (cause, theirs, ours) = match result.unwrap_or_else(|_| Err("panic".into())) {
                Ok(ours) if ours == theirs => continue,
                Ok(ours) if options.blame => {
                    let log = log.get_or_insert_with(|| self.log(file, flags));
                    self.blame(source, log).unwrap_or(("printing".into(), theirs, ours))
                }
                Ok(ours) => ("differs".into(), theirs, ours),
                Err(error) => (error.chars().take(100).collect(), theirs, error),
            };
            let place = format!("{} --flags='{flags}' --function={}", file.display(), source.name);
            self.causes.entry(cause).or_default().push(Difference { place, theirs, ours });
        }
    }

    fn log(&self, file: &Path, flags: &str) -> String {
        let names: Vec<&str> = self.passes.iter().map(|(pass, _)| pass.name).collect();
        llc::run(file, flags, &format!("-print-after={},virtregrewriter", names.join(",")), true)
    }

    /// Assembly without what depends on the function's place in its module.
    fn normalized(&self, body: &str) -> String {
        let lines = body
            .lines()
            .map(|line| if self.options.comments { line } else { line.split(';').next().unwrap_or("").trim_end() });
        let is_kept =
            |line: &&str| !line.trim().is_empty() && (!line.trim_start().starts_with('.') || line.starts_with(".LBB"));
        lines.filter(is_kept).map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ") + "\n").collect()
    }

    fn compile(&self, source: &Source, number: usize) -> Result<String, String> {
        let mut f = source.read().map_err(|what| format!("cannot read {what}"))?;
        for (pass, _) in self.passes {
            pass.apply(&mut f).map_err(|error| error.to_string())?;
            if self.options.print_after.as_deref() == Some(pass.name) {
                println!("After {}: {f}", pass.name);
            }
        }
        match self.options.to {
            Some(_) => Ok(canonical(&f)),
            None => {
                Ok(self.normalized(&wavebolt_machine::print_body(&f, number).map_err(|error| error.to_string())?.text))
            }
        }
    }

    /// The first pass after which the function differs from llc's dump of it, with both states.
    fn blame(&self, source: &Source, log: &str) -> Option<(String, String, String)> {
        let (dumps, mut f): (_, MachineFunction) = (llc::dumps(log, source.name), source.read().ok()?);
        self.passes.iter().find_map(|(pass, instance)| {
            pass.apply(&mut f).ok()?;
            // Our allocator rewrites as it finishes, and has no run of its own for whole-wave registers.
            let (name, nth) =
                if pass.name == "greedy" { ("virtregrewriter", 2 * instance) } else { (pass.name, *instance) };
            let dump = dumps.iter().filter(|dump| dump.0 == name).nth(nth)?;
            let (theirs, ours) = (canonical(&source.read_with_body(dump.1).ok()?), canonical(&f));
            (theirs != ours).then(|| (format!("{},{instance}", pass.name), theirs, ours))
        })
    }

    fn report(&mut self) {
        let mut causes: Vec<_> = self.causes.iter_mut().collect();
        causes.sort_by_key(|(_, list)| std::cmp::Reverse(list.len()));
        causes.iter_mut().for_each(|(_, list)| list.sort_by_key(|difference| difference.theirs.len()));
        for (cause, list) in
            causes.iter().filter(|(cause, _)| self.options.show.as_ref().is_some_and(|text| cause.contains(text)))
        {
            let mut files = Vec::new();
            let is_new = |difference: &&Difference| {
                let file = difference.place.split(' ').next().unwrap_or("").to_owned();
                !files.contains(&file) && (files.push(file), true).1
            };
            for Difference { place, theirs, ours } in list.iter().filter(is_new).take(self.options.count) {
                println!(
                    "== {cause}: {place}\n{}",
                    similar::TextDiff::from_lines(theirs, ours).unified_diff().context_radius(4)
                );
            }
        }
        for (cause, list) in causes.iter().take(if self.options.show.is_some() { 0 } else { 40 }) {
            println!("{:6}  {cause}  {}", list.len(), list[0].place);
        }
        let identical = self.total - causes.iter().map(|(_, list)| list.len()).sum::<usize>();
        println!(
            "{identical} of {} identical ({:.1}%)",
            self.total,
            100.0 * identical as f64 / self.total.max(1) as f64
        );
    }
}

fn main() {
    let options = Options::parse();
    let pipeline = pipeline();
    let end = options.to.as_ref().map_or(pipeline.len(), |to| position(&pipeline, to) + 1);
    let passes = &pipeline[position(&pipeline, &options.from)..end];
    let list = |path: &PathBuf| {
        fs::read_dir(path).map_or(vec![path.clone()], |entries| entries.flatten().map(|entry| entry.path()).collect())
    };
    let mut files: Vec<PathBuf> =
        options.paths.iter().flat_map(list).filter(|file| file.extension().is_some_and(|e| e == "ll")).collect();
    files.sort();
    let mut comparison = Comparison { options: &options, passes, total: 0, causes: BTreeMap::new() };
    for file in files.iter().step_by(options.every) {
        let text =
            fs::read_to_string(file).ok().filter(|text| text.len() as u64 <= options.max_bytes).unwrap_or_default();
        for flags in
            text.lines().filter_map(|line| line.strip_prefix("; LLC: ")).filter(|flags| flags.contains(&options.flags))
        {
            comparison.configuration(file, flags);
        }
    }
    comparison.report();
}
