//! Parses each file named on the command line, reports its errors and prints it back.

fn main() -> std::io::Result<()> {
    for path in std::env::args().skip(1) {
        let parsed = wavebolt_ir::parse_bytes(&std::fs::read(&path)?);
        parsed.diagnostics.iter().for_each(|diagnostic| eprintln!("{path}:{diagnostic}"));
        print!("{}", wavebolt_ir::print_module(&parsed.module));
    }
    Ok(())
}
