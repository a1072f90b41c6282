; -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900
neighbours:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	v_ashrrev_i32_e32 v3, 31, v2
	v_lshlrev_b64 v[2:3], 2, v[2:3]
	v_add_co_u32_e32 v0, vcc, v0, v2
	v_addc_co_u32_e32 v1, vcc, v1, v3, vcc
	global_load_dword v2, v[0:1], off offset:32
	global_load_dword v3, v[0:1], off offset:160
	s_waitcnt vmcnt(0)
	v_add_f32_e32 v0, v2, v3
	s_setpc_b64 s[30:31]

; -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1200
neighbours:
	s_wait_loadcnt_dscnt 0x0
	s_wait_expcnt 0x0
	s_wait_samplecnt 0x0
	s_wait_bvhcnt 0x0
	s_wait_kmcnt 0x0
	v_ashrrev_i32_e32 v3, 31, v2
	s_delay_alu instid0(VALU_DEP_1) | instskip(NEXT) | instid1(VALU_DEP_1)
	v_lshlrev_b64_e32 v[2:3], 2, v[2:3]
	v_add_co_u32 v0, vcc_lo, v0, v2
	s_wait_alu depctr_va_vcc(0)
	s_delay_alu instid0(VALU_DEP_2)
	v_add_co_ci_u32_e64 v1, null, v1, v3, vcc_lo
	s_clause 0x1
	global_load_b32 v2, v[0:1], off offset:32
	global_load_b32 v0, v[0:1], off offset:160
	s_wait_loadcnt 0x0
	v_add_f32_e32 v0, v2, v0
	s_setpc_b64 s[30:31]

