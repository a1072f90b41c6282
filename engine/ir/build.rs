//! Turns `data/intrinsics.tsv` into a table that needs no work at run time.
//!
//! The rows hold offsets into one text rather than strings, which the loader would have to relocate one by one.

use std::fmt::Write;
use std::path::PathBuf;

fn main() {
    println!("cargo::rerun-if-changed=data/intrinsics.tsv");
    let table = std::fs::read_to_string("data/intrinsics.tsv").expect("the table is part of the package");
    let (mut names, mut patterns, mut rows) = (String::new(), String::new(), String::new());
    for line in table.lines() {
        let mut fields = line.split('\t');
        let [name, results, params, properties] = std::array::from_fn(|_| fields.next().unwrap_or_default());
        let has = |property| properties.split(' ').any(|own| own == property);
        let limits = [("nomem", "None"), ("read", "Read"), ("write", "Write")];
        let access = limits.into_iter().find(|limit| has(limit.0)).map_or("ReadWrite", |limit| limit.1);
        let anywhere = !has("arg") && !has("hidden");
        let [argument, inaccessible, other] =
            [has("arg"), has("hidden"), false].map(|allowed| if allowed || anywhere { access } else { "None" });
        let name = append(&mut names, name);
        let [results, params] = [results, params].map(|text| match patterns.find(text) {
            Some(start) => span(start, text),
            None => append(&mut patterns, text),
        });
        let [convergent, speculatable, commutative, may_hang] =
            ["convergent", "speculatable", "commutative", "mayhang"].map(has);
        _ = writeln!(
            rows,
            "Row {{ name: {name}, results: {results}, params: {params}, memory: MemoryEffects {{ \
             argument: Access::{argument}, inaccessible: Access::{inaccessible}, other: Access::{other} }}, \
             convergent: {convergent}, speculatable: {speculatable}, commutative: {commutative}, may_hang: {may_hang} }},"
        );
    }
    let code = format!(
        "static NAMES: &str = {names:?};\nstatic PATTERNS: &str = {patterns:?};\nstatic ROWS: &[Row] = &[\n{rows}];\n"
    );
    let folder = PathBuf::from(std::env::var_os("OUT_DIR").expect("Cargo names the output folder"));
    std::fs::write(folder.join("intrinsics.rs"), code).expect("the output folder is writable");
}

fn span(start: usize, text: &str) -> String {
    format!("Span({start}, {})", text.len())
}

fn append(all: &mut String, text: &str) -> String {
    all.push_str(text);
    span(all.len() - text.len(), text)
}
