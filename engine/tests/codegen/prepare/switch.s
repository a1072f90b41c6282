; -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900
choose:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	v_cmp_lt_i32_e32 vcc, 4, v2
	s_and_saveexec_b64 s[4:5], vcc
	s_xor_b64 s[4:5], exec, s[4:5]
	s_cbranch_execnz .LBB0_3
	s_andn2_saveexec_b64 s[4:5], s[4:5]
	s_cbranch_execnz .LBB0_6
.LBB0_2:
	s_or_b64 exec, exec, s[4:5]
	s_waitcnt vmcnt(0)
	s_setpc_b64 s[30:31]
.LBB0_3:
	v_cmp_eq_u32_e32 vcc, 5, v2
	s_and_saveexec_b64 s[6:7], vcc
	s_cbranch_execz .LBB0_5
	v_mov_b32_e32 v2, 50
	global_store_short v[0:1], v2, off
.LBB0_5:
	s_or_b64 exec, exec, s[6:7]
	s_andn2_saveexec_b64 s[4:5], s[4:5]
	s_cbranch_execz .LBB0_2
.LBB0_6:
	v_cmp_eq_u32_e32 vcc, 1, v2
	s_and_saveexec_b64 s[6:7], vcc
	s_cbranch_execz .LBB0_8
	v_mov_b32_e32 v2, 10
	global_store_dword v[0:1], v2, off
.LBB0_8:
	s_or_b64 exec, exec, s[6:7]
	s_or_b64 exec, exec, s[4:5]
	s_waitcnt vmcnt(0)
	s_setpc_b64 s[30:31]

; -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100
choose:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	s_mov_b32 s0, exec_lo
	v_cmpx_lt_i32_e32 4, v2
	s_xor_b32 s0, exec_lo, s0
	s_cbranch_execnz .LBB0_3
	s_and_not1_saveexec_b32 s0, s0
	s_cbranch_execnz .LBB0_6
.LBB0_2:
	s_or_b32 exec_lo, exec_lo, s0
	s_setpc_b64 s[30:31]
.LBB0_3:
	s_mov_b32 s1, exec_lo
	v_cmpx_eq_u32_e32 5, v2
	s_cbranch_execz .LBB0_5
	v_mov_b16_e32 v2.l, 50
	global_store_b16 v[0:1], v2, off
.LBB0_5:
	s_or_b32 exec_lo, exec_lo, s1
	s_and_not1_saveexec_b32 s0, s0
	s_cbranch_execz .LBB0_2
.LBB0_6:
	s_mov_b32 s1, exec_lo
	v_cmpx_eq_u32_e32 1, v2
	s_cbranch_execz .LBB0_8
	v_mov_b32_e32 v2, 10
	global_store_b32 v[0:1], v2, off
.LBB0_8:
	s_or_b32 exec_lo, exec_lo, s1
	s_delay_alu instid0(SALU_CYCLE_1)
	s_or_b32 exec_lo, exec_lo, s0
	s_setpc_b64 s[30:31]

