//! `amdgpu-lower-intrinsics`: a workgroup of one wave needs no barrier, and GFX12 splits a barrier in two.

use crate::analysis::subtarget::workgroup_sizes;
use crate::prelude::*;

const WORKGROUP_BARRIER: i128 = -1;

pub fn run(f: &mut Function, env: Environment<'_>) {
    let barriers =
        f.all_insts().filter_map(|inst| Some((inst, f[inst].intrinsic_name()?.strip_prefix("amdgcn.s.barrier")?)));
    for (inst, part) in barriers.collect::<Vec<_>>() {
        let is_alone = workgroup_sizes(f, env.target).1 <= env.target.wave_size();
        if f[inst].args().first().is_some_and(|&id| f.signed(id) != Some(WORKGROUP_BARRIER)) {
            continue;
        }
        let mut b = Build::before(f, inst);
        match part {
            "" | ".wait" if is_alone => _ = b.call("amdgcn.wave.barrier", TypeId::VOID, &[]),
            ".signal" | ".signal.isfirst" if is_alone => {}
            "" if env.target.generation() >= Generation::Gfx12 => {
                for (name, ty) in [("amdgcn.s.barrier.signal", TypeId::I32), ("amdgcn.s.barrier.wait", TypeId::I16)] {
                    let id = b.number(ty, WORKGROUP_BARRIER);
                    b.call(name, TypeId::VOID, &[id]);
                }
            }
            _ => continue,
        }
        let is_first = f.bool(true);
        f.replace(inst, is_first);
    }
}
