; -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900
two_entries:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	s_cmp_lg_u32 s16, 0
	s_cselect_b64 s[6:7], -1, 0
	v_mov_b32_e32 v2, 2
	v_mov_b32_e32 v3, 1
	s_branch .LBB0_2
.LBB0_1:
	s_andn2_b64 vcc, exec, s[4:5]
	s_mov_b64 s[6:7], -1
	s_cbranch_vccz .LBB0_6
.LBB0_2:
	s_mov_b64 s[4:5], -1
	s_and_b64 vcc, exec, s[6:7]
	s_mov_b64 s[6:7], -1
	s_cbranch_vccz .LBB0_4
	s_cmp_eq_u32 s17, 0
	global_store_dword v[0:1], v2, off
	s_waitcnt vmcnt(0)
	s_cselect_b64 s[6:7], -1, 0
.LBB0_4:
	s_andn2_b64 vcc, exec, s[6:7]
	s_cbranch_vccnz .LBB0_1
	s_mov_b64 s[4:5], 0
	global_store_dword v[0:1], v3, off
	s_waitcnt vmcnt(0)
	s_branch .LBB0_1
.LBB0_6:
	s_setpc_b64 s[30:31]

