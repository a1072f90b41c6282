//! Turns the instruction tables in `table/` into `Opcode` and its rows. `table/README.md` gives the format.

use std::collections::HashMap;
use std::fmt::Write;
use std::{env, fs, path::Path};

const FAMILIES: [&str; 9] =
    ["pseudo", "scalar", "vector", "packed", "matrix", "lds", "memory", "graphics", "assembler"];

fn main() {
    println!("cargo::rerun-if-changed=table");
    let (mut names, mut rows) = (Vec::new(), String::new());
    for family in FAMILIES {
        let text = fs::read_to_string(format!("table/{family}.tbl")).expect("a table file");
        let mut lists = HashMap::new();
        let mut shared = "";
        let text = text.replace("\\\n", "");
        for line in text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#')) {
            if let Some(attributes) = line.strip_prefix('[') {
                shared = attributes.trim_end_matches(']');
            } else if let Some((name, list)) = line.split_once(" = ").filter(|_| line.starts_with('@')) {
                lists.insert(name, list);
            } else {
                for row in expand(line, &lists, 1) {
                    let columns: Vec<&str> = row.split('|').map(str::trim).collect();
                    let [name, operands, attributes, description] = columns[..] else { panic!("four columns: {row}") };
                    names.push(name.to_owned());
                    writeln!(rows, "{},", row_source(name, operands, shared, attributes, description)).unwrap();
                }
            }
        }
    }
    let (count, variants) = (names.len(), names.join(","));
    names.sort_unstable();
    let sorted = names.join(", Opcode::");
    let source = format!(
        "/// An instruction, under LLVM's name for it less any encoding or addressing suffix.
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[repr(u16)]
        pub enum Opcode {{ {variants} }}
        static ROWS: [Row; {count}] = [\n{rows}];
        static BY_NAME: [Opcode; {count}] = [Opcode::{sorted}];"
    );
    fs::write(Path::new(&env::var("OUT_DIR").unwrap()).join("opcodes.rs"), source).unwrap();
}

/// One line for each choice from each `{a/x, b/y}` group, with `$1`, `$1a`... replaced by the choice's parts.
fn expand(line: &str, lists: &HashMap<&str, &str>, group: u32) -> Vec<String> {
    let Some((before, rest)) = line.split_once('{') else { return vec![line.to_owned()] };
    let (choices, after) = rest.split_once('}').expect("a closing brace");
    let choices = lists.get(choices).unwrap_or(&choices);
    let choose = |choice: &str| {
        let parts: Vec<&str> = choice.trim().split('/').collect();
        let mut line = format!("{before}{}{after}", parts[0]);
        for (index, letter) in ["a", "b", "c", "d", "e"].into_iter().enumerate() {
            line = line.replace(&format!("${group}{letter}"), parts.get(index + 1).unwrap_or(&""));
        }
        expand(&line.replace(&format!("${group}"), parts[0]), lists, group + 1)
    };
    choices.split(',').flat_map(choose).collect()
}

fn predicate(terms: &[&str]) -> String {
    format!("Predicate(&[{}])", terms.iter().map(|term| format!("Term::{term},")).collect::<String>())
}

fn conjunction(text: &str) -> String {
    predicate(&text.split('&').filter(|term| !["", "any"].contains(term)).collect::<Vec<_>>())
}

fn row_source(name: &str, operands: &str, shared: &str, own: &str, description: &str) -> String {
    let removed: Vec<&str> = own.split_whitespace().filter_map(|word| word.strip_prefix('-')).collect();
    let words = shared.split_whitespace().chain(own.split_whitespace());
    let mut mnemonic = name.split('_').filter(|part| !part.contains(char::is_lowercase)).collect::<Vec<_>>().join("_");
    let (mut flags, mut terms, mut renamings) = (String::from("Flags::empty().bits()"), Vec::new(), String::new());
    let (mut defs, mut uses, mut aliases, mut assembles) = (String::new(), Vec::new(), String::new(), None);
    let (mut unit, mut sched, mut size, mut e32, mut reverse) = ("Generic", "Valu32", "0", None, None);
    for word in words.filter(|word| !word.starts_with('-') && !removed.contains(word)) {
        match word.split_once('=') {
            Some((_, "")) => {}
            Some(("unit", value)) => unit = value,
            Some(("sched", value)) => sched = value,
            Some(("size", value)) => size = value,
            Some(("if", value)) => terms.extend(value.split('&')),
            Some(("e32", value)) => e32 = Some(predicate(&[value])),
            Some(("asm", value)) => assembles = Some(conjunction(value)),
            Some(("alias", value)) => {
                let (alias, terms) = value.split_once(':').unwrap_or((value, ""));
                write!(aliases, "({}, {:?}),", conjunction(terms), alias.to_lowercase()).unwrap();
            }
            Some(("rev", value)) => reverse = Some(format!("Opcode::{value}")),
            Some(("as", value)) => mnemonic = value.to_owned(),
            Some((when, spelling)) => {
                let term =
                    when.strip_prefix("gfx").map_or(when.to_owned(), |n| format!("isGFX{}Plus", n.to_uppercase()));
                write!(renamings, "(Term::{term}, {:?}),", spelling.to_lowercase()).unwrap();
            }
            None if word == "e32" => e32 = Some(predicate(&[])),
            None if word.starts_with('>') => write!(defs, "PhysReg::{},", word[1..].to_uppercase()).unwrap(),
            None if word.starts_with('<') => uses.push(word[1..].to_uppercase()),
            None => write!(flags, "|Flags::{}.bits()", word.to_uppercase()).unwrap(),
        }
    }
    uses.sort_by_key(|name| ["MODE", "M0", "VCC", "EXEC"].iter().position(|first| first == name).unwrap_or(4));
    let uses: String = uses.iter().map(|name| format!("PhysReg::{name},")).collect();
    let (results, sources) = operands.split_once('=').unwrap_or(("", operands));
    let with_roles = |list: &str, roles: &[&str]| -> String {
        let role = |index: usize| roles.get(index).copied().unwrap_or("other");
        list.split_whitespace().enumerate().map(|(index, operand)| operand_source(operand, role(index))).collect()
    };
    let optional = |value: Option<String>| value.map_or("None".to_owned(), |value| format!("Some({value})"));
    format!(
        "Row {{ opcode: Opcode::{name}, name: {name:?}, mnemonic: {:?}, renamings: &[{renamings}], unit: Unit::{unit}, \
         sched: SchedClass::{sched}, flags: Flags::from_bits_retain({flags}), predicate: {}, e32: {}, reverse: {}, \
         defs: {}, operands: &[{}{}], implicit_defs: &[{defs}], implicit_uses: &[{uses}], size: {size}, \
         aliases: &[{aliases}], assembles: {}, description: {description:?} }}",
        mnemonic.to_lowercase(),
        predicate(&terms),
        optional(e32),
        optional(reverse),
        results.split_whitespace().count(),
        with_roles(results, &["dst", "sdst"]),
        with_roles(sources, &["src0", "src1", "src2"]),
        optional(assembles),
    )
}

fn operand_source(operand: &str, default_role: &str) -> String {
    let (role, ty) = operand.split_once(':').unwrap_or((default_role, operand));
    let marked = |mark| ty.contains(mark);
    format!(
        "OperandInfo {{ role: Role::{}{}, ty: OperandType::{}, optional: {}, repeats: {}, tied: {}, early_clobber: {} }},",
        role[..1].to_uppercase(),
        &role[1..],
        ty.trim_end_matches(['?', '+', '~', '&']).to_uppercase(),
        marked('?'),
        marked('+'),
        marked('~'),
        marked('&'),
    )
}
