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

/// The `hwreg` operand of a write to MODE.
fn sets_mode(inst: &Inst) -> Option<i64> {
    let is_write =
        matches!(inst.opcode, S_SETREG_B32 | S_SETREG_B32_mode | S_SETREG_IMM32_B32 | S_SETREG_IMM32_B32_mode);
    inst.ops.first()?.imm().filter(|field| is_write && field & 63 == MODE_REGISTER)
}

impl Known {
    const NOTHING: Known = Known { mask: 0, bits: 0 };

    /// Passes `inst`, and gives the bits that must change first.
    fn step(&mut self, inst: &Inst) -> i64 {
        if let Some(field) = sets_mode(inst) {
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
        sets_mode(inst).is_some()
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
    f.block_list().into_iter().for_each(|block| set_in_block(f, block, incoming[block].unwrap_or(Known::NOTHING)));
    f.find_all(|inst| inst.is(Flags::PSEUDO) && needed(inst).is_some())
        .into_iter()
        .for_each(|id| lower_conversion(f, id));
    Ok(())
}

/// As in llc, what is known on entry serves only the first need of a block, and only if no `s_setreg` is near it.
fn set_in_block(f: &mut MachineFunction, block: BlockId, on_entry: Known) {
    let (mut known, mut written, mut is_first) = (Known::NOTHING, Known::NOTHING, true);
    // The last instruction to need a change, and the mode that it needs.
    let mut open: Option<(InstId, Known)> = None;
    for id in f.inst_list(block) {
        let (before, is_explicit) = (known, sets_mode(&f[id]).is_some());
        if known.step(&f[id]) == 0 && !is_explicit {
            continue;
        }
        match open.take() {
            Some((user, mode)) if is_first && !is_explicit => (set(f, user, on_entry, mode), is_first = false).1,
            Some((user, mode)) => set(f, user, std::mem::replace(&mut written, mode), mode),
            None => written = before,
        }
        is_first &= !is_explicit;
        open = (!is_explicit).then_some((id, known));
    }
    open.into_iter().for_each(|(user, mode)| set(f, user, if is_first { on_entry } else { written }, mode));
}

fn set(f: &mut MachineFunction, user: InstId, from: Known, to: Known) {
    let changed = FIELD & (!from.mask | from.bits ^ to.bits);
    if changed != 0 {
        let (offset, width) = (i64::from(changed.trailing_zeros()), i64::from(changed.count_ones()));
        f.build(
            Pos::Before(user),
            S_SETREG_IMM32_B32,
            ops![MODE_REGISTER | offset << 6 | (width - 1) << 11, (to.bits & changed) >> offset],
        );
    }
}

fn lower_conversion(f: &mut MachineFunction, id: InstId) {
    let opcode = if f[id].opcode == FPTRUNC_ROUND_F16_F32_PSEUDO { V_CVT_F16_F32 } else { V_CVT_F32_F64 };
    let inst = f.make(opcode, [f[id].ops[0], f[id].ops[1]]);
    f.replace(id, if opcode == V_CVT_F16_F32 && f.target.has(Feature::True16) { inst } else { inst.e32() });
}
