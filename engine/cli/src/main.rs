//! The `wavebolt` command: files and streams around the engine's facade.

mod help;
mod json;

use std::io::{self, Read, Write};
use std::process::ExitCode;
use std::{env, fs};

use wavebolt_engine::{
    Diagnostic, Finding, Flags, LineKind, MAX_SOURCE_BYTES, Outcome, Pane, Position, Source, decode_text,
};
use wavebolt_link::State;

/// The name of standard input or output where a file's is expected.
const STANDARD_STREAM: &str = "-";

fn main() -> ExitCode {
    run().unwrap_or_else(|message| {
        complain(&format!("wavebolt: error: {message}\n"));
        ExitCode::FAILURE
    })
}

fn run() -> Result<ExitCode, String> {
    let to_text = |word: std::ffi::OsString| word.into_string().map_err(|word| format!("{word:?} is not UTF-8"));
    let words: Vec<String> = env::args_os().skip(1).map(to_text).collect::<Result<_, _>>()?;
    let words: Vec<&str> = words.iter().map(String::as_str).collect();
    let asks_for = |names: &[&str]| words.iter().any(|word| names.contains(word));
    match words[..] {
        _ if asks_for(&["-h", "-help", "--help"]) || words == ["help"] => print(&help::text()),
        _ if asks_for(&["-version", "--version"]) => print(concat!("wavebolt ", env!("CARGO_PKG_VERSION"), "\n")),
        _ if asks_for(&["-mcpu=help", "--mcpu=help"]) => print(&help::processors()),
        _ if asks_for(&["-print-after=help", "--print-after=help"]) => print(&help::passes()),
        ["check", ref flags @ ..] => {
            let is_json = |word: &&str| ["-json", "--json"].contains(word);
            check(&Flags::parse(flags.iter().copied().filter(|word| !is_json(word)), &[])?, flags.iter().any(is_json))
        }
        ["llc", ref flags @ ..] => llc(&Flags::parse(flags.iter().copied(), &["o"])?),
        ["run", ref flags @ ..] => run_both(&Flags::parse(flags.iter().copied(), &["asm", "seed"])?),
        ["link", ref flags @ ..] => link(&Flags::parse(flags.iter().copied(), &["base", "mcpu"])?),
        [other, ..] => Err(format!("unknown command '{other}'; see 'wavebolt --help'")),
        [] => Err("expected a command, 'llc', 'check', 'run' or 'link'; see 'wavebolt --help'".to_owned()),
    }
}

fn llc(flags: &Flags) -> Result<ExitCode, String> {
    Flags::check_target(&flags.options)?;
    let (name, bytes) = read_input(flags)?;
    let compiled = Source::parse(&bytes).compile(&flags.options);
    for snapshot in &compiled.trace.snapshots {
        complain(&format!("; *** IR Dump After {} on {} ***\n{}\n", snapshot.pass, snapshot.function, snapshot.text));
    }
    report_in(name, compiled.diagnostics.iter().cloned());
    let has_errors = compiled.diagnostics.iter().any(Diagnostic::is_error);
    match flags.extra("o").unwrap_or(STANDARD_STREAM) {
        // With nothing to write, an earlier output is left as it is.
        _ if has_errors && compiled.text.is_empty() => {}
        STANDARD_STREAM => _ = print(&compiled.text)?,
        path => fs::write(path, &compiled.text).map_err(|error| format!("cannot write {path}: {error}"))?,
    }
    Ok(if has_errors { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

fn check(flags: &Flags, as_json: bool) -> Result<ExitCode, String> {
    let names_target =
        |flag: &&String| ["-mtriple=", "-march=", "-mcpu=", "-mattr="].iter().any(|name| flag.starts_with(name));
    if let Some(flag) = flags.given.iter().find(|flag| !names_target(flag)) {
        return Err(format!("'{flag}' does not apply to check"));
    }
    Flags::check_target(&flags.options)?;
    let (name, bytes) = read_input(flags)?;
    let analysis =
        wavebolt_engine::check(&decode_text(&bytes), &flags.options).map_err(|why| format!("{name}: {why}"))?;
    report_in(name, analysis.findings.iter().map(Finding::diagnostic));
    if analysis.lines.iter().all(|line| line.kind != LineKind::Instruction) {
        complain(&format!("{name}:1:1: warning: the input has no instructions\n"));
    }
    if as_json {
        print(&format!("{:#}\n", json::of(&analysis)))?;
    }
    Ok(if analysis.findings.iter().any(Finding::is_error) { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

fn run_both(flags: &Flags) -> Result<ExitCode, String> {
    Flags::check_target(&flags.options)?;
    let seed = flags
        .extra("seed")
        .map_or(Ok(0), |text| text.parse().map_err(|_| format!("the seed must be a whole number, not '{text}'")))?;
    let (name, bytes) = read_input(flags)?;
    let source = Source::parse(&bytes);
    let (assembly, diagnostics) = match flags.extra("asm") {
        Some(path) => (decode_text(&read(path)?.1).into_owned(), source.diagnostics().to_vec()),
        None => {
            let compiled = source.compile(&flags.options);
            (compiled.text, compiled.diagnostics)
        }
    };
    let has_errors = diagnostics.iter().any(Diagnostic::is_error);
    report_in(name, diagnostics.into_iter());
    let [mut agree, mut differ, mut skipped] = [0; 3];
    for (function, outcome) in source.run(&flags.options, &assembly, seed)? {
        *match outcome {
            Outcome::Agrees => &mut agree,
            Outcome::Differs(_) => &mut differ,
            Outcome::Skipped(..) => &mut skipped,
        } += 1;
        print(&format!("{function}: {outcome}\n"))?;
    }
    print(&format!("{agree} agree, {differ} differ, {skipped} skipped\n"))?;
    Ok(if differ > 0 || has_errors { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

fn link(flags: &Flags) -> Result<ExitCode, String> {
    let processors = flags.extra("mcpu").ok_or("link needs its panes' processors, as in -mcpu=gfx900,gfx1200")?;
    let panes: Vec<_> = processors.split(',').map(|processor| Pane::new(processor, &flags.given.join(" "))).collect();
    panes.iter().try_for_each(|pane| Flags::check_target(&Flags::for_pane(pane)?))?;
    let (_, bytes) = read_input(flags)?;
    // As the page's editor would hold it.
    let source = decode_text(&bytes).trim_start_matches('\u{feff}').replace("\r\n", "\n");
    let fragment = wavebolt_link::encode(&State::new(source, panes)).map_err(|error| error.to_string())?;
    let base = flags.extra("base").and_then(|base| base.split('#').next()).unwrap_or("");
    print(&format!("{base}{fragment}\n"))
}

/// The input's name for messages, and its content.
fn read_input(flags: &Flags) -> Result<(&str, Vec<u8>), String> {
    match &flags.inputs[..] {
        [] => read(STANDARD_STREAM),
        [path] => read(path),
        more => Err(format!("expected one input file, not {}", more.join(", "))),
    }
}

fn read(path: &str) -> Result<(&str, Vec<u8>), String> {
    let (name, reader): (_, io::Result<Box<dyn Read>>) = match path {
        STANDARD_STREAM => ("<stdin>", Ok(Box::new(io::stdin()))),
        _ => (path, fs::File::open(path).map(|file| Box::new(file) as _)),
    };
    let mut bytes = Vec::new();
    let read = reader.and_then(|reader| reader.take(MAX_SOURCE_BYTES as u64 + 1).read_to_end(&mut bytes));
    if read.map_err(|error| format!("cannot read {name}: {error}"))? > MAX_SOURCE_BYTES {
        return Err(format!("{name} is larger than the limit of {} MiB", MAX_SOURCE_BYTES >> 20));
    }
    Ok((name, bytes))
}

fn print(text: &str) -> Result<ExitCode, String> {
    match io::stdout().write_all(text.as_bytes()).and_then(|()| io::stdout().flush()) {
        // A reader such as `head` may stop early.
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(format!("cannot write the output: {error}")),
        _ => Ok(ExitCode::SUCCESS),
    }
}

fn report_in(file: &str, diagnostics: impl Iterator<Item = Diagnostic>) {
    let line = |Diagnostic { severity, position, message }| {
        // One about the input as a whole points at its start, so that tools can read every line alike.
        let Position { line, column } = position.unwrap_or(Position { line: 1, column: 1 });
        format!("{file}:{line}:{column}: {severity}: {message}\n")
    };
    complain(&diagnostics.map(line).collect::<String>());
}

fn complain(text: &str) {
    // If standard error is closed, the exit status still tells.
    let _ = io::stderr().write_all(text.as_bytes());
}
