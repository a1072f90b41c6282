//! The bar above the panes: the function list, the summary of wait differences, filters, the inspector and new panes.

use std::collections::BTreeSet;

use leptos::ev::keydown;
use leptos::prelude::*;
use wavebolt_link::Filters;
use wavebolt_report::{Pane, Verdict};

use super::controls::{IconButton, icon, icons, symbol};
use super::opening::AddListing;
use super::processor_picker::ProcessorPicker;
use crate::focus::Focus;
use crate::marks;
use crate::monaco::LINE_HEIGHT;
use crate::place::View;
use crate::results::Results;
use crate::workspace::Workspace;

#[component]
pub fn Toolbar() -> impl IntoView {
    let workspace: Workspace = expect_context();
    let (is_picking, view) = (RwSignal::new(false), workspace.place.view);
    let focus: Focus = expect_context();
    let add = Callback::new(move |name| {
        focus.revealed_pane.set(workspace.add_pane(Pane::new(name, "")));
    });
    view! {
        <div class="toolbar">
            <FunctionList />
            <WaitSummary />
            <div class="options">
                <button class="show" popovertarget="filters">"Show" {icon(icons::DOWN)}</button>
                <div id="filters" popover>
                    <Filter label="Directives" field=|filters| &mut filters.show_directives />
                    <Filter label="Comments" field=|filters| &mut filters.show_comments />
                    <Filter label="Outstanding operations" field=|filters| &mut filters.show_counters />
                    <Filter label="Divergent values" field=|filters| &mut filters.show_divergence />
                </div>
                <button aria-pressed=move || view.read().is_some().to_string() on:click=move |_| view.update(|it| *it = it.xor(Some(View::Line)))>
                    {icon(icons::INSPECT)}
                    "Inspect"
                </button>
                <button
                    aria-haspopup="dialog"
                    disabled=move || workspace.is_full()
                    on:click=move |_| is_picking.set(true)
                >
                    {icon(icons::PLUS)}
                    "Add pane"
                </button>
                <AddListing />
            </div>
            <ProcessorPicker is_open=is_picking on_pick=add />
        </div>
    }
}

#[component]
fn Filter(label: &'static str, field: fn(&mut Filters) -> &mut bool) -> impl IntoView {
    let Workspace { filters, .. } = expect_context();
    view! {
        <label class="filter">
            <input
                type="checkbox"
                prop:checked=move || *field(&mut filters.get())
                on:change=move |event| *field(&mut filters.write()) = event_target_checked(&event)
            />
            {label}
        </label>
    }
}

/// Names the function that the panes give figures for, and jumps to another.
#[component]
fn FunctionList() -> impl IntoView {
    let results: Results = expect_context();
    let focus: Focus = expect_context();
    let names = Memo::new(move |_| {
        let table = results.table.get();
        let (all, mut seen) = (table.iter().flat_map(|table| table.functions()), BTreeSet::new());
        all.filter(|&(_, name)| seen.insert(name)).map(|(_, name)| name.to_owned()).collect::<Vec<_>>()
    });
    let option = move |name: String| {
        let (value, text) = (name.clone(), format!("@{name}"));
        view! {
            <option value=value prop:selected=move || focus.function.read().as_ref() == Some(&name)>
                {text}
            </option>
        }
    };
    let jump = move |event| {
        let (wanted, table) = (event_target_value(&event), results.table.get());
        if let Some((row, _)) = table.iter().flat_map(|table| table.functions()).find(|&(_, name)| name == wanted) {
            focus.scroll_to(f64::from(row) * LINE_HEIGHT);
        }
    };
    view! {
        <select aria-label="Function" disabled=move || names.read().is_empty() on:change=jump>
            <For each=move || names.get() key=String::clone children=option />
        </select>
    }
}

#[component]
fn WaitSummary() -> impl IntoView {
    let results: Results = expect_context();
    let focus: Focus = expect_context();
    let verdicts = Memo::new(move |_| {
        let output = results.output.get();
        output
            .iter()
            .flat_map(|output| &output.comparison.wait_differences)
            .map(|group| group.verdict)
            .collect::<Vec<_>>()
    });
    let is_disabled = move || verdicts.read().is_empty();
    let step = move |is_forward: bool| {
        let Some(table) = results.table.get().filter(|_| !is_disabled()) else { return };
        let differences = &table.output.comparison.wait_differences;
        let index = match (focus.difference.get(), is_forward) {
            (None, true) => 0,
            (None, false) => differences.len() - 1,
            (Some(index), true) => (index + 1) % differences.len(),
            (Some(index), false) => (index + differences.len() - 1) % differences.len(),
        };
        let (column, line) = differences[index].members[0];
        focus.reveal(table.row_of(column as usize, line));
        focus.revealed_pane.set(Some(table.output.ids[column as usize]));
        focus.difference.set(Some(index));
    };
    window_event_listener(keydown, move |event| {
        if event.key() == "F8" {
            event.prevent_default();
            step(!event.shift_key());
        }
    });
    let headline = move || match (verdicts.read().len(), focus.difference.get()) {
        (0, _) => "No wait differences".to_owned(),
        (count, Some(index)) => format!("Wait difference {} of {count}", index + 1),
        (1, None) => "1 wait difference".to_owned(),
        (count, None) => format!("{count} wait differences"),
    };
    let tally = move |verdict: Verdict| {
        let (mark, count) =
            (marks::of_wait(verdict), verdicts.read().iter().filter(|&&other| other == verdict).count());
        (count > 0).then(|| view! { <span class="tally">{symbol(mark)} {format!("{count} {}", mark.label)}</span> })
    };
    view! {
        <div class="summary" role="group" aria-label="Wait differences">
            <strong aria-live="polite">{headline}</strong>
            <IconButton
                path=icons::UP
                label="Previous wait difference (Shift+F8)"
                attr:disabled=is_disabled
                on:click=move |_| step(false)
            />
            <IconButton
                path=icons::DOWN
                label="Next wait difference (F8)"
                attr:disabled=is_disabled
                on:click=move |_| step(true)
            />
            {move || marks::VERDICTS.into_iter().map(tally).collect_view()}
        </div>
    }
}
