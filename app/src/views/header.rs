//! The bar along the top, and the notice under it.

use leptos::html::A;
use leptos::prelude::*;

use super::controls::{Copier, IconButton, icon, icons};
use super::examples_menu::ExamplesMenu;
use super::opening::OpenFile;
use crate::history::{self, History};
use crate::preferences::Preferences;
use crate::workspace::Workspace;
use crate::{compiler_explorer, files};

/// Several chat tools cut or refuse a message that is longer.
const MAX_CHAT_LENGTH: usize = 4000;

/// The link that was last asked for, if it is too long to pass on easily.
#[derive(Clone, Copy, Default)]
pub struct LongLink(RwSignal<Option<String>>);

#[component]
pub fn Header() -> impl IntoView {
    let Preferences { is_dark, is_side_by_side } = expect_context();
    view! {
        <header class="top">
            <h1>
                <img src="favicon.svg" alt="" width="22" height="22" />
                "Wavebolt"
            </h1>
            <ExamplesMenu />
            <OpenFile />
            <p class="claim">
                "An independent AMDGPU code generator, "
                <a href="docs/fidelity.html" target="_blank">"measured against llc 22"</a>
            </p>
            <CompilerExplorerLink />
            <IconButton
                path=icons::LAYOUT
                label="Source beside the panes"
                attr:id="layout"
                attr:aria-pressed=move || is_side_by_side.get().to_string()
                on:click=move |_| is_side_by_side.toggle()
            />
            <IconButton
                path=icons::MOON
                label="Dark theme"
                attr:aria-pressed=move || is_dark.get().to_string()
                on:click=move |_| is_dark.toggle()
            />
            <ShareButton />
        </header>
    }
}

#[component]
pub fn Notice() -> impl IntoView {
    let Workspace { notice, .. } = expect_context();
    let LongLink(long_link) = expect_context();
    let offer_file = move |address: String| {
        let text = if address.len() > history::MAX_FRAGMENT_BYTES {
            "There is no link: it would be longer than browsers allow.".to_owned()
        } else {
            format!("The link has {} characters, which is too long for some chat tools.", address.len())
        };
        let save = move |_| files::download("wavebolt-link.txt", &address);
        bar(
            view! { {text} " " <button class="place" on:click=save>"Save it as a file"</button> "that Open takes." }
                .into_any(),
            long_link,
        )
    };
    view! {
        {move || notice.get().map(|text| bar(text.into_any(), notice))}
        {move || long_link.get().map(offer_file)}
    }
}

fn bar(content: AnyView, source: RwSignal<Option<String>>) -> impl IntoView {
    view! {
        <div class="notice" role="alert">
            <span>{content}</span>
            <IconButton path=icons::CLOSE label="Dismiss" on:click=move |_| source.set(None) />
        </div>
    }
}

/// The way from an embedded page to the whole one.
#[component]
pub fn EmbedLink() -> impl IntoView {
    let history: History = expect_context();
    let address = RwSignal::new(String::from("./"));
    let fill = move || history.share().into_iter().for_each(|whole| address.set(whole));
    view! {
        <a class="button quiet" href=address target="_blank" rel="noopener" on:pointerenter=move |_| fill() on:focus=move |_| fill()>
            "Open in Wavebolt"
            {icon(icons::EXTERNAL)}
        </a>
    }
}

#[component]
fn ShareButton() -> impl IntoView {
    let history: History = expect_context();
    let workspace: Workspace = expect_context();
    let copier = Copier::new();
    let LongLink(long_link) = expect_context();
    let share = move |_| match history.share() {
        Ok(address) => {
            long_link.set((address.len() > MAX_CHAT_LENGTH).then(|| address.clone()));
            if address.len() <= history::MAX_FRAGMENT_BYTES {
                copier.copy(address, "The address bar holds the same link.");
            }
        }
        Err(message) => workspace.notice.set(Some(message)),
    };
    let embedder = Copier::new();
    let embed = move |_| match history.share() {
        Ok(address) if address.len() > history::MAX_FRAGMENT_BYTES => long_link.set(Some(address)),
        Ok(address) => {
            let source = history::embedded(&address).replace('&', "&amp;").replace('"', "&quot;");
            embedder.copy(
                format!(r#"<iframe src="{source}" title="Wavebolt" width="100%" height="480"></iframe>"#),
                "Add ?embed before the link's #.",
            );
        }
        Err(message) => workspace.notice.set(Some(message)),
    };
    view! {
        <button class="quiet square" id="embed" title="Copy code to embed this" aria-label="Copy code to embed this" on:click=embed>
            {embedder.icon(icons::EMBED)}
        </button>
        <button class="primary" on:click=share aria-live="polite">
            {copier.icon(icons::LINK)}
            {move || if copier.has_copied.get() { "Copied" } else { "Copy link" }}
        </button>
    }
}

/// The address is filled in only when the link is used, so that no browser can fetch it ahead of time.
#[component]
fn CompilerExplorerLink() -> impl IntoView {
    let workspace: Workspace = expect_context();
    let anchor = NodeRef::<A>::new();
    let fill =
        move || anchor.get().iter().for_each(|anchor| anchor.set_href(&compiler_explorer::link(&workspace.request())));
    view! {
        <a
            node_ref=anchor
            class="button quiet explorer"
            href="#"
            target="_blank"
            rel="noopener noreferrer"
            title="Sends this source to godbolt.org, which compiles it with the latest llc"
            on:click=move |_| fill()
            on:auxclick=move |_| fill()
            on:contextmenu=move |_| fill()
        >
            "Open in Compiler Explorer"
            {icon(icons::EXTERNAL)}
        </a>
    }
}
