; -mtriple=amdgcn -mcpu=tahiti
keeps_a_slot:
	s_mov_b32 s12, SCRATCH_RSRC_DWORD0
	s_load_dword s0, s[4:5], 0x9
	s_mov_b32 s13, SCRATCH_RSRC_DWORD1
	s_mov_b32 s14, -1
	s_mov_b32 s15, 0xe8f000
	s_add_u32 s12, s12, s11
	s_addc_u32 s13, s13, 0
	s_waitcnt lgkmcnt(0)
	v_mov_b32_e32 v0, s0
	buffer_store_dword v0, off, s[12:15], 0
	s_waitcnt vmcnt(0)
	s_endpgm

; -mtriple=amdgcn-amd-amdhsa -mcpu=gfx803
keeps_a_slot:
	s_load_dword s4, s[8:9], 0x0
	s_add_u32 s0, s0, s17
	s_addc_u32 s1, s1, 0
	s_waitcnt lgkmcnt(0)
	v_mov_b32_e32 v0, s4
	buffer_store_dword v0, off, s[0:3], 0
	s_waitcnt vmcnt(0)
	s_endpgm

; -mtriple=amdgcn-amd-amdpal -mcpu=gfx1030
keeps_a_slot:
	s_getpc_b64 s[12:13]
	s_mov_b32 s12, s0
	s_load_dword s0, s[4:5], 0x0
	s_load_dwordx4 s[12:15], s[12:13], 0x0
	s_waitcnt lgkmcnt(0)
	v_mov_b32_e32 v0, s0
	s_bitset0_b32 s15, 21
	s_add_u32 s12, s12, s11
	s_addc_u32 s13, s13, 0
	buffer_store_dword v0, off, s[12:15], 0
	s_waitcnt_vscnt null, 0x0
	s_endpgm

; -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942
keeps_a_slot:
	s_load_dword s0, s[4:5], 0x0
	s_waitcnt lgkmcnt(0)
	v_mov_b32_e32 v0, s0
	scratch_store_dword off, v0, off sc0 sc1
	s_waitcnt vmcnt(0)
	s_endpgm

