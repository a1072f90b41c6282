//! A trap on hardware that treats `s_trap 2` as a no-op in privileged mode.

use wavebolt_mir::Opcode::*;
use wavebolt_mir::*;

use crate::build::Build;

const GET_DOORBELL: i32 = 128;
const INTERRUPT: i32 = 1;
const DOORBELL_ID: i32 = 0x3ff;
const WAVE_ABORTED: i32 = 0x400;

/// Tries the trap, then rings the queue's doorbell as the handler would, and halts.
pub fn simulate(f: &mut MachineFunction, id: InstId) {
    let (block, origin) = (f.block_of(id), f[id].origin);
    let is_last = f.succs(block).is_empty() && f.next(id).is_none();
    let trap = if is_last { block } else { f.new_block() };
    if !is_last {
        if f.next(id).is_some() {
            f.split_block(Pos::After(id));
        }
        f.build(Pos::Before(id), S_CBRANCH_EXECNZ, ops![trap]);
        f.add_edge(block, trap, Probability(0));
    }
    f.erase(id);
    let (halt, saved) = (f.new_block(), PhysReg::ttmps(2, 1));
    let last = f.insert(Pos::End(trap), f.make(S_BRANCH, ops![halt]).at(origin));
    let pos = Pos::Before(last);
    f.build(pos, S_TRAP, ops![2]);
    let doorbell = f.emit(pos, RegClass::SREG_32, S_SENDMSG_RTN_B32, ops![GET_DOORBELL]);
    f.build(pos, S_MOV_B32, ops![saved, PhysReg::M0]);
    let number = f.emit(pos, RegClass::SREG_32, S_AND_B32, ops![doorbell, DOORBELL_ID]);
    let message = f.emit(pos, RegClass::SREG_32, S_OR_B32, ops![number, WAVE_ABORTED]);
    f.build(pos, S_MOV_B32, ops![PhysReg::M0, message]);
    f.build(pos, S_SENDMSG, ops![INTERRUPT]);
    f.build(pos, S_MOV_B32, ops![PhysReg::M0, saved]);
    f.insert(Pos::End(halt), f.make(S_SETHALT, ops![5]).at(origin));
    f.insert(Pos::End(halt), f.make(S_BRANCH, ops![halt]).at(origin));
    [trap, halt].into_iter().for_each(|from| f.add_edge(from, halt, Probability::ratio(1, 1)));
}
