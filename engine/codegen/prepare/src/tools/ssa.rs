//! Finds the value that a variable with several definitions has in a block, inserting phis where they meet.
//!
//! A query searches backwards to the definitions, computes dominators on just the blocks that it met, and puts phis on
//! the iterated frontier of the definitions. An existing phi that says the same is reused.

use crate::prelude::*;

pub struct Variable {
    ty: TypeId,
    /// At the end of each block.
    values: FxHashMap<BlockId, Value>,
    pub new_phis: Vec<InstId>,
}

/// The blocks between the definitions and a query, in postorder. One more node, numbered last, precedes them all.
struct Graph {
    blocks: Vec<BlockId>,
    /// Empty for a definition.
    sources: Vec<SmallVec<[usize; 2]>>,
}

impl Variable {
    pub fn new(ty: TypeId) -> Variable {
        Variable { ty, values: FxHashMap::default(), new_phis: Vec::new() }
    }

    pub fn define(&mut self, block: BlockId, value: Value) {
        self.values.insert(block, value);
    }

    pub fn is_defined_in(&self, block: BlockId) -> bool {
        self.values.contains_key(&block)
    }

    /// The value before the block's own definition, if it has one.
    pub fn at_start(&mut self, f: &mut Function, block: BlockId) -> Value {
        if !self.is_defined_in(block) {
            return self.at_end(f, block);
        }
        let predecessors: Vec<_> = f.predecessors(block).collect();
        let incoming: Vec<_> = predecessors.into_iter().map(|from| (self.at_end(f, from), from)).collect();
        let Some(&(first, _)) = incoming.first() else { return f.poison(self.ty) };
        if incoming.iter().all(|entry| entry.0 == first) {
            return first;
        }
        let existing =
            f.phis(block).find(|&phi| incoming.iter().all(|&(value, from)| f[phi].incoming_from(from) == Some(value)));
        existing.unwrap_or_else(|| self.add_phi(f, block, &incoming)).into()
    }

    /// Makes one operand of `user` the variable's value there. A definition in the user's block counts as earlier.
    pub fn rewrite(&mut self, f: &mut Function, user: InstId, index: usize) {
        let value = self.at_end(f, use_block(f, user, index));
        f.set_operand(user, index, value);
    }

    fn add_phi(&mut self, f: &mut Function, block: BlockId, incoming: &[(Value, BlockId)]) -> InstId {
        let loc = f.first_inst(block).map_or(f.loc, |first| f[first].loc);
        let phi = Build::at(f, Position::Start(block), loc).phi(self.ty, incoming);
        self.new_phis.push(phi);
        phi
    }

    pub fn at_end(&mut self, f: &mut Function, block: BlockId) -> Value {
        if let Some(&value) = self.values.get(&block) {
            return value;
        }
        if let Some(value) = f.single_predecessor(block).and_then(|from| self.values.get(&from).copied()) {
            self.define(block, value);
            return value;
        }
        let graph = self.search(f, block);
        let (reaching, first_new) = (graph.reaching_definitions(), self.new_phis.len());
        let mut unfinished = Vec::new();
        for node in (0..graph.blocks.len()).filter(|&node| reaching[node] == node) {
            let block = graph.blocks[node];
            if self.is_defined_in(block) || self.reuse_phis(f, &graph, &reaching, node) {
                continue;
            }
            let mut incoming =
                graph.sources[node].iter().map(|&source| self.values.get(&graph.blocks[reaching[source]]).copied());
            let only = incoming.next().flatten().filter(|&first| incoming.all(|value| value == Some(first)));
            let value = only.unwrap_or_else(|| {
                unfinished.push(node);
                self.add_phi(f, block, &[]).into()
            });
            self.define(block, value);
        }
        for (node, &block) in graph.blocks.iter().enumerate() {
            self.define(block, self.values[&graph.blocks[reaching[node]]]);
        }
        for (node, &phi) in unfinished.into_iter().zip(&self.new_phis[first_new..]) {
            for from in f.predecessors(graph.blocks[node]).collect::<Vec<_>>() {
                let value = self.values.get(&from).copied().unwrap_or_else(|| f.poison(self.ty));
                f.add_incoming(phi, value, from);
            }
        }
        self.values.get(&block).copied().unwrap_or_else(|| f.poison(self.ty))
    }

    fn search(&mut self, f: &mut Function, start: BlockId) -> Graph {
        const WAITING: usize = usize::MAX;
        const OPEN: usize = WAITING - 1;
        let (mut numbers, mut work, mut stack) = (FxHashMap::default(), Vec::with_capacity(14), Vec::with_capacity(14));
        numbers.reserve(14);
        numbers.insert(start, WAITING);
        work.push(start);
        while let Some(block) = work.pop() {
            if f.predecessors(block).len() == 0 && !self.is_defined_in(block) {
                self.define(block, f.poison(self.ty));
            }
            if self.is_defined_in(block) {
                stack.push((block, false));
            } else {
                work.extend(f.predecessors(block).filter(|&from| numbers.insert(from, WAITING).is_none()));
            }
        }
        let mut blocks = Vec::with_capacity(numbers.len());
        self.values.reserve(numbers.len());
        while let Some((block, is_finished)) = stack.pop() {
            if is_finished {
                numbers.insert(block, blocks.len());
                blocks.push(block);
            } else if let Some(number @ &mut WAITING) = numbers.get_mut(&block) {
                *number = OPEN;
                stack.push((block, true));
                let is_between = |next: &&BlockId| numbers.contains_key(next) && !self.is_defined_in(**next);
                stack.extend(f.successors(block).iter().filter(is_between).map(|&next| (next, false)));
            }
        }
        let sources = |&block: &BlockId| {
            let from = f.predecessors(block).filter(|_| !self.is_defined_in(block));
            from.map(|from| numbers[&from]).filter(|&number| number != WAITING).collect()
        };
        Graph { sources: blocks.iter().map(sources).collect(), blocks }
    }

    /// Looks for a phi of `node`, with others behind it, that is the very one which would be inserted.
    fn reuse_phis(&mut self, f: &Function, graph: &Graph, reaching: &[usize], node: usize) -> bool {
        let matches = |phi: InstId| {
            let (mut chosen, mut next): (SmallVec<[(usize, InstId); 4]>, _) = (smallvec![(node, phi)], 0);
            while let Some(&(node, phi)) = chosen.get(next) {
                next += 1;
                for &source in &graph.sources[node] {
                    let (value, origin) = (f[phi].incoming_from(graph.blocks[source])?, reaching[source]);
                    let tentative = || chosen.iter().find(|entry| entry.0 == origin).map(|entry| entry.1.into());
                    match self.values.get(&graph.blocks[origin]).copied().or_else(tentative) {
                        Some(wanted) => (wanted == value).then_some(())?,
                        None => chosen.push((
                            origin,
                            value
                                .as_inst()
                                .filter(|&inst| f[inst].is_phi() && f.block_of(inst) == graph.blocks[origin])?,
                        )),
                    }
                }
            }
            Some(chosen)
        };
        let Some(chosen) = f.phis(graph.blocks[node]).filter(|&phi| f[phi].ty == self.ty).find_map(matches) else {
            return false;
        };
        chosen.into_iter().for_each(|(node, phi)| self.define(graph.blocks[node], phi.into()));
        true
    }
}

impl Graph {
    fn dominators(&self) -> Vec<usize> {
        let root = self.blocks.len();
        let mut parents = vec![None; root];
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for node in (0..root).rev() {
                let meet = |mut a: usize, mut b: usize| {
                    while a != b {
                        (a, b) = (parents[a.min(b)].unwrap_or(root), a.max(b));
                    }
                    a
                };
                let known = self.sources[node].iter().copied().filter(|&source| parents[source].is_some());
                let parent = Some(known.reduce(meet).unwrap_or(root));
                changed |= std::mem::replace(&mut parents[node], parent) != parent;
            }
        }
        parents.into_iter().flatten().collect()
    }

    /// For each node, the one whose definition or phi reaches its end.
    fn reaching_definitions(&self) -> Vec<usize> {
        let (parents, root) = (self.dominators(), self.blocks.len());
        let mut reaching: Vec<_> = (0..root).map(|node| if parents[node] == root { node } else { root }).collect();
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for node in (0..root).rev() {
                if reaching[node] != node {
                    let inherited = reaching[parents[node]];
                    let path = |source| {
                        std::iter::successors(Some(source), |&step| parents.get(step).copied())
                            .take_while(|&step| step != parents[node])
                    };
                    let is_join = self.sources[node]
                        .iter()
                        .any(|&source| path(source).any(|step| reaching.get(step) == Some(&step)));
                    let origin = if is_join { node } else { inherited };
                    changed |= std::mem::replace(&mut reaching[node], origin) != origin;
                }
            }
        }
        reaching
    }
}

/// Where an operand is needed: for a phi, at the end of the block that it comes from.
pub fn use_block(f: &Function, user: InstId, index: usize) -> BlockId {
    if f[user].is_phi() { f[user].blocks()[index] } else { f.block_of(user) }
}

/// Every use of an instruction, as a user and an operand's position, the newest first.
pub fn uses(f: &Function, inst: InstId) -> SmallVec<[(InstId, usize); 4]> {
    let (mut found, mut seen) = (SmallVec::new(), FxHashSet::default());
    for user in f.users(inst) {
        let first = found.len();
        for (index, _) in f[user].operands().iter().enumerate().filter(|entry| *entry.1 == inst.into()) {
            found.push((user, index));
        }
        // A user comes up once for each of its uses.
        if found.len() > first + 1 && !seen.insert(user) {
            found.truncate(first);
        }
    }
    found
}
