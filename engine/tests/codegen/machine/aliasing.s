; -mtriple=amdgcn -mcpu=gfx900
passes:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	global_load_dword v2, v[2:3], off
	v_mul_f32_e32 v3, v4, v4
	global_store_dword v[0:1], v3, off
	s_waitcnt vmcnt(1)
	v_mov_b32_e32 v0, v2
	s_waitcnt vmcnt(0)
	s_setpc_b64 s[30:31]

