; -mtriple=amdgcn -mcpu=gfx900
up_then_nearest:
	s_setreg_imm32_b32 hwreg(HW_REG_MODE, 2, 1), 1
	v_cvt_f16_f32_e32 v0, v0
	s_nop 0
	s_setreg_imm32_b32 hwreg(HW_REG_MODE, 2, 2), 0
	v_add_f16_e32 v0, v0, v1

; -mtriple=amdgcn -mcpu=gfx1030
up_then_nearest:
	s_setreg_imm32_b32 hwreg(HW_REG_MODE, 2, 1), 1
	v_cvt_f16_f32_e32 v0, v0
	s_setreg_imm32_b32 hwreg(HW_REG_MODE, 2, 2), 0
	v_add_f16_e32 v0, v0, v1

