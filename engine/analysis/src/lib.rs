//! Reads finished assembly, checks it, and compares that of several targets.
//!
//! It sees only text, so it works as well on llc's output as on ours. Origins, where they are given, say which
//! instructions of different panes stand for the same thing, and why the compiler made them.

mod align;
mod assembly;
mod findings;
mod flow;
mod gates;
mod graph;
mod instruction;
mod pressure;
mod remarks;
mod waits;

use wavebolt_isa::{Counter, Origin, Target};
use wavebolt_report::{Comparison, Function, Graph, PaneReport, Pressure};

use assembly::Assembly;

/// One pane's assembly.
#[derive(Clone, Copy)]
pub struct Listing<'a> {
    pub text: &'a str,
    /// For each line of `text`, where it came from. Empty if that is not known.
    pub origins: &'a [Origin],
    pub target: Target,
}

/// Finds gates and waits, pairs the waits, and aligns the rows. A pane is `None` if it has no target.
/// What assembly cannot show, such as resources and diagnostics, is left for the caller to fill in.
pub fn compare(listings: &[Option<Listing<'_>>]) -> Comparison {
    let mut panes: Vec<_> = listings.iter().map(|listing| listing.map(Assembly::read)).collect();
    align::borrow_origins(&mut panes);
    panes.iter_mut().flatten().for_each(waits::outstanding::count);
    let waits: Vec<_> = panes.iter().map(|pane| pane.as_ref().map(waits::find).unwrap_or_default()).collect();
    let paired = waits::pair(&panes, &waits);
    let rows = align::rows(&panes, &waits);

    let mut reports = Vec::new();
    for (index, (paired, rows)) in paired.into_iter().zip(rows).enumerate() {
        let mut report = PaneReport { waits: paired, ..PaneReport::default() };
        if let Some((assembly, listing)) = panes[index].as_ref().zip(listings[index]) {
            report.text = listing.text.to_owned();
            describe(&mut report, assembly, rows);
            report.findings = findings::collect(assembly, &waits[index]);
            report.remarks = remarks::collect(assembly);
            gates::mark(&mut report, assembly, &panes);
        }
        reports.push(report);
    }
    gates::replace_waits(&mut reports);
    Comparison { wait_differences: waits::differences(&reports), panes: reports, ..Comparison::default() }
}

pub fn control_flow(listing: Listing<'_>, function: &str) -> Result<Graph, String> {
    with_function(listing, function, graph::lay_out)?
}

pub fn register_pressure(listing: Listing<'_>, function: &str) -> Result<Pressure, String> {
    with_function(listing, function, |function| pressure::measure(function, &listing.target))
}

fn with_function<T>(
    listing: Listing<'_>,
    name: &str,
    read: impl FnOnce(&assembly::Function<'_>) -> T,
) -> Result<T, String> {
    let assembly = Assembly::read(listing);
    let index = assembly.function_index(name).ok_or("This pane has no code for the function.")?;
    Ok(read(&assembly.functions[index]))
}

fn describe(report: &mut PaneReport, assembly: &Assembly<'_>, rows: Vec<u32>) {
    let target = &assembly.target;
    report.lines = assembly.lines.clone();
    for ((number, line), row) in (0..).zip(&mut report.lines).zip(rows) {
        let pass = assembly.provenance(number).pass;
        line.row = row;
        line.pass = (!pass.is_empty()).then(|| {
            report.passes.iter().position(|known| known == pass).unwrap_or_else(|| {
                report.passes.push(pass.to_owned());
                report.passes.len() - 1
            }) as u8
        });
    }
    let counter = |it: Counter| wavebolt_report::Counter {
        name: it.name(target).to_owned(),
        limit: it.limit(target),
        slot: it as usize,
    };
    report.counters = Counter::ALL.into_iter().filter(|it| it.exists_on(target)).map(counter).collect();
    let function = |it: &assembly::Function<'_>| Function {
        name: it.name.to_owned(),
        lines: it.lines.start as u32..it.lines.end as u32,
        resources: None,
    };
    report.functions = assembly.functions.iter().map(function).collect();
}
