//! Words what is wrong with assembly: what the target lacks, waits that are missing, and waits that are too strict.

use rustc_hash::FxHashMap;
use wavebolt_isa::asm::{Objection, Refusal, nearest_mnemonic};
use wavebolt_isa::{Counter, Predicate, Target};
use wavebolt_report::{Basis, Finding, FindingKind, Purpose};

use crate::assembly::{Assembly, Function};
use crate::waits::{Conflict, Site, Touch, Waits};

/// How many distinct names get a search for the nearest, which looks at the whole table.
const MAX_SEARCHES: usize = 500;

pub fn collect(assembly: &Assembly<'_>, waits: &Waits) -> Vec<Finding> {
    let mut nearest = FxHashMap::default();
    let unsupported = assembly.objections.iter().map(|&(line, objection)| {
        let text = assembly.texts[line as usize];
        let column = column_at(text, objection.text.as_ptr().addr() - text.as_ptr().addr());
        let message = refusal(objection, &assembly.target, &mut nearest);
        Finding { line, column, kind: FindingKind::Unsupported, message, related: None }
    });
    let mut findings: Vec<_> = unsupported.collect();
    // One error for each instruction and counter, about the operation that needs the lowest count.
    for same in waits.missing.chunk_by(|a, b| (a.0, a.1.at) == (b.0, b.1.at)) {
        for counter in Counter::ALL {
            let on_counter = same.iter().filter(|(_, conflict)| conflict.with.event.counter == counter);
            if let Some((function, conflict)) = on_counter.rev().min_by_key(|(_, conflict)| conflict.with.age.least) {
                findings.push(missing_wait(assembly, &assembly.functions[*function], conflict));
            }
        }
    }
    findings.extend(waits.sites.iter().filter_map(|site| stricter_wait(assembly, site)));
    findings.sort_by_cached_key(|finding| finding.line);
    findings
}

fn column_at(text: &str, offset: usize) -> u32 {
    text[..offset].chars().count() as u32 + 1
}

fn first_column(assembly: &Assembly<'_>, line: u32) -> u32 {
    let text = assembly.texts[line as usize];
    column_at(text, text.len() - text.trim_start().len())
}

fn refusal<'a>(
    Objection { text, refusal }: Objection<'a>,
    target: &Target,
    nearest: &mut FxHashMap<&'a str, Option<&'static str>>,
) -> String {
    let processor = target.processor().name;
    let mut advice = || {
        let mnemonic = ["_dpp", "_sdwa", "_e32", "_e64"]
            .iter()
            .fold(text, |word, suffix| word.strip_suffix(suffix).unwrap_or(word));
        let may_search = nearest.len() < MAX_SEARCHES;
        let found =
            nearest.entry(mnemonic).or_insert_with(|| may_search.then(|| nearest_mnemonic(mnemonic, target))?);
        found.map(|name| format!("; the nearest is {name}")).unwrap_or_default()
    };
    match refusal {
        Refusal::Unknown => format!("'{text:.80}' is not an instruction{}", advice()),
        Refusal::Malformed => format!("cannot read the operand '{text:.80}'"),
        Refusal::Instruction(opcode) => {
            format!("{processor} lacks {text}{}{}", needs(opcode.assembler_predicate(), target), advice())
        }
        Refusal::Spelling(opcode) => format!("{processor} spells {text} as {}", opcode.mnemonic(target)),
        Refusal::Part(part, predicate) => {
            let needs = predicate.map(|predicate| needs(predicate, target)).unwrap_or_default();
            format!("{processor} lacks the {part} '{text:.80}' here{needs}")
        }
    }
}

fn needs(predicate: Predicate, target: &Target) -> String {
    let failing: Vec<_> = predicate.failing_terms(target).map(|term| term.name()).collect();
    match failing.len() {
        count if count == predicate.terms().len() => format!(", which needs {predicate}"),
        _ => format!(", which needs {predicate} (it fails {})", failing.join(" and ")),
    }
}

fn missing_wait(assembly: &Assembly<'_>, function: &Function<'_>, conflict: &Conflict) -> Finding {
    let instructions = &function.instructions;
    let line = instructions[conflict.at.min(instructions.len() - 1)].line;
    let operation = conflict.with.operation.map(|operation| &instructions[operation as usize]);
    let counter = conflict.with.event.counter;
    let count = u32::from(conflict.with.age.least).min(counter.limit(&assembly.target).saturating_sub(1));
    let what = match conflict.kind {
        Touch::Reads(register) => format!("{register} is read"),
        Touch::Overwrites(register) => format!("{register} is overwritten"),
        Touch::Leaves => "control leaves the function".to_owned(),
    };
    let message = match operation {
        Some(operation) => format!(
            "{what} while the {} at line {} may be outstanding; it needs a wait for {}({count})",
            operation.mnemonic,
            operation.line + 1,
            counter.name(&assembly.target),
        ),
        None => format!(
            "{what} while the caller's operations may be outstanding; the function's entry needs a wait for {}(0)",
            counter.name(&assembly.target)
        ),
    };
    let related = operation.map(|operation| operation.line);
    Finding { line, column: first_column(assembly, line), kind: FindingKind::MissingWait, message, related }
}

fn stricter_wait(assembly: &Assembly<'_>, site: &Site) -> Option<Finding> {
    let (name, count) = (site.counter.name(&assembly.target), site.count);
    let message = match (site.basis, site.purpose) {
        (Basis::Stricter(enough), _) => {
            format!("{name}({count}) is stricter than any register needs; {name}({enough}) would do")
        }
        // A caller's or a callee's stores are not in the text.
        (_, Purpose::Unexplained) if site.retired.is_empty() && site.counter != Counter::Store => {
            format!("{name}({count}) waits for nothing")
        }
        (_, Purpose::Unexplained) => format!("no register needs {name}({count}); it may order memory"),
        _ => return None,
    };
    let (line, kind) = (site.line, FindingKind::StricterWait);
    Some(Finding { line, column: first_column(assembly, line), kind, message, related: None })
}
