//! Gates, renamings, and what other targets use instead.

use wavebolt_report::{Availability, Comparison, Gate, GateMark};

use crate::{compare, line};

fn gate<'a>(comparison: &'a Comparison, part: &str) -> Option<&'a Gate> {
    comparison.panes[0].gate_at(line(&comparison.panes[0], part))
}

fn lacking(term: &str, legacy_spelling: Option<&str>) -> Availability {
    Availability::Lacking { failing_terms: vec![term.to_owned()], legacy_spelling: legacy_spelling.map(str::to_owned) }
}

#[test]
fn each_target_names_the_term_that_fails() {
    let comparison = compare(&[("gfx1200", "s_wait_samplecnt 0x0"), ("gfx1100", ""), ("gfx1250", "")]);
    let gate = gate(&comparison, "samplecnt").unwrap();
    assert_eq!(gate.terms, ["isGFX12Plus", "HasImageInsts"]);
    assert_eq!(
        gate.availability,
        [Availability::Present, lacking("isGFX12Plus", None), lacking("HasImageInsts", None)]
    );
    assert_eq!(gate.mark(), GateMark::Lacking);
}

#[test]
fn a_gate_that_every_open_target_passes_is_light() {
    let comparison = compare(&[("gfx1200", "s_wait_samplecnt 0x0\nv_mul_f32_e32 v0, v0, v0"), ("gfx1201", "")]);
    assert_eq!(gate(&comparison, "samplecnt").unwrap().mark(), GateMark::Gated);
    assert_eq!(gate(&comparison, "v_mul"), None);
}

#[test]
fn a_renaming_is_not_a_gate() {
    let comparison = compare(&[("gfx900", "global_load_dword v0, v[0:1], off"), ("gfx1100", "")]);
    let gate = gate(&comparison, "global_load").unwrap();
    assert_eq!(gate.availability[1], Availability::Renamed("global_load_b32".to_owned()));
    assert_eq!(gate.mark(), GateMark::Renamed);
}

#[test]
fn one_mnemonic_can_be_two_instructions() {
    let body = "1| v_fma_f16 v0, v0, v1, v2";
    let comparison = compare(&[("gfx803", body), ("gfx900", body)]);
    assert_eq!(gate(&comparison, "v_fma").unwrap().availability[1], lacking("isGFX8Only", Some("v_fma_legacy_f16")));
    assert_eq!(comparison.panes[1].gates[0].availability[0], lacking("isGFX9Plus", None));
}

#[test]
fn stand_ins_come_from_the_same_ir_line() {
    let native = "1| v_mul_f32_e32 v0, v0, v0\n2| v_mov_b32_e32 v1, s0\n2| v_minimum_f32 v0, v0, v1";
    let expanded = "1| v_mul_f32_e32 v0, v0, v0
                    2| v_mov_b32_e32 v1, s0
                    2| v_min_f32_e32 v2, v0, v1
                    2| s_nop 0
                    2| v_cndmask_b32_e32 v0, v3, v2, vcc";
    let comparison = compare(&[("gfx1200", native), ("gfx900", expanded)]);
    let replacements = comparison.panes[0].replacements_at(line(&comparison.panes[0], "v_minimum"));
    assert_eq!(replacements[0].lines, ["v_min_f32", "v_cndmask"].map(|part| line(&comparison.panes[1], part)));
}

#[test]
fn a_wait_is_replaced_by_its_counterpart() {
    let comparison = compare(&[
        ("gfx1200", "1| global_load_b32 v0, v[0:1], off\n2| s_wait_loadcnt 0x0"),
        ("gfx900", "1| global_load_dword v0, v[0:1], off\n2| s_waitcnt vmcnt(0)"),
    ]);
    assert_eq!(comparison.panes[0].replacements[0].lines, [line(&comparison.panes[1], "s_waitcnt")]);
}

#[test]
fn dual_instructions_are_gated() {
    let comparison = compare(&[("gfx1100", "v_dual_mov_b32 v0, 0 :: v_dual_mov_b32 v1, 0"), ("gfx1030", "")]);
    assert_eq!(gate(&comparison, "v_dual").unwrap().mark(), GateMark::Lacking);
}
