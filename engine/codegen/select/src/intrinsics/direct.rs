//! Builds the intrinsics that are one instruction, from their rows in the [table](super::table).

use wavebolt_mir::{Encoding, Feature, MemFlags, Mods, Opcode, PhysReg, SdwaSel, Unit};

use super::table::{Arg::*, row_for};
use super::{Built, Call, from_register, register_type, to_register};
use crate::build::Builder;
use crate::graph::*;

impl<'g> Builder<'_, '_, 'g> {
    pub(super) fn direct(&mut self, call: &Call<'_, 'g>) -> Built<'g> {
        let Some(name) = call.name.strip_prefix("amdgcn.") else { return Ok(None) };
        let Some((names, roles)) = row_for(name) else { return Ok(None) };
        let names = names.replace('%', &name.replace('.', "_").to_ascii_uppercase());
        // Without clamping, a dot product can accumulate in place.
        let in_place = [
            ("sdot2", "V_DOT2C_I32_I16"),
            ("sdot4", "V_DOT4C_I32_I8"),
            ("sdot8", "V_DOT8C_I32_I4"),
            ("fdot2", "V_DOT2C_F32_F16"),
            ("fdot2.f32.bf16", "V_DOT2C_F32_BF16"),
        ];
        let in_place = in_place.iter().find(|row| {
            row.0 == name
                && call.number(3) == 0
                && call.args[..3].iter().all(|arg| !matches!(arg.op(), Op::FNeg | Op::FAbs))
        });
        let named = |name: &str| match name.split_once(['$', '#']) {
            Some((start, end)) if name.contains('$') => {
                opcode_named(&[start, &call.vt().to_string().to_ascii_uppercase(), end])
            }
            Some((start, end)) => opcode_named(&[start, &call.vt().bits().to_string(), end]),
            None => Opcode::by_name(name),
        };
        let opcodes = || in_place.map(|row| row.1).into_iter().chain(names.split(' ')).filter_map(named);
        let Some(opcode) = opcodes().find(|opcode| opcode.exists_on(self.target)).or_else(|| opcodes().next_back())
        else {
            return Ok(None);
        };
        let mut instr = self.graph.instr(opcode).pending(Pending::Modifiers);
        for (index, (&role, &arg)) in roles.iter().zip(&call.args).enumerate() {
            let number = || arg.signed_constant().unwrap_or(0) as i64;
            instr = match role {
                Imm => instr.imm(number()),
                SrcOrImm if arg.is(Op::Const) => instr.imm(number()),
                Src | SrcOrImm => instr.arg(to_register(arg)),
                Lds => instr.arg(arg).pending(Pending::LdsOffset),
                Global => instr.arg(arg).pending(Pending::GlobalAddress),
                M0 => instr.input(PhysReg::M0, arg),
                Field(set) => instr.fields(|fields| set(fields, call.number(index))),
                Modifies(source, mods) => {
                    instr.machine.mods[source] = if arg.is_zero() { Mods::empty() } else { mods };
                    instr
                }
                Half(picker) if self.target.uses_real_true16() => {
                    instr.arg(arg.bitcast(V2F16).lane(call.number(picker)))
                }
                Half(picker) => {
                    instr.modified(arg, if call.number(picker) == 0 { Mods::empty() } else { Mods::OP_SEL })
                }
                OpSel(first, count) => instr.fields(|fields| {
                    fields.op_sel = (fields.op_sel.0 | (call.number(index) as u8 & 3) << first, count)
                }),
                Later => instr,
            };
        }
        instr = instr.args(
            roles.iter().zip(&call.args).filter(|(role, _)| matches!(role, Later)).map(|(_, &arg)| to_register(arg)),
        );
        // With half as many LDS banks, the parameter has to be fetched first.
        if opcode == Opcode::V_INTERP_P1LL_F16 && self.has(Feature::LdsBanks16) {
            let fetch = self.graph.instr(Opcode::V_INTERP_MOV_F32).imm(2).input(PhysReg::M0, call.args[4]);
            let fetch = fetch.fields(|fields| *fields = wavebolt_mir::Fields { high: false, ..instr.machine.fields });
            instr.machine.opcode = Opcode::V_INTERP_P1LV_F16;
            instr = instr.arg(fetch.divergent(true).value(F32));
        }
        if name.ends_with("e5m3") {
            self.require("the E5M3 format", wavebolt_isa::predicate!(isGFX1250Plus))?;
            instr.machine.fields.clamp = true;
        }
        if opcode.is(wavebolt_mir::Flags::DOT) && opcode.has_e32(self.target) && !instr.machine.fields.clamp {
            instr = instr.pending(Pending::Nothing);
        }
        if name.ends_with(".d2") {
            instr = instr.maybe(None).maybe(None);
        }
        if !self.has(Feature::Gfx12Insts) {
            instr = pick_part_the_older_way(instr);
            if instr.machine.fields.src_sel[0] == SdwaSel::Byte0 && !self.has(Feature::CvtFp8Vop1Bug) {
                (instr.machine.encoding, instr.machine.fields.src_sel[0]) = (None, SdwaSel::Dword);
            }
        }
        // The instruction for mixed signs stands in where there is none for two signed operands.
        if name.starts_with("sdot") && opcode.name().contains("_IU") {
            instr.machine.mods[..2].fill(Mods::NEG);
        }
        if let Some(&pointer) = call.inst.args().first().filter(|&&first| self.ir.cx.is_pointer(self.ir.type_of(first)))
        {
            let flags = if call.inst.may_write_memory() { MemFlags::LOAD | MemFlags::STORE } else { MemFlags::LOAD };
            let access = self.access_through(pointer, call.vt(), 4, flags);
            instr = instr.access(access).fields(|fields| {
                fields.gds = access.space == wavebolt_mir::space::REGION;
                fields.cpol |= u16::from(opcode.is(wavebolt_mir::Flags::ATOMIC) && opcode.unit() != Unit::Ds);
            });
        }
        if opcode.unit() == Unit::Vinterp {
            instr = instr.fields(|fields| fields.wait = 7);
        }
        if opcode.unit() == Unit::LdsDirect {
            instr = instr.fields(|fields| fields.wait_vsrc = self.has(Feature::Gfx12Insts).into());
        }
        let types: smallvec::SmallVec<[Vt; 4]> = call.types.iter().map(|&vt| register_type(self.target, vt)).collect();
        let node = self.issue(call, instr, &types);
        Ok(Some(node.results().zip(&call.types).map(|(result, &vt)| from_register(result, vt)).collect()))
    }
}

/// Before gfx12, conversions of 8-bit floats pick their part of a register with SDWA or `op_sel`.
fn pick_part_the_older_way(mut instr: Instr<'_>) -> Instr<'_> {
    use Opcode::*;
    let fields = &mut instr.machine.fields;
    match instr.machine.opcode {
        V_CVT_SR_FP8_F32 | V_CVT_SR_BF8_F32 => fields.op_sel = (std::mem::take(&mut fields.part) << 2, 4),
        V_CVT_F32_FP8 | V_CVT_F32_BF8 => {
            fields.src_sel[0] = SdwaSel::ALL[usize::from(std::mem::take(&mut fields.part) & 3)]
        }
        V_CVT_PK_F32_FP8 | V_CVT_PK_F32_BF8 if std::mem::take(&mut fields.op_sel).0 != 0 => {
            fields.src_sel[0] = SdwaSel::Word1
        }
        _ => {}
    }
    if fields.src_sel[0] == SdwaSel::Dword { instr } else { instr.encoded(Encoding::Sdwa) }
}
