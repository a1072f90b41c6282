; -mtriple=amdgcn -mcpu=gfx1100
last:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	scratch_load_b32 v1, off, s32
	s_waitcnt vmcnt(0)
	v_sub_nc_u32_e32 v0, v1, v0
	s_setpc_b64 s[30:31]
choose:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	scratch_load_u8 v1, off, s32
	s_waitcnt vmcnt(0)
	v_and_b32_e32 v1, 1, v1
	s_delay_alu instid0(VALU_DEP_1)
	v_cmp_eq_u32_e32 vcc_lo, 1, v1
	v_cndmask_b32_e32 v0, 7, v0, vcc_lo
	s_setpc_b64 s[30:31]
caller:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	s_mov_b32 s2, s33
	s_mov_b32 s33, s32
	s_xor_saveexec_b32 s0, -1
	scratch_store_b32 off, v2, s33
	s_mov_b32 exec_lo, s0
	s_add_i32 s32, s32, 16
	s_getpc_b64 s[0:1]
	s_add_u32 s0, s0, choose@gotpcrel32@lo+4
	s_addc_u32 s1, s1, choose@gotpcrel32@hi+12
	v_cmp_eq_u32_e32 vcc_lo, 3, v0
	s_load_b64 s[0:1], s[0:1], 0x0
	v_writelane_b32 v2, s30, 0
	v_cndmask_b32_e64 v1, 0, 1, vcc_lo
	v_writelane_b32 v2, s31, 1
	scratch_store_b8 off, v1, s32
	s_waitcnt lgkmcnt(0)
	s_swappc_b64 s[30:31], s[0:1]
	v_readlane_b32 s31, v2, 1
	v_readlane_b32 s30, v2, 0
	s_mov_b32 s32, s33
	s_xor_saveexec_b32 s0, -1
	scratch_load_b32 v2, off, s33
	s_mov_b32 exec_lo, s0
	s_mov_b32 s33, s2
	s_waitcnt vmcnt(0)
	s_setpc_b64 s[30:31]

