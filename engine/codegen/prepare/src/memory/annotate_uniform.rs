//! `amdgpu-annotate-uniform`: marks uniform branches and addresses, and the global loads whose memory nothing in the
//! kernel can have written before them, which may therefore be scalar loads.

use cranelift_entity::{EntitySet, SecondaryMap};

use crate::analysis::alias::{Aliases, Location};
use crate::prelude::*;

/// Past this many alias questions in one function, a load that follows any store counts as clobbered.
const BUDGET: usize = 1 << 20;

pub fn run(f: &mut Function, env: Environment<'_>) {
    let uniformity = Uniformity::of(f, env.target);
    let mut writers = SecondaryMap::<BlockId, Vec<InstId>>::new();
    f.all_insts().filter(|&inst| is_writer(&f[inst])).for_each(|inst| writers[f.block_of(inst)].push(inst));
    let mut search = Search { aliases: Aliases::new(env.module), writers, budget: BUDGET };
    for block in f.blocks().to_vec() {
        let mut earlier = 0;
        for inst in f.insts(block).collect::<Vec<_>>() {
            match f[inst].op {
                Op::Br | Op::CondBr if !uniformity.has_divergent_terminator(block) => f.mark(inst, "amdgpu.uniform"),
                Op::Load(_) if uniformity.is_uniform(f[inst].operand(0)) => {
                    let pointer = f[inst].operand(0);
                    pointer.as_inst().into_iter().for_each(|pointer| f.mark(pointer, "amdgpu.uniform"));
                    if f.conv.is_entry()
                        && f.space(pointer) == Some(GLOBAL)
                        && !search.is_clobbered(f, env, inst, earlier)
                    {
                        f.mark(inst, "amdgpu.noclobber");
                    }
                }
                _ => {}
            }
            earlier += usize::from(search.writers[block].get(earlier) == Some(&inst));
        }
    }
}

/// Fences and barriers order memory, and write none.
fn is_writer(inst: &Inst) -> bool {
    const HARMLESS: &[&str] = &[
        "amdgcn.s.barrier",
        "amdgcn.s.cluster.barrier",
        "amdgcn.s.get.barrier",
        "amdgcn.s.wakeup.barrier",
        "amdgcn.wave.barrier",
        "amdgcn.sched.",
        "amdgcn.iglp.opt",
    ];
    let is_barrier = |name: &str| HARMLESS.iter().any(|prefix| name.starts_with(prefix));
    inst.may_write_memory() && !matches!(inst.op, Op::Fence(..)) && !inst.intrinsic_name().is_some_and(is_barrier)
}

struct Search<'a> {
    aliases: Aliases<'a>,
    writers: SecondaryMap<BlockId, Vec<InstId>>,
    budget: usize,
}

impl Search<'_> {
    /// `earlier` counts the writers before the load in its own block.
    fn is_clobbered(&mut self, f: &Function, env: Environment<'_>, load: InstId, earlier: usize) -> bool {
        let Some(location) = Location::of(f, load) else { return true };
        let is_volatile = |inst: InstId| f[inst].access().is_some_and(|access| access.volatile);
        let (home, mut seen) = (f.block_of(load), EntitySet::new());
        let mut work: Vec<_> = f.predecessors(home).collect();
        let upstream = std::iter::from_fn(|| {
            let block = std::iter::from_fn(|| work.pop()).find(|&block| seen.insert(block))?;
            work.extend(f.predecessors(block));
            Some(&self.writers[block])
        });
        !location.is_constant(f, env.module)
            && self.writers[home][..earlier].iter().chain(upstream.flatten()).any(|&writer| {
                self.budget = self.budget.saturating_sub(1);
                match f[writer].op {
                    _ if self.budget == 0 => true,
                    Op::Load(access) => {
                        access.ordering >= AtomicOrdering::Acquire || (access.volatile && is_volatile(load))
                    }
                    Op::AtomicRmw(..) | Op::CmpXchg { .. } => self.aliases.overlaps(f, writer, &location),
                    _ => self.aliases.effect(f, writer, &location).writes(),
                }
            })
    }
}
