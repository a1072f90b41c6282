//! Half-typed and mangled input gives an error or a result, and never a panic.

#[path = "../../fuzz/properties.rs"]
mod properties;

use std::path::Path;
use std::{fs, panic};

use wavebolt_engine::{Pane, Query, Request, Session, Source, Subject};

const PROCESSORS: [&str; 4] = ["gfx600", "gfx942", "gfx1100", "gfx1250"];

fn examples() -> Vec<String> {
    let folder = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("../public/examples")).unwrap();
    let mut paths: Vec<_> = folder.map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths.iter().map(|path| fs::read_to_string(path).unwrap()).collect()
}

/// Compares two panes, and opens a view of each function.
fn open(source: &str, round: usize) {
    let panes = [round, round + 1].map(|index| Pane::new(PROCESSORS[index % PROCESSORS.len()], "")).into();
    let request = Request { source: source.to_owned(), panes };
    let outcome = panic::catch_unwind(|| {
        let mut session = Session::default();
        match session.compare(&request, &[], |_| {}) {
            Err(errors) => assert!(errors.iter().any(|error| error.position.is_some())),
            Ok(comparison) => {
                for function in &comparison.panes[0].functions {
                    let subject = [Subject::Graph, Subject::Registers][round % 2];
                    session
                        .detail(&request, &Query { pane: 0, function: function.name.clone(), subject }, || {})
                        .unwrap();
                }
            }
        }
    });
    assert!(outcome.is_ok(), "for {:?}, on this input:\n{source}", request.panes);
}

/// Swaps one word for another of the same text, or drops it, or repeats a line. The seed settles which.
fn mutate(text: &str, seed: usize) -> String {
    let mut random = fastrand::Rng::with_seed(seed as u64);
    let mut pick = |count: usize| random.usize(..count);
    let separators: &[char] = if seed.is_multiple_of(4) { &['\n'] } else { &[' ', '\n', '(', '['] };
    let mut pieces: Vec<_> = text.split_inclusive(separators).collect();
    let (to, from) = (pick(pieces.len()), pick(pieces.len()));
    match pick(3) {
        0 => pieces[to] = "",
        1 => pieces[to] = pieces[from],
        _ => pieces.insert(to, pieces[from]),
    }
    pieces.concat()
}

fn rounds() -> usize {
    std::env::var("MUTATIONS").map_or(40, |count| count.parse().unwrap())
}

#[test]
fn every_prefix_of_an_example_is_read() {
    for example in examples() {
        for (end, _) in example.char_indices() {
            let errors = Source::parse(&example.as_bytes()[..end]).diagnostics().to_vec();
            assert!(errors.iter().all(|error| error.position.is_some()), "{errors:?}");
        }
        example.match_indices('\n').for_each(|(end, _)| open(&example[..end], end));
    }
}

#[test]
fn mutated_examples_are_read() {
    for example in examples() {
        (0..rounds()).for_each(|seed| open(&mutate(&example, seed), seed));
    }
}

#[test]
fn mutated_assembly_is_read() {
    for (index, example) in examples().into_iter().enumerate() {
        let request = Request { source: example, panes: vec![Pane::new(["gfx900", "gfx1200"][index % 2], "")] };
        let text = Session::default().compare(&request, &[], |_| {}).unwrap().panes.remove(0).text;
        let code = text.split(".Lfunc_end").next().unwrap();
        for seed in 0..rounds() {
            open(
                &format!(".text\n{}", (0..4).fold(code.to_owned(), |text, more| mutate(&text, seed * 5 + more))),
                seed,
            );
        }
    }
}

#[test]
fn the_fuzzers_properties_hold_for_damaged_bytes() {
    let check = |property: fn(&[u8]), text: &str| {
        for seed in 0..rounds() * 10 {
            let (mut random, mut bytes) = (fastrand::Rng::with_seed(seed as u64), text.as_bytes().to_vec());
            for _ in 0..random.usize(1..4) {
                let (at, from) = (random.usize(..bytes.len()), random.usize(..text.len()));
                let piece = if random.bool() {
                    &[random.u8(..)]
                } else {
                    &text.as_bytes()[from..text.len().min(from + random.usize(..12))]
                };
                bytes.splice(at..at + usize::from(random.bool()), piece.iter().copied());
            }
            assert!(panic::catch_unwind(|| property(&bytes)).is_ok(), "{}", bytes.escape_ascii());
        }
    };
    check(properties::ir, include_str!("../../public/examples/reduction.ll"));
    check(properties::assembly, include_str!("../../public/examples/missing-wait.s"));
    check(properties::link, include_str!("../../fuzz/seeds/state.txt"));
    check(properties::link, include_str!("../link/tests/version-1.txt").trim());
}
