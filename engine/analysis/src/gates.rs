//! Marks the instructions that have a predicate or another spelling, and finds what stands in for them.

use rustc_hash::{FxHashMap, FxHashSet};
use wavebolt_isa::{Flags, Opcode, Target};
use wavebolt_report::{Availability, Gate, PaneReport, Replacement};

use crate::assembly::{Assembly, Function};
use crate::instruction::Instruction;

/// The most stand-ins that are listed for one instruction.
const MAX_LISTED: usize = 6;

/// Fills in the gates and replacements of `own`, which is one of `panes`.
pub fn mark(report: &mut PaneReport, own: &Assembly<'_>, panes: &[Option<Assembly<'_>>]) {
    let mut known: FxHashMap<&str, Option<u32>> = FxHashMap::default();
    for function in &own.functions {
        let mut stand_ins: Vec<Option<StandIns>> = panes.iter().map(|_| None).collect();
        for instruction in &function.instructions {
            let index = *known.entry(instruction.mnemonic).or_insert_with(|| {
                report.gates.push(gate(instruction, panes)?);
                Some(report.gates.len() as u32 - 1)
            });
            report.lines[instruction.line as usize].gate = index;
            let Some(gate) = index.map(|index| &report.gates[index as usize]) else { continue };
            for (pane, other) in panes.iter().enumerate() {
                if matches!(gate.availability[pane], Availability::Lacking { .. })
                    && instruction.origin != 0
                    && !instruction.is_filler()
                    && let Some(other) = other
                    && let Some(twin) = other.function_index(function.name)
                {
                    let stand_ins =
                        stand_ins[pane].get_or_insert_with(|| find_stand_ins(function, &other.functions[twin]));
                    let lines = stand_ins.get(&instruction.origin).map_or(&[][..], Vec::as_slice);
                    report.replacements.push(replacement(instruction.line, pane as u32, lines));
                }
            }
        }
    }
}

/// What stands in for a wait that a target lacks is the wait that it is paired with.
pub fn replace_waits(reports: &mut [PaneReport]) {
    for index in 0..reports.len() {
        let (report, mut found) = (&reports[index], Vec::new());
        for waits in report.waits.chunk_by(|a, b| a.line == b.line) {
            let Some(gate) = report.gate_at(waits[0].line) else { continue };
            for (position, pane) in waits[0].counterparts.iter().map(|counterpart| counterpart.pane).enumerate() {
                if matches!(gate.availability[pane as usize], Availability::Lacking { .. }) {
                    let twins = waits.iter().filter_map(|wait| wait.counterparts[position].wait);
                    let mut lines: Vec<_> =
                        twins.map(|twin| reports[pane as usize].waits[twin as usize].line).collect();
                    lines.dedup();
                    found.push(replacement(waits[0].line, pane, &lines));
                }
            }
        }
        reports[index].replacements.extend(found);
        reports[index].replacements.sort_by_cached_key(|replacement| replacement.line);
    }
}

fn replacement(line: u32, pane: u32, lines: &[u32]) -> Replacement {
    Replacement { line, pane, lines: lines.iter().copied().take(MAX_LISTED).collect(), total: lines.len() as u32 }
}

/// `None` for an instruction that is universal, and spelled alike in every pane.
fn gate(instruction: &Instruction<'_>, panes: &[Option<Assembly<'_>>]) -> Option<Gate> {
    let opcode = instruction.opcode?;
    let in_pane = |pane: &Option<Assembly<'_>>| {
        pane.as_ref().map_or(Availability::NoTarget, |other| availability(opcode, instruction.mnemonic, &other.target))
    };
    let availability: Vec<_> = panes.iter().map(in_pane).collect();
    let is_renamed = availability.iter().any(|found| matches!(found, Availability::Renamed(_)));
    (is_renamed || !opcode.predicate().is_always()).then(|| Gate {
        mnemonic: instruction.mnemonic.to_owned(),
        description: opcode.summary(),
        terms: opcode.predicate().terms().iter().map(|term| term.name().to_owned()).collect(),
        availability,
    })
}

fn availability(opcode: Opcode, written: &str, other: &Target) -> Availability {
    let spelling = Some(opcode.mnemonic(other)).filter(|&spelling| spelling != written).map(str::to_owned);
    if opcode.exists_on(other) {
        return spelling.map_or(Availability::Present, Availability::Renamed);
    }
    Availability::Lacking {
        failing_terms: opcode.predicate().failing_terms(other).map(|term| term.name().to_owned()).collect(),
        legacy_spelling: spelling.filter(|_| opcode.is(Flags::LEGACY)),
    }
}

/// For each IR line, the lines of another pane that do what this pane does not do for it.
type StandIns = FxHashMap<u32, Vec<u32>>;

fn find_stand_ins(own: &Function<'_>, other: &Function<'_>) -> StandIns {
    let used_here: FxHashSet<_> = own.instructions.iter().map(|it| (it.origin, it.opcode)).collect();
    let mut stand_ins = StandIns::default();
    for it in other.instructions.iter().filter(|it| !it.is_filler() && !used_here.contains(&(it.origin, it.opcode))) {
        stand_ins.entry(it.origin).or_default().push(it.line);
    }
    stand_ins
}
