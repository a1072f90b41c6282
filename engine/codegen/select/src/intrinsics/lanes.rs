//! Operations across the lanes of a wave, and on its lane masks.

use wavebolt_isa::predicate;
use wavebolt_mir::{Encoding, Feature, Mods, Opcode, RegClass};

use super::{Built, Call, from_register, one, padded, register_type, to_register};
use crate::build::Builder;
use crate::graph::*;

pub fn first_lane(value: Value) -> Value {
    let opcode = if value.is(Op::Const) { Opcode::S_MOV_B32 } else { Opcode::V_READFIRSTLANE_B32 };
    let dword = value.graph().instr(opcode).arg(padded(value, I32)).divergent(false).value(I32);
    from_register(dword, value.vt())
}

/// Applies a 32-bit operation to each dword of `values`, which have one type.
fn by_dword<'g>(values: &[Value<'g>], mut apply: impl FnMut(&[Value<'g>]) -> Value<'g>) -> Built<'g> {
    let (vt, dwords) = (values[0].vt(), Vt::dwords(values[0].bits().div_ceil(32)));
    let values: Values = values
        .iter()
        .map(|&value| if value.bits() == dwords.bits() { value.bitcast(dwords) } else { padded(value, dwords) })
        .collect();
    let results: Values = (0..dwords.lanes())
        .map(|lane| apply(&values.iter().map(|value| value.lane(lane)).collect::<Values>()))
        .collect();
    one(from_register(values[0].graph().gather(&results), vt))
}

impl<'g> Builder<'_, '_, 'g> {
    pub(super) fn cross_lane(&mut self, call: &Call<'_, 'g>) -> Built<'g> {
        use Opcode::*;
        let (graph, args) = (self.graph, &call.args[..]);
        let Some(name) = call.name.strip_prefix("amdgcn.") else { return Ok(None) };
        let divergent = !call.types.is_empty() && self.function.uniformity.is_divergent(call.id);
        let instr = |opcode| graph.instr(opcode).divergent(divergent);
        let flag = |index| if call.number(index) != 0 { Mods::OP_SEL } else { Mods::empty() };
        let dpp = |old, source, at: usize| {
            let instr = instr(V_MOV_B32).encoded(Encoding::Dpp).arg(source).tied(old);
            instr.fields(|fields| {
                (fields.dpp_ctrl, fields.row_mask, fields.bank_mask) =
                    (call.number(at), call.number(at + 1) as u8, call.number(at + 2) as u8);
                fields.bound_ctrl = call.number(at + 3) != 0;
            })
        };
        if name.ends_with(".dpp") || name.ends_with(".dpp8") {
            self.require(
                format_args!("llvm.{}", call.name),
                if name.ends_with('8') { predicate!(HasDPP8) } else { predicate!(HasDPP) },
            )?;
        }
        match name {
            "readfirstlane" => by_dword(&args[..1], |it| first_lane(it[0])),
            "readlane" => by_dword(&args[..1], |it| instr(V_READLANE_B32).args([it[0], args[1]]).value(I32)),
            "writelane" => {
                by_dword(&[args[0], args[2]], |it| instr(V_WRITELANE_B32).args([it[0], args[1], it[1]]).value(I32))
            }
            "permlane64" => by_dword(&args[..1], |it| instr(V_PERMLANE64_B32).arg(it[0]).value(I32)),
            "permlane16" | "permlanex16" => by_dword(&args[..2], |it| {
                let instr = instr(if name == "permlane16" { V_PERMLANE16_B32 } else { V_PERMLANEX16_B32 });
                instr.modified(it[1], flag(4)).modified(args[2], flag(5)).args([args[3], it[0]]).value(I32)
            }),
            "permlane16.var" | "permlanex16.var" => {
                let instr = instr(if name == "permlane16.var" { V_PERMLANE16_VAR_B32 } else { V_PERMLANEX16_VAR_B32 });
                one(instr.modified(args[1], flag(3)).modified(args[2], flag(4)).arg(args[0]).value(I32))
            }
            "permlane16.swap" | "permlane32.swap" => {
                let instr =
                    instr(if name == "permlane16.swap" { V_PERMLANE16_SWAP_B32 } else { V_PERMLANE32_SWAP_B32 })
                        .args([args[0], args[1]]);
                let instr = instr.fields(|fields| {
                    (fields.fetch_inactive, fields.bound_ctrl) = (call.number(2) != 0, call.number(3) != 0)
                });
                Ok(Some(instr.values(&[I32; 2]).results().collect()))
            }
            "mov.dpp" => by_dword(&args[..1], |it| dpp(it[0], it[0], 1).value(I32)),
            "update.dpp" if call.vt().bits() == 64 && self.moves_64_bits(call.number(2)) => {
                let mut wide = dpp(args[0].bitcast(I64), args[1].bitcast(I64), 2);
                if V_MOV_B64.exists_on(self.target) {
                    wide.machine.opcode = V_MOV_B64;
                } else {
                    (wide.machine.opcode, wide.machine.encoding) = (V_MOV_B64_DPP_PSEUDO, None);
                }
                one(wide.value(I64).bitcast(call.vt()))
            }
            "wave.shuffle" => by_dword(&args[..1], |it| self.shuffle(it[0], args[1])),
            _ if name.starts_with("wave.reduce.") => {
                let bits = if call.vt().bits() == 64 { "_B64" } else { "_B32" };
                let opcode = opcode_named(&[&name.replace('.', "_").to_ascii_uppercase(), bits]);
                let opcode = opcode.filter(|_| matches!(call.vt(), I32 | I64 | F32));
                opcode.map_or(Ok(None), |opcode| one(instr(opcode).arg(args[0]).value(call.vt())))
            }
            "update.dpp" => by_dword(&args[..2], |it| dpp(it[0], it[1], 2).value(I32)),
            "mov.dpp8" => by_dword(&args[..1], |it| {
                instr(V_MOV_B32)
                    .encoded(Encoding::Dpp8)
                    .arg(it[0])
                    .tied(it[0])
                    .fields(|fields| fields.dpp_ctrl = call.number(1))
                    .value(I32)
            }),
            "set.inactive" | "set.inactive.chain.arg" => by_dword(&args[..2], |it| {
                instr(V_SET_INACTIVE_B32).args([it[0], it[1], graph.undef(I1)]).pending(Pending::Modifiers).value(I32)
            }),
            "wqm" | "softwqm" | "wwm" | "strict.wwm" | "strict.wqm" => {
                let opcode = [("wqm", WQM), ("softwqm", SOFT_WQM), ("strict.wqm", STRICT_WQM)]
                    .iter()
                    .find(|row| row.0 == name)
                    .map_or(STRICT_WWM, |row| row.1);
                one(from_register(
                    instr(opcode).arg(to_register(args[0])).value(register_type(self.target, call.vt())),
                    call.vt(),
                ))
            }
            "ballot" => one(self.ballot(args[0]).resize(Op::ZeroExtend, call.vt())),
            "icmp" | "fcmp" => {
                let cond = Cond::from_ir_number(call.number(2)).filter(|_| (call.number(2) >= 32) == (name == "icmp"));
                let Some(cond) = cond else { return one(graph.undef(call.vt())) };
                let is_itself = args[0].vt() == I1 && cond == Cond::NE && args[1].is_zero();
                let holds = if is_itself { args[0] } else { args[0].compare(cond, args[1]) };
                one(self.ballot(holds).resize(Op::ZeroExtend, call.vt()))
            }
            "inverse.ballot" => {
                one(instr(if self.target.is_wave32() { S_INVERSE_BALLOT_U32 } else { S_INVERSE_BALLOT_U64 })
                    .arg(args[0].resize(Op::ZeroExtend, Vt::int(self.target.wave_size())))
                    .value(I1))
            }
            "wqm.vote" => one(instr(self.target.mask_ops().wqm).arg(args[0]).value(I1)),
            _ => Ok(None),
        }
    }

    /// Only broadcasts within a row can move both dwords at once.
    fn moves_64_bits(&self, control: u32) -> bool {
        self.has(Feature::Dpp64bit) && (0x150..=0x15f).contains(&control)
    }

    /// The number of the lane.
    pub fn lane_id(&self) -> Value<'g> {
        let count =
            |opcode, below| self.graph.instr(opcode).args([self.graph.i32(u32::MAX), below]).divergent(true).value(I32);
        let low = count(Opcode::V_MBCNT_LO_U32_B32, self.graph.i32(0));
        if self.target.is_wave32() { low } else { count(Opcode::V_MBCNT_HI_U32_B32, low) }
    }

    /// `value` as lane `index` has it. In gfx10 and gfx11, a permutation reaches only its own half of 64 lanes.
    fn shuffle(&self, value: Value<'g>, index: Value<'g>) -> Value<'g> {
        let (graph, address) = (self.graph, index.shl(2));
        let apply = |opcode, sources: &[Value<'g>]| {
            graph.instr(opcode).args(sources.iter().copied()).divergent(true).value(I32)
        };
        let near = apply(Opcode::DS_BPERMUTE_B32, &[address, value]);
        if self.target.is_wave32() || !self.has(Feature::Gfx10Insts) || self.has(Feature::Gfx12Insts) {
            return near;
        }
        let everywhere = |value| apply(Opcode::V_SET_INACTIVE_B32, &[value, graph.undef(I32), graph.undef(I1)]);
        let swapped = apply(Opcode::V_PERMLANE64_B32, &[everywhere(value)]);
        let far = apply(Opcode::STRICT_WWM, &[apply(Opcode::DS_BPERMUTE_B32, &[everywhere(address), swapped])]);
        ((self.lane_id() ^ index) & 32).compare(Cond::EQ, 0).select(near, far)
    }

    /// The active lanes in which `condition` holds, as an integer.
    fn ballot(&self, condition: Value<'g>) -> Value<'g> {
        let (graph, vt) = (self.graph, Vt::int(self.target.wave_size()));
        let compare = |operands: [Value<'g>; 2], cond| {
            graph.intern(Op::WaveSetCc, &[vt], &operands, Attr::Cond(cond), Flags::empty())
        };
        let is_native = |[a, _]: &[Value; 2]| {
            crate::legality::Legality::is_legal_type(self.target, a.vt()) && !matches!(a.vt(), I1 | BF16)
        };
        match (condition.constant(), condition.binary(Op::SetCc).filter(is_native)) {
            (Some(0), _) => graph.constant(vt, 0),
            (Some(_), _) => graph
                .instr(Opcode::COPY)
                .imm(self.target.exec())
                .result(Destination::Class(RegClass::sreg(vt.bits())))
                .unique()
                .value(vt),
            (_, Some(operands)) => compare(operands, condition.cond()),
            _ => compare([condition.zext(I32).late(), graph.i32(0)], Cond::NE),
        }
    }
}
