//! Inline assembly. An `INLINEASM`'s first operand is a symbol that holds the template; `$N` is the Nth after it.

use wavebolt_mir::*;

use super::text::Text;

pub fn print(f: &MachineFunction, inst: &Inst, names: &dyn Names, out: &mut Text) {
    let template = match inst.ops.first().map(|op| op.kind) {
        Some(OperandKind::Symbol { symbol, .. }) => f.symbols[symbol].as_str(),
        _ => "",
    };
    line!(out, "\t;;#ASMSTART");
    for (index, text) in substitute(f, inst, template.trim_start_matches([' ', '\t']), names).lines().enumerate() {
        out.text.push_str(if index == 0 { "\t" } else { "" });
        out.text.push_str(text);
        out.end_line(inst.origin.line);
    }
    line!(out, "\t;;#ASMEND");
}

fn substitute(f: &MachineFunction, inst: &Inst, template: &str, names: &dyn Names) -> String {
    let mut text = String::new();
    let mut rest = template;
    while let Some((before, after)) = rest.split_once('$') {
        text.push_str(before);
        let (reference, tail) = match after.strip_prefix('{').and_then(|inner| inner.split_once('}')) {
            Some(braced) => braced,
            None => after.split_at(after.find(|c: char| !c.is_ascii_digit()).unwrap_or(after.len())),
        };
        let (number, modifier) = reference.split_once(':').unwrap_or((reference, ""));
        rest = tail;
        match number.parse::<usize>().ok().and_then(|number| inst.ops.get(1..)?.get(number)) {
            Some(op) => text.push_str(&operand(f, inst, op, modifier, names)),
            None if modifier == "comment" => text.push(';'),
            None => {
                text.push('$');
                rest = after.strip_prefix('$').unwrap_or(after);
            }
        }
    }
    text + rest
}

fn operand(f: &MachineFunction, inst: &Inst, op: &Operand, modifier: &str, names: &dyn Names) -> String {
    match (op.imm(), modifier) {
        (Some(value), "n") => value.wrapping_neg().to_string(),
        (Some(value), "c") | (Some(value @ -16..=64), _) => value.to_string(),
        (Some(value), _) => format!("{value:#x}"),
        (None, _) => {
            let mut text = String::new();
            print_operand(inst, op, &f.target, names, &mut text);
            text
        }
    }
}
