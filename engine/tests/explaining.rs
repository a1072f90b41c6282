//! What the compiler records reaches the explanations.

use std::fs;
use std::path::Path;

use wavebolt_engine::*;

fn compile(source: &str, processor: &str) -> Comparison {
    let request = Request { source: source.to_owned(), panes: vec![Pane::new(processor, "")] };
    Session::default().compare(&request, &[], |_| {}).unwrap()
}

fn topics(source: &str, processor: &str) -> Vec<Topic> {
    compile(source, processor).panes[0].remarks.iter().map(|remark| remark.topic.clone()).collect()
}

#[test]
fn the_examples_pass_the_check_and_their_work_has_origins() {
    for entry in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("../public/examples")).unwrap() {
        let path = entry.unwrap().path();
        for processor in
            ["gfx600", "gfx900", "gfx1100", "gfx1250"].into_iter().filter(|_| path.extension().unwrap() == "ll")
        {
            let report = compile(&fs::read_to_string(&path).unwrap(), processor).panes.remove(0);
            assert!(!report.findings.iter().any(Finding::is_error), "{path:?} on {processor}: {:?}", report.findings);
            let is_work =
                |text: &str| ["\tv_", "\timage_", "\tglobal_", "\tbuffer_"].iter().any(|it| text.starts_with(it));
            let mut work =
                report.text.lines().zip(&report.lines).filter(|(text, _)| is_work(text) && !text.contains("_mov_"));
            assert_eq!(work.find(|(_, line)| line.origin == 0), None, "{path:?} on {processor}");
        }
    }
}

#[test]
fn a_fence_and_an_intrinsic_are_reasons_for_waits() {
    let source = "define amdgpu_ps void @f(ptr addrspace(1) %p) {
      store i32 1, ptr addrspace(1) %p
      fence syncscope(\"agent\") release
      call void @llvm.amdgcn.s.sleep(i32 1)
      call void @llvm.amdgcn.s.waitcnt(i32 49279)
      ret void
    }";
    let purposes: Vec<_> = compile(source, "gfx900").panes[0].waits.iter().map(|wait| wait.purpose).collect();
    assert_eq!(purposes, [Purpose::Ordering(None), Purpose::Explicit]);
}

#[test]
fn a_hazard_filler_names_its_hazard() {
    let source = "define amdgpu_ps i32 @f(i32 %value, i32 %lane) {
      %read = call i32 @llvm.amdgcn.readlane.i32(i32 %value, i32 %lane)
      ret i32 %read
    }";
    assert!(matches!(topics(source, "gfx900")[..], [Topic::ReadFirstLane, Topic::Hazard(_)]));
}

#[test]
fn a_spill_is_told_from_a_saved_register() {
    let saves = "define void @f() {\n call void asm sideeffect \"\", \"~{v40}\"()\n ret void\n}";
    assert_eq!(topics(saves, "gfx900"), [Topic::CalleeSaved, Topic::CalleeSaved]);
    let clobbers: String = (0..24).map(|index| format!(",~{{v{index}}}")).collect();
    let spills = format!(
        "define amdgpu_ps float @f(float %x) \"amdgpu-num-vgpr\"=\"24\" {{
          call void asm sideeffect \"\", \"~{{memory}}{clobbers}\"()
          ret float %x
        }}"
    );
    assert_eq!(topics(&spills, "gfx900"), [Topic::Spill, Topic::Spill]);
}

#[test]
fn divergence_is_traced_through_a_branch_to_its_source() {
    let source = "define amdgpu_ps float @f(i1 %0) {
      br i1 %0, label %2, label %3
    2:
      br label %3
    3:
      %4 = phi float [ 1.0, %1 ], [ 2.0, %2 ]
      ret float %4
    }";
    let values = compile(source, "gfx900").divergence;
    let chain = std::iter::successors(values.iter().find(|it| it.name == "%4"), |it| values.get(it.from? as usize));
    let links: Vec<_> = chain.map(|it| (it.name.as_str(), it.cause)).collect();
    assert_eq!(links, [("%4", Spread::Join), ("", Spread::Branch), ("%0", Spread::Argument)]);
}

#[test]
fn run_lines_become_panes() {
    let source = "; RUN: not llc -mtriple=amdgcn-amd-amdhsa -filetype=null %s 2>&1 | FileCheck %s
; RUN: opt -S %s | llc -mtriple=amdgcn -mcpu=fiji -o %t
; RUN: llc -mtriple=r600 -mcpu=cypress < %s
; RUN: FileCheck %s < %t\n";
    let expected =
        [Pane::new("generic-hsa", "-mtriple=amdgcn-amd-amdhsa -filetype=null"), Pane::new("fiji", "-mtriple=amdgcn")];
    assert_eq!(compile(source, "gfx900").offers, expected);
}

#[test]
fn an_atomic_that_must_return_is_waited_for_although_its_result_is_unused() {
    let source = "define void @f(<4 x i32> inreg %buffer, i32 %amount) {
      call i32 @llvm.amdgcn.raw.buffer.atomic.cond.sub.u32.i32(i32 %amount, <4 x i32> %buffer, i32 0, i32 0, i32 0)
      ret void
    }";
    let report = compile(source, "gfx1200").panes.remove(0);
    assert!(report.text.contains("TH_ATOMIC_RETURN\n\ts_wait_loadcnt 0x0"), "{}", report.text);
}
