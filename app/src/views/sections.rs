//! The explanations of one line, which the hover card and the inspector share. They are built from text nodes,
//! so no input can become markup.

use leptos::prelude::*;
use wavebolt_report::*;

use super::controls::symbol;
use crate::marks;
use crate::table::Table;

const MAX_QUOTED_LINES: usize = 4;
/// The links of a chain of divergence that are shown, at each end.
const CHAIN_END: usize = 4;

/// What is wrong with the line, what it waits for, and what caused it.
pub fn causes(table: &Table, column: usize, line: u32) -> Vec<AnyView> {
    let report = table.report(column);
    let findings = report.findings_at(line).iter().filter(|it| it.is_error()).map(|it| finding(table, column, it));
    let waits = report.waits_at(line).chunk_by(tell_one_story).map(|waits| wait(table, column, waits));
    findings.chain(waits).chain(report.remarks_at(line).iter().map(|it| remark(table, column, it))).collect()
}

fn finding(table: &Table, column: usize, finding: &Finding) -> AnyView {
    let mark = marks::of_finding(finding.kind);
    view! {
        <section>
            <h3>{symbol(mark)} {mark.meaning}</h3>
            <p>{finding.message.clone()}</p>
            {quoted(table, column, finding.related)}
        </section>
    }
    .into_any()
}

/// Counters of one instruction that retire the same operations for the same reason share a section.
fn tell_one_story(a: &Wait, b: &Wait) -> bool {
    a.purpose == b.purpose && a.retires == b.retires
}

fn wait(table: &Table, column: usize, waits: &[Wait]) -> AnyView {
    let wait = &waits[0];
    let (verdict, label) = marks::judge_waits(&table.output, waits).unzip();
    let title: Vec<_> = waits.iter().map(Wait::title).collect();
    let elsewhere = |index: usize| {
        let counterparts: Vec<Counterpart> = waits.iter().map(|wait| wait.counterparts[index]).collect();
        let pane = counterparts[0].pane as usize;
        let describe = |(wait, counterpart): (&Wait, &Counterpart)| match counterpart.wait {
            Some(other) => table.report(pane).waits[other as usize].title(),
            None if waits.len() == 1 => "no wait for this".to_owned(),
            None => format!("no {}", wait.counter),
        };
        let texts: Vec<_> = waits.iter().zip(&counterparts).map(describe).collect();
        let (wait, strongest) = waits.iter().zip(&counterparts).max_by_key(|(_, it)| it.verdict).unzip();
        let why =
            wait.zip(strongest).and_then(|(wait, counterpart)| table.output.difference(column, wait, counterpart));
        (pane, (strongest.map(|it| it.verdict), texts.join(", "), why))
    };
    let row = |(titles, (verdict, text, why)): (String, (Option<Verdict>, String, Option<String>))| {
        view! {
            <dt>{titles}</dt>
            <dd>{verdict.map(marks::of_wait).map(symbol)} {text} <p>{why}</p></dd>
        }
    };
    // The operation that settles the count comes first.
    let retired: Vec<_> =
        wait.subject.into_iter().chain(wait.retires.iter().copied().filter(|&it| Some(it) != wait.subject)).collect();
    let culprit = if let Basis::OutOfOrder(line) = wait.basis { Some(line) } else { None };
    view! {
        <section>
            <h3>{verdict.map(marks::of_wait).map(symbol)} <code>{title.join(" ")}</code> <small>{label}</small></h3>
            {(!retired.is_empty()).then(|| view! { <p>"Waits for:"</p> <pre>{quote(table, column, &retired, retired.len())}</pre> })}
            <p>{wait.reason()}</p>
            {quoted(table, column, wait.purpose.line())}
            <p>{wait.count_reason()}</p>
            {quoted(table, column, culprit)}
            <dl>{grouped(table, (0..wait.counterparts.len()).map(elsewhere)).map(row).collect_view()}</dl>
        </section>
    }
    .into_any()
}

fn remark(table: &Table, column: usize, remark: &Remark) -> AnyView {
    let values = &table.output.comparison.divergence;
    let origin = table.report(column).lines[remark.serves.unwrap_or(remark.line) as usize].origin;
    let user = table.divergent_at(origin).map(|index| &values[index as usize]).find(|it| !it.is_argument);
    let culprits = match remark.topic {
        Topic::Waterfall => {
            user.map(|it| if it.scalar_operands.is_empty() { it.from.as_slice() } else { &it.scalar_operands })
        }
        Topic::ReadFirstLane => user.map(|it| it.from.as_slice()),
        _ => None,
    };
    view! {
        <section>
            <h3>{symbol(marks::CAUSED)} {remark.title()}</h3>
            <p>{remark.sentence()}</p>
            {quoted(table, column, remark.serves)}
            {culprits.unwrap_or_default().iter().map(|&value| chain(values, value)).collect_view()}
        </section>
    }
    .into_any()
}

/// Why each value that an IR line defines is divergent.
pub fn divergence(table: &Table, origin: u32) -> Option<AnyView> {
    let chains: Vec<_> = table
        .divergent_at(origin)
        .take(CHAIN_END * 2)
        .map(|value| chain(&table.output.comparison.divergence, value))
        .collect();
    (!chains.is_empty()).then(|| {
        view! { <section><h3>{symbol(marks::DIVERGENT)} "Differs between lanes"</h3> {chains}</section> }.into_any()
    })
}

fn chain(values: &[Divergent], first: u32) -> AnyView {
    let next = |value: &&Divergent| values.get(value.from? as usize);
    let links: Vec<_> = std::iter::successors(values.get(first as usize), next).take(values.len()).collect();
    let skipped = CHAIN_END..links.len().saturating_sub(CHAIN_END);
    let link = |(index, value): (usize, &&Divergent)| {
        let subject = if value.name.is_empty() { "the instruction".to_owned() } else { value.name.clone() };
        match index {
            _ if !skipped.contains(&index) => Some(view! {
                <li><code>{subject}</code> {format!(" {} ", value.cause.phrase())} <small>{format!("line {}", value.line)}</small></li>
            }.into_any()),
            CHAIN_END => Some(view! { <li>{format!("… {} more", skipped.len())}</li> }.into_any()),
            _ => None,
        }
    };
    view! { <ol class="chain">{links.iter().enumerate().filter_map(link).collect_view()}</ol> }.into_any()
}

pub fn gate(table: &Table, column: usize, line: u32, gate: &Gate) -> AnyView {
    let mark = marks::of_gate(gate.mark());
    let replacements = table.report(column).replacements_at(line);
    let elsewhere = |(pane, availability): (usize, &Availability)| {
        let verdict = match availability {
            Availability::NoTarget => return None,
            Availability::Present if pane == column => return None,
            Availability::Present => "present".to_owned(),
            Availability::Renamed(spelling) => format!("present, spelled {spelling}"),
            Availability::Lacking { failing_terms, legacy_spelling } => {
                let verb = if failing_terms.len() == 1 { "fails" } else { "fail" };
                let legacy = legacy_spelling.as_ref().map(|spelling| format!(" (its encoding lives on as {spelling})"));
                format!("missing: {} {verb}{}", failing_terms.join(" and "), legacy.unwrap_or_default())
            }
        };
        let instead = replacements.iter().find(|it| it.pane as usize == pane && !table.output.comparison.is_assembly);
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
    view! {
        <section>
            <h3>{symbol(mark)} <code>{gate.mnemonic.clone()}</code> <small>{mark.label}</small></h3>
            <p>{gate.description.clone()}</p>
            {(!gate.terms.is_empty()).then(|| view! { <p>"Predicate: " <code>{gate.terms.join(" & ")}</code></p> })}
            <dl>{grouped(table, gate.availability.iter().enumerate().filter_map(elsewhere)).map(row).collect_view()}</dl>
        </section>
    }
    .into_any()
}

fn quoted(table: &Table, column: usize, line: Option<u32>) -> Option<AnyView> {
    line.map(|line| view! { <pre>{quote(table, column, &[line], 1)}</pre> }.into_any())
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
