//! One pane: its processor and flags, the function's figures, its listing and its errors.

use std::sync::Arc;

use leptos::html::Section;
use leptos::prelude::*;
use wavebolt_isa::Processor;
use wavebolt_report::{PaneReport, Resources};

use super::controls::{Copier, IconButton, bring_into_view, icon, icons};
use super::listing::Listing;
use super::problems::{Findings, Problems};
use super::processor_picker::ProcessorPicker;
use crate::files;
use crate::focus::Focus;
use crate::results::{Results, Status};
use crate::table::Table;
use crate::workspace::{PaneId, Workspace};

/// A pane's place in the latest output, if it has one there.
#[derive(Clone, Copy)]
pub struct Column {
    pub id: PaneId,
    pub index: Memo<Option<usize>>,
    results: Results,
    workspace: Workspace,
    focus: Focus,
}

impl Column {
    fn new(id: PaneId, workspace: Workspace, results: Results) -> Self {
        let index = Memo::new(move |_| {
            let output = results.output.get()?;
            let index = output.ids.iter().position(|&other| other == id)?;
            // Another target's code may stay for the moment that compiling takes, and no longer.
            (output.panes[index] == workspace.pane(id) || *results.status.read() == Status::Compiling).then_some(index)
        });
        Self { id, index, results, workspace, focus: expect_context() }
    }

    pub fn content(self) -> Option<(Arc<Table>, usize)> {
        self.results.table.get().zip(self.index.get()).filter(|(table, column)| table.columns().contains(column))
    }

    pub fn selected_line(self) -> Option<u32> {
        self.workspace.place.line.get().filter(|_| self.workspace.position(self.id) == Some(self.workspace.inspected()))
    }

    /// The line that has the card, or else the selected one.
    pub fn explained_line(self) -> Option<u32> {
        let carded = self.focus.card.get().filter(|card| card.column.is_some() && card.column == self.index.get());
        carded.map(|card| card.line).or_else(|| self.selected_line())
    }

    fn with_report<T>(self, read: impl FnOnce(&PaneReport) -> T) -> Option<T> {
        self.results.output.get()?.comparison.panes.get(self.index.get()?).map(read)
    }
}

#[component]
pub fn Pane(id: PaneId) -> impl IntoView {
    let workspace: Workspace = expect_context();
    let column = Column::new(id, workspace, expect_context());
    let processor = Memo::new(move |_| workspace.pane(id).processor);
    let diagnostics = Memo::new(move |_| column.with_report(|report| report.diagnostics.clone()).unwrap_or_default());
    let Focus { revealed_pane, .. } = expect_context();
    let is_pasted = untrack(|| workspace.pane(id).listing.is_some());
    let section = NodeRef::<Section>::new();
    Effect::new(move |_| section.get().filter(|_| revealed_pane.get() == Some(id)).map(|it| bring_into_view(&it)));
    view! {
        <section node_ref=section class="pane" aria-label=move || workspace.pane(id).title()>
            <Heading id processor column is_pasted />
            <input
                class="flags"
                aria-label="Flags"
                placeholder="llc flags, such as -mattr=+wavefrontsize64"
                autocomplete="off"
                autocapitalize="off"
                spellcheck="false"
                prop:value=move || workspace.pane(id).flags
                on:input=move |event| workspace.edit_pane(id, |pane| pane.flags = event_target_value(&event))
            />
            <Figures column />
            <div class="pane-body">
                <Listing column processor />
                <Staleness column />
                <Problems diagnostics />
                {is_pasted.then(|| view! { <Findings column /> })}
            </div>
        </section>
    }
}

#[component]
fn Heading(id: PaneId, processor: Memo<String>, column: Column, is_pasted: bool) -> impl IntoView {
    let workspace: Workspace = expect_context();
    let is_picking = RwSignal::new(false);
    let products = move || {
        Processor::by_name(&processor.read()).map(|found| match found.products {
            "" => found.family.to_owned(),
            products => format!("{} · {products}", found.family),
        })
    };
    let copier = Copier::new();
    let copy = move |_| {
        let text = column.with_report(|report| report.text.clone()).unwrap_or_default();
        copier.copy(text, "Select the text in the pane instead.");
    };
    let pick = Callback::new(move |name: &str| workspace.edit_pane(id, |pane| pane.processor = name.to_owned()));
    view! {
        <div class="pane-heading">
            <button class="quiet target" aria-haspopup="dialog" title=products on:click=move |_| is_picking.set(true)>
                <strong>{processor}</strong>
                {icon(icons::DOWN)}
                {is_pasted.then(|| view! { <em class="pasted">"pasted"</em> })}
                <small>{products}</small>
            </button>
            <button
                class="quiet square"
                title="Copy the whole assembly"
                aria-label="Copy the whole assembly"
                disabled=move || !column.results.is_current()
                on:click=copy
            >
                {copier.icon(icons::COPY)}
            </button>
            <IconButton
                path=icons::DOWNLOAD
                label="Download the assembly"
                attr:disabled=move || !column.results.is_current()
                on:click=move |_| _ = column.with_report(|report| files::download(&format!("{}.s", processor.read()), &report.text))
            />
            <IconButton
                path=icons::LEFT
                label="Move pane earlier"
                attr:disabled=move || workspace.position(id) == Some(0)
                on:click=move |_| workspace.move_pane(id, -1)
            />
            <IconButton
                path=icons::RIGHT
                label="Move pane later"
                attr:disabled=move || workspace.position(id) == Some(workspace.pane_count() - 1)
                on:click=move |_| workspace.move_pane(id, 1)
            />
            <IconButton
                path=icons::CLOSE
                label="Remove pane"
                attr:disabled=move || workspace.pane_count() == 1
                on:click=move |_| workspace.remove_pane(id)
            />
            <ProcessorPicker is_open=is_picking on_pick=pick />
        </div>
    }
}

type Figure = (&'static str, &'static str, fn(Resources) -> String);

const FIGURES: [Figure; 5] = [
    ("VGPRs", "Vector registers, plus accumulation registers if any", |used| match used.agprs {
        0 => used.vgprs.to_string(),
        agprs => format!("{}+{agprs}", used.vgprs),
    }),
    ("SGPRs", "Scalar registers", |used| used.sgprs.to_string()),
    ("Scratch", "Private memory for each lane", |used| format!("{} B", used.scratch_bytes)),
    ("Code", "Code size", |used| format!("{} B", used.code_bytes)),
    ("Occupancy", "Waves for each SIMD", |used| used.occupancy.to_string()),
];

/// What the function in focus needs on this target.
#[component]
fn Figures(column: Column) -> impl IntoView {
    let focus: Focus = expect_context();
    let resources = Memo::new(move |_| {
        let name = focus.function.get()?;
        column.with_report(|report| report.functions.iter().find(|function| function.name == name)?.resources)?
    });
    let figure = move |(name, meaning, format): Figure| {
        view! {
            <div title=meaning>
                <dt>{name}</dt>
                <dd>{move || resources.get().map_or_else(|| "–".to_owned(), format)}</dd>
            </div>
        }
    };
    view! { <dl class="figures">{FIGURES.map(figure)}</dl> }
}

/// Says so whenever the listing is not that of the source as it stands.
#[component]
fn Staleness(column: Column) -> impl IntoView {
    let results = column.results;
    let lead = move || if column.index.read().is_some() { "Out of date." } else { "No output." };
    let compiling = move || {
        view! {
            <div class="staleness">
                <span>"Compiling…"</span>
                <progress aria-label="Panes compiled" max=column.workspace.pane_count() value=move || results.progress.get()></progress>
                <button on:click=move |_| results.stop.notify()>"Stop"</button>
            </div>
        }
    };
    let retry = move || view! { <button on:click=move |_| results.retry.notify()>"Try again"</button> };
    move || {
        let (text, has_failed) = match &*results.shown.read() {
            Status::Current => return None,
            Status::Compiling => return Some(compiling().into_any()),
            Status::Invalid(_) => (format!("{} The IR has an error.", lead()), false),
            Status::Failed(message) => (format!("{} {message}", lead()), true),
        };
        Some(view! { <div class="staleness"><span>{text}</span> {has_failed.then(retry)}</div> }.into_any())
    }
}
