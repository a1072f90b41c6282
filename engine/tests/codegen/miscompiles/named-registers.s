; -mtriple=amdgcn -mcpu=gfx1010 -mattr=+wavefrontsize64
over_the_descriptor:
	s_load_dword s0, s[2:3], 0x24
	s_mov_b32 s16, SCRATCH_RSRC_DWORD0
	s_mov_b32 s17, SCRATCH_RSRC_DWORD1
	s_mov_b32 s18, -1
	v_mov_b32_e32 v0, s12
	s_mov_b32 s19, 0x31e16000
	s_add_u32 s16, s16, s7
	s_addc_u32 s17, s17, 0
	s_waitcnt lgkmcnt(0)
	v_mov_b32_e32 v1, s0
	buffer_store_dword v0, v1, s[16:19], 0 offen
	s_waitcnt_vscnt null, 0x0
	s_endpgm
into_scc:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	s_mov_b32 s17, s16
	s_and_b64 s[4:5], s[16:17], exec
	s_setpc_b64 s[30:31]

