//! Gives every line of every pane a row: functions are matched by name, and their lines by IR origin.

mod merge;

use std::ops::Range;

use rustc_hash::FxHashMap;
use wavebolt_isa::{Counter, Opcode};
use wavebolt_report::LineKind;

use crate::assembly::Assembly;
use crate::instruction::Instruction;
use crate::waits::{Site, Waits};
use merge::{Item, merge};

/// How much more it matters to align code than comments and directives.
const CODE_WEIGHT: u32 = 8;

/// For each pane, the row of each line.
pub fn rows(panes: &[Option<Assembly<'_>>], waits: &[Waits]) -> Vec<Vec<u32>> {
    let mut keys = Keys::default();
    let parts: Vec<Vec<Part<'_>>> = panes.iter().map(|pane| pane.as_ref().map(parts).unwrap_or_default()).collect();
    let names = parts.iter().map(|parts| parts.iter().map(|part| keys.item(Key::Part(part.name), None, 1)).collect());
    let (slots, slot_count) = merge(&names.collect::<Vec<_>>());
    let items: Vec<Vec<Item>> = (panes.iter().zip(waits))
        .map(|(pane, waits)| pane.as_ref().map(|assembly| keys.of_lines(assembly, &waits.sites)).unwrap_or_default())
        .collect();

    let (mut rows, mut first_row) = (vec![Vec::new(); panes.len()], 0);
    for slot in 0..slot_count {
        let lines_of = |pane: usize| match slots[pane].binary_search(&slot) {
            Ok(part) => items[pane][parts[pane][part].lines.clone()].to_vec(),
            Err(_) => Vec::new(),
        };
        let (placed, count) = merge(&(0..panes.len()).map(lines_of).collect::<Vec<_>>());
        rows.iter_mut().zip(placed).for_each(|(rows, placed)| rows.extend(placed.iter().map(|row| first_row + row)));
        first_row += count;
    }
    rows
}

/// Gives a listing from elsewhere the origins of the most similar pane that has them, by lining up their opcodes.
pub fn borrow_origins(panes: &mut [Option<Assembly<'_>>]) {
    let has_origins = |pane: &Assembly<'_>| pane.lines.iter().any(|line| line.origin != 0);
    let (lenders, borrowers): (Vec<_>, Vec<_>) = panes.iter_mut().flatten().partition(|pane| has_origins(pane));
    for Assembly { functions, lines, target, .. } in borrowers {
        let distance = |it: &&&mut Assembly<'_>| {
            (
                it.target.processor() != target.processor(),
                it.target.generation().major().abs_diff(target.generation().major()),
            )
        };
        let Some(lender) = lenders.iter().min_by_key(distance) else { return };
        for function in functions {
            let Some(twin) = lender.function_index(function.name).map(|twin| &lender.functions[twin]) else { continue };
            let item = |it: &Instruction<'_>| Item {
                exact: it.opcode.map_or(0, |opcode| opcode as u32),
                loose: it.unit() as u32 * 2 + u32::from(it.is_filler()),
                weight: CODE_WEIGHT,
            };
            let (rows, _) = merge(&[twin, function].map(|it| it.instructions.iter().map(item).collect()));
            for (instruction, row) in function.instructions.iter_mut().zip(&rows[1]) {
                let nearest = rows[0].partition_point(|other| other <= row).saturating_sub(1);
                instruction.origin = twin.instructions.get(nearest).map_or(0, |it| it.origin);
                lines[instruction.line as usize].origin = instruction.origin;
            }
        }
    }
}

/// A function, or with no name the text before the first.
struct Part<'a> {
    name: Option<&'a str>,
    lines: Range<usize>,
}

fn parts<'a>(assembly: &Assembly<'a>) -> Vec<Part<'a>> {
    let header = 0..assembly.functions.first().map_or(assembly.lines.len(), |first| first.lines.start);
    let functions =
        assembly.functions.iter().map(|function| Part { name: Some(function.name), lines: function.lines.clone() });
    std::iter::once(Part { name: None, lines: header }).chain(functions).collect()
}

/// What makes two lines alike. A `None` makes it the looser of a line's two keys.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Key<'a> {
    Part(Option<&'a str>),
    Text(LineKind, &'a str),
    Code {
        origin: u32,
        opcode: Option<Opcode>,
    },
    Filler(Option<Opcode>),
    /// A wait goes by the origin of what it waits for.
    Wait {
        origin: u32,
        counter: Option<Counter>,
    },
}

/// Numbers the keys, so that aligning compares integers.
#[derive(Default)]
struct Keys<'a> {
    numbers: FxHashMap<Key<'a>, u32>,
    /// The same lines come again in every pane and function.
    of_text: FxHashMap<(LineKind, &'a str), Item>,
}

impl<'a> Keys<'a> {
    fn item(&mut self, exact: Key<'a>, loose: Option<Key<'a>>, weight: u32) -> Item {
        let [exact, loose] = [exact, loose.unwrap_or(exact)].map(|key| {
            let next = self.numbers.len() as u32;
            *self.numbers.entry(key).or_insert(next)
        });
        Item { exact, loose, weight }
    }

    fn of_lines(&mut self, assembly: &Assembly<'a>, waits: &[Site]) -> Vec<Item> {
        let of_text = |(line, text): (&wavebolt_report::Line, &&'a str)| {
            let (kind, whole) = (line.kind, *text);
            if kind == LineKind::Instruction {
                return Item::default();
            } else if let Some(&known) = self.of_text.get(&(kind, whole)) {
                return known;
            }
            let text = whole.trim();
            let (exact, loose, weight) = match kind {
                LineKind::Instruction | LineKind::FunctionLabel => ("", "", CODE_WEIGHT * CODE_WEIGHT),
                // `.LBB3_1` is block 1 of function 3, whose number may differ between panes.
                LineKind::BlockLabel => {
                    (text.split(':').next().and_then(|name| name.rsplit('_').next()).unwrap_or(""), "", CODE_WEIGHT)
                }
                LineKind::Directive => (text, text.split_whitespace().next().unwrap_or(""), 1),
                LineKind::Comment => (text, text.split([':', '=']).next().unwrap_or(""), 1),
            };
            let item = self.item(Key::Text(kind, exact), Some(Key::Text(kind, loose)), weight);
            self.of_text.insert((kind, whole), item);
            item
        };
        let mut items: Vec<_> = assembly.lines.iter().zip(&assembly.texts).map(of_text).collect();
        for instruction in assembly.functions.iter().flat_map(|function| &function.instructions) {
            let (origin, opcode) = (instruction.origin, instruction.opcode);
            items[instruction.line as usize] = if instruction.is_filler() {
                self.item(Key::Filler(opcode), None, 1)
            } else {
                self.item(Key::Code { origin, opcode }, Some(Key::Code { origin, opcode: None }), CODE_WEIGHT)
            };
        }
        for site in waits.iter().rev() {
            let key = |counter| Key::Wait { origin: site.subject_origin, counter };
            items[site.line as usize] = self.item(key(Some(site.counter)), Some(key(None)), CODE_WEIGHT);
        }
        items
    }
}
