//! A list of errors, each of which leads to its place in the source.

use leptos::prelude::*;
use wavebolt_report::{Diagnostic, Position, Severity};

const MAX_LISTED: usize = 100;

/// A place that the source editor's cursor should move to.
#[derive(Clone, Copy, Default)]
pub struct CursorRequest(pub RwSignal<Option<Position>>);

#[component]
pub fn Problems(#[prop(into)] diagnostics: Signal<Vec<Diagnostic>>) -> impl IntoView {
    let CursorRequest(request) = expect_context();
    let entry = move |Diagnostic { severity, position, message }| {
        let place = position.map(|at| {
            view! {
                <button class="place" on:click=move |_| request.set(Some(at))>
                    {format!("Line {}", at.line)}
                </button>
            }
        });
        let text = if severity == Severity::Error { message } else { format!("{severity}: {message}") };
        view! { <li>{place} <span>{text}</span></li> }
    };
    move || {
        let count = diagnostics.read().len();
        let errors = diagnostics.read().iter().filter(|diagnostic| diagnostic.is_error()).count();
        let (number, noun) = if errors > 0 { (errors, "error") } else { (count, "warning") };
        (count > 0).then(|| {
            view! {
                <details class="problems" class:mild=errors == 0 open>
                    <summary>{format!("{number} {noun}{}", if number == 1 { "" } else { "s" })}</summary>
                    <ul>
                        {diagnostics.get().into_iter().take(MAX_LISTED).map(entry).collect_view()}
                        {(count > MAX_LISTED).then(|| view! { <li>{format!("and {} more", count - MAX_LISTED)}</li> })}
                    </ul>
                </details>
            }
        })
    }
}
