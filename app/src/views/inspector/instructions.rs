//! Every instruction against every processor, with a search.

use std::sync::LazyLock;

use leptos::prelude::*;
use wavebolt_isa::{Opcode, Target};

use super::availability::{self, TARGETS, families};
use crate::workspace::Workspace;

const PAGE_ROWS: usize = 60;

struct Entry {
    opcode: Opcode,
    /// Oldest first.
    names: Vec<&'static str>,
    /// Its names, predicate and description, in lower case.
    text: String,
}

static ENTRIES: LazyLock<Vec<Entry>> = LazyLock::new(|| {
    let entry = |opcode: Opcode| {
        let mut names: Vec<_> = opcode.spellings().collect();
        names.dedup();
        let text = format!("{} {} {}", names.join(" "), opcode.predicate(), opcode.row().description).to_lowercase();
        Entry { opcode, names, text }
    };
    let mut entries: Vec<_> = Opcode::encodable().map(entry).collect();
    entries.sort_by_key(|entry| entry.names[0]);
    // The compiler has several rows for some instructions.
    entries.dedup_by(|a, b| a.names == b.names && a.opcode.predicate() == b.opcode.predicate());
    entries
});

#[component]
pub fn Instructions() -> impl IntoView {
    let Workspace { place, .. } = expect_context();
    let limit = RwSignal::new(PAGE_ROWS);
    let results = move || {
        let search = place.search.read().trim().to_lowercase();
        let is_named = |entry: &Entry| entry.names.contains(&search.as_str());
        let mut found: Vec<_> =
            ENTRIES.iter().filter(|entry| search.split_whitespace().all(|word| entry.text.contains(word))).collect();
        found.sort_by_key(|entry| !is_named(entry));
        let family = |targets: &[Target]| {
            let name = targets[0].processor().family;
            view! { <span style=format!("flex: {}", targets.len()) title=name>{name}</span> }
        };
        view! {
            <p class="hint" aria-live="polite">{format!("{} of {} instructions", found.len(), ENTRIES.len())}</p>
            <div class="matrix">
                <header><span></span> <div class="cells">{families().map(family).collect_view()}</div></header>
                {found.iter().take(limit.get()).map(|entry| row(entry, is_named(entry))).collect_view()}
            </div>
            {(found.len() > limit.get()).then(|| view! { <button on:click=move |_| *limit.write() *= 3>"Show more"</button> })}
        }
    };
    view! {
        <input class="search" type="search" aria-label="Search instructions" placeholder="A mnemonic, a predicate or a word" spellcheck="false"
            prop:value=place.search on:input=move |event| { limit.set(PAGE_ROWS); place.search.set(event_target_value(&event)); } />
        {results}
    }
}

/// A row whose name is the search is open, so a link can point at it.
fn row(entry: &'static Entry, is_open: bool) -> AnyView {
    let Workspace { place, .. } = expect_context();
    let opcode = entry.opcode;
    let cell = |target: &Target| view! { <i class:has=opcode.exists_on(target) title=availability::verdict(opcode, target)></i> };
    let count = TARGETS.iter().filter(|target| opcode.exists_on(target)).count();
    view! {
        <div class="entry">
            <button class="quiet" aria-expanded=is_open.to_string() on:click=move |_| place.search.set(entry.names[0].to_owned())>
                <code>{entry.names[0]}</code>
                <small>{opcode.predicate().to_string()}</small>
            </button>
            <div class="cells" role="img" aria-label=format!("On {count} of {} processors", TARGETS.len())>
                {families().map(|targets| view! { <span style=format!("flex: {}", targets.len())>{targets.iter().map(cell).collect_view()}</span> }).collect_view()}
            </div>
            {is_open.then(|| view! {
                <div class="explanation">
                    <p>{opcode.summary()}</p>
                    {(entry.names.len() > 1).then(|| view! { <p>"Also spelled " <code>{entry.names[1..].join(", ")}</code></p> })}
                    {availability::terms(opcode, &[])}
                    {availability::strip(opcode)}
                </div>
            })}
        </div>
    }
    .into_any()
}
