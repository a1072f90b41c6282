; -mtriple=amdgcn -mcpu=gfx900
iterates:
	s_mov_b64 s[0:1], 0
.LBB0_1:
	v_sqrt_f32_e32 v2, v0
	v_add_f32_e32 v0, v2, v0
	v_cmp_nlt_f32_e32 vcc, v0, v1
	s_or_b64 s[0:1], vcc, s[0:1]
	s_andn2_b64 exec, exec, s[0:1]
	s_cbranch_execnz .LBB0_1
	s_or_b64 exec, exec, s[0:1]

; -mtriple=amdgcn -mcpu=gfx1100
iterates:
	s_mov_b32 s0, 0
.LBB0_1:
	v_sqrt_f32_e32 v2, v0
	s_waitcnt_depctr depctr_va_vdst(0)
	v_add_f32_e32 v0, v2, v0
	s_delay_alu instid0(VALU_DEP_1) | instskip(SKIP_1) | instid1(SALU_CYCLE_1)
	v_cmp_nlt_f32_e32 vcc_lo, v0, v1
	s_or_b32 s0, vcc_lo, s0
	s_and_not1_b32 exec_lo, exec_lo, s0
	s_cbranch_execnz .LBB0_1
	s_or_b32 exec_lo, exec_lo, s0

