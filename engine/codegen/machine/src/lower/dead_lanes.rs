//! `detect-dead-lanes`: spreads which lanes are defined forwards, and which are used backwards, through the
//! instructions that become copies. Results with no used lane are dead, and sources with none undefined.

use wavebolt_mir::*;

pub fn run(f: &mut MachineFunction) -> Result<()> {
    // Dropping a copy between banks can expose more.
    while mark(f) {}
    Ok(())
}

/// A source of a copy-like instruction, and where its lanes land in the result.
struct Flow {
    source: Operand,
    result: VReg,
    place: SubReg,
    /// The lanes of the result that it supplies.
    lanes: LaneMask,
    /// Between banks, lanes are not followed.
    crosses: bool,
}

#[inline]
fn flow(f: &MachineFunction, inst: &Inst, index: usize) -> Option<Flow> {
    let (place, lanes) = match inst.opcode {
        Opcode::COPY | Opcode::PHI => (SubReg::NONE, u64::MAX),
        Opcode::INSERT_SUBREG if index == 1 => (SubReg::NONE, !inst.ops[3].sub_index()?.lanes()),
        Opcode::REG_SEQUENCE | Opcode::INSERT_SUBREG => {
            inst.ops.get(index + 1)?.sub_index().map(|sub| (sub, sub.lanes()))?
        }
        _ => return None,
    };
    let (source, result) = (inst.ops[index], inst.ops[0].vreg()?);
    let (from, to) = (
        f.operand_class(&source).filter(|_| source.is_use() && !source.is_implicit())?,
        f.class(result).sub_class(place),
    );
    let crosses = source.phys().is_some() || from.bank.common(to.bank).is_none() || from.bits() != to.bits();
    Some(Flow { source, result, place, lanes, crosses })
}

impl Flow {
    /// Which lanes of the source operand are needed.
    fn needed(&self, used: &SecondaryMap<VReg, LaneMask>) -> LaneMask {
        self.place.lanes_in_part(used[self.result] & self.lanes)
    }
}

fn mark(f: &mut MachineFunction) -> bool {
    let (mut defined, mut used) = (f.vreg_map::<LaneMask>(), f.vreg_map::<LaneMask>());
    let (insts, mut flows): (Vec<InstId>, _) = (f.all_insts().collect(), Vec::new());
    for inst in insts.iter().map(|&id| &f[id]) {
        let is_copy_like =
            matches!(inst.opcode, Opcode::COPY | Opcode::PHI | Opcode::REG_SEQUENCE | Opcode::INSERT_SUBREG);
        for (index, op) in inst.ops.iter().enumerate() {
            let flow = if is_copy_like && op.reads_reg() { flow(f, inst, index) } else { None };
            match op.vreg() {
                Some(reg)
                    if op.is_def()
                        && (f.def(reg).is_none() || !(is_copy_like || inst.opcode == Opcode::IMPLICIT_DEF)) =>
                {
                    defined[reg] = f.class(reg).lanes();
                }
                Some(reg)
                    if op.reads_reg()
                        && inst.opcode != Opcode::KILL
                        && flow.as_ref().is_none_or(|flow| flow.crosses) =>
                {
                    used[reg] |= f.lanes(reg, op.sub);
                }
                _ => {}
            }
            if let Some(flow) = flow {
                flows.push(flow);
            }
        }
    }
    let mut changed = true;
    while std::mem::take(&mut changed) {
        let mut grow =
            |lanes: &mut LaneMask, more: LaneMask| changed |= std::mem::replace(lanes, *lanes | more) != *lanes;
        for flow in &flows {
            let source = flow.source.vreg().filter(|_| !flow.crosses);
            let lanes = source.map_or(u64::MAX, |reg| flow.source.sub.lanes_in_part(defined[reg]));
            grow(&mut defined[flow.result], flow.place.lanes_in_whole(lanes) & flow.lanes);
        }
        for (flow, reg) in
            flows.iter().rev().filter(|flow| !flow.crosses).filter_map(|flow| Some((flow, flow.source.vreg()?)))
        {
            let needed = flow.source.sub.lanes_in_whole(flow.needed(&used));
            grow(&mut used[reg], needed);
        }
    }
    let mut again = false;
    for id in insts {
        for index in 0..f[id].ops.len() {
            let op = f[id].ops[index];
            let Some(reg) = op.vreg() else { continue };
            if op.is_def() && used[reg] == 0 {
                f.set_op_flags(id, index, OpFlags::DEAD, true);
            } else if op.is_use() && !op.is_undef() {
                let unneeded = flow(f, &f[id], index).filter(|flow| flow.needed(&used) == 0);
                again |= unneeded.as_ref().is_some_and(|flow| flow.crosses);
                f.set_op_flags(
                    id,
                    index,
                    OpFlags::UNDEF,
                    unneeded.is_some() || defined[reg] & used[reg] & op.sub.lanes() == 0,
                );
            }
        }
    }
    again
}
