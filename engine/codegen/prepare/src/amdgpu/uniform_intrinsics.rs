//! `amdgpu-uniform-intrinsic-combine`: a lane operation on a uniform value is that value.

use crate::prelude::*;
use crate::tools::dead::erase_if_dead;

pub fn run(f: &mut Function, env: Environment<'_>) {
    let is_candidate = |&inst: &InstId| {
        matches!(f[inst].intrinsic_name(), Some("amdgcn.permlane64" | "amdgcn.readlane" | "amdgcn.ballot"))
    };
    let calls: Vec<_> = f.all_insts().filter(is_candidate).collect();
    if calls.is_empty() {
        return;
    }
    let uniformity = Uniformity::of(f, env.target);
    for call in calls {
        let source = f[call].operand(0);
        if uniformity.is_divergent_in(f, source, f.block_of(call)) {
            continue;
        } else if f[call].intrinsic_name() != Some("amdgcn.ballot") {
            f.replace(call, source);
            continue;
        }
        for test in f.users(call).collect::<Vec<_>>() {
            if matches!(f[test].op, Op::ICmp(Eq | Ne)) && f[test].operands().iter().any(|&operand| f.is_zero(operand)) {
                let value = if f[test].op == Op::ICmp(Eq) { Build::before(f, test).xor(source, -1) } else { source };
                f.replace_all_uses(test, value);
            }
        }
        if f.is_unused(call) {
            erase_if_dead(f, call);
        }
    }
}
