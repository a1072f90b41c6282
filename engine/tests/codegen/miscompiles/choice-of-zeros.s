; -mtriple=amdgcn -mcpu=hawaii
first:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	v_max_legacy_f32_e64 v0, v0, -v0
	s_setpc_b64 s[30:31]
second:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	s_brev_b32 s4, -2
	v_bfi_b32 v1, s4, v0, v1
	v_cmp_gt_f32_e32 vcc, v0, v1
	v_cndmask_b32_e32 v0, v1, v0, vcc
	s_setpc_b64 s[30:31]

