//! Compiles random programs and runs them against their IR.
//!
//! `PROGRAMS=100000 FIRST=0 cargo test --release -p wavebolt-engine --test random -- --nocapture` runs more.

mod generate;

use std::collections::BTreeSet;
use std::sync::mpsc;
use std::time::Duration;

use generate::Generator;
use wavebolt_engine::{Flags, Outcome, Source};

const PATIENCE: Duration = Duration::from_secs(120);
const TARGETS: [&str; 14] = [
    "verde",
    "bonaire",
    "fiji",
    "gfx900",
    "gfx906",
    "gfx90a",
    "gfx942",
    "gfx950",
    "gfx1010",
    "gfx1030 -mattr=+wavefrontsize64",
    "gfx1100",
    "gfx1151 -mattr=+wavefrontsize64",
    "gfx1200",
    "gfx1250",
];

/// Whether every function could be judged, or what went wrong.
fn attempt(text: &str, flags: &str) -> Result<bool, String> {
    let run = || {
        let options = Flags::parse(flags.split(' '), &[])?.options;
        let source = Source::parse(text.as_bytes());
        let compiled = source.compile(&options);
        if let Some(error) = compiled.diagnostics.iter().find(|it| it.is_error()) {
            return Err(format!("error: {}", error.message));
        }
        source.run(&options, &compiled.text, 0)?.try_fold(true, |so_far, (name, outcome)| match outcome {
            Outcome::Differs(how) => Err(format!("differs: {name}: {how}")),
            _ => Ok(so_far && outcome == Outcome::Agrees),
        })
    };
    std::panic::catch_unwind(run).unwrap_or_else(|_| Err("panic".into()))
}

/// Leaves out each statement in turn, wherever the same kind of failure remains.
fn shrink(seed: u64, flags: &str, mut failure: String) -> String {
    let mut omitted = BTreeSet::new();
    for statement in Generator::program(seed, &BTreeSet::new()).statements {
        omitted.insert(statement);
        match attempt(&Generator::program(seed, &omitted).text, flags) {
            Err(smaller) if smaller[..5] == failure[..5] => failure = smaller,
            _ => _ = omitted.remove(&statement),
        }
    }
    format!("; program {seed}: {failure}\n; LLC: {flags}\n{}", Generator::program(seed, &omitted).text)
}

/// Whether every function of a program could be judged, or a small program that fails as it does.
fn judge(seed: u64) -> Result<bool, String> {
    let flags =
        format!("-verify-machineinstrs -mtriple=amdgcn-amd-amdhsa -mcpu={}", TARGETS[seed as usize % TARGETS.len()]);
    let (sender, receiver) = mpsc::channel();
    let (text, own_flags) = (Generator::program(seed, &BTreeSet::new()).text, flags.clone());
    std::thread::spawn(move || sender.send(attempt(&text, &own_flags)));
    let outcome = receiver.recv_timeout(PATIENCE).unwrap_or_else(|_| panic!("program {seed} does not finish"));
    outcome.map_err(|failure| shrink(seed, &flags, failure))
}

#[test]
fn random_programs_do_what_their_ir_says() {
    let setting = |name, default| std::env::var(name).map_or(default, |it| it.parse::<u64>().unwrap());
    let (first, count) = (setting("FIRST", 0), setting("PROGRAMS", 28));
    let (mut judged, mut failed) = (0, 0);
    for seed in first..first + count {
        match judge(seed) {
            Ok(was_judged) => judged += u64::from(was_judged),
            Err(program) => {
                failed += 1;
                println!("{program}");
            }
        }
    }
    println!("{judged} agree, {failed} fail, {} skipped", count - judged - failed);
    assert_eq!(failed, 0);
    assert!(judged * 10 >= count * 9, "too many programs were skipped");
}

/// This needs more pressure on registers than a small file can give.
#[test]
fn splitting_a_tuple_that_is_copied_in_parts_comes_to_an_end() {
    assert_eq!(judge(32477), Ok(true));
}

#[test]
fn a_quotient_among_the_denormals_is_rounded_once() {
    assert_eq!([8276, 21431].map(judge), [Ok(true), Ok(true)]);
}
