//! The control-flow graph, register pressure, and the causes of instructions.

use wavebolt_analysis::{Listing, control_flow, register_pressure};
use wavebolt_isa::{Os, Target};
use wavebolt_report::Topic;

use crate::{analyse, line};

const LOOP: &str = "f:
    v_mov_b32 v4, 0
top:
    v_readfirstlane_b32 s4, v0
    v_cmp_eq_u32 vcc, s4, v0
    s_and_saveexec_b64 s[6:7], vcc
    buffer_load_dwordx2 v[2:3], off, s[0:3], s4
    s_xor_b64 exec, exec, s[6:7]
    s_cbranch_execnz top
    v_add_f32 v0, v2, v4
    s_endpgm";

fn listing() -> Listing<'static> {
    Listing { text: LOOP, origins: &[], target: Target::new(Os::Unknown, "gfx900", "").unwrap() }
}

#[test]
fn a_loop_on_exec_is_a_divergent_block() {
    let graph = control_flow(listing(), "f").unwrap();
    assert_eq!(graph.blocks.iter().map(|it| it.is_divergent).collect::<Vec<_>>(), [false, true, false]);
    assert_eq!(
        graph.edges.iter().map(|it| (it.from, it.to, it.is_taken)).collect::<Vec<_>>(),
        [(0, 1, false), (1, 2, false), (1, 1, true)]
    );
    assert!(graph.blocks.is_sorted_by(|a, b| a.centre.1 < b.centre.1));
}

#[test]
fn a_value_is_live_all_round_a_loop() {
    let pressure = register_pressure(listing(), "f").unwrap();
    assert_eq!(pressure.files[0].live, [2, 2, 2, 2, 4, 3, 3, 2, 0]);
    assert_eq!(pressure.files[0].steps[..2], [(24, 10), (28, 9)]);
}

#[test]
fn a_waterfall_loop_names_what_it_serves() {
    let report = analyse("gfx900", LOOP);
    let remark = &report.remarks_at(line(&report, "readfirstlane"))[0];
    assert_eq!((&remark.topic, remark.serves), (&Topic::Waterfall, Some(line(&report, "buffer_load"))));
}

#[test]
fn mode_switches_and_spills_are_found_in_the_text() {
    let report = analyse(
        "gfx900",
        "s_wqm_b64 exec, exec
         image_sample v0, v0, s[0:7], s[8:11] dmask:1
         s_and_b64 exec, exec, s[12:13]
         buffer_store_dword v1, off, s[0:3], s32 ; 4-byte Folded Spill",
    );
    let found: Vec<_> = report.remarks.iter().map(|it| (it.topic.clone(), it.serves)).collect();
    let [sample, store] = ["image_sample", "buffer_store"].map(|part| Some(line(&report, part)));
    assert_eq!(found, [(Topic::WholeQuadMode, sample), (Topic::Exact, store), (Topic::SpillOrSave, None)]);
}
