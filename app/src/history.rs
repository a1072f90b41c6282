//! Keeps the address bar, the browser's history and the drafts in step with the workspace.
//!
//! What was opened (a link, an example, a draft) or shared keeps its history entry untouched. The first
//! edit after that adds an entry and a draft, and later edits update both. An entry names its draft,
//! which is saved as the page closes and so may be newer than the address. Selecting a line or opening a view
//! is no edit, and only updates the address. An embedded page reads its address and keeps nothing.

use gloo_events::{EventListener, EventListenerOptions};
use gloo_timers::callback::Timeout;
use leptos::prelude::*;
use wasm_bindgen::JsValue;
use wavebolt_link::State;

use crate::workspace::Workspace;
use crate::{drafts, examples};

/// Browsers refuse an address that changes at every keystroke.
const SAVE_DELAY_MS: u32 = 400;
/// Chromium's limit on an address is 2 MiB, and Firefox's is 1 MiB.
pub const MAX_FRAGMENT_BYTES: usize = 1_000_000;
const EMBED_QUERY: &str = "?embed";

#[derive(Clone, Copy)]
pub struct History {
    workspace: Workspace,
    session: StoredValue<Session, LocalStorage>,
}

#[derive(Default)]
struct Session {
    /// The state as it was last opened or saved.
    recorded: Option<State>,
    /// The draft that edits go to; `None` until the first edit.
    draft: Option<String>,
    /// Whether closing the tab now would lose edits.
    is_at_risk: bool,
    timer: Option<Timeout>,
}

#[derive(Clone, Copy)]
enum Entry {
    New,
    Current,
}

impl History {
    /// Opens what the address names, or else the latest draft, or else the first example.
    pub fn start(workspace: Workspace) -> Self {
        let history = Self { workspace, session: StoredValue::new_local(Session::default()) };
        if is_embedded() {
            if !history.open_address() {
                history.show(examples::ALL[0].state());
            }
            return history;
        }
        if !history.open_address() {
            let draft = drafts::all().iter().find_map(|(_, draft)| wavebolt_link::decode(&draft.fragment).ok());
            let state = draft.unwrap_or_else(|| examples::ALL[0].state());
            if address_fragment().is_empty() {
                write_entry(Entry::Current, wavebolt_link::encode(&state).ok().as_deref(), None);
            }
            history.show(state);
        }
        Effect::new(move || history.on_change(&workspace.state()));
        history.listen();
        history
    }

    /// Opens an example or a draft in a new history entry.
    pub fn open(self, state: State) {
        self.save();
        write_entry(Entry::New, wavebolt_link::encode(&state).ok().as_deref(), None);
        self.workspace.notice.set(None);
        self.show(state);
    }

    /// The address of the workspace as it stands, which Back will return to after further edits.
    pub fn share(self) -> Result<String, String> {
        self.save();
        let fragment = wavebolt_link::encode(&self.state()).map_err(|error| format!("There is no link: {error}."))?;

        self.session.write_value().draft = None;
        Ok(format!("{}{fragment}", address_base().trim_end_matches(EMBED_QUERY)))
    }

    fn listen(self) {
        EventListener::new(&window(), "popstate", move |_| {
            // The entry has already changed, so what is unsaved can only go to the draft.
            self.save_draft();
            self.session.write_value().draft = None;
            self.workspace.notice.set(None);
            self.open_address();
        })
        .forget();
        EventListener::new(&document(), "visibilitychange", move |_| self.save()).forget();
        let options = EventListenerOptions::enable_prevent_default();
        EventListener::new_with_options(&window(), "beforeunload", options, move |event| {
            // Changing the address while a reload begins would make the browser forget the entry's draft.
            let unwritten = self.save_draft();
            if self.session.read_value().is_at_risk {
                event.prevent_default();
            }
            if let Some((fragment, key)) = unwritten {
                let write = move || write_entry(Entry::Current, fragment.as_deref(), key.as_deref());
                self.session.write_value().timer = Some(Timeout::new(SAVE_DELAY_MS, write));
            }
        })
        .forget();
    }

    /// Whether the current history entry held a state. A damaged one changes nothing.
    fn open_address(self) -> bool {
        let key = window().history().and_then(|history| history.state()).ok().and_then(|key| key.as_string());
        let draft = key.as_deref().and_then(drafts::load);
        if let Some(draft) = &draft {
            write_entry(Entry::Current, Some(&draft.fragment), key.as_deref());
        }
        let fragment = draft.map_or_else(address_fragment, |draft| draft.fragment);
        if fragment.is_empty() {
            return false;
        }
        let notify = |error| {
            let notice = format!("This link could not be opened: {error}. Your own work is untouched.");
            self.workspace.notice.set(Some(notice));
        };
        wavebolt_link::decode(&fragment).map(|state| self.show(state)).map_err(notify).is_ok()
    }

    fn show(self, state: State) {
        self.session.set_value(Session { recorded: Some(state.clone()), ..Session::default() });
        self.workspace.load(state);
    }

    fn on_change(self, state: &State) {
        let mut session = self.session.write_value();
        if session.recorded.as_ref() == Some(state) {
            return;
        }
        if session.draft.is_some() || session.recorded.as_ref().is_some_and(|it| is_same_work(it, state)) {
            session.timer = Some(Timeout::new(SAVE_DELAY_MS, move || self.save()));
            return;
        }

        session.draft = Some(drafts::new_key());
        drop(session);
        self.save_to(Entry::New);
        drafts::prune();
    }

    fn save(self) {
        self.save_to(Entry::Current);
    }

    fn save_to(self, entry: Entry) {
        if let Some((fragment, key)) = self.save_draft() {
            write_entry(entry, fragment.as_deref(), key.as_deref());
        } else {
            self.save_place();
        }
    }

    /// Writes where the person is looking into the address of work that has no edits.
    fn save_place(self) {
        let (state, mut session) = (self.state(), self.session.write_value());
        if !is_embedded()
            && session.recorded.as_ref().is_some_and(|it| is_same_work(it, &state) && it.place != state.place)
        {
            write_entry(Entry::Current, wavebolt_link::encode(&state).ok().as_deref(), None);
            session.recorded = Some(state);
        }
    }

    /// Saves the edits since last time, if any. Gives their fragment, and the draft's key if it was stored.
    fn save_draft(self) -> Option<(Option<String>, Option<String>)> {
        let state = self.state();
        let mut session = self.session.write_value();
        let key = session.draft.clone().filter(|_| session.recorded.as_ref() != Some(&state))?;
        let fragment = wavebolt_link::encode(&state).ok();
        let is_stored = fragment.as_ref().is_some_and(|fragment| drafts::save(&key, &state, fragment));
        if !is_stored && !session.is_at_risk {
            let notice = "Your edits could not be saved: this browser's storage is full or disabled. \
                          Keep a link or a copy before you close the tab.";
            self.workspace.notice.set(Some(notice.to_owned()));
        }
        session.is_at_risk = !is_stored;
        session.recorded = Some(state);
        Some((fragment, is_stored.then_some(key)))
    }

    fn state(self) -> State {
        untrack(|| self.workspace.state())
    }
}

pub fn is_embedded() -> bool {
    location().search().is_ok_and(|query| query == EMBED_QUERY)
}

/// `address` as an iframe should load it.
pub fn embedded(address: &str) -> String {
    let (base, fragment) = address.split_once('#').unwrap_or((address, ""));
    format!("{}{EMBED_QUERY}#{fragment}", base.split('?').next().unwrap_or(base))
}

fn is_same_work(a: &State, b: &State) -> bool {
    (&a.source, &a.panes, a.filters) == (&b.source, &b.panes, b.filters)
}

/// Without a fragment that fits, the address gets none, so that it never stands for an older state.
fn write_entry(entry: Entry, fragment: Option<&str>, draft_key: Option<&str>) {
    let fragment = fragment.filter(|fragment| fragment.len() <= MAX_FRAGMENT_BYTES).unwrap_or("");
    let address = format!("{}{fragment}", address_base());
    let key = draft_key.map_or(JsValue::NULL, JsValue::from);
    // If the browser refuses, the draft still has the work.
    let _ = window().history().and_then(|history| match entry {
        Entry::New => history.push_state_with_url(&key, "", Some(&address)),
        Entry::Current => history.replace_state_with_url(&key, "", Some(&address)),
    });
}

fn address_fragment() -> String {
    location().hash().unwrap_or_default()
}

fn address_base() -> String {
    location().href().unwrap_or_default().split('#').next().unwrap_or_default().to_owned()
}
