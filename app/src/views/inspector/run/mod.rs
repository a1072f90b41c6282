//! Steps through one wave's run of the function, forwards and back.

mod lanes;
mod state;

use std::sync::Arc;

use leptos::prelude::*;
use wavebolt_report::{Agreement, Run, Trial};

use super::note;
use crate::focus::Focus;
use crate::results::Results;
use crate::views::controls::{icon, icons};
use crate::workspace::Workspace;

/// A run, and the moment of it that is shown.
#[derive(Clone, Copy)]
struct Moment {
    run: StoredValue<Arc<Run>>,
    /// How many steps have run.
    at: Memo<usize>,
    /// The lane whose vector registers are listed.
    lane: RwSignal<usize>,
}

/// Where a button goes from a moment.
type Move = fn(&Run, usize) -> usize;

const MOVES: [(&str, &str, Move); 5] = [
    ("Back to the start", icons::FIRST, |_, _| 0),
    ("Step back", icons::LEFT, |_, at| at.saturating_sub(1)),
    ("Step forward", icons::RIGHT, |run, at| (at + 1).min(run.recording.steps.len())),
    ("Run until the exec mask changes", icons::SKIP, |Run { recording, .. }, at| {
        let end = recording.steps.len();
        (at..end).find(|&next| recording.exec(next) != recording.exec(at)).unwrap_or(end)
    }),
    ("Run to the end", icons::LAST, |run, _| run.recording.steps.len()),
];

pub fn stepper(run: &Arc<Run>) -> AnyView {
    let Workspace { place, .. } = expect_context();
    let (count, first_lane) = (run.recording.steps.len(), run.recording.live.trailing_zeros() as usize % 64);
    let at = Memo::new(move |_| place.step.get().min(count));
    let moment = Moment { run: StoredValue::new(run.clone()), at, lane: RwSignal::new(first_lane) };
    let heading = view! { {verdict(&run.verdict)} {trials(run)} };
    let cut = run.recording.cut.as_deref().map(note);
    if count == 0 {
        return view! { <div class="run">{heading} {cut}</div> }.into_any();
    }
    follow_in_pane(moment);
    let button = |&(label, path, to): &(&'static str, &'static str, Move)| {
        let destination = move || to(&moment.run.read_value(), at.get());
        view! {
            <button class="square" title=label aria-label=label aria-disabled=move || (destination() == at.get()).to_string() on:click=move |_| place.step.set(destination())>
                {icon(path)}
            </button>
        }
    };
    view! {
        <div class="run">
            {heading}
            <div class="transport">
                {MOVES.iter().map(button).collect_view()}
                <input type="range" aria-label="Steps run" max=count.to_string() prop:value=move || at.get().to_string() on:input=move |event| place.step.set(event_target_value(&event).parse().unwrap_or(0)) />
                <output>{move || format!("{} of {count}", at.get())}</output>
            </div>
            {cut}
            {move || state::instructions(moment)}
            {lanes::mask(moment)}
            {move || state::counters(moment)}
            {state::registers(moment)}
        </div>
    }
    .into_any()
}

fn verdict(agreement: &Agreement) -> AnyView {
    let (class, text) = match agreement {
        Agreement::Agrees => ("agrees", "The result matches the IR.".to_owned()),
        Agreement::Differs(how) => ("fails", format!("The result differs from the IR: {how}")),
        Agreement::Skipped(why, 0) => ("skipped", format!("Not compared with the IR: {why}")),
        Agreement::Skipped(why, line) => ("skipped", format!("Not compared with the IR: {why}, at line {line}")),
    };
    view! { <p class=format!("verdict {class}")>{text}</p> }.into_any()
}

fn trials(run: &Run) -> AnyView {
    let Workspace { place, .. } = expect_context();
    let option = |(index, Trial { inputs, verdict }): (usize, &Trial)| {
        let outcome = match verdict {
            Agreement::Agrees => "agrees",
            Agreement::Differs(_) => "differs",
            Agreement::Skipped(..) => "skipped",
        };
        view! { <option value=index selected=index == run.trial>{format!("{}. {inputs}: {outcome}", index + 1)}</option> }
    };
    view! {
        <select aria-label="Inputs" on:change=move |event| place.trial.set(event_target_value(&event).parse().ok())>
            {run.trials.iter().enumerate().map(option).collect_view()}
        </select>
    }
    .into_any()
}

/// Selects the instruction that runs next, and lights its IR.
fn follow_in_pane(Moment { run, at, .. }: Moment) {
    let (workspace, focus, results): (Workspace, Focus, Results) =
        (expect_context(), expect_context(), expect_context());
    Effect::new(move || {
        let (steps, at) = (&run.read_value().recording.steps, at.get());
        untrack(|| {
            let (table, column) = (results.table.get().filter(|_| results.is_current())?, workspace.inspected());
            let lines = &table.output.comparison.panes.get(column)?.lines;
            let line = steps[at.min(steps.len() - 1)].line;
            focus.light(lines.get(line as usize)?.origin);
            focus.go_to(column, line);
            // The view stays with its function while the wave is in a callee.
            focus.row.set(table.row_of(column, lines.get(steps[0].line as usize).and(Some(steps[0].line))?));
            Some(())
        });
    });
}
