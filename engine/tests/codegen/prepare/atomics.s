; -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900
nand:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	global_load_dword v3, v[0:1], off
	s_mov_b64 s[4:5], 0
.LBB0_1:
	s_waitcnt vmcnt(0)
	v_mov_b32_e32 v4, v3
	v_and_b32_e32 v3, v4, v2
	v_not_b32_e32 v3, v3
	global_atomic_cmpswap v3, v[0:1], v[3:4], off glc
	s_waitcnt vmcnt(0)
	v_cmp_eq_u32_e32 vcc, v3, v4
	s_or_b64 s[4:5], vcc, s[4:5]
	s_andn2_b64 exec, exec, s[4:5]
	s_cbranch_execnz .LBB0_1
	s_or_b64 exec, exec, s[4:5]
	v_mov_b32_e32 v0, v3
	s_setpc_b64 s[30:31]
count:
	s_mov_b64 s[0:1], exec
	v_mbcnt_lo_u32_b32 v0, s0, 0
	v_mbcnt_hi_u32_b32 v0, s1, v0
	v_cmp_eq_u32_e32 vcc, 0, v0
	s_and_saveexec_b64 s[2:3], vcc
	s_cbranch_execz .LBB1_2
	s_load_dwordx2 s[2:3], s[8:9], 0x0
	s_bcnt1_i32_b64 s0, s[0:1]
	s_mul_i32 s0, s0, 3
	v_mov_b32_e32 v0, 0
	v_mov_b32_e32 v1, s0
	s_waitcnt lgkmcnt(0)
	global_atomic_add v0, v1, s[2:3]
.LBB1_2:
	s_endpgm

; -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100
nand:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	global_load_b32 v3, v[0:1], off
	s_mov_b32 s0, 0
.LBB0_1:
	s_waitcnt vmcnt(0)
	v_mov_b32_e32 v4, v3
	s_delay_alu instid0(VALU_DEP_1) | instskip(NEXT) | instid1(VALU_DEP_1)
	v_and_b32_e32 v3, v4, v2
	v_not_b32_e32 v3, v3
	global_atomic_cmpswap_b32 v3, v[0:1], v[3:4], off glc
	s_waitcnt vmcnt(0)
	v_cmp_eq_u32_e32 vcc_lo, v3, v4
	s_or_b32 s0, vcc_lo, s0
	s_delay_alu instid0(SALU_CYCLE_1)
	s_and_not1_b32 exec_lo, exec_lo, s0
	s_cbranch_execnz .LBB0_1
	s_or_b32 exec_lo, exec_lo, s0
	v_mov_b32_e32 v0, v3
	s_setpc_b64 s[30:31]
count:
	s_mov_b32 s0, exec_lo
	s_mov_b32 s1, exec_lo
	v_mbcnt_lo_u32_b32 v0, s0, 0
	s_delay_alu instid0(VALU_DEP_1)
	v_cmpx_eq_u32_e32 0, v0
	s_cbranch_execz .LBB1_2
	s_load_b64 s[2:3], s[4:5], 0x0
	s_bcnt1_i32_b32 s0, s0
	s_delay_alu instid0(SALU_CYCLE_1) | instskip(NEXT) | instid1(SALU_CYCLE_1)
	s_mul_i32 s0, s0, 3
	v_dual_mov_b32 v0, 0 :: v_dual_mov_b32 v1, s0
	s_waitcnt lgkmcnt(0)
	global_atomic_add_u32 v0, v1, s[2:3]
.LBB1_2:
	s_endpgm

