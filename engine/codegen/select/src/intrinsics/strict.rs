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
        let Some(name) = call.name.strip_prefix("experimental.constrained.") else { return Ok(None) };
        let (graph, vt) = (self.graph, call.vt());
        let Some(&(_, count, stem)) = OPERATIONS.iter().find(|row| row.0 == name) else {
            return self.unconstrained(call, name);
        };
        let packed = opcode_named(&["V_PK_", if name == "fsub" { "ADD_" } else { &stem[2..] }, "F16"]);
        if let Some(opcode) =
            packed.filter(|it| it.exists_on(self.target) && vt.element() == F16 && vt.lanes() % 2 == 0)
        {
            let pair = |pair: u32| {
                let sources = call.args[..count].iter().map(|arg| arg.slice(2 * pair, V2F16)).enumerate();
                let sources =
                    sources.map(|(index, source)| if name == "fsub" && index == 1 { -source } else { source });
                self.strict_instruction(graph.instr(opcode).args(sources), V2F16)
            };
            return one(graph.concat(&(0..vt.lanes() / 2).map(pair).collect::<Values>()));
        }
        let negates = name == "fsub" && vt.element() == F64;
        let suffix = vt.element().to_string().to_ascii_uppercase();
        let scalar =
            opcode_named(&["S_", &stem[2..], &suffix]).filter(|_| !self.function.uniformity.is_divergent(call.id));
        let spellings = ["_gfx9", ""]
            .into_iter()
            .filter_map(|form| opcode_named(&[if negates { "V_ADD_" } else { stem }, &suffix, form]));
        let Some(opcode) = scalar.into_iter().chain(spellings).find(|opcode| opcode.exists_on(self.target)) else {
            return self.unconstrained(call, name);
        };
        let source = |index: usize, value: Value<'g>| match index {
            1 if negates => -value,
            1 if opcode == Opcode::V_LDEXP_F16 && value.vt() != I16 => {
                value.with(Op::SMax, -0x8000).with(Op::SMin, 0x7fff).trunc(I16)
            }
            1 if name == "ldexp" && opcode != Opcode::V_LDEXP_F16 => value.resize(Op::SignExtend, I32),
            _ => value,
        };
        let lane = |lane| {
            let sources = call.args[..count].iter().enumerate().map(|(index, arg)| source(index, arg.lane(lane)));
            self.strict_instruction(graph.instr(opcode).args(sources), vt.element())
        };
        let lanes: Values = (0..vt.lanes()).map(lane).collect();
        one(if vt.is_vector() { graph.build_vector(&lanes) } else { lanes[0] })
    }

    fn strict_instruction(&mut self, instr: Instr<'g>, vt: Vt) -> Value<'g> {
        self.reading(|chain| instr.marked(InstFlags::STRICT_FP).pending(Pending::Modifiers).chain(chain).value(vt))
    }

    /// The rest are treated as the ordinary operations.
    fn unconstrained(&mut self, call: &Call<'_, 'g>, name: &str) -> Built<'g> {
        use Op::*;
        const OTHERS: [(&str, Op, usize); 10] = [
            ("fadd", FAdd, 2),
            ("fsub", FSub, 2),
            ("fmul", FMul, 2),
            ("fdiv", FDiv, 2),
            ("fpext", FpExtend, 1),
            ("fptrunc", FpRound, 1),
            ("fptosi", FpToSint, 1),
            ("fptoui", FpToUint, 1),
            ("sitofp", SintToFp, 1),
            ("uitofp", UintToFp, 1),
        ];
        let args = &call.args;
        let predicate = call.text(self.ir, 2).and_then(wavebolt_ir::FloatPredicate::from_keyword);
        if let Some(cond) = predicate.and_then(|predicate| Cond::from_ir_number(predicate as u32)) {
            return one(args[0].compare(cond, args[1]));
        }
        let other = OTHERS.iter().find(|row| row.0 == name).map(|row| (row.1, row.2));
        let found = other.or_else(|| super::generic::operation_named(if name == "fmuladd" { "fma" } else { name }));
        found.map_or(Ok(None), |(op, count)| one(self.graph.node(op, call.vt(), &args[..count])))
    }
}
