//! The card that explains a gate or a wait. It is built from text nodes, so no input can become markup.

use leptos::ev::keydown;
use leptos::prelude::*;
use wavebolt_report::{Availability, Counterpart, Gate, Purpose, Verdict, Wait};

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
    let (verdict, label) = marks::judge_waits(&table.output, waits).unzip();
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
        (pane, (counterparts.iter().map(|counterpart| counterpart.verdict).max(), texts.join(", ")))
    };
    let row = |(titles, (verdict, text)): (String, (Option<Verdict>, String))| {
        view! {
            <dt>{titles}</dt>
            <dd>{verdict.map(marks::of_wait).map(symbol)} {text}</dd>
        }
    };
    view! {
        <section>
            <h3>{verdict.map(marks::of_wait).map(symbol)} <code>{title.join(" ")}</code> <small>{label}</small></h3>
            {(!wait.retires.is_empty())
                .then(|| view! { <p>"Waits for:"</p> <pre>{quote(table, column, &wait.retires, wait.retires.len())}</pre> })}
            <p>{reason}</p>
            {wait.purpose.line().map(|line| view! { <pre>{quote(table, column, &[line], 1)}</pre> })}
            <dl>{grouped(table, (0..wait.counterparts.len()).map(elsewhere)).map(row).collect_view()}</dl>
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
            Availability::Present => "present".to_owned(),
            Availability::Renamed(spelling) => format!("present, spelled {spelling}"),
            Availability::Lacking { failing_terms, legacy_spelling } => {
                let verb = if failing_terms.len() == 1 { "fails" } else { "fail" };
                let legacy = legacy_spelling.as_ref().map(|spelling| format!(" (its encoding lives on as {spelling})"));
                format!("missing: {} {verb}{}", failing_terms.join(" and "), legacy.unwrap_or_default())
            }
        };
        let instead = replacements.iter().find(|replacement| replacement.pane as usize == pane);
        Some((pane, (verdict, instead.map(|instead| quote(table, pane, &instead.lines, instead.total as usize)))))
    };
    let row = |(titles, (verdict, instead)): (String, (String, Option<String>))| {
        let lead =
            instead.as_ref().map(|lines| if lines.is_empty() { "Nothing in its place." } else { "Used instead:" });
        view! {
            <dt>{titles}</dt>
            <dd>{verdict} <p>{lead}</p> {instead.filter(|lines| !lines.is_empty()).map(|lines| view! { <pre>{lines}</pre> })}</dd>
        }
    };
    let others = gate.availability.iter().enumerate().filter(|&(pane, _)| pane != card.column);
    view! {
        <section>
            <h3>{symbol(mark)} <code>{gate.mnemonic.clone()}</code> <small>{mark.label}</small></h3>
            <p>{gate.description.clone()}</p>
            {(!gate.terms.is_empty()).then(|| view! { <p>"Predicate: " <code>{gate.terms.join(" & ")}</code></p> })}
            <dl>{grouped(table, others.filter_map(elsewhere)).map(row).collect_view()}</dl>
        </section>
    }
}

/// The first few of `lines`, out of `total`.
fn quote(table: &Table, column: usize, lines: &[u32], total: usize) -> String {
    let mut quoted: Vec<_> =
        lines.iter().take(MAX_QUOTED_LINES).map(|&line| table.code(column, line).trim().to_owned()).collect();
    if total > quoted.len() {
        quoted.push(format!("and {} more", total - quoted.len()));
    }
    quoted.join("\n")
}

/// Gives the panes that have the same thing to say one entry, under all their titles.
fn grouped<T: PartialEq>(table: &Table, entries: impl Iterator<Item = (usize, T)>) -> std::vec::IntoIter<(String, T)> {
    let mut groups: Vec<(String, T)> = Vec::new();
    for (pane, entry) in entries {
        match groups.iter_mut().find(|(_, known)| *known == entry) {
            Some((titles, _)) => *titles = format!("{titles}, {}", table.output.title(pane)),
            None => groups.push((table.output.title(pane), entry)),
        }
    }
    groups.into_iter()
}
