//! Rows across panes.

use wavebolt_report::Comparison;

use crate::{compare, compare_text, function, line};

fn row(comparison: &Comparison, pane: usize, part: &str) -> u32 {
    comparison.panes[pane].lines[line(&comparison.panes[pane], part) as usize].row
}

fn assert_rows_rise(comparison: &Comparison) {
    assert!(comparison.panes.iter().all(|pane| pane.lines.is_sorted_by(|a, b| a.row < b.row)));
}

#[test]
fn lines_from_the_same_ir_share_a_row() {
    let comparison = compare(&[
        (
            "gfx900",
            "1| v_min_f32_e32 v2, v0, v1\n1| v_cmp_o_f32_e32 vcc, v0, v1\n2| global_store_dword v[4:5], v0, off",
        ),
        ("gfx1200", "1| s_nop 0\n1| v_minimum_f32 v0, v0, v1\n2| global_store_b32 v[4:5], v0, off"),
    ]);
    assert_rows_rise(&comparison);
    assert_eq!(row(&comparison, 0, "v_min"), row(&comparison, 1, "v_min"));
    assert_eq!(row(&comparison, 0, "global_store"), row(&comparison, 1, "global_store"));
}

#[test]
fn lines_from_different_ir_never_share_a_row() {
    let comparison = compare(&[("gfx900", "1| v_mov_b32_e32 v0, 0"), ("gfx1030", "2| v_mov_b32_e32 v0, 0")]);
    assert_ne!(row(&comparison, 0, "v_mov"), row(&comparison, 1, "v_mov"));
}

#[test]
fn a_missing_function_leaves_a_gap() {
    let [a, b, c] = ["first", "second", "third"].map(|name| function(name, "s_endpgm"));
    let comparison = compare_text(&[("gfx900", format!("{a}{c}")), ("gfx1030", format!("{a}{b}{c}")), ("gfx1100", b)]);
    assert_rows_rise(&comparison);
    assert_eq!(row(&comparison, 0, "third:"), row(&comparison, 1, "third:"));
    assert_eq!(row(&comparison, 2, "second:"), row(&comparison, 1, "second:"));
}

#[test]
fn long_functions_stay_aligned_as_they_drift_apart() {
    let body = |extra: &str| {
        (1..=5000).map(|origin| format!("{extra}{origin}| v_mov_b32_e32 v0, {origin}\n")).collect::<String>()
    };
    let comparison = compare(&[("gfx900", &body("")), ("gfx1030", &body("s_nop 0\n"))]);
    assert_rows_rise(&comparison);
    let rows = |pane: usize| comparison.panes[pane].lines.iter().filter(|line| line.origin != 0).map(|line| line.row);
    assert!(rows(0).eq(rows(1)));
}
