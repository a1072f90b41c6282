//! Finds the cause of instructions that the source did not ask for. The text shows most; the compiler's record
//! adds the rest.

use std::ops::Range;

use wavebolt_isa::{Flags, Opcode, PhysReg, Reason, Unit};
use wavebolt_report::{Remark, Topic};

use crate::assembly::{Assembly, Function};
use crate::instruction::Instruction;

/// How far ahead the instruction that is served may lie.
const SEARCH_LIMIT: usize = 256;

pub fn collect(assembly: &Assembly<'_>) -> Vec<Remark> {
    let mut remarks = Vec::new();
    for function in &assembly.functions {
        let (loops, mut is_whole_quad) = (waterfall_loops(function), false);
        for (index, instruction) in function.instructions.iter().enumerate() {
            let ahead = || function.instructions[index + 1..].iter().take(SEARCH_LIMIT);
            let recorded = assembly.provenance(instruction.line);
            let waterfall = loops.get(loops.partition_point(|it| it.0.end <= index)).filter(|it| it.0.contains(&index));
            let sets_exec = instruction.unit() == Unit::Salu && instruction.writes(PhysReg::EXEC);
            let (topic, serves) = match (instruction.opcode, recorded.reason) {
                (_, Some(Reason::Hazard(why))) => (Topic::Hazard(why.to_owned()), None),
                _ if waterfall.is_some() && !instruction.is_filler() => {
                    (Topic::Waterfall, waterfall.and_then(|it| it.1))
                }
                (_, Some(Reason::Waterfall)) => (Topic::Waterfall, None),
                (Some(Opcode::S_WQM_B32 | Opcode::S_WQM_B64), _) if sets_exec => {
                    is_whole_quad = true;
                    (Topic::WholeQuadMode, ahead().find(|it| it.is(Flags::WQM)))
                }
                (Some(opcode), reason)
                    if sets_exec && is_exact_switch(opcode, reason, is_whole_quad && recorded.pass.is_empty()) =>
                {
                    is_whole_quad = false;
                    (
                        Topic::Exact,
                        ahead()
                            .find(|it| it.is(Flags::EXACT | Flags::STORE) || it.is(Flags::WQM))
                            .filter(|it| !it.is(Flags::WQM)),
                    )
                }
                (_, Some(Reason::WholeQuadMode)) if sets_exec => {
                    (Topic::WholeQuadMode, ahead().find(|it| it.is(Flags::WQM)))
                }
                (_, Some(Reason::Spill)) => (Topic::Spill, None),
                _ if is_said_to_spill(assembly.texts[instruction.line as usize]) => {
                    (if recorded.pass.is_empty() { Topic::SpillOrSave } else { Topic::CalleeSaved }, None)
                }
                (Some(Opcode::V_READFIRSTLANE_B32), _) => {
                    let result = instruction.access.written.first();
                    let reads = |it: &&Instruction<'_>| {
                        result.is_some_and(|&result| it.access.read.iter().any(|it| it.overlaps(result)))
                    };
                    (Topic::ReadFirstLane, ahead().find(reads))
                }
                _ => continue,
            };
            remarks.push(Remark { line: instruction.line, topic, serves: serves.map(|served| served.line) });
        }
    }
    remarks
}

/// Whether an instruction that writes EXEC narrows it to the live lanes. Without a record, that is the first
/// plain AND after whole quad mode began.
fn is_exact_switch(opcode: Opcode, reason: Option<Reason>, may_guess: bool) -> bool {
    use Opcode::*;
    match opcode {
        S_AND_B32 | S_AND_B64 => may_guess || reason == Some(Reason::WholeQuadMode),
        S_AND_SAVEEXEC_B32 | S_AND_SAVEEXEC_B64 => reason == Some(Reason::WholeQuadMode),
        _ => false,
    }
}

fn is_said_to_spill(text: &str) -> bool {
    ["Folded Spill", "Reload", "Reload Reuse"].iter().any(|comment| text.ends_with(comment))
}

/// Each loop that peels off the lanes which agree with the first, with the instruction that it is for.
fn waterfall_loops<'a>(function: &'a Function<'a>) -> Vec<(Range<usize>, Option<&'a Instruction<'a>>)> {
    let instructions = &function.instructions;
    let repeats = |(index, it): (usize, &Instruction<'_>)| {
        let start = it.destination.filter(|&start| start <= index && index - start < SEARCH_LIMIT)?;
        (it.opcode == Some(Opcode::S_CBRANCH_EXECNZ)).then_some(start..index + 1)
    };
    let waterfall = |body: Range<usize>| {
        let inside = &instructions[body.clone()];
        let narrowing = inside.iter().position(|it| it.writes(PhysReg::EXEC))?;
        let is_straight = inside[..inside.len() - 1].iter().all(|it| !it.is(Flags::BRANCH));
        let picks_lane = inside[..narrowing].iter().any(|it| it.opcode == Some(Opcode::V_READFIRSTLANE_B32));
        let work = || inside[narrowing + 1..].iter().filter(|it| !it.is_filler());
        let served = work()
            .find(|it| it.is(Flags::CALL) || !it.events.is_empty())
            .or_else(|| work().find(|it| it.unit() == Unit::Valu));
        (is_straight && picks_lane).then_some((body, served))
    };
    instructions.iter().enumerate().filter_map(repeats).filter_map(waterfall).collect()
}
