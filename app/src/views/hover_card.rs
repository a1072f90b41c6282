//! The card that explains a gate or a wait. It is built from text nodes, so no input can become markup.

use leptos::ev::keydown;
use leptos::prelude::*;
use wavebolt_report::{Availability, Counterpart, Gate, Purpose, Wait};

use super::controls::symbol;
use crate::focus::{Card, Focus};
use crate::marks;
use crate::monaco::LINE_HEIGHT;
use crate::results::Results;
use crate::table::Table;

const MAX_QUOTED_LINES: usize = 4;

#[component]
pub fn HoverCard() -> impl IntoView {
    let results: Results = expect_context();
    let focus: Focus = expect_context();
    window_event_listener(keydown, move |event| {
        if event.key() == "Escape" {
            focus.hide_card();
        }
    });
    move || {
        let (card, table) = focus.card.get().zip(results.table.get())?;
        let report = table.output.comparison.panes.get(card.column)?;
        let waits = report.waits_at(card.line);
        let gate = report.gate_at(card.line);
        (gate.is_some() || !waits.is_empty()).then(|| {
            view! {
                <aside class="card" role="tooltip" aria-live="polite" style=placement(card)>
                    {waits.chunk_by(tell_one_story).map(|waits| wait_section(&table, card.column, waits)).collect_view()}
                    {gate.map(|gate| gate_section(&table, card, gate))}
                </aside>
            }
        })
    }
}

/// Under the line or over it, whichever has more room. The style sheet keeps it inside the window.
fn placement(card: Card) -> String {
    let height = window().inner_height().ok().and_then(|height| height.as_f64()).unwrap_or(0.0);
    let (side, offset) =
        if card.y < height / 2.0 { ("top", card.y + LINE_HEIGHT + 4.0) } else { ("bottom", height - card.y + 4.0) };
    format!("--x: {}px; {side}: {offset}px; max-height: {}px", card.x + 32.0, height - offset - 8.0)
}

/// Counters of one instruction that retire the same operations for the same reason share a section.
fn tell_one_story(a: &Wait, b: &Wait) -> bool {
    a.purpose == b.purpose && a.retires == b.retires
}

fn wait_section(table: &Table, column: usize, waits: &[Wait]) -> impl IntoView + use<> {
    let wait = &waits[0];
    let mark = waits.iter().filter_map(Wait::verdict).max().map(marks::of_wait);
    let title: Vec<_> = waits.iter().map(counter_and_count).collect();
    let reason = match wait.purpose {
        Purpose::Read(_) => "Needed by this, which reads the result:",
        Purpose::Overwrite(_) => "Needed by this, which overwrites a register still in use:",
        Purpose::Ordering(_) => "Needed by this, which must come afterwards:",
        Purpose::Exit(Some(_)) => "Needed before control leaves the function:",
        Purpose::Exit(None) => "Needed before the shader's epilog takes the results.",
        Purpose::Entry => "Waits for whatever the caller left outstanding.",
        Purpose::Unexplained if wait.retires.is_empty() => "Nothing that this function issued is outstanding here.",
        Purpose::Unexplained => "No register calls for it: it may come from a fence or an intrinsic.",
    };
    let elsewhere = |index: usize| {
        let counterparts: Vec<Counterpart> = waits.iter().map(|wait| wait.counterparts[index]).collect();
        let pane = counterparts[0].pane as usize;
        let describe = |(wait, counterpart): (&Wait, &Counterpart)| match counterpart.wait {
            Some(other) => counter_and_count(&table.report(pane).waits[other as usize]),
            None if waits.len() == 1 => "no wait for this".to_owned(),
            None => format!("no {}", wait.counter),
        };
        let texts: Vec<_> = waits.iter().zip(&counterparts).map(describe).collect();
        let mark = counterparts.iter().map(|counterpart| counterpart.verdict).max().map(marks::of_wait);
        view! {
            <dt>{table.output.title(pane)}</dt>
            <dd>{mark.map(symbol)} {texts.join(", ")}</dd>
        }
    };
    view! {
        <section>
            <h3>{mark.map(symbol)} <code>{title.join(" ")}</code> <small>{mark.map(|mark| mark.label)}</small></h3>
            {(!wait.retires.is_empty())
                .then(|| view! { <p>"Waits for:"</p> {quote(table, column, &wait.retires, wait.retires.len())} })}
            <p>{reason}</p>
            {wait.purpose.line().map(|line| quote(table, column, &[line], 1))}
            <dl>{(0..wait.counterparts.len()).map(elsewhere).collect_view()}</dl>
        </section>
    }
}

fn counter_and_count(wait: &Wait) -> String {
    format!("{}({})", wait.counter, wait.count)
}

fn gate_section(table: &Table, card: Card, gate: &Gate) -> impl IntoView + use<> {
    let mark = marks::of_gate(gate.mark());
    let replacements = table.report(card.column).replacements_at(card.line);
    let elsewhere = |(pane, availability): (usize, &Availability)| {
        let verdict = match availability {
            Availability::NoTarget => return None,
            Availability::Present => "has it".to_owned(),
            Availability::Renamed(spelling) => format!("has it, spelled {spelling}"),
            Availability::Lacking { failing_terms, legacy_spelling } => {
                let verb = if failing_terms.len() == 1 { "fails" } else { "fail" };
                let legacy = legacy_spelling.as_ref().map(|spelling| format!(" (its encoding lives on as {spelling})"));
                format!("lacks it: {} {verb}{}", failing_terms.join(" and "), legacy.unwrap_or_default())
            }
        };
        let instead = replacements.iter().find(|replacement| replacement.pane as usize == pane).map(|replacement| {
            let lead = if replacement.total == 0 { "It has nothing in its place." } else { "It uses instead:" };
            view! { <p>{lead}</p> {quote(table, pane, &replacement.lines, replacement.total as usize)} }
        });
        Some(view! {
            <dt>{table.output.title(pane)}</dt>
            <dd>{verdict} {instead}</dd>
        })
    };
    let others = gate.availability.iter().enumerate().filter(|&(pane, _)| pane != card.column);
    view! {
        <section>
            <h3>{symbol(mark)} <code>{gate.mnemonic.clone()}</code> <small>{mark.label}</small></h3>
            <p>{gate.description.clone()}</p>
            {(!gate.terms.is_empty()).then(|| view! { <p>"Predicate: " <code>{gate.terms.join(" & ")}</code></p> })}
            <dl>{others.filter_map(elsewhere).collect_view()}</dl>
        </section>
    }
}

/// The first few of `lines`, out of `total`.
fn quote(table: &Table, column: usize, lines: &[u32], total: usize) -> impl IntoView + use<> {
    let mut quoted: Vec<_> =
        lines.iter().take(MAX_QUOTED_LINES).map(|&line| table.code(column, line).trim().to_owned()).collect();
    if total > quoted.len() {
        quoted.push(format!("and {} more", total - quoted.len()));
    }
    (total > 0).then(|| view! { <pre>{quoted.join("\n")}</pre> })
}
