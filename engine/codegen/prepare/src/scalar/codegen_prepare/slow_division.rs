//! Guards each 64-bit division with a test for operands that fit in 32 bits, which divide far faster.

use crate::amdgpu::division::Division;
use crate::analysis::known_bits::known_bits;
use crate::prelude::*;
use crate::tools::cfg::reopen;
use crate::tools::dead::erase_if_dead;

/// A quotient and a remainder.
type Pair = [Value; 2];

pub fn bypass_all(f: &mut Function) -> bool {
    let is_wide = |f: &Function, inst: InstId| {
        f[inst].ty == TypeId::I64 && Division::of(f[inst].op).is_some() && !f.is_unused(inst)
    };
    let divisions: Vec<_> =
        f.all_insts().filter(|&inst| is_wide(f, inst)).map(|inst| (f.block_of(inst), inst)).collect();
    let mut results = IndexMap::default();
    for (block, inst) in
        divisions.into_iter().filter(|_| !f.attrs.has("optsize") && !f.attrs.has("minsize")).collect::<Vec<_>>()
    {
        let Some(division) = Division::of(f[inst].op) else { continue };
        let operands = [f[inst].operand(0), f[inst].operand(1)];
        if let Some(pair) = *results
            .entry((block, division.is_signed, operands))
            .or_insert_with(|| bypass(f, inst, division.is_signed, operands))
        {
            f.replace(inst, pair[usize::from(!division.wants_quotient)]);
        }
    }
    let made: Vec<_> = results.into_values().flatten().flatten().collect();
    made.iter().for_each(|&value| erase_if_dead(f, value));
    !made.is_empty()
}

/// Whether it is known to fit in 32 bits; `Some(false)` also for what looks like a hash.
fn is_short(f: &Function, value: Value) -> Option<bool> {
    let known = known_bits(f, value);
    let is_hash = f.binary(value, Xor).is_some()
        || f.binary(value, Mul).and_then(|pair| f.as_i64(pair.1)).is_some_and(|factor| i32::try_from(factor).is_err());
    if known.active_bits() <= 32 { Some(true) } else { (known.min() >> 32 != 0 || is_hash).then_some(false) }
}

fn divide_short(b: &mut Build<'_>, [x, y]: Pair) -> Pair {
    let [y, x] = [y, x].map(|operand| b.cast(Trunc, operand, TypeId::I32));
    [UDiv, URem].map(|op| b.binary(op, x, y)).map(|result| b.cast(ZExt, result, TypeId::I64))
}

fn bypass(f: &mut Function, inst: InstId, is_signed: bool, [x, y]: Pair) -> Option<Pair> {
    let shorts = [x, y].map(|operand| is_short(f, operand));
    if shorts == [Some(true); 2] {
        return Some(divide_short(&mut Build::before(f, inst), [x, y]));
    } else if shorts.contains(&Some(false)) || y.as_const().is_some() {
        return None;
    }
    let (head, loc) = (f.block_of(inst), f[inst].loc);
    let tail = f.split_block(inst, "");
    let fast = f.add_block("", Some(tail));
    let mut b = Build::at(f, Position::End(fast), loc);
    let quick = divide_short(&mut b, [x, y]);
    b.br(tail);
    let (other, results) = if shorts[0].is_some() && !is_signed {
        // A divisor that is not the greater fits too, and a greater one gives 0.
        let mut b = reopen(f, head);
        let fits = b.icmp(Uge, x, y);
        b.cond_br(fits, fast, tail);
        (head, [b.number(TypeId::I64, 0), x])
    } else {
        let slow = b.f.add_block("", Some(tail));
        b.enter(slow);
        let results = if is_signed { [SDiv, SRem] } else { [UDiv, URem] }.map(|op| b.binary(op, x, y));
        b.br(tail);
        let mut b = reopen(f, head);
        let unknown = match shorts {
            [Some(_), _] => y,
            [_, Some(_)] => x,
            _ => b.or(x, y),
        };
        let high = b.and(unknown, -1i128 << 32);
        let fits = b.icmp(Eq, high, 0);
        b.cond_br(fits, fast, slow);
        (slow, results)
    };
    let mut b = Build::before(f, inst);
    Some([0, 1].map(|side| b.phi(TypeId::I64, &[(quick[side], fast), (results[side], other)]).into()))
}
