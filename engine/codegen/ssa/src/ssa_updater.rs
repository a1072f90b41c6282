//! Rebuilds SSA form for a value that is given at the ends of some blocks and wanted in others.
//!
//! Every block between the definitions and the use is first taken to need a phi; those that would merge only one value
//! are then struck out, which leaves the fewest phis in a reducible graph.

use rustc_hash::FxHashMap;
use wavebolt_mir::*;

use crate::build::Build;
use crate::query::input_indices;

pub struct SsaUpdater {
    class: RegClass,
    at_end: FxHashMap<BlockId, VReg>,
}

impl SsaUpdater {
    pub fn new(class: RegClass) -> SsaUpdater {
        SsaUpdater { class, at_end: FxHashMap::default() }
    }

    pub fn define(&mut self, block: BlockId, value: VReg) {
        self.at_end.insert(block, value);
    }

    /// The value in `block` ahead of any definition of its own.
    pub fn value_on_entry(&mut self, f: &mut MachineFunction, block: BlockId) -> VReg {
        if !self.at_end.contains_key(&block) {
            return self.value_at_end(f, block);
        }
        let inputs: Vec<_> =
            f.preds(block).to_vec().into_iter().map(|from| (self.value_at_end(f, from), from)).collect();
        match inputs[..] {
            [] => f.emit(f.before_terminators(block), self.class, Opcode::IMPLICIT_DEF, []),
            [(only, _), ..] if inputs.iter().all(|input| input.0 == only) => only,
            _ => existing_phi(f, block, &inputs).unwrap_or_else(|| {
                f.emit(
                    Pos::Start(block),
                    self.class,
                    Opcode::PHI,
                    inputs.iter().flat_map(|&(value, from)| ops![value, from]),
                )
            }),
        }
    }

    pub fn value_at_end(&mut self, f: &mut MachineFunction, block: BlockId) -> VReg {
        let region = self.region(f, block);
        // The block whose definition or phi supplies each block of the region.
        let mut supplier: FxHashMap<BlockId, BlockId> = FxHashMap::default();
        let resolve = |supplier: &FxHashMap<_, _>, block| {
            std::iter::successors(Some(block), |b| supplier.get(b).copied()).last().unwrap_or(block)
        };
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &block in &region {
                let mut sources =
                    f.preds(block).iter().map(|&from| resolve(&supplier, from)).filter(|&from| from != block);
                let only = sources.next().filter(|&first| sources.all(|other| other == first));
                if let Some(only) = only.filter(|_| !supplier.contains_key(&block)) {
                    supplier.insert(block, only);
                    changed = true;
                }
            }
        }
        let mut phis = Vec::new();
        for &block in region.iter().filter(|block| !supplier.contains_key(block)) {
            let known = |&from: &BlockId| Some((*self.at_end.get(&resolve(&supplier, from))?, from));
            let inputs: Option<Vec<_>> = f.preds(block).iter().map(known).collect();
            let value = match inputs {
                Some(inputs) if inputs.is_empty() => f.emit(f.after_phis(block), self.class, Opcode::IMPLICIT_DEF, []),
                Some(inputs) if let Some(existing) = existing_phi(f, block, &inputs) => existing,
                _ => {
                    let value = f.emit(Pos::Start(block), self.class, Opcode::PHI, []);
                    phis.extend(f.def(value));
                    value
                }
            };
            self.at_end.insert(block, value);
        }
        for &block in &region {
            self.at_end.insert(block, self.at_end[&resolve(&supplier, block)]);
        }
        for phi in phis {
            let inputs: Vec<_> =
                f.preds(f.block_of(phi)).iter().flat_map(|&from| ops![self.at_end[&from], from]).collect();
            f.edit(phi, |inst| inst.ops.extend(inputs));
        }
        self.at_end[&block]
    }

    /// The blocks without a value that lie behind `block`, each after its predecessors where cycles allow.
    fn region(&self, f: &MachineFunction, block: BlockId) -> Vec<BlockId> {
        let (mut order, mut seen, mut stack) = (Vec::new(), rustc_hash::FxHashSet::default(), vec![(block, false)]);
        while let Some((block, is_finished)) = stack.pop() {
            if is_finished {
                order.push(block);
            } else if !self.at_end.contains_key(&block) && seen.insert(block) {
                stack.push((block, true));
                stack.extend(f.preds(block).iter().map(|&from| (from, false)));
            }
        }
        order
    }
}

fn existing_phi(f: &MachineFunction, block: BlockId, inputs: &[(VReg, BlockId)]) -> Option<VReg> {
    let mut phis = f.insts(block).map(|id| &f[id]).take_while(|inst| inst.is_phi());
    let is_wanted = |phi: &Inst, index: usize| {
        phi.ops[index].vreg().zip(phi.ops[index + 1].block()).is_some_and(|input| inputs.contains(&input))
    };
    phis.find(|phi| phi.ops.len() > 1 && input_indices(phi).all(|index| is_wanted(phi, index)))?.ops[0].vreg()
}
