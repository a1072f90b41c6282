; -mtriple=amdgcn -mcpu=gfx900
divergent:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	v_bfe_i32 v1, v1, 0, 8
	s_setpc_b64 s[30:31]
uniform_in_vgprs:
	s_load_dword s0, s[4:5], 0x2c
	v_mov_b32_e32 v2, 0
	s_waitcnt lgkmcnt(0)
	v_mov_b32_e32 v0, s0
	ds_read_b64 v[0:1], v0
	s_load_dwordx2 s[0:1], s[4:5], 0x24
	s_waitcnt lgkmcnt(0)
	v_bfe_i32 v1, v1, 0, 13
	global_store_dwordx2 v2, v[0:1], s[0:1]
	s_endpgm

