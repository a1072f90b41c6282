//! `unreachableblockelim`: erases the blocks that no path from the entry reaches.

use wavebolt_ir::{BlockId, DomTree, Function};

use crate::Environment;

pub fn run(func: &mut Function, _: Environment<'_>) {
    let tree = DomTree::of(func);
    let dead: Vec<_> = func.blocks().iter().copied().filter(|&block| !tree.is_reachable(block)).collect();
    for block in dead {
        for successor in func.successors(block).to_vec().into_iter().filter(|&successor| tree.is_reachable(successor)) {
            remove_phi_entries(func, successor, block);
        }
    }
    func.erase_blocks(|block| !tree.is_reachable(block));
}

/// Drops the entries for one edge from `predecessor`, and the phis that are then left with a single value.
pub fn remove_phi_entries(func: &mut Function, block: BlockId, predecessor: BlockId) {
    for phi in func.phis(block).collect::<Vec<_>>() {
        func.remove_incoming(phi, predecessor);
        let mut values = func[phi].operands().iter().copied().filter(|&value| value != phi.into());
        if let Some(only) = values.next().filter(|&first| values.all(|value| value == first)) {
            func.replace(phi, only);
        }
    }
}
