//! The assembly parser.

use wavebolt_isa::asm::{Content, Refusal, Register, Setting, Statement, Value, lines, registers_in};
use wavebolt_isa::{Mods, Opcode, Os, PhysReg, Target};

fn target(processor: &str) -> Target {
    Target::new(Os::Unknown, processor, "").unwrap()
}

/// What `code` writes and reads, leaving out EXEC and MODE.
fn access(processor: &str, code: &str) -> (String, String) {
    let access = Statement::parse(code, &target(processor)).access(&target(processor));
    let names = |registers: &[Register]| {
        let names =
            registers.iter().map(Register::to_string).filter(|name| name != "mode" && !name.starts_with("exec"));
        names.collect::<Vec<_>>().join(" ")
    };
    (names(&access.written), names(&access.read))
}

#[test]
fn operands_and_modifiers_are_typed() {
    let parsed =
        Statement::parse("v_fma_f16 v0.h, -|v1|, 0x3c00, -0.5 op_sel:[0,1,0] clamp mul:2", &target("gfx1100")).first;
    assert_eq!(parsed.opcode, Some(Opcode::V_FMA_F16_gfx9));
    assert_eq!(parsed.operands[0].registers()[0].to_string(), "v0.h");
    assert_eq!(parsed.operands[1].value, Value::Register(PhysReg::vgpr(1).into()));
    assert_eq!(parsed.operands[1].mods, Mods::NEG | Mods::ABS);
    assert_eq!((parsed.operands[2].integer(), &parsed.operands[3].value), (Some(0x3c00), &Value::Float(-0.5)));
    assert_eq!(parsed.modifier("op_sel"), Some(&Setting::Integers(vec![0, 1, 0])));
    assert_eq!((parsed.has_modifier("clamp"), parsed.field("mul")), (true, Some(2)));
}

#[test]
fn results_and_sources_follow_the_row() {
    for (processor, code, written, read) in [
        ("gfx900", "v_mac_f32_e32 v0, s1, v2", "v0", "v0 s1 v2"),
        ("gfx900", "global_atomic_add v[0:1], v2, off", "", "v[0:1] v2"),
        ("gfx900", "buffer_atomic_add v1, off, s[4:7], 0 glc", "v1", "v1 s[4:7]"),
        ("gfx900", "buffer_load_dword v1, s[4:7], 0 offen lds", "", "v1 s[4:7] m0"),
        ("gfx1030", "v_cmpx_eq_u32_e32 v1, v2", "", "v1 v2"),
        ("gfx1030", "s_cbranch_vccnz .LBB0_1", "", "vcc_lo"),
        ("gfx1030", "image_sample v0, [v4, v2], s[0:7], s[8:11] dmask:0x1", "v0", "v4 v2 s[0:7] s[8:11]"),
        ("gfx1100", "v_dual_mov_b32 v0, v1 :: v_dual_add_f32 v3, s2, v4", "v0 v3", "v1 s2 v4"),
        ("gfx1250", "v_add_f32_e64 v0 /*v256*/, |v1 /*v513*/|, v2", "v256", "v513 v2"),
    ] {
        assert_eq!(access(processor, code), (written.to_owned(), read.to_owned()), "{code}");
    }
}

#[test]
fn lines_are_told_apart() {
    let text = "0000000000001600 <k>:\n\ts_nop 0 // 000000001600: BF800000\nl: s_endpgm ; x\nn = 3\n\
                .amdgpu_metadata\n  - s_nop\n.end_amdgpu_metadata\n/* a\ns_nop 1 */\n.text";
    let read: Vec<_> = lines(text).map(|line| (line.label, line.address, line.content)).collect();
    assert_eq!(read[0], (Some("k"), Some(0x1600), Content::Empty));
    assert_eq!(read[1], (None, Some(0x1600), Content::Instruction("s_nop 0")));
    assert_eq!(read[2], (Some("l"), None, Content::Instruction("s_endpgm")));
    assert!(read[3..].iter().all(|line| !matches!(line.2, Content::Instruction(_))));
    assert_eq!(read[9].2, Content::Directive { name: ".text", arguments: "" });
}

#[test]
fn registers_are_found_where_they_are_written() {
    let code = "x v[0:3], [v4, v[5:6]], -|v7.h|, sext(s8), vcc_lo, v1@rel32@lo+4, s999 dmask:0xf";
    let found: Vec<_> = registers_in(code).map(|(place, _)| &code[place]).collect();
    assert_eq!(found, ["v[0:3]", "v4", "v[5:6]", "v7.h", "s8", "vcc_lo"]);
}

#[test]
fn a_target_refuses_the_part_that_it_lacks() {
    for (processor, code, part) in [
        ("gfx1100", "v_add_f32_sdwa v0, v1, v2 dst_sel:WORD_1", "v_add_f32_sdwa"),
        ("gfx900", "global_load_dword v0, v[0:1], off dlc", "dlc"),
        ("gfx900", "v_fma_f32 v0, v1, 0x41200000, v2", "0x41200000"),
        ("gfx908", "ds_read_b32 a0, v1", "a0"),
        ("gfx900", "v_fma_f32 v0, s0, s0, s1", "s1"),
        ("gfx600", "v_movreld_b32_e32 v0, 0x41880000", "0x41880000"),
        ("gfx1100", "exp param0 v0, v0, v0, v0", "param0"),
        ("gfx803", "s_getreg_b32 s0, hwreg(HW_REG_SH_MEM_BASES)", "hwreg(HW_REG_SH_MEM_BASES)"),
    ] {
        let target = target(processor);
        let objection = Statement::parse(code, &target).objections(&target).next().expect(code);
        assert!(objection.text == part && matches!(objection.refusal, Refusal::Part(..)), "{objection:?}");
    }
}

#[test]
fn every_piece_of_a_line_can_be_read() {
    let (line, target) =
        ("é: v_x -|v[1:2] /*v256*/|, \"a,b\", [v0, s[1:2]], f(g(1)) - 0x é:[1,-2] :: | /* ;", target("gfx1250"));
    let cuts: Vec<_> = line.char_indices().map(|(at, _)| at).chain([line.len()]).collect();
    for (&start, &end) in cuts.iter().flat_map(|start| cuts.iter().map(move |end| (start, end))).filter(|(a, b)| a <= b)
    {
        let piece = format!("v_add_f32 {}", &line[start..end]);
        assert_eq!(Statement::parse(&piece, &target).first.opcode, Some(Opcode::V_ADD_F32));
        assert!(registers_in(&piece).all(|(place, _)| piece.get(place).is_some()));
        assert!(lines(&line[start..end]).all(|read| read.text.starts_with(read.code)));
    }
}

#[test]
fn a_short_encoding_takes_a_literal() {
    let target = target("gfx600");
    for code in ["v_add_f32 v0, 0x41880000, v1", "v_madak_f32 v0, v1, v2, 0x41880000"] {
        assert_eq!(Statement::parse(code, &target).objections(&target).next(), None);
    }
}
