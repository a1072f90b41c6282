; -mtriple=amdgcn -mcpu=hawaii
add:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	v_cvt_f16_f32_e32 v2, v2
	v_cvt_f16_f32_e32 v1, v1
	v_mov_b32_e32 v3, 0x7c01
	s_mov_b32 m0, -1
	v_cvt_f32_f16_e32 v2, v2
	v_cvt_f32_f16_e32 v1, v1
	s_mov_b64 s[4:5], 0
	ds_write_b32 v0, v3
	v_cvt_f16_f32_e32 v2, v2
	v_cvt_f16_f32_e32 v4, v1
	v_cvt_f32_f16_e32 v1, v2
	v_cvt_f32_f16_e32 v2, v4
.LBB0_1:
	v_lshrrev_b32_e32 v4, 16, v3
	v_cvt_f32_f16_e32 v4, v4
	v_cvt_f32_f16_e32 v5, v3
	v_add_f32_e32 v4, v4, v1
	v_add_f32_e32 v5, v5, v2
	v_cvt_f16_f32_e32 v4, v4
	v_cvt_f16_f32_e32 v5, v5
	v_lshlrev_b32_e32 v4, 16, v4
	v_or_b32_e32 v4, v5, v4
	ds_cmpst_rtn_b32 v4, v0, v3, v4
	s_waitcnt lgkmcnt(0)
	v_cmp_eq_u32_e32 vcc, v4, v3
	s_or_b64 s[4:5], vcc, s[4:5]
	v_mov_b32_e32 v3, v4
	s_andn2_b64 exec, exec, s[4:5]
	s_cbranch_execnz .LBB0_1
	s_or_b64 exec, exec, s[4:5]
	s_setpc_b64 s[30:31]
add_bfloats:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	v_mul_f32_e32 v2, 1.0, v2
	v_mul_f32_e32 v1, 1.0, v1
	v_and_b32_e32 v3, 0xffff0000, v2
	v_and_b32_e32 v2, 0xffff0000, v1
	v_mul_f32_e32 v2, 1.0, v2
	v_mul_f32_e32 v3, 1.0, v3
	v_mov_b32_e32 v1, 0x7f81
	s_mov_b32 m0, -1
	s_mov_b64 s[6:7], 0
	v_and_b32_e32 v2, 0xffff0000, v2
	v_and_b32_e32 v3, 0xffff0000, v3
	ds_write_b32 v0, v1
.LBB1_1:
	v_and_b32_e32 v4, 0xffff0000, v1
	v_lshlrev_b32_e32 v5, 16, v1
	v_add_f32_e32 v5, v5, v2
	v_add_f32_e32 v4, v4, v3
	v_bfe_u32 v6, v5, 16, 1
	v_bfe_u32 v8, v4, 16, 1
	v_add_i32_e32 v6, vcc, v6, v5
	v_add_i32_e32 v8, vcc, v8, v4
	v_add_i32_e32 v6, vcc, 0x7fff, v6
	v_add_i32_e32 v8, vcc, 0x7fff, v8
	v_or_b32_e32 v9, 0x400000, v4
	v_cmp_u_f32_e32 vcc, v4, v4
	v_or_b32_e32 v7, 0x400000, v5
	v_cmp_u_f32_e64 s[4:5], v5, v5
	v_cndmask_b32_e32 v5, v8, v9, vcc
	v_cndmask_b32_e64 v4, v6, v7, s[4:5]
	v_lshrrev_b32_e32 v5, 16, v5
	v_alignbit_b32 v4, v5, v4, 16
	ds_cmpst_rtn_b32 v4, v0, v1, v4
	s_waitcnt lgkmcnt(0)
	v_cmp_eq_u32_e32 vcc, v4, v1
	s_or_b64 s[6:7], vcc, s[6:7]
	v_mov_b32_e32 v1, v4
	s_andn2_b64 exec, exec, s[6:7]
	s_cbranch_execnz .LBB1_1
	s_or_b64 exec, exec, s[6:7]
	s_setpc_b64 s[30:31]

