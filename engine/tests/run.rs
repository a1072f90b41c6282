//! The comparison of assembly with its IR accepts what we compile, and catches faults planted in it.

use wavebolt_engine::{Agreement, Flags, Options, Outcome, Run, Skip, Source, Step};

const DIFFERENCE: &str = "
define void @f(ptr addrspace(1) %p, i32 %a) {
  %b = load i32, ptr addrspace(1) %p
  %c = sub i32 %a, %b
  store i32 %c, ptr addrspace(1) %p
  ret void
}";

const BRANCH: &str = "
define void @f(ptr addrspace(1) %p, ptr addrspace(1) %q, i32 %a) {
  %small = icmp ult i32 %a, 20
  br i1 %small, label %then, label %join
then:
  store i32 1, ptr addrspace(1) %p
  br label %join
join:
  store i32 2, ptr addrspace(1) %q
  ret void
}";

const SAMPLE: &str = "
define amdgpu_ps float @f(<8 x i32> inreg %image, <4 x i32> inreg %sampler, float %s) {
  %t = fadd float %s, 1.0
  %v = call float @llvm.amdgcn.image.sample.1d.f32.f32(i32 1, float %t, <8 x i32> %image, <4 x i32> %sampler, i1 0, i32 0, i32 0)
  ret float %v
}";

/// A source for gfx900, unless its first line names another processor in a comment.
fn parsed(ir: &str) -> (Source, Options) {
    let processor = format!("-mcpu={}", ir.lines().next().and_then(|it| it.strip_prefix("; ")).unwrap_or("gfx900"));
    (Source::parse(ir.as_bytes()), Flags::parse(["-mtriple=amdgcn", &processor], &[]).unwrap().options)
}

/// The outcome on our assembly, after `edit`.
fn outcome(ir: &str, edit: impl Fn(&str) -> String) -> Outcome {
    let (source, options) = parsed(ir);
    let assembly = edit(&source.compile(&options).text);
    source.run(&options, &assembly, 0).unwrap().next().unwrap().1
}

/// The difference that replacing some of the assembly makes.
fn planted(ir: &str, right: &str, wrong: &str) -> String {
    assert_eq!(outcome(ir, str::to_owned), Outcome::Agrees);
    match outcome(ir, |text| text.replacen(right, wrong, 1)) {
        Outcome::Differs(how) => how,
        other => panic!("replacing `{right}` gives {other:?}"),
    }
}

#[test]
fn a_dropped_wait_names_both_instructions() {
    let how = planted(DIFFERENCE, "s_waitcnt vmcnt(0)\n\tv_sub", "v_sub");
    assert!(how.contains("`v_sub_u32") && how.contains("no wait for `global_load_dword"), "{how}");
}

#[test]
fn swapped_operands_are_caught() {
    assert!(planted(DIFFERENCE, "v2, v2, v3", "v2, v3, v2").starts_with("global memory at"));
}

#[test]
fn a_wrong_restore_of_exec_is_caught() {
    assert!(planted(BRANCH, "s_or_b64 exec", "s_xor_b64 exec").contains("where the IR leaves 0x2"));
}

#[test]
fn missing_whole_quad_mode_is_caught() {
    assert!(planted(SAMPLE, "s_wqm_b64 exec, exec", "").contains("where the IR returns"));
}

#[test]
fn a_fault_is_caught_in_each_feature_that_has_a_model() {
    let cases = [
        (include_str!("run/whole-wave.ll"), "v3, 0, v2", "v3, 1, v2"),
        (include_str!("run/remarks.ll"), "; use v1", "; use v0"),
        (include_str!("run/half-image.ll"), " a16", ""),
        (include_str!("run/half-image.ll"), " d16", ""),
        (include_str!("run/half-image.ll"), " tfe", ""),
        (include_str!("run/ray.ll"), "[v0, v1,", "[v1, v0,"),
        (include_str!("run/in-memory.ll"), "s32 offset:4", "s32 offset:8"),
        (include_str!("run/in-memory.ll"), "offen offset:128", "offen offset:132"),
        (include_str!("run/mixed-product.ll"), "neg_lo:[1,0,0]", "neg_lo:[0,1,0]"),
        (BRANCH, "s_or_b64 exec", "s_trap 2\ns_or_b64 exec"),
    ];
    cases.into_iter().for_each(|(ir, right, wrong)| _ = planted(ir, right, wrong));
}

#[test]
fn what_cannot_be_judged_is_skipped_with_its_reason() {
    let cases = [
        ("define void @f() {\n br label %l\nl:\n br label %l\n}", Skip::StepLimit, 4),
        ("declare void @g()\ndefine void @f() {\n call void @g()\n ret void\n}", Skip::ExternalCall, 3),
        ("define i32 @f(i32 %a) {\n %b = shl i32 %a, 32\n ret i32 %b\n}", Skip::NoDefinedResult, 0),
        (
            "define amdgpu_kernel void @f(ptr addrspace(1) %p) \"amdgpu-flat-work-group-size\"=\"64,64\" {\n %i = call i32 @llvm.amdgcn.workitem.id.x()\n store i32 %i, ptr addrspace(1) %p\n ret void\n}",
            Skip::DataRace,
            3,
        ),
    ];
    for (ir, why, line) in cases {
        assert_eq!(outcome(ir, str::to_owned), Outcome::Skipped(why, line));
    }
}

#[test]
fn a16_is_a_register_outside_image_instructions() {
    let through_a16 = |text: &str| {
        text.replace("global_store_dword v[0:1], v2", "v_accvgpr_write_b32 a16, v2\nglobal_store_dword v[0:1], a16")
    };
    assert_eq!(outcome(DIFFERENCE, through_a16), Outcome::Agrees);
}

/// A recording of our assembly, with the text of each step.
fn recorded(ir: &str) -> (Run, Vec<String>) {
    let (source, options) = parsed(ir);
    let assembly = source.compile(&options).text;
    let run = source.record(&options, &assembly, "f", 0, None).unwrap();
    let text = |step: &Step| assembly.lines().nth(step.line as usize).unwrap().trim().to_owned();
    let texts = run.recording.steps.iter().map(text).collect();
    (run, texts)
}

#[test]
fn a_recording_has_each_registers_value_and_each_counters_operations_at_every_step() {
    let (Run { verdict, recording, .. }, texts) = recorded(DIFFERENCE);
    assert_eq!((verdict, &recording.cut), (Agreement::Agrees, &None));
    let at = texts.iter().position(|it| it.starts_with("v_sub")).unwrap();
    let value = |name, at| recording.registers.iter().find(|it| it.name == name).unwrap().value(at);
    let lane = recording.exec(at).trailing_zeros() as usize;
    assert_eq!(value("v2", at + 1)[lane], value("v2", at)[lane].wrapping_sub(value("v3", at)[lane]));
    assert_eq!(recording.registers[usize::from(recording.steps[at].written[0])].name, "v2");
    let counts = [at - 1, at, at + 2].map(|at| recording.outstanding(0, at).count());
    assert_eq!((&*recording.counters[0], counts), ("vmcnt", [1, 0, 1]));
}

#[test]
fn a_recording_shows_helper_lanes_switching_on() {
    let (Run { recording, .. }, texts) = recorded(SAMPLE);
    let at = texts.iter().position(|it| it.starts_with("s_wqm")).unwrap();
    assert_eq!(recording.exec(at), recording.live);
    assert!(recording.exec(at + 1).count_ones() > recording.live.count_ones());
}

#[test]
fn a_recording_of_an_endless_loop_is_cut_and_says_so() {
    let (run, _) = recorded("define void @f() {\n br label %l\nl:\n br label %l\n}");
    assert_eq!(run.verdict, Agreement::Skipped("step limit".into(), 4));
    assert!(run.recording.cut.unwrap().contains("first 10000 steps"));
}
