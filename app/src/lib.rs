//! The Wavebolt page.
//!
//! [`workspace`] holds what the person has typed and chosen. [`engine`] sends it to a worker and
//! fills [`results`]; [`history`] mirrors it into the address bar and the drafts. [`views`] draws
//! all of that, and shares where the person is looking through [`focus`].

mod compiler_explorer;
mod drafts;
mod engine;
mod examples;
mod focus;
mod history;
mod marks;
mod monaco;
mod preferences;
mod results;
mod table;
mod views;
mod workspace;

use leptos::prelude::*;
use wasm_bindgen::prelude::*;

use engine::Engine;
use results::Results;

/// Runs the page. `monaco_loaded` settles once the global `monaco` exists; the worker starts meanwhile.
#[wasm_bindgen]
pub async fn start(worker_url: String, monaco_loaded: js_sys::Promise) -> Result<(), JsValue> {
    console_error_panic_hook::set_once();
    let engine = Engine::start(worker_url);
    wasm_bindgen_futures::JsFuture::from(monaco_loaded).await?;
    mount_to_body(move || {
        let workspace = workspace::Workspace::new();
        let results = Results::new(workspace);
        provide_context(workspace);
        provide_context(results);
        provide_context(history::History::start(workspace));
        provide_context(focus::Focus::new(results));
        provide_context(preferences::Preferences::load());
        engine.follow(workspace, results);
        views::Page()
    });
    Ok(())
}
