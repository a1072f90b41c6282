//! How each kind of gate and wait is shown, in the panes, the summary, the hover card and the legend.

use wavebolt_report::{GateMark, Verdict};

/// The style sheet gives each name a symbol and a colour.
#[derive(Clone, Copy)]
pub struct Mark {
    pub name: &'static str,
    pub label: &'static str,
    pub meaning: &'static str,
}

pub const GATES: [GateMark; 3] = [GateMark::Lacking, GateMark::Gated, GateMark::Renamed];
pub const VERDICTS: [Verdict; 4] = [Verdict::Same, Verdict::OtherCounter, Verdict::OtherCount, Verdict::OnlyHere];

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
