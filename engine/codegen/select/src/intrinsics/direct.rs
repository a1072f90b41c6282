//! Intrinsics that are one instruction, as a table of how the arguments map to its operands and fields.

use wavebolt_mir::{Fields, MemFlags, Mods, Opcode, PhysReg};

use self::Arg::*;
use super::{Built, Call, from_register, register_type, to_register};
use crate::build::Builder;
use crate::graph::*;

/// What becomes of one argument.
#[derive(Clone, Copy)]
enum Arg {
    /// The next source.
    Src,
    /// The last source.
    Later,
    /// The next source: the half of a dword that the argument with this number picks.
    Half(usize),
    /// The next source, as an immediate.
    Imm,
    /// The next source: an immediate if it is constant.
    SrcOrImm,
    /// An LDS address, as the next source.
    Lds,
    /// A global address, as the first source.
    Global,
    M0,
    Field(fn(&mut Fields, u32)),
    /// If set, modifies the source with this number.
    Modifies(usize, Mods),
    Ignored,
}

const CLAMP: Arg = Field(|fields, value| fields.clamp = value != 0);
const CHANNEL: Arg = Field(|fields, value| fields.channel = value as u8);
const ATTRIBUTE: Arg = Field(|fields, value| fields.attribute = value as u8);
const HIGH: Arg = Field(|fields, value| fields.high = value != 0);
const OFFSET: Arg = Field(|fields, value| fields.offset = value as i32 & 0xffff);
const TRUTH_TABLE: Arg = Field(|fields, value| fields.bitop3 = value as u8);
const UNARY: &[Arg] = &[Src];
const BINARY: &[Arg] = &[Src, Src];
const TERNARY: &[Arg] = &[Src, Src, Src];
const P10_F16: &[Arg] = &[Half(3), Src, Half(3)];
const P2_F16: &[Arg] = &[Half(3), Src, Src];
const DOT: &[Arg] = &[Src, Src, Src, CLAMP];
const SIGNED_DOT: &[Arg] = &[Modifies(0, Mods::NEG), Src, Modifies(1, Mods::NEG), Src, Src, CLAMP];

/// The name after `llvm.amdgcn.`, the opcodes to try, and the arguments. In an opcode, `$` is the result's type as
/// instructions spell it and `#` its width.
const TABLE: &[(&str, &str, &[Arg])] = &[
    ("alignbyte", "V_ALIGNBYTE_B32", TERNARY),
    ("lerp", "V_LERP_U8", TERNARY),
    ("prng.b32", "V_PRNG_B32", UNARY),
    ("bitop3", "V_BITOP3_B#", &[Src, Src, Src, TRUTH_TABLE]),
    ("tanh", "V_TANH_$", UNARY),
    ("cubeid", "V_CUBEID_F32", TERNARY),
    ("cubema", "V_CUBEMA_F32", TERNARY),
    ("cubesc", "V_CUBESC_F32", TERNARY),
    ("cubetc", "V_CUBETC_F32", TERNARY),
    ("fma.legacy", "V_FMA_LEGACY_F32", TERNARY),
    ("trig.preop", "V_TRIG_PREOP_F64", BINARY),
    ("rsq.legacy", "V_RSQ_LEGACY_F32", UNARY),
    ("rsq.clamp", "V_RSQ_CLAMP_$", UNARY),
    ("log.clamp", "V_LOG_CLAMP_F32", UNARY),
    ("sad.u8", "V_SAD_U8", TERNARY),
    ("sad.hi.u8", "V_SAD_HI_U8", TERNARY),
    ("sad.u16", "V_SAD_U16", TERNARY),
    ("msad.u8", "V_MSAD_U8", TERNARY),
    ("qsad.pk.u16.u8", "V_QSAD_PK_U16_U8", TERNARY),
    ("mqsad.pk.u16.u8", "V_MQSAD_PK_U16_U8", TERNARY),
    ("mqsad.u32.u8", "V_MQSAD_U32_U8", TERNARY),
    ("mbcnt.lo", "V_MBCNT_LO_U32_B32", BINARY),
    ("mbcnt.hi", "V_MBCNT_HI_U32_B32", BINARY),
    ("ashr.pk.i8.i32", "V_ASHR_PK_I8_I32", TERNARY),
    ("ashr.pk.u8.i32", "V_ASHR_PK_U8_I32", TERNARY),
    ("cvt.pk.i16", "V_CVT_PK_I16_I32", BINARY),
    ("cvt.pk.u16", "V_CVT_PK_U16_U32", BINARY),
    ("cvt.pknorm.i16", "V_CVT_PKNORM_I16_F32", BINARY),
    ("cvt.pknorm.u16", "V_CVT_PKNORM_U16_F32", BINARY),
    ("cvt.pk.u8.f32", "V_CVT_PK_U8_F32", TERNARY),
    ("cvt.off.f32.i4", "V_CVT_OFF_F32_I4", UNARY),
    ("fdot2", "V_DOT2_F32_F16", DOT),
    ("fdot2.f32.bf16", "V_DOT2_F32_BF16", DOT),
    ("fdot2.f16.f16", "V_DOT2_F16_F16", TERNARY),
    ("fdot2.bf16.bf16", "V_DOT2_BF16_BF16", TERNARY),
    ("sdot2", "V_DOT2_I32_I16", DOT),
    ("udot2", "V_DOT2_U32_U16", DOT),
    ("sdot4", "V_DOT4_I32_I8 V_DOT4_I32_IU8", DOT),
    ("udot4", "V_DOT4_U32_U8", DOT),
    ("sudot4", "V_DOT4_I32_IU8", SIGNED_DOT),
    ("sdot8", "V_DOT8_I32_I4 V_DOT8_I32_IU4", DOT),
    ("udot8", "V_DOT8_U32_U4", DOT),
    ("sudot8", "V_DOT8_I32_IU4", SIGNED_DOT),
    ("dot4.f32.fp8.fp8", "V_DOT4_F32_FP8_FP8", TERNARY),
    ("dot4.f32.fp8.bf8", "V_DOT4_F32_FP8_BF8", TERNARY),
    ("dot4.f32.bf8.fp8", "V_DOT4_F32_BF8_FP8", TERNARY),
    ("dot4.f32.bf8.bf8", "V_DOT4_F32_BF8_BF8", TERNARY),
    ("interp.mov", "V_INTERP_MOV_F32", &[Imm, CHANNEL, ATTRIBUTE, M0]),
    ("interp.p2", "V_INTERP_P2_F32", &[Src, Src, CHANNEL, ATTRIBUTE, M0]),
    ("interp.p1.f16", "V_INTERP_P1LL_F16", &[Src, CHANNEL, ATTRIBUTE, HIGH, M0]),
    ("interp.inreg.p10", "V_INTERP_P10_F32_inreg", TERNARY),
    ("interp.inreg.p2", "V_INTERP_P2_F32_inreg", TERNARY),
    ("interp.p2.f16", "V_INTERP_P2_F16_gfx9 V_INTERP_P2_F16", &[Later, Src, CHANNEL, ATTRIBUTE, HIGH, M0]),
    ("interp.inreg.p10.f16", "V_INTERP_P10_F16_F32_inreg", P10_F16),
    ("interp.p10.rtz.f16", "V_INTERP_P10_RTZ_F16_F32_inreg", P10_F16),
    ("interp.inreg.p2.f16", "V_INTERP_P2_F16_F32_inreg", P2_F16),
    ("interp.p2.rtz.f16", "V_INTERP_P2_RTZ_F16_F32_inreg", P2_F16),
    ("lds.param.load", "LDS_PARAM_LOAD", &[CHANNEL, ATTRIBUTE, M0]),
    ("lds.direct.load", "LDS_DIRECT_LOAD", &[M0]),
    ("ds.swizzle", "DS_SWIZZLE_B32", &[Src, OFFSET]),
    ("ds.permute", "DS_PERMUTE_B32", &[Lds, Src]),
    ("ds.bpermute", "DS_BPERMUTE_B32", &[Lds, Src]),
    ("ds.bpermute.fi.b32", "DS_BPERMUTE_FI_B32", &[Lds, Src]),
    ("ds.append", "DS_APPEND", &[M0, Ignored]),
    ("ds.consume", "DS_CONSUME", &[M0, Ignored]),
    ("ds.read.tr4.b64", "DS_READ_B64_TR_B4", &[Lds]),
    ("ds.read.tr6.b96", "DS_READ_B96_TR_B6", &[Lds]),
    ("ds.read.tr8.b64", "DS_READ_B64_TR_B8", &[Lds]),
    ("ds.read.tr16.b64", "DS_READ_B64_TR_B16", &[Lds]),
    ("ds.load.tr4.b64", "DS_LOAD_TR4_B64", &[Lds]),
    ("ds.load.tr6.b96", "DS_LOAD_TR6_B96", &[Lds]),
    ("ds.load.tr8.b64", "DS_LOAD_TR8_B64", &[Lds]),
    ("ds.load.tr16.b128", "DS_LOAD_TR16_B128", &[Lds]),
    ("global.atomic.ordered.add.b64", "GLOBAL_ATOMIC_ORDERED_ADD_B64", &[Global, Src]),
    ("global.load.tr.b64", "GLOBAL_LOAD_TR_B64", &[Global]),
    ("global.load.tr.b128", "GLOBAL_LOAD_TR_B128", &[Global]),
    ("if.break", "SI_IF_BREAK", BINARY),
    ("end.cf", "SI_END_CF", UNARY),
    ("unreachable", "SI_MASKED_UNREACHABLE", &[]),
    ("ps.live", "SI_PS_LIVE", &[]),
    ("live.mask", "SI_LIVE_MASK", &[]),
    ("init.exec", "SI_INIT_EXEC", &[Imm]),
    ("init.exec.from.input", "SI_INIT_EXEC_FROM_INPUT", &[Src, Imm]),
    ("groupstaticsize", "GET_GROUPSTATICSIZE", &[]),
    ("wave.barrier", "WAVE_BARRIER", &[]),
    ("sched.barrier", "SCHED_BARRIER", &[Imm]),
    ("iglp.opt", "IGLP_OPT", &[Imm]),
    ("sched.group.barrier", "SCHED_GROUP_BARRIER", &[Imm, Imm, Imm]),
    ("s.barrier", "S_BARRIER", &[]),
    ("s.barrier.signal", "S_BARRIER_SIGNAL", &[Imm]),
    ("s.barrier.wait", "S_BARRIER_WAIT", &[Imm]),
    ("s.waitcnt", "S_WAITCNT", &[Imm]),
    ("s.wait.loadcnt", "S_WAIT_LOADCNT", &[Imm]),
    ("s.wait.storecnt", "S_WAIT_STORECNT", &[Imm]),
    ("s.wait.dscnt", "S_WAIT_DSCNT", &[Imm]),
    ("s.wait.kmcnt", "S_WAIT_KMCNT", &[Imm]),
    ("s.wait.expcnt", "S_WAIT_EXPCNT", &[Imm]),
    ("s.wait.samplecnt", "S_WAIT_SAMPLECNT", &[Imm]),
    ("s.wait.bvhcnt", "S_WAIT_BVHCNT", &[Imm]),
    ("s.wait.asynccnt", "S_WAIT_ASYNCCNT", &[Imm]),
    ("s.wait.tensorcnt", "S_WAIT_TENSORCNT", &[Imm]),
    ("s.nop", "S_NOP", &[Imm]),
    ("s.sleep", "S_SLEEP", &[Imm]),
    ("s.sleep.var", "S_SLEEP_VAR", &[SrcOrImm]),
    ("s.sethalt", "S_SETHALT", &[Imm]),
    ("s.setprio", "S_SETPRIO", &[Imm]),
    ("s.setprio.inc.wg", "S_SETPRIO_INC_WG", &[Imm]),
    ("s.monitor.sleep", "S_MONITOR_SLEEP", &[Imm]),
    ("s.incperflevel", "S_INCPERFLEVEL", &[Imm]),
    ("s.decperflevel", "S_DECPERFLEVEL", &[Imm]),
    ("s.ttracedata", "S_TTRACEDATA", &[M0]),
    ("s.ttracedata.imm", "S_TTRACEDATA_IMM", &[Imm]),
    ("s.sendmsg", "S_SENDMSG", &[Imm, M0]),
    ("s.sendmsghalt", "S_SENDMSGHALT", &[Imm, M0]),
    ("s.sendmsg.rtn", "S_SENDMSG_RTN_B#", &[Imm]),
    ("s.getreg", "S_GETREG_B32", &[Imm]),
    ("s.setreg", "S_SETREG_B32", &[Imm, Src]),
    ("s.getpc", "S_GETPC_B64_pseudo", &[]),
    ("s.memtime", "S_MEMTIME", &[]),
    ("s.memrealtime", "S_MEMREALTIME", &[]),
    ("s.get.waveid.in.workgroup", "S_GET_WAVEID_IN_WORKGROUP", &[]),
    ("s.bitreplicate", "S_BITREPLICATE_B64_B32", UNARY),
    ("s.quadmask", "S_QUADMASK_B#", UNARY),
    ("s.wqm", "S_WQM_B#", UNARY),
    ("s.dcache.inv", "S_DCACHE_INV", &[]),
    ("s.dcache.inv.vol", "S_DCACHE_INV_VOL", &[]),
    ("s.dcache.wb", "S_DCACHE_WB", &[]),
    ("s.dcache.wb.vol", "S_DCACHE_WB_VOL", &[]),
    ("buffer.wbinvl1", "BUFFER_WBINVL1", &[]),
    ("buffer.wbinvl1.sc", "BUFFER_WBINVL1_SC", &[]),
    ("buffer.wbinvl1.vol", "BUFFER_WBINVL1_VOL", &[]),
];

impl<'g> Builder<'_, '_, 'g> {
    pub(super) fn direct(&mut self, call: &Call<'_, 'g>) -> Built<'g> {
        let name = call.name.strip_prefix("amdgcn.").unwrap_or_default();
        let Some(&(_, names, roles)) = TABLE.iter().find(|row| row.0 == name) else { return Ok(None) };
        let names =
            names.replace('$', &call.vt().to_string().to_ascii_uppercase()).replace('#', &call.vt().bits().to_string());
        let opcodes = || names.split(' ').filter_map(Opcode::by_name);
        let Some(opcode) = opcodes().find(|opcode| opcode.exists_on(self.target)).or(opcodes().next()) else {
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
                Later | Ignored => instr,
            };
        }
        instr = instr.args(roles.iter().zip(&call.args).filter(|(role, _)| matches!(role, Later)).map(|(_, &arg)| arg));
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
                fields.cpol = opcode.is(wavebolt_mir::Flags::ATOMIC).into();
            });
        }
        if opcode.unit() == wavebolt_mir::Unit::Vinterp {
            instr = instr.fields(|fields| fields.wait = 7);
        }
        if opcode.unit() == wavebolt_mir::Unit::LdsDirect {
            instr = instr.fields(|fields| fields.wait_vsrc = self.has(wavebolt_mir::Feature::Gfx12Insts).into());
        }
        let types: Vec<Vt> = call.types.iter().map(|&vt| register_type(self.target, vt)).collect();
        let node = self.issue(call, instr, &types);
        Ok(Some(node.results().zip(&call.types).map(|(result, &vt)| from_register(result, vt)).collect()))
    }
}
