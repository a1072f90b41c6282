//! `amdgpu-wait-sgpr-hazards`: on gfx12, once the vector ALU has read a pair of SGPRs, a later write to it must be
//! waited for before it is read again.

use wavebolt_mir::*;

use crate::hazards::insert_before;

/// Sets of SGPRs by number, VCC among them.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct State {
    tracked: u128,
    from_salu: u128,
    from_valu: u128,
}

const VCC: u128 = 3 << 106;
const EVEN: u128 = u128::MAX / 3;

fn bits(op: &Operand) -> u128 {
    match op.phys() {
        Some(reg) if reg.is_numbered_sgpr() || PhysReg::VCC.contains(reg) => ((1 << reg.dwords()) - 1) << reg.index(),
        // llc takes a trap register for s0, as it has no number until it is encoded.
        Some(reg) if PhysReg::ttmps(0, 16).contains(reg) => (1 << reg.dwords()) - 1,
        _ => 0,
    }
}

fn whole_pairs(regs: u128) -> u128 {
    ((regs | regs >> 1) & EVEN) * 3
}

pub fn run(f: &mut MachineFunction) -> Result<()> {
    if !predicate!(isGFX12PlusNot12_50).holds(&f.target) {
        return Ok(());
    }
    let mut incoming = SecondaryMap::<BlockId, State>::new();
    incoming[f.entry()].tracked = if f.info.convention.is_entry() { 0 } else { u128::MAX };
    let mut changed = f.layout().len() > 1;
    while std::mem::take(&mut changed) {
        for block in f.block_list() {
            let mut state = incoming[block];
            f.insts(block).for_each(|id| _ = state.step(&f[id], &f.target));
            for &succ in f.succs(block) {
                let old = incoming[succ];
                incoming[succ] = State {
                    tracked: old.tracked | state.tracked,
                    from_salu: old.from_salu | state.from_salu,
                    from_valu: old.from_valu | state.from_valu,
                };
                changed |= incoming[succ] != old;
            }
        }
    }
    for block in f.block_list() {
        for id in f.inst_list(block) {
            let Some(wait) = incoming[block].step(&f[id], &f.target) else { continue };
            let before = f
                .insts_before(id)
                .find(|&earlier| !f[earlier].is(Flags::META))
                .filter(|&earlier| f[earlier].opcode == Opcode::S_WAITCNT_DEPCTR);
            match before {
                Some(earlier) => f.set_operand(earlier, 0, f[earlier].ops[0].imm().unwrap_or(-1) & wait),
                None => insert_before(
                    f,
                    id,
                    f.make(Opcode::S_WAITCNT_DEPCTR, ops![wait])
                        .because(Reason::Hazard("an SGPR that the vector ALU has read was written")),
                ),
            }
        }
    }
    Ok(())
}

impl State {
    fn clear(&mut self, wait: i64) {
        self.from_salu &= if AluCounter::SA_SDST.get(wait) == 0 { 0 } else { u128::MAX };
        self.from_valu &= if AluCounter::VA_VCC.get(wait) == 0 { !VCC } else { u128::MAX };
        self.from_valu &= if AluCounter::VA_SDST.get(wait) == 0 { VCC } else { u128::MAX };
    }

    /// Passes `inst`, and gives the operand of the wait that it needs.
    fn step(&mut self, inst: &Inst, target: &Target) -> Option<i64> {
        let is_valu = inst.opcode.is_valu();
        if inst.unit() == Unit::Smem || inst.opcode.is_buffer_or_image() {
            self.clear(0);
        } else if inst.opcode == Opcode::S_WAITCNT_DEPCTR {
            self.clear(inst.ops[0].imm()?);
        }
        if inst.is(Flags::META) || !(is_valu || inst.opcode.is_salu()) {
            return None;
        }
        let named = |is_def: bool| {
            inst.ops
                .iter()
                .filter(|op| op.is_def() == is_def)
                .map(|op| bits(op) & if op.is_implicit() { VCC } else { u128::MAX })
                .fold(0, |a, b| a | b)
        };
        let leaves = inst.is(Flags::CALL | Flags::RETURN | Flags::INDIRECT) && inst.opcode != Opcode::S_ENDPGM;
        let read = if leaves { u128::MAX } else { named(false) & self.tracked };
        if !is_valu && !leaves {
            // The scalar ALU waits for vector writes by itself.
            self.from_valu &=
                (if read & VCC != 0 { !VCC } else { u128::MAX }) & if read & !VCC != 0 { VCC } else { u128::MAX };
        }
        let needs = [
            (AluCounter::SA_SDST, self.from_salu),
            (AluCounter::VA_VCC, self.from_valu & VCC),
            (AluCounter::VA_SDST, self.from_valu & !VCC),
        ];
        let wait = needs
            .iter()
            .filter(|need| need.1 & read != 0)
            .fold(AluCounter::no_wait(target), |wait, need| need.0.set(wait, 0));
        self.clear(wait);
        self.tracked |= if inst.is(Flags::CALL) {
            u128::MAX
        } else if is_valu {
            whole_pairs(named(false))
        } else {
            0
        };
        let written = named(true) & self.tracked;
        if written & VCC != 0 {
            (self.from_salu, self.from_valu) = (self.from_salu & !VCC, self.from_valu & !VCC);
        }
        *if is_valu { &mut self.from_valu } else { &mut self.from_salu } |=
            written | if written & VCC != 0 { VCC } else { 0 };
        (wait != AluCounter::no_wait(target)).then_some(wait)
    }
}
