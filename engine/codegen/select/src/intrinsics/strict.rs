//! Constrained float arithmetic, which is never simplified and keeps its place among changes of the mode.

use wavebolt_mir::{InstFlags, Opcode};

use super::{Built, Call, one};
use crate::build::Builder;
use crate::graph::*;

/// The name, how many arguments are operands, and the start of the instruction's name.
const OPERATIONS: [(&str, usize, &str); 5] = [
    ("fadd", 2, "V_ADD_"),
    ("fsub", 2, "V_SUB_"),
    ("fmul", 2, "V_MUL_"),
    ("fma", 3, "V_FMA_"),
    ("ldexp", 2, "V_LDEXP_"),
];

impl<'g> Builder<'_, '_, 'g> {
    pub(super) fn strict(&mut self, call: &Call<'_, 'g>) -> Built<'g> {
        let name = call.name.strip_prefix("experimental.constrained.").unwrap_or_default();
        let (graph, vt) = (self.graph, call.vt());
        if name == "fpext" {
            return one(call.args[0].resize_float(vt));
        }
        let Some(&(_, count, stem)) = OPERATIONS.iter().find(|row| row.0 == name) else { return Ok(None) };
        let negates = name == "fsub" && vt.element() == F64;
        let suffix = vt.element().to_string().to_ascii_uppercase();
        let spellings = ["_gfx9", ""]
            .into_iter()
            .filter_map(|form| opcode_named(&[if negates { "V_ADD_" } else { stem }, &suffix, form]));
        let is_usable = |opcode: &Opcode| opcode.exists_on(self.target) && (name != "ldexp" || vt.element() != F16);
        let Some(opcode) = spellings.into_iter().find(is_usable) else { return Ok(None) };
        let lane = |lane| {
            let sources = call.args[..count]
                .iter()
                .enumerate()
                .map(|(index, arg)| if negates && index == 1 { -arg.lane(lane) } else { arg.lane(lane) });
            let instr = graph.instr(opcode).args(sources).marked(InstFlags::STRICT_FP).pending(Pending::Modifiers);
            self.reading(|chain| instr.chain(chain).value(vt.element()))
        };
        let lanes: Values = (0..vt.lanes()).map(lane).collect();
        one(if vt.is_vector() { graph.build_vector(&lanes) } else { lanes[0] })
    }
}
