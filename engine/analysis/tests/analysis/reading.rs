//! Telling instructions from everything else.

use wavebolt_report::LineKind::*;

use crate::{compare, compare_text};

#[test]
fn lines_are_classified() {
    let text = "\t.text\n\t.type\tf,@function\nf: ; @f\nf$local:\n\t.type\tf$local,@function\n; %bb.0:\n\ts_nop 0 ; why\n\n\
                .LBB0_1:\n\ts_endpgm\n.Lfunc_end0:\ntable:\n\t.ascii \"a;b\"\n\t.amdgpu_metadata\namdhsa.kernels:\n  - x: 1";
    let report = &compare_text(&[("gfx900", text.to_owned())]).panes[0];
    let kinds: Vec<_> = report.lines.iter().map(|line| line.kind).collect();
    let body = [
        Directive,
        Directive,
        FunctionLabel,
        Directive,
        Directive,
        Comment,
        Instruction,
        Comment,
        BlockLabel,
        Instruction,
    ];
    assert_eq!(kinds, [&body[..], &[Directive; 6]].concat());
    assert_eq!(report.lines[6].code_len as usize, "\ts_nop 0".len());
    assert_eq!(report.lines[12].code_len as usize, "\t.ascii \"a;b\"".len());
}

#[test]
fn every_prefix_of_odd_text_is_read() {
    let text = "s_waitcnt vmcnt(999) é(1)\ns_wait_loadcnt 0xffffffffff\ns_branch nowhere\nglobal_load_dword v[9:1], \"\n\
                s_waitcnt 0\nmystery v0, v1\ns_cbranch_scc0 end\nend:";
    for (end, _) in text.char_indices() {
        let comparison = compare(&[("gfx900", &text[..end]), ("gfx1200", text)]);
        assert!(comparison.panes.iter().all(|pane| pane.lines.len() == pane.text.lines().count()));
    }
}

#[test]
fn a_pane_without_a_target_is_empty() {
    let comparison = wavebolt_analysis::compare(&[None]);
    assert_eq!(comparison.panes, [Default::default()]);
}
