; -mtriple=amdgcn-amd-amdpal -mcpu=gfx1030
forward:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	s_mov_b32 s7, s1
	s_mov_b32 s6, s0
	s_mov_b32 s0, s3
	s_mov_b32 s1, s4
	s_mov_b32 exec_lo, s2
	s_setpc_b64 s[6:7]

; -mtriple=amdgcn-amd-amdpal -mcpu=gfx1100
forward:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	s_mov_b32 s7, s1
	s_mov_b32 s6, s0
	s_mov_b32 s0, s3
	s_mov_b32 s1, s4
	s_mov_b32 exec_lo, s2
	s_setpc_b64 s[6:7]

