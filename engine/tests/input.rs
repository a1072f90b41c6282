//! Files as people save them, and files that are not IR.

use wavebolt_engine::{Compiled, Flags, Source};

const IR: &str = "define float @twice(float %x) {\n  %y = fadd float %x, %x\n  ret float %y\n}\n";

fn compile(input: &[u8]) -> Compiled {
    Source::parse(input).compile(&Flags::parse(["-mcpu=gfx900"], &[]).unwrap().options)
}

#[test]
fn the_spelling_of_space_and_names_changes_nothing() {
    let plain = compile(IR.as_bytes()).text;
    assert!(plain.contains("v_add_f32_e32 v0, v0, v0"), "{plain}");
    for text in
        [IR.replace('\n', "\r\n"), format!("\u{feff}{IR}"), IR.replace(' ', "\t"), IR.replace("%y", "%\"größe\"")]
    {
        assert_eq!(compile(text.as_bytes()).text, plain, "{text:?}");
    }
}

#[test]
fn other_languages_are_named() {
    let inputs: [(&[u8], &str); 4] = [
        (b"BC\xc0\xde\x35\x14", "LLVM bitcode"),
        (b"int main() { return 0; }", "C source"),
        (b"#include <hip/hip_runtime.h>\n__global__ void f() {}", "HIP source"),
        (b"---\nname: f\nbody: |\n  bb.0:\n", "Machine IR"),
    ];
    for (input, language) in inputs {
        let diagnostics = compile(input).diagnostics;
        assert!(diagnostics.iter().any(|it| it.is_error() && it.message.contains(language)), "{diagnostics:?}");
    }
}

#[test]
fn a_file_cut_short_anywhere_in_a_function_is_an_error() {
    for end in "define".len()..IR.trim_end().len() {
        assert!(compile(&IR.as_bytes()[..end]).diagnostics.iter().any(|it| it.is_error()), "{:?}", &IR[..end]);
    }
}
