//! What must hold for any bytes. The fuzz targets and `engine/tests/half_typed.rs` both check it.
#![allow(dead_code, reason = "each fuzz target uses one of these")]

use base64::Engine as _;
use wavebolt_analysis::Listing;
use wavebolt_isa::asm::{Stated, is_assembly};
use wavebolt_isa::{Os, Processor, Target};

/// Every message has a place, and whatever is accepted can be printed.
pub fn ir(bytes: &[u8]) {
    let parsed = wavebolt_ir::parse_bytes(bytes);
    assert!(parsed.diagnostics.iter().all(|it| it.loc.line > 0), "{:?}", parsed.diagnostics);
    for function in parsed.module.functions.values().filter(|it| it.has_body()) {
        assert!(wavebolt_ir::print_function(&parsed.module, function).contains("define"));
    }
}

/// Two targets can read any text, and what they find lies within it.
pub fn assembly(bytes: &[u8]) {
    let (text, all) = (&*String::from_utf8_lossy(bytes), Processor::all());
    let stated = is_assembly(text).then(|| Stated::read(text).processor).flatten();
    let processors = [stated.unwrap_or(&all[all.len() / 2]), &all[bytes.len() % all.len()]];
    let listing =
        |it: &Processor| Some(Listing { text, origins: &[], target: Target::new(Os::Unknown, it.name, "").unwrap() });
    for report in wavebolt_analysis::compare(&processors.map(listing)).panes {
        assert!(report.findings.iter().all(|it| (it.line as usize) < report.lines.len()));
        assert!(report.lines.is_sorted_by(|a, b| a.row < b.row));
        assert!(text.lines().zip(&report.lines).all(|(text, line)| text.is_char_boundary(line.code_len as usize)));
    }
}

/// A link that opens can be made again. The bytes are tried as a link and, to get past its checksum, as its JSON.
pub fn link(bytes: &[u8]) {
    let payload = base64::prelude::BASE64_URL_SAFE_NO_PAD.encode(miniz_oxide::deflate::compress_to_vec_zlib(bytes, 0));
    for fragment in [String::from_utf8_lossy(bytes).into_owned(), format!("#v1.{payload}")] {
        if let Ok(state) = wavebolt_link::decode(&fragment) {
            assert_eq!(wavebolt_link::decode(&wavebolt_link::encode(&state).unwrap()), Ok(state));
        }
    }
}
