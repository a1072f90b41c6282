; -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900
direct:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	s_mov_b32 s16, s33
	s_mov_b32 s33, s32
	s_or_saveexec_b64 s[18:19], -1
	buffer_store_dword v40, off, s[0:3], s33
	s_mov_b64 exec, s[18:19]
	v_writelane_b32 v40, s16, 2
	s_addk_i32 s32, 0x400
	v_writelane_b32 v40, s30, 0
	s_getpc_b64 s[16:17]
	s_add_u32 s16, s16, outside@rel32@lo+4
	s_addc_u32 s17, s17, outside@rel32@hi+12
	v_mov_b32_e32 v1, 3
	v_writelane_b32 v40, s31, 1
	s_swappc_b64 s[30:31], s[16:17]
	v_add_f32_e32 v0, 1.0, v0
	v_readlane_b32 s31, v40, 1
	v_readlane_b32 s30, v40, 0
	s_mov_b32 s32, s33
	v_readlane_b32 s4, v40, 2
	s_or_saveexec_b64 s[6:7], -1
	buffer_load_dword v40, off, s[0:3], s33
	s_mov_b64 exec, s[6:7]
	s_mov_b32 s33, s4
	s_waitcnt vmcnt(0)
	s_setpc_b64 s[30:31]
last:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	s_getpc_b64 s[16:17]
	s_add_u32 s16, s16, outside@rel32@lo+4
	s_addc_u32 s17, s17, outside@rel32@hi+12
	v_mov_b32_e32 v1, 3
	s_setpc_b64 s[16:17]
indirect:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	s_mov_b32 s18, s33
	s_mov_b32 s33, s32
	s_or_saveexec_b64 s[20:21], -1
	buffer_store_dword v40, off, s[0:3], s33
	s_mov_b64 exec, s[20:21]
	v_writelane_b32 v40, s18, 2
	v_writelane_b32 v40, s30, 0
	v_mov_b32_e32 v0, 7
	s_addk_i32 s32, 0x400
	v_writelane_b32 v40, s31, 1
	s_swappc_b64 s[30:31], s[16:17]
	v_readlane_b32 s31, v40, 1
	v_readlane_b32 s30, v40, 0
	s_mov_b32 s32, s33
	v_readlane_b32 s4, v40, 2
	s_or_saveexec_b64 s[6:7], -1
	buffer_load_dword v40, off, s[0:3], s33
	s_mov_b64 exec, s[6:7]
	s_mov_b32 s33, s4
	s_waitcnt vmcnt(0)
	s_setpc_b64 s[30:31]

; -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100
direct:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	s_mov_b32 s0, s33
	s_mov_b32 s33, s32
	s_or_saveexec_b32 s1, -1
	scratch_store_b32 off, v40, s33
	s_mov_b32 exec_lo, s1
	v_writelane_b32 v40, s0, 2
	v_mov_b32_e32 v1, 3
	s_add_i32 s32, s32, 16
	s_getpc_b64 s[0:1]
	s_add_u32 s0, s0, outside@rel32@lo+4
	s_addc_u32 s1, s1, outside@rel32@hi+12
	v_writelane_b32 v40, s30, 0
	v_writelane_b32 v40, s31, 1
	s_swappc_b64 s[30:31], s[0:1]
	v_add_f32_e32 v0, 1.0, v0
	s_delay_alu instid0(VALU_DEP_2)
	v_readlane_b32 s31, v40, 1
	v_readlane_b32 s30, v40, 0
	s_mov_b32 s32, s33
	v_readlane_b32 s0, v40, 2
	s_or_saveexec_b32 s1, -1
	scratch_load_b32 v40, off, s33
	s_mov_b32 exec_lo, s1
	s_mov_b32 s33, s0
	s_waitcnt vmcnt(0)
	s_setpc_b64 s[30:31]
last:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	v_mov_b32_e32 v1, 3
	s_getpc_b64 s[0:1]
	s_add_u32 s0, s0, outside@rel32@lo+4
	s_addc_u32 s1, s1, outside@rel32@hi+12
	s_delay_alu instid0(SALU_CYCLE_1)
	s_setpc_b64 s[0:1]
indirect:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	s_mov_b32 s2, s33
	s_mov_b32 s33, s32
	s_or_saveexec_b32 s3, -1
	scratch_store_b32 off, v40, s33
	s_mov_b32 exec_lo, s3
	v_writelane_b32 v40, s2, 2
	v_mov_b32_e32 v0, 7
	s_add_i32 s32, s32, 16
	v_writelane_b32 v40, s30, 0
	v_writelane_b32 v40, s31, 1
	s_swappc_b64 s[30:31], s[0:1]
	s_delay_alu instid0(VALU_DEP_1)
	v_readlane_b32 s31, v40, 1
	v_readlane_b32 s30, v40, 0
	s_mov_b32 s32, s33
	v_readlane_b32 s0, v40, 2
	s_or_saveexec_b32 s1, -1
	scratch_load_b32 v40, off, s33
	s_mov_b32 exec_lo, s1
	s_mov_b32 s33, s0
	s_waitcnt vmcnt(0)
	s_setpc_b64 s[30:31]

