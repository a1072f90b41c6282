//! Decides on which edges a value should be in a register.
//!
//! Edges that share a block's entry or exit must agree, and form a bundle. Each bundle is a node of a network: biased
//! by the blocks that use the value or interfere with it, and linked to others through the blocks that do neither.
//! Nodes flip to the heavier side until none wants to.

use rustc_hash::FxHashMap;
use wavebolt_mir::*;

/// The least difference in frequency that tips a node.
const THRESHOLD: f64 = 1.0 / 8192.0;

pub(in crate::allocate) struct Bundles {
    /// By block: the bundles of its entry and its exit.
    ends: SecondaryMap<BlockId, [usize; 2]>,
    blocks: Vec<Vec<BlockId>>,
}

impl Bundles {
    pub fn new(f: &MachineFunction) -> Bundles {
        let (mut ends, mut blocks) = (SecondaryMap::with_default([usize::MAX; 2]), Vec::new());
        for start in f.layout().iter().flat_map(|&block| [(block, 0), (block, 1)]) {
            let (mut pending, mut members) = (vec![start], Vec::new());
            while let Some((block, side)) = pending.pop() {
                if ends[block][side] == usize::MAX {
                    ends[block][side] = blocks.len();
                    members.push(block);
                    pending.extend(
                        if side == 0 { f.preds(block) } else { f.succs(block) }.iter().map(|&other| (other, 1 - side)),
                    );
                }
            }
            members.sort_unstable_by_key(|&block| f.position(block));
            blocks.extend((!members.is_empty()).then_some(members));
        }
        Bundles { ends, blocks }
    }

    pub(super) fn of(&self, block: BlockId) -> [usize; 2] {
        self.ends[block]
    }

    pub(super) fn blocks(&self, bundle: usize) -> &[BlockId] {
        &self.blocks[bundle]
    }
}

/// What one end of a block wants.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Wish {
    None,
    Register,
    Stack,
    MustSpill,
}

#[derive(Default)]
struct Node {
    /// Toward a register; negative toward the stack.
    bias: f64,
    links: Vec<(f64, usize)>,
    value: i8,
}

#[derive(Default)]
pub(super) struct Network {
    nodes: FxHashMap<usize, Node>,
    pending: Vec<usize>,
}

impl Network {
    fn node(&mut self, bundle: usize) -> &mut Node {
        if !self.pending.contains(&bundle) {
            self.pending.push(bundle);
        }
        self.nodes.entry(bundle).or_default()
    }

    pub fn wish(&mut self, bundle: usize, wish: Wish, frequency: f64) {
        match wish {
            Wish::None => {}
            Wish::Register => self.node(bundle).bias += frequency,
            Wish::Stack => self.node(bundle).bias -= frequency,
            Wish::MustSpill => self.node(bundle).bias = f64::NEG_INFINITY,
        }
    }

    pub fn link(&mut self, [a, b]: [usize; 2], frequency: f64) {
        if a != b {
            self.node(a).links.push((frequency, b));
            self.node(b).links.push((frequency, a));
        }
    }

    /// Lets the nodes settle, and returns those that came to want a register.
    pub fn settle(&mut self) -> Vec<usize> {
        let mut turned = Vec::new();
        for _ in 0..32 * self.nodes.len() {
            let Some(bundle) = self.pending.pop() else { break };
            let node = &self.nodes[&bundle];
            let pull = node
                .links
                .iter()
                .fold(node.bias, |sum, (weight, other)| sum + weight * f64::from(self.nodes[other].value));
            let value = i8::from(pull >= THRESHOLD) - i8::from(pull <= -THRESHOLD);
            if (value > 0) != (node.value > 0) {
                let dissenting = node
                    .links
                    .iter()
                    .map(|link| link.1)
                    .filter(|other| self.nodes[other].value != value && !self.pending.contains(other));
                self.pending.extend(dissenting.collect::<Vec<_>>());
                turned.extend((value > 0).then_some(bundle));
            }
            self.nodes.entry(bundle).and_modify(|node| node.value = value);
        }
        turned
    }

    pub fn wants_register(&self, bundle: usize) -> bool {
        self.nodes.get(&bundle).is_some_and(|node| node.value > 0)
    }

    pub fn is_all_stack(&self) -> bool {
        self.nodes.values().all(|node| node.value <= 0)
    }
}
