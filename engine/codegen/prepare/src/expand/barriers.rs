//! `amdgpu-lower-intrinsics`: a workgroup of one wave needs no barrier, and GFX12 splits a barrier in two.

use crate::analysis::subtarget::workgroup_sizes;
use crate::prelude::*;
use crate::tools::cfg::guard;

const WORKGROUP_BARRIER: i128 = -1;
const CLUSTER_BARRIER: i128 = -3;

pub fn run(f: &mut Function, env: Environment<'_>) {
    let is_alone = workgroup_sizes(f, env.target).1 <= env.target.wave_size();
    let across: Vec<_> =
        f.all_insts().filter(|&inst| f[inst].intrinsic_name() == Some("amdgcn.s.cluster.barrier")).collect();
    let barriers =
        f.all_insts().filter_map(|inst| Some((inst, f[inst].intrinsic_name()?.strip_prefix("amdgcn.s.barrier")?)));
    for (inst, part) in barriers.collect::<Vec<_>>() {
        if f[inst].args().first().is_some_and(|&id| f.signed(id) != Some(WORKGROUP_BARRIER)) {
            continue;
        }
        let mut b = Build::before(f, inst);
        match part {
            "" | ".wait" if is_alone => _ = b.call("amdgcn.wave.barrier", TypeId::VOID, &[]),
            ".signal" | ".signal.isfirst" if is_alone => {}
            "" if env.target.generation() >= Generation::Gfx12 => {
                signal(&mut b, WORKGROUP_BARRIER);
                wait(&mut b, WORKGROUP_BARRIER);
            }
            _ => continue,
        }
        let is_first = f.bool(true);
        f.replace(inst, is_first);
    }
    across.into_iter().for_each(|inst| join_cluster(f, inst, is_alone));
}

fn signal(b: &mut Build<'_>, barrier: i128) {
    let id = b.i32(barrier);
    b.call("amdgcn.s.barrier.signal", TypeId::VOID, &[id]);
}

fn wait(b: &mut Build<'_>, barrier: i128) {
    let id = b.number(TypeId::I16, barrier);
    b.call("amdgcn.s.barrier.wait", TypeId::VOID, &[id]);
}

/// Once its workgroup has gathered, the first wave signals for all of them.
fn join_cluster(f: &mut Function, inst: InstId, is_alone: bool) {
    let (mut b, mut place) = (Build::before(f, inst), inst);
    if is_alone {
        b.call("amdgcn.wave.barrier", TypeId::VOID, &[]);
    } else {
        let id = b.i32(WORKGROUP_BARRIER);
        let is_first = b.call("amdgcn.s.barrier.signal.isfirst", TypeId::I1, &[id]);
        wait(&mut b, WORKGROUP_BARRIER);
        place = guard(f, inst, is_first, ["", ""]);
    }
    signal(&mut Build::before(f, place), CLUSTER_BARRIER);
    wait(&mut Build::before(f, inst), CLUSTER_BARRIER);
    f.erase(inst);
}
