//! The intrinsics that are one instruction, and how their arguments map to its operands and fields.

use wavebolt_mir::{Fields, Mods};

use self::Arg::*;

/// What becomes of one argument.
#[derive(Clone, Copy)]
pub enum Arg {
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
    /// A global or flat address, as the first source.
    Global,
    M0,
    Field(fn(&mut Fields, u32)),
    /// If set, modifies the source with this number.
    Modifies(usize, Mods),
    /// Fills `op_sel` from the first entry on; the list is as long as the second number.
    OpSel(u8, u8),
}

const CLAMP: Arg = Field(|fields, value| fields.clamp = value != 0);
const CHANNEL: Arg = Field(|fields, value| fields.channel = value as u8);
const ATTRIBUTE: Arg = Field(|fields, value| fields.attribute = value as u8);
const HIGH: Arg = Field(|fields, value| fields.high = value != 0);
const OFFSET: Arg = Field(|fields, value| fields.offset = value as i32 & 0xffff);
const TRUTH_TABLE: Arg = Field(|fields, value| fields.bitop3 = value as u8);
const PART: Arg = Field(|fields, value| fields.part = value as u8 & 15);
const POLICY: Arg = Field(|fields, value| fields.cpol = value as u16 & 0x1f);
const UNARY: &[Arg] = &[Src];
const BINARY: &[Arg] = &[Src, Src];
const TERNARY: &[Arg] = &[Src, Src, Src];
const P10_F16: &[Arg] = &[Half(3), Src, Half(3)];
const P2_F16: &[Arg] = &[Half(3), Src, Src];
const BVH_STACK: &[Arg] = &[Src, Src, Src, OFFSET];
const DOT: &[Arg] = &[Src, Src, Src, CLAMP];
const SIGNED_DOT: &[Arg] = &[Modifies(0, Mods::NEG), Src, Modifies(1, Mods::NEG), Src, Src, CLAMP];

/// The name after `llvm.amdgcn.`, the opcodes to try, and the arguments. In an opcode, `$` is the result's type as
/// instructions spell it and `#` its width, and `%` the intrinsic's own name. In a name, `*` is any text.
/// The first row that fits applies.
const TABLE: &[(&str, &str, &[Arg])] = &[
    ("alignbyte", "V_ALIGNBYTE_B32", TERNARY),
    ("lerp", "V_LERP_U8", TERNARY),
    ("prng.b32", "V_%", UNARY),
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
    ("sad.u8", "V_%", TERNARY),
    ("sad.hi.u8", "V_%", TERNARY),
    ("sad.u16", "V_%", TERNARY),
    ("msad.u8", "V_%", TERNARY),
    ("qsad.pk.u16.u8", "V_%", TERNARY),
    ("mqsad.pk.u16.u8", "V_%", TERNARY),
    ("mqsad.u32.u8", "V_%", TERNARY),
    ("mbcnt.lo", "V_MBCNT_LO_U32_B32", BINARY),
    ("mbcnt.hi", "V_MBCNT_HI_U32_B32", BINARY),
    ("ashr.pk.i8.i32", "V_%", TERNARY),
    ("ashr.pk.u8.i32", "V_%", TERNARY),
    ("cvt.pk.i16", "V_CVT_PK_I16_I32", BINARY),
    ("cvt.pk.u16", "V_CVT_PK_U16_U32", BINARY),
    ("cvt.pknorm.i16", "V_CVT_PKNORM_I16_F32", BINARY),
    ("cvt.pknorm.u16", "V_CVT_PKNORM_U16_F32", BINARY),
    ("cvt.pk.u8.f32", "V_%", TERNARY),
    ("cvt.off.f32.i4", "V_%", UNARY),
    ("add.m*", "V_%", DOT),
    ("pk.add.m*", "V_%", DOT),
    ("cvt.f16.*8", "V_%", &[Src, PART]),
    ("cvt.f32.*8", "V_%", &[Src, PART]),
    ("cvt.f32.fp8.e5m3", "V_CVT_F32_FP8", &[Src, PART]),
    ("cvt.pk.f32.*8", "V_%", &[Src, OpSel(0, 2)]),
    ("cvt.pk.f16.*8", "V_%", UNARY),
    ("cvt.pk.*8.f16", "V_%", UNARY),
    ("cvt.pk.*8.f32", "V_%", &[Src, Src, Src, OpSel(2, 3)]),
    ("cvt.pk.fp8.f32.e5m3", "V_CVT_PK_FP8_F32", &[Src, Src, Src, OpSel(2, 3)]),
    ("cvt.sr.pk.*", "V_%", TERNARY),
    ("cvt.sr.*16.f32", "V_%", &[Later, Src, Src, OpSel(2, 3)]),
    ("cvt.sr.fp8.f32.e5m3", "V_CVT_SR_FP8_F32", &[Src, Src, Src, PART]),
    ("cvt.sr.*", "V_%", &[Src, Src, Src, PART]),
    ("cvt.scale.*", "V_%", &[Src, Src, PART]),
    ("cvt.scalef32.f16.*", "V_%", &[Later, Src, Src, OpSel(0, 3), OpSel(2, 3)]),
    ("cvt.scalef32.f32.*", "V_%", &[Src, Src, OpSel(0, 3)]),
    ("cvt.scalef32.pk.fp4.f32", "V_%", &[Later, Src, Src, Src, OpSel(2, 4)]),
    ("cvt.scalef32.pk.fp4.*", "V_%", &[Later, Src, Src, OpSel(2, 4)]),
    ("cvt.scalef32.pk.*8.f32", "V_%", &[Later, Src, Src, Src, OpSel(3, 4)]),
    ("cvt.scalef32.pk.*16", "V_%", &[Later, Src, Src, OpSel(2, 3)]),
    ("cvt.scalef32.pk.*", "V_%", &[Src, Src, OpSel(0, 3)]),
    ("cvt.scalef32.pk*", "V_%", BINARY),
    ("cvt.scalef32.2xpk16.*", "V_%", TERNARY),
    ("cvt.scalef32.sr.pk.*", "V_%", &[Later, Src, Src, Src, OpSel(2, 4)]),
    ("cvt.scalef32.sr.pk*", "V_%", TERNARY),
    ("cvt.scalef32.sr.*", "V_%", &[Later, Src, Src, Src, OpSel(2, 4)]),
    ("sat.pk4.*", "V_%", UNARY),
    ("perm.pk16.*", "V_%", TERNARY),
    ("permlane.*", "V_%_B32", TERNARY),
    ("fdot2c.f32.bf16", "V_DOT2C_F32_BF16", DOT),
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
    ("dot4.f32.fp8.fp8", "V_%", TERNARY),
    ("dot4.f32.fp8.bf8", "V_%", TERNARY),
    ("dot4.f32.bf8.fp8", "V_%", TERNARY),
    ("dot4.f32.bf8.bf8", "V_%", TERNARY),
    ("interp.mov", "V_INTERP_MOV_F32", &[Imm, CHANNEL, ATTRIBUTE, M0]),
    ("interp.p2", "V_INTERP_P2_F32", &[Src, Src, CHANNEL, ATTRIBUTE, M0]),
    ("interp.p1.f16", "V_INTERP_P1LL_F16", &[Src, CHANNEL, ATTRIBUTE, HIGH, M0]),
    ("interp.inreg.p10", "V_INTERP_P10_F32_inreg", TERNARY),
    ("interp.inreg.p2", "V_INTERP_P2_F32_inreg", TERNARY),
    ("interp.p2.f16", "V_INTERP_P2_F16", &[Later, Src, CHANNEL, ATTRIBUTE, HIGH, M0]),
    ("interp.inreg.p10.f16", "V_INTERP_P10_F16_F32_inreg", P10_F16),
    ("interp.p10.rtz.f16", "V_INTERP_P10_RTZ_F16_F32_inreg", P10_F16),
    ("interp.inreg.p2.f16", "V_INTERP_P2_F16_F32_inreg", P2_F16),
    ("interp.p2.rtz.f16", "V_INTERP_P2_RTZ_F16_F32_inreg", P2_F16),
    ("lds.param.load", "%", &[CHANNEL, ATTRIBUTE, M0]),
    ("lds.direct.load", "%", &[M0]),
    ("ds.swizzle", "DS_SWIZZLE_B32", &[Src, OFFSET]),
    ("ds.permute", "DS_PERMUTE_B32", &[Lds, Src]),
    ("ds.bpermute", "DS_BPERMUTE_B32", &[Lds, Src]),
    ("ds.bpermute.fi.b32", "%", &[Lds, Src]),
    ("ds.read.tr4.b64", "DS_READ_B64_TR_B4", &[Lds]),
    ("ds.read.tr6.b96", "DS_READ_B96_TR_B6", &[Lds]),
    ("ds.read.tr8.b64", "DS_READ_B64_TR_B8", &[Lds]),
    ("ds.read.tr16.b64", "DS_READ_B64_TR_B16", &[Lds]),
    ("ds.load.tr4.b64", "%", &[Lds]),
    ("ds.load.tr6.b96", "%", &[Lds]),
    ("ds.load.tr8.b64", "%", &[Lds]),
    ("ds.load.tr16.b128", "%", &[Lds]),
    ("global.atomic.ordered.add.b64", "%", &[Global, Src]),
    ("global.load.tr.b64", "%", &[Global]),
    ("global.load.tr.b128", "%", &[Global]),
    ("global.load.tr*", "%", &[Global]),
    ("global.atomic.fmin.num", "GLOBAL_ATOMIC_FMIN", &[Global, Src]),
    ("global.atomic.fmax.num", "GLOBAL_ATOMIC_FMAX", &[Global, Src]),
    ("flat.atomic.fmin.num", "FLAT_ATOMIC_FMIN", &[Global, Src]),
    ("flat.atomic.fmax.num", "FLAT_ATOMIC_FMAX", &[Global, Src]),
    ("global.load.monitor.*", "%", &[Global, POLICY]),
    ("flat.load.monitor.*", "%", &[Global, POLICY]),
    ("global.prefetch", "%_B8", &[Global, POLICY]),
    ("flat.prefetch", "%_B8", &[Global, POLICY]),
    ("cluster.load.b*", "%", &[Global, POLICY, M0]),
    ("tensor.load.to.lds.d2", "TENSOR_LOAD_TO_LDS", &[Src, Src, POLICY]),
    ("tensor.store.from.lds.d2", "TENSOR_STORE_FROM_LDS", &[Src, Src, POLICY]),
    ("tensor.*", "%", &[Src, Src, Src, Src, POLICY]),
    ("ds.atomic.*", "%", &[Lds, Src]),
    ("ds.bvh.stack.rtn", "DS_BVH_STACK_RTN_B32", BVH_STACK),
    ("ds.bvh.stack.push4.pop1.rtn", "DS_BVH_STACK_RTN_B32", BVH_STACK),
    ("ds.bvh.stack.push8.*", "%_B#", BVH_STACK),
    ("init.whole.wave", "SI_INIT_WHOLE_WAVE", &[]),
    ("dead", "IMPLICIT_DEF", &[]),
    ("s.barrier.leave", "%", &[]),
    ("if.break", "SI_IF_BREAK", BINARY),
    ("end.cf", "SI_END_CF", UNARY),
    ("unreachable", "SI_MASKED_UNREACHABLE", &[]),
    ("ps.live", "SI_PS_LIVE", &[]),
    ("live.mask", "SI_LIVE_MASK", &[]),
    ("init.exec", "SI_INIT_EXEC", &[Imm]),
    ("init.exec.from.input", "SI_INIT_EXEC_FROM_INPUT", &[Src, Imm]),
    ("groupstaticsize", "GET_GROUPSTATICSIZE", &[]),
    ("wave.barrier", "%", &[]),
    ("sched.barrier", "%", &[Imm]),
    ("iglp.opt", "%", &[Imm]),
    ("sched.group.barrier", "%", &[Imm, Imm, Imm]),
    ("s.barrier", "%", &[]),
    ("s.barrier.signal", "%", &[Imm]),
    ("s.barrier.wait", "%", &[Imm]),
    ("s.waitcnt", "%", &[Imm]),
    ("s.wait.loadcnt", "%", &[Imm]),
    ("s.wait.storecnt", "%", &[Imm]),
    ("s.wait.dscnt", "%", &[Imm]),
    ("s.wait.kmcnt", "%", &[Imm]),
    ("s.wait.expcnt", "%", &[Imm]),
    ("s.wait.samplecnt", "%", &[Imm]),
    ("s.wait.bvhcnt", "%", &[Imm]),
    ("s.wait.asynccnt", "%", &[Imm]),
    ("s.wait.tensorcnt", "%", &[Imm]),
    ("s.nop", "%", &[Imm]),
    ("s.sleep", "%", &[Imm]),
    ("s.sleep.var", "%", &[SrcOrImm]),
    ("s.sethalt", "%", &[Imm]),
    ("s.setprio", "%", &[Imm]),
    ("s.setprio.inc.wg", "%", &[Imm]),
    ("s.monitor.sleep", "%", &[Imm]),
    ("s.incperflevel", "%", &[Imm]),
    ("s.decperflevel", "%", &[Imm]),
    ("s.ttracedata", "%", &[M0]),
    ("s.ttracedata.imm", "%", &[Imm]),
    ("s.sendmsg", "%", &[Imm, M0]),
    ("s.sendmsghalt", "%", &[Imm, M0]),
    ("s.sendmsg.rtn", "S_SENDMSG_RTN_B#", &[Imm]),
    ("s.getreg", "S_GETREG_B32", &[Imm]),
    ("s.setreg", "S_SETREG_B32", &[Imm, Src]),
    ("s.getpc", "S_GETPC_B64_pseudo", &[]),
    ("s.memtime", "%", &[]),
    ("s.memrealtime", "%", &[]),
    ("s.get.waveid.in.workgroup", "%", &[]),
    ("s.bitreplicate", "S_BITREPLICATE_B64_B32", UNARY),
    ("s.quadmask", "S_QUADMASK_B#", UNARY),
    ("s.wqm", "S_WQM_B#", UNARY),
    ("s.dcache.inv", "%", &[]),
    ("s.dcache.inv.vol", "%", &[]),
    ("s.dcache.wb", "%", &[]),
    ("s.dcache.wb.vol", "%", &[]),
    ("buffer.wbinvl1", "%", &[]),
    ("buffer.wbinvl1.sc", "%", &[]),
    ("buffer.wbinvl1.vol", "%", &[]),
];

/// The opcodes to try for an intrinsic, and its arguments.
pub fn row_for(name: &str) -> Option<(&'static str, &'static [Arg])> {
    let fits = |pattern: &str| {
        let common = pattern.bytes().zip(name.bytes()).take_while(|(a, b)| a == b).count();
        pattern[common..].strip_prefix('*').map_or(pattern == name, |end| name[common..].ends_with(end))
    };
    TABLE.iter().find(|row| row.0.as_bytes()[0] == name.as_bytes()[0] && fits(row.0)).map(|row| (row.1, row.2))
}
