; -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900
report:
	s_add_u32 flat_scratch_lo, s12, s17
	s_addc_u32 flat_scratch_hi, s13, 0
	s_add_u32 s0, s0, s17
	s_addc_u32 s1, s1, 0
	s_mov_b64 s[34:35], s[8:9]
	s_add_u32 s8, s34, 8
	s_addc_u32 s9, s35, 0
	s_mov_b32 s13, s15
	s_mov_b32 s12, s14
	s_getpc_b64 s[14:15]
	s_add_u32 s14, s14, __printf_alloc@gotpcrel32@lo+4
	s_addc_u32 s15, s15, __printf_alloc@gotpcrel32@hi+12
	s_load_dwordx2 s[18:19], s[14:15], 0x0
	v_lshlrev_b32_e32 v2, 20, v2
	v_lshlrev_b32_e32 v1, 10, v1
	v_or3_b32 v31, v0, v1, v2
	s_mov_b32 s14, s16
	v_mov_b32_e32 v0, 16
	s_mov_b32 s32, 0
	s_waitcnt lgkmcnt(0)
	s_swappc_b64 s[30:31], s[18:19]
	v_cmp_ne_u64_e32 vcc, 0, v[0:1]
	s_and_saveexec_b64 s[4:5], vcc
	s_cbranch_execz .LBB0_2
	s_load_dword s4, s[34:35], 0x0
	v_mov_b32_e32 v2, 1
	v_mov_b32_e32 v3, 0x65657073
	v_mov_b32_e32 v4, 0x64
	s_waitcnt lgkmcnt(0)
	v_mov_b32_e32 v5, s4
	global_store_dwordx4 v[0:1], v[2:5], off
.LBB0_2:
	s_endpgm

