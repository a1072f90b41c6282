; -mtriple=amdgcn -mcpu=gfx1100
last:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	scratch_load_b32 v1, off, s32
	s_waitcnt vmcnt(0)
	v_sub_nc_u32_e32 v0, v1, v0
	s_setpc_b64 s[30:31]

