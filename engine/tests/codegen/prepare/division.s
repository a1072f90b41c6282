; -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900
whole:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	v_cvt_f32_u32_e32 v2, v1
	v_sub_u32_e32 v3, 0, v1
	v_rcp_iflag_f32_e32 v2, v2
	v_mul_f32_e32 v2, 0x4f7ffffe, v2
	v_cvt_u32_f32_e32 v2, v2
	v_mul_lo_u32 v3, v3, v2
	v_mul_hi_u32 v3, v2, v3
	v_add_u32_e32 v2, v2, v3
	v_mul_hi_u32 v2, v0, v2
	v_mul_lo_u32 v3, v2, v1
	v_add_u32_e32 v4, 1, v2
	v_sub_u32_e32 v0, v0, v3
	v_cmp_ge_u32_e32 vcc, v0, v1
	v_sub_u32_e32 v3, v0, v1
	v_cndmask_b32_e32 v2, v2, v4, vcc
	v_cndmask_b32_e32 v0, v0, v3, vcc
	v_add_u32_e32 v3, 1, v2
	v_cmp_ge_u32_e32 vcc, v0, v1
	v_cndmask_b32_e32 v0, v2, v3, vcc
	s_setpc_b64 s[30:31]
narrow:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	v_cvt_f32_i32_sdwa v2, sext(v1) dst_sel:DWORD dst_unused:UNUSED_PAD src0_sel:WORD_0
	v_cvt_f32_i32_sdwa v3, sext(v0) dst_sel:DWORD dst_unused:UNUSED_PAD src0_sel:WORD_0
	v_xor_b32_sdwa v0, sext(v0), sext(v1) dst_sel:DWORD dst_unused:UNUSED_PAD src0_sel:WORD_0 src1_sel:WORD_0
	v_ashrrev_i32_e32 v0, 30, v0
	v_rcp_iflag_f32_e32 v4, v2
	v_or_b32_e32 v0, 1, v0
	v_mul_f32_e32 v1, v3, v4
	v_trunc_f32_e32 v1, v1
	v_cvt_i32_f32_e32 v4, v1
	v_mad_f32 v1, -v1, v2, v3
	v_cmp_ge_f32_e64 vcc, |v1|, |v2|
	v_cndmask_b32_e32 v0, 0, v0, vcc
	v_add_u32_e32 v0, v4, v0
	s_setpc_b64 s[30:31]

