; -mtriple=amdgcn -mcpu=gfx900
two_sides:
	v_cmp_lt_u32_e32 vcc, 8, v0
	s_and_saveexec_b64 s[0:1], vcc
	s_xor_b64 s[0:1], exec, s[0:1]
	s_cbranch_execnz .LBB0_3
	s_andn2_saveexec_b64 s[0:1], s[0:1]
	s_cbranch_execnz .LBB0_4
.LBB0_2:
	s_or_b64 exec, exec, s[0:1]
	s_branch .LBB0_5
.LBB0_3:
	v_add_f32_e32 v0, 0x40a00000, v1
	s_andn2_saveexec_b64 s[0:1], s[0:1]
	s_cbranch_execz .LBB0_2
.LBB0_4:
	v_mul_f32_e32 v0, v1, v1
	s_or_b64 exec, exec, s[0:1]
	s_branch .LBB0_5
.LBB0_5:

; -mtriple=amdgcn -mcpu=gfx1030
two_sides:
	v_cmp_lt_u32_e32 vcc_lo, 8, v0
	s_and_saveexec_b32 s0, vcc_lo
	s_xor_b32 s0, exec_lo, s0
	s_cbranch_execnz .LBB0_3
	s_andn2_saveexec_b32 s0, s0
	s_cbranch_execnz .LBB0_4
.LBB0_2:
	s_or_b32 exec_lo, exec_lo, s0
	s_branch .LBB0_5
.LBB0_3:
	v_add_f32_e32 v0, 0x40a00000, v1
	s_andn2_saveexec_b32 s0, s0
	s_cbranch_execz .LBB0_2
.LBB0_4:
	v_mul_f32_e32 v0, v1, v1
	s_or_b32 exec_lo, exec_lo, s0
	s_branch .LBB0_5
.LBB0_5:

