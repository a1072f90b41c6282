//! Dominator and post-dominator trees, by the iterative algorithm of Cooper, Harvey and Kennedy.
//!
//! Both hang from a virtual root, which lets a post-dominator tree have several exits.

use cranelift_entity::EntityRef;

use crate::{BlockId, Function};

const NONE: usize = usize::MAX;

#[derive(Clone, Debug)]
pub struct DomTree {
    /// By block index, and last the virtual root.
    nodes: Vec<Node>,
    origins: Vec<BlockId>,
}

#[derive(Clone, Debug, Default)]
struct Node {
    parent: Option<BlockId>,
    children: Vec<BlockId>,
    /// The preorder numbers of its subtree; empty if the block is not in the tree.
    subtree: std::ops::Range<u32>,
}

/// A depth-first search that can be continued from further roots.
struct Search {
    seen: Vec<bool>,
    preorder: Vec<BlockId>,
    postorder: Vec<BlockId>,
}

impl Search {
    fn new(func: &Function) -> Search {
        Search { seen: vec![false; func.block_capacity()], preorder: Vec::new(), postorder: Vec::new() }
    }

    fn run<I: Iterator<Item = BlockId>>(&mut self, root: BlockId, edges: impl Fn(BlockId) -> I) {
        let mut stack = Vec::new();
        let mut next = Some(root);
        loop {
            match next {
                Some(block) if self.seen[block.index()] => {}
                Some(block) => {
                    self.seen[block.index()] = true;
                    self.preorder.push(block);
                    stack.push((block, edges(block)));
                }
                None => self.postorder.extend(stack.pop().map(|(block, _)| block)),
            }
            let Some((_, rest)) = stack.last_mut() else { return };
            next = rest.next();
        }
    }

    fn forward(func: &Function) -> Search {
        let mut search = Search::new(func);
        search.run(func.entry(), |block| func.successors(block).iter().copied());
        search
    }
}

/// The reachable blocks, each ahead of its successors except along back edges.
pub fn reverse_postorder(func: &Function) -> Vec<BlockId> {
    let mut order = Search::forward(func).postorder;
    order.reverse();
    order
}

impl DomTree {
    pub fn new(func: &Function) -> DomTree {
        DomTree::build(&Search::forward(func), &[func.entry()], |block| func.predecessors(block))
    }

    /// The post-dominator tree. Its roots are the exits, and one block of each endless loop.
    pub fn post(func: &Function) -> DomTree {
        let mut search = Search::new(func);
        let mut roots: Vec<_> = func.blocks().iter().copied().filter(|&b| func.successors(b).is_empty()).collect();
        roots.iter().for_each(|&root| search.run(root, |block| func.predecessors(block)));
        for &block in func.blocks() {
            if !search.seen[block.index()] {
                let mut ahead = Search { seen: search.seen.clone(), preorder: Vec::new(), postorder: Vec::new() };
                ahead.run(block, |block| func.successors(block).iter().copied());
                let furthest = ahead.preorder.pop().unwrap_or(block);
                roots.push(furthest);
                search.run(furthest, |block| func.predecessors(block));
            }
        }
        DomTree::build(&search, &roots, |block| func.successors(block).iter().copied())
    }

    fn build<I: Iterator<Item = BlockId>>(
        search: &Search,
        roots: &[BlockId],
        sources: impl Fn(BlockId) -> I,
    ) -> DomTree {
        // Work on postorder numbers, with the virtual root numbered last.
        let root = search.postorder.len();
        let mut number = vec![NONE; search.seen.len()];
        search.postorder.iter().enumerate().for_each(|(index, block)| number[block.index()] = index);
        let mut idom = vec![NONE; root + 1];
        idom[root] = root;
        roots.iter().for_each(|block| idom[number[block.index()]] = root);
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for (index, &block) in search.postorder.iter().enumerate().rev() {
                let known =
                    sources(block).map(|source| number[source.index()]).filter(|&n| n != NONE && idom[n] != NONE);
                let meet = |mut a: usize, mut b: usize| {
                    while a != b {
                        if a < b { a = idom[a] } else { b = idom[b] }
                    }
                    a
                };
                let common = if idom[index] == root { root } else { known.reduce(meet).unwrap_or(root) };
                changed |= std::mem::replace(&mut idom[index], common) != common;
            }
        }
        let mut nodes = vec![Node::default(); search.seen.len() + 1];
        for &block in &search.preorder {
            let parent = search.postorder.get(idom[number[block.index()]]).copied();
            nodes[block.index()].parent = parent;
            nodes[parent.map_or(search.seen.len(), BlockId::index)].children.push(block);
        }
        let mut tree = DomTree { nodes, origins: roots.to_vec() };
        tree.number_subtrees();
        tree
    }

    fn number_subtrees(&mut self) {
        for (number, block) in self.preorder().into_iter().enumerate().rev() {
            let last_child = self.nodes[block.index()].children.last();
            let end = last_child.map_or(number as u32 + 1, |child| self.nodes[child.index()].subtree.end);
            self.nodes[block.index()].subtree = number as u32..end;
        }
    }

    fn node(&self, block: BlockId) -> Option<&Node> {
        self.nodes[..self.nodes.len() - 1].get(block.index()).filter(|node| !node.subtree.is_empty())
    }

    /// Where the searches began: the entry, or the exits and one block of each endless loop.
    pub fn origins(&self) -> &[BlockId] {
        &self.origins
    }

    pub fn roots(&self) -> &[BlockId] {
        &self.nodes[self.nodes.len() - 1].children
    }

    /// Every block of the tree, each ahead of those that it dominates.
    pub fn preorder(&self) -> Vec<BlockId> {
        let mut order = Vec::with_capacity(self.nodes.len());
        let mut stack: Vec<_> = self.roots().iter().rev().copied().collect();
        while let Some(block) = stack.pop() {
            order.push(block);
            stack.extend(self.nodes[block.index()].children.iter().rev());
        }
        order
    }

    pub fn is_reachable(&self, block: BlockId) -> bool {
        self.node(block).is_some()
    }

    /// The immediate dominator.
    pub fn parent(&self, block: BlockId) -> Option<BlockId> {
        self.node(block)?.parent
    }

    pub fn children(&self, block: BlockId) -> &[BlockId] {
        self.node(block).map_or(&[], |node| &node.children)
    }

    /// A block dominates itself, and everything dominates an unreachable block.
    pub fn dominates(&self, a: BlockId, b: BlockId) -> bool {
        self.node(b).is_none_or(|b| self.node(a).is_some_and(|a| a.subtree.contains(&b.subtree.start)))
    }

    pub fn strictly_dominates(&self, a: BlockId, b: BlockId) -> bool {
        a != b && self.dominates(a, b)
    }

    pub fn nearest_common(&self, a: BlockId, b: BlockId) -> Option<BlockId> {
        std::iter::successors(Some(a), |&block| self.parent(block)).find(|&block| self.dominates(block, b))
    }
}
