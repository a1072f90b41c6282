; -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100
sized:
	s_load_b32 s0, s[4:5], 0x0
	v_mov_b32_e32 v0, 5
	s_mov_b32 s32, 16
	s_mov_b32 s33, 0
	s_mov_b32 s1, s32
	scratch_store_b32 off, v0, s1 dlc
	s_waitcnt_vscnt null, 0x0
	s_waitcnt lgkmcnt(0)
	s_lshl2_add_u32 s0, s0, 15
	s_delay_alu instid0(SALU_CYCLE_1) | instskip(NEXT) | instid1(SALU_CYCLE_1)
	s_and_b32 s0, s0, -16
	s_lshl_b32 s0, s0, 5
	s_delay_alu instid0(SALU_CYCLE_1)
	s_add_i32 s32, s1, s0
	s_endpgm

