; -mtriple=amdgcn -mcpu=gfx90a
product:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	v_trunc_f32_e32 v0, v0
	v_fma_mixlo_f16 v0, v0, v1, neg(0)
	s_setpc_b64 s[30:31]

; -mtriple=amdgcn -mcpu=gfx1100
product:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	v_trunc_f32_e32 v0, v0
	s_delay_alu instid0(VALU_DEP_1)
	v_fma_mixlo_f16 v0, v0, v1, neg(0)
	s_setpc_b64 s[30:31]

