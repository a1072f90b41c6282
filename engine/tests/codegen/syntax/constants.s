; -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900
third:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	s_getpc_b64 s[4:5]
	s_add_u32 s4, s4, "a table"@rel32@lo+12
	s_addc_u32 s5, s5, "a table"@rel32@hi+20
	v_mov_b32_e32 v0, s4
	v_mov_b32_e32 v1, s5
	s_setpc_b64 s[30:31]
halves:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	s_movk_i32 s4, 0x4200
	v_pk_add_f16 v0, v0, s4 op_sel_hi:[1,0]
	s_setpc_b64 s[30:31]

