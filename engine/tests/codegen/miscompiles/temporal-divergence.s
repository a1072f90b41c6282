; -mtriple=amdgcn -mcpu=gfx90a
last_turn:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	s_mov_b32 s8, 0
	s_mov_b64 s[4:5], 0
.LBB0_1:
	v_xor_b32_e32 v3, s8, v0
	s_mov_b32 s9, -1
	s_mov_b64 s[6:7], 0
.LBB0_2:
	s_add_i32 s9, s9, 1
	v_cmp_ge_u32_e32 vcc, s9, v3
	s_or_b64 s[6:7], vcc, s[6:7]
	v_mov_b32_e32 v2, s9
	s_andn2_b64 exec, exec, s[6:7]
	s_cbranch_execnz .LBB0_2
	s_or_b64 exec, exec, s[6:7]
	s_add_i32 s6, s8, 1
	v_cmp_ge_u32_e32 vcc, s8, v1
	s_or_b64 s[4:5], vcc, s[4:5]
	s_mov_b32 s8, s6
	s_andn2_b64 exec, exec, s[4:5]
	s_cbranch_execnz .LBB0_1
	s_or_b64 exec, exec, s[4:5]
	v_mov_b32_e32 v0, v2
	s_setpc_b64 s[30:31]

