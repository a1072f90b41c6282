//! The command's help.

use wavebolt_engine::{Flags, Processor, pass_names};

const USAGE: &str = "\
Wavebolt: an independent AMDGPU code generator, measured against llc 22.

Usage:
  wavebolt llc [FLAGS] [-o OUTPUT] [FILE]
      Compiles LLVM IR to assembly. The functions that compile are printed even if others fail.
  wavebolt check [-mtriple=T] [-mcpu=X] [-mattr=F] [--json] [FILE]
      Checks assembly for instructions that the target lacks and for missing waits.
  wavebolt run [FLAGS] [--asm FILE.s] [--seed N] [FILE]
      Runs each function's IR and its assembly, ours or that in FILE.s, on seeded inputs and compares them.
  wavebolt link -mcpu=A,B,C [FLAGS] [--base URL] [FILE]
      Prints a permalink with one pane for each processor.

Without FILE, or with '-', the input is standard input. -mcpu=help lists the processors.

Flags:
";

pub fn text() -> String {
    Flags::help().fold(USAGE.to_owned(), |text, (spelling, meaning)| format!("{text}  {spelling:<32} {meaning}\n"))
}

pub fn processors() -> String {
    let line = |processor: &Processor| {
        let aliases =
            if processor.aliases.is_empty() { String::new() } else { format!(" ({})", processor.aliases.join(", ")) };
        format!("{:<16} {:<12} {}{aliases}", processor.name, processor.family, processor.products).trim_end().to_owned()
            + "\n"
    };
    Processor::all().iter().map(line).collect()
}

pub fn passes() -> String {
    pass_names().map(|name| format!("{name}\n")).collect()
}
