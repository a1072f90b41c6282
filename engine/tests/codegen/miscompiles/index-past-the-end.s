; -mtriple=amdgcn -mcpu=fiji
unchecked:
	s_bitcmp1_b32 s0, 0
	s_cselect_b32 s0, 1, 33
	s_min_u32 m0, s0, 31
	s_cmp_lt_u32 s0, 32
	v_add_f32_e32 v33, v32, v33
	v_movreld_b32_e32 v0, v32
	s_cselect_b64 vcc, -1, 0
	v_cndmask_b32_e32 v0, v33, v0, vcc
scalar_element:
	s_and_b32 m0, s0, 31
	v_mov_b32_e32 v32, s1
	v_movreld_b32_e32 v0, v32

; -mtriple=amdgcn -mcpu=gfx1100
unchecked:
	s_bitcmp1_b32 s0, 0
	s_cselect_b32 s0, 1, 33
	s_delay_alu instid0(SALU_CYCLE_1) | instskip(SKIP_4) | instid1(VALU_DEP_1)
	s_min_u32 m0, s0, 31
	s_cmp_lt_u32 s0, 32
	v_movreld_b32_e32 v0, v32
	v_add_f32_e32 v1, v32, v33
	s_cselect_b32 vcc_lo, -1, 0
	v_cndmask_b32_e32 v0, v1, v0, vcc_lo
scalar_element:
	s_and_b32 m0, s0, 31
	v_movreld_b32_e32 v0, s1

