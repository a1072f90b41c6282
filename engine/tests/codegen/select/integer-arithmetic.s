; -mtriple=amdgcn -mcpu=verde
shift_then_add:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	v_lshlrev_b32_e32 v0, 3, v0
	v_add_i32_e32 v0, vcc, v0, v1
	s_setpc_b64 s[30:31]
narrow_multiply_add:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	v_and_b32_e32 v0, 0xffff, v0
	v_lshrrev_b32_e32 v1, 12, v1
	v_mad_u32_u24 v0, v0, v1, v2
	s_setpc_b64 s[30:31]
by_seven:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	s_mov_b32 s4, 0x92492493
	v_mul_hi_i32 v1, v0, s4
	v_add_i32_e32 v0, vcc, v1, v0
	v_lshrrev_b32_e32 v1, 31, v0
	v_ashrrev_i32_e32 v0, 2, v0
	v_add_i32_e32 v0, vcc, v0, v1
	s_setpc_b64 s[30:31]
scalar_wide_sum:
	s_add_u32 s0, s0, s2
	s_addc_u32 s1, s1, s3

; -mtriple=amdgcn -mcpu=gfx900
shift_then_add:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	v_lshl_add_u32 v0, v0, 3, v1
	s_setpc_b64 s[30:31]
narrow_multiply_add:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	v_and_b32_e32 v0, 0xffff, v0
	v_lshrrev_b32_e32 v1, 12, v1
	v_mad_u32_u24 v0, v0, v1, v2
	s_setpc_b64 s[30:31]
by_seven:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	s_mov_b32 s4, 0x92492493
	v_mul_hi_i32 v1, v0, s4
	v_add_u32_e32 v0, v1, v0
	v_lshrrev_b32_e32 v1, 31, v0
	v_ashrrev_i32_e32 v0, 2, v0
	v_add_u32_e32 v0, v0, v1
	s_setpc_b64 s[30:31]
scalar_wide_sum:
	s_add_u32 s0, s0, s2
	s_addc_u32 s1, s1, s3

; -mtriple=amdgcn -mcpu=gfx1200
shift_then_add:
	s_wait_loadcnt_dscnt 0x0
	s_wait_expcnt 0x0
	s_wait_samplecnt 0x0
	s_wait_bvhcnt 0x0
	s_wait_kmcnt 0x0
	v_lshl_add_u32 v0, v0, 3, v1
	s_setpc_b64 s[30:31]
narrow_multiply_add:
	s_wait_loadcnt_dscnt 0x0
	s_wait_expcnt 0x0
	s_wait_samplecnt 0x0
	s_wait_bvhcnt 0x0
	s_wait_kmcnt 0x0
	v_and_b32_e32 v0, 0xffff, v0
	v_lshrrev_b32_e32 v1, 12, v1
	s_delay_alu instid0(VALU_DEP_1)
	v_mad_u32_u24 v0, v0, v1, v2
	s_setpc_b64 s[30:31]
by_seven:
	s_wait_loadcnt_dscnt 0x0
	s_wait_expcnt 0x0
	s_wait_samplecnt 0x0
	s_wait_bvhcnt 0x0
	s_wait_kmcnt 0x0
	v_mul_hi_i32 v1, 0x92492493, v0
	s_delay_alu instid0(VALU_DEP_1) | instskip(NEXT) | instid1(VALU_DEP_1)
	v_add_nc_u32_e32 v0, v1, v0
	v_lshrrev_b32_e32 v1, 31, v0
	v_ashrrev_i32_e32 v0, 2, v0
	s_delay_alu instid0(VALU_DEP_1)
	v_add_nc_u32_e32 v0, v0, v1
	s_setpc_b64 s[30:31]
scalar_wide_sum:
	s_add_nc_u64 s[0:1], s[0:1], s[2:3]

