; -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900
passes_a_slot:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	s_mov_b32 s16, s33
	s_mov_b32 s33, s32
	s_or_saveexec_b64 s[18:19], -1
	buffer_store_dword v40, off, s[0:3], s33 offset:16
	s_mov_b64 exec, s[18:19]
	v_writelane_b32 v40, s16, 2
	s_addk_i32 s32, 0x800
	v_writelane_b32 v40, s30, 0
	s_getpc_b64 s[16:17]
	s_add_u32 s16, s16, consume@rel32@lo+4
	s_addc_u32 s17, s17, consume@rel32@hi+12
	v_lshrrev_b32_e64 v0, 6, s33
	v_writelane_b32 v40, s31, 1
	s_swappc_b64 s[30:31], s[16:17]
	v_readlane_b32 s31, v40, 1
	v_readlane_b32 s30, v40, 0
	s_mov_b32 s32, s33
	v_readlane_b32 s4, v40, 2
	s_or_saveexec_b64 s[6:7], -1
	buffer_load_dword v40, off, s[0:3], s33 offset:16
	s_mov_b64 exec, s[6:7]
	s_mov_b32 s33, s4
	s_waitcnt vmcnt(0)
	s_setpc_b64 s[30:31]
realigns:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	s_mov_b32 s4, s33
	s_add_i32 s33, s32, 0x1fc0
	s_and_b32 s33, s33, 0xffffe000
	s_mov_b32 s5, s34
	s_mov_b32 s34, s32
	s_addk_i32 s32, 0x4000
	buffer_store_dword v0, off, s[0:3], s33
	s_waitcnt vmcnt(0)
	s_mov_b32 s32, s34
	s_mov_b32 s34, s5
	s_mov_b32 s33, s4
	s_setpc_b64 s[30:31]
overwrites_saved_registers:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	s_xor_saveexec_b64 s[4:5], -1
	buffer_store_dword v0, off, s[0:3], s32 offset:8
	s_mov_b64 exec, s[4:5]
	buffer_store_dword v41, off, s[0:3], s32 offset:4
	buffer_store_dword v42, off, s[0:3], s32
	v_writelane_b32 v0, s36, 0
	buffer_load_dword v42, off, s[0:3], s32
	buffer_load_dword v41, off, s[0:3], s32 offset:4
	v_readlane_b32 s36, v0, 0
	s_xor_saveexec_b64 s[4:5], -1
	buffer_load_dword v0, off, s[0:3], s32 offset:8
	s_mov_b64 exec, s[4:5]
	s_waitcnt vmcnt(0)
	s_setpc_b64 s[30:31]

; -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100
passes_a_slot:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	s_mov_b32 s0, s33
	s_mov_b32 s33, s32
	s_or_saveexec_b32 s1, -1
	scratch_store_b32 off, v40, s33 offset:16
	s_mov_b32 exec_lo, s1
	v_writelane_b32 v40, s0, 2
	v_mov_b32_e32 v0, s33
	s_add_i32 s32, s32, 32
	s_getpc_b64 s[0:1]
	s_add_u32 s0, s0, consume@rel32@lo+4
	s_addc_u32 s1, s1, consume@rel32@hi+12
	v_writelane_b32 v40, s30, 0
	v_writelane_b32 v40, s31, 1
	s_swappc_b64 s[30:31], s[0:1]
	s_delay_alu instid0(VALU_DEP_1)
	v_readlane_b32 s31, v40, 1
	v_readlane_b32 s30, v40, 0
	s_mov_b32 s32, s33
	v_readlane_b32 s0, v40, 2
	s_or_saveexec_b32 s1, -1
	scratch_load_b32 v40, off, s33 offset:16
	s_mov_b32 exec_lo, s1
	s_mov_b32 s33, s0
	s_waitcnt vmcnt(0)
	s_setpc_b64 s[30:31]
realigns:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	s_mov_b32 s0, s33
	s_add_i32 s33, s32, 0x7f
	s_mov_b32 s1, s34
	s_and_b32 s33, s33, 0xffffff80
	s_mov_b32 s34, s32
	s_addk_i32 s32, 0x100
	scratch_store_b32 off, v0, s33 dlc
	s_waitcnt_vscnt null, 0x0
	s_mov_b32 s32, s34
	s_mov_b32 s34, s1
	s_mov_b32 s33, s0
	s_setpc_b64 s[30:31]
overwrites_saved_registers:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	s_xor_saveexec_b32 s0, -1
	scratch_store_b32 off, v0, s32 offset:8
	s_mov_b32 exec_lo, s0
	s_clause 0x1
	scratch_store_b32 off, v41, s32 offset:4
	scratch_store_b32 off, v42, s32
	v_writelane_b32 v0, s36, 0
	s_clause 0x1
	scratch_load_b32 v42, off, s32
	scratch_load_b32 v41, off, s32 offset:4
	v_readlane_b32 s36, v0, 0
	s_xor_saveexec_b32 s0, -1
	scratch_load_b32 v0, off, s32 offset:8
	s_mov_b32 exec_lo, s0
	s_waitcnt vmcnt(0)
	s_setpc_b64 s[30:31]

