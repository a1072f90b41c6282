//! `structurizecfg`: rewrites each region so that every branch either skips one sub-graph or ends one loop.
//!
//! Inner regions go first, and then count as single nodes. The nodes are put in a line (`order.rs`), the condition of
//! each edge is noted, and the line is wired up through "flow" blocks that decide whether the next node runs
//! (`flow.rs`). Conditions and values then get the phis that carry them through the flow blocks (`values.rs`).

mod flow;
mod order;
mod values;

use std::cell::{Cell, RefCell};

use cranelift_entity::SecondaryMap;
use wavebolt_ir::Diagnostic;

use crate::analysis::regions::{RegionId, Regions};
use crate::prelude::*;
use crate::tools::cfg::invert;
use wavebolt_ir::{MdId, MdNode};

pub fn run(f: &mut Function, _: Environment<'_>) -> Result<(), Diagnostic> {
    if f.blocks().len() == 1 {
        return Ok(());
    }
    let tree = DomTree::of(f);
    let (mut regions, mut dominators) = (Regions::new(f, &tree), Dominators::default());
    f.blocks().iter().for_each(|&block| dominators.parents[block] = tree.parent(block));
    for region in regions.preorder().into_iter().rev() {
        let (entry, exit) = (regions.regions[region].entry, regions.regions[region].exit);
        let mut pass = Structurizer {
            f,
            regions: &mut regions,
            dominators: &mut dominators,
            region,
            entry,
            exit,
            notes: Notes::default(),
        };
        let order = pass.order();
        pass.note_edges(&order);
        // Of two nodes in a row, the first goes on dominating the second.
        let keeps_dominance = order.len() <= 2 && pass.notes.latches.is_empty();
        pass.wire(order)?;
        pass.restore_values();
        if !keeps_dominance {
            pass.restore_dominance();
        }
    }
    Ok(())
}

/// A dominator tree that is kept up to date by hand.
#[derive(Default)]
struct Dominators {
    parents: SecondaryMap<BlockId, Option<BlockId>>,
    climbs: Cell<u32>,
    /// The last climb that passed each block.
    visits: RefCell<SecondaryMap<BlockId, u32>>,
}

impl Dominators {
    fn chain(&self, block: BlockId) -> impl Iterator<Item = BlockId> + '_ {
        std::iter::successors(Some(block), |&block| self.parents[block])
    }

    /// Climbs from both at once, so that the cost is their distance rather than their depth.
    fn common(&self, a: BlockId, b: BlockId) -> BlockId {
        let (mut visits, climb) = (self.visits.borrow_mut(), self.climbs.replace(self.climbs.get() + 1) + 1);
        let mut climbers = [Some(a), Some(b)];
        while climbers != [None, None] {
            for climber in &mut climbers {
                let Some(block) = *climber else { continue };
                if std::mem::replace(&mut visits[block], climb) == climb {
                    return block;
                }
                *climber = self.parents[block];
            }
        }
        a
    }

    fn dominates(&self, a: BlockId, b: BlockId) -> bool {
        a == b || self.parents[b] == Some(a) || self.common(a, b) == a
    }
}

/// For each block that can lead to a node, the condition under which it does.
type Conditions = IndexMap<BlockId, Value>;

/// The intrinsics that only name a register which is set at launch.
const FREE_INPUTS: [&str; 7] = [
    "amdgcn.workitem.id.",
    "amdgcn.workgroup.id.",
    "amdgcn.dispatch.",
    "amdgcn.implicitarg.ptr",
    "amdgcn.queue.ptr",
    "amdgcn.lds.kernel.id",
    "amdgcn.cluster.id.",
];

/// What is learnt about one region. A node goes by its first block.
#[derive(Default)]
struct Notes {
    forward: IndexMap<BlockId, Conditions>,
    /// By loop header: the conditions for *not* taking each back edge.
    backward: IndexMap<BlockId, Conditions>,
    /// By loop header: the last node that branches back to it.
    latches: FxHashMap<BlockId, BlockId>,
    flows: FxHashSet<BlockId>,
    /// Where each removed terminator was in the source.
    ends: FxHashMap<BlockId, wavebolt_ir::Loc>,
    /// The new branches, whose conditions are still to be filled in.
    skips: Vec<InstId>,
    repeats: Vec<InstId>,
    /// The entries that each phi lost.
    removed: IndexMap<InstId, Vec<(BlockId, Value)>>,
    /// The predecessors that each block gained.
    added: IndexMap<BlockId, Vec<BlockId>>,
    hoisted: Vec<InstId>,
    /// The branch weights that go with the condition of an edge.
    weights: FxHashMap<(BlockId, BlockId), MdId>,
}

struct Structurizer<'a> {
    f: &'a mut Function,
    regions: &'a mut Regions,
    dominators: &'a mut Dominators,
    region: RegionId,
    entry: BlockId,
    exit: BlockId,
    notes: Notes,
}

impl Structurizer<'_> {
    /// The region directly inside this one that holds `block`.
    fn subregion(&self, block: BlockId) -> Option<RegionId> {
        self.regions.enclosing(block).take_while(|&id| id != self.region).last()
    }

    fn successors(&self, node: BlockId) -> SmallVec<[BlockId; 2]> {
        self.subregion(node)
            .map_or_else(|| self.f.successors(node).into(), |id| smallvec![self.regions.regions[id].exit])
    }

    fn note_edges(&mut self, order: &[BlockId]) {
        let mut visited = FxHashSet::default();
        for &node in order.iter().rev() {
            let sources: Vec<_> =
                self.f.predecessors(node).filter(|&from| self.regions.contains(self.region, from)).collect();
            sources.into_iter().for_each(|from| self.note_edge(from, node, &visited));
            visited.insert(node);
            for header in self.successors(node).into_iter().filter(|next| visited.contains(next)) {
                self.notes.latches.insert(header, node);
            }
        }
    }

    fn note_edge(&mut self, from: BlockId, node: BlockId, visited: &FxHashSet<BlockId>) {
        let subregion = self.subregion(from).map(|id| self.regions.regions[id].entry);
        if subregion == Some(node) {
            return;
        }
        let (source, branch) = (subregion.unwrap_or(from), self.f.end(from));
        let is_forward = visited.contains(&source);
        let mut condition = self.f.bool(is_forward);
        if let (&[yes, no], None) = (self.f[branch].blocks(), subregion) {
            let other = if yes == node { no } else { yes };
            let known = self.notes.forward.entry(node).or_default();
            let is_else = is_forward && visited.contains(&other) && !self.notes.latches.contains_key(&other);
            if is_else && !known.contains_key(&other) && !known.contains_key(&from) {
                // An "else" runs exactly when the "then" has not.
                known.extend([(other, self.f.bool(false)), (from, condition)]);
                return self.hoist_free_values(node, other);
            } else if yes != no {
                condition = self.f[branch].operand(0);
                let mut weights = self.f.inst_metadata(branch, "prof");
                if (yes == node) != is_forward {
                    condition = invert(self.f, condition);
                    weights = weights.map(|weights| swapped(self.f, weights));
                }
                self.notes.weights.extend(weights.map(|weights| ((from, node), weights)));
            }
        }
        let table = if is_forward { &mut self.notes.forward } else { &mut self.notes.backward };
        table.entry(node).or_default().insert(source, condition);
    }

    /// What an "else" block hands on at no cost is computed before the "then", so that both can share a register.
    fn hoist_free_values(&mut self, block: BlockId, then: BlockId) {
        let (f, top) = (&mut *self.f, self.dominators.common(block, then));
        let &[join] = f.successors(block) else { return };
        for inst in f.phis(join).filter_map(|phi| f[phi].incoming_from(block)?.as_inst()).collect::<Vec<_>>() {
            let is_free = match f[inst].op {
                Op::ExtractValue | Op::Freeze | Op::Cast(BitCast) => true,
                Op::ExtractElement | Op::InsertElement => {
                    f[inst].operands().last().is_some_and(|index| index.as_const().is_some())
                        && f.bits(inst.into()) >= 32
                }
                Op::Cast(Trunc) => f.bits(inst.into()).is_multiple_of(32),
                _ => {
                    f[inst].intrinsic_name().is_some_and(|name| FREE_INPUTS.iter().any(|input| name.starts_with(input)))
                }
            };
            let is_ready =
                |operand: &Value| operand.as_inst().is_none_or(|def| self.dominators.dominates(f.block_of(def), top));
            if is_free && f.block_of(inst) == block && f[inst].operands().iter().all(is_ready) {
                f.move_inst(inst, Position::Before(f.end(top)));
                self.notes.hoisted.push(inst);
            }
        }
    }
}

fn swapped(f: &mut Function, weights: MdId) -> MdId {
    let mut operands = f.cx.md_operands(weights).to_vec();
    if let [.., yes, no] = &mut operands[..] {
        std::mem::swap(yes, no);
    }
    f.cx.add_node(MdNode::Tuple(operands.into()))
}
