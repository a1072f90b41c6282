; -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1250
named:
	s_setreg_imm32_b32 hwreg(HW_REG_WAVE_MODE, 25, 1), 1
	s_mov_b32 m0, 0x40001
	s_barrier_signal m0
	s_mov_b32 m0, 0x40003
	s_barrier_signal m0
	s_mov_b32 m0, 3
	s_barrier_join m0
	s_endpgm
cluster:
	s_setreg_imm32_b32 hwreg(HW_REG_WAVE_MODE, 25, 1), 1
	s_barrier_signal -3
	s_barrier_wait -3
	s_endpgm

