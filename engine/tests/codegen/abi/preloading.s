; -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942
preloaded:
	s_load_dwordx2 s[8:9], s[4:5], 0x0
	s_load_dword s10, s[4:5], 0x8
	s_waitcnt lgkmcnt(0)
	s_branch .LBB0_0
.LBB0_0:
	s_load_dword s0, s[4:5], 0xc
	v_mov_b32_e32 v0, 0
	s_waitcnt lgkmcnt(0)
	s_add_i32 s0, s10, s0
	v_mov_b32_e32 v1, s0
	global_store_dword v0, v1, s[8:9]
	s_endpgm

; -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1250
preloaded:
	s_setreg_imm32_b32 hwreg(HW_REG_WAVE_MODE, 25, 1), 1
	s_load_b32 s0, s[4:5], 0xc
	s_wait_kmcnt 0x0
	s_add_co_i32 s0, s10, s0
	s_delay_alu instid0(SALU_CYCLE_1)
	v_dual_mov_b32 v0, 0 :: v_dual_mov_b32 v1, s0
	global_store_b32 v0, v1, s[8:9]
	s_endpgm

