//! Dominator and post-dominator trees, by the iterative algorithm of Cooper, Harvey and Kennedy.
//!
//! Both hang from a virtual root, which lets a post-dominator tree have several exits.

use std::ops::Range;
use std::sync::Arc;

use cranelift_entity::EntityRef;

use crate::{BlockId, Function};

const NONE: usize = usize::MAX;

#[derive(Clone, Debug)]
pub struct DomTree {
    /// By block index, and last the virtual root.
    nodes: Vec<Node>,
    /// Those of each node, together.
    children: Vec<BlockId>,
    preorder: Vec<BlockId>,
    reverse_postorder: Vec<BlockId>,
    origins: Vec<BlockId>,
}

#[derive(Clone, Debug, Default)]
struct Node {
    parent: Option<BlockId>,
    children: Range<u32>,
    /// The preorder numbers of its subtree; empty if the block is not in the tree.
    subtree: Range<u32>,
}

/// A depth-first search that can be continued from further roots.
struct Search {
    seen: Vec<bool>,
    preorder: Vec<BlockId>,
    postorder: Vec<BlockId>,
}

impl Search {
    fn new(func: &Function) -> Search {
        let order = || Vec::with_capacity(func.blocks().len());
        Search { seen: vec![false; func.block_capacity()], preorder: order(), postorder: order() }
    }

    fn run<I: Iterator<Item = BlockId>>(&mut self, root: BlockId, edges: impl Fn(BlockId) -> I) {
        let mut stack = Vec::with_capacity(16);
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
}

/// The reachable blocks, each ahead of its successors except along back edges.
pub fn reverse_postorder(func: &Function) -> Vec<BlockId> {
    DomTree::of(func).reverse_postorder.clone()
}

impl DomTree {
    pub fn of(func: &Function) -> Arc<DomTree> {
        func.flow_analysis(|| {
            let mut search = Search::new(func);
            search.run(func.entry(), |block| func.successors(block).iter().copied());
            DomTree::build(search, vec![func.entry()], |block| func.predecessors(block))
        })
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
        DomTree::build(search, roots, |block| func.successors(block).iter().copied())
    }

    fn build<I: Iterator<Item = BlockId>>(
        search: Search,
        roots: Vec<BlockId>,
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
        DomTree::arrange(search, roots, |block| idom[number[block.index()]])
    }

    /// Makes the tree, given the postorder number of each block's parent.
    fn arrange(search: Search, origins: Vec<BlockId>, parent_number: impl Fn(BlockId) -> usize) -> DomTree {
        let Search { seen, preorder: found, mut postorder } = search;
        let mut nodes = vec![Node::default(); seen.len() + 1];
        let slot = |parent: Option<BlockId>| parent.map_or(seen.len(), BlockId::index);
        // The search finds a block after its parent. First the ends of the ranges count children and descendants.
        for &block in found.iter().rev() {
            let (parent, node) = (postorder.get(parent_number(block)).copied(), &mut nodes[block.index()]);
            (node.parent, node.subtree.end) = (parent, node.subtree.end + 1);
            nodes[slot(parent)].subtree.end += nodes[block.index()].subtree.end;
            nodes[slot(parent)].children.end += 1;
        }
        let (mut children, mut preorder) = (found.clone(), found.clone());
        let mut taken = std::mem::take(&mut nodes[slot(None)].children.end);
        nodes[slot(None)].subtree.end = 0;
        // Then each range starts out empty, and grows as it is filled.
        for &block in &found {
            let Node { parent, children: Range { end: count, .. }, subtree: Range { end: size, .. } } =
                nodes[block.index()];
            let parent = &mut nodes[slot(parent)];
            let number = parent.subtree.end;
            (children[parent.children.end as usize], preorder[number as usize]) = (block, block);
            (parent.children.end, parent.subtree.end) = (parent.children.end + 1, number + size);
            (nodes[block.index()].children, nodes[block.index()].subtree) = (taken..taken, number..number + 1);
            taken += count;
        }
        postorder.reverse();
        DomTree { nodes, children, preorder, reverse_postorder: postorder, origins }
    }

    fn children_of(&self, node: &Node) -> &[BlockId] {
        &self.children[node.children.start as usize..node.children.end as usize]
    }

    fn node(&self, block: BlockId) -> Option<&Node> {
        self.nodes[..self.nodes.len() - 1].get(block.index()).filter(|node| !node.subtree.is_empty())
    }

    /// Where the searches began: the entry, or the exits and one block of each endless loop.
    pub fn origins(&self) -> &[BlockId] {
        &self.origins
    }

    pub fn roots(&self) -> &[BlockId] {
        self.children_of(&self.nodes[self.nodes.len() - 1])
    }

    /// Every block of the tree, each ahead of those that it dominates.
    pub fn preorder(&self) -> &[BlockId] {
        &self.preorder
    }

    pub fn is_reachable(&self, block: BlockId) -> bool {
        self.node(block).is_some()
    }

    /// The immediate dominator.
    pub fn parent(&self, block: BlockId) -> Option<BlockId> {
        self.node(block)?.parent
    }

    pub fn children(&self, block: BlockId) -> &[BlockId] {
        self.node(block).map_or(&[], |node| self.children_of(node))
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
