; -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900
typed:
	s_load_dword s0, s[8:9], 0x8
	s_load_dwordx2 s[2:3], s[8:9], 0x0
	v_mov_b32_e32 v0, 0
	v_mov_b32_e32 v1, 7
	s_waitcnt lgkmcnt(0)
	s_ashr_i32 s1, s0, 31
	s_lshl_b64 s[0:1], s[0:1], 3
	s_add_u32 s0, s2, s0
	s_addc_u32 s1, s3, s1
	global_store_dword v0, v1, s[0:1] offset:4
	s_endpgm

