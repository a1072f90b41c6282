; -mtriple=amdgcn -mcpu=gfx900
shifts_in_a_row:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	s_xor_saveexec_b64 s[4:5], -1
	buffer_store_dword v1, off, s[0:3], s32
	buffer_store_dword v2, off, s[0:3], s32 offset:4
	s_mov_b64 exec, s[4:5]
	s_or_saveexec_b64 s[4:5], -1
	v_mov_b32_e32 v1, 0
	v_cndmask_b32_e64 v2, 0, v0, s[4:5]
	s_nop 1
	v_mov_b32_dpp v1, v2 row_shr:1 row_mask:0xf bank_mask:0xf
	s_mov_b64 exec, s[4:5]
	v_mov_b32_e32 v0, v1
	s_xor_saveexec_b64 s[4:5], -1
	buffer_load_dword v1, off, s[0:3], s32
	buffer_load_dword v2, off, s[0:3], s32 offset:4
	s_mov_b64 exec, s[4:5]
	s_waitcnt vmcnt(0)
	s_setpc_b64 s[30:31]

; -mtriple=amdgcn -mcpu=gfx1100
shifts_in_a_row:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	s_xor_saveexec_b32 s0, -1
	s_clause 0x1
	scratch_store_b32 off, v1, s32
	scratch_store_b32 off, v2, s32 offset:4
	s_mov_b32 exec_lo, s0
	s_or_saveexec_b32 s0, -1
	v_mov_b32_e32 v1, 0
	v_cndmask_b32_e64 v2, 0, v0, s0
	s_delay_alu instid0(VALU_DEP_1) | instskip(SKIP_1) | instid1(VALU_DEP_1)
	v_mov_b32_dpp v1, v2 row_shr:1 row_mask:0xf bank_mask:0xf
	s_mov_b32 exec_lo, s0
	v_mov_b32_e32 v0, v1
	s_xor_saveexec_b32 s0, -1
	s_clause 0x1
	scratch_load_b32 v1, off, s32
	scratch_load_b32 v2, off, s32 offset:4
	s_mov_b32 exec_lo, s0
	s_waitcnt vmcnt(0)
	s_setpc_b64 s[30:31]

