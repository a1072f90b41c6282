//! How each kind of gate and wait is shown, in the panes, the summary, the hover card and the legend.

use wavebolt_report::{FindingKind, GateMark, Verdict, Wait};

use crate::results::Output;

/// The style sheet gives each name a symbol and a colour.
#[derive(Clone, Copy)]
pub struct Mark {
    pub name: &'static str,
    pub label: &'static str,
    pub meaning: &'static str,
}

pub const GATES: [GateMark; 3] = [GateMark::Lacking, GateMark::Gated, GateMark::Renamed];
pub const VERDICTS: [Verdict; 4] = [Verdict::Same, Verdict::OtherCounter, Verdict::OtherCount, Verdict::OnlyHere];

pub const CAUSED: Mark =
    Mark { name: "caused", label: "has a cause", meaning: "A waterfall loop, a mode switch, a hazard or a spill" };
pub const DIVERGENT: Mark =
    Mark { name: "divergent", label: "divergent", meaning: "The value may differ between lanes" };

pub fn of_finding(kind: FindingKind) -> Mark {
    let (label, meaning) = match kind {
        FindingKind::Unsupported => ("not on this target", "This target cannot assemble the line"),
        FindingKind::MissingWait => ("missing wait", "A wait is missing"),
        FindingKind::StricterWait => ("too strict", "The wait is stricter than needed"),
    };
    Mark { name: "finding", label, meaning }
}

pub fn of_gate(mark: GateMark) -> Mark {
    let (name, label, meaning) = match mark {
        GateMark::Lacking => ("gate-lacking", "missing elsewhere", "Another open target lacks this instruction"),
        GateMark::Gated => ("gate-gated", "gated", "It has a predicate, which every open target meets"),
        GateMark::Renamed => ("gate-renamed", "renamed", "Another open target spells it differently"),
    };
    Mark { name, label, meaning }
}

pub fn of_wait(verdict: Verdict) -> Mark {
    let (name, label, meaning) = match verdict {
        Verdict::Same => ("wait-same", "same", "The other panes have the same wait"),
        Verdict::OtherCounter => ("wait-counter", "another counter", "Another pane waits for this on another counter"),
        Verdict::OtherCount => ("wait-count", "another count", "Another pane waits for this with another count"),
        Verdict::OnlyHere => ("wait-only", "only here", "At least one other pane has no wait for this"),
    };
    Mark { name, label, meaning }
}

/// The verdict on one instruction's waits, and a label. "Only here" is kept for when that is the whole truth.
pub fn judge_waits(output: &Output, waits: &[Wait]) -> Option<(Verdict, String)> {
    let verdict = waits.iter().filter_map(Wait::verdict).max()?;
    let is_unmatched = |wait: &Wait| wait.counterparts.iter().all(|counterpart| counterpart.wait.is_none());
    if verdict != Verdict::OnlyHere || waits.iter().all(is_unmatched) {
        return Some((verdict, of_wait(verdict).label.to_owned()));
    }
    let wait = waits.iter().find(|wait| wait.verdict() == Some(verdict))?;
    let lacking = wait.counterparts.iter().filter(|counterpart| counterpart.wait.is_none());
    let titles: Vec<_> = lacking.map(|counterpart| output.title(counterpart.pane as usize)).collect();
    let subject = if waits.len() > 1 { format!("{} ", wait.counter) } else { String::new() };
    Some((verdict, format!("{subject}not on {}", titles.join(", "))))
}
