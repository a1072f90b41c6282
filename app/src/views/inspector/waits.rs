//! A function's waits by target, with a sentence for each difference.

use std::collections::BTreeSet;

use leptos::prelude::*;
use wavebolt_report::Wait;

use super::note;
use crate::focus::Focus;
use crate::marks;
use crate::results::Results;
use crate::table::Table;
use crate::views::controls::symbol;

const MAX_ROWS: usize = 300;

#[component]
pub fn Waits() -> impl IntoView {
    let (results, focus): (Results, Focus) = (expect_context(), expect_context());
    move || {
        let Some((table, name)) = results.table.get().zip(focus.function.get()) else {
            return note("There is no function to show.");
        };
        let rows_of = |column| {
            let (table, report) = (&table, table.report(column));
            let lines =
                report.functions.iter().find(|function| function.name == name).map_or(0..0, |it| it.lines.clone());
            report
                .waits
                .iter()
                .filter(move |wait| lines.contains(&wait.line))
                .map(move |wait| table.row_of(column, wait.line))
        };
        let rows: BTreeSet<u32> = table.columns().flat_map(rows_of).collect();
        if rows.is_empty() {
            return note(&format!("@{name} has no waits."));
        }
        view! {
            <p class="subject"><code>{format!("@{name}")}</code></p>
            <table class="waits">
                <thead><tr><th>"Waits for"</th> {table.columns().map(|column| view! { <th>{table.output.title(column)}</th> }).collect_view()}</tr></thead>
                {rows.iter().take(MAX_ROWS).map(|&number| row(&table, number, focus)).collect_view()}
            </table>
            {(rows.len() > MAX_ROWS).then(|| note(&format!("and {} more rows", rows.len() - MAX_ROWS)))}
        }
        .into_any()
    }
}

fn row(table: &Table, row: u32, focus: Focus) -> AnyView {
    let waits_in = |column| table.line_at(column, row).map_or(&[][..], |line| table.report(column).waits_at(line));
    let all = || table.columns().flat_map(|column| waits_in(column).iter().map(move |wait| (column, wait)));
    let subject = all().find_map(|(column, wait)| table.code(column, wait.subject?).split_whitespace().next());
    let cell = |column| {
        let waits = waits_in(column);
        let content = waits.first().map(|&Wait { line, purpose, .. }| view! {
            <button class="quiet" on:click=move |_| focus.go_to(column, line)>
                <code>{waits.iter().map(Wait::title).collect::<Vec<_>>().join(" ")}</code>
                <small>{marks::judge_waits(&table.output, waits).map(|it| symbol(marks::of_wait(it.0)))} {purpose.label()}</small>
            </button>
        });
        view! { <td>{content}</td> }
    };
    // Each pair of panes has its say once, and each cause once.
    let (mut causes, mut sentences) = (Vec::new(), Vec::new());
    for (column, wait) in all() {
        for counterpart in wait.counterparts.iter().filter(|it| it.wait.is_none() || it.pane as usize > column) {
            if !causes.contains(&(counterpart.pane, &wait.counter, counterpart.cause)) {
                causes.push((counterpart.pane, &wait.counter, counterpart.cause));
                sentences
                    .extend(table.output.difference(column, wait, counterpart).filter(|it| !sentences.contains(it)));
            }
        }
    }
    view! {
        <tbody>
            <tr><th scope="row"><code>{subject.unwrap_or("–").to_owned()}</code></th> {table.columns().map(cell).collect_view()}</tr>
            {(!sentences.is_empty()).then(|| view! {
                <tr><td class="why" colspan=table.columns().len() + 1>{sentences.into_iter().map(|it| view! { <p>{it}</p> }).collect_view()}</td></tr>
            })}
        </tbody>
    }
    .into_any()
}
