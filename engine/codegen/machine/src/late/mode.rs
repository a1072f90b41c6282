//! `si-mode-register`: sets the rounding mode of doubles and halves before an instruction that needs another than
//! the one in force, and back to the default before the next that needs that.

use wavebolt_mir::{Opcode::*, *};

const MODE_REGISTER: i64 = 1;
/// The field's bits in MODE, and its value for rounding toward zero.
const FIELD: i64 = 3 << 2;
const TOWARD_ZERO: i64 = 3;

/// The bits of the field that are known, and their values.
#[derive(Clone, Copy, PartialEq)]
struct Known {
    mask: i64,
    bits: i64,
}

fn needed(inst: &Inst) -> Option<i64> {
    match inst.opcode {
        V_INTERP_P1LL_F16 | V_INTERP_P1LV_F16 | V_INTERP_P2_F16 => Some(TOWARD_ZERO),
        FPTRUNC_ROUND_F16_F32_PSEUDO | FPTRUNC_ROUND_F32_F64_PSEUDO => inst.ops[2].imm(),
        _ => inst.is(Flags::DP_ROUNDING).then_some(0),
    }
}

fn sets_register(inst: &Inst) -> bool {
    matches!(inst.opcode, S_SETREG_B32 | S_SETREG_B32_mode | S_SETREG_IMM32_B32 | S_SETREG_IMM32_B32_mode)
}

impl Known {
    /// Passes `inst`, and gives the bits that must change first.
    fn step(&mut self, inst: &Inst) -> i64 {
        if let Some(field) =
            inst.ops.first().and_then(Operand::imm).filter(|field| sets_register(inst) && field & 63 == MODE_REGISTER)
        {
            let (offset, width) = (field >> 6 & 31, (field >> 11 & 31) + 1);
            let mask = ((1 << width) - 1) << offset & FIELD;
            let value = inst.ops[1].imm().map(|value| value << offset & mask);
            *self = Known {
                mask: self.mask & !mask | value.map_or(0, |_| mask),
                bits: self.bits & !mask | value.unwrap_or(0),
            };
        }
        let Some(bits) = needed(inst).map(|mode| mode << 2 & FIELD) else { return 0 };
        let old = std::mem::replace(self, Known { mask: FIELD, bits });
        FIELD & (!old.mask | old.bits ^ bits)
    }
}

pub fn run(f: &mut MachineFunction) -> Result<()> {
    let matters = |inst: &Inst| {
        sets_register(inst)
            || needed(inst).is_some_and(|mode| mode != 0)
            || inst.is(Flags::PSEUDO) && needed(inst).is_some()
    };
    if f.info.is_strict_fp || !f.all_insts().any(|id| matters(&f[id])) {
        return Ok(());
    }
    let (mut incoming, mut pending) = (SecondaryMap::<BlockId, Option<Known>>::new(), vec![f.entry()]);
    incoming[f.entry()] = Some(Known { mask: FIELD, bits: 0 });
    while let Some((block, mut known)) = pending.pop().and_then(|block| Some((block, incoming[block]?))) {
        f.insts(block).for_each(|id| _ = known.step(&f[id]));
        for &succ in f.succs(block) {
            let mask = incoming[succ].map_or(known.mask, |old| old.mask & known.mask & !(old.bits ^ known.bits));
            let met = Some(Known { mask, bits: known.bits & mask });
            pending.extend((std::mem::replace(&mut incoming[succ], met) != met).then_some(succ));
        }
    }
    for block in f.block_list() {
        let mut known = incoming[block].unwrap_or(Known { mask: 0, bits: 0 });
        let mut runs = 0;
        for id in f.inst_list(block) {
            let mut changed = known.step(&f[id]);
            // llc forgets the mode that a block's first instructions needed, so the next change writes the whole field.
            runs = if sets_register(&f[id]) {
                2
            } else {
                runs + u32::from(changed != 0 || (runs == 0 && needed(&f[id]).is_some()))
            };
            if changed != 0 && runs == 2 {
                changed = FIELD;
            }
            if changed != 0 {
                let (offset, width) = (i64::from(changed.trailing_zeros()), i64::from(changed.count_ones()));
                f.build(
                    Pos::Before(id),
                    S_SETREG_IMM32_B32,
                    ops![MODE_REGISTER | offset << 6 | (width - 1) << 11, (known.bits & changed) >> offset],
                );
            }
            let conversion = match f[id].opcode {
                FPTRUNC_ROUND_F16_F32_PSEUDO => V_CVT_F16_F32,
                FPTRUNC_ROUND_F32_F64_PSEUDO => V_CVT_F32_F64,
                _ => continue,
            };
            let inst = f.make(conversion, [f[id].ops[0], f[id].ops[1]]);
            f.replace(id, if conversion == V_CVT_F16_F32 && f.target.has(Feature::True16) { inst } else { inst.e32() });
        }
    }
    Ok(())
}
