; -mtriple=amdgcn-amd-amdhsa -mcpu=gfx950
funnel:
	s_load_dwordx4 s[0:3], s[4:5], 0x0
	v_mov_b32_e32 v1, 4
	v_lshlrev_b32_sdwa v1, v1, v0 dst_sel:DWORD dst_unused:UNUSED_PAD src0_sel:DWORD src1_sel:BYTE_0
	v_and_b32_e32 v0, 0x3ff, v0
	v_lshlrev_b32_e32 v0, 13, v0
	s_waitcnt lgkmcnt(0)
	global_load_dwordx2 v[2:3], v1, s[2:3]
	s_load_dword s2, s[2:3], 0x0
	v_mov_b32_e32 v1, 0
	s_mov_b32 s4, -1
	v_lshl_add_u64 v[0:1], s[0:1], 0, v[0:1]
	s_waitcnt lgkmcnt(0)
	s_lshr_b32 s0, s2, 24
	s_lshr_b32 s1, s2, 16
	s_lshr_b32 s3, s2, 8
	s_waitcnt vmcnt(0)
	v_lshlrev_b64 v[6:7], 1, v[2:3]
	v_mov_b32_e32 v9, v7
	v_mov_b64_e32 v[10:11], v[2:3]
.LBB0_1:
	s_add_i32 s4, s4, 1
	v_mov_b32_e32 v4, s4
	global_store_dword v[0:1], v4, off
	v_mov_b64_e32 v[4:5], v[10:11]
	v_lshrrev_b32_e32 v7, 31, v5
	v_or_b32_e32 v8, v6, v7
	s_cmp_lt_u32 s4, 4
	v_mov_b64_e32 v[10:11], v[8:9]
	s_cbranch_scc1 .LBB0_1
	s_mov_b64 s[4:5], 0xffffffff
	v_mov_b32_e32 v6, s2
	v_cmp_gt_i64_e32 vcc, s[4:5], v[2:3]
	v_mov_b32_e32 v3, s3
	s_movk_i32 s2, 0xff
	v_cndmask_b32_e32 v2, 64, v6, vcc
	v_mov_b32_e32 v6, 64
	v_cndmask_b32_sdwa v3, v6, v3, vcc dst_sel:BYTE_1 dst_unused:UNUSED_PAD src0_sel:DWORD src1_sel:DWORD
	v_mov_b32_e32 v7, s0
	v_bitop3_b16 v2, v2, v3, s2 bitop3:0xec
	v_mov_b32_e32 v3, s1
	v_cndmask_b32_e32 v3, 64, v3, vcc
	v_cndmask_b32_sdwa v6, v6, v7, vcc dst_sel:BYTE_1 dst_unused:UNUSED_PAD src0_sel:DWORD src1_sel:DWORD
	s_nop 0
	v_bitop3_b16 v3, v3, v6, s2 bitop3:0xec
	v_lshlrev_b32_e32 v3, 16, v3
	v_or_b32_sdwa v2, v2, v3 dst_sel:DWORD dst_unused:UNUSED_PAD src0_sel:WORD_0 src1_sel:DWORD
	global_store_dwordx2 v[0:1], v[4:5], off offset:48
	global_store_dword v[0:1], v2, off offset:60
	s_endpgm

