//! The command as a person runs it.

use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

const SHADER: &str = "define amdgpu_ps void @good() {\n  ret void\n}\n";
const BROKEN: &str = "define amdgpu_ps void @bad() {\n  rat void\n}\n";

#[derive(Debug, PartialEq)]
struct Run {
    status: i32,
    stdout: String,
    stderr: String,
}

fn wavebolt(arguments: &[&str], input: impl AsRef<[u8]>) -> Run {
    let mut command = Command::new(env!("CARGO_BIN_EXE_wavebolt"));
    command.args(arguments).current_dir(env!("CARGO_TARGET_TMPDIR"));
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    // It may stop at a bad flag without reading.
    let _ = child.stdin.take().unwrap().write_all(input.as_ref());
    let output = child.wait_with_output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Run { status: output.status.code().unwrap(), stdout: text(output.stdout), stderr: text(output.stderr) }
}

#[test]
fn a_file_compiles_to_a_file_as_standard_input_does_to_standard_output() {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR"));
    std::fs::write(folder.join("in.ll"), SHADER).unwrap();
    let piped = wavebolt(&["llc", "-mcpu=gfx900"], SHADER);
    assert_eq!((piped.status, piped.stderr.as_str()), (0, ""));
    assert!(
        ["\t.type\tgood,@function\n", "\ts_endpgm\n", ".Lfunc_end0:\n"].iter().all(|part| piped.stdout.contains(part))
    );
    assert_eq!(wavebolt(&["llc", "-mcpu=gfx900", "in.ll", "-o", "out.s"], "").stdout, "");
    assert_eq!(std::fs::read_to_string(folder.join("out.s")).unwrap(), piped.stdout);
}

#[test]
fn an_error_is_located_and_the_other_functions_are_printed() {
    let run = wavebolt(&["llc", "-mcpu=gfx900"], format!("{BROKEN}{SHADER}"));
    assert_eq!(run.status, 1);
    assert!(run.stderr.starts_with("<stdin>:2:3: error: "), "{}", run.stderr);
    assert!(run.stdout.contains("good:") && !run.stdout.contains("bad:"));
}

#[test]
fn a_failed_run_leaves_an_earlier_output_alone() {
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join("kept.s");
    std::fs::write(&path, "earlier").unwrap();
    assert_eq!(wavebolt(&["llc", "-o", "kept.s"], BROKEN).status, 1);
    assert_eq!(std::fs::read_to_string(path).unwrap(), "earlier");
}

#[test]
fn a_file_saved_on_windows_gives_the_same_result() {
    let text = format!("\u{feff}{}", SHADER.replace('\n', "\r\n"));
    let utf16: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for command in ["llc", "link"] {
        let clean = wavebolt(&[command, "-mcpu=gfx900"], SHADER);
        assert_eq!(wavebolt(&[command, "-mcpu=gfx900"], &text), clean);
        assert_eq!(wavebolt(&[command, "-mcpu=gfx900"], &utf16), clean);
    }
}

#[test]
fn mistakes_in_the_command_are_errors() {
    for (arguments, message) in [
        (&["llc", "-go-faster"][..], "unknown flag '-go-faster'"),
        (&["llc", "-mcpu=gfx9000"], "'gfx9000' is not an amdgcn processor"),
        (&["llc", "missing.ll"], "cannot read missing.ll"),
        (&["llc", "a.ll", "b.ll"], "expected one input file"),
        (&["link"], "link needs its panes' processors"),
        (&["link", "-mcpu=gfx900,gfx9000"], "'gfx9000' is not an amdgcn processor"),
        (&["link", "-mcpu=gfx900,"], "a pane needs a processor"),
        (&["opt"], "unknown command 'opt'"),
    ] {
        let run = wavebolt(arguments, SHADER);
        assert_eq!((run.status, run.stdout.as_str()), (1, ""));
        assert!(run.stderr.starts_with(&format!("wavebolt: error: {message}")), "{}", run.stderr);
    }
}

#[test]
fn a_link_holds_the_source_and_a_pane_for_each_processor() {
    let run = wavebolt(&["link", "-mcpu=fiji,gfx1100", "-mattr", "+wavefrontsize64", "--base", "site/#old"], SHADER);
    let state = wavebolt_link::decode(run.stdout.trim_end().strip_prefix("site/").unwrap()).unwrap();
    assert_eq!(state.source, SHADER);
    assert_eq!(
        state.panes,
        ["fiji", "gfx1100"].map(|name| wavebolt_engine::Pane::new(name, "-mattr=+wavefrontsize64"))
    );
}

#[test]
fn help_lists_flags_and_processors() {
    assert!(wavebolt(&["llc", "--help"], "").stdout.contains("-amdgpu-enable-vopd"));
    assert!(wavebolt(&["llc", "-mcpu=help"], "").stdout.contains("MI300"));
}

const UNWAITED: &str = "\tglobal_load_dword v1, v[2:3], off\r\n\tv_mad_f32 v0, v1, v1, v1\r\n\tmystery\r\n";

#[test]
fn check_reports_every_bad_line() {
    let run = wavebolt(&["check", "-mcpu=gfx1100"], format!("\u{feff}{UNWAITED}"));
    let lines: Vec<_> = run.stderr.lines().collect();
    assert_eq!((run.status, lines.len()), (1, 3), "{}", run.stderr);
    assert_eq!(
        lines[0],
        "<stdin>:2:2: error: gfx1100 lacks v_mad_f32, which needs HasMadMacF32Insts; the nearest is v_fma_f32"
    );
    assert!(
        lines[1].starts_with("<stdin>:2:2: error: v1 is read") && lines[2].starts_with("<stdin>:3:2: error: 'mystery'")
    );
}

#[test]
fn check_reads_lines_that_end_in_a_carriage_return_alone() {
    let [usual, bare] =
        ["\n", "\r"].map(|end| wavebolt(&["check", "-mcpu=gfx900"], UNWAITED.replace("\r\n", end)).stderr);
    assert!(usual.contains(":2:2: error: v1 is read"), "{usual}");
    assert_eq!(bare, usual);
}

#[test]
fn check_takes_its_target_from_directives_and_passes_with_notes() {
    let text = ".amdgcn_target \"amdgcn-amd-amdhsa--gfx90a:xnack-\"\nds_read_b32 a1, v0\nds_read_b32 v2, v0\ns_waitcnt lgkmcnt(0)\nv_accvgpr_read v0, a1\n";
    let run = wavebolt(&["check", "--json"], text);
    assert!(run.status == 0 && run.stderr.starts_with("<stdin>:4:1: note: "), "{}", run.stderr);
    let analysis: serde_json::Value = serde_json::from_str(&run.stdout).unwrap();
    assert_eq!(analysis["processor"], "gfx90a");
    let wait = &analysis["waits"][0];
    assert_eq!((&wait["retires"], &wait["needed_by"], &wait["enough"]), (&[2, 3].into(), &5.into(), &1.into()));
    assert!(wavebolt(&["check"], UNWAITED).stderr.contains("give -mcpu"));
}

#[test]
fn print_after_shows_the_named_passes() {
    let run = wavebolt(&["llc", "-mcpu=gfx900", "-print-after=sink,amdgpu-isel"], SHADER);
    assert_eq!(run.stdout, wavebolt(&["llc", "-mcpu=gfx900"], SHADER).stdout);
    assert_eq!(run.stderr.matches("IR Dump After").count(), 2);
    assert!(run.stderr.contains("ret void") && run.stderr.contains("S_ENDPGM"));
    assert!(wavebolt(&["llc", "-print-after=nothing"], SHADER).stderr.contains("no pass is named 'nothing'"));
}

#[test]
fn check_turns_on_a_feature_only_for_the_processor_that_the_text_names() {
    let code = "v_mov_b16_e32 v0.l, v1.h\n";
    assert!(wavebolt(&["check", "-mcpu=gfx1200"], code).stderr.contains("needs UseRealTrue16Insts"));
    assert_eq!(wavebolt(&["check"], format!(".amdgcn_target \"amdgcn-amd-amdhsa--gfx1200\"\n{code}")).status, 0);
}
