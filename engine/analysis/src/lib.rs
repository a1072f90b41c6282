//! Reads finished assembly, and compares that of several targets.
//!
//! It sees only text, so it works as well on llc's output as on ours. IR origins, where they are given,
//! say which instructions of different panes stand for the same thing.

mod align;
mod assembly;
mod gates;
mod instruction;
mod registers;
mod waits;

use wavebolt_isa::Target;
use wavebolt_report::{Comparison, PaneReport};

use assembly::Assembly;

/// One pane's assembly.
#[derive(Clone, Copy)]
pub struct Listing<'a> {
    pub text: &'a str,
    /// For each line of `text`, the IR line that it came from, or 0. It may be short or empty.
    pub origins: &'a [u32],
    pub target: Target,
}

/// Finds gates and waits, pairs the waits, and aligns the rows. A pane is `None` if it has no target.
/// Each report's functions and diagnostics are left for the caller to fill in.
pub fn compare(listings: &[Option<Listing<'_>>]) -> Comparison {
    let read =
        |listing: &Option<_>| listing.map(|Listing { text, origins, target }| Assembly::read(text, origins, target));
    let panes: Vec<Option<Assembly<'_>>> = listings.iter().map(read).collect();
    let waits: Vec<_> = panes.iter().map(|pane| pane.as_ref().map(waits::find).unwrap_or_default()).collect();
    let paired = waits::pair(&panes, &waits);
    let rows = align::rows(&panes, &waits);

    let mut reports = Vec::new();
    for (index, ((pane, waits), rows)) in panes.iter().zip(paired).zip(rows).enumerate() {
        let mut report = PaneReport { waits, ..PaneReport::default() };
        if let Some((assembly, listing)) = pane.as_ref().zip(listings[index]) {
            report.text = listing.text.to_owned();
            report.lines = assembly.lines.clone();
            report.lines.iter_mut().zip(rows).for_each(|(line, row)| line.row = row);
            gates::mark(&mut report, assembly, &panes);
        }
        reports.push(report);
    }
    gates::replace_waits(&mut reports);
    Comparison { wait_differences: waits::differences(&reports), panes: reports }
}
