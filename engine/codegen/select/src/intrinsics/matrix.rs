//! Matrix multiply-accumulate: MFMA and WMMA, whose instructions are named after the intrinsics.

use wavebolt_mir::{Bank, Feature, Mods, RegClass};

use super::{Built, Call, one, to_register};
use crate::build::Builder;
use crate::constants::is_inline;
use crate::graph::*;

/// An accumulator that is one inline constant throughout needs no registers.
fn accumulator(value: Value) -> Value {
    let constant =
        value.signed_constant().filter(|_| is_inline(value) && (value.vt().element_bits() >= 32 || value.is_zero()));
    constant.map_or_else(|| to_register(value), |number| value.graph().immediate(number as i64))
}

impl<'g> Builder<'_, '_, 'g> {
    pub(super) fn matrix(&mut self, call: &Call<'_, 'g>) -> Built<'g> {
        let Some(name) =
            call.name.strip_prefix("amdgcn.").filter(|name| name.starts_with("mfma.") || name.starts_with("wmma."))
        else {
            return Ok(None);
        };
        let name = name.replace('.', "_").to_ascii_uppercase();
        // The first types to get each shape have no separator before them.
        let joined = name.rsplit_once('_').map(|(shape, ty)| format!("{shape}{ty}")).unwrap_or_default();
        let Some(opcode) = opcode_named(&["V_", &name]).or_else(|| opcode_named(&["V_", &joined])) else {
            return Ok(None);
        };
        let (args, vt, instr) = (&call.args[..], call.vt(), self.graph.instr(opcode));
        let is_mfma = name.starts_with("MFMA");
        let packed = |negated: bool| Mods::OP_SEL_HI | if negated { Mods::NEG } else { Mods::empty() };
        let instr = match *args {
            [a, b, c, ..] if is_mfma => {
                let has_too_few =
                    self.function.machine.info.requested_agprs.is_some_and(|count| count < vt.bits() / 32);
                let bank = if self.has(Feature::Gfx90aInsts) && has_too_few { Bank::Vgpr } else { Bank::Agpr };
                let instr = instr
                    .args([to_register(a), to_register(b), accumulator(c)])
                    .result(Destination::Class(RegClass::new(bank, vt.bits())));
                instr.fields(|fields| {
                    (fields.cbsz, fields.abid, fields.blgp) =
                        (call.number(3) as u8, call.number(4) as u8, call.number(5) as u8)
                })
            }
            [a, b, c] | [a, b, c, _] => {
                let half = if call.number(3) != 0 { Mods::OP_SEL } else { Mods::empty() };
                instr
                    .modified(to_register(a), packed(false))
                    .modified(to_register(b), packed(false))
                    .modified(accumulator(c), packed(false) | half)
            }
            [_, a, _, b, c, _] if name.contains("_IU") => {
                let instr = instr.modified(a, packed(call.number(0) != 0)).modified(b, packed(call.number(2) != 0));
                instr.modified(accumulator(c), packed(false)).fields(|fields| fields.clamp = call.number(5) != 0)
            }
            _ => return Ok(None),
        };
        one(self.issue(call, instr, &[vt]))
    }
}
