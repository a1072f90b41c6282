//! The link that opens the same source and targets in Compiler Explorer, under the real llc.

use base64::Engine as _;
use base64::engine::general_purpose::URL_SAFE;
use serde_json::json;
use wavebolt_report::{Pane, Request};

pub fn link(request: &Request) -> String {
    // llc takes an option only once, and without a triple it compiles for its host.
    let names_target = |pane: &Pane| pane.flags.contains("-mtriple") || pane.flags.contains("-march");
    let has_triple = request.source.lines().any(|line| line.trim_start().starts_with("target triple"));
    let compiler = |pane: &Pane| {
        let triple = if has_triple || names_target(pane) { "" } else { "-mtriple=amdgcn " };
        let options = format!("{triple}-mcpu={} {}", pane.processor, pane.flags);
        json!({ "id": "llctrunk", "options": options.trim_end() })
    };
    let compilers: Vec<_> = request.panes.iter().filter(|pane| pane.listing.is_none()).map(compiler).collect();
    let state =
        json!({ "sessions": [{ "id": 1, "language": "llvm", "source": request.source, "compilers": compilers }] });
    format!("https://godbolt.org/clientstate/{}", URL_SAFE.encode(state.to_string()))
}
