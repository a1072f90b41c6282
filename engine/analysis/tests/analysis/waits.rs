//! What a wait retires, and who needs it.

use wavebolt_report::{Basis, Cause, PaneReport, Purpose, Side, Wait, Work};

use crate::{analyse, compare, line};

fn wait<'a>(report: &'a PaneReport, part: &str) -> &'a Wait {
    &report.waits_at(line(report, part))[0]
}

#[test]
fn a_count_leaves_the_latest_outstanding() {
    let report = analyse(
        "gfx900",
        "global_load_dword v1, v[8:9], off
         global_load_dword v2, v[8:9], off
         s_waitcnt vmcnt(1)
         v_mul_f32_e32 v3, v1, v1
         s_waitcnt vmcnt(0)
         v_mov_b32_e32 v2, 0",
    );
    let (first, second) = (wait(&report, "vmcnt(1)"), wait(&report, "vmcnt(0)"));
    assert_eq!(
        (&first.retires[..], first.purpose),
        (&[line(&report, "dword v1")][..], Purpose::Read(line(&report, "v_mul")))
    );
    assert_eq!(
        (&second.retires[..], second.purpose),
        (&[line(&report, "dword v2")][..], Purpose::Overwrite(line(&report, "v_mov")))
    );
}

#[test]
fn stores_share_vmcnt_only_before_gfx10() {
    let body = "global_load_dword v1, v[8:9], off\nglobal_store_dword v[8:9], v2, off\ns_waitcnt vmcnt(1)\ns_endpgm";
    assert_eq!(analyse("gfx900", body).waits[0].retires.len(), 1);
    assert_eq!(analyse("gfx1030", body).waits[0].retires.len(), 0);
}

#[test]
fn an_atomic_counts_as_a_load_only_if_it_returns() {
    let report = analyse(
        "gfx1030",
        "global_atomic_add v0, v[8:9], v1, off glc
         global_atomic_or v[8:9], v1, off
         s_waitcnt vmcnt(0)
         s_waitcnt_vscnt null, 0x0
         buffer_gl0_inv",
    );
    assert_eq!(wait(&report, "vmcnt").retires, [line(&report, "atomic_add")]);
    assert_eq!(wait(&report, "vscnt").retires, [line(&report, "atomic_or")]);
    assert_eq!(wait(&report, "vscnt").purpose, Purpose::Ordering(Some(line(&report, "gl0_inv"))));
}

#[test]
fn scalar_loads_need_a_wait_for_zero() {
    let report = analyse(
        "gfx900",
        "s_load_dword s0, s[4:5], 0x0\ns_load_dword s1, s[4:5], 0x4\ns_waitcnt lgkmcnt(1)\ns_waitcnt lgkmcnt(0)",
    );
    assert_eq!(report.waits.iter().map(|wait| wait.retires.len()).collect::<Vec<_>>(), [0, 2]);
}

#[test]
fn flat_loads_on_gfx8_are_counted_in_order() {
    let report = analyse("gfx803", "flat_load_dword v0, v[8:9]\nflat_load_ubyte v1, v[8:9]\ns_waitcnt vmcnt(1)");
    assert_eq!(report.waits[0].retires, [line(&report, "dword")]);
}

#[test]
fn both_arms_of_a_branch_reach_the_join() {
    let report = analyse(
        "gfx900",
        "s_cbranch_scc1 .LBB0_2
         global_load_dword v1, v[8:9], off
         s_branch .LBB0_3
         .LBB0_2:
         global_load_ubyte v1, v[8:9], off
         .LBB0_3:
         s_waitcnt vmcnt(0)
         v_mov_b32_e32 v0, v1",
    );
    assert_eq!(report.waits[0].retires, [line(&report, "dword"), line(&report, "ubyte")]);
}

#[test]
fn a_load_is_retired_on_the_next_trip_round_a_loop() {
    let report = analyse(
        "gfx900",
        ".LBB0_1:
         s_waitcnt vmcnt(0)
         v_add_f32_e32 v0, v0, v1
         global_load_dword v1, v[8:9], off
         s_cbranch_scc1 .LBB0_1
         s_endpgm",
    );
    assert_eq!(report.waits[0].retires, [line(&report, "global_load")]);
    assert_eq!(report.waits[0].purpose, Purpose::Read(line(&report, "v_add")));
}

#[test]
fn a_wait_before_a_loop_is_needed_inside_it() {
    let report = analyse(
        "gfx900",
        "global_load_dword v1, v[8:9], off
         s_waitcnt vmcnt(0)
         s_branch .LBB0_2
         .LBB0_1:
         v_add_f32_e32 v0, v0, v1
         .LBB0_2:
         s_cbranch_scc1 .LBB0_1
         s_endpgm",
    );
    assert_eq!(report.waits[0].purpose, Purpose::Read(line(&report, "v_add")));
}

#[test]
fn gfx6_waits_for_a_store_to_read_its_data() {
    let report = analyse("gfx600", "buffer_store_dword v1, off, s[0:3], 0\ns_waitcnt expcnt(0)\nv_mov_b32_e32 v1, 0");
    assert_eq!(report.waits[0].retires, [line(&report, "buffer_store")]);
    assert_eq!(report.waits[0].purpose, Purpose::Overwrite(line(&report, "v_mov")));
}

#[test]
fn a_combined_wait_names_both_counters() {
    let report = analyse("gfx1200", "s_nop 0\ns_wait_loadcnt_dscnt 0x201");
    let counts: Vec<_> = report.waits.iter().map(|wait| (wait.counter.as_str(), wait.count)).collect();
    assert_eq!(counts, [("loadcnt", 2), ("dscnt", 1)]);
}

#[test]
fn entries_and_exits_are_recognised() {
    let report = analyse(
        "gfx900",
        "s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)\nds_read_b32 v0, v0\ns_waitcnt lgkmcnt(0)\ns_setpc_b64 s[30:31]",
    );
    let purposes: Vec<_> = report.waits.iter().map(|wait| wait.purpose).collect();
    assert_eq!(purposes, [Purpose::Entry, Purpose::Entry, Purpose::Entry, Purpose::Exit(Some(line(&report, "setpc")))]);
    assert_eq!(analyse("gfx900", "ds_read_b32 v0, v0\ns_waitcnt lgkmcnt(0)").waits[0].purpose, Purpose::Exit(None));
    assert_eq!(analyse("gfx900", "s_waitcnt lgkmcnt(0)\ns_endpgm").waits[0].purpose, Purpose::Unexplained);
}

#[test]
fn a_count_has_a_basis() {
    let basis = |body: &str| analyse("gfx900", &format!("{body}\nv_mov_b32 v0, v1")).waits.pop().unwrap().basis;
    let (first, later) = ("global_load_dword v1, v[8:9], off", "global_load_dword v2, v[8:9], off");
    assert_eq!(basis(&format!("{first}\n{later}\ns_waitcnt vmcnt(1)")), Basis::Later);
    assert_eq!(basis(&format!("{first}\n{later}\ns_waitcnt vmcnt(0)")), Basis::Stricter(1));
    assert_eq!(basis(&format!("{first}\ns_cbranch_scc0 l\n{later}\nl: s_waitcnt vmcnt(0)")), Basis::Join);
    assert_eq!(basis("ds_read_b32 v1, v8\ns_load_dword s0, s[4:5], 0\ns_waitcnt lgkmcnt(0)"), Basis::OutOfOrder(3));
    assert_eq!(
        basis(&format!("ds_read_b32 v1, v8\n{}s_waitcnt lgkmcnt(14)", "ds_write_b32 v8, v2\n".repeat(20))),
        Basis::Limit
    );
}

#[test]
fn a_barrier_is_a_purpose() {
    let report = analyse("gfx900", "ds_write_b32 v0, v1\ns_waitcnt lgkmcnt(0)\ns_barrier");
    assert_eq!(report.waits[0].purpose, Purpose::Barrier(line(&report, "s_barrier")));
}

#[test]
fn a_difference_has_a_cause() {
    let body = |wait| {
        format!(
            "1| global_load_dword v1, v[8:9], off\n2| global_store_dword v[8:9], v2, off\n{wait}\n3| v_mov_b32 v0, v1"
        )
    };
    let panes = compare(&[
        ("gfx900", &body("s_waitcnt vmcnt(1)")),
        ("gfx1030", &body("s_waitcnt vmcnt(0)")),
        ("gfx1200", &body("s_wait_loadcnt 0")),
    ])
    .panes;
    assert_eq!(
        panes[0].waits[0].counterparts[0].cause,
        Some(Cause::CountedApart(Side::There, Work::Loads, Work::Stores))
    );
    assert_eq!(panes[1].waits[0].counterparts[1].cause, Some(Cause::Renamed));
}

#[test]
fn outstanding_operations_are_counted_on_the_worst_path() {
    let report = analyse(
        "gfx900",
        "l: ds_write_b32 v0, v1\nglobal_load_dword v2, v[8:9], off\ns_waitcnt vmcnt(0)\ns_cbranch_scc0 l",
    );
    let counts = |part| report.lines[line(&report, part) as usize].outstanding[..2].to_vec();
    assert_eq!((counts("global_load"), counts("s_cbranch")), (vec![1, 15], vec![0, 15]));
}
