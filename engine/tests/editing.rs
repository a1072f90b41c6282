//! A session keeps the code of functions that an edit does not affect, and that must never show.

use wavebolt_engine::{Pane, Request, Session};

const MODULE: &str = r#"target triple = "amdgcn-amd-amdhsa"
@tile = addrspace(3) global [64 x i32] poison
@other = addrspace(3) global [16 x i32] poison

define amdgpu_kernel void @alone(ptr addrspace(1) %out, i32 %n) #0 {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  store volatile i32 %i, ptr addrspace(1) %out
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %end
end:
  ret void
}

define internal i32 @inlined(i32 %x) alwaysinline {
  %y = mul i32 %x, 3
  ret i32 %y
}

define i32 @callee(i32 %x) {
  store volatile i32 %x, ptr addrspace(3) @tile
  ret i32 %x
}

define amdgpu_kernel void @caller(ptr addrspace(1) %out, i32 %x) {
  %a = call i32 @inlined(i32 %x)
  %b = call i32 @callee(i32 %a)
  %c = add i32 %b, %a
  store i32 %c, ptr addrspace(1) %out
  ret void
}

define amdgpu_kernel void @last(ptr addrspace(1) %out, i1 %c) {
  br i1 %c, label %then, label %end
then:
  store i32 7, ptr addrspace(1) %out
  br label %end
end:
  ret void
}

attributes #0 = { "amdgpu-flat-work-group-size"="1,64" }
"#;

const EDITS: [(&str, &str); 12] = [
    ("add i32 %i, 1", "add i32 %i, 2"),
    ("entry:\n", "entry:\n; moves all that follows\n\n"),
    ("icmp ult", "icmp ul"),
    ("define amdgpu_kernel void @alone(", "define amdgpu_kernel void @alone"),
    ("%x, 3", "%x, 5"),
    ("  %y = mul", "\n  %y = mul"),
    ("ptr addrspace(3) @tile", "ptr addrspace(3) @other"),
    ("  ret i32 %x", "  call void asm sideeffect \"\", \"~{v9},~{s20}\"()\n  ret i32 %x"),
    ("define i32 @callee", "define i32 @renamed"),
    ("  store i32 7", "  call i32 @callee(i32 0)\n  store i32 7"),
    ("\"1,64\"", "\"1,1024\""),
    ("[64 x i32]", "[128 x i32]"),
];

fn request(source: &str) -> Request {
    Request { source: source.to_owned(), panes: vec![Pane::new("gfx900", ""), Pane::new("gfx1200", "")] }
}

#[test]
fn each_edit_and_its_undoing_give_what_a_fresh_session_gives() {
    let (mut session, mut is_made) = (Session::default(), [false; EDITS.len()]);
    let mut random = fastrand::Rng::with_seed(1);
    let singly = (0..EDITS.len()).flat_map(|edit| [edit, edit]);
    session.compare(&request(MODULE), &[], |_| {}).unwrap();
    for edit in singly.chain((0..40).map(|_| random.usize(..EDITS.len()))) {
        is_made[edit] ^= true;
        let made = EDITS.iter().zip(is_made).filter(|(_, is_made)| *is_made);
        let source = made.fold(MODULE.to_owned(), |text, ((old, new), _)| {
            assert!(text.contains(old), "{old}");
            text.replacen(old, new, 1)
        });
        let compare = |session: &mut Session| session.compare(&request(&source), &[], |_| {});
        assert!(compare(&mut session) == compare(&mut Session::default()), "after edit {edit}:\n{source}");
    }
}
