//! `si-late-branch-lowering`: the early exit of a shader whose lanes are all dead, and the fall into its epilogue.

use wavebolt_mir::{Opcode::*, *};

pub fn run(f: &mut MachineFunction) -> Result<()> {
    for id in f.find_opcodes(&[S_BRANCH]) {
        if f[id].branch_target() == f.next_block(f.block_of(id)) {
            f.erase(id);
        }
    }
    for id in f.find_opcodes(&[SI_CS_CHAIN_TC]) {
        f.build(Pos::Before(id), f.target.mask_ops().mov, ops![f.target.exec(), f[id].ops[1]]);
        let arguments = f[id].ops[2..].iter().copied();
        f.replace(id, f.make(S_SETPC_B64_return, [f[id].ops[0]].into_iter().chain(arguments)));
    }
    let exits = f.find_opcodes(&[SI_EARLY_TERMINATE_SCC0]);
    let exit_block = (!exits.is_empty()).then(|| add_exit_block(f));
    for (id, exit) in exits.into_iter().zip(std::iter::repeat(exit_block).flatten()) {
        // A geometry shader must go on to say that it is done.
        if f.info.convention == CallingConvention::Geometry {
            f.erase(id);
            continue;
        }
        f.replace(id, f.make(S_CBRANCH_SCC0, ops![exit]));
        if f.next(id).is_some_and(|next| !f[next].is_terminator()) {
            let rest = f.split_block(Pos::After(id));
            crate::liveness::recompute_live_ins(f, rest);
        }
        f.add_edge(f.block_of(id), exit, Probability::HALF);
        f.normalize_probabilities(f.block_of(id));
    }
    let returns = f.find_opcodes(&[SI_RETURN_TO_EPILOG]);
    let is_last = |id: InstId| f.next(id).is_none() && f.next_block(f.block_of(id)).is_none();
    if !returns.iter().all(|&id| is_last(id)) {
        let end = f.new_block();
        for id in returns {
            f.replace(id, f.make(S_BRANCH, ops![end]));
            f.add_edge(f.block_of(id), end, Probability::ALWAYS);
        }
    }
    Ok(())
}

fn add_exit_block(f: &mut MachineFunction) -> BlockId {
    let (block, generation) = (f.new_block(), f.target.generation());
    f.build(Pos::End(block), f.target.mask_ops().mov, ops![f.target.exec(), 0]);
    let owes_export = f.info.color_export || f.info.depth_export || generation < Generation::Gfx10;
    if f.info.convention == CallingConvention::Pixel && owes_export {
        // The null target, or where there is none, one that was promised.
        let export_target = if generation < Generation::Gfx11 {
            9
        } else if f.info.color_export {
            0
        } else {
            8
        };
        let nothing = Operand::from(PhysReg::vgpr(0)).with(OpFlags::UNDEF);
        f.insert(
            Pos::End(block),
            f.make(EXP_DONE, [nothing; 4]).with_fields(Fields { export_target, valid_mask: true, ..Fields::default() }),
        );
    }
    f.build(Pos::End(block), S_ENDPGM, ops![0]);
    block
}
