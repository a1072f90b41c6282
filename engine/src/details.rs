//! The views of one function that take a compilation of their own.

use similar::{ChangeTag, TextDiff};
use wavebolt_codegen::Options;
use wavebolt_codegen::trace::{self, Snapshot};
use wavebolt_isa::asm::{self, Content};
use wavebolt_isa::{Opcode, Predicate, Processor, Target};
use wavebolt_report::{Candidate, Change, Choice, Diagnostic, PassStep, Resources, TargetGroup};

use crate::{Compiled, Source};

/// The unchanged lines that a diff keeps around each change.
const CONTEXT_LINES: usize = 3;

pub fn selection(source: &Source, options: Options) -> Vec<Choice> {
    let compiled = source.compile(&Options { explain: true, ..options });
    let Some((target, _)) = compiled.target else { return Vec::new() };
    let candidate = |rule: &str, opcode: Option<Opcode>, unmet: Option<Predicate>| Candidate {
        rule: rule.to_owned(),
        opcode: opcode.map(|opcode| opcode.name().to_owned()),
        failing_terms: unmet
            .iter()
            .flat_map(|it| it.failing_terms(&target))
            .map(|term| term.name().to_owned())
            .collect(),
        available_on: unmet.and_then(|predicate| nearest_with(predicate, &target)),
    };
    let mut choices: Vec<_> = (compiled.trace.choices.iter())
        .map(|choice| Choice {
            origin: choice.origin.line,
            operation: choice.operation.clone(),
            winner: choice.winner.map(|(rule, opcode)| candidate(rule, opcode, None)),
            losers: choice.losers.iter().map(|loser| candidate(loser.rule, loser.opcode, loser.unmet)).collect(),
        })
        .collect();
    choices.sort_by_cached_key(|choice| choice.origin);
    choices.dedup();
    choices
}

fn nearest_with(predicate: Predicate, target: &Target) -> Option<String> {
    let position = |wanted: &Processor| Processor::all().iter().position(|it| it == wanted).unwrap_or(0);
    let real = predicate.processors().filter(|processor| !processor.is_generic());
    real.min_by_key(|&it| position(it).abs_diff(position(target.processor()))).map(|it| it.name.to_owned())
}

pub fn passes(source: &Source, options: Options, function: &str) -> Vec<PassStep> {
    let compiled = source.compile(&Options { print_after_all: true, ..options });
    let mut before = "";
    let step = |Snapshot { pass, text, .. }: &'_ Snapshot, before: &str| {
        // Selection changes the language, so nothing of the IR is kept.
        PassStep { name: (*pass).to_owned(), diff: diff(if *pass == trace::SELECTION { "" } else { before }, text) }
    };
    let snapshots = compiled.trace.snapshots.iter().filter(|snapshot| snapshot.function == function);
    snapshots.map(|snapshot| step(snapshot, std::mem::replace(&mut before, &snapshot.text))).collect()
}

fn diff(before: &str, after: &str) -> Vec<(Change, String)> {
    if before == after {
        return Vec::new();
    }
    let (diff, mut lines) = (TextDiff::from_lines(before, after), Vec::new());
    for group in diff.grouped_ops(CONTEXT_LINES) {
        if group[0].new_range().start > 0 {
            lines.push((Change::Folded, String::new()));
        }
        for change in group.iter().flat_map(|operation| diff.iter_changes(operation)) {
            let kind = match change.tag() {
                ChangeTag::Insert if !before.is_empty() => Change::Added,
                ChangeTag::Delete => Change::Removed,
                _ => Change::Kept,
            };
            lines.push((kind, change.value().trim_end().to_owned()));
        }
    }
    lines
}

/// `on_step` hears of each processor before it is compiled for.
pub fn all_targets(source: &Source, options: &Options, function: &str, mut on_step: impl FnMut()) -> Vec<TargetGroup> {
    let mut groups: Vec<TargetGroup> = Vec::new();
    for processor in Processor::all() {
        on_step();
        let compiled = source.compile(&Options { cpu: processor.name.to_owned(), ..options.clone() });
        let outcome = code_of(&compiled, function).ok_or_else(|| {
            let error = compiled.diagnostics.iter().find(|it| it.is_error()).cloned();
            let error = error.unwrap_or_else(|| Diagnostic::general("the function has no code of its own"));
            Diagnostic { message: error.message.replacen(processor.name, "the target", 1), ..error }
        });
        let is_same =
            |group: &&mut TargetGroup| group.outcome.as_ref().map(|it| &it.0) == outcome.as_ref().map(|it| &it.0);
        match groups.iter_mut().find(is_same) {
            Some(group) => group.processors.push(processor.name.to_owned()),
            None => groups.push(TargetGroup { processors: vec![processor.name.to_owned()], outcome }),
        }
    }
    groups
}

/// A function's instructions and block labels.
fn code_of(compiled: &Compiled, name: &str) -> Option<(String, Resources)> {
    let function = compiled.functions.iter().find(|function| function.name == name)?;
    let lines = asm::lines(&compiled.text).take(function.lines.end as usize).skip(function.lines.start as usize);
    let code = lines.filter_map(|line| match line.content {
        Content::Instruction(code) => Some(format!("  {code}\n")),
        _ => line.label.filter(|label| label.starts_with(".LBB")).map(|label| format!("{label}:\n")),
    });
    Some((code.collect(), function.resources?))
}
