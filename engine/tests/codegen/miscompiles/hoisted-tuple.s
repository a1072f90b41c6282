; -mtriple=amdgcn-amd-amdhsa -mcpu=gfx90a
both:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	v_sub_f32_e32 v4, v4, v7
	v_sub_f32_e32 v5, v5, v8
	v_sub_f32_e32 v6, v6, v9
	v_mov_b32_e32 v10, v6
	v_mov_b32_e32 v9, v5
	v_mov_b32_e32 v8, v4
	v_fmac_f32_e32 v10, 0x40400000, v10
	v_fmac_f32_e32 v9, 0x40400000, v9
	v_fmac_f32_e32 v8, 0x40400000, v8
	global_store_dwordx3 v[0:1], v[8:10], off
	global_store_dwordx3 v[2:3], v[4:6], off
	s_waitcnt vmcnt(0)
	s_setpc_b64 s[30:31]

