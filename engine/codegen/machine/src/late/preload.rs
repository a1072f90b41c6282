//! `amdgpu-preload-kern-arg-prolog`: firmware that preloads a kernel's arguments starts it 256 bytes in. Older firmware
//! starts at the top, where they are loaded the ordinary way.

use wavebolt_mir::{Opcode::*, *};

pub fn run(f: &mut MachineFunction) -> Result<()> {
    let count = f.info.preloaded_kernarg_sgprs;
    let Some(pointer) =
        f.info.input(Input::KernargSegmentPtr).filter(|_| count != 0 && !f.target.has(Feature::Gfx1250Insts))
    else {
        return Ok(());
    };
    let earlier = f.info.inputs.iter().filter(|entry| entry.input <= Input::PrivateSegmentSize);
    let first = earlier.map(|entry| entry.reg.index() + entry.reg.dwords()).max().unwrap_or(0);
    f.freeze_block_numbers();
    let (old, loads, padding) = (f.block_list(), f.new_block(), f.new_block());
    let mut done = 0;
    while done < count {
        let fits =
            |&(dwords, _): &(u32, Opcode)| done + dwords <= count && (first + done).is_multiple_of(dwords.min(4));
        let (dwords, opcode) = [(8, S_LOAD_DWORDX8), (4, S_LOAD_DWORDX4), (2, S_LOAD_DWORDX2)]
            .into_iter()
            .find(fits)
            .unwrap_or((1, S_LOAD_DWORD));
        let load = f.build(Pos::End(loads), opcode, ops![PhysReg::sgprs(first + done, dwords), pointer]);
        f.fields_mut(load).offset = 4 * done as i32;
        done += dwords;
    }
    let mut wait = Wait::NONE;
    wait.require(Counter::Ds, 0);
    f.build(Pos::End(loads), S_WAITCNT, ops![wait.encode_waitcnt(&f.target)]);
    f.build(Pos::End(loads), S_BRANCH, ops![old[0]]);
    [loads, padding].into_iter().for_each(|block| f.add_edge(block, old[0], Probability::ALWAYS));
    f[padding].log2_align = 8;
    f.set_layout([loads, padding].into_iter().chain(old).collect());
    Ok(())
}
