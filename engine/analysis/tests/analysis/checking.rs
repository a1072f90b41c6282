//! Missing waits.

use wavebolt_report::FindingKind;

use crate::{analyse, compare_text};

const LOAD: &str = "global_load_dword v1, v[8:9], off";

/// Checks that the lines which lack a wait are just those that end in `;!`.
#[track_caller]
fn check(processor: &str, body: &str) {
    let report = analyse(processor, body);
    let missing = report.findings.iter().filter(|it| it.kind == FindingKind::MissingWait);
    let mut found: Vec<_> = missing.map(|it| it.line).collect();
    found.dedup();
    let marked: Vec<_> =
        (0..).zip(report.text.lines()).filter(|(_, text)| text.ends_with(";!")).map(|it| it.0).collect();
    assert_eq!(found, marked, "{:#?}", report.findings);
}

#[test]
fn each_read_and_an_overwrite_need_a_wait() {
    check(
        "gfx900",
        &format!("{LOAD}\nv_mov_b32 v2, v1 ;!\nv_add_f64 v[2:3], v[0:1], 0 ;!\nv_mov_b32 v1, 0 ;!\nv_mov_b32 v2, v1"),
    );
    check("gfx900", "s_load_dwordx2 vcc, s[4:5], 0\ns_cbranch_vccz l ;!\nl:");
}

#[test]
fn a_count_must_hold_on_every_path() {
    check(
        "gfx900",
        &format!(
            "{LOAD}\ns_cbranch_scc0 l\nglobal_load_dword v2, v[8:9], off\nl: s_waitcnt vmcnt(1)\nv_mov_b32 v0, v1 ;!"
        ),
    );
    check("gfx900", &format!("l: v_mov_b32 v0, v1 ;!\n{LOAD}\ns_cbranch_scc0 l"));
}

#[test]
fn only_operations_that_keep_their_order_raise_a_count() {
    check("gfx900", "ds_read_b32 v1, v8\ns_load_dword s0, s[4:5], 0\ns_waitcnt lgkmcnt(1)\nv_mov_b32 v0, v1 ;!");
    check("gfx900", &format!("{LOAD}\nflat_load_dword v2, v[8:9]\ns_waitcnt vmcnt(1)\nv_mov_b32 v0, v1 ;!"));
    check("gfx1030", &format!("{LOAD}\nflat_load_dword v2, v[8:9]\ns_waitcnt vmcnt(1)\nv_mov_b32 v0, v1"));
}

#[test]
fn loads_of_one_kind_overwrite_in_order_before_gfx12() {
    check("gfx1100", &format!("{LOAD}\n{LOAD}\nglobal_load_d16_hi_b16 v1, v[8:9], off"));
    check("gfx1100", &format!("{LOAD}\nimage_sample v1, v0, s[0:7], s[8:11] dmask:1 ;!"));
    check("gfx1200", &format!("{LOAD}\n{LOAD} ;!"));
}

#[test]
fn a_flat_load_needs_both_counters_where_global_instructions_exist() {
    check("gfx900", "flat_load_dword v1, v[8:9]\ns_waitcnt vmcnt(0)\nv_mov_b32 v0, v1 ;!");
    check("gfx803", "flat_load_dword v1, v[8:9]\ns_waitcnt vmcnt(0)\nv_mov_b32 v0, v1");
}

#[test]
fn an_aperture_in_its_address_shows_that_a_flat_load_is_generic() {
    let body = |base: &str, offset: u32, mark: &str| {
        format!(
            "s_waitcnt 0\ns_load_dword s10, {base}, {offset}\ns_waitcnt lgkmcnt(0)\ns_cselect_b32 s5, s10, 0\n\
             s_cbranch_scc1 .L1\nv_mov_b32 v9, s5\n.L1:\nflat_load_dword v1, v[8:9]\ns_waitcnt vmcnt(0)\n\
             v_mov_b32 v0, v1 {mark}\ns_waitcnt 0\n"
        )
    };
    let callable = |base, offset, mark| check("gfx803", &(body(base, offset, mark) + "s_setpc_b64 s[30:31]"));
    callable("s[6:7]", 0x40, ";!");
    callable("s[8:9]", 0xC4, ";!");
    callable("s[8:9]", 0x44, "");
    callable("s[16:17]", 0xC4, "");
    let descriptor = "s_endpgm\n.amdhsa_kernarg_size 280\n.amdhsa_user_sgpr_private_segment_buffer 1";
    check("gfx803", &(body("s[4:5]", 0xD8, ";!") + descriptor));
    check("gfx803", &(body("s[4:5]", 0xC0, "") + descriptor));
}

#[test]
fn sources_stay_busy_for_exports_and_translations() {
    check("gfx900", "exp mrt0 v0, v0, v0, v0\nv_mov_b32 v1, v0\nv_mov_b32 v0, 0 ;!");
    check("gfx1250", "global_store_b32 v[8:9], v1, off\nv_mov_b32 v8, 0 ;!");
    check("gfx1250", &format!("{LOAD}\ns_wait_loadcnt 0\nv_mov_b32 v8, 0"));
}

#[test]
fn a_function_waits_for_its_caller_and_before_it_returns() {
    check("gfx900", "v_mov_b32 v1, v0 ;!\nv_mov_b32 v0, v1\ns_setpc_b64 s[30:31]");
    check("gfx900", &format!("s_waitcnt 0\n{LOAD}\ns_setpc_b64 s[30:31] ;!"));
    check("gfx900", &format!("{LOAD}\ns_swappc_b64 s[30:31], s[4:5]\nv_mov_b32 v0, v1\ns_endpgm"));
}

#[test]
fn high_vgprs_are_other_registers() {
    check("gfx1250", "ds_load_b32 v1 /*v257*/, v8\nv_mov_b32 v0, v1\nv_mov_b32 v0, v1 /*v257*/ ;!");
}

#[test]
fn a_long_branch_is_followed() {
    let jump =
        "s_getpc_b64 s[0:1]\n.Lpost_getpc0:\ns_add_u32 s0, s0, (.LBB0_2-.Lpost_getpc0)&4294967295\ns_setpc_b64 s[0:1]";
    check("gfx900", &format!("{LOAD}\n{jump}\n.LBB0_1:\nv_mov_b32 v0, v1\ns_endpgm\n.LBB0_2:\nv_mov_b32 v0, v1 ;!"));
}

#[test]
fn a_disassembly_branches_by_address() {
    let text = "a.o:\tfile format elf64-amdgpu\n\nDisassembly of section .text:\n\n0000000000000100 <k>:
        global_load_dword v1, v[8:9], off // 000000000100: DC508000 017F0008
        s_cbranch_scc0 1                  // 000000000108: BF840001 <k+0x10>
        s_waitcnt vmcnt(0)                // 00000000010C: BF8C0F70
        v_mov_b32_e32 v0, v1              // 000000000110: 7E000301";
    let report = compare_text(&[("gfx900", text.to_owned())]).panes.remove(0);
    assert_eq!(report.functions[0].name, "k");
    assert_eq!(report.findings.iter().map(|it| (it.line, it.related)).collect::<Vec<_>>(), [(8, Some(5))]);
}
