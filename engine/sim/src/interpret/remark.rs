//! Inline assembly with no instructions in it.

use wavebolt_ir::{InlineAsm, TypeId};
use wavebolt_isa::asm::registers_in;

use super::memory::Toucher;
use super::operation::Site;
use super::value::{Data, Scalar, leaves, members};
use super::{Interpreter, Lanes, Result, Values};
use crate::Skip;
use crate::model::notes::{Remark, Use};

/// The registers that change what later code does.
const CONTROLS: [&str; 3] = ["exec", "scc", "flat_scr"];

fn is_scalar(constraint: &str) -> bool {
    let kind = constraint.trim_start_matches(['=', '&', '{', '^']);
    kind.starts_with(['s', 'r', 'm']) || kind.starts_with("vcc")
}

fn is_register(constraint: &str) -> bool {
    let kind = constraint.trim_start_matches(['=', '&']);
    matches!(kind, "v" | "s" | "a" | "r" | "^VA")
        || kind.starts_with('{') && !CONTROLS.iter().any(|it| kind.contains(it))
}

/// The text between `$0`, `$1` and so on, and those numbers.
fn split_template(text: &str) -> Option<(Vec<String>, Vec<usize>)> {
    let mut parts = text.split('$');
    let (mut pieces, mut numbers) = (vec![parts.next()?.to_owned()], Vec::new());
    for part in parts {
        let piece = part.trim_start_matches(|c: char| c.is_ascii_digit());
        numbers.push(part[..part.len() - piece.len()].parse().ok()?);
        pieces.push(piece.to_owned());
    }
    Some((pieces, numbers))
}

impl Interpreter<'_> {
    pub(super) fn inline_assembly(&mut self, asm: InlineAsm, site: &Site, lanes: &Lanes) -> Result<Values> {
        let (cx, not_modelled) = (site.cx, || Skip::NotModelled("inline assembly".into()));
        let lines: Vec<&str> = cx.text(asm.text).lines().map(str::trim).filter(|it| !it.is_empty()).collect();
        let constraints: Vec<&str> = cx.text(asm.constraints).split(',').filter(|it| !it.starts_with('~')).collect();
        if !lines.iter().all(|line| line.starts_with(';')) || constraints.iter().any(|it| it.contains('*')) {
            return Err(not_modelled());
        }
        let outputs: Vec<TypeId> = members(cx, site.ty)?.iter().map(|it| it.0).collect();
        let named: Vec<_> =
            constraints.iter().skip(outputs.len()).flat_map(|it| registers_in(it)).map(|it| it.1).collect();
        if named.iter().enumerate().any(|(index, one)| named[..index].iter().any(|other| other.overlaps(*one))) {
            return Err(Skip::Undefined("two inputs of inline assembly share a register"));
        }
        let types: Vec<TypeId> = outputs.iter().chain(&site.operand_types).copied().collect();
        let tied =
            |output: usize| constraints.iter().position(|it| it.parse() == Ok(output))?.checked_sub(outputs.len());
        // Narrower elements are spread out in registers, in ways that depend on the target.
        let is_dense =
            |ty| !cx.is_aggregate(ty) && cx.scalar_bits(ty) >= if site.rules.widens_halves { 32 } else { 16 };
        let usage = |operand: usize| match (constraints.get(operand), types.get(operand)) {
            (Some(constraint), Some(&ty)) if is_register(constraint) && is_dense(ty) => match operand < outputs.len() {
                true if tied(operand).is_none() => Use::Defined,
                // Without side effects it may be moved, or left out.
                false if asm.has_side_effects => Use::Observed,
                _ => Use::Ignored,
            },
            _ => Use::Ignored,
        };
        let (pieces, numbers) = split_template(&lines.join("\n")).unwrap_or_default();
        let remark = Remark { pieces, operands: numbers.iter().map(|&number| usage(number)).collect() };
        if self.notes.remarks.iter().any(|known| known.pieces == remark.pieces && *known != remark) {
            return Err(not_modelled());
        }

        let input = |index: usize, constraint: &str, lane: usize| -> Data {
            let is_kept = !is_scalar(constraint) || lanes.operands[index].is_same_in(lanes.beside(lane));
            lanes.operand(index, lane).iter().map(|it| it.only_if(is_kept)).collect()
        };
        let results = Values::of_each(lanes.active, |lane| {
            let by = Toucher::lane(lane);
            for (&number, _) in numbers.iter().zip(&remark.operands).filter(|it| *it.1 == Use::Observed) {
                let (place, value) =
                    (self.showings.next(&remark, lane), input(number - outputs.len(), constraints[number], lane));
                if self.live[lane] {
                    self.memory.store(by, cx, types[number], &value, &|offset| Some(place.plus(offset)))?;
                }
            }
            let mut result = Data::new();
            for (output, &ty) in outputs.iter().enumerate() {
                let printed = numbers.iter().rposition(|&it| it == output).filter(|_| usage(output) == Use::Defined);
                result.extend(match (tied(output).filter(|&it| site.operand_types.get(it) == Some(&ty)), printed) {
                    (Some(index), _) => input(index, constraints[output], lane),
                    (_, Some(position)) => {
                        let place = remark.source(position, (!is_scalar(constraints[output])).then_some(lane));
                        self.memory.load(by, cx, ty, &|offset| Some(place.plus(offset)))?
                    }
                    _ => leaves(cx, ty)?.iter().map(|_| Scalar::UNDEFINED).collect(),
                });
            }
            Ok(result)
        });
        if !numbers.is_empty() && !self.notes.remarks.contains(&remark) {
            self.notes.remarks.push(remark);
        }
        results
    }
}
