//! Waterfall loops, which run an instruction once for each value that the lanes hold in an operand that must be
//! scalar: read the first lane's value, enable the lanes that agree with it, run, then retire those lanes.

use wavebolt_mir::*;

use crate::build::{Build, forget_kills_in, plain, scalar_class};
use crate::query::is_dead_before;

/// Puts a call through a divergent pointer in a loop, with the copies of its arguments and results.
pub fn around_call(f: &mut MachineFunction, call: InstId) {
    let callee = f[call].row().defs;
    if !f.is_vector(&f[call].ops[callee]) {
        return;
    }
    let first = f.insts_before(call).find(|&id| f[id].opcode == Opcode::ADJCALLSTACKUP).unwrap_or(call);
    let close = f.insts_after(call).find(|&id| f[id].opcode == Opcode::ADJCALLSTACKDOWN).unwrap_or(call);
    let copies_result = |&id: &InstId| f[id].is_copy() && f[id].ops[1].reg().is_some_and(|reg| f[call].writes(reg));
    let last = f.insts_after(close).take_while(copies_result).last().unwrap_or(close);
    around(f, call, &[callee], first, last);
}

/// Loops over the instructions from `first` to `last` so that the operands `indices` of `user` can be scalar.
pub fn around(f: &mut MachineFunction, user: InstId, indices: &[usize], first: InstId, last: InstId) {
    let (masks, exec, before) = (f.target.mask_ops(), f.target.exec(), Pos::Before(first));
    let origin = Origin { reason: Some(Reason::Waterfall), ..f[user].origin };
    let made_from = f.inst_capacity();
    let saved_scc = (!is_dead_before(f, PhysReg::SCC, user, usize::MAX))
        .then(|| f.emit(before, RegClass::SREG_32, Opcode::S_CSELECT_B32, ops![1, 0]));
    let saved_exec = f.emit(before, f.target.wave_mask_class(), masks.mov, ops![exec]);

    let entry = f.block_of(user);
    let rest = f.split_block(Pos::After(last));
    let header = f.new_block_after(entry);
    let body = f.new_block_after(header);
    f.splice_tail(first, Pos::End(body));
    f.remove_edge(entry, rest);
    f.add_edge(header, body, Probability::ALWAYS);
    f.add_edge(body, header, Probability::HALF);
    f.add_edge(body, rest, Probability::HALF);
    f.add_edge(entry, header, Probability::ALWAYS);
    f.inst_list(body).into_iter().for_each(|id| forget_kills_in(f, id));

    let mut agreeing = None;
    for &index in indices {
        let scalar = read_and_compare(f, Pos::End(header), plain(f[user].ops[index]), &mut agreeing);
        f.set_operand(user, index, Operand::from(scalar).with(OpFlags::KILL));
    }
    let Some(agreeing) = agreeing else { return };
    let remaining = Operand::from(agreeing).with(OpFlags::KILL);
    let remaining = f.emit(Pos::End(header), f.target.wave_mask_class(), masks.and_saveexec, [remaining]);
    f.set_hint(remaining, agreeing);
    f.build(Pos::End(body), masks.xor_term, ops![exec, exec, remaining]);
    f.build(Pos::End(body), Opcode::SI_WATERFALL_LOOP, ops![header]);

    let after = f.anchored(Pos::Start(rest));
    if let Some(saved) = saved_scc {
        f.build(after, Opcode::S_CMP_LG_U32, ops![Operand::from(saved).with(OpFlags::KILL), 0]);
    }
    f.build(after, masks.mov, ops![exec, saved_exec]);
    for id in (made_from..f.inst_capacity()).map(InstId::new) {
        f.edit(id, |inst| inst.origin = Origin { pass: inst.origin.pass, ..origin });
    }
}

/// Reads the first lane of `vector`, and narrows `agreeing` to the lanes that hold the same value.
fn read_and_compare(f: &mut MachineFunction, pos: Pos, vector: Operand, agreeing: &mut Option<VReg>) -> VReg {
    let class = f.operand_class(&vector).unwrap_or(RegClass::VGPR_32);
    let mask_class = f.target.wave_mask_class();
    let part = |first, count| if count == class.dwords() { vector } else { vector.part(SubReg::dwords(first, count)) };
    let mut pieces = Vec::new();
    for first in (0..class.dwords()).step_by(2) {
        let count = (class.dwords() - first).min(2);
        pieces.extend((first..first + count).map(|index| f.emit_first_lane(pos, part(index, 1))));
        let (opcode, scalar) = match pieces[first as usize..] {
            [single] => (Opcode::V_CMP_EQ_U32, single),
            _ => {
                let pair = f.new_vreg(RegClass::SGPR_64);
                f.build_sequence(pos, pair, &pieces[first as usize..]);
                (Opcode::V_CMP_EQ_U64, pair)
            }
        };
        let equal = f.emit(pos, mask_class, opcode, ops![scalar, part(first, count)]);
        let both = agreeing.map(|earlier| f.emit(pos, mask_class, f.target.mask_ops().and, ops![earlier, equal]));
        *agreeing = both.or(Some(equal));
    }
    if let [single] = pieces[..] {
        return single;
    }
    let whole = f.new_vreg(scalar_class(class));
    f.build_sequence(pos, whole, &pieces);
    whole
}
