; -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900
vector:
	s_mov_b64 s[22:23], s[2:3]
	s_mov_b64 s[20:21], s[0:1]
	s_add_u32 s20, s20, s17
	s_addc_u32 s21, s21, 0
	buffer_store_dword v0, off, s[20:23], 0
	s_nop 0
	buffer_store_dword v1, off, s[20:23], 0 offset:4
	buffer_load_dword v0, off, s[20:23], 0
	buffer_load_dword v1, off, s[20:23], 0 offset:4
	s_waitcnt vmcnt(0)
	s_endpgm
scalar:
	s_mov_b64 s[22:23], s[2:3]
	s_mov_b64 s[20:21], s[0:1]
	s_add_u32 s20, s20, s17
	s_addc_u32 s21, s21, 0
	v_writelane_b32 v0, s0, 0
	v_writelane_b32 v0, s1, 1
	v_readlane_b32 s0, v0, 0
	v_readlane_b32 s1, v0, 1
	s_endpgm

; -mtriple=amdgcn-amd-amdhsa -mcpu=gfx908
vector:
	s_nop 1
	v_accvgpr_write_b32 a0, v0
	v_accvgpr_write_b32 a1, v1
	s_nop 1
	v_accvgpr_read_b32 v0, a0
	v_accvgpr_read_b32 v1, a1
	s_endpgm
scalar:
	s_mov_b64 s[22:23], s[2:3]
	s_mov_b64 s[20:21], s[0:1]
	s_add_u32 s20, s20, s17
	s_addc_u32 s21, s21, 0
	v_writelane_b32 v0, s0, 0
	v_writelane_b32 v0, s1, 1
	v_readlane_b32 s0, v0, 0
	v_readlane_b32 s1, v0, 1
	s_endpgm

