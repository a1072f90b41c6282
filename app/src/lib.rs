//! The Wavebolt page.
//!
//! [`workspace`] holds what the person has typed and chosen. [`engine`] sends it to a worker and
//! fills [`results`] and [`details`]; [`history`] mirrors it into the address bar and the drafts. [`views`] draws
//! all of that, and shares where the person is looking through [`focus`].

mod compiler_explorer;
mod details;
mod drafts;
mod engine;
mod examples;
mod files;
mod focus;
mod history;
mod marks;
mod monaco;
mod place;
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
    let (engine, second_engine) = (Engine::new(&worker_url), Engine::new(&worker_url));
    engine.dispatch();
    wasm_bindgen_futures::JsFuture::from(monaco_loaded).await?;
    mount_to_body(move || {
        let workspace = workspace::Workspace::new();
        let results = Results::new(workspace);
        provide_context(workspace);
        provide_context(results);
        provide_context(history::History::start(workspace));
        let focus = focus::Focus::new(workspace, results);
        let details = details::Details::new(workspace, focus);
        provide_context(focus);
        provide_context(details);
        provide_context(preferences::Preferences::load());
        engine.follow(workspace, results);
        second_engine.answer(workspace, details);
        views::Page()
    });
    Ok(())
}
