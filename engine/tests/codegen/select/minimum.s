; -mtriple=amdgcn -mcpu=gfx900
uniform:
	v_mov_b32_e32 v0, s1
	v_min_f32_e32 v1, s0, v0
	v_mov_b32_e32 v2, 0x7fc00000
	v_cmp_o_f32_e32 vcc, s0, v0
	v_cndmask_b32_e32 v0, v2, v1, vcc
one_divergent:
	v_max_f32_e32 v1, s0, v0
	v_mov_b32_e32 v2, 0x7fc00000
	v_cmp_o_f32_e32 vcc, s0, v0
	v_cndmask_b32_e32 v0, v2, v1, vcc
without_nans:
	v_max_f32_e32 v0, v0, v1

; -mtriple=amdgcn -mcpu=gfx950
uniform:
	v_mov_b32_e32 v0, s0
	v_minimum3_f32 v0, v0, s1, s1
one_divergent:
	v_maximum3_f32 v0, s0, v0, v0
without_nans:
	v_max_f32_e32 v0, v0, v1

; -mtriple=amdgcn -mcpu=gfx1200
uniform:
	s_minimum_f32 s0, s0, s1
	s_delay_alu instid0(SALU_CYCLE_3)
	v_mov_b32_e32 v0, s0
one_divergent:
	v_maximum_f32 v0, s0, v0
without_nans:
	v_maximum_f32 v0, v0, v1

