//! `si-shrink-instructions`: picks shorter encodings. Before allocation it also leaves hints that will allow more of
//! them when it runs again afterwards.

mod scalar;
mod vector;

use wavebolt_mir::Opcode::*;
use wavebolt_mir::*;

pub fn run(f: &mut MachineFunction) -> Result<()> {
    let is_allocated = f.vregs().all(|reg| f.is_unreferenced(reg));
    for id in f.all_insts().collect::<Vec<_>>() {
        let inst = &f[id];
        match inst.opcode {
            _ if f.is_erased(id) => {}
            V_MOV_B32 if inst.encoding == Encoding::E32 && inst.ops[1].imm().is_some() && is_allocated => {
                vector::move_constant(f, id)
            }
            V_MOV_B32 | COPY if inst.encoding != Encoding::E64 => vector::match_swap(f, id),
            S_MOV_B32 => scalar::move_constant(f, id),
            S_ADD_I32 | S_MUL_I32 => scalar::arithmetic(f, id),
            S_AND_B32 | S_OR_B32 | S_XOR_B32 => scalar::logic(f, id),
            _ if inst.opcode.is_salu() && inst.is(Flags::COMPARE) => scalar::compare(f, id),
            _ if inst.unit() == Unit::Image && is_allocated => vector::join_addresses(f, id),
            V_MAD_F32 | V_FMA_F32 | V_FMA_F64 | V_MAD_F16 | V_FMA_F16 | V_FMA_F16_gfx9 if is_allocated => {
                vector::multiply_add(f, id)
            }
            _ if inst.encoding == Encoding::E64 && inst.unit() == Unit::Valu => vector::shorten(f, id, is_allocated),
            _ => {}
        }
    }
    Ok(())
}

/// The inline constant whose reversal is `value`.
fn reversed_inline(value: i64, target: &Target) -> Option<i64> {
    Some((value as i32).reverse_bits().into()).filter(|&reversed| ValueType::I32.is_inline(reversed, target))
}
