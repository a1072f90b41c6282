//! Bringing text in: a file as the source, or a listing as a pane.

use gloo_events::{EventListener, EventListenerOptions};
use leptos::html::{Input, Textarea};
use leptos::prelude::*;
use leptos::task::spawn_local;
use wasm_bindgen::JsCast;
use wavebolt_isa::asm::Stated;
use wavebolt_link::State;
use wavebolt_report::Pane;
use web_sys::{DragEvent, File};

use super::controls::{IconButton, Modal, icons};
use crate::files;
use crate::focus::Focus;
use crate::history::History;
use crate::workspace::Workspace;

/// Opens a file that is chosen with the button, or dropped anywhere on the page.
#[component]
pub fn OpenFile() -> impl IntoView {
    let workspace: Workspace = expect_context();
    let history: History = expect_context();
    let state_of = move |text: String| {
        if let Some(fragment) = saved_link(&text) {
            return wavebolt_link::decode(fragment).map_err(|error| format!("This file could not be opened: {error}."));
        }
        let panes = workspace.stated_pane(&text).into_iter().chain(workspace.panes()).collect();
        Ok(State { filters: workspace.filters.get(), ..State::new(text, panes) })
    };
    let open = move |file: File| {
        spawn_local(async move {
            match files::read(file).await.and_then(|text| untrack(|| state_of(text))) {
                Ok(state) => history.open(state),
                Err(message) => workspace.notice.set(Some(message)),
            }
        });
    };
    // Caught on the way down, before an editor takes the file for text to insert.
    let options = EventListenerOptions { passive: false, ..EventListenerOptions::run_in_capture_phase() };
    for name in ["dragover", "drop"] {
        let take = move |event: &web_sys::Event| {
            let transfer = event.unchecked_ref::<DragEvent>().data_transfer();
            if let Some(transfer) = transfer.filter(|transfer| transfer.types().includes(&"Files".into(), 0)) {
                event.prevent_default();
                event.stop_propagation();
                transfer.files().and_then(|files| files.get(0)).filter(|_| name == "drop").map(open);
            }
        };
        EventListener::new_with_options(&window(), name, options, take).forget();
    }
    let input = NodeRef::<Input>::new();
    let on_change = move |_| {
        if let Some(input) = input.get() {
            input.files().and_then(|files| files.get(0)).map(open);
            input.set_value("");
        }
    };
    view! {
        <button class="open" title="Open LLVM IR or AMDGCN assembly" on:click=move |_| input.get().iter().for_each(|input| input.click())>"Open"</button>
        <input node_ref=input type="file" hidden on:change=on_change />
    }
}

/// The fragment of a file that holds only a link.
fn saved_link(text: &str) -> Option<&str> {
    let address = Some(text.trim()).filter(|it| it.starts_with("http") && !it.contains(char::is_whitespace))?;
    Some(address.split_once('#')?.1)
}

/// Adds a pane that holds pasted assembly, to compare with the compiled panes.
#[component]
pub fn AddListing() -> impl IntoView {
    let workspace: Workspace = expect_context();
    let focus: Focus = expect_context();
    let is_open = RwSignal::new(false);
    let text = NodeRef::<Textarea>::new();
    Effect::new(move |_| text.get().map(|text| request_animation_frame(move || _ = text.focus())));
    let add = move |_| {
        let Some(listing) = text.get().map(|text| text.value()).filter(|listing| !listing.trim().is_empty()) else {
            return;
        };
        let first = workspace.panes().swap_remove(0).processor;
        let processor = Stated::read(&listing).processor.map_or(first.as_str(), |stated| stated.name);
        focus.revealed_pane.set(workspace.add_pane(Pane { listing: Some(listing), ..Pane::new(processor, "") }));
        is_open.set(false);
    };
    view! {
        <IconButton path=icons::PASTE label="Add a pasted listing" attr:disabled=move || workspace.is_full() on:click=move |_| is_open.set(true) />
        <Modal title="Add a pasted listing" is_open>
            <div class="paste">
                <p class="hint">"Paste what llc, hipcc, Triton or llvm-objdump -d gave for this IR. It gets a pane of its own."</p>
                <textarea node_ref=text aria-label="Assembly" spellcheck="false" wrap="off"></textarea>
                <button class="primary" on:click=add>"Add"</button>
            </div>
        </Modal>
    }
}
