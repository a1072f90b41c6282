//! Small controls that several views use.

use gloo_timers::callback::Timeout;
use leptos::html::Dialog;
use leptos::prelude::*;
use leptos::task::spawn_local;
use wasm_bindgen_futures::JsFuture;
use web_sys::{ScrollIntoViewOptions, ScrollLogicalPosition};

use crate::marks::Mark;
use crate::workspace::Workspace;

const COPIED_MS: u32 = 1500;

/// Each icon is a path to stroke in a box of 16 by 16.
pub mod icons {
    pub const CHECK: &str = "M3 8.5l3.5 3.5L13 4.5";
    pub const CLOSE: &str = "M4 4l8 8M12 4l-8 8";
    pub const COPY: &str = "M6 6h7.5v7.5H6zM10 6V2.5H2.5V10H6";
    pub const DOWNLOAD: &str = "M8 2.5v8M4.5 7.5L8 11l3.5-3.5M3 13.5h10";
    pub const EMBED: &str = "M5.5 4.5L2 8l3.5 3.5M10.5 4.5L14 8l-3.5 3.5";
    pub const INSPECT: &str = "M7 2.5a4.5 4.5 0 1 0 0 9a4.5 4.5 0 0 0 0-9zM10.3 10.3L14 14";
    pub const PASTE: &str = "M6 3.5H3.5V14h9V3.5H10M6 2h4v3H6zM6 8.5h4M6 11h3";
    pub const WIDEN: &str = "M2 8h12M5 5L2 8l3 3M11 5l3 3-3 3";
    pub const DOWN: &str = "M4 6l4 4 4-4";
    pub const UP: &str = "M4 10l4-4 4 4";
    pub const LEFT: &str = "M10 4L6 8l4 4";
    pub const RIGHT: &str = "M6 4l4 4-4 4";
    pub const FIRST: &str = "M4 3.5v9M12 4L8 8l4 4";
    pub const LAST: &str = "M12 3.5v9M4 4l4 4-4 4";
    pub const SKIP: &str = "M3.5 4l4 4-4 4M8.5 4l4 4-4 4";
    pub const PLUS: &str = "M8 3v10M3 8h10";
    pub const LINK: &str = "M6 10l4-4M7 4.5l1-1a3.2 3.2 0 0 1 4.5 4.5l-1 1M9 11.5l-1 1A3.2 3.2 0 0 1 3.5 8l1-1";
    pub const EXTERNAL: &str = "M9 3h4v4M13 3L7.5 8.5M11 10v3H3V5h3";
    pub const LAYOUT: &str = "M2 3h12v10H2zM6.5 3v10";
    pub const MOON: &str = "M13.5 9.5A5.8 5.8 0 1 1 6.5 2.5a5 5 0 0 0 7 7z";
}

pub fn icon(path: &'static str) -> impl IntoView {
    view! {
        <svg class="icon" viewBox="0 0 16 16" aria-hidden="true">
            <path d=path />
        </svg>
    }
}

/// A mark's symbol, as the panes' margins show it.
pub fn symbol(mark: Mark) -> impl IntoView {
    view! { <span class=format!("symbol {}", mark.name) aria-hidden="true"></span> }
}

#[component]
pub fn IconButton(path: &'static str, label: &'static str) -> impl IntoView {
    view! {
        <button class="quiet square" title=label aria-label=label>
            {icon(path)}
        </button>
    }
}

/// Scrolls no further than it takes to show `element`.
pub fn bring_into_view(element: &web_sys::Element) {
    let options = ScrollIntoViewOptions::new();
    options.set_block(ScrollLogicalPosition::Nearest);
    element.scroll_into_view_with_scroll_into_view_options(&options);
}

/// A modal dialog. Its content exists only while it is open.
#[component]
pub fn Modal(title: &'static str, is_open: RwSignal<bool>, children: ChildrenFn) -> impl IntoView {
    let dialog = NodeRef::<Dialog>::new();
    Effect::new(move || match dialog.get() {
        Some(dialog) if is_open.get() => dialog.show_modal().expect("the dialog is in the page"),
        Some(dialog) => dialog.close(),
        None => {}
    });
    let close_on_backdrop = move |event: web_sys::MouseEvent| {
        if event.target() == event.current_target().or_else(|| dialog.get().map(Into::into)) {
            is_open.set(false);
        }
    };
    view! {
        <dialog node_ref=dialog aria-label=title on:close=move |_| is_open.set(false) on:mousedown=close_on_backdrop>
            <div class="dialog-title">
                <h2>{title}</h2>
                <IconButton path=icons::CLOSE label="Close" on:click=move |_| is_open.set(false) />
            </div>
            {move || is_open.get().then(|| children())}
        </dialog>
    }
}

/// Copies text, and remembers for a moment that it did.
#[derive(Clone, Copy)]
pub struct Copier {
    pub has_copied: RwSignal<bool>,
    workspace: Workspace,
}

impl Copier {
    pub fn new() -> Self {
        Self { has_copied: RwSignal::new(false), workspace: expect_context() }
    }

    /// `advice` says what to do if the browser will not copy.
    pub fn copy(self, text: String, advice: &'static str) {
        spawn_local(async move {
            // Only secure origins have a clipboard.
            if window().is_secure_context()
                && JsFuture::from(window().navigator().clipboard().write_text(&text)).await.is_ok()
            {
                self.has_copied.try_set(true);
                Timeout::new(COPIED_MS, move || _ = self.has_copied.try_set(false)).forget();
            } else {
                self.workspace.notice.set(Some(format!("The browser did not allow copying. {advice}")));
            }
        });
    }

    /// `path`, or a tick just after copying.
    pub fn icon(self, path: &'static str) -> impl IntoView {
        move || icon(if self.has_copied.get() { icons::CHECK } else { path })
    }
}
