//! The analysis that `check --json` prints. Its shape is a promise, so it is written out here and not derived.

use serde_json::{Map, Value, json};
use wavebolt_engine::{Basis, Finding, FindingKind, LineKind, PaneReport, Wait};

pub fn of(report: &PaneReport) -> Value {
    let (processor, features) = report.target.clone().unwrap_or_default();
    let functions = report
        .functions
        .iter()
        .map(|it| json!({ "name": it.name, "first_line": it.lines.start + 1, "last_line": it.lines.end }));
    let remarks = report
        .remarks
        .iter()
        .map(|it| json!({ "line": it.line + 1, "title": it.title(), "serves": it.serves.map(from_one) }));
    let instructions = (0..).zip(&report.lines).filter(|(_, line)| line.kind == LineKind::Instruction).map(|(index, line)| {
        let busy = report.counters.iter().filter(|counter| line.outstanding[counter.slot] > 0);
        let outstanding: Map<_, _> = busy.map(|it| (it.name.clone(), line.outstanding[it.slot].into())).collect();
        json!({ "line": index + 1, "predicate": report.gate_at(index).map_or(&[][..], |gate| &gate.terms), "outstanding": outstanding })
    });
    json!({
        "processor": processor,
        "features": features,
        "limits": report.counters.iter().map(|it| (it.name.clone(), it.limit.into())).collect::<Map<_, _>>(),
        "functions": functions.collect::<Value>(),
        "findings": report.findings.iter().map(finding).collect::<Value>(),
        "waits": report.waits.iter().map(wait).collect::<Value>(),
        "remarks": remarks.collect::<Value>(),
        "instructions": instructions.collect::<Value>(),
    })
}

fn from_one(line: u32) -> u32 {
    line + 1
}

fn finding(finding: &Finding) -> Value {
    let kind = match finding.kind {
        FindingKind::Unsupported => "unsupported",
        FindingKind::MissingWait => "missing wait",
        FindingKind::StricterWait => "stricter wait",
    };
    json!({
        "line": finding.line + 1,
        "column": finding.column,
        "severity": finding.diagnostic().severity.to_string(),
        "kind": kind,
        "message": finding.message,
        "operation": finding.related.map(from_one),
    })
}

fn wait(wait: &Wait) -> Value {
    let (basis, enough) = match wait.basis {
        Basis::Later => ("later operations", None),
        Basis::Join => ("join", None),
        Basis::OutOfOrder(_) => ("out of order", None),
        Basis::Limit => ("limit", None),
        Basis::Everything => ("everything", None),
        Basis::Stricter(enough) => ("stricter", Some(enough)),
    };
    json!({
        "line": wait.line + 1,
        "counter": wait.counter,
        "count": wait.count,
        "retires": wait.retires.iter().copied().map(from_one).collect::<Value>(),
        "reason": wait.purpose.label(),
        "needed_by": wait.purpose.line().map(from_one),
        "register": wait.register,
        "basis": basis,
        "enough": enough,
    })
}
