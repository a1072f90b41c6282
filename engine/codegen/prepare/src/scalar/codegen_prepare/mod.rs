//! `codegenprepare`: arranges each block so that selection, which sees one at a time, finds what belongs together.
//! Addresses, free casts and source modifiers are copied to the blocks that use them, and needless blocks go.

mod addresses;
mod blocks;
mod local;
mod slow_division;

pub use self::addresses::pointer;
use crate::prelude::*;
use crate::tools::dead::erase_if_dead;
use crate::tools::simplify::simplify;

/// Sinking one thing can expose another, but seldom for long.
const MAX_ROUNDS: usize = 8;

pub fn run(f: &mut Function, env: Environment<'_>) {
    let mut changed = slow_division::bypass_all(f);
    for inst in f.snapshot() {
        if !f.is_erased(inst) && f[inst].intrinsic_name() == Some("assume") {
            let condition = f[inst].operand(0);
            f.erase(inst);
            erase_if_dead(f, condition);
            changed = true;
        }
    }
    changed |= blocks::remove_empty(f);
    for _ in 0..MAX_ROUNDS {
        if f.blocks().to_vec().into_iter().filter(|&block| improve_block(f, env.target, block)).count() == 0 {
            break;
        }
        blocks::merge_chains(f);
        changed = true;
    }
    if blocks::fold_branches(f, env) || changed {
        blocks::merge_chains(f);
    }
}

fn improve_block(f: &mut Function, target: &Target, block: BlockId) -> bool {
    let (mut changed, mut sunk) = (false, FxHashMap::default());
    for inst in f.insts(block).collect::<Vec<_>>() {
        if f.is_erased(inst) {
            continue;
        }
        changed |= match f[inst].op {
            Op::Phi => simplify(f, inst, None).map(|value| f.replace(inst, value)).is_some(),
            Op::Cast(op) => local::cast(f, target, inst, op),
            Op::ICmp(_) => local::add_with_overflow(f, inst)
                .or_else(|| local::subtract_with_overflow(f, inst))
                .or_else(|| local::align_with_subtraction(f, inst))
                .is_some(),
            Op::Binary(LShr | AShr) if f.as_u64(f[inst].operand(1)).is_some() => local::sink_field_shift(f, inst),
            Op::GetElementPtr { .. } => local::zero_offset(f, inst),
            Op::Freeze => local::freeze_operand(f, inst).is_some(),
            Op::Switch => local::widen_switch(f, target, inst),
            Op::Load(_) | Op::Store(_) | Op::AtomicRmw(..) | Op::CmpXchg { .. } => {
                addresses::sink(f, target, inst, &mut sunk).is_some()
            }
            Op::Call(_) if addresses::pointer(f, inst).is_some() => {
                addresses::sink(f, target, inst, &mut sunk).is_some()
            }
            _ => local::sink_free_operands(f, target, inst),
        };
    }
    changed | blocks::duplicate_return(f, block)
}
