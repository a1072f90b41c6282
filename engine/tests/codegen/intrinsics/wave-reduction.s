; -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900
largest:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	s_mov_b64 s[4:5], exec
	s_mov_b32 s6, 0
.LBB0_1:
	s_ff1_i32_b64 s7, s[4:5]
	v_readlane_b32 s8, v0, s7
	s_bitset0_b64 s[4:5], s7
	s_max_u32 s6, s6, s8
	s_cmp_lg_u64 s[4:5], 0
	s_cbranch_scc1 .LBB0_1
	v_mov_b32_e32 v0, s6
	s_setpc_b64 s[30:31]

; -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100
largest:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	s_mov_b32 s1, exec_lo
	s_mov_b32 s0, 0
.LBB0_1:
	s_ctz_i32_b32 s2, s1
	s_delay_alu instid0(SALU_CYCLE_1)
	v_readlane_b32 s3, v0, s2
	s_bitset0_b32 s1, s2
	s_max_u32 s0, s0, s3
	s_cmp_lg_u32 s1, 0
	s_cbranch_scc1 .LBB0_1
	v_mov_b32_e32 v0, s0
	s_setpc_b64 s[30:31]

