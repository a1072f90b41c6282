//! Wires a region's nodes one after another, with a flow block wherever one may be skipped or a loop ends.

use wavebolt_ir::Diagnostic;

use super::Structurizer;
use crate::prelude::*;
use crate::tools::cfg::{phis_of, take_incoming};

/// A construct that has been opened, and whose body is being wired.
enum Open {
    /// It holds the nodes that can be reached only through `entry`; the others follow `join`.
    Skip {
        entry: BlockId,
        join: BlockId,
        latch: Option<BlockId>,
    },
    Loop {
        header: BlockId,
        latch: BlockId,
        may_use_exit: bool,
    },
}

struct Line {
    /// The nodes still to be wired, the next one last.
    pending: Vec<BlockId>,
    wired: FxHashSet<BlockId>,
    /// The node whose way out is still open; `None` at the start and once the exit has been reached.
    previous: Option<BlockId>,
    open: Vec<Open>,
}

impl Structurizer<'_> {
    pub(super) fn wire(&mut self, pending: Vec<BlockId>) -> Result<(), Diagnostic> {
        let owns_exit = self.dominators.dominates(self.entry, self.exit);
        let mut line = Line { pending, wired: FxHashSet::default(), previous: None, open: Vec::new() };
        loop {
            let next = line.pending.last().copied();
            match (line.open.last(), next) {
                (None, None) => break,
                (None, Some(node)) => self.start(&mut line, node, owns_exit, None)?,
                (Some(&Open::Skip { entry, latch, .. }), Some(node))
                    if latch.is_none_or(|latch| !line.wired.contains(&latch))
                        && self.is_reached_through(node, entry) =>
                {
                    self.start(&mut line, node, false, latch)?;
                }
                (Some(&Open::Loop { latch, .. }), Some(node)) if !line.wired.contains(&latch) => {
                    self.start(&mut line, node, false, Some(latch))?
                }
                _ => self.close(&mut line),
            }
        }
        line.previous.into_iter().for_each(|last| self.redirect(last, self.exit, owns_exit));
        Ok(())
    }

    fn start(
        &mut self,
        line: &mut Line,
        node: BlockId,
        mut may_use_exit: bool,
        mut latch: Option<BlockId>,
    ) -> Result<(), Diagnostic> {
        let always_runs = line.previous.is_none_or(|previous| self.always_follows(node, previous));
        if let Some(&own) = self.notes.latches.get(&node) {
            if !always_runs {
                return Err(Diagnostic::not_built(
                    self.f[self.f.end(node)].loc,
                    "a loop that is not a region of its own",
                ));
            }
            line.open.push(Open::Loop { header: node, latch: own, may_use_exit });
            (may_use_exit, latch) = (false, Some(own));
        }
        line.pending.pop();
        line.wired.insert(node);
        if always_runs {
            line.previous.into_iter().for_each(|previous| self.redirect(previous, node, true));
        } else {
            let test = self.open_end(line);
            let join = self.continuation(line, test, may_use_exit);
            let branch = self.branch(test, node, join);
            self.notes.skips.push(branch);
            self.add_edge(test, node);
            self.dominators.parents[node] = Some(test);
            line.open.push(Open::Skip { entry: node, join, latch });
        }
        line.previous = Some(node);
        Ok(())
    }

    fn close(&mut self, line: &mut Line) {
        let next = match line.open.pop() {
            Some(Open::Skip { join, .. }) => {
                line.previous.into_iter().for_each(|last| self.redirect(last, join, false));
                join
            }
            Some(Open::Loop { header, may_use_exit, .. }) => {
                let test = self.open_end(line);
                let next = self.continuation(line, test, may_use_exit);
                let branch = self.branch(test, next, header);
                self.notes.repeats.push(branch);
                self.add_edge(test, header);
                next
            }
            None => return,
        };
        line.previous = (next != self.exit).then_some(next);
    }

    fn conditions(&self, node: BlockId) -> impl Iterator<Item = (&BlockId, &Value)> {
        self.notes.forward.get(&node).into_iter().flatten()
    }

    fn always_follows(&self, node: BlockId, previous: BlockId) -> bool {
        self.conditions(node).all(|(_, &condition)| self.f.is_ones(condition))
            && self.conditions(node).any(|(&from, _)| self.dominators.dominates(from, previous))
    }

    fn is_reached_through(&self, node: BlockId, block: BlockId) -> bool {
        self.conditions(node).all(|(&from, _)| self.dominators.dominates(block, from))
    }

    /// A block without a terminator that ends what has been wired.
    fn open_end(&mut self, line: &mut Line) -> BlockId {
        let previous = line.previous.unwrap_or(self.entry);
        if self.subregion(previous).is_none() {
            self.remove_terminator(previous);
            return previous;
        }
        let flow = self.new_flow(line, previous);
        self.redirect(previous, flow, true);
        flow
    }

    /// Where control goes on from `test`: the region's exit if nothing is left, else a new flow block.
    fn continuation(&mut self, line: &Line, test: BlockId, may_use_exit: bool) -> BlockId {
        if !line.pending.is_empty() || !may_use_exit {
            return self.new_flow(line, test);
        }
        self.dominators.parents[self.exit] = Some(test);
        self.add_edge(test, self.exit);
        self.exit
    }

    fn new_flow(&mut self, line: &Line, dominator: BlockId) -> BlockId {
        let flow = self.f.add_block("Flow", Some(line.pending.last().copied().unwrap_or(self.exit)));
        self.notes.flows.insert(flow);
        self.dominators.parents[flow] = Some(dominator);
        self.regions.innermost[flow] = Some(self.region);
        flow
    }

    fn at_open_end(&mut self, block: BlockId) -> Build<'_> {
        let loc = self.dominators.chain(block).find_map(|block| self.notes.ends.get(&block)).copied();
        Build::at(self.f, Position::End(block), loc.unwrap_or_default())
    }

    fn branch(&mut self, block: BlockId, yes: BlockId, no: BlockId) -> InstId {
        let unknown = self.f.poison(TypeId::I1);
        self.at_open_end(block).cond_br(unknown, yes, no)
    }

    /// Makes `next` the only way out of `node`.
    fn redirect(&mut self, node: BlockId, next: BlockId, dominates: bool) {
        let mut sources = vec![node];
        if let Some(id) = self.subregion(node) {
            let old = std::mem::replace(&mut self.regions.regions[id].exit, next);
            sources = self.f.predecessors(old).filter(|&from| self.regions.contains(id, from)).collect();
            for &from in &sources {
                self.remove_edge(from, old);
                self.f.replace_successor(from, old, next);
            }
        } else {
            self.remove_terminator(node);
            self.at_open_end(node).br(next);
        }
        sources.iter().for_each(|&from| self.add_edge(from, next));
        if dominates {
            self.dominators.parents[next] = sources.into_iter().reduce(|a, b| self.dominators.common(a, b));
        }
    }

    fn remove_terminator(&mut self, block: BlockId) {
        if let Some(end) = self.f.terminator(block) {
            self.notes.ends.insert(block, self.f[end].loc);
            self.f.successors(block).to_vec().into_iter().for_each(|next| self.remove_edge(block, next));
            self.f.erase(end);
        }
    }

    fn remove_edge(&mut self, from: BlockId, to: BlockId) {
        for phi in phis_of(self.f, to) {
            let value = take_incoming(self.f, phi, from);
            self.notes.removed.entry(phi).or_default().extend(value.map(|value| (from, value)));
        }
    }

    fn add_edge(&mut self, from: BlockId, to: BlockId) {
        for phi in phis_of(self.f, to) {
            let unknown = self.f.poison(self.f[phi].ty);
            self.f.add_incoming(phi, unknown, from);
        }
        self.notes.added.entry(to).or_default().push(from);
    }
}
