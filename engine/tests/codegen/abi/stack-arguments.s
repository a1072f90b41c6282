; -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900
overflowing:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	buffer_load_dword v0, off, s[0:3], s32 offset:4
	buffer_load_dword v1, off, s[0:3], s32
	s_waitcnt vmcnt(0)
	v_sub_u32_e32 v0, v1, v0
	s_setpc_b64 s[30:31]
by_value:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	buffer_load_dword v0, off, s[0:3], s32 offset:4
	s_waitcnt vmcnt(0)
	s_setpc_b64 s[30:31]

; -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1200
overflowing:
	s_wait_loadcnt_dscnt 0x0
	s_wait_expcnt 0x0
	s_wait_samplecnt 0x0
	s_wait_bvhcnt 0x0
	s_wait_kmcnt 0x0
	s_clause 0x1
	scratch_load_b32 v0, off, s32 offset:4
	scratch_load_b32 v1, off, s32
	s_wait_loadcnt 0x0
	v_sub_nc_u32_e32 v0, v1, v0
	s_setpc_b64 s[30:31]
by_value:
	s_wait_loadcnt_dscnt 0x0
	s_wait_expcnt 0x0
	s_wait_samplecnt 0x0
	s_wait_bvhcnt 0x0
	s_wait_kmcnt 0x0
	scratch_load_b32 v0, off, s32 offset:4
	s_wait_loadcnt 0x0
	s_setpc_b64 s[30:31]

