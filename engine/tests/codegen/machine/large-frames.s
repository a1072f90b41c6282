; -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900
reaches_far:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	v_mov_b32_e32 v1, 0x2004
	buffer_store_dword v0, off, s[0:3], s32 offset:4
	s_waitcnt vmcnt(0)
	buffer_store_dword v0, v1, s[0:3], s32 offen
	s_waitcnt vmcnt(0)
	v_mov_b32_e32 v0, 7
	v_mov_b32_e32 v1, 0x2004
	buffer_store_dword v0, v1, s[0:3], s32 offen
	s_waitcnt vmcnt(0)
	s_setpc_b64 s[30:31]

; -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100
reaches_far:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	v_mov_b32_e32 v1, 7
	s_add_i32 s0, s32, 0x2004
	scratch_store_b32 off, v0, s32 offset:4 dlc
	s_waitcnt_vscnt null, 0x0
	scratch_store_b32 off, v0, s0 dlc
	s_waitcnt_vscnt null, 0x0
	s_add_i32 s0, s32, 0x2004
	scratch_store_b32 off, v1, s0 dlc
	s_waitcnt_vscnt null, 0x0
	s_setpc_b64 s[30:31]

