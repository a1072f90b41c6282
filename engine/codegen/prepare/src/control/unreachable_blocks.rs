//! `unreachableblockelim`: erases the blocks that no path from the entry reaches.

use cranelift_entity::EntitySet;
use wavebolt_ir::{BlockId, Function, reverse_postorder};

use crate::Environment;

pub fn run(func: &mut Function, _: Environment<'_>) {
    let reachable: EntitySet<BlockId> = reverse_postorder(func).into_iter().fold(EntitySet::new(), |mut set, block| {
        set.insert(block);
        set
    });
    let dead: Vec<_> = func.blocks().iter().copied().filter(|&block| !reachable.contains(block)).collect();
    for block in dead {
        for successor in func.successors(block).to_vec().into_iter().filter(|&successor| reachable.contains(successor))
        {
            remove_phi_entries(func, successor, block);
        }
    }
    func.erase_blocks(|block| !reachable.contains(block));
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
