; -mtriple=amdgcn -mcpu=gfx900
extended_product:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	v_mul_f16_e32 v0, v0, v1
	v_cvt_f32_f16_e32 v0, v0
	v_add_f32_e32 v0, v0, v2
	s_setpc_b64 s[30:31]
reciprocal_root:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	s_mov_b32 s4, 0xf800000
	v_mul_f32_e32 v1, 0x4f800000, v0
	v_cmp_gt_f32_e32 vcc, s4, v0
	v_cndmask_b32_e32 v0, v0, v1, vcc
	v_sqrt_f32_e32 v1, v0
	v_add_u32_e32 v2, -1, v1
	v_fma_f32 v3, -v2, v1, v0
	v_cmp_ge_f32_e64 s[4:5], 0, v3
	v_add_u32_e32 v3, 1, v1
	v_cndmask_b32_e64 v2, v1, v2, s[4:5]
	v_fma_f32 v1, -v3, v1, v0
	v_cmp_lt_f32_e64 s[4:5], 0, v1
	v_cndmask_b32_e64 v1, v2, v3, s[4:5]
	v_mul_f32_e32 v2, 0x37800000, v1
	v_cndmask_b32_e32 v1, v1, v2, vcc
	v_mov_b32_e32 v2, 0x260
	v_cmp_class_f32_e32 vcc, v0, v2
	v_cndmask_b32_e32 v0, v1, v0, vcc
	v_div_scale_f32 v1, s[4:5], v0, v0, 1.0
	v_div_scale_f32 v2, vcc, 1.0, v0, 1.0
	v_rcp_f32_e32 v3, v1
	v_fma_f32 v4, -v1, v3, 1.0
	v_fma_f32 v3, v4, v3, v3
	v_mul_f32_e32 v4, v2, v3
	v_fma_f32 v5, -v1, v4, v2
	v_fma_f32 v4, v5, v3, v4
	v_fma_f32 v1, -v1, v4, v2
	v_div_fmas_f32 v1, v1, v3, v4
	v_div_fixup_f32 v0, v1, v0, 1.0
	s_setpc_b64 s[30:31]
negated_legacy_product:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	v_mul_legacy_f32_e32 v0, v0, v1
	v_xor_b32_e32 v0, 0x80000000, v0
	s_setpc_b64 s[30:31]

