//! The shifts, masks and ORs that an SDWA operand can stand for.

use wavebolt_mir::Opcode::*;
use wavebolt_mir::SdwaSel::*;
use wavebolt_mir::*;

use crate::build::plain;
use crate::query::{def_of, is_foldable_copy};

#[derive(Clone, Copy)]
pub struct Pattern {
    /// The instruction that SDWA would make needless.
    pub inst: InstId,
    pub select: SdwaSel,
    /// Its input.
    pub input: Operand,
    pub kind: Kind,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// It extracts part of its input, for its users.
    Extract { signed: bool },
    /// It moves its input's value into part of a dword.
    Place,
    /// It ORs its input, an SDWA result, with this value, whose bits lie elsewhere.
    Merge(Operand),
}

fn constant(f: &MachineFunction, op: &Operand) -> Option<i64> {
    op.imm().or_else(|| Some(&f[def_of(f, op)?]).filter(|def| is_foldable_copy(def) && op.sub.is_none())?.ops[1].imm())
}

pub fn find(f: &MachineFunction, id: InstId) -> Option<Pattern> {
    let inst = &f[id];
    let value = |index: usize| constant(f, &inst.ops[index]);
    let shift = |signed| {
        if matches!(inst.opcode, V_LSHLREV_B32 | V_LSHLREV_B16) { Kind::Place } else { Kind::Extract { signed } }
    };
    let (select, index, kind) = match inst.opcode {
        _ if !matches!(inst.encoding, Encoding::E32 | Encoding::E64) => return None,
        V_LSHRREV_B32 | V_ASHRREV_I32 | V_LSHLREV_B32 => (
            [(16, Word1), (24, Byte3)].into_iter().find(|entry| value(1) == Some(entry.0))?.1,
            2,
            shift(inst.opcode == V_ASHRREV_I32),
        ),
        V_LSHRREV_B16 | V_ASHRREV_I16 | V_LSHLREV_B16 if value(1) == Some(8) => {
            (Byte1, 2, shift(inst.opcode == V_ASHRREV_I16))
        }
        V_BFE_I32 | V_BFE_U32 => {
            let fields = [(0, 8), (8, 8), (16, 8), (24, 8), (0, 16), (16, 16), (0, 32)];
            let field = value(2).zip(value(3))?;
            (
                SdwaSel::ALL[fields.iter().position(|&known| known == field)?],
                1,
                Kind::Extract { signed: inst.opcode == V_BFE_I32 },
            )
        }
        V_AND_B32 => {
            let (mask, index) = value(1).map(|mask| (mask, 2)).or_else(|| Some((value(2)?, 1)))?;
            (
                [(0xffff, Word0), (0xff, Byte0)].into_iter().find(|entry| entry.0 == mask)?.1,
                index,
                Kind::Extract { signed: false },
            )
        }
        V_OR_B32 => {
            let [Some(a), Some(b)] = [1, 2].map(|index| {
                def_of(f, &inst.ops[index]).map(|def| &f[def]).filter(|def| def.encoding == Encoding::Sdwa)
            }) else {
                return None;
            };
            let are_apart =
                bytes(a.fields.dst_sel) & bytes(b.fields.dst_sel) == 0 && b.fields.dst_unused == SdwaUnused::Pad;
            (
                Some(a.fields.dst_sel).filter(|_| are_apart && a.fields.dst_unused == SdwaUnused::Pad)?,
                1,
                Kind::Merge(plain(inst.ops[2])),
            )
        }
        _ => return None,
    };
    inst.ops[0].vreg().and(inst.ops[index].vreg()).map(|_| Pattern {
        inst: id,
        select,
        input: plain(inst.ops[index]),
        kind,
    })
}

/// A bit for each byte that is selected.
fn bytes(select: SdwaSel) -> u8 {
    [1, 2, 4, 8, 3, 12, 15][select as usize]
}

/// The one selection that does `inner` and then `outer`.
pub fn compose(outer: SdwaSel, inner: SdwaSel) -> Option<SdwaSel> {
    match (outer, inner) {
        (Dword, _) => Some(inner),
        (_, Dword) | (Byte0 | Byte1 | Word0, Word0) | (Byte0, Byte0) => Some(outer),
        (Byte0, Word1) => Some(Byte2),
        (Byte1, Word1) => Some(Byte3),
        (Word0, Word1) => Some(Word1),
        _ => None,
    }
}
