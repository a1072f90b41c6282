; -mtriple=amdgcn -mcpu=verde
second_byte:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	s_mov_b32 s6, 0
	s_mov_b32 s7, 0xf000
	s_mov_b32 s4, s6
	s_mov_b32 s5, s6
	buffer_load_dword v0, v[0:1], s[4:7], 0 addr64
	s_waitcnt vmcnt(0)
	v_bfe_u32 v0, v0, 8, 8
	s_setpc_b64 s[30:31]
ranged:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	s_mov_b32 s6, 0
	s_mov_b32 s7, 0xf000
	s_mov_b32 s4, s6
	s_mov_b32 s5, s6
	buffer_load_ushort v0, v[0:1], s[4:7], 0 addr64
	s_waitcnt vmcnt(0)
	s_setpc_b64 s[30:31]

; -mtriple=amdgcn -mcpu=gfx1100
second_byte:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	global_load_b32 v0, v[0:1], off
	s_waitcnt vmcnt(0)
	v_bfe_u32 v0, v0, 8, 8
	s_setpc_b64 s[30:31]
ranged:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	global_load_u16 v0, v[0:1], off
	s_waitcnt vmcnt(0)
	s_setpc_b64 s[30:31]

