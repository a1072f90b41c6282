//! Our assembly, through `llvm-mc-22` and `ld.lld-22`, gives the code object that llc's does.

use std::fs;
use std::path::Path;
use std::process::Command;

use wavebolt_engine::{Flags, Source};

const TRIPLE: &str = "amdgcn-amd-amdhsa";
const PROCESSORS: [&str; 6] = ["gfx803", "gfx900", "gfx942", "gfx1030", "gfx1100", "gfx1200"];

fn missing_tool() -> Option<&'static str> {
    ["llc-22", "llvm-mc-22", "llvm-readelf-22", "ld.lld-22"]
        .into_iter()
        .find(|tool| Command::new(tool).arg("--version").output().is_err())
}

fn run(directory: &Path, command: &str) -> String {
    let mut words = command.split(' ');
    let output = Command::new(words.next().unwrap()).args(words).current_dir(directory).output().expect(command);
    assert!(output.status.success(), "{command}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// The code, the descriptors and the metadata of the object made from `code.s`.
fn linked(directory: &Path, processor: &str) -> String {
    run(directory, &format!("llvm-mc-22 -triple={TRIPLE} -mcpu={processor} -filetype=obj code.s -o code.o"));
    run(directory, "ld.lld-22 -shared --no-undefined code.o -o code.so");
    run(directory, "llvm-readelf-22 --notes --hex-dump=.rodata --hex-dump=.text code.so")
}

fn check(name: &str) {
    if let Some(tool) = missing_tool() {
        assert!(std::env::var_os("CI").is_none(), "{tool} is not installed");
        return eprintln!("skipped: {tool} is not installed");
    }
    let file = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/code_object/{name}.ll"));
    let directory = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    fs::create_dir_all(&directory).unwrap();
    fs::copy(&file, directory.join("code.ll")).unwrap();
    let source = Source::parse(&fs::read(file).unwrap());
    for processor in PROCESSORS {
        let flags = format!("-mtriple={TRIPLE} -mcpu={processor}");
        run(&directory, &format!("llc-22 {flags} code.ll -o code.s"));
        let expected = linked(&directory, processor);
        assert!(expected.contains("amdhsa.kernels"), "{expected}");

        let compiled = source.compile(&Flags::parse(flags.split(' '), &[]).unwrap().options);
        fs::write(directory.join("code.s"), compiled.text).unwrap();
        let actual = linked(&directory, processor);
        let difference = similar::TextDiff::from_lines(&expected, &actual).unified_diff().to_string();
        assert!(difference.is_empty(), "{name} on {processor}:\n{difference}");
    }
}

#[test]
fn arguments_and_ids() {
    check("arguments");
}

#[test]
fn static_and_dynamic_lds() {
    check("lds");
}

#[test]
fn a_callee_with_a_frame() {
    check("callee");
}
