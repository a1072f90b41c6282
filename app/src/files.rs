//! Files that the person opens, drops or downloads.

use gloo_timers::callback::Timeout;
use js_sys::{Array, Uint8Array};
use leptos::prelude::*;
use wasm_bindgen::JsCast;
use wasm_bindgen_futures::JsFuture;
use wavebolt_ir::decode_text;
use wavebolt_report::MAX_SOURCE_BYTES;
use web_sys::{Blob, File, HtmlAnchorElement, Url};

/// How long a download's address must stay valid for the browser to begin it.
const DOWNLOAD_MS: u32 = 60_000;

/// A file's text as the editor would hold it, or a sentence that says why there is none.
pub async fn read(file: File) -> Result<String, String> {
    let name = file.name();
    if file.size() > MAX_SOURCE_BYTES as f64 {
        return Err(format!("{name} is larger than the limit of {} MiB.", MAX_SOURCE_BYTES >> 20));
    }
    let buffer = JsFuture::from(file.array_buffer()).await.map_err(|_| format!("{name} could not be read."))?;
    let bytes = Uint8Array::new(&buffer).to_vec();
    let text = decode_text(&bytes);
    if text.contains('\0') {
        return Err(format!("{name} is not text. Use llvm-dis for bitcode, or llvm-objdump -d for an object file."));
    }
    Ok(text.trim_start_matches('\u{feff}').replace("\r\n", "\n"))
}

pub fn download(name: &str, text: &str) {
    let blob = Blob::new_with_str_sequence(&Array::of1(&text.into())).expect("a string makes a blob");
    let address = Url::create_object_url_with_blob(&blob).expect("a blob has an address");
    let anchor: HtmlAnchorElement = document().create_element("a").expect("a is an element").unchecked_into();
    anchor.set_href(&address);
    anchor.set_download(name);
    anchor.click();
    Timeout::new(DOWNLOAD_MS, move || _ = Url::revoke_object_url(&address)).forget();
}
