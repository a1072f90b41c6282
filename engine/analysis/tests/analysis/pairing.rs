//! Pairing waits across panes.

use wavebolt_report::Verdict::{self, *};
use wavebolt_report::{Comparison, Wait};

use crate::{compare, compare_text, function, line};

fn verdicts(comparison: &Comparison, pane: usize) -> Vec<Verdict> {
    comparison.panes[pane].waits.iter().filter_map(Wait::verdict).collect()
}

const STAGGERED: &str = "1| global_load_dword v1, v[8:9], off
                         2| global_load_dword v2, v[8:9], off offset:64
                         3| s_waitcnt vmcnt(1)
                         3| v_mul_f32_e32 v1, v1, v1
                         4| s_waitcnt vmcnt(0)
                         4| v_add_f32_e32 v0, v1, v2";

#[test]
fn the_same_code_has_no_differences() {
    let comparison = compare(&[("gfx900", STAGGERED), ("gfx1030", STAGGERED)]);
    assert_eq!(verdicts(&comparison, 0), [Same, Same]);
    assert!(comparison.wait_differences.is_empty());
}

#[test]
fn swapped_loads_give_another_count() {
    let swapped = "2| global_load_dword v2, v[8:9], off offset:64
                   1| global_load_dword v1, v[8:9], off
                   3| s_waitcnt vmcnt(0)
                   3| v_mul_f32_e32 v1, v1, v1
                   4| v_add_f32_e32 v0, v1, v2";
    let comparison = compare(&[("gfx900", STAGGERED), ("gfx1030", swapped)]);
    assert_eq!(verdicts(&comparison, 0), [OtherCount, Same]);
    assert_eq!(verdicts(&comparison, 1), [OtherCount]);
    assert_eq!(comparison.wait_differences.len(), 1);
}

#[test]
fn one_counter_pairs_with_two() {
    let shared = "1| image_sample_lz v0, v[0:1], s[0:7], s[8:11] dmask:0x1
                  2| global_load_dword v1, v[2:3], off
                  3| s_waitcnt vmcnt(0)
                  3| v_add_f32_e32 v0, v0, v1";
    let split = "1| image_sample_lz v0, [v0, v1], s[0:7], s[8:11] dmask:0x1 dim:SQ_RSRC_IMG_2D
                 2| global_load_b32 v1, v[2:3], off
                 3| s_wait_loadcnt 0x0
                 3| s_wait_samplecnt 0x0
                 3| v_add_f32_e32 v0, v0, v1";
    let comparison = compare(&[("gfx900", shared), ("gfx1200", split)]);
    assert_eq!(verdicts(&comparison, 1), [OtherCounter, OtherCounter]);
    assert!(comparison.panes[1].waits.iter().all(|wait| wait.counterparts[0].wait == Some(0)));
    assert_eq!(comparison.wait_differences.iter().map(|group| group.members.len()).collect::<Vec<_>>(), [3]);
}

#[test]
fn a_wait_for_a_store_is_only_on_gfx9() {
    let body = |wait| {
        format!("s_waitcnt vmcnt(0) lgkmcnt(0)\n1| global_store_dword v[0:1], v2, off\n{wait}\n2| s_setpc_b64 s[30:31]")
    };
    let comparison = compare(&[("gfx900", &body("2| s_waitcnt vmcnt(0)")), ("gfx1030", &body(""))]);
    assert_eq!(verdicts(&comparison, 0), [Same, Same, OnlyHere]);
}

#[test]
fn entry_waits_pair_by_counter() {
    let images = "s_wait_loadcnt_dscnt 0x0\ns_wait_samplecnt 0x0\ns_wait_kmcnt 0x0\ns_setpc_b64 s[30:31]";
    let older = "s_waitcnt vmcnt(0) lgkmcnt(0)\ns_setpc_b64 s[30:31]";
    let no_images = "s_wait_loadcnt_dscnt 0x0\ns_wait_kmcnt 0x0\ns_set_pc_i64 s[30:31]";
    assert_eq!(verdicts(&compare(&[("gfx1200", images), ("gfx1100", older)]), 0), [OtherCounter; 4]);
    assert_eq!(verdicts(&compare(&[("gfx1200", images), ("gfx1250", no_images)]), 0), [Same, Same, OnlyHere, Same]);
}

#[test]
fn an_extra_wait_inside_a_loop_is_only_here() {
    let body = |inner| {
        format!(
            ".LBB0_1:\n{inner}\n1| global_load_dword v1, v[8:9], off\n1| s_cbranch_execnz .LBB0_1
             2| s_waitcnt vmcnt(0)\n2| v_mov_b32_e32 v0, v1"
        )
    };
    let comparison = compare(&[("gfx900", &body("1| s_waitcnt vmcnt(0)")), ("gfx1030", &body(""))]);
    assert_eq!(verdicts(&comparison, 0), [OnlyHere, Same]);
    assert_eq!(verdicts(&comparison, 1), [Same]);
}

#[test]
fn a_pane_without_the_function_has_no_say() {
    let comparison = compare_text(&[("gfx900", function("f", STAGGERED)), ("gfx1030", function("g", "s_endpgm"))]);
    assert_eq!(verdicts(&comparison, 0), []);
    assert!(comparison.wait_differences.is_empty());
}

#[test]
fn differences_are_listed_from_the_top() {
    let comparison = compare(&[("gfx1030", "1| s_endpgm"), ("gfx900", STAGGERED)]);
    let lines: Vec<_> = comparison.wait_differences.iter().map(|group| group.members[0]).collect();
    assert_eq!(lines, ["vmcnt(1)", "vmcnt(0)"].map(|wait| (1, line(&comparison.panes[1], wait))));
}
