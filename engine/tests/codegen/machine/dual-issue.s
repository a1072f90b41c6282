; -mtriple=amdgcn -mcpu=gfx1100
pair:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	v_dual_mul_f32 v0, v0, v2 :: v_dual_and_b32 v1, v1, v3
	s_setpc_b64 s[30:31]

; -mtriple=amdgcn -mcpu=gfx1250
pair:
	s_wait_loadcnt_dscnt 0x0
	s_wait_kmcnt 0x0
	v_dual_mul_f32 v0, v0, v2 :: v_dual_bitop2_b32 v1, v1, v3 bitop3:0x40
	s_set_pc_i64 s[30:31]

