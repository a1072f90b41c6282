//! Keeps loads from neighbouring addresses together, in order of address.

use rustc_hash::FxHashMap;
use wavebolt_mir::{Flags as RowFlags, Unit};

use crate::graph::*;

const MOST_LOADS: usize = 18;
const MOST_BYTES_APART: i32 = 64;

/// Pairs of loads of which the second is to follow the first directly.
pub fn neighbouring_loads<'g>(nodes: &[Value<'g>]) -> Vec<(Value<'g>, Value<'g>)> {
    let mut index_of = FxHashMap::default();
    let mut groups: Vec<Vec<(i32, Value)>> = Vec::new();
    for &node in nodes {
        let Some(machine) =
            node.machine().filter(|machine| node.has_chain() && !machine.is_glued && machine.inputs.is_empty())
        else {
            continue;
        };
        let (opcode, unit) = (machine.opcode, machine.opcode.unit());
        let has_offset =
            matches!(unit, Unit::Smem | Unit::Ds | Unit::Mubuf | Unit::Mtbuf) && !opcode.is(RowFlags::TWO_OFFSETS);
        if has_offset && opcode.is(RowFlags::LOAD) && !opcode.is(RowFlags::STORE | RowFlags::D16) {
            // The same chain and the same address operands.
            let index = *index_of.entry((unit, node.operand_list())).or_insert(groups.len());
            groups.resize_with(groups.len().max(index + 1), Vec::new);
            groups[index].push((machine.fields.offset, node));
        }
    }
    let mut pairs = Vec::new();
    for mut loads in groups.into_iter().filter(|loads| loads.len() > 1) {
        loads.sort_by_key(|load| load.0);
        loads.dedup_by_key(|load| load.0);
        let near =
            loads.iter().take(MOST_LOADS).take_while(|load| load.0.wrapping_sub(loads[0].0) < MOST_BYTES_APART).count();
        pairs.extend(loads[..near].windows(2).map(|pair| (pair[0].1, pair[1].1)));
    }
    pairs
}
