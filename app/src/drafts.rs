//! Unshared work, kept in local storage.
//!
//! Each run of edits has a key of its own, so that no tab and no opened link overwrites another's work.

use leptos::prelude::window;
use serde::{Deserialize, Serialize};
use wavebolt_link::State;
use web_sys::Storage;

const KEY_PREFIX: &str = "wavebolt.draft.";
pub const MAX_DRAFTS: usize = 50;

#[derive(Clone, Serialize, Deserialize)]
pub struct Draft {
    /// Milliseconds since 1970.
    pub saved_at: f64,
    pub title: String,
    /// The state in the permalink format, which every later release can read.
    pub fragment: String,
}

pub fn new_key() -> String {
    format!("{KEY_PREFIX}{}-{}", js_sys::Date::now(), (js_sys::Math::random() * 1e9) as u32)
}

/// Whether the draft was saved. It is not when storage is full or disabled.
pub fn save(key: &str, state: &State, fragment: &str) -> bool {
    let draft = Draft { saved_at: js_sys::Date::now(), title: title(state), fragment: fragment.to_owned() };
    let json = serde_json::to_string(&draft).expect("plain data always serializes");
    storage().is_some_and(|storage| storage.set_item(key, &json).is_ok())
}

pub fn load(key: &str) -> Option<Draft> {
    serde_json::from_str(&storage()?.get_item(key).ok()??).ok()
}

/// Every draft with its key, newest first.
pub fn all() -> Vec<(String, Draft)> {
    let Some(storage) = storage() else { return Vec::new() };
    let keys = (0..storage.length().unwrap_or(0)).filter_map(|index| storage.key(index).ok()?);
    let mut drafts: Vec<_> =
        keys.filter(|key| key.starts_with(KEY_PREFIX)).filter_map(|key| load(&key).map(|draft| (key, draft))).collect();
    drafts.sort_by(|(_, a), (_, b)| b.saved_at.total_cmp(&a.saved_at));
    drafts
}

pub fn remove(key: &str) {
    // A draft that cannot be removed does no harm.
    let _ = storage().map(|storage| storage.remove_item(key));
}

/// Drops the oldest drafts beyond [`MAX_DRAFTS`].
pub fn prune() {
    all().iter().skip(MAX_DRAFTS).for_each(|(key, _)| remove(key));
}

pub fn storage() -> Option<Storage> {
    window().local_storage().ok()?
}

/// The first function's name and the processors.
fn title(state: &State) -> String {
    let definition = state.source.lines().find(|line| line.starts_with("define"));
    let name = definition.and_then(|line| line[line.find('@')?..].split('(').next()).unwrap_or("No function");
    let processors: Vec<_> = state.panes.iter().map(|pane| pane.processor.as_str()).collect();
    format!("{name:.60} on {:.100}", processors.join(", "))
}
