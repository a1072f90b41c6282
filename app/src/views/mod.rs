//! The page's views, one to a module.

mod about;
mod controls;
mod examples_menu;
mod header;
mod hover_card;
mod legend;
mod listing;
mod pane;
mod problems;
mod processor_picker;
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
    let source_share = RwSignal::new(0.34);
    let status = move || match *results.status.read() {
        Status::Compiling => "compiling",
        Status::Current => "current",
        Status::Invalid(_) => "invalid",
        Status::Failed(_) => "failed",
    };
    view! {
        <div class="page">
            <header::Header />
            <header::Notice />
            <main
                class:side-by-side=move || preferences.is_side_by_side.get()
                style=("--source-share", move || format!("{:.1}%", source_share.get() * 100.0))
                data-status=status
            >
                <source::Source />
                <splitter::Splitter share=source_share />
                <div class="output">
                    <toolbar::Toolbar />
                    <div class="panes">
                        <For each=move || workspace.pane_ids() key=|&id| id let:id>
                            <pane::Pane id />
                        </For>
                    </div>
                </div>
            </main>
            <legend::Legend />
            <hover_card::HoverCard />
        </div>
    }
}
