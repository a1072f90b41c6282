//! The analyses, on small pieces of assembly written for the purpose.

mod alignment;
mod checking;
mod gates;
mod pairing;
mod reading;
mod shape;
mod waits;

use wavebolt_analysis::Listing;
use wavebolt_isa::{Origin, Os, Target};
use wavebolt_report::{Comparison, PaneReport};

/// Compares panes, each a processor and its text. A line may start with `N|` to come from IR line N.
fn compare_text(panes: &[(&str, String)]) -> Comparison {
    let split = |(processor, text): &(&str, String)| {
        let lines = text.lines().map(|line| line.split_once('|').unwrap_or(("0", line)));
        let (origins, lines): (Vec<Origin>, Vec<&str>) =
            lines.map(|(origin, line)| (Origin::at(origin.trim().parse().unwrap_or(0), 1), line)).unzip();
        (lines.join("\n"), origins, Target::new(Os::Unknown, processor, "").unwrap())
    };
    let panes: Vec<_> = panes.iter().map(split).collect();
    let listings = panes.iter().map(|(text, origins, target)| Some(Listing { text, origins, target: *target }));
    wavebolt_analysis::compare(&listings.collect::<Vec<_>>())
}

fn function(name: &str, body: &str) -> String {
    format!("\t.type\t{name},@function\n{name}:\n{body}\n.Lfunc_end0:\n")
}

/// Compares panes that hold one function each.
fn compare(panes: &[(&str, &str)]) -> Comparison {
    compare_text(&panes.iter().map(|&(processor, body)| (processor, function("f", body))).collect::<Vec<_>>())
}

fn analyse(processor: &str, body: &str) -> PaneReport {
    compare(&[(processor, body)]).panes.remove(0)
}

/// The one line that contains `part`.
fn line(report: &PaneReport, part: &str) -> u32 {
    let found: Vec<_> = (0..).zip(report.text.lines()).filter(|(_, text)| text.contains(part)).collect();
    assert_eq!(found.len(), 1, "lines with {part:?}: {found:?}");
    found[0].0
}
