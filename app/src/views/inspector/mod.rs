//! The panel of views that open on demand, one to a module. None exists while it is closed.

mod availability;
mod graph;
mod instructions;
mod line;
mod passes;
mod registers;
mod run;
mod targets;
mod waits;

use leptos::prelude::*;
use wavebolt_isa::Processor;
use wavebolt_report::{Detail, Pane};

use super::controls::{IconButton, icons};
use crate::details::Details;
use crate::focus::Focus;
use crate::place::View;
use crate::results::Results;
use crate::workspace::Workspace;

#[component]
pub fn Inspector() -> impl IntoView {
    let Workspace { place, .. } = expect_context();
    let (results, details): (Results, Details) = (expect_context(), expect_context());
    let view = Memo::new(move |_| place.view.get());
    let is_wide = RwSignal::new(false);
    let tab = move |own: View| {
        view! {
            <button class="quiet" role="tab" aria-selected=move || (view.get() == Some(own)).to_string() on:click=move |_| place.view.set(Some(own))>
                {own.title()}
            </button>
        }
    };
    let content = move || match view.get() {
        Some(View::Line) => line::Line().into_any(),
        Some(View::Waits) => waits::Waits().into_any(),
        Some(View::Table) => instructions::Instructions().into_any(),
        _ => view! { <Subject /> <Answer /> }.into_any(),
    };
    let is_stale =
        move || view.get() != Some(View::Table) && (!results.is_current() || details.progress.read().is_some());
    view! {
        <aside class="inspector" class:wide=is_wide aria-label="Inspector">
            <header>
                <div role="tablist" aria-label="Views">{View::all().map(tab).collect_view()}</div>
                <IconButton path=icons::WIDEN label="Wide inspector" attr:aria-pressed=move || is_wide.get().to_string() on:click=move |_| is_wide.update(|it| *it = !*it) />
                <IconButton path=icons::CLOSE label="Close the inspector" on:click=move |_| place.view.set(None) />
            </header>
            <div class="view" role="tabpanel" tabindex="0" aria-label=move || view.get().map(View::title) aria-busy=move || is_stale().to_string()>{content}</div>
        </aside>
    }
}

/// Names the function and the pane that a view is about, and chooses another pane.
#[component]
fn Subject() -> impl IntoView {
    let (workspace, focus): (Workspace, Focus) = (expect_context(), expect_context());
    let option = move |(index, pane): (usize, Pane)| {
        view! { <option value=index prop:selected=move || workspace.inspected() == index>{format!("{} {}", pane.title(), pane.flags)}</option> }
    };
    let choose = move |event| {
        let id =
            event_target_value(&event).parse().ok().and_then(|index: usize| workspace.pane_ids().get(index).copied());
        id.into_iter().for_each(|id| workspace.place.select(id, None));
    };
    view! {
        <p class="subject">
            <code>{move || focus.function.get().map(|name| format!("@{name}"))}</code>
            <select aria-label="Pane to inspect" on:change=choose>{move || workspace.panes().into_iter().enumerate().map(option).collect_view()}</select>
        </p>
    }
}

/// The engine's answer to the open view's query.
#[component]
fn Answer() -> impl IntoView {
    let details: Details = expect_context();
    let progress = move || {
        let is_counted =
            details.query.read().as_ref().is_some_and(|query| query.subject == wavebolt_report::Subject::AllTargets);
        let steps = details.progress.get().filter(|_| is_counted)?;
        Some(view! { <progress aria-label="Processors compiled" max=Processor::all().len() value=steps></progress> })
    };
    let answer = move || match details.get().as_ref().map(|answer| answer.as_deref()) {
        None if details.query.read().is_none() => note("There is no function to show."),
        None | Some(Ok(Detail::Selection(_))) => note("Working…"),
        Some(Err(message)) => note(message),
        Some(Ok(Detail::Graph(laid_out))) => graph::draw(laid_out),
        Some(Ok(Detail::Registers(pressure))) => registers::plot(pressure),
        Some(Ok(Detail::Run(recorded))) => run::stepper(recorded),
        Some(Ok(Detail::Passes(steps))) => passes::list(steps),
        Some(Ok(Detail::AllTargets(groups))) => targets::list(groups),
    };
    view! { {progress} {answer} }
}

fn note(text: &str) -> AnyView {
    view! { <p class="hint">{text.to_owned()}</p> }.into_any()
}

/// Selects a line of the inspected pane, and scrolls to it.
fn line_chooser() -> impl Fn(u32) + Copy {
    let (workspace, focus): (Workspace, Focus) = (expect_context(), expect_context());
    move |line| focus.go_to(workspace.inspected(), line)
}

/// Shows a processor in a pane, which is added unless one is open.
fn pane_opener() -> impl Fn(&str) + Copy {
    let (workspace, focus): (Workspace, Focus) = (expect_context(), expect_context());
    move |processor: &str| {
        let open = workspace.pane_ids().into_iter().find(|&id| workspace.pane(id).processor == processor);
        focus.revealed_pane.set(open.or_else(|| workspace.add_pane(Pane::new(processor, ""))));
    }
}

/// A fold whose content is made when it is first opened.
fn fold(summary: AnyView, is_open: bool, content: impl Fn() -> AnyView + Send + Sync + 'static) -> AnyView {
    let was_opened = RwSignal::new(is_open);
    view! {
        <details open=is_open on:toggle=move |_| if !was_opened.get() { was_opened.set(true) }>
            <summary>{summary}</summary>
            {move || was_opened.get().then(&content)}
        </details>
    }
    .into_any()
}
