//! The floating-point environment in the MODE register, and the clocks.

use wavebolt_mir::{Feature, Generation, Opcode};

use super::{Built, Call, first_lane, nothing, one};
use crate::build::Builder;
use crate::graph::*;

/// The low `bits` of a hardware register, as `s_getreg_b32` names them.
const fn field(register: i32, bits: i32) -> i32 {
    register | (bits - 1) << 11
}

const ROUNDING: i32 = field(1, 4);
const FLOAT_MODE: i32 = field(1, 24);
const ENVIRONMENT: [i32; 2] = [field(1, 23), field(3, 5)];
const SHADER_CYCLES: i32 = field(29, 20);
const GET_REALTIME: i32 = 131;

/// Four bits for each value of the hardware's two rounding fields: C's `FLT_ROUNDS`, less 4 if they differ.
const TO_FLT_ROUNDS: u128 = 0x0c96_f385_eb24_da71;
/// The reverse.
const FROM_FLT_ROUNDS: u128 = 0xb73e_62d9_1c84_a50f;
const STANDARD_MODES: u32 = 4;

/// In the order of their encoding.
const DIRECTIONS: [&str; 4] = ["round.tonearest", "round.upward", "round.downward", "round.towardzero"];

impl<'g> Builder<'_, '_, 'g> {
    pub(super) fn float_mode(&mut self, call: &Call<'_, 'g>) -> Built<'g> {
        let (graph, args) = (self.graph, &call.args[..]);
        let has_messages = self.target.generation() >= Generation::Gfx11;
        match call.name {
            "get.fpmode" => {
                let mask = graph.scalar_constant(0x87_f3ff);
                let mode = self.read_field(call, FLOAT_MODE);
                one(graph.instr(Opcode::S_AND_B32).args([mask, mode]).value(I32))
            }
            "get.fpenv" => {
                let [mode, traps] = ENVIRONMENT.map(|field| {
                    self.reading(|chain| {
                        graph.instr(Opcode::S_GETREG_B32).imm(field).chain(chain).divergent(false).value(I32)
                    })
                });
                one(mode.join(traps))
            }
            "set.fpenv" => {
                ENVIRONMENT
                    .into_iter()
                    .zip(args[0].halves())
                    .for_each(|(field, value)| self.write_field(call, field, value));
                nothing()
            }
            "get.rounding" => {
                let index = self.read_field(call, ROUNDING).shl(2);
                let entry = graph.constant(I64, TO_FLT_ROUNDS).srl(index).trunc(I32) & 15;
                one(entry.compare(Cond::ULT, STANDARD_MODES).select(entry, entry + STANDARD_MODES))
            }
            "set.rounding" => {
                let mode = match args[0].constant() {
                    Some(mode) => {
                        let index = if mode < 4 { mode } else { mode.clamp(4, 19) - 4 };
                        graph.constant(I32, FROM_FLT_ROUNDS >> (4 * index) & 15)
                    }
                    None if args[0].known().leading_zeros() >= 30 => {
                        graph.constant(I32, FROM_FLT_ROUNDS & 0xffff).srl(args[0].shl(2))
                    }
                    None => {
                        let index = args[0].with(Op::UMin, args[0] - STANDARD_MODES);
                        graph.constant(I64, FROM_FLT_ROUNDS).srl(index.shl(2)).trunc(I32)
                    }
                };
                self.write_field(call, ROUNDING, mode);
                nothing()
            }
            "fptrunc.round" => self.narrow_with_rounding(call),
            "readcyclecounter" => one(match () {
                () if self.has(Feature::Gfx1250Insts) => {
                    self.issue(call, graph.instr(Opcode::S_GET_SHADER_CYCLES_U64), &[I64])
                }
                () if self.has(Feature::ShaderCyclesHiLoRegisters) => {
                    self.issue(call, graph.instr(Opcode::GET_SHADERCYCLESHILO), &[I64])
                }
                () if self.has(Feature::ShaderCyclesRegister) => self.read_field(call, SHADER_CYCLES).join(0),
                () => self.issue(call, graph.instr(Opcode::S_MEMTIME), &[I64]),
            }),
            "readsteadycounter" if has_messages => {
                one(self.issue(call, graph.instr(Opcode::S_SENDMSG_RTN_B64).imm(GET_REALTIME), &[I64]))
            }
            "readsteadycounter" if self.has(Feature::SMemrealtime) => {
                one(self.issue(call, graph.instr(Opcode::S_MEMREALTIME), &[I64]))
            }
            "readsteadycounter" => one(graph.constant(I64, 0)),
            _ => Ok(None),
        }
    }

    fn read_field(&mut self, call: &Call, field: i32) -> Value<'g> {
        self.issue(call, self.graph.instr(Opcode::S_GETREG_B32).imm(field), &[I32])
    }

    fn write_field(&mut self, call: &Call, field: i32, value: Value<'g>) {
        let value = if value.is_divergent() { first_lane(value) } else { value };
        self.issue(call, self.graph.instr(Opcode::S_SETREG_B32).imm(field).arg(value), &[]);
    }

    fn narrow_with_rounding(&mut self, call: &Call<'_, 'g>) -> Built<'g> {
        let (graph, source, vt) = (self.graph, call.args[0], call.vt().element());
        let direction = DIRECTIONS.iter().position(|&name| Some(name) == call.text(self.ir, 1));
        let direction = direction.ok_or_else(|| self.invalid("the hardware has no such rounding mode"))?;
        let opcode = match (source.vt().element(), vt) {
            (F32, F16) => Opcode::FPTRUNC_ROUND_F16_F32_PSEUDO,
            (F64, F32) => Opcode::FPTRUNC_ROUND_F32_F64_PSEUDO,
            (from, _) => return Err(self.invalid(format!("no instruction rounds {from} to {vt} in a given direction"))),
        };
        let register = super::register_type(self.target, vt);
        let narrow =
            |lane| super::from_register(graph.instr(opcode).arg(lane).imm(direction as i32).value(register), vt);
        one(graph.gather(&source.lanes().map(narrow).collect::<Values>()))
    }
}
