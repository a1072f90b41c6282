//! llc's spellings of its flags.

use wavebolt_engine::{Flags, Options, Pane};

fn parse(text: &str) -> Result<Flags, String> {
    Flags::parse(text.split_whitespace(), &["o"])
}

#[test]
fn dashes_and_values_are_spelled_in_any_of_llcs_ways() {
    let expected = Options { cpu: "fiji".to_owned(), ..Options::default() };
    for text in ["-mcpu=fiji", "--mcpu=fiji", "-mcpu fiji", "-mcpu=verde -O2 -march=amdgcn --mcpu fiji"] {
        assert_eq!(parse(text).unwrap().options, expected, "{text}");
    }
}

#[test]
fn features_add_up() {
    assert_eq!(parse("-mattr=+xnack -mattr -sramecc").unwrap().options.attributes, "+xnack,-sramecc");
}

#[test]
fn a_switch_never_takes_the_next_word() {
    let flags = parse("-verify-machineinstrs in.ll -amdgpu-enable-vopd=false -amdgpu-enable-delay-alu=0 -o -").unwrap();
    assert!(flags.options.verify && !flags.options.enable_vopd && !flags.options.enable_delay_alu);
    assert_eq!((&flags.inputs[..], flags.extra("o")), (&["in.ll".to_owned()][..], Some("-")));
}

#[test]
fn nothing_is_ignored() {
    for (text, message) in [
        ("-enable-misched=0", "unknown flag '-enable-misched=0'"),
        ("-O3", "'-O3': Wavebolt supports only 2"),
        ("-global-isel", "'-global-isel': Wavebolt supports only 0"),
        ("-mtriple=r600--", "'-mtriple=r600--': Wavebolt supports only amdgcn"),
        ("-amdgpu-enable-vopd=maybe", "'-amdgpu-enable-vopd=maybe': expected 0 or 1"),
        ("-amdhsa-code-object-version=3", "'-amdhsa-code-object-version=3': expected 4, 5 or 6"),
        ("-mcpu", "'-mcpu' needs a value"),
    ] {
        assert_eq!(parse(text).unwrap_err(), message);
    }
}

#[test]
fn a_pane_takes_quoted_flags_but_no_files_or_processor() {
    let for_pane = |flags| Flags::for_pane(&Pane::new("gfx1100", flags));
    let options = for_pane("-mattr=\"+wavefrontsize64\"").unwrap();
    assert_eq!((options.cpu.as_str(), options.attributes.as_str()), ("gfx1100", "+wavefrontsize64"));
    assert_eq!(for_pane("in.ll").unwrap_err(), "'in.ll' is not a flag");
    assert_eq!(for_pane("-o out.s").unwrap_err(), "unknown flag '-o'");
    assert!(for_pane("-mcpu=fiji").unwrap_err().contains("picker"));
}
