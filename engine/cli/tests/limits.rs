//! Input past a limit is refused, within 2 GB of memory and 5 seconds of processor time.
#![cfg(target_os = "linux")]

use std::fs;
use std::path::Path;
use std::process::Command;

/// All that the command prints, and its exit status. Its stack is no larger than the page's worker has.
fn capped(name: &str, command: &str, input: &str) -> (String, Option<i32>) {
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    fs::write(&path, input).unwrap();
    // Only the step limit takes real work to reach, which an unoptimized build does several times more slowly.
    let seconds = if name == "endless" && cfg!(debug_assertions) { 40 } else { 5 };
    let script = format!(
        "ulimit -v 2000000 && ulimit -t {seconds} && ulimit -s 1024 && exec \"$0\" {command} -mcpu=gfx1100 \"$1\" 2>&1"
    );
    let output = Command::new("sh").args(["-c", &script, env!("CARGO_BIN_EXE_wavebolt")]).arg(&path).output().unwrap();
    fs::remove_file(path).unwrap();
    (String::from_utf8_lossy(&output.stdout).into_owned(), output.status.code())
}

#[track_caller]
fn refused(name: &str, command: &str, input: &str, message: &str) {
    let (printed, status) = capped(name, command, input);
    assert!(status == Some(1) && printed.contains(message), "{name} gave {status:?}: {printed:.400}");
}

fn function(name: &str, body: &str) -> String {
    format!("define void @{name}(ptr addrspace(1) %p) alwaysinline {{\n{body}\nret void\n}}\n")
}

fn repeated(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|n| line(n) + "\n").collect()
}

#[test]
fn the_source_is_limited() {
    for command in ["llc", "check", "run", "link"] {
        refused("long", command, &" ".repeat((16 << 20) + 1), "limit of 16 MiB");
    }
}

#[test]
fn nesting_is_limited() {
    let nested = |open: &str, core: &str, close: &str| format!("{}{core}{}", open.repeat(20_000), close.repeat(20_000));
    let inputs = [
        format!("@g = external global {}", nested("{", "i8", "}")),
        format!("@g = global ptr {}", nested("getelementptr (i8, ptr ", "@g", ", i64 1)")),
        format!("!0 = {}", nested("!{", "", "}")),
        repeated(2000, |n| format!("%t{n} = type {{ %t{} }}", n + 1)) + "%t2000 = type { i8 }",
    ];
    inputs.iter().for_each(|input| refused("nested", "llc", input, "limit of 64 levels"));
}

#[test]
fn loops_nest_to_a_limit() {
    let heads = repeated(500, |n| format!("br label %head{n}\nhead{n}:"));
    let tails = repeated(500, |n| {
        format!(
            "%c{n} = load volatile i1, ptr addrspace(1) %p\nbr i1 %c{n}, label %head{}, label %tail{n}\ntail{n}:",
            499 - n
        )
    });
    refused("loops", "llc", &function("f", &(heads + &tails)), "limit of 128 levels");
}

#[test]
fn types_are_limited() {
    for (ty, limit) in [
        ("i4097", "4096"),
        ("<4097 x i8>", "4096"),
        ("[4000000000 x i8]", "65536 bytes"),
        ("[4000000000 x {}]", "65536 bytes"),
    ] {
        refused("wide", "llc", &function("f", &format!("%v = load {ty}, ptr addrspace(1) %p")), limit);
    }
}

#[test]
fn expansion_is_limited() {
    let products = repeated(20, |n| format!("%v{} = mul i4096 %v{n}, %v{n}", n + 1));
    let wide = function(
        "f",
        &format!("%v0 = load i4096, ptr addrspace(1) %p\n{products}store i4096 %v20, ptr addrspace(1) %p"),
    );
    refused("expanding", "llc", &wide, "function would expand to more than the limit of 250000");

    let calls = |callee: usize| format!("call void @f{callee}(ptr addrspace(1) %p)\n");
    let doubling = |depth| {
        function("f0", "store volatile i8 0, ptr addrspace(1) %p")
            + &repeated(depth, |n| function(&format!("f{}", n + 1), &calls(n).repeat(2)))
    };
    refused("expanding", "llc", &doubling(80), "would expand to more than the limit");
    let callers = repeated(100, |n| function(&format!("g{n}"), &calls(14)));
    refused("expanding", "llc", &(doubling(14) + &callers), "module would expand to more than the limit of 1000000");
}

#[test]
fn a_run_is_limited() {
    let endless = "define void @f() {\nbr label %again\nagain:\nbr label %again\n}\n";
    let recursive = "define void @f() {\ncall void @f()\nret void\n}\n";
    let cyclic = "@a = alias i8, ptr @b\n@b = alias i8, ptr @a\ndefine ptr @f() {\nret ptr @a\n}\n";
    for input in [endless, recursive, cyclic] {
        let (printed, status) = capped("endless", "run", input);
        assert!(status == Some(0) && printed.contains("skipped: step limit"), "{status:?}: {printed}");
    }
}

#[test]
fn a_long_chain_does_not_use_up_the_stack() {
    for (ty, step) in [("i32", "add i32 %, 1"), ("float", "fneg float %"), ("ptr", "getelementptr i8, ptr %, i64 1")] {
        let steps = repeated(5000, |n| format!("%v{} = {}", n + 1, step.replace('%', &format!("%v{n}"))));
        let body = format!("%v0 = load {ty}, ptr addrspace(1) %p\n{steps}store {ty} %v5000, ptr addrspace(1) %p");
        assert_eq!(capped("chain", "llc", &function("f", &body)).1, Some(0), "{step}");
    }
}
