//! Runs `llc-22`, keeping its output on disk.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::process::Command;
use std::{env, fs};

use rustc_hash::FxHashMap;

/// What llc prints for `file`: its standard error if `wants_log`, else its output. Empty if it fails.
pub fn run(file: &Path, flags: &str, extra: &str, wants_log: bool) -> String {
    let cached = cache_path(file, flags, extra);
    fs::read_to_string(&cached).unwrap_or_else(|_| {
        let text = invoke(file, flags, extra, wants_log);
        fs::write(cached, &text).expect("the cache is writable");
        text
    })
}

fn cache_path(file: &Path, flags: &str, extra: &str) -> std::path::PathBuf {
    let mut hasher = DefaultHasher::new();
    (fs::read(file).unwrap_or_default(), flags, extra).hash(&mut hasher);
    let directory = env::temp_dir().join("wavebolt-compare");
    fs::create_dir_all(&directory).expect("the cache is writable");
    directory.join(format!("{:016x}", hasher.finish()))
}

fn invoke(file: &Path, flags: &str, extra: &str, wants_log: bool) -> String {
    let arguments = flags.split_whitespace().chain(extra.split_whitespace());
    let output = Command::new("llc-22").args(arguments).args(["-o", "-"]).arg(file).output().expect("llc-22 runs");
    let bytes = if wants_log { &output.stderr } else { &output.stdout };
    if output.status.success() { String::from_utf8_lossy(bytes).into_owned() } else { String::new() }
}

/// For each of `functions`, its dumps after every machine pass. One run of llc serves all that are not cached.
pub fn logs(file: &Path, flags: &str, functions: &[&str]) -> Vec<String> {
    let path = |name: &str| cache_path(file, flags, &format!("dumps of {name}"));
    let missing: Vec<&str> = functions.iter().copied().filter(|name| !path(name).exists()).collect();
    if !missing.is_empty() {
        let log = invoke(file, flags, &format!("-print-after-all -filter-print-funcs={}", missing.join(",")), true);
        for name in missing {
            let title = format!("# Machine code for function {name}:");
            let own = log.split_inclusive("*** IR Dump After ").filter(|dump| dump.contains(&title));
            fs::write(path(name), own.flat_map(|dump| ["# *** IR Dump After ", dump]).collect::<String>())
                .expect("the cache is writable");
        }
    }
    functions.iter().map(|name| fs::read_to_string(path(name)).unwrap_or_default()).collect()
}

/// The lines of each function in `assembly` between its label and its end, by name.
pub fn function_bodies(assembly: &str) -> FxHashMap<&str, &str> {
    let bodies = assembly.split("\n\t.type\t").skip(1).filter_map(|rest| {
        let (name, rest) = rest.split_once(",@function\n").filter(|(name, _)| !name.contains('\n'))?;
        let end = ["\n.Lfunc_end", "\n\t.section\t.rodata"]
            .iter()
            .filter_map(|end| rest.find(end))
            .min()
            .unwrap_or(rest.len());
        let start = rest.find("; %bb.")?;
        Some((name.trim_end_matches("$local").trim_matches('"'), rest.get(start..end)?))
    });
    bodies.collect()
}

/// The dumps of function `name` in a `-print-after-all` log, each with the pass that it follows.
pub fn dumps<'a>(log: &'a str, name: &str) -> Vec<(&'a str, &'a str)> {
    let title = format!("# Machine code for function {name}:");
    let dumps = log.split("# *** IR Dump After ").filter_map(|dump| {
        let (header, rest) = dump.split_once(") ***:\n").filter(|(_, rest)| rest.starts_with(&title))?;
        Some((header.rsplit_once('(')?.1, rest.split_once("# End machine code")?.0))
    });
    dumps.collect()
}

/// The IR inside llc's machine IR file.
pub fn embedded_ir(yaml: &str) -> String {
    let lines = yaml.lines().skip(1).take_while(|line| *line != "...");
    lines.flat_map(|line| [line.get(2..).unwrap_or(""), "\n"]).collect()
}

/// The files at or under `paths`, in order of name.
pub fn files_in(paths: &[std::path::PathBuf]) -> Vec<std::path::PathBuf> {
    let inside = |entries: fs::ReadDir| files_in(&entries.flatten().map(|entry| entry.path()).collect::<Vec<_>>());
    let mut files: Vec<_> =
        paths.iter().flat_map(|path| fs::read_dir(path).map_or(vec![path.clone()], inside)).collect();
    files.sort();
    files
}
