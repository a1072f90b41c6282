; -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900
fill:
	s_load_dwordx2 s[4:5], s[8:9], 0x10
	s_load_dwordx4 s[0:3], s[8:9], 0x0
	v_mov_b32_e32 v0, 0
	s_waitcnt lgkmcnt(0)
	s_mul_i32 s4, s4, s5
	v_mov_b32_e32 v1, s4
.LBB0_1:
	s_add_u32 s2, s2, -1
	s_addc_u32 s3, s3, -1
	global_store_dword v0, v1, s[0:1]
	s_add_u32 s0, s0, 4
	s_addc_u32 s1, s1, 0
	s_cmp_lg_u64 s[2:3], 0
	s_cbranch_scc1 .LBB0_1
	s_endpgm

; -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100
fill:
	s_clause 0x1
	s_load_b64 s[6:7], s[4:5], 0x10
	s_load_b128 s[0:3], s[4:5], 0x0
	s_waitcnt lgkmcnt(0)
	s_mul_i32 s4, s6, s7
	s_delay_alu instid0(SALU_CYCLE_1)
	v_dual_mov_b32 v0, 0 :: v_dual_mov_b32 v1, s4
.LBB0_1:
	s_add_u32 s2, s2, -1
	s_addc_u32 s3, s3, -1
	global_store_b32 v0, v1, s[0:1]
	s_add_u32 s0, s0, 4
	s_addc_u32 s1, s1, 0
	s_cmp_lg_u64 s[2:3], 0
	s_cbranch_scc1 .LBB0_1
	s_endpgm

