; -mtriple=amdgcn -mcpu=gfx900
any:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	v_floor_f32_e32 v1, v0
	v_sub_f32_e32 v0, v0, v1
	v_min_f32_e32 v0, 0x3f7fffff, v0
	s_setpc_b64 s[30:31]
finite:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	v_fract_f32_e32 v0, v0
	s_setpc_b64 s[30:31]

