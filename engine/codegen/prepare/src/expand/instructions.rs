//! `expand-ir-insts`: finds the instructions that need loops or branches, and splits vectors of them into lanes. These
//! are `frem`, and division and conversion of integers wider than 64 bits.

use super::{remainder, wide_integers};
use crate::amdgpu::division::Division;
use crate::prelude::*;

fn needs_expansion(f: &Function, inst: InstId) -> bool {
    let is_wide = |value| f.bits(value) > 64;
    let is_native = |value| f.cx.scalar_type(f.type_of(value)) != TypeId::FP128;
    match f[inst].op {
        Op::Binary(FRem) => is_native(inst.into()),
        Op::Cast(FpToSi | FpToUi) => is_wide(inst.into()) && is_native(f[inst].operand(0)),
        Op::Cast(SiToFp | UiToFp) => is_wide(f[inst].operand(0)) && is_native(inst.into()),
        op => Division::of(op).is_some_and(|division| {
            let divisor = f[inst].operand(1);
            let magnitude = if division.is_signed { f.signed(divisor).map(i128::unsigned_abs) } else { f.int(divisor) };
            is_wide(divisor) && !magnitude.is_some_and(u128::is_power_of_two)
        }),
    }
}

pub fn run(f: &mut Function, _: Environment<'_>) {
    let mut work: Vec<_> = f.all_insts().filter(|&inst| needs_expansion(f, inst)).collect();
    while let Some(inst) = work.pop() {
        let Inst { op, ty, flags, .. } = f[inst];
        let value = match (f.cx.vector_len(ty), op, Division::of(op)) {
            (Some(len), ..) => {
                let (operands, mut result) = (f[inst].operands().to_vec(), f.poison(ty));
                let mut b = Build::before(f, inst);
                for lane in 0..len {
                    let elements: Vec<_> = operands.iter().map(|&operand| b.extract(operand, lane)).collect();
                    let element = b.op_with(op, flags, b.f.cx.scalar_type(ty), &elements);
                    work.extend(element.as_inst().filter(|&element| needs_expansion(b.f, element)));
                    result = b.insert_lane(result, element, lane);
                }
                result
            }
            (_, _, Some(division)) => wide_integers::divide(f, inst, division),
            (_, Op::Cast(op @ (FpToSi | FpToUi)), _) if f.type_of(f[inst].operand(0)) == TypeId::HALF => {
                let (source, mut b) = (f[inst].operand(0), Build::before(f, inst));
                let narrow = b.cast(op, source, TypeId::I32);
                b.resize(narrow, ty, op == FpToSi)
            }
            (_, Op::Cast(FpToSi | FpToUi), _) => wide_integers::from_float(f, inst),
            (_, Op::Cast(op), _) => wide_integers::to_float(f, inst, op == SiToFp),
            _ => remainder::expand(f, inst),
        };
        f.replace(inst, value);
    }
}
