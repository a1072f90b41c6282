//! The function after each pass, as a diff. Passes that changed nothing are folded together.

use leptos::prelude::*;
use wavebolt_report::{Change, PassStep};

use super::fold;

/// The most lines of one diff that are drawn.
const MAX_LINES: usize = 5000;

pub fn list(steps: &[PassStep]) -> AnyView {
    let runs = steps.chunk_by(|a, b| a.diff.is_empty() && b.diff.is_empty());
    let entries: Vec<_> =
        runs.map(|run| if run[0].diff.is_empty() { unchanged(run) } else { changed(&run[0]) }).collect();
    view! { <div class="passes">{entries}</div> }.into_any()
}

fn unchanged(run: &[PassStep]) -> AnyView {
    let names = run.iter().map(|step| step.name.as_str()).collect::<Vec<_>>().join(", ");
    let summary = format!("{} unchanged", run.len());
    fold(view! { <small>{summary}</small> }.into_any(), false, move || super::note(&names))
}

fn changed(step: &PassStep) -> AnyView {
    let count = |wanted| step.diff.iter().filter(|(change, _)| *change == wanted).count();
    let (added, removed) = (count(Change::Added), count(Change::Removed));
    let summary = view! {
        <code>{step.name.clone()}</code>
        {(added > 0).then(|| view! { <ins>{format!("+{added}")}</ins> })}
        {(removed > 0).then(|| view! { <del>{format!("−{removed}")}</del> })}
    };
    let diff = step.diff.clone();
    fold(summary.into_any(), false, move || {
        let line = |(change, text): &(Change, String)| {
            let (class, sign) = [("kept", ' '), ("added", '+'), ("removed", '−'), ("folded", '⋯')][*change as usize];
            view! { <span class=class>{format!("{sign} {text}\n")}</span> }
        };
        let rest = (diff.len() > MAX_LINES).then(|| format!("and {} more lines", diff.len() - MAX_LINES));
        view! { <pre class="diff" tabindex="0">{diff.iter().take(MAX_LINES).map(line).collect_view()} {rest}</pre> }
            .into_any()
    })
}
