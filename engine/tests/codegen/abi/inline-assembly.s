; -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900
classes:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	v_add3_u32 v0, v0, s16, 4
	s_setpc_b64 s[30:31]
tied:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	v_not_b32 v0, v0
	s_setpc_b64 s[30:31]
named:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	v_mov_b32 v9, 1
	v_mov_b32_e32 v0, v9
	s_setpc_b64 s[30:31]

; -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100
classes:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	v_add3_u32 v0, v0, s0, 4
	s_setpc_b64 s[30:31]
tied:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	v_not_b32 v0, v0
	s_setpc_b64 s[30:31]
named:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	v_mov_b32 v9, 1
	v_mov_b32_e32 v0, v9
	s_setpc_b64 s[30:31]

