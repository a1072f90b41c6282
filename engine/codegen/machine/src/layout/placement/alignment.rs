//! On gfx10.3 and gfx11 a loop that fits in the instruction cache starts on one of its lines.

use wavebolt_mir::*;

use crate::usage::inst_size;

const LINE_LOG2: u8 = 6;
const LINE: u32 = 1 << LINE_LOG2;
/// The share of another frequency below which a block or edge counts as cold.
const COLD: f64 = 0.2;

pub(super) fn align_loops(f: &mut MachineFunction) {
    let prefetches = matches!(f.target.generation(), Generation::Gfx10 | Generation::Gfx11);
    if !prefetches || f.target.has(Feature::InstFwdPrefetchBug) || f.info.optimize_for_size {
        return;
    }
    let loops = Loops::of(f);
    let frequencies = BlockFrequencies::new(f, &loops);
    for pair in f.block_list().windows(2) {
        let (previous, block) = (pair[0], pair[1]);
        let Some(id) = loops.innermost(block).filter(|&id| prepare(f, &loops, id)) else { continue };
        let frequency = frequencies.of(block);
        let is_warm = frequency >= COLD * frequencies.of(loops[id].header).max(1.0);
        if is_warm && frequencies.of(previous) * f.probability(previous, block).as_f64() <= frequency * COLD {
            f[block].log2_align = LINE_LOG2;
        }
    }
}

fn only_exit(f: &MachineFunction, loops: &Loops, id: LoopId) -> Option<BlockId> {
    let mut exits =
        loops[id].blocks.iter().flat_map(|&block| f.succs(block)).filter(|&&succ| !loops.contains(id, succ));
    exits.next().copied().filter(|_| exits.next().is_none())
}

/// Whether alignment helps the loop. One of three lines also has the prefetcher keep two lines behind it.
fn prepare(f: &mut MachineFunction, loops: &Loops, id: LoopId) -> bool {
    if f[loops[id].header].log2_align != 0 {
        return true;
    }
    let padding = |block: BlockId| (1 << f[block].log2_align) / 2;
    let sizes = loops[id]
        .blocks
        .iter()
        .flat_map(|&block| f.insts(block).map(|id| inst_size(f, &f[id])).chain([padding(block)]));
    let Some(size) = sizes.into_iter().try_fold(0, |sum, size| Some(sum + size).filter(|&sum| sum <= 3 * LINE)) else {
        return false;
    };
    let is_prefetch =
        |f: &MachineFunction, id: Option<InstId>| id.is_some_and(|id| f[id].opcode == Opcode::S_INST_PREFETCH);
    let is_set = loops
        .enclosing(loops[id].header)
        .any(|id| only_exit(f, loops, id).is_some_and(|exit| is_prefetch(f, f.first(exit))));
    if let Some((preheader, exit)) =
        loops.preheader(f, id).zip(only_exit(f, loops, id)).filter(|_| size > 2 * LINE && !is_set)
    {
        f.build(f.before_terminators(preheader), Opcode::S_INST_PREFETCH, ops![1]);
        f.build(Pos::Start(exit), Opcode::S_INST_PREFETCH, ops![2]);
    }
    size > LINE
}
