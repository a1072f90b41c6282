//! How this browser shows the page. These choices are not part of a link.

use gloo_events::EventListener;
use leptos::prelude::*;

use crate::{drafts, monaco};

#[derive(Clone, Copy)]
pub struct Preferences {
    pub is_dark: Preference,
    /// Whether the source is beside the panes rather than above them.
    pub is_side_by_side: Preference,
}

impl Preferences {
    pub fn load() -> Self {
        let is_dark = Preference::load("wavebolt.dark", "(prefers-color-scheme: dark)");
        let apply_theme = move || {
            let theme = if is_dark.get() { "dark" } else { "light" };
            monaco::set_theme(&format!("wavebolt-{theme}"));
            document().document_element().map(|root| root.set_attribute("data-theme", theme));
        };
        // Once at once, so that no editor is drawn in the wrong colours.
        untrack(apply_theme);
        Effect::new(apply_theme);
        Self { is_dark, is_side_by_side: Preference::load("wavebolt.side-by-side", "(min-width: 1700px)") }
    }
}

/// Follows a media query until the person chooses otherwise.
#[derive(Clone, Copy)]
pub struct Preference {
    key: &'static str,
    chosen: RwSignal<Option<bool>>,
    automatic: RwSignal<bool>,
}

impl Preference {
    fn load(key: &'static str, query: &str) -> Self {
        let stored = drafts::storage().and_then(|storage| storage.get_item(key).ok()??.parse().ok());
        let automatic = RwSignal::new(false);
        if let Ok(Some(media)) = window().match_media(query) {
            automatic.set(media.matches());
            EventListener::new(&media.clone(), "change", move |_| automatic.set(media.matches())).forget();
        }
        Self { key, chosen: RwSignal::new(stored), automatic }
    }

    pub fn get(self) -> bool {
        self.chosen.get().unwrap_or_else(|| self.automatic.get())
    }

    pub fn toggle(self) {
        let value = !self.get();
        self.chosen.set(Some(value));
        // Without storage the choice lasts as long as the page.
        let _ = drafts::storage().map(|storage| storage.set_item(self.key, &value.to_string()));
    }
}
