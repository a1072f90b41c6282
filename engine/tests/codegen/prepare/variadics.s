; -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900
caller:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	s_mov_b32 s16, s33
	s_mov_b32 s33, s32
	s_or_saveexec_b64 s[18:19], -1
	buffer_store_dword v40, off, s[0:3], s33 offset:4
	s_mov_b64 exec, s[18:19]
	v_writelane_b32 v40, s16, 2
	s_addk_i32 s32, 0x400
	s_mov_b64 s[16:17], src_private_base
	v_writelane_b32 v40, s30, 0
	buffer_store_dword v0, off, s[0:3], s33
	s_getpc_b64 s[18:19]
	s_add_u32 s18, s18, log@rel32@lo+4
	s_addc_u32 s19, s19, log@rel32@hi+12
	v_mov_b32_e32 v0, 1
	v_lshrrev_b32_e64 v1, 6, s33
	v_mov_b32_e32 v2, s17
	v_writelane_b32 v40, s31, 1
	s_swappc_b64 s[30:31], s[18:19]
	v_readlane_b32 s31, v40, 1
	v_readlane_b32 s30, v40, 0
	s_mov_b32 s32, s33
	v_readlane_b32 s4, v40, 2
	s_or_saveexec_b64 s[6:7], -1
	buffer_load_dword v40, off, s[0:3], s33 offset:4
	s_mov_b64 exec, s[6:7]
	s_mov_b32 s33, s4
	s_waitcnt vmcnt(0)
	s_setpc_b64 s[30:31]
callee:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	buffer_store_dword v1, off, s[0:3], s32
	buffer_store_dword v2, off, s[0:3], s32 offset:4
	buffer_load_dword v0, off, s[0:3], s32 glc
	s_waitcnt vmcnt(0)
	buffer_load_dword v1, off, s[0:3], s32 offset:4 glc
	s_waitcnt vmcnt(0)
	s_setpc_b64 s[30:31]

; -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100
caller:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	s_mov_b32 s0, s33
	s_mov_b32 s33, s32
	s_or_saveexec_b32 s1, -1
	scratch_store_b32 off, v40, s33 offset:4
	s_mov_b32 exec_lo, s1
	v_writelane_b32 v40, s0, 2
	s_mov_b64 s[0:1], src_private_base
	scratch_store_b32 off, v0, s33
	v_dual_mov_b32 v0, 1 :: v_dual_mov_b32 v1, s33
	v_writelane_b32 v40, s30, 0
	v_mov_b32_e32 v2, s1
	s_add_i32 s32, s32, 16
	s_getpc_b64 s[2:3]
	s_add_u32 s2, s2, log@rel32@lo+4
	s_addc_u32 s3, s3, log@rel32@hi+12
	v_writelane_b32 v40, s31, 1
	s_swappc_b64 s[30:31], s[2:3]
	s_delay_alu instid0(VALU_DEP_1)
	v_readlane_b32 s31, v40, 1
	v_readlane_b32 s30, v40, 0
	s_mov_b32 s32, s33
	v_readlane_b32 s0, v40, 2
	s_or_saveexec_b32 s1, -1
	scratch_load_b32 v40, off, s33 offset:4
	s_mov_b32 exec_lo, s1
	s_mov_b32 s33, s0
	s_waitcnt vmcnt(0)
	s_setpc_b64 s[30:31]
callee:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	scratch_store_b64 off, v[1:2], s32
	scratch_load_b64 v[0:1], off, s32 glc dlc
	s_waitcnt vmcnt(0)
	s_setpc_b64 s[30:31]

