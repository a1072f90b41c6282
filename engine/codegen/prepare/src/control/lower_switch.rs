//! `lowerswitch`: turns each `switch` into a balanced tree of comparisons over its sorted ranges of cases.

use wavebolt_ir::{Diagnostic, Loc};

use crate::analysis::known_bits::known_bits;
use crate::prelude::*;
use crate::tools::cfg::{phis_of, reopen, take_incoming};

#[derive(Clone, Copy)]
struct Range {
    low: i128,
    high: i128,
    goal: BlockId,
}

pub fn run(f: &mut Function, _: Environment<'_>) -> Result<(), Diagnostic> {
    for block in f.blocks().to_vec() {
        let end = f.end(block);
        if f[end].op == Op::Switch {
            let cases = f[end]
                .incoming()
                .skip(1)
                .map(|(value, goal)| f.signed(value).map(|low| Range { low, high: low, goal }));
            let cases = cases
                .collect::<Option<_>>()
                .ok_or_else(|| Diagnostic::not_built(f[end].loc, "a switch on more than 128 bits"))?;
            lower(f, block, cases);
        }
    }
    Ok(())
}

struct Tree {
    head: BlockId,
    value: Value,
    default: BlockId,
    loc: Loc,
    /// Every case, sorted, if no other value can occur.
    possible: Option<Vec<Range>>,
    blocks: Vec<BlockId>,
}

fn lower(f: &mut Function, head: BlockId, mut cases: Vec<Range>) {
    let end = f.end(head);
    let (value, mut default, loc) = (f[end].operand(0), f[end].blocks()[0], f[end].loc);
    cases.retain(|case| case.goal != default);
    let count = cases.len() as i128;
    cases.sort_by_key(|case| case.low);
    cases.dedup_by(|next, last| {
        let joins = next.goal == last.goal && last.high.checked_add(1) == Some(next.low);
        last.high = if joins { next.high } else { last.high };
        joins
    });
    let (known, mut possible) = (known_bits(f, value), None);
    let most = (truncate(!0, known.width) >> 1) as i128;
    let mut bounds =
        if known.is_non_negative() { (known.min() as i128, known.max() as i128) } else { (-most - 1, most) };
    let choices = f
        .def(value)
        .filter(|inst| inst.is_phi())
        .and_then(|phi| phi.operands().iter().map(|&it| f.signed(it)).collect::<Option<Vec<_>>>());
    if let Some((&least, &greatest)) = choices.as_ref().and_then(|all| all.iter().min().zip(all.iter().max())) {
        bounds = (least, greatest);
    }
    if let (Some(first), Some(last)) = (cases.first(), cases.last()) {
        bounds = (bounds.0.min(first.low), bounds.1.max(last.high));
        if bounds.0.checked_add(count - 1) == Some(bounds.1)
            || f.first_non_phi(default).is_some_and(|first| f[first].op == Op::Unreachable)
        {
            // No other value occurs, so the commonest destination can serve as the default.
            let (mut totals, mut best) = (FxHashMap::default(), 0);
            bounds = (first.low, last.high);
            for case in &cases {
                let total = totals.entry(case.goal).or_insert(0);
                *total += case.high - case.low + 1;
                if *total > best {
                    (best, default) = (*total, case.goal);
                }
            }
            possible = Some(cases.clone());
            cases.retain(|case| case.goal != default);
        }
    }
    let goals: IndexSet<_> = f[end].blocks().iter().copied().collect();
    let mut tree = Tree { head, value, default, loc, possible, blocks: vec![head] };
    let root = if cases.is_empty() { default } else { tree.build(f, &cases, bounds) };
    reopen(f, head).br(root);
    let ours: FxHashSet<_> = tree.blocks.into_iter().collect();
    for goal in goals {
        let sources: Vec<_> = f.predecessors(goal).filter(|from| ours.contains(from)).collect();
        for phi in phis_of(f, goal) {
            let Some(value) = take_incoming(f, phi, head) else { continue };
            sources.iter().for_each(|&from| f.add_incoming(phi, value, from));
            if f[phi].operands().is_empty() {
                let poison = f.poison(f[phi].ty);
                f.replace(phi, poison);
            }
        }
    }
}

impl Tree {
    fn new_block<'a>(&mut self, f: &'a mut Function, name: &str) -> (BlockId, Build<'a>) {
        let block = f.add_block(name, f.next_block(self.head));
        self.blocks.push(block);
        (block, Build::at(f, Position::End(block), self.loc))
    }

    /// The block that decides between `cases`, given that the value lies within `bounds`.
    fn build(&mut self, f: &mut Function, cases: &[Range], bounds: (i128, i128)) -> BlockId {
        if let [case] = *cases {
            return if (case.low, case.high) == bounds { case.goal } else { self.leaf(f, case, bounds) };
        }
        let (below, above) = cases.split_at(cases.len() / 2);
        let (last, pivot) = (below[below.len() - 1].high, above[0].low);
        let is_gap_dead =
            self.possible.as_ref().is_some_and(|all| all[all.partition_point(|case| case.low <= last)].low == pivot);
        let less = self.build(f, below, (bounds.0, if is_gap_dead { last } else { pivot - 1 }));
        let rest = self.build(f, above, (pivot, bounds.1));
        let (block, mut b) = self.new_block(f, "NodeBlock");
        let is_less = b.icmp(Slt, self.value, pivot);
        b.cond_br(is_less, less, rest);
        block
    }

    fn leaf(&mut self, f: &mut Function, Range { low, high, goal }: Range, bounds: (i128, i128)) -> BlockId {
        let (block, mut b) = self.new_block(f, "LeafBlock");
        let matches = match () {
            _ if low == high => b.icmp(Eq, self.value, low),
            _ if low == bounds.0 => b.icmp(Sle, self.value, high),
            _ if high == bounds.1 => b.icmp(Sge, self.value, low),
            _ if low == 0 => b.icmp(Ule, self.value, high),
            _ => {
                let shifted = b.add(self.value, low.wrapping_neg());
                b.icmp(Ule, shifted, high - low)
            }
        };
        b.cond_br(matches, goal, self.default);
        block
    }
}
