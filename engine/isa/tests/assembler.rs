//! The table against `llvm-mc-22`: every spelling, on every processor.

use std::collections::BTreeSet;
use std::io::Write;
use std::process::{Command, Stdio};

use wavebolt_isa::asm::Statement;
use wavebolt_isa::{Opcode, Processor, Target};

/// These can only be the second half of a pair on some targets, so a line of their own says nothing of them.
const SECOND_HALVES: [&str; 6] = ["and_b32", "add_nc_u32", "lshlrev_b32", "bitop2_b32", "min_i32", "max_i32"];

/// The lines that the assembler does not know as an instruction of `processor`.
fn refused_lines(processor: &str, text: &str) -> std::io::Result<BTreeSet<usize>> {
    let mut assembler = Command::new("llvm-mc-22")
        .args(["-triple=amdgcn", "-filetype=null", &format!("-mcpu={processor}")])
        .stdin(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()?;
    assembler.stdin.take().unwrap().write_all(text.as_bytes())?;
    let errors = String::from_utf8(assembler.wait_with_output()?.stderr).unwrap();
    let refusals =
        errors.lines().filter(|line| line.contains("not supported on") || line.contains("invalid instruction"));
    Ok(refusals.map(|line| line.split(':').nth(1).unwrap().parse().unwrap()).collect())
}

#[test]
fn availability_is_the_assemblers() {
    let is_second_half = |name: &str| name.strip_prefix("v_dual_").is_some_and(|half| SECOND_HALVES.contains(&half));
    let names: BTreeSet<_> =
        Opcode::encodable().flat_map(Opcode::spellings).filter(|name| !is_second_half(name)).collect();
    let text: String = names.iter().map(|name| format!("{name}\n")).collect();
    let mut wrong = Vec::new();
    for processor in Processor::all() {
        let Ok(refused) = refused_lines(processor.name, &text) else {
            assert!(std::env::var_os("CI").is_none(), "llvm-mc-22 is not installed");
            return eprintln!("skipped: llvm-mc-22 is not installed");
        };
        let target = Target::of(processor);
        for (line, name) in (1..).zip(&names) {
            if Statement::parse(name, &target).objections(&target).next().is_some() != refused.contains(&line) {
                wrong.push(format!("{name} on {}", processor.name));
            }
        }
    }
    assert!(wrong.is_empty(), "{} disagreements, such as {:?}", wrong.len(), &wrong[..wrong.len().min(30)]);
}
