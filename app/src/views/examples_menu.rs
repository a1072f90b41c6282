//! The menu of examples and of the person's own drafts.

use leptos::prelude::*;
use wasm_bindgen::JsValue;
use wavebolt_link::State;

use super::controls::{IconButton, Modal, icon, icons};
use crate::drafts::{self, Draft};
use crate::examples::{self, Example};
use crate::history::History;
use crate::workspace::Workspace;

#[component]
pub fn ExamplesMenu() -> impl IntoView {
    let history: History = expect_context();
    let is_open = RwSignal::new(false);
    let open = Callback::new(move |state| {
        is_open.set(false);
        history.open(state);
    });
    let entry = move |example: &'static Example| {
        let processors: Vec<_> = example.panes.iter().filter_map(|pane| pane.split(' ').next()).collect();
        view! {
            <li>
                <button class="choice" on:click=move |_| open.run(example.state())>
                    <span>{example.title}</span>
                    <small>{processors.join(" · ")}</small>
                </button>
            </li>
        }
    };
    view! {
        <button aria-haspopup="dialog" on:click=move |_| is_open.set(true)>
            "Examples"
            {icon(icons::DOWN)}
        </button>
        <Modal title="Examples and drafts" is_open>
            <div class="dialog-body">
                <ul aria-label="Examples">{examples::ALL.iter().map(entry).collect_view()}</ul>
                <Drafts open />
            </div>
        </Modal>
    }
}

#[component]
fn Drafts(open: Callback<State>) -> impl IntoView {
    let workspace: Workspace = expect_context();
    let list = RwSignal::new(drafts::all());
    let entry = move |(key, draft): (String, Draft)| {
        let time = js_sys::Date::new(&draft.saved_at.into()).to_locale_string("default", &JsValue::UNDEFINED);
        let choose = move |_| match wavebolt_link::decode(&draft.fragment) {
            Ok(state) => open.run(state),
            Err(error) => workspace.notice.set(Some(format!("This draft could not be opened: {error}."))),
        };
        let delete = move |_| {
            drafts::remove(&key);
            list.set(drafts::all());
        };
        view! {
            <li>
                <button class="choice" on:click=choose>
                    <span>{draft.title}</span>
                    <small>{String::from(time)}</small>
                </button>
                <IconButton path=icons::CLOSE label="Delete draft" on:click=delete />
            </li>
        }
    };
    view! {
        <h3>"Your drafts"</h3>
        <p class="hint">{format!("Edits are saved in this browser, which keeps the latest {}.", drafts::MAX_DRAFTS)}</p>
        <ul aria-label="Drafts">{move || list.get().into_iter().map(entry).collect_view()}</ul>
    }
}
