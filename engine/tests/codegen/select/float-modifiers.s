; -mtriple=amdgcn -mcpu=fiji
negated_magnitude:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	v_mul_f32_e64 v0, -|v0|, v1
	s_setpc_b64 s[30:31]
clamped_sum:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	v_add_f32_e64 v0, v0, v1 clamp
	s_setpc_b64 s[30:31]
contracted:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	v_mul_f32_e32 v0, v0, v1
	v_sub_f32_e32 v0, v2, v0
	s_setpc_b64 s[30:31]
quotient:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	v_div_scale_f32 v2, s[4:5], v1, v1, v0
	v_div_scale_f32 v3, vcc, v0, v1, v0
	v_rcp_f32_e32 v4, v2
	v_fma_f32 v5, -v2, v4, 1.0
	v_fma_f32 v4, v5, v4, v4
	v_mul_f32_e32 v5, v3, v4
	v_fma_f32 v6, -v2, v5, v3
	v_fma_f32 v5, v6, v4, v5
	v_fma_f32 v2, -v2, v5, v3
	v_div_fmas_f32 v2, v2, v4, v5
	v_div_fixup_f32 v0, v2, v1, v0
	s_setpc_b64 s[30:31]

; -mtriple=amdgcn -mcpu=gfx1030
negated_magnitude:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	v_mul_f32_e64 v0, -|v0|, v1
	s_setpc_b64 s[30:31]
clamped_sum:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	v_add_f32_e64 v0, v0, v1 clamp
	s_setpc_b64 s[30:31]
contracted:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	v_fma_f32 v0, -v0, v1, v2
	s_setpc_b64 s[30:31]
quotient:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	v_div_scale_f32 v2, null, v1, v1, v0
	v_rcp_f32_e32 v3, v2
	v_fma_f32 v4, -v2, v3, 1.0
	v_fmac_f32_e32 v3, v4, v3
	v_div_scale_f32 v4, vcc_lo, v0, v1, v0
	v_mul_f32_e32 v5, v4, v3
	v_fma_f32 v6, -v2, v5, v4
	v_fmac_f32_e32 v5, v6, v3
	v_fma_f32 v2, -v2, v5, v4
	v_div_fmas_f32 v2, v2, v3, v5
	v_div_fixup_f32 v0, v2, v1, v0
	s_setpc_b64 s[30:31]

