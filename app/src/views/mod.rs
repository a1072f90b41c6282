//! The page's views, one to a module.

mod about;
mod controls;
mod examples_menu;
mod header;
mod hover_card;
mod inspector;
mod legend;
mod listing;
mod margins;
mod offers;
mod opening;
mod pane;
mod problems;
mod processor_picker;
mod sections;
mod source;
mod splitter;
mod toolbar;

use leptos::prelude::*;

use crate::preferences::Preferences;
use crate::results::{Results, Status};
use crate::workspace::Workspace;

#[component]
pub fn Page() -> impl IntoView {
    let workspace: Workspace = expect_context();
    let results: Results = expect_context();
    let preferences: Preferences = expect_context();
    provide_context(problems::CursorRequest::default());
    provide_context(header::LongLink::default());
    let source_share = RwSignal::new(0.34);
    let status = move || match *results.status.read() {
        Status::Compiling => "compiling",
        Status::Current => "current",
        Status::Invalid(_) => "invalid",
        Status::Failed(_) => "failed",
    };
    let is_embedded = crate::history::is_embedded();
    let is_inspecting = Memo::new(move |_| workspace.place.view.read().is_some());
    view! {
        <div class="page" class:embedded=is_embedded class:counting=move || workspace.filters.get().show_counters>
            {(!is_embedded).then(header::Header)}
            <header::Notice />
            <div class="workbench">
                <main
                    class:side-by-side=move || preferences.is_side_by_side.get()
                    style=("--source-share", move || format!("{:.1}%", source_share.get() * 100.0))
                    class:stale=move || *results.shown.read() != Status::Current
                    data-status=status
                >
                    <source::Source />
                    <splitter::Splitter share=source_share />
                    <div class="output">
                        <offers::Offers />
                        <toolbar::Toolbar />
                        <div class="panes">
                            <For each=move || workspace.pane_ids() key=|&id| id let:id>
                                <pane::Pane id />
                            </For>
                        </div>
                    </div>
                </main>
                {move || is_inspecting.get().then(inspector::Inspector)}
            </div>
            <legend::Legend />
            <hover_card::HoverCard />
        </div>
    }
}
