; -mtriple=amdgcn -mcpu=gfx900
squares:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	s_mov_b32 s4, 1
.LBB0_1:
	s_mov_b32 s5, s4
	s_add_i32 s4, s4, 2
	s_add_i32 s5, s5, 4
	s_cmp_lt_u32 s5, 9
	s_cbranch_scc1 .LBB0_1
	s_mul_i32 s4, s4, s4
	s_mul_i32 s4, s4, s4
	s_mul_i32 s4, s4, s4
	s_mul_i32 s4, s4, s4
	s_mul_i32 s4, s4, s4
	s_mul_i32 s4, s4, s4
	s_mul_i32 s4, s4, s4
	s_mul_i32 s4, s4, s4
	s_mul_i32 s4, s4, s4
	s_mul_i32 s4, s4, s4
	s_mul_i32 s4, s4, s4
	s_mul_i32 s4, s4, s4
	s_mul_i32 s4, s4, s4
	s_mul_i32 s4, s4, s4
	s_mul_i32 s4, s4, s4
	s_mul_i32 s4, s4, s4
	s_mul_i32 s4, s4, s4
	s_mul_i32 s4, s4, s4
	s_mul_i32 s4, s4, s4
	s_mul_i32 s4, s4, s4
	s_mul_i32 s4, s4, s4
	s_mul_i32 s4, s4, s4
	s_mul_i32 s4, s4, s4
	s_mul_i32 s4, s4, s4
	v_mov_b32_e32 v0, s4
	s_setpc_b64 s[30:31]

