//! The code generator's file tests: each `.ll` under this folder is one test.
//!
//! A file names its configurations in comments:
//!
//! - `; LLC: FLAGS` must give the instructions that llc 22 gives.
//! - `; OWN: FLAGS` is for the rare case in which llc is wrong or crashes, and must give what it gave when reviewed,
//!   and do what the IR says on the simulator.
//! - `; REFUSED: FLAGS => TEXT` must fail with a message that contains the text.
//!
//! The expected instructions are in the `.s` file of the same name. `BLESS=1` writes that file anew, from `llc-22`
//! for the first kind and from our own output for the second.

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{env, fs};

use libtest_mimic::{Arguments, Failed, Trial};
use wavebolt_engine::{Compiled, Flags, Outcome, Source};

fn main() -> ExitCode {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/codegen");
    let files = glob::glob(&format!("{}/**/*.ll", glob::Pattern::escape(&root.to_string_lossy()))).expect("a pattern");
    let trial = |file: PathBuf| {
        let name = file.strip_prefix(&root).expect("a file under the root").display().to_string();
        Trial::test(name, move || check(&file))
    };
    libtest_mimic::run(&Arguments::from_args(), files.flatten().map(trial).collect()).exit_code()
}

fn check(file: &Path) -> Result<(), Failed> {
    let (text, blesses) = (fs::read_to_string(file)?, env::var_os("BLESS").is_some());
    let source = Source::parse(text.as_bytes());
    let (mut actual, mut blessed, mut refusals) = (String::new(), String::new(), 0);
    for (kind, flags) in text.lines().filter_map(|line| line.strip_prefix("; ")?.split_once(": ")) {
        match (kind, flags.split_once(" => ")) {
            ("LLC" | "OWN", _) => {
                let compiled = compile(&source, flags)?;
                if let Some(error) = compiled.diagnostics.iter().find(|it| it.is_error()) {
                    return Err(format!("{flags}: {}", error.message).into());
                }
                if kind == "OWN" {
                    simulate(&source, flags, &compiled.text)?;
                }
                actual += &code(flags, &compiled.text);
                if blesses {
                    blessed += &code(flags, &if kind == "LLC" { llc(file, flags)? } else { compiled.text });
                }
            }
            ("REFUSED", Some((flags, wanted))) => {
                let messages: Vec<_> =
                    compile(&source, flags)?.diagnostics.into_iter().filter(|it| it.is_error()).collect();
                if !messages.iter().any(|it| it.message.contains(wanted)) {
                    return Err(format!("{flags}: no error says '{wanted}': {messages:?}").into());
                }
                refusals += 1;
            }
            _ => {}
        }
    }
    if actual.is_empty() {
        return if refusals > 0 { Ok(()) } else { Err("the file names no configuration".into()) };
    }
    if blesses {
        fs::write(file.with_extension("s"), blessed)?;
    }
    let expected = fs::read_to_string(file.with_extension("s"))?;
    let diff =
        similar::TextDiff::from_lines(&expected, &actual).unified_diff().header("expected", "actual").to_string();
    if diff.is_empty() { Ok(()) } else { Err(diff.into()) }
}

fn compile(source: &Source, flags: &str) -> Result<Compiled, Failed> {
    Ok(source.compile(&Flags::parse(flags.split_whitespace().chain(["-verify-machineinstrs"]), &[])?.options))
}

fn simulate(source: &Source, flags: &str, assembly: &str) -> Result<(), Failed> {
    let options = Flags::parse(flags.split_whitespace(), &[])?.options;
    let difference = source.run(&options, assembly, 0)?.find(|(_, outcome)| matches!(outcome, Outcome::Differs(_)));
    difference.map_or(Ok(()), |difference| Err(format!("{flags}: {difference:?}").into()))
}

fn llc(file: &Path, flags: &str) -> Result<String, Failed> {
    let output = Command::new("llc-22").args(flags.split_whitespace()).args(["-o", "-"]).arg(file).output()?;
    if output.status.success() {
        Ok(String::from_utf8(output.stdout)?)
    } else {
        Err(String::from_utf8(output.stderr)?.into())
    }
}

/// The labels and instructions of each function, without comments or directives.
fn code(flags: &str, assembly: &str) -> String {
    let (mut code, mut is_inside) = (format!("; {flags}\n"), false);
    for line in assembly.lines().map(|line| line.split(';').next().unwrap_or_default().trim_end()) {
        is_inside = line.ends_with(",@function") || is_inside && !line.starts_with(".Lfunc_end");
        if is_inside && !line.is_empty() && (line.starts_with(".LBB") || !line.trim_start().starts_with('.')) {
            code.extend([line, "\n"]);
        }
    }
    code + "\n"
}
