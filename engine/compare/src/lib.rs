//! Reads llc's machine IR into Wavebolt's, so that each pass can be compared with llc's own.

pub mod llc;
pub mod read;

use rustc_hash::FxHashMap;
use wavebolt_mir::*;

/// `f` as text that is equal for two functions that differ only in register numbering, in liveness flags and in
/// implicit operands that do not affect the code.
pub fn canonical(f: &MachineFunction) -> String {
    let mut numbers = FxHashMap::default();
    let mut text = String::new();
    for (position, &block) in f.layout().iter().enumerate() {
        let successors: Vec<usize> = f.succs(block).iter().map(|&succ| f.position(succ)).collect();
        text += &format!("bb.{position}: -> {successors:?}\n");
        for id in f.insts(block).filter(|&id| f[id].opcode != wavebolt_mir::Opcode::KILL) {
            let mut inst = f[id].clone();
            inst.ops.retain(|op| !op.is_implicit() || op.vreg().is_some());
            inst.ops
                .iter_mut()
                .filter(|op| op.frame_index().is_some())
                .for_each(|op| *op = wavebolt_mir::FrameIndex::from_u32(0).into());
            inst.ops.iter_mut().for_each(|op| op.flags -= OpFlags::KILL | OpFlags::DEAD | OpFlags::UNDEF);
            let mut number = |reg: VReg| {
                let next = numbers.len();
                *numbers.entry(reg).or_insert(next)
            };
            text += &format!("  {}\n", f.show_with(&inst, &mut number));
        }
    }
    text
}
