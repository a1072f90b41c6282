//! Splits a vector phi into phis of one register each, when its inputs are put together from such pieces anyway.
//! Selection sees one block at a time, and would otherwise build each whole vector only to take it apart.

use crate::prelude::*;

/// `verdicts` remembers the decision for a web of phis, which are split together or not at all.
pub fn split(f: &mut Function, phi: InstId, verdicts: &mut FxHashMap<InstId, bool>) -> Option<Value> {
    let Inst { ty, loc, .. } = f[phi];
    let len = f.cx.vector_len(ty).filter(|&len| len > 1 && f.cx.size_in_bits(ty) > 32)?;
    if !verdicts.get(&phi).copied().unwrap_or_else(|| decide(f, phi, verdicts)) {
        return None;
    }
    let (element, bits) = (f.cx.scalar_type(ty), f.cx.scalar_bits(ty));
    let group = if matches!(bits, 8 | 16) { 32 / bits } else { 1 };
    let grouped = len / group * group;
    let slices =
        (0..grouped).step_by(group as usize).map(|start| (start, group)).chain((grouped..len).map(|start| (start, 1)));
    let (incoming, block, mut pieces): (Vec<_>, _, _) = (f[phi].incoming().collect(), f.block_of(phi), Vec::new());
    for (start, count) in slices {
        let mut entries: Vec<(Value, BlockId)> = Vec::new();
        for &(value, from) in &incoming {
            let mut b = Build::at_end(f, from);
            let earlier = entries.iter().find(|entry| entry.1 == from).map(|entry| entry.0);
            entries.push((
                earlier.unwrap_or_else(|| {
                    if count > 1 { b.shuffle(value, start..start + count) } else { b.extract(value, start) }
                }),
                from,
            ));
        }
        let (ty, top) = (if count > 1 { f.cx.vector_type(element, count) } else { element }, f.top(block));
        pieces.push((Build::at(f, top, loc).phi(ty, &entries).into(), start, count));
    }
    let (top, poison) = (f.top(block), f.poison(ty));
    let mut b = Build::at(f, top, loc);
    Some(pieces.into_iter().fold(poison, |vector, (piece, start, count)| {
        let index = b.number(TypeId::I64, i128::from(start));
        if count > 1 { b.apply("vector.insert", &[vector, piece, index]) } else { b.insert_at(vector, piece, index) }
    }))
}

fn decide(f: &Function, phi: InstId, verdicts: &mut FxHashMap<InstId, bool>) -> bool {
    let (mut web, mut next) = (IndexSet::from_iter([phi]), 0);
    while let Some(&phi) = web.get_index(next) {
        next += 1;
        web.extend(
            f[phi]
                .operands()
                .iter()
                .filter_map(|value| value.as_inst())
                .chain(f.users(phi))
                .filter(|&other| f[other].is_phi()),
        );
    }
    let gaining = web.iter().filter(|&&phi| f[phi].operands().iter().any(|&value| comes_apart(f, value))).count();
    let verdict = 3 * gaining >= 2 * web.len();
    verdicts.extend(web.into_iter().map(|phi| (phi, verdict)));
    verdict
}

/// Whether taking a lane of `value` will cost nothing.
fn comes_apart(f: &Function, mut value: Value) -> bool {
    let (len, mut filled) = (f.cx.member_count(f.type_of(value)).unwrap_or(0), FxHashSet::default());
    while let Some(inst) = value.as_inst() {
        let is_local = |index| f[inst].operand(index).as_inst().map(|def| f.block_of(def) == f.block_of(inst));
        match f[inst].op {
            Op::ShuffleVector => {
                return f[inst].operand(1).as_const().is_some()
                    || is_local(0) == Some(true)
                    || is_local(1) == Some(true);
            }
            Op::InsertElement if is_local(0) != Some(false) => {
                let Some(lane) = f.as_u64(f[inst].operand(2)).filter(|&lane| lane < len) else { return false };
                filled.insert(lane);
            }
            _ => return false,
        }
        if filled.len() as u64 == len {
            return true;
        }
        value = f[inst].operand(0);
    }
    value.as_const().is_some()
}
