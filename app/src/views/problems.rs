//! A list of errors, each of which leads to its place in the source.

use leptos::prelude::*;
use wavebolt_report::{Diagnostic, Finding, Position, Severity};

use super::pane::Column;
use crate::focus::Focus;

const MAX_LISTED: usize = 100;

/// A place that the source editor's cursor should move to.
#[derive(Clone, Copy, Default)]
pub struct CursorRequest(pub RwSignal<Option<Position>>);

/// What is wrong with a pasted listing. Each error leads to its line in the pane.
#[component]
pub fn Findings(column: Column) -> impl IntoView {
    let focus: Focus = expect_context();
    let diagnostics = Memo::new(move |_| {
        let errors =
            |findings: &[Finding]| findings.iter().filter(|it| it.is_error()).map(Finding::diagnostic).collect();
        column.content().map_or_else(Vec::new, |(table, index)| errors(&table.report(index).findings))
    });
    let go = Callback::new(move |at: Position| {
        column.index.get().into_iter().for_each(|index| focus.go_to(index, at.line - 1))
    });
    view! { <Problems diagnostics go /> }
}

/// `go` shows an error's place; by default, in the source.
#[component]
pub fn Problems(
    #[prop(into)] diagnostics: Signal<Vec<Diagnostic>>,
    #[prop(optional)] go: Option<Callback<Position>>,
) -> impl IntoView {
    let CursorRequest(request) = expect_context();
    let go = go.unwrap_or(Callback::new(move |at| request.set(Some(at))));
    let entry = move |Diagnostic { severity, position, message }| {
        let place = position.map(|at| {
            view! {
                <button class="place" on:click=move |_| go.run(at)>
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
