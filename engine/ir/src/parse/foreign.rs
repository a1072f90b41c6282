//! Recognises what people paste instead of IR, and says how to get IR from it.

const CLANG: &str = "-O2 -S -emit-llvm";

pub fn describe_binary(bytes: &[u8]) -> Option<String> {
    const MAGIC: [(&[u8], &str); 5] = [
        (b"BC\xc0\xde", BITCODE),
        // Bitcode that has been read as UTF-8.
        (b"BC\xef\xbf\xbd", BITCODE),
        (b"\xde\xc0\x17\x0b", BITCODE),
        (b"\x7fELF", "this is an ELF object, not LLVM IR; compile its source with `-S -emit-llvm`"),
        (b"\x03\x02\x23\x07", "this is SPIR-V, not LLVM IR; `amdllpc -emit-llvm` or `llvm-spirv -r` translates it"),
    ];
    const BITCODE: &str = "this is LLVM bitcode; `llvm-dis FILE.bc` turns it into textual IR";
    MAGIC.iter().find(|(magic, _)| bytes.starts_with(magic)).map(|&(_, message)| message.into())
}

pub fn describe_mir(source: &str) -> Option<String> {
    let first = source.lines().map(str::trim).find(|line| !line.is_empty() && !line.starts_with(['#', ';']))?;
    let message = "this is Machine IR, not LLVM IR; use the IR that it was made from (the `--- |` section, if any)";
    (first.starts_with("---") || first.starts_with("bb.0")).then(|| message.into())
}

/// Only for text that has already failed to parse.
pub fn describe_text(source: &str) -> Option<String> {
    let mentions = |words: &[&str]| words.iter().any(|word| source.contains(word));
    Some(if mentions(&["define ", "declare "]) && !mentions(&["#define "]) {
        return None;
    } else if mentions(&["__global__", "__device__"]) {
        format!(
            "this is HIP source, not LLVM IR; `clang -x hip --offload-device-only --offload-arch=gfx942 {CLANG}` gives IR"
        )
    } else if mentions(&["__kernel", "kernel void"]) {
        format!("this is OpenCL source, not LLVM IR; `clang --target=amdgcn-amd-amdhsa -nogpulib {CLANG}` gives IR")
    } else if mentions(&["s_endpgm", "s_setpc_b64", "s_waitcnt", ".amdgcn_target"]) {
        "this is AMDGPU assembly, not LLVM IR; use the IR that it was compiled from".into()
    } else if mentions(&["#include", "#define ", "return ", ") {", "){", ")\n{"]) {
        format!("this looks like C source, not LLVM IR; `clang --target=amdgcn-amd-amdhsa -nogpulib {CLANG}` gives IR")
    } else {
        return None;
    })
}
